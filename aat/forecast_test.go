package aat_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/runlog"
)

// The expected values follow from Eq. 2 and 7 to 15 of Cao et al. (2023), with λ = 0.5 and weights of 1 and 2.
//
//	run t  ok done  f(ok)   purported  η
//	A   0  1  0     0.5     2          (2-0)/2 = 1
//	A   1  1  0.5   0.75    1          (2-1)/1 = 1
//	B   0  0  0     0       2          (3-0)/2 = 1.5
//	B   1  0  0.25  0       1          (3-1)/1 = 2
//	B   2  1  0.5   0.5     1          (3-2)/1 = 1
//
// The new run is at t = 1 with f = (0.25, 0.25) and 2 s purported. Its distances are 0.75, 1, 0.75, 0.25 and 0.75, so the four nearest
// have η = 2, 1, 1.5 and 1, and would end at 5, 3, 4 and 3.
func TestPublishedEquations(t *testing.T) {
	training := loadScope([]byte("run,t,ok,done,left\nA,0,1,0,2\nA,1,1,0.5,1\nA,2,1,1,0\nB,0,0,0,2\nB,1,0,0.25,1\nB,2,1,0.5,1\nB,3,1,1,0\n"))
	current := loadScope([]byte("run,t,ok,done,left\nC,0,1,0,2\nC,1,0,0.25,2\nD,0,0,0,3\n"))
	dataset := newDataset(training, aat.Task{Success: parse("left == 0"), Purported: parse("left"), LimitSeconds: 3.5},
		aat.Checker{Name: "ok", Weight: 1, Value: parse("ok == 1")},
		aat.Checker{Name: "done", Weight: 2, IsProgress: true, Func: func(s aat.Step) float64 { return s.Number("done") }})
	for name, c := range map[string]struct {
		published aat.PublishedOptions
		isUsed    func(aat.Checker) bool
		run, step int
		expected  aat.Forecast
	}{
		// The raw weights are 1.25, and 0.75 three times.
		"Eq. 14": {aat.PublishedOptions{NeighborCount: 4, Alpha: 1, Beta: 0.5}, nil, 0, 1, aat.Forecast{Success: 1.5 / 3.5, Low: 2, Median: 3, High: 4}},
		// They are 4, 4/3 three times, and 1 for the fifth nearest, which has η = 1.
		"Eq. 15": {aat.PublishedOptions{NeighborCount: 5, UsesInverseDistance: true}, nil, 0, 1, aat.Forecast{Success: (8.0/3 + 1) / 9, Low: 2, Median: 3, High: 4}},
		// Run D starts just as B did, which then has all of the weight.
		"Eq. 15 at no distance": {aat.PublishedOptions{NeighborCount: 4, UsesInverseDistance: true}, nil, 1, 0, aat.Forecast{Success: 0, Low: 4.5, Median: 4.5, High: 4.5}},
		// Without progress, four steps are 0.25 away, with η = 1, 1.5, 2 and 1.
		"Eq. 11": {aat.PublishedOptions{NeighborCount: 4, Alpha: 1, Beta: 0.5}, func(c aat.Checker) bool { return !c.IsProgress }, 0, 1, aat.Forecast{Success: 0.5, Low: 2, Median: 2, High: 4}},
	} {
		c.published.Smoothing, c.expected.Elapsed, c.expected.Violated = 0.5, float64(c.step), []string{"ok"}
		actual := forecastAt(must(aat.Train(t.Context(), dataset, aat.Options{Published: &c.published, IsUsed: c.isUsed})), current, c.run, c.step)
		if diff := cmp.Diff(c.expected, actual, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
			t.Errorf("%s: (-expected +actual)\n%s", name, diff)
		}
	}
}

func scoreEarlyForecasts(m *aat.Model, dataset aat.Dataset) aat.Score {
	return must(m.PredictRuns(dataset, func(int) bool { return true })).Filter(func(t aat.Prediction) bool { return t.Fraction == 0.1 || t.Fraction == 0.2 }).ComputeScore()
}

func TestForecastBeatsPublishedAndIsCalibrated(t *testing.T) {
	if testing.Short() {
		t.Skip("trains on many runs")
	}
	training, heldOut := simulateHaulers(1, 60, nil), simulateHaulers(2, 200, nil)
	calibrated := scoreEarlyForecasts(must(aat.Train(t.Context(), training, aat.Options{})), heldOut)
	published := scoreEarlyForecasts(must(aat.Train(t.Context(), training, aat.Options{Published: new(aat.NewPublishedOptions())})), heldOut)
	if calibrated.Brier > 0.5*published.Brier || calibrated.AUC < 0.97 || calibrated.Coverage < 0.83 || calibrated.Coverage > 0.98 {
		t.Errorf("expected a calibrated score with half the published Brier score, actual %+v and published %+v", calibrated, published)
	}
	training.Checkers = nil
	if learned := scoreEarlyForecasts(must(aat.Train(t.Context(), training, aat.Options{})), heldOut); learned.AUC < 0.97 {
		t.Errorf("learned checkers: expected an AUC of at least 0.97, actual %+v", learned)
	}
}

func TestTrainCensoredRunsAreUnbiased(t *testing.T) {
	if testing.Short() {
		t.Skip("trains on many runs")
	}
	training := simulateHaulers(1, 90, func(run int) func(int, float64) bool {
		return func(t int, _ float64) bool { return run%2 == 0 && t == 10+run/2 }
	})
	m := must(aat.Train(t.Context(), training, aat.Options{}))
	score := scoreEarlyForecasts(m, simulateHaulers(2, 200, nil))
	if successRate := float64(score.SuccessCount) / float64(score.OutcomeCount); m.IsUnfinishedFailure || math.Abs(score.MeanForecast-successRate) > 0.05 || score.Coverage < 0.8 {
		t.Errorf("expected a mean forecast near the success rate of %.2f, actual %+v", successRate, score)
	}
}

func TestTrainCrashesCountAsFailures(t *testing.T) {
	if testing.Short() {
		t.Skip("trains on many runs")
	}
	newOverheatRule := func(int) func(int, float64) bool { return func(_ int, heat float64) bool { return heat > 62 } }
	m := must(aat.Train(t.Context(), simulateHaulers(1, 90, newOverheatRule), aat.Options{}))
	score := scoreEarlyForecasts(m, simulateHaulers(2, 200, newOverheatRule))
	if successRate := float64(score.SuccessCount) / float64(score.OutcomeCount); !m.IsUnfinishedFailure || math.Abs(score.MeanForecast-successRate) > 0.08 || score.AUC < 0.9 {
		t.Errorf("expected a mean forecast near the success rate of %.2f, actual %+v", successRate, score)
	}
}

func TestNoveltyUnseenValue(t *testing.T) {
	m := must(aat.Train(t.Context(), simulateHaulers(1, 60, nil), aat.Options{}))
	tractionLosses := []float64{0.05, 0.4, -1.5, runlog.Missing()}
	current := recordRuns(3, len(tractionLosses), func(log *runlog.Writer, random *rand.Rand, run int) {
		simulateHauler(log, random, tractionLosses[run], nil)
	})
	for run, tractionLoss := range tractionLosses {
		if f := forecastAt(m, current, run, 8); f.IsNovel != (run >= 2) || f.IsNovel && (f.Success > 0.5 || tractionLoss < 0 && f.NovelInput != "slip") {
			t.Errorf("traction loss %v: expected novelty %v, actual %+v", tractionLoss, run >= 2, f)
		}
	}
}

func TestNoveltySensorDropout(t *testing.T) {
	m := must(aat.Train(t.Context(), simulateHaulers(1, 30, nil), aat.Options{}))
	current := simulateHaulers(2, 1, nil).Scope
	for step := 10; step < current.Steps.Len(); step++ {
		current.Steps.GetColumn("heat").Set(step, runlog.Missing())
	}
	if early, late := forecastAt(m, current, 0, 11), forecastAt(m, current, 0, 30); early.IsNovel || !late.IsNovel {
		t.Errorf("expected novelty only at step 30, actual %+v at step 11 and %+v at step 30", early, late)
	}
}

func TestModelDeterministicAndSerializable(t *testing.T) {
	training := simulateHaulers(1, 20, nil)
	m := must(aat.Train(t.Context(), training, aat.Options{Seed: 5}))
	saved := must(json.Marshal(m))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if !bytes.Equal(saved, must(json.Marshal(must(aat.Train(t.Context(), training, aat.Options{Seed: 5}))))) {
		t.Error("expected the same model with GOMAXPROCS=1")
	}
	var loaded aat.Model
	if err := json.Unmarshal(saved, &loaded); err != nil || loaded.Validate() != nil {
		t.Fatal(err, loaded.Validate())
	}
	if diff := cmp.Diff(forecastAt(m, training.Scope, 3, 20), forecastAt(&loaded, training.Scope, 3, 20)); diff != "" {
		t.Error(diff)
	}
}

func TestClassifyRuns(t *testing.T) {
	for _, c := range []struct {
		table    string
		task     aat.Task
		failed   []int
		expected []aat.Result
	}{
		{"run,t,d\na,0,1\na,2,0\nb,0,1\nb,9,0\nc,0,1\nc,9,1\nd,0,1\nd,2,1\n", aat.Task{Success: parse("d == 0"), LimitSeconds: 5}, nil, []aat.Result{aat.Succeeded, aat.Late, aat.Overdue, aat.Unfinished}},
		{"run,t,Result\na,0,\na,1,PASSED\nb,0,Timed out\nb,1,\nc,0,cancelled\nd,0,\n", aat.Task{}, nil, []aat.Result{aat.Succeeded, aat.Failed, aat.Stopped, aat.Unknown}},
		{"run,t,is_success\na,0,0\na,1,1\nb,0,0\nb,1,0\n", aat.Task{}, nil, []aat.Result{aat.Succeeded, aat.Failed}},
		{"run,t,status\na,0,ok\na,1,error\nb,0,ok\n", aat.Task{}, nil, []aat.Result{aat.Unknown, aat.Unknown}},
		{"run,t,x\na,0,1\nb,0,1\n", aat.Task{}, []int{1}, []aat.Result{aat.Succeeded, aat.Failed}},
	} {
		var actual []aat.Result
		for _, o := range must(aat.ClassifyRuns(loadScope([]byte(c.table)), c.task, c.failed)) {
			actual = append(actual, o.Result)
		}
		if !cmp.Equal(actual, c.expected) {
			t.Errorf("%q: expected %v, actual %v", c.table, c.expected, actual)
		}
	}
}
