package dnf

import (
	"math"
	"math/bits"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/debrief-workbench/debrief/internal/order"
)

// An exampleSet is a bit set of example indexes. It is shared, and immutable after construction.
type exampleSet = *bitset.BitSet

// A scorer evaluates rule lists on examples.
type scorer struct {
	Examples
	labeled        exampleSet
	byClass        []exampleSet
	squaredWeights []float32
}

func newScorer(examples Examples) *scorer {
	n := uint(len(examples.Class))
	b := &scorer{Examples: examples, labeled: bitset.New(n)}
	for range examples.ClassCount {
		b.byClass = append(b.byClass, bitset.New(n))
	}
	for i, class := range examples.Class {
		if class >= 0 {
			b.byClass[class].Words()[i>>6] |= 1 << (i & 63)
		}
	}
	for _, members := range b.byClass {
		b.labeled.InPlaceUnion(members)
	}
	if b.Evidence == nil {
		b.Evidence = b.Weight
	}
	for _, w := range b.Weight {
		b.squaredWeights = append(b.squaredWeights, w*w)
	}
	return b
}

func (b *scorer) evaluateTest(t Test) evaluatedTest {
	return evaluatedTest{t, order.SelectRows(b.Vars[t.Var].Values, order.RelationByOperator[t.Op.String()], t.Value)}
}

func (b *scorer) evaluateList(l List) ruleList {
	out := ruleList{defaultClass: l.Default}
	for _, r := range l.Rules {
		evaluated := rule{class: r.Class}
		for _, t := range r.Tests {
			evaluated.tests = append(evaluated.tests, b.evaluateTest(t))
		}
		out.rules = append(out.rules, evaluated)
	}
	return out
}

// computeCoverage returns the labeled examples that pass all tests of r.
func (b *scorer) computeCoverage(r rule) exampleSet {
	covered := b.labeled.Clone()
	for _, c := range r.tests {
		covered.InPlaceIntersection(c.passed)
	}
	return covered
}

// sumIntersection sums weights, where nil means 1, over the examples in both a and b.
func sumIntersection(weights []float32, a, b exampleSet) float64 {
	if weights == nil {
		return float64(a.IntersectionCardinality(b))
	}
	sum, others := 0.0, b.Words()
	for w, word := range a.Words() {
		for word &= others[w]; word != 0; word &= word - 1 {
			sum += float64(weights[w<<6+bits.TrailingZeros64(word)])
		}
	}
	return sum
}

func sumSet(weights []float32, s exampleSet) float64 { return sumIntersection(weights, s, s) }

func (b *scorer) makeSet(rows []int32) exampleSet {
	s := bitset.New(uint(len(b.Class)))
	for _, row := range rows {
		s.Set(uint(row))
	}
	return s
}

func listMembers(s exampleSet) []int32 {
	rows := make([]int32, 0, s.Count())
	for w, word := range s.Words() {
		for ; word != 0; word &= word - 1 {
			rows = append(rows, int32(w<<6+bits.TrailingZeros64(word)))
		}
	}
	return rows
}

// affectedExamples are those whose correctness a rule for class changes by covering them: positive ones become correct, and negative
// ones become misclassified.
type affectedExamples struct {
	class              int
	positive, negative exampleSet
}

func (a affectedExamples) restrict(covered exampleSet) affectedExamples {
	return affectedExamples{a.class, a.positive.Intersection(covered), a.negative.Intersection(covered)}
}

func (a affectedExamples) listRows() LabeledSubset {
	return LabeledSubset{a.class, listMembers(a.positive), listMembers(a.negative)}
}

// computeGain returns the positive weight minus the negative weight within covered.
func (b *scorer) computeGain(affected affectedExamples, covered exampleSet) float64 {
	return sumIntersection(b.Weight, affected.positive, covered) - sumIntersection(b.Weight, affected.negative, covered)
}

// estimateGainStdDev returns the standard deviation of a gain under the null hypothesis of equal positive and negative weight,
// estimated from the examples of errorSet within subset. It is 0 if there are none.
func (b *scorer) estimateGainStdDev(errorSet, subset exampleSet) float64 {
	return math.Sqrt(2 * sumIntersection(b.squaredWeights, errorSet, subset))
}

// computeInformationBits returns half the G statistic, in bits, of the 2×2 contingency table of passed and the label.
func (b *scorer) computeInformationBits(affected affectedExamples, passed exampleSet) float64 {
	positive, negative := sumSet(b.Evidence, affected.positive), sumSet(b.Evidence, affected.negative)
	passedPositive, passedNegative := sumIntersection(b.Evidence, affected.positive, passed), sumIntersection(b.Evidence, affected.negative, passed)
	return computeEntropyBits(positive, negative) - computeEntropyBits(passedPositive, passedNegative) -
		computeEntropyBits(positive-passedPositive, negative-passedNegative)
}

// computeEntropyBits returns the total code length of a+b binary labels with class counts a and b.
func computeEntropyBits(a, b float64) float64 {
	if a < 1e-6 || b < 1e-6 {
		return 0
	}
	return a*math.Log2((a+b)/a) + b*math.Log2((a+b)/b)
}

// A coverageState has, for i from 0 to len(rules), the examples that reach rule i and those that rules[i:] classify correctly.
type coverageState struct {
	*scorer
	reached, correct []exampleSet
}

func (b *scorer) traceCoverage(l ruleList) coverageState {
	n := len(l.rules)
	state := coverageState{b, make([]exampleSet, n+1), make([]exampleSet, n+1)}
	covers := make([]exampleSet, n)
	state.reached[0], state.correct[n] = b.labeled, b.byClass[l.defaultClass]
	for i, r := range l.rules {
		covers[i] = b.computeCoverage(r)
		state.reached[i+1] = state.reached[i].Difference(covers[i])
	}
	for i := n - 1; i >= 0; i-- {
		state.correct[i] = b.computeCorrect(covers[i], l.rules[i].class, state.correct[i+1])
	}
	return state
}

// computeCorrect returns the examples classified correctly by a rule and its successors, given correctAfter.
func (b *scorer) computeCorrect(covered exampleSet, class int, correctAfter exampleSet) exampleSet {
	correct := correctAfter.Clone()
	words, cover, inClass := correct.Words(), covered.Words(), b.byClass[class].Words()
	for w := range words {
		words[w] = words[w]&^cover[w] | cover[w]&inClass[w]
	}
	return correct
}

// rewriteRules replaces each rule, last to first, by the result of rewrite. A result with no tests is removed.
func (b *scorer) rewriteRules(l ruleList, rewrite func(affected affectedExamples, r rule, others ruleList) rule) ruleList {
	state := b.traceCoverage(l)
	correct := state.correct[len(l.rules)]
	for i, original := range slices.Backward(l.rules) {
		others := l.removeRule(i)
		r := rewrite(state.findAffected(state.reached[i], correct, original.class), original, others)
		l = others.insertRule(i, r)
		if len(r.tests) > 0 {
			correct = b.computeCorrect(b.computeCoverage(r), r.class, correct)
		}
	}
	return l
}

// findAffectedByInsertion returns the examples affected by a new rule for class at index i.
func (c coverageState) findAffectedByInsertion(i, class int) affectedExamples {
	return c.findAffected(c.reached[i], c.correct[i], class)
}

func (c coverageState) findAffectedByRule(i, class int) affectedExamples {
	return c.findAffected(c.reached[i], c.correct[i+1], class)
}

func (c coverageState) findAffected(reached, correctWithoutRule exampleSet, class int) affectedExamples {
	affected := affectedExamples{class, reached.Intersection(c.byClass[class]), reached.Difference(c.byClass[class])}
	affected.positive.InPlaceDifference(correctWithoutRule)
	affected.negative.InPlaceIntersection(correctWithoutRule)
	return affected
}

func (b *scorer) computeErrorWeight(l ruleList) float64 {
	correct := b.byClass[l.defaultClass]
	for _, r := range slices.Backward(l.rules) {
		correct = b.computeCorrect(b.computeCoverage(r), r.class, correct)
	}
	return sumSet(b.Weight, b.labeled.Difference(correct))
}
