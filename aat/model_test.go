package aat_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/runlog"
)

func TestValidateNamesCorruptField(t *testing.T) {
	saved := must(json.Marshal(must(aat.Train(t.Context(), simulateHaulers(1, 6, nil), aat.Options{}))))
	for expected, corrupt := range map[string]func(*aat.Model){
		"model field missing":   func(m *aat.Model) { m.Novelty = nil },
		`"usual" is 0`:          func(m *aat.Model) { m.MedianSeconds = 0 },
		`"readings"`:            func(m *aat.Model) { m.Inputs[0].Checker = len(m.Checkers) },
		`"past"`:                func(m *aat.Model) { m.TrainingSet.Vectors[0] = float32(math.Inf(1)) },
		`"owners"`:              func(m *aat.Model) { m.Runs = m.Runs[1:] },
		`"novelty"`:             func(m *aat.Model) { m.Novelty.Scales = nil },
		`"errors"`:              func(m *aat.Model) { slices.Reverse(m.Calibration.Quantiles[0]) },
		`"k" 0`:                 func(m *aat.Model) { m.TimeModel.K = 0 },
		`0 "targets"`:           func(m *aat.Model) { m.TimeModel.Targets = nil },
		"neither an expression": func(m *aat.Model) { m.Checkers[0].Value = nil },
	} {
		var m aat.Model
		if err := errors.Join(json.Unmarshal(saved, &m), m.Validate()); err != nil {
			t.Fatal(err)
		}
		corrupt(&m)
		if actual := fmt.Sprint(m.Validate()); !strings.Contains(actual, expected) {
			t.Errorf("expected an error with %s, actual %s", expected, actual)
		}
	}
}

func TestPublishedOptionsValidate(t *testing.T) {
	for expected, options := range map[string]aat.PublishedOptions{
		"<nil>":            aat.NewPublishedOptions(),
		"neighbours is 0":  {Beta: 1},
		"smoothing is NaN": {NeighborCount: 1, Smoothing: math.NaN(), Beta: 1},
		"beta is 0":        {NeighborCount: 1},
	} {
		if actual := fmt.Sprint(options.Validate()); !strings.Contains(actual, expected) {
			t.Errorf("expected %q, actual %q", expected, actual)
		}
	}
}

func TestTrainErrors(t *testing.T) {
	dataset := simulateHaulers(1, 6, nil)
	_, err := aat.Train(t.Context(), dataset, aat.Options{IsSkipped: func(run int) bool { return run >= 2 }})
	if insufficient, ok := errors.AsType[*aat.InsufficientRunsError](err); !ok || insufficient.FinishedCount != 2 {
		t.Errorf("expected an error about 2 finished runs, actual %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := aat.Train(ctx, dataset, aat.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("expected context.Canceled, actual %v", err)
	}
	for expected, checker := range map[string]aat.Checker{"neither an expression": {Name: "empty", Weight: 1}, "altitude": {Name: "unknown signal", Weight: 1, Value: parse("altitude > 0")}} {
		dataset.Checkers = []aat.Checker{checker}
		if _, err := aat.Train(t.Context(), dataset, aat.Options{}); !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("expected an error with %q, actual %v", expected, err)
		}
	}
}

func TestFindNearestRunsExcludesHeldOutRun(t *testing.T) {
	tractionLosses := []float64{0.05, 0.07, 0.25, 0.27, 0.5, 0.52}
	scope := recordRuns(1, len(tractionLosses), func(log *runlog.Writer, random *rand.Rand, run int) {
		simulateHauler(log, random, tractionLosses[run], nil)
	})
	m := must(aat.Train(t.Context(), newDataset(scope, haulingTask, aat.Checker{Name: "grip", Weight: 1, Value: parse("slip < 0.1")}), aat.Options{}))
	observations := must(m.Observe(scope))
	for run := range tractionLosses {
		for expected, tracker := range map[string]*aat.Tracker{m.Runs[run].Run: m.NewTracker(), m.Runs[run^1].Run: m.NewHeldOutTracker(run)} {
			for step := range 30 {
				tracker.Advance(observations, scope.Steps.Source.RunBounds[run]+step)
			}
			if actual := tracker.FindNearestRuns(1)[0].Run; actual != expected {
				t.Errorf("nearest to run %d: expected %s, actual %s", run, expected, actual)
			}
		}
	}
}

func TestForecastWithoutOutcomes(t *testing.T) {
	dataset := newDataset(simulateHaulers(1, 6, nil).Scope, aat.Task{})
	actual := forecastAt(must(aat.Train(t.Context(), dataset, aat.Options{})), dataset.Scope, 0, 10)
	if !math.IsNaN(actual.Success) || !(0 < actual.Low && actual.Low <= actual.Median && actual.Median <= actual.High) {
		t.Errorf("expected NaN for success and an ordered time interval, actual %+v", actual)
	}
}

func TestCheckerFuncReadsStep(t *testing.T) {
	var actual []string
	checker := aat.Checker{Func: func(s aat.Step) float64 {
		actual = append(actual, fmt.Sprintf("%v %v %q %v %q", s.Time(), s.Number("x"), s.Word("mode"), s.Number("absent"), s.Word("absent")))
		return 0
	}}
	must(checker.Evaluate(loadScope([]byte("t,x,mode\n0,1.5,auto\n2,,manual\n"))))
	if expected := []string{`0s 1.5 "auto" NaN ""`, `2s NaN "manual" NaN ""`}; !slices.Equal(actual, expected) {
		t.Errorf("expected %q, actual %q", expected, actual)
	}
}
