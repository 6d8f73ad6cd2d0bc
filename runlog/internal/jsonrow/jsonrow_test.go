package jsonrow

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/columns"
	"github.com/debrief-workbench/debrief/runlog/internal/tabletest"
)

func flattenDocuments(t *testing.T, depth runlog.Depth, documents ...string) []*runlog.Column {
	b := columns.NewBuilder(depth)
	f := New(b)
	for _, document := range documents {
		if err := f.Add([]byte(document)); err != nil {
			t.Fatal(err)
		}
		b.EndRow()
	}
	return b.BuildColumns()
}

func TestAddFlattensDocuments(t *testing.T) {
	for expected, documents := range map[string][]string{
		"a.b number: 1|; c[0] boolean: true|; c[1].x category: go|; d number: |2": {`{"a":{"b":1},"c":[true,{"x":"go"}],"d":null}`, `{"d":2}`},
		"a number: 1|2.5||inf":                  {`{"a":1}`, `{"a":"2.5"}`, `{"a":"NaN"}`, `{"a":Infinity}`},
		"a category: 1|stop|1":                  {`{"a":1}`, `{"a":"stop"}`, `{"a":1}`},
		"value number: 3|; value[0] number: |4": {`3`, `[4]`},
	} {
		if actual := tabletest.FormatColumns(flattenDocuments(t, runlog.DepthValues, documents...)); actual != expected {
			t.Errorf("actual   %s\nexpected %s", actual, expected)
		}
	}
}

func TestAddAtDepthExtents(t *testing.T) {
	c := flattenDocuments(t, runlog.DepthExtents, `{"a":1}`, `{"a":null}`, `{"a":-3}`)[0]
	if expected := (runlog.Extent{Count: 2, Min: -3, Max: 1}); c.ComputeExtent() != expected || c.Storage != nil {
		t.Errorf("actual %+v, expected %+v", c.ComputeExtent(), expected)
	}
}

const sampleMessage = `{"stamp": {"sec": 1700000000, "nsec": 5}, "frame": "base_link", "ok": true, "ranges": [0.5, 1.25, 0.3333333333333333]}`

func TestSteadyStateDoesNotAllocate(t *testing.T) {
	f, document := New(columns.NewBuilder(runlog.DepthExtents)), []byte(sampleMessage)
	if n := testing.AllocsPerRun(10, func() { f.Add(document) }); n > 0 {
		t.Errorf("actual allocations per document %v, expected 0", n)
	}
}

// The oracle is encoding/json: Add must accept every valid document that is within the limits.
func FuzzAdd(f *testing.F) {
	f.Add(sampleMessage, `{"stamp":{},"frame":"\u00e9\n"} x`)
	f.Fuzz(func(t *testing.T, first, second string) {
		b := columns.NewBuilder(runlog.DepthValues)
		flattener := New(b)
		for _, document := range []string{first, second, first} {
			fieldCount := b.CountFields()
			if scanErr, ok := errors.AsType[*Error](flattener.Add([]byte(document))); ok && (json.Valid([]byte(document)) && !scanErr.ExceedsLimit || b.CountFields() != fieldCount) {
				t.Fatalf("%q: %v", document, scanErr)
			}
			b.EndRow()
		}
		tabletest.FormatColumns(b.BuildColumns())
	})
}

func BenchmarkAdd(b *testing.B) {
	f, document := New(columns.NewBuilder(runlog.DepthExtents)), []byte(sampleMessage)
	b.SetBytes(int64(len(document)))
	for b.Loop() {
		f.Add(document)
	}
}
