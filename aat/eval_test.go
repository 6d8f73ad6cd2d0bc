package aat_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/bits-and-blooms/bitset"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/runlog"
)

func TestComputeScore(t *testing.T) {
	newPrediction := func(result aat.Result, success, median float64) aat.Prediction {
		return aat.Prediction{Forecast: aat.Forecast{Elapsed: 10, Success: success, Low: median - 2, Median: median, High: median + 2},
			Outcome: aat.Outcome{Result: result, Seconds: 30}, HasOutcome: result != aat.Stopped}
	}
	actual := aat.Predictions{
		newPrediction(aat.Succeeded, 0.9, 21), newPrediction(aat.Succeeded, 0.4, 25),
		newPrediction(aat.Late, 0.5, 20), newPrediction(aat.Failed, 0.2, 99), newPrediction(aat.Stopped, 0, 99),
	}.ComputeScore()
	expected := aat.Score{OutcomeCount: 4, SuccessCount: 2, AUC: 0.75, Brier: (0.01 + 0.36 + 0.25 + 0.04) / 4, MeanForecast: 0.5, FinishedCount: 3, Coverage: 2.0 / 3, MeanErrorSeconds: 2}
	if diff := cmp.Diff(expected, actual, cmpopts.EquateApprox(0, 1e-12)); diff != "" {
		t.Errorf("(-expected +actual)\n%s", diff)
	}
	if empty := (aat.Predictions{}).ComputeScore(); !math.IsNaN(empty.AUC) || !math.IsNaN(empty.Brier) || !math.IsNaN(empty.Coverage) {
		t.Errorf("expected NaN metrics without predictions, actual %+v", empty)
	}
}

// A run with low traction takes 14 s against a limit of 12 s. Heat is independent of the outcome.
func TestRunAblationSelectsPredictiveGroup(t *testing.T) {
	scope := recordRuns(1, 20, func(log *runlog.Writer, random *rand.Rand, run int) {
		seconds := 10 + 4*(run%2)
		for step := range seconds + 1 {
			log.Number("traction", float64(1-run%2)+0.1*random.NormFloat64()).Number("heat", random.NormFloat64()).
				Number("to_go", 10-10*float64(step)/float64(seconds)).Step(time.Duration(step)*time.Second, "")
		}
	})
	dataset := newDataset(scope, aat.Task{Success: parse("to_go <= 0"), Purported: parse("to_go"), LimitSeconds: 12},
		aat.Checker{Name: "cool", Weight: 1, Value: parse("heat < 1")}, aat.Checker{Name: "grip", Weight: 1, Value: parse("traction > 0.5")})
	var doneCounts []int
	actual := must(aat.RunAblation(t.Context(), dataset, aat.Options{Seed: 1}, func(doneCount, _ int) { doneCounts = append(doneCounts, doneCount) }))
	if len(actual.Groups) != 2 || actual.Groups[0].Name != "grip" || !actual.Groups[0].IsSelected || actual.Groups[1].IsSelected {
		t.Fatalf("expected only the first of grip and cool to be selected, actual %d groups", len(actual.Groups))
	}
	if alone, without := actual.Groups[0].Alone.ComputeEarlyAUC(), actual.Groups[0].Without.ComputeEarlyAUC(); alone < 0.95 || without > 0.85 {
		t.Errorf("early AUC: expected above 0.95 with grip and below 0.85 without, actual %.2f and %.2f", alone, without)
	}
	if count := len(actual.All.Filter(func(p aat.Prediction) bool { return p.Fraction == 0 })); count != len(dataset.Outcomes) {
		t.Errorf("predictions at the start: expected one for each of %d runs, actual %d", len(dataset.Outcomes), count)
	}
	if len(doneCounts) < 5 || !slices.IsSorted(doneCounts) {
		t.Errorf("expected at least 5 ascending progress reports, actual %v", doneCounts)
	}
}

// simulateIntermittentSensor violates "ok == 1" for 10 steps at irregular intervals, and for the last 10 steps.
func simulateIntermittentSensor() aat.Dataset {
	const stepCount = 1000
	scope := recordRuns(1, 1, func(log *runlog.Writer, random *rand.Rand, _ int) {
		start := 30
		for step := range stepCount {
			if step == start+10 {
				start += 50 + random.IntN(80)
			}
			ok := 1.0
			if step >= start && step < stepCount-50 || step >= stepCount-10 {
				ok = 0
			}
			log.Number("ok", ok).Step(time.Duration(step)*time.Second, "")
		}
	})
	return newDataset(scope, aat.Task{}, aat.Checker{Name: "sensor", Value: parse("ok == 1")}, aat.Checker{Name: "progress", IsProgress: true, Value: parse("0")})
}

func TestFindViolations(t *testing.T) {
	dataset := simulateIntermittentSensor()
	if actual := must(dataset.FindViolations(20)); actual != nil {
		t.Errorf("step 20: expected no violation, actual %d", len(actual))
	}
	if actual := must(dataset.FindViolations(35)); len(actual) != 1 || actual[0].Name != "sensor" || actual[0].StartStep != 30 {
		t.Errorf("step 35: expected sensor from step 30, actual %+v", actual)
	}
}

func TestViolationAssociation(t *testing.T) {
	dataset, random := simulateIntermittentSensor(), rand.New(rand.NewPCG(2, 2))
	steps := dataset.Scope.Steps
	violation, ok := must(dataset.FindViolations(steps.Len() - 1))[0], steps.GetColumn("ok").ReadAll()
	for name, c := range map[string]struct {
		isMarked func(step int) bool
		expected bool
	}{
		"caused by violations": {func(step int) bool { return random.Float64() < 0.8-0.7*ok[step] }, true},
		"independent":          {func(int) bool { return random.Float64() < 0.4 }, false},
		"always marked":        {func(int) bool { return true }, false},
	} {
		marked := bitset.New(uint(steps.Len()))
		for step := range steps.Len() {
			marked.SetTo(uint(step), c.isMarked(step))
		}
		counts, actual := violation.TestAssociation(steps.Source, marked)
		if actual != c.expected || counts.Violated.Total+counts.Satisfied.Total != steps.Len() || counts.Violated.Count+counts.Satisfied.Count != int(marked.Count()) {
			t.Errorf("%s: expected %v, actual %v with %+v", name, c.expected, actual, counts)
		}
	}
}
