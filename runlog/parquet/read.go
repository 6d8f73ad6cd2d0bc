package parquet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	pq "github.com/parquet-go/parquet-go"

	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/columns"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	copyAgainHint  = "copy or export the file again"
)

// Sniff reports whether a file that begins with head is Parquet.
func Sniff(head []byte) bool {
	// A page or the footer follows the magic, which distinguishes the file from text that starts with "PAR1" or "PARENT".
	const firstThriftField = 0x15
	if bytes.HasPrefix(head, []byte(encryptedMagic)) {
		return slices.ContainsFunc(head[:min(len(head), 8)], func(b byte) bool { return b < '\t' || b == firstThriftField })
	}
	rest, ok := bytes.CutPrefix(head, []byte(magic))
	return ok && (len(rest) == 0 || rest[0] < ' ' && !bytes.ContainsAny(rest[:1], "\t\r\n"))
}

// Read reads an entire table, ignoring opts.Depth. It uses opts.IsVerbatim, and opts.Zone for dates and for timestamps not in UTC.
func Read(ctx context.Context, f runlog.File, opts runlog.ReadOptions) (*runlog.Table, error) {
	if err := checkMagic(f); err != nil {
		return nil, err
	}
	r := &reader{file: f, opts: opts}
	if err := callWithRecover(r.readFooter); err != nil {
		return nil, r.newReadError("the footer is corrupt ("+words.EscapeControlChars(err.Error())+")", copyAgainHint)
	}
	errs := parallel.Map(r.leaves, func(l *leaf) error {
		return callWithRecover(func() error { return r.readLeaf(ctx, l) })
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for i, err := range errs {
		if errors.Is(err, errTooWide) {
			r.leaves[i].isTooWide = true
		} else if err != nil {
			return nil, r.newReadError(fmt.Sprintf("column %q cannot be read (%s)", r.leaves[i].formatName(), words.EscapeControlChars(err.Error())), copyAgainHint)
		}
	}
	return r.buildTable(), nil
}

type reader struct {
	file        runlog.File
	opts        runlog.ReadOptions
	parquetFile *pq.File
	rowCount    int
	leaves      []*leaf
	metadata    map[string]columnMetadata // only in a file from Write
}

// callWithRecover converts a panic in call to an error: the library panics on some corrupt files.
func callWithRecover(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return call()
}

func (r *reader) newReadError(problem, hint string) error {
	return &runlog.ReadError{Path: r.file.Path, Problem: problem, Hint: hint}
}

func (r *reader) readFooter() (err error) {
	r.parquetFile, err = pq.OpenFile(r.file.Data, r.file.SizeBytes, pq.SkipPageIndex(true), pq.SkipBloomFilters(true),
		pq.ReadBufferSize(64<<10), pq.FileCompressionCodecs(boundedCodecs...))
	if err != nil {
		return err
	}
	r.metadata = readMetadata(r.parquetFile)
	for _, child := range r.parquetFile.Root().Columns() {
		r.addLeaves(child, nameTemplate{child.Name()})
	}
	r.rowCount, err = countRows(r.parquetFile.Metadata(), r.file.SizeBytes)
	return err
}

func (r *reader) readLeaf(ctx context.Context, l *leaf) error {
	if l.decode == nil {
		return nil
	}
	index, groups := l.column.Index(), r.parquetFile.Metadata().RowGroups
	valueCount := 0
	for i := range groups {
		if err := checkChunk(r.file, &groups[i].Columns[index].MetaData, groups[i].NumRows, l.isList()); err != nil {
			return err
		}
		valueCount += int(groups[i].Columns[index].MetaData.NumValues)
	}
	if valueCount > maxListWidth*r.rowCount {
		return errTooWide
	}
	leafReader := newLeafReader(l, r.rowCount, valueCount)
	for _, group := range r.parquetFile.RowGroups() {
		if err := leafReader.readChunk(ctx, group.ColumnChunks()[index], int(group.NumRows())); err != nil {
			return err
		}
	}
	l.columns = leafReader.buildColumns()
	return nil
}

func (r *reader) buildTable() *runlog.Table {
	t := &runlog.Table{RowCount: r.rowCount}
	var binaryNames, wideNames []string
	nameCounts := map[string]int{}
	for _, l := range r.leaves {
		switch {
		case l.decode == nil:
			binaryNames = append(binaryNames, l.formatName())
		case l.isTooWide:
			wideNames = append(wideNames, l.formatName())
		}
		for _, c := range l.columns {
			r.finalizeKind(c)
			// A column named a.b may coexist with a struct a that has a field b.
			for name := c.Field; nameCounts[c.Field] > 0; {
				nameCounts[name]++
				c.Field = name + "_" + strconv.Itoa(nameCounts[name])
			}
			nameCounts[c.Field] = 1
			t.Columns = append(t.Columns, c)
		}
	}
	warn := func(names []string, description, hint string) {
		if len(names) > 0 {
			t.Warnings = append(t.Warnings, r.newReadError("skipped "+description+" in "+words.EscapeControlChars(words.FormatTruncatedList(names, 6)), hint).Error())
		}
	}
	warn(binaryNames, "binary data", "to use such a column, export it as numbers or text")
	warn(wideNames, "very long lists", "to use such a column, export the elements that matter")
	return t
}

func (r *reader) isVerbatim(field string) bool {
	return r.opts.IsVerbatim != nil && r.opts.IsVerbatim(field)
}

func (r *reader) finalizeKind(c *runlog.Column) {
	metadata, hasMetadata := r.metadata[c.Field]
	if hasMetadata {
		metadata.applyTo(c)
	}
	if r.isVerbatim(c.Field) {
		makeCategory(c)
	} else if !hasMetadata {
		columns.InferLabelKind(c)
	}
}
