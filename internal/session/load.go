package session

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/internal/action"
	"github.com/debrief-workbench/debrief/internal/output"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/load"
)

// LoadLog returns the logs with every signal.
func (s *Session) LoadLog(ctx context.Context) (*runlog.Log, error) {
	return s.log.Load(ctx, func(ctx context.Context) (*runlog.Log, error) {
		options := s.BuildLoadOptions()
		var names []string
		if isIgnored := options.ShouldIgnore; isIgnored != nil {
			options.ShouldIgnore = func(signal string) bool {
				names = append(names, signal)
				return isIgnored(signal)
			}
		}
		log, err := s.ReadLog(ctx, options)
		if err != nil {
			return nil, err
		}
		for _, stream := range log.Streams {
			names = append(names, load.FormatSignalPrefix(stream.Name)+".")
		}
		for _, pattern := range s.Project.IgnorePatterns {
			if !slices.ContainsFunc(names, project.NewMatcher([]string{pattern})) {
				s.Warn("no signal matches " + pattern + ", so nothing is ignored for it; `debrief info --signals` lists the names")
			}
		}
		return log, nil
	})
}

// IsLogLoaded reports whether LoadLog has succeeded.
func (s *Session) IsLogLoaded() bool { return s.log.IsLoaded() }

// SetLog makes LoadLog return log. It is for a derived session that is not yet shared.
func (s *Session) SetLog(log *runlog.Log) { s.log.Store(log) }

// ReadLog reads the logs with the given options, and does not cache them.
func (s *Session) ReadLog(ctx context.Context, options load.Options) (*runlog.Log, error) {
	inputs, err := s.ListInputs()
	if err != nil {
		return nil, err
	}
	return s.ReadInputs(ctx, inputs, options)
}

// ReadInputs reads inputs, reports their warnings and adds the label columns.
func (s *Session) ReadInputs(ctx context.Context, inputs []load.Input, options load.Options) (*runlog.Log, error) {
	log, err := load.ReadInputs(ctx, inputs, options)
	if err != nil {
		return nil, err
	}
	for _, warning := range log.Warnings {
		s.Warn(warning)
	}
	if options.Depth == runlog.DepthValues && s.Options.ModelUse != AsRecognizer {
		err = s.AddLabelColumns(ctx, log)
	}
	return log, err
}

// BuildLoadOptions returns the load options that the project implies.
func (s *Session) BuildLoadOptions() load.Options {
	columns := s.Project.Columns
	options := load.Options{TimeColumn: columns.Time, RunColumn: columns.Run, StartColumn: columns.Start, EndColumn: columns.End,
		DefinitionDirectories: s.Project.MsgPaths, Zone: s.Options.Zone, Stdin: s.Options.Stdin}
	if len(s.Project.IgnorePatterns) > 0 {
		// An ignored signal is still loaded if an action or concept is defined by it.
		referenced := s.listReferencedSignals()
		isIgnored, isReferenced := project.NewMatcher(s.Project.IgnorePatterns), project.NewMatcher(referenced)
		options.ShouldIgnore = func(signal string) bool { return isIgnored(signal) && !isReferenced(signal) }
		options.ShouldDecode = func(prefix string) bool { return !isIgnored(prefix+".") || hasSignalWithPrefix(referenced, prefix) }
	}
	if s.Options.Progress != nil {
		options.ReportProgress = func(done, total int64) { s.Options.Progress("reading", done, total) }
	}
	return options
}

// listReferencedSignals returns the signals that the project and the saved models name.
func (s *Session) listReferencedSignals() (names []string) {
	if s.ModelKind == PolicyModel {
		names = append(names, s.Saved.GetSettings().Action.Signal)
	}
	if column := s.Project.Columns.Action; column != "" {
		names = append(names, load.FormatSignalPrefix(column))
	}
	for _, a := range s.Project.Actions {
		if a.Condition.Expr != nil {
			names = append(names, a.Condition.Names()...)
		}
	}
	for _, a := range s.Project.Activities {
		names = append(append(names, a.SignalPatterns...), a.LabelColumn)
	}
	for _, labeling := range s.Labelings {
		names = append(append(names, labeling.ListSignals()...), labeling.GetColumns().Action)
	}
	for _, concept := range s.Project.Concepts {
		names = append(names, concept.Condition.Names()...)
	}
	for _, e := range s.Project.ListExpressions() {
		names = append(names, e.Names()...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// SelectTopics returns a filter for the topics that may contain the action, a referenced signal or one of signals.
func (s *Session) SelectTopics(signals ...string) func(prefix string) bool {
	required := slices.Concat(signals, s.listReferencedSignals())
	return func(prefix string) bool { return action.CanUseTopic(prefix) || hasSignalWithPrefix(required, prefix) }
}

func hasSignalWithPrefix(signals []string, prefix string) bool {
	return slices.ContainsFunc(signals, func(name string) bool { return strings.HasPrefix(strings.ToLower(name), strings.ToLower(prefix)) })
}

// ListInputs returns the files of the logs.
func (s *Session) ListInputs() ([]load.Input, error) {
	if len(s.LogPaths) == 0 {
		return nil, UsageError("this needs the logs, which a saved model does not hold; name them after the command")
	}
	return ExpandPaths(s.LogPaths, s.Project.Attribution.MapPath, s.Project.Attribution.RatingsPath)
}

// ExpandPaths returns the files that paths name, without those in excluded unless no others remain.
func ExpandPaths(paths []string, excluded ...string) ([]load.Input, error) {
	inputs, err := load.ExpandPaths(paths)
	retained := slices.DeleteFunc(slices.Clone(inputs), func(input load.Input) bool {
		return slices.ContainsFunc(excluded, func(path string) bool { return path != "" && output.CheckNotInput(path, input.Path) != nil })
	})
	if len(retained) == 0 {
		return inputs, err
	}
	return retained, err
}

// ListUnreadFiles returns one message for each file of the logs and the baseline that could not be read.
func (s *Session) ListUnreadFiles(ctx context.Context) ([]string, error) {
	log, err := s.LoadLog(ctx)
	if err != nil {
		return nil, err
	} else if s.Options.Baseline == nil {
		return FormatUnreadFiles(log), nil
	}
	baseline, err := s.LoadBaseline(ctx)
	if err != nil {
		return nil, err
	}
	return append(FormatUnreadFiles(log), FormatUnreadFiles(baseline.Scope.Steps.Log)...), nil
}

// FormatUnreadFiles returns the messages of log.FileErrors.
func FormatUnreadFiles(log *runlog.Log) []string { return parallel.Map(log.FileErrors, error.Error) }

// ComputeFingerprint returns a string that changes when a log grows, a log is added or the project file is edited.
// It is empty if the logs cannot be read a second time.
func (s *Session) ComputeFingerprint() string {
	inputs, err := s.ListInputs()
	if err != nil || slices.Contains(s.LogPaths, load.StdinPath) {
		return ""
	}
	var fingerprint strings.Builder
	for _, input := range append(inputs, load.Input{Path: cmp.Or(s.Project.Path, project.FindFile(s.Options.Logs))}) {
		if info, err := os.Stat(input.Path); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
			return ""
		} else if err == nil {
			fmt.Fprintln(&fingerprint, input.Path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fingerprint.String()
}
