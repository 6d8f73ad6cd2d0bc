package teach

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/debrief-workbench/debrief/concepts"
)

// A conjunction is a member of a Space, indexed so that changing one test is an incremental update.
type conjunction struct {
	*Space
	levels          []int32           // by slot
	excludable      [][]negativeLevel // by slot: the negative examples that it can exclude
	exclusionCounts []int             // by negative example: the number of tests that exclude it
}

type negativeLevel struct {
	negativeIndex int
	level         int32
}

func (s *Space) newEmptyConjunction() *conjunction {
	c := &conjunction{s, make([]int32, len(s.slots)), make([][]negativeLevel, len(s.slots)), make([]int, len(s.failedTests))}
	for negativeIndex, failed := range s.failedTests {
		for _, t := range failed {
			c.excludable[t.slot] = append(c.excludable[t.slot], negativeLevel{negativeIndex, t.level})
		}
	}
	return c
}

func (c *conjunction) setLevel(slot int, level int32) {
	for _, f := range c.excludable[slot] {
		if f.level < c.levels[slot] {
			c.exclusionCounts[f.negativeIndex]--
		}
		if f.level < level {
			c.exclusionCounts[f.negativeIndex]++
		}
	}
	c.levels[slot] = level
}

// findMinLevel returns the minimum level of slot that excludes every negative example, given the other slots.
func (c *conjunction) findMinLevel(slot int) (level int32) {
	for _, f := range c.excludable[slot] {
		if f.level < c.levels[slot] && c.exclusionCounts[f.negativeIndex] == 1 {
			level = max(level, f.level+1)
		}
	}
	return level
}

func (c *conjunction) listTests() (tests []test) {
	for slot, level := range c.levels {
		if level > 0 {
			tests = append(tests, test{slot, level})
		}
	}
	return tests
}

// sampleConjunctions uses Gibbs sampling, since thresholds make the space too large to enumerate. The prior is uniform over slots and
// over levels, with an expected priorTestCount tests per concept.
func (s *Space) sampleConjunctions(seed uint64) (sample [][]test) {
	const sampleSize, burnInSweeps, thinningSweeps, priorTestCount = 512, 16, 4, 3.0
	random, c := rand.New(rand.NewPCG(seed, 0)), s.newEmptyConjunction()
	for slot, level := range s.maxLevels {
		c.setLevel(slot, level)
	}
	odds := priorTestCount / max(priorTestCount, float64(len(s.slots))-priorTestCount)
	for sweep := -burnInSweeps; len(sample) < sampleSize; sweep++ {
		for _, i := range random.Perm(len(s.slots)) {
			minLevel, level := c.findMinLevel(i), int32(0)
			weight := odds * float64(s.maxLevels[i]) / float64(s.slots[i].countLevels())
			if minLevel > 0 || random.Float64() < weight/(1+weight) {
				minLevel = max(minLevel, 1)
				level = minLevel + random.Int32N(s.maxLevels[i]-minLevel+1)
			}
			c.setLevel(i, level)
		}
		if sweep >= 0 && sweep%thinningSweeps == 0 {
			sample = append(sample, c.listTests())
		}
	}
	return sample
}

// FindSimplest returns up to maxCount consistent conjunctions with no redundant test, ordered by length and then by probability.
// Thresholds are the shortest consistent decimals. It returns nil without a positive mark, or in a conflict.
func (s *Space) FindSimplest(maxCount int) (conditions []concepts.Condition) {
	type hypothesis struct {
		tests []test
		count int
	}
	var hypotheses []*hypothesis
	byKey := map[string]*hypothesis{}
	for _, drawn := range s.sample {
		c := s.newEmptyConjunction()
		for _, t := range drawn {
			c.setLevel(t.slot, s.maxLevels[t.slot])
		}
		// Declared concepts have the first slots, so they are removed last.
		for _, t := range slices.Backward(drawn) {
			if c.findMinLevel(t.slot) == 0 {
				c.setLevel(t.slot, 0)
			}
		}
		key := fmt.Sprint(c.listTests())
		if byKey[key] == nil {
			byKey[key] = &hypothesis{tests: c.listTests()}
			hypotheses = append(hypotheses, byKey[key])
		}
		byKey[key].count++
	}
	slices.SortStableFunc(hypotheses, func(a, b *hypothesis) int { return cmp.Or(len(a.tests)-len(b.tests), b.count-a.count) })
	for _, hypothesis := range hypotheses[:min(maxCount, len(hypotheses))] {
		conditions = append(conditions, s.buildCondition(hypothesis.tests))
	}
	return conditions
}

func (s *Space) buildCondition(tests []test) concepts.Condition {
	c := s.newEmptyConjunction()
	for _, t := range tests {
		c.setLevel(t.slot, t.level)
	}
	var literals []concepts.Literal
	for _, t := range tests {
		literal, level := s.slots[t.slot].buildLiteral(c.findMinLevel(t.slot), t.level)
		c.setLevel(t.slot, level)
		literals = append(literals, literal)
	}
	return concepts.NewConjunction(literals...)
}
