package policy

import (
	"context"
	"maps"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/dnf"
)

type phaseSearch struct {
	*comparison
	action   string
	phase    Phase
	mask     stepMask
	classes  []int32 // mask, with the steps of other phases skipped
	isEffect termPredicate
	// proxySignals are the shifted signals that neither version's rule uses. They would only identify the version.
	proxySignals  map[string]bool
	halfProposals [2]*proposal // computed lazily from each half alone
}

type proposal struct {
	candidates []*candidate
	errorCount int // of the per-version rules
}

// A candidate is a condition under which the versions may differ.
type candidate struct {
	*phaseSearch
	when            concepts.Condition
	durationSeconds [2]float64
	steps           *bitset.BitSet
	contrast        contrast
}

// findCandidates returns the scored candidates for action, including its start and end phases if it has memory.
func (c *comparison) findCandidates(ctx context.Context, action string) (candidates []*candidate, err error) {
	mask, isEffect := c.buildMask(NewSingletonGroup(action)), c.buildEffectPredicate(NewSingletonGroup(action))
	searches := []*phaseSearch{{phase: PhaseAny, classes: mask.classes, isEffect: isEffect}}
	for i := 0; i < len(searches); i++ {
		p := searches[i]
		p.comparison, p.action, p.mask = c, action, mask
		proposal, err := p.proposeCandidates(ctx, c.allSteps)
		if err != nil {
			return nil, err
		}
		for _, k := range proposal.candidates {
			k.contrast = c.computeContrast(mask.classes, k.steps)
		}
		candidates = append(candidates, proposal.candidates...)
		if i > 0 {
			continue
		}
		// As in findStart and findEnd, an action may start on a signal that it then changes, and stop on its effect.
		if s := newMemorySearch(NewSingletonGroup(action), mask); s != nil && 2*proposal.errorCount >= s.debounced.countEvidence(nil).startCount {
			starts, stops := s.debounced.buildTransitionClasses(s.debounced.findDominantSources())
			for step, class := range stops {
				if class != concepts.Skip {
					stops[step] = 1 - class
				}
			}
			searches = append(searches, &phaseSearch{phase: PhaseStart, classes: starts, isEffect: func(t *concepts.Term) bool { return c.getTiming().IsActionProxy(t) && isEffect(t) }},
				&phaseSearch{phase: PhaseEnd, classes: stops, isEffect: func(*concepts.Term) bool { return false }})
		}
	}
	return candidates, nil
}

// findDominantSources returns only the source action of most starts, if there is one. Other actions may delay a start until they end,
// which obscures its trigger.
func (m stepMask) findDominantSources() []string {
	if counts, total := m.countStartsBySource(); 2*slices.Max(counts) > total {
		return []string{m.policy.Actions[findMaxIndex(counts)].Action}
	}
	return m.findSourceActions()
}

// An evaluatedRule is a condition with the steps where it holds. trueSteps is nil if no condition was found.
type evaluatedRule struct {
	concepts.Condition
	trueSteps  *bitset.BitSet
	errorCount int
}

func (c *comparison) evaluateCondition(when concepts.Condition) (*bitset.BitSet, error) {
	truth, err := when.Evaluate(c.Scope)
	return truth.True, err
}

func (p *phaseSearch) findRule(ctx context.Context, q concepts.Query, excludedSignals map[string]bool) (evaluatedRule, error) {
	q.IsEffect = func(t *concepts.Term) bool {
		return p.usesAnySignal(t, p.isExclusive) || p.usesAnySignal(t, excludedSignals) || p.isEffect(t)
	}
	d, err := p.Vocabulary.Describe(ctx, q)
	if d == nil || err != nil {
		return evaluatedRule{}, err
	}
	trueSteps, err := p.evaluateCondition(d.Condition)
	return evaluatedRule{Condition: d.Condition, trueSteps: trueSteps}, err
}

func (p *phaseSearch) buildClasses(subset *bitset.BitSet, getClass func(step uint) int32) []int32 {
	classes := slices.Repeat([]int32{concepts.Skip}, len(p.classes))
	for step := range subset.EachSet() {
		classes[step] = getClass(step)
	}
	return classes
}

const versionRuleBudget, differenceBudget, confounderBudget = 16, 10, 4

// findVersionRule finds when version takes the action. If no rule is found, it predicts the majority class.
func (p *phaseSearch) findVersionRule(ctx context.Context, version int, subset *bitset.BitSet) (evaluatedRule, error) {
	q := concepts.Query{MaxLiterals: versionRuleBudget, Subclasses: p.target.Class, Class: p.buildClasses(subset, func(step uint) int32 {
		if p.getVersion(int(step)) != version {
			return concepts.Skip
		}
		return p.classes[step]
	})}
	rule, err := p.findRule(ctx, q, nil)
	if rule.trueSteps == nil {
		rule.trueSteps = bitset.New(p.allSteps.Len())
		if countClass(q.Class, 1) > countClass(q.Class, 0) {
			rule.trueSteps = p.allSteps
		}
	}
	rule.errorCount = computeConfusion(q.Class, rule.trueSteps).errorCount
	return rule, err
}

// proposeCandidates returns the conditions under which each version contradicts the other's rule. It includes the rules themselves,
// for a difference that has no short description.
func (p *phaseSearch) proposeCandidates(ctx context.Context, subset *bitset.BitSet) (_ *proposal, err error) {
	result, proxySignals := &proposal{}, maps.Clone(p.isShifted)
	var rules [2]evaluatedRule
	for version := range rules {
		if rules[version], err = p.findVersionRule(ctx, version, subset); err != nil {
			return nil, err
		}
		result.errorCount += rules[version].errorCount
		for _, l := range rules[version].ListLiterals() {
			maps.DeleteFunc(proxySignals, func(name string, isShifted bool) bool {
				return !isShifted || p.usesAnySignal(l.Term, map[string]bool{name: true})
			})
		}
	}
	if subset == p.allSteps {
		p.proxySignals = proxySignals
	}
	conditions := []concepts.Condition{{}}
	for activeVersion, rule := range rules {
		clauses, err := p.findDisagreement(ctx, activeVersion, rules, subset, proxySignals)
		if err != nil {
			return nil, err
		}
		if !rule.IsAlwaysTrue() {
			conditions = append(conditions, rule.Negate())
			clauses = append(clauses, expandToDNF(rule.Condition)...)
		}
		for _, clause := range clauses {
			conditions = append(conditions, clause)
			for _, l := range rules[1-activeVersion].ListLiterals() {
				conditions = append(conditions, replaceBound(clause, l.Negate()))
				for _, other := range clause.ListLiterals() {
					if other.Term.Source == l.Term.Source {
						conditions = append(conditions, concepts.NewConjunction(other, l.Negate()))
					}
				}
			}
		}
	}
	for _, when := range removeDuplicates(conditions, concepts.Condition.String) {
		result.candidates = append(result.candidates, &candidate{when: when})
	}
	if p.phase == PhaseAny {
		result.candidates = append(result.candidates, p.proposeTimerCandidates(subset)...)
	}
	for _, k := range result.candidates {
		k.phaseSearch = p
		if k.steps, err = p.evaluateCondition(k.buildPhaseCondition()); err != nil {
			return nil, err
		}
	}
	result.candidates = slices.DeleteFunc(result.candidates, func(k *candidate) bool { return k.steps.None() })
	return result, nil
}

// findDisagreement describes the steps where activeVersion takes the action against the other version's rule, and those where the
// other version omits it against activeVersion's rule.
func (p *phaseSearch) findDisagreement(ctx context.Context, activeVersion int, rules [2]evaluatedRule, subset *bitset.BitSet,
	proxySignals map[string]bool) ([]concepts.Condition, error) {
	classes := p.buildClasses(subset, func(step uint) int32 {
		version, isTaken := p.getVersion(int(step)), p.classes[step] == 1
		switch {
		case p.classes[step] == concepts.Skip:
		case isTaken != (version == activeVersion):
			return 0
		case isTaken != rules[1-version].trueSteps.Test(step):
			return 1
		}
		return concepts.Skip
	})
	if countClass(classes, 1) < minOccurrenceCount {
		return nil, nil
	}
	region, err := p.findRule(ctx, concepts.Query{Class: classes, MaxLiterals: differenceBudget}, proxySignals)
	if region.trueSteps == nil || err != nil {
		return nil, err
	}
	return expandToDNF(region.Condition), nil
}

// replaceBound adds l to clause, replacing any bound on the same side of the same term. A controller that acts at a threshold never
// goes far past it, so its rule may have a spurious second bound.
func replaceBound(clause concepts.Condition, l concepts.Literal) concepts.Condition {
	return concepts.NewConjunction(append(slices.DeleteFunc(clause.ListLiterals(), func(existing concepts.Literal) bool {
		return existing.Term.Source == l.Term.Source && (existing.Op.IsLowerBound() && l.Op.IsLowerBound() || existing.Op.IsUpperBound() && l.Op.IsUpperBound())
	}), l)...)
}

// expandToDNF returns the conjunctive clauses of c. Each may be a change, or occur in only one version.
func expandToDNF(c concepts.Condition) (clauses []concepts.Condition) {
	if c.Any != nil {
		for _, option := range c.Any {
			clauses = append(clauses, expandToDNF(option)...)
		}
		return clauses
	} else if c.Literal != nil {
		return []concepts.Condition{c}
	}
	clauses = []concepts.Condition{{}}
	for _, part := range c.All {
		var product []concepts.Condition
		for _, option := range expandToDNF(part) {
			for _, clause := range clauses {
				product = append(product, clause.Conjoin(option))
			}
		}
		clauses = product
	}
	return clauses
}

// proposeTimerCandidates proposes the interval between the two versions' fixed durations, if both have one.
func (p *phaseSearch) proposeTimerCandidates(subset *bitset.BitSet) []*candidate {
	k := &candidate{}
	var terms [2]*concepts.Term
	for version := range terms {
		spans := p.mask.measureOccurrences(func(o concepts.Occurrence) bool {
			return p.getVersion(int(o.From)) == version && subset.Test(uint(o.From))
		})
		timer, _ := spans.fitSignificantTimer(true)
		if timer.DurationSeconds == 0 || p.action == Background {
			return nil
		}
		k.durationSeconds[version] = timer.DurationSeconds
		terms[version] = spans.buildTimerTerm(p.Scope.Steps.Action.Name, p.action, timer.DurationSeconds)
	}
	if k.durationSeconds[0] > k.durationSeconds[1] {
		slices.Reverse(terms[:])
	}
	k.when = concepts.NewConjunction(concepts.Literal{Term: terms[0], Op: dnf.Equal}, concepts.Literal{Term: terms[1], Op: dnf.NotEqual})
	return []*candidate{k}
}
