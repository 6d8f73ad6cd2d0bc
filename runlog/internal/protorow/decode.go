package protorow

import (
	"errors"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/columns"
	"github.com/debrief-workbench/debrief/runlog/internal/fields"
)

const maxDepth = 32

var errSchemaMismatch = errors.New("not as the protobuf schema says")

// A Decoder writes messages of one type into columns.
type Decoder struct {
	typ  *Type
	out  *fields.Set
	root fieldNode
}

// A fieldNode is one path within a message type. It caches the path's column and child nodes.
type fieldNode struct {
	path     fields.Path
	column   *columns.Field
	children []*fieldNode          // fields or elements, by index
	entries  map[string]*fieldNode // map entries, by key
}

func (t *Type) NewDecoder(out *fields.Set) *Decoder { return &Decoder{typ: t, out: out} }

// Decode sets the fields of the current row. It sets none if data does not match the schema.
func (d *Decoder) Decode(data []byte) error {
	message := dynamicpb.NewMessage(d.typ.descriptor)
	if !unmarshal(data, message) {
		return errSchemaMismatch
	}
	d.writeMessage(message, &d.root)
	return nil
}

func unmarshal(data []byte, message proto.Message) (ok bool) {
	// The protobuf package panics on a map entry that repeats its key with the wrong wire type.
	defer func() { _ = recover() }()
	options := proto.UnmarshalOptions{Merge: true, AllowPartial: true, DiscardUnknown: true, RecursionLimit: maxDepth}
	return options.Unmarshal(data, message) == nil
}

// writeMessage writes the default value of an absent field, unless the field has explicit presence.
func (d *Decoder) writeMessage(m protoreflect.Message, node *fieldNode) {
	descriptors := m.Descriptor().Fields()
	for i := range descriptors.Len() {
		field := descriptors.Get(i)
		if i == len(node.children) {
			node.children = append(node.children, &fieldNode{path: node.path.AppendField("." + string(field.Name()))})
		}
		switch child := node.children[i]; {
		case (field.HasPresence() || field.Cardinality() == protoreflect.Repeated) && !m.Has(field):
		case field.IsMap():
			d.writeMap(field.MapValue(), m.Get(field).Map(), node, child)
		case field.IsList():
			d.writeList(field, m.Get(field).List(), node, child)
		default:
			d.writeValue(field, m.Get(field), child)
		}
	}
}

func (d *Decoder) writeList(field protoreflect.FieldDescriptor, list protoreflect.List, parent, node *fieldNode) {
	retainedCount := list.Len()
	if kind := field.Kind(); field.Message() != nil || kind == protoreflect.StringKind || kind == protoreflect.BytesKind {
		retainedCount = min(retainedCount, d.out.GetMaxElements(parent.path))
	} else if retainedCount > fields.MaxNumberArrayLength {
		retainedCount = 0
	}
	if retainedCount < list.Len() {
		d.out.RecordTruncated(node.path, retainedCount)
	}
	for i := range retainedCount {
		if i == len(node.children) {
			node.children = append(node.children, &fieldNode{path: node.path.AppendIndex(i)})
		}
		d.writeValue(field, list.Get(i), node.children[i])
	}
}

func (d *Decoder) writeMap(field protoreflect.FieldDescriptor, m protoreflect.Map, parent, node *fieldNode) {
	values := map[string]protoreflect.Value{}
	for key, v := range m.Range {
		values[key.String()] = v
	}
	if node.entries == nil {
		node.entries = map[string]*fieldNode{}
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if node.entries[key] == nil {
			if maxEntryCount := d.out.GetMaxElements(parent.path); len(node.entries) == maxEntryCount {
				d.out.RecordTruncated(node.path, maxEntryCount)
				continue
			}
			node.entries[key] = &fieldNode{path: node.path.AppendField("." + key)}
		}
		d.writeValue(field, values[key], node.entries[key])
	}
}

func (d *Decoder) writeValue(field protoreflect.FieldDescriptor, v protoreflect.Value, node *fieldNode) {
	switch field.Kind() {
	case protoreflect.MessageKind, protoreflect.GroupKind:
		d.writeMessage(v.Message(), node)
	case protoreflect.BytesKind:
		if len(v.Bytes()) > 0 {
			d.out.RecordSkipped(node.path)
		}
	case protoreflect.StringKind:
		if text := v.String(); len(text) > fields.MaxStringBytes {
			d.out.RecordSkipped(node.path)
		} else {
			fields.SetText(d.getOrCreateColumn(field, runlog.Category, node), []byte(text))
		}
	case protoreflect.BoolKind:
		value := 0.0
		if v.Bool() {
			value = 1
		}
		d.getOrCreateColumn(field, runlog.Bool, node).Set(value)
	default:
		d.getOrCreateColumn(field, runlog.Number, node).Set(convertToFloat(field.Kind(), v))
	}
}

func (d *Decoder) getOrCreateColumn(field protoreflect.FieldDescriptor, kind runlog.Kind, node *fieldNode) *columns.Field {
	if node.column == nil {
		var constants []runlog.Constant
		if field.Enum() != nil {
			constants = listEnumConstants(field.Enum())
		}
		node.column = d.out.GetOrAddColumn(node.path, kind, constants)
	}
	return node.column
}

func convertToFloat(kind protoreflect.Kind, v protoreflect.Value) float64 {
	switch kind {
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		return v.Float()
	case protoreflect.EnumKind:
		return float64(v.Enum())
	case protoreflect.Uint32Kind, protoreflect.Uint64Kind, protoreflect.Fixed32Kind, protoreflect.Fixed64Kind:
		return float64(v.Uint())
	}
	return float64(v.Int())
}
