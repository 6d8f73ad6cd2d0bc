// Package words splits and compares names, and formats numbers and lists for messages.
package words

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/debrief-workbench/debrief/runlog"
)

// Split breaks snake_case, CamelCase, dotted and hyphenated names into words, keeping their case.
func Split(name string) []string {
	var parts []string
	for _, field := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) }) {
		runes, start := []rune(field), 0
		for i := 1; i < len(runes); i++ {
			isCaseChange := unicode.IsLower(runes[i-1]) && unicode.IsUpper(runes[i])
			isAfterAcronym := i+2 < len(runes) && unicode.IsUpper(runes[i-1]) && unicode.IsUpper(runes[i]) && unicode.IsLower(runes[i+1])
			if isCaseChange || isAfterAcronym {
				parts, start = append(parts, string(runes[start:i])), i
			}
		}
		parts = append(parts, string(runes[start:]))
	}
	return parts
}

func SplitLower(name string) []string {
	parts := Split(name)
	for i := range parts {
		parts[i] = strings.ToLower(parts[i])
	}
	return parts
}

// Normalize returns a key that is equal for names that differ only in case and separators.
func Normalize(name string) string { return strings.Join(SplitLower(name), "") }

// FindNearest returns at most maxCount candidates that are similar to name by substring or edit distance, nearest first.
func FindNearest(name string, candidates []string, maxCount int) []string {
	type match struct {
		name     string
		distance int
	}
	key := Normalize(name)
	var matches []match
	for _, candidate := range candidates {
		candidateKey := Normalize(candidate)
		tolerance := 1 + len(key)/4
		if len(key) >= 3 && strings.Contains(candidateKey, key) || len(candidateKey) >= 3 && strings.Contains(key, candidateKey) {
			matches = append(matches, match{candidate, min(tolerance, max(len(candidateKey)-len(key), len(key)-len(candidateKey)))})
		} else if len(candidateKey) <= len(key)+tolerance && len(key) <= len(candidateKey)+tolerance {
			if d := levenshtein.ComputeDistance(key, candidateKey); d <= tolerance && d < len(key) {
				matches = append(matches, match{candidate, d})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Or(a.distance-b.distance, len(a.name)-len(b.name)) })
	var names []string
	for _, m := range matches[:min(maxCount, len(matches))] {
		names = append(names, m.name)
	}
	return names
}

// FormatSuggestion returns the hint for an unknown name: the nearest candidates or, if none is near, the first ones.
func FormatSuggestion(name string, candidates []string) string {
	if nearest := FindNearest(name, candidates, 3); nearest != nil {
		return "did you mean " + FormatList(nearest, "or") + "?"
	}
	return "the choices are " + FormatTruncatedList(candidates, 8)
}

// FormatList joins items as in "a, b and c".
func FormatList(items []string, conjunction string) string {
	if len(items) <= 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " " + conjunction + " " + items[len(items)-1]
}

// FormatTruncatedList lists maxCount items and the number of remaining ones. A single remaining item is listed too.
func FormatTruncatedList(items []string, maxCount int) string {
	if len(items) > maxCount+1 {
		items = append(slices.Clone(items[:maxCount]), FormatInt(len(items)-maxCount)+" more")
	}
	return FormatList(items, "and")
}

// FormatInt formats n with commas as thousands separators.
func FormatInt(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// RoundDigits rounds x to digitCount significant digits.
func RoundDigits(x float64, digitCount int) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', digitCount, 64), 64)
	return x
}

// FormatRounded formats x with at most digitCount significant digits.
func FormatRounded(x float64, digitCount int) string {
	return runlog.FormatNumber(RoundDigits(x, digitCount))
}

// FormatCount formats n with a regular noun: "1 step" or "1,204 steps".
func FormatCount(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return FormatInt(n) + " " + noun
}

// Capitalize converts the first letter of text to uppercase, unless the first word is an identifier such as cmd_vel.
func Capitalize(text string) string {
	if first, _, _ := strings.Cut(text, " "); strings.ContainsAny(strings.TrimRight(first, "."), "._[") {
		return text
	}
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}
