package question

import (
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/words"
)

// Words that add nothing to the name of an action, or to a condition.
var (
	articles   = strings.Fields("a an the your my its any some")
	lightVerbs = strings.Fields("do make perform execute choose decide take go use select pick to action mode in into be been switch enter")
	copulas    = strings.Fields("is are am was were be been being i you it there do does did have has had")
)

// stems returns the sorted, distinct roots of a phrase's words, less the given kinds of word.
func stems(phrase string, ignored ...[]string) []string {
	var out []string
	for _, word := range words.SplitLower(phrase) {
		base, _ := english.LookupVerb(word)
		if !slices.ContainsFunc(ignored, func(list []string) bool { return slices.Contains(list, word) || slices.Contains(list, base) }) {
			out = append(out, english.FindRoot(word))
		}
	}
	slices.Sort(out)
	return slices.Compact(out)
}

func subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(w string) bool { return !slices.Contains(all, w) })
}

// action finds the actions that a phrase names.
func (v Vocabulary) action(phrase string) (query.Actions, *query.ParseError) {
	readings := []string{phrase, v.withoutObject(phrase)}
	if first, rest, _ := strings.Cut(strings.ToLower(phrase), " "); slices.Contains([]string{"start", "begin"}, english.FindRoot(first)) {
		readings = append(readings, rest, v.withoutObject(rest))
	}
	if verb, last, found := cutLast(phrase); found && slices.Contains(anyObjects, last) {
		readings = append(readings, verb)
	}
	for _, reading := range readings {
		if found := v.named(reading); len(found) == 1 {
			return query.Actions{Name: found[0], Labels: found}, nil
		} else if found != nil {
			return query.Actions{Name: commonName(reading, found), Labels: found}, nil
		}
	}
	var labels []string
	for _, a := range v.Actions {
		labels = append(labels, a.Label)
	}
	return query.Actions{}, &query.ParseError{Phrase: phrase, Cause: query.UnknownAction, Nearest: words.FindNearest(phrase, labels, 3)}
}

// anyObjects stand for whatever an action is done to.
var anyObjects = strings.Fields("anything something it them things stuff one yourself")

func cutLast(phrase string) (before, last string, found bool) {
	at := strings.LastIndexByte(phrase, ' ')
	return phrase[:max(0, at)], strings.ToLower(phrase[at+1:]), at >= 0
}

// named returns the labels that fit a phrase in the closest way that any does.
func (v Vocabulary) named(phrase string) (labels []string) {
	exact, content := stems(phrase, articles), stems(phrase, articles, lightVerbs)
	for _, fits := range []func(name string) bool{
		func(name string) bool { return name == strings.Trim(phrase, `"'`) },
		func(name string) bool { return len(exact) > 0 && words.Normalize(name) == words.Normalize(phrase) },
		func(name string) bool { return len(exact) > 0 && slices.Equal(stems(name, articles), exact) },
		func(name string) bool {
			return len(content) > 0 && slices.Equal(stems(name, articles, lightVerbs), content)
		},
		func(name string) bool { return len(exact) > 0 && subset(exact, stems(name)) && !negates(name, phrase) },
		func(name string) bool {
			return len(content) > 0 && subset(content, stems(name)) && !negates(name, phrase)
		},
	} {
		for _, a := range v.Actions {
			if fits(a.Label) || slices.ContainsFunc(a.Phrases, fits) {
				labels = append(labels, a.Label)
			}
		}
		if labels != nil {
			return v.withArguments(labels)
		}
	}
	return nil
}

// negates keeps "turn" from meaning no_turn.
func negates(name, phrase string) bool { return denies(name) != denies(phrase) }

func isDenial(word string) bool {
	return word == "no" || word == "not" || word == "never" || word == "dont"
}

func denies(text string) bool { return slices.ContainsFunc(words.SplitLower(text), isDenial) }

// withArguments adds pick(gear) and pick(bolt) to pick.
func (v Vocabulary) withArguments(labels []string) []string {
	for _, a := range v.Actions {
		if name, _, found := strings.Cut(a.Label, "("); found && slices.Contains(labels, name) && !slices.Contains(labels, a.Label) {
			labels = append(labels, a.Label)
		}
	}
	return labels
}

// withoutObject gives "inspect" for "inspect the part", if the robot's signals
// speak of a part and none of its actions does.
func (v Vocabulary) withoutObject(phrase string) string {
	parts := words.SplitLower(phrase)
	n := len(parts)
	if n < 3 || v.Scope == nil || !slices.Contains(articles, parts[n-2]) {
		return phrase
	}
	object := english.FindRoot(parts[n-1])
	for _, a := range v.Actions {
		if slices.Contains(stems(a.Label), object) || strings.Contains(a.Label, "(") {
			return phrase
		}
	}
	for _, signal := range v.Scope.Steps.Signals() {
		if slices.Contains(stems(signal.Name), object) {
			return strings.Join(parts[:n-2], " ")
		}
	}
	return phrase
}

// commonName is the phrase's words that the labels have in common, in their base forms.
func commonName(phrase string, labels []string) string {
	var name []string
	for _, word := range words.SplitLower(phrase) {
		if !slices.ContainsFunc(labels, func(l string) bool { return !slices.Contains(stems(l), english.FindRoot(word)) }) {
			if base, ok := english.LookupVerb(word); ok {
				word = base
			}
			name = append(name, word)
		}
	}
	if name == nil {
		return phrase
	}
	return strings.Join(name, " ")
}
