// Package jsonl reads JSON Lines files into tables, one row per object.
//
// Nested objects and arrays are flattened into columns such as pose.x and ranges[0], and values are typed like the cells of a CSV
// file. An array of objects and a sequence of multiline objects are also read as rows. docs/tables.md describes the accepted syntax.
package jsonl

import (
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
	framing, err := detectFraming(source)
	if err != nil {
		return nil, err
	}
	format := blocks.Format{MeasureRecords: measureObjects, NewParser: func(batch *cells.Batch) func(blocks.Block) error {
		return (&parser{path: source.Path, framing: framing, batch: batch}).parseBlock
	}}
	if framing == onePerLine {
		format.MeasureRecords = blocks.MeasureLines
	}
	table := cells.NewTable(source.Path, source.SizeHint, cells.Style{}, opts)
	if err := source.ReadBlocks(ctx, format, table); err != nil {
		return nil, err
	}
	result, err := table.Finish()
	switch {
	case err != nil:
		return nil, err
	case result.RowCount == 0:
		return nil, &runlog.ReadError{Path: source.Path, Problem: "the file contains no complete JSON object", Hint: jsonLinesHint}
	case result.RowCount == 1 && framing != arrayElements && isDocument(result, framing):
		return nil, newDocumentError(source.Path, result)
	}
	result.Columns = dropEmptyParents(result.Columns)
	return result, nil
}

const jsonLinesHint = `write one object on each line, such as {"t": 0.1, "action": "stop"}`

// isDocument reports whether the single row of t is a JSON document, with its records in arrays or with none, as opposed to a log of
// one step.
func isDocument(t *runlog.Table, framing framing) bool {
	const maxRowElements = 32
	elementCount, nestedCount := 0, 0
	for _, c := range t.Columns {
		if strings.Contains(c.Field, "[") {
			elementCount++
		}
		if strings.Contains(c.Field, "].") || strings.Contains(c.Field, "][") {
			nestedCount++
		}
	}
	return framing == multiline || elementCount > maxRowElements && (elementCount == len(t.Columns) || nestedCount > maxRowElements)
}

func newDocumentError(path string, t *runlog.Table) error {
	err := &runlog.ReadError{Path: path, Problem: "this is one JSON document, not JSON Lines with a row for each step", Hint: jsonLinesHint}
	for _, c := range t.Columns {
		if array, rest, ok := strings.Cut(c.Field, "["); ok && strings.HasPrefix(rest, "0].") {
			err.Hint = "if its rows are in " + cells.Quote(array) + ", extract them with jq -c '." + array + "[]'"
			break
		}
	}
	return err
}

// dropEmptyParents removes the empty column pose that "pose": null creates if other rows have pose.x.
func dropEmptyParents(columns []*runlog.Column) []*runlog.Column {
	parents := map[string]bool{}
	for _, c := range columns {
		for i, r := range c.Field {
			if r == '.' || r == '[' {
				parents[c.Field[:i]] = true
			}
		}
	}
	return slices.DeleteFunc(columns, func(c *runlog.Column) bool { return parents[c.Field] && c.ComputeExtent().Count == 0 })
}
