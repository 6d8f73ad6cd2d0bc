package concepts

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/concepts/dnf"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/internal/parallel"
)

// A search runs dnf.Summarize on a sample, and generates arcs, sums and lagged terms for it.
type search struct {
	*sample
	terms            []*Term        // by variable index
	vars             []dnf.Variable // for the initial terms; dnf.Summarize stores the generated ones
	initialTermCount int
	// isEffect reports whether t is excluded from the rules for class; nil excludes none.
	isEffect func(t *Term, class int) bool
	// usesLaggedTerms makes Generate produce lagged terms instead of arcs and sums.
	usesLaggedTerms bool
	quantizedArrays [][][]uint8
}

func (s *sample) newSearch(terms []*Term, isEffect func(*Term, int) bool) (*search, error) {
	se := &search{sample: s, terms: slices.Clone(terms), initialTermCount: len(terms), isEffect: isEffect, vars: make([]dnf.Variable, len(terms))}
	errs := make([]error, len(terms))
	parallel.For(len(terms), func(i int) { se.vars[i], errs[i] = s.buildVariable(terms[i]) })
	return se, errors.Join(errs...)
}

func (s *sample) buildVariable(t *Term) (dnf.Variable, error) {
	values, err := s.evaluate(t)
	v := dnf.Variable{Values: values, Size: t.Size(), PenaltyFactor: t.getPenaltyFactor(), IsNominal: t.isNominal()}
	switch t.Form {
	case ArcMin, ArcMax, Delayed, WindowMin, WindowMax:
		v.SelectionBits = 3
	case Sum:
		v.SelectionBits = float64(t.Size()-1) * (2 + math.Log2(float64(1+min(len(s.signals), maxSumCandidates))))
	}
	return v, err
}

func (s *search) isAllowed(variable, class int) bool {
	t := s.terms[variable]
	if t.Form == Presence && !s.isMissingnessInformative(s.vars[variable].Values, class) {
		return false
	}
	return s.isEffect == nil || !s.isEffect(t, class)
}

// isMissingnessInformative reports whether the mean of isKnown differs by minDifference between class and the rest.
func (s *search) isMissingnessInformative(isKnown []float64, class int) bool {
	const minDifference = 0.1
	var present, total [2]float64
	for row, w := range s.Weight {
		side := min(1, max(int(s.Class[row])-class, class-int(s.Class[row])))
		present[side], total[side] = present[side]+isKnown[row]*float64(w), total[side]+float64(w)
	}
	return math.Abs(present[0]/total[0]-present[1]/total[1]) >= minDifference
}

// computeLiteralPenalty returns the error weight that a literal must remove in a rule for stepCount steps. It decreases for
// maxLiterals above referenceLiterals, since a large budget requests more detail.
func computeLiteralPenalty(stepCount float64, maxLiterals int) float64 {
	const minPenalty, penaltyPerStep, referenceLiterals = 1.2, 0.002, 24
	return max(minPenalty, penaltyPerStep*stepCount*min(1, referenceLiterals/float64(maxLiterals)))
}

func (s *search) summarize(ctx context.Context, examples dnf.Examples, opts dnf.Options) (dnf.Summary, error) {
	examples.Vars = s.vars
	opts.IsAllowed = s.isAllowed
	if s.usesLaggedTerms || slices.ContainsFunc(s.terms, func(t *Term) bool { return t.Form == Numeric }) {
		opts.Generator, opts.ShouldRetuneNominal = s, s.usesLaggedTerms
	}
	return dnf.Summarize(ctx, examples, opts)
}

// A trainingSet is a bounded subsample of a dnf.LabeledSubset: the positive rows, then the negative rows.
type trainingSet struct {
	rows                           []int32
	weights                        []float32
	positiveCount                  int
	positiveWeight, negativeWeight float64
	subset                         dnf.LabeledSubset // as indexes into rows
	ones                           []float64         // the intercept column
}

func (s *search) newTrainingSet(subset dnf.LabeledSubset, maxRows int) *trainingSet {
	training := &trainingSet{}
	add := func(rows []int32, total *float64) (positions []int32) {
		stride := max(1, float64(len(rows))/float64(maxRows/2))
		for offset := 0.0; int(offset) < len(rows); offset += stride {
			w := s.Weight[rows[int(offset)]] * float32(stride)
			positions = append(positions, int32(len(training.rows)))
			training.rows, training.weights = append(training.rows, rows[int(offset)]), append(training.weights, w)
			*total += float64(w)
		}
		return positions
	}
	training.subset.Positive = add(subset.Positive, &training.positiveWeight)
	training.subset.Negative = add(subset.Negative, &training.negativeWeight)
	training.ones = slices.Repeat([]float64{1}, len(training.rows))
	training.positiveCount = len(training.subset.Positive)
	return training
}

// Generate implements dnf.FeatureGenerator.
func (s *search) Generate(subset dnf.LabeledSubset, currentVar int) []dnf.Variable {
	const initialRows, tuningRows = 1200, 6000
	var terms []*Term
	current := &Term{}
	if currentVar >= 0 {
		current = s.terms[currentVar]
	}
	switch {
	case s.usesLaggedTerms:
		if current.Form == Flag || current.Form == Numeric || current.LagSteps > 0 {
			terms = s.generateLaggedTerms(s.newTrainingSet(subset, 2*initialRows), current)
		}
	case current.Form == Sum:
		terms = s.generateSums(s.newTrainingSet(subset, tuningRows), subset.Class, current.Names)
	case current.Form == ArcMin || current.Form == ArcMax:
		terms = s.generateArcs(s.newTrainingSet(subset, tuningRows), current)
	default:
		training := s.newTrainingSet(subset, initialRows)
		terms = slices.Concat(s.generateArcs(training, nil), s.generateSums(training, subset.Class, current.Names))
	}
	vars := parallel.Map(terms, func(t *Term) dnf.Variable {
		v, _ := s.buildVariable(t) // only declared concepts can fail
		return v
	})
	s.terms = append(s.terms, terms...)
	return vars
}

func (s *search) generateSums(training *trainingSet, class int, initialSignals []string) []*Term {
	search := s.newSumSearch(training, s.terms[:s.initialTermCount], func(term int) bool { return s.isAllowed(term, class) }, initialSignals)
	terms := parallel.Map(search.fitStepwise(initialSignals), func(m *logisticModel) *Term { return search.buildTerm(s.Vocabulary, m) })
	return slices.DeleteFunc(terms, func(t *Term) bool { return t == nil })
}

func (s *search) generateArcs(training *trainingSet, currentTerm *Term) []*Term {
	if s.quantizedArrays == nil {
		s.quantizedArrays = parallel.Map(s.sensorArrays, s.quantizeArray)
	}
	termsByTask := make([][]*Term, 2*len(s.sensorArrays))
	parallel.For(len(termsByTask), func(i int) {
		array, form := s.sensorArrays[i/2], []Form{ArcMin, ArcMax}[i%2]
		var arcs []Arc
		if currentTerm == nil {
			search := newArcSearch(array, s.quantizedArrays[i/2], training, form)
			arcs = search.listNeighborArcs(search.refine(search.searchBlocks()))
		} else if current, ok := array.findArc(currentTerm); ok && currentTerm.Form == form {
			search := newArcSearch(array, s.quantizedArrays[i/2], training, form)
			arcs = search.listNeighborArcs(current)
			if refined := search.refine(current); refined != current {
				arcs = append(arcs, search.listNeighborArcs(refined)...)
			}
		}
		for _, arc := range arcs {
			termsByTask[i] = append(termsByTask[i], s.newArcTerm(array, form, arc))
		}
	})
	return slices.Concat(termsByTask...)
}

// refineRules refits the thresholds of l on every step of t, and returns the literals of each rule.
func (s *search) refineRules(l dnf.List, t Target, weights []float32) ([][]Literal, error) {
	var terms []*Term
	for _, r := range l.Rules {
		// Literals are printed in the order in which their concepts were declared or their signals logged.
		slices.SortStableFunc(r.Tests, func(a, b dnf.Test) int { return s.getDeclarationIndex(a.Var) - s.getDeclarationIndex(b.Var) })
		for i, test := range r.Tests {
			term := s.terms[test.Var]
			index := slices.IndexFunc(terms, term.isEqual)
			if index < 0 {
				index, terms = len(terms), append(terms, term)
			}
			r.Tests[i].Var = index
		}
	}
	examples := dnf.Examples{ClassCount: t.ClassCount, Class: t.Class, Weight: weights}
	labels := make([]func(float64) (string, bool), len(terms))
	for i, term := range terms {
		source := term.Source
		if term.Form == Declared {
			source = "!!" + source // a concept may be a number, which holds where it is not zero
		}
		parsed, err := expr.Parse(source)
		if err != nil {
			return nil, err
		}
		column, err := s.Scope.EvaluateColumn(parsed)
		if err != nil {
			return nil, err
		}
		examples.Vars, labels[i] = append(examples.Vars, dnf.Variable{Values: column.ReadAll()}), column.LookupLabel
	}
	var rules [][]Literal
	refined, gaps := dnf.RefineThresholds(examples, l)
	for _, r := range refined.Rules {
		var literals []Literal
		for _, test := range r.Tests {
			literal := Literal{Term: terms[test.Var], Op: test.Op, Value: test.Value}
			if gap, ok := gaps[test]; ok && isWideGap(gap, examples.Vars[test.Var].Values) {
				literal.ThresholdRange = gap
			}
			if literal.IsBoolean() {
				literal.Value = 0
				if test.Value == 0 {
					literal.Op = literal.Op.Negate()
				}
			} else if literal.Term.Form == Categorical {
				if label, ok := labels[test.Var](test.Value); ok {
					literal.Label, literal.Value = label, 0
				}
			}
			literals = append(literals, literal)
		}
		rules = append(rules, literals)
	}
	return rules, nil
}

// isWideGap reports whether gap is finite and contains over 10% of values, which are those of all steps.
func isWideGap(gap [2]float64, values []float64) bool {
	insideCount, sampledCount := 0, 0
	for i := 0; i < len(values); i += 1 + len(values)/2000 {
		sampledCount++
		if gap[0] < values[i] && values[i] < gap[1] {
			insideCount++
		}
	}
	return 10*insideCount > sampledCount && !math.IsInf(gap[1]-gap[0], 0)
}

// getDeclarationIndex returns the index of the first initial term with the same first signal as variable.
func (s *search) getDeclarationIndex(variable int) int {
	first := s.listTermSignals(s.terms[variable])[0]
	return slices.IndexFunc(s.terms[:s.initialTermCount], func(t *Term) bool { return t.Names[0] == first })
}

// convertLiteral is the inverse of refineRules for one literal. It adds l.Term to s.terms if it is absent.
func (s *search) convertLiteral(l Literal) (dnf.Test, error) {
	index := slices.IndexFunc(s.terms, l.Term.isEqual)
	if index < 0 {
		v, err := s.buildVariable(l.Term)
		if err != nil {
			return dnf.Test{}, err
		}
		index, s.terms, s.vars = len(s.terms), append(s.terms, l.Term), append(s.vars, v)
	}
	test := dnf.Test{Var: index, Op: l.Op, Value: l.Value}
	if l.IsBoolean() {
		test.Op = dnf.Equal
		if l.Op == dnf.Equal {
			test.Value = 1
		}
	} else if l.Label != "" {
		signal, _ := s.Scope.Steps.LookupSignal(l.Term.Names[0])
		test.Value, _ = signal.LookupCode(l.Label)
	}
	return test, nil
}
