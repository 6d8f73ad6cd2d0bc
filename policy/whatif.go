package policy

import (
	"context"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/expr"
)

// A WhatIfResult describes the actions at the steps that match a condition.
type WhatIfResult struct {
	StepCount       int
	OccurrenceCount int               // maximal spans of those steps
	Frequencies     []ActionFrequency // by descending StepCount
	Successor       *Successor        // of Frequencies[0]
}

// An ActionFrequency counts one action at the matching steps.
type ActionFrequency struct {
	Action          string
	StepCount       int
	TotalStepCount  int // in the entire log
	OccurrenceCount int // occurrences of the action with a matching step
	// Rule is the part of the action's rule that the condition does not determine, counted on the matching steps.
	Rule *Rule
}

// A Successor is the action that follows Count of TotalCount occurrences.
type Successor struct {
	Action     string
	Count      int
	TotalCount int
}

func (p *Policy) EvaluateWhatIf(ctx context.Context, condition *expr.Expr) (*WhatIfResult, error) {
	const maxRuleCount, minFraction = 4, 0.05
	truth, err := p.Scope.EvaluateCondition(condition)
	if err != nil {
		return nil, err
	}
	matchedSteps := truth.True
	counts := make([]int, len(p.Actions))
	for step := range matchedSteps.EachSet() {
		counts[p.target.Class[step]]++
	}
	result := newWhatIfResult(p.Actions, counts)
	result.OccurrenceCount = p.countRule(concepts.Condition{}, matchedSteps, matchedSteps).OccurrenceCount
	if result.StepCount == 0 {
		return result, nil
	}
	result.Successor = p.findSuccessor(matchedSteps, p.findActionIndex(result.Frequencies[0].Action))
	for i := range result.Frequencies {
		frequency := &result.Frequencies[i]
		frequency.OccurrenceCount = p.countRule(concepts.Condition{}, matchedSteps, p.collectSteps(NewSingletonGroup(frequency.Action))).OccurrenceCount
		if fraction := computeFraction(frequency.StepCount, result.StepCount); i >= maxRuleCount || fraction < minFraction || fraction > 1-minFraction {
			continue
		}
		if frequency.Rule, err = p.restrictRule(ctx, NewSingletonGroup(frequency.Action), matchedSteps); err != nil {
			return nil, err
		}
	}
	return result, nil
}

func newWhatIfResult(actions []ActionStats, counts []int) *WhatIfResult {
	result := &WhatIfResult{}
	for i, n := range counts {
		if n > 0 {
			result.StepCount += n
			result.Frequencies = append(result.Frequencies, ActionFrequency{Action: actions[i].Action, StepCount: n, TotalStepCount: actions[i].StepCount})
		}
	}
	slices.SortStableFunc(result.Frequencies, func(a, b ActionFrequency) int { return b.StepCount - a.StepCount })
	return result
}

// restrictRule removes the literals of g's rule that are constant on matchedSteps. It returns nil for a long or inaccurate result.
func (p *Policy) restrictRule(ctx context.Context, g Group, matchedSteps *bitset.BitSet) (*Rule, error) {
	const maxLiteralCount, minAccuracy = 5, 0.8
	e, err := p.ExplainWhen(ctx, g)
	if err != nil || e.Rule == nil {
		return nil, err
	}
	residual, isSatisfiable := e.Rule.When.EvaluatePartially(func(l concepts.Literal) (holds, isConstant bool) {
		truth, _ := concepts.NewConjunction(l).Evaluate(p.Scope) // already evaluated by fillCounts
		n := truth.True.IntersectionCardinality(matchedSteps)
		return n > 0, n == 0 || n == matchedSteps.Count()
	})
	if !isSatisfiable || residual.IsAlwaysTrue() || len(residual.ListLiterals()) > maxLiteralCount {
		return nil, nil
	}
	truth, err := residual.Evaluate(p.Scope)
	if err != nil {
		return nil, err
	}
	r := p.countRule(residual, truth.True.Intersection(matchedSteps), p.collectSteps(g))
	if computeFraction(r.CorrectCount, max(r.MatchedCount, int(p.collectSteps(g).IntersectionCardinality(matchedSteps)))) < minAccuracy {
		return nil, nil
	}
	return &r, nil
}

// findSuccessor returns the action that follows 60% of the occurrences of action that overlap matchedSteps, or nil.
func (p *Policy) findSuccessor(matchedSteps *bitset.BitSet, action int) *Successor {
	successorCounts, occurrenceCount := make([]int, len(p.Actions)), 0
	for o := range p.target.IterateOccurrences(p.Scope.Steps) {
		if int(o.Class) == action && !o.IsAtRunEnd && matchedSteps.OnesBetween(uint(o.From), uint(o.To)) > 0 {
			successorCounts[p.target.Class[o.To]]++
			occurrenceCount++
		}
	}
	maxCount := slices.Max(successorCounts)
	if maxCount < 2 || computeFraction(maxCount, occurrenceCount) < 0.6 {
		return nil
	}
	return &Successor{p.Actions[findMaxIndex(successorCounts)].Action, maxCount, occurrenceCount}
}
