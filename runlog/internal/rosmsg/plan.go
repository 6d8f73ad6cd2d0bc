// Package rosmsg decodes ROS 1 and ROS 2 (CDR) messages directly into columns.
//
// A layout is compiled once into a flat list of steps. Each message is traversed twice: once to validate its length, which is cheap
// because arrays are skipped, and once to write its values.
package rosmsg

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/fields"
	"github.com/debrief-workbench/debrief/runlog/internal/rosdef"
)

// maxFieldCount limits the fields of a definition after nested messages and short arrays are flattened.
const maxFieldCount = 10000

// A step reads one string, one array or sequence, or a run of numbers of one type. Nested messages are flattened, so only an array of
// messages or strings has element steps.
type step struct {
	columnSpec
	primitive     rosdef.Primitive
	size          int // bytes per number; 0 for other types
	cardinality   rosdef.Cardinality
	length        int // number of values, unless the step is a sequence
	element       []step
	run           []columnSpec // one per number, if the step is a run
	isPlaceholder bool         // the byte that CDR writes for a message with no fields
}

// A columnSpec is the name and constants that a definition gives a column.
type columnSpec struct {
	name      string // relative to the enclosing array element, with a leading dot
	constants []runlog.Constant
}

// A plan is one candidate decoding of a type's messages.
type plan struct {
	steps        []step
	wideCharSize int // bytes per wstring code unit
}

// A Type is a compiled message type. It is safe for concurrent use.
type Type struct {
	isCDR bool
	plans []plan
}

// Compile returns a Type that decodes messages with any of the given layouts.
func Compile(layouts []*rosdef.Layout, version rosdef.Version) (*Type, error) {
	t := &Type{isCDR: version == rosdef.ROS2}
	var firstErr error
	for _, layout := range layouts {
		c := compiler{isCDR: t.isCDR}
		steps, err := c.flatten(nil, layout, "", 0)
		firstErr = cmp.Or(firstErr, err)
		if err != nil || slices.ContainsFunc(t.plans, func(p plan) bool { return reflect.DeepEqual(p.steps, steps) }) {
			continue
		}
		// Fast DDS and Cyclone DDS write four bytes for a wide character; Connext writes two.
		t.plans = append(t.plans, plan{steps, 4})
		if c.hasWideString {
			t.plans = append(t.plans, plan{steps, 2})
		}
	}
	if len(t.plans) == 0 {
		return nil, firstErr
	}
	// A stub with no fields would match any message of one or two bytes, so it is tried last.
	if i := slices.IndexFunc(t.plans, plan.isEmpty); i >= 0 {
		empty := t.plans[i]
		t.plans = append(slices.Delete(t.plans, i, i+1), empty)
	}
	return t, nil
}

func (p plan) isEmpty() bool { return len(p.steps) == 0 }

type compiler struct {
	isCDR         bool
	fieldCount    int
	hasWideString bool
}

// flatten appends the steps of layout. Each step consumes at least one byte, so the time to traverse a message is bounded by its size.
func (c *compiler) flatten(steps []step, layout *rosdef.Layout, prefix string, depth int) (_ []step, err error) {
	if depth > rosdef.MaxDepth {
		return nil, fmt.Errorf("its definition is nested more than %d deep", rosdef.MaxDepth)
	}
	if len(layout.Fields) == 0 && c.isCDR && depth > 0 {
		return append(steps, step{primitive: rosdef.Uint8, size: 1, length: 1, isPlaceholder: true}), nil
	}
	for _, f := range layout.Fields {
		c.fieldCount += max(1, min(f.Length, fields.MaxByteArrayLength))
		if c.fieldCount > maxFieldCount {
			return nil, fmt.Errorf("its definition has more than %d fields", maxFieldCount)
		}
		c.hasWideString = c.hasWideString || f.Primitive == rosdef.WideString
		s := step{
			columnSpec: columnSpec{prefix + "." + f.Name, f.Constants},
			primitive:  f.Primitive, size: f.Primitive.Size(), cardinality: f.Cardinality, length: f.Length,
		}
		switch {
		case f.Primitive == rosdef.Nested && f.Cardinality == rosdef.Scalar:
			steps, err = c.flatten(steps, f.Layout, s.name, depth+1)
		case f.Primitive == rosdef.Nested:
			s.element, err = c.flatten(nil, f.Layout, "", depth+1)
		case s.size == 0 && f.Cardinality != rosdef.Scalar:
			s.element, s.primitive = []step{{primitive: f.Primitive}}, rosdef.Nested
		}
		if err != nil {
			return nil, err
		}
		if s.consumesBytes() {
			steps = appendStep(steps, s)
		}
	}
	return steps, nil
}

// appendStep merges a number or a short array into a preceding run of the same type, because no padding can separate them. All the
// numbers of an Imu form one run.
func appendStep(steps []step, s step) []step {
	switch {
	case s.size > 0 && s.cardinality == rosdef.Scalar:
		s.run = []columnSpec{s.columnSpec}
	case s.size > 0 && s.cardinality == rosdef.Array && s.length <= fields.MaxByteArrayLength:
		for i := range s.length {
			s.run = append(s.run, columnSpec{string(fields.Path(s.name).AppendIndex(i)), s.constants})
		}
	default:
		return append(steps, s)
	}
	if last := len(steps) - 1; last >= 0 && steps[last].run != nil && steps[last].primitive == s.primitive {
		s.run = append(steps[last].run, s.run...)
		steps = steps[:last]
	}
	s.length = len(s.run)
	return append(steps, s)
}

func (s *step) consumesBytes() bool {
	switch s.cardinality {
	case rosdef.Scalar:
		return s.primitive != rosdef.Nested
	case rosdef.Array:
		return s.length > 0 && (s.size > 0 || len(s.element) > 0)
	}
	return true
}

var (
	errTooShort = errors.New("shorter than the definition")
	errTooLong  = errors.New("longer than the definition")
)

const (
	// maxAlignmentPadding bytes, of any value, may round a CDR message up to a multiple of four bytes.
	maxAlignmentPadding = 3
	// maxZeroPadding trailing zero bytes are accepted as the unused end of a writer's buffer.
	maxZeroPadding = 4096
	// maxEmptyMessageSize is for a CDR message with no fields: the header and a padded placeholder byte.
	maxEmptyMessageSize = cdrHeaderSize + 1 + maxAlignmentPadding
)

// selectPlan returns the index of the first plan that consumes the message at c, or else of the first that leaves only zeros.
func (t *Type) selectPlan(c *cursor) (int, error) {
	paddedPlanIndex, err := -1, errTooShort
	for i, p := range t.plans {
		c.rewind()
		c.skip(p.steps, p.wideCharSize)
		switch remaining := c.size - c.offset; {
		case remaining == 0, t.isCDR && remaining > 0 && remaining <= maxAlignmentPadding, t.isCDR && p.isEmpty() && c.size <= maxEmptyMessageSize:
			return i, nil
		case remaining < 0:
		case paddedPlanIndex < 0 && t.isCDR && !p.isEmpty() && remaining <= maxZeroPadding && isAllZero(c.readBytes(remaining)):
			paddedPlanIndex = i
		case i == 0:
			err = errTooLong
		}
	}
	if paddedPlanIndex < 0 {
		return 0, err
	}
	return paddedPlanIndex, nil
}

func isAllZero(data []byte) bool { return data != nil && bytes.Count(data, []byte{0}) == len(data) }
