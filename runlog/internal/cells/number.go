package cells

import (
	"bytes"
	"errors"
	"math"
	"math/bits"
	"strconv"
	"unicode/utf8"
)

var powersOfTen = [8]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// parseShortDecimal parses a number such as -12.345 from the n <= 8 little-endian bytes of packed. Its digits and the power of ten are
// both exact, so one division rounds as strconv does (Clinger, 1990). The digits are summed in parallel, because the exit branch of a
// loop would be mispredicted at nearly every cell.
func parseShortDecimal(packed uint64, n int) (v float64, ok bool) {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	var sign uint64
	if byte(packed) == '-' {
		sign = 1
	}
	packed >>= 8 * sign & 63
	n -= int(sign)
	if n == 0 || (byte(packed) == '0' && isDigit(byte(packed>>8))) {
		return 0, false
	}
	decimalCount := 0
	points := packed ^ ones*'.'
	points = (points - ones) &^ points & highBits
	if points != 0 {
		pointIndex := bits.TrailingZeros64(points) / 8
		integerMask := uint64(1)<<(8*pointIndex&63) - 1
		packed = packed&integerMask | packed>>8&^integerMask
		n--
		if n == 0 {
			return 0, false
		}
		decimalCount = n - pointIndex
	}
	digits := (packed ^ ones*'0') << (8 * (8 - n) & 63)
	if (digits|(digits+ones*(0x80-10)))&highBits != 0 {
		return 0, false
	}
	digits = (digits*10 + digits>>8) & 0x00ff00ff00ff00ff
	digits = (digits*100 + digits>>16) & 0x0000ffff0000ffff
	digits = (digits*10000 + digits>>32) & 0xffffffff
	v = float64(int64(digits)) / powersOfTen[decimalCount&7]
	return math.Float64frombits(math.Float64bits(v) | sign<<63), true
}

// parseFloat parses a number in decimal notation as strconv does. Overflow gives infinity.
func parseFloat(text []byte) (float64, bool) {
	if v, ok := parseExactDecimal(text); ok {
		return v, true
	}
	// Reject words cheaply, and the hexadecimal floats and underscores that strconv accepts.
	if len(text) == 0 || text[0] > '9' || text[len(text)-1] > '9' || len(text) > 2 && (text[1]|0x20 == 'x' || text[2]|0x20 == 'x') || bytes.IndexByte(text, '_') >= 0 {
		return 0, false
	}
	v, err := strconv.ParseFloat(string(text), 64)
	return v, err == nil || errors.Is(err, strconv.ErrRange)
}

// parseExactDecimal is parseShortDecimal for up to 15 digits.
func parseExactDecimal(text []byte) (float64, bool) {
	digits, isNegative := bytes.CutPrefix(text, []byte("-"))
	if len(digits) == 0 || len(digits) > 15 || !isDigit(digits[0]) {
		return 0, false
	}
	mantissa, pointIndex := int64(0), -1
	for i, c := range digits {
		switch {
		case isDigit(c):
			mantissa = mantissa*10 + int64(c-'0')
		case c == '.' && pointIndex < 0:
			pointIndex = i
		default:
			return 0, false
		}
	}
	v := float64(mantissa)
	if pointIndex >= 0 {
		v /= math.Pow10(len(digits) - 1 - pointIndex)
	}
	if isNegative {
		v = -v
	}
	return v, true
}

func trimSign(text []byte) []byte {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:]
	}
	return text
}

// canBeThousands reports whether the single mark in a number such as 1.234 or 12,500 can be a thousands separator.
func canBeThousands(text []byte, mark byte) bool {
	text = trimSign(text)
	integerDigits := len(text) - 4
	return integerDigits >= 1 && integerDigits <= 3 && text[integerDigits] == mark && text[0] != '0' &&
		countDigits(text) == integerDigits && countDigits(text[integerDigits+1:]) == 3
}

// canBeIdentifier reports whether a number's literal text would matter in a column of labels: 007, or 12e4 among hexadecimal IDs.
func canBeIdentifier(text []byte) bool {
	n := countDigits(text)
	if n == len(text) {
		return n > 1 && text[0] == '0'
	}
	return text[n]|0x20 == 'e' && n+1+countDigits(text[n+1:]) == len(text)
}

func parseNumber(text []byte) (form, float64, bool) {
	if rest, ok := bytes.CutPrefix(text, []byte("−")); ok {
		text = append([]byte("-"), rest...)
	}
	if !canBeNumber(text) {
		return 0, 0, false
	}
	if bytes.IndexByte(text, ',') < 0 {
		if v, ok := parseFloat(text); ok {
			if canBeIdentifier(text) {
				return literalNumber, v, true
			}
			return plainNumber, v, true
		}
	}
	var buffer [40]byte
	if integerMask, after, ok := bytes.Cut(text, []byte(",")); ok && countDigits(after) > 0 {
		withPoint := append(append(append(buffer[:0], integerMask...), '.'), after...)
		if v, ok := parseFloat(withPoint); ok {
			if canBeThousands(text, ',') {
				return commaOrGroup, v, true
			}
			return commaDecimal, v, true
		}
	}
	return parseGroupedNumber(text, buffer[:0])
}

// canBeNumber rejects dates, times and most words without the cost of a strconv error.
func canBeNumber(text []byte) bool {
	text = trimSign(text)
	n := countDigits(text)
	if n == len(text) {
		return n > 0
	}
	c := text[n]
	return c == '.' || n > 0 && c != '-' && c != '/' && c != ':' && (c|0x20 == 'e' || !isLetter(c))
}

// parseGroupedNumber parses a number whose thousands separator is a comma, a point, an apostrophe or a space of any width. digits is a
// scratch buffer.
func parseGroupedNumber(text, digits []byte) (form, float64, bool) {
	rest := trimSign(text)
	n := countDigits(rest)
	if n < 1 || n > 3 || rest[0] == '0' {
		return 0, 0, false
	}
	digits = append(digits, text[:len(text)-len(rest)+n]...)
	rest = rest[n:]
	groupMark, size := utf8.DecodeRune(rest)
	if !bytes.ContainsRune([]byte(",.'’ \u00a0\u2009\u202f"), groupMark) {
		return 0, 0, false
	}
	separator, groupCount := rest[:size], 0
	for ; bytes.HasPrefix(rest, separator) && countDigits(rest[size:]) == 3; groupCount++ {
		digits = append(digits, rest[size:size+3]...)
		rest = rest[size+3:]
	}
	var decimalMark rune
	if len(rest) > 0 {
		decimalMark = rune(rest[0])
		if decimalMark == groupMark || decimalMark != '.' && decimalMark != ',' || countDigits(rest[1:]) != len(rest)-1 {
			return 0, 0, false
		}
		digits = append(append(digits, '.'), rest[1:]...)
	}
	isIPAddress := groupMark == '.' && groupCount == 3 && decimalMark == 0 // 192.168.100.200
	v, ok := parseFloat(digits)
	switch {
	case !ok || groupCount == 0 || isIPAddress:
		return 0, 0, false
	case groupMark == '.' || decimalMark == ',':
		return commaStyle, v, true
	case groupMark == ',' || decimalMark == '.':
		return pointStyle, v, true
	}
	return literalNumber, v, true
}
