// Package tasks learns, shows, exports and applies task networks, and answers questions about a task's steps.
package tasks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/htn"
	"github.com/debrief-workbench/debrief/internal/action"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A Handler serves the queries and commands of task networks. It is safe for concurrent use.
type Handler struct {
	session           *session.Session
	saved             *savedNetworks // nil unless -m names a task network
	demonstrations    session.Lazy[*DemonstrationSet]
	procedureNetworks session.Lazy[[]*htn.Network]
	networksByEndStep session.LazyMap[int, *htn.Network] // each learned without the attempt that ends at that step
}

// New returns the handler for s.
func New(s *session.Session) *Handler {
	h := &Handler{session: s}
	if saved, ok := s.Saved.(*savedNetworks); ok {
		h.saved = saved
		saved.renameOnce.Do(func() { h.renameSubtasks(saved.Networks) })
	}
	return h
}

// ListSavedTaskSteps returns the task steps of the saved networks, if there are any.
func (h *Handler) ListSavedTaskSteps() []string {
	if h.saved == nil {
		return nil
	}
	return slices.Concat(phrase.Map(h.saved.Networks, func(network *htn.Network) []string { return network.Root.ListSteps() })...)
}

// hasFixedModel reports whether -m names a model other than an activity or skill model, so that no network is learned from the logs.
func (h *Handler) hasFixedModel() bool {
	return h.session.ModelKind != session.NoModel && !h.session.ModelKind.IsLabeler()
}

// A Formatter describes task networks, and attempts at a task.
type Formatter struct {
	phrase.Formatter
	taskColumn *runlog.Column // set if the logs have several tasks
}

// newFormatter returns a formatter whose checks list the steps of d.
func (h *Handler) newFormatter(d *DemonstrationSet) Formatter {
	f := Formatter{Formatter: phrase.NewFormatter(h.session).WithSteps(d.spec, d.scope.Steps)}
	if len(d.Corpora) > 1 {
		f.taskColumn = d.taskColumn
	}
	return f
}

// loadTrainingFormatter returns a formatter for the demonstrations that the networks were learned from. With saved
// networks its check commands have the placeholder LOG..., because the training logs are not available.
func (h *Handler) loadTrainingFormatter(ctx context.Context) (Formatter, error) {
	if h.saved != nil {
		f := phrase.NewFormatter(h.session.WithLogs(nil))
		f.Spec, f.ActionColumn = h.saved.Action, h.saved.ActionColumn
		return Formatter{Formatter: f}, nil
	}
	d, err := h.loadDemonstrations(ctx)
	if err != nil {
		return Formatter{}, err
	}
	return h.newFormatter(d), nil
}

// A DemonstrationSet is a log's runs as step sequences, with one corpus for each task.
type DemonstrationSet struct {
	spec       action.Spec
	scope      *expr.Scope
	taskColumn *runlog.Column // nil if the logs have none
	Corpora    []*htn.Corpus
}

func (h *Handler) loadDemonstrations(ctx context.Context) (*DemonstrationSet, error) {
	return h.demonstrations.Load(ctx, func(ctx context.Context) (*DemonstrationSet, error) {
		log, err := h.session.LoadLog(ctx)
		if err != nil {
			return nil, err
		}
		spec, scope, err := h.session.LabelSteps(log, h.saved != nil)
		if err != nil {
			return nil, err
		}
		return h.BuildDemonstrations(spec, scope)
	})
}

// BuildDemonstrations splits the labeled steps of scope by run and task.
func (h *Handler) BuildDemonstrations(spec action.Spec, scope *expr.Scope) (*DemonstrationSet, error) {
	d, columnName := &DemonstrationSet{spec: spec, scope: scope}, h.session.Project.Columns.Task
	for _, signal := range scope.Steps.Signals() {
		isDefaultColumn := columnName == "" && slices.Contains([]string{"task", "taskname"}, words.Normalize(signal.Name)) && signal.Name != spec.Signal
		if d.taskColumn == nil && (isDefaultColumn || columnName != "" && strings.EqualFold(signal.Name, columnName)) {
			d.taskColumn = scope.Steps.GetColumn(signal.Name)
		}
	}
	if columnName != "" && d.taskColumn == nil && (h.saved == nil || h.session.Options.TaskColumn != "") {
		names := phrase.Map(scope.Steps.Signals(), func(signal runlog.Signal) string { return signal.Name })
		return nil, fmt.Errorf("there is no task column %q; %s", columnName, words.FormatSuggestion(columnName, names))
	}
	d.Corpora = htn.ExtractDemonstrations(scope.Steps, d.taskColumn)
	return d, nil
}

// loadCorpora returns the demonstrations, and their corpora for options.Task.
func (h *Handler) loadCorpora(ctx context.Context, options Options) (*DemonstrationSet, []*htn.Corpus, error) {
	d, err := h.loadDemonstrations(ctx)
	if err != nil {
		return nil, nil, err
	}
	corpora, err := filterByTask(d.Corpora, options.Task, getCorpusTask)
	return d, corpora, err
}
