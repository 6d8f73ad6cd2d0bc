// Package jsonrow flattens JSON values into rows: nested objects give a.b,
// and arrays a[0] and a[1].x.
package jsonrow

import (
	"bytes"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/cells"
	"github.com/debrief-workbench/debrief/runlog/internal/columns"
)

// A Flattener sets a builder's fields from JSON values, one value per row.
//
// A field takes its kind from its first value. A numeric or Boolean field also accepts quoted numbers and Booleans, and becomes a
// category at any other string.
type Flattener struct {
	builder *columns.Builder
	scanner Scanner
	fields  []*columns.Field // indexed by Leaf.PathID
}

func New(b *columns.Builder) *Flattener { return &Flattener{builder: b} }

// Add sets the fields of the builder's current row, which the caller then ends. Null is missing, and a document that is not an object
// is named "value". An error is an [*Error], and leaves all fields unset.
func (f *Flattener) Add(document []byte) error {
	leaves, n, err := f.scanner.Scan(document)
	if err != nil {
		return err
	}
	if len(bytes.Trim(document[n:], " \t\r\n\x00")) > 0 {
		return &Error{Offset: n, Problem: "there is more text after the JSON value"}
	}
	for i := range leaves {
		if leaf := &leaves[i]; leaf.Type != Null {
			f.setField(f.getOrAddField(leaf), leaf)
		}
	}
	return nil
}

var kindByType = [...]runlog.Kind{Number: runlog.Number, Bool: runlog.Bool, String: runlog.Category}

func (f *Flattener) getOrAddField(leaf *Leaf) *columns.Field {
	for len(f.fields) <= leaf.PathID {
		f.fields = append(f.fields, nil)
	}
	if f.fields[leaf.PathID] == nil {
		f.fields[leaf.PathID] = f.builder.GetOrAddField(f.scanner.GetPathName(leaf.PathID), kindByType[leaf.Type])
	}
	return f.fields[leaf.PathID]
}

func (f *Flattener) setField(field *columns.Field, leaf *Leaf) {
	if field.Column.Kind.HasLabels() {
		if len(leaf.Text) > 0 {
			field.SetLabel(leaf.Text)
		}
		return
	}
	class, v := cells.ParseScalar(leaf.Text)
	if class == cells.Word {
		field.MakeCategory()
		field.SetLabel(leaf.Text)
		return
	}
	if class == cells.Number {
		field.Column.Kind = runlog.Number
	}
	field.Set(v)
}
