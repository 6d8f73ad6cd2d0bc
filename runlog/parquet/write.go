package parquet

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	pq "github.com/parquet-go/parquet-go"

	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/runlog"
)

const (
	rowsPerGroup = 1 << 17
	rowsPerBatch = 1 << 12
)

// Write writes t with its columns in order, each named by its Field. Numbers
// are doubles, dates are UTC timestamps in microseconds, labels are strings,
// and a missing value is null.
func Write(w io.Writer, t *runlog.Table) error {
	schema, encoders, err := buildSchema(t)
	if err != nil {
		return err
	}
	metadata, err := marshalMetadata(t)
	if err != nil {
		return err
	}
	// Every Parquet reader supports version 1 pages with Snappy.
	writer := pq.NewWriter(w, schema, pq.Compression(&pq.Snappy), pq.DataPageVersion(1), pq.KeyValueMetadata(metadataKey, metadata))
	writers, errs := writer.ColumnWriters(), make([]error, len(t.Columns))
	for from := 0; from < t.RowCount; from += rowsPerGroup {
		to := min(from+rowsPerGroup, t.RowCount)
		// Each column has a separate writer, which only buffers until Flush, so they can run in parallel.
		parallel.For(len(t.Columns), func(i int) {
			batch := make([]pq.Value, 0, min(rowsPerBatch, to-from))
			for row := from; row < to && errs[i] == nil; row += rowsPerBatch {
				batch = encoders[i].appendAll(batch[:0], t.Columns[i].Storage[row:min(row+rowsPerBatch, to)], i)
				_, errs[i] = writers[i].WriteRowValues(batch)
			}
		})
		if err := errors.Join(errors.Join(errs...), writer.Flush()); err != nil {
			return err
		}
	}
	return writer.Close()
}

// An orderedGroup keeps its fields in the order given; the library's Group sorts them by name.
type orderedGroup struct {
	pq.Group
	fields []pq.Field
}

func (g orderedGroup) Fields() []pq.Field { return g.fields }

func buildSchema(t *runlog.Table) (schema *pq.Schema, encoders []encodeFunc, err error) {
	switch n := len(t.Columns); {
	case n == 0:
		return nil, nil, errors.New("a Parquet file needs at least one column; select a signal")
	case n > pq.MaxColumnIndex:
		return nil, nil, fmt.Errorf("%d columns are too many for a Parquet file; select at most %d", n, pq.MaxColumnIndex)
	}
	root := orderedGroup{Group: pq.Group{}}
	for _, c := range t.Columns {
		if root.Group[c.Field] != nil {
			return nil, nil, fmt.Errorf("two columns are named %q; select only one", c.Field)
		}
		if len(c.Storage) != t.RowCount {
			return nil, nil, fmt.Errorf("column %q has %d values, expected %d (one per row); read the log with its values", c.Field, len(c.Storage), t.RowCount)
		}
		node, encode := selectEncoding(c)
		encoders = append(encoders, encode)
		root.Group[c.Field] = pq.Optional(node)
		root.fields = append(root.fields, pq.Group{c.Field: root.Group[c.Field]}.Fields()...)
	}
	return pq.NewSchema("debrief", root), encoders, nil
}

// An encodeFunc converts a non-missing value to a Parquet value.
type encodeFunc func(float64) pq.Value

func selectEncoding(c *runlog.Column) (pq.Node, encodeFunc) {
	switch c.Kind {
	case runlog.Bool:
		return pq.Leaf(pq.BooleanType), func(v float64) pq.Value { return pq.BooleanValue(v != 0) }
	case runlog.Date:
		return pq.Timestamp(pq.Microsecond), encodeTimestamp
	case runlog.Category, runlog.Text:
		labels := make([]pq.Value, len(c.Labels))
		for i, label := range c.Labels {
			// DuckDB rejects a file whose strings are not UTF-8.
			labels[i] = pq.ByteArrayValue([]byte(strings.ToValidUTF8(label, "\uFFFD")))
		}
		return pq.Encoded(pq.String(), &pq.RLEDictionary), func(v float64) pq.Value { return labels[int(v)] }
	}
	return pq.Leaf(pq.DoubleType), pq.DoubleValue
}

func encodeTimestamp(seconds float64) pq.Value {
	if math.Abs(seconds) >= math.MaxInt64/1e6 {
		return pq.NullValue()
	}
	return pq.Int64Value(int64(math.Round(seconds * 1e6)))
}

func (encode encodeFunc) appendAll(batch []pq.Value, values []float64, columnIndex int) []pq.Value {
	for _, v := range values {
		cell, definitionLevel := pq.NullValue(), 0
		if !runlog.IsMissing(v) {
			cell = encode(v)
		}
		if !cell.IsNull() {
			definitionLevel = 1
		}
		batch = append(batch, cell.Level(0, definitionLevel, columnIndex))
	}
	return batch
}
