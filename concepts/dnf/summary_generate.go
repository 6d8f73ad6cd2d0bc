package dnf

import "slices"

// generateAtTreeNodes generates variables at the nodes of small decision trees, one per pair of the maxClasses heaviest classes. A
// piecewise-linear boundary is linear within some node, where its pieces can be fitted.
func (s *search) generateAtTreeNodes() {
	const maxClasses, maxNodes = 5, 24
	classes := s.sortClassesByWeight()[:min(s.ClassCount, maxClasses)]
	var frontier []affectedExamples
	for _, subset := range s.Contrasts {
		frontier = append(frontier, affectedExamples{subset.Class, s.makeSet(subset.Positive), s.makeSet(subset.Negative)})
	}
	for i, class := range classes {
		for _, other := range classes[:i] {
			if s.IsFormula {
				class, other = 1, 0
			}
			frontier = append(frontier, affectedExamples{class, s.byClass[class], s.byClass[other]})
		}
		if len(classes) > 2 {
			frontier = append(frontier, affectedExamples{class, s.byClass[class], s.labeled.Difference(s.byClass[class])})
		}
	}
	computeMinorityWeight := func(affected affectedExamples) float64 {
		return min(sumSet(s.Weight, affected.positive), sumSet(s.Weight, affected.negative))
	}
	rootCount, stalledCount := len(frontier), 0
	nodeLimit := rootCount + min(maxNodes, s.MaxLiterals/2)
	for node := 0; node < nodeLimit && len(frontier) > 0 && stalledCount < rootCount+2 && !s.isBudgetExhausted(); node++ {
		next := 0
		for i := range frontier {
			if node >= rootCount && computeMinorityWeight(frontier[i]) > computeMinorityWeight(frontier[next]) {
				next = i
			}
		}
		affected := frontier[next]
		frontier = slices.Delete(frontier, next, next+1)
		split, ok, isGenerated := s.evaluateCandidates(affected, -1)
		stalledCount++
		if isGenerated {
			stalledCount = 0
		}
		if ok {
			passed := s.evaluateTest(split).passed
			frontier = append(frontier, affected.restrict(passed), affected.restrict(passed.Complement()))
		}
	}
}

// generateForErrors generates variables from the examples that l misclassifies.
func (s *search) generateForErrors(l ruleList) {
	state := s.traceCoverage(l)
	for i := 0; i <= len(l.rules) && !s.isBudgetExhausted(); i++ {
		decided, class := state.reached[i], l.defaultClass
		if i < len(l.rules) {
			decided, class = decided.Difference(state.reached[i+1]), l.rules[i].class
		}
		confusedClass, maxWeight := 0, 0.0
		for other, examples := range s.byClass {
			if weight := sumIntersection(s.Weight, decided, examples); other != class && weight > maxWeight {
				confusedClass, maxWeight = other, weight
			}
		}
		if maxWeight > 0 {
			s.evaluateCandidates(affectedExamples{confusedClass, s.byClass[confusedClass], s.byClass[class]}.restrict(decided), -1)
		}
	}
}

// evaluateCandidates generates variables for affected, and retains the best only if it outscores every active variable. It returns the
// best test of either kind, and whether its variable is the generated one.
func (s *search) evaluateCandidates(affected affectedExamples, currentVar int) (best Test, ok, isGenerated bool) {
	subset := newWeightedSubset(affected.listRows(), s.Weight)
	if minWeight := 2 * max(s.Penalties[affected.class], s.minPenalty); subset.total.positive < minWeight || subset.total.negative < minWeight {
		return Test{}, false, false
	}
	// A new test is scored by impurity reduction, because a rule grown from it would add further tests.
	computeGain, minScore := gainFunc(computeNetGain), max(0, subset.total.computeNetWeight())
	if currentVar < 0 {
		computeGain, minScore = newGiniGain(subset.total), 0
	}
	computeScore := func(c candidate) float64 {
		return c.gain - s.computeTestPenalty(ruleSlot{affectedExamples: affected}, c.Test)
	}
	if existing, found := s.findBestTest(s.activeVars, subset, computeGain, computeScore, minScore); found {
		best, ok, minScore = existing.Test, true, computeScore(existing)
	}
	if maxGain := computeGain(labelWeights{positive: subset.total.positive}, 0); maxGain-minScore < 3*s.Penalties[affected.class] {
		return best, ok, false
	}
	proposed := s.addVariables(s.Generator.Generate(subset.LabeledSubset, currentVar))
	s.operationCount.Add(operationsPerGeneration)
	if len(proposed) == 0 {
		return best, ok, false
	}
	if c, found := s.findBestTest(proposed, subset, computeGain, computeScore, minScore); found {
		best, ok, isGenerated = c.Test, true, true
	}
	s.activeVars = s.activeVars[:len(s.activeVars)-len(proposed)]
	for _, v := range proposed {
		if isGenerated && v == best.Var {
			s.activeVars = append(s.activeVars, v)
		} else {
			s.Vars[v].Values, s.binnings[v] = nil, binning{} // no rule tests v, so free its memory
		}
	}
	return best, ok, isGenerated
}

// newGiniGain returns the reduction in Gini impurity, scaled to be comparable with a net weight.
func newGiniGain(total labelWeights) gainFunc {
	computeImpurity := func(t labelWeights) float64 { return 2 * t.positive * t.negative / (t.positive + t.negative + 1e-9) }
	return func(passed labelWeights, _ float64) float64 {
		failed := total.subtract(passed)
		if passed.positive*failed.negative < failed.positive*passed.negative {
			return 0
		}
		return computeImpurity(total) - computeImpurity(passed) - computeImpurity(failed)
	}
}

// retuneVariables generates a replacement for the variable of each threshold test, given the rest of l.
func (s *search) retuneVariables(l ruleList) ruleList {
	return s.rewriteRules(l, func(affected affectedExamples, r rule, others ruleList) rule {
		slot := s.newRuleSlot(affected, others)
		for j, c := range r.tests {
			if s.Vars[c.Var].IsNominal && !s.ShouldRetuneNominal || s.isBudgetExhausted() {
				continue
			}
			if t, _, isGenerated := s.evaluateCandidates(slot.restrict(s.computeCoverage(r.removeTest(j))), c.Var); isGenerated {
				if tuned := r.replaceTest(j, s.evaluateTest(t)); s.countLiterals(tuned) <= slot.capacity && s.scoreRule(slot, tuned) > s.scoreRule(slot, r) {
					r = tuned
				}
			}
		}
		return r
	})
}

// deactivateUnused bounds the cost of a scan by deactivating the older generated variables that l does not use.
func (s *search) deactivateUnused(l ruleList) {
	const retainedRecentCount = 32
	isUsed := map[int]bool{}
	for _, r := range l.rules {
		for _, c := range r.tests {
			isUsed[c.Var] = true
		}
	}
	for _, v := range s.activeVars[max(0, len(s.activeVars)-retainedRecentCount):] {
		isUsed[v] = true
	}
	s.activeVars = slices.DeleteFunc(s.activeVars, func(v int) bool { return v >= s.initialVarCount && !isUsed[v] })
}
