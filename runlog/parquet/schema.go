package parquet

import (
	"slices"
	"strings"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/debrief-workbench/debrief/runlog"
)

// A leaf is a physical column of the file. Inside a list it becomes one table column per position.
type leaf struct {
	column   *pq.Column
	template nameTemplate
	decoder
	isTooWide bool
	columns   []*runlog.Column
}

// A nameTemplate is the parts of a name around its indexes: a[0].b is "a" and ".b".
type nameTemplate []string

func (t nameTemplate) appendField(name string) nameTemplate {
	t = slices.Clone(t)
	t[len(t)-1] += "." + name
	return t
}

func (t nameTemplate) appendIndex() nameTemplate { return append(slices.Clone(t), "") }

func (l *leaf) formatName() string { return strings.Join(l.template, "") }

func (l *leaf) isList() bool { return len(l.template) > 1 }

// addLeaves adds the leaves under c. template already includes the name of c.
func (r *reader) addLeaves(c *pq.Column, template nameTemplate) {
	if c.Repeated() {
		template = template.appendIndex()
	}
	if c.Leaf() {
		r.addLeaf(c, template)
		return
	}
	entries := findRepeatedChild(c)
	switch {
	case entries == nil:
		for _, child := range c.Columns() {
			r.addLeaves(child, template.appendField(child.Name()))
		}
	case wrapsElement(c, entries):
		r.addLeaves(entries.Columns()[0], template.appendIndex())
	default:
		r.addLeaves(entries, template)
	}
}

// findRepeatedChild returns the repeated group of a list or map, whose name is not part of the column name, or nil.
func findRepeatedChild(c *pq.Column) *pq.Column {
	switch getLogicalType(c.Type()).(type) {
	case *format.ListType, *format.MapType:
		if children := c.Columns(); len(children) == 1 && children[0].Repeated() {
			return children[0]
		}
	}
	return nil
}

// wrapsElement distinguishes the standard three-level list from the legacy form, whose entries are the elements. The rules are from
// the format's LogicalTypes.md.
func wrapsElement(list, entries *pq.Column) bool {
	return len(entries.Columns()) == 1 && !entries.Columns()[0].Repeated() &&
		entries.Name() != "array" && entries.Name() != list.Name()+"_tuple"
}

func getLogicalType(t pq.Type) format.LogicalTypeValue {
	if logical := t.LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

func (r *reader) addLeaf(c *pq.Column, template nameTemplate) {
	l := &leaf{column: c, template: template}
	_, hasMetadata := r.metadata[l.formatName()]
	l.labels.allowsEmpty = hasMetadata
	l.decoder.configure(c.Type(), l.formatName(), r.isVerbatim(l.formatName()), r.opts.Zone)
	r.leaves = append(r.leaves, l)
}
