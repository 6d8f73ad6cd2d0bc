// Package columns builds and joins columns for the readers of every format.
package columns

import (
	"math"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/runlog"
)

// A Builder collects rows, each of which may set any subset of the fields.
type Builder struct {
	isExtentOnly bool
	rowCount     int
	fields       []*Field
	fieldsByName map[string]*Field
}

// NewBuilder returns a builder that stores values or, at DepthExtents, only their extent.
func NewBuilder(depth runlog.Depth) *Builder {
	return &Builder{isExtentOnly: depth == runlog.DepthExtents, fieldsByName: map[string]*Field{}}
}

// A Field is a column under construction. Decoders retain it to avoid a name lookup for each value.
type Field struct {
	Column  runlog.Column
	builder *Builder
	extent  runlog.Extent
	codes   LabelCodes
}

// GetOrAddField returns the field with the given name. kind applies only if the field is new.
func (b *Builder) GetOrAddField(name string, kind runlog.Kind) *Field {
	f := b.fieldsByName[name]
	if f == nil {
		f = &Field{Column: runlog.Column{Field: name, Kind: kind}, builder: b, extent: runlog.NewExtent()}
		b.fieldsByName[name] = f
		b.fields = append(b.fields, f)
	}
	return f
}

// RowCount returns the number of finished rows.
func (b *Builder) RowCount() int { return b.rowCount }

func (b *Builder) CountFields() int { return len(b.fields) }

// EndRow finishes the current row. Fields that were not set are missing in it.
func (b *Builder) EndRow() { b.rowCount++ }

func (f *Field) Set(v float64) {
	if f.builder.isExtentOnly {
		f.extent.Add(v)
		return
	}
	if len(f.Column.Storage) != f.builder.rowCount {
		f.Column.Storage = Resize(f.Column.Storage, f.builder.rowCount)
	}
	f.Column.Storage = append(f.Column.Storage, v)
}

// SetLabel is Set for a Category or Text field. It does not retain label.
func (f *Field) SetLabel(label []byte) {
	if f.builder.isExtentOnly {
		f.extent.Count++
		return
	}
	f.Set(f.codes.Encode(&f.Column.Labels, label))
}

// MakeCategory converts a numeric or Boolean field to a Category. Its existing values are formatted as the first labels.
func (f *Field) MakeCategory() {
	original := f.Column
	f.Column.Kind = runlog.Category
	f.extent.Min, f.extent.Max = math.Inf(1), math.Inf(-1)
	f.codes.relabel(&f.Column.Labels, &original, f.Column.Storage)
}

// Resize truncates values to rowCount, or pads them with missing values.
func Resize(values []float64, rowCount int) []float64 {
	length := min(len(values), rowCount)
	values = slices.Grow(values[:length], rowCount-length)[:rowCount]
	runlog.FillMissing(values[length:])
	return values
}

// BuildColumns finishes the builder and returns its columns in order of first use.
func (b *Builder) BuildColumns() []*runlog.Column {
	columns := make([]*runlog.Column, len(b.fields))
	for i, f := range b.fields {
		if b.isExtentOnly {
			f.Column.Extent = &f.extent
		} else {
			f.Column.Storage = Resize(f.Column.Storage, b.rowCount)
		}
		columns[i] = new(f.Column)
	}
	return columns
}

// InferLabelKind changes a complete Category column to Text if its labels rarely repeat or are sentences.
func InferLabelKind(c *runlog.Column) {
	const maxCategoryCount, maxLabelBytes = 256, 120
	if c.Kind != runlog.Category {
		return
	}
	isMostlyUnique := len(c.Labels) > maxCategoryCount && 2*len(c.Labels) > c.ComputeExtent().Count
	isProse := slices.ContainsFunc(c.Labels, func(l string) bool { return len(l) > maxLabelBytes || strings.Contains(l, "\n") })
	if isMostlyUnique || isProse {
		c.Kind = runlog.Text
	}
}
