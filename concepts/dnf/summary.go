package dnf

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// A Variable is a feature that rules may test, with its value in each example.
type Variable struct {
	Values        []float64 // NaN is a missing value, which passes no test
	IsNominal     bool      // its values are unordered
	Size          int       // literals that one test of it counts toward Options.MaxLiterals
	PenaltyFactor float64   // multiplies Options.Penalties for one test of it
	// SelectionBits is the description length of its fitted parameters, such as the weights of a sum. A test of it requires that many
	// more bits of information gain.
	SelectionBits float64
}

// Examples are weighted, labeled observations.
type Examples struct {
	Vars       []Variable
	ClassCount int
	Class      []int32   // negative for an excluded example
	Weight     []float32 // the cost of misclassifying it; nil means 1
	// Evidence is the effective number of independent observations in each example; nil means Weight.
	Evidence []float32
}

// Op is the comparison operator of a Test.
type Op uint8

// Each Op differs from its negation only in the lowest bit.
const (
	Less Op = iota
	GreaterEqual
	LessEqual
	Greater
	Equal
	NotEqual
)

func (o Op) Negate() Op { return o ^ 1 }

func (o Op) IsUpperBound() bool { return o == Less || o == LessEqual }

func (o Op) IsLowerBound() bool { return o == Greater || o == GreaterEqual }

func (o Op) String() string { return [...]string{"<", ">=", "<=", ">", "==", "!="}[o] }

// MarshalText writes the operator, so that saved rules do not depend on the constants' order.
func (o Op) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

func (o *Op) UnmarshalText(text []byte) error {
	for *o = Less; *o <= NotEqual; *o++ {
		if o.String() == string(text) {
			return nil
		}
	}
	return fmt.Errorf("unknown comparison %q, expected <, <=, >, >=, == or !=", text)
}

// Holds evaluates "x o value". It is false if either is NaN.
func (o Op) Holds(x, value float64) bool {
	switch o {
	case Less:
		return x < value
	case GreaterEqual:
		return x >= value
	case LessEqual:
		return x <= value
	case Greater:
		return x > value
	case Equal:
		return x == value
	}
	return x < value || x > value
}

// A Test compares a variable with a value.
type Test struct {
	Var   int
	Op    Op
	Value float64
}

// A Rule assigns Class to the examples that pass all of its Tests.
type Rule struct {
	Tests []Test
	Class int
}

// A List is a decision list: the first rule that holds applies. With rules for one class only, it is a DNF formula.
type List struct {
	Rules   []Rule
	Default int
}

// A LabeledSubset lists the examples that one test in a rule for Class should pass (Positive) and fail (Negative).
type LabeledSubset struct {
	Class              int
	Positive, Negative []int32
}

// A FeatureGenerator constructs variables, such as weighted sums, during the search.
type FeatureGenerator interface {
	// Generate proposes variables that separate subset. currentVar is the variable that they would replace, or -1. Their indexes
	// continue from those of the existing variables.
	Generate(subset LabeledSubset, currentVar int) []Variable
}

type Options struct {
	MaxLiterals int       // summed over all rules
	Penalties   []float64 // by class: the error weight that a literal must remove to be retained
	// IsFormula requests rules for class 1 only, in decreasing order of coverage, with class 0 as the default.
	IsFormula bool
	// IsAllowed reports whether a rule for class may test variable; nil allows all. It is called concurrently, and only for
	// high-scoring candidates.
	IsAllowed       func(variable, class int) bool
	ExcludedClasses []int // get no rule, and are the default only if they have the maximum weight
	Generator       FeatureGenerator
	// ShouldRetuneNominal also requests replacements for nominal variables from Generator.
	ShouldRetuneNominal bool
	// Contrasts are subsets to pass to Generator first, in addition to those of one class against another.
	Contrasts []LabeledSubset
	Initial   *List // the list from which the search starts; nil means empty
	IsQuick   bool  // stop at the first local optimum
}

// A Summary is a list with its score.
type Summary struct {
	List
	ErrorWeight float64 // the total weight of the misclassified examples
	Gain        float64 // the reduction in ErrorWeight relative to no rules, minus the literal penalties
}

// Summarize finds a short list of rules with a low weighted error on examples.
//
// Unlike Minimize it tolerates label noise: a literal is retained only if its gain exceeds its penalty and is statistically
// significant. Rules are grown by FOIL gain (Quinlan 1990), inserted at the index with the highest gain per literal, and then refitted
// test by test. The search is bounded by an operation count, so the result is the same on any machine.
func Summarize(ctx context.Context, examples Examples, opts Options) (Summary, error) {
	s := newSearch(ctx, examples, opts)
	best := s.normalizeDefault(s.run())
	if s.IsFormula {
		sumPositiveWeight := func(r rule) float64 { return sumIntersection(s.Weight, s.computeCoverage(r), s.byClass[1]) }
		slices.SortStableFunc(best.rules, func(a, b rule) int { return cmp.Compare(sumPositiveWeight(b), sumPositiveWeight(a)) })
	}
	gain := s.computeErrorWeight(ruleList{defaultClass: best.defaultClass}) - s.computeCost(best)
	return Summary{best.export(), s.computeErrorWeight(best), gain}, ctx.Err()
}

// An evaluatedTest is a Test with the set of examples that pass it.
type evaluatedTest struct {
	Test
	passed exampleSet
}

type rule struct {
	tests []evaluatedTest
	class int
}

type ruleList struct {
	rules        []rule
	defaultClass int
}

func (l ruleList) export() List {
	out := List{Default: l.defaultClass}
	for _, r := range l.rules {
		exported := Rule{Class: r.class}
		for _, c := range r.tests {
			exported.Tests = append(exported.Tests, c.Test)
		}
		out.Rules = append(out.Rules, exported)
	}
	return out
}

// Rules and lists are immutable: these methods return modified copies.

func (r rule) removeTest(i int) rule {
	return rule{slices.Delete(slices.Clone(r.tests), i, i+1), r.class}
}

func (r rule) appendTest(c evaluatedTest) rule {
	return rule{append(slices.Clone(r.tests), c), r.class}
}

func (r rule) replaceTest(i int, c evaluatedTest) rule {
	return rule{slices.Replace(slices.Clone(r.tests), i, i+1, c), r.class}
}

func (l ruleList) removeRule(i int) ruleList {
	return ruleList{slices.Delete(slices.Clone(l.rules), i, i+1), l.defaultClass}
}

// insertRule inserts r at index i, unless r has no tests.
func (l ruleList) insertRule(i int, r rule) ruleList {
	if len(r.tests) == 0 {
		return l
	}
	return ruleList{slices.Insert(slices.Clone(l.rules), i, r), l.defaultClass}
}
