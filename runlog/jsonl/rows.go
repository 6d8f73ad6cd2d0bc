package jsonl

import (
	"bytes"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/blocks"
	"github.com/debrief-workbench/debrief/runlog/internal/cells"
	"github.com/debrief-workbench/debrief/runlog/internal/jsonrow"
)

type parser struct {
	path       string
	framing    framing
	batch      *cells.Batch
	scanner    jsonrow.Scanner
	columns    []*cells.Column // indexed by Leaf.PathID
	blockBytes int
}

func (p *parser) parseBlock(block blocks.Block) error {
	p.blockBytes = len(block.Text)
	if p.framing != onePerLine {
		return p.parseObjects(block)
	}
	for text, line := block.Text, block.Line; len(text) > 0; line++ {
		lineText, rest, hasLineFeed := bytes.Cut(text, []byte("\n"))
		if err := p.parseObjects(blocks.Block{Text: lineText, Line: line, IsLast: !hasLineFeed}); err != nil {
			return err
		}
		text = rest
	}
	return nil
}

// parseObjects parses a line or a block. With onePerLine framing a malformed object invalidates only its line; with any other it is an
// error, because the start of the next object is unknown.
func (p *parser) parseObjects(block blocks.Block) error {
	line, countedBytes := block.Line, 0
	findLine := func(offset int) int {
		if p.framing != onePerLine {
			line += bytes.Count(block.Text[countedBytes:offset], []byte("\n"))
			countedBytes = offset
		}
		return line
	}
	for offset := 0; ; {
		offset = len(block.Text) - len(p.skipDelimiters(block.Text[offset:]))
		if offset == len(block.Text) {
			return nil
		}
		leaves, n, scanErr := p.scanObject(block.Text[offset:])
		switch {
		case scanErr == nil:
			if err := p.addRow(leaves, findLine(offset)); err != nil {
				return err
			}
			offset += n
			continue
		case scanErr.ExceedsLimit:
			return &runlog.ReadError{Path: p.path, Line: findLine(offset + scanErr.Offset), Problem: scanErr.Problem,
				Hint: "write one small object for each step, without images, maps or keys that are data"}
		case scanErr.IsTruncated && block.IsLast:
			p.batch.ReportTruncatedRow(findLine(offset))
		case p.framing == onePerLine:
			p.batch.ReportDefect(cells.InvalidRow, line, func() (string, string) { return scanErr.Problem, jsonLinesHint })
		default:
			return &runlog.ReadError{Path: p.path, Line: findLine(offset + scanErr.Offset), Problem: scanErr.Problem, Hint: jsonLinesHint}
		}
		return nil
	}
}

// skipDelimiters skips the whitespace, comments, commas and array brackets between objects.
func (p *parser) skipDelimiters(text []byte) []byte {
	for len(text) > 0 && text[0] != '{' {
		rest := bytes.TrimLeft(skipComments(text), ",")
		if p.framing == arrayElements {
			rest = bytes.TrimLeft(rest, "[]")
		}
		if len(rest) == len(text) {
			break
		}
		text = rest
	}
	return text
}

func (p *parser) scanObject(text []byte) ([]jsonrow.Leaf, int, *jsonrow.Error) {
	if text[0] != '{' {
		return nil, 0, &jsonrow.Error{Problem: jsonrow.QuoteExcerpt(text) + " is not a JSON object with named fields"}
	}
	return p.scanner.Scan(text)
}

func (p *parser) addRow(leaves []jsonrow.Leaf, line int) error {
	for i := range leaves {
		leaf := &leaves[i]
		for len(p.columns) <= leaf.PathID {
			p.columns = append(p.columns, nil)
		}
		column := p.columns[leaf.PathID]
		if column == nil {
			column = p.batch.GetOrAddColumn(p.scanner.GetPathName(leaf.PathID))
			p.columns[leaf.PathID] = column
			if err := p.batch.CheckSize(p.blockBytes, line); err != nil {
				return err
			}
		}
		if leaf.Type != jsonrow.Null {
			column.Set(leaf.Text)
		}
	}
	p.batch.EndRow(line)
	return p.batch.CheckSize(p.blockBytes, line)
}
