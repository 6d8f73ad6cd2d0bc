package history

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sort"
	"time"

	"github.com/bits-and-blooms/bitset"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/runlog"
)

// holding returns the rows where a condition holds; all of them for no condition.
func (t *table) holding(condition string) (*bitset.BitSet, error) {
	if condition == "" {
		return bitset.New(uint(t.Steps.Len())).SetAll(), nil
	}
	e, err := expr.Parse(condition)
	if err != nil {
		return nil, err
	}
	truth, err := t.EvaluateCondition(e)
	return truth.True, err
}

// pick returns the selected rows in order of their start.
func (h *History) pick(t *table, sel query.Selection) ([]int32, error) {
	kept, err := t.holding(sel.Where)
	if err != nil {
		return nil, err
	}
	only, stream := h.log.FindRunByID(sel.Run), t.Steps.Source
	if sel.Run != "" && only < 0 {
		return nil, fmt.Errorf("there is no run %s", sel.Run)
	} else if sel.Started != nil && !h.Schema.Dated {
		return nil, errors.New("the log has no dates; compare its times in an expression instead")
	}
	if sel.Run != "" || sel.Started != nil {
		within := bitset.New(kept.Len())
		for run := range h.log.Runs {
			for from, to := range startedIn(stream, run, sel.Started) {
				if sel.Run == "" || run == only {
					within.FlipRange(uint(from), uint(to))
				}
			}
		}
		kept = kept.Intersection(within)
	}
	rows := t.all
	if n := int(kept.Count()); n < len(rows) {
		rows = make([]int32, 0, n)
		for i, word := range kept.Words() {
			for ; word != 0; word &= word - 1 {
				rows = append(rows, int32(64*i+bits.TrailingZeros64(word)))
			}
		}
	}
	byStart := func(a, b int32) int { return cmp.Compare(stream.Times[a], stream.Times[b]) }
	if h.Schema.Dated && len(h.log.Runs) > 1 && !slices.IsSortedFunc(rows, byStart) {
		rows = slices.SortedStableFunc(slices.Values(rows), byStart)
	}
	if sel.First > 0 {
		rows = rows[:min(len(rows), sel.First)]
	}
	if sel.Last > 0 {
		rows = rows[max(0, len(rows)-sel.Last):]
	}
	return rows, nil
}

func everyRow(n int) []int32 {
	rows := make([]int32, n)
	for row := range rows {
		rows[row] = int32(row)
	}
	return rows
}

// startedIn yields, without overlap, the stretches of a run's rows that began in the ranges; all of its rows for none.
func startedIn(stream *runlog.Stream, run int, ranges []query.Range) func(yield func(from, to int) bool) {
	first, end := stream.GetRowRange(run)
	row := func(t time.Time, open int) int {
		if t.IsZero() {
			return open
		}
		return first + sort.Search(end-first, func(i int) bool { return !time.Unix(0, stream.Times[first+i]).Before(t) })
	}
	if ranges == nil {
		ranges = []query.Range{{}}
	}
	return func(yield func(from, to int) bool) {
		done := first
		for _, r := range slices.SortedFunc(slices.Values(ranges), func(a, b query.Range) int { return a.From.Compare(b.From) }) {
			if from, to := max(done, row(r.From, first)), row(r.To, end); from < to {
				if done = to; !yield(from, to) {
					return
				}
			}
		}
	}
}

// List returns the selected rows with their own columns, and one more for each of the expressions.
func (h *History) List(sel query.Selection, expressions []string) (*runlog.Table, error) {
	t, err := h.table(sel.Rows, sel.Of)
	if err != nil {
		return nil, err
	}
	rows, err := h.pick(t, sel)
	if err != nil {
		return nil, err
	}
	listing := &runlog.Table{RowCount: len(rows)}
	add := func(c *runlog.Column) {
		if !slices.ContainsFunc(listing.Columns, func(other *runlog.Column) bool { return other.Name == c.Name }) {
			c = h.local(c.Gather(rows))
			c.Field, listing.Columns = c.Name, append(listing.Columns, c)
		}
	}
	if len(h.log.Runs) > 1 || sel.Rows == query.Runs {
		add(cmp.Or(t.Steps.GetColumn(h.runColumn()), t.Steps.BuildRunColumn()))
	}
	for _, name := range t.shown {
		add(t.Steps.GetColumn(name))
	}
	for _, source := range expressions {
		c, err := t.column(source)
		if err != nil {
			return nil, err
		}
		add(c)
	}
	return listing, nil
}

// local spells a column's dates in the zone that answers give them in.
func (h *History) local(c *runlog.Column) *runlog.Column {
	if c.Kind != runlog.Date {
		return c
	}
	c.Kind = runlog.Text
	for row, v := range c.ReadAll() {
		if !runlog.IsMissing(v) {
			c.Set(row, float64(len(c.Labels)))
			c.Labels = append(c.Labels, time.UnixMicro(int64(math.Round(v*1e6))).In(h.settings.Zone).Format(time.RFC3339Nano))
		}
	}
	return c
}
