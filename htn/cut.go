package htn

import (
	"cmp"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/debrief-workbench/debrief/internal/numeric"
)

// A treeBuilder builds the tree of some traces by recursively partitioning their steps.
type treeBuilder struct {
	*traceStats
	poset
	budget violationBudget
}

// A violationBudget is the number of traces that may violate a constraint.
type violationBudget int

// getViolationLimit returns how many of trialCount trials may be mistakes. It is 0 in a rare branch.
func (b violationBudget) getViolationLimit(trialCount int) int { return min(int(b), trialCount/10) }

// getOutlierLimit is getViolationLimit for extra steps, which are a valid variant once they occur three times.
func (b violationBudget) getOutlierLimit(trialCount int) int {
	return min(b.getViolationLimit(trialCount/2), 2)
}

// buildTree returns the tree of e.traces, in which each of e.names must occur.
func buildTree(e *traceStats, budget violationBudget) *Node {
	c := &treeBuilder{traceStats: e, budget: budget}
	c.poset = c.learnPrecedence()
	return c.buildNode(numeric.MakeIndexes(len(e.names)))
}

func (c *treeBuilder) buildNode(set []int) *Node {
	runCount := c.countTraces(set)
	if len(set) == 1 {
		leaf := &Node{Kind: Step, Name: c.names[set[0]], RunCount: runCount}
		if repeatCount := c.repeatCounts[set[0]]; repeatCount > c.budget.getOutlierLimit(runCount) {
			leaf.RepeatCount = repeatCount
		}
		return leaf
	}
	if branches := findComponents(set, func(a, b int) bool { return !c.areExclusive(a, b, runCount) }); len(branches) > 1 {
		slices.SortStableFunc(branches, func(a, b []int) int { return c.countTraces(b) - c.countTraces(a) })
		return c.buildParent(Choice, branches)
	}
	if stages := c.findStages(set); len(stages) > 1 {
		return c.buildSequence(stages)
	}
	if loop := c.buildLoop(set, true); loop != nil {
		return loop
	}
	if threads := c.findThreads(set, runCount); len(threads) > 1 {
		return c.buildUnordered(threads)
	}
	if stages := c.findApproximateStages(set, runCount); stages != nil {
		return c.buildSequence(stages)
	}
	if c.removeWeakOrderings(set) {
		return c.buildNode(set)
	}
	if chains := c.findChains(set); chains != nil {
		return c.buildPartial(chains)
	}
	return c.buildPartial(c.findModules(set, runCount))
}

func (c *treeBuilder) buildParent(kind Kind, parts [][]int) *Node {
	n := &Node{Kind: kind, RunCount: c.countTraces(slices.Concat(parts...))}
	for _, set := range parts {
		part := c.buildNode(set)
		part.IsOptional = kind != Choice && n.RunCount-part.RunCount > c.budget.getViolationLimit(n.RunCount)
		n.Parts = append(n.Parts, part)
	}
	return n
}

// findComponents returns the connected components of items under the symmetric relation isAdjacent. Each is sorted, and they are in
// the order of their first item. dominikbraun/graph would need all O(n²) edges in maps, which slows Learn 2 to 65 times.
func findComponents(items []int, isAdjacent func(a, b int) bool) (components [][]int) {
	for unvisited := slices.Clone(items); len(unvisited) > 0; {
		component := []int{unvisited[0]}
		unvisited = unvisited[1:]
		for i := 0; i < len(component); i++ {
			unvisited = slices.DeleteFunc(unvisited, func(other int) bool {
				isNeighbor := isAdjacent(component[i], other)
				if isNeighbor {
					component = append(component, other)
				}
				return isNeighbor
			})
		}
		slices.Sort(component)
		components = append(components, component)
	}
	return components
}

// mergeConnected returns the sorted union of the sets in each connected component of isAdjacent, which takes their indexes.
func mergeConnected(sets [][]int, isAdjacent func(i, j int) bool) (merged [][]int) {
	for _, component := range findComponents(numeric.MakeIndexes(len(sets)), isAdjacent) {
		var union []int
		for _, i := range component {
			union = append(union, sets[i]...)
		}
		slices.Sort(union)
		merged = append(merged, union)
	}
	return merged
}

// estimateCooccurrence returns how many of runCount runs would have both steps if they were independent.
func (c *treeBuilder) estimateCooccurrence(a, b, runCount int) int {
	return int(c.stepTraces[a].Count()*c.stepTraces[b].Count()) / runCount
}

func (c *treeBuilder) areExclusive(a, b, runCount int) bool {
	count := c.countCooccurrences(a, b)
	return count == 0 || count <= int(c.budget) && count <= c.budget.getViolationLimit(c.estimateCooccurrence(a, b, runCount))
}

// areSignificantlyExclusive is areExclusive, except for pairs that are too rare to be expected together.
func (c *treeBuilder) areSignificantlyExclusive(a, b, runCount int) bool {
	const minExpectedCount = 4
	return c.areExclusive(a, b, runCount) && (c.estimateCooccurrence(a, b, runCount) >= minExpectedCount || c.countTraces([]int{a, b}) == runCount)
}

// findThreads partitions set into groups with no ordering or exclusion between them.
func (c *treeBuilder) findThreads(set []int, runCount int) [][]int {
	threads := findComponents(set, func(a, b int) bool { return c.areOrdered(a, b) || c.areExclusive(a, b, runCount) })
	if len(threads) == 1 {
		threads = findComponents(set, func(a, b int) bool { return c.areOrdered(a, b) || c.areSignificantlyExclusive(a, b, runCount) })
	}
	return threads
}

// findStages partitions set into groups of which each entirely precedes the next, so predecessor counts sort them.
func (c *treeBuilder) findStages(set []int) [][]int {
	stages := findComponents(set, func(a, b int) bool { return !c.areOrdered(a, b) })
	slices.SortStableFunc(stages, func(a, b []int) int { return cmp.Compare(c.predecessors[a[0]].Count(), c.predecessors[b[0]].Count()) })
	return stages
}

// findApproximateStages finds two stages that every run has, ignoring pairs of rare steps that never occur together.
func (c *treeBuilder) findApproximateStages(set []int, runCount int) [][]int {
	for _, last := range set {
		var early, late []int
		for _, step := range set {
			if c.precedes(last, step) {
				late = append(late, step)
			} else {
				early = append(early, step)
			}
		}
		if late != nil && !slices.ContainsFunc(early, func(a int) bool {
			return slices.ContainsFunc(late, func(b int) bool { return !c.precedes(a, b) && c.countCooccurrences(a, b) > 0 })
		}) && runCount-min(c.countTraces(early), c.countTraces(late)) <= c.budget.getViolationLimit(runCount) {
			return [][]int{early, late}
		}
	}
	return nil
}

func (c *treeBuilder) buildSequence(stages [][]int) *Node {
	grouped := c.groupLoops(stages)
	if len(grouped) == 1 {
		return c.buildLoop(grouped[0], false)
	}
	stages = c.groupChains(c.groupOptionalStages(grouped))
	n := c.buildParent(Sequence, stages)
	c.markResumableParts(n, stages, func(i, j int) bool { return i < j })
	return n
}

// groupOptionalStages merges an optional stage with the adjacent stages that never occur without it.
func (c *treeBuilder) groupOptionalStages(stages [][]int) [][]int {
	runCount := c.countTraces(slices.Concat(stages...))
	stageTraces := mapSlice(stages, c.collectTraces)
	groups := mergeConnected(stages, func(i, j int) bool {
		between := stageTraces[min(i, j) : max(i, j)+1]
		dominates := func(traces *bitset.BitSet) bool {
			return runCount-int(traces.Count()) > c.budget.getViolationLimit(runCount) &&
				!slices.ContainsFunc(between, func(p *bitset.BitSet) bool { return !traces.IsSuperSet(p) })
		}
		return dominates(stageTraces[i]) || dominates(stageTraces[j])
	})
	if len(groups) == 1 {
		return stages
	}
	return groups
}

// groupChains merges consecutive single steps, as chain contraction does.
func (c *treeBuilder) groupChains(stages [][]int) [][]int {
	runCount := c.countTraces(slices.Concat(stages...))
	isSimpleStep := func(i int) bool {
		return len(stages[i]) == 1 && c.repeatCounts[stages[i][0]] == 0 && runCount-c.countTraces(stages[i]) <= c.budget.getViolationLimit(runCount)
	}
	groups := mergeConnected(stages, func(i, j int) bool { return (i == j+1 || j == i+1) && isSimpleStep(i) && isSimpleStep(j) })
	if len(groups) == 1 || !slices.ContainsFunc(stages, func(stage []int) bool { return len(stage) > 1 }) {
		return stages
	}
	return groups
}

// markResumableParts sets ResumesAfter for each part of n that was observed to resume after a later part.
func (c *treeBuilder) markResumableParts(n *Node, parts [][]int, precedes func(i, j int) bool) {
	if c.countRepeats(slices.Concat(parts...)) == 0 {
		return
	}
	extents := mapSlice(parts, c.computeExtent)
	for i, part := range n.Parts {
		for j := i + 1; j < len(parts) && c.countRepeats(parts[i]) > 0; j++ {
			if precedes(i, j) && exceedsOverlapLimit(extents[i], extents[j], c.budget.getOutlierLimit(n.RunCount)) {
				part.ResumesAfter = append(part.ResumesAfter, j)
			}
		}
	}
}
