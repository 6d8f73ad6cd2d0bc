package parquet_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/parquet"
)

func writeTable(t testing.TB, table *runlog.Table) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := parquet.Write(&file, table); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// makeStepTable returns a table like those that the convert command writes.
func makeStepTable(rowCount int) *runlog.Table {
	random := rand.New(rand.NewPCG(1, 2))
	table := &runlog.Table{RowCount: rowCount}
	addColumn := func(c runlog.Column, getValue func(row int) float64) {
		for row := range rowCount {
			c.Storage = append(c.Storage, getValue(row))
		}
		table.Columns = append(table.Columns, &c)
	}
	addColumn(runlog.Column{Field: "t", Kind: runlog.Date}, func(row int) float64 { return 1.7e9 + float64(row)/8 })
	addColumn(runlog.Column{Field: "action", Kind: runlog.Category, Labels: []string{"wait", "go"}}, func(row int) float64 { return float64(row / 7 % 2) })
	addColumn(runlog.Column{Field: "docked", Kind: runlog.Bool}, func(row int) float64 { return []float64{0, 1, runlog.Missing()}[row%3] })
	for i := range 5 {
		addColumn(runlog.Column{Field: fmt.Sprintf("scan.ranges[%d]", i)}, func(int) float64 { return random.Float64() })
	}
	return table
}

func drawColumn(t *rapid.T, field string, rowCount int) *runlog.Column {
	c := &runlog.Column{Field: field, Kind: runlog.Kind(rapid.IntRange(0, 4).Draw(t, "kind")), IsDerived: rapid.Bool().Draw(t, "derived")}
	if c.Kind == runlog.Number && rapid.Bool().Draw(t, "named") {
		c.Constants = []runlog.Constant{{Value: 5, Name: "return"}}
	}
	for range rowCount {
		v := runlog.Missing()
		switch {
		case rapid.IntRange(0, 3).Draw(t, "missing") == 0:
		case c.Kind == runlog.Number:
			v = rapid.OneOf(rapid.Float64(), rapid.Just(math.Inf(1))).Draw(t, "number")
		case c.Kind == runlog.Bool:
			v = float64(rapid.IntRange(0, 1).Draw(t, "flag"))
		case c.Kind == runlog.Date:
			v = float64(rapid.Int64Range(-2e15, 2e15).Draw(t, "microseconds")) / 1e6
		default:
			label := rapid.StringN(0, 2, -1).Draw(t, "label")
			if !slices.Contains(c.Labels, label) {
				c.Labels = append(c.Labels, label)
			}
			v, _ = c.LookupCode(label)
		}
		c.Storage = append(c.Storage, v)
	}
	return c
}

func TestWriteRoundTrip(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		expected := &runlog.Table{RowCount: rapid.IntRange(0, 30).Draw(rt, "rows")}
		for _, field := range rapid.SliceOfNDistinct(rapid.StringMatching(`[a-z.\[\]0 ,"é]{1,6}`), 1, 6, rapid.ID).Draw(rt, "fields") {
			expected.Columns = append(expected.Columns, drawColumn(rt, field, expected.RowCount))
		}
		actual := mustReadTable(t, writeTable(t, expected), runlog.ReadOptions{})
		if diff := cmp.Diff(expected, actual, cmpopts.EquateNaNs(), cmpopts.EquateEmpty()); diff != "" {
			rt.Fatal(diff)
		}
	})
}

func TestSeveralRowGroupsOnAnyNumberOfCores(t *testing.T) {
	if testing.Short() {
		t.Skip("writes 140,000 rows")
	}
	expected := makeStepTable(140_000)
	file := writeTable(t, expected)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, coreCount := range []int{1, 4} {
		runtime.GOMAXPROCS(coreCount)
		for i, c := range mustReadTable(t, file, runlog.ReadOptions{}).Columns {
			if slices.Compare(c.Storage, expected.Columns[i].Storage) != 0 {
				t.Errorf("%s differs on %d cores", c.Field, coreCount)
			}
		}
	}
}

func TestWriteRejectsInvalidTables(t *testing.T) {
	for name, table := range map[string]*runlog.Table{
		"no columns":     {},
		"duplicate name": {Columns: []*runlog.Column{{Field: "a"}, {Field: "a"}}},
		"no values":      {RowCount: 1, Columns: []*runlog.Column{{Field: "a"}}},
	} {
		if parquet.Write(io.Discard, table) == nil {
			t.Errorf("%s: expected an error", name)
		}
	}
}

func TestWriteReportsIOError(t *testing.T) {
	_, closedPipe := io.Pipe()
	closedPipe.Close()
	if parquet.Write(closedPipe, makeStepTable(10)) == nil {
		t.Error("expected an error")
	}
}

func BenchmarkWrite(b *testing.B) {
	table := makeStepTable(500_000)
	for b.Loop() {
		if err := parquet.Write(io.Discard, table); err != nil {
			b.Fatal(err)
		}
	}
}
