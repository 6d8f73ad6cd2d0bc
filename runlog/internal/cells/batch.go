package cells

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/columns"
)

// A Batch collects the rows of one block of a file. It belongs to one goroutine, and is reused after [Table.Append].
type Batch struct {
	table         *Table
	rowCount      int
	lines         lineIndex
	columns       []*Column
	columnsByName map[string]*Column
	defects       defectTable
}

func (t *Table) NewBatch() *Batch { return &Batch{table: t, columnsByName: map[string]*Column{}} }

// A Column is the part of one table column that is in a batch.
type Column struct {
	batch  *Batch
	values []float64
	// isVerbatim makes every cell a token; canPointsGroup tags numbers such as 1.234.
	isVerbatim, canPointsGroup bool
	tags                       []tag // for a prefix of values; the others are untagged
	dictionary
	cache       *[tokenCacheSize]tokenCacheEntry
	name        string
	tableColumn *tableColumn
}

// Most columns have few distinct tokens of at most 8 bytes, which a direct-mapped cache finds without hashing a string.
const tokenCacheSize = 32

type tokenCacheEntry struct {
	packed uint64 // result of packBytes
	cell   float64
}

func (b *Batch) GetOrAddColumn(name string) *Column {
	c := b.columnsByName[name]
	if c == nil {
		c = &Column{batch: b, name: name, isVerbatim: b.table.isVerbatim(name), canPointsGroup: b.table.style.CanPointsGroup}
		b.columnsByName[name] = c
		b.columns = append(b.columns, c)
	}
	return c
}

// ReserveRows preallocates rowCount rows in the existing columns, limited to what textBytes of text could fill.
func (b *Batch) ReserveRows(rowCount, textBytes int) {
	rowCount = min(rowCount, textBytes/max(1, len(b.columns)))
	for _, c := range b.columns {
		c.values = slices.Grow(c.values, rowCount)
	}
}

// EndRow finishes the current row, which started on the given line. Columns that were not set are missing in it.
func (b *Batch) EndRow(line int) {
	b.lines.addRow(b.rowCount, line)
	b.rowCount++
}

// CheckSize rejects a batch that has too many columns, or far more cells than its textBytes of text.
func (b *Batch) CheckSize(textBytes, line int) error {
	return b.table.checkSize(b.rowCount, len(b.columns), int64(textBytes), line)
}

// Set sets the column's cell in the current row. It does not retain text, and is fastest if cap(text) >= 8.
func (c *Column) Set(text []byte) {
	if len(c.values) != c.batch.rowCount {
		// The column was absent from earlier rows, or is set twice in this one.
		c.values = columns.Resize(c.values, c.batch.rowCount)
		c.tags = c.tags[:min(c.batch.rowCount, len(c.tags))]
	}
	n := len(text)
	if n == 0 {
		c.values = append(c.values, runlog.Missing())
		return
	}
	if n <= 8 && cap(text) >= 8 {
		packed := packBytes(text)
		if cache := c.cache; cache != nil {
			if entry := &cache[computeCacheIndex(packed)]; entry.packed == packed && packed != 0 {
				c.values = append(c.values, entry.cell)
				return
			}
		}
		if v, ok := parseShortDecimal(packed, n); ok && !c.isVerbatim && !(c.canPointsGroup && canBeThousands(text, '.')) {
			c.values = append(c.values, v)
			return
		}
	}
	c.values = append(c.values, c.parseCell(text))
}

// packBytes returns the at most 8 bytes of text as a little-endian integer. It requires cap(text) >= 8.
func packBytes(text []byte) uint64 {
	return binary.LittleEndian.Uint64(text[:8]) & (^uint64(0) >> (8 * (8 - len(text)) & 63))
}

func computeCacheIndex(packed uint64) uint64 { return packed * 0x9e3779b97f4a7c15 >> 59 }

// parseCell is the slow path of Set.
func (c *Column) parseCell(padded []byte) float64 {
	text := bytes.TrimSpace(padded)
	if len(text) == 0 {
		return runlog.Missing()
	}
	if len(text) > 8 && !c.isVerbatim && len(c.tags) == 0 && canBeNumber(text) {
		if v, ok := parseFloat(text); ok && !canBeIdentifier(text) {
			return v
		}
	}
	index, ok := c.indexes[string(text)]
	if !ok {
		f, v := label, 0.0
		if !c.isVerbatim {
			f, v = parseForm(text, c.batch.table.zone)
			if t, isStoredByValue := makeTag(f, text); isStoredByValue {
				if f == plainNumber && c.canPointsGroup && canBeThousands(text, '.') {
					t = tag(pointOrGroup)
				}
				c.setTag(t)
				return v
			}
		}
		index = c.addToken(token{string(text), f, v})
	}
	if len(padded) <= 8 && cap(padded) >= 8 && padded[len(padded)-1] != 0 {
		if c.cache == nil {
			c.cache = new([tokenCacheSize]tokenCacheEntry)
		}
		packed := packBytes(padded)
		c.cache[computeCacheIndex(packed)] = tokenCacheEntry{packed, encodeTokenIndex(index)}
	}
	return encodeTokenIndex(index)
}

func (c *Column) setTag(t tag) {
	if t != 0 {
		c.tags = append(append(c.tags, make([]tag, len(c.values)-len(c.tags))...), t)
	}
}

func (c *Column) reset() {
	c.values, c.tags, c.tokens = c.values[:0], c.tags[:0], c.tokens[:0]
	clear(c.indexes)
	if c.cache != nil {
		clear(c.cache[:])
	}
}

// ParseScalar parses a cell without the context of a column, so it accepts only unambiguous forms. Any other is a Word.
func ParseScalar(text []byte) (Class, float64) {
	if n := len(text); n > 0 && n <= 8 && cap(text) >= 8 {
		if v, ok := parseShortDecimal(packBytes(text), n); ok {
			return Number, v
		}
	}
	if v, ok := parseFloat(text); ok {
		return Number, v
	}
	f, v := parseForm(bytes.TrimSpace(text), time.UTC)
	switch {
	case f.classify() == Missing:
		return Missing, runlog.Missing()
	case f == plainNumber || f == literalNumber || f == boolean:
		return f.classify(), v
	}
	return Word, 0
}
