package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/htn"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
)

// An Attempt is one run of a task, with the network that it is checked against.
type Attempt struct {
	Network *htn.Network // nil if its task has none
	Corpus  *htn.Corpus
	Run     htn.Run
	// isPartial is set if the run continued after these steps.
	isPartial  bool
	Violations []htn.Violation
}

// GetViolationRow returns the log row of violation, or -1 if the run has no logged steps.
func (a Attempt) GetViolationRow(violation htn.Violation) int {
	if violation.Position < len(a.Run.StartRows) {
		return int(a.Run.StartRows[violation.Position])
	} else if len(a.Run.StartRows) == 0 {
		return -1
	}
	return a.Run.EndRow - 1
}

func (a Attempt) getLastStep() string { return a.Corpus.Labels[a.Run.Steps[len(a.Run.Steps)-1]] }

// listDoneSteps returns the steps taken, named as in the network, which numbers repeated steps.
func (a Attempt) listDoneSteps() []string {
	return a.Network.NumberInstances(a.Corpus.DecodeSteps(a.Run))
}

// listSkipped returns the prerequisites that a omitted, as opposed to reordered.
func (a Attempt) listSkipped() (skipped []htn.Prerequisite) {
	for _, violation := range a.Violations {
		if violation.OtherStep == "" {
			skipped = append(skipped, violation.Missing...)
		}
	}
	return skipped
}

// Check tests each run, or the one with runID, against its task's saved network, or else against one learned from all runs.
func (h *Handler) Check(ctx context.Context, options Options, runID string, all bool) (*answer.Conformance, error) {
	networks, err := h.LoadNetworks(ctx, options)
	if err != nil {
		return nil, err
	}
	d, err := h.loadDemonstrations(ctx)
	if err != nil {
		return nil, err
	}
	steps := d.scope.Steps
	if steps.Len() == 0 {
		return nil, errors.New("the logs have no steps; check them with `debrief info`")
	} else if runID, err = session.ResolveRunID(steps.Log, runID); err != nil {
		return nil, err
	}
	var attempts []Attempt
	for _, c := range d.Corpora {
		network, err := findNetwork(networks, c)
		if err != nil {
			return nil, err
		}
		for _, run := range c.Runs {
			if (runID == "" || run.ID == runID) && (network != nil || options.Task == "") {
				attempts = append(attempts, Attempt{Network: network, Corpus: c, Run: run})
			}
		}
	}
	if attempts == nil {
		return nil, fmt.Errorf("no selected run has the task %s; leave out --task or --run", options.Task)
	}
	parallel.For(len(attempts), func(i int) {
		if a := &attempts[i]; a.Network != nil && ctx.Err() == nil {
			a.Violations = a.Network.Check(a.Corpus.DecodeSteps(a.Run))
		}
	})
	slices.SortStableFunc(attempts, func(a, b Attempt) int { return cmp.Compare(a.Run.EndRow, b.Run.EndRow) })
	f := h.newFormatter(d)
	f.All = all
	return f.describeConformity(attempts, h.saved == nil), ctx.Err()
}

// A Position is a point in a task: after the steps in Done or, if Done is nil, at a time of a logged run.
// The default is the end of the last run.
type Position struct {
	Done    []string
	Run, At string
}

// ListNextSteps reports the steps that are allowed at position, and the remaining work.
func (h *Handler) ListNextSteps(ctx context.Context, options Options, position Position) (*answer.Answer, error) {
	f, a, err := h.loadAttempt(ctx, options, position)
	if err != nil {
		return nil, err
	}
	return f.describeNext(a, a.Network.PredictProgress(a.Corpus.DecodeSteps(a.Run))), nil
}

// ShowProgress draws the network of the task in progress at position, marks each step, and states what comes next.
// The network is the saved one, or is learned from the other runs. isRunOver adds the steps that the run never took.
func (h *Handler) ShowProgress(ctx context.Context, position Position, isRunOver bool) (answer.Blocks, error) {
	d, err := h.loadDemonstrations(ctx)
	if err != nil {
		return nil, err
	}
	a, err := h.findLoggedAttempt(d, Options{}, position)
	if err != nil { // before the run's first step, all of its task remains
		position.At = ""
		if a, err = h.findLoggedAttempt(d, Options{}, position); err != nil {
			return nil, err
		}
		a.Run.Steps, a.Run.StartRows, a.isPartial = nil, nil, true
	}
	a.Network, err = h.networksByEndStep.Load(ctx, a.Run.EndRow, func(ctx context.Context) (*htn.Network, error) {
		_, heldOut, err := h.loadAttempt(ctx, Options{}, position)
		return heldOut.Network, err
	})
	if err != nil {
		return nil, err
	}
	done := a.Corpus.DecodeSteps(a.Run)
	progress := a.Network.PredictProgress(done)
	a.Violations = progress.Violations
	if !a.isPartial && isRunOver {
		a.Violations = slices.Concat(a.Violations, a.Network.Check(done))
	}
	return h.newFormatter(d).drawProgress(a, progress), nil
}

// loadAttempt returns the steps taken up to position, with their network. That is learned without the run, which may be unfinished.
func (h *Handler) loadAttempt(ctx context.Context, options Options, position Position) (f Formatter, a Attempt, err error) {
	if position.Done != nil || len(h.session.LogPaths) == 0 {
		return h.buildHypotheticalAttempt(ctx, options, position)
	}
	d, err := h.loadDemonstrations(ctx)
	if err != nil {
		return f, a, err
	}
	if a, err = h.findLoggedAttempt(d, options, position); err != nil {
		return f, a, err
	}
	var networks []*htn.Network
	if h.hasFixedModel() {
		networks, err = h.LoadNetworks(ctx, options)
	} else {
		trainingCorpus := *a.Corpus
		trainingCorpus.Runs = slices.DeleteFunc(slices.Clone(trainingCorpus.Runs), func(r htn.Run) bool { return r.EndRow == a.Run.EndRow || len(r.Steps) == 0 })
		if len(trainingCorpus.Runs) == 0 {
			return f, a, fmt.Errorf("run %s is the only run of its task, so there is none to learn the network from; add the logs of other runs, or give -m a network from `debrief htn learn`", a.Run.ID)
		}
		networks, err = h.learnNetworks(ctx, d, []*htn.Corpus{&trainingCorpus}, options)
	}
	if err != nil {
		return f, a, err
	}
	a.Network, err = findNetwork(networks, a.Corpus)
	if err == nil && a.Network == nil {
		err = fmt.Errorf("%s has no network for the task %s; learn one with `debrief htn learn`", h.session.Options.Model, a.Corpus.Task)
	}
	return h.newFormatter(d), a, err
}

func (h *Handler) findLoggedAttempt(d *DemonstrationSet, options Options, position Position) (a Attempt, err error) {
	from, to, err := session.SelectSteps(d.scope.Steps, position.Run, position.At, h.session.Options.Zone)
	if err != nil {
		return a, err
	}
	corpora := d.Corpora
	if d.taskColumn != nil {
		if corpora, err = filterByTask(corpora, options.Task, getCorpusTask); err != nil {
			return a, err
		}
	}
	for _, c := range corpora {
		for _, run := range c.Runs {
			if len(run.StartRows) > 0 && int(run.StartRows[0]) < to && run.EndRow > max(from, a.Run.EndRow) {
				a.Corpus, a.Run = c, run
			}
		}
	}
	if a.Corpus == nil {
		return a, errors.New("no step of the task had been taken by that time; select a later time with --run and --at, or ask `debrief htn next --done ''`")
	}
	startedCount, _ := slices.BinarySearch(a.Run.StartRows, int32(to))
	a.isPartial = startedCount < len(a.Run.Steps)
	a.Run.Steps, a.Run.StartRows = a.Run.Steps[:startedCount], a.Run.StartRows[:startedCount]
	return a, nil
}

func (h *Handler) buildHypotheticalAttempt(ctx context.Context, options Options, position Position) (f Formatter, a Attempt, err error) {
	if position.Run != "" || position.At != "" {
		return f, a, session.UsageError("--run and --at select a time in the logs; give the logs, and leave out --done")
	}
	networks, err := h.LoadNetworks(ctx, options)
	if err != nil {
		return f, a, err
	}
	if a.Network, err = requireSingleTask(networks, getNetworkTask); err != nil {
		return f, a, err
	}
	stepNames := a.Network.Root.ListSteps()
	var done []string
	for _, name := range position.Done {
		i := findName(stepNames, name)
		if i < 0 {
			return f, a, session.UsageError(fmt.Sprintf("no demonstration has the step %q; %s", name, words.FormatSuggestion(name, stepNames)))
		}
		done = append(done, stepNames[i])
	}
	a.Corpus = htn.NewCorpus(map[string][]string{"": done})
	a.Run = a.Corpus.Runs[0]
	f, err = h.loadTrainingFormatter(ctx)
	return f, a, err
}
