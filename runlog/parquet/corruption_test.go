package parquet_test

import (
	"bytes"
	"encoding/binary"
	"runtime"
	"slices"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/debrief-workbench/debrief/runlog"
)

func TestReadRejectsIncompleteFiles(t *testing.T) {
	file := writeRows(t, nestedRows)
	for expected, invalid := range map[string][]byte{
		"no footer":         file[:len(file)/2],
		"was cut off":       file[:4],
		"not a Parquet":     nil,
		"encrypted":         []byte("PARE........PARE"),
		"footer is corrupt": slices.Concat(file[:len(file)-8], []byte("\xff\xff\xff\x7fPAR1")),
	} {
		_, err := readTable(invalid, runlog.ReadOptions{})
		assertReadError(t, err, expected)
	}
}

// editFooter returns file with a new footer, in which edit has modified the first row group.
func editFooter(t *testing.T, file []byte, edit func(*format.RowGroup, *format.ColumnMetaData)) []byte {
	opened, err := pq.OpenFile(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	group := &opened.Metadata().RowGroups[0]
	edit(group, &group.Columns[0].MetaData)
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), opened.Metadata())
	if err != nil {
		t.Fatal(err)
	}
	return slices.Concat(file, footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte("PAR1"))
}

func TestReadRejectsInconsistentCounts(t *testing.T) {
	file := writeColumn(t, pq.Int(32), pq.Int32Value(1))
	for expected, edit := range map[string]func(*format.RowGroup, *format.ColumnMetaData){
		"1099511627776 rows":   func(g *format.RowGroup, _ *format.ColumnMetaData) { g.NumRows = 1 << 40 },
		"1099511627776 values": func(_ *format.RowGroup, c *format.ColumnMetaData) { c.NumValues = 1 << 40 },
		"1 values for 9":       func(g *format.RowGroup, _ *format.ColumnMetaData) { g.NumRows = 9 },
		"pages contain 1":      func(g *format.RowGroup, c *format.ColumnMetaData) { g.NumRows, c.NumValues = 1e7, 1e7 },
		"outside the file":     func(_ *format.RowGroup, c *format.ColumnMetaData) { c.TotalCompressedSize = 1 << 40 },
		"invalid size":         func(_ *format.RowGroup, c *format.ColumnMetaData) { c.TotalCompressedSize-- },
	} {
		_, err := readTable(editFooter(t, file, edit), runlog.ReadOptions{})
		assertReadError(t, err, expected)
	}
}

// checkCorruptFile requires that reading file gives an error or a consistent table, and allocates at most 512 MiB.
func checkCorruptFile(t *testing.T, file []byte) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	table, err := readTable(file, runlog.ReadOptions{})
	runtime.ReadMemStats(&after)
	if allocatedBytes := after.TotalAlloc - before.TotalAlloc; allocatedBytes > 1<<29 {
		t.Errorf("allocated %d bytes for a file of %d", allocatedBytes, len(file))
	}
	if err != nil {
		assertReadError(t, err, "")
		return
	}
	for _, c := range table.Columns {
		if len(c.Storage) != table.RowCount {
			t.Fatalf("%s has %d values for %d rows", c.Field, len(c.Storage), table.RowCount)
		}
		if c.Kind.HasLabels() && c.ComputeExtent().Max >= float64(len(c.Labels)) {
			t.Fatalf("%s has a value with no label", c.Field)
		}
	}
}

func TestReadToleratesHugeLengthAtAnyOffset(t *testing.T) {
	file := writeRows(t, []point{{new(int32(1)), "dock"}, {nil, "door"}}, pq.Compression(&pq.Snappy), pq.DataPageVersion(1))
	for offset := range file {
		corrupt := slices.Clone(file)
		copy(corrupt[offset:], "\xfe\xff\xff\xff\x07")
		checkCorruptFile(t, corrupt)
	}
}

func FuzzRead(f *testing.F) {
	for i, codec := range []compress.Codec{&pq.Uncompressed, &pq.Snappy, &pq.Zstd, &pq.Gzip, &pq.Lz4Raw} {
		f.Add(writeRows(f, nestedRows, pq.Compression(codec), pq.DataPageVersion(1+i%2)))
	}
	f.Add(writeTable(f, makeStepTable(20)))
	f.Add(writeColumn(f, pq.Encoded(pq.Timestamp(pq.Nanosecond), &pq.DeltaBinaryPacked), pq.Int64Value(1), pq.Int64Value(5)))
	f.Fuzz(checkCorruptFile)
}
