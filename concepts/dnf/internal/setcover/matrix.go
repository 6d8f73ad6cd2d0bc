package setcover

import "slices"

// A matrix is an immutable sparse covering table, stored by row and by column with indexes in increasing order.
type matrix struct {
	rows       [][]int32 // the columns that cover each row
	columns    [][]int32 // the rows that each column covers
	costs      []cost
	ids        []int32 // each column's index in the caller's table
	entryCount int
}

func newMatrix(rows [][]int32, weights []int) *matrix {
	m := &matrix{rows: rows, costs: make([]cost, len(weights)), ids: make([]int32, len(weights))}
	for c, weight := range weights {
		m.costs[c], m.ids[c] = oneColumn+cost(weight), int32(c)
	}
	m.buildColumns()
	return m
}

func (m *matrix) buildColumns() {
	sizes := make([]int32, len(m.costs))
	for _, row := range m.rows {
		m.entryCount += len(row)
		for _, c := range row {
			sizes[c]++
		}
	}
	buffer := make([]int32, m.entryCount)
	m.columns = make([][]int32, len(sizes))
	for c, size := range sizes {
		m.columns[c], buffer = buffer[:0:size], buffer[size:]
	}
	for r, row := range m.rows {
		for _, c := range row {
			m.columns[c] = append(m.columns[c], int32(r))
		}
	}
}

// An edit marks rows and columns of a matrix for removal.
type edit struct {
	*matrix
	isRowRemoved, isColumnRemoved []bool
	selected                      selection
	hasChanges                    bool
}

func (m *matrix) newEdit() *edit {
	return &edit{matrix: m, isRowRemoved: make([]bool, len(m.rows)), isColumnRemoved: make([]bool, len(m.columns))}
}

func (e *edit) removeRow(r int32)    { e.isRowRemoved[r], e.hasChanges = true, true }
func (e *edit) removeColumn(c int32) { e.isColumnRemoved[c], e.hasChanges = true, true }

// selectColumn adds column c to the selection, and removes it and the rows that it covers.
func (e *edit) selectColumn(c int32) {
	e.selected.ids = append(e.selected.ids, e.ids[c])
	e.selected.cost += e.costs[c]
	e.removeColumn(c)
	for _, r := range e.columns[c] {
		e.removeRow(r)
	}
}

// apply returns the matrix without the removed rows and columns.
func (e *edit) apply() *matrix {
	if !e.hasChanges {
		return e.matrix
	}
	var rows, columns []int32
	for r, isRemoved := range e.isRowRemoved {
		if !isRemoved {
			rows = append(rows, int32(r))
		}
	}
	for c, covered := range e.columns {
		if !e.isColumnRemoved[c] && slices.ContainsFunc(covered, func(r int32) bool { return !e.isRowRemoved[r] }) {
			columns = append(columns, int32(c))
		}
	}
	return e.extractSubmatrix(rows, columns, make([]int32, len(e.columns)))
}

// extractSubmatrix copies rows and columns. newIndexes is scratch space; it must be 0 for other columns of those rows.
func (m *matrix) extractSubmatrix(rows, columns, newIndexes []int32) *matrix {
	sub := &matrix{rows: make([][]int32, len(rows)), costs: make([]cost, len(columns)), ids: make([]int32, len(columns))}
	for i, c := range columns {
		newIndexes[c] = int32(i) + 1
		sub.costs[i], sub.ids[i] = m.costs[c], m.ids[c]
	}
	size := 0
	for _, r := range rows {
		size += len(m.rows[r])
	}
	buffer := make([]int32, 0, size)
	for i, r := range rows {
		start := len(buffer)
		for _, c := range m.rows[r] {
			if newIndexes[c] > 0 {
				buffer = append(buffer, newIndexes[c]-1)
			}
		}
		sub.rows[i] = buffer[start:]
	}
	sub.buildColumns()
	return sub
}

// splitComponents splits m into its connected components, which have no rows or columns in common.
func (m *matrix) splitComponents() []*matrix {
	componentIDs := make([]int, len(m.columns)) // by column, starting at 1
	isRowVisited := make([]bool, len(m.rows))
	var componentRows [][]int32
	for first := range m.rows {
		if isRowVisited[first] {
			continue
		}
		isRowVisited[first] = true
		rows := []int32{int32(first)}
		for i := 0; i < len(rows); i++ {
			for _, c := range m.rows[rows[i]] {
				if componentIDs[c] > 0 {
					continue
				}
				componentIDs[c] = len(componentRows) + 1
				for _, r := range m.columns[c] {
					if !isRowVisited[r] {
						isRowVisited[r], rows = true, append(rows, r)
					}
				}
			}
		}
		componentRows = append(componentRows, rows)
	}
	componentColumns := make([][]int32, len(componentRows)+1)
	for c, id := range componentIDs {
		componentColumns[id] = append(componentColumns[id], int32(c))
	}
	newIndexes := make([]int32, len(m.columns))
	components := make([]*matrix, len(componentRows))
	for i, rows := range componentRows {
		components[i] = m.extractSubmatrix(rows, componentColumns[i+1], newIndexes)
	}
	return components
}
