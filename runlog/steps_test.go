package runlog_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/debrief-workbench/debrief/runlog"
)

// newCounterStream returns a single-run stream with one signal, whose value is the row index.
func newCounterStream(name string, seconds ...float64) *runlog.Stream {
	s := &runlog.Stream{Name: name, RunBounds: []int{0, len(seconds)}, Columns: []*runlog.Column{{Name: name}}}
	for i, t := range seconds {
		s.Times, s.Columns[0].Storage = append(s.Times, int64(math.Round(t*1e9))), append(s.Columns[0].Storage, float64(i))
	}
	return s
}

func makePeriodicTimes(periodSeconds float64, n int) (seconds []float64) {
	for i := range n {
		seconds = append(seconds, float64(i)*periodSeconds)
	}
	return seconds
}

func newSteps(source *runlog.Stream, others ...*runlog.Stream) *runlog.Steps {
	return runlog.NewSteps(&runlog.Log{Runs: make([]runlog.Run, len(source.RunBounds)-1), Streams: append(others, source)}, source)
}

func TestAlignmentUsesLatestRowOfSameRun(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	drawStream := func(name string) *runlog.Stream {
		var seconds []float64
		bounds := []int{0}
		for range 3 {
			run := make([]float64, random.IntN(8))
			for i := range run {
				run[i] = float64(random.IntN(10))
			}
			slices.Sort(run)
			seconds = append(seconds, run...)
			bounds = append(bounds, len(seconds))
		}
		s := newCounterStream(name, seconds...)
		s.RunBounds = bounds
		return s
	}
	for range 300 {
		source, sensor := drawStream("source"), drawStream("sensor")
		expected := slices.Repeat([]float64{math.NaN()}, len(source.Times))
		for step, stepTime := range source.Times {
			for row, rowTime := range sensor.Times {
				if rowTime <= stepTime && sensor.FindRunByRow(row) == source.FindRunByRow(step) {
					expected[step] = float64(row)
				}
			}
		}
		if diff := cmp.Diff(expected, newSteps(source, sensor).GetColumn("sensor").Storage, cmpopts.EquateNaNs()); diff != "" {
			t.Fatalf("steps at %v, sensor at %v:\n%s", source.Times, sensor.Times, diff)
		}
	}
}

func TestStaleTimeoutAppliesOnlyToPeriodicStreams(t *testing.T) {
	periodic, latched := newCounterStream("periodic", makePeriodicTimes(0.1, 20)...), newCounterStream("latched", makePeriodicTimes(0.1, 20)...)
	irregular, onChange := newCounterStream("irregular", 0, 0.01, 0.02, 0.3, 0.31, 0.9, 0.92, 0.93, 1.5, 1.51, 1.9), newCounterStream("state", makePeriodicTimes(0.1, 20)...)
	latched.IsLatched, onChange.Columns[0].Kind = true, runlog.Category
	steps := newSteps(newCounterStream("source", 2.3, 2.5, 60), periodic, latched, irregular, onChange)
	for name, expected := range map[string]int{"periodic": 1, "latched": 3, "irregular": 3, "state": 3} {
		if actual := steps.GetColumn(name).ComputeExtent().Count; actual != expected {
			t.Errorf("%s: actual count of non-missing steps %d, expected %d", name, actual, expected)
		}
	}
	expected := []runlog.StaleInterval{{Stream: periodic, LastRecordTime: int64(1900 * time.Millisecond), From: 1, To: 3}}
	if actual := steps.FindStaleIntervals(); !slices.Equal(actual, expected) {
		t.Errorf("actual stale intervals %v, expected %v", actual, expected)
	}
}

func TestValuesBelowMinValidAreMissing(t *testing.T) {
	scan := newCounterStream("range", 0, 1, 2, 3)
	scan.Columns[0].Storage = []float64{0, 0.5, math.Inf(1), math.Inf(-1)}
	scan.Columns[0].MinValid = &runlog.Column{Storage: []float64{0.1, 0.1, 0.1, 0.1}}
	expected := []float64{math.NaN(), math.NaN(), 0.5, math.Inf(1), math.Inf(-1)}
	if diff := cmp.Diff(expected, newSteps(newCounterStream("source", -1, 0, 1, 2, 3), scan).GetColumn("range").Storage, cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}
}

func TestActionSpansExcludeBackground(t *testing.T) {
	steps := newSteps(newCounterStream("source", makePeriodicTimes(1, 6)...))
	steps.Action = &runlog.Column{Kind: runlog.Category, Labels: []string{"pick", "place"}, Storage: []float64{0, 0, math.NaN(), 1, 0, 0}}
	expected := []runlog.Span{{Label: "pick", End: 2e9, To: 2}, {Label: "place", Start: 3e9, End: 4e9, From: 3, To: 4}, {Label: "pick", Start: 4e9, End: 5e9, From: 4, To: 6}}
	if diff := cmp.Diff(expected, steps.FindActionSpans(0)); diff != "" {
		t.Error(diff)
	}
}
