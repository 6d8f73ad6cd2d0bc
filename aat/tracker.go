package aat

import (
	"cmp"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/aat/internal/neighbors"
	"github.com/debrief-workbench/debrief/internal/numeric"
)

const lowQuantile, highQuantile = 0.05, 0.95

// A Forecast is a model's prediction at one step. Times are in seconds.
type Forecast struct {
	Elapsed           float64
	Success           float64 // a probability; NaN if no training run has a known result
	Low, Median, High float64 // of the remaining time; Low to High is a 90% interval
	IsNovel           bool    // the step is far from all training steps; Success is then at most 0.5
	NovelInput        string  // the input that differs most
	Violated          []string
}

// A Tracker forecasts one run. Pass it each step with Advance, and call Forecast at any step.
type Tracker struct {
	profile
	excludedRun    int32
	vector         []float32
	lastNearestRow int // where the next novelty search starts
}

func (m *Model) NewTracker() *Tracker { return m.NewHeldOutTracker(noRun) }

// NewHeldOutTracker returns a tracker for m.Runs[run] that excludes that run's training data.
func (m *Model) NewHeldOutTracker(run int) *Tracker {
	return &Tracker{profile: m.newProfile(), excludedRun: int32(run)}
}

// estimateCompletion returns the fraction of a run that has elapsed according to prediction.
func (m *Model) estimateCompletion(s sampleTimes, prediction float64) float64 {
	return s.elapsed / (s.elapsed + m.computeRemainingSeconds(prediction, s.purported) + m.computeTimeOffset())
}

// Forecast returns the prediction after the steps consumed so far.
func (t *Tracker) Forecast() Forecast {
	f := Forecast{Elapsed: t.elapsed, Violated: slices.Clone(t.violatedNames)}
	t.vector = t.appendFeatures(t.vector[:0])
	if t.Published != nil {
		t.forecastAsPublished(&f)
	} else {
		t.detectNovelty(&f)
		t.forecastCalibrated(&f)
	}
	if !t.HasOutcomes() {
		f.Success = math.NaN()
	}
	return f
}

func (t *Tracker) forecastCalibrated(f *Forecast) {
	prediction := t.TimeModel.predict(&t.TrainingSet, t.vector, t.excludedRun)
	scalings := t.Calibration.predictQuantiles(prediction, t.estimateCompletion(sampleTimes{t.elapsed, t.purported}, prediction))
	getSeconds := func(p float64) float64 {
		return t.computeRemainingSeconds(numeric.ComputeQuantile(scalings[:], p), t.purported)
	}
	f.Low, f.Median, f.High, f.Success = getSeconds(lowQuantile), getSeconds(0.5), getSeconds(highQuantile), 1
	if t.Task.LimitSeconds == 0 && t.FailureModel == nil {
		return // the model has no failure mode
	}
	if t.Task.LimitSeconds > 0 && t.elapsed > t.Task.LimitSeconds {
		f.Success = 0
		return
	} else if t.Task.LimitSeconds > 0 {
		f.Success = numeric.InvertQuantile(scalings[:], t.computeLogScaling(t.Task.LimitSeconds-t.elapsed, t.purported))
	}
	if r := t.FailureModel; r != nil {
		f.Success *= 1 - min(max(0, r.Offset+r.Slope*r.predict(&t.TrainingSet, t.vector, t.excludedRun)), 1)
	}
	// The number of training runs bounds the certainty.
	minProbability := 0.5 / float64(len(t.Runs)+1)
	f.Success = min(max(minProbability, f.Success), 1-minProbability)
	if f.IsNovel {
		f.Success = min(f.Success, 0.5)
	}
}

// detectNovelty sets f.IsNovel and f.NovelInput, and imputes the missing features of t.vector.
func (t *Tracker) detectNovelty(f *Forecast) {
	novelFeature := -1
	for d, v := range t.vector {
		if t.Novelty.IsRequired[d] && (v != v || d/featuresPerInput < len(t.inputStates) && t.isStale(&t.inputStates[d/featuresPerInput])) {
			novelFeature = d
		}
	}
	t.TrainingSet.imputeMissing(t.vector)
	row, distance, feature := t.Novelty.findNearest(&t.TrainingSet, t.vector, t.lastNearestRow, t.Novelty.Radius, t.excludedRun)
	t.lastNearestRow = row
	if distance > t.Novelty.Radius {
		novelFeature = feature
	}
	switch input := novelFeature / featuresPerInput; {
	case novelFeature < 0:
	case input == len(t.Inputs):
		f.IsNovel, f.NovelInput = true, "the time elapsed"
	case t.Inputs[input].Measure != nil:
		f.IsNovel, f.NovelInput = true, t.Inputs[input].Measure.String()
	default:
		f.IsNovel, f.NovelInput = true, t.Checkers[t.Inputs[input].Checker].Name
	}
}

// FindNearestRuns returns the k training runs that have the steps nearest to the current one, nearest first.
func (t *Tracker) FindNearestRuns(k int) []Outcome {
	t.vector = t.appendFeatures(t.vector[:0])
	t.TrainingSet.imputeMissing(t.vector)
	r := cmp.Or(t.FailureModel, t.TimeModel) // only FailureModel has the rows of failed runs
	hits := r.search(&t.TrainingSet, neighbors.Query{Vector: t.vector, K: k, ExcludedRun: t.excludedRun}, true)
	return mapSlice(hits, func(hit neighbors.Hit) Outcome { return t.Runs[r.rowRuns[hit.Row]] })
}
