package session

import (
	"cmp"
	"slices"

	"github.com/debrief-workbench/debrief/internal/action"
	"github.com/debrief-workbench/debrief/internal/project"
)

// A ModelKind is a kind of saved model that -m accepts.
type ModelKind uint8

const (
	NoModel ModelKind = iota
	PolicyModel
	NetworkModel
	ForecastModel
	ActivityModel
	SkillModel
	RatingModel
)

// IsLabeler reports whether a model of this kind adds a column of labels to the logs.
func (k ModelKind) IsLabeler() bool { return k == ActivityModel || k == SkillModel }

// A ModelUse restricts the kind of Options.Model to what a command needs.
type ModelUse uint8

const (
	AsAnyModel ModelUse = iota
	AsTaskNetwork
	AsForecast
	AsRecognizer   // the model is queried, and no model labels the logs
	AsActionLabels // the model's labels are the action, even if the logs have one
)

// kindsByUse lists the accepted kinds. Any other file is read as the first, whose reader reports the mismatch.
var kindsByUse = map[ModelUse][]ModelKind{
	AsAnyModel:     {PolicyModel, NetworkModel, ForecastModel, ActivityModel, SkillModel, RatingModel},
	AsTaskNetwork:  {NetworkModel, ActivityModel, SkillModel},
	AsForecast:     {ForecastModel},
	AsRecognizer:   {ActivityModel},
	AsActionLabels: {SkillModel, ActivityModel},
}

// A ModelFormat detects and reads the files of one [ModelKind]. Its handler defines it.
type ModelFormat struct {
	Matches func(path string) bool
	// Read is set for a model whose settings replace the project file's.
	Read func(path string) (SavedModel, error)
	// ReadLabeler is set for a model that adds a column of labels, which is named Column if -m gives the model.
	ReadLabeler func(path string) (Labeler, error)
	Column      string
	// Trainer trains such a model on the labels in the log that it is given.
	Trainer Labeler
}

// A SavedModel is the content of a policy, forecast or task network file. Its handler knows the concrete type.
type SavedModel interface{ GetSettings() ModelSettings }

// ModelSettings is every setting that determines the meaning of a saved model's counts.
type ModelSettings struct {
	Settings     project.Settings `json:"settings"`
	Action       action.Spec      `json:"action"`
	ActionColumn string           `json:"action_column"`
	Mission      *project.Mission `json:"-"` // only in a forecast
}

// GetSettings makes a type that embeds ModelSettings a [SavedModel].
func (m ModelSettings) GetSettings() ModelSettings { return m }

func detectModelKind(options Options, formats map[ModelKind]ModelFormat) ModelKind {
	if options.Model == "" {
		return NoModel
	}
	return matchModelKind(options.Model, formats, kindsByUse[options.ModelUse]...)
}

// matchModelKind returns the first of kinds that the file at path has, or kinds[0] if it has none.
func matchModelKind(path string, formats map[ModelKind]ModelFormat, kinds ...ModelKind) ModelKind {
	return kinds[max(0, slices.IndexFunc(kinds, func(kind ModelKind) bool { return formats[kind].Matches(path) }))]
}

// applyModel merges Options.Model into the project: as its settings, or as one more entry of its activities.
func (s *Session) applyModel(format ModelFormat) (err error) {
	if format.ReadLabeler != nil {
		index := slices.IndexFunc(s.Project.Activities, func(a project.ActivitySource) bool { return a.ModelPath == s.Options.Model })
		if index < 0 {
			s.Project.Activities = slices.Insert(s.Project.Activities, 0, project.ActivitySource{Name: format.Column, ModelPath: s.Options.Model})
		}
		if s.Options.ModelUse == AsActionLabels {
			s.Options.ActionColumn = cmp.Or(s.Options.ActionColumn, s.Project.Activities[max(0, index)].Name)
		}
	}
	if format.Read == nil {
		return nil
	} else if s.Saved, err = format.Read(s.Options.Model); err != nil {
		return err
	}
	saved := s.Saved.GetSettings()
	if s.ModelKind == PolicyModel && s.Options.ActionColumn != "" && s.Options.ActionColumn != saved.Action.Signal {
		return UsageError("the model's actions come from " + saved.Action.Signal + "; leave out --action-column, or learn without -m")
	}
	s.Project.Settings = saved.Settings
	if saved.Mission != nil {
		s.Project.Mission = *saved.Mission
	}
	return nil
}
