package htn

import (
	"cmp"
	"slices"

	"github.com/bits-and-blooms/bitset"
)

// A poset is a strict partial order, closed under transitivity.
type poset struct{ successors, predecessors []*bitset.BitSet }

func makeBitMatrix(n int) []*bitset.BitSet {
	sets := make([]*bitset.BitSet, n)
	for i := range sets {
		sets[i] = bitset.New(uint(n))
	}
	return sets
}

func newPoset(n int) poset { return poset{makeBitMatrix(n), makeBitMatrix(n)} }

func (p poset) precedes(a, b int) bool { return p.successors[a].Test(uint(b)) }

func (p poset) areOrdered(a, b int) bool { return p.precedes(a, b) || p.precedes(b, a) }

// covers reports whether a precedes b with nothing between them.
func (p poset) covers(a, b int) bool {
	return p.precedes(a, b) && p.successors[a].IntersectionCardinality(p.predecessors[b]) == 0
}

// addOrdering puts a before b, unless the closure would then contain a pair (x, y) with y in forbidden[x].
func (p poset) addOrdering(a, b int, forbidden []*bitset.BitSet) {
	if p.areOrdered(a, b) {
		return
	}
	heads, tails := p.predecessors[a].Clone().Set(uint(a)), p.successors[b].Clone().Set(uint(b))
	for head := range heads.EachSet() {
		if forbidden != nil && forbidden[head].IntersectionCardinality(tails) > 0 {
			return
		}
	}
	for head := range heads.EachSet() {
		p.successors[head].InPlaceUnion(tails)
	}
	for tail := range tails.EachSet() {
		p.predecessors[tail].InPlaceUnion(heads)
	}
}

// learnPrecedence orders the pairs of steps that are reversed in no more traces than the violation limit. With optional steps such
// pairs can form cycles, so they are added by descending support.
func (c *treeBuilder) learnPrecedence() poset {
	n := len(c.names)
	var pairs [][2]int
	forbidden := makeBitMatrix(n)
	for a := range n {
		for b := range n {
			if reversedCount := int(c.precedenceCounts[b][a]); reversedCount > c.budget.getViolationLimit(c.countCooccurrences(a, b)/2) {
				forbidden[a].Set(uint(b))
			} else if c.precedenceCounts[a][b] > 0 {
				pairs = append(pairs, [2]int{a, b})
			}
		}
	}
	slices.SortStableFunc(pairs, func(p, q [2]int) int {
		return int(cmp.Or(c.precedenceCounts[q[0]][q[1]]-c.precedenceCounts[p[0]][p[1]], c.successorCounts[q[0]][q[1]]-c.successorCounts[p[0]][p[1]]))
	})
	order := newPoset(n)
	for _, pair := range pairs {
		order.addOrdering(pair[0], pair[1], forbidden)
	}
	return order
}

// removeWeakOrderings removes the orderings that are likely artifacts of a small sample, and reports whether it did.
//
// The order of a covering pair is only tested when its steps are adjacent. If they rarely were, and each is concurrent with a step
// that the other is not, they are more likely on separate threads. If they were never adjacent, in a small sample, it suffices that
// one of them is.
func (c *treeBuilder) removeWeakOrderings(set []int) (hasRemoved bool) {
	const (
		maxWeakScore    = 2
		smallSampleSize = 20
		reversalWeight  = 4 // concurrent steps occur about equally in both orders, so a reversal outweighs several adjacencies
	)
	concurrent := makeBitMatrix(len(c.names))
	var weakPairs [][2]int
	computeScore := func(p [2]int) int {
		return int(c.successorCounts[p[0]][p[1]] - reversalWeight*c.precedenceCounts[p[1]][p[0]])
	}
	for _, a := range set {
		for _, b := range set {
			if pair := [2]int{a, b}; c.precedes(a, b) && computeScore(pair) <= maxWeakScore {
				weakPairs = append(weakPairs, pair)
			} else if !c.areOrdered(a, b) && c.countCooccurrences(a, b) > 0 {
				concurrent[a].Set(uint(b))
			}
		}
	}
	slices.SortStableFunc(weakPairs, func(p, q [2]int) int { return computeScore(p) - computeScore(q) })
	for maxScore := 0; maxScore <= maxWeakScore; maxScore++ {
		hasRemovedInPass := false
		for _, pair := range weakPairs {
			a, b := pair[0], pair[1]
			if computeScore(pair) > maxScore {
				break
			} else if c.covers(a, b) && haveDistinctSets(concurrent[a], concurrent[b], computeScore(pair) > 0 || c.countCooccurrences(a, b) > smallSampleSize) {
				c.successors[a].Clear(uint(b))
				c.predecessors[b].Clear(uint(a))
				concurrent[a].Set(uint(b))
				concurrent[b].Set(uint(a))
				hasRemovedInPass = true
				if maxScore > 0 {
					break
				}
			}
		}
		if hasRemovedInPass {
			hasRemoved, maxScore = true, -1 // a removal may have exposed a weaker ordering
		}
	}
	return hasRemoved
}

// haveDistinctSets reports whether a and b differ or, with isMutual, whether neither contains the other.
func haveDistinctSets(a, b *bitset.BitSet, isMutual bool) bool {
	if isMutual {
		return !a.IsSuperSet(b) && !b.IsSuperSet(a)
	}
	return !a.Equal(b)
}
