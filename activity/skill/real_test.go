package skill

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/load"
)

func loadRecordings(t testing.TB, name string) (body motion.Body, runs []motion.Frames, labels [][]float64) {
	directory := os.Getenv("DEBRIEF_DATA")
	if directory == "" {
		t.Skip("DEBRIEF_DATA is not set")
	}
	inputs, err := load.ExpandPaths([]string{filepath.Join(directory, "motion", name)})
	if err != nil {
		t.Fatal(err)
	}
	log, err := load.ReadInputs(t.Context(), inputs, load.Options{})
	if err != nil {
		t.Fatal(err)
	}
	steps := runlog.NewSteps(log, log.Streams[0])
	body = motion.InferBody(steps, nil, func(runlog.Signal) bool { return true })
	reader, _ := body.NewReader(steps)
	for run := range log.Runs {
		from, to := steps.Source.GetRowRange(run)
		runs, labels = append(runs, reader.ReadFrames(from, to)), append(labels, steps.GetColumn("label").ReadRange(from, to))
	}
	return body, runs, labels
}

func TestFrankaReplayAndMovedGoal(t *testing.T) {
	body, runs, _ := loadRecordings(t, "franka_robottasks.csv")
	for _, useSpline := range []bool{false, true} {
		var errors, degrees, goalErrors, goalRotationErrors []float64
		for _, f := range runs {
			p, _ := mustLearn(t, body, TrainingSet{Demonstrations: []motion.Frames{f}})
			expected := splitRows(f)
			length, dense := p.ComputeLength(expected), path(p.Play(Request{PoseCount: int(f.DurationSeconds()) + 1, UseSpline: useSpline}).Poses)
			var actual path // at the demonstration's timestamps
			for _, time := range f.Times {
				actual = append(actual, dense[(time-f.Times[0])/1e9])
			}
			positionError, rotationError := computeErrors(p, actual, expected)
			goal := slices.Clone(expected.getLast())
			end := readPose(fullPoseLayout, goal)
			rigidPose{r3.Add(end.position, r3.Scale(0.2*length, r3.Unit(r3.Vec{X: 1, Y: -1, Z: 1}))), quat.Mul(makeQuaternion(r3.Vec{Z: 0.5}), end.rotation)}.write(fullPoseLayout, goal)
			goalError, goalRotationError := computeErrors(p, p.Play(Request{Goal: goal, PoseCount: 77, UseSpline: useSpline}).Poses[76:], path{goal})
			errors, degrees, goalErrors, goalRotationErrors = append(errors, 100*positionError/length), append(degrees, rotationError), append(goalErrors, 100*goalError/length), append(goalRotationErrors, goalRotationError)
		}
		t.Logf("spline %v, %d demonstrations: mean error %.2f%% and maximum %.2f%% of the length, maximum rotation error %.1f°; maximum error at a moved goal %.2g%% and %.2g°",
			useSpline, len(runs), floats.Sum(errors)/float64(len(runs)), floats.Max(errors), floats.Max(degrees), floats.Max(goalErrors), floats.Max(goalRotationErrors))
		if floats.Max(errors) > 2 || floats.Max(goalErrors) > 0.5 || floats.Max(goalRotationErrors) > 0.5 {
			t.Error("expected errors of at most 2% on the path, and 0.5% and 0.5° at the goal")
		}
	}
}

func BenchmarkDiscoverExercises(b *testing.B) {
	body, runs, labels := loadRecordings(b, "mocap6.csv")
	var signals []Signal
	for _, name := range body.Signals {
		signals = append(signals, Signal{Name: name})
	}
	var accuracies []float64
	for seed := uint64(1); b.Loop(); seed++ {
		lib, _, err := Discover(b.Context(), signals, runs, Options{Seed: seed})
		if err != nil {
			b.Fatal(err)
		}
		var segments [][]motion.Segment
		for _, f := range runs {
			segments = append(segments, lib.Segment(f))
		}
		accuracies = append(accuracies, 100*computeAgreement(segments, labels))
	}
	b.ReportMetric(floats.Sum(accuracies)/float64(len(accuracies)), "%right")
	b.ReportMetric(floats.Min(accuracies), "%worst")
}
