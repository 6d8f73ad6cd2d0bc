package espresso

import (
	"math/bits"

	"github.com/debrief-workbench/debrief/concepts/dnf/internal/cube"
)

// A sparseSet stores only the nonzero words of a cube.Set, so that counting gets faster as literals exclude cubes.
type sparseSet []sparseWord

type sparseWord struct {
	index   int
	members uint64
}

func newSparseSet(set cube.Set) sparseSet {
	s := make(sparseSet, 0, len(set))
	for index, members := range set {
		if members != 0 {
			s = append(s, sparseWord{index, members})
		}
	}
	return s
}

func (s sparseSet) count() int {
	count := 0
	for _, word := range s {
		count += bits.OnesCount64(word.members)
	}
	return count
}

func (s sparseSet) countIntersection(set cube.Set) int {
	count := 0
	for _, word := range s {
		count += bits.OnesCount64(word.members & set[word.index])
	}
	return count
}

// intersect and subtract modify s in place.
func (s sparseSet) intersect(set cube.Set) sparseSet { return s.filter(set, 0) }
func (s sparseSet) subtract(set cube.Set) sparseSet  { return s.filter(set, ^uint64(0)) }

func (s sparseSet) filter(set cube.Set, invert uint64) sparseSet {
	retained := s[:0]
	for _, word := range s {
		word.members &= set[word.index] ^ invert
		if word.members != 0 {
			retained = append(retained, word)
		}
	}
	return retained
}
