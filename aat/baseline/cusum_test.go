package baseline

import (
	"math"
	"math/rand/v2"
	"testing"
)

// The highest CUSUM peak is the maximum subarray sum, as long as no sum is large enough for the early reset.
func TestFindMaxPeakEqualsBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		surprisals := make([]float64, random.IntN(30))
		for i := range surprisals {
			surprisals[i] = float64(random.IntN(5) - 2)
		}
		expected := 0.0
		for from := range surprisals {
			sum := 0.0
			for _, s := range surprisals[from:] {
				sum += s
				expected = max(expected, sum)
			}
		}
		if actual := findMaxPeak(surprisals, func(excursion) float64 { return 1 }); actual != expected {
			t.Fatalf("%v: expected %v, actual %v", surprisals, expected, actual)
		}
	}
}

// The band's tail model is exact for exponential data, whose tail probability is exp(-x).
func TestComputeSurprisalExponentialTail(t *testing.T) {
	sorted := make([]float64, 10_000)
	for i := range sorted {
		sorted[i] = -math.Log(1 - (float64(i)+0.5)/float64(len(sorted)))
	}
	b := newBand(sorted, Interval{sorted[0], sorted[len(sorted)-1]}, tolerance{})
	for _, x := range []float64{3, 5, 8, 50} {
		if expected, actual := min(x-math.Log(30), maxSurprisal), b.computeSurprisal(x, above); math.Abs(actual-expected) > 0.15 {
			t.Errorf("surprisal of %v: expected %.2f, actual %.2f", x, expected, actual)
		}
	}
}
