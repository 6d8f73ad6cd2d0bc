package aat

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// Exponential values are censored at independent times, which hides a third of them. The quantile at p is -ln(1-p).
func TestEstimateKaplanMeierRemovesCensoringBias(t *testing.T) {
	random, residuals := rand.New(rand.NewPCG(1, 1)), make([]residual, 20_000)
	for i := range residuals {
		value, censoringTime := random.ExpFloat64(), 2*random.ExpFloat64()
		residuals[i] = residual{value: min(value, censoringTime), isCensored: censoringTime < value}
	}
	slices.SortFunc(residuals, func(a, b residual) int { return cmp.Compare(a.value, b.value) })
	quantiles := estimateKaplanMeier(residuals, slices.Repeat([]float64{1}, len(residuals)))
	for _, p := range []float64{0.1, 0.5, 0.9} {
		if expected, actual := -math.Log(1-p), quantiles[int(math.Round(p*(quantileCount-1)))]; math.Abs(actual/expected-1) > 0.06 {
			t.Errorf("quantile %v: expected %.3f, actual %.3f", p, expected, actual)
		}
	}
}

// Bilinear weights sum to 1 and reproduce the point, clamped to the grid.
func TestVisitCellsInterpolates(t *testing.T) {
	c, random := calibration{Predictions: []float64{-1, 0, 3}, Completions: []float64{0.1, 0.2, 0.8}}, rand.New(rand.NewPCG(1, 1))
	for range 200 {
		prediction, completion := 2*random.NormFloat64(), random.Float64()
		var actual [3]float64
		c.visitCells(prediction, completion, func(cell int, weight float64) {
			actual = [3]float64{actual[0] + weight, actual[1] + weight*c.Predictions[cell%3], actual[2] + weight*c.Completions[cell/3]}
		})
		for i, expected := range []float64{1, min(max(prediction, -1), 3), min(max(completion, 0.1), 0.8)} {
			if math.Abs(actual[i]-expected) > 1e-9 {
				t.Fatalf("weighted sum %d at (%v, %v): expected %v, actual %v", i, prediction, completion, expected, actual[i])
			}
		}
	}
}
