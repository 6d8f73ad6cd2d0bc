package attribution

import "math"

const (
	hiddenUnits   = 5
	maxScales     = 8
	maxComponents = 16
	// minStdDev, in standardized units, keeps a component from collapsing onto a few equal ratings.
	minStdDev = 0.03
)

// A networkShape describes a mixture density network (Bishop 1994) with one tanh layer. Its weights are one row per hidden unit and
// then per output, each ending in its bias. A component's outputs are its logit, its mean, and the lower Cholesky factor of its
// covariance by rows, with logarithms on the diagonal.
type networkShape struct{ inputCount, scaleCount, componentCount int }

func (s networkShape) countComponentOutputs() int {
	return 1 + s.scaleCount + s.scaleCount*(s.scaleCount+1)/2
}
func (s networkShape) countOutputs() int       { return s.componentCount * s.countComponentOutputs() }
func (s networkShape) countHiddenWeights() int { return hiddenUnits * (s.inputCount + 1) }
func (s networkShape) countWeights() int {
	return s.countHiddenWeights() + s.countOutputs()*(hiddenUnits+1)
}

func (s networkShape) getRowOffset(i int) int { return 1 + s.scaleCount + i*(i+1)/2 }

// An evaluator runs networks of one shape, one input at a time.
type evaluator struct {
	networkShape
	hidden [hiddenUnits]float64
	// out holds the outputs, with each logit replaced by its mixture weight and each log diagonal by the diagonal.
	out              []float64
	peaks            [maxComponents]float64 // each component's weighted density at its mean
	inverseDiagonals [maxComponents][maxScales]float64
	outputGradient   []float64                         // of the loss, with respect to the raw outputs
	z                [maxComponents][maxScales]float64 // each component's residual, multiplied by its inverse Cholesky factor
	terms            [maxComponents]float64
}

func newEvaluator(s networkShape) *evaluator {
	return &evaluator{networkShape: s, out: make([]float64, s.countOutputs()), outputGradient: make([]float64, s.countOutputs())}
}

func (e *evaluator) computeHidden(weights, input []float64) {
	for h := range e.hidden {
		row := weights[h*(len(input)+1):][:len(input)+1]
		sum := row[len(input)]
		for i, x := range input {
			sum += row[i] * x
		}
		e.hidden[h] = math.Tanh(sum)
	}
}

// computeOutput returns raw output o for the last input to computeHidden.
func (e *evaluator) computeOutput(weights []float64, o int) float64 {
	row, h := (*[hiddenUnits + 1]float64)(weights[e.countHiddenWeights()+o*(hiddenUnits+1):]), &e.hidden
	return row[0]*h[0] + row[1]*h[1] + row[2]*h[2] + row[3]*h[3] + row[4]*h[4] + row[5]
}

// computeClampedExp cannot overflow for any weights.
func computeClampedExp(x float64) float64 { return math.Exp(min(max(x, -30), 30)) }

func (e *evaluator) forward(weights, input []float64) {
	e.computeHidden(weights, input)
	for o := range e.out {
		e.out[o] = e.computeOutput(weights, o)
	}
	stride, total := e.countComponentOutputs(), 0.0
	for offset := 0; offset < len(e.out); offset += stride {
		e.out[offset] = computeClampedExp(e.out[offset])
		total += e.out[offset]
	}
	for c := range e.componentCount {
		out := e.out[c*stride:][:stride]
		out[0] /= total
		e.peaks[c] = out[0]
		for i := range e.scaleCount {
			diagonal := &out[e.getRowOffset(i)+i]
			*diagonal = minStdDev + computeClampedExp(*diagonal)
			e.inverseDiagonals[c][i] = 1 / *diagonal
			e.peaks[c] *= e.inverseDiagonals[c][i] / (math.Sqrt2 * math.SqrtPi)
		}
	}
}

// appendMarginal appends the components of one scale, computing only the outputs that they need.
func (e *evaluator) appendMarginal(out Mixture, weights, input []float64, scale int) Mixture {
	e.computeHidden(weights, input)
	first, total := len(out), 0.0
	for offset := 0; offset < len(e.out); offset += e.countComponentOutputs() {
		row := offset + e.getRowOffset(scale)
		variance := computeSquare(minStdDev + computeClampedExp(e.computeOutput(weights, row+scale)))
		for j := range scale {
			variance += computeSquare(e.computeOutput(weights, row+j))
		}
		weight := computeClampedExp(e.computeOutput(weights, offset))
		out, total = append(out, Component{weight, e.computeOutput(weights, offset+1+scale), math.Sqrt(variance)}), total+weight
	}
	for c := first; c < len(out); c++ {
		out[c].Weight /= total
	}
	return out
}

func computeSquare(x float64) float64 { return x * x }

// computeDensity, after forward, returns the density of rating as sum × exp(-exponent), and sets z and the terms of sum.
func (e *evaluator) computeDensity(rating []float64) (sum, exponent float64) {
	stride, exponent := e.countComponentOutputs(), math.Inf(1)
	for c := range e.componentCount {
		out, z, distance, offset := e.out[c*stride:][:stride], &e.z[c], 0.0, 1+len(rating)
		for i, y := range rating {
			residual := y - out[1+i]
			for j, l := range out[offset : offset+i] {
				residual -= l * z[j]
			}
			z[i], offset = residual*e.inverseDiagonals[c][i], offset+i+1
			distance += z[i] * z[i]
		}
		e.terms[c] = distance / 2
		if e.terms[c] < exponent {
			exponent = e.terms[c]
		}
	}
	for c := range e.componentCount {
		e.terms[c] = e.peaks[c] * math.Exp(exponent-e.terms[c])
		sum += e.terms[c]
	}
	return sum, exponent
}

// computeLoss, after forward, returns the negative log-likelihood of rating.
func (e *evaluator) computeLoss(rating []float64) float64 {
	sum, exponent := e.computeDensity(rating)
	return exponent - math.Log(sum)
}

// accumulateGradient, after forward, adds the gradient of the loss of rating to outputGradient.
func (e *evaluator) accumulateGradient(rating []float64) {
	sum, _ := e.computeDensity(rating)
	stride, n := e.countComponentOutputs(), len(rating)
	for c := range e.componentCount {
		out, gradient := e.out[c*stride:][:stride], e.outputGradient[c*stride:][:stride]
		z, responsibility := &e.z[c], e.terms[c]/sum
		gradient[0] += out[0] - responsibility
		if responsibility < 1e-12 {
			continue
		}
		residual := *z
		for i := n - 1; i >= 0; i-- { // back substitution gives the precision matrix times the residual
			offset, solved := e.getRowOffset(i), residual[i]*e.inverseDiagonals[c][i]
			for j := range i {
				residual[j] -= out[offset+j] * solved
				gradient[offset+j] -= responsibility * solved * z[j]
			}
			gradient[1+i] -= responsibility * solved
			gradient[offset+i] += responsibility * (e.inverseDiagonals[c][i] - solved*z[i]) * (out[offset+i] - minStdDev)
		}
	}
}

// backpropagate adds the weight gradient for outputGradient to gradient, and clears outputGradient.
func (e *evaluator) backpropagate(weights, input, gradient []float64) {
	var hiddenGradient [hiddenUnits]float64
	for o, delta := range e.outputGradient {
		offset := e.countHiddenWeights() + o*(hiddenUnits+1)
		row, rowGradient := (*[hiddenUnits + 1]float64)(weights[offset:]), (*[hiddenUnits + 1]float64)(gradient[offset:])
		for h, value := range &e.hidden {
			rowGradient[h] += delta * value
			hiddenGradient[h] += delta * row[h]
		}
		rowGradient[hiddenUnits] += delta
	}
	for h, value := range &e.hidden {
		rowGradient, delta := gradient[h*(len(input)+1):][:len(input)+1], hiddenGradient[h]*(1-value*value)
		for i, x := range input {
			rowGradient[i] += delta * x
		}
		rowGradient[len(input)] += delta
	}
	clear(e.outputGradient)
}
