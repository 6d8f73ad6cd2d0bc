package aat

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/runlog"
)

// MissionFractions are the times at which forecasts are scored, as fractions of the time limit or else of the median duration.
var MissionFractions = []float64{0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75}

// A Prediction is a forecast for a held-out run, with the run's outcome.
type Prediction struct {
	Fraction float64
	Forecast
	Outcome    Outcome
	HasOutcome bool // the run is known to have succeeded or failed, and is not censored
}

type Predictions []Prediction

// PredictRuns forecasts the selected runs at each of the MissionFractions at which they were still running.
func (m *Model) PredictRuns(d Dataset, isSelected func(run int) bool) (Predictions, error) {
	o, err := m.Observe(d.Scope)
	if err != nil {
		return nil, err
	}
	missionSeconds := cmp.Or(m.Task.LimitSeconds, m.MedianSeconds)
	predictions := make([]Predictions, len(d.Outcomes))
	parallel.For(len(predictions), func(run int) {
		outcome, t, fractions := d.Outcomes[run], m.NewTracker(), MissionFractions
		hasOutcome := outcome.Result == Succeeded || outcome.Result.IsFailure() && (outcome.Result != Unfinished || m.IsUnfinishedFailure)
		for step, to := o.source.GetRowRange(run); isSelected(run) && step < to-1 && len(fractions) > 0; step++ {
			t.Advance(o, step)
			for ; len(fractions) > 0 && runlog.ToSeconds(o.source.Times[step+1]-t.startTime) > fractions[0]*missionSeconds; fractions = fractions[1:] {
				predictions[run] = append(predictions[run], Prediction{fractions[0], t.Forecast(), outcome, hasOutcome})
			}
		}
	})
	return slices.Concat(predictions...), nil
}

const foldCount = 5

// crossValidate predicts every run with a model trained on the other folds, stratified by failure.
func crossValidate(ctx context.Context, d Dataset, options Options) (all Predictions, err error) {
	fold := numeric.AssignFolds(len(d.Outcomes), foldCount, func(run int) int { return int(convertToIndicator(d.Outcomes[run].Result.IsFailure())) }, options.Seed)
	for k := range min(foldCount, len(fold)) {
		options.IsSkipped = func(run int) bool { return fold[run] == k }
		m, err := Train(ctx, d, options)
		if err != nil {
			return nil, err
		}
		predictions, err := m.PredictRuns(d, options.IsSkipped)
		if err != nil {
			return nil, err
		}
		all = append(all, predictions...)
	}
	return all, nil
}

func (ps Predictions) Filter(keep func(Prediction) bool) Predictions {
	return slices.DeleteFunc(slices.Clone(ps), func(p Prediction) bool { return !keep(p) })
}

// A Score summarizes predictions. A metric without data is NaN.
type Score struct {
	OutcomeCount, SuccessCount int
	AUC, Brier                 float64 // AUC: the probability that a success has a higher forecast than a failure
	MeanForecast               float64
	// For finished runs: the fraction inside the 90% interval, and the mean absolute error of the median.
	FinishedCount              int
	Coverage, MeanErrorSeconds float64
}

func (ps Predictions) ComputeScore() (s Score) {
	var forecasts [2][]float64 // of failed and of successful runs
	for _, p := range ps {
		if label := convertToIndicator(p.Outcome.Result == Succeeded); p.HasOutcome && !math.IsNaN(p.Success) {
			forecasts[int(label)] = append(forecasts[int(label)], p.Success)
			s.MeanForecast += p.Success
			s.Brier += (label - p.Success) * (label - p.Success)
		}
		if remaining := p.Outcome.Seconds - p.Elapsed; isFinished(p.Outcome) {
			s.FinishedCount++
			s.MeanErrorSeconds += math.Abs(p.Median - remaining)
			// The tolerance allows for rounding when all runs have the same duration.
			s.Coverage += convertToIndicator(p.Low <= remaining*1.0001 && remaining <= p.High*1.0001)
		}
	}
	s.OutcomeCount, s.SuccessCount, s.AUC = len(forecasts[0])+len(forecasts[1]), len(forecasts[1]), numeric.ComputeAUC(forecasts[1], forecasts[0])
	s.Brier, s.MeanForecast = s.Brier/float64(s.OutcomeCount), s.MeanForecast/float64(s.OutcomeCount)
	s.Coverage, s.MeanErrorSeconds = s.Coverage/float64(s.FinishedCount), s.MeanErrorSeconds/float64(s.FinishedCount)
	return s
}

// An Ablation compares sets of checkers by cross-validation, as in sections VI and VII of Cao et al. (2023).
type Ablation struct {
	// Alignment and Progress use one kind of checker each. They are nil if the dataset has no progress checker.
	All, Alignment, Progress Predictions
	Groups                   []Group
}

// A Group is a set of alignment checkers, evaluated alone and left out.
type Group struct {
	Name           string
	CheckerCount   int
	Alone, Without Predictions
	IsSelected     bool // in a small subset whose early AUC is within 0.01 of all groups
}

// EarlyFraction is the initial fraction of the mission time over which groups are compared.
const EarlyFraction = 0.2

// ComputeEarlyAUC returns the mean AUC at the MissionFractions up to EarlyFraction, or NaN.
func (ps Predictions) ComputeEarlyAUC() float64 {
	sum, count := 0.0, 0.0
	for _, fraction := range MissionFractions {
		if auc := ps.Filter(func(p Prediction) bool { return p.Fraction == fraction }).ComputeScore().AUC; fraction <= EarlyFraction && !math.IsNaN(auc) {
			sum, count = sum+auc, count+1
		}
	}
	return sum / count
}

func getGroupName(c Checker) string { return cmp.Or(c.Group, c.Name) }

// RunAblation cross-validates all checkers, each kind of checker, and each group. An ungrouped checker is its own group.
func RunAblation(ctx context.Context, d Dataset, options Options, reportProgress func(doneCount, total int)) (a Ablation, err error) {
	const maxGroupCount, maxAUCLoss = 12, 0.01
	for _, c := range d.Checkers {
		if i := slices.IndexFunc(a.Groups, func(g Group) bool { return g.Name == getGroupName(c) }); !c.IsProgress && i >= 0 {
			a.Groups[i].CheckerCount++
		} else if !c.IsProgress {
			a.Groups = append(a.Groups, Group{Name: getGroupName(c), CheckerCount: 1})
		}
	}
	if len(a.Groups) < 2 || len(a.Groups) > maxGroupCount {
		a.Groups = nil
	}
	doneCount, isUnfinishedFailure := 0, false
	evaluate := func(isUsed func(Checker) bool) (predictions Predictions) {
		reportProgress(doneCount, 2+3*len(a.Groups)+1)
		if err == nil {
			predictions, err = crossValidate(ctx, d, Options{Published: options.Published, Seed: options.Seed, IsUsed: isUsed})
		}
		// Score every set on the same runs, however its own models classified the unfinished ones.
		if doneCount == 0 {
			unfinished := predictions.Filter(func(p Prediction) bool { return p.Outcome.Result == Unfinished })
			isUnfinishedFailure = 2*len(unfinished.Filter(func(p Prediction) bool { return p.HasOutcome })) > len(unfinished)
		}
		for i, p := range predictions {
			if p.Outcome.Result == Unfinished {
				predictions[i].HasOutcome = isUnfinishedFailure
			}
		}
		doneCount++
		return predictions
	}
	evaluateGroups := func(isIncluded func(group string) bool) Predictions {
		return evaluate(func(c Checker) bool { return !c.IsProgress && isIncluded(getGroupName(c)) })
	}
	a.All = evaluate(options.IsUsed)
	if math.IsNaN(a.All.ComputeEarlyAUC()) || options.IsUsed != nil {
		return Ablation{All: a.All}, err
	}
	allGroups := a.All
	if slices.ContainsFunc(d.Checkers, func(c Checker) bool { return c.IsProgress }) || d.Task.Purported != nil && options.Published == nil {
		a.Alignment, a.Progress = evaluateGroups(func(string) bool { return true }), evaluate(func(c Checker) bool { return c.IsProgress })
		allGroups = a.Alignment
	}
	for i := range a.Groups {
		g := &a.Groups[i]
		g.Alone, g.Without = evaluateGroups(func(name string) bool { return name == g.Name }), evaluateGroups(func(name string) bool { return name != g.Name })
	}
	// Two groups may each be redundant given the other, so drop them one at a time, weakest first.
	slices.SortStableFunc(a.Groups, func(x, y Group) int { return cmp.Compare(y.Alone.ComputeEarlyAUC(), x.Alone.ComputeEarlyAUC()) })
	dropped := map[string]bool{}
	for i, g := range slices.Backward(a.Groups) {
		remaining := g.Without
		if len(dropped) > 0 {
			remaining = evaluateGroups(func(name string) bool { return name != g.Name && !dropped[name] })
		}
		a.Groups[i].IsSelected = remaining.ComputeEarlyAUC() < allGroups.ComputeEarlyAUC()-maxAUCLoss
		if !a.Groups[i].IsSelected {
			dropped[g.Name] = true
		}
	}
	return a, err
}
