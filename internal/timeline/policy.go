package timeline

import (
	"context"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/dnf"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/policy"
	"github.com/debrief-workbench/debrief/runlog"
)

// A PolicyView is the policy and its concepts, evaluated at every step.
type PolicyView struct {
	// Policy is nil if the logs have none. PolicyErr then states what is missing.
	Policy    *AnswerEvidence
	PolicyErr error
	// PlottedSignals are those that the rules and assumptions compare with thresholds.
	PlottedSignals []answer.PlottedSignal

	timelines *Timelines
	concepts  []conceptTruth
	ruleSteps []*bitset.BitSet
}

type conceptTruth struct {
	name, positive, negative string
	truth                    expr.Truth
}

// BuildPolicyView learns the policy. Without one, the view still has the declared concepts.
func (t *Timelines) BuildPolicyView(ctx context.Context) (*PolicyView, error) {
	v := &PolicyView{timelines: t}
	var literals []concepts.Literal
	var conditions []*expr.Expr
	for _, c := range t.session.Project.Concepts {
		literals = append(literals, concepts.Literal{Term: &concepts.Term{Form: concepts.Declared, Source: c.Name, Names: []string{c.Name}}, Op: dnf.Equal})
	}
	model, err := t.rules.LoadModel(ctx)
	v.PolicyErr = err
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err == nil {
		summary, err := t.rules.LoadSummary(ctx, model)
		if err != nil {
			return nil, err
		}
		a, err := t.rules.AnswerPolicy(ctx, query.Query{})
		if err != nil {
			return nil, err
		}
		literals, v.Policy = model.ListConcepts(summary), t.findStepEvidence(a, query.Query{})
		for _, e := range summary.Notes {
			for _, rule := range []*policy.Rule{e.Start, e.Stop} {
				if rule != nil {
					conditions = append(conditions, phrase.ParseCondition(rule.When.String()))
				}
			}
		}
		for _, rule := range v.Policy.Rules {
			v.ruleSteps = append(v.ruleSteps, t.evaluate(rule.Expr).True)
		}
	}
	for _, l := range literals {
		truth, err := concepts.NewConjunction(l).Evaluate(t.dataset.Scope)
		if err != nil {
			return nil, err
		}
		v.concepts = append(v.concepts, conceptTruth{l.String(), t.formatter.FormatLiteral(l), t.formatter.FormatLiteral(l.Negate()), truth})
		conditions = append(conditions, phrase.ParseCondition(l.String()))
	}
	for _, a := range t.session.Project.Assumptions {
		conditions = append(conditions, a.Condition.Expr)
	}
	v.PlottedSignals = t.ListComparedSignals(conditions...)
	return v, nil
}

// EvaluateConcepts returns the value of each concept at c, or nil before the run's first step.
func (v *PolicyView) EvaluateConcepts(c Cursor) (results []answer.ConceptValue) {
	step := v.findStep(c)
	for i := 0; step >= 0 && i < len(v.concepts); i++ {
		concept := v.concepts[i]
		value := concept.truth.At(step)
		text := phrase.Choose(value == 0, concept.negative, concept.positive)
		results = append(results, answer.ConceptValue{Name: concept.name, Text: text, IsKnown: !runlog.IsMissing(value), IsTrue: value == 1})
	}
	return results
}

// FindDecidingBlock returns the index in Policy.Blocks of the first rule that matches at c, or -1.
func (v *PolicyView) FindDecidingBlock(c Cursor) int {
	const firstRuleBlock = 1 // after the introductory sentence
	step := v.findStep(c)
	if step < 0 || v.ruleSteps == nil {
		return -1
	} else if i := slices.IndexFunc(v.ruleSteps, func(rule *bitset.BitSet) bool { return rule.Test(uint(step)) }); i >= 0 {
		return firstRuleBlock + i
	}
	return firstRuleBlock + len(v.ruleSteps)
}

// findStep returns -1 for a cursor in a run that was added after the view was built.
func (v *PolicyView) findStep(c Cursor) int {
	if c.Run >= len(v.timelines.Runs) {
		return -1
	}
	return v.timelines.findStep(c)
}

// A Signal is a recorded signal or declared concept that can be plotted.
type Signal struct {
	Name string
	// IsContinuous is set for a number with more than two values that is not monotonic, as a clock or counter is.
	IsContinuous bool
}

// ListSignals returns the recorded signals, then the declared concepts.
func (t *Timelines) ListSignals() (signals []Signal) {
	const sampleCount = 200
	for _, s := range t.dataset.Scope.Steps.Signals() {
		if s.Role == runlog.SignalRole && s.Kind != runlog.Text {
			sample := slices.DeleteFunc(slices.Clone(numeric.Subsample(s.ReadAll(), sampleCount)), runlog.IsMissing)
			isMonotonic := slices.IsSorted(sample)
			signals = append(signals, Signal{s.Name, s.Kind == runlog.Number && !isMonotonic && len(slices.Compact(numeric.SortFinite(sample))) > 2})
		}
	}
	for _, c := range t.session.Project.Concepts {
		if !t.isRecorded(c.Name) {
			signals = append(signals, Signal{Name: c.Name})
		}
	}
	return signals
}
