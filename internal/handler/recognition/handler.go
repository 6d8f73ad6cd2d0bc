// Package recognition trains and applies models that recognize activities in motion, and answers questions about what an actor did.
package recognition

import (
	"cmp"
	"context"
	"fmt"

	"github.com/debrief-workbench/debrief/activity"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
)

// A Handler serves the queries and commands of activity recognition. It is safe for concurrent use.
type Handler struct {
	session *session.Session
	actors  session.Lazy[[]*Actor]
}

// New returns the handler for s.
func New(s *session.Session) *Handler { return &Handler{session: s} }

func (h *Handler) newFormatter(m *session.Motion, model *activity.Model, actorName string) formatter {
	f := formatter{Formatter: phrase.NewFormatter(h.session), model: model, actorName: cmp.Or(actorName, phrase.DefaultActor)}
	f.Steps = m.Steps
	return f
}

func (h *Handler) newActorFormatter(a *Actor, obs *observation) formatter {
	f := h.newFormatter(obs.Motion, obs.Model, a.Actor)
	f.trainingColumn = phrase.Choose(obs.isTrainedOnLogs, a.LabelColumn, "")
	return f
}

// A NoSegmentError reports that Actor has no segment with one of Labels, or none at all if Labels is nil.
type NoSegmentError struct {
	Actor  *Actor
	Labels []string
}

func (e *NoSegmentError) Error() string { return "no matching activity of " + e.Actor.getDisplayName() }

// Answer states what an actor was doing at a time, or the evidence for or against an activity.
func (h *Handler) Answer(ctx context.Context, q query.Query) (*answer.Answer, error) {
	actors, err := h.LoadActors(ctx)
	if err != nil {
		return nil, err
	}
	actor := actors[q.Actor]
	obs, err := h.loadObservation(ctx, actor)
	if err != nil {
		return nil, err
	}
	f := h.newActorFormatter(actor, obs)
	from, to, err := session.SelectSteps(obs.Steps, q.Run, q.At, h.session.Options.Zone)
	if err != nil {
		return nil, err
	}
	class, err := obs.resolveClass(q.Action)
	insteadClass, insteadErr := obs.resolveClass(q.Instead)
	if err = cmp.Or(err, insteadErr); err != nil {
		return nil, err
	}
	if q.Kind == query.KindActivity && q.At == "" {
		from = obs.Source.RunBounds[obs.Source.FindRunByRow(to-1)] // the default is the last run
	}
	runs, err := obs.loadRuns(ctx, obs.Source.FindRunByRow(from), obs.Source.FindRunByRow(to-1))
	if err != nil {
		return nil, err
	}
	isInstantQuery := q.At != "" || q.Kind == query.KindActivity
	// Without a time, "why do you think that was a carry" refers to the latest carry.
	isWhyNot := q.Kind == query.KindWhyNotActivity
	targetClass := phrase.Choose(isWhyNot, insteadClass, class)
	selected := selection{step: to - 1, isInstantQuery: isInstantQuery, run: runs[len(runs)-1]}
	for _, run := range runs {
		first := obs.Source.RunBounds[run.index]
		for _, segment := range run.segments {
			if first+segment.From < to && (isInstantQuery || targetClass < 0 || obs.FindClass(segment.Label) == targetClass) {
				selected.run, selected.label = run, segment.Label
				selected.clip = run.newClip(first, segment)
			}
		}
	}
	if selected.clip == nil && !isInstantQuery {
		return nil, &NoSegmentError{actor, phrase.Choose(isWhyNot, q.Instead, q.Action).Labels}
	} else if selected.clip != nil {
		obs.classifyClip(obs.Motion, selected.clip, class, true)
	}
	switch q.Kind {
	case query.KindActivity:
		return f.describeActivity(selected, class), nil
	case query.KindWhyActivity:
		return f.describeWhy(selected, class), nil
	}
	return f.describeWhyNot(selected, class), nil
}

// resolveClass returns the class that a query names, or -1 if it names none.
func (r *recognizer) resolveClass(named query.Actions) (int, error) {
	switch {
	case named.Labels == nil:
		return -1, nil
	case len(named.Labels) > 1:
		return -1, session.UsageError(fmt.Sprintf("%q could be %s; name one of them", named.Name, words.FormatList(named.Labels, "or")))
	case r.FindClass(named.Labels[0]) < 0:
		return -1, fmt.Errorf("there is only one example of %s, and training needs at least 2; label more", named.Labels[0])
	}
	return r.FindClass(named.Labels[0]), nil
}
