package rosdef

import (
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/runlog"
)

// A constant is a named integer in a definition. ROS does not associate a constant with a field, so the field is inferred from names
// and types.
type constant struct {
	words     []string
	primitive Primitive
	value     float64
}

func splitWords(name string) []string { return strings.Split(strings.ToLower(name), "_") }

// isCompatible ignores signedness, because some definitions declare byte constants for a uint8 field.
func (c constant) isCompatible(f Field) bool {
	return f.Primitive.isInteger() && f.Primitive.Size() == c.primitive.Size()
}

// isBound reports whether c is a size or a limit rather than an enum value.
func (c constant) isBound() bool {
	last := c.words[len(c.words)-1]
	return c.words[0] == "max" || c.words[0] == "min" || c.words[0] == "num" ||
		slices.Contains([]string{"max", "min", "size", "len", "length", "count", "version"}, last)
}

// assignConstants gives each field the constants that unambiguously belong to it: those prefixed with its name (STATUS_ABORTED for
// status), or all unmatched constants if it is their only candidate field.
func assignConstants(fields []Field, constants []constant) {
	const maxPairCount = 1 << 18
	if len(fields)*len(constants) > maxPairCount {
		return
	}
	constantsByField := make([][]constant, len(fields))
	var unmatched []constant
	for _, c := range constants {
		if fieldIndex, prefixLength := findFieldByPrefix(fields, c); fieldIndex >= 0 {
			c.words = c.words[prefixLength:]
			constantsByField[fieldIndex] = append(constantsByField[fieldIndex], c)
		} else if !c.isBound() {
			unmatched = append(unmatched, c)
		}
	}
	var candidates []int
	for i, f := range fields {
		if slices.ContainsFunc(constantsByField[i], func(c constant) bool { return !c.isBound() }) {
			fields[i].Constants = deduplicateByValue(constantsByField[i])
		} else if f.Cardinality == Scalar && !slices.ContainsFunc(unmatched, func(c constant) bool { return !c.isCompatible(f) }) {
			candidates = append(candidates, i)
		}
	}
	if len(candidates) > 1 {
		candidates = slices.DeleteFunc(candidates, func(i int) bool { return !isEnumFieldName(fields[i].Name) })
	}
	if len(candidates) == 1 && len(unmatched) > 1 {
		if enumValues := deduplicateByValue(trimCommonPrefix(unmatched)); len(enumValues) == len(unmatched) {
			fields[candidates[0]].Constants = enumValues
		}
	}
}

func isEnumFieldName(field string) bool {
	_, last, _ := strings.CutLast("_"+field, "_")
	return slices.Contains([]string{"state", "status", "mode", "type", "level", "code"}, last)
}

// findFieldByPrefix returns the index of the field whose name best matches a prefix of c's name, or -1 if there is no unique best
// match, and the length of that prefix in words.
func findFieldByPrefix(fields []Field, c constant) (fieldIndex, prefixLength int) {
	fieldIndex = -1
	bestScore := 0
	for i, f := range fields {
		if !c.isCompatible(f) {
			continue
		}
		fieldWords := splitWords(f.Name)
		matchedCount := countOverlappingWords(fieldWords, c.words)
		score := 2 * matchedCount
		if matchedCount == len(fieldWords) {
			score++
		}
		if score > bestScore {
			fieldIndex, prefixLength, bestScore = i, matchedCount, score
		} else if score == bestScore {
			fieldIndex = -1
		}
	}
	return fieldIndex, prefixLength
}

// countOverlappingWords returns the length of the longest suffix of fieldWords that is a prefix of constantWords, allowing
// abbreviations: 2 for nav_state and NAVIGATION_STATE_MANUAL.
func countOverlappingWords(fieldWords, constantWords []string) int {
	isAbbreviation := func(short, long string) bool {
		return short == long || len(short) >= 3 && len(fieldWords) > 1 && strings.HasPrefix(long, short)
	}
	for n := min(len(fieldWords), len(constantWords)-1); n > 0; n-- {
		if slices.EqualFunc(fieldWords[len(fieldWords)-n:], constantWords[:n], isAbbreviation) {
			return n
		}
	}
	return 0
}

func trimCommonPrefix(constants []constant) []constant {
	for {
		first := constants[0].words[0]
		if slices.ContainsFunc(constants, func(c constant) bool { return len(c.words) == 1 || c.words[0] != first }) {
			return constants
		}
		for i := range constants {
			constants[i].words = constants[i].words[1:]
		}
	}
}

// deduplicateByValue retains the first name of each value.
func deduplicateByValue(constants []constant) []runlog.Constant {
	var out []runlog.Constant
	seen := map[float64]bool{}
	for _, c := range constants {
		if !seen[c.value] {
			seen[c.value] = true
			out = append(out, runlog.Constant{Value: c.value, Name: strings.Join(c.words, "_")})
		}
	}
	return out
}
