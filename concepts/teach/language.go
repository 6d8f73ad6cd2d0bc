package teach

import (
	"fmt"
	"slices"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/dnf"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/order"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/runlog"
)

// A Language is the hypothesis space: the conjunctions over some terms, on a log's steps.
type Language struct {
	features  []*feature
	stepCount int
	seed      uint64
}

// A feature is a term with its value at each step encoded as a rank.
type feature struct {
	term          *concepts.Term
	column        *runlog.Column
	values        []float64 // distinct and sorted; rank r is values[r-1]
	ranks         []int32   // 0 where the value is missing
	vacuousLevels int32     // 1 if no value is missing, so that a bound at the extreme value holds at every step; otherwise 0
}

// NewLanguage evaluates terms. It omits constant terms, and terms with the same ranks as an earlier one.
func NewLanguage(scope *expr.Scope, terms []*concepts.Term, seed uint64) (*Language, error) {
	features := make([]*feature, len(terms))
	for i, term := range terms {
		features[i] = &feature{term: term, vacuousLevels: 1}
		e, err := expr.Parse(term.Source)
		if err == nil {
			features[i].column, err = scope.EvaluateColumn(e)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot use %s: %w", term.Source, err)
		}
	}
	parallel.For(len(features), func(i int) { features[i].computeRanks() })
	l := &Language{stepCount: scope.Steps.Len(), seed: seed}
	for _, f := range features {
		isEquivalent := func(g *feature) bool { return g.isOrdered() == f.isOrdered() && slices.Equal(g.ranks, f.ranks) }
		if len(f.values) > 1 && !slices.ContainsFunc(l.features, isEquivalent) {
			l.features = append(l.features, f)
		}
	}
	return l, nil
}

func (f *feature) computeRanks() {
	values := f.column.ReadAll()
	changeSteps := make([]int32, 0, len(values))
	for step, v := range values {
		if runlog.IsMissing(v) {
			f.vacuousLevels = 0
		} else if step == 0 || v != values[step-1] {
			changeSteps = append(changeSteps, int32(step))
		}
	}
	order.SortBy(changeSteps, func(step int32) float64 { return values[step] })
	f.ranks = make([]int32, len(values))
	for _, step := range changeSteps {
		if len(f.values) == 0 || values[step] != f.values[len(f.values)-1] {
			f.values = append(f.values, values[step])
		}
		f.ranks[step] = int32(len(f.values))
	}
	for step := 1; step < len(values); step++ {
		if values[step] == values[step-1] {
			f.ranks[step] = f.ranks[step-1]
		}
	}
}

func (f *feature) isOrdered() bool { return f.term.Form == concepts.Numeric }

func (l *Language) ListTerms() (terms []*concepts.Term) {
	for _, f := range l.features {
		terms = append(terms, f.term)
	}
	return terms
}

// FormatValue formats the value of term at step. It returns "" if the value is missing.
func (l *Language) FormatValue(term *concepts.Term, step int) string {
	f := l.features[slices.IndexFunc(l.features, func(f *feature) bool { return f.term == term })]
	if label, isLabeled := f.column.LookupLabel(f.column.At(step)); isLabeled {
		return label
	}
	return f.column.Format(f.column.At(step))
}

// A slot is one optional test in a conjunction: an equality, a lower bound or an upper bound on a feature. Its tests are numbered by
// increasing strictness, where level 0 is no test. A step's level is the highest that it passes.
type slot struct {
	*feature
	op        dnf.Op // Equal, GreaterEqual or LessEqual
	equalRank int32  // the operand of Equal
}

// listSlots returns the slots of the conjunctions that hold at positiveStep.
func (l *Language) listSlots(positiveStep int) (slots []slot) {
	for _, f := range l.features {
		if f.isOrdered() {
			slots = append(slots, slot{feature: f, op: dnf.GreaterEqual}, slot{feature: f, op: dnf.LessEqual})
		} else {
			slots = append(slots, slot{f, dnf.Equal, f.ranks[positiveStep]})
		}
	}
	return slots
}

func (s slot) getLevel(step int) int32 {
	rank := s.ranks[step]
	switch {
	case rank == 0, s.op == dnf.Equal && rank != s.equalRank:
		return 0
	case s.op == dnf.Equal:
		return 1
	case s.op == dnf.LessEqual:
		rank = int32(len(s.values)) + 1 - rank
	}
	return rank - s.vacuousLevels
}

func (s slot) countLevels() int32 {
	if s.op == dnf.Equal {
		return 1
	}
	return int32(len(s.values)) - s.vacuousLevels
}

// buildLiteral returns the test from minLevel to maxLevel with the shortest decimal threshold, and its level.
func (s slot) buildLiteral(minLevel, maxLevel int32) (concepts.Literal, int32) {
	l := concepts.Literal{Term: s.term, Op: s.op}
	if s.op == dnf.Equal {
		value := s.values[s.equalRank-1]
		if !l.IsBoolean() {
			l.Value = value
			l.Label, _ = s.column.LookupLabel(value)
		} else if value == 0 {
			l.Op = dnf.NotEqual
		}
		return l, 1
	}
	excludedIndex, includedIndex := int(minLevel+s.vacuousLevels)-2, int(maxLevel+s.vacuousLevels)-1 // into values, from the unbounded end
	if excludedIndex < 0 {
		presence := &concepts.Term{Form: concepts.Presence, Source: "known(" + s.term.Source + ")", Names: s.term.Names}
		return concepts.Literal{Term: presence, Op: dnf.Equal}, 1
	}
	last := len(s.values) - 1
	if s.op == dnf.LessEqual {
		excludedIndex, includedIndex = last-excludedIndex, last-includedIndex
	}
	l.ThresholdRange = [2]float64{s.values[min(excludedIndex, includedIndex)], s.values[max(excludedIndex, includedIndex)]}
	l.Value, _ = numeric.FindSimplestDecimal(l.ThresholdRange[0], l.ThresholdRange[1])
	if l.Value == s.values[excludedIndex] {
		l.Op = map[dnf.Op]dnf.Op{dnf.GreaterEqual: dnf.Greater, dnf.LessEqual: dnf.Less}[s.op]
		return l, minLevel
	}
	index, isObserved := slices.BinarySearch(s.values, l.Value)
	if s.op == dnf.LessEqual {
		index = last - index
		if !isObserved {
			index++
		}
	}
	return l, int32(index+1) - s.vacuousLevels
}
