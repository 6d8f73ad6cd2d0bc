package history

import "github.com/debrief-workbench/debrief/explain/query"

// Starts tells visit the run of each row that a selection picks, and when the row began.
func (h *History) Starts(sel query.Selection, visit func(run int, start int64)) error {
	t, err := h.table(sel.Rows, sel.Of)
	if err != nil {
		return err
	}
	rows, err := h.pick(t, sel)
	for _, row := range rows {
		visit(t.Steps.Source.FindRunByRow(int(row)), t.Steps.Source.Times[row])
	}
	return err
}
