package htn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/internal/words"
)

const (
	// MaxSteps limits the distinct steps of a task, and maxCellCount limits steps times demonstrations.
	MaxSteps     = 1000
	maxCellCount = 50_000_000
	// DefaultTolerance treats a deviation in one demonstration out of fifty as a mistake.
	DefaultTolerance = 0.02
)

var ErrNoSteps = errors.New("no run has any step")

type Options struct {
	// Tolerance is the fraction of demonstrations that may violate a constraint. Those are listed in FaultyRuns.
	Tolerance float64
	// UsePublishedMethod selects the construction in package taskgraph, which has no choices, loops or faulty runs.
	UsePublishedMethod bool
}

// Learn returns the network of a task. It ignores empty runs, and does not depend on the order of the runs.
func Learn(ctx context.Context, c *Corpus, options Options) (*Network, error) {
	runs := c.listNonEmptyRuns()
	switch stepCount := len(c.listUsedLabels(runs)); {
	case stepCount == 0:
		return nil, ErrNoSteps
	case stepCount > MaxSteps:
		return nil, fmt.Errorf("there are %s, and a task may have %s; if the actions hold ids or free text, name a coarser column with --action-column",
			words.FormatCount(stepCount, "different step"), words.FormatInt(MaxSteps))
	case stepCount*len(runs) > maxCellCount:
		return nil, fmt.Errorf("%s times %s exceeds the limit of %s; learn from fewer runs",
			words.FormatCount(len(runs), "run"), words.FormatCount(stepCount, "step"), words.FormatInt(maxCellCount))
	}
	// A canonical order keeps early exits independent of the input order.
	slices.SortStableFunc(runs, func(a, b Run) int { return cmp.Compare(a.ID, b.ID) })
	var split Network
	if !options.UsePublishedMethod {
		split.InstanceCounts = c.countInstances(runs)
		c = split.numberCorpusInstances(&Corpus{Task: c.Task, Labels: c.Labels, Runs: runs})
		runs = c.Runs
	}
	net, e, err := c.learnTree(ctx, runs, options)
	if err != nil {
		return nil, err
	}
	net.InstanceCounts = split.InstanceCounts
	net.Subgoals = findSubgoals(e)
	net.assignNames()
	return net, nil
}

func (c *Corpus) learnTree(ctx context.Context, runs []Run, options Options) (*Network, *traceStats, error) {
	if options.UsePublishedMethod {
		net, e := c.countSteps(runs)
		return net, e, buildPublishedTree(net, e, runs)
	}
	// If more runs than this violate some constraint, the constraints are wrong: retry with half the tolerance.
	maxFaultyCount := max(1, int(max(0.1, 3*options.Tolerance)*float64(len(runs))))
	for budget := violationBudget(options.Tolerance*float64(len(runs)) + 0.25); ; budget /= 2 {
		retained, faulty := runs, []Run(nil)
		for iteration := 0; len(faulty) <= maxFaultyCount && len(retained) > 0; iteration++ {
			if err := ctx.Err(); err != nil {
				return nil, nil, err
			}
			const maxTolerantIterations = 3
			allowed := budget
			if iteration >= maxTolerantIterations {
				allowed = 0
			}
			net, e := c.countSteps(retained)
			net.Root = buildTree(e, allowed)
			accepted, rejected := net.partitionRuns(e, retained, allowed)
			if rejected == nil || allowed == 0 {
				net.FaultyRuns = net.describeFaultyRuns(c, append(faulty, rejected...))
				return net, e, nil
			}
			retained, faulty = accepted, append(faulty, rejected...)
		}
	}
}

func (c *Corpus) listUsedLabels(runs []Run) (names []string) {
	isUsed := make([]bool, len(c.Labels))
	for _, run := range runs {
		for _, step := range run.Steps {
			if !isUsed[step] {
				isUsed[step] = true
				names = append(names, c.Labels[step])
			}
		}
	}
	slices.Sort(names)
	return names
}

// countSteps returns a network with its step statistics and no Root.
func (c *Corpus) countSteps(runs []Run) (*Network, *traceStats) {
	names := c.listUsedLabels(runs)
	net := &Network{Task: c.Task, RunCount: len(runs), Steps: mapSlice(names, func(name string) StepStats { return StepStats{Name: name} })}
	codes := mapSlice(c.Labels, net.findStepIndex)
	traces := parallel.Map(runs, func(run Run) trace { return translateSteps(run.Steps, codes) })
	e := computeTraceStats(names, traces)
	totalDurations, durationCounts := make([]time.Duration, len(names)), make([]int, len(names))
	for t, steps := range traces {
		net.Steps[steps[0]].FirstCount++
		net.Steps[steps[len(steps)-1]].LastCount++
		for i, d := range runs[t].Durations {
			totalDurations[steps[i]] += d
			durationCounts[steps[i]]++
		}
	}
	for i := range net.Steps {
		stats := &net.Steps[i]
		stats.RunCount = int(e.stepTraces[i].Count())
		stats.PrecedenceCounts, stats.SuccessorCounts = e.precedenceCounts[i], e.successorCounts[i]
		stats.MeanSeconds = math.Round(totalDurations[i].Seconds()/float64(max(1, durationCounts[i]))*1e6) / 1e6
	}
	return net, e
}

func translateSteps(steps, codes []int32) trace {
	return mapSlice(steps, func(step int32) int32 { return codes[step] })
}

// partitionRuns rejects the runs that violate a constraint, or that contain an optional step that is an outlier.
func (net *Network) partitionRuns(e *traceStats, runs []Run, allowed violationBudget) (accepted, rejected []Run) {
	outlierRuns := e.collectTraces(nil)
	for node := range net.Root.All() {
		for _, part := range node.Parts {
			if part.IsOptional && part.RunCount <= allowed.getOutlierLimit(node.RunCount) {
				for _, step := range part.ListSteps() {
					outlierRuns.InPlaceUnion(e.stepTraces[net.findStepIndex(step)])
				}
			}
		}
	}
	for t, isAccepted := range net.acceptEach(e.traces) {
		if isAccepted && !outlierRuns.Test(uint(t)) {
			accepted = append(accepted, runs[t])
		} else {
			rejected = append(rejected, runs[t])
		}
	}
	return accepted, rejected
}

func (net *Network) describeFaultyRuns(c *Corpus, runs []Run) (faulty []FaultyRun) {
	for _, run := range runs {
		if violations := net.Check(c.DecodeSteps(run)); violations != nil {
			faulty = append(faulty, FaultyRun{run.ID, violations[0]})
		}
	}
	slices.SortStableFunc(faulty, func(a, b FaultyRun) int { return cmp.Compare(a.Run, b.Run) })
	return faulty
}
