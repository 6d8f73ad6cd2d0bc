package question

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A name is something of the log that a phrase can stand for: a label of a
// field, the field itself, a quantity, a condition or a place.
type name struct {
	field     *query.Field
	label     string
	quantity  *query.Quantity
	condition *query.Filter
	place     *query.Place
	// qualified marks a label that was said with its field: "zone B".
	qualified bool
}

func (n name) isValue() bool { return n.label != "" || n.condition != nil || n.place != nil }

// fit is how closely a phrase matches a name.
type fit uint8

const (
	noFit   fit = iota
	partly      // it has some of the name's words
	loosely     // it has all of them, in any form or order
	exactly
)

// An index finds a robot's names by the phrases that people use for them.
type index struct {
	byFit [exactly + 1]map[string][]name
	// words are those that the names are made of, with their roots.
	words map[string]string
}

// Limits on the labels of one field. Beyond the first, only whole names match; beyond the second they are ids, not words.
const mostForParts, mostLabels = 64, 20_000

func newIndex(v Vocabulary) *index {
	x := &index{words: map[string]string{}}
	for f := partly; f <= exactly; f++ {
		x.byFit[f] = map[string][]name{}
	}
	for _, word := range pieces(strings.Join(v.Words, " ")) {
		x.words[word] = rootOf(word)
	}
	for _, c := range v.Concepts {
		x.addCondition(c.Name, []string{c.Say, c.Name}, []string{c.Not})
	}
	for i := range v.Past.Fields {
		x.addField(&v.Past.Fields[i])
	}
	if v.Past.Outcome.Name != "" {
		x.addField(&v.Past.Outcome)
	}
	actions := &query.Field{Role: query.Task} // a saved model has actions, and no column of them
	for i, f := range v.Past.Fields {
		if v.Scope != nil && v.Scope.Steps.Action != nil && f.Name == v.Scope.Steps.Action.Name {
			actions = &v.Past.Fields[i]
		}
	}
	for _, a := range v.Actions {
		for _, phrase := range append([]string{a.Label}, a.Phrases...) {
			x.add(phrase, name{field: actions, label: a.Label}, phrase == a.Label)
		}
	}
	for i := range v.Past.Quantities {
		x.addQuantity(&v.Past.Quantities[i])
	}
	for i := range v.Past.Places {
		x.addPlace(&v.Past.Places[i], v.Past.Fields)
	}
	return x
}

func (x *index) addField(f *query.Field) {
	if f.Role == query.Calendar || f.Role == query.Run {
		return // these have general names
	}
	if x.add(f.Name, name{field: f}, true); f.Flag && f.Role != query.Status {
		yes, no := english.FormatFlag(f.Name)
		if strings.Contains(f.Name, ".") { // a flight log has hundreds of these, which have no words of their own
			x.addCondition(f.Source, []string{yes, f.Name}, []string{no})
		} else {
			x.addCondition(f.Source, []string{yes, f.Name, f.Name + " true", f.Name + " on"}, []string{no, f.Name + " false", f.Name + " off"})
		}
	}
	if len(f.Labels) > mostLabels {
		return
	}
	few := len(f.Labels) <= mostForParts
	parts := words.SplitLower(f.Name)
	for _, label := range f.Labels {
		if _, err := strconv.ParseFloat(label, 64); err != nil && len(label) > 1 {
			x.add(label, name{field: f, label: label}, few || f.Role == query.Task)
		}
		if (few || len(label) <= 4) && parts != nil {
			for _, said := range slices.Compact([]string{parts[0], strings.Join(parts, " "), parts[len(parts)-1]}) {
				if said != "from" && said != "to" {
					x.add(said+" "+label, name{field: f, label: label, qualified: true}, false)
				}
			}
		}
	}
}

func (x *index) addQuantity(q *query.Quantity) {
	if _, _, element := runlog.SplitIndex(q.Signal); element {
		x.put(exactly, words.Normalize(q.Name), name{quantity: q})
		return
	}
	x.add(q.Name, name{quantity: q}, true)
	x.put(exactly, words.Normalize(q.Source), name{quantity: q})
}

func (x *index) addCondition(source string, yes, no []string) {
	for i, sentences := range [][]string{yes, no} {
		filter := &query.Filter{Source: "!"[:i] + source, Said: "while " + english.InflectPastClause(sentences[0])}
		for _, sentence := range sentences {
			x.add(sentence, name{condition: filter}, false)
		}
	}
}

// addPlace makes a place's other names mean what its own does.
func (x *index) addPlace(p *query.Place, fields []query.Field) {
	for _, phrase := range append([]string{p.Name}, p.Also...) {
		x.add(phrase, name{place: p}, false)
		for i, f := range fields {
			at := slices.IndexFunc(f.Labels, func(label string) bool { return strings.EqualFold(label, p.Name) })
			if at >= 0 {
				x.add(phrase, name{field: &fields[i], label: f.Labels[at]}, false)
			}
		}
	}
}

func (x *index) put(f fit, key string, n name) {
	same := func(other name) bool {
		return other == n || other.condition != nil && n.condition != nil // a concept comes before a flag with the same words
	}
	// Labels that share a word are all meant by it. Of anything else, a few are enough to show that it is ambiguous.
	const enough = 12
	if known := x.byFit[f][key]; key != "" && (n.label != "" || len(known) < enough) && !slices.ContainsFunc(known, same) {
		x.byFit[f][key] = append(known, n)
	}
}

func (x *index) add(phrase string, n name, inParts bool) {
	const mostParts = 4
	all := pieces(phrase)
	var roots []string
	for _, word := range all {
		root, seen := x.words[word]
		if !seen {
			root = rootOf(word)
			x.words[word] = root
		}
		if root != "" {
			roots = append(roots, root)
		}
	}
	key := strings.Join(all, "")
	if x.put(exactly, key, n); len(all) > 1 && slices.Contains(articles, all[0]) {
		x.put(exactly, key[len(all[0]):], n)
	}
	if len(all) < 2 || all[len(all)-1] != "a" { // without its "a", Ward A would be any ward
		x.put(loosely, looseKey(roots), n)
	}
	if len(roots) > 1 && n.label != "" && !n.qualified { // "pickups" for pick_up, and slips in it
		x.put(exactly, key+"s", n)
		x.words[key] = key
	}
	if !inParts || slices.ContainsFunc(all, isDenial) {
		return
	}
	roots = slices.DeleteFunc(roots, func(root string) bool { return general().function[root] || root == "go" })
	roots = roots[max(0, len(roots)-mostParts):]
	slices.Sort(roots)
	for chosen := 1; chosen < 1<<len(roots); chosen++ {
		some, telling := make([]string, 0, mostParts), false
		for i, root := range roots {
			if chosen>>i&1 == 1 {
				some, telling = append(some, root), telling || len(root) > 1 && !unicode.IsDigit(rune(root[0]))
			}
		}
		if telling {
			x.put(partly, strings.Join(some, " "), n)
		}
	}
}

// pieces splits a name into lower-case words and numbers: SuppLocker14 gives supp, locker and 14.
func pieces(text string) (out []string) {
	for _, word := range words.SplitLower(text) {
		if digits := strings.TrimRightFunc(word, unicode.IsDigit); digits != "" && digits != word {
			out = append(out, digits, word[len(digits):])
		} else {
			out = append(out, word)
		}
	}
	return out
}

// isGlue reports whether a word may stand inside a name without changing it: "the feed was on".
func isGlue(word string) bool {
	return slices.Contains(articles, word) || slices.Contains(copulas, word)
}

// rootOf gives digits for a number, and nothing for glue.
func rootOf(word string) string {
	if n, count := english.ParseNumber([]string{word}); count > 0 {
		return runlog.FormatNumber(n)
	} else if isGlue(word) {
		return ""
	}
	return english.FindRoot(word)
}

func rootsOf(text string) (roots []string) {
	for _, word := range pieces(text) {
		if root := rootOf(word); root != "" {
			roots = append(roots, root)
		}
	}
	return roots
}

func looseKey(roots []string) string { return strings.Join(slices.Sorted(slices.Values(roots)), " ") }

// find returns the names that the longest run of tokens from the first stands for, and its length.
func (x *index) find(tokens []token) (found []name, how fit, length int) {
	var key string
	var roots []string
	for n, t := range tokens[:min(len(tokens), longestPhrase)] {
		if t.key == "" {
			break
		}
		key, roots = key+t.key, append(roots, t.roots...)
		loose := looseKey(roots)
		for f := exactly; f >= partly; f-- {
			names := x.byFit[f][loose]
			if f == exactly {
				names = x.byFit[f][key]
			} else if tokens[0].roots == nil || t.roots == nil {
				break
			}
			if names != nil {
				found, how, length = names, f, n+1
				break
			}
		}
	}
	return found, how, length
}
