// Package logs describes, lists and converts logs, and writes a starter project file.
package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/action"
	"github.com/debrief-workbench/debrief/internal/handler/diagnose"
	"github.com/debrief-workbench/debrief/internal/handler/rules"
	"github.com/debrief-workbench/debrief/internal/output"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/policy"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/load"
)

// A Handler serves the commands info, steps, convert and init. It is safe for concurrent use.
type Handler struct {
	session  *session.Session
	rules    *rules.Handler
	diagnose *diagnose.Handler
}

// New returns the handler for s.
func New(s *session.Session, rulesHandler *rules.Handler, diagnoseHandler *diagnose.Handler) *Handler {
	return &Handler{s, rulesHandler, diagnoseHandler}
}

type formatter struct{ phrase.Formatter }

// Describe summarizes the logs. It computes the extremes of a recording's signals without storing their values.
func (h *Handler) Describe(ctx context.Context, details Details) (*answer.Info, error) {
	loadOptions := h.session.BuildLoadOptions()
	switch {
	case details.IncludeEvents: // any topic may hold commands
	case details.IncludeSignals:
		loadOptions.Depth = runlog.DepthExtents
	default:
		loadOptions.ShouldDecode = h.session.SelectTopics()
	}
	log, err := h.session.ReadLog(ctx, loadOptions)
	if err != nil {
		return nil, err
	}
	contents := logContents{log: log, source: log.FindLargestStream(), Details: details}
	spec, err := action.FindSpec(log, h.session.Project.Settings)
	if loadOptions.Depth == runlog.DepthValues {
		spec, err = h.session.FindAction(log)
	}
	if h.session.ModelKind == session.PolicyModel {
		spec, err = h.session.Saved.GetSettings().Action, nil
	}
	if err == nil {
		contents.source, err = spec.FindStream(log)
	}
	if err != nil {
		contents.source, contents.actionErr = log.FindLargestStream(), err
	} else if loadOptions.Depth == runlog.DepthValues {
		scope, err := spec.BuildScope(log, h.session.Project, false)
		if err != nil {
			return nil, err
		}
		contents.actions = policy.New(scope, nil, policy.Options{}).Actions
	}
	return formatter{Session: h.session, Spec: spec}.describeLog(contents), nil
}

// BuildProjectFile returns a commented project file for the logs, with paths relative to directory.
func (h *Handler) BuildProjectFile(ctx context.Context, directory string) ([]byte, error) {
	log, err := h.session.LoadLog(ctx)
	if err != nil {
		return nil, err
	}
	draft := projectDraft{log: log}
	for _, path := range h.session.LogPaths {
		if path != load.StdinPath {
			draft.logPaths = append(draft.logPaths, makeRelativePath(directory, path))
		}
	}
	draft.msgPaths = phrase.Map(h.session.Project.MsgPaths, func(path string) string { return makeRelativePath(directory, path) })
	f := formatter{Session: h.session, Settings: h.session.Project.Settings}
	model, err := h.rules.LoadModel(ctx)
	if notFound, ok := errors.AsType[*action.NotFoundError](err); ok {
		draft.actionCandidates = notFound.Candidates
	} else if err != nil {
		return nil, err
	} else if summary, err := h.rules.LoadSummary(ctx, model); err != nil {
		return nil, err
	} else {
		f.Formatter, draft.actions, draft.concepts = f.WithSteps(model.Spec, model.Scope.Steps), model.Actions, model.ListConcepts(summary)
	}
	if dataset, err := h.session.LoadDataset(ctx); err == nil && h.session.Project.Assumptions == nil {
		f.Steps = dataset.Scope.Steps
		if draft.learned, err = h.diagnose.LearnAssumptions(ctx, dataset); err != nil {
			return nil, err
		}
	}
	return []byte(f.formatProjectFile(draft)), nil
}

func makeRelativePath(directory, path string) string {
	from, _ := filepath.Abs(directory)
	to, _ := filepath.Abs(path)
	if relative, err := filepath.Rel(from, to); err == nil && !filepath.IsAbs(path) {
		return filepath.ToSlash(relative)
	}
	return filepath.ToSlash(to)
}

// Init writes a starter project file and returns its path, by default debrief.yaml. It never replaces a file.
func (h *Handler) Init(ctx context.Context, path string) (string, error) {
	path = cmp.Or(path, project.FileName)
	checkAbsent := func() error {
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s exists, and init never overwrites; give -o another name, or -o - to print it", path)
		}
		return nil
	}
	if err := checkAbsent(); err != nil {
		return "", err
	}
	text, err := h.BuildProjectFile(ctx, filepath.Dir(path))
	if err = errors.Join(err, checkAbsent()); err != nil {
		return "", err
	}
	return path, output.Write(ctx, path, func(out io.Writer) error {
		_, err := out.Write(text)
		return err
	})
}
