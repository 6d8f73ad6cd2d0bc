package parquet_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/parquet"
)

func writeRows[Row any](t testing.TB, rows []Row, options ...pq.WriterOption) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := pq.Write(&file, rows, options...); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// writeColumn returns a file whose only column, x, has the type of node.
func writeColumn(t testing.TB, node pq.Node, values ...pq.Value) []byte {
	t.Helper()
	var file bytes.Buffer
	w := pq.NewWriter(&file, pq.NewSchema("test", pq.Group{"x": node}))
	for _, v := range values {
		if _, err := w.WriteRows([]pq.Row{{v.Level(0, 0, 0)}}); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func readTable(file []byte, opts runlog.ReadOptions) (*runlog.Table, error) {
	return parquet.Read(context.Background(), runlog.File{Path: "log.parquet", Data: bytes.NewReader(file), SizeBytes: int64(len(file))}, opts)
}

func mustReadTable(t testing.TB, file []byte, opts runlog.ReadOptions) *runlog.Table {
	t.Helper()
	table, err := readTable(file, opts)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func mustReadFile(t testing.TB, path string) []byte {
	t.Helper()
	b, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// assertColumns compares table with one expected line per column: "name kind: value,value".
func assertColumns(t *testing.T, table *runlog.Table, expected ...string) {
	t.Helper()
	var actual []string
	for _, c := range table.Columns {
		cells := make([]string, len(c.Storage))
		for i, v := range c.Storage {
			cells[i] = c.Format(v)
		}
		actual = append(actual, c.Field+" "+c.Kind.String()+": "+strings.Join(cells, ","))
	}
	if actualText, expectedText := strings.Join(actual, "\n"), strings.Join(expected, "\n"); actualText != expectedText {
		t.Errorf("actual\n%s\nexpected\n%s", actualText, expectedText)
	}
}

func assertReadError(t *testing.T, err error, expectedProblem string) {
	t.Helper()
	if e, ok := errors.AsType[*runlog.ReadError](err); !ok || e.Path == "" || e.Hint == "" || !strings.Contains(e.Problem, expectedProblem) {
		t.Errorf("expected a ReadError with a path, %q and a hint; actual %v", expectedProblem, err)
	}
}
