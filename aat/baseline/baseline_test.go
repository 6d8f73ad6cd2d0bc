package baseline_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/debrief-workbench/debrief/aat/baseline"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/runlog"
)

func TestComparePlantedFaults(t *testing.T) {
	model := learnModel(t, simulateRobots(1, make([]string, 16)...), monitorAll)
	for _, c := range []struct {
		fault, subject   string
		kind             baseline.Kind
		onsetRow         int64
		value, tolerance float64
	}{
		{"level", "gyro", baseline.LevelShift, faultRow, 0.5, 0.02},
		{"per action", "current", baseline.LevelShift, faultRow + 10, 8, 0.1}, // the next row in low gear
		{"offset", "pressure", baseline.Offset, 0, 142, 2.1},
		{"spike", "gyro", baseline.Spike, faultRow, 3, 0},
		{"tracking", "speed", baseline.TrackingError, faultRow, -0.32, 0.12},
		{"noise", "gyro", baseline.Noise, faultRow, 0.24, 0.06},
		{"trend", "battery", baseline.Trend, faultRow, -0.6, 0.02},
		{"relation", "right", baseline.Relation, faultRow, 0, math.Inf(1)},
		{"stuck", "gyro", baseline.Stuck, faultRow, 14.9, 1e-9},
		{"missing", "gyro", baseline.Missing, faultRow, 14.9, 1e-9},
		{"state", "mode", baseline.State, faultRow, 14.9, 1e-9},
		{"gap", "gps", baseline.Gap, faultRow, 4.1, 1e-9},
		{"rate", "gps", baseline.Rate, faultRow, 0.2, 1e-9},
	} {
		t.Run(c.fault, func(t *testing.T) {
			anomalies := findSignificant(model, baseline.NewRunSpan(simulateRobots(2, c.fault), 0))
			i := slices.IndexFunc(anomalies, func(a baseline.Anomaly) bool { return a.Kind == c.kind && a.Subject == c.subject })
			if i < 0 {
				t.Fatalf("expected a %s anomaly in %s, actual %+v", c.kind, c.subject, anomalies)
			}
			actual := anomalies[i]
			if onsetRow := actual.Onset / rowInterval; onsetRow < c.onsetRow-3 || onsetRow > c.onsetRow+3 {
				t.Errorf("onset row: expected %d ± 3, actual %d", c.onsetRow, onsetRow)
			}
			if !(math.Abs(actual.Value-c.value) <= c.tolerance) {
				t.Errorf("value: expected %v ± %v, actual %v", c.value, c.tolerance, actual.Value)
			}
			expectedInputs := map[baseline.Kind][]string{baseline.TrackingError: {"cmd_speed"}, baseline.Relation: {"left"}}[c.kind]
			if !slices.Equal(actual.RelatedSignals, expectedInputs) {
				t.Errorf("related signals: expected %q, actual %q", expectedInputs, actual.RelatedSignals)
			}
			if (actual.Action == "low") != (c.fault == "per action") {
				t.Errorf("action: actual %q", actual.Action)
			}
			for _, other := range anomalies {
				if other.Stream != actual.Stream {
					t.Errorf("expected no anomaly outside stream %s, actual %+v", actual.Stream, other)
				}
			}
		})
	}
}

func TestCompareFalseAlarmRate(t *testing.T) {
	heldOut := makeSpans(simulateRobots(2, make([]string, 40)...))
	for _, trainingCount := range []int{1, 3, 16} {
		model, actual := learnModel(t, simulateRobots(1, make([]string, trainingCount)...), monitorAll), 0
		for _, span := range heldOut {
			// A small sample cannot show that pressure differs between runs.
			if slices.ContainsFunc(findSignificant(model, span), func(a baseline.Anomaly) bool { return !model.IsSmallSample || a.Subject != "pressure" }) {
				actual++
			}
		}
		if actual > 2 {
			t.Errorf("healthy runs flagged with %d training runs: expected at most 2 of 40, actual %d", trainingCount, actual)
		}
	}
}

func TestCompareSmallSample(t *testing.T) {
	model := learnModel(t, simulateRobots(1, "", ""), monitorAll)
	anomalies := findSignificant(model, baseline.NewRunSpan(simulateRobots(2, "level"), 0))
	isPlanted := func(a baseline.Anomaly) bool {
		return a.Subject == "gyro" && a.Kind == baseline.LevelShift && a.Onset == faultRow*rowInterval
	}
	if !model.IsSmallSample || !slices.ContainsFunc(anomalies, isPlanted) {
		t.Errorf("expected a small sample and a gyro level shift, actual %v and %+v", model.IsSmallSample, anomalies)
	}
}

func TestCompareRespectsSpan(t *testing.T) {
	model := learnModel(t, simulateRobots(1, make([]string, 8)...), monitorAll)
	span := baseline.NewRunSpan(simulateRobots(2, "level"), 0)
	span.To = (faultRow - 1) * rowInterval
	if actual := findSignificant(model, span); actual != nil {
		t.Errorf("expected no anomaly before the fault, actual %+v", actual)
	}
}

func TestCompareWideArrayByMinimum(t *testing.T) {
	simulateScans := func(runCount int, hasObstacle bool) *runlog.Steps {
		random, scan := rand.New(rand.NewPCG(1, uint64(runCount))), newStream("scan")
		for i := range 40 {
			scan.Columns = append(scan.Columns, &runlog.Column{Name: fmt.Sprintf("scan.ranges[%d]", i)})
		}
		log := &runlog.Log{Streams: []*runlog.Stream{scan}}
		for range runCount {
			for row := range rowCount {
				ranges := make([]float64, len(scan.Columns))
				for i := range ranges {
					ranges[i] = 5 + 0.1*random.NormFloat64()
				}
				if hasObstacle && row >= faultRow {
					ranges[row%len(ranges)] = 1 + 0.01*random.Float64()
				}
				appendRow(scan, row, ranges...)
			}
			scan.RunBounds = append(scan.RunBounds, len(scan.Times))
			log.Runs = append(log.Runs, runlog.Run{End: (rowCount - 1) * rowInterval})
		}
		return runlog.NewSteps(log, scan)
	}
	actual := findSignificant(learnModel(t, simulateScans(6, false), monitorAll), baseline.NewRunSpan(simulateScans(1, true), 0))
	if len(actual) == 0 || actual[0].Subject != "scan.ranges" || actual[0].Onset != faultRow*rowInterval || math.Abs(actual[0].Value-1) > 0.02 {
		t.Errorf("expected scan.ranges near 1 from row %d, actual %+v", faultRow, actual)
	}
}

func TestLearnCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := baseline.Learn(ctx, makeSpans(simulateRobots(1, "")), monitorAll); !errors.Is(err, context.Canceled) {
		t.Errorf("expected context.Canceled, actual %v", err)
	}
}

func TestSelectInlierRunsExcludesFaultyMinority(t *testing.T) {
	faults := append(make([]string, 13), "level", "noise", "offset")
	for run, actual := range baseline.SelectInlierRuns(makeSpans(simulateRobots(1, faults...)), monitorAll) {
		if expected := faults[run] == ""; actual != expected {
			t.Errorf("run %d with fault %q: expected %v, actual %v", run, faults[run], expected, actual)
		}
	}
}

// The expression evaluator is the oracle: it shares no code with the detectors.
func TestSuggestAssumptionsSeparateHealthyFromFaulty(t *testing.T) {
	suggestions := learnModel(t, simulateRobots(1, make([]string, 16)...), monitorAll).SuggestAssumptions(expr.FormatName)
	countViolations := func(s baseline.Suggestion, steps *runlog.Steps) uint {
		condition, err := expr.Parse(s.Condition)
		if err != nil {
			t.Fatal(err)
		}
		truth, err := (&expr.Scope{Steps: steps}).EvaluateCondition(condition)
		if err != nil {
			t.Fatal(err)
		}
		return truth.False.Count()
	}
	healthy := simulateRobots(2, make([]string, 5)...)
	for _, s := range suggestions {
		if actual := countViolations(s, healthy); actual > 5*rowCount/100 {
			t.Errorf("%s: expected violations in at most 1%% of healthy steps, actual %d", s.Condition, actual)
		}
	}
	for _, c := range []struct {
		fault, subject string
		kind           baseline.Kind
	}{
		{"level", "gyro", baseline.LevelShift}, {"per action", "current", baseline.LevelShift}, {"noise", "gyro", baseline.Noise}, {"stuck", "gyro", baseline.Stuck},
		{"trend", "battery", baseline.Trend}, {"tracking", "speed", baseline.TrackingError}, {"gap", "gps", baseline.Gap},
	} {
		i := slices.IndexFunc(suggestions, func(s baseline.Suggestion) bool { return s.Subject == c.subject && s.Kind == c.kind })
		if i < 0 {
			t.Errorf("expected a %s suggestion for %s", c.kind, c.subject)
		} else if actual := countViolations(suggestions[i], simulateRobots(2, c.fault)); actual < 10 {
			t.Errorf("%s with fault %q: expected at least 10 violations, actual %d", suggestions[i].Condition, c.fault, actual)
		}
	}
}

// newGyroAssumption is violated where the gyro's magnitude exceeds limit.
func newGyroAssumption(limit float64) []baseline.Assumption {
	return []baseline.Assumption{{Name: "level gyro", AlignmentScores: func(steps *runlog.Steps) (scores []float64) {
		for _, x := range steps.GetColumn("gyro").ReadAll() {
			scores = append(scores, max(0, 1-math.Abs(x)/limit/2))
		}
		return scores
	}}}
}

func TestViolationsPersistentNotIntermittent(t *testing.T) {
	// Healthy runs exceed a limit of 2.5 standard deviations in about 1% of their steps.
	assumptions, spans := newGyroAssumption(0.05), makeSpans(simulateRobots(2, "", "level"))
	model := learnModel(t, simulateRobots(1, make([]string, 8)...), baseline.Options{Assumptions: assumptions})
	for name, find := range map[string]func(baseline.Span) []baseline.Anomaly{
		"with a baseline":    model.Compare,
		"without a baseline": func(s baseline.Span) []baseline.Anomaly { return baseline.FindViolations(s, assumptions) },
	} {
		if actual := find(spans[0]); len(actual) > 0 {
			t.Errorf("%s: expected no violation in the healthy run, actual %+v", name, actual)
		}
		actual := find(spans[1])
		if len(actual) != 1 || actual[0].Kind != baseline.Violation || actual[0].Onset != faultRow*rowInterval || !actual[0].IsOngoing || actual[0].Strength < 1 {
			t.Errorf("%s: expected one ongoing violation from row %d, actual %+v", name, faultRow, actual)
		}
	}
}

func TestFindViolationStart(t *testing.T) {
	for pattern, expected := range map[string]int{ // x is violated, . is satisfied and ? is missing
		"":               -1,
		"......":         -1,
		"??":             -1,
		".....x":         5,
		"...xxx":         3,
		"..xxx.xxx":      2,
		"..xx??xx":       2,
		"..xxxxxx.":      2,
		"..xxxxxx...":    -1,
		"..x.":           -1,
		"x..........xxx": 11,
	} {
		var scores []float64
		for _, symbol := range pattern {
			scores = append(scores, map[rune]float64{'x': 0, '.': 1, '?': math.NaN()}[symbol])
		}
		if actual := baseline.FindViolationStart(scores); actual != expected {
			t.Errorf("%q: expected %d, actual %d", pattern, expected, actual)
		}
	}
}

func TestPadRangeBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		scale := math.Pow(10, float64(random.IntN(12)-6))
		low := scale * random.NormFloat64()
		high := low + scale*(0.01+random.Float64())
		actual, width := baseline.PadRange(low, high), high-low
		// Rounding adds less than the padding of an eighth.
		if actual.Low > low || actual.Low < low-width/4 || actual.High < high+width/8.001 || actual.High > high+width/4 || low >= 0 && actual.Low < 0 {
			t.Fatalf("PadRange(%v, %v): actual %v", low, high, actual)
		}
	}
	if expected, actual := "3 <= x <= 3", baseline.PadRange(3, 3).FormatCondition("x"); actual != expected {
		t.Errorf("expected %q, actual %q", expected, actual)
	}
}

func TestIsCommand(t *testing.T) {
	for name, expected := range map[string]bool{"cmd_vel.linear.x": true, "rollSetpoint": true, "speed": false, "spin_rate": false, "reflectance": false} {
		if actual := baseline.IsCommand(name); actual != expected {
			t.Errorf("%s: expected %v, actual %v", name, expected, actual)
		}
	}
}
