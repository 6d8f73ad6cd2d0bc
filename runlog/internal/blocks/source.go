// Package blocks reads a text file in blocks of complete records, and parses them on all cores.
package blocks

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/debrief-workbench/debrief/runlog"
)

const maxRecordBytes = 64 << 20

const initialHeadBytes = 64 << 10

// A Source is the text of a file, converted to UTF-8 with a line feed at the end of each line.
type Source struct {
	Path       string
	SizeHint   int64 // length of the file in bytes, or 0 if unknown
	BlockBytes int   // approximate size of one worker's block

	reader  io.Reader
	pending []byte // read, but not yet returned in a block
	line    int    // line number of pending[0]
	isAtEOF bool
}

// DecodeBOM returns r's text without its byte-order mark, converted to UTF-8 if the mark indicates UTF-16.
func DecodeBOM(r io.Reader) io.Reader {
	text := bufio.NewReaderSize(r, 16) // larger reads bypass the buffer
	const minBOMByte = 0xef
	if first, err := text.Peek(1); err == nil && first[0] < minBOMByte {
		return text
	}
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop))
}

// A ReadFunc parses one format from an open source.
type ReadFunc func(ctx context.Context, source *Source, opts runlog.ReadOptions) (*runlog.Table, error)

// ReadTable reads the head of r, rejects a file that is empty or not text, and calls read for any other.
func ReadTable(ctx context.Context, r io.Reader, path string, sizeHint int64, opts runlog.ReadOptions, read ReadFunc) (*runlog.Table, error) {
	s := &Source{Path: path, SizeHint: sizeHint, BlockBytes: 512 << 10, reader: DecodeBOM(r), line: 1}
	var err error
	if s.pending, err = s.fill(nil, initialHeadBytes); err != nil {
		return nil, err
	}
	if err := s.checkIsText(); err != nil {
		return nil, err
	}
	return read(ctx, s, opts)
}

func (s *Source) checkIsText() error {
	head, controlCount := s.pending[:min(len(s.pending), 1024)], 0
	for _, c := range head {
		if c < '\t' || c > '\r' && c < 0x1a {
			controlCount++
		}
	}
	switch {
	case s.isAtEOF && len(bytes.TrimSpace(s.pending)) == 0:
		return &runlog.ReadError{Path: s.Path, Problem: "the file is empty", Hint: "check that the logger wrote and closed it"}
	case bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")):
		return &runlog.ReadError{Path: s.Path, Problem: "this is a spreadsheet or a zip archive, not text", Hint: "save the sheet as CSV, or unpack the archive"}
	case controlCount*50 > len(head):
		return &runlog.ReadError{Path: s.Path, Problem: "this is binary data, or UTF-16 with no byte-order mark", Hint: "save it as CSV or JSON Lines in UTF-8"}
	}
	return nil
}

// GetHead returns the start of the text, and whether that is the entire text.
func (s *Source) GetHead() (text []byte, isComplete bool) { return s.pending, s.isAtEOF }

// GrowHead doubles the head. It reports false at the end of the text or at maxRecordBytes.
func (s *Source) GrowHead() (hasGrown bool, err error) {
	if s.isAtEOF || len(s.pending) >= maxRecordBytes {
		return false, nil
	}
	s.pending, err = s.fill(s.pending, 2*len(s.pending))
	return err == nil, err
}

// Skip discards the first n bytes of the head.
func (s *Source) Skip(n int) {
	s.line += bytes.Count(s.pending[:n], []byte("\n"))
	s.pending = s.pending[n:]
}

// NewRecordLimitError returns the error for a record that starts on line and exceeds maxRecordBytes.
func (s *Source) NewRecordLimitError(line int) error {
	return &runlog.ReadError{Path: s.Path, Line: line, Problem: fmt.Sprintf("the row exceeds the limit of %d MiB", maxRecordBytes>>20),
		Hint: "close any open quote or bracket, and write one row on each line"}
}

// fill reads until buffer has size bytes or the text ends.
func (s *Source) fill(buffer []byte, size int) ([]byte, error) {
	normalizedLength := max(len(buffer)-lookaheadBytes, 0)
	for len(buffer) < size && !s.isAtEOF {
		if len(buffer) == cap(buffer) {
			// Small files get small buffers. The 8 extra bytes let the last cell be loaded as one uint64.
			capacity := max(int(min(s.SizeHint+1, int64(size))), 2*len(buffer), 4<<10)
			buffer = slices.Grow(buffer, min(capacity, size)-len(buffer)+8)
		}
		n, err := s.reader.Read(buffer[len(buffer):min(size, cap(buffer))])
		buffer = buffer[:len(buffer)+n]
		s.isAtEOF = err == io.EOF
		if err != nil && !s.isAtEOF {
			return nil, fmt.Errorf("%s: %w", s.Path, err)
		}
	}
	if s.isAtEOF {
		// A power loss leaves zeros at the end of a file, and DOS appended ^Z.
		buffer = bytes.TrimRight(buffer, "\x00\x1a")
	}
	normalizeLineEndings(buffer[min(normalizedLength, len(buffer)):], s.isAtEOF)
	return buffer, nil
}

// lookaheadBytes is the number of bytes after a carriage return that determine whether it ends a line.
const lookaheadBytes = len("\r\n")

// normalizeLineEndings replaces bare carriage returns with line feeds. It keeps "\r\r\n", which Python on Windows can write, as one
// line ending.
func normalizeLineEndings(text []byte, isAtEOF bool) {
	for {
		offset := bytes.IndexByte(text, '\r')
		if offset < 0 || !isAtEOF && offset+lookaheadBytes >= len(text) {
			return
		}
		rest := text[offset+1:]
		if !bytes.HasPrefix(rest, []byte("\n")) && !bytes.HasPrefix(rest, []byte("\r\n")) {
			text[offset] = '\n'
		}
		text = rest
	}
}
