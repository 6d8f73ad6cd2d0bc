// Package tabletest provides test helpers for the table readers.
package tabletest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/blocks"
)

// FormatColumns formats columns as "x number: 1|2|; mode category: a|b|a".
func FormatColumns(columns []*runlog.Column) string {
	var formatted []string
	for _, c := range columns {
		cells := make([]string, len(c.Storage))
		for i, v := range c.Storage {
			cells[i] = c.Format(v)
		}
		formatted = append(formatted, fmt.Sprintf("%s %s: %s", c.Field, c.Kind, strings.Join(cells, "|")))
	}
	return strings.Join(formatted, "; ")
}

// A Reader tests the read function of one format.
type Reader blocks.ReadFunc

// T is the subset of methods common to testing.T and rapid.T.
type T interface {
	Helper()
	Fatal(args ...any)
}

// Read reads text as the file "log". It fails the test if the result is malformed, or depends on the block size or the size hint.
func (read Reader) Read(t T, text string, opts runlog.ReadOptions) (*runlog.Table, error) {
	t.Helper()
	readInBlocks := func(blockBytes int, sizeHint int64) (*runlog.Table, error) {
		return blocks.ReadTable(context.Background(), strings.NewReader(text), "log", sizeHint, opts,
			func(ctx context.Context, source *blocks.Source, opts runlog.ReadOptions) (*runlog.Table, error) {
				source.BlockBytes = blockBytes
				return read(ctx, source, opts)
			})
	}
	table, err := readInBlocks(1<<20, int64(len(text)))
	if readErr, ok := errors.AsType[*runlog.ReadError](err); err != nil && (!ok || readErr.Hint == "") {
		t.Fatal("expected a ReadError with a hint, actual: ", err)
	}
	for i, blockBytes := range []int{1 + len(text)/1000, 61 + len(text)/10} {
		if diff := cmp.Diff(formatResult(table, err), formatResult(readInBlocks(blockBytes, int64(i*len(text)/3)))); diff != "" {
			t.Fatal("result differs with BlockBytes = ", blockBytes, ":\n", diff)
		}
	}
	for i := 0; err == nil && i < len(table.Columns); i++ {
		if c := table.Columns[i]; len(c.Storage) != table.RowCount {
			t.Fatal(c.Field, " has ", len(c.Storage), " values for ", table.RowCount, " rows")
		}
	}
	return table, err
}

func formatResult(table *runlog.Table, err error) []string {
	if err != nil {
		return []string{err.Error()}
	}
	lines := append([]string{FormatColumns(table.Columns)}, table.Warnings...)
	for _, c := range table.Columns {
		lines = append(lines, c.Labels...)
	}
	return lines
}

// A Case is a file's text and the expected result of reading it.
type Case struct {
	Name, Text string
	Expected   string // output of FormatColumns; empty if the file is rejected
	Message    string // substring of the error or the warnings; empty if none is expected
}

func (read Reader) RunCases(t *testing.T, cases []Case) {
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			var actual, message string
			if table, err := read.Read(t, c.Text, runlog.ReadOptions{}); err != nil {
				message = err.Error()
			} else {
				actual, message = FormatColumns(table.Columns), strings.Join(table.Warnings, "\n")
			}
			if actual != c.Expected {
				t.Errorf("actual   %s\nexpected %s", actual, c.Expected)
			}
			if !strings.Contains(message, c.Message) || c.Message == "" && message != "" {
				t.Errorf("actual message %q, expected %q", message, c.Message)
			}
		})
	}
}

// EncodeUTF16 encodes ASCII text as UTF-16LE with a byte-order mark, as Windows does.
func EncodeUTF16(text string) string {
	return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"
}
