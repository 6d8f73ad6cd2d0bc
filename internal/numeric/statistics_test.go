package numeric

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestComputeAUCMatchesPairCount(t *testing.T) {
	scores := rapid.SliceOfN(rapid.SampledFrom([]float64{0, 0.2, 0.5, 1}), 1, 12)
	rapid.Check(t, func(t *rapid.T) {
		positives, negatives, wins := scores.Draw(t, "high"), scores.Draw(t, "low"), 0.0
		for _, a := range positives {
			for _, b := range negatives {
				if a > b {
					wins++
				} else if a == b {
					wins += 0.5
				}
			}
		}
		if actual, expected := ComputeAUC(positives, negatives), wins/float64(len(positives)*len(negatives)); math.Abs(actual-expected) > 1e-12 {
			t.Errorf("expected %v, actual %v", expected, actual)
		}
	})
}

func TestInvertQuantileRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sorted []float64
		for _, n := range slices.Sorted(slices.Values(rapid.SliceOfNDistinct(rapid.IntRange(-99, 99), 2, 20, rapid.ID).Draw(t, "values"))) {
			sorted = append(sorted, float64(n))
		}
		if p := rapid.Float64Range(0, 1).Draw(t, "p"); math.Abs(InvertQuantile(sorted, ComputeQuantile(sorted, p))-p) > 1e-6 {
			t.Errorf("expected %v, actual %v", p, InvertQuantile(sorted, ComputeQuantile(sorted, p)))
		}
	})
}
