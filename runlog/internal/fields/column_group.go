package fields

import (
	"slices"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/columns"
)

// A ColumnGroup is a list of numeric columns that are set together, such as a laser's ranges. At DepthExtents it stores their extents
// contiguously, which is several times faster than updating each column.
type ColumnGroup struct {
	set     *Set
	columns []*columns.Field
	extents []runlog.Extent
}

func (s *Set) NewColumnGroup() *ColumnGroup {
	g := &ColumnGroup{set: s}
	s.groups = append(s.groups, g)
	return g
}

// Len returns the number of columns.
func (g *ColumnGroup) Len() int { return len(g.columns) }

// AddColumn appends the column that [Set.GetOrAddColumn] returns.
func (g *ColumnGroup) AddColumn(path Path, kind runlog.Kind, constants []runlog.Constant) {
	g.columns = append(g.columns, g.set.GetOrAddColumn(path, kind, constants))
	if g.set.depth == runlog.DepthExtents {
		g.extents = append(g.extents, runlog.NewExtent())
	}
}

// SetValues sets the first len(values) columns in the current row.
func (g *ColumnGroup) SetValues(values []float64) {
	if g.extents != nil {
		extents := g.extents[:len(values)]
		for i, v := range values {
			extents[i].Add(v)
		}
		return
	}
	for i, column := range g.columns[:len(values)] {
		column.Set(values[i])
	}
}

// Finish returns the rows that were written.
func (s *Set) Finish() columns.Part {
	part := columns.Part{RowCount: s.Builder.RowCount(), Columns: s.Builder.BuildColumns()}
	if s.depth != runlog.DepthExtents {
		part.Columns = slices.DeleteFunc(part.Columns, s.skipIfBulk)
		return part
	}
	extents := make(map[string]*runlog.Extent, len(part.Columns))
	for _, c := range part.Columns {
		extents[c.Field] = c.Extent
	}
	for _, g := range s.groups {
		for i, column := range g.columns {
			if column != s.discard {
				extents[column.Column.Field].Merge(g.extents[i])
			}
		}
	}
	return part
}

// skipIfBulk detects bulk data that the schema does not declare, such as an image in a JSON string.
func (s *Set) skipIfBulk(c *runlog.Column) bool {
	isBulk := slices.ContainsFunc(c.Labels, func(label string) bool { return len(label) > MaxStringBytes })
	if isBulk {
		s.RecordSkipped(Path(c.Field))
	}
	return isBulk
}
