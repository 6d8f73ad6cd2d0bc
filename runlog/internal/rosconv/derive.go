// Package rosconv implements the conventions of well-known ROS message types. It derives signals from a topic's recorded columns, and
// extracts log lines and commands.
package rosconv

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/columns"
	"github.com/debrief-workbench/debrief/runlog/internal/rosdef"
)

// selectListDeriver returns the function that derives state columns for a type whose messages are lists of updates, or nil.
func selectListDeriver(typeName string) func(*streamView, *stateSet) {
	switch rosdef.ShortenTypeName(typeName) {
	case "tf2_msgs/TFMessage", "tf/tfMessage":
		return deriveTransforms
	case "diagnostic_msgs/DiagnosticArray":
		return deriveDiagnostics
	case "nav2_msgs/BehaviorTreeLog":
		return deriveRunningNode
	case "action_msgs/GoalStatusArray", "actionlib_msgs/GoalStatusArray":
		return deriveGoalStatus
	}
	return nil
}

// IsListType reports whether every element of the type's arrays is needed, regardless of their length.
func IsListType(typeName string) bool { return selectListDeriver(typeName) != nil }

// IsStaticTopic reports whether topic is latched by convention, regardless of the recording's metadata.
func IsStaticTopic(topic string) bool { return path.Base(topic) == "tf_static" }

// AddDerivedColumns adds derived columns to s, which must have its values. It returns the names that exceeded the column limit.
func AddDerivedColumns(s *runlog.Stream) (omittedNames []string) {
	v := newStreamView(s)
	derive := selectListDeriver(s.Type)
	if derive == nil {
		s.Columns = insertYawColumns(v)
		return nil
	}
	out := newStateSet(len(s.Times))
	derive(v, out)
	for _, c := range out.fillForward(v.getTimeOrder()) {
		if v.byField[c.Field] == nil {
			s.Columns = append(s.Columns, c)
		}
	}
	return out.omittedNames
}

// A stateSet contains derived columns whose values persist until a later message updates them.
type stateSet struct {
	rowCount, maxColumnCount int
	columns                  []*stateColumn
	byName                   map[string]*stateColumn
	omittedNames             []string
}

// A stateColumn is one column of a stateSet. Its setters do nothing on a nil receiver.
type stateColumn struct {
	runlog.Column
	codes columns.LabelCodes
}

// unchangedBits marks a row whose message did not update the column. It is a NaN that no arithmetic produces, which distinguishes it
// from an update to a missing value.
const unchangedBits = 0x7ff8_0000_d3b2_13f0

func newStateSet(rowCount int) *stateSet {
	const minColumnLimit, maxColumnLimit, maxValueCount = 64, 4096, 1 << 27
	maxColumnCount := min(max(maxValueCount/max(rowCount, 1), minColumnLimit), maxColumnLimit)
	return &stateSet{rowCount: rowCount, maxColumnCount: maxColumnCount, byName: map[string]*stateColumn{}}
}

// getOrCreate returns the named column, or nil if it has another kind or would exceed maxColumnCount.
func (s *stateSet) getOrCreate(name string, kind runlog.Kind, constants []runlog.Constant) *stateColumn {
	column := s.byName[name]
	switch {
	case column != nil && column.Kind == kind:
		return column
	case column != nil:
		return nil
	case len(s.columns) == s.maxColumnCount:
		if s.omittedNames == nil {
			s.omittedNames = []string{name + " and later names"}
		}
		return nil
	}
	values := slices.Repeat([]float64{math.Float64frombits(unchangedBits)}, s.rowCount)
	column = &stateColumn{Field: name, Kind: kind, Storage: values, Constants: constants, IsDerived: true}
	s.byName[name] = column
	s.columns = append(s.columns, column)
	return column
}

func (s *stateColumn) set(row int, v float64) {
	if s != nil {
		s.Storage[row] = v
	}
}

func (s *stateColumn) setLabel(row int, label string) {
	if s != nil {
		s.Storage[row] = s.codes.Encode(&s.Labels, label)
	}
}

// fillForward returns the columns with each value carried forward in timeOrder, never backward.
func (s *stateSet) fillForward(timeOrder []int) []*runlog.Column {
	var filled []*runlog.Column
	for _, state := range s.columns {
		latest := runlog.Missing()
		for _, row := range timeOrder {
			if v := state.Storage[row]; math.Float64bits(v) != unchangedBits {
				latest = v
			}
			state.Storage[row] = latest
		}
		column := state.Column
		columns.InferLabelKind(&column)
		filled = append(filled, &column)
	}
	return filled
}

// sanitizeName converts name to an identifier for expressions: "/Motors/left: Temp (C)" becomes Motors.left_Temp_C.
func sanitizeName(name string) string {
	var parts []string
	for part := range strings.SplitSeq(name, "/") {
		words := strings.FieldsFunc(part, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		if len(words) > 0 {
			parts = append(parts, strings.Join(words, "_"))
		}
	}
	return cmp.Or(strings.Join(parts, "."), "unnamed")
}
