package explain

import (
	"context"
	"errors"
	"fmt"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/query"
)

// A route dispatches one kind of query.
type route struct {
	scope  func(query.Query) query.Scope // what a cursor supplies
	handle func(context.Context, query.Query) (*answer.Answer, error)
}

func (w *Workbench) buildRoutes() map[query.Kind]route {
	always := func(scope query.Scope) func(query.Query) query.Scope {
		return func(query.Query) query.Scope { return scope }
	}
	log, run, instant := always(query.ScopeLog), always(query.ScopeRun), always(query.ScopeInstant)
	return map[query.Kind]route{
		query.KindUnclear:        {log, w.answerUnclear},
		query.KindWhen:           {log, w.Rules.AnswerWhen},
		query.KindWhatIf:         {log, w.Rules.AnswerWhatIf},
		query.KindAbilities:      {log, w.Rules.AnswerAbilities},
		query.KindPolicy:         {log, w.Rules.AnswerPolicy},
		query.KindWhy:            {instant, w.answerWhy},
		query.KindWhyNot:         {instant, w.answerWhy},
		query.KindFailure:        {run, w.Diagnose.AnswerFailure},
		query.KindAnomalies:      {run, w.Diagnose.AnswerAnomalies},
		query.KindRisks:          {instant, w.Diagnose.AnswerRisks},
		query.KindAssumptions:    {instant, w.Diagnose.AnswerAssumptions},
		query.KindInTime:         {instant, w.Forecast.AnswerInTime},
		query.KindConfidence:     {instant, w.Forecast.AnswerConfidence},
		query.KindHow:            {limitToUnnamedAction(query.ScopeRun), w.Tasks.Answer},
		query.KindNext:           {limitToUnnamedAction(query.ScopeInstant), w.Tasks.Answer},
		query.KindWhyOrder:       {run, w.Tasks.Answer},
		query.KindReorder:        {run, w.Tasks.Answer},
		query.KindSkipped:        {run, w.Tasks.Answer},
		query.KindRemaining:      {instant, w.Tasks.Answer},
		query.KindActivity:       {getActivityScope, w.answerActivity},
		query.KindWhyActivity:    {instant, w.answerActivity},
		query.KindWhyNotActivity: {instant, w.answerActivity},
		query.KindRating:         {run, w.Ratings.Answer},
		query.KindHistory:        {getHistoryScope, w.Queries.Answer},
	}
}

// Execute answers a typed query.
func (w *Workbench) Execute(ctx context.Context, q query.Query) (*answer.Answer, error) {
	r, found := w.routes[q.Kind]
	if !found {
		return nil, fmt.Errorf("unknown query kind %d", q.Kind)
	}
	var err error
	if q.At, err = w.Queries.ResolveTimeOfDay(ctx, q.At, q.Now); err != nil {
		return nil, err
	}
	a, err := r.handle(ctx, q)
	if ambiguity, ok := errors.AsType[query.AmbiguityError](err); ok {
		return w.answerUnclear(ctx, query.Query{Error: query.ParseError{Problem: string(ambiguity)}})
	}
	return a, err
}

// answerWhy resolves a period, as in "why did you halt yesterday?", to the action's latest start in it.
func (w *Workbench) answerWhy(ctx context.Context, q query.Query) (*answer.Answer, error) {
	if noMatch, err := w.Queries.ResolveLatestStart(ctx, &q); noMatch != nil || err != nil {
		return noMatch, err
	}
	return w.Rules.AnswerWhy(ctx, q)
}

// limitToUnnamedAction gives scope to a query that names no action. One that names an action is about the whole log.
func limitToUnnamedAction(scope query.Scope) func(query.Query) query.Scope {
	return func(q query.Query) query.Scope {
		if q.Action.Labels != nil {
			return query.ScopeLog
		}
		return scope
	}
}

func getActivityScope(q query.Query) query.Scope {
	if q.IsPresent {
		return query.ScopeInstant
	}
	return query.ScopeRun
}

func getHistoryScope(q query.Query) query.Scope {
	if q.History.Operation == query.At {
		return query.ScopeInstant
	}
	return query.ScopeLog
}
