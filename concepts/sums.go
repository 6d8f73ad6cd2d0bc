package concepts

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/debrief-workbench/debrief/concepts/dnf"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/order"
	"github.com/debrief-workbench/debrief/internal/words"
)

const (
	maxSumSignals    = 5
	maxSumCandidates = 48
	labelNoise       = 0.02 // the assumed label flip probability, which bounds the influence of mislabeled rows
)

// A regressor is a standardized signal on the rows of a training set, with 0 for non-finite values.
type regressor struct {
	name   string
	values []float64
	stdDev float64
}

// A sumSearch fits sparse logistic models to a training set, and converts their coefficients to weighted sums.
type sumSearch struct {
	*trainingSet
	candidates []regressor
}

func (s *sample) newSumSearch(training *trainingSet, terms []*Term, isAllowed func(term int) bool, requiredSignals []string) sumSearch {
	var ranking []int
	meanDifferences := make([]float64, len(terms))
	scratch := make([]float64, len(training.rows))
	for i, t := range terms {
		if t.Form != Numeric {
			continue
		}
		if r, ok := training.standardize(scratch, t.Names[0], s.getSignalValues(t.Names[0])); ok {
			positive, negative := r.values[:training.positiveCount], r.values[training.positiveCount:]
			meanDifferences[i] = math.Abs(floats.Sum(positive)/float64(len(positive)) - floats.Sum(negative)/float64(len(negative)))
			if slices.Contains(requiredSignals, r.name) {
				meanDifferences[i] = math.Inf(1)
			}
			ranking = append(ranking, i)
		}
	}
	order.SortBy(ranking, func(term int) float64 { return -meanDifferences[term] })
	search := sumSearch{trainingSet: training}
	for _, term := range ranking {
		if name := terms[term].Names[0]; len(search.candidates) < maxSumCandidates && isAllowed(term) {
			r, _ := training.standardize(make([]float64, len(scratch)), name, s.getSignalValues(name))
			search.candidates = append(search.candidates, r)
		}
	}
	return search
}

// standardize stores the regressor's values in buffer. It returns false if they are constant or under 90% finite.
func (t *trainingSet) standardize(buffer []float64, name string, values []float64) (regressor, bool) {
	var count, sum, squares float64
	for i, row := range t.rows {
		x := values[row]
		buffer[i] = x
		if x-x == 0 {
			count, sum = count+1, sum+x
		}
	}
	mean := sum / count
	for i, x := range buffer {
		if x-x != 0 {
			buffer[i] = 0
			continue
		}
		x -= mean
		buffer[i], squares = x, squares+x*x
	}
	r := regressor{name, buffer, math.Sqrt(squares / count)}
	floats.Scale(1/r.stdDev, buffer)
	return r, count >= 0.9*float64(len(t.rows)) && r.stdDev > 0 && !math.IsInf(r.stdDev, 0)
}

// A logisticModel uses the candidates at the indexes in members. coefficients[0] is the intercept.
type logisticModel struct {
	members      []int
	coefficients []float64
	loss         float64
	// The per-row score and Fisher information, which selectNextMember uses.
	gradients, curvatures []float64
	information           mat.Cholesky
}

func (s sumSearch) listColumns(members []int) [][]float64 {
	columns := [][]float64{s.ones}
	for _, m := range members {
		columns = append(columns, s.candidates[m].values)
	}
	return columns
}

// fit runs Fisher scoring from initialCoefficients. It returns nil if the information matrix is singular.
func (s sumSearch) fit(members []int, initialCoefficients []float64, maxIterations int) *logisticModel {
	const ridge, maxStepNorm = 1e-7, 2
	n, k, columns := len(s.rows), len(members)+1, s.listColumns(members)
	m := &logisticModel{members: members, coefficients: make([]float64, k), gradients: make([]float64, n), curvatures: make([]float64, n)}
	copy(m.coefficients, initialCoefficients)
	score, scaled, totalWeight := make([]float64, n), make([]float64, n), s.positiveWeight+s.negativeWeight
	for iteration := 0; ; iteration++ {
		clear(score)
		for j, column := range columns {
			floats.AddScaled(score, m.coefficients[j], column)
		}
		m.loss = 0
		for i, z := range score {
			sigma := 1 / (1 + math.Exp(-z))
			p, derivative := labelNoise+(1-2*labelNoise)*sigma, (1-2*labelNoise)*sigma*(1-sigma)
			w, residual := float64(s.weights[i])/totalWeight, -p
			if i < s.positiveCount {
				residual = 1 - p
			}
			factor := w * derivative / (p * (1 - p))
			m.gradients[i], m.curvatures[i], m.loss = factor*residual, factor*derivative, m.loss+w*residual*residual
		}
		information, gradient := mat.NewSymDense(k, nil), mat.NewVecDense(k, nil)
		for a, column := range columns {
			floats.MulTo(scaled, column, m.curvatures)
			for b, other := range columns[:a+1] {
				information.SetSym(a, b, floats.Dot(scaled, other))
			}
			information.SetSym(a, a, information.At(a, a)+ridge)
			gradient.SetVec(a, floats.Dot(column, m.gradients)-ridge*m.coefficients[a])
		}
		var step mat.VecDense
		if !m.information.Factorize(information) || m.information.SolveVecTo(&step, gradient) != nil {
			return nil
		}
		size, length := floats.Norm(m.coefficients, 2), step.Norm(2)
		if iteration == maxIterations || length < 0.02*size {
			return m
		}
		floats.AddScaled(m.coefficients, min(1, max(maxStepNorm, size)/length), step.RawVector().Data)
	}
}

// selectNextMember returns the candidate with the highest score statistic, or -1.
func (s sumSearch) selectNextMember(m *logisticModel) int {
	best, bestScore, columns := -1, 0.0, s.listColumns(m.members)
	scaled, crossInformation := make([]float64, len(s.rows)), mat.NewVecDense(len(columns), nil)
	for i, r := range s.candidates {
		if slices.Contains(m.members, i) {
			continue
		}
		floats.MulTo(scaled, r.values, m.curvatures)
		for j, column := range columns {
			crossInformation.SetVec(j, floats.Dot(scaled, column))
		}
		var solved mat.VecDense
		if m.information.SolveVecTo(&solved, crossInformation) != nil {
			continue
		}
		information := floats.Dot(scaled, r.values)
		gradient, conditionalInformation := floats.Dot(r.values, m.gradients), information-mat.Dot(crossInformation, &solved)
		if score := gradient * gradient / conditionalInformation; conditionalInformation > 1e-6*information && score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// fitStepwise runs forward selection from initialSignals while the loss falls by at least 4%, and returns each model with two or more
// signals. It also fits initialSignals without the weakest.
func (s sumSearch) fitStepwise(initialSignals []string) (models []*logisticModel) {
	const maxIterations, maxLossRatio = 12, 0.96
	var members []int
	for i, r := range s.candidates {
		if slices.Contains(initialSignals, r.name) {
			members = append(members, i)
		}
	}
	m := s.fit(members, nil, 2*maxIterations)
	if m != nil && len(members) > 2 {
		weakest := 1 + slices.Index(m.coefficients[1:], slices.MinFunc(m.coefficients[1:], func(a, b float64) int { return cmp.Compare(a*a, b*b) }))
		models = append(models, s.fit(slices.Delete(slices.Clone(members), weakest-1, weakest), nil, maxIterations))
	}
	for m != nil {
		models = append(models, m)
		next := s.selectNextMember(m)
		if next < 0 || len(m.members) == maxSumSignals {
			break
		}
		longer := s.fit(append(slices.Clone(m.members), next), m.coefficients, maxIterations)
		if longer != nil && len(m.members) > 0 && longer.loss > maxLossRatio*m.loss {
			break
		}
		m = longer
	}
	return slices.DeleteFunc(models, func(m *logisticModel) bool { return m == nil || len(m.members) < 2 })
}

// buildTerm converts m to a sum in which the strongest signal has weight 1. Weights have the minimum number of digits whose error is
// within 2% of that with 3 digits.
func (s sumSearch) buildTerm(v *Vocabulary, m *logisticModel) *Term {
	byStrength := numeric.MakeIndexes(len(m.members))
	strength := m.coefficients[1:]
	slices.SortStableFunc(byStrength, func(a, b int) int { return cmp.Compare(math.Abs(strength[b]), math.Abs(strength[a])) })
	t := &Term{Form: Sum}
	var exactWeights []float64
	var operands []string
	for _, i := range byStrength {
		r, lead := s.candidates[m.members[i]], s.candidates[m.members[byStrength[0]]]
		t.Names, operands = append(t.Names, r.name), append(operands, v.Scope.FormatName(r.name))
		exactWeights = append(exactWeights, strength[i]/r.stdDev/(strength[byStrength[0]]/lead.stdDev))
	}
	if !(math.Abs(floats.Sum(exactWeights)) < math.MaxFloat64) {
		return nil
	}
	computeError := func(weights []float64) float64 {
		sum := make([]float64, len(s.rows))
		for j, i := range byStrength {
			r := s.candidates[m.members[i]]
			floats.AddScaled(sum, weights[j]*r.stdDev, r.values)
		}
		return dnf.ComputeSplitError(sum, s.subset, s.weights)
	}
	round := func(digits int) []float64 {
		out := make([]float64, len(exactWeights))
		for i, w := range exactWeights {
			out[i] = words.RoundDigits(w, max(1, digits))
			if digits == 0 && math.Abs(math.Abs(w)-1) < 0.25 {
				out[i] = math.Copysign(1, w) // an unweighted sum or difference is the most probable true rule
			}
		}
		return out
	}
	t.Weights = round(3)
	maxError := computeError(t.Weights) * 1.02
	for _, digits := range []int{0, 2} {
		if computeError(round(digits)) <= maxError {
			t.Weights = round(digits)
			break
		}
	}
	if t.Weights[1] == -1 && len(operands) == 2 && operands[0] > operands[1] { // canonical operand order for a difference
		slices.Reverse(operands)
		slices.Reverse(t.Names)
	}
	t.Source, t.BearingsDegrees = FormatSum(t.Weights, operands, "*"), v.computeBearings(t.Names...)
	return t
}
