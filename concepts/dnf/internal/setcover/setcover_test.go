package setcover

import (
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/debrief-workbench/debrief/concepts/dnf/internal/budget"
)

// The property tests are seeded; -rapid.seed on the command line overrides this.
func init() { flag.Set("rapid.seed", "1") }

func drawTable(t *rapid.T) (rows [][]int32, weights []int) {
	weights = rapid.SliceOfN(rapid.IntRange(0, 5), 4, 12).Draw(t, "weights")
	row := rapid.SliceOfNDistinct(rapid.Int32Range(0, int32(len(weights)-1)), 2, 4, rapid.ID)
	rows = rapid.SliceOfN(row, 8, 40).Draw(t, "rows")
	for _, row := range rows {
		slices.Sort(row)
	}
	return rows, weights
}

// computeCost returns the cost of the columns in mask, and whether they cover rows.
func computeCost(rows [][]int32, weights []int, mask int) (total cost, isCover bool) {
	for c, weight := range weights {
		total += cost(mask>>c&1) * (oneColumn + cost(weight))
	}
	return total, !slices.ContainsFunc(rows, func(row []int32) bool {
		return !slices.ContainsFunc(row, func(c int32) bool { return mask>>c&1 == 1 })
	})
}

func checkOptimal(t *rapid.T, rows [][]int32, weights []int, columns []int32) {
	mask := 0
	for _, c := range columns {
		mask |= 1 << c
	}
	actualCost, isCover := computeCost(rows, weights, mask)
	if !isCover {
		t.Fatalf("%v leaves a row uncovered", columns)
	}
	for other := range 1 << len(weights) {
		if total, isCover := computeCost(rows, weights, other); isCover && total < actualCost {
			t.Fatalf("columns %v: actual cost %d, expected at most %d (mask %b)", columns, actualCost, total, other)
		}
	}
}

func TestSolveEqualsBruteForce(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		rows, weights := drawTable(rt)
		columns, isOptimal := Solve(t.Context(), rows, weights)
		if !isOptimal {
			rt.Fatal("expected a proof of optimality for a small table")
		}
		checkOptimal(rt, rows, weights, columns)
	})
}

// Local search usually finds the optimum first, which would hide a bound that prunes too much.
func TestBranchAndBoundFindsOptimumWithoutLocalSearch(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		rows, weights := drawTable(rt)
		best := selection{cost: 100 * oneColumn}
		branchAndBound(newMatrix(rows, weights), selection{}, &best, budget.New(t.Context(), proofSteps))
		checkOptimal(rt, rows, weights, best.ids)
	})
}

func TestBranchAndBoundExhaustsSmallBudget(t *testing.T) {
	triangle := newMatrix([][]int32{{0, 1}, {1, 2}, {0, 2}}, []int{1, 1, 1})
	stepBudget := budget.New(t.Context(), 1)
	branchAndBound(triangle, selection{}, &selection{cost: 100 * oneColumn}, stepBudget)
	if !stepBudget.IsExhausted() {
		t.Error("expected an incomplete search to exhaust its budget")
	}
}
