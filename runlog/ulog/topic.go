package ulog

import (
	"errors"
	"slices"
	"strconv"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/columns"
)

// maxBatchBytes keeps a batch in the CPU cache while it is read once per field.
const maxBatchBytes = 32 << 10

// A topic collects the messages of one topic instance. They are stored undecoded, in batches, until their count is known and each
// column can be allocated at its final size.
type topic struct {
	name, typeName string
	format         *format // nil if the log does not define it
	stampOffset    int     // negative if the messages have no timestamp
	depth          runlog.Depth
	track          *track

	batch   []byte
	batches [][]byte        // the full batches, at depth Values
	extents []runlog.Extent // of the full batches, at depth Extremes
	scratch []float64

	describe describeFunc // nil unless the messages are commands
	commands [][]byte
}

func (p *parser) subscribe(payload []byte, offset int64) error {
	instance, id, typeName := int(payload[0]), int(le.Uint16(payload[1:])), string(payload[3:])
	name := typeName
	if instance > 0 {
		name += "/" + strconv.Itoa(instance)
	}
	t := p.topicsByName[name]
	if t == nil {
		f, err := p.formats.resolve(typeName, 0)
		if err != nil && !errors.Is(err, errUndefined) {
			return p.newReadError(offset, err.Error(), "the definitions are damaged: "+copyAgainHint)
		}
		t = &topic{name: name, typeName: typeName, format: f, stampOffset: -1, depth: runlog.DepthCounts, track: p.timeline.addTrack(name)}
		if f != nil {
			t.configure(p.opts)
		}
		p.topicsByName[name] = t
		p.topics = append(p.topics, t)
	}
	if id >= len(p.topicsByID) {
		p.topicsByID = append(p.topicsByID, make([]*topic, id+1-len(p.topicsByID))...)
	}
	p.topicsByID[id] = t
	return nil
}

func (t *topic) configure(opts runlog.ReadOptions) {
	if m, ok := t.format.findScalarMember("timestamp"); ok && m.scalar == typeUint64 {
		t.stampOffset = m.offset
	}
	if t.format.unpaddedSize > 0 && (opts.ShouldDecode == nil || opts.ShouldDecode(t.name)) {
		t.depth = opts.Depth
	}
	t.describe = describeFuncsByType[t.typeName]
}

// findTopic returns the topic of a data message, or nil.
func (p *parser) findTopic(payload []byte) *topic {
	if len(payload) < 2 || int(le.Uint16(payload)) >= len(p.topicsByID) {
		return nil
	}
	return p.topicsByID[le.Uint16(payload)]
}

func (t *topic) acceptsSize(size int) bool {
	return t.format == nil || t.format.unpaddedSize <= size && size <= t.format.size
}

func (p *parser) addData(t *topic, message []byte) {
	stampMicros := noStamp
	if t.stampOffset >= 0 {
		stampMicros = sanitizeStamp(le.Uint64(message[t.stampOffset:]))
	}
	p.timeline.addStamp(t.track, stampMicros)
	if t.describe != nil {
		t.commands = append(t.commands, slices.Clone(message))
	}
	if t.depth == runlog.DepthCounts {
		return
	}
	if len(t.batch) > 0 && len(t.batch)+t.format.unpaddedSize > maxBatchBytes {
		t.flushBatch()
	}
	t.batch = append(t.batch, message[:t.format.unpaddedSize]...)
}

func (t *topic) flushBatch() {
	if t.depth == runlog.DepthValues {
		t.batches = append(t.batches, t.batch)
		t.batch = make([]byte, 0, len(t.batch))
		return
	}
	t.updateExtents()
	t.batch = t.batch[:0]
}

func (t *topic) updateExtents() {
	fields, stride := t.format.flatten(), t.format.unpaddedSize
	if t.extents == nil {
		t.scratch = make([]float64, len(t.batch)/stride)
		t.extents = slices.Repeat([]runlog.Extent{runlog.NewExtent()}, len(fields))
	}
	values := t.scratch[:len(t.batch)/stride]
	for i, f := range fields {
		extent := t.extents[i]
		if f.scalar == typeChar {
			for offset := f.offset; offset < len(t.batch); offset += stride {
				extent.Count += int(min(t.batch[offset], 1))
			}
		} else {
			f.scalar.decodeStrided(values, t.batch[f.offset:], stride)
			for _, v := range values {
				extent.Add(v)
			}
		}
		t.extents[i] = extent
	}
}

func (t *topic) buildStream(enums versionEnums) *runlog.Stream {
	s := &runlog.Stream{Name: t.name, Type: t.typeName, Times: t.track.times, IsLatched: isPublishedOnChange(t.typeName)}
	if t.format == nil {
		s.UndecodedReason = noDefinitionText
	}
	if len(t.batch) > 0 {
		s.Columns = t.newEmptyColumns(enums)
		t.fillColumns(s.Columns)
	}
	return s
}

func (t *topic) newEmptyColumns(enums versionEnums) []*runlog.Column {
	fields := t.format.flatten()
	out := make([]*runlog.Column, len(fields))
	for i, f := range fields {
		c := &runlog.Column{Field: f.name}
		switch f.scalar {
		case typeBool:
			c.Kind = runlog.Bool
		case typeChar:
			c.Kind = runlog.Category
		default:
			c.Constants = enums.listConstants(t.typeName, f.name)
		}
		out[i] = c
	}
	return out
}

func (t *topic) fillColumns(out []*runlog.Column) {
	if t.depth == runlog.DepthExtents {
		t.updateExtents()
		for i, c := range out {
			c.Extent = &t.extents[i]
		}
		return
	}
	fields, stride := t.format.flatten(), t.format.unpaddedSize
	t.batches = append(t.batches, t.batch)
	for i, f := range fields {
		if f.scalar == typeChar {
			*out[i] = *t.buildTextColumn(f)
		} else {
			out[i].Storage = make([]float64, len(t.track.times))
		}
	}
	row := 0
	for b, batch := range t.batches {
		rowCount := len(batch) / stride
		for i, f := range fields {
			f.scalar.decodeStrided(out[i].Storage[row:row+rowCount], batch[f.offset:], stride)
		}
		row += rowCount
		t.batches[b] = nil
	}
}

func (t *topic) buildTextColumn(f field) *runlog.Column {
	builder := columns.NewBuilder(runlog.DepthValues)
	texts := builder.GetOrAddField(f.name, runlog.Category)
	for _, batch := range t.batches {
		for offset := f.offset; offset < len(batch); offset += t.format.unpaddedSize {
			if text := decodeText(batch[offset : offset+f.size]); text != "" {
				texts.SetLabel([]byte(text))
			}
			builder.EndRow()
		}
	}
	column := builder.BuildColumns()[0]
	columns.InferLabelKind(column)
	return column
}
