package parquet_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
	"pgregory.net/rapid"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/parquet"
)

func TestSniffDistinguishesText(t *testing.T) {
	for head, expected := range map[string]bool{
		string(writeRows(t, nestedRows)): true, string(writeRows(t, nestedRows[:0])): true, "PAR1": true, "PARE\x20\x00\x00\x00": true,
		"PAR1,PAR2\n": false, "PAR1\n1\n": false, "PARENT,CHILD\n": false, "": false,
	} {
		if parquet.Sniff([]byte(head)) != expected {
			t.Errorf("Sniff(%.12q): expected %v", head, expected)
		}
	}
}

// float16Type is a type that the library reads but has no constructor for.
type float16Type struct{ pq.Type }

func (float16Type) LogicalType() *format.LogicalType {
	return &format.LogicalType{Value: &format.Float16Type{}}
}

func TestReadTypes(t *testing.T) {
	float16 := pq.Leaf(float16Type{pq.FixedLenByteArrayType(2)})
	makeFixedValue := func(b ...byte) pq.Value { return pq.FixedLenByteArrayValue(b) }
	for _, c := range []struct {
		node     pq.Node
		value    pq.Value
		expected string
	}{
		{pq.Leaf(pq.BooleanType), pq.BooleanValue(true), "boolean: true"},
		{pq.Int(8), pq.Int32Value(-3), "number: -3"},
		{pq.Leaf(pq.Int64Type), pq.Int64Value(-1 << 40), "number: -1099511627776"},
		{pq.Uint(32), pq.Int32Value(-1), "number: 4294967295"},
		{pq.Uint(64), pq.Int64Value(math.MinInt64), "number: 9223372036854776000"},
		{pq.Leaf(pq.FloatType), pq.FloatValue(0.1), "number: 0.10000000149011612"},
		{pq.Leaf(pq.DoubleType), pq.DoubleValue(math.Inf(-1)), "number: -inf"},
		{float16, makeFixedValue(0x00, 0xc1), "number: -2.5"},
		{float16, makeFixedValue(0x00, 0x02), "number: 0.000030517578125"},
		{float16, makeFixedValue(0x00, 0x7c), "number: inf"},
		{float16, makeFixedValue(0x01, 0x7c), "number: "},
		{pq.Decimal(2, 9, pq.Int32Type), pq.Int32Value(-1234), "number: -12.34"},
		{pq.Decimal(1, 6, pq.FixedLenByteArrayType(3)), makeFixedValue(0xff, 0xfe, 0xff), "number: -25.7"},
		{pq.Date(), pq.Int32Value(19_723), "date: 2024-01-01T00:00:00Z"},
		{pq.Time(pq.Millisecond), pq.Int32Value(1500), "number: 1.5"},
		{pq.Timestamp(pq.Millisecond), pq.Int64Value(-500), "date: 1969-12-31T23:59:59.5Z"},
		{pq.Timestamp(pq.Nanosecond), pq.Int64Value(1_704_067_200_123_456_000), "date: 2024-01-01T00:00:00.123456Z"},
		{pq.Leaf(pq.Int96Type), pq.Int96Value(deprecated.Int96{2e9, 0, 2_440_589}), "date: 1970-01-02T00:00:02Z"},
		{pq.String(), pq.ValueOf("dock"), "category: dock"},
		{pq.String(), pq.ValueOf("two\nlines"), "text: two\nlines"},
		{pq.Enum(), pq.ValueOf("idle"), "category: idle"},
		{pq.UUID(), makeFixedValue(bytes.Repeat([]byte{0xab}, 16)...), "category: abababab-abab-abab-abab-abababababab"},
	} {
		for _, node := range []pq.Node{c.node, pq.Encoded(c.node, &pq.RLEDictionary)} {
			assertColumns(t, mustReadTable(t, writeColumn(t, node, c.value), runlog.ReadOptions{Depth: runlog.DepthCounts}), "x "+c.expected)
		}
	}
}

func TestZoneAppliesOnlyToLocalTimestamps(t *testing.T) {
	opts := runlog.ReadOptions{Zone: time.FixedZone("east", 3600)}
	noon := pq.Int64Value(12 * 3600 * 1000)
	assertColumns(t, mustReadTable(t, writeColumn(t, pq.TimestampAdjusted(pq.Millisecond, false), noon), opts), "x date: 1970-01-01T11:00:00Z")
	assertColumns(t, mustReadTable(t, writeColumn(t, pq.TimestampAdjusted(pq.Millisecond, true), noon), opts), "x date: 1970-01-01T12:00:00Z")
}

func TestVerbatimColumnsAreCategories(t *testing.T) {
	type row struct {
		ID    int64   `parquet:"id"`
		Trial float64 `parquet:"trial"`
		Note  string  `parquet:"note"`
		X     int32   `parquet:"x"`
	}
	file := writeRows(t, []row{{1<<60 + 1, 7, "a\nb", 1}, {1 << 60, math.NaN(), "", 2}})
	assertColumns(t, mustReadTable(t, file, runlog.ReadOptions{IsVerbatim: func(name string) bool { return name != "x" }}),
		"id category: 1152921504606846977,1152921504606846976", "trial category: 7,", "note category: a\nb,", "x number: 1,2")
}

type point struct {
	X    *int32 `parquet:"x,optional"`
	Name string `parquet:"name,dict"`
}

type nestedRow struct {
	Time        float32          `parquet:"timestamp"`
	Home        *point           `parquet:"home,optional"`
	Conflicting int32            `parquet:"home.x"`
	Path        []point          `parquet:"path,list"`
	Legacy      []int32          `parquet:"legacy"`
	Tags        map[string]int32 `parquet:"tags"`
	Image       []byte           `parquet:"image"`
}

var nestedRows = []nestedRow{
	{0, &point{new(int32(1)), "dock"}, 8, []point{{nil, "a"}, {new(int32(2)), "b"}}, []int32{5}, map[string]int32{"k": 3}, []byte{0xff}},
	{1.0 / 30, nil, 9, nil, []int32{6, 7}, nil, nil},
}

func TestNestingIsFlattened(t *testing.T) {
	for _, codec := range []compress.Codec{&pq.Uncompressed, &pq.Snappy, &pq.Gzip, &pq.Brotli, &pq.Zstd, &pq.Lz4Raw} {
		for version := 1; version <= 2; version++ {
			table := mustReadTable(t, writeRows(t, nestedRows, pq.Compression(codec), pq.DataPageVersion(version)), runlog.ReadOptions{})
			assertColumns(t, table, "timestamp number: 0,0.033333335", "home.x number: 1,", "home.name category: dock,", "home.x_2 number: 8,9",
				"path[1].x number: 2,", "path[0].name category: a,", "path[1].name category: b,",
				"legacy[0] number: 5,6", "legacy[1] number: ,7", "tags[0].key category: k,", "tags[0].value number: 3,")
			if len(table.Warnings) != 1 || !strings.HasPrefix(table.Warnings[0], "log.parquet: skipped binary data in image;") {
				t.Errorf("actual warnings %q, expected one about the image column", table.Warnings)
			}
		}
	}
}

func TestRaggedListsAcrossPagesAndGroups(t *testing.T) {
	type row struct {
		Grid [][]int32 `parquet:"g,list"`
	}
	rapid.Check(t, func(rt *rapid.T) {
		grids := rapid.SliceOfN(rapid.SliceOfN(rapid.SliceOfN(rapid.Int32(), 0, 4), 0, 3), 0, 150).Draw(rt, "grids")
		var rows []row
		expected := map[string]float64{}
		for r, grid := range grids {
			rows = append(rows, row{grid})
			for i, inner := range grid {
				for j, v := range inner {
					expected[fmt.Sprintf("%d g[%d][%d]", r, i, j)] = float64(v)
				}
			}
		}
		table := mustReadTable(t, writeRows(t, rows, pq.PageBufferSize(64), pq.MaxRowsPerRowGroup(rapid.Int64Range(3, 100).Draw(rt, "group"))), runlog.ReadOptions{})
		for _, c := range table.Columns {
			for r, v := range c.Storage {
				cell := fmt.Sprint(r, " ", c.Field)
				if w, ok := expected[cell]; ok == runlog.IsMissing(v) || ok && v != w {
					rt.Fatalf("%s: actual %v, expected %v (present: %t)", cell, v, w, ok)
				}
				delete(expected, cell)
			}
		}
		if len(expected) > 0 || table.RowCount != len(rows) {
			rt.Fatalf("actual row count %d, expected %d; absent values %v", table.RowCount, len(rows), expected)
		}
	})
}

func TestVeryLongListsAreSkipped(t *testing.T) {
	type row struct {
		ID    int32   `parquet:"id"`
		Cloud []int32 `parquet:"cloud,list"`
	}
	for _, rowCount := range []int{1, 3} {
		table := mustReadTable(t, writeRows(t, append(make([]row, rowCount-1), row{Cloud: make([]int32, 5000)})), runlog.ReadOptions{})
		if len(table.Columns) != 1 || !slices.ContainsFunc(table.Warnings, func(w string) bool { return strings.Contains(w, "long lists in cloud") }) {
			t.Errorf("actual %d columns and warnings %q, expected 1 column and a warning about cloud", len(table.Columns), table.Warnings)
		}
	}
}

func TestReadCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	file := writeRows(t, nestedRows)
	if _, err := parquet.Read(ctx, runlog.File{Data: bytes.NewReader(file), SizeBytes: int64(len(file))}, runlog.ReadOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("actual error %v, expected %v", err, context.Canceled)
	}
}

func BenchmarkRead(b *testing.B) {
	frames := make([]frame, 100_000)
	for i := range frames {
		frames[i] = frame{Action: slices.Repeat([]float32{float32(i) / 7}, 14), State: slices.Repeat([]float32{float32(i) / 9}, 14)}
	}
	for name, file := range map[string][]byte{"Flat": writeTable(b, makeStepTable(500_000)), "Lists": writeRows(b, frames, pq.Compression(&pq.Snappy))} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(file)))
			cellCount := 0
			for b.Loop() {
				table := mustReadTable(b, file, runlog.ReadOptions{})
				cellCount += table.RowCount * len(table.Columns)
			}
			b.ReportMetric(float64(cellCount)/b.Elapsed().Seconds(), "cells/s")
		})
	}
}
