package dnf

import (
	"cmp"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/internal/parallel"
)

func (s *search) computeCost(l ruleList) float64 {
	penalty := 0.0
	for i, r := range l.rules {
		penalty += s.computeRulePenalty(s.newRuleSlot(affectedExamples{class: r.class}, ruleList{rules: l.rules[:i]}), r)
	}
	return s.computeErrorWeight(l) + penalty
}

// improveList inserts and refits rules until neither lowers the cost.
func (s *search) improveList(l ruleList) ruleList {
	l = s.refitList(l)
	for cost := s.computeCost(l); s.ctx.Err() == nil; {
		longer, ok := s.insertBestRule(l)
		if !ok {
			break
		}
		// refitList visits every rule, so a long list gets several insertions per call.
		for extraCount := len(l.rules) / 6; extraCount > 0 && ok; extraCount-- {
			longer, ok = s.insertBestRule(longer)
		}
		longer = s.refitList(longer)
		if nextCost := s.computeCost(longer); nextCost < cost-1e-6 {
			l, cost = longer, nextCost
		} else {
			break
		}
	}
	return l
}

// insertBestRule inserts the new rule with the highest score divided by the square root of its literal count.
func (s *search) insertBestRule(l ruleList) (_ ruleList, ok bool) {
	type insertion struct {
		class, position int
		rule            rule
		normalizedScore float64
	}
	state := s.traceCoverage(l)
	var insertions []insertion
	for _, class := range s.selectHighestErrorClasses(state) {
		positions := []int{0}
		if n := len(l.rules); !s.IsFormula {
			positions = slices.Compact([]int{0, n / 2, n})
		}
		for _, position := range positions {
			insertions = append(insertions, insertion{class: class, position: position})
		}
	}
	insertions = parallel.Map(insertions, func(o insertion) insertion {
		o.rule = s.growRule(s.newRuleSlot(state.findAffectedByInsertion(o.position, o.class), l))
		if len(o.rule.tests) > 0 {
			o.position = s.findBestPosition(state, o.rule, o.position)
			score := s.scoreRule(s.newRuleSlot(state.findAffectedByInsertion(o.position, o.class), l), o.rule)
			o.normalizedScore = score / math.Sqrt(float64(s.countLiterals(o.rule)))
		}
		return o
	})
	if len(insertions) == 0 {
		return l, false
	}
	best := slices.MaxFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.normalizedScore, b.normalizedScore) })
	if best.normalizedScore <= 0 {
		return l, false
	}
	return l.insertRule(best.position, best.rule), true
}

// selectHighestErrorClasses returns at most maxClasses classes, by decreasing misclassified weight.
func (s *search) selectHighestErrorClasses(state coverageState) []int {
	const maxClasses = 6
	misclassified, errorWeights := s.labeled.Difference(state.correct[0]), make([]float64, s.ClassCount)
	var classes []int
	for class, examples := range s.byClass {
		errorWeights[class] = sumIntersection(s.Weight, misclassified, examples)
		if errorWeights[class] > max(s.Penalties[class]/2, s.minPenalty) && (!s.IsFormula || class == 1) && !slices.Contains(s.ExcludedClasses, class) {
			classes = append(classes, class)
		}
	}
	slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(errorWeights[b], errorWeights[a]) })
	if len(classes) <= maxClasses {
		return classes
	}
	// Half of the result rotates through the other classes, so that classes that no rule can improve do not starve them.
	s.classRotation += maxClasses / 2
	rest := classes[maxClasses/2:]
	offset := s.classRotation % len(rest)
	return slices.Concat(classes[:maxClasses/2], slices.Concat(rest[offset:], rest[:offset])[:maxClasses/2])
}

func (s *search) findBestPosition(state coverageState, r rule, preferred int) int {
	covered := s.computeCoverage(r)
	position, gain := preferred, s.computeGain(state.findAffectedByInsertion(preferred, r.class), covered)
	for i := 0; i < len(state.reached) && !s.IsFormula; i += 1 + len(state.reached)/34 {
		if g := s.computeGain(state.findAffectedByInsertion(i, r.class), covered); g > gain+1e-6 {
			position, gain = i, g
		}
	}
	return position
}

// refitList moves and refits each rule in turn, and removes those whose score is not positive.
func (s *search) refitList(l ruleList) ruleList {
	const maxPasses, maxReorderedRules = 4, 32
	for pass, cost := 0, s.computeCost(l); pass < maxPasses && s.ctx.Err() == nil; pass++ {
		for i := len(l.rules) - 1; i >= 0 && len(l.rules) <= maxReorderedRules && !s.IsFormula; i-- {
			others := l.removeRule(i)
			position := s.findBestPosition(s.traceCoverage(others), l.rules[i], i)
			l = others.insertRule(position, l.rules[i])
		}
		l = s.rewriteRules(l, func(affected affectedExamples, r rule, others ruleList) rule {
			return s.refitRuleCached(s.newRuleSlot(affected, others), r)
		})
		nextCost := s.computeCost(l)
		if nextCost >= cost-1e-6 {
			break
		}
		cost = nextCost
	}
	return l
}

// normalizeDefault rewrites "if not x then majority class, else other" as "if x then other, else majority class".
func (s *search) normalizeDefault(l ruleList) ruleList {
	last := len(l.rules) - 1
	if s.IsFormula || last < 0 || len(l.rules[last].tests) > 1 || l.rules[last].class != s.sortClassesByWeight()[0] {
		return l
	}
	t := l.rules[last].tests[0].Test
	swapped := l.removeRule(last).insertRule(last, rule{[]evaluatedTest{s.evaluateTest(Test{t.Var, t.Op.Negate(), t.Value})}, l.defaultClass})
	swapped.defaultClass = l.rules[last].class
	if s.computeErrorWeight(swapped) > s.computeErrorWeight(l) {
		return l
	}
	return swapped
}

// shrinkList removes the tests and rules with the lowest gain per literal until l fits MaxLiterals.
func (s *search) shrinkList(l ruleList) ruleList {
	for s.countLiterals(l.rules...) > s.MaxLiterals {
		var best ruleList
		state, minLoss := s.traceCoverage(l), math.Inf(1)
		for i, r := range l.rules {
			affected := state.findAffectedByRule(i, r.class)
			gain := s.computeGain(affected, s.computeCoverage(r))
			consider := func(shorter rule, shorterGain float64) {
				if loss := (gain - shorterGain) / float64(s.countLiterals(r)-s.countLiterals(shorter)); loss < minLoss {
					best, minLoss = l.removeRule(i).insertRule(i, shorter), loss
				}
			}
			consider(rule{}, 0)
			for j := 0; j < len(r.tests) && len(r.tests) > 1; j++ {
				consider(r.removeTest(j), s.computeGain(affected, s.computeCoverage(r.removeTest(j))))
			}
		}
		l = best
	}
	return l
}
