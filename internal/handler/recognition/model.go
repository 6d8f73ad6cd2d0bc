package recognition

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/debrief-workbench/debrief/activity"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/modelfile"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/runlog"
)

// ModelFormat is the format of a saved model of activities.
var ModelFormat = session.ModelFormat{Matches: modelFile.MatchesFile, ReadLabeler: readRecognizer, Column: "activity", Trainer: trainer{}}

// savedModel is the content of an activity model's file.
type savedModel struct {
	// Columns.Action is the column of the training labels.
	Columns   project.Columns `json:"columns"`
	ActorName string          `json:"say,omitempty"`
	FrameRate frameRate       `json:"pace"`
	Model     activity.Saved  `json:"model"`
}

var modelFile = modelfile.Format[savedModel]{Kind: "model of activities", Version: 1, SaveCommand: "debrief activity train"}

// A frameRate is the spacing of the training frames.
type frameRate struct {
	PeriodNanos int64 `json:"period"`  // median
	IsUntimed   bool  `json:"counted"` // the frames had row numbers and no times
}

func measureFrameRate(m *session.Motion) frameRate {
	times := m.Source.Times
	gaps := phrase.Map(numeric.SubsampleIndexes(m.Len()-1, 1000), func(step int) float64 { return float64(times[step+1] - times[step]) })
	return frameRate{max(1, int64(numeric.ComputeMedian(gaps))), m.Log.Runs[0].Clock.Kind == runlog.RowNumber}
}

// readMotion reads the model's body from log. If only one of log and the training data has times, their frame rates are assumed equal.
func (r *recognizer) readMotion(log *runlog.Log) (*session.Motion, error) {
	m, err := session.ReadMotion(log, r.Body())
	if isUntimed := len(log.Runs) > 0 && log.Runs[0].Clock.Kind == runlog.RowNumber; isUntimed != r.frameRate.IsUntimed && r.frameRate.PeriodNanos > 0 {
		m.Reader.SetSampleInterval(r.frameRate.PeriodNanos)
	}
	return m, err
}

// A recognizer is a loaded activity model.
type recognizer struct {
	*activity.Model
	columns   project.Columns
	actorName string
	frameRate frameRate
}

func readRecognizer(path string) (session.Labeler, error) {
	saved, err := modelFile.Read(path)
	if err != nil {
		return nil, err
	}
	model, err := saved.Model.Open()
	if err != nil {
		return nil, modelFile.WrapContentError(path, err)
	}
	return &recognizer{model, saved.Columns, saved.ActorName, saved.FrameRate}, nil
}

func (r *recognizer) GetColumns() project.Columns { return r.columns }

func (r *recognizer) ListSignals() []string { return r.Body().Signals }

func (r *recognizer) listLabels() []string {
	return phrase.Map(r.Classes(), func(c activity.Class) string { return c.Label })
}

// TrainOptions configures training. The zero value selects the defaults.
type TrainOptions struct {
	// Signals are patterns for the input signals.
	Signals []string
	// GroupColumn groups runs for cross-validation. The default is a column such as subject, or else the run.
	GroupColumn   string
	Width, Stride float64 // as in activity.Options
}

// loadTrainingSet uses the project's first entry with labels, unless --action-column or a saved model selects others.
func (h *Handler) loadTrainingSet(ctx context.Context, options TrainOptions) (*trainingSet, error) {
	log, err := h.session.LoadLog(ctx)
	if err != nil {
		return nil, err
	}
	for _, entry := range h.session.Project.Activities {
		if r, ok := h.session.FindLabeler(entry.Name).(*recognizer); ok && entry.LabelColumn == "" {
			entry.LabelColumn, entry.SignalPatterns = r.columns.Action, r.ListSignals()
		}
		if entry.LabelColumn != "" && h.session.Options.Model == "" && (h.session.Options.ActionColumn == "" || strings.EqualFold(entry.LabelColumn, h.session.Options.ActionColumn)) {
			return h.buildTrainingSet(log, entry, options)
		}
	}
	return h.buildTrainingSet(log, project.ActivitySource{}, options)
}

func (h *Handler) buildModelOptions(options TrainOptions) (activity.Options, error) {
	modelOptions := activity.Options{WindowWidth: options.Width, WindowStride: options.Stride, Seed: h.session.Seed,
		Progress: func(done, total int) { h.session.ReportProgress("learning activities", done, total) }}
	if !(options.Width >= 0 && options.Width <= 1 && options.Stride >= 0 && options.Stride <= 1) {
		return modelOptions, session.UsageError(fmt.Sprintf("--width and --stride must be fractions above 0 and up to 1, and are %g and %g", options.Width, options.Stride))
	}
	return modelOptions, nil
}

// Train fits a model to the labeled activities in the logs, saves it at path and describes it.
func (h *Handler) Train(ctx context.Context, options TrainOptions, path string) (*answer.Recognizer, error) {
	modelOptions, err := h.buildModelOptions(options)
	if err = errors.Join(err, modelFile.CheckTarget(path)); err != nil {
		return nil, err
	}
	set, err := h.loadTrainingSet(ctx, options)
	if err != nil {
		return nil, err
	}
	model, err := activity.Train(ctx, set.Body, set.recordings, modelOptions)
	if err != nil {
		return nil, err
	}
	columns := h.session.Project.Columns
	saved := &savedModel{project.Columns{Time: columns.Time, Run: columns.Run, Action: set.LabelColumn}, cmp.Or(set.Actor, inferActorName(set.Body)), measureFrameRate(set.Motion), model.Save()}
	return h.newFormatter(set.Motion, model, set.Actor).describeModel(set.groupColumn, options.listFlags()), modelFile.Write(ctx, path, saved)
}

func (options TrainOptions) listFlags() (flags []string) {
	for _, pattern := range options.Signals {
		flags = append(flags, "--signals", pattern)
	}
	for _, flag := range [][2]string{{"--by", options.GroupColumn}, {"--width", runlog.FormatNumber(options.Width)}, {"--stride", runlog.FormatNumber(options.Stride)}} {
		if flag[1] != "" && flag[1] != "0" {
			flags = append(flags, flag[:]...)
		}
	}
	return flags
}

// Evaluate cross-validates recognition on the labeled activities in the logs.
func (h *Handler) Evaluate(ctx context.Context, options TrainOptions) (*answer.ActivityScores, error) {
	modelOptions, err := h.buildModelOptions(options)
	if err != nil {
		return nil, err
	}
	set, err := h.loadTrainingSet(ctx, options)
	if err != nil {
		return nil, err
	}
	scores, err := activity.Evaluate(ctx, set.Body, set.recordings, options.GroupColumn != "", modelOptions)
	if err != nil {
		return nil, err
	}
	return describeEvaluation(scores, set.groupColumn), nil
}
