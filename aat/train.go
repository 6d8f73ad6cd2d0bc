package aat

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
)

// A Dataset is a set of past runs with their checkers and outcomes.
type Dataset struct {
	Scope     *expr.Scope
	Checkers  []Checker // if none is an assumption, Train learns some
	Task      Task
	Outcomes  []Outcome                // one per run of Scope
	IsIgnored func(signal string) bool // excludes signals from learning; nil excludes none
}

func (d Dataset) SelectRuns(isSelected func(Outcome) bool) (runs []int) {
	for run, o := range d.Outcomes {
		if isSelected(o) {
			runs = append(runs, run)
		}
	}
	return runs
}

// Options configure Train. The zero value is the default.
type Options struct {
	Published *PublishedOptions
	IsUsed    func(Checker) bool // selects the checkers to forecast from; nil selects all
	IsSkipped func(run int) bool // excludes runs; nil excludes none
	Seed      uint64
}

type InsufficientRunsError struct{ FinishedCount int }

const minRunCount = 3

func (e *InsufficientRunsError) Error() string {
	return fmt.Sprintf("a forecast needs at least %d past runs that finished, and there are %d", minRunCount, e.FinishedCount)
}

// sampleTimes are the times, in seconds, of one row of the training set.
type sampleTimes struct{ elapsed, purported float64 }

func isFinished(o Outcome) bool {
	return o.Result == Succeeded || o.Result == Late || o.Result == Unknown
}

// Train fits a model. Its Runs are the runs of d that are not skipped and have a positive duration, in order.
func Train(ctx context.Context, d Dataset, options Options) (*Model, error) {
	m := &Model{Task: d.Task, Published: options.Published}
	var runs []int
	var durations []float64
	for run, o := range d.Outcomes {
		if o.Seconds > 0 && (options.IsSkipped == nil || !options.IsSkipped(run)) {
			runs, m.Runs = append(runs, run), append(m.Runs, o)
			if isFinished(o) {
				durations = append(durations, o.Seconds)
			}
		}
	}
	if len(durations) < minRunCount && (m.Published == nil || durations == nil) {
		return nil, &InsufficientRunsError{len(durations)}
	}
	m.MedianSeconds = numeric.ComputeMedian(durations)
	if err := m.chooseInputs(d, runs, options.IsUsed); err != nil {
		return nil, err
	}
	o, err := m.Observe(d.Scope)
	if err != nil {
		return nil, err
	}
	samples, isRequired := m.buildTrainingSet(o, runs)
	if m.Published != nil {
		m.IsUnfinishedFailure = true
		return m, m.fitAsPublished(samples, options.Seed)
	}
	m.IsUnfinishedFailure = m.Task.LimitSeconds == 0 || m.isCensoringInformative(o, runs, samples)
	for _, fit := range []func(){
		func() {
			m.fitTimeModel(samples, m.imputeDurations(o, runs, numeric.SortFinite(durations)), options.Seed)
		},
		func() { m.fitFailureModel(options.Seed) },
		func() { m.Novelty = m.fitNoveltyDetector(isRequired) },
	} {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		fit()
	}
	return m, nil
}

// buildTrainingSet samples steps at one stride for all runs; otherwise long runs would be underweighted at any given elapsed time.
// isRequired marks the features that always had a value.
func (m *Model) buildTrainingSet(o *Observations, runs []int) (samples []sampleTimes, isRequired []bool) {
	stepCount := 0
	for _, run := range runs {
		from, to := o.source.GetRowRange(run)
		stepCount += to - from
	}
	stride := 1 + stepCount/min(max(4000, 60*len(runs)), 12_000)
	if m.Published != nil {
		stride = 1
	}
	vectors, times := make([][]float32, len(runs)), make([][]sampleTimes, len(runs))
	inputStates := make([][]inputState, len(runs))
	parallel.For(len(runs), func(i int) {
		p := m.newProfile()
		inputStates[i] = p.inputStates
		from, to := o.source.GetRowRange(runs[i])
		for step := from; step < to; step++ {
			// Forecasts matter most at the start, so the first step of up to 1,000 runs is always included.
			p.Advance(o, step)
			if (step-from+i)%stride == 0 || step == from && i%(1+len(runs)/1000) == 0 {
				vectors[i], times[i] = p.appendFeatures(vectors[i]), append(times[i], sampleTimes{p.elapsed, p.purported})
			}
		}
	})
	set := &m.TrainingSet
	set.Vectors, set.Medians = slices.Concat(vectors...), make([]float32, m.countFeatures())
	for i := range runs {
		set.RowRuns = append(set.RowRuns, slices.Repeat([]int32{int32(i)}, len(times[i]))...)
	}
	for d := range set.Medians {
		finiteValues := numeric.SortFinite(set.copyColumn(d))
		hadDropout := d/featuresPerInput < len(m.Inputs) && slices.ContainsFunc(inputStates, func(run []inputState) bool { return run[d/featuresPerInput].hadDropout })
		isRequired = append(isRequired, len(finiteValues) == len(set.RowRuns) && !hadDropout)
		if len(finiteValues) > 0 {
			set.Medians[d] = float32(numeric.ComputeQuantile(finiteValues, 0.5))
		}
	}
	for row := range set.RowRuns {
		set.imputeMissing(set.getRow(row))
	}
	return slices.Concat(times...), isRequired
}

// isTaskFailure reports whether a run failed for a reason other than the time limit.
func (m *Model) isTaskFailure(o Outcome) bool {
	return o.Result == Failed || o.Result == Unfinished && m.IsUnfinishedFailure
}

// fitTimeModel trains on the runs without a task failure. durations holds each run's actual or imputed seconds.
func (m *Model) fitTimeModel(samples []sampleTimes, durations []float64, seed uint64) {
	m.TimeModel = &regressor{}
	runs := map[int32]bool{}
	for row, s := range samples {
		if run := m.TrainingSet.RowRuns[row]; !m.isTaskFailure(m.Runs[run]) {
			runs[run] = true
			m.TimeModel.addRow(row, m.computeLogScaling(durations[run]-s.elapsed, s.purported))
		}
	}
	var residuals []residual
	for i, prediction := range m.TimeModel.fit(&m.TrainingSet, seed) {
		row := m.TimeModel.Rows[i]
		s, o := samples[row], m.Runs[m.TrainingSet.RowRuns[row]]
		value := m.computeLogScaling(o.Seconds-s.elapsed, s.purported) - prediction
		residuals = append(residuals, residual{prediction, m.estimateCompletion(s, prediction), value, !isFinished(o), float64(m.TimeModel.Targets[i]) - prediction})
	}
	m.Calibration = calibrate(residuals, len(runs))
}

// fitFailureModel trains on the uncensored runs, and calibrates the result linearly on held-out predictions.
func (m *Model) fitFailureModel(seed uint64) {
	if !slices.ContainsFunc(m.Runs, m.isTaskFailure) {
		return
	}
	r := &regressor{}
	for row, run := range m.TrainingSet.RowRuns {
		if o := m.Runs[run]; m.isTaskFailure(o) || isFinished(o) || o.Result == Overdue {
			r.addRow(row, convertToIndicator(m.isTaskFailure(o)))
		}
	}
	heldOut := r.fit(&m.TrainingSet, seed)
	labels := mapSlice(r.Targets, func(target float32) float64 { return float64(target) })
	if _, slope := stat.LinearRegression(heldOut, labels, nil, false); numeric.IsFinite(slope) {
		r.Slope = min(max(0, slope), 1.5)
	}
	r.Offset, m.FailureModel = stat.Mean(labels, nil)-r.Slope*stat.Mean(heldOut, nil), r
}
