package cells

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/columns"
)

// Finish infers the kind of every column and returns the table.
func (t *Table) Finish() (*runlog.Table, error) {
	if err := t.checkDefects(); err != nil {
		return nil, err
	}
	untyped := make([]untypedColumn, len(t.columns))
	releaser := columns.NewMemoryReleaser(t.rowCount * len(t.columns))
	t.forEachColumn(func(i int) {
		c := t.columns[i]
		untyped[i] = untypedColumn{table: t, tableColumn: c, values: t.concatenateSegments(c, releaser)}
		untyped[i].countForms()
	})
	marks := t.findDecimalMarks(untyped)
	result := &runlog.Table{RowCount: t.rowCount, Columns: make([]*runlog.Column, len(untyped))}
	t.forEachColumn(func(i int) { result.Columns[i] = untyped[i].buildColumn(marks) })

	const maxWarningCount = 20
	for _, u := range untyped {
		for _, w := range u.warnings {
			t.Warn(w.Line, w.Problem, w.Hint)
		}
	}
	if omittedCount := len(t.warnings) - maxWarningCount; omittedCount > 1 {
		t.warnings = t.warnings[:maxWarningCount]
		t.Warn(0, fmt.Sprintf("%d more warnings are not shown", omittedCount), "")
	}
	result.Warnings = t.warnings
	return result, nil
}

// An untypedColumn has all of its cells, and no kind yet.
type untypedColumn struct {
	*tableColumn
	table       *Table
	values      []float64
	tokenCounts []int // occurrences of each token
	formCounts  [formCount]int
	classCounts [classCount]int
	warnings    []runlog.ReadError
}

func (u *untypedColumn) countForms() {
	if u.hasOnlyPlainNumbers() {
		return
	}
	u.tokenCounts = make([]int, len(u.tokens))
	tokenCounts, plainCount := u.tokenCounts, 0
	for _, cell := range u.values {
		if index := decodeTokenIndex(cell); index < uint64(len(tokenCounts)) {
			tokenCounts[index]++
		} else if cell == cell {
			plainCount++
		}
	}
	for _, t := range u.tags {
		if t != 0 {
			u.formCounts[t.getForm()]++
			plainCount--
		}
	}
	u.formCounts[plainNumber] = plainCount
	for i, tok := range u.tokens {
		u.formCounts[tok.form] += tokenCounts[i]
	}
	for f, n := range u.formCounts {
		u.classCounts[form(f).classify()] += n
	}
}

func (u *untypedColumn) hasOnlyPlainNumbers() bool {
	return len(u.tokens) == 0 && len(u.tags) == 0 && !u.isVerbatim
}

func (u *untypedColumn) getTag(row int) tag {
	if row < len(u.tags) {
		return u.tags[row]
	}
	return 0
}

func (u *untypedColumn) getCell(row int) (form, float64) {
	cell := u.values[row]
	if index := decodeTokenIndex(cell); index < uint64(len(u.tokens)) {
		return u.tokens[index].form, u.tokens[index].value
	}
	if runlog.IsMissing(cell) {
		return missingKeyword, cell
	}
	return u.getTag(row).getForm(), cell
}

func (u *untypedColumn) findRow(matches func(form, float64) bool) int {
	for row := range u.values {
		if matches(u.getCell(row)) {
			return row
		}
	}
	return -1
}

func (u *untypedColumn) findRowWithForm(target form) int {
	return u.findRow(func(f form, _ float64) bool { return f == target })
}

// warn adds a warning about the cell in row. problem follows the cell's text and the column's name.
func (u *untypedColumn) warn(row int, problem, hint string) {
	var text string
	if index := decodeTokenIndex(u.values[row]); index < uint64(len(u.tokens)) {
		text = u.tokens[index].text
	} else {
		text = u.getTag(row).formatValue(u.values[row], u.table.zone)
	}
	problem = fmt.Sprintf("%s in column %s %s", Quote(text), Quote(u.name), problem)
	u.warnings = append(u.warnings, runlog.ReadError{Line: u.table.lines.findLine(row), Problem: problem, Hint: hint})
}

var classNames = [classCount]string{Number: "a number", Bool: "true or false", Date: "a date", TimeOfDay: "a time of day"}

func (u *untypedColumn) buildColumn(marks decimalMarks) *runlog.Column {
	c := &runlog.Column{Field: u.name, Storage: u.values}
	if u.hasOnlyPlainNumbers() {
		return c
	}
	class, matchCount, mismatchCount := u.findDominantClass()
	isMatch := func(f form) bool { return f.classify() == class }
	if class == Bool && u.hasOnlyBinaryNumbers() {
		isMatch = func(f form) bool { return f.classify() == Bool || f.classify() == Number }
		matchCount, mismatchCount = matchCount+u.classCounts[Number], mismatchCount-u.classCounts[Number]
	}
	isMismatch := func(f form, _ float64) bool { return !isMatch(f) && f.classify() != Missing }
	switch {
	case u.isVerbatim || matchCount == 0 && (mismatchCount > 0 || u.hasLabelNone()):
		u.convertToLabels(c)
		return c
	case mismatchCount > 0 && !u.areMismatchesErrors(class, matchCount, mismatchCount):
		if matchCount > mismatchCount && class != Bool {
			u.warn(u.findRow(isMismatch), fmt.Sprintf("is not %s, like %d more of its cells, so the column was read as a category", classNames[class], mismatchCount-1),
				"if those stand for missing values, empty them")
		}
		u.convertToLabels(c)
		return c
	case mismatchCount > 0:
		problem := fmt.Sprintf("is not %s, and was read as missing", classNames[class])
		if mismatchCount > 1 {
			problem += fmt.Sprintf(" (%d such cells in all)", mismatchCount)
		}
		u.warn(u.findRow(isMismatch), problem, "correct or empty the cell")
	}
	switch class {
	case Number:
		u.resolveThousandsSeparators(marks)
	case Bool:
		c.Kind = runlog.Bool
	case Date:
		c.Kind = runlog.Date
		u.resolveDateOrder()
	}
	u.convertToValues(isMatch)
	return c
}

// findDominantClass returns the most frequent class other than Word, the number of cells in it, and the number of non-missing cells
// outside it.
func (u *untypedColumn) findDominantClass() (class Class, matchCount, mismatchCount int) {
	class = Number
	for c := Word; c < classCount; c++ {
		mismatchCount += u.classCounts[c]
		if c != Word && u.classCounts[c] > u.classCounts[class] {
			class = c
		}
	}
	if class == Number && u.classCounts[Bool] > 0 && u.hasOnlyBinaryNumbers() {
		class = Bool
	}
	return class, u.classCounts[class], mismatchCount - u.classCounts[class]
}

func (u *untypedColumn) hasOnlyBinaryNumbers() bool {
	return u.classCounts[Number] == 0 || u.findRow(func(f form, v float64) bool { return f.classify() == Number && v != 0 && v != 1 }) < 0
}

// hasLabelNone distinguishes an action named "none" from Python's None.
func (u *untypedColumn) hasLabelNone() bool {
	_, found := u.indexes["none"]
	return found
}

// areMismatchesErrors reports whether the cells outside class are typos or error markers, as opposed to categories.
func (u *untypedColumn) areMismatchesErrors(class Class, matchCount, mismatchCount int) bool {
	const minMatchesPerMismatch, maxMarkerCount, maxDiscreteValueCount = 50, 3, 32
	if mismatchCount == 1 && matchCount >= 2 || mismatchCount*minMatchesPerMismatch <= matchCount {
		return true
	}
	// A sensor that often reports "timeout" is still numeric if it has many distinct values.
	markerCount := 0
	for _, tok := range u.tokens {
		if tok.form == label {
			markerCount++
		}
	}
	if mismatchCount > matchCount || markerCount > maxMarkerCount || mismatchCount != u.classCounts[Word] {
		return false
	}
	distinct := map[float64]bool{}
	return u.findRow(func(f form, v float64) bool {
		if f.classify() == class {
			distinct[v] = true
		}
		return len(distinct) > maxDiscreteValueCount
	}) >= 0
}

// convertToValues replaces each cell with its value, or with a missing value if its form fails isMatch.
func (u *untypedColumn) convertToValues(isMatch func(form) bool) {
	var isMatchByForm [formCount]bool
	for f := range formCount {
		isMatchByForm[f] = isMatch(f)
	}
	if len(u.tags) > 0 || !isMatchByForm[plainNumber] && u.formCounts[plainNumber] > 0 {
		for row, cell := range u.values {
			if cell == cell && !isMatchByForm[u.getTag(row).getForm()] {
				u.values[row] = runlog.Missing()
			}
		}
	}
	values := slices.Repeat([]float64{runlog.Missing()}, len(u.tokens))
	for i, tok := range u.tokens {
		if isMatchByForm[tok.form] {
			values[i] = tok.value
		}
	}
	replaceTokens(u.values, u.values, values)
}

// convertToLabels makes c a category, with its labels in order of first use.
func (u *untypedColumn) convertToLabels(c *runlog.Column) {
	c.Kind = runlog.Category
	if invalidIndex := slices.IndexFunc(u.tokens, func(tok token) bool { return !utf8.ValidString(tok.text) }); invalidIndex >= 0 && u.tokenCounts[invalidIndex] > 0 {
		row := slices.IndexFunc(u.values, func(cell float64) bool { return decodeTokenIndex(cell) == uint64(invalidIndex) })
		u.warn(row, "is not UTF-8 text, so some of its letters are lost", "save the file as UTF-8")
	}
	codes := make(columns.LabelCodes, len(u.tokens))
	const unused = -1
	tokenCodes := slices.Repeat([]float64{unused}, len(u.tokens))
	for i, tok := range u.tokens {
		if tok.form == missingKeyword {
			tokenCodes[i] = runlog.Missing()
		}
	}
	type taggedValue struct {
		tag  tag
		bits uint64
	}
	valueCodes := map[taggedValue]float64{}
	for row, cell := range u.values {
		if index := decodeTokenIndex(cell); index < uint64(len(tokenCodes)) {
			if tokenCodes[index] == unused {
				tokenCodes[index] = codes.Encode(&c.Labels, strings.ToValidUTF8(u.tokens[index].text, "\ufffd"))
			}
			u.values[row] = tokenCodes[index]
		} else if cell == cell {
			key := taggedValue{u.getTag(row), math.Float64bits(cell)}
			v, ok := valueCodes[key]
			if !ok {
				v = codes.Encode(&c.Labels, key.tag.formatValue(cell, u.table.zone))
				valueCodes[key] = v
			}
			u.values[row] = v
		}
	}
	columns.InferLabelKind(c)
}

// forEachColumn calls visit for every column index, in parallel if the table is large.
func (t *Table) forEachColumn(visit func(i int)) {
	if t.rowCount*len(t.columns) > 1<<16 {
		parallel.For(len(t.columns), visit)
		return
	}
	for i := range t.columns {
		visit(i)
	}
}

func (t *Table) concatenateSegments(c *tableColumn, releaser *columns.MemoryReleaser) []float64 {
	runlog.FillMissing(c.extend(t.rowCount-c.rowCount, 0))
	if len(c.segments) == 1 {
		return c.segments[0][:t.rowCount:t.rowCount]
	}
	values := make([]float64, 0, t.rowCount)
	for _, segment := range c.segments {
		values = append(values, segment...)
	}
	c.segments = nil
	releaser.AddCopiedCells(t.rowCount)
	return values
}
