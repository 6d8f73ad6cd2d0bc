package cells

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/debrief-workbench/debrief/runlog"
)

// Until its column's kind is inferred, a cell is a float64 in one of three states:
//
//   - a plain number;
//   - a NaN whose payload is the index of a token, which retains the text;
//   - a value with a tag, for forms that rarely repeat and would create too many tokens.

// A token is a distinct text of cells that are not stored by value.
type token struct {
	text  string
	form  form
	value float64
}

// firstTokenBits is the NaN of token 0. It differs from the NaN of runlog.Missing.
const firstTokenBits = 0x7ffc_0000_0000_0000

func encodeTokenIndex(index int) float64 { return math.Float64frombits(firstTokenBits + uint64(index)) }

// decodeTokenIndex is the inverse of encodeTokenIndex. For any other cell, the result exceeds every index.
func decodeTokenIndex(cell float64) uint64 { return math.Float64bits(cell) - firstTokenBits }

// replaceTokens copies cells to destination, which may be the same slice, with replacements[i] in place of token i.
func replaceTokens(destination, cells, replacements []float64) {
	if len(replacements) == 0 {
		copy(destination, cells)
		return
	}
	for i, cell := range cells {
		if index := decodeTokenIndex(cell); index < uint64(len(replacements)) {
			cell = replacements[index]
		}
		destination[i] = cell
	}
}

// A dictionary indexes tokens in order of first use.
type dictionary struct {
	tokens  []token
	indexes map[string]int
}

func (d *dictionary) addToken(tok token) int {
	if d.indexes == nil {
		d.indexes = map[string]int{}
	}
	d.indexes[tok.text] = len(d.tokens)
	d.tokens = append(d.tokens, tok)
	return len(d.tokens) - 1
}

// A tag holds the form (low 4 bits) and decimal count (high 4 bits) of a cell stored by value, so that its text can be restored if the
// column becomes a category. A plain number's tag is zero.
type tag uint8

const unknownDecimals = 15

func (t tag) getForm() form { return form(t & 15) }

// makeTag returns the tag of a cell, or false if the cell must be stored as a token.
func makeTag(f form, text []byte) (tag, bool) {
	decimalCount := 0
	for decimalCount < min(len(text), unknownDecimals) && isDigit(text[len(text)-1-decimalCount]) {
		decimalCount++
	}
	switch f {
	case plainNumber:
		return 0, true
	case commaOrGroup, commaDecimal:
		if bytes.ContainsAny(text, "eE") {
			decimalCount = unknownDecimals
		}
		return tag(f) | tag(decimalCount)<<4, true
	case date, dayFirst, monthFirst:
		return tag(f), bytes.IndexByte(text, ':') >= 0
	case timeOfDay:
		return tag(f) | tag(decimalCount)<<4, decimalCount > 0 && len(text) == len("15:04:05.")+decimalCount
	}
	return 0, false
}

func (t tag) formatValue(v float64, zone *time.Location) string {
	decimalCount := int(t >> 4)
	if decimalCount == unknownDecimals {
		decimalCount = -1
	}
	switch t.getForm() {
	case commaOrGroup, commaDecimal:
		return strings.Replace(strconv.FormatFloat(v, 'f', decimalCount, 64), ".", ",", 1)
	case date, dayFirst, monthFirst:
		return time.UnixMicro(int64(math.Round(v * 1e6))).In(zone).Format(time.RFC3339Nano)
	case timeOfDay:
		return fmt.Sprintf("%02d:%02d:%0*.*f", int(v)/3600, int(v)/60%60, decimalCount+3, max(decimalCount, 0), math.Mod(v, 60))
	}
	return runlog.FormatNumber(v)
}
