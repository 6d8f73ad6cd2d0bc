package question

import (
	"cmp"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A compared is a clause such as "the battery is not below 10%".
type compared struct {
	subject []string
	denied  bool
	// operator is empty for a range, from value to upTo.
	operator    string
	value, upTo float64
	unit        string
}

// test spells the comparison about a signal.
func (c compared) test(signal string) string {
	source := signal + " " + c.operator + " " + runlog.FormatNumber(c.value)
	if c.operator == "" {
		source = runlog.FormatNumber(min(c.value, c.upTo)) + " <= " + signal + " <= " + runlog.FormatNumber(max(c.value, c.upTo))
	}
	if c.denied {
		return "!(" + source + ")"
	}
	return source
}

// readComparison finds the first number that follows a comparing phrase, and reads around it.
func readComparison(spelt []string) (c compared, ok bool) {
	for at := range spelt {
		value, n := english.ParseNumber(spelt[at:])
		if n == 0 {
			continue
		}
		start, ranged := at, at > 0 && spelt[at-1] == "between"
		for from := max(0, at-3); from < at && start == at; from++ {
			phrase := strings.Join(spelt[from:at], " ")
			if known, found := general().comparisons[phrase]; found && known.dimension == 0 {
				start, c.operator = from, known.operator
			} else if operator := copulaOperators[phrase]; operator != "" || phrase == "between" {
				start, c.operator = from, operator
			}
		}
		if start == at {
			continue
		}
		rest := spelt[at+n:]
		if c.subject, c.value = spelt[:start], value; start > 0 && isDenial(spelt[start-1]) {
			c.subject, c.denied = spelt[:start-1], true
		}
		if joint := slices.Index(rest, "and"); ranged {
			if c.upTo, n = english.ParseNumber(rest[joint+1:]); joint < 0 || joint > 1 || n == 0 {
				return c, false
			}
			rest = rest[joint+1+n:]
		} else if last := len(rest) - 2; last >= 0 && c.operator == "==" {
			if operator := map[cue]string{orMore: ">=", orLess: "<="}[general().cues[strings.Join(rest[last:], " ")]]; operator != "" {
				c.operator, rest = operator, rest[:last]
			}
		}
		c.unit = strings.Join(rest, " ")
		return c, true
	}
	return c, false
}

var copulaOperators = map[string]string{"is": "==", "is at": "==", "was": "==", "was at": "==", "is not": "!=", "is not at": "!=", "was not": "!="}

// Words that may stand between a signal and "below".
var crossings = strings.Fields("drop fall go get rise read climb dips dip sinks level value reading")

// comparison reads "battery is below 10" and "x is between 8 and 10".
func (v Vocabulary) comparison(spelt []string) (source string, ok bool) {
	c, ok := readComparison(spelt)
	if !ok {
		return "", false
	}
	name, unit, ok := v.quantity(strings.Join(c.subject, " "))
	return c.test(name), ok && fitsUnit(c.unit, unit)
}

// quantity finds the signal that a subject names: by all of its words or, if only one fits, by some.
func (v Vocabulary) quantity(subject string) (name, unit string, ok bool) {
	for _, said := range [][]string{stems(subject, articles, copulas), stems(subject, articles, copulas, crossings)} {
		var partial []runlog.Signal
		for _, s := range v.Scope.Steps.Signals() {
			own := stems(s.Name, articles, copulas)
			spoken, unit := english.FormatSignal(s.Name)
			if words.Normalize(subject) != words.Normalize(s.Name) && (len(said) == 0 || !subset(said, own)) {
				continue
			}
			if len(said) == len(own) || slices.Equal(said, stems(spoken, articles, copulas)) {
				return v.Scope.FormatName(s.Name), unit, true
			}
			if !s.Kind.HasLabels() && s.Kind != runlog.Bool {
				partial = append(partial, s)
			}
		}
		if len(partial) == 1 {
			_, unit = english.FormatSignal(partial[0].Name)
			return v.Scope.FormatName(partial[0].Name), unit, true
		}
	}
	return "", "", false
}

var unitSpellings = map[string]string{"percent": "%", "per cent": "%", "pct": "%", "degrees": "°", "deg": "°", "volts": "v", "kgs": "kg", "kilo": "kg", "kilos": "kg",
	"kilogram": "kg", "kilograms": "kg", "grams": "g", "amps": "a", "watts": "w"}

// fitsUnit accepts the signal's own unit or, where its name gives none, one that needs no conversion.
func fitsUnit(said, known string) bool {
	said, known = cmp.Or(unitSpellings[said], query.UnitNamed(said).Symbol, said), strings.ToLower(strings.TrimSpace(known))
	return said == "" || said == known || said == "°" && known == "°c" || known == "" && slices.Contains([]string{"%", "m", "s", "m/s", "v"}, said)
}
