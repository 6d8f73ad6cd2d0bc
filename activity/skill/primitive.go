package skill

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/debrief-workbench/debrief/activity/internal/check"
	"github.com/debrief-workbench/debrief/activity/motion"
)

// A Primitive is one learned skill.
//
// A pose has one value per element of Signals: a position, a quaternion, then any others. Local coordinates have the same layout, but
// are relative to Frame, and replace the quaternion with a 0 and the rotation vector from BaseRotation.
type Primitive struct {
	Name          string   `json:"name"`
	Signals       []string `json:"signals"`
	Effector      string   `json:"effector,omitempty"` // empty if nothing has a position
	AxisCount     int      `json:"axes"`               // of the position: 0, 2 or 3
	HasRotation   bool     `json:"rotates,omitempty"`
	BinarySignals []int    `json:"flags,omitempty"` // those that are always 0 or 1

	Frame Reference `json:"frame"`
	// DefaultFramePose is the position and quaternion of Frame in one demonstration.
	DefaultFramePose [7]float64 `json:"usual"`
	BaseRotation     [4]float64 `json:"facing"`

	DurationSeconds float64 `json:"seconds"` // the median
	PeriodSeconds   float64 `json:"period"`  // between the demonstrations' frames

	Keyframes []Keyframe  `json:"keyframes"`
	Weights   [][]float64 `json:"weights"` // of the dynamic movement primitive
	// Demonstrations are subsampled poses in world coordinates.
	Demonstrations [][][]float64 `json:"shown"`
}

var fullPoseLayout = motion.Object{Position: []int{0, 1, 2}, Rotation: []int{3, 4, 5, 6}}

func makePoseLayout(axisCount int, hasRotation bool) (o motion.Object) {
	o.Position = []int{0, 1, 2}[:axisCount]
	if hasRotation {
		o.Rotation = []int{axisCount, axisCount + 1, axisCount + 2, axisCount + 3}
	}
	return o
}

func (p *Primitive) getBaseRotation() quat.Number {
	return readPose(makePoseLayout(0, true), p.BaseRotation[:]).rotation
}

// convertToLocal returns the local coordinates of a world pose, and its quaternion with the sign that is closer to nearby.
func (p *Primitive) convertToLocal(pose []float64, frame rigidPose, nearby quat.Number) ([]float64, quat.Number) {
	o, local := makePoseLayout(p.AxisCount, p.HasRotation), slices.Clone(pose)
	relative := frame.invert().compose(readPose(o, pose))
	rotation := alignSign(relative.rotation, nearby)
	v := computeRotationVector(quat.Mul(rotation, quat.Conj(p.getBaseRotation())))
	rigidPose{relative.position, quat.Number{Imag: v.X, Jmag: v.Y, Kmag: v.Z}}.write(o, local)
	return local, rotation
}

// decodeRotation returns the rotation that local represents, relative to the frame.
func (p *Primitive) decodeRotation(local []float64) quat.Number {
	if !p.HasRotation {
		return identityPose.rotation
	}
	return quat.Mul(makeQuaternion(r3.Vec{X: local[p.AxisCount+1], Y: local[p.AxisCount+2], Z: local[p.AxisCount+3]}), p.getBaseRotation())
}

func (p *Primitive) convertToWorld(local []float64, frame rigidPose) []float64 {
	frame.compose(rigidPose{readPose(makePoseLayout(p.AxisCount, false), local).position, p.decodeRotation(local)}).write(makePoseLayout(p.AxisCount, p.HasRotation), local)
	for _, signal := range p.BinarySignals {
		local[signal] = max(0, min(1, math.Round(local[signal])))
	}
	return local
}

// GetPosition returns the part of pose in which distances are measured: its position or, if it has none, all of it.
func (p *Primitive) GetPosition(pose []float64) []float64 {
	if p.AxisCount == 0 {
		return pose
	}
	return pose[:p.AxisCount]
}

func (p *Primitive) computeDistance(a, b []float64) float64 {
	return floats.Distance(p.GetPosition(a), p.GetPosition(b), 2)
}

func (p *Primitive) ComputeLength(poses [][]float64) (length float64) {
	for i := 1; i < len(poses); i++ {
		length += p.computeDistance(poses[i-1], poses[i])
	}
	return length
}

// computeDiagonal returns the diagonal of the bounding box of p's coordinates [from, to).
func computeDiagonal(p path, from, to int) (diagonal float64) {
	for d := from; d < to; d++ {
		low, high := math.Inf(1), math.Inf(-1)
		for _, pose := range p {
			low, high = min(low, pose[d]), max(high, pose[d])
		}
		diagonal = math.Hypot(diagonal, high-low)
	}
	return diagonal
}

// newMetric weights the position, the rotation and each other signal by the inverse of its mean range in demos.
func (p *Primitive) newMetric(demos []path, ranges []float64) metric {
	const minRadians, secondaryWeight = 1, 0.5 // secondaryWeight is relative to the position's
	const binaryWeight = 0.06                  // a binary signal is rounded, so its error need only be below 0.5
	m := make(metric, len(p.Signals))
	setWeights := func(from, to int, minRange, weight float64) {
		meanRange := 0.0
		for _, demo := range demos {
			meanRange += computeDiagonal(demo, from, to) / float64(len(demos))
			minRange = max(minRange, 1e-6*floats.Norm(demo[0][from:to], 2)) // above rounding errors
		}
		for d := from; d < to && max(meanRange, minRange) > 0; d++ {
			m[d] = weight / max(meanRange, minRange)
		}
	}
	next := len(p.GetPosition(m))
	setWeights(0, next, 0, 1)
	if p.HasRotation && p.AxisCount > 0 {
		setWeights(next, next+4, minRadians, secondaryWeight)
		next += 4
	}
	for ; next < len(m); next++ {
		minRange, weight := 0.0, secondaryWeight
		if other := next - len(m) + len(ranges); other >= 0 {
			minRange = ranges[other]
		}
		if slices.Contains(p.BinarySignals, next) {
			weight = binaryWeight
		}
		setWeights(next, next+1, minRange, weight)
	}
	return m
}

func (p *Primitive) Validate() error {
	if p == nil {
		return errors.New("an entry of skills is null, expected an object")
	} else if !slices.Contains([]int{0, 2, 3}, p.AxisCount) {
		return fmt.Errorf("the skill %s: axes is %d, expected 0, 2 or 3", p.Name, p.AxisCount)
	}
	width, o, n := len(p.Signals), makePoseLayout(p.AxisCount, p.HasRotation), len(p.Keyframes)
	minWidth := max(1, len(o.Position)+len(o.Rotation))
	err := cmp.Or(check.That(width >= minWidth, "signals has length %d, expected at least %d", width, minWidth),
		check.Range("the length of weights", 2, 1000, len(p.Weights)), check.Length("a row of weights", width, p.Weights...),
		check.Range("an index in flags", 0, width-1, p.BinarySignals...), check.Positive("seconds or period", p.DurationSeconds, p.PeriodSeconds),
		check.Positive("the length of shown", len(p.Demonstrations)),
		check.That(n >= 2 && p.Keyframes[0].Phase == 0 && p.Keyframes[n-1].Phase == 1, "expected keyframes from phase 0 to phase 1"))
	for _, demo := range p.Demonstrations {
		err = cmp.Or(err, check.That(len(demo) >= 2, "a path in shown has length %d, expected at least 2", len(demo)), check.Length("a pose in shown", width, demo...))
	}
	for i, k := range p.Keyframes {
		err = cmp.Or(err, check.Length("a keyframe's mean, deviation, velocity or acceleration", width, k.Mean, k.StdDev, k.Velocity, k.Acceleration),
			check.That(i == 0 || k.Phase > p.Keyframes[i-1].Phase, "keyframe %d has phase %v, expected increasing phases", i, k.Phase))
	}
	return check.That(err == nil, "the skill %s: %w", p.Name, err)
}

type Request struct {
	// Start and Goal are world poses. Values that are NaN or omitted default to those of the demonstrations.
	Start, Goal []float64
	// FramePose is the position of the primitive's frame, and a quaternion if the frame rotates. nil selects DefaultFramePose.
	FramePose []float64
	PoseCount int  // at least 2, evenly spaced in time
	UseSpline bool // follow the keyframe spline instead of the DMP
}

// A Replay is a played primitive, in world coordinates.
type Replay struct {
	Poses [][]float64
	// Keyframes are the poses at which the retargeted spline passes them.
	Keyframes      [][]float64
	Extrapolations []Extrapolation
}

// An Extrapolation is a start or goal far outside the demonstrations, where the skill is untested.
type Extrapolation struct {
	IsGoal     bool
	IsRotation bool // Distance and Limit are then in degrees
	Distance   float64
	Limit      float64
}

func (p *Primitive) Play(r Request) Replay {
	framePose := p.DefaultFramePose
	if r.FramePose != nil {
		readPose(makePoseLayout(p.AxisCount, p.Frame.Rotates), r.FramePose).write(fullPoseLayout, framePose[:])
	}
	frame, first, last := readPose(fullPoseLayout, framePose[:]), p.Keyframes[0].Mean, p.Keyframes[len(p.Keyframes)-1].Mean
	// The robot's start does not move with the target, so the default start is fixed in the world frame.
	defaultStart := p.convertToWorld(slices.Clone(first), readPose(fullPoseLayout, p.DefaultFramePose[:]))
	if p.Frame.Object != "" {
		defaultStart = p.Demonstrations[0][0]
	}
	start, _ := p.convertToLocal(applyDefaults(r.Start, defaultStart), frame, p.decodeRotation(first))
	goal, _ := p.convertToLocal(applyDefaults(r.Goal, p.convertToWorld(slices.Clone(last), frame)), frame, p.decodeRotation(last))

	var replay Replay
	if r.UseSpline {
		replay.Poses = sampleSpline(p.Keyframes, r.PoseCount).retarget(start, goal)
	} else {
		replay.Poses = rollOut(p.Weights, start, goal, r.PoseCount)
	}
	for _, k := range p.Keyframes {
		pose := slices.Clone(k.Mean)
		shiftPose(pose, computeEasing(k.Phase), first, start, last, goal)
		replay.Keyframes = append(replay.Keyframes, pose)
	}
	for _, pose := range slices.Concat(replay.Poses, replay.Keyframes) {
		p.convertToWorld(pose, frame)
	}
	replay.Extrapolations = slices.Concat(p.findExtrapolations(replay.Keyframes[0], false), p.findExtrapolations(path(replay.Keyframes).getLast(), true))
	return replay
}

func applyDefaults(values, defaults []float64) []float64 {
	pose := slices.Clone(defaults)
	for i, v := range values {
		if !math.IsNaN(v) {
			pose[i] = v
		}
	}
	return pose
}

// findExtrapolations compares end with the demonstrations' starts or goals. Its distance from the nearest is limited to half the
// movement's size or, if greater, the extent of those end points; its rotation is limited to maxDegrees.
func (p *Primitive) findExtrapolations(end []float64, isGoal bool) (extrapolations []Extrapolation) {
	const maxDegrees = 90
	position, rotation := Extrapolation{IsGoal: isGoal, Distance: math.Inf(1)}, Extrapolation{isGoal, true, math.Inf(1), maxDegrees}
	o := makePoseLayout(p.AxisCount, p.HasRotation)
	var ends path
	for _, demo := range p.Demonstrations {
		demoEnd := demo[0]
		if isGoal {
			demoEnd = path(demo).getLast()
		}
		ends = append(ends, demoEnd)
		position.Distance = min(position.Distance, p.computeDistance(end, demoEnd))
		position.Limit += computeDiagonal(demo, 0, len(p.GetPosition(end))) / 2 / float64(len(p.Demonstrations))
		rotation.Distance = min(rotation.Distance, computeAngleDegrees(readPose(o, end).rotation, readPose(o, demoEnd).rotation))
	}
	position.Limit = max(position.Limit, computeDiagonal(ends, 0, len(p.GetPosition(end))), 1e-9)
	return slices.DeleteFunc([]Extrapolation{position, rotation}, func(e Extrapolation) bool { return e.Distance <= e.Limit })
}

// GetKeyframePoses returns the keyframes' mean poses, relative to the primitive's frame.
func (p *Primitive) GetKeyframePoses() (poses [][]float64) {
	for _, k := range p.Keyframes {
		poses = append(poses, p.convertToWorld(slices.Clone(k.Mean), identityPose))
	}
	return poses
}
