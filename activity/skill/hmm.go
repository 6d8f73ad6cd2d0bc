package skill

import (
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/debrief-workbench/debrief/internal/numeric"
)

// A sequence holds the observations of one run. Each step leads from one frame to the next.
type sequence struct {
	stepCount      int
	continuous     []float64 // per step: a 1, the values before the step, and their changes
	outcomeIndexes []int32   // per step and discrete signal
}

// An emissionModel is the structure of the observation distribution, shared by all skills.
type emissionModel struct {
	dims, levelDims int
	tables          []outcomeTable
	outcomeCount    int
	// stepWeight scales the evidence of each step.
	stepWeight float64
}

// An outcomeTable locates one discrete signal's outcomes: a row of valueCount entries per context.
type outcomeTable struct{ offset, contextCount, valueCount int }

func (e emissionModel) countColumns() int { return 2*e.dims + 1 }

// The prior is matrix normal inverse Wishart, in units of a signal's RMS change per step.
const (
	priorPrecision    = 0.02  // of the coefficients; a tight prior would attribute their error to noise
	priorScatter      = 0.35  // of the residuals
	minScatterPerStep = 0.003 // bounds the likelihood of a constant signal
	priorCount        = 0.5   // of each outcome of a discrete signal
)

type sufficientStatistics struct {
	stepCount float64
	products  []float64 // only the upper triangle is used
	outcomes  []float64
}

func (e emissionModel) newStatistics() *sufficientStatistics {
	return &sufficientStatistics{products: make([]float64, e.countColumns()*e.countColumns()), outcomes: make([]float64, e.outcomeCount)}
}

func (e emissionModel) accumulate(stats *sufficientStatistics, s *sequence, from, to int) {
	width := e.countColumns()
	stats.stepCount += float64(to - from)
	for step := from; step < to; step++ {
		row := s.continuous[step*width : (step+1)*width]
		for i, a := range row {
			floats.AddScaled(stats.products[i*width+i:(i+1)*width], a, row[i:])
		}
	}
	for _, index := range s.outcomeIndexes[from*len(e.tables) : to*len(e.tables)] {
		stats.outcomes[index]++
	}
}

func (stats *sufficientStatistics) addScaled(factor float64, other *sufficientStatistics) *sufficientStatistics {
	sum := &sufficientStatistics{stats.stepCount + factor*other.stepCount, slices.Clone(stats.products), slices.Clone(stats.outcomes)}
	floats.AddScaled(sum.products, factor, other.products)
	floats.AddScaled(sum.outcomes, factor, other.outcomes)
	return sum
}

// factorPosterior returns the Cholesky factor of the products plus the prior: first the regressors, then the residual scatter.
func (e emissionModel) factorPosterior(stats *sufficientStatistics) *mat.TriDense {
	width := e.countColumns()
	products := floats.ScaleTo(make([]float64, len(stats.products)), e.stepWeight, stats.products)
	for i := range width {
		products[i*width+i] *= 1 + 1e-10 // exceeds the rounding error where signals are duplicates
		if i <= e.dims {
			products[i*width+i] += priorPrecision
		} else {
			products[i*width+i] += priorScatter + minScatterPerStep*e.stepWeight*stats.stepCount
		}
	}
	factor := mat.NewTriDense(width, mat.Upper, products)
	lapack64.Potrf(blas64.Symmetric{N: width, Stride: width, Uplo: blas.Upper, Data: products})
	return factor
}

func computeLogGamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

// computeEvidence returns the log marginal likelihood of the steps in stats under a single skill.
func (e emissionModel) computeEvidence(stats *sufficientStatistics) (sum float64) {
	n, dims := e.stepWeight*stats.stepCount, float64(e.dims)
	factor, degreesOfFreedom := e.factorPosterior(stats), dims+2
	for i := range e.dims + 1 {
		sum += dims * (math.Log(priorPrecision)/2 - math.Log(factor.At(i, i)))
	}
	for i := range e.dims {
		sum += degreesOfFreedom*math.Log(priorScatter)/2 - (degreesOfFreedom+n)*math.Log(factor.At(e.dims+1+i, e.dims+1+i)) - n*math.Log(math.Pi)/2 +
			computeLogGamma((degreesOfFreedom+n-float64(i))/2) - computeLogGamma((degreesOfFreedom-float64(i))/2)
	}
	for row := range e.iterateRows(stats.outcomes) {
		sum += computeDirichletEvidence(row, e.stepWeight)
	}
	return sum
}

func computeDirichletEvidence(counts []float64, weight float64) (sum float64) {
	for _, count := range counts {
		if count > 0 {
			sum += computeLogGamma(priorCount+weight*count) - computeLogGamma(priorCount)
		}
	}
	if priorTotal, total := priorCount*float64(len(counts)), floats.Sum(counts); total > 0 {
		sum += computeLogGamma(priorTotal) - computeLogGamma(priorTotal+weight*total)
	}
	return sum
}

func (e emissionModel) iterateRows(outcomes []float64) iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		for _, t := range e.tables {
			for row := range slices.Chunk(outcomes[t.offset:t.offset+t.contextCount*t.valueCount], t.valueCount) {
				if !yield(row) {
					return
				}
			}
		}
	}
}

// Dynamics are one skill's parameters: a first-order vector autoregression, and a Markov chain for each discrete signal.
type Dynamics struct {
	// Whitening has one row per dimension, and maps a step to independent residuals of variance 1.
	Whitening []float64 `json:"whitening"`
	LogPeak   float64   `json:"height"`   // the log density at zero residuals
	Outcomes  []float64 `json:"outcomes"` // log probabilities
}

func (e emissionModel) fit(stats *sufficientStatistics) Dynamics {
	d, width := Dynamics{Outcomes: slices.Clone(stats.outcomes)}, e.countColumns()
	inverse := e.factorPosterior(stats)
	lapack64.Trtri(inverse.RawTriangular())
	scale := math.Sqrt(e.stepWeight*stats.stepCount + 1)
	for column := e.dims + 1; column < width; column++ {
		for row := range width {
			d.Whitening = append(d.Whitening, scale*inverse.At(row, column))
		}
		d.LogPeak += math.Log(scale * inverse.At(column, column))
	}
	for row := range e.iterateRows(d.Outcomes) {
		total := floats.Sum(row) + priorCount*float64(len(row))
		for i, count := range row {
			row[i] = math.Log((count + priorCount) / total)
		}
	}
	return d
}

// computeLogLikelihoods returns each step's log density up to a constant. Student's t tails keep an outlier from forming a skill.
func (e emissionModel) computeLogLikelihoods(d Dynamics, s *sequence) []float64 {
	const degreesOfFreedom = 30
	out, width := make([]float64, s.stepCount), e.countColumns()
	for step := range out {
		row, squares := s.continuous[step*width:(step+1)*width], 0.0
		for i := range e.dims {
			residual := floats.Dot(d.Whitening[i*width:(i+1)*width], row)
			squares += residual * residual
		}
		out[step] = d.LogPeak - (degreesOfFreedom+float64(e.dims))/2*math.Log(1+squares/degreesOfFreedom)
		for _, index := range s.outcomeIndexes[step*len(e.tables) : (step+1)*len(e.tables)] {
			out[step] += d.Outcomes[index]
		}
	}
	return out
}

// A skillSpan is the steps [from, to) of one skill.
type skillSpan struct{ skill, from, to int }

// TransitionCosts are the negative log prior of a run's labels, in nats.
type TransitionCosts struct {
	Change float64   `json:"change"` // per change of skill, excluding the choice of the next one
	Use    []float64 `json:"use"`    // by skill, once per run that uses it
}

// decode labels a run, given each skill's log-likelihood of each step. It starts with all skills, and removes each one whose gain in
// this run is less than its Use cost.
func (c TransitionCosts) decode(likelihoods [][]float64) []skillSpan {
	all := numeric.MakeIndexes(len(likelihoods))
	v := viterbi{likelihoods: likelihoods, changeCost: c.Change + math.Log(float64(max(1, len(all)-1)))}
	decodeWith := func(skills []int) ([]skillSpan, float64) {
		path, sum := v.findBestPath(skills)
		for _, skill := range listSkills(path) {
			sum -= c.Use[skill]
		}
		return path, sum
	}
	path, bestScore := decodeWith(all)
	for _, skill := range listSkills(path) {
		others := slices.DeleteFunc(listSkills(path), func(other int) bool { return other == skill })
		if len(others) == 0 || c.Use[skill] <= 0 || v.estimateRemovalLoss(path, skill, others) > c.Use[skill] {
			continue
		}
		if reduced, sum := decodeWith(others); sum > bestScore {
			path, bestScore = reduced, sum
		}
	}
	return path
}

func listSkills(path []skillSpan) (skills []int) {
	for _, s := range path {
		if !slices.Contains(skills, s.skill) {
			skills = append(skills, s.skill)
		}
	}
	slices.Sort(skills)
	return skills
}

type viterbi struct {
	likelihoods [][]float64
	changeCost  float64
}

// estimateRemovalLoss approximates a lower bound on the score that path would lose without skill: the skill's advantage over the best
// of others at each of its steps, less the cost of changing to it and back.
func (v viterbi) estimateRemovalLoss(path []skillSpan, skill int, others []int) (sum float64) {
	for _, s := range path {
		if s.skill == skill {
			sum -= 2 * v.changeCost
		}
		for step := s.from; s.skill == skill && step < s.to; step++ {
			alternative := math.Inf(-1)
			for _, other := range others {
				alternative = max(alternative, v.likelihoods[other][step])
			}
			sum += v.likelihoods[skill][step] - alternative
		}
	}
	return sum
}

// findBestPath is the Viterbi algorithm. All changes cost the same, so each step stores only the last span of the best path to it.
func (v viterbi) findBestPath(skills []int) (path []skillSpan, score float64) {
	stepCount := len(v.likelihoods[0])
	scores, startSteps := make([]float64, len(skills)), make([]int32, len(skills))
	last := make([]struct{ skill, from int32 }, stepCount)
	for step := range stepCount {
		changeScore, best := score-v.changeCost, 0
		for i, skill := range skills {
			if changeScore > scores[i] {
				scores[i], startSteps[i] = changeScore, int32(step)
			}
			scores[i] += v.likelihoods[skill][step]
			if scores[i] > scores[best] {
				best = i
			}
		}
		score, last[step].skill, last[step].from = scores[best], int32(skills[best]), startSteps[best]
	}
	for to := stepCount; to > 0; to = int(last[to-1].from) {
		path = append(path, skillSpan{int(last[to-1].skill), int(last[to-1].from), to})
	}
	slices.Reverse(path)
	return path, score
}
