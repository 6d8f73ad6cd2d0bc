package rosmsg

import (
	"encoding/binary"
	"errors"

	"github.com/debrief-workbench/debrief/runlog/internal/region"
	"github.com/debrief-workbench/debrief/runlog/internal/rosdef"
)

// cdrHeaderSize is the size of the encapsulation header. CDR alignment is relative to its end.
const cdrHeaderSize = 4

var errEncapsulation = errors.New("not in plain CDR")

// A cursor is a read offset in a message. After it passes the end it stays past the end and reads zeros, so that callers check for
// overrun only once.
type cursor struct {
	head               []byte
	source             *region.Region // nil if head is the complete message
	offset, size       int64
	isCDR, isBigEndian bool
}

func (c *cursor) open(p region.Payload, isCDR bool) error {
	c.head, c.source, c.offset, c.size, c.isCDR = p.Head, nil, 0, p.Size(), isCDR
	if p.Source != nil {
		c.source = region.NewFromFile(p.Source, c.size, nil)
	}
	if !isCDR {
		return nil
	}
	header := c.readBytes(cdrHeaderSize)
	if header == nil {
		return errTooShort
	}
	if header[0] != 0 || header[1] > 1 {
		return errEncapsulation
	}
	c.isBigEndian = header[1] == 0
	return nil
}

func (c *cursor) rewind() {
	c.offset = 0
	if c.isCDR {
		c.offset = cdrHeaderSize
	}
}

func (c *cursor) isPastEnd() bool { return c.offset > c.size }

func (c *cursor) align(size int) {
	if c.isCDR {
		c.offset += (cdrHeaderSize - c.offset) & int64(size-1)
	}
}

// readBytes returns the next n bytes, valid until the next call, or nil if they are unavailable.
func (c *cursor) readBytes(n int64) []byte {
	start := c.offset
	c.offset += n
	if c.offset <= int64(len(c.head)) {
		return c.head[start:c.offset]
	}
	return c.readFromSource(start, n)
}

func (c *cursor) readFromSource(start, n int64) []byte {
	if c.source != nil {
		if data, err := c.source.ReadBytes(start, n); err == nil {
			return data
		}
	}
	c.offset = c.size + 1
	return nil
}

// readLength reads the length prefix of a string or a sequence.
func (c *cursor) readLength() int64 {
	c.align(4)
	data := c.readBytes(4)
	if data == nil {
		return 0
	}
	if c.isBigEndian {
		return int64(binary.BigEndian.Uint32(data))
	}
	return int64(binary.LittleEndian.Uint32(data))
}

// readCount returns the number of values or elements of s, reading the length prefix if s is a sequence.
func (c *cursor) readCount(s *step) int64 {
	if s.cardinality == rosdef.Sequence {
		return c.readLength()
	}
	return int64(s.length)
}

// skip advances past the fields of steps without reading their values.
func (c *cursor) skip(steps []step, wideCharSize int) {
	for i := 0; i < len(steps) && !c.isPastEnd(); i++ {
		s := &steps[i]
		switch n := c.readCount(s); {
		case s.size > 0:
			if n > 0 { // An empty sequence is not aligned to its elements.
				c.align(s.size)
				c.offset += n * int64(s.size)
			}
		case s.primitive == rosdef.Nested:
			c.skipElements(s, n, wideCharSize)
		default:
			length := c.readStringSize(s, wideCharSize)
			c.offset += length
		}
	}
}

func (c *cursor) skipElements(s *step, n int64, wideCharSize int) {
	if len(s.element) == 0 {
		return
	}
	if n > c.size-c.offset {
		c.offset = c.size + 1
	}
	for ; n > 0 && !c.isPastEnd(); n-- {
		c.skip(s.element, wideCharSize)
	}
}

// readStringSize reads a string's length prefix and returns the string's size in bytes.
func (c *cursor) readStringSize(s *step, wideCharSize int) int64 {
	if s.primitive == rosdef.WideString {
		return c.readLength() * int64(wideCharSize)
	}
	return c.readLength()
}
