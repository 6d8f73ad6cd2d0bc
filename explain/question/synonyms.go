package question

import (
	"slices"
	"strings"
	"sync"

	"github.com/debrief-workbench/debrief/internal/english"
)

// synonyms are words that people use for one another. One stands for another only where the log has just that one.
var synonyms = []string{"deliver bring fetch transport carry haul ferry drop_off", "escort guide accompany lead", "charge recharge top_up", "halt stop", "wait idle",
	"inspect examine check", "pick grab grasp pick_up", "clean tidy", "cancel abort call_off abandon give_up", "reverse back_up", "parcel package", "battery battery_level charge_level soc",
	"temperature temp", "weight mass weigh payload load heavy", "altitude height alt", "lab laboratory", "timeout time_out", "medicine medication meds"}

// like returns the names that a word stands for, itself or by way of another.
func (x *index) like(word string) []name {
	t := newToken(english.Token{Word: word}, word)
	if names, _, n := x.find([]token{t}); n > 0 {
		return names
	}
	names, _ := x.synonym([]token{t})
	return names
}

// synonym returns the names that the first word or two stand for by way of another word, and how many words that took.
func (x *index) synonym(tokens []token) (found []name, length int) {
	for length = min(2, len(tokens)); length > 0; length-- {
		var roots []string
		for _, t := range tokens[:length] {
			roots = append(roots, t.roots...)
		}
		key := looseKey(roots)
		group := slices.IndexFunc(synonymKeys(), func(keys []string) bool { return len(roots) == length && slices.Contains(keys, key) })
		if group < 0 {
			continue
		}
		for _, other := range synonymKeys()[group] {
			names := x.byFit[loosely][other]
			if some := x.byFit[partly][other]; names == nil && len(some) == 1 && some[0].quantity != nil {
				names = some
			}
			if names != nil && found != nil && !slices.Equal(names, found) {
				return nil, 0
			} else if names != nil {
				found = names
			}
		}
		if found != nil {
			return found, length
		}
	}
	return nil, 0
}

var synonymKeys = sync.OnceValue(func() (groups [][]string) {
	for _, group := range synonyms {
		var keys []string
		for phrase := range strings.FieldsSeq(group) {
			keys = append(keys, looseKey(rootsOf(phrase)))
		}
		groups = append(groups, keys)
	}
	return groups
})
