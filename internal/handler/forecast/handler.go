// Package forecast trains, applies and evaluates forecasts of a run's success and remaining time.
package forecast

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/session"
)

// A Handler serves the queries and commands of forecasts. It is safe for concurrent use.
type Handler struct {
	session     *session.Session
	saved       *savedForecast // nil unless -m names a forecast
	latestModel atomic.Pointer[heldOutModel]
}

type heldOutModel struct {
	*aat.Model
	heldOutRun int
}

// New returns the handler for s.
func New(s *session.Session) *Handler {
	saved, _ := s.Saved.(*savedForecast)
	return &Handler{session: s, saved: saved}
}

// GetSavedModel returns the model of -m, or nil if that is not a forecast.
func (h *Handler) GetSavedModel() *aat.Model {
	if h.saved == nil {
		return nil
	}
	return h.saved.Model
}

type formatter struct {
	phrase.Formatter
	outcomes []aat.Outcome // by run
}

func (h *Handler) newFormatter(dataset *session.Dataset) formatter {
	return formatter{phrase.NewFormatter(h.session).WithSteps(dataset.Spec, dataset.Scope.Steps), dataset.Outcomes}
}

// A Context is the forecast at one step, with the model and the evidence for it.
type Context struct {
	Step int
	aat.Forecast
	violations  []aat.Violation
	nearestRuns []aat.Outcome
	model       *aat.Model
	HasEnded    bool                       // the step is the last of a run that is known to have ended
	trainingErr *aat.InsufficientRunsError // set if there are too few runs for a forecast
}

// AnswerInTime states whether the run will finish in time.
func (h *Handler) AnswerInTime(ctx context.Context, q query.Query) (*answer.Answer, error) {
	f, c, err := h.predict(ctx, q)
	if err != nil {
		return nil, err
	}
	return f.describeInTime(c), nil
}

// AnswerConfidence states how reliable the forecast is.
func (h *Handler) AnswerConfidence(ctx context.Context, q query.Query) (*answer.Answer, error) {
	f, c, err := h.predict(ctx, q)
	if err != nil {
		return nil, err
	}
	return f.describeConfidence(c), nil
}

// BeginRisks returns the part of the answer to "what could go wrong?" that the forecast supplies, with its context.
func (h *Handler) BeginRisks(ctx context.Context, q query.Query) (*answer.Answer, Context, error) {
	f, c, err := h.predict(ctx, q)
	if err != nil {
		return nil, c, err
	}
	return f.describeRisks(c), c, nil
}

// predict returns the forecast at the last step that q selects, from the saved model or else from one trained on the other runs.
func (h *Handler) predict(ctx context.Context, q query.Query) (f formatter, c Context, err error) {
	const nearestRunCount = 5
	dataset, _, end, err := h.session.LoadSelection(ctx, q.Run, q.At)
	if err != nil {
		return f, c, err
	}
	f = h.newFormatter(dataset)
	f.All = q.All
	source, step := dataset.Scope.Steps.Source, end-1
	run := source.FindRunByRow(step)
	c = Context{Step: step, HasEnded: end == source.RunBounds[run+1] && dataset.Outcomes[run].IsFinal()}
	if c.violations, err = dataset.FindViolations(step); err != nil {
		return f, c, err
	}
	h.session.ReportStage("forecasting")
	if c.HasEnded {
		return f, c, nil
	}
	c.model, err = h.loadModel(ctx, dataset, run)
	if trainingErr, ok := errors.AsType[*aat.InsufficientRunsError](err); ok {
		c.trainingErr = trainingErr
		return f, c, nil
	} else if err != nil {
		return f, c, err
	}
	observations, err := c.model.Observe(dataset.Scope)
	if err != nil {
		return f, c, h.session.LocateError(project.Expression{}, err)
	}
	tracker := c.model.NewTracker()
	for next := source.RunBounds[run]; next <= step; next++ {
		tracker.Advance(observations, next)
	}
	c.Forecast, c.nearestRuns = tracker.Forecast(), tracker.FindNearestRuns(nearestRunCount)
	return f, c, nil
}

// loadModel returns the saved model, or else trains one without run, or on the baseline if that has more runs. It caches
// the latest model, because consecutive questions are usually about the same run.
func (h *Handler) loadModel(ctx context.Context, dataset *session.Dataset, run int) (*aat.Model, error) {
	if h.saved != nil {
		return h.saved.Model, nil
	} else if latest := h.latestModel.Load(); latest != nil && latest.heldOutRun == run {
		return latest.Model, nil
	}
	baseline, err := h.session.LoadComparableBaseline(ctx, dataset)
	if err != nil {
		return nil, err
	}
	trainingSet, options := dataset.Dataset, aat.Options{Seed: h.session.Seed, IsSkipped: func(other int) bool { return other == run }}
	if baseline != nil && len(baseline.Outcomes) >= len(dataset.Outcomes) {
		trainingSet, options.IsSkipped = *baseline, nil
	}
	model, err := aat.Train(ctx, trainingSet, options)
	if err == nil {
		h.latestModel.Store(&heldOutModel{model, run})
	}
	return model, err
}
