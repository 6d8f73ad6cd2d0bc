package question

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/period"
)

// realWords are everyday words that are one slip away from a word of questions or of
// common logs. They are meant as typed, so they are asked about rather than mended.
const realWords = `bad bag ban bar bat bay bed bee bin bit boo box boy bus cab can cap car cat cup cut day die dog dot dry ear eat end eye fan far fat fee few fin fit fly
	fog for fun gap gas hat hit hot hut ice ill ink key lab lap law leg lid lie lip lit lob lot low mad man map mat men mud net new nod nut oil old out own pan pat pay pen pet pie
	pin pit pot raw red rid rod row sad sea see set shy sit sky son sun tab tag tan tap tax tea ten tie tin tip toe ton top toy try van war way wet win
	angel bake bare beat belt bend boat body cake calm cane cart cash cast chat chin clam coat cold cone cord core cost dairy dare dark dead deal diary dust expect fare
	fast feat file fire firs flat food fork form gate gold hall hare heat hole hose lane late lead lean lien life lift lose loss male meal meat mice mild mile mine moth
	near nose note oven pace paid pain pale pant peak pear pier plan plant plants plane plate post quiet quite rain rate rest ring road roof rout sale salt sand seat shot sick
	silt site slow snow soft sore star stair stairs stat tale tank tart teal than tide tile till tire tired trail trails tree tried trap tripe unit vale wall warm weak wear weather week wide
	wild wind wine wired wood word worn yard manger desert dessert dinner diner later latter morning mourning patio petrol parole trial complain complaint contact
	contract collect correct conserve converse stranger raining training draining waiter writing wanting wasting parking packing`

var knownSpellings = sync.OnceValue(func() map[string]bool {
	all := map[string]bool{}
	for word := range strings.FieldsSeq(realWords) {
		all[word] = true
	}
	return all
})

var timeWords = sync.OnceValue(period.ListWords)

// isKnown reports whether a word is meant as it was typed.
func (r *Parser) isKnown(t token) bool {
	_, isVerb := english.LookupVerb(t.Word)
	key := looseKey(t.roots)
	return isVerb || general().words[t.Word] || general().light[t.Word] || r.model.words[t.Word] || r.names.words[t.Word] != "" || r.names.byFit[exactly][t.key] != nil || knownSpellings()[t.Word] || slices.Contains(ceasing, t.Word) ||
		r.names.byFit[loosely][key] != nil || r.names.byFit[partly][key] != nil || slices.Contains(timeWords(), t.Word) ||
		strings.ContainsFunc(t.Word, func(c rune) bool { return !unicode.IsLetter(c) })
}

// mend returns the one known word that typed is a slip for, or nothing.
// The robot's own words come first, as a wrong guess at one shows in the answer.
func (r *Parser) mend(typed string, capital bool) string {
	var found []string
	consider := func(word string) {
		// Daniel is not Daniela, nor the other way round.
		isEnding := strings.HasPrefix(word, typed) && capital || strings.HasPrefix(typed, word) && typed[len(typed)-1] != word[len(word)-1]
		if english.IsTypo(typed, word) && !isEnding {
			found = append(found, word)
		}
	}
	for word := range r.names.words {
		if len(word) < 3 || word[0] != typed[0] && word[1] != typed[0] {
			continue
		}
		bare := strings.TrimRight(word, "ey")
		for _, form := range []string{word, word + "s", english.InflectPast(word), english.InflectGerund(word), bare + "y", bare + "ies", bare + "ion", bare + "ions"} {
			consider(form)
		}
	}
	if word := likeliest(typed, found); word != "" || found != nil {
		return word
	}
	// A name is not a slip for an everyday word, nor is a short word that can be spoken.
	for _, word := range timeWords() {
		consider(word)
	}
	if capital || len(typed) <= 3 && strings.ContainsAny(typed, "aeiou") {
		return likeliest(typed, found)
	}
	for word := range general().words {
		consider(word)
	}
	for word := range r.model.words {
		// A word that would be passed over is put only for one with the same letters, or all but one of them.
		if len(typed) < len(word) && !strings.HasPrefix(word, typed) || len(word) >= 8 || sameLetters(typed, word) {
			consider(word)
		}
	}
	return likeliest(typed, found)
}

func sameLetters(a, b string) bool {
	letters := func(word string) []byte { return slices.Compact(slices.Sorted(slices.Values([]byte(word)))) }
	return slices.Equal(letters(a), letters(b))
}

// likeliest prefers a swap or a doubling to other slips, and gives nothing if different words are left.
func likeliest(typed string, candidates []string) string {
	if alike := slices.DeleteFunc(slices.Clone(candidates), func(word string) bool { return !sameLetters(typed, word) }); len(alike) > 0 {
		candidates = alike
	}
	slices.SortFunc(candidates, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	if len(candidates) == 0 || slices.ContainsFunc(candidates, func(word string) bool { return english.FindRoot(word) != english.FindRoot(candidates[0]) }) {
		return ""
	}
	return candidates[0]
}
