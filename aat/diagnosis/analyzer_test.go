package diagnosis_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/aat/diagnosis"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/runlog"
)

const cartStepCount, cartFaultStep = 100, 50 // one step per second

// simulateCarts returns one run per fault: "" succeeds, and "hot", "shaking" and "reckless" fail.
// A healthy cart brakes where the gap is below 1, and a reckless one stops doing so.
func simulateCarts(faults ...string) aat.Dataset {
	scope := recordRuns(1, len(faults), func(log *runlog.Writer, random *rand.Rand, run int) {
		for step := range cartStepCount {
			heat, tilt, gap, action := 30+random.NormFloat64(), 0.1*random.NormFloat64(), 2*random.Float64(), "drive"
			if gap < 1 && (faults[run] != "reckless" || step < cartFaultStep) {
				action = "brake"
			}
			if step >= cartFaultStep && faults[run] == "hot" {
				heat += 30
			} else if step >= cartFaultStep && faults[run] == "shaking" {
				tilt *= 20
			}
			log.Number("heat", heat).Number("tilt", tilt).Number("gap", gap).Label("maneuver", action).Step(time.Duration(step)*time.Second, "")
		}
	})
	var failedRuns []int
	for run, fault := range faults {
		if fault != "" {
			failedRuns = append(failedRuns, run)
		}
	}
	return aat.Dataset{Scope: scope, Outcomes: must(aat.ClassifyRuns(scope, aat.Task{}, failedRuns)),
		Checkers: []aat.Checker{{Name: "cool", Weight: 1, Value: must(expr.Parse("heat < 45"))}}}
}

var cartFaults = append([]string{"hot", "hot", "hot", "hot", "shaking", "reckless"}, make([]string, 10)...)

func TestDiagnoseSimilarRuns(t *testing.T) {
	analyzer := diagnosis.Analyzer{Dataset: simulateCarts(cartFaults...)}
	d := must(analyzer.Diagnose(t.Context(), []int{0}))[0]
	if d.Basis != diagnosis.Successes || d.BaselineRunCount != 10 || len(d.Findings) != 1 || !slices.Equal(d.Findings[0].Signals, []string{"heat"}) {
		t.Fatalf("expected one finding in heat against 10 successes, actual %+v", d)
	}
	if f := d.Findings[0]; f.Failures != (numeric.Proportion{Count: 3, Total: 5}) || f.Successes != (numeric.Proportion{Total: 10}) {
		t.Errorf("expected the symptom in 3 of 5 failures and 0 of 10 successes, actual %v and %v", f.Failures, f.Successes)
	}
	var actual []string
	for _, outcome := range d.SimilarRuns {
		actual = append(actual, outcome.Run)
	}
	if expected := []string{"1", "2", "3"}; !slices.Equal(slices.Sorted(slices.Values(actual)), expected) {
		t.Errorf("similar runs: expected %q, actual %q", expected, actual)
	}
}

func TestDiagnoseExcludesRunFromItsBaseline(t *testing.T) {
	analyzer := diagnosis.Analyzer{Dataset: simulateCarts(cartFaults...)}
	if d := must(analyzer.Diagnose(t.Context(), []int{8}))[0]; d.BaselineRunCount != 9 || d.Findings != nil {
		t.Errorf("expected no findings against the 9 other successes, actual %+v", d)
	}
}

func TestDiagnoseForecastDrop(t *testing.T) {
	analyzer := diagnosis.Analyzer{Dataset: simulateCarts(append([]string{"hot", "hot", "hot", "hot"}, make([]string, 12)...)...), FindsForecastDrops: true, Seed: 1}
	diagnoses := must(analyzer.Diagnose(t.Context(), []int{0, 8}))
	faultTime := int64(cartFaultStep * time.Second)
	if drop := diagnoses[0].ForecastDrop; drop == nil || drop.StartTime >= faultTime || drop.EndTime < faultTime || drop.EndTime > faultTime+int64(15*time.Second) || !(drop.From >= 0.5 && drop.To < 0.5) {
		t.Errorf("expected a drop through 0.5 around %d s, actual %+v", cartFaultStep, drop)
	}
	if drop := diagnoses[1].ForecastDrop; drop != nil {
		t.Errorf("expected no drop in a successful run, actual %+v", drop)
	}
}

func TestDiagnosePolicyDeviation(t *testing.T) {
	analyzer := diagnosis.Analyzer{Dataset: simulateCarts(cartFaults...), LearnExpectedAction: func(_ *expr.Scope, runs []int) (*expr.Expr, error) {
		if expected := numeric.MakeIndexes(len(cartFaults))[6:]; !slices.Equal(runs, expected) {
			t.Errorf("training runs: expected %v, actual %v", expected, runs)
		}
		return expr.Parse(`gap < 1 ? maneuver == "brake" : maneuver == "drive"`)
	}}
	for _, d := range must(analyzer.Diagnose(t.Context(), []int{0, 5})) {
		if isExpected := cartFaults[d.Run] == "reckless"; (d.PolicyDeviation != nil) != isExpected {
			t.Errorf("run %d: expected a deviation: %v, actual %+v", d.Run, isExpected, d.PolicyDeviation)
		} else if isExpected && (d.PolicyDeviation.Onset < cartFaultStep*1e9 || d.PolicyDeviation.Onset > (cartFaultStep+10)*1e9) {
			t.Errorf("onset: expected within 10 s after %d s, actual %v", cartFaultStep, time.Duration(d.PolicyDeviation.Onset))
		}
	}
}

func TestDiagnoseErrors(t *testing.T) {
	analyzer := diagnosis.Analyzer{Dataset: simulateCarts("hot", "", "")}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := analyzer.Diagnose(ctx, []int{0}); !errors.Is(err, context.Canceled) {
		t.Errorf("expected context.Canceled, actual %v", err)
	}
	analyzer.Baseline = new(newDataset(loadScope([]byte("t,tilt\n0,0\n1,0\n")), aat.Task{}))
	if _, err := analyzer.Diagnose(t.Context(), []int{0}); err == nil || !strings.Contains(err.Error(), "heat") {
		t.Errorf("expected an error about the baseline's missing heat signal, actual %v", err)
	}
}

func TestLearnBaselineBasis(t *testing.T) {
	for _, c := range []struct {
		analyzer diagnosis.Analyzer
		basis    diagnosis.Basis
		runCount int
	}{
		{diagnosis.Analyzer{Dataset: simulateCarts("hot", "", "")}, diagnosis.Successes, 2},
		{diagnosis.Analyzer{Dataset: simulateCarts("hot", ""), Baseline: new(simulateCarts("hot", "", "", ""))}, diagnosis.Baseline, 3},
		{diagnosis.Analyzer{Dataset: simulateCarts(make([]string, 6)...)}, diagnosis.Peers, 6},
		{diagnosis.Analyzer{Dataset: simulateCarts("", "")}, diagnosis.SingleRun, 2},
	} {
		model, basis, err := c.analyzer.LearnBaseline(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if basis != c.basis || model.RunCount != c.runCount {
			t.Errorf("expected %s with %d runs, actual %s with %d", c.basis, c.runCount, basis, model.RunCount)
		}
	}
}

func TestComputeAssumptionStats(t *testing.T) {
	actual := must(diagnosis.ComputeAssumptionStats(simulateCarts(cartFaults...), 0))[0]
	expectedSteps := numeric.Proportion{Count: 3 * (cartStepCount - cartFaultStep), Total: 15 * cartStepCount}
	if actual.Steps != expectedSteps || actual.WhenViolated != (numeric.Proportion{Count: 3, Total: 3}) || actual.Otherwise != (numeric.Proportion{Count: 2, Total: 12}) {
		t.Errorf("expected %v steps, 3 of 3 failures when violated and 2 of 12 otherwise, actual %+v", expectedSteps, actual)
	}
}
