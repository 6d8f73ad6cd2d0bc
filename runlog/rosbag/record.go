package rosbag

import (
	"encoding/binary"
	"errors"

	"github.com/debrief-workbench/debrief/runlog/internal/region"
	"github.com/debrief-workbench/debrief/runlog/internal/topics"
)

const (
	opMessage    = 2
	opBagHeader  = 3
	opChunk      = 5
	opConnection = 7
)

const (
	lengthSize = 4
	// maxHeaderSize limits a record header, and a connection header including its definition.
	maxHeaderSize = 16 << 20
)

var errMalformed = errors.New("a record's header is malformed")

// A header is a sequence of length-prefixed fields of the form name=value.
type header []byte

// findField returns the value of the named field, or nil.
func (h header) findField(name string) []byte {
	for len(h) >= lengthSize {
		size := int64(binary.LittleEndian.Uint32(h))
		h = h[lengthSize:]
		if size > int64(len(h)) {
			break
		}
		if n := int64(len(name)); size > n && h[n] == '=' && string(h[:n]) == name {
			return h[n+1 : size]
		}
		h = h[size:]
	}
	return nil
}

func (h header) findInt(name string) int64 {
	var padded [8]byte
	copy(padded[:], h.findField(name))
	return int64(binary.LittleEndian.Uint64(padded[:]))
}

// A record is a header and the byte range of the data that follows it.
type record struct {
	op                   int64
	header               header
	dataOffset, dataSize int64
}

func (r record) getEnd() int64 { return r.dataOffset + r.dataSize }

// readRecord returns the record that starts at offset. If it extends past the end of data, readRecord returns it clipped, with
// region.ErrPastEnd.
func readRecord(data *region.Region, offset int64) (record, error) {
	length, err := data.ReadBytes(offset, lengthSize)
	if err != nil {
		return record{}, err
	}
	headerSize := int64(binary.LittleEndian.Uint32(length))
	if headerSize == 0 {
		return record{}, region.ErrZeroFill
	} else if headerSize > maxHeaderSize {
		return record{}, errMalformed
	}
	raw, err := data.ReadBytes(offset+lengthSize, headerSize+lengthSize)
	if err != nil {
		return record{}, err
	}
	h, dataSize := header(raw[:headerSize]), int64(binary.LittleEndian.Uint32(raw[headerSize:]))
	r := record{op: h.findInt("op"), header: h, dataOffset: offset + headerSize + 2*lengthSize, dataSize: dataSize}
	if r.op == 0 {
		return record{}, errMalformed
	}
	if !data.Contains(r.dataOffset, r.dataSize) {
		r.dataSize = data.End - r.dataOffset
		return r, region.ErrPastEnd
	}
	return r, nil
}

// readRecords adds the connections and messages from offset to the end of data. On error it returns the offset of the invalid record.
func readRecords(b *topics.Batch, data *region.Region, offset int64) (int64, error) {
	for offset < data.End {
		r, err := readRecord(data, offset)
		if err == nil && r.op == opMessage {
			err = readMessage(b, data, r)
		} else if err == nil && r.op == opConnection {
			err = readConnection(b, data, r)
		}
		if err != nil {
			return offset, err
		}
		offset = r.getEnd()
	}
	return offset, nil
}

func readMessage(b *topics.Batch, data *region.Region, r record) error {
	stamp := r.header.findField("time")
	if len(stamp) != 8 {
		return errMalformed
	}
	timeNanos := int64(binary.LittleEndian.Uint32(stamp))*1e9 + int64(binary.LittleEndian.Uint32(stamp[4:]))
	payload, err := data.ReadPayload(r.dataOffset, r.dataSize)
	if err == nil {
		b.AddMessage(r.header.findInt("conn"), timeNanos, payload)
	}
	return err
}

func readConnection(b *topics.Batch, data *region.Region, r record) error {
	body, err := data.ReadBytes(r.dataOffset, min(r.dataSize, maxHeaderSize))
	if err != nil {
		return err
	}
	id, fields := r.header.findInt("conn"), header(body)
	b.Schemas = append(b.Schemas, topics.Schema{
		ID: id, Name: string(fields.findField("type")), Encoding: "ros1msg", Definition: string(fields.findField("message_definition")),
	})
	b.Channels = append(b.Channels, topics.Channel{
		ID: id, SchemaID: id, Topic: string(r.header.findField("topic")), Encoding: "ros1", IsLatched: string(fields.findField("latching")) == "1",
	})
	return nil
}
