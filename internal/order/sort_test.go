package order

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortByMatchesStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	edgeCases := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1), 5e-324, -math.MaxFloat64}
	for name, sampleKey := range map[string]func() float64{
		"normal":     random.NormFloat64,
		"flags":      func() float64 { return float64(random.IntN(2)) },
		"any bits":   func() float64 { return math.Float64frombits(random.Uint64()) },
		"edge cases": func() float64 { return edgeCases[random.IntN(len(edgeCases))] },
		"clusters":   func() float64 { return float64(random.IntN(3)-1) * (1.7e9 + random.Float64()) },
	} {
		for _, n := range []int{0, 1, minRadixSortLength - 1, minRadixSortLength, 5000} {
			keys, actual := make([]float64, n), make([]int, n)
			for i := range keys {
				keys[i], actual[i] = sampleKey(), i
			}
			expected := slices.SortedStableFunc(slices.Values(actual), func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
			SortBy(actual, func(i int) float64 { return keys[i] })
			if !slices.Equal(actual, expected) {
				t.Errorf("%d keys, %s: SortBy differs from a stable sort", n, name)
			}
			Sort(keys)
			if !slices.IsSorted(keys) {
				t.Errorf("%d numbers, %s: not sorted", n, name)
			}
		}
	}
}

func BenchmarkSort(b *testing.B) {
	random, values := rand.New(rand.NewPCG(1, 1)), make([]float64, 1<<20)
	for i := range values {
		values[i] = math.Round(1000*random.NormFloat64()) / 1000
	}
	for name, sort := range map[string]func([]float64){"radix": Sort, "slices": slices.Sort[[]float64]} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for chunk := range slices.Chunk(slices.Clone(values), 4000) {
					sort(chunk)
				}
			}
		})
	}
}
