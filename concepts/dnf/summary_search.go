package dnf

import (
	"cmp"
	"context"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/debrief-workbench/debrief/internal/parallel"
)

// An operation is the scan of one value.
const (
	operationsPerLiteral                 = 40e6
	operationsPerGeneration              = 2e6
	maxRegrownRules, maxRegrowthsPerRule = 3, 8
	maxGenerationRounds                  = 8
)

type search struct {
	ctx context.Context
	*scorer
	Options
	binnings        []binning
	edgeRows        []int32 // the examples that determine the bin edges
	initialVarCount int     // variables with a lower index were not generated
	activeVars      []int   // the variables that scans consider

	literalLimit   int     // may temporarily exceed MaxLiterals
	minPenalty     float64 // per literal; positive only during buildList
	classRotation  int
	operationCount atomic.Int64
	isFixedPoint   map[uint64]bool // by hash of a rule and its slot: refitRule leaves it unchanged
	seed           maphash.Seed
	flagTests      sync.Map // variable → []evaluatedTest
}

func newSearch(ctx context.Context, examples Examples, opts Options) *search {
	s := &search{ctx: ctx, scorer: newScorer(examples), Options: opts, literalLimit: opts.MaxLiterals, initialVarCount: max(1, len(examples.Vars)),
		isFixedPoint: map[uint64]bool{}, seed: maphash.MakeSeed()}
	// Each class contributes equally to the bin edges, so that a rare class gets narrow bins too.
	const maxEdgeRows = 1024
	for _, examples := range s.byClass {
		rows := listMembers(examples)
		for i := 0; i < len(rows); i += 1 + len(rows)*s.ClassCount/maxEdgeRows {
			s.edgeRows = append(s.edgeRows, rows[i])
		}
	}
	s.Vars = nil
	s.addVariables(examples.Vars)
	return s
}

// addVariables bins and activates vars, and returns their indexes.
func (s *search) addVariables(vars []Variable) []int {
	first := len(s.activeVars)
	for _, v := range vars {
		s.activeVars = append(s.activeVars, len(s.Vars))
		s.Vars = append(s.Vars, v)
	}
	s.binnings = append(s.binnings, parallel.Map(vars, func(v Variable) binning { return newBinning(v, s.edgeRows) })...)
	return slices.Clone(s.activeVars[first:])
}

// refitRuleCached skips refitRule if an earlier call with the same inputs left r unchanged.
func (s *search) refitRuleCached(slot ruleSlot, r rule) rule {
	var h maphash.Hash
	h.SetSeed(s.seed)
	for _, c := range slices.Concat(r.tests, slot.shared) {
		maphash.WriteComparable(&h, c.Test)
	}
	for _, word := range slices.Concat(slot.positive.Words(), slot.negative.Words()) {
		maphash.WriteComparable(&h, word)
	}
	const maxRelevantCapacity = 12 // more capacity does not change the result
	maphash.WriteComparable(&h, [...]int{len(r.tests), len(s.Vars), min(slot.capacity-s.countLiterals(r), maxRelevantCapacity)})
	maphash.WriteComparable(&h, s.minPenalty)
	if s.isFixedPoint[h.Sum64()] {
		return r
	}
	refitted := s.refitRule(slot, r)
	s.isFixedPoint[h.Sum64()] = slices.EqualFunc(r.tests, refitted.tests, func(a, b evaluatedTest) bool { return a.Test == b.Test })
	return refitted
}

func (s *search) isAllowed(v, class int) bool {
	return s.IsAllowed == nil || s.IsAllowed(v, class)
}

func (s *search) isBudgetExhausted() bool {
	return s.ctx.Err() != nil || float64(s.operationCount.Load()) > operationsPerLiteral*float64(min(s.MaxLiterals, 100))
}

func (s *search) sortClassesByWeight() []int {
	classes, weights := make([]int, s.ClassCount), make([]float64, s.ClassCount)
	for class, examples := range s.byClass {
		classes[class], weights[class] = class, sumSet(s.Weight, examples)
	}
	slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
	return classes
}

func (s *search) run() ruleList {
	var empty ruleList
	if !s.IsFormula {
		empty.defaultClass = s.sortClassesByWeight()[0]
	}
	if s.Initial != nil {
		return s.improveWithGeneration(s.shrinkList(s.evaluateList(*s.Initial)), 1)
	}
	best := s.buildList(empty)
	keepIfBetter := func(other ruleList) {
		if s.computeCost(other) < s.computeCost(best)-1e-6 {
			best = other
		}
	}
	// A single test with no errors is optimal.
	isDone := func() bool {
		return s.isBudgetExhausted() || s.countLiterals(best.rules...) <= 1 && s.computeErrorWeight(best) == 0
	}
	if s.Generator != nil && !isDone() {
		previousVarCount := len(s.activeVars)
		s.generateAtTreeNodes()
		if len(s.activeVars) > previousVarCount {
			keepIfBetter(s.buildList(empty))
		}
		if s.IsQuick {
			return s.improveWithGeneration(best, 1)
		}
		best = s.improveWithGeneration(best, maxGenerationRounds)
	}
	if s.IsQuick {
		return best
	}
	if s.IsFormula && !isDone() {
		keepIfBetter(s.improveList(s.minimizeFormula(best)))
	}
	for _, class := range s.sortClassesByWeight()[:min(s.ClassCount, 4)] {
		if !s.IsFormula && class != best.defaultClass && !slices.Contains(s.ExcludedClasses, class) && !isDone() {
			others := slices.DeleteFunc(slices.Clone(best.rules), func(r rule) bool { return r.class == class })
			keepIfBetter(s.improveList(ruleList{others, class}))
		}
	}
	for i := 0; i < len(best.rules) && len(best.rules) > 1 && !isDone(); i++ {
		keepIfBetter(s.improveList(best.removeRule(i)))
	}
	// A rule that starts with its strongest test can miss a better pair of weaker tests.
	for i := 0; i < min(len(best.rules), maxRegrownRules) && s.computeErrorWeight(best) > 0; i++ {
		others := best.removeRule(i)
		slot := s.newRuleSlot(s.traceCoverage(others).findAffectedByInsertion(i, best.rules[i].class), others)
		generated := slices.DeleteFunc(slices.Clone(s.activeVars), func(v int) bool { return v < s.initialVarCount })
		for _, v := range generated[:min(len(generated), maxRegrowthsPerRule)] {
			if !isDone() {
				keepIfBetter(others.insertRule(i, s.refitRule(slot, s.growRule(slot, v))))
			}
		}
	}
	return best
}

// buildList grows l while halving minPenalty, so that the literal budget goes to general rules before exceptions.
func (s *search) buildList(l ruleList) ruleList {
	minClassPenalty, hasGeneratedVars := slices.Min(s.Penalties), len(s.Vars) > s.initialVarCount
	s.minPenalty = s.computeErrorWeight(l) / 50
	for ; s.minPenalty > minClassPenalty && s.countLiterals(l.rules...) < s.MaxLiterals-2 && s.ctx.Err() == nil; s.minPenalty /= 2 {
		l = s.improveList(l)
		if hasGeneratedVars {
			l = s.retuneVariables(l)
			s.generateForErrors(l)
			l = s.improveList(l)
			s.deactivateUnused(l)
		}
	}
	s.minPenalty = 0
	return s.improveList(l)
}

// improveWithGeneration alternates generating variables and improving l while the cost falls by at least 0.2%.
func (s *search) improveWithGeneration(l ruleList, maxRounds int) ruleList {
	l = s.improveList(l)
	for round := 0; round < maxRounds && s.Generator != nil && !s.isBudgetExhausted(); round++ {
		previousCost := s.computeCost(l)
		l = s.retuneVariables(l)
		s.generateForErrors(l)
		l = s.improveWithOvershoot(l)
		s.deactivateUnused(l)
		if s.computeCost(l) > previousCost*0.998 {
			break
		}
	}
	return l
}

// improveWithOvershoot improves l. If l is at the literal budget, it grows l beyond the budget and shrinks it again, so that new rules
// can replace weaker ones.
func (s *search) improveWithOvershoot(l ruleList) ruleList {
	l = s.improveList(l)
	if s.countLiterals(l.rules...) < s.MaxLiterals-2 || s.isBudgetExhausted() {
		return l
	}
	s.literalLimit = s.MaxLiterals + max(4, s.MaxLiterals/6)
	oversized := s.improveList(s.retuneVariables(l))
	s.literalLimit = s.MaxLiterals
	if shrunk := s.improveList(s.shrinkList(oversized)); s.computeCost(shrunk) < s.computeCost(l) {
		return shrunk
	}
	return l
}
