package recognition

import (
	"cmp"
	"context"
	"slices"

	"github.com/debrief-workbench/debrief/activity"
	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/explain/question"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// An Actor is a person or robot whose activities are recognized by a saved model, or else by one trained on the logs' labels.
type Actor struct {
	project.ActivitySource
	saved       *recognizer
	labels      []string
	observation session.Lazy[*observation]
}

func (a *Actor) getDisplayName() string { return cmp.Or(a.Actor, phrase.DefaultActor) }

// An observation is an actor's motion in the logs, with the model that classifies it.
type observation struct {
	*recognizer
	*session.Motion
	labelSteps      *runlog.Steps // nil without labels
	isTrainedOnLogs bool
	segmentsByRun   []session.Lazy[[]motion.Segment]
}

// findActors returns the actors of the project and of -m. If there are none, a log of labeled motion has one actor.
func (h *Handler) findActors(log *runlog.Log) (actors []*Actor) {
	for _, entry := range h.session.Project.Activities {
		a := &Actor{ActivitySource: entry}
		switch labeler := h.session.FindLabeler(entry.Name).(type) {
		case *recognizer:
			a.saved, a.labels = labeler, labeler.listLabels()
			a.Actor, a.LabelColumn = cmp.Or(a.Actor, labeler.actorName), cmp.Or(a.LabelColumn, labeler.columns.Action)
		case *observation:
			a.labels = labeler.listLabels()
			a.observation.Store(labeler)
		case nil:
			if steps, err := h.readLabels(log, entry.LabelColumn); err == nil {
				a.labels = steps.Action.Labels
			}
		default:
			continue // a model of skills
		}
		// A model given with -m replaces the entry that it was trained on.
		if !slices.ContainsFunc(actors, func(other *Actor) bool { return a.saved == nil && other.LabelColumn == a.LabelColumn }) {
			actors = append(actors, a)
		}
	}
	if spec, err := h.session.FindAction(log); actors == nil && err == nil {
		if parts := words.SplitLower(spec.Signal); len(parts) > 0 && slices.Contains([]string{"label", "activity", "class", "gesture"}, parts[len(parts)-1]) {
			if steps, err := h.readLabels(log, ""); err == nil {
				actors = append(actors, &Actor{LabelColumn: spec.Signal, labels: steps.Action.Labels})
			}
		}
	}
	return actors
}

// LoadActors returns the actors that questions can refer to. There are none without logs.
func (h *Handler) LoadActors(ctx context.Context) ([]*Actor, error) {
	if len(h.session.LogPaths) == 0 {
		return nil, nil
	}
	return h.actors.Load(ctx, func(ctx context.Context) ([]*Actor, error) {
		log, err := h.session.LoadLog(ctx)
		if err != nil {
			return nil, err
		}
		return h.findActors(log), nil
	})
}

// ListActorPhrases returns the parser's vocabulary for each actor of LoadActors.
func (h *Handler) ListActorPhrases(ctx context.Context) ([]question.Actor, error) {
	actors, err := h.LoadActors(ctx)
	return phrase.Map(actors, h.buildVocabulary), err
}

func (h *Handler) buildVocabulary(a *Actor) question.Actor {
	column := phrase.Choose(h.session.FindLabeler(a.Name) != nil, a.Name, a.LabelColumn)
	v, f := question.Actor{Phrases: []string{a.getDisplayName()}, Column: column}, phrase.NewFormatter(h.session)
	if a.Name != "" && a.Name != ModelFormat.Column {
		v.Phrases = append(v.Phrases, a.Name)
	}
	for _, label := range slices.DeleteFunc(slices.Clone(a.labels), session.IsBackgroundLabel) {
		v.Activities = append(v.Activities, question.Action{Label: label, Phrases: []string{english.FormatAction(label), f.FormatAction(label)}})
	}
	return v
}

func (h *Handler) loadObservation(ctx context.Context, a *Actor) (*observation, error) {
	return a.observation.Load(ctx, func(ctx context.Context) (*observation, error) {
		log, err := h.session.LoadLog(ctx)
		if err != nil {
			return nil, err
		}
		return h.buildObservation(ctx, log, a)
	})
}

func (h *Handler) buildObservation(ctx context.Context, log *runlog.Log, a *Actor) (_ *observation, err error) {
	o := &observation{recognizer: a.saved, segmentsByRun: make([]session.Lazy[[]motion.Segment], len(log.Runs))}
	o.labelSteps = h.findRecordedLabels(log, a.LabelColumn)
	if a.saved != nil {
		o.Motion, err = a.saved.readMotion(log)
		return o, err
	}
	set, err := h.buildTrainingSet(log, a.ActivitySource, TrainOptions{})
	if err != nil {
		return nil, err
	}
	modelOptions, _ := h.buildModelOptions(TrainOptions{})
	model, err := activity.Train(ctx, set.Body, set.recordings, modelOptions)
	o.recognizer, o.Motion, o.isTrainedOnLogs = &recognizer{Model: model}, set.Motion, true
	return o, err
}

func (o *observation) listLabels() []string {
	all := o.recognizer.listLabels()
	for i := 0; o.labelSteps != nil && i < len(o.labelSteps.Action.Labels); i++ {
		if label := o.labelSteps.Action.Labels[i]; !slices.Contains(all, label) && !session.IsBackgroundLabel(label) {
			all = append(all, label)
		}
	}
	return all
}

// newClip returns the clip of segment. offset is the run's first step.
func (r runSegments) newClip(offset int, segment motion.Segment) *clip {
	return &clip{from: offset + segment.From, to: offset + segment.To, loggedLabel: phrase.Choose(r.isLogged, segment.Label, "")}
}

// loadRun returns a run's labeled segments, or the recognized ones if it has none. They are incomplete if ctx has ended.
func (o *observation) loadRun(ctx context.Context, run int) runSegments {
	if o.labelSteps != nil {
		if segments := o.ListLabeledSegments(o.labelSteps, run); segments != nil {
			return runSegments{index: run, segments: segments, isLogged: true}
		}
	}
	segments, _ := o.segmentsByRun[run].Load(ctx, func(ctx context.Context) ([]motion.Segment, error) {
		return o.segmentRun(ctx, o.Motion, run), ctx.Err()
	})
	return runSegments{index: run, segments: segments}
}

// loadRuns segments the runs from first to last, inclusive.
func (o *observation) loadRuns(ctx context.Context, first, last int) ([]runSegments, error) {
	runs := make([]runSegments, last+1-first)
	parallel.For(len(runs), func(i int) { runs[i] = o.loadRun(ctx, first+i) })
	return runs, ctx.Err()
}

// LabelRuns implements [session.Labeler]. A run's recorded labels take precedence over recognized ones.
func (r *recognizer) LabelRuns(ctx context.Context, s *session.Session, log *runlog.Log, entry project.ActivitySource) (session.Segmentation, error) {
	return labelRuns(ctx, s, log, &Actor{LabelColumn: cmp.Or(entry.LabelColumn, r.columns.Action), saved: r})
}

// A trainer is a [session.Labeler] that first trains a model on the log's own labels.
type trainer struct{}

func (trainer) ListSignals() []string       { return nil }
func (trainer) GetColumns() project.Columns { return project.Columns{} }

func (trainer) LabelRuns(ctx context.Context, s *session.Session, log *runlog.Log, entry project.ActivitySource) (session.Segmentation, error) {
	return labelRuns(ctx, s, log, &Actor{ActivitySource: entry})
}

func labelRuns(ctx context.Context, s *session.Session, log *runlog.Log, actor *Actor) (session.Segmentation, error) {
	obs, err := New(s).buildObservation(ctx, log, actor)
	if err != nil {
		return session.Segmentation{}, err
	}
	return obs.LabelRuns(ctx, s, log, actor.ActivitySource)
}

// LabelRuns implements [session.Labeler] for the log that o was built from, or a copy of it.
func (o *observation) LabelRuns(ctx context.Context, _ *session.Session, log *runlog.Log, _ project.ActivitySource) (session.Segmentation, error) {
	m, err := session.ReadMotion(log, o.Motion.Body) // for its stream
	runs, _ := o.loadRuns(ctx, 0, len(log.Runs)-1)
	segments := parallel.Map(runs, func(run runSegments) []motion.Segment { return run.segments })
	return session.Segmentation{Stream: m.Source, Labels: o.listLabels(), Runs: segments}, cmp.Or(err, ctx.Err())
}

// DeriveSession returns a session on the same logs in which actor's activities are a column in every run.
// With isAction, that column is the action.
func (h *Handler) DeriveSession(ctx context.Context, actor *Actor, isAction bool) (*session.Session, error) {
	log, err := h.session.LoadLog(ctx)
	if err != nil {
		return nil, err
	}
	obs, err := h.loadObservation(ctx, actor) // it caches the segmented runs
	if err != nil {
		return nil, err
	}
	derived := &session.Session{Config: h.session.Config}
	derived.Project = new(*derived.Project)
	if isAction {
		p := derived.Project
		derived.Options.ActionColumn, p.Columns.Action = actor.Name, actor.Name
		p.Actions, p.Concepts, p.Mission, p.Activities = nil, nil, project.Mission{}, nil
	}
	derived.Labelings = slices.DeleteFunc(slices.Clone(derived.Labelings), func(l session.Labeling) bool { return l.Name == actor.Name })
	derived.Labelings = append(derived.Labelings, session.Labeling{ActivitySource: actor.ActivitySource, Labeler: obs})
	relabeled := *log
	relabeled.Streams = nil
	for _, original := range log.Streams {
		stream := *original
		stream.Columns = slices.DeleteFunc(slices.Clone(stream.Columns), func(c *runlog.Column) bool { return derived.FindLabeler(c.Name) != nil })
		relabeled.Streams = append(relabeled.Streams, &stream)
	}
	if err := derived.AddLabelColumns(ctx, &relabeled); err != nil {
		return nil, err
	}
	// Remove the robot's signals, or the parser would match them for the actor: "idle" for the robot's waiting.
	for _, stream := range relabeled.Streams {
		stream.Columns = slices.DeleteFunc(stream.Columns, func(c *runlog.Column) bool {
			return isAction && c.Role == runlog.SignalRole && c.Name != actor.Name && !slices.Contains(obs.ListSignals(), c.Name)
		})
	}
	derived.SetLog(&relabeled)
	return derived, nil
}
