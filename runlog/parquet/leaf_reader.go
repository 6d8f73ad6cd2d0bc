package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	pq "github.com/parquet-go/parquet-go"

	"github.com/debrief-workbench/debrief/runlog"
)

const (
	// maxListWidth is the maximum number of columns per leaf. A longer list is an image or a point cloud.
	maxListWidth = 4096
	// maxSlots also allows for the outer lists, and for positions that are always null.
	maxSlots = 4 * maxListWidth
	// One long list among short ones allocates its length in every row; these limits bound that overhead.
	baseCellLimit, maxCellsPerValue = 1 << 24, 16
)

var errTooWide = errors.New("the lists are too long")

// A leafReader decodes the pages of one leaf into columns.
type leafReader struct {
	*leaf
	rowCount         int
	nonNullLevel     byte // the definition level of a non-null value
	root             slot
	slotCount        int
	remainingColumns int

	startedRowCount int
	listIndexes     []int // of the latest value, in each enclosing list

	dictionary []float64
	scratch    []float64
}

// A slot is a position in a list: a column, or the positions of an inner list.
type slot struct {
	values   []float64
	children []slot
}

func newLeafReader(l *leaf, rowCount, valueCount int) *leafReader {
	r := &leafReader{leaf: l, rowCount: rowCount, nonNullLevel: byte(l.column.MaxDefinitionLevel()), listIndexes: make([]int, len(l.template)-1)}
	r.remainingColumns = min(maxListWidth, max(baseCellLimit, maxCellsPerValue*valueCount)/max(rowCount, 1))
	if !l.isList() {
		r.root.values = make([]float64, rowCount)
	}
	return r
}

func (r *leafReader) readChunk(ctx context.Context, chunk pq.ColumnChunk, rowCount int) error {
	if rowCount == 0 {
		return nil
	}
	pages := chunk.Pages()
	defer pages.Close()
	r.dictionary = nil
	for firstRow := r.startedRowCount; ctx.Err() == nil; {
		page, err := pages.ReadPage()
		switch {
		case err == io.EOF && r.startedRowCount == firstRow+rowCount:
			return nil
		case err == io.EOF:
			return fmt.Errorf("the column chunk has %d rows, expected %d as in its row group", r.startedRowCount-firstRow, rowCount)
		case err != nil:
			return err
		}
		if r.isList() {
			err = r.addLists(page)
		} else {
			r.addValues(page)
		}
		pq.Release(page)
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (r *leafReader) decodePage(out []float64, page pq.Page) {
	if len(out) == 0 {
		return
	}
	data := page.Data()
	dictionary := page.Dictionary()
	if dictionary == nil {
		r.decode(out, data)
		return
	}
	if r.dictionary == nil {
		r.dictionary = make([]float64, dictionary.Len())
		r.decode(r.dictionary, dictionary.Page().Data())
	}
	for i, index := range data.Int32()[:len(out)] {
		out[i] = r.dictionary[index]
	}
}

func (r *leafReader) addValues(page pq.Page) {
	out := r.root.values[r.startedRowCount:][:page.NumValues()]
	r.startedRowCount += len(out)
	nonNullCount := len(out) - int(page.NumNulls())
	r.decodePage(out[:nonNullCount], page)
	// Move the values to their rows between the nulls, in reverse order so that none is overwritten.
	levels := page.DefinitionLevels()
	for i := len(out) - 1; i >= nonNullCount; i-- {
		if levels[i] == r.nonNullLevel {
			nonNullCount--
			out[i] = out[nonNullCount]
		} else {
			out[i] = runlog.Missing()
		}
	}
}

// addLists interprets the repetition levels: 0 starts a row, and n advances the list at nesting depth n.
func (r *leafReader) addLists(page pq.Page) error {
	nonNullCount := int(page.NumValues() - page.NumNulls())
	r.scratch = slices.Grow(r.scratch[:0], nonNullCount)[:nonNullCount]
	r.decodePage(r.scratch, page)
	values, levels := r.scratch, page.DefinitionLevels()
	for i, repetition := range page.RepetitionLevels() {
		if repetition == 0 {
			r.startedRowCount++
		} else {
			r.listIndexes[repetition-1]++
		}
		for depth := int(repetition); depth < len(r.listIndexes); depth++ {
			r.listIndexes[depth] = 0
		}
		if levels[i] != r.nonNullLevel {
			continue
		}
		s := &r.root
		for _, index := range r.listIndexes {
			if index >= len(s.children) {
				r.slotCount += index + 1 - len(s.children)
				if r.slotCount > maxSlots {
					return errTooWide
				}
				s.children = append(s.children, make([]slot, index+1-len(s.children))...)
			}
			s = &s.children[index]
		}
		if s.values == nil {
			r.remainingColumns--
			if r.remainingColumns < 0 {
				return errTooWide
			}
			s.values = make([]float64, r.rowCount)
			runlog.FillMissing(s.values)
		}
		s.values[r.startedRowCount-1], values = values[0], values[1:]
	}
	return nil
}

func (r *leafReader) buildColumns() []*runlog.Column {
	return r.appendColumns(nil, r.root, r.template[0], r.template[1:])
}

func (r *leafReader) appendColumns(out []*runlog.Column, s slot, name string, rest nameTemplate) []*runlog.Column {
	for i, child := range s.children {
		out = r.appendColumns(out, child, name+"["+strconv.Itoa(i)+"]"+rest[0], rest[1:])
	}
	if s.values == nil {
		return out
	}
	c := &runlog.Column{Field: name, Kind: r.kind, Storage: s.values}
	if c.Kind.HasLabels() {
		r.labels.assignLabels(c)
	}
	return append(out, c)
}
