package expr

import (
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/debrief-workbench/debrief/runlog"
)

// A History lets a run be evaluated incrementally, in batches of steps, with the same results as for the complete run. It retains only
// the values that can affect later steps. The zero value is the start of a run.
type History struct {
	previous, next map[ast.Node]retainedValues
}

// retainedValues are the past argument values of one function call.
type retainedValues struct {
	column *runlog.Column
	times  []int64
}

// Advance ends the current batch. Every expression must have been evaluated on it.
func (p *History) Advance() { p.previous, p.next = p.next, nil }

// prependRetained returns the retained values of call followed by current, and stores the rows that retain selects.
func (p *History) prependRetained(call ast.Node, current *runlog.Column, times []int64, retain retentionFunc) (*runlog.Column, *runlog.Stream) {
	combined := *current
	if old, ok := p.previous[call]; ok {
		values := old.column.ReadAll()
		if old.column.Kind.HasLabels() {
			combined.Kind, combined.Labels = old.column.Kind, mergeLabels(combined.Labels, old.column.Labels)
			values = recode(old.column, &combined)
		}
		combined.SetValues(slices.Concat(values, current.ReadAll()))
		times = slices.Concat(old.times, times)
	}
	rows := retain(combined.ReadAll(), times)
	retained := retainedValues{column: combined.Gather(rows)}
	for _, row := range rows {
		retained.times = append(retained.times, times[row])
	}
	if p.next == nil {
		p.next = map[ast.Node]retainedValues{}
	}
	p.next[call] = retained
	return &combined, &runlog.Stream{Times: times, RunBounds: []int{0, len(times)}}
}

// A retentionFunc selects the rows that determine a function's later values.
type retentionFunc func(in []float64, times []int64) []int32

func makeRowRange(from, to int) (rows []int32) {
	for row := max(0, from); row < to; row++ {
		rows = append(rows, int32(row))
	}
	return rows
}

func retainLastRows(rowCount int) retentionFunc {
	return func(in []float64, _ []int64) []int32 { return makeRowRange(len(in)-rowCount, len(in)) }
}

func retainLastSeconds(windowSeconds float64) retentionFunc {
	return func(_ []float64, times []int64) []int32 {
		return makeRowRange(slices.IndexFunc(times, func(t int64) bool { return runlog.ToSeconds(times[len(times)-1]-t) < windowSeconds }), len(times))
	}
}

func retainFirstKnown(in []float64, _ []int64) []int32 {
	row := slices.IndexFunc(in, func(v float64) bool { return !runlog.IsMissing(v) })
	return makeRowRange(row, row+1)
}

// retainSpanStart selects the first row of a span that is still true at the last row, and the row before it.
func retainSpanStart(in []float64, _ []int64) []int32 {
	start := len(in)
	for start > 0 && math.Abs(in[start-1]) > 0 {
		start--
	}
	return makeRowRange(start-1, min(start+1, len(in)))
}
