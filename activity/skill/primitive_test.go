package skill

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/debrief-workbench/debrief/activity/motion"
)

// tabletop has a hand and two other objects with poses.
var tabletop = func() (body motion.Body) {
	for i, name := range []string{"hand", "cup", "box"} {
		offset := 7 * i
		body.Objects = append(body.Objects, motion.Object{Name: name, Position: []int{offset, offset + 1, offset + 2}, Rotation: []int{offset + 3, offset + 4, offset + 5, offset + 6}})
		for _, axis := range []string{"x", "y", "z", "qw", "qx", "qy", "qz"} {
			body.Signals = append(body.Signals, name+"."+axis)
		}
	}
	return body
}()

func drawPose(random *rand.Rand) rigidPose {
	return rigidPose{r3.Vec{X: 1 + random.Float64(), Y: random.Float64()}, makeQuaternion(r3.Vec{Z: 2 * random.Float64()})}
}

var handlePose = rigidPose{r3.Vec{X: -0.4, Z: 0.1}, makeQuaternion(r3.Vec{Y: 0.5})}

// makeReach returns an arc from the origin to the cup's handle that rolls by more than π. timeExponent warps its timing.
func makeReach(cup, box rigidPose, timeExponent float64, n int) motion.Frames {
	rows, goal := newPath(n, 21), cup.compose(handlePose)
	for i, row := range rows {
		s := computeEasing(math.Pow(computePhase(i, n), timeExponent))
		hand := rigidPose{r3.Add(r3.Scale(s, goal.position), r3.Vec{Z: 0.5 * math.Sin(math.Pi*s)}), quat.Mul(goal.rotation, makeQuaternion(r3.Vec{X: 4 * (1 - s)}))}
		hand.rotation = alignSign(hand.rotation, identityPose.rotation) // many loggers flip the sign like this
		for o, p := range []rigidPose{hand, cup, box} {
			p.write(tabletop.Objects[o], row)
		}
	}
	return makeFrames(rows, 50)
}

func mustLearn(t testing.TB, body motion.Body, set TrainingSet) (*Primitive, Fit) {
	set.Scene = NewScene(body, -1, set.Demonstrations)
	p, fit, err := Learn(set)
	if err != nil || p.Validate() != nil {
		t.Fatal(err, p.Validate())
	}
	return p, fit
}

func computeErrors(p *Primitive, a, b path) (position, degrees float64) {
	for i := range a {
		position += math.Pow(p.computeDistance(a[i], b[i]), 2) / float64(len(a))
		degrees = max(degrees, computeAngleDegrees(readPose(fullPoseLayout, a[i]).rotation, readPose(fullPoseLayout, b[i]).rotation))
	}
	return math.Sqrt(position), degrees
}

func TestPlayAtNewObjectPose(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var demos []motion.Frames
	for _, timeExponent := range []float64{0.7, 0.85, 1, 1.15, 1.4} {
		demos = append(demos, makeReach(drawPose(random), drawPose(random), timeExponent, 80+random.IntN(60)))
	}
	p, fit := mustLearn(t, tabletop, TrainingSet{Demonstrations: demos})
	if p.Effector != "hand" || p.Frame != (Reference{"cup", true}) || !floats.EqualApprox(fit.Anchors[0].Offset, []float64{-0.4, 0, 0.1}, 1e-9) {
		t.Fatalf("expected hand in the rotating frame of cup, actual %s in %v with anchors %v", p.Effector, p.Frame, fit.Anchors)
	}
	cup, object := drawPose(random), make([]float64, 7)
	cup.write(fullPoseLayout, object)
	expected := splitRows(makeReach(cup, identityPose, 1, 100))
	for _, useSpline := range []bool{false, true} {
		replay := p.Play(Request{FramePose: object, Start: expected[0][:7], PoseCount: 100, UseSpline: useSpline})
		positionError, degrees := computeErrors(p, replay.Poses, expected)
		endError, endDegrees := computeErrors(p, replay.Poses[99:], expected[99:])
		if positionError > 0.05 || degrees > 15 || endError > 1e-4 || endDegrees > 0.01 || replay.Extrapolations != nil {
			t.Errorf("spline %v: expected a close replay; actual errors %.3f and %.1f°, at the end %g and %g°, extrapolations %v", useSpline, positionError, degrees, endError, endDegrees, replay.Extrapolations)
		}
	}
	far := p.Play(Request{Goal: []float64{9, 0, 0}, Start: []float64{0, 0, 0}, PoseCount: 2}).Extrapolations
	if len(far) != 1 || !far[0].IsGoal || far[0].IsRotation || far[0].Distance < 6 {
		t.Errorf("distant goal: expected one extrapolation of its position, actual %v", far)
	}
}

// Averaging these demonstrations without alignment would flatten the arc.
func TestAlignPreservesShape(t *testing.T) {
	cup := drawPose(rand.New(rand.NewPCG(2, 0)))
	p, fit := mustLearn(t, tabletop, TrainingSet{Demonstrations: []motion.Frames{makeReach(cup, identityPose, 0.5, 120), makeReach(cup, identityPose, 2, 90)}})
	maxHeight := 0.0
	for _, pose := range p.Play(Request{PoseCount: 200}).Poses {
		maxHeight = max(maxHeight, pose[2])
	}
	if p.Frame.Object != "" || math.Abs(maxHeight-0.55) > 0.01 || fit.DMPError > 0.01*fit.MeanLength {
		t.Errorf("expected the world frame, height 0.55 and an error under 1%%; actual %q, %.3f and %+v", p.Frame.Object, maxHeight, fit)
	}
}

func TestFindAnchorsTwoTargets(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	var demos, withoutTarget []motion.Frames
	for i := range 10 {
		f := makeReach(drawPose(random), drawPose(random), 1, 20)
		withoutTarget = append(withoutTarget, selectColumns(f, []int{0, 1, 2, 3, 4, 5, 6, 14, 15, 16, 17, 18, 19, 20, 14, 15, 16, 17, 18, 19, 20}))
		if i < 4 {
			f = selectColumns(f, []int{0, 1, 2, 3, 4, 5, 6, 14, 15, 16, 17, 18, 19, 20, 7, 8, 9, 10, 11, 12, 13})
		}
		demos = append(demos, f)
	}
	scene := NewScene(tabletop, -1, demos)
	if actual := scene.FindAnchors(demos, scene.ListReferences()); len(actual) != 2 || actual[0].Object != "cup" || actual[0].EndCount != 6 || actual[1].Object != "box" || actual[1].EndCount != 4 {
		t.Errorf("expected 6 end points at cup and 4 at box, actual %+v", actual)
	}
	if actual := scene.FindAnchors(withoutTarget, scene.ListReferences()); actual != nil {
		t.Errorf("target not logged: expected no anchors, actual %+v", actual)
	}
}

// The minimum-jerk spline through fixed points is the one whose third and fourth derivatives are also continuous.
func TestSplineMinimizesJerk(t *testing.T) {
	const n = 2001
	var keyframes []Keyframe
	for i, phase := range []float64{0, 0.2, 0.35, 0.8, 1} {
		keyframes = append(keyframes, newKeyframe([]path{{{float64(i * i % 5)}}}, 0, phase))
	}
	minimizeJerk(keyframes)
	curve := slices.Concat(sampleSpline(keyframes, n)...)
	for _, k := range keyframes {
		if actual := curve[int(math.Round(k.Phase*(n-1)))]; math.Abs(actual-k.Mean[0]) > 1e-9 {
			t.Errorf("phase %v: actual %v, expected %v", k.Phase, actual, k.Mean[0])
		}
	}
	var largest []float64
	for range 5 {
		curve = floats.SubTo(make([]float64, len(curve)-1), curve[1:], curve[:len(curve)-1])
		largest = append(largest, floats.Norm(curve, math.Inf(1)))
	}
	if largest[4] > 0.02*largest[3] {
		t.Errorf("expected a continuous fourth derivative, actual maximum differences %v", largest)
	}
}

// The oracle is Euler's method with a small step.
func TestRollOutMatchesEulerIntegration(t *testing.T) {
	const steps = 200000
	weights, activations := [][]float64{{1}, {-2}, {0.5}, {3}, {0}}, make([]float64, 5)
	actual := rollOut(weights, []float64{1}, []float64{4}, 11)
	var e, velocity float64
	for step := range steps + 1 {
		s := float64(step) / steps
		if expected := e + 1 + 3*computeEasing(s); step%(steps/10) == 0 && math.Abs(actual[step/(steps/10)][0]-expected) > 1e-3 {
			t.Errorf("phase %v: actual %v, expected %v", s, actual[step/(steps/10)][0], expected)
		}
		computeActivations(activations, s)
		velocity += (stiffness*stiffness*(floats.Dot(activations, slices.Concat(weights...))-e) - 2*stiffness*velocity) / steps
		e += velocity / steps
	}
}

var pen = motion.Body{Signals: []string{"pen.x", "pen.y"}, Objects: []motion.Object{{Name: "pen", Position: []int{0, 1}}}}

func TestLearnKeyframesOfDifferentLengths(t *testing.T) {
	p, _ := mustLearn(t, pen, TrainingSet{HasKeyframes: true, Demonstrations: []motion.Frames{
		makeFrames(path{{0, 0}, {0, 9}, {10, 10}, {10, 0}}, 1),
		makeFrames(path{{0, 0}, {0, 1}, {0, 11}, {10, 10}, {10, 0}}, 1),
		makeFrames(path{{0, 0}, {0, 10}, {10, 10}, {10, 0}}, 1),
	}})
	if len(p.Keyframes) != 4 || !floats.EqualApprox(p.Keyframes[1].Mean, []float64{0, 10}, 1e-9) || !floats.EqualApprox(p.Keyframes[1].StdDev, []float64{0, math.Sqrt(2.0 / 3)}, 1e-9) {
		t.Errorf("expected 4 keyframes with the second at (0, 10), actual %+v", p.Keyframes)
	}
	for _, pose := range p.Play(Request{PoseCount: 50, UseSpline: true}).Poses {
		if min(math.Abs(pose[0]), math.Abs(pose[0]-10), math.Abs(pose[1]-10)) > 1e-9 {
			t.Fatalf("expected a pose on the lines between keyframes, actual %v", pose)
		}
	}
}

func TestValidateNamesInvalidField(t *testing.T) {
	for expected, corrupt := range map[string]func(p *Primitive){
		"axes is 1, expected 0, 2 or 3":               func(p *Primitive) { p.AxisCount = 1 },
		"a row of weights has length 0, expected 2":   func(p *Primitive) { p.Weights[3] = nil },
		"an index in flags is 2, expected 0 to 1":     func(p *Primitive) { p.BinarySignals = []int{2} },
		"expected keyframes from phase 0 to phase 1":  func(p *Primitive) { p.Keyframes = nil },
		"keyframe 1 has phase 0, expected increasing": func(p *Primitive) { p.Keyframes[1].Phase = 0 },
	} {
		p, _ := mustLearn(t, pen, TrainingSet{HasKeyframes: true, Demonstrations: []motion.Frames{makeFrames(path{{0, 0}, {0, 9}, {9, 9}}, 1)}})
		corrupt(p)
		if actual := p.Validate(); actual == nil || !strings.Contains(actual.Error(), expected) {
			t.Errorf("actual error %v, expected %q", actual, expected)
		}
	}
}

func Example() {
	arc := motion.Frames{Width: 2}
	for i := range 101 {
		sin, cos := math.Sincos(math.Pi * float64(i) / 100)
		arc.Times, arc.Values = append(arc.Times, int64(i)*1e7), append(arc.Values, 1-cos, sin)
	}
	demos := []motion.Frames{arc}
	p, _, _ := Learn(TrainingSet{Name: "arc", Scene: NewScene(pen, -1, demos), Demonstrations: demos})
	fmt.Printf("%.2f\n", p.Play(Request{Goal: []float64{2.5, 0.5}, PoseCount: 3}).Poses[1:])
	// Output: [[1.25 1.25] [2.50 0.50]]
}
