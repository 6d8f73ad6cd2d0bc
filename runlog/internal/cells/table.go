package cells

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/debrief-workbench/debrief/runlog"
)

const MaxColumns = 100_000

// A table may have baseCellLimit cells, or maxCellsPerByte for each byte of its text. Only an extremely sparse table exceeds both.
const baseCellLimit, maxCellsPerByte = 1 << 24, 8

// Style is the number syntax that a file's format implies.
type Style struct {
	CanPointsGroup      bool // 1.234 may mean 1234
	PrefersDecimalComma bool // 1,234 is a fraction, unless other cells contradict that
}

// A Table joins batches into columns.
type Table struct {
	path     string
	sizeHint int64
	style    Style
	zone     *time.Location

	verbatimMu   sync.Mutex
	verbatimFunc func(string) bool

	rowCount      int
	textBytes     int64
	lines         lineIndex
	columns       []*tableColumn
	columnsByName map[string]*tableColumn
	defects       defectTable
	warnings      []string
}

// NewTable returns an empty table for a file of about sizeHint bytes, or 0 if that is unknown.
func NewTable(path string, sizeHint int64, style Style, opts runlog.ReadOptions) *Table {
	return &Table{
		path: path, sizeHint: sizeHint, style: style,
		zone: cmp.Or(opts.Zone, time.UTC), verbatimFunc: opts.IsVerbatim,
		columnsByName: map[string]*tableColumn{},
	}
}

// isVerbatim serializes the calls to the caller's function.
func (t *Table) isVerbatim(name string) bool {
	t.verbatimMu.Lock()
	defer t.verbatimMu.Unlock()
	return t.verbatimFunc != nil && t.verbatimFunc(name)
}

type tableColumn struct {
	name       string
	isVerbatim bool
	// Segments are never reallocated, so batches can fill them while others are added. With an accurate size hint there is only one.
	segments [][]float64
	rowCount int
	tags     []tag
	dictionary
}

// extend appends n cells and returns them. A new segment has a capacity of at least expectedRowCount.
func (c *tableColumn) extend(n, expectedRowCount int) []float64 {
	last := len(c.segments) - 1
	if last < 0 || cap(c.segments[last])-len(c.segments[last]) < n {
		c.segments = append(c.segments, make([]float64, 0, max(n, expectedRowCount)))
		last++
	}
	used := len(c.segments[last])
	c.segments[last] = c.segments[last][:used+n]
	c.rowCount += n
	return c.segments[last][used:]
}

// estimateRemainingRows extrapolates from the text read so far and the size hint.
func (t *Table) estimateRemainingRows() int {
	const maxReservedCells = 1 << 28 // in case the hint is far too large
	if t.textBytes >= t.sizeHint {
		return t.rowCount / 4
	}
	remainingRows := float64(t.rowCount) * float64(t.sizeHint-t.textBytes) / float64(max(t.textBytes, 1))
	// Unused capacity is never written, so it costs address space but no resident memory.
	return int(min(1.1*remainingRows, float64(maxReservedCells/max(len(t.columns), 1))))
}

func (t *Table) checkSize(rowCount, columnCount int, textBytes int64, line int) error {
	const hint = "log variable data as values, not as column names, or write each record type to a separate file"
	if columnCount > MaxColumns {
		return &runlog.ReadError{Path: t.path, Line: line, Problem: fmt.Sprintf("the table has more than %d columns", MaxColumns), Hint: hint}
	}
	if int64(rowCount)*int64(columnCount) > max(baseCellLimit, maxCellsPerByte*textBytes) {
		return &runlog.ReadError{Path: t.path, Line: line, Problem: fmt.Sprintf("the table is too sparse: %d columns at this line, nearly all empty in each row", columnCount), Hint: hint}
	}
	return nil
}

// Append adds the rows of a batch that was parsed from textBytes bytes. Calls must be sequential and in file order. Most of the work
// is deferred to fill, which may run concurrently with later calls and leaves the batch empty.
func (t *Table) Append(b *Batch, textBytes int, isLast bool) (fill func(), err error) {
	for _, c := range b.columns {
		if c.tableColumn == nil {
			c.tableColumn = t.getOrAddColumn(c)
		}
	}
	firstRow := t.rowCount
	for _, jump := range b.lines {
		t.lines.addRow(firstRow+jump.row, jump.line)
	}
	t.rowCount += b.rowCount
	t.textBytes += int64(textBytes)
	t.defects.merge(&b.defects)
	if b.rowCount > 0 {
		if err := t.checkSize(t.rowCount, len(t.columns), t.textBytes, t.lines.findLine(t.rowCount-1)); err != nil {
			return nil, err
		}
	}
	expectedRowCount := 0
	if !isLast {
		expectedRowCount = t.estimateRemainingRows()
	}
	transfers := make([]transfer, len(b.columns))
	for i, c := range b.columns {
		transfers[i] = c.tableColumn.prepareTransfer(c, firstRow, t.rowCount, expectedRowCount)
	}
	return func() {
		for i, c := range b.columns {
			transfers[i].copyCells(c)
			c.reset()
		}
		b.rowCount, b.lines, b.defects = 0, b.lines[:0], defectTable{}
	}, nil
}

func (t *Table) getOrAddColumn(c *Column) *tableColumn {
	column := t.columnsByName[c.name]
	if column == nil {
		column = &tableColumn{name: c.name, isVerbatim: c.isVerbatim}
		t.columnsByName[c.name] = column
		t.columns = append(t.columns, column)
	}
	return column
}

// A transfer copies a batch's cells to their rows in the table's column.
type transfer struct {
	destination []float64
	gapRowCount int       // preceding rows in which the column was absent
	tokenCells  []float64 // the table column's cell for each of the batch's tokens
}

func (c *tableColumn) prepareTransfer(part *Column, firstRow, endRow, expectedRowCount int) transfer {
	tr := transfer{gapRowCount: firstRow - c.rowCount, tokenCells: make([]float64, len(part.tokens))}
	tr.destination = c.extend(endRow-c.rowCount, endRow-c.rowCount+expectedRowCount)
	for i, tok := range part.tokens {
		index, ok := c.indexes[tok.text]
		if !ok {
			index = c.addToken(tok)
		}
		tr.tokenCells[i] = encodeTokenIndex(index)
	}
	if len(part.tags) > 0 {
		c.tags = append(append(c.tags, make([]tag, firstRow-len(c.tags))...), part.tags...)
	}
	return tr
}

func (tr transfer) copyCells(part *Column) {
	runlog.FillMissing(tr.destination[:tr.gapRowCount])
	replaceTokens(tr.destination[tr.gapRowCount:], part.values, tr.tokenCells)
	runlog.FillMissing(tr.destination[tr.gapRowCount+len(part.values):])
}

// IsTruncatedLabel reports whether text is a new value in a column of repeating tokens, and a prefix of one of them that ends within a
// word.
func (t *Table) IsTruncatedLabel(column, text string) bool {
	c := t.columnsByName[column]
	if c == nil || text == "" || !isLetter(text[len(text)-1]) || len(c.tokens) >= t.rowCount {
		return false
	}
	_, ok := c.indexes[text]
	return !ok && slices.ContainsFunc(c.tokens, func(tok token) bool {
		return strings.HasPrefix(tok.text, text) && isLetter(tok.text[len(text)])
	})
}
