package topics

import (
	"fmt"

	"github.com/debrief-workbench/debrief/runlog/internal/fields"
	"github.com/debrief-workbench/debrief/runlog/internal/jsonrow"
	"github.com/debrief-workbench/debrief/runlog/internal/protorow"
	"github.com/debrief-workbench/debrief/runlog/internal/region"
	"github.com/debrief-workbench/debrief/runlog/internal/rosconv"
	"github.com/debrief-workbench/debrief/runlog/internal/rosdef"
	"github.com/debrief-workbench/debrief/runlog/internal/rosmsg"
)

// A decodeFunc sets the fields of the current row from a message, or sets none and returns an error.
type decodeFunc func(region.Payload) error

// A format is a compiled pair of a message encoding and a schema.
type format struct {
	newDecoder func(*fields.Set) decodeFunc
	err        error // non-nil if newDecoder is nil
	isROS      bool  // a directory of .msg files could supply the definition
	isListType bool  // see fields.Set
}

type formatKey struct {
	encoding string
	schema   Schema // with ID set to 0
}

func (c *catalog) getFormat(ch Channel) *format {
	key := formatKey{ch.Encoding, c.schemas[ch.SchemaID]}
	key.schema.ID = 0
	if c.formats[key] == nil {
		c.formats[key] = c.compileFormat(key.encoding, key.schema)
	}
	return c.formats[key]
}

func (c *catalog) compileFormat(encoding string, schema Schema) *format {
	switch encoding {
	case "ros1":
		return compileROSFormat(c.library, schema, rosdef.ROS1)
	case "cdr":
		return compileROSFormat(c.library, schema, rosdef.ROS2)
	case "json":
		return &format{newDecoder: func(out *fields.Set) decodeFunc { return wrapBytesDecoder(jsonrow.New(out.Builder).Add) }}
	case "protobuf":
		typ, err := protorow.Compile(schema.Name, []byte(schema.Definition))
		if err != nil {
			return &format{err: err}
		}
		return &format{newDecoder: func(out *fields.Set) decodeFunc { return wrapBytesDecoder(typ.NewDecoder(out).Decode) }}
	}
	return &format{err: fmt.Errorf("unknown encoding %.40q", encoding)}
}

func compileROSFormat(library *rosdef.Library, schema Schema, version rosdef.Version) *format {
	f := &format{isROS: true, isListType: rosconv.IsListType(schema.Name)}
	hasUnsupportedSchema := schema.Definition != "" && schema.Encoding != "ros1msg" && schema.Encoding != "ros2msg"
	if hasUnsupportedSchema {
		schema.Definition = ""
	}
	layouts, err := library.FindLayouts(schema.Name, schema.Definition, version)
	var typ *rosmsg.Type
	if err == nil {
		typ, err = rosmsg.Compile(layouts, version)
	}
	switch {
	case err == nil:
		f.newDecoder = func(out *fields.Set) decodeFunc { return typ.NewDecoder(out).Decode }
	case hasUnsupportedSchema:
		f.err = fmt.Errorf("%s is defined only in %.40s", schema.Name, schema.Encoding)
	default:
		f.err = err
	}
	return f
}

// wrapBytesDecoder adapts a decoder that cannot skip data, and so needs the complete message in memory.
func wrapBytesDecoder(decode func([]byte) error) decodeFunc {
	var buffer []byte
	return func(p region.Payload) error {
		data, err := p.Load(&buffer)
		if err != nil {
			return err
		}
		return decode(data)
	}
}

// A payloadLoader loads small messages completely, and only the prefix of large ones.
type payloadLoader struct {
	buffer       []byte
	decompressor region.Decompressor
}

// loadAndDecode passes p to decode and returns its uncompressed size. It first reverses rosbag2's optional per-message compression,
// which only the message's first bytes indicate.
func (l *payloadLoader) loadAndDecode(decode decodeFunc, p region.Payload) (size int64, err error) {
	if p.Source != nil {
		if p, err = p.Preload(&l.buffer); err != nil {
			return 0, err
		}
	}
	if region.IsZstd(p.Head) {
		if decompressed, err := l.decompressor.Decompress("zstd", p.NewReader(), region.UnknownSize); err == nil {
			p = region.Payload{Head: decompressed}
		}
	}
	return p.Size(), decode(p)
}
