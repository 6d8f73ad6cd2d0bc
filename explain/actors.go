package explain

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/handler/recognition"
)

// An actorView identifies a workbench in which an actor's activities are a column in every run, or the action.
type actorView struct {
	actor    *recognition.Actor
	isAction bool
}

func (w *Workbench) loadActorView(ctx context.Context, view actorView) (*Workbench, error) {
	if view.actor.Name == "" {
		return w, nil // its activities are the logs' action
	}
	return w.actorViews.Load(ctx, view, func(ctx context.Context) (*Workbench, error) {
		s, err := w.Recognition.DeriveSession(ctx, view.actor, view.isAction)
		if err != nil {
			return nil, err
		}
		return newWorkbench(s), nil
	})
}

// answerActorHistory answers a question about what an actor did over time. It returns nil for any other question.
func (w *Workbench) answerActorHistory(ctx context.Context, q query.Query, request Question) (*answer.Answer, error) {
	parser, _ := w.loadParser(ctx) // parseQuestion has loaded both
	actors, _ := w.Recognition.LoadActors(ctx)
	askOrList := func(actor *recognition.Actor, labels []string) (*answer.Answer, error) {
		_, text, _ := parser.AsIfTo(request.Text)
		if a, err := w.askActor(ctx, actor, text, request); a != nil || err != nil {
			return a, err
		} else if err := mergeFlags(&q, request); err != nil {
			return nil, err
		}
		return w.listActivities(ctx, actor, labels, q)
	}
	if q.Kind == query.KindActivity && q.At == "" && request.At == "" && !q.IsPresent {
		return askOrList(actors[q.Actor], q.Action.Labels)
	} else if q.Kind == query.KindUnclear {
		if index, text, isNamed := parser.AsIfTo(request.Text); isNamed {
			return w.askActor(ctx, actors[index], text, request)
		}
	}
	// A column of labels may cover only some runs, and the answer must cover all.
	for _, actor := range actors {
		if actor.Name == "" || w.Session.FindLabeler(actor.Name) != nil || strings.Contains(request.Text, actor.LabelColumn) {
			continue
		}
		if q.Kind == query.KindWhatIf && slices.Contains(q.Condition.Names(), actor.LabelColumn) {
			view, err := w.loadActorView(ctx, actorView{actor, false})
			if err != nil {
				return nil, err
			}
			return view.Ask(ctx, request)
		} else if h := q.History; q.Kind == query.KindHistory && strings.Contains(h.Of+h.Where+h.By.Source+query.All(h.Part), actor.LabelColumn) {
			return askOrList(actor, nil)
		}
	}
	return nil, nil
}

// askActor answers text, a history question in the second person, from an actor's activities. It returns nil for any other question.
func (w *Workbench) askActor(ctx context.Context, actor *recognition.Actor, text string, request Question) (*answer.Answer, error) {
	view, err := w.loadActorView(ctx, actorView{actor, true})
	if err != nil {
		return nil, err
	}
	request.Text, request.Clarify = text, nil
	q, err := view.parseQuestion(ctx, request)
	if err != nil || q.Kind != query.KindHistory {
		return nil, err
	}
	a, err := view.executeWithFlags(ctx, q, request)
	if err == nil {
		actor.RewriteInThirdPerson(a)
	}
	return a, err
}

// answerActivity lists the actor's activities if the query matches no segment.
func (w *Workbench) answerActivity(ctx context.Context, q query.Query) (*answer.Answer, error) {
	a, err := w.Recognition.Answer(ctx, q)
	if noSegment, ok := errors.AsType[*recognition.NoSegmentError](err); ok {
		return w.listActivities(ctx, noSegment.Actor, noSegment.Labels, q)
	}
	return a, err
}

// listActivities reports what an actor did or, given labels, when they did labels[0].
func (w *Workbench) listActivities(ctx context.Context, actor *recognition.Actor, labels []string, q query.Query) (*answer.Answer, error) {
	text := "what did you do"
	if len(labels) > 0 {
		text = "when did you " + labels[0]
	}
	a, err := w.askActor(ctx, actor, text, Question{Run: q.Run, At: q.At, Now: q.Now, All: q.All})
	if a == nil && err == nil {
		return nil, UsageError("name a moment with --at, or list the activities with `debrief activity segment`")
	}
	return a, err
}
