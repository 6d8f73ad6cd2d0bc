package csv

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/blocks"
	"github.com/debrief-workbench/debrief/runlog/internal/cells"
)

type layout struct {
	separator  separator
	names      []string
	units      []string   // from a row below the header
	dataOffset int        // byte offset of the first row
	headings   [][]string // the header, units and titles, which may be repeated among the rows
	warnings   []runlog.ReadError
}

func detectLayout(source *blocks.Source) (*layout, error) {
	head, isComplete := source.GetHead()
	s := selectBestSample(head, isComplete)
	for len(s.rows) < minSampleRows && s.width <= cells.MaxColumns {
		hasGrown, err := source.GrowHead()
		if err != nil {
			return nil, err
		}
		if !hasGrown {
			break
		}
		head, isComplete = source.GetHead()
		s = selectBestSample(head, isComplete)
	}
	for _, r := range s.records {
		if r.width > cells.MaxColumns {
			return nil, &runlog.ReadError{Path: source.Path, Line: r.line, Problem: fmt.Sprintf("this row has more than %d cells", cells.MaxColumns),
				Hint: "write one step on each line, with a column for each signal"}
		}
	}
	switch {
	case len(s.rows) > 0:
		return s.buildLayout(), nil
	case !isComplete:
		return nil, source.NewRecordLimitError(1)
	case s.quoteStatus == unclosedQuote:
		return nil, newQuoteError(source.Path, 1+bytes.Count(head[:s.separator.measureRecords(head)], []byte("\n")))
	}
	return nil, &runlog.ReadError{Path: source.Path, Problem: "the file has only comments and empty rows", Hint: "check that the logger wrote and closed it"}
}

// A headerDetector finds the header among the first records of a sample.
type headerDetector struct {
	*sample
	isTyped         []bool // for each column, whether it has values, and at least as many as words
	medianUsedWidth int
}

// cellCounts counts a record's cells by class. A value is a number, Boolean, date or time.
type cellCounts struct {
	wordCount, valueCount int
	typedWordCount        int // words in typed columns
	typedValueCount       int // values in typed columns
}

func newHeaderDetector(s *sample) *headerDetector {
	d := &headerDetector{sample: s, isTyped: make([]bool, s.width)}
	valueCounts, wordCounts := make([]int, s.width), make([]int, s.width)
	var usedWidths []int
	for _, r := range s.getBodyRows() {
		usedWidths = append(usedWidths, r.usedWidth)
		for i, cell := range s.splitRecord(r)[:min(r.width, s.width)] {
			class := cells.Classify(cell)
			valueCounts[i] += convertToInt(class > cells.Word)
			wordCounts[i] += convertToInt(class == cells.Word)
		}
	}
	for i := range d.isTyped {
		d.isTyped[i] = valueCounts[i] > 0 && valueCounts[i] >= wordCounts[i]
	}
	slices.Sort(usedWidths)
	d.medianUsedWidth = min(usedWidths[len(usedWidths)/2], s.width)
	return d
}

func (d *headerDetector) countCells(r record) (counts cellCounts) {
	for i, cell := range d.splitRecord(r) {
		class, isTyped := cells.Classify(cell), i < len(d.isTyped) && d.isTyped[i]
		counts.wordCount += convertToInt(class == cells.Word)
		counts.valueCount += convertToInt(class > cells.Word)
		counts.typedWordCount += convertToInt(isTyped && class == cells.Word)
		counts.typedValueCount += convertToInt(isTyped && class > cells.Word)
	}
	return counts
}

// isNarrow reports whether r has too few cells to be anything but a title.
func (d *headerDetector) isNarrow(r record) bool { return 2*r.usedWidth <= d.medianUsedWidth }

// getHeaderNames returns the cells of a candidate header, without a leading comment marker.
func (d *headerDetector) getHeaderNames(r record) []string {
	if rest := bytes.TrimLeft(d.text[r.start:r.end], "#/"); r.isComment && len(rest) > 0 && (d.separator == whitespace || rest[0] != byte(d.separator)) {
		r.start = r.end - len(rest)
	}
	return d.getCellTexts(r)
}

// findHeader returns the index of the header in d.records, or -1.
func (d *headerDetector) findHeader() int {
	if !slices.Contains(d.isTyped, true) {
		return d.findUntypedHeader()
	}
	best, bestWordCount, lastComment := -1, 0, -1
	for i, r := range d.records {
		if r.isComment {
			if len(d.getHeaderNames(r)) == d.width && d.countCells(r).valueCount == 0 && (lastComment < 0 || lastComment != i-1 || !isUnitRow(d.getHeaderNames(r))) {
				lastComment = i
			}
			continue
		}
		counts := d.countCells(r)
		if best < 0 && d.isIndexHeader(i) {
			return i
		}
		// A line such as "rate,100" may precede the header.
		if counts.typedWordCount == 0 && counts.typedValueCount > 0 && (r.usedWidth >= d.medianUsedWidth || best >= 0) {
			break
		}
		if counts.typedWordCount == 0 || d.isNarrow(r) {
			continue
		}
		// On a tie the first record is the header, unless its width or an empty line after it indicates a title.
		wordCount := min(counts.wordCount, d.width)
		isBelowTitle := best >= 0 && (r.isAfterEmpty || d.records[best].usedWidth > d.width && r.usedWidth <= d.width) && counts.valueCount == 0 && !isUnitRow(d.getCellTexts(r))
		if wordCount > bestWordCount || wordCount == bestWordCount && isBelowTitle {
			best, bestWordCount = i, wordCount
		}
	}
	// After a commented header, a first row with an unexpected word is still a data row.
	if best < 0 || lastComment >= 0 && d.countCells(d.records[best]).typedValueCount > 0 {
		return lastComment
	}
	return best
}

// findUntypedHeader is findHeader for a table without typed columns. A first record whose cells all recur in later rows is a data row.
func (d *headerDetector) findUntypedHeader() int {
	first := slices.IndexFunc(d.records, func(r record) bool { return !r.isComment && !d.isNarrow(r) })
	if first < 0 {
		return -1
	}
	names := d.getCellTexts(d.records[first])
	unrepeated := slices.Clone(names)
	for i, r := range d.records[first+1:] {
		row := d.getCellTexts(r)
		if i > 0 && d.width > 1 && slices.Equal(row, names) {
			continue
		}
		for c := range min(len(row), len(names)) {
			if row[c] == names[c] {
				unrepeated[c] = ""
			}
		}
	}
	if slices.ContainsFunc(unrepeated, func(name string) bool { return name != "" }) {
		return first
	}
	if first > 0 && d.records[first-1].isComment && len(d.getHeaderNames(d.records[first-1])) == d.width {
		return first - 1
	}
	return -1
}

// isIndexHeader reports whether record i is the header 0,1,2 that pandas writes for unnamed columns.
func (d *headerDetector) isIndexHeader(i int) bool {
	names := d.getCellTexts(d.records[i])
	hasIndex := names[0] == ""
	names = names[convertToInt(hasIndex):]
	for c, name := range names {
		if name != strconv.Itoa(c) {
			return false
		}
	}
	if i+1 == len(d.records) || len(names) < 2 {
		return false
	}
	next := d.getCellTexts(d.records[i+1])
	return hasIndex && next[0] == "0" || len(names) > 2 && strings.Contains(next[0], ".")
}

var commonUnits = strings.Fields("s ms us µs ns sec seconds min h m cm mm km rad deg ° °c degc % v mv a ma w n nm kg g hz rpm pa kpa bar db dbm - 1 bool")

// isUnitRow reports whether more than half of the non-empty cells look like units.
func isUnitRow(row []string) bool {
	unitCount, nonEmptyCount := 0, 0
	for _, cell := range row {
		if cell != "" {
			nonEmptyCount++
			unitCount += convertToInt(cell[0] == '[' || cell[0] == '(' || strings.Contains(cell, "/s") || slices.Contains(commonUnits, strings.ToLower(cell)))
		}
	}
	return 2*unitCount > nonEmptyCount
}

// isSubheading reports whether a record below the header contains units or descriptions: it has words, and no value, in typed columns.
func (d *headerDetector) isSubheading(r record) bool {
	counts := d.countCells(r)
	if r.isComment || r.width == 1 || counts.typedValueCount > 0 {
		return false
	}
	return counts.typedWordCount > 1 || (counts.typedWordCount == 1 || counts.wordCount == 0) && isUnitRow(d.getCellTexts(r))
}

func (s *sample) buildLayout() *layout {
	d := newHeaderDetector(s)
	l := &layout{separator: s.separator, dataOffset: s.records[0].start}
	firstRow := d.findHeader() + 1 // index of the first data row in s.records
	var names []string
	if firstRow == 0 {
		firstRow = max(0, slices.IndexFunc(s.records, func(r record) bool {
			return !r.isComment && (!d.isNarrow(r) || d.countCells(r).typedValueCount > 0)
		}))
	} else {
		header := s.records[firstRow-1]
		names = d.getHeaderNames(header)
		if firstRow < len(s.records) && d.isSubheading(s.records[firstRow]) && !slices.Equal(d.getCellTexts(s.records[firstRow]), names) {
			units := s.records[firstRow]
			problem := cells.Quote(string(bytes.TrimSpace(s.text[units.start:units.end]))) + " was taken for a row of units, and left out"
			l.warnings = append(l.warnings, runlog.ReadError{Line: units.line, Problem: problem, Hint: "the values are used as written"})
			l.units, firstRow = d.getCellTexts(units), firstRow+1
		}
		if !utf8.Valid(s.text[header.start:header.end]) {
			l.warnings = append(l.warnings, runlog.ReadError{Line: header.line, Problem: "the header is not UTF-8 text, so some of its letters are lost", Hint: "save the file as UTF-8"})
		}
	}
	const maxHeadingCount = 8
	for _, r := range s.records[max(0, firstRow-maxHeadingCount):firstRow] {
		l.headings = append(l.headings, s.getCellTexts(r)[:r.usedWidth])
	}
	if firstRow > 0 {
		l.dataOffset = s.records[firstRow-1].end
	}
	l.names = makeNamesUnique(d.resizeNames(names, s.records[firstRow:]))
	return l
}

// resizeNames pads or truncates names to the width of the table. Trailing separators add columns only if some row has cells there.
func (d *headerDetector) resizeNames(names []string, rows []record) []string {
	width, maxWidth := len(names), len(names)
	if names == nil {
		maxWidth = d.width
	}
	for width > 0 && names[width-1] == "" {
		width--
	}
	for _, r := range rows {
		if !r.isComment {
			width = max(width, min(r.usedWidth, maxWidth))
		}
	}
	if len(names) > 1 && names[0] == "" {
		names[0] = "index"
	}
	resized := make([]string, max(width, 1))
	copy(resized, names)
	return resized
}

// makeNamesUnique gives numbered names to the columns whose name is empty or a duplicate.
func makeNamesUnique(names []string) []string {
	isTaken, useCounts := make(map[string]bool, len(names)), make(map[string]int, len(names))
	for i, name := range names {
		names[i] = strings.ToValidUTF8(name, "\ufffd")
		isTaken[names[i]] = true
	}
	for i, name := range names {
		if name == "" {
			name = "col" + strconv.Itoa(i+1)
			useCounts[name] = max(useCounts[name], convertToInt(isTaken[name]))
		}
		unique := name
		for useCounts[name]++; useCounts[name] > 1; useCounts[name]++ {
			unique = name + "_" + strconv.Itoa(useCounts[name])
			if !isTaken[unique] {
				break
			}
		}
		names[i], isTaken[unique] = unique, true
	}
	return names
}
