// Package diagnosis compares a run with healthy runs, or with its own earlier part, and ranks the anomalies, causes before effects.
// docs/diagnosis.md describes the method.
package diagnosis

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/aat/baseline"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/runlog"
)

// Basis identifies the data that a run was compared with.
type Basis string

const (
	Successes Basis = "successes" // the runs that succeeded
	Baseline  Basis = "baseline"  // logs that were given as healthy
	Peers     Basis = "peers"     // the other runs, except outliers
	SingleRun Basis = "own-past"  // the run's earlier part
)

// A Diagnosis holds a run's ranked findings and their context.
type Diagnosis struct {
	Run              int
	Outcome          aat.Outcome
	Basis            Basis
	BaselineRunCount int
	IsSmallSample    bool           // thresholds were widened because the baseline has few runs
	Findings         []Finding      // the most likely cause, then its effects, then unrelated findings
	Alarms           []runlog.Event // warnings and errors that no healthy run logged, near no finding
	ParamDifferences []ParamDifference
	PolicyDeviation  *baseline.Anomaly // the first deviation from the healthy runs' policy, or nil
	ForecastDrop     *ForecastDrop
	SimilarRuns      []aat.Outcome
}

// An Analyzer diagnoses the runs of a dataset.
type Analyzer struct {
	aat.Dataset
	// Baseline optionally holds healthy runs from other logs. If any are known to have succeeded, only those are used.
	Baseline *aat.Dataset
	// LearnExpectedAction, if set, returns a condition that is true where the action follows the policy of runs, or nil.
	LearnExpectedAction func(scope *expr.Scope, runs []int) (*expr.Expr, error)
	// FindsForecastDrops enables ForecastDrop for failed runs, using Model or, if it is nil, a model of the other runs.
	FindsForecastDrops bool
	Model              *aat.Model
	Seed               uint64
}

// An analysis is the state of one call to Diagnose.
type analysis struct {
	*Analyzer
	ctx           context.Context
	options       baseline.Options
	basis         Basis
	baselineScope *expr.Scope // contains healthyRuns
	healthyRuns   []int
}

func (analyzer *Analyzer) newAnalysis(ctx context.Context) (*analysis, error) {
	a := &analysis{Analyzer: analyzer, ctx: ctx, basis: Successes, baselineScope: analyzer.Scope}
	a.options.IsMonitored = analyzer.IsMonitored
	if analyzer.Baseline != nil {
		a.basis, a.baselineScope = Baseline, analyzer.Baseline.Scope
	}
	for _, c := range analyzer.Checkers {
		if assumption, err := a.evaluateAssumption(c); err != nil {
			return nil, err
		} else if !c.IsProgress {
			a.options.Assumptions = append(a.options.Assumptions, assumption)
		}
	}
	a.healthyRuns = selectRunsByResult(cmp.Or(analyzer.Baseline, &analyzer.Dataset), aat.Succeeded)
	switch unknown := selectRunsByResult(&analyzer.Dataset, aat.Unknown); {
	case a.healthyRuns != nil:
	case analyzer.Baseline != nil:
		a.healthyRuns = numeric.MakeIndexes(len(analyzer.Baseline.Outcomes))
	case len(unknown) < baseline.SufficientRunCount: // too few for a reliable majority
		a.basis = SingleRun
	default:
		a.basis = Peers
		for i, isInlier := range baseline.SelectInlierRuns(a.makeBaselineSpans(unknown), a.options) {
			if isInlier {
				a.healthyRuns = append(a.healthyRuns, unknown[i])
			}
		}
	}
	return a, nil
}

// evaluateAssumption evaluates c in both the diagnosed and the baseline scope.
func (a *analysis) evaluateAssumption(c aat.Checker) (_ baseline.Assumption, err error) {
	scores := map[*runlog.Steps][]float64{}
	for _, scope := range slices.Compact([]*expr.Scope{a.Scope, a.baselineScope}) {
		if scores[scope.Steps], err = c.Evaluate(scope); err != nil {
			break
		}
	}
	return baseline.Assumption{Name: c.Name, AlignmentScores: func(s *runlog.Steps) []float64 { return scores[s] }}, err
}

func selectRunsByResult(dataset *aat.Dataset, result aat.Result) []int {
	return dataset.SelectRuns(func(o aat.Outcome) bool { return o.Result == result })
}

func (a *analysis) makeBaselineSpans(runs []int) []baseline.Span {
	return parallel.Map(runs, func(run int) baseline.Span { return baseline.NewRunSpan(a.baselineScope.Steps, run) })
}

// LearnBaseline returns the model of the healthy runs and how they were chosen. If there are none, it uses all runs.
func (analyzer *Analyzer) LearnBaseline(ctx context.Context) (*baseline.Model, Basis, error) {
	a, err := analyzer.newAnalysis(ctx)
	if err != nil {
		return nil, "", err
	} else if a.healthyRuns == nil {
		a.healthyRuns = numeric.MakeIndexes(len(analyzer.Outcomes))
	}
	model, err := baseline.Learn(ctx, a.makeBaselineSpans(a.healthyRuns), a.options)
	return model, a.basis, err
}

// Diagnose returns one diagnosis for each of runs, in order.
func (analyzer *Analyzer) Diagnose(ctx context.Context, runs []int) ([]Diagnosis, error) {
	a, err := analyzer.newAnalysis(ctx)
	if err != nil {
		return nil, err
	}
	// No run may be in its own baseline, so healthy runs are diagnosed in folds. Group 0 holds the other runs.
	const foldCount = 4
	groups, diagnoses := make([][]*Diagnosis, 1+foldCount), make([]Diagnosis, len(runs))
	for i, run := range runs {
		diagnoses[i] = Diagnosis{Run: run, Outcome: analyzer.Outcomes[run], Basis: a.basis}
		group := 0
		if index, found := slices.BinarySearch(a.healthyRuns, run); found && a.baselineScope == analyzer.Scope {
			group = 1 + index%foldCount
		}
		groups[group] = append(groups[group], &diagnoses[i])
	}
	for _, group := range slices.DeleteFunc(groups, func(g []*Diagnosis) bool { return g == nil }) {
		if err := a.diagnoseGroup(group); err != nil {
			return nil, err
		}
	}
	if err := a.addPolicyDeviations(diagnoses); err != nil {
		return nil, err
	}
	return diagnoses, a.addForecastDrops(diagnoses)
}

// addPolicyDeviations sets PolicyDeviation. Learning the policy is slow, so it happens once, and only if a run is suspect.
func (a *analysis) addPolicyDeviations(diagnoses []Diagnosis) error {
	isSuspect := func(d Diagnosis) bool {
		return d.BaselineRunCount > 0 && (d.Findings != nil || d.Outcome.Result.IsFailure() || a.basis == Baseline)
	}
	if !slices.ContainsFunc(diagnoses, isSuspect) {
		return nil
	}
	actionModel, err := a.learnActionModel()
	parallel.For(len(diagnoses), func(i int) {
		if actionModel != nil && isSuspect(diagnoses[i]) {
			diagnoses[i].PolicyDeviation = findFirstDeviation(actionModel, baseline.NewRunSpan(a.Scope.Steps, diagnoses[i].Run))
		}
	})
	return err
}

func (a *analysis) diagnoseGroup(group []*Diagnosis) (err error) {
	isHeldOut := map[int]bool{}
	for _, d := range group {
		isHeldOut[d.Run] = a.baselineScope == a.Scope
	}
	healthyRuns := slices.DeleteFunc(slices.Clone(a.healthyRuns), func(run int) bool { return isHeldOut[run] })
	var model *baseline.Model
	if len(healthyRuns) > 0 {
		if model, err = baseline.Learn(a.ctx, a.makeBaselineSpans(healthyRuns), a.options); err != nil {
			return err
		}
	}
	metadata, errs := collectMetadata(a.baselineScope.Steps.Log, healthyRuns), make([]error, len(group))
	parallel.For(len(group), func(i int) {
		d, span := group[i], baseline.NewRunSpan(a.Scope.Steps, group[i].Run)
		if a.ctx.Err() != nil {
			return
		}
		d.BaselineRunCount, d.IsSmallSample = len(healthyRuns), model == nil || model.IsSmallSample
		if model == nil {
			d.Basis = SingleRun
		}
		d.Findings, errs[i] = a.computeFindings(span, model)
		metadata.annotate(d, &a.Scope.Steps.Log.Runs[d.Run])
	})
	if model != nil {
		a.addSimilarRuns(group, model)
	}
	return cmp.Or(a.ctx.Err(), errors.Join(errs...))
}

// computeFindings compares run with model, which may be nil. A small sample gives spurious differences, so single-run findings lead.
func (a *analysis) computeFindings(run baseline.Span, model *baseline.Model) (findings []Finding, err error) {
	if model == nil || model.IsSmallSample && !a.isSmallLog() {
		findings, err = a.diagnoseSingleRun(run)
		if model == nil || err != nil {
			return findings, err
		}
	}
	anomalies, err := a.runDetectors(run, model)
	if err != nil {
		return nil, err
	}
	singleRunSymptoms := collectSymptoms(findings)
	for _, f := range a.rankFindings(run, anomalies, a.Outcomes[run.Run].Result) {
		f.IsSeparate = f.IsSeparate || len(singleRunSymptoms) > 0
		if len(singleRunSymptoms) == 0 || !f.IsBelowThreshold && !singleRunSymptoms[getSymptom(f.Anomalies[0])] {
			findings = append(findings, f)
		}
	}
	return findings, nil
}

// learnActionModel models the expected action as an assumption. It returns nil if there is no policy to compare with.
func (a *analysis) learnActionModel() (*baseline.Model, error) {
	if a.LearnExpectedAction == nil || len(a.healthyRuns) < 2 {
		return nil, nil
	}
	expectedAction, err := a.LearnExpectedAction(a.baselineScope, a.healthyRuns)
	if expectedAction == nil || err != nil {
		return nil, err
	}
	assumption, err := a.evaluateAssumption(aat.Checker{Name: expectedAction.String(), Value: expectedAction})
	if err != nil {
		return nil, nil // the log lacks a signal that the policy uses
	}
	return baseline.Learn(a.ctx, a.makeBaselineSpans(a.healthyRuns), baseline.Options{Assumptions: []baseline.Assumption{assumption}})
}

func findFirstDeviation(actionModel *baseline.Model, run baseline.Span) *baseline.Anomaly {
	const minStrength = 2 // an isolated step is no change of behavior
	for _, e := range actionModel.Compare(run) {
		if e.Strength >= minStrength && e.End > e.Onset {
			return &e
		}
	}
	return nil
}
