// Package csv reads CSV and TSV files into tables, including hand-edited files and spreadsheet exports.
//
// The separator, the header and each column's kind are inferred from the text. The table's Warnings list what was skipped or
// ambiguous. docs/tables.md describes the accepted syntax.
package csv

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/blocks"
	"github.com/debrief-workbench/debrief/runlog/internal/cells"
)

// Read reads a table on all cores. path is for error messages, and sizeHint is the length of r in bytes, or 0 if unknown. It uses
// opts.IsVerbatim and opts.Zone. A defect in the file is a [*runlog.ReadError].
func Read(ctx context.Context, r io.Reader, path string, sizeHint int64, opts runlog.ReadOptions) (*runlog.Table, error) {
	return blocks.ReadTable(ctx, r, path, sizeHint, opts, readSource)
}

func readSource(ctx context.Context, source *blocks.Source, opts runlog.ReadOptions) (*runlog.Table, error) {
	l, err := detectLayout(source)
	if err != nil {
		return nil, err
	}
	source.Skip(l.dataOffset)
	style := cells.Style{CanPointsGroup: l.separator != ',', PrefersDecimalComma: l.separator == ';' || l.separator == noSeparator}
	table := cells.NewTable(source.Path, source.SizeHint, style, opts)
	for _, w := range l.warnings {
		table.Warn(w.Line, w.Problem, w.Hint)
	}

	// An unterminated last line is parsed after all other rows, which are needed to detect whether it is truncated.
	var lastLine blocks.Block
	var lastParser *parser
	err = source.ReadBlocks(ctx, blocks.Format{
		MeasureRecords: l.separator.measureRecords,
		NewParser: func(batch *cells.Batch) func(blocks.Block) error {
			p := newParser(source.Path, l, batch)
			return func(block blocks.Block) error {
				if block.IsLast {
					completeBytes := l.separator.measureRecords(block.Text)
					lastParser, lastLine = p, blocks.Block{Text: bytes.Clone(block.Text[completeBytes:])}
					block.Text = block.Text[:completeBytes]
					lastLine.Line = block.Line + bytes.Count(block.Text, []byte("\n"))
				}
				return p.parseBlock(block)
			}
		},
	}, table)
	if err == nil && len(lastLine.Text) > 0 {
		err = lastParser.parseLastLine(lastLine, table)
	}
	if err != nil {
		return nil, err
	}
	result, err := table.Finish()
	if err != nil {
		return nil, err
	}
	for _, c := range result.Columns {
		if i := slices.Index(l.names, c.Field); i >= 0 && i < len(l.units) {
			c.Unit = strings.Trim(l.units[i], "[]() ")
		}
	}
	return result, nil
}
