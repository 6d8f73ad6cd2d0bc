package csv

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/debrief-workbench/debrief/runlog/internal/blocks"
)

type separator byte

const (
	noSeparator separator = '\n' // one column
	whitespace  separator = ' '  // any run of spaces and tabs
)

// A splitter divides text into records. encoding/csv copies each record, and so takes longer than all other parts of reading together.
type splitter struct {
	separator   separator
	cells       [][]byte // of the latest record; valid until the next split
	lineCount   int      // lines in the latest record
	quoteStatus quoteStatus
	unquoted    []byte
}

type quoteStatus uint8

const (
	validQuotes    quoteStatus = iota
	unclosedQuote              // the text ends within quotes
	misplacedQuote             // a quote was closed on a later line, in the middle of a cell
)

// split reads the record at the start of text, and returns its length.
func (s *splitter) split(text []byte) int {
	s.lineCount, s.quoteStatus = 1, validQuotes
	if s.separator != whitespace {
		if n := s.splitUnquoted(text); n > 0 {
			return n
		}
	}
	return s.splitQuoted(text)
}

// splitUnquoted scans 8 bytes at a time. It returns 0 at a quote or within 8 bytes of the end of text.
func (s *splitter) splitUnquoted(text []byte) int {
	const ones = 0x0101010101010101
	cells, start, separators := s.cells[:0], 0, ones*uint64(s.separator)
	for offset := 0; offset+8 <= len(text); offset += 8 {
		packed := binary.LittleEndian.Uint64(text[offset:])
		terminators := findZeroBytes(packed^ones*'\n') | findZeroBytes(packed^ones*'"')
		separatorBits := findZeroBytes(packed^separators) & (terminators&-terminators - 1)
		for ; separatorBits != 0; separatorBits &= separatorBits - 1 {
			end := offset + bits.TrailingZeros64(separatorBits)/8
			cells = append(cells, text[start:end])
			start = end + 1
		}
		if terminators != 0 {
			end := offset + bits.TrailingZeros64(terminators)/8
			if text[end] == '"' {
				break
			}
			s.cells = append(cells, bytes.TrimSuffix(text[start:end], []byte("\r")))
			return end + 1
		}
	}
	s.cells = cells
	return 0
}

// findZeroBytes sets the high bit of each byte that is zero in packed.
func findZeroBytes(packed uint64) uint64 {
	const lowBits = 0x7f7f7f7f7f7f7f7f
	return ^(packed&lowBits + lowBits | packed | lowBits)
}

func (s separator) isPadding(c byte) bool {
	return (c == ' ' || c == '\t') && (s == whitespace || c != byte(s))
}

func (s separator) isCellEnd(c byte) bool {
	return c == byte(s) || c == '\n' || s == whitespace && c == '\t'
}

// splitQuoted is the slow path of split. A quote is special only at the start of a cell, so 5" and "big" box are read literally.
func (s *splitter) splitQuoted(text []byte) int {
	s.cells, s.unquoted = s.cells[:0], s.unquoted[:0]
	for offset := 0; ; offset++ {
		for offset < len(text) && s.separator.isPadding(text[offset]) {
			offset++
		}
		start, quoteEnd := offset, 0
		if offset < len(text) && text[offset] == '"' {
			length := measureQuoted(text[offset:])
			if length == 0 {
				s.quoteStatus = unclosedQuote
				return len(text)
			}
			offset += length
			quoteEnd = offset
		}
		for offset < len(text) && !s.separator.isCellEnd(text[offset]) {
			offset++
		}
		cell := bytes.TrimSuffix(text[start:offset], []byte("\r"))
		if quoteEnd > 0 {
			cell = s.unquote(text[start:offset], quoteEnd-start)
		}
		if s.separator != whitespace || quoteEnd > 0 || len(cell) > 0 || len(s.cells) == 0 {
			s.cells = append(s.cells, cell)
		}
		if offset == len(text) || text[offset] == '\n' {
			return min(offset+1, len(text))
		}
	}
}

// measureQuoted returns the length of the quoted string at the start of text, or 0 if it is unterminated.
func measureQuoted(text []byte) int {
	for offset := 1; ; offset++ {
		n := bytes.IndexByte(text[offset:], '"')
		if n < 0 {
			return 0
		}
		offset += n + 1
		if offset == len(text) || text[offset] != '"' {
			return offset
		}
	}
}

// unquote returns the content of a cell whose first length bytes are a quoted string.
func (s *splitter) unquote(cell []byte, length int) []byte {
	content := cell[1 : length-1]
	lineFeedCount := bytes.Count(content, []byte("\n"))
	s.lineCount += lineFeedCount
	if length < len(cell) && len(bytes.TrimSpace(cell[length:])) > 0 {
		if lineFeedCount > 0 {
			s.quoteStatus = misplacedQuote
		}
		return cell
	}
	if lineFeedCount == 0 && bytes.IndexByte(content, '"') < 0 {
		return content
	}
	start := len(s.unquoted)
	for i := 0; i < len(content); i++ {
		if content[i] == '"' || bytes.HasPrefix(content[i:], []byte("\r\n")) {
			i++
		}
		s.unquoted = append(s.unquoted, content[i])
	}
	return s.unquoted[start:]
}

// measureRecords returns the length of the complete records at the start of text. It finds the same quoted strings as split, but skips
// from quote to quote.
func (s separator) measureRecords(text []byte) (completeBytes int) {
	for offset := 0; ; {
		n := bytes.IndexByte(text[offset:], '"')
		if n < 0 {
			n = len(text) - offset
		}
		if lineBytes := blocks.MeasureLines(text[offset : offset+n]); lineBytes > 0 {
			completeBytes = offset + lineBytes
		}
		offset += n
		if offset == len(text) {
			return completeBytes
		}
		length := 1
		if s.isCellStart(text, offset) {
			length = measureQuoted(text[offset:])
			if length == 0 {
				return completeBytes
			}
		}
		offset += length
	}
}

func (s separator) isCellStart(text []byte, offset int) bool {
	for offset > 0 && s != whitespace && s.isPadding(text[offset-1]) {
		offset--
	}
	return offset == 0 || s.isCellEnd(text[offset-1])
}
