package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"al.essio.dev/pkg/shellescape"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/htn"
	"github.com/debrief-workbench/debrief/internal/modelfile"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
)

// Options selects a task and the learning parameters. The zero value is the default.
type Options struct {
	// Task selects one task if the logs or the model have several.
	Task string
	// Tolerance is the fraction of demonstrations that may violate a constraint. nil means htn.DefaultTolerance.
	Tolerance   *float64
	IsPublished bool
}

func (options Options) buildLearnOptions() (htn.Options, error) {
	const maxTolerance = 0.1
	tolerance := *cmp.Or(options.Tolerance, new(htn.DefaultTolerance))
	if !(tolerance >= 0 && tolerance <= maxTolerance) {
		return htn.Options{}, session.UsageError(fmt.Sprintf("--tolerance is %v, expected a fraction from 0 to %v, such as 0.05", tolerance, maxTolerance))
	}
	return htn.Options{Tolerance: tolerance, UsePublishedMethod: options.IsPublished}, nil
}

// savedNetworks is the content of a task network's file.
type savedNetworks struct {
	session.ModelSettings
	Networks   []*htn.Network `json:"networks"`
	renameOnce sync.Once      // several handlers may share the networks
}

var networkFile = modelfile.Format[savedNetworks]{Kind: "task network", Version: 1, SaveCommand: "debrief htn learn"}

// ModelFormat is the format of saved task networks.
var ModelFormat = session.ModelFormat{Matches: networkFile.MatchesFile, Read: func(path string) (session.SavedModel, error) { return readNetworks(path) }}

func readNetworks(path string) (*savedNetworks, error) {
	saved, err := networkFile.Read(path)
	if err != nil {
		return nil, err
	}
	err = errors.Join(saved.Settings.Validate(), saved.Action.Validate())
	if len(saved.Networks) == 0 {
		err = errors.New("networks is empty, expected at least one")
	}
	for i := 0; err == nil && i < len(saved.Networks); i++ {
		err = saved.Networks[i].Validate()
	}
	if err != nil {
		return nil, networkFile.WrapContentError(path, err)
	}
	return saved, nil
}

func getNetworkTask(network *htn.Network) string { return network.Task }

// filterByTask returns the item of the named task, or all items if name is empty.
func filterByTask[T any](items []T, name string, getTask func(T) string) ([]T, error) {
	taskNames := phrase.Map(items, getTask)
	if name == "" {
		return items, nil
	} else if i := findName(taskNames, name); i >= 0 {
		return items[i : i+1], nil
	} else if slices.Equal(taskNames, []string{""}) {
		return nil, session.UsageError("the tasks have no names; leave out --task, or name the column of tasks with --task-column")
	}
	return nil, session.UsageError(fmt.Sprintf("there is no task %q; %s", name, words.FormatSuggestion(name, taskNames)))
}

// findName returns the index of name in names, or -1. Without an exact match, it ignores case and separators.
func findName(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return words.Normalize(other) == words.Normalize(name) })
}

func getCorpusTask(c *htn.Corpus) string { return c.Task }

func requireSingleTask[T any](items []T, getTask func(T) string) (T, error) {
	if len(items) == 1 {
		return items[0], nil
	}
	names := phrase.Map(items, getTask)
	return items[0], session.UsageError(fmt.Sprintf("expected one task, found %d (%s); pick one, as in --task %s",
		len(names), words.FormatTruncatedList(names, 4), shellescape.Quote(names[len(names)-1])))
}

// findNetwork returns the network for the task of c, or nil. If either side names no task, there must be only one network.
func findNetwork(networks []*htn.Network, c *htn.Corpus) (*htn.Network, error) {
	if i := slices.IndexFunc(networks, func(network *htn.Network) bool { return network.Task == c.Task }); i >= 0 {
		return networks[i], nil
	} else if c.Task == "" || len(networks) == 1 && networks[0].Task == "" {
		return requireSingleTask(networks, getNetworkTask)
	}
	return nil, nil
}

// LoadNetworks returns the task networks of the saved model, or else learns them from the logs.
func (h *Handler) LoadNetworks(ctx context.Context, options Options) ([]*htn.Network, error) {
	if h.hasFixedModel() {
		if h.saved == nil {
			_, err := readNetworks(h.session.Options.Model) // its error names the file's actual kind
			return nil, err
		} else if options.IsPublished || options.Tolerance != nil {
			return nil, session.UsageError("a saved network cannot be learned again; leave out -m, or --paper and --tolerance")
		}
		return filterByTask(h.saved.Networks, options.Task, getNetworkTask)
	}
	if _, err := options.buildLearnOptions(); err != nil {
		return nil, err
	}
	d, corpora, err := h.loadCorpora(ctx, options)
	if err != nil {
		return nil, err
	}
	return h.learnNetworks(ctx, d, corpora, options)
}

func (h *Handler) learnNetworks(ctx context.Context, d *DemonstrationSet, corpora []*htn.Corpus, options Options) (networks []*htn.Network, err error) {
	learnOptions, err := options.buildLearnOptions()
	if err != nil {
		return nil, err
	}
	h.session.ReportStage("learning the task")
	vocabulary, err := h.buildStateVocabulary(d)
	if err != nil {
		return nil, err
	}
	for _, c := range corpora {
		network, err := htn.Learn(ctx, c, learnOptions)
		if errors.Is(err, htn.ErrNoSteps) {
			continue
		} else if err == nil {
			err = network.LearnConditions(ctx, c, vocabulary)
		}
		if err != nil && c.Task != "" {
			return nil, fmt.Errorf("task %s: %w", c.Task, err)
		} else if err != nil {
			return nil, err
		}
		networks = append(networks, network)
	}
	if networks == nil {
		return nil, fmt.Errorf("%s has no values, so there are no steps to learn from; check the log with `debrief info`, or name another signal with --action-column", d.spec.Signal)
	}
	if len(corpora) == len(d.Corpora) {
		h.warnAboutUnknownSubtasks(networks)
	}
	h.renameSubtasks(networks)
	return networks, nil
}

// buildStateVocabulary returns the terms for preconditions and effects. It excludes the task column.
func (h *Handler) buildStateVocabulary(d *DemonstrationSet) (*concepts.Vocabulary, error) {
	conceptNames, err := h.session.ValidateConcepts(d.scope)
	if err != nil {
		return nil, err
	}
	isIgnored := project.NewMatcher(h.session.Project.IgnorePatterns)
	return concepts.NewVocabulary(d.scope, concepts.Settings{Declared: conceptNames, IsActionSignal: d.spec.MatchActionSignals(d.scope), Seed: h.session.Seed,
		IsIgnored: func(signal string) bool {
			return isIgnored(signal) || d.taskColumn != nil && signal == d.taskColumn.Name
		}}), nil
}

// renameSubtasks looks up every subtask before it renames any, because a new name may equal another subtask's old name.
func (h *Handler) renameSubtasks(networks []*htn.Network) {
	for _, network := range networks {
		nodes := phrase.Map(h.session.Project.Subtasks, func(subtask project.Subtask) *htn.Node { return network.FindSubtask(subtask.Name) })
		for i, n := range nodes {
			if n != nil {
				n.Rename(h.session.Project.Subtasks[i].Phrase)
			}
		}
	}
}

func listSubtaskNames(networks []*htn.Network) (names []string) {
	for _, network := range networks {
		for n := range network.Root.All() {
			if n.Kind != htn.Step {
				names = append(names, n.Name)
			}
		}
	}
	return names
}

func (h *Handler) warnAboutUnknownSubtasks(networks []*htn.Network) {
	names := listSubtaskNames(networks)
	for _, subtask := range h.session.Project.Subtasks {
		if !slices.ContainsFunc(networks, func(network *htn.Network) bool { return network.FindSubtask(subtask.Name) != nil }) {
			h.session.Warn(fmt.Sprintf("%s renames the subtask %q, which was not found; %s", h.session.Project.Path, subtask.Name, words.FormatSuggestion(subtask.Name, names)))
		}
	}
}

// Show describes the task networks. all adds each step's preconditions and effects, and removes the limits on lists.
func (h *Handler) Show(ctx context.Context, options Options, all bool) (*answer.Networks, error) {
	networks, err := h.LoadNetworks(ctx, options)
	if err != nil {
		return nil, err
	}
	f, err := h.loadTrainingFormatter(ctx)
	f.All = all
	return f.describeNetworks(networks), err
}

// Learn saves a network for each task at path, and describes them.
func (h *Handler) Learn(ctx context.Context, options Options, path string) (*answer.Networks, error) {
	if err := networkFile.CheckTarget(path); err != nil {
		return nil, err
	}
	networks, err := h.LoadNetworks(ctx, options)
	if err != nil {
		return nil, err
	}
	f, err := h.loadTrainingFormatter(ctx)
	if err != nil {
		return nil, err
	}
	saved := &savedNetworks{Settings: h.session.Project.Settings, Action: f.Spec, ActionColumn: f.ActionColumn, Networks: networks}
	return f.describeNetworks(networks), networkFile.Write(ctx, path, saved)
}

// ShowProcedures is Show for the networks that are procedures. It returns nil if the logs have only reactive, repeating actions.
func (h *Handler) ShowProcedures(ctx context.Context, all bool) (*answer.Networks, error) {
	if h.saved != nil {
		return h.Show(ctx, Options{}, all)
	}
	d, err := h.loadDemonstrations(ctx)
	if err != nil {
		return nil, err
	}
	procedures := slices.DeleteFunc(slices.Clone(d.Corpora), func(c *htn.Corpus) bool {
		network, err := htn.Learn(ctx, c, htn.Options{Tolerance: htn.DefaultTolerance})
		return err != nil || !network.IsProcedure()
	})
	if len(procedures) == 0 {
		return nil, ctx.Err()
	}
	networks, err := h.learnNetworks(ctx, d, procedures, Options{})
	if err != nil {
		return nil, err
	}
	f := h.newFormatter(d)
	f.All = all
	return f.describeNetworks(networks), nil
}
