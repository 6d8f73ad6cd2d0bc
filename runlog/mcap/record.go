package mcap

import (
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/region"
	"github.com/debrief-workbench/debrief/runlog/internal/topics"
)

const (
	opFooter  = 0x02
	opSchema  = 0x03
	opChannel = 0x04
	opMessage = 0x05
	opChunk   = 0x06
	opDataEnd = 0x0f
)

const (
	recordHeaderSize  = 1 + 8
	messageHeaderSize = 2 + 4 + 8 + 8
	// maxDeclarationSize limits a schema or channel record.
	maxDeclarationSize = 16 << 20
)

var errMalformed = errors.New("a record's fields do not fit its length")

// A record is the opcode and byte range of one MCAP record.
type record struct {
	op                   byte
	bodyOffset, bodySize int64
}

func (r record) getStart() int64 { return r.bodyOffset - recordHeaderSize }
func (r record) getEnd() int64   { return r.bodyOffset + r.bodySize }

// readRecord returns the record that starts at offset. If it extends past the end of data, readRecord returns it clipped, with
// region.ErrPastEnd.
func readRecord(data *region.Region, offset int64) (record, error) {
	header, err := data.ReadBytes(offset, recordHeaderSize)
	if err != nil {
		return record{}, err
	}
	r := record{header[0], offset + recordHeaderSize, int64(binary.LittleEndian.Uint64(header[1:]))}
	if r.op == 0 {
		return record{}, region.ErrZeroFill
	}
	if !data.Contains(r.bodyOffset, r.bodySize) {
		r.bodySize = data.End - r.bodyOffset
		return r, region.ErrPastEnd
	}
	return r, nil
}

// readRecords adds the schemas, channels and messages in data from offset on. On error it returns the invalid record's offset.
func readRecords(b *topics.Batch, data *region.Region, offset int64) (int64, error) {
	for offset < data.End {
		r, err := readRecord(data, offset)
		switch {
		case err != nil:
		case r.op == opMessage:
			err = readMessage(b, data, r)
		case r.op == opSchema || r.op == opChannel:
			err = readDeclaration(b, data, r)
		}
		if err != nil {
			return offset, err
		}
		offset = r.getEnd()
	}
	return offset, nil
}

func readMessage(b *topics.Batch, data *region.Region, r record) error {
	if r.bodySize < messageHeaderSize {
		return errMalformed
	}
	header, err := data.ReadBytes(r.bodyOffset, messageHeaderSize)
	if err != nil {
		return err
	}
	channelID, logTime := binary.LittleEndian.Uint16(header), binary.LittleEndian.Uint64(header[6:])
	payload, err := data.ReadPayload(r.bodyOffset+messageHeaderSize, r.bodySize-messageHeaderSize)
	if err == nil {
		b.AddMessage(int64(channelID), int64(min(logTime, math.MaxInt64)), payload)
	}
	return err
}

func readDeclaration(b *topics.Batch, data *region.Region, r record) error {
	body, err := data.ReadBytes(r.bodyOffset, min(r.bodySize, maxDeclarationSize))
	if err != nil {
		return err
	}
	p := fieldParser{rest: body}
	id := p.readUint(2)
	if r.op == opSchema {
		schema := topics.Schema{ID: id, Name: p.readString(), Encoding: p.readString(), Definition: p.readString()}
		if p.err == nil && id != 0 { // In a channel, schema ID 0 means no schema.
			b.Schemas = append(b.Schemas, schema)
		}
		return p.err
	}
	channel := topics.Channel{ID: id, SchemaID: p.readUint(2), Topic: p.readString(), Encoding: p.readString()}
	for metadata := (fieldParser{rest: p.readBytes(p.readUint(4))}); len(metadata.rest) > 0; {
		switch key, value := metadata.readString(), metadata.readString(); key {
		case "offered_qos_profiles":
			channel.IsLatched = topics.IsLatchedByQoS(value)
		case "latching":
			channel.IsLatched = value == "1" || value == "true"
		}
	}
	if p.err == nil {
		b.Channels = append(b.Channels, channel)
	}
	return p.err
}

// A fieldParser reads the fields of a record. After an error it returns zero values.
type fieldParser struct {
	rest []byte
	err  error
}

func (p *fieldParser) readBytes(n int64) (data []byte) {
	if n > int64(len(p.rest)) {
		p.rest, p.err = nil, errMalformed
		return nil
	}
	data, p.rest = p.rest[:n], p.rest[n:]
	return data
}

func (p *fieldParser) readUint(size int64) int64 {
	var padded [8]byte
	copy(padded[:], p.readBytes(size))
	return int64(binary.LittleEndian.Uint64(padded[:]))
}

func (p *fieldParser) readString() string { return string(p.readBytes(p.readUint(4))) }

var errChecksum = errors.New("its checksum is wrong")

// A chunk locates a group of records that are compressed and checksummed together.
type chunk struct {
	record
	isTruncated              bool
	uncompressedSize         int64
	crc                      uint32 // 0 for none
	compression              string
	recordsStart, recordsEnd int64 // file offsets
}

func parseChunk(data *region.Region, r record, isTruncated bool) (chunk, error) {
	const maxHeaderSize = 256
	header, err := data.ReadBytes(r.bodyOffset, min(r.bodySize, maxHeaderSize))
	p := fieldParser{rest: header}
	p.readBytes(8 + 8) // message_start_time and message_end_time
	c := chunk{record: r, isTruncated: isTruncated, uncompressedSize: p.readUint(8), crc: uint32(p.readUint(4)), compression: p.readString()}
	size := p.readUint(8)
	c.recordsStart = r.bodyOffset + int64(len(header)-len(p.rest))
	c.recordsEnd = c.recordsStart + size
	switch isSizeValid := size >= 0 && size <= r.getEnd()-c.recordsStart; {
	case isTruncated && (!isSizeValid || size == 0): // A streaming writer fills in a chunk's sizes last.
		c.recordsEnd, c.uncompressedSize, c.crc = r.getEnd(), region.UnknownSize, 0
	case !isSizeValid:
		p.err = errMalformed
	}
	return c, cmp.Or(err, p.err)
}

// read adds the chunk's records to b. A truncated chunk cannot be checksummed, and yields its intact prefix.
func (c chunk) read(b *topics.Batch, f runlog.File) {
	var err error
	if c.compression == "" && c.crc == 0 {
		_, err = readRecords(b, b.NewRegion(f.Data, c.recordsEnd), c.recordsStart)
	} else {
		var records []byte
		compressed := io.NewSectionReader(f.Data, c.recordsStart, c.recordsEnd-c.recordsStart)
		records, err = b.Decompressor.Decompress(c.compression, compressed, c.uncompressedSize)
		if err == nil && c.crc != 0 && crc32.ChecksumIEEE(records) != c.crc {
			err = errChecksum
		}
		if err == nil || c.isTruncated {
			_, err = readRecords(b, region.NewFromBytes(records), 0)
		}
	}
	if err != nil && !c.isTruncated {
		b.ReportCorruption(c.getStart(), "a chunk", err)
	}
}
