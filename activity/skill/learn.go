package skill

import (
	"errors"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/runlog"
)

// A TrainingSet holds a skill's demonstrations and specifies what to learn from them.
type TrainingSet struct {
	Name           string
	Scene          Scene
	Demonstrations []motion.Frames // of the scene's body
	// ExtraSignals are learned in addition to the effector's pose.
	ExtraSignals []int
	// ExtraRanges are their ranges over all logs, so that the jitter of a signal that the skill does not move has little weight.
	ExtraRanges []float64
	// Frame is the reference frame to learn in; nil selects the one in which the end points cluster.
	Frame *Reference
	// HasKeyframes means that each frame is a keyframe, with the robot at rest. Otherwise keyframes are extracted.
	HasKeyframes bool
}

// A Fit measures how well a primitive reproduces its demonstrations.
type Fit struct {
	// An incomplete demonstration lacks a signal throughout, or has one frame. UsedCount of the complete ones were fitted.
	IncompleteCount, CompleteCount, UsedCount int
	Anchors                                   []Anchor
	MeanLength                                float64 // the length of the mean path
	// The errors are RMS distances from the aligned demonstrations, with the primitive played between the end points of each.
	DMPError, SplineError float64
	RotationErrorDegrees  float64
}

// Learn aligns the demonstrations, and fits keyframes and a dynamic movement primitive to them.
func Learn(set TrainingSet) (*Primitive, Fit, error) {
	const maxDemonstrations, maxPoses, minPoses, storedPoses = 48, 320, 48, 64
	p, columns := &Primitive{Name: set.Name}, set.ExtraSignals
	if set.Scene.Effector >= 0 {
		o := set.Scene.Objects[set.Scene.Effector]
		p.Effector, p.AxisCount, p.HasRotation = o.Name, len(o.Position), o.Rotation != nil
		columns = slices.Concat(o.Position, o.Rotation, set.ExtraSignals)
	}
	for _, column := range columns {
		p.Signals = append(p.Signals, set.Scene.Signals[column])
	}
	demos := slices.DeleteFunc(slices.Clone(set.Demonstrations), func(f motion.Frames) bool {
		return f.Len() < 2 || slices.ContainsFunc(columns, func(column int) bool { return math.IsNaN(f.Row(0)[column]) })
	})
	fit := p.selectFrame(set, demos)
	demos = slices.DeleteFunc(demos, func(f motion.Frames) bool {
		origin := p.Frame.getPose(set.Scene.Body, f.Row(0))
		return math.IsNaN(origin.position.X + origin.position.Y + origin.position.Z)
	})
	fit.IncompleteCount, fit.CompleteCount = len(set.Demonstrations)-len(demos), len(demos)
	if len(demos) == 0 {
		return nil, fit, errors.New("no demonstration has two steps or more with a value for each signal; check the logs with `debrief info --signals`")
	}
	demos = numeric.Subsample(demos, maxDemonstrations)
	fit.UsedCount = len(demos)
	p.Frame.getPose(set.Scene.Body, demos[0].Row(0)).write(fullPoseLayout, p.DefaultFramePose[:])

	var seconds, periods, lengths []float64
	local := make([]motion.Frames, len(demos))
	for i, f := range demos {
		seconds, periods, lengths = append(seconds, f.DurationSeconds()), append(periods, estimatePeriodSeconds(f)), append(lengths, float64(f.Len()))
		poses := selectColumns(f, columns)
		p.Demonstrations = append(p.Demonstrations, numeric.Subsample(splitRows(poses), storedPoses))
		local[i] = p.convertDemonstration(poses, p.Frame.getPose(set.Scene.Body, f.Row(0)), i == 0)
	}
	p.DurationSeconds, p.PeriodSeconds = numeric.ComputeMedian(seconds), numeric.ComputeMedian(periods)
	if p.DurationSeconds == 0 {
		return nil, fit, errors.New("the median duration of its demonstrations is 0 s, expected a positive duration; check the time column with `debrief info`")
	} else if p.PeriodSeconds == 0 || set.HasKeyframes {
		p.PeriodSeconds = p.DurationSeconds / 100
	}
	for d := len(columns) - len(set.ExtraSignals); d < len(columns); d++ {
		if isBinary(local, d) {
			p.BinarySignals = append(p.BinarySignals, d)
		}
	}
	var aligned []path
	if set.HasKeyframes {
		aligned = p.learnKeyframes(local, set.ExtraRanges)
	} else {
		n := max(minPoses, min(maxPoses, int(numeric.ComputeMedian(lengths))))
		aligned = parallel.Map(local, func(f motion.Frames) path { return splitRows(f.Resample(n)) })
		m := p.newMetric(aligned, set.ExtraRanges)
		aligned = m.align(aligned)
		p.Keyframes = m.extractKeyframes(aligned)
	}
	p.Weights = p.newMetric(aligned, set.ExtraRanges).fitWeights(averagePaths(aligned))
	p.measureFit(aligned, &fit)
	if !numeric.IsFinite(fit.DMPError + fit.SplineError) {
		return nil, fit, errors.New("the error of its fit is not finite because its values are too large; check them with `debrief info --signals`")
	}
	return p, fit, nil
}

func (p *Primitive) selectFrame(set TrainingSet, demos []motion.Frames) Fit {
	references := set.Scene.ListReferences()
	if set.Frame != nil {
		references = slices.DeleteFunc(references, func(r Reference) bool { return r.Object != set.Frame.Object })
		p.Frame = references[len(references)-1]
	}
	anchors := set.Scene.FindAnchors(demos, references)
	if anchors != nil && 2*anchors[0].EndCount > len(demos) {
		p.Frame = anchors[0].Reference
	}
	return Fit{Anchors: anchors}
}

func selectColumns(f motion.Frames, columns []int) motion.Frames {
	selected := motion.Frames{Times: f.Times, Width: len(columns)}
	for frame := range f.Len() {
		for _, column := range columns {
			selected.Values = append(selected.Values, f.Row(frame)[column])
		}
	}
	return selected
}

func splitRows(f motion.Frames) path { return slices.Collect(slices.Chunk(f.Values, f.Width)) }

func isBinary(demos []motion.Frames, signal int) bool {
	return !slices.ContainsFunc(demos, func(f motion.Frames) bool {
		return slices.ContainsFunc(splitRows(f), func(pose []float64) bool { return pose[signal] != 0 && pose[signal] != 1 })
	})
}

// convertDemonstration converts poses to local coordinates, outward from the middle pose so that the quaternions never change sign. If
// isFirst, it sets BaseRotation to the middle pose's rotation.
func (p *Primitive) convertDemonstration(poses motion.Frames, frame rigidPose, isFirst bool) motion.Frames {
	local, middle := poses, poses.Len()/2
	local.Values = make([]float64, len(poses.Values))
	if isFirst {
		frame.invert().compose(readPose(makePoseLayout(p.AxisCount, p.HasRotation), poses.Row(middle))).write(makePoseLayout(0, true), p.BaseRotation[:])
	}
	for _, direction := range []int{-1, 1} {
		nearby := p.getBaseRotation()
		for i := middle; i >= 0 && i < poses.Len(); i += direction {
			var row []float64
			row, nearby = p.convertToLocal(poses.Row(i), frame, nearby)
			copy(local.Row(i), row)
		}
	}
	return local
}

// learnKeyframes pools demonstrated keyframes, and returns the trajectory through each demonstration's keyframes.
func (p *Primitive) learnKeyframes(demos []motion.Frames, ranges []float64) (trajectories []path) {
	const posesPerKeyframe, maxPoses = 24, 480
	paths, phases := make([]path, len(demos)), make([][]float64, len(demos))
	for d, f := range demos {
		paths[d] = splitRows(f)
		for i, t := range f.Times {
			phases[d] = append(phases[d], computePhase(i, f.Len()))
			if f.DurationSeconds() > 0 {
				phases[d][i] = runlog.ToSeconds(t-f.Times[0]) / f.DurationSeconds()
			}
		}
	}
	matched, meanPhases := p.newMetric(paths, ranges).matchKeyframes(paths, phases)
	makeKeyframes := func(demos []path) (keyframes []Keyframe) {
		for i := range meanPhases {
			keyframes = append(keyframes, newKeyframe(demos, i, meanPhases[i]))
		}
		return keyframes
	}
	p.Keyframes = makeKeyframes(matched)
	for d := range matched {
		trajectories = append(trajectories, sampleSpline(makeKeyframes(matched[d:d+1]), min(maxPoses, posesPerKeyframe*len(meanPhases))))
	}
	return trajectories
}

func (p *Primitive) measureFit(aligned []path, fit *Fit) {
	mean := averagePaths(aligned)
	dmpPath, splinePath := rollOut(p.Weights, mean[0], mean.getLast(), len(mean)), sampleSpline(p.Keyframes, len(mean))
	weight := 1 / float64(len(aligned)*len(mean))
	for _, demo := range aligned {
		a, b := dmpPath.retarget(demo[0], demo.getLast()), splinePath.retarget(demo[0], demo.getLast())
		for i, pose := range demo {
			fit.DMPError += weight * math.Pow(p.computeDistance(a[i], pose), 2)
			fit.SplineError += weight * math.Pow(p.computeDistance(b[i], pose), 2)
			fit.RotationErrorDegrees += weight * math.Pow(computeAngleDegrees(p.decodeRotation(a[i]), p.decodeRotation(pose)), 2)
		}
	}
	fit.MeanLength, fit.DMPError, fit.SplineError, fit.RotationErrorDegrees = p.ComputeLength(mean), math.Sqrt(fit.DMPError), math.Sqrt(fit.SplineError), math.Sqrt(fit.RotationErrorDegrees)
}
