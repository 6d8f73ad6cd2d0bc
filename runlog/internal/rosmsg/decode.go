package rosmsg

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf16"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/columns"
	"github.com/debrief-workbench/debrief/runlog/internal/fields"
	"github.com/debrief-workbench/debrief/runlog/internal/region"
	"github.com/debrief-workbench/debrief/runlog/internal/rosdef"
)

// A Decoder writes messages of one type into columns.
type Decoder struct {
	cursor
	typ          *Type
	out          *fields.Set
	roots        []*columnScope // one for each plan
	wideCharSize int
	numbers      []float64
	swapBuffer   []byte
}

// A columnScope contains the columns of one list of steps: those of the message, or of one array element.
type columnScope struct {
	path  fields.Path
	slots []stepColumns
}

// A stepColumns contains the columns of one step. Each is created on its first value.
type stepColumns struct {
	numbers  *fields.ColumnGroup
	text     *columns.Field
	elements []*columnScope
}

func (t *Type) NewDecoder(out *fields.Set) *Decoder {
	d := &Decoder{typ: t, out: out}
	for _, p := range t.plans {
		d.roots = append(d.roots, &columnScope{slots: make([]stepColumns, len(p.steps))})
	}
	return d
}

// Decode sets the fields of the current row. It sets none if message does not match its definition.
func (d *Decoder) Decode(message region.Payload) error {
	if message.Size() == 0 && slices.ContainsFunc(d.typ.plans, plan.isEmpty) {
		return nil
	}
	if err := d.open(message, d.typ.isCDR); err != nil {
		return err
	}
	planIndex, err := d.typ.selectPlan(&d.cursor)
	if err != nil {
		return err
	}
	d.rewind()
	d.wideCharSize = d.typ.plans[planIndex].wideCharSize
	d.writeSteps(d.typ.plans[planIndex].steps, d.roots[planIndex])
	return nil
}

func (d *Decoder) writeSteps(steps []step, scope *columnScope) {
	for i := range steps {
		switch s := &steps[i]; {
		case s.isPlaceholder:
			d.offset++
		case s.size > 0:
			d.writeNumbers(s, scope, &scope.slots[i])
		case s.primitive == rosdef.Nested:
			d.writeElements(s, scope, &scope.slots[i])
		default:
			d.writeString(s, scope, &scope.slots[i])
		}
	}
}

func (d *Decoder) writeNumbers(s *step, scope *columnScope, slot *stepColumns) {
	n := d.readCount(s)
	if n == 0 {
		return
	}
	d.align(s.size)
	if s.run == nil && n > fields.MaxByteArrayLength && (s.size == 1 && s.primitive != rosdef.Bool || n > fields.MaxNumberArrayLength) {
		d.offset += n * int64(s.size)
		d.out.RecordSkipped(scope.path.AppendField(s.name))
		return
	}
	data := d.readBytes(n * int64(s.size))
	if data == nil {
		return
	}
	if slot.numbers == nil {
		slot.numbers = d.out.NewColumnGroup()
	}
	if slot.numbers.Len() < int(n) {
		extendRun(slot.numbers, int(n), s, scope.path)
	}
	slot.numbers.SetValues(d.decodeNumbers(s.primitive, data))
}

// extendRun extends run to the columns of the first n numbers of s.
func extendRun(run *fields.ColumnGroup, n int, s *step, parent fields.Path) {
	kind := runlog.Number
	if s.primitive == rosdef.Bool {
		kind = runlog.Bool
	}
	for i, array := run.Len(), parent.AppendField(s.name); i < n; i++ {
		if s.run != nil {
			run.AddColumn(parent.AppendField(s.run[i].name), kind, s.run[i].constants)
		} else {
			run.AddColumn(array.AppendIndex(i), kind, s.constants)
		}
	}
}

// decodeNumbers returns the numbers in data. The slice is valid until the next call.
func (d *Decoder) decodeNumbers(p rosdef.Primitive, data []byte) []float64 {
	if d.isBigEndian {
		d.swapBuffer = append(d.swapBuffer[:0], data...)
		for number := range slices.Chunk(d.swapBuffer, p.Size()) {
			slices.Reverse(number)
		}
		data = d.swapBuffer
	}
	d.numbers = appendNumbers(d.numbers[:0], p, data)
	return d.numbers
}

func (d *Decoder) writeElements(s *step, scope *columnScope, slot *stepColumns) {
	n := d.readCount(s)
	if len(s.element) == 0 {
		return
	}
	retainedCount := int(min(n, int64(d.out.GetMaxElements(scope.path))))
	for i := range retainedCount {
		if i == len(slot.elements) {
			slot.elements = append(slot.elements, &columnScope{scope.path.AppendField(s.name).AppendIndex(i), make([]stepColumns, len(s.element))})
		}
		d.writeSteps(s.element, slot.elements[i])
	}
	if int64(retainedCount) < n {
		d.skipElements(s, n-int64(retainedCount), d.wideCharSize)
		d.out.RecordTruncated(scope.path.AppendField(s.name), retainedCount)
	}
}

func (d *Decoder) writeString(s *step, scope *columnScope, slot *stepColumns) {
	n := d.readStringSize(s, d.wideCharSize)
	if n > fields.MaxStringBytes {
		d.offset += n
		d.out.RecordSkipped(scope.path.AppendField(s.name))
		return
	}
	text := d.readBytes(n)
	if s.primitive == rosdef.WideString {
		text = d.decodeWideString(text)
	}
	if slot.text == nil {
		slot.text = d.out.GetOrAddColumn(scope.path.AppendField(s.name), runlog.Category, nil)
	}
	fields.SetText(slot.text, bytes.TrimSuffix(text, []byte{0}))
}

// decodeWideString converts a wstring to UTF-8. It is UTF-16 whether its code units have 2 or 4 bytes.
func (d *Decoder) decodeWideString(wide []byte) []byte {
	var text []rune
	unitType := rosdef.Uint16
	if d.wideCharSize == 4 {
		unitType = rosdef.Int32
	}
	for _, unit := range d.decodeNumbers(unitType, wide) {
		r := rune(unit)
		if last := len(text) - 1; last >= 0 && utf16.IsSurrogate(text[last]) {
			text[last] = utf16.DecodeRune(text[last], r)
		} else {
			text = append(text, r)
		}
	}
	return []byte(string(text))
}

// appendNumbers appends the little-endian numbers in data to out. Floats, which dominate robot data, have dedicated loops.
func appendNumbers(out []float64, p rosdef.Primitive, data []byte) []float64 {
	switch p {
	case rosdef.Float64:
		for ; len(data) >= 8; data = data[8:] {
			out = append(out, math.Float64frombits(binary.LittleEndian.Uint64(data)))
		}
	case rosdef.Float32:
		for ; len(data) >= 4; data = data[4:] {
			out = append(out, float64(math.Float32frombits(binary.LittleEndian.Uint32(data))))
		}
	default:
		for size := p.Size(); len(data) >= size; data = data[size:] {
			out = append(out, decodeInteger(p, data))
		}
	}
	return out
}

func decodeInteger(p rosdef.Primitive, data []byte) float64 {
	switch le := binary.LittleEndian; p {
	case rosdef.Bool:
		return float64(min(data[0], 1))
	case rosdef.Int8:
		return float64(int8(data[0]))
	case rosdef.Uint8:
		return float64(data[0])
	case rosdef.Int16:
		return float64(int16(le.Uint16(data)))
	case rosdef.Uint16:
		return float64(le.Uint16(data))
	case rosdef.Int32:
		return float64(int32(le.Uint32(data)))
	case rosdef.Uint32:
		return float64(le.Uint32(data))
	case rosdef.Int64:
		return float64(int64(le.Uint64(data)))
	}
	return float64(binary.LittleEndian.Uint64(data))
}
