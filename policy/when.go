package policy

import (
	"context"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/debrief-workbench/debrief/concepts"
)

type ExplanationKind string

const (
	KindRule             ExplanationKind = "rule"    // a condition on the current step
	KindMemory           ExplanationKind = "memory"  // a start condition, and a stop condition or timer
	KindDefault          ExplanationKind = "default" // taken when no other action's rule holds
	KindSchedule         ExplanationKind = "clock"   // starts at the same elapsed time in every run
	KindAlways           ExplanationKind = "always"  // taken at every step
	KindNever            ExplanationKind = "never"   // taken at no step
	KindInsufficientData ExplanationKind = "too-few" // no fit is statistically significant
	KindNoRule           ExplanationKind = "no-rule" // no short condition fits
)

// A Rule is a condition for an action, with its counts.
type Rule struct {
	When         concepts.Condition `json:"when"`
	MatchedCount int                `json:"matched"` // steps where When holds
	CorrectCount int                `json:"correct"` // matched steps that took the action
	// OccurrenceCount counts the action's occurrences (for a start or stop rule, its starts or ends) where When held.
	OccurrenceCount int `json:"occasions"`
	UnknownCount    int `json:"unknown,omitempty"` // steps that took the action while When was unknown
	// EligibleCount counts, for a start or stop rule, the steps where When held and the transition was possible.
	EligibleCount int `json:"chances,omitempty"`
}

func (r *Rule) countLiterals() int {
	if r == nil {
		return 0
	}
	return len(r.When.ListLiterals())
}

// An Explanation describes when a group of actions is taken.
type Explanation struct {
	Group
	Kind ExplanationKind `json:"verdict"`
	Rule *Rule           `json:"rule,omitempty"`
	Memory
	OtherActions []string `json:"others,omitempty"` // for KindDefault, the actions that take precedence
	// ScheduleSeconds is the elapsed run time common to all starts, or 0.
	ScheduleSeconds float64 `json:"schedule,omitempty"`
	// OffScheduleCount counts the starts at any other time, which only Policy.CountModel can find.
	OffScheduleCount int `json:"off_schedule,omitempty"`

	StepCount       int `json:"steps"`     // steps in the log
	ActionStepCount int `json:"total"`     // steps that took the action
	OccurrenceCount int `json:"occasions"` // maximal spans of those steps
	RunCount        int `json:"runs"`      // runs with an occurrence
	StartCount      int `json:"starts"`    // occurrences that start after the start of their run
	EndCount        int `json:"ends"`      // occurrences that end before the end of their run
}

func (e *Explanation) CountLiterals() int {
	return e.Rule.countLiterals() + e.Memory.countLiterals()
}

// ExplainWhen returns the explanation of g, which is cached.
func (p *Policy) ExplainWhen(ctx context.Context, g Group) (*Explanation, error) {
	if e, ok := p.explanationCache.Load(g.buildCacheKey()); ok {
		return e.(*Explanation), nil
	}
	e, mask := &Explanation{Group: g}, p.buildMask(g)
	switch countClass(mask.classes, 1) {
	case 0:
		e.Kind = KindNever
	case len(mask.classes):
		e.Kind = KindAlways
	default:
		if err := (&ruleSearch{policy: p, mask: mask, explanation: e}).run(ctx); err != nil {
			return nil, err
		}
	}
	if err := e.fillCounts(mask); err != nil {
		return nil, err
	}
	if err := p.detectDefault(ctx, e); err != nil {
		return nil, err
	}
	p.explanationCache.Store(g.buildCacheKey(), e)
	return e, nil
}

// fillCounts sets the counts of e, which must be zero, from the mask of its group. They are additive over runs.
func (e *Explanation) fillCounts(mask stepMask) error {
	p, runEnd := mask.policy, 0
	e.StepCount = len(mask.classes)
	for o := range mask.iterateOccurrences() {
		e.ActionStepCount += int(o.To - o.From)
		e.OccurrenceCount++
		if int(o.From) >= runEnd {
			_, runEnd = p.getRunBounds(int(o.From))
			e.RunCount++
		}
		if !o.IsAtRunStart {
			e.StartCount++
		}
		if !o.IsAtRunEnd {
			e.EndCount++
		}
	}
	if e.ScheduleSeconds > 0 {
		e.OffScheduleCount = mask.measureStartTimes().countOffSchedule(e.ScheduleSeconds)
	}
	if e.DurationSeconds > 0 {
		spans := mask.measureOccurrences(nil)
		e.CompleteCount, e.OnTimeCount = len(spans), spans.countOnTime(e.Memory)
	}
	if e.Rule != nil {
		truth, err := e.Rule.When.Evaluate(p.Scope)
		if err != nil {
			return err
		}
		actionSteps := p.collectSteps(e.Group)
		*e.Rule = p.countRule(e.Rule.When, truth.True, actionSteps)
		e.Rule.UnknownCount = int(actionSteps.DifferenceCardinality(truth.True.Union(truth.False)))
	}
	if e.Kind == KindMemory {
		return e.countMemory(mask)
	}
	return nil
}

func (p *Policy) countRule(when concepts.Condition, trueSteps, actionSteps *bitset.BitSet) Rule {
	correct := trueSteps.Intersection(actionSteps)
	r := Rule{When: when, MatchedCount: int(trueSteps.Count()), CorrectCount: int(correct.Count())}
	bounds := p.Scope.Steps.Source.RunBounds
	for step, ok := correct.NextSet(0); ok; step, ok = correct.NextSet(step) {
		for bounds[0] <= int(step) {
			bounds = bounds[1:]
		}
		step, ok = actionSteps.NextClear(step)
		if !ok || step > uint(bounds[0]) {
			step = uint(bounds[0])
		}
		r.OccurrenceCount++
	}
	return r
}

// ActionRules is an Explanation with supplementary results, for the cases where it is uninformative alone.
type ActionRules struct {
	*Explanation
	// MemberExplanations explain each action of a group that has no rule as a whole.
	MemberExplanations []*Explanation
	OtherExplanations  []*Explanation     // of OtherActions, for KindDefault
	PrecedingChanges   []PrecedingChanges // one per start, for KindInsufficientData
	Gaps               Gaps
	CounterSignals     []string // excluded as clocks, counters or ids
}

// IsAccurate reports whether the explanation accounts for nearly all steps of the action.
func (e *Explanation) IsAccurate() bool {
	if e.Kind == KindMemory {
		return e.isComplete()
	}
	return e.Kind == KindDefault || e.Kind == KindSchedule || e.computeAccuracy() >= 0.85
}

func (e *Explanation) computeAccuracy() float64 {
	if e.Rule == nil {
		return 0
	}
	return computeFraction(e.Rule.CorrectCount, max(e.Rule.MatchedCount, e.ActionStepCount))
}

// IsAccurate reports whether the Explanation is accurate, or all MemberExplanations are.
func (r *ActionRules) IsAccurate() bool {
	return r.Explanation.IsAccurate() || r.MemberExplanations != nil && !slices.ContainsFunc(r.MemberExplanations, func(e *Explanation) bool { return !e.IsAccurate() })
}

// FindActionRules answers "when do you …?" for g.
func (p *Policy) FindActionRules(ctx context.Context, g Group) (*ActionRules, error) {
	const maxMemberCount = 4
	e, err := p.ExplainWhen(ctx, g)
	if err != nil {
		return nil, err
	}
	rules := &ActionRules{Explanation: e, Gaps: p.findGaps(g, -1), CounterSignals: p.Vocabulary.ListCounters()}
	hasRules := func(e *Explanation) bool { return e.Kind == KindRule || e.Kind == KindMemory }
	if members := p.listActions(g, true); len(members) > 1 && len(members) <= maxMemberCount && !hasRules(e) {
		rules.MemberExplanations, err = p.explainEach(ctx, members)
		if !slices.ContainsFunc(rules.MemberExplanations, hasRules) && e.Kind != KindAlways {
			rules.MemberExplanations = nil
		}
	} else {
		rules.OtherExplanations, err = p.explainEach(ctx, e.OtherActions)
	}
	if e.Kind == KindInsufficientData && rules.MemberExplanations == nil {
		rules.PrecedingChanges = p.buildMask(g).findCommonPrecedingChanges()
	}
	return rules, err
}

func (p *Policy) listActions(g Group, isMember bool) (actions []string) {
	for _, u := range p.Actions {
		if g.Has(u.Action) == isMember {
			actions = append(actions, u.Action)
		}
	}
	return actions
}

// detectDefault sets KindDefault for the most frequent action if it has no short rule and all others are accurately explained.
func (p *Policy) detectDefault(ctx context.Context, e *Explanation) error {
	const maxOtherCount, maxLiteralCount, minAccuracy = 7, 6, 0.97
	// If the most frequent action seems to depend on history, it is more likely waiting for another action to end.
	otherActions, usesHistory := p.listActions(e.Group, false), e.Rule != nil && e.Rule.When.IsLagged()
	if len(e.Actions) > 1 || !e.Has(p.findDominantAction()) || len(otherActions) < 2 || len(otherActions) > maxOtherCount ||
		e.IsAccurate() && e.CountLiterals() <= maxLiteralCount && !usesHistory {
		return nil
	}
	others, err := p.explainEach(ctx, otherActions)
	if err != nil || slices.ContainsFunc(others, func(e *Explanation) bool { return !e.IsAccurate() }) {
		return err
	}
	e.Kind, e.OtherActions, e.Memory = KindDefault, otherActions, Memory{}
	if e.computeAccuracy() < minAccuracy || usesHistory {
		e.Rule = nil
	}
	return nil
}

func (p *Policy) findDominantAction() string {
	return slices.MinFunc(p.Actions, compareByFrequency).Action
}

func (p *Policy) explainEach(ctx context.Context, actions []string) (explanations []*Explanation, err error) {
	for _, action := range actions {
		e, err := p.ExplainWhen(ctx, NewSingletonGroup(action))
		if err != nil {
			return nil, err
		}
		explanations = append(explanations, e)
	}
	return explanations, nil
}
