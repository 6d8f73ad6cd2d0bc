package csv

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/blocks"
	"github.com/debrief-workbench/debrief/runlog/internal/cells"
)

// A parser converts the records after the header into rows.
type parser struct {
	splitter
	path    string
	layout  *layout
	batch   *cells.Batch
	columns []*cells.Column
}

func newParser(path string, l *layout, batch *cells.Batch) *parser {
	p := &parser{separator: l.separator, path: path, layout: l, batch: batch}
	for _, name := range l.names {
		p.columns = append(p.columns, batch.GetOrAddColumn(name))
	}
	return p
}

func (p *parser) parseBlock(block blocks.Block) error {
	for text, line := block.Text, block.Line; len(text) > 0; line += p.lineCount {
		record := text[:p.split(text)]
		text = text[len(record):]
		if p.quoteStatus != validQuotes {
			return newQuoteError(p.path, line)
		}
		if p.layout.isIgnorable(record, p.cells) || len(p.cells) != len(p.columns) && !p.repairWidth(record, line) {
			continue
		}
		if isTotalsRow(p.cells) {
			p.batch.ReportDefect(cells.SummaryRow, line, func() (string, string) { return "a row of totals was left out", "delete it to silence this" })
			continue
		}
		for i, cell := range p.cells {
			p.columns[i].Set(cell)
		}
		p.batch.EndRow(line)
		if len(p.cells) < len(p.columns) {
			if err := p.batch.CheckSize(len(block.Text), line); err != nil {
				return err
			}
		}
	}
	return nil
}

func newQuoteError(path string, line int) error {
	return &runlog.ReadError{Path: path, Line: line, Problem: "a quoted cell has no closing quote",
		Hint: `add the quote, or escape a literal quote as "" inside a quoted cell`}
}

// repairWidth handles a record whose cell count differs from the table's, and reports whether to keep it as a row.
func (p *parser) repairWidth(record []byte, line int) bool {
	width, cellCount := len(p.columns), len(p.cells)
	describe := func(outcome, hint string) func() (string, string) {
		return func() (string, string) {
			noun := "cells"
			if cellCount == 1 {
				noun = "cell"
			}
			return fmt.Sprintf("%s has %d %s where the table has %d%s", cells.Quote(string(bytes.TrimSpace(record))), cellCount, noun, width, outcome), hint
		}
	}
	switch {
	case measureUsedWidth(p.cells) > width:
		p.batch.ReportDefect(cells.InvalidRow, line, describe("", "name every column in the header, and put quotes around cells that hold the separator"))
		return false
	case cellCount > width:
		p.cells = p.cells[:width]
	case cellCount == 1:
		p.batch.ReportDefect(cells.NoteLine, line, describe(", and was left out", "start a note with #"))
		return false
	default:
		p.batch.ReportDefect(cells.ShortRow, line, describe(", so the rest were read as missing", "check that no cell was lost before them"))
	}
	return true
}

// parseLastLine adds a record that has no final line feed, unless it is truncated.
func (p *parser) parseLastLine(block blocks.Block, table *cells.Table) error {
	p.split(block.Text)
	width := len(p.columns)
	switch {
	case p.quoteStatus == unclosedQuote && bytes.IndexByte(block.Text, '\n') >= 0:
		return newQuoteError(p.path, block.Line)
	case p.quoteStatus == validQuotes && p.layout.isIgnorable(block.Text, p.cells):
		return nil
	case p.quoteStatus == unclosedQuote, len(p.cells) < width,
		len(p.cells) == width && bytes.HasSuffix(block.Text, p.cells[width-1]) && table.IsTruncatedLabel(p.layout.names[width-1], string(p.cells[width-1])):
		p.batch.ReportTruncatedRow(block.Line)
	default:
		if err := p.parseBlock(block); err != nil {
			return err
		}
	}
	fill, err := table.Append(p.batch, len(block.Text), true)
	if err == nil {
		fill()
	}
	return err
}

// measureUsedWidth returns the number of cells up to the last non-empty one.
func measureUsedWidth(record [][]byte) int {
	n := len(record)
	for n > 0 && len(bytes.TrimSpace(record[n-1])) == 0 {
		n--
	}
	return n
}

// isIgnorable reports whether a record is empty, a comment or a repeated heading.
func (l *layout) isIgnorable(text []byte, record [][]byte) bool {
	if isComment(text) && (len(record) != len(l.names) || text[0] == '#' && bytes.HasPrefix(text[1:], []byte(" "))) {
		return true
	}
	record = record[:measureUsedWidth(record)]
	for _, heading := range l.headings {
		if matchesHeading(record, heading) {
			return true
		}
	}
	return len(record) == 0
}

// isTotalsRow recognizes the row of sums that a spreadsheet adds below a table.
func isTotalsRow(record [][]byte) bool {
	switch string(record[0]) {
	case "Total", "TOTAL", "Totals", "Grand Total":
		return len(record) > 1 && !slices.ContainsFunc(record[1:], func(cell []byte) bool { return cells.Classify(cell) == cells.Word })
	}
	return false
}

// isComment reports whether line starts with a comment marker. A data row can too: #N/A, #ff0000.
func isComment(line []byte) bool {
	return bytes.HasPrefix(line, []byte("#")) || bytes.HasPrefix(line, []byte("//"))
}

func matchesHeading(record [][]byte, heading []string) bool {
	if len(record) != len(heading) {
		return false
	}
	for i, cell := range slices.Backward(record) {

		if i == 0 { // concatenated files have a byte-order mark here
			if rest, ok := bytes.CutPrefix(cell, []byte("\ufeff")); ok {
				cell = bytes.Trim(rest, `"`)
			}
		}
		if string(bytes.TrimSpace(cell)) != heading[i] {
			return false
		}
	}
	return true
}
