package mlp

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// XOR is not linearly separable. Each input is repeated 10 times, so that dropout does not remove it.
func TestTrainExclusiveOr(t *testing.T) {
	drawExample := func(random *rand.Rand) ([]float32, int) {
		a, b := random.IntN(2), random.IntN(2)
		return slices.Repeat([]float32{float32(2*a - 1), float32(2*b - 1)}, 10), a ^ b
	}
	n, random, out := Train(t.Context(), 20, 2, drawExample, 1), rand.New(rand.NewPCG(1, 1)), make([]float32, 2)
	for range 20 {
		input, class := drawExample(random)
		n.Predict(out, input)
		if out[class] < -0.05 || math.Abs(math.Exp(float64(out[0]))+math.Exp(float64(out[1]))-1) > 1e-5 {
			t.Fatalf("input %v: expected class %d, actual log-probabilities %v", input[:2], class, out)
		}
	}
}
