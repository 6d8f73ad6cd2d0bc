package htn

import (
	"errors"
	"fmt"
	"slices"

	"github.com/debrief-workbench/debrief/htn/taskgraph"
)

// findSubgoals returns nil above maxStateCount states; the bottlenecks of such a graph are between the root's stages.
func findSubgoals(e *traceStats) (subgoals []Subgoal) {
	const maxStateCount = 500
	graph, err := taskgraph.NewTaskGraph(e.names, e.traces, maxStateCount)
	if err != nil {
		return nil
	}
	for _, steps := range graph.ListSubgoals() {
		subgoals = append(subgoals, Subgoal{steps})
	}
	return subgoals
}

// BuildTaskGraph returns the graph of the states that the runs of c pass through.
func (c *Corpus) BuildTaskGraph() (*taskgraph.TaskGraph, error) {
	runs := c.listNonEmptyRuns()
	if len(runs) == 0 {
		return nil, ErrNoSteps
	}
	return taskgraph.NewTaskGraph(c.Labels, mapSlice(runs, func(run Run) trace { return run.Steps }), taskgraph.MaxStates)
}

func buildPublishedTree(net *Network, e *traceStats, runs []Run) error {
	const hint = "leave out --paper"
	if step := slices.IndexFunc(e.repeatCounts, func(n int) bool { return n > 0 }); step >= 0 {
		return fmt.Errorf("%s is repeated, and the published construction has no repeats; %s", e.names[step], hint)
	}
	graph, err := taskgraph.NewTaskGraph(e.names, e.traces, taskgraph.MaxStates)
	if err != nil {
		return fmt.Errorf("%w; %s", err, hint)
	}
	builder := &treeBuilder{traceStats: e}
	builder.poset = builder.learnPrecedence()
	net.Root = builder.convertTasks(graph.BuildConjugate().Contract())
	if _, rejected := net.partitionRuns(e, runs, 0); rejected != nil {
		return errors.New("the published construction gives a network that run " + rejected[0].ID + " does not fit; " + hint)
	}
	return nil
}

// convertTasks converts the result of contraction to a node, which is a Partial if several tasks remain.
func (c *treeBuilder) convertTasks(tasks []*taskgraph.Task) *Node {
	if len(tasks) == 1 {
		return c.convertTask(tasks[0])
	}
	// Sorting by the number of predecessors gives a topological order.
	computeRank := func(t *taskgraph.Task) int {
		return slices.Min(mapSlice(t.ListSteps(), func(step int) int { return int(c.predecessors[step].Count()) }))
	}
	slices.SortStableFunc(tasks, func(a, b *taskgraph.Task) int { return computeRank(a) - computeRank(b) })
	n := c.convertTask(&taskgraph.Task{Parts: tasks})
	sets := mapSlice(tasks, (*taskgraph.Task).ListSteps)
	n.Kind = Partial
	c.setPartialOrder(n, sets, func(i, j int) bool {
		return !slices.ContainsFunc(sets[i], func(a int) bool { return slices.ContainsFunc(sets[j], func(b int) bool { return !c.precedes(a, b) }) })
	})
	return n
}

func (c *treeBuilder) convertTask(t *taskgraph.Task) *Node {
	if t.Parts == nil {
		return c.buildNode(t.ListSteps())
	}
	n := &Node{Kind: Sequence, RunCount: c.countTraces(t.ListSteps())}
	if t.IsClique {
		n.Kind = AnyOrder
	}
	for _, inner := range t.Parts {
		part := c.convertTask(inner)
		part.IsOptional = part.RunCount < n.RunCount
		n.Parts = append(n.Parts, part)
	}
	return n
}
