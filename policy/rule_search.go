package policy

import (
	"cmp"
	"context"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/dnf"
)

const defaultRuleBudget = 20

// A ruleSearch tries each kind of explanation for a group that is taken at some, but not all, steps.
type ruleSearch struct {
	policy      *Policy
	mask        stepMask
	explanation *Explanation // receives the kind and the rules, without counts
	query       concepts.Query
	best        searchResult // the best single condition so far
}

func (s *ruleSearch) run(ctx context.Context) (err error) {
	p, e := s.policy, s.explanation
	s.query = concepts.Query{Class: s.mask.classes, Subclasses: p.target.Class, IsEffect: p.buildEffectPredicate(e.Group),
		MaxLiterals: cmp.Or(p.options.MaxLiterals, defaultRuleBudget)}
	if s.best, err = p.findCondition(ctx, s.query); err != nil {
		return err
	}
	if search := newMemorySearch(e.Group, s.mask); search != nil {
		if e.Memory, err = search.findMemory(ctx, s.best, s.query.IsEffect); err != nil {
			return err
		}
	}
	if !e.isComplete() {
		result, err := s.findPreviousActionRule(ctx)
		if err == nil && !s.isImprovement(result) {
			result, err = s.findLaggedRule(ctx)
		}
		if err != nil {
			return err
		} else if s.isImprovement(result) {
			s.best, e.Memory = result, Memory{}
		}
	}
	if e.Start != nil || e.hasEnd() {
		e.Kind = KindMemory
		return nil
	}
	e.ScheduleSeconds = s.mask.findSchedule()
	// Among signals that drift with time, some threshold always approximates a schedule.
	if e.ScheduleSeconds > 0 && (!s.best.hasCondition() || s.best.HasDiscoveredTerm() && s.best.confusion.errorCount > 0) {
		e.Kind = KindSchedule
		return nil
	}
	if !s.best.hasCondition() && !s.best.isInsignificant {
		s.query.PrefersRecall = true
		s.best, err = p.findCondition(ctx, s.query)
	}
	switch {
	case s.best.hasCondition():
		e.Kind, e.Rule = KindRule, &Rule{When: s.best.Condition}
	case s.best.isInsignificant || s.mask.countEvidence(nil).occurrenceCount < minNoRuleOccurrences:
		e.Kind = KindInsufficientData
	default:
		e.Kind = KindNoRule
	}
	return err
}

// isImprovement reports whether result, which uses earlier steps, has an F1 of 0.9 and at most half the errors of s.best.
func (s *ruleSearch) isImprovement(result searchResult) bool {
	return result.confusion.f1 >= 0.9 && (!s.best.hasCondition() || 2*result.confusion.errorCount <= s.best.confusion.errorCount)
}

// findPreviousActionRule searches for a condition that applies only directly after another action, as in a sequence,
// or only while an action that averages minMeanSteps per occurrence is not in progress.
func (s *ruleSearch) findPreviousActionRule(ctx context.Context) (searchResult, error) {
	const minMeanSteps = 4
	p, classes := s.policy, s.mask.classes
	if len(p.Actions) < 3 || s.best.confusion.f1 > 0.97 {
		return searchResult{}, nil
	}
	positives, falsePositives := make([]int, len(p.Actions)), make([]int, len(p.Actions)) // by previous action
	for step := 1; step < len(classes); step++ {
		if previous := p.target.Class[step-1]; classes[step] == 1 {
			positives[previous]++
		} else if classes[step-1] == 0 && (!s.best.hasCondition() || s.best.trueSteps.Test(uint(step))) &&
			p.Actions[previous].StepCount >= minMeanSteps*p.Actions[previous].OccurrenceCount {
			falsePositives[previous]++
		}
	}
	action, op := p.Actions[findMaxIndex(positives)].Action, dnf.Equal
	if s.explanation.Has(action) || computeFraction(slices.Max(positives), countClass(classes, 1)) < 0.9 {
		action, op = p.Actions[findMaxIndex(falsePositives)].Action, dnf.NotEqual
	}
	if action == Background || op == dnf.NotEqual && (2*slices.Max(falsePositives) <= s.best.confusion.errorCount || action == p.findDominantAction()) {
		return searchResult{}, nil
	}
	guard := buildPreviousActionCondition(p.Scope.Steps.Action.Name, action, op)
	guardTruth, err := guard.Evaluate(p.Scope)
	if err != nil {
		return searchResult{}, err
	}
	query := s.query
	query.Class = slices.Clone(classes)
	for step := range guardTruth.False.EachSet() {
		query.Class[step] = concepts.Skip
	}
	result, err := p.findCondition(ctx, query)
	if result.hasCondition() {
		result.Description = &concepts.Description{Condition: result.Conjoin(guard)}
		result.trueSteps, result.falseSteps = result.trueSteps.Intersection(guardTruth.True), result.falseSteps.Union(guardTruth.False)
		result.confusion = computeConfusion(classes, result.trueSteps)
	}
	return result, err
}

func buildPreviousActionCondition(column, action string, op dnf.Op) concepts.Condition {
	source := "holds(prev(" + NewSingletonGroup(action).FormatExpression(column) + "))"
	return concepts.NewConjunction(concepts.Literal{Term: &concepts.Term{Form: concepts.PreviousAction, Source: source, Names: []string{action}}, Op: op})
}

// findLaggedRule searches for a condition on the last few steps, for a controller that has a delay or debounces a reading.
func (s *ruleSearch) findLaggedRule(ctx context.Context) (searchResult, error) {
	const minMedianLength, minStartCount = 4, 5
	query, startCount := s.query, s.mask.countEvidence(nil).startCount
	if startCount < minStartCount || s.mask.computeMedianLength() < minMedianLength ||
		s.best.hasCondition() && 2*s.best.evaluate(query.Class, query.Class).errorCount < startCount {
		return searchResult{}, nil
	}
	query.UsesLaggedTerms = true
	result, err := s.policy.findCondition(ctx, query)
	if !result.hasCondition() || !result.IsLagged() {
		return searchResult{}, err
	}
	return result, err
}

const (
	minNoRuleOccurrences   = 30  // with fewer, a failed search is KindInsufficientData
	largeSampleOccurrences = 200 // with this many, the search's complexity penalty suffices
	minExactStarts         = 20  // with this many, no permutation test is needed
)

type confusionMatrix struct {
	truePositives, matchCount, positives, negatives, errorCount int
	precision, recall, f1                                       float64
}

func computeConfusion(classes []int32, trueSteps *bitset.BitSet) confusionMatrix {
	var counts [3][2]int // indexed by class + 1, then by the condition's value
	words := trueSteps.Words()
	for step, c := range classes {
		counts[c+1][words[step>>6]>>(step&63)&1]++
	}
	tn, fp, fn, tp := counts[1][0], counts[1][1], counts[2][0], counts[2][1]
	return confusionMatrix{truePositives: tp, matchCount: tp + fp, positives: tp + fn, negatives: tn + fp, errorCount: fp + fn,
		precision: computeFraction(tp, tp+fp), recall: computeFraction(tp, tp+fn), f1: computeFraction(2*tp, 2*tp+fp+fn)}
}

// A searchResult is the result of one condition search. Its Description is nil if no condition was accepted.
type searchResult struct {
	*concepts.Description
	trueSteps, falseSteps *bitset.BitSet
	confusion             confusionMatrix
	isInsignificant       bool // a condition fitted, but failed the significance test
}

func (r searchResult) hasCondition() bool { return r.Description != nil }

// evaluate scores r against classes, skipping the steps where those differ from debounced or the condition is unknown.
func (r searchResult) evaluate(classes, debounced []int32) confusionMatrix {
	if !r.hasCondition() {
		return computeConfusion(debounced, bitset.New(uint(len(classes))))
	}
	classes = slices.Clone(classes)
	for step, class := range classes {
		if class != debounced[step] || !r.trueSteps.Test(uint(step)) && !r.falseSteps.Test(uint(step)) {
			classes[step] = concepts.Skip
		}
	}
	return computeConfusion(classes, r.trueSteps)
}

// findCondition searches for a condition for q, and accepts it if it fits well and is statistically significant.
func (p *Policy) findCondition(ctx context.Context, q concepts.Query) (searchResult, error) {
	description, err := p.Vocabulary.Describe(ctx, q)
	if description == nil || err != nil {
		return searchResult{}, err
	}
	truth, err := description.Evaluate(p.Scope)
	if err != nil {
		return searchResult{}, err
	}
	result := searchResult{Description: description, trueSteps: truth.True, falseSteps: truth.False, confusion: computeConfusion(q.Class, truth.True)}
	c := result.confusion
	// Steps where the condition is unknown are not errors, provided that it is known at half of the positive steps.
	if known := result.evaluate(q.Class, q.Class); 2*known.positives >= c.positives {
		c = known
	}
	isDiscriminative := c.precision >= 2.5*computeFraction(c.positives, c.positives+c.negatives)
	isUseful := float64(c.errorCount) <= 0.8*float64(min(c.positives, c.negatives)) || isDiscriminative && c.precision >= 0.8 && c.recall >= 0.1
	if q.PrefersRecall {
		isUseful = isDiscriminative && c.recall >= 0.7
	}
	if !isUseful {
		return searchResult{}, nil
	}
	if isSignificant, err := p.isSignificant(ctx, q, result); !isSignificant || err != nil {
		return searchResult{isInsignificant: true}, err
	}
	return result, nil
}

type evidence struct {
	occurrenceCount int // of the rarer class
	startCount      int
	exactStartCount int // starts at the step where the rule becomes true
}

func (m stepMask) countEvidence(trueSteps *bitset.BitSet) (e evidence) {
	var occurrenceCounts [2]int
	for o := range m.iterateSpans() {
		occurrenceCounts[o.Class]++
		if o.Class == 1 && !o.IsAtRunStart && m.classes[o.From-1] == 0 {
			e.startCount++
			if trueSteps != nil && trueSteps.Test(uint(o.From)) && !trueSteps.Test(uint(o.From-1)) {
				e.exactStartCount++
			}
		}
	}
	e.occurrenceCount = min(occurrenceCounts[0], occurrenceCounts[1])
	return e
}

// isConclusive reports whether the counts alone show significance.
func (e evidence) isConclusive() bool {
	return e.occurrenceCount >= largeSampleOccurrences || e.exactStartCount >= minExactStarts && computeFraction(e.exactStartCount, e.startCount) >= 0.6
}

func (p *Policy) isSignificant(ctx context.Context, q concepts.Query, result searchResult) (bool, error) {
	// Among hundreds of signals, some correlate with the action without causing it, which the time-shift test cannot detect.
	minOccurrenceCount := 2
	if len(p.Vocabulary.ListSignalTerms()) > 100 {
		minOccurrenceCount = 4
	}
	switch e := (stepMask{p, q.Class}).countEvidence(result.trueSteps); {
	case !result.HasDiscoveredTerm() || e.isConclusive():
		return true, nil
	case e.occurrenceCount < minOccurrenceCount:
		return false, nil
	case result.confusion.errorCount == 0 && e.exactStartCount >= 3+3*len(result.ListLiterals()):
		return true, nil // an exact fit with this many starts per literal is not a coincidence
	}
	return p.Vocabulary.IsSignificant(ctx, q, result.Description)
}
