package policy

import (
	"context"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/runlog"
)

// A Fact is a literal with the value of its term at one step.
type Fact struct {
	concepts.Literal
	ActualValue float64 // missing if unknown
	ActualLabel string  // the label of ActualValue, if any
}

type WhyResult struct {
	*Explanation
	Step        int
	TakenAction string
	StartStep   int // the first step of this occurrence
	AtRunStart  bool
	// SupportingLiterals held at StartStep for an action with memory, and otherwise at Step.
	SupportingLiterals []Fact
	// UnmetLiterals is set instead if the step is an exception to the rule.
	UnmetLiterals []Fact
	// BlockedActions is set instead for a default action, with one result per other action.
	BlockedActions []*WhyNotResult
	// PrecedingChanges is for StartStep, and is set if there are no SupportingLiterals.
	PrecedingChanges PrecedingChanges
	Gaps             Gaps
}

type WhyNotResult struct {
	*Explanation
	Step        int
	TakenAction string
	// Blockers is a minimum set of false literals that would have had to be true.
	Blockers    []Fact
	NearestStep int // the closest step of the run that took the action, or -1
	// TakenReason explains TakenAction. It is set if there are no Blockers, or for KindDefault.
	TakenReason *WhyResult
	Gaps        Gaps
}

// FindLatestStart returns the first step of the last occurrence of g that overlaps the steps [from, to), or -1.
func (p *Policy) FindLatestStart(g Group, from, to int) int {
	for step := to - 1; step >= from; step-- {
		if g.Has(p.GetAction(step)) {
			return p.findStartStep(g, step)
		}
	}
	return -1
}

func (p *Policy) findStartStep(g Group, step int) int {
	first, _ := p.getRunBounds(step)
	for step > first && g.Has(p.GetAction(step-1)) {
		step--
	}
	return step
}

func (p *Policy) getRunBounds(step int) (first, end int) {
	source := p.Scope.Steps.Source
	return source.GetRowRange(source.FindRunByRow(step))
}

// ExplainWhy explains a step that took an action of g.
func (p *Policy) ExplainWhy(ctx context.Context, g Group, step int) (*WhyResult, error) {
	e, err := p.ExplainWhen(ctx, g)
	if err != nil {
		return nil, err
	}
	first, _ := p.getRunBounds(step)
	result := &WhyResult{Explanation: e, Step: step, TakenAction: p.GetAction(step), StartStep: p.findStartStep(g, step), Gaps: p.findGaps(g, step)}
	result.AtRunStart = result.StartStep == first
	for _, other := range e.OtherActions {
		blocked, err := p.findBlockers(ctx, NewSingletonGroup(other), step, false)
		if err != nil {
			return nil, err
		} else if blocked.Blockers == nil {
			result.BlockedActions = nil
			break
		}
		result.BlockedActions = append(result.BlockedActions, blocked)
	}
	if result.BlockedActions != nil {
		return result, nil
	} else if e.Kind == KindMemory {
		step = result.StartStep
	}
	result.SupportingLiterals, result.UnmetLiterals, err = e.evaluateRule(p.Scope, step)
	if result.SupportingLiterals == nil {
		result.PrecedingChanges = p.findPrecedingChanges(result.StartStep)
	}
	return result, err
}

// ExplainWhyNot explains a step that took no action of g, from the rule's clause with the fewest false literals.
func (p *Policy) ExplainWhyNot(ctx context.Context, g Group, step int) (*WhyNotResult, error) {
	return p.findBlockers(ctx, g, step, true)
}

func (p *Policy) findBlockers(ctx context.Context, g Group, step int, shouldExplainTaken bool) (*WhyNotResult, error) {
	e, err := p.ExplainWhen(ctx, g)
	if err != nil {
		return nil, err
	}
	result := &WhyNotResult{Explanation: e, Step: step, TakenAction: p.GetAction(step), NearestStep: -1, Gaps: p.findGaps(g, step)}
	first, end := p.getRunBounds(step)
	for distance := 1; result.NearestStep < 0 && (step-distance >= first || step+distance < end); distance++ {
		if step-distance >= first && g.Has(p.GetAction(step-distance)) {
			result.NearestStep = step - distance
		} else if step+distance < end && g.Has(p.GetAction(step+distance)) {
			result.NearestStep = step + distance
		}
	}
	if _, result.Blockers, err = e.evaluateRule(p.Scope, step); err != nil {
		return nil, err
	}
	if result.Blockers == nil && shouldExplainTaken || e.Kind == KindDefault {
		result.TakenReason, err = p.ExplainWhy(ctx, NewSingletonGroup(result.TakenAction), step)
	}
	return result, err
}

// evaluateRule evaluates the rule of e, or its start rule, at step. It returns either the literals that make the rule
// true or a minimum set that make it false, and neither if e has no such rule.
func (e *Explanation) evaluateRule(scope *expr.Scope, step int) (supporting, unmet []Fact, err error) {
	rule := e.Rule
	if e.Kind == KindMemory {
		rule = e.Start
	}
	if rule == nil {
		return nil, nil, nil
	}
	observed := observation{}
	for _, l := range removeDuplicates(rule.When.ListLiterals(), func(l concepts.Literal) *concepts.Term { return l.Term }) {
		parsed, err := expr.Parse(l.Term.Source)
		if err != nil {
			return nil, nil, err
		}
		column, err := scope.EvaluateColumn(parsed)
		if err != nil {
			return nil, nil, err
		}
		label, _ := column.LookupLabel(column.At(step))
		observed[l.Term] = Fact{ActualValue: column.At(step), ActualLabel: label}
	}
	if unmet := observed.buildFacts(rule.When.FindUnsatisfiedLiterals(observed.holds)); unmet != nil {
		return nil, unmet, nil
	}
	return observed.buildFacts(rule.When.FindSupportingLiterals(observed.holds)), nil, nil
}

// An observation holds the values of a condition's terms at one step.
type observation map[*concepts.Term]Fact

func (o observation) holds(l concepts.Literal) bool {
	switch f := o[l.Term]; {
	case runlog.IsMissing(f.ActualValue):
		return false
	case l.IsBoolean():
		return l.Op.Negate().Holds(f.ActualValue, 0)
	case l.Label != "":
		return l.Op.Holds(0, 0) == (f.ActualLabel == l.Label)
	default:
		return l.Op.Holds(f.ActualValue, l.Value)
	}
}

func (o observation) buildFacts(literals []concepts.Literal) (facts []Fact) {
	for _, l := range literals {
		facts = append(facts, Fact{l, o[l.Term].ActualValue, o[l.Term].ActualLabel})
	}
	return facts
}
