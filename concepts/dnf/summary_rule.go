package dnf

import (
	"math"
	"slices"
)

const (
	maxTestsPerRule = 10
	// The gain of a rule, and of each test in it, must exceed this many standard deviations.
	ruleSigmas, testSigmas = 4, 1.5
	sharedPenaltyFactor    = 0.25 // for a test that another clause also has, since it is printed once
)

// A ruleSlot is the context of one rule in a list: the examples that it affects, and its capacity in literals.
type ruleSlot struct {
	affectedExamples
	capacity int
	shared   []evaluatedTest // the tests of the other clauses, if IsFormula
}

func (s *search) newRuleSlot(affected affectedExamples, others ruleList) ruleSlot {
	slot := ruleSlot{affectedExamples: affected, capacity: s.literalLimit - s.countLiterals(others.rules...)}
	if s.IsFormula {
		for _, r := range others.rules {
			for _, c := range r.tests {
				if !slot.isShared(c.Test) {
					slot.shared = append(slot.shared, c)
				}
			}
		}
	}
	return slot
}

func (slot ruleSlot) isShared(t Test) bool {
	return slices.ContainsFunc(slot.shared, func(c evaluatedTest) bool { return c.Test == t })
}

func (s *search) countLiterals(rules ...rule) (literals int) {
	for _, r := range rules {
		for _, c := range r.tests {
			literals += s.Vars[c.Var].Size
		}
	}
	return literals
}

func (s *search) computeTestPenalty(slot ruleSlot, t Test) float64 {
	v := &s.Vars[t.Var]
	penalty := max(s.Penalties[slot.class]*v.PenaltyFactor, s.minPenalty*float64(v.Size))
	if slot.isShared(t) {
		penalty *= sharedPenaltyFactor
	}
	return penalty
}

func (s *search) computeRulePenalty(slot ruleSlot, r rule) (penalty float64) {
	for _, c := range r.tests {
		penalty += s.computeTestPenalty(slot, c.Test)
	}
	return penalty
}

// scoreRule returns the gain of r in slot minus its penalty.
func (s *search) scoreRule(slot ruleSlot, r rule) float64 {
	if len(r.tests) == 0 {
		return 0
	}
	return s.computeGain(slot.affectedExamples, s.computeCoverage(r)) - s.computeRulePenalty(slot, r)
}

// computeSelectionBits returns the multiple-comparison correction for t: the information gain expected from noise.
func (s *search) computeSelectionBits(slot ruleSlot, t Test) float64 {
	if slot.isShared(t) {
		return math.Log2(float64(1 + len(slot.shared)))
	}
	// Adjacent thresholds are highly correlated tests, so their bits count half.
	thresholdBits := math.Log2(float64(1+len(s.binnings[t.Var].minValues))) / 2
	return math.Log2(float64(3*s.initialVarCount)) + thresholdBits + s.Vars[t.Var].SelectionBits
}

func (s *search) selectVarsBySize(capacity int) []int {
	return slices.DeleteFunc(slices.Clone(s.activeVars), func(v int) bool { return s.Vars[v].Size > capacity })
}

// growRule adds tests greedily and returns the best pruned prefix. Unless nil, firstVars restricts the first test.
func (s *search) growRule(slot ruleSlot, firstVars ...int) rule {
	r, remaining := rule{class: slot.class}, slot.affectedExamples
	best, bestScore := r, 0.0
	for len(r.tests) < maxTestsPerRule {
		subset := newWeightedSubset(remaining.listRows(), s.Weight)
		if subset.total.negative == 0 || subset.total.positive-s.computeRulePenalty(slot, r) <= bestScore {
			break
		}
		vars := s.selectVarsBySize(slot.capacity - s.countLiterals(r))
		if firstVars != nil && len(r.tests) == 0 {
			vars = slices.DeleteFunc(vars, func(v int) bool { return !slices.Contains(firstVars, v) })
		}
		bestTest, ok := s.findBestTest(vars, subset, newFOILGain(subset.total), func(c candidate) float64 {
			return c.gain / (1 + s.computeTestPenalty(ruleSlot{affectedExamples: remaining}, c.Test)/max(s.Penalties[slot.class], s.minPenalty)/8)
		}, 0)
		var next []evaluatedTest
		if ok {
			next = []evaluatedTest{s.evaluateTest(bestTest.Test)}
		}
		// If the best single test has low information gain, a pair of flags may have more.
		if !ok || s.computeInformationBits(remaining, next[0].passed) < 2*s.computeSelectionBits(slot, bestTest.Test) {
			if pair := s.findFlagPair(slot, remaining, vars); pair != nil && s.countLiterals(r, rule{tests: pair}) <= slot.capacity {
				next = pair
			} else if !ok || s.computeInformationBits(remaining, next[0].passed) < s.computeSelectionBits(slot, bestTest.Test) {
				break // no significant test remains
			}
		}
		for _, c := range next {
			r, remaining = r.appendTest(c), remaining.restrict(c.passed)
		}
		if pruned := s.pruneRule(slot, r); s.scoreRule(slot, pruned) > bestScore {
			best, bestScore = pruned, s.scoreRule(slot, pruned)
		}
	}
	return best
}

// findFlagPair finds two flag tests that are informative jointly but not separately, as in an exclusive or.
func (s *search) findFlagPair(slot ruleSlot, affected affectedExamples, vars []int) (best []evaluatedTest) {
	const maxFlags = 12
	var flags []evaluatedTest
	for _, v := range vars {
		if binValues := s.binnings[v].minValues; s.Vars[v].IsNominal && len(binValues) == 2 && s.Vars[v].PenaltyFactor <= 1 && len(flags) < 2*maxFlags {
			flags = append(flags, s.getFlagTests(v)...)
		}
	}
	// Unweighted counts suffice to rank the pairs, and are much faster to compute.
	var maxGain float64
	for i, a := range flags {
		inside := affected.restrict(a.passed)
		total := labelWeights{float64(inside.positive.Count()), float64(inside.negative.Count())}
		for _, b := range flags[i/2*2+2:] {
			passed := labelWeights{sumIntersection(nil, inside.positive, b.passed), sumIntersection(nil, inside.negative, b.passed)}
			if gain := newGiniGain(total)(passed, maxGain); gain > maxGain {
				best, maxGain = []evaluatedTest{a, b}, gain
			}
		}
	}
	if best == nil || !s.isAllowed(best[0].Var, affected.class) || !s.isAllowed(best[1].Var, affected.class) ||
		s.computeInformationBits(affected.restrict(best[0].passed), best[1].passed) < 2*s.computeSelectionBits(slot, best[1].Test) {
		return nil
	}
	return best
}

func (s *search) getFlagTests(v int) []evaluatedTest {
	tests, isCached := s.flagTests.Load(v)
	if binValues := s.binnings[v].minValues; !isCached {
		tests = []evaluatedTest{s.evaluateTest(Test{v, Equal, binValues[0]}), s.evaluateTest(Test{v, Equal, binValues[1]})}
		s.flagTests.Store(v, tests)
	}
	return tests.([]evaluatedTest)
}

// pruneRule removes, weakest first, the tests whose gain is below their penalty or is not significant.
func (s *search) pruneRule(slot ruleSlot, r rule) rule {
	for {
		weakest, minMargin := -1, math.Inf(1)
		for i, c := range r.tests {
			affected := slot.restrict(s.computeCoverage(r.removeTest(i)))
			margin := s.computeGain(affected, c.passed) - s.computeTestPenalty(slot, c.Test)
			if len(r.tests) > 1 {
				margin -= s.computeGain(affected, s.labeled)
			}
			isInsignificant := func() bool {
				return len(r.tests) > 1 && margin < testSigmas*s.estimateGainStdDev(affected.positive, c.passed.Complement())
			}
			if margin < minMargin && (margin <= 0 || isInsignificant() ||
				s.computeInformationBits(affected, c.passed) < s.computeSelectionBits(slot, c.Test)) {
				weakest, minMargin = i, margin
			}
		}
		if weakest < 0 {
			break
		}
		r = r.removeTest(weakest)
	}
	if covered := s.computeCoverage(r); s.computeGain(slot.affectedExamples, covered) < ruleSigmas*s.estimateGainStdDev(slot.negative, covered) {
		return rule{class: r.class}
	}
	return r
}

// findAlternativeTests returns tests that may raise the score of r above score: the best one, and the shared ones.
func (s *search) findAlternativeTests(slot ruleSlot, r rule, score float64) []evaluatedTest {
	subset := newWeightedSubset(slot.restrict(s.computeCoverage(r)).listRows(), s.Weight)
	capacity := slot.capacity - s.countLiterals(r)
	alternatives := slices.DeleteFunc(slices.Clone(slot.shared), func(c evaluatedTest) bool { return s.Vars[c.Var].Size > capacity })
	computeScore := func(c candidate) float64 { return c.gain - s.computeTestPenalty(slot, c.Test) }
	if bestTest, ok := s.findBestTest(s.selectVarsBySize(capacity), subset, computeNetGain, computeScore, score+s.computeRulePenalty(slot, r)); ok {
		alternatives = append(alternatives, s.evaluateTest(bestTest.Test))
	}
	return alternatives
}

// refitRule replaces each test of r by the best one given the others, and adds a test if that raises the score.
func (s *search) refitRule(slot ruleSlot, r rule) rule {
	r = s.pruneRule(slot, r)
	score := s.scoreRule(slot, r)
	tryRule := func(other rule) {
		if s.scoreRule(slot, other) > score+1e-6 {
			other = s.pruneRule(slot, other)
			if s.scoreRule(slot, other) > score+1e-6 {
				r, score = other, s.scoreRule(slot, other)
			}
		}
	}
	for i := 0; i < len(r.tests); i++ {
		original := r
		for _, c := range s.findAlternativeTests(slot, r.removeTest(i), score) {
			tryRule(original.replaceTest(i, c))
		}
	}
	if original := r; len(r.tests) > 0 && len(r.tests) < maxTestsPerRule {
		for _, c := range s.findAlternativeTests(slot, r, score) {
			tryRule(original.appendTest(c))
		}
	}
	if score <= 0 {
		return rule{class: r.class}
	}
	return r
}
