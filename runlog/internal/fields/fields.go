// Package fields names the columns of nested messages and limits their number, identically for every encoding that has a schema.
package fields

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/columns"
)

// A value that exceeds these lengths is bulk data, and is skipped entirely.
const (
	MaxByteArrayLength   = 64
	MaxNumberArrayLength = 8192
	MaxStringBytes       = 16 << 10
)

// MaxColumns is the maximum number of columns per topic.
const MaxColumns = 20000

// Limits on the leading elements that are retained from an array of messages or strings.
const (
	maxOuterElements       = 64
	maxInnerElements       = 16   // in a nested array
	maxIndependentElements = 1024 // with Set.HasIndependentElements
)

// A Path is a field's name within its message, with a leading dot: .poses[2].position.x.
type Path string

// AppendField returns the path of a field of p; name includes its leading dot.
func (p Path) AppendField(name string) Path { return p + Path(name) }

func (p Path) AppendIndex(i int) Path { return p + "[" + Path(strconv.Itoa(i)) + "]" }

func (p Path) formatName() string { return strings.TrimPrefix(string(p), ".") }

// formatWithoutIndexes returns the name that p has in common with the same field of other elements: poses[].position.x.
func (p Path) formatWithoutIndexes() string {
	parts := strings.Split(p.formatName(), "[")
	for i := 1; i < len(parts); i++ {
		parts[i] = strings.TrimLeft(parts[i], "0123456789")
	}
	return strings.Join(parts, "[")
}

// A Set allocates the columns for a range of rows of one topic, and records the fields that exceed a limit.
type Set struct {
	Builder *columns.Builder
	// HasIndependentElements marks messages whose arrays list separate entities, such as transforms, all of which are needed.
	HasIndependentElements bool

	depth            runlog.Depth
	expectedRowCount int
	groups           []*ColumnGroup
	omissions        map[omission]bool
	discard          *columns.Field
}

// NewSet returns a set whose columns have an initial capacity of expectedRowCount.
func NewSet(depth runlog.Depth, expectedRowCount int) *Set {
	if depth != runlog.DepthValues {
		expectedRowCount = 0
	}
	return &Set{Builder: columns.NewBuilder(depth), depth: depth, expectedRowCount: expectedRowCount, omissions: map[omission]bool{}}
}

type omission struct {
	path          Path
	retainedCount int
}

// GetOrAddColumn returns the column for path. If the set has MaxColumns columns, or the name belongs to a column of an incompatible
// kind, it returns a column that discards its values.
func (s *Set) GetOrAddColumn(path Path, kind runlog.Kind, constants []runlog.Constant) *columns.Field {
	if fieldCount := s.Builder.CountFields(); fieldCount < MaxColumns {
		f := s.Builder.GetOrAddField(path.formatName(), kind)
		if isNew := s.Builder.CountFields() > fieldCount; isNew {
			f.Column.Constants = constants
			f.Column.Storage = slices.Grow(f.Column.Storage, s.expectedRowCount)
		}
		if f.Column.Kind.HasLabels() == kind.HasLabels() {
			return f
		}
	}
	s.RecordSkipped(Path(path.formatWithoutIndexes()))
	if s.discard == nil {
		s.discard = columns.NewBuilder(runlog.DepthExtents).GetOrAddField("", runlog.Number)
	}
	return s.discard
}

// GetMaxElements returns the number of elements to retain from an array of messages or strings that is a field of parent.
func (s *Set) GetMaxElements(parent Path) int {
	switch {
	case s.HasIndependentElements:
		return maxIndependentElements
	case strings.Contains(string(parent), "["):
		return maxInnerElements
	}
	return maxOuterElements
}

func (s *Set) RecordSkipped(path Path) { s.RecordTruncated(path, 0) }

// RecordTruncated records that only the first retainedCount elements of array were read.
func (s *Set) RecordTruncated(array Path, retainedCount int) {
	s.omissions[omission{array, retainedCount}] = true
}

// ListOmissions returns the sorted names of the skipped and truncated fields: data, poses[64:].
func (s *Set) ListOmissions() []string {
	names := map[string]bool{}
	for o := range s.omissions {
		name := o.path.formatWithoutIndexes()
		if o.retainedCount > 0 {
			name += "[" + strconv.Itoa(o.retainedCount) + ":]"
		}
		names[name] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// SetText sets a Category column's value in the current row, replacing invalid UTF-8 with U+FFFD.
func SetText(column *columns.Field, text []byte) {
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte("\ufffd"))
	}
	column.SetLabel(text)
}
