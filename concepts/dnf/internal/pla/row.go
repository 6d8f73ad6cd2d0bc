package pla

import (
	"fmt"
	"slices"
	"unicode/utf8"
)

// minWrappedSymbols is the minimum symbol count after which a row may continue on the next line. A shorter line is an error, which
// joining it to the next row would hide.
const minWrappedSymbols = 60

// Symbol classes. one and zero equal the two bits that encode a variable's value in a cube.
const (
	one     = 1
	zero    = 2
	dash    = 4
	tilde   = 8
	spacing = 16
	comment = 32
)

// symbolClasses includes espresso's synonyms: 2 for -, 3 for ~ and 4 for 1.
var symbolClasses = [256]byte{
	'1': one, '4': one, '0': zero, '-': dash, '2': dash, '~': tilde, '3': tilde,
	' ': spacing, '\t': spacing, '|': spacing, '#': comment,
}

// readSymbols reads a line that contains a row or part of one.
func (r *reader) readSymbols(text []byte) error {
	if r.InputCount == 0 || r.OutputCount == 0 {
		return r.newSyntaxError(headerHint, "%.40q comes before .i and .o", text)
	}
	previousCount := r.symbolCount
	if previousCount == 0 {
		r.rowLine = r.line
		text = text[r.readContiguousInputs(text):]
	}
	for i, symbol := range text {
		class := symbolClasses[symbol]
		if class == comment {
			break
		}
		if class != spacing && !r.storeSymbol(class) {
			return r.newSymbolError(text[i:])
		}
	}
	switch width := r.InputCount + r.OutputCount; {
	case r.symbolCount == width:
		return r.endRow()
	case r.symbolCount > width && previousCount > 0:
		return r.newWidthError(previousCount)
	case r.symbolCount > width, r.symbolCount < minWrappedSymbols && r.symbolCount != r.InputCount:
		return r.newWidthError(r.symbolCount)
	}
	return nil
}

// readContiguousInputs is the fast path for inputs without separators. It returns the number of bytes read.
func (r *reader) readContiguousInputs(text []byte) int {
	if len(text) < r.InputCount {
		return 0
	}
	var classes byte
	for w := range r.row {
		symbols := text[32*w : min(32*w+32, r.InputCount)]
		var word uint64
		for _, symbol := range slices.Backward(symbols) {
			class := symbolClasses[symbol]
			word = word<<2 | uint64(class&(one|zero))
			classes |= class | (class-1)&0x80 // the top bit marks a byte with no class
		}
		r.row[w] = word
	}
	if classes&^(one|zero|dash) != 0 {
		clear(r.row)
		return 0
	}
	r.symbolCount = r.InputCount
	return r.InputCount
}

// storeSymbol appends a symbol to the row and reports whether its class is valid at that position.
func (r *reader) storeSymbol(class byte) bool {
	isInput := r.symbolCount < r.InputCount
	switch {
	case class == 0, isInput && class == tilde:
		return false
	case isInput:
		r.row[r.symbolCount/32] |= uint64(class&(one|zero)) << (2 * (r.symbolCount % 32))
	default:
		r.setKinds = append(r.setKinds, r.classifyOutput(class))
	}
	r.symbolCount++
	return true
}

func (r *reader) classifyOutput(class byte) SetKind {
	switch {
	case class == one:
		return On
	case class == zero && r.HasOffRows:
		return Off
	case class == dash && r.hasDontCareRows:
		return DontCare
	}
	return Unspecified
}

func (r *reader) endRow() error {
	if rows := r.Rows.Len(); rows == MaxRows || rows*r.symbolCount >= MaxSymbols {
		return r.newSyntaxError("remove repeated rows or take a sample", "the file is over the limit of %d rows or %d symbols", MaxRows, MaxSymbols)
	}
	r.Rows.Append(r.row)
	r.Lines = append(r.Lines, int32(r.rowLine))
	clear(r.row)
	r.symbolCount = 0
	return nil
}

func (r *reader) newSymbolError(text []byte) error {
	symbol, _ := utf8.DecodeRune(text)
	if r.symbolCount < r.InputCount {
		return r.newSyntaxError("write 0, 1 or -", "input %d is %q", r.symbolCount+1, symbol)
	}
	return r.newSyntaxError("write 0, 1, - or ~", "output %d is %q", r.symbolCount-r.InputCount+1, symbol)
}

func (r *reader) newWidthError(symbolCount int) error {
	return &SyntaxError{
		Line:    r.rowLine,
		Problem: fmt.Sprintf("the row has %d symbols, not the %d of .i %d and .o %d", symbolCount, r.InputCount+r.OutputCount, r.InputCount, r.OutputCount),
		Hint:    "correct the row or the counts",
	}
}
