package setcover

import "github.com/debrief-workbench/debrief/concepts/dnf/internal/budget"

// reduce selects essential columns and removes dominated rows and columns (McCluskey 1956) until only the cyclic core remains or
// stepBudget is exhausted. An optimal cover of the result, plus the selection, is an optimal cover of m.
func (m *matrix) reduce(stepBudget *budget.Budget) (*matrix, selection) {
	var selected selection
	for stepBudget.Spend(2*m.entryCount + 100) {
		e := m.newEdit()
		e.selectEssentialColumns()
		e.removeDominatedRows(stepBudget)
		e.removeDominatedColumns(stepBudget)
		if !e.hasChanges {
			break
		}
		m, selected = e.apply(), selected.union(e.selected)
	}
	return m, selected
}

func (e *edit) selectEssentialColumns() {
	for r, row := range e.rows {
		if len(row) == 1 && !e.isRowRemoved[r] {
			e.selectColumn(row[0])
		}
	}
}

// removeDominatedRows removes each row that is covered whenever some other row is.
func (e *edit) removeDominatedRows(stepBudget *budget.Budget) {
	signatures := computeSignatures(e.rows, e.isColumnRemoved)
	for _, r := range sortIndexesByLength(e.rows) {
		if e.isRowRemoved[r] {
			continue
		}
		candidates := findShortestList(e.columns, e.rows[r], e.isColumnRemoved)
		steps := len(candidates)
		for _, other := range candidates {
			if other == r || e.isRowRemoved[other] || !signatures[r].isSubsetOf(&signatures[other]) {
				continue
			}
			steps += len(e.rows[other])
			if isSubset(e.rows[r], e.rows[other], e.isColumnRemoved) {
				e.removeRow(other)
			}
		}
		if !stepBudget.Spend(steps) {
			return
		}
	}
}

// removeDominatedColumns removes each column whose rows another column covers at no greater cost.
func (e *edit) removeDominatedColumns(stepBudget *budget.Budget) {
	signatures := computeSignatures(e.columns, e.isRowRemoved)
	for c, column := range e.columns {
		if e.isColumnRemoved[c] {
			continue
		}
		candidates := findShortestList(e.rows, column, e.isRowRemoved)
		steps := len(candidates)
		for _, other := range candidates {
			if int(other) == c || e.isColumnRemoved[other] || e.costs[other] > e.costs[c] || !signatures[c].isSubsetOf(&signatures[other]) {
				continue
			}
			steps += len(e.columns[other])
			if isSubset(column, e.columns[other], e.isRowRemoved) {
				e.removeColumn(int32(c))
				break
			}
		}
		if !stepBudget.Spend(steps) {
			return
		}
	}
}

// A signature is a Bloom filter of a list's members, which rejects most subset tests in constant time.
type signature [4]uint64

func (s *signature) isSubsetOf(other *signature) bool {
	return s[0]&^other[0]|s[1]&^other[1]|s[2]&^other[2]|s[3]&^other[3] == 0
}

func computeSignatures(lists [][]int32, isRemoved []bool) []signature {
	signatures := make([]signature, len(lists))
	for i, list := range lists {
		for _, member := range list {
			if !isRemoved[member] {
				signatures[i][member>>6&3] |= 1 << (member & 63)
			}
		}
	}
	return signatures
}

// isSubset reports whether large contains every member of small that is not removed. Both are sorted.
func isSubset(small, large []int32, isRemoved []bool) bool {
	i := 0
	for _, member := range small {
		if isRemoved[member] {
			continue
		}
		for i < len(large) && large[i] < member {
			i++
		}
		if i == len(large) || large[i] != member {
			return false
		}
	}
	return true
}

// findShortestList returns the shortest lists[i] among the indexes that are not removed.
func findShortestList(lists [][]int32, indexes []int32, isRemoved []bool) []int32 {
	var shortest []int32
	for _, i := range indexes {
		if !isRemoved[i] && (shortest == nil || len(lists[i]) < len(shortest)) {
			shortest = lists[i]
		}
	}
	return shortest
}

// sortIndexesByLength returns the indexes of lists, shortest list first, by a stable counting sort.
func sortIndexesByLength(lists [][]int32) []int32 {
	maxLength := 0
	for _, list := range lists {
		maxLength = max(maxLength, len(list))
	}
	offsets := make([]int32, maxLength+2)
	for _, list := range lists {
		offsets[len(list)+1]++
	}
	for length := range maxLength {
		offsets[length+1] += offsets[length]
	}
	order := make([]int32, len(lists))
	for i, list := range lists {
		order[offsets[len(list)]] = int32(i)
		offsets[len(list)]++
	}
	return order
}
