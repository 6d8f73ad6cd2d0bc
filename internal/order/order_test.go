package order

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestSelectRowsMatchesGoOperators(t *testing.T) {
	operators := map[string]func(x, y float64) bool{
		"<": func(x, y float64) bool { return x < y }, "<=": func(x, y float64) bool { return x <= y },
		">": func(x, y float64) bool { return x > y }, ">=": func(x, y float64) bool { return x >= y },
		"==": func(x, y float64) bool { return x == y }, "!=": func(x, y float64) bool { return x < y || x > y },
	}
	edgeCases := []float64{0, math.Copysign(0, -1), 1, math.Nextafter(1, 2), -1, math.Inf(1), math.Inf(-1), math.NaN(), math.MaxFloat64, math.SmallestNonzeroFloat64}
	random := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{0, 1, 63, 64, 65, 140_000} {
		if n > 1000 && testing.Short() {
			continue // the only length that needs several jobs, but slow under the race detector
		}
		values := make([]float64, n)
		for i := range values {
			values[i] = edgeCases[random.IntN(len(edgeCases))]
		}
		for name, compare := range operators {
			for _, y := range edgeCases {
				rows, expectedCount := SelectRows(values, RelationByOperator[name], y), uint(0)
				for i, x := range values {
					if compare(x, y) != rows.Test(uint(i)) {
						t.Fatalf("%v %s %v at row %d of %d: expected %v", x, name, y, i, n, compare(x, y))
					} else if compare(x, y) {
						expectedCount++
					}
				}
				if rows.Count() != expectedCount {
					t.Fatalf("%s %v over %d rows: expected %d selected, actual %d", name, y, n, expectedCount, rows.Count())
				}
			}
		}
	}
}
