// Package setcover selects the minimum number of columns that cover every row of a table, with ties broken by weight.
package setcover

import (
	"context"
	"slices"

	"github.com/debrief-workbench/debrief/concepts/dnf/internal/budget"
)

// Step budgets per stage. The local search and the proof divide theirs among the connected components of a table.
const (
	reduceSteps         = 200_000_000
	maxLocalSearchSteps = 300_000_000
	proofSteps          = 1_000_000
	// Branch and bound is skipped when the best cover exceeds the lower bound by more columns than this.
	maxProofGap = 4
)

// Solve returns columns, in increasing order, such that each row lists one of them, and whether they are proven optimal. Each row must
// list at least one column, in increasing order. weights has one entry per column.
func Solve(ctx context.Context, rows [][]int32, weights []int) (columns []int32, isOptimal bool) {
	core, chosen := newMatrix(rows, weights).reduce(budget.New(ctx, reduceSteps))
	isOptimal = true
	for _, component := range core.splitComponents() {
		budgetFraction := float64(component.entryCount) / float64(core.entryCount)
		best, isComponentOptimal := solveComponent(ctx, component, budgetFraction)
		chosen = chosen.union(best)
		isOptimal = isOptimal && isComponentOptimal
	}
	slices.Sort(chosen.ids)
	return chosen.ids, isOptimal
}

func solveComponent(ctx context.Context, m *matrix, budgetFraction float64) (selection, bool) {
	lowerBound, _ := m.computeLowerBound()
	best := searchLocally(ctx, m, lowerBound, min(computeLocalSearchSteps(m), int64(budgetFraction*maxLocalSearchSteps)))
	if best.cost == lowerBound {
		return best, true
	}
	if best.cost.countColumns()-lowerBound.countColumns() > maxProofGap {
		return best, false
	}
	proofBudget := budget.New(ctx, int64(max(budgetFraction, 0.1)*proofSteps))
	branchAndBound(m, selection{}, &best, proofBudget)
	return best, !proofBudget.IsExhausted()
}

// computeLocalSearchSteps assumes that a move visits the rows of about 3 columns and the columns of about 15 rows.
func computeLocalSearchSteps(m *matrix) int64 {
	const movesPerRow = 20
	stepsPerMove := 3*m.entryCount/len(m.columns) + 15*m.entryCount/len(m.rows) + maxRemovalCandidates
	return movesPerRow * int64(len(m.rows)) * int64(stepsPerMove)
}

// A cost has a column count in its high bits and a weight in its low bits, so sums compare by column count first.
type cost int64

const oneColumn cost = 1 << 36

func (c cost) countColumns() int { return int(c / oneColumn) }
func (c cost) getWeight() int    { return int(c % oneColumn) }

// A selection is a set of columns, by their indexes in the caller's table.
type selection struct {
	ids  []int32
	cost cost
}

func (s selection) union(other selection) selection {
	return selection{slices.Concat(s.ids, other.ids), s.cost + other.cost}
}
