package cells

import (
	"fmt"
	"sort"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/runlog"
)

// A Defect is a kind of problem with one line of a file.
type Defect uint8

const (
	ShortRow     Defect = iota // read as a row, with missing cells
	NoteLine                   // skipped: a note or other free text
	SummaryRow                 // skipped: totals of the other rows
	InvalidRow                 // skipped: a row that cannot be parsed
	TruncatedRow               // skipped: the file ends within the line
	defectCount
)

// defectTable holds the count and the first occurrence of each kind of defect.
type defectTable [defectCount]struct {
	count         int
	line          int
	problem, hint string
}

// ReportDefect records a defect. It calls describe only for the first of each kind.
func (b *Batch) ReportDefect(kind Defect, line int, describe func() (problem, hint string)) {
	d := &b.defects[kind]
	d.count++
	if d.count == 1 {
		d.line = line
		d.problem, d.hint = describe()
	}
}

func (b *Batch) ReportTruncatedRow(line int) {
	b.ReportDefect(TruncatedRow, line, func() (string, string) {
		return "the last line is cut off, and was left out", "if the log was still being written, read it again"
	})
}

func (d *defectTable) merge(later *defectTable) {
	for kind := range d {
		count := d[kind].count
		if count == 0 {
			d[kind] = later[kind]
		}
		d[kind].count = count + later[kind].count
	}
}

// checkDefects adds a warning for each kind of defect. It fails if there are only invalid rows, or several that exceed 10% of the
// valid ones, because the remainder would be misleading.
func (t *Table) checkDefects() error {
	for kind, d := range t.defects {
		if d.count == 0 {
			continue
		}
		if d.count > 1 {
			d.problem += fmt.Sprintf(" (%d such lines in all)", d.count)
		}
		if Defect(kind) == InvalidRow {
			if t.rowCount == 0 || d.count > 1 && 10*d.count > t.rowCount {
				return &runlog.ReadError{Path: t.path, Line: d.line, Problem: d.problem, Hint: d.hint}
			}
			d.problem = "left out: " + d.problem
		}
		t.Warn(d.line, d.problem, d.hint)
	}
	return nil
}

// Warn adds a warning to the finished table. line is 0 if no single line applies.
func (t *Table) Warn(line int, problem, hint string) {
	t.warnings = append(t.warnings, (&runlog.ReadError{Path: t.path, Line: line, Problem: problem, Hint: hint}).Error())
}

// Quote quotes text for a message, truncated to 40 bytes.
func Quote(text string) string {
	const maxBytes = 40
	if len(text) > maxBytes {
		text = strings.ToValidUTF8(text[:maxBytes], "") + "…"
	}
	return strconv.Quote(text)
}

// A lineIndex maps rows to line numbers. It has an entry only for a row that does not start on the line after the previous row.
type lineIndex []lineJump

type lineJump struct{ row, line int }

func (x *lineIndex) addRow(row, line int) {
	if n := len(*x); n == 0 || (*x)[n-1].line-(*x)[n-1].row != line-row {
		*x = append(*x, lineJump{row, line})
	}
}

func (x lineIndex) findLine(row int) int {
	jump := x[sort.Search(len(x), func(i int) bool { return x[i].row > row })-1]
	return jump.line + row - jump.row
}
