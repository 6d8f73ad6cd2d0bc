package htn

import (
	"cmp"
	"slices"

	"github.com/debrief-workbench/debrief/internal/numeric"
)

const (
	// maxNestedParts bounds the search for nested groups, which takes cubic time.
	maxNestedParts = 48
	// A given one of three unordered steps is not in the middle with probability 2/3, so significance needs this many runs.
	minNestingRuns = 15
)

// buildUnordered builds an AnyOrder node from threads or, if their steps interleave, an Interleaved node.
func (c *treeBuilder) buildUnordered(threads [][]int) *Node {
	c.sortByMeanPosition(threads)
	if blocks := c.mergeOverlapping(threads); len(blocks) > 1 && c.hasAtomicityEvidence(blocks) {
		return c.buildParent(AnyOrder, c.mergeAdjacentBlocks(blocks))
	}
	if chains := c.findChains(slices.Concat(threads...)); chains != nil {
		return c.buildPartial(chains)
	}
	if groups := c.mergeDependentThreads(threads); len(groups) > 1 {
		threads = groups
	}
	return c.buildParent(Interleaved, threads)
}

// findChains partitions set into chains of steps that always directly follow each other. It returns nil unless nearly all steps are in
// a chain, as when one arm completes each job before it starts another.
func (c *treeBuilder) findChains(set []int) [][]int {
	const minLinkObservations = 20
	isLinked := func(a, b int) bool {
		count := uint(c.successorCounts[a][b])
		return count == c.stepTraces[a].Count() && count == c.stepTraces[b].Count() && c.repeatCounts[a]+c.repeatCounts[b] == 0 && c.precedes(a, b)
	}
	chains := findComponents(slices.Sorted(slices.Values(set)), func(a, b int) bool {
		return c.successorCounts[a][b] > 0 && isLinked(a, b) || c.successorCounts[b][a] > 0 && isLinked(b, a)
	})
	singletonCount := countFunc(chains, func(chain []int) bool { return len(chain) == 1 })
	if len(chains) < 2 || 4*singletonCount > len(chains) || (len(set)-len(chains))*c.countTraces(set) < minLinkObservations {
		return nil
	}
	return chains
}

func (c *treeBuilder) sortByMeanPosition(sets [][]int) {
	meanPositions := map[int]float64{}
	for _, set := range sets {
		sum, count := 0, 0
		for _, span := range c.computeExtent(set) {
			if span.isPresent() {
				sum += int(span.first)
				count++
			}
		}
		meanPositions[set[0]] = float64(sum) / float64(count)
	}
	slices.SortStableFunc(sets, func(a, b []int) int { return cmp.Compare(meanPositions[a[0]], meanPositions[b[0]]) })
}

// mergeOverlapping merges sets until none starts while another is in progress.
func (c *treeBuilder) mergeOverlapping(sets [][]int) [][]int {
	limit := c.budget.getViolationLimit(c.countTraces(slices.Concat(sets...)) / 2)
	for {
		extents := mapSlice(sets, c.computeExtent)
		merged := mergeConnected(sets, func(i, j int) bool {
			return (c.isInterruptible(sets[i]) || c.isInterruptible(sets[j])) && exceedsOverlapLimit(extents[i], extents[j], limit)
		})
		if len(merged) == len(sets) {
			return sets
		}
		sets = merged
	}
}

// isInterruptible reports whether set can span several positions of a trace.
func (c *treeBuilder) isInterruptible(set []int) bool {
	return len(set) > 1 || c.repeatCounts[set[0]] > 0
}

// hasAtomicityEvidence reports whether blocks could have interleaved often enough for their atomicity to be significant.
func (c *treeBuilder) hasAtomicityEvidence(blocks [][]int) bool {
	const minTrialCount = 4 // two blocks, once in each order
	trialCount := 0
	for _, e := range mapSlice(blocks, c.computeExtent) {
		trialCount += countFunc(e, func(span interval) bool { return span.first < span.last })
	}
	return trialCount == 0 || trialCount >= minTrialCount
}

// mergeAdjacentBlocks merges the blocks that are always executed consecutively.
func (c *treeBuilder) mergeAdjacentBlocks(blocks [][]int) [][]int {
	if len(blocks) < 3 || len(blocks) > maxNestedParts {
		return blocks
	}
	extents := mapSlice(blocks, c.computeExtent)
	var clusters [][]int
	for i := range blocks {
		for j := range i {
			if cluster := c.findCluster(extents, j, i); cluster != nil {
				clusters = append(clusters, cluster)
			}
		}
	}
	slices.SortStableFunc(clusters, func(a, b []int) int { return len(b) - len(a) })
	clusterIDs := make([]int, len(blocks)) // 0 for a block in no cluster
	for _, cluster := range clusters {
		if !slices.ContainsFunc(cluster, func(i int) bool { return clusterIDs[i] > 0 }) {
			for _, i := range cluster {
				clusterIDs[i] = cluster[0] + 1
			}
		}
	}
	return mergeConnected(blocks, func(i, j int) bool { return clusterIDs[i] > 0 && clusterIDs[i] == clusterIDs[j] })
}

// findCluster returns the smallest proper subset of blocks with a and b that no other block interleaves, if it is significant.
func (c *treeBuilder) findCluster(blocks []extent, a, b int) []int {
	for members := []int{a, b}; len(members) < len(blocks); {
		interleaved, trialCount := findInterleavedSet(blocks, members, numeric.MakeIndexes(len(blocks)), c.budget.getOutlierLimit(len(c.traces)))
		if interleaved < 0 && trialCount >= minNestingRuns {
			return members
		} else if interleaved < 0 {
			break
		}
		members = append(members, interleaved)
	}
	return nil
}

// findInterleavedSet returns a candidate that overlaps the span of members in more than limit traces. If there is
// none, it returns -1 and the number of traces in which an overlap was possible.
func findInterleavedSet(extents []extent, members, candidates []int, limit int) (interleaved, trialCount int) {
	candidates = slices.DeleteFunc(candidates, func(i int) bool { return slices.Contains(members, i) })
	overlapCounts, minPresentCount := make([]int, len(candidates)), min(2, len(members))
	for t := range extents[0] {
		span, presentCount := emptyInterval, 0
		for _, member := range members {
			if i := extents[member][t]; i.isPresent() {
				span = span.union(i)
				presentCount++
			}
		}
		if span.first >= span.last {
			continue
		}
		if presentCount >= minPresentCount && slices.ContainsFunc(candidates, func(i int) bool { return extents[i][t].isPresent() }) {
			trialCount++
		}
		for k, candidate := range candidates {
			if span.overlaps(extents[candidate][t]) {
				overlapCounts[k]++
				if overlapCounts[k] > limit {
					return candidate, 0
				}
			}
		}
	}
	if len(candidates) > 0 && slices.Max(overlapCounts) > trialCount/minNestingRuns/2 {
		return candidates[slices.Index(overlapCounts, slices.Max(overlapCounts))], 0 // too many to be mistakes in trialCount trials
	}
	return -1, trialCount
}

// mergeDependentThreads merges a thread with one or two others if it never occurs within their span.
func (c *treeBuilder) mergeDependentThreads(threads [][]int) [][]int {
	if len(threads) > maxNestedParts {
		return threads
	}
	extents, isLinked := mapSlice(threads, c.computeExtent), makeSquareMatrix[bool](len(threads))
	for a := range threads {
		for b := range a + 1 {
			members := slices.Compact([]int{a, b})
			for other := range threads {
				interleaved, trialCount := findInterleavedSet(extents, members, []int{other}, c.budget.getOutlierLimit(len(c.traces)))
				if interleaved < 0 && trialCount >= minNestingRuns {
					isLinked[a][other], isLinked[b][other] = true, true
				}
			}
		}
	}
	return mergeConnected(threads, func(i, j int) bool { return isLinked[i][j] || isLinked[j][i] })
}
