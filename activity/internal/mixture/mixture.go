// Package mixture fits Gaussian mixtures to samples that are short windows of frames.
//
// All frames of a sample come from one component, since a demonstration is performed in one style. A sample is therefore represented
// by its first and second moments, in which a component's squared distance is linear, so scoring needs no frames.
package mixture

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/viterin/vek/vek32"
	"gonum.org/v1/gonum/floats"
)

const (
	MaxDimensions       = 8
	shrinkage           = 0.5 // of each covariance toward the pooled one
	degreesOfFreedom    = 4   // of the Student's t tails, which make an outlier's cost logarithmic in its distance
	maxIterations       = 6
	minComponentSamples = 4
	maxComponents       = 3
)

// CountMoments returns the length of a sample: 1, each dimension's mean, and the lower triangle of the mean products by rows.
func CountMoments(dimensions int) int { return 1 + dimensions + dimensions*(dimensions+1)/2 }

type Component struct {
	// The dot product of Coefficients and a sample is the mean squared Mahalanobis distance of the sample's frames.
	Coefficients []float64
	// LogPeak is the logarithm of the weight times the density at the mean, relative to the pooled Gaussian's.
	LogPeak float64
}

// Score replaces squared distances from components with heavy-tailed log-likelihoods.
func Score(distances, logPeaks []float32, dimensions int) {
	for i, d := range distances {
		distances[i] = 1
		if d > 0 {
			distances[i] += d / degreesOfFreedom
		}
	}
	vek32.Log_Inplace(distances)
	for i, logPeak := range logPeaks {
		distances[i] = logPeak - float32(dimensions+degreesOfFreedom)/2*distances[i]
	}
}

type matrix [MaxDimensions][MaxDimensions]float64

// A Pool holds the pooled within-class covariance of frames.
type Pool struct {
	dimensions int
	covariance matrix
	logPeak    float64
}

func NewPool(classes [][][]float64, dimensions int) *Pool {
	p, count := &Pool{dimensions: dimensions}, 0
	for _, samples := range classes {
		count += len(samples)
	}
	totalMoments := make([]float64, CountMoments(dimensions))
	for _, samples := range classes {
		sum := p.sumMoments(samples)
		floats.Add(totalMoments, sum)
		if len(samples) > 0 {
			_, classCovariance := p.estimateGaussian(sum)
			for i := range dimensions {
				floats.AddScaled(p.covariance[i][:], sum[0]/float64(count), classCovariance[i][:])
			}
		}
	}
	// Regularize, so that a signal that is constant within each class, or overall, has positive variance.
	_, totalCovariance := p.estimateGaussian(totalMoments)
	for i := range dimensions {
		p.covariance[i][i] += 2e-3*totalCovariance[i][i] + 1e-6
	}
	p.logPeak = p.newComponent(totalMoments, 1, 1).LogPeak
	return p
}

func (p *Pool) sumMoments(samples [][]float64) []float64 {
	sum := make([]float64, CountMoments(p.dimensions))
	for _, moments := range samples {
		floats.Add(sum, moments)
	}
	return sum
}

// estimateGaussian returns the mean and the lower triangle of the covariance, from a weighted sum of moments.
func (p *Pool) estimateGaussian(sum []float64) (mean [MaxDimensions]float64, covariance matrix) {
	products := sum[1+p.dimensions:]
	for i := range p.dimensions {
		mean[i] = sum[1+i] / sum[0]
		for j := range i + 1 {
			covariance[i][j], products = products[0]/sum[0]-mean[i]*mean[j], products[1:]
		}
	}
	return mean, covariance
}

// newComponent inverts the shrunk covariance through its Cholesky factor. The loops are inline because there are tens of thousands of
// matrices, each too small to amortize a library call.
func (p *Pool) newComponent(sum []float64, weight, pooledWeight float64) Component {
	mean, covariance := p.estimateGaussian(sum)
	n := p.dimensions
	var factor, inverse matrix
	volume := 1.0
	for i := range n {
		for j := range i + 1 {
			v := (1-pooledWeight)*covariance[i][j] + pooledWeight*p.covariance[i][j]
			for k := range j {
				v -= factor[i][k] * factor[j][k]
			}
			if j < i {
				factor[i][j] = v * inverse[j][j]
			} else {
				factor[i][i] = math.Sqrt(max(v, 1e-9))
			}
		}
		inverse[i][i], volume = 1/factor[i][i], volume*factor[i][i]
		for j := range i {
			v := 0.0
			for k := j; k < i; k++ {
				v -= factor[i][k] * inverse[k][j]
			}
			inverse[i][j] = v * inverse[i][i]
		}
	}
	c := Component{make([]float64, CountMoments(n)), math.Log(weight/volume) - p.logPeak}
	for i, index := 0, 1+n; i < n; i++ {
		for j := 0; j <= i; j, index = j+1, index+1 {
			precision := 0.0
			for k := i; k < n; k++ {
				precision += inverse[k][i] * inverse[k][j]
			}
			if j < i {
				precision *= 2
			}
			c.Coefficients[index] = precision
			c.Coefficients[0] += precision * mean[i] * mean[j]
			c.Coefficients[1+i] -= precision * mean[j]
			c.Coefficients[1+j] -= precision * mean[i]
		}
	}
	return c
}

// Fit returns the mixture of one class's samples. The Bayesian information criterion selects the number of components.
func (p *Pool) Fit(samples [][]float64, random *rand.Rand) []Component {
	if len(samples) == 0 {
		return nil
	}
	best := []Component{p.newComponent(p.sumMoments(samples), 1, shrinkage)}
	componentPenalty := float64(p.dimensions) * math.Log(float64(len(samples))) / 2
	for minLikelihood := p.runExpectation(best, samples, nil) + componentPenalty; len(best) < maxComponents && len(samples) >= 2*minComponentSamples*(len(best)+1); {
		// As in k-means++, each component starts at one sample, with the pooled covariance.
		candidate := []Component{p.newComponent(p.drawDistantSample(best, samples, random), 1, 1)}
		for len(candidate) <= len(best) {
			candidate = append(candidate, p.newComponent(p.drawDistantSample(candidate, samples, random), 1, 1))
		}
		likelihood := p.runEM(candidate, samples, minLikelihood)
		if likelihood <= minLikelihood {
			break
		}
		best, minLikelihood = candidate, likelihood+componentPenalty
	}
	return best
}

// drawDistantSample draws a sample with a probability that increases with its distance from the nearest component.
func (p *Pool) drawDistantSample(mixture []Component, samples [][]float64, random *rand.Rand) (drawn []float64) {
	total := 0.0
	for _, moments := range samples {
		nearest := math.Inf(1)
		for _, c := range mixture {
			nearest = min(nearest, floats.Dot(c.Coefficients, moments))
		}
		weight := nearest*nearest + 1e-9
		total += weight
		if drawn == nil || random.Float64()*total < weight {
			drawn = moments
		}
	}
	return drawn
}

// runExpectation returns the log-likelihood, and adds each sample to sums, weighted by each component's responsibility.
func (p *Pool) runExpectation(mixture []Component, samples, sums [][]float64) (likelihood float64) {
	const minLogRatio = -12 // below it, a responsibility counts as 0
	var buffer [maxComponents]float64
	responsibilities := buffer[:len(mixture)]
	for _, moments := range samples {
		for k, c := range mixture {
			responsibilities[k] = c.LogPeak - floats.Dot(c.Coefficients, moments)/2
		}
		maxLog, total := floats.Max(responsibilities), 0.0
		for k, log := range responsibilities {
			responsibilities[k] = 0
			if log == maxLog {
				responsibilities[k] = 1
			} else if log-maxLog > minLogRatio {
				responsibilities[k] = math.Exp(log - maxLog)
			}
			total += responsibilities[k]
		}
		for k := range sums {
			floats.AddScaled(sums[k], responsibilities[k]/total, moments)
		}
		likelihood += maxLog
		if total > 1 {
			likelihood += math.Log(total)
		}
	}
	return likelihood
}

// runEM updates mixture in place and returns its log-likelihood: −∞ if it cannot reach minLikelihood or a component is too small.
func (p *Pool) runEM(mixture []Component, samples [][]float64, minLikelihood float64) float64 {
	buffer := make([]float64, len(mixture)*CountMoments(p.dimensions))
	sums := slices.Collect(slices.Chunk(buffer, CountMoments(p.dimensions)))
	for iteration, previous := 0, math.Inf(-1); ; iteration++ {
		clear(buffer)
		likelihood := p.runExpectation(mixture, samples, sums)
		minCount := slices.MinFunc(sums, func(a, b []float64) int { return cmp.Compare(a[0], b[0]) })[0]
		// The gains of EM decrease, so twice the last gain estimates what remains.
		isUnreachable := likelihood+2*(likelihood-previous) < minLikelihood
		if isDone := iteration == maxIterations || likelihood < previous+0.5; isUnreachable || minCount < 0.5 || isDone && minCount < minComponentSamples {
			return math.Inf(-1)
		} else if isDone {
			return likelihood
		}
		for k, sum := range sums {
			mixture[k] = p.newComponent(sum, sum[0]/float64(len(samples)), shrinkage)
		}
		previous = likelihood
	}
}
