package csv

import (
	"bytes"
	"slices"

	"github.com/debrief-workbench/debrief/runlog/internal/cells"
)

// A sample has up to maxSampleRows records besides comments. Its last maxBodyRows rows represent the data.
const maxSampleRows, maxBodyRows, minSampleRows = 128, 12, 8

// A sample is the first records of a file, split with one candidate separator.
type sample struct {
	splitter
	text    []byte
	records []record // excludes empty records
	rows    []record // excludes comments too
	width   int      // the most frequent width above 1, or 1
}

type record struct {
	start, end   int
	line         int
	width        int
	usedWidth    int // up to the last non-empty cell
	isComment    bool
	isAfterEmpty bool // the previous record is empty
}

// takeSample splits text from offset on. It stops before a record that may be truncated.
func takeSample(text []byte, offset int, isComplete bool, sep separator) *sample {
	s := &sample{separator: sep, text: text, width: 1, records: make([]record, 0, maxSampleRows), rows: make([]record, 0, maxSampleRows)}
	line, isEmpty := 1+bytes.Count(text[:offset], []byte("\n")), false
	for ; offset < len(text) && len(s.rows) < maxSampleRows; line += s.lineCount {
		r := record{start: offset, end: offset + s.split(text[offset:]), line: line, isComment: isComment(text[offset:]), isAfterEmpty: isEmpty}
		offset = r.end
		if s.quoteStatus == unclosedQuote || offset == len(text) && !isComplete {
			break
		}
		r.width, r.usedWidth = len(s.cells), measureUsedWidth(s.cells)
		isEmpty = r.usedWidth == 0
		if isEmpty {
			continue
		}
		// #1 and #ff0000 start data rows if the previous row has the same width.
		if n := len(s.rows); r.isComment && n > 0 && r.width == s.rows[n-1].width && r.width > 1 && !bytes.HasPrefix(text[r.start:], []byte("# ")) {
			r.isComment = false
		}
		s.records = append(s.records, r)
		if !r.isComment {
			s.rows = append(s.rows, r)
		}
	}
	widthCounts := map[int]int{}
	for _, r := range s.rows {
		if r.width > 1 {
			widthCounts[r.width]++
			if n := widthCounts[r.width]; n > widthCounts[s.width] || n == widthCounts[s.width] && r.width > s.width {
				s.width = r.width
			}
		}
	}
	return s
}

// splitRecord returns the cells of r, which are valid until the next call.
func (s *sample) splitRecord(r record) [][]byte {
	s.split(s.text[r.start:])
	return s.cells
}

func (s *sample) getCellTexts(r record) []string {
	var text []string
	for _, cell := range s.splitRecord(r) {
		text = append(text, string(bytes.TrimSpace(cell)))
	}
	return text
}

// getBodyRows returns the last rows, which follow any title and header.
func (s *sample) getBodyRows() []record {
	return s.rows[max(len(s.rows)/2, len(s.rows)-maxBodyRows):]
}

// scoreSeparator rates the separator from 0 (impossible) to 2, by how consistent the row widths are and by the fraction of cells that
// are values or contain no other separator.
func (s *sample) scoreSeparator() float64 {
	first := slices.IndexFunc(s.rows, func(r record) bool { return r.width > 1 })
	if first < 0 {
		return 0
	}
	splitRowCount, modalRowCount := 0, 0
	for _, r := range s.rows {
		splitRowCount += convertToInt(r.width > 1)
		modalRowCount += convertToInt(r.width == s.width)
	}
	cellCount, valueCount, cleanCount := 0, 0, 0
	for _, r := range s.getBodyRows() {
		if s.separator == whitespace && cells.Classify(s.text[r.start:r.end]) != cells.Word {
			return 0 // the line is one date or grouped number
		}
		for _, cell := range s.splitRecord(r) {
			isValue := cells.Classify(cell) != cells.Word
			cellCount++
			valueCount += convertToInt(isValue)
			cleanCount += convertToInt(isValue || !bytes.ContainsAny(cell, ",;\t|"))
		}
	}
	isList := first > 0 && (splitRowCount == 1 || 2*splitRowCount <= len(s.rows)-first) // one column of text; some cells contain the separator
	if isList && valueCount < cellCount || s.separator == whitespace && 2*valueCount < cellCount {
		return 0
	}
	return float64(splitRowCount+modalRowCount)/float64(2*len(s.rows)) + float64(cleanCount)/float64(cellCount)
}

func convertToInt(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// selectBestSample splits the head of a file with the separator that has the highest score.
func selectBestSample(head []byte, isComplete bool) *sample {
	if sep, length := parseSeparatorLine(head); length > 0 {
		return takeSample(head, length, isComplete, sep)
	}
	var best *sample
	bestScore := 0.0
	trySeparator := func(sep separator) {
		if bytes.IndexByte(head, byte(sep)) >= 0 {
			s := takeSample(head, 0, isComplete, sep)
			if score := s.scoreSeparator(); score > bestScore || best == nil && s.isBlank() {
				best, bestScore = s, score
			}
		}
	}
	// The comma loses a tie, because it is the most likely to occur within cells.
	for _, sep := range []separator{'\t', ';', '|', ','} {
		trySeparator(sep)
	}
	if best == nil || bestScore < 1.5 {
		trySeparator(whitespace)
	}
	if best == nil || best.isColumnOfFractions() {
		return takeSample(head, 0, isComplete, noSeparator)
	}
	return best
}

func (s *sample) isBlank() bool { return len(s.rows) == 0 && s.quoteStatus == validQuotes }

// isColumnOfFractions reports whether the sample is one name above numbers such as 1,5.
func (s *sample) isColumnOfFractions() bool {
	return s.separator == ',' && s.width == 2 && s.rows[0].width == 1 && !slices.ContainsFunc(s.rows[1:], func(r record) bool {
		return cells.Classify(s.text[r.start:r.end]) != cells.Number
	})
}

// parseSeparatorLine parses Excel's first line, "sep=;", and returns its length, or 0 if head has none.
func parseSeparatorLine(head []byte) (separator, int) {
	line, _, _ := bytes.Cut(head, []byte("\n"))
	rest, ok := bytes.CutPrefix(bytes.Trim(line, "\"\r"), []byte("sep="))
	if !ok || len(rest) == 0 || rest[0] == '"' || rest[0] == '\r' || len(bytes.Trim(rest, string(rest[:1]))) > 0 {
		return 0, 0
	}
	return separator(rest[0]), min(len(line)+1, len(head))
}
