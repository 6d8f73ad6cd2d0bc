package cells

import (
	"math"

	"github.com/debrief-workbench/debrief/runlog"
)

// decimalMarks records which characters occur unambiguously as a decimal separator.
type decimalMarks struct{ hasComma, hasPoint bool }

func (u *untypedColumn) hasDecimalComma() bool {
	return u.formCounts[commaDecimal]+u.formCounts[commaStyle] > 0
}

func (u *untypedColumn) hasDecimalPoint() bool {
	return u.formCounts[pointStyle] > 0 || u.findRow(func(f form, v float64) bool { return f == plainNumber && v != math.Trunc(v) }) >= 0
}

// findDecimalMarks scans the numeric columns for decimal separators. It looks for points only if a cell depends on the result.
func (t *Table) findDecimalMarks(untyped []untypedColumn) (marks decimalMarks) {
	commaCount := 0
	for i := range untyped {
		u := &untyped[i]
		commaCount += u.formCounts[commaOrGroup]
		marks.hasComma = marks.hasComma || u.classCounts[Number] > u.classCounts[Word] && u.hasDecimalComma()
	}
	for i := 0; i < len(untyped) && (marks.hasComma || commaCount > 0) && !marks.hasPoint; i++ {
		u := &untyped[i]
		marks.hasPoint = u.classCounts[Number] >= u.classCounts[Word] && u.hasDecimalPoint()
	}
	return marks
}

// resolveThousandsSeparators decides whether 1,234 and 1.234 are fractions or thousands. It uses the column's other cells, then the
// other columns (fileMarks), then the file's Style.
func (u *untypedColumn) resolveThousandsSeparators(fileMarks decimalMarks) {
	commaCount, pointCount := u.formCounts[commaOrGroup], u.formCounts[pointOrGroup]
	if commaCount == 0 && (pointCount == 0 || !fileMarks.hasComma) {
		return
	}
	marks := decimalMarks{u.hasDecimalComma(), u.hasDecimalPoint()}
	isCertain := marks.hasComma != marks.hasPoint
	if marks == (decimalMarks{}) {
		marks = fileMarks
		// A column of values like 1.234 may come from a different program than the columns with decimal commas.
		isCertain = marks.hasComma != marks.hasPoint && commaCount > 0
	}
	thousandsForm := formCount // none, if both marks are decimal separators
	switch {
	case marks.hasComma && marks.hasPoint:
	case marks.hasComma || !marks.hasPoint && u.table.style.PrefersDecimalComma:
		thousandsForm = pointOrGroup
	default:
		thousandsForm = commaOrGroup
	}
	isCertain = isCertain || commaCount == 0 && thousandsForm != pointOrGroup
	if !isCertain {
		ambiguousForm, interpretation := commaOrGroup, "a fraction"
		if commaCount == 0 {
			ambiguousForm = pointOrGroup
		}
		if ambiguousForm == thousandsForm {
			interpretation = "thousands"
		}
		u.warn(u.findRowWithForm(ambiguousForm), "could be a fraction or thousands, and was read as "+interpretation,
			"if that is wrong, save the file with decimal points and no thousands separators")
	}
	for row, t := range u.tags {
		if t.getForm() == thousandsForm {
			u.values[row] = math.Round(u.values[row] * 1000)
		}
	}
}

// resolveDateOrder decides whether 01/03/2024 is in March or January. It uses the column's unambiguous dates if there are any, and
// otherwise the order that minimizes the range of the dates.
func (u *untypedColumn) resolveDateOrder() {
	dayFirstCount, monthFirstCount := u.formCounts[dayFirst], u.formCounts[monthFirst]
	if dayFirstCount > 0 && monthFirstCount > 0 {
		u.warn(max(u.findRowWithForm(dayFirst), u.findRowWithForm(monthFirst)), "has its day and month in another order than the dates above it", "write dates as 2024-03-01")
	}
	if u.formCounts[eitherOrder] == 0 {
		return
	}
	monthFirstValues := make([]float64, len(u.tokens))
	dayFirstExtent, monthFirstExtent := runlog.NewExtent(), runlog.NewExtent()
	for i, tok := range u.tokens {
		monthFirstValues[i] = tok.value
		if tok.form == eitherOrder {
			_, monthFirstValues[i], _ = parseDate([]byte(tok.text), u.table.zone, monthFirst)
			dayFirstExtent.Add(tok.value)
			monthFirstExtent.Add(monthFirstValues[i])
		}
	}
	isMonthFirst := monthFirstCount > dayFirstCount
	if dayFirstCount == 0 && monthFirstCount == 0 {
		interpretation := "day"
		isMonthFirst = monthFirstExtent.Max-monthFirstExtent.Min < dayFirstExtent.Max-dayFirstExtent.Min
		if isMonthFirst {
			interpretation = "month"
		}
		u.warn(u.findRowWithForm(eitherOrder), "could have its day or its month first, and was read with the "+interpretation+" first", "if that is wrong, write dates as 2024-03-01")
	}
	for i := 0; isMonthFirst && i < len(u.tokens); i++ {
		u.tokens[i].value = monthFirstValues[i]
	}
}
