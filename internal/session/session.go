// Package session holds what all handlers share: the options, the project file, the loaded log with its labeled steps
// and outcomes, the lookup of runs and times, and check commands. It imports no handler.
package session

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/debrief-workbench/debrief/explain/question"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/load"
)

// DefaultSeed is the seed of [Options] that set none.
const DefaultSeed = 1

// Options selects the inputs of a session. Each field corresponds to the command-line flag of the same name.
type Options struct {
	// Logs lists files, directories, globs or "-". If it is empty, the project file's logs are read.
	Logs []string
	// Project is the project file. The default is debrief.yaml beside the logs, else in the working directory.
	Project string
	// Model is a saved model. The settings of a policy, forecast or task network replace the project file's.
	Model    string
	ModelUse ModelUse
	// Failed lists the ids of failed runs, and Baseline the healthy logs to compare runs with.
	Failed, Baseline []string

	TimeColumn, RunColumn, ActionColumn, TaskColumn string

	Ignore, Msgs []string
	MaxLiterals  int
	Seed         *uint64 // nil means DefaultSeed

	Zone  *time.Location // of dates written without one; nil means UTC
	Stdin io.Reader
	// Warn receives a message for each input that was skipped or repaired.
	Warn func(string)
	// Progress may be called from any goroutine. total is 0 if it is unknown.
	Progress func(stage string, done, total int64)
}

// A UsageError reports a request that is invalid regardless of the logs' content.
type UsageError string

func (e UsageError) Error() string { return string(e) }

// Config is the options resolved against the project file and the saved model.
type Config struct {
	Options   Options
	Project   *project.Project
	LogPaths  []string   // Options.Logs, or else the project file's
	Seed      uint64     // Options.Seed, or else DefaultSeed
	ModelKind ModelKind  // of Options.Model
	Saved     SavedModel // nil unless Options.Model is a policy, forecast or task network
	Labelings []Labeling // applied to every log that is read
	trainer   Labeler    // for activities that have labels and no saved model
}

// A Session loads one robot's logs on first use. It is safe for concurrent use.
type Session struct {
	Config
	log                            Lazy[*runlog.Log]
	dataset, baseline, actionSteps Lazy[*Dataset]
}

// Open reads the project file and the saved model. formats has one entry for each [ModelKind].
func Open(options Options, formats map[ModelKind]ModelFormat) (*Session, error) {
	s := &Session{Options: options, Project: &project.Project{}, ModelKind: detectModelKind(options, formats), trainer: formats[ActivityModel].Trainer}
	s.Seed = *cmp.Or(options.Seed, new(uint64(DefaultSeed)))
	format, path := formats[s.ModelKind], options.Project
	if path == "" && format.Read == nil {
		path = project.FindFile(options.Logs)
	}
	var err error
	if path != "" {
		if s.Project, err = project.Read(path); err != nil {
			return nil, err
		}
	}
	if err := s.applyModel(format); err != nil {
		return nil, err
	}
	s.LogPaths = options.Logs
	if len(s.LogPaths) == 0 {
		s.LogPaths = s.Project.LogPaths
	}
	if len(s.LogPaths) == 0 && s.ModelKind != PolicyModel && s.ModelKind != NetworkModel {
		return nil, UsageError("no logs given; name a file, a directory or a glob, or list them under logs: in " + project.FileName)
	}
	columns := &s.Project.Columns
	columns.Time, columns.Run = cmp.Or(options.TimeColumn, columns.Time), cmp.Or(options.RunColumn, columns.Run)
	columns.Action, columns.Task = cmp.Or(s.Options.ActionColumn, columns.Action), cmp.Or(options.TaskColumn, columns.Task)
	s.Project.IgnorePatterns, s.Project.MsgPaths = slices.Concat(s.Project.IgnorePatterns, options.Ignore), slices.Concat(s.Project.MsgPaths, options.Msgs)
	for _, directory := range s.Project.MsgPaths {
		if _, err := os.Stat(directory); err != nil {
			return nil, fmt.Errorf("cannot read the .msg files in %s: %w; check the path", directory, errors.Unwrap(err))
		}
	}
	return s, s.openLabelers(formats)
}

// WithLogs returns a session with the same settings on other logs. Its checks name the project file explicitly,
// because it may not be beside those logs.
func (s *Session) WithLogs(paths []string) *Session {
	derived := &Session{Config: s.Config}
	derived.LogPaths, derived.Options.Logs, derived.Options.Project = paths, paths, s.Project.Path
	return derived
}

// WithModelPath returns a session with the same settings whose checks pass path to -m, or omit -m if path is empty.
func (s *Session) WithModelPath(path string) *Session {
	derived := &Session{Config: s.Config}
	derived.Options.Model = path
	return derived
}

// Warn passes text to Options.Warn.
func (s *Session) Warn(text string) {
	if s.Options.Warn != nil {
		s.Options.Warn(text)
	}
}

// ReportStage reports the start of a stage of unknown length.
func (s *Session) ReportStage(name string) { s.ReportProgress(name, 0, 0) }

// ReportProgress passes its arguments to Options.Progress.
func (s *Session) ReportProgress(stage string, done, total int) {
	if s.Options.Progress != nil {
		s.Options.Progress(stage, int64(done), int64(total))
	}
}

// LocateError adds the source of expression e to err: the saved model, or the line of the project file.
func (s *Session) LocateError(e project.Expression, err error) error {
	if s.Options.Model != "" && err != nil && e.Line == 0 {
		return fmt.Errorf("these logs lack what %s was learnt on: %w", s.Options.Model, err)
	}
	return s.Project.LocateError(e, err)
}

// FindAliasFile returns the path of the file of taught phrases. It searches beside the project file, beside the logs
// and in the working directory. If the file does not exist, the path is in the first of those.
func (s *Session) FindAliasFile() string {
	var directories []string
	if s.Project.Path != "" {
		directories = append(directories, filepath.Dir(s.Project.Path))
	}
	if len(s.LogPaths) > 0 && s.LogPaths[0] != load.StdinPath {
		directories = append(directories, s.LogPaths[0], filepath.Dir(s.LogPaths[0]))
	}
	directories = slices.DeleteFunc(directories, func(directory string) bool {
		info, err := os.Stat(directory)
		return err != nil || !info.IsDir()
	})
	directories = append(directories, ".")
	index := slices.IndexFunc(directories, func(directory string) bool {
		_, err := os.Stat(filepath.Join(directory, question.AliasFileName))
		return err == nil
	})
	return filepath.Join(directories[max(0, index)], question.AliasFileName)
}
