// Package diagnose explains failed and anomalous runs, and answers questions about risks and assumptions.
package diagnose

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/aat/diagnosis"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/handler/forecast"
	"github.com/debrief-workbench/debrief/internal/handler/rules"
	"github.com/debrief-workbench/debrief/internal/handler/tasks"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/policy"
	"github.com/debrief-workbench/debrief/runlog"
)

// A Handler serves the queries and commands of diagnosis. It is safe for concurrent use.
type Handler struct {
	session         *session.Session
	rules           *rules.Handler
	tasks           *tasks.Handler
	forecast        *forecast.Handler
	expectedActions session.LazyMap[runSetKey, *expr.Expr]
}

type runSetKey struct {
	steps *runlog.Steps
	runs  string
}

// New returns the handler for s.
func New(s *session.Session, rulesHandler *rules.Handler, tasksHandler *tasks.Handler, forecastHandler *forecast.Handler) *Handler {
	return &Handler{session: s, rules: rulesHandler, tasks: tasksHandler, forecast: forecastHandler}
}

type formatter struct {
	phrase.Formatter
	outcomes          []aat.Outcome           // by run
	violatingAttempts map[int][]tasks.Attempt // by run, the attempts that skipped steps or took them out of order
}

func (h *Handler) newFormatter(dataset *session.Dataset, all bool) formatter {
	f := formatter{Formatter: phrase.NewFormatter(h.session).WithSteps(dataset.Spec, dataset.Scope.Steps), outcomes: dataset.Outcomes}
	f.All = all
	return f
}

// selectRuns returns the dataset, the runs that q selects, and a formatter with their order violations.
func (h *Handler) selectRuns(ctx context.Context, q query.Query) (dataset *session.Dataset, runs []int, f formatter, err error) {
	dataset, from, to, err := h.session.LoadSelection(ctx, q.Run, q.At)
	if err != nil {
		return nil, nil, f, err
	}
	source := dataset.Scope.Steps.Source
	f = h.newFormatter(dataset, q.All)
	f.violatingAttempts, err = h.findOrderViolations(ctx, dataset)
	return dataset, numeric.MakeIndexes(len(dataset.Outcomes))[source.FindRunByRow(from) : source.FindRunByRow(to-1)+1], f, err
}

// AnswerFailure diagnoses the run that q selects. The default is the latest failed run, or else the latest whose outcome is unknown.
func (h *Handler) AnswerFailure(ctx context.Context, q query.Query) (*answer.Answer, error) {
	dataset, runs, f, err := h.selectRuns(ctx, q)
	if err != nil {
		return nil, err
	}
	if len(runs) > 1 {
		candidates := dataset.SelectRuns(func(o aat.Outcome) bool { return o.Result.IsFailure() })
		if candidates == nil {
			candidates = dataset.SelectRuns(func(o aat.Outcome) bool { return o.Result == aat.Unknown })
		}
		if candidates == nil {
			return f.describeFailure(nil), nil
		}
		runs = candidates[len(candidates)-1:]
	}
	diagnoses, err := h.diagnoseRuns(ctx, dataset, runs, true)
	return f.describeFailure(diagnoses), err
}

// AnswerAnomalies reports the anomalies in the runs that q selects.
func (h *Handler) AnswerAnomalies(ctx context.Context, q query.Query) (*answer.Answer, error) {
	dataset, runs, f, err := h.selectRuns(ctx, q)
	if err != nil {
		return nil, err
	}
	diagnoses, err := h.diagnoseRuns(ctx, dataset, runs, len(runs) == 1)
	return f.describeAnomalies(diagnoses), err
}

// AnswerRisks reports the forecast, how past failures began, and how often each assumption was violated.
func (h *Handler) AnswerRisks(ctx context.Context, q query.Query) (*answer.Answer, error) {
	const maxFailureCount = 100
	a, forecastContext, err := h.forecast.BeginRisks(ctx, q)
	if err != nil {
		return nil, err
	}
	dataset, _ := h.session.LoadDataset(ctx) // BeginRisks has loaded it
	currentRun := phrase.Choose(forecastContext.HasEnded, -1, dataset.Scope.Steps.Source.FindRunByRow(forecastContext.Step))
	stats, err := diagnosis.ComputeAssumptionStats(dataset.Dataset, currentRun)
	if err != nil {
		return nil, err
	}
	failedRuns := slices.DeleteFunc(dataset.SelectRuns(func(forecastContext aat.Outcome) bool { return forecastContext.Result.IsFailure() }), func(run int) bool { return run == currentRun })
	diagnoses, err := h.diagnoseRuns(ctx, dataset, numeric.Subsample(failedRuns, maxFailureCount), false)
	return h.newFormatter(dataset, q.All).describeRisks(a, forecastContext.HasEnded, stats, diagnoses), err
}

// AnswerAssumptions lists the declared assumptions, or else those learned from the healthy runs.
func (h *Handler) AnswerAssumptions(ctx context.Context, q query.Query) (*answer.Answer, error) {
	dataset, _, end, err := h.session.LoadSelection(ctx, q.Run, q.At)
	if err != nil {
		return nil, err
	}
	f, step := h.newFormatter(dataset, q.All), end-1
	if h.session.Project.Assumptions == nil {
		learned, err := h.LearnAssumptions(ctx, dataset)
		if err != nil {
			return nil, err
		}
		return f.describeLearnedAssumptions(learned), nil
	}
	stats, err := diagnosis.ComputeAssumptionStats(dataset.Dataset, -1)
	if err != nil || q.Run == "" && q.At == "" {
		return f.describeAssumptions(stats, -1, nil), err
	}
	violations, err := dataset.FindViolations(step)
	return f.describeAssumptions(stats, step, violations), err
}

// LearnAssumptions derives assumptions from the baseline of the healthy runs.
func (h *Handler) LearnAssumptions(ctx context.Context, dataset *session.Dataset) (LearnedAssumptions, error) {
	analyzer, err := h.newAnalyzer(ctx, dataset)
	if err != nil {
		return LearnedAssumptions{}, err
	}
	h.session.ReportStage("learning what is usual")
	model, basis, err := analyzer.LearnBaseline(ctx)
	if err != nil {
		return LearnedAssumptions{}, err
	}
	return LearnedAssumptions{suggestions: model.SuggestAssumptions(dataset.Scope.FormatName), basis: basis, runCount: model.RunCount}, nil
}

// Diagnose explains the run with runID. If runID is empty, it explains every run that failed or has an unknown outcome
// or, with a baseline, every run. all removes the limits on the length of each diagnosis.
func (h *Handler) Diagnose(ctx context.Context, runID string, all bool) (*answer.Diagnoses, error) {
	f, diagnoses, err := h.diagnoseSelected(ctx, runID, all)
	if err != nil {
		return nil, err
	}
	return f.describeDiagnoses(diagnoses), nil
}

// Review groups the runs that Diagnose selects by cause. all removes the limits on the length of each diagnosis.
func (h *Handler) Review(ctx context.Context, all bool) (*answer.Review, error) {
	f, diagnoses, err := h.diagnoseSelected(ctx, "", all)
	if err != nil {
		return nil, err
	}
	return f.describeReview(diagnoses), nil
}

// DiagnoseEach returns the untruncated diagnosis of each run that Diagnose selects, by run id.
func (h *Handler) DiagnoseEach(ctx context.Context) (map[string]*answer.Diagnoses, error) {
	f, diagnoses, err := h.diagnoseSelected(ctx, "", true)
	byRun := map[string]*answer.Diagnoses{}
	for i := 0; err == nil && i < len(diagnoses); i++ {
		byRun[diagnoses[i].Outcome.Run] = f.describeDiagnoses(diagnoses[i : i+1])
	}
	return byRun, err
}

// diagnoseSelected diagnoses the runs that Diagnose selects, and returns a formatter for them.
func (h *Handler) diagnoseSelected(ctx context.Context, runID string, all bool) (f formatter, _ []diagnosis.Diagnosis, _ error) {
	dataset, err := h.session.LoadDataset(ctx)
	if err != nil {
		return f, nil, err
	}
	runs := dataset.SelectRuns(func(o aat.Outcome) bool {
		return o.Result.IsFailure() || o.Result == aat.Unknown || h.session.Options.Baseline != nil
	})
	if runID != "" {
		run, err := session.FindRun(dataset.Scope.Steps.Log, runID)
		if err != nil {
			return f, nil, err
		}
		runs = []int{run}
	}
	diagnoses, err := h.diagnoseRuns(ctx, dataset, runs, true)
	if err != nil {
		return f, nil, err
	}
	f = h.newFormatter(dataset, all)
	f.violatingAttempts, err = h.findOrderViolations(ctx, dataset)
	return f, diagnoses, err
}

// diagnoseRuns diagnoses runs. isDetailed adds each run's forecast drop and its deviation from the healthy policy.
func (h *Handler) diagnoseRuns(ctx context.Context, dataset *session.Dataset, runs []int, isDetailed bool) ([]diagnosis.Diagnosis, error) {
	analyzer, err := h.newAnalyzer(ctx, dataset)
	if err != nil || runs == nil {
		return nil, err
	}
	h.session.ReportStage("comparing runs")
	if isDetailed {
		analyzer.LearnExpectedAction = func(healthy *expr.Scope, runs []int) (*expr.Expr, error) {
			return h.expectedActions.Load(ctx, runSetKey{healthy.Steps, fmt.Sprint(runs)}, func(ctx context.Context) (*expr.Expr, error) {
				return h.buildExpectedActionCondition(ctx, healthy.Steps, runs)
			})
		}
		analyzer.FindsForecastDrops = true
	}
	return analyzer.Diagnose(ctx, runs)
}

func (h *Handler) newAnalyzer(ctx context.Context, dataset *session.Dataset) (*diagnosis.Analyzer, error) {
	baseline, err := h.session.LoadComparableBaseline(ctx, dataset)
	return &diagnosis.Analyzer{Dataset: dataset.Dataset, Baseline: baseline, Model: h.forecast.GetSavedModel(), Seed: h.session.Seed}, err
}

// buildExpectedActionCondition returns the condition that the action equals the one that the policy of runs predicts.
// It returns nil if that policy's accuracy is below minAccuracy.
func (h *Handler) buildExpectedActionCondition(ctx context.Context, steps *runlog.Steps, runs []int) (*expr.Expr, error) {
	const maxSampleStepCount, minAccuracy = 50_000, 0.9
	if steps.Action == nil || len(steps.Action.Labels) < 2 {
		return nil, nil
	}
	sample := numeric.Subsample(runs, max(2, maxSampleStepCount*len(steps.Log.Runs)/steps.Len()))
	model, err := h.rules.BuildModel(steps.Log.SelectRuns(sample))
	if err != nil {
		return nil, nil // these runs have no action values
	}
	summary, err := model.Summarize(ctx)
	if err != nil {
		return nil, err
	}
	// The ordered rules cannot predict an action that has memory or no rule, so the condition accepts those.
	column := model.Scope.Steps.Action.Name
	var unchecked policy.Group
	stepCount, correctCount := summary.CountSteps()
	for _, explanation := range summary.Notes {
		unchecked.Actions = append(unchecked.Actions, explanation.Actions...)
		correctCount += explanation.ActionStepCount
	}
	if len(summary.Rules) < 2 || float64(correctCount) < minAccuracy*float64(stepCount) {
		return nil, nil
	}
	source := fmt.Sprintf("%s == (%s)", expr.FormatName(column), summary.FormatExpression())
	if unchecked.Actions != nil {
		source += fmt.Sprintf(" || %s || (%s) in [%s]", unchecked.FormatExpression(column), summary.FormatExpression(), strings.Join(phrase.Map(unchecked.Actions, expr.Quote), ", "))
	}
	return expr.Parse(source)
}
