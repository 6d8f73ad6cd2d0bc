package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/internal/jsonio"
)

// A Model is a policy that can be used without its logs. Its concepts and rules are learned once; its counts are additive over logs.
type Model struct {
	Summary      *Summary       `json:"summary"`
	Explanations []*Explanation `json:"explanations"`
	MDP          *MDP           `json:"mdp"`
	RunCount     int            `json:"runs"`
}

// maxExplanationCount bounds the learning time on a log with many actions.
const maxExplanationCount = 64

// Learn returns the summary, the MDP, and explanations of the maxExplanationCount most frequent actions.
func (p *Policy) Learn(ctx context.Context) (*Model, error) {
	summary, err := p.Summarize(ctx)
	if err != nil {
		return nil, err
	}
	m := &Model{Summary: summary, RunCount: len(p.Scope.Steps.Log.Runs)}
	ranked := slices.SortedStableFunc(slices.Values(p.Actions), compareByFrequency)
	for _, u := range ranked[:min(maxExplanationCount, len(ranked))] {
		e, err := p.ExplainWhen(ctx, NewSingletonGroup(u.Action))
		if err != nil {
			return nil, err
		}
		m.Explanations = append(m.Explanations, e)
	}
	m.MDP, err = p.BuildMDP(p.ListConcepts(summary))
	return m, err
}

func (m *Model) cloneWithoutCounts() *Model {
	cloneRule := func(r *Rule) *Rule {
		if r == nil {
			return nil
		}
		return &Rule{When: r.When}
	}
	cloneExplanations := func(originals []*Explanation) (cloned []*Explanation) {
		for _, e := range originals {
			cloned = append(cloned, &Explanation{Group: e.Group, Kind: e.Kind, OtherActions: e.OtherActions, ScheduleSeconds: e.ScheduleSeconds, Rule: cloneRule(e.Rule),
				Start: cloneRule(e.Start), SourceActions: e.SourceActions, ExcludedActions: e.ExcludedActions, Stop: cloneRule(e.Stop), DurationSeconds: e.DurationSeconds, ToleranceSeconds: e.ToleranceSeconds, DebounceSteps: e.DebounceSteps})
		}
		return cloned
	}
	cloned := &Model{Summary: &Summary{HeldOut: m.Summary.HeldOut, Notes: cloneExplanations(m.Summary.Notes)},
		Explanations: cloneExplanations(m.Explanations), MDP: &MDP{Concepts: m.MDP.Concepts}}
	for _, rule := range m.Summary.Rules {
		cloned.Summary.Rules = append(cloned.Summary.Rules, OrderedRule{Action: rule.Action, Rule: *cloneRule(&rule.Rule)})
	}
	return cloned
}

func (m *Model) listExplanations() []*Explanation {
	return slices.Concat(m.Explanations, m.Summary.Notes)
}

func (m *Model) listRules() (rules []*Rule) {
	for i := range m.Summary.Rules {
		rules = append(rules, &m.Summary.Rules[i].Rule)
	}
	for _, e := range m.listExplanations() {
		rules = append(rules, e.Rule, e.Start, e.Stop)
	}
	return slices.DeleteFunc(rules, func(r *Rule) bool { return r == nil })
}

// listCounts returns every additive count outside the MDP, in the same order for all models with the same rules.
func (m *Model) listCounts() []*int {
	counts := []*int{&m.RunCount}
	for _, r := range m.listRules() {
		counts = append(counts, &r.MatchedCount, &r.CorrectCount, &r.OccurrenceCount, &r.UnknownCount, &r.EligibleCount)
	}
	for i := range m.Summary.Rules {
		counts = append(counts, &m.Summary.Rules[i].ActionStepCount, &m.Summary.Rules[i].DecidedCount, &m.Summary.Rules[i].DecidedCorrectCount)
	}
	for _, e := range m.listExplanations() {
		counts = append(counts, &e.StepCount, &e.ActionStepCount, &e.OccurrenceCount, &e.RunCount, &e.StartCount, &e.EndCount, &e.GlitchCount, &e.CompleteCount, &e.OnTimeCount, &e.OffScheduleCount)
	}
	return counts
}

// CountModel returns a model with the concepts and rules of m, and the counts of this log only.
func (p *Policy) CountModel(m *Model) (*Model, error) {
	counted := m.cloneWithoutCounts()
	counted.RunCount = len(p.Scope.Steps.Log.Runs)
	for _, e := range counted.listExplanations() {
		if err := e.fillCounts(p.buildMask(e.Group)); err != nil {
			return nil, err
		}
	}
	var err error
	counted.MDP, err = p.BuildMDP(m.MDP.Concepts)
	return counted, cmp.Or(p.countOrderedRules(counted.Summary.Rules), err)
}

// ApplyModel makes p answer with the rules of m and the counts of this log. Call it before any query.
func (p *Policy) ApplyModel(m *Model) error {
	counted, err := p.CountModel(m)
	if err != nil {
		return err
	}
	p.appliedSummary = counted.Summary
	for _, e := range counted.Explanations {
		p.explanationCache.Store(e.buildCacheKey(), e)
	}
	return nil
}

var ErrMismatch = errors.New("the models have different concepts or rules")

// Merge sums models. The result equals CountModel on the union of their logs.
func Merge(models ...*Model) (*Model, error) {
	total := models[0].cloneWithoutCounts()
	totalCounts := total.listCounts()
	var mdps []*MDP
	for _, m := range models {
		if !jsonio.Equal(m.cloneWithoutCounts(), models[0].cloneWithoutCounts()) {
			return nil, ErrMismatch
		}
		for i, count := range m.listCounts() {
			*totalCounts[i] += *count
		}
		mdps = append(mdps, m.MDP)
	}
	total.MDP = mergeMDPs(mdps...)
	return total, nil
}

// GetActionRules returns the stored explanations of g's actions, or nil if any is missing.
func (m *Model) GetActionRules(g Group) *ActionRules {
	members := slices.DeleteFunc(slices.Clone(m.Explanations), func(e *Explanation) bool { return !g.Has(e.Name) })
	if len(members) < len(g.Actions) {
		return nil
	} else if len(members) == 1 {
		return &ActionRules{Explanation: members[0]}
	}
	return &ActionRules{Explanation: &Explanation{Group: g}, MemberExplanations: members}
}

// Validate checks a model that was read from a file.
func (m *Model) Validate() error {
	switch {
	case m == nil || m.Summary == nil || m.MDP == nil:
		return errors.New(`invalid policy model: expected the objects "summary" and "mdp", but one is missing`)
	case len(m.Summary.Rules) == 0:
		return errors.New("invalid policy model: summary.lines has 0 rules, expected at least the default rule")
	case slices.Contains(m.listExplanations(), nil):
		return errors.New("invalid policy model: explanations or summary.remarks contains null, expected objects")
	}
	for _, e := range m.listExplanations() {
		if len(e.Actions) == 0 || e.Kind == KindRule && e.Rule == nil {
			return fmt.Errorf(`invalid explanation of %q: expected at least 1 action (it has %d), and a rule if its verdict is "rule"`, e.Name, len(e.Actions))
		}
	}
	literals := slices.Clone(m.MDP.Concepts)
	for _, r := range m.listRules() {
		literals = append(literals, r.When.ListLiterals()...)
	}
	if slices.ContainsFunc(literals, func(l concepts.Literal) bool { return !l.Term.IsValid() }) {
		return errors.New("invalid condition: a term is missing, or lacks the fields that its form requires")
	}
	for _, s := range m.MDP.States {
		if len(s.Truth) != len(m.MDP.Concepts) || strings.Trim(s.Truth, truthSymbols) != "" || len(s.Counts) != len(m.MDP.Actions) {
			return fmt.Errorf("invalid state %q with %d counts: expected %d symbols from %q (one per concept) and %d counts (one per action)",
				s.Truth, len(s.Counts), len(m.MDP.Concepts), truthSymbols, len(m.MDP.Actions))
		}
	}
	for _, t := range m.MDP.Transitions {
		if slices.Min(t[:]) < 0 || max(t[0], t[2]) >= len(m.MDP.States) || t[1] >= len(m.MDP.Actions) {
			return fmt.Errorf("invalid transition %v: expected no negative value, states below %d and an action below %d", t, len(m.MDP.States), len(m.MDP.Actions))
		}
	}
	return nil
}
