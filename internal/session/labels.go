package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/internal/action"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/runlog"
)

// LoggedSuffix is appended to the name of a recorded column that a label column would hide.
const LoggedSuffix = "_logged"

// A Labeler is a model that divides runs into labeled segments.
type Labeler interface {
	// ListSignals returns the signals that it reads.
	ListSignals() []string
	// GetColumns returns the time, run and label columns that it was trained with. Any may be empty.
	GetColumns() project.Columns
	LabelRuns(ctx context.Context, s *Session, log *runlog.Log, entry project.ActivitySource) (Segmentation, error)
}

// A Segmentation is the result of a [Labeler].
type Segmentation struct {
	Stream *runlog.Stream
	Labels []string           // every label that the model can assign
	Runs   [][]motion.Segment // their frames index the run's rows of Stream
}

// A Labeling is an entry of the project's activities with the model that computes its column.
type Labeling struct {
	project.ActivitySource
	Labeler
}

func (s *Session) openLabelers(formats map[ModelKind]ModelFormat) error {
	for _, entry := range s.Project.Activities {
		if _, err := os.Stat(entry.ModelPath); entry.ModelPath == "" || entry.LabelColumn != "" && errors.Is(err, fs.ErrNotExist) {
			continue // not trained yet
		}
		kind := s.ModelKind
		if entry.ModelPath != s.Options.Model || !kind.IsLabeler() {
			kind = matchModelKind(entry.ModelPath, formats, ActivityModel, SkillModel)
		}
		labeler, err := formats[kind].ReadLabeler(entry.ModelPath)
		if err != nil {
			return err
		}
		s.Labelings = append(s.Labelings, Labeling{entry, labeler})
		if entry.ModelPath == s.Options.Model {
			columns := &s.Project.Columns
			columns.Time, columns.Run = cmp.Or(columns.Time, labeler.GetColumns().Time), cmp.Or(columns.Run, labeler.GetColumns().Run)
		}
	}
	return nil
}

// FindLabeler returns the model that computes column, or nil.
func (s *Session) FindLabeler(column string) Labeler {
	if i := slices.IndexFunc(s.Labelings, func(l Labeling) bool { return l.Name == column }); i >= 0 {
		return s.Labelings[i].Labeler
	}
	return nil
}

// AddLabelColumns adds one column to log for each saved model of activities or skills.
func (s *Session) AddLabelColumns(ctx context.Context, log *runlog.Log) error {
	for _, labeling := range s.Labelings {
		if err := s.addLabelColumn(ctx, log, labeling); err != nil {
			return fmt.Errorf("%s: %w", labeling.ModelPath, err)
		}
	}
	return s.TrainLabelColumns(ctx, log, s.listReferencedSignals())
}

// TrainLabelColumns adds the columns of the activities that have labels and no model. Training is slow, so it adds only those in names.
func (s *Session) TrainLabelColumns(ctx context.Context, log *runlog.Log, names []string) error {
	for _, entry := range s.Project.Activities {
		isPresent := slices.ContainsFunc(log.Streams, func(stream *runlog.Stream) bool { return HasAnySignal(stream, entry.Name) })
		if slices.Contains(names, entry.Name) && !isPresent {
			if err := s.addLabelColumn(ctx, log, Labeling{entry, s.trainer}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Session) addLabelColumn(ctx context.Context, log *runlog.Log, labeling Labeling) error {
	name := labeling.Name
	s.ReportStage("recognising " + name)
	result, err := labeling.LabelRuns(ctx, s, log, labeling.ActivitySource)
	if err != nil {
		return err
	}
	for _, stream := range log.Streams {
		for _, c := range stream.Columns {
			if c.Name == name {
				c.Name += LoggedSuffix
			}
		}
	}
	values := slices.Repeat([]float64{runlog.Missing()}, len(result.Stream.Times))
	column := runlog.Column{Name: name, Field: name, Kind: runlog.Category, IsDerived: true, Labels: result.Labels}.WithValues(values)
	for run, segments := range result.Runs {
		for _, segment := range segments {
			code, _ := column.LookupCode(segment.Label)
			for frame := segment.From; frame < segment.To; frame++ {
				column.Set(result.Stream.RunBounds[run]+frame, code)
			}
		}
	}
	result.Stream.Columns = append(result.Stream.Columns, column)
	// As an action, background has no label. As a condition it needs one, or "is not reaching" would be unknown there.
	if spec, err := s.FindAction(log); err != nil || spec.Signal != name {
		column.Labels = append(slices.Clip(column.Labels), "none")
		for row := range column.Len() {
			if runlog.IsMissing(column.At(row)) {
				column.Set(row, float64(len(column.Labels)-1))
			}
		}
	}
	return nil
}

// FindAction returns the action of log, or the first label column if log has none. The labels of -m also take
// precedence over an action that is only assumed.
func (s *Session) FindAction(log *runlog.Log) (action.Spec, error) {
	spec, err := action.FindSpec(log, s.Project.Settings)
	if len(s.Labelings) > 0 && s.Options.ModelUse != AsRecognizer && (action.IsNotFound(err) || spec.IsInferred && s.Labelings[0].ModelPath == s.Options.Model) {
		return action.Spec{Signal: s.Labelings[0].Name, Mapping: action.Labels}, nil
	}
	return spec, err
}
