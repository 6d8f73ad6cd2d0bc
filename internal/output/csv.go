package output

import (
	"bytes"
	"context"
	"encoding/csv"
	"io"
	"runtime"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// EscapeCell escapes text that a terminal would interpret as a control sequence or a spreadsheet as a formula.
func EscapeCell(text string) string {
	text = words.EscapeControlChars(text)
	if trimmed := strings.TrimSpace(text); len(trimmed) > 1 && strings.ContainsAny(trimmed[:1], "=+-@") {
		if _, err := strconv.ParseFloat(trimmed, 64); err != nil {
			return "'" + text
		}
	}
	return text
}

// WriteCSV writes table with a header row. It formats blocks of rows in parallel.
func WriteCSV(ctx context.Context, w io.Writer, table *runlog.Table) error {
	const cellsPerBlock = 50_000
	header, columns := make([]string, len(table.Columns)), make([]runlog.Column, len(table.Columns))
	for i, c := range table.Columns {
		header[i], columns[i] = EscapeCell(c.Field), *c
		columns[i].Labels, columns[i].Constants = parallel.Map(c.Labels, EscapeCell), nil
		for _, constant := range c.Constants {
			columns[i].Constants = append(columns[i].Constants, runlog.Constant{Value: constant.Value, Name: EscapeCell(constant.Name)})
		}
	}
	if err := csv.NewWriter(w).WriteAll([][]string{header}); err != nil {
		return err
	}
	blocks, rowsPerBlock := make([]bytes.Buffer, 2*runtime.GOMAXPROCS(0)), 1+cellsPerBlock/max(1, len(columns))
	for firstRow := 0; firstRow < table.RowCount && ctx.Err() == nil; firstRow += rowsPerBlock * len(blocks) {
		parallel.For(len(blocks), func(b int) {
			writer, record := csv.NewWriter(&blocks[b]), make([]string, len(columns))
			for row := firstRow + b*rowsPerBlock; row < min(table.RowCount, firstRow+(b+1)*rowsPerBlock); row++ {
				for i := range columns {
					record[i] = columns[i].Format(columns[i].At(row))
				}
				if len(record) == 1 && record[0] == "" {
					record[0] = "NA" // readers skip an empty line
				}
				writer.Write(record) // writing to a bytes.Buffer cannot fail
			}
			writer.Flush()
		})
		for b := range blocks {
			if _, err := blocks[b].WriteTo(w); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}
