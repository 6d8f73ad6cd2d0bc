package recognition

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// ClassifyOptions selects clips. By default each labeled span is one clip, and so is each run without labels.
type ClassifyOptions struct {
	Run, From, To string
	// IsPartial is set if the motion is still in progress.
	IsPartial bool
	// ReferenceLabel is the activity to compare each clip with. The default is the predicted one.
	ReferenceLabel string
	// IncludeEvidence requests each clip's evidence by object and time. A single clip always has it.
	IncludeEvidence bool
}

// findSavedRecognizer returns the model of -m, or else the project's first.
func (h *Handler) findSavedRecognizer() (*recognizer, error) {
	for _, labeling := range h.session.Labelings {
		if r, ok := labeling.Labeler.(*recognizer); ok {
			named := *r
			named.actorName = cmp.Or(labeling.Actor, r.actorName)
			return &named, nil
		}
	}
	return nil, session.UsageError("this needs a model of activities; give -m one that `debrief activity train` wrote")
}

// readModelMotion returns the saved model and its motion. It decodes only the topics that the model needs.
func (h *Handler) readModelMotion(ctx context.Context) (*recognizer, *session.Motion, error) {
	r, err := h.findSavedRecognizer()
	if err != nil {
		return nil, nil, err
	}
	loadOptions := h.session.BuildLoadOptions()
	loadOptions.ShouldDecode = h.session.SelectTopics(r.columns.Action)
	log, err := h.session.ReadLog(ctx, loadOptions)
	if err != nil {
		return nil, nil, err
	}
	m, err := r.readMotion(log)
	if err != nil {
		return nil, nil, fmt.Errorf("%s was learnt on other signals: %w", cmp.Or(h.session.Options.Model, "the model"), err)
	}
	return r, m, nil
}

// findClass returns the index of label, ignoring case and separators.
func (r *recognizer) findClass(label string) (int, error) {
	class := r.FindClass(label)
	if class < 0 {
		class = slices.IndexFunc(r.listLabels(), func(l string) bool { return words.Normalize(l) == words.Normalize(label) })
	}
	if class < 0 {
		return 0, session.UsageError(fmt.Sprintf("the model has no activity %q; %s", label, words.FormatSuggestion(label, r.listLabels())))
	}
	return class, nil
}

// Classify returns each clip's activity and its deviations from the examples.
func (h *Handler) Classify(ctx context.Context, options ClassifyOptions) (*answer.Recognitions, error) {
	if options.IsPartial && options.ReferenceLabel != "" {
		return nil, session.UsageError("--as needs a complete activity to compare with the examples; omit --partial or --as")
	}
	r, m, err := h.readModelMotion(ctx)
	if err != nil {
		return nil, err
	}
	referenceClass := -1
	if options.ReferenceLabel != "" {
		if referenceClass, err = r.findClass(options.ReferenceLabel); err != nil {
			return nil, err
		}
	}
	clips, err := h.selectClips(r, m, options)
	if err != nil {
		return nil, err
	}
	h.session.ReportStage("classifying")
	parallel.For(len(clips), func(i int) {
		if ctx.Err() == nil {
			clips[i].isPartial = options.IsPartial
			r.classifyClip(m, &clips[i], referenceClass, options.IncludeEvidence || len(clips) == 1)
		}
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return h.newFormatter(m, r.Model, r.actorName).describeClips(clips, referenceClass >= 0), nil
}

func (h *Handler) selectClips(r *recognizer, m *session.Motion, options ClassifyOptions) (clips []clip, err error) {
	first, end := 0, len(m.Log.Runs)
	if options.Run != "" {
		if first, err = session.FindRun(m.Log, options.Run); err != nil {
			return nil, err
		}
		end = first + 1
	}
	labels := h.findRecordedLabels(m.Log, cmp.Or(h.session.Options.ActionColumn, r.columns.Action))
	for run := first; run < end; run++ {
		from, to, err := h.session.SelectStepRange(m.Steps, run, options.From, options.To)
		if err != nil {
			return nil, err
		}
		previousCount, offset := len(clips), m.Source.RunBounds[run]
		if labels != nil && options.From == "" && options.To == "" {
			for _, s := range m.ListLabeledSegments(labels, run) {
				clips = append(clips, clip{from: offset + s.From, to: offset + s.To, loggedLabel: s.Label})
			}
		}
		if len(clips) == previousCount && from < to {
			clips = append(clips, clip{from: from, to: to})
		}
	}
	if clips == nil {
		return nil, fmt.Errorf("there are no frames of %s to classify; check --run, --from and --to against `debrief info`", m.Body.Objects[0].Name)
	}
	return clips, nil
}

// classifyClip sets the results of c. If referenceClass is negative, c is compared with its predicted class and the runner-up.
func (r *recognizer) classifyClip(m *session.Motion, c *clip, referenceClass int, includeEvidence bool) {
	frames := m.Reader.ReadFrames(c.from, c.to)
	c.seconds = frames.DurationSeconds()
	for signal, v := range frames.Row(0) {
		if runlog.IsMissing(v) {
			c.missingSignals = append(c.missingSignals, signal)
		}
	}
	c.isEmpty = motion.IsMostlyMissing(frames.Row(0)) || frames.Len() < 2
	if c.isEmpty {
		return
	}
	c.Classification = r.Classify(frames, c.isPartial)
	c.referenceClass, c.alternativeClass = phrase.Choose(referenceClass < 0, c.Class, referenceClass), referenceClass
	if c.referenceClass == c.Class {
		c.alternativeClass = c.FindRunnerUp()
	}
	if !c.isPartial {
		c.anomalies = r.FindAnomalies(frames, c.referenceClass)
	}
	if includeEvidence {
		c.evidence = new(r.ComputeEvidence(frames, c.isPartial, c.Class, c.alternativeClass))
		if !c.isPartial {
			c.alternativeAnomalies = r.FindAnomalies(frames, c.alternativeClass)
		}
	}
}

// RunActivities holds the first actor's activities in one run.
type RunActivities struct {
	// Labels lists the model's classes, which each span's ActionIndex indexes.
	Labels []string
	Spans  []answer.ActionSpan

	formatter   formatter
	observation *observation
	run         runSegments
}

// SegmentRun returns the first actor's activities in run.
func (h *Handler) SegmentRun(ctx context.Context, run int) (*RunActivities, error) {
	actors, err := h.LoadActors(ctx)
	if err != nil {
		return nil, err
	} else if len(actors) == 0 {
		return nil, errors.New("no activity model is loaded; train one on labelled motion with `debrief activity train LOG... -o FILE`, and open the workbench with -m FILE")
	}
	obs, err := h.loadObservation(ctx, actors[0])
	if err != nil {
		return nil, err
	}
	r := &RunActivities{Labels: obs.recognizer.listLabels(), formatter: h.newActorFormatter(actors[0], obs), observation: obs, run: obs.loadRun(ctx, run)}
	r.run.segments = slices.DeleteFunc(slices.Clone(r.run.segments), func(segment motion.Segment) bool { return obs.FindClass(segment.Label) < 0 })
	for _, segment := range ConvertTimeline(obs.Steps, run, r.run.segments).Segments {
		r.Spans = append(r.Spans, answer.ActionSpan{From: segment.Start, To: segment.End, ActionIndex: obs.FindClass(segment.Label)})
	}
	return r, ctx.Err()
}

// Classify classifies Spans[spanIndex], or the whole run if spanIndex is -1, with the evidence by object and time.
func (r *RunActivities) Classify(spanIndex int) (*answer.Recognitions, error) {
	from, to := r.observation.Source.GetRowRange(r.run.index)
	c := &clip{from: from, to: to}
	if from == to {
		return nil, errors.New("this run has no frames of the motion that the model was trained on")
	} else if spanIndex >= 0 {
		c = r.run.newClip(from, r.run.segments[spanIndex])
	}
	r.observation.classifyClip(r.observation.Motion, c, -1, true)
	return r.formatter.describeClips([]clip{*c}, false), nil
}
