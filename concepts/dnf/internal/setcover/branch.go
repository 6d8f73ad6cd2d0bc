package setcover

import (
	"cmp"
	"slices"

	"github.com/debrief-workbench/debrief/concepts/dnf/internal/budget"
)

// branchAndBound improves best, given selected and the remaining table m. best is optimal unless stepBudget is exhausted.
func branchAndBound(m *matrix, selected selection, best *selection, stepBudget *budget.Budget) {
	for {
		core, essential := m.reduce(stepBudget)
		m, selected = core, selected.union(essential)
		lowerBound, costInBound := m.computeLowerBound()
		lowerBound += selected.cost
		if lowerBound >= best.cost || !stepBudget.Spend(m.entryCount) {
			return
		}
		if len(m.rows) == 0 {
			*best = selected
			return
		}
		// The limit bound of Coudert (1996): remove the columns that would raise lowerBound to best.cost.
		excluding := m.newEdit()
		for c := range m.columns {
			if lowerBound+m.costs[c]-costInBound[c] >= best.cost {
				excluding.removeColumn(int32(c))
			}
		}
		if !excluding.hasChanges {
			c := m.selectBranchColumn()
			including := m.newEdit()
			including.selectColumn(c)
			branchAndBound(including.apply(), selected.union(including.selected), best, stepBudget)
			excluding.removeColumn(c)
		}
		m = excluding.apply()
		if slices.ContainsFunc(m.rows, func(row []int32) bool { return len(row) == 0 }) {
			return
		}
	}
}

// computeLowerBound finds rows with no column in common, each of which adds at least its minimum column cost to any cover. It returns
// the sum, and for each column the part of its cost that the sum includes.
func (m *matrix) computeLowerBound() (lowerBound cost, costInBound []cost) {
	costInBound = make([]cost, len(m.columns))
	for _, r := range sortIndexesByLength(m.rows) {
		row := m.rows[r]
		if slices.ContainsFunc(row, func(c int32) bool { return costInBound[c] > 0 }) {
			continue
		}
		minCost := m.costs[slices.MinFunc(row, func(a, b int32) int { return cmp.Compare(m.costs[a], m.costs[b]) })]
		for _, c := range row {
			costInBound[c] = minCost
		}
		lowerBound += minCost
	}
	return lowerBound, costInBound
}

// selectBranchColumn prefers columns that cover many rows, each weighted by the inverse of its alternative count.
func (m *matrix) selectBranchColumn() int32 {
	best, bestScore := 0, 0
	for c, column := range m.columns {
		score := 0
		for _, r := range column {
			score += 1 << 20 / max(1, len(m.rows[r])-1)
		}
		if score > bestScore {
			best, bestScore = c, score
		}
	}
	return int32(best)
}
