package numeric

import (
	"math"
	"math/rand/v2"
	"testing"
)

// checkAdamAgainstScalarFormula uses 37 weights, so that both the SIMD loop and its remainder run.
func checkAdamAgainstScalarFormula[T float32 | float64](t *testing.T, options AdamOptions, tolerance float64) {
	const weightCount, stepCount = 37, 200
	random := rand.New(rand.NewPCG(1, 1))
	actual, gradient := make([]T, weightCount), make([]T, weightCount)
	var expected, firstMoments, secondMoments [weightCount]float64
	for i := range actual {
		actual[i] = T(random.NormFloat64())
		expected[i] = float64(actual[i])
	}
	optimizer := NewAdam(actual, options)
	for step := 1.0; step <= stepCount; step++ {
		learningRate := 0.05 / math.Sqrt(step)
		stepSize := learningRate * math.Sqrt(1-math.Pow(options.Beta2, step)) / (1 - math.Pow(options.Beta1, step))
		for i := range gradient {
			gradient[i] = T(random.NormFloat64() * math.Pow10(-i%10)) // down to the magnitude of Epsilon
			g := float64(gradient[i])
			firstMoments[i] = options.Beta1*firstMoments[i] + (1-options.Beta1)*g
			secondMoments[i] = options.Beta2*secondMoments[i] + (1-options.Beta2)*g*g
			expected[i] -= learningRate*options.WeightDecay*expected[i] + stepSize*firstMoments[i]/(math.Sqrt(secondMoments[i])+options.Epsilon)
		}
		optimizer.Step(gradient, learningRate)
	}
	for i := range actual {
		if !(math.Abs(float64(actual[i])-expected[i]) <= tolerance) {
			t.Errorf("%T with %+v, weight %d: actual %v, expected %v", actual, options, i, actual[i], expected[i])
		}
	}
}

func TestAdamMatchesScalarFormula(t *testing.T) {
	for _, options := range []AdamOptions{
		{Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8},
		{Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-8, WeightDecay: 0.2},
		{Epsilon: 1e-3},
	} {
		checkAdamAgainstScalarFormula[float64](t, options, 1e-12)
		checkAdamAgainstScalarFormula[float32](t, options, 1e-4)
	}
}

func TestAdamMinimizesIllConditionedQuadratic(t *testing.T) {
	expected, curvatures := []float64{3, -2, 0}, []float64{1e-3, 1e3, 0} // the last gradient is always 0
	actual, gradient := make([]float64, 3), make([]float64, 3)
	optimizer := NewAdam(actual, AdamOptions{Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8})
	for range 500 {
		for i := range gradient {
			gradient[i] = curvatures[i] * (actual[i] - expected[i])
		}
		optimizer.Step(gradient, 0.05)
	}
	for i := range actual {
		if !(math.Abs(actual[i]-expected[i]) <= 1e-6) {
			t.Errorf("weight %d: actual %v, expected %v", i, actual[i], expected[i])
		}
	}
}
