package concepts

import (
	"context"
	"maps"
	"slices"

	"github.com/debrief-workbench/debrief/concepts/dnf"
)

// A Query requests a condition that separates the steps of class 1 from those of class 0.
type Query struct {
	Class       []int32
	MaxLiterals int
	// Subclasses optionally partitions class 0, such as by action: a term that excludes one subclass is often part of the result.
	Subclasses []int32
	// IsEffect marks the terms that lag the action, which are excluded; nil marks none.
	IsEffect func(*Term) bool
	// UsesLaggedTerms generates delays and sliding-window extrema instead of arcs and sums.
	UsesLaggedTerms bool
	// PrefersRecall weights a false negative 3 times as much as a false positive, to find where an intermittent action occurs.
	PrefersRecall bool
}

func (q Query) makeTarget() Target { return Target{q.Class, 2} }

type Description struct {
	Condition
	isNegated   bool // derived by negating a formula for class 0
	cost        float64
	matchCounts [2]float64 // by class: the steps at which the condition holds
}

// Describe finds a short condition for q. It returns nil if no condition has a gain above its penalty.
func (v *Vocabulary) Describe(ctx context.Context, q Query) (*Description, error) {
	terms := slices.Concat(v.declared, v.signals)
	s := v.drawSample(q.makeTarget(), computeSampleSize(len(q.Class), len(terms)))
	if s.classSizes[0] == 0 || s.classSizes[1] == 0 {
		return nil, nil
	}
	const declaredPreference = 0.01 // the extra error, as a fraction of the smaller class, tolerated to use only declared concepts
	var best *Description
	for _, terms := range [][]*Term{v.declared, terms} {
		for _, isNegated := range []bool{false, true} {
			// Skip a search that could save at most one or two literals.
			if len(terms) == 0 || best != nil && best.cost < s.computeQueryPenalty(q)*float64(best.Size()+1) && (best.Size() <= 3 || !isNegated) {
				continue
			}
			d, err := s.findDescription(ctx, q, terms, isNegated)
			if err != nil {
				return nil, err
			}
			if d == nil {
				continue
			}
			margin := s.computeQueryPenalty(q) / 2
			if best != nil && d.HasDiscoveredTerm() && !best.HasDiscoveredTerm() {
				margin += declaredPreference * min(s.classSizes[0], s.classSizes[1])
			}
			if best == nil || d.cost < best.cost-margin {
				best = d
			}
		}
	}
	return best, nil
}

func (s *sample) computeQueryPenalty(q Query) float64 {
	return computeLiteralPenalty(min(s.classSizes[0], s.classSizes[1]), q.MaxLiterals)
}

const falseNegativeCost = 3

// adjustWeights multiplies baseWeights, where nil means 1, by falseNegativeCost for class 1 if q.PrefersRecall.
func (q Query) adjustWeights(class []int32, baseWeights []float32) []float32 {
	if !q.PrefersRecall {
		return baseWeights
	}
	out := slices.Repeat([]float32{1}, len(class))
	copy(out, baseWeights)
	for i, c := range class {
		if c == 1 {
			out[i] *= falseNegativeCost
		}
	}
	return out
}

// searchFormula searches for clauses that cover class 1 or, if isNegated, class 0.
func (s *sample) searchFormula(ctx context.Context, q Query, terms []*Term, isNegated, isQuick bool) (*search, dnf.Summary, error) {
	se, err := s.newSearch(terms, func(t *Term, _ int) bool { return q.IsEffect != nil && q.IsEffect(t) })
	if err != nil {
		return nil, dnf.Summary{}, err
	}
	se.usesLaggedTerms = q.UsesLaggedTerms
	examples := s.Examples
	if isNegated {
		examples.Class = invertClasses(s.Class)
	}
	examples.Weight = q.adjustWeights(s.Class, s.Weight)
	penalty := s.computeQueryPenalty(q)
	summary, err := se.summarize(ctx, examples, dnf.Options{MaxLiterals: q.MaxLiterals, Penalties: []float64{penalty, penalty},
		IsFormula: true, IsQuick: isQuick, Contrasts: s.buildContrasts(q.Subclasses)})
	return se, summary, err
}

// buildContrasts pairs class 1 with each of the maxContrasts largest subclasses of class 0.
func (s *sample) buildContrasts(subclasses []int32) (subsets []dnf.LabeledSubset) {
	const maxContrasts = 4
	var positiveRows []int32
	negativeRows := map[int32][]int32{}
	for row := 0; row < len(s.steps) && subclasses != nil; row++ {
		if subclass := subclasses[s.steps[row]]; s.Class[row] == 1 {
			positiveRows = append(positiveRows, int32(row))
		} else if s.Class[row] == 0 {
			negativeRows[subclass] = append(negativeRows[subclass], int32(row))
		}
	}
	for _, subclass := range slices.Sorted(maps.Keys(negativeRows)) {
		subsets = append(subsets, dnf.LabeledSubset{Class: 1, Positive: positiveRows, Negative: negativeRows[subclass]})
	}
	if len(subsets) < 2 {
		return nil
	}
	slices.SortStableFunc(subsets, func(a, b dnf.LabeledSubset) int { return len(b.Negative) - len(a.Negative) })
	return subsets[:min(maxContrasts, len(subsets))]
}

func invertClasses(class []int32) []int32 {
	out := slices.Clone(class)
	for i, c := range class {
		if c != Skip {
			out[i] = 1 - c
		}
	}
	return out
}

func (s *sample) findDescription(ctx context.Context, q Query, terms []*Term, isNegated bool) (*Description, error) {
	se, summary, err := s.searchFormula(ctx, q, terms, isNegated, false)
	if err != nil || len(summary.Rules) == 0 {
		return nil, err
	}
	t := q.makeTarget()
	if isNegated {
		t.Class = invertClasses(t.Class)
	}
	clauses, err := se.refineRules(summary.List, t, q.adjustWeights(q.Class, nil))
	if err != nil {
		return nil, err
	}
	if !isNegated {
		return s.scoreDescription(q, &Description{Condition: factorClauses(clauses)})
	}
	// A negated test is not true where its signal is missing, so also score a version that includes that case.
	strict, err := s.scoreDescription(q, &Description{Condition: factorClauses(clauses).Negate(), isNegated: true})
	if err != nil {
		return nil, err
	}
	withMissing, err := s.scoreDescription(q, &Description{Condition: strict.transform(s.includeMissing, conjoin, disjoin), isNegated: true})
	// Randomly missing values explain nothing, although including them raises the accuracy on a majority class. So require 20 added
	// true positives per added false positive.
	if err != nil || withMissing.cost < strict.cost &&
		20*(withMissing.matchCounts[0]-strict.matchCounts[0]) <= withMissing.matchCounts[1]-strict.matchCounts[1] {
		return withMissing, err
	}
	return strict, nil
}

func (v *Vocabulary) includeMissing(l Literal) Condition {
	for _, t := range v.signals {
		if t.Form == Presence && l.Term.Form != Presence && slices.Equal(t.Names, l.Term.Names) {
			return disjoin(NewConjunction(l), NewConjunction(Literal{Term: t, Op: dnf.NotEqual}))
		}
	}
	return NewConjunction(l)
}

// scoreDescription sets d.matchCounts and d.cost by evaluating the printed condition on every step.
func (s *sample) scoreDescription(q Query, d *Description) (*Description, error) {
	truth, err := d.Evaluate(s.Scope)
	if err != nil {
		return nil, err
	}
	for step := range truth.True.EachSet() {
		if class := q.Class[step]; class != Skip {
			d.matchCounts[class]++
		}
	}
	d.cost = s.classSizes[1] - d.matchCounts[1]
	if q.PrefersRecall {
		d.cost *= falseNegativeCost
	}
	d.cost += d.matchCounts[0]
	for _, l := range d.ListLiterals() {
		d.cost += s.computeQueryPenalty(q) * l.Term.getPenaltyFactor()
	}
	return d, nil
}
