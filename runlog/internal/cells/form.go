// Package cells converts the text of a table's cells into typed columns, for the CSV and JSON Lines readers.
//
// A [Batch] records the syntactic form of each cell in a block of rows. A [Table] joins batches in order, and infers each column's
// kind only after the last row, so that the result does not depend on how the file was divided into blocks.
package cells

import (
	"bytes"
	"math"
	"time"
)

// Class is the type of a cell, without the context of its column.
type Class uint8

const (
	Missing Class = iota
	Word
	Number
	Bool
	Date
	TimeOfDay
	classCount
)

// A form is the syntax of a cell. Some forms are ambiguous, and are resolved by the rest of the column.
type form uint8

const (
	plainNumber   form = iota // -12.5, 1e-3, inf
	pointOrGroup              // 1.234, stored as 1.234
	commaOrGroup              // 1,234, stored as 1.234
	commaDecimal              // 12,5
	commaStyle                // 1.234,5 and 1.234.567
	pointStyle                // 1,234.5 and 1,234,567
	literalNumber             // 007 and 12e4, which are often identifiers, so their text is retained
	date                      // 2024-03-01, 1 March 2024
	dayFirst                  // 13/03/2024
	monthFirst                // 03/13/2024
	eitherOrder               // 01/03/2024, stored as 1 March
	timeOfDay                 // 14:05:03.2
	boolean
	missingKeyword // NA
	noneKeyword    // missing, except in a column of labels
	label
	formCount
)

func (f form) classify() Class {
	switch {
	case f <= literalNumber:
		return Number
	case f <= eitherOrder:
		return Date
	case f == timeOfDay:
		return TimeOfDay
	case f == boolean:
		return Bool
	case f == label:
		return Word
	}
	return Missing
}

func Classify(text []byte) Class {
	f, _ := parseForm(bytes.TrimSpace(text), time.UTC)
	return f.classify()
}

// parseForm returns the form and value of a trimmed cell.
func parseForm(text []byte, zone *time.Location) (form, float64) {
	if f, v, ok := parseKeyword(text); ok {
		return f, v
	}
	if f, v, ok := parseNumber(text); ok {
		return f, v
	}
	if seconds, ok := parseTimeOfDay(text); ok {
		return timeOfDay, seconds
	}
	if f, seconds, ok := parseDate(text, zone, dayFirst); ok {
		return f, seconds
	}
	return label, 0
}

func parseKeyword(text []byte) (form, float64, bool) {
	var buffer [len("-infinity")]byte
	if len(text) > len(buffer) {
		return 0, 0, false
	}
	switch string(appendLowercase(buffer[:0], text)) {
	case "", "na", "n/a", "nan", "-nan", "nat", "null", "#n/a", "<na>", "-":
		return missingKeyword, 0, true
	case "none":
		return noneKeyword, 0, true
	case "true", "yes":
		return boolean, 1, true
	case "false", "no":
		return boolean, 0, true
	case "inf", "+inf", "infinity", "+infinity", "∞":
		return literalNumber, math.Inf(1), true
	case "-inf", "-infinity", "-∞":
		return literalNumber, math.Inf(-1), true
	}
	return 0, 0, false
}

// appendLowercase appends text to buffer with its ASCII letters in lowercase.
func appendLowercase(buffer, text []byte) []byte {
	for _, c := range text {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		buffer = append(buffer, c)
	}
	return buffer
}

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return (c|0x20)-'a' <= 'z'-'a' }

func countDigits(text []byte) int {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}
