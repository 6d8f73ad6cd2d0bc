// Package region reads byte ranges of a recording on demand, and checks every length against the bounds of the data.
package region

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// ErrPastEnd is returned for a byte range that is outside a region.
var ErrPastEnd = errors.New("it runs past the end of the data")

// ErrZeroFill indicates space that was allocated but never written, as after a power loss.
var ErrZeroFill = errors.New("there are zeros where a record should start")

const (
	minReadAheadBytes = 4 << 10
	maxReadAheadBytes = 256 << 10
)

// A Region is a buffer, or the bytes of a file before the offset End. Its read-ahead grows while access is sequential.
type Region struct {
	End int64

	file           io.ReaderAt // nil if window contains all the data
	arena          *Arena
	window         []byte
	windowOffset   int64
	readAheadBytes int64
}

// NewFromFile returns the region of file before end. Slices read from it are valid until arena is reset or, if arena is nil, until the
// next read.
func NewFromFile(file io.ReaderAt, end int64, arena *Arena) *Region {
	return &Region{End: end, file: file, arena: arena}
}

func NewFromBytes(data []byte) *Region { return &Region{End: int64(len(data)), window: data} }

// Contains reports whether the n bytes at offset are within the region.
func (r *Region) Contains(offset, n int64) bool {
	return offset >= 0 && n >= 0 && n <= r.End-offset
}

// ReadBytes returns the n bytes at offset.
func (r *Region) ReadBytes(offset, n int64) ([]byte, error) {
	if !r.Contains(offset, n) {
		return nil, ErrPastEnd
	}
	if offset < r.windowOffset || offset+n > r.windowOffset+int64(len(r.window)) {
		if err := r.moveWindow(offset, n); err != nil {
			return nil, err
		}
	}
	return r.window[offset-r.windowOffset:][:n:n], nil
}

func (r *Region) moveWindow(offset, n int64) error {
	if isSequential := offset <= r.windowOffset+int64(len(r.window)); !isSequential {
		r.readAheadBytes = 0
	}
	r.readAheadBytes = min(max(2*r.readAheadBytes, minReadAheadBytes), maxReadAheadBytes)
	size := int(min(max(n, r.readAheadBytes), r.End-offset))
	if r.arena != nil {
		r.window = r.arena.Allocate(size)
	} else {
		r.window = resizeBuffer(r.window, size)
	}
	r.windowOffset = offset
	err := ReadFull(r.file, r.window, offset)
	if err != nil {
		r.window = r.window[:0]
	}
	return err
}

// ReadPayload returns the n bytes at offset. It defers the file read if n exceeds maxSmallPayloadBytes.
func (r *Region) ReadPayload(offset, n int64) (Payload, error) {
	if r.file == nil || n <= maxSmallPayloadBytes || !r.Contains(offset, n) {
		data, err := r.ReadBytes(offset, n)
		return Payload{Head: data}, err
	}
	return Payload{Source: io.NewSectionReader(r.file, offset, n)}, nil
}

// ReadFull fills buffer from the given offset of file.
func ReadFull(file io.ReaderAt, buffer []byte, offset int64) error {
	n, err := file.ReadAt(buffer, offset)
	switch {
	case n == len(buffer):
		return nil
	case err == io.EOF:
		return ErrPastEnd
	}
	return err
}

func resizeBuffer(buffer []byte, n int) []byte { return slices.Grow(buffer[:0], n)[:n] }

// An Arena allocates buffers that are all released at once.
type Arena struct {
	slab []byte
}

// Allocate returns n bytes, which are not zeroed.
func (a *Arena) Allocate(n int) []byte {
	if cap(a.slab)-len(a.slab) < n {
		const maxDoubledBytes = 4 << 20
		a.slab = make([]byte, 0, max(n, min(2*cap(a.slab), maxDoubledBytes)))
	}
	start := len(a.slab)
	a.slab = a.slab[:start+n]
	return a.slab[start : start+n : start+n]
}

// Reset releases every buffer.
func (a *Arena) Reset() { a.slab = a.slab[:0] }

// maxSmallPayloadBytes is the size up to which one read of a complete message is cheaper than reads of its parts.
const maxSmallPayloadBytes = 64 << 10

// A Payload is the bytes of one message, of which only the prefix Head may be in memory.
type Payload struct {
	Head   []byte
	Source *io.SectionReader // the complete payload; nil if Head is complete
}

// Size returns the length of the complete payload in bytes.
func (p Payload) Size() int64 {
	if p.Source != nil {
		return p.Source.Size()
	}
	return int64(len(p.Head))
}

// Load returns the complete payload, reading it into *buffer if it is not in memory.
func (p Payload) Load(buffer *[]byte) ([]byte, error) {
	if p.Source == nil {
		return p.Head, nil
	}
	if p.Size() > maxInMemoryBytes {
		return nil, newTooLargeError(p.Size())
	}
	*buffer = resizeBuffer(*buffer, int(p.Size()))
	return *buffer, ReadFull(p.Source, *buffer, 0)
}

// Preload returns p with a non-empty Head, which is the complete payload if p is small. It reads into *buffer.
func (p Payload) Preload(buffer *[]byte) (_ Payload, err error) {
	if p.Size() <= maxSmallPayloadBytes {
		data, err := p.Load(buffer)
		return Payload{Head: data}, err
	}
	if len(p.Head) == 0 {
		*buffer = resizeBuffer(*buffer, minReadAheadBytes)
		p.Head, err = *buffer, ReadFull(p.Source, *buffer, 0)
	}
	return p, err
}

func (p Payload) NewReader() *io.SectionReader {
	if p.Source != nil {
		return io.NewSectionReader(p.Source, 0, p.Size())
	}
	return io.NewSectionReader(bytes.NewReader(p.Head), 0, p.Size())
}

// maxInMemoryBytes is the size of the largest chunk or message that is loaded completely.
const maxInMemoryBytes = 512 << 20

func newTooLargeError(size int64) error {
	return fmt.Errorf("it claims %d bytes, and the limit is %d MiB", size, maxInMemoryBytes>>20)
}
