// Package queries answers questions about what the robot did: counts, times, distances, routes and readings.
package queries

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/history"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/period"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A Handler serves history queries. It is safe for concurrent use.
type Handler struct {
	session *session.Session
	index   session.Lazy[*historyIndex]
}

// New returns the handler for s.
func New(s *session.Session) *Handler { return &Handler{session: s} }

// A historyIndex is the history of the logs, with the steps that it was built from.
type historyIndex struct {
	history   *history.History
	dataset   *session.Dataset
	formatter phrase.Formatter
}

func (h *Handler) loadIndex(ctx context.Context) (*historyIndex, error) {
	if len(h.session.LogPaths) == 0 {
		return nil, errNoLogs
	}
	return h.index.Load(ctx, func(ctx context.Context) (*historyIndex, error) {
		dataset, err := h.session.LoadActionSteps(ctx)
		if err != nil {
			return nil, err
		}
		project, steps := h.session.Project, dataset.Scope.Steps
		settings := history.Settings{Columns: project.Columns, Places: project.Locations, Definitions: project.MapDefinitions(), Zone: h.session.Options.Zone}
		if withOutcomes, err := h.session.LoadDataset(ctx); err == nil { // the queries that need the mission report its errors
			settings.Outcomes = listOutcomeLabels(withOutcomes.Outcomes)
		}
		if steps.Action != nil {
			settings.Actions = steps
		}
		built, err := history.New(steps.Log, settings)
		return &historyIndex{built, dataset, phrase.NewFormatter(h.session).WithSteps(dataset.Spec, steps)}, err
	})
}

// LoadHistory returns the tasks, runs and readings of the logs in order of time.
func (h *Handler) LoadHistory(ctx context.Context) (*history.History, error) {
	index, err := h.loadIndex(ctx)
	if err != nil {
		return nil, err
	}
	return index.history, nil
}

// listOutcomeLabels returns one label for each run, or nil if no outcome is known.
func listOutcomeLabels(outcomes []aat.Outcome) (labels []string) {
	for run, o := range outcomes {
		if o.Result == aat.Unknown {
			continue
		} else if labels == nil {
			labels = make([]string, len(outcomes))
		}
		labels[run] = string(phrase.Choose(o.Result.IsFailure(), aat.Failed, o.Result))
	}
	return labels
}

var errNoLogs = session.UsageError("a saved model does not contain the robot's history; name the logs as well")

// ListRows lists the selected tasks, runs, readings or spans, with an additional column for each expression.
func (h *Handler) ListRows(ctx context.Context, selection query.Selection, expressions []string) (*runlog.Table, error) {
	history, err := h.LoadHistory(ctx)
	if err != nil {
		return nil, err
	}
	if selection.Run, err = session.ResolveRunID(history.Steps().Log, selection.Run); err != nil {
		return nil, err
	}
	return history.List(selection, session.SplitColumnList(expressions))
}

// Answer evaluates q.History.
func (h *Handler) Answer(ctx context.Context, q query.Query) (*answer.Answer, error) {
	index, err := h.loadIndex(ctx)
	if err != nil {
		return nil, err
	}
	hq, log := q.History, index.history.Steps().Log
	if hq.Run, err = session.ResolveRunID(log, q.Run); err != nil {
		return nil, err
	}
	if len(q.Runs) > 1 {
		if err := index.restrictToRuns(&hq, q.Runs); err != nil {
			return nil, err
		}
	}
	if hq.Operation == query.At {
		if err := index.restrictToInstant(&hq, q); err != nil {
			return nil, err
		}
	}
	result, err := index.history.Answer(hq)
	if errors.Is(err, history.ErrNoTasks) && index.dataset.ActionErr != nil {
		return nil, index.dataset.ActionErr // it names the likely columns
	} else if err != nil {
		return nil, err
	}
	a := index.describeResult(hq, result, q.All)
	if hq.Operation != query.At && q.At != "" {
		a.Blocks.Add(answer.RoleNote, "This is not about one moment, so --at has no effect.")
	}
	return a, nil
}

func addCondition(hq *query.HistoryQuery, condition string) {
	hq.Where = strings.TrimPrefix(hq.Where+" && "+condition, " && ")
}

func (x *historyIndex) restrictToRuns(hq *query.HistoryQuery, requested []string) error {
	var ids []string
	for _, id := range requested {
		id, err := session.ResolveRunID(x.history.Steps().Log, id)
		if err != nil {
			return err
		}
		ids = append(ids, id)
	}
	field, _ := x.history.Schema.Field(query.Run)
	filter := query.Filter{Source: query.OneOf(field.Source, ids), Role: query.Run, Said: "in runs " + words.FormatTruncatedList(ids, 8)}
	hq.Filters = append(hq.Filters, filter)
	addCondition(hq, filter.Source)
	return nil
}

// restrictToInstant selects the rows that started by the queried instant, so that the last of them is the current one.
func (x *historyIndex) restrictToInstant(hq *query.HistoryQuery, q query.Query) error {
	steps, schema, zone := x.history.Steps(), &x.history.Schema, q.Now.Location()
	hq.Moment, hq.Instant = q.At, math.MinInt64
	usesCalendar := schema.Dated && !schema.Stepwise
	switch parsed, err := period.ParseTime(q.At, zone); {
	case q.At == "" && usesCalendar && hq.Run == "":
		hq.Instant = q.Now.UnixNano()
	case q.At == "":
		return nil
	case usesCalendar && err == nil:
		hq.Instant = parsed.UnixNano()
	default:
		step, _, err := session.SelectSteps(steps, hq.Run, q.At, zone)
		if err != nil {
			return err
		}
		run := &steps.Log.Runs[steps.Source.FindRunByRow(step)]
		t, _ := session.ParseTime(run, q.At, zone)
		hq.Run, hq.Instant = run.ID, max(t, steps.Source.Times[step])
		if !schema.Dated {
			addCondition(hq, runlog.TimeColumnName+" <= "+runlog.FormatNumber(run.ToDisplayTime(hq.Instant)))
			return nil
		}
	}
	resolution := phrase.Choose(usesCalendar, time.Second, time.Microsecond)
	hq.Started = []query.Range{{To: time.Unix(0, hq.Instant).Truncate(resolution).Add(resolution).In(zone)}}
	return nil
}

// ResolveTimeOfDay adds today's date to the time of day at, if a run of over a day contains that time or a task table is current.
// Otherwise it returns at unchanged, which refers to the day on which its run started.
func (h *Handler) ResolveTimeOfDay(ctx context.Context, at string, now time.Time) (string, error) {
	const day = int64(24 * time.Hour)
	t, err := period.ParseTime(now.Format(time.DateOnly)+"T"+at, now.Location())
	if err != nil || len(h.session.LogPaths) == 0 {
		return at, nil
	}
	index, err := h.loadIndex(ctx)
	if err != nil || !index.history.Schema.Dated {
		return at, err
	}
	if slices.ContainsFunc(index.history.Steps().Log.Runs, func(r runlog.Run) bool {
		return r.End-r.Start > day && r.Start <= t.UnixNano() && t.UnixNano() <= r.End || !index.history.Schema.Stepwise && (r.End-r.Start > day || now.UnixNano()-r.End < day)
	}) {
		return t.Format(time.RFC3339Nano), nil
	}
	return at, nil
}

// ResolveLatestStart sets q.Run and q.At to the action's latest start in q.Within, as in "why did you halt yesterday?".
// If there is none, it returns an answer that states so.
func (h *Handler) ResolveLatestStart(ctx context.Context, q *query.Query) (noMatch *answer.Answer, err error) {
	if q.Within == nil || len(h.session.LogPaths) == 0 {
		return nil, nil
	}
	index, err := h.loadIndex(ctx)
	if err != nil {
		return nil, err
	}
	hq := query.HistoryQuery{Operation: query.When, Started: q.Within, Last: 1}
	if hq.Run, err = session.ResolveRunID(index.history.Steps().Log, q.Run); err != nil {
		return nil, err
	}
	labels := phrase.Choose(q.Kind == query.KindWhyNot, q.Instead, q.Action).Labels
	filter := query.OneOf(index.dataset.Scope.FormatName(index.formatter.ActionColumn), labels)
	hq.Where, hq.Filters = filter, []query.Filter{{Source: filter, Role: query.Task, Labels: labels}}
	result, err := index.history.Answer(hq)
	if err != nil {
		return nil, err
	} else if result.Rows == 0 {
		return index.describeResult(hq, result, q.All), nil
	}
	latest := result.Tasks[0]
	q.Run, q.At = latest.Run.ID, time.Unix(0, latest.Start).Format(time.RFC3339Nano)
	return nil, nil
}

// Summarize returns an overall summary, then counts by day and by destination if there are several. It is nil without tasks.
func (h *Handler) Summarize(ctx context.Context, showAll bool) (answers []*answer.Answer, err error) {
	index, err := h.loadIndex(ctx)
	if err != nil {
		return nil, err
	}
	queries := []query.HistoryQuery{{Operation: query.Story}}
	for _, field := range index.history.Schema.Fields {
		if field.Role == query.Calendar && field.Name == "date" || field.Role == query.Destination {
			queries = append(queries, query.HistoryQuery{Operation: query.Count, By: field})
		}
	}
	for _, hq := range queries {
		result, err := index.history.Answer(hq)
		if errors.Is(err, history.ErrNoTasks) {
			return nil, nil
		} else if err != nil {
			return nil, err
		} else if hq.Operation == query.Story || len(result.Groups) > 1 {
			answers = append(answers, index.describeResult(hq, result, showAll))
		}
	}
	return answers, nil
}
