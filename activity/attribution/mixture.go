package attribution

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

type Component struct{ Weight, Mean, StdDev float64 }

// A Mixture is a distribution of ratings on one scale. Its weights sum to 1.
type Mixture []Component

func (m Mixture) ComputeMean() (mean float64) {
	for _, c := range m {
		mean += c.Weight * c.Mean
	}
	return mean
}

func (m Mixture) ComputeStdDev() float64 {
	return math.Sqrt(m.computeSecondMoment(m.ComputeMean()))
}

func (m Mixture) computeSecondMoment(center float64) (sum float64) {
	for _, c := range m {
		sum += c.Weight * (computeSquare(c.StdDev) + computeSquare(c.Mean-center))
	}
	return sum
}

func (m Mixture) ComputeDensity(rating float64) (density float64) {
	for _, c := range m {
		density += c.Weight / c.StdDev * math.Exp(-computeSquare((rating-c.Mean)/c.StdDev)/2)
	}
	return density / (math.Sqrt2 * math.SqrtPi)
}

func (m Mixture) ComputeCDF(rating float64) (probability float64) {
	for _, c := range m {
		probability += c.Weight * distuv.Normal{Mu: c.Mean, Sigma: c.StdDev}.CDF(rating)
	}
	return probability
}

// ComputeQuantile inverts ComputeCDF, for a probability from 0.01 to 0.99.
func (m Mixture) ComputeQuantile(probability float64) float64 {
	rating := m.ComputeMean()
	for step := 5 * m.ComputeStdDev(); step > 1e-4*m[0].StdDev; step /= 2 {
		rating += math.Copysign(step, probability-m.ComputeCDF(rating))
	}
	return rating
}

// A Mode is one peak of a distribution, with the fraction of raters around it.
type Mode struct{ Peak, Fraction float64 }

// FindModes divides the distribution at each distinct valley of its density. If the raters agree, there is one mode.
func (m Mixture) FindModes() (modes []Mode) {
	const gridSize, maxValleyRatio, minFraction = 80, 0.8, 0.1
	low, high := m.ComputeQuantile(0.01), m.ComputeQuantile(0.99)
	var peak, peakDensity, valley, valleyDensity, assigned float64
	for i := range gridSize + 1 {
		rating := low + (high-low)*float64(i)/gridSize
		density := m.ComputeDensity(rating)
		if valleyDensity < maxValleyRatio*min(peakDensity, density) {
			if cdf := m.ComputeCDF(valley); cdf-assigned >= minFraction && cdf <= 1-minFraction {
				modes, assigned, peakDensity = append(modes, Mode{peak, cdf - assigned}), cdf, 0
			}
		}
		if density > peakDensity {
			peak, peakDensity, valleyDensity = rating, density, density
		} else if density < valleyDensity {
			valley, valleyDensity = rating, density
		}
	}
	return append(modes, Mode{peak, 1 - assigned})
}

// A Target is the requested rating on one scale, as a Gaussian whose standard deviation is Tolerance.
type Target struct {
	Scale             int
	Rating, Tolerance float64
}

// ComputeDivergence returns the Kullback-Leibler divergence from the mixture to the target (Eq. 1 of Walker et al.).
func (m Mixture) ComputeDivergence(t Target) float64 {
	return m.computeCrossEntropy(t) - m.computeEntropy()
}

// computeDivergenceBound is a fast lower bound on ComputeDivergence: for a given variance, a Gaussian has the maximum entropy.
func (m Mixture) computeDivergenceBound(t Target) float64 {
	return m.computeCrossEntropy(t) - math.Log(2*math.Pi*math.E*m.computeSecondMoment(m.ComputeMean()))/2
}

func (m Mixture) computeCrossEntropy(t Target) float64 {
	return math.Log(2*math.Pi*computeSquare(t.Tolerance))/2 + m.computeSecondMoment(t.Rating)/(2*computeSquare(t.Tolerance))
}

// computeEntropy integrates numerically, as there is no closed form, with a step no wider than any component above minWeight.
func (m Mixture) computeEntropy() (entropy float64) {
	const maxPoints, maxStdDevs, minWeight = 512, 5, 1e-5
	low, high, step := math.Inf(1), math.Inf(-1), math.Inf(1)
	for _, c := range m {
		if c.Weight > minWeight {
			low, high, step = min(low, c.Mean-maxStdDevs*c.StdDev), max(high, c.Mean+maxStdDevs*c.StdDev), min(step, c.StdDev)
		}
	}
	step = max(step, (high-low)/(maxPoints-1))
	var buffer [maxPoints]float64
	densities := buffer[:int((high-low)/step)+1]
	for _, c := range m {
		if c.Weight <= minWeight {
			continue
		}
		stdDev := max(c.StdDev, step)
		first := max(0, int((c.Mean-maxStdDevs*stdDev-low)/step))
		last := min(len(densities)-1, int((c.Mean+maxStdDevs*stdDev-low)/step))
		// On a uniform grid, the ratio of consecutive Gaussian values changes by a constant factor, which avoids calls to Exp.
		z, dz := (low+float64(first)*step-c.Mean)/stdDev, step/stdDev
		value, ratio, ratioFactor := c.Weight/(stdDev*math.Sqrt2*math.SqrtPi)*math.Exp(-z*z/2), math.Exp(-z*dz-dz*dz/2), math.Exp(-dz*dz)
		for i := first; i <= last; i++ {
			densities[i] += value
			value, ratio = value*ratio, ratio*ratioFactor
		}
	}
	for _, d := range densities {
		if d > 0 {
			entropy -= d * math.Log(d) * step
		}
	}
	return entropy
}
