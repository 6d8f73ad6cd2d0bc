package concepts

import (
	"context"
	"slices"

	"github.com/debrief-workbench/debrief/concepts/dnf"
)

// A Rule assigns Class to the steps where When holds.
type Rule struct {
	When  Condition
	Class int
}

// A DecisionList applies its first rule that holds, or else Default.
type DecisionList struct {
	Rules   []Rule
	Default int
}

type DecisionListOptions struct {
	MaxLiterals     int
	Initial         *DecisionList // if set, these rules are adjusted instead of running a full search
	ExcludedClasses []int         // classes that get no rule
	Timing          *Timing       // required; for the same classes
}

// LearnDecisionList finds ordered rules that minimize the misclassified steps of t plus the literal penalties.
func (v *Vocabulary) LearnDecisionList(ctx context.Context, t Target, opts DecisionListOptions) (DecisionList, error) {
	terms := slices.Concat(v.declared, v.signals)
	s := v.drawSample(t, computeSampleSize(len(t.Class), len(terms)))
	searchOptions := dnf.Options{MaxLiterals: opts.MaxLiterals, IsQuick: opts.Initial != nil, ExcludedClasses: opts.ExcludedClasses}
	for _, classSize := range s.classSizes {
		searchOptions.Penalties = append(searchOptions.Penalties, computeLiteralPenalty(classSize, opts.MaxLiterals))
	}
	se, err := s.newSearch(terms, opts.Timing.IsEffect)
	if err != nil {
		return DecisionList{}, err
	}
	if opts.Initial != nil {
		searchOptions.Initial = &dnf.List{Default: opts.Initial.Default}
		for _, r := range opts.Initial.Rules {
			rule := dnf.Rule{Class: r.Class}
			for _, l := range r.When.ListLiterals() {
				test, err := se.convertLiteral(l)
				if err != nil {
					return DecisionList{}, err
				}
				rule.Tests = append(rule.Tests, test)
			}
			if !slices.Contains(opts.ExcludedClasses, r.Class) {
				searchOptions.Initial.Rules = append(searchOptions.Initial.Rules, rule)
			}
		}
	}
	summary, err := se.summarize(ctx, s.Examples, searchOptions)
	if err != nil {
		return DecisionList{}, err
	}
	clauses, err := se.refineRules(summary.List, t, nil)
	out := DecisionList{Default: summary.Default}
	for i := range clauses {
		out.Rules = append(out.Rules, Rule{NewConjunction(clauses[i]...), summary.Rules[i].Class})
	}
	return out, err
}
