package rosconv

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/debrief-workbench/debrief/runlog"
)

// A streamView looks up a stream's fields by name. A recording may redefine even a well-known type, so any field may be absent or have
// an unexpected kind.
type streamView struct {
	*runlog.Stream
	byField   map[string]*runlog.Column
	timeOrder []int
}

func newStreamView(s *runlog.Stream) *streamView {
	v := &streamView{Stream: s, byField: make(map[string]*runlog.Column, len(s.Columns))}
	for _, c := range s.Columns {
		v.byField[c.Field] = c
	}
	return v
}

// getTimeOrder returns the row indexes, stably sorted by time as the stream will be.
func (v *streamView) getTimeOrder() []int {
	if v.timeOrder == nil {
		v.timeOrder = make([]int, len(v.Times))
		for row := range v.timeOrder {
			v.timeOrder[row] = row
		}
		if !slices.IsSorted(v.Times) {
			slices.SortStableFunc(v.timeOrder, func(a, b int) int { return cmp.Compare(v.Times[a], v.Times[b]) })
		}
	}
	return v.timeOrder
}

// A field is a column that may be absent.
type field struct{ column *runlog.Column }

func (v *streamView) getField(name string) field { return field{v.byField[name]} }

// mapElements calls convert with the field name prefix of each element of array, and returns the results. An element exists if it has
// the field named key.
func (v *streamView) mapElements[T any](array, key string, convert func(prefix string) T) []T {
	var elements []T
	for {
		prefix := fmt.Sprintf("%s[%d].", array, len(elements))
		if v.byField[prefix+key] == nil {
			return elements
		}
		elements = append(elements, convert(prefix))
	}
}

func (f field) hasValue(row int) bool {
	return f.column != nil && !runlog.IsMissing(f.column.Storage[row])
}

func (f field) getNumber(row int) float64 {
	if f.column == nil || f.column.Kind.HasLabels() {
		return runlog.Missing()
	}
	return f.column.Storage[row]
}

func (f field) getText(row int) string {
	if f.column == nil {
		return ""
	}
	return f.column.Format(f.column.Storage[row])
}

func (f field) countValues() int {
	if f.column == nil {
		return 0
	}
	return f.column.ComputeExtent().Count
}

func (f field) getConstants() []runlog.Constant {
	if f.column == nil {
		return nil
	}
	return f.column.Constants
}
