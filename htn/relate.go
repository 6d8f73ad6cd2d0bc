package htn

import "slices"

type Relation struct {
	// CommonAncestor is the smallest subtask that contains both.
	CommonAncestor *Node
	// IsOrdered is true if the first must start before the second, and IsReversed for the opposite.
	IsOrdered, IsReversed bool
	// IsInLoop is true if a loop contains both, so that their order holds only within an iteration.
	IsInLoop bool
	// Support is Network.CountSupport of First and Second, the steps that represent the two nodes.
	Support       Proportion
	First, Second string
	// EnablingFacts are the effects of the earlier of two ordered nodes that are preconditions of the later.
	EnablingFacts []Fact
}

// Relate returns the relation of two nodes, neither of which may contain the other.
func (net *Network) Relate(first, second *Node) Relation {
	relation := Relation{First: net.findTypicalFirstStep(first), Second: net.findTypicalFirstStep(second)}
	tree := net.compileTree()
	firstPath, secondPath := tree.paths[net.findStepIndex(relation.First)], tree.paths[net.findStepIndex(relation.Second)]
	depth := 1
	for firstPath[depth] == secondPath[depth] {
		depth++
	}
	branch := tree.nodes[firstPath[depth]]
	relation.CommonAncestor = tree.nodes[branch.parent].Node
	relation.Support = net.CountSupport(relation.First, relation.Second)
	relation.IsOrdered, relation.IsReversed = slices.Contains(branch.successors, secondPath[depth]), slices.Contains(branch.predecessors, secondPath[depth])
	relation.IsInLoop = slices.ContainsFunc(firstPath[:depth], func(node int) bool { return tree.nodes[node].Kind == Loop })
	if relation.IsReversed {
		first, second = second, first
	}
	for _, effect := range first.Effects {
		if (relation.IsOrdered || relation.IsReversed) && slices.ContainsFunc(second.Preconditions, effect.IsSameCondition) {
			relation.EnablingFacts = append(relation.EnablingFacts, effect)
		}
	}
	return relation
}

func (net *Network) findTypicalFirstStep(n *Node) string {
	return slices.MaxFunc(n.listBoundarySteps(0), func(a, b string) int { return net.CountRunsWithStep(a).Count - net.CountRunsWithStep(b).Count })
}

// NeighborSteps classifies the steps outside a node by their order relative to it.
type NeighborSteps struct {
	// Predecessors are ordered directly before it. UnorderedSteps may occur on either side.
	Predecessors   []Ordering
	UnorderedSteps []string
	// CanStartRun is true if a run may start with it, and StartFrequency counts the demonstrations that did.
	CanStartRun    bool
	StartFrequency Proportion
}

func (net *Network) FindNeighbors(n *Node) NeighborSteps {
	nodeSteps, neighbors := n.ListSteps(), NeighborSteps{StartFrequency: Proportion{Total: net.RunCount}}
	for _, o := range net.ListOrderings() {
		if slices.Contains(nodeSteps, o.After) && !slices.Contains(nodeSteps, o.Before) {
			neighbors.Predecessors = append(neighbors.Predecessors, o)
		}
	}
	for other := range net.Root.All() {
		if other.Kind == Step && !slices.Contains(nodeSteps, other.Name) {
			if relation := net.Relate(n, other); !relation.IsOrdered && !relation.IsReversed && relation.CommonAncestor.Kind != Choice {
				neighbors.UnorderedSteps = append(neighbors.UnorderedSteps, other.Name)
			}
		}
	}
	for _, o := range net.PredictProgress(nil).Next {
		if slices.Contains(nodeSteps, o.Step) {
			neighbors.CanStartRun = true
			neighbors.StartFrequency.Count += o.Frequency.Count
		}
	}
	return neighbors
}

// ListSuccessors lists the outside steps that directly followed n, by descending frequency, and counts the runs that ended there.
func (net *Network) ListSuccessors(n *Node) (successors []NextStep, endFrequency Proportion) {
	var nodeSteps []string
	for _, instance := range net.listInstances(n) {
		nodeSteps = append(nodeSteps, instance.ListSteps()...)
	}
	counts := make([]int, len(net.Steps))
	for _, step := range nodeSteps {
		stats := net.Steps[net.findStepIndex(step)]
		endFrequency.Count += stats.LastCount
		endFrequency.Total += stats.LastCount
		for next, count := range stats.SuccessorCounts {
			if n.Kind == Step || !slices.Contains(nodeSteps, net.Steps[next].Name) {
				counts[next] += int(count)
				endFrequency.Total += int(count)
			}
		}
	}
	for next, count := range counts {
		if stats := net.Steps[next]; count > 0 {
			successors = append(successors, NextStep{stats.Name, float64(count) / float64(endFrequency.Total), Proportion{Count: count, Total: endFrequency.Total}, stats.MeanSeconds})
		}
	}
	slices.SortStableFunc(successors, func(a, b NextStep) int { return b.Frequency.Count - a.Frequency.Count })
	return successors, endFrequency
}
