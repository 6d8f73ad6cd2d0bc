package question

//go:generate go test -run TestTheModelComesFromTheCorpus -update

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/explain/question/internal/crf"
)

// A tag is the part that a unit plays in a question.
type tag uint8

const (
	tagNone tag = iota
	tagOperation
	tagQuantity
	tagTask
	tagSource
	tagDestination
	tagObject
	tagPerson
	tagStatus
	tagValue  // of any other field, or a condition
	tagAt     // a place where something was done
	tagEither // a place at either end of a task
	tagTime
	tagGroup
	tagCompare
	tagNegation
	tagJoin
	tagAction
	tagInstead
	tagCondition
	tagStray // a word that the kind of question has no place for
)

type tags = crf.Set

func setOf(members ...tag) (set tags) {
	for _, t := range members {
		set |= 1 << t
	}
	return set
}

const historyTags tags = 1<<tagAction - 1<<tagOperation

var (
	placeTags = setOf(tagSource, tagDestination, tagAt, tagEither)
	valueTags = placeTags | setOf(tagTask, tagObject, tagPerson, tagStatus, tagValue)
	// phraseTags are for phrases that are grounded as a whole, and so may hold any word.
	phraseTags = setOf(tagAction, tagInstead, tagCondition)
)

// A model is what is learnt from the corpus.
type model struct {
	kinds, tags crf.Model
	// idle holds, for each kind of question, the words and cues that its templates use without their adding anything.
	idle map[query.Kind]map[string]bool
	// words are all those that the templates have.
	words map[string]bool
}

var (
	//go:embed model/kinds.bin
	kindWeights string
	//go:embed model/tags.bin
	tagWeights string
	//go:embed model/idle.txt
	idleWords string
)

var embedded = sync.OnceValue(func() *model { return newModel(crf.Model(kindWeights), crf.Model(tagWeights), idleWords) })

// newModel takes the idle words as a line for each form: the name of its corpus, then the words, between tabs.
func newModel(kinds, tags crf.Model, idle string) *model {
	m := &model{kinds, tags, map[query.Kind]map[string]bool{}, map[string]bool{}}
	for line := range strings.Lines(idle) {
		items := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		set := map[string]bool{}
		for _, item := range items[1:] {
			set[item], m.words[item] = true, true
		}
		if i := slices.IndexFunc(Forms, func(f Form) bool { return f.corpus == items[0] }); i >= 0 {
			m.idle[Forms[i].Kind] = set
		}
	}
	return m
}

// passes reports whether a kind of question can do without a word. Among the kinds that name
// nothing of the robot's, a word that two can do without is taken to be idle in all.
func (m *model) passes(kind query.Kind, word string) bool {
	plain := func(k query.Kind) bool {
		return FindForm(k).Area == AreaHealth || k == query.KindAbilities || k == query.KindPolicy
	}
	others := 0
	for _, f := range Forms {
		if plain(kind) && plain(f.Kind) && word[0] != '<' && m.idle[f.Kind][word] {
			others++
		}
	}
	return m.idle[kind][word] || others >= 2
}

// idleAs is how a unit is listed among idle words. Outside history, what holds for one phrase of a cue holds for all.
func (u *unit) idleAs(kind query.Kind) string {
	if u.cue != "" && kind != query.KindHistory && !u.isVerb() {
		return "<" + string(u.cue) + ">"
	}
	return u.words
}

// namesTask reports whether a unit is in full the name of a task, whatever else its words may mean.
func (u *unit) namesTask() bool {
	return u.fit >= loosely && !u.means(failed, finish, succeeded) && u.names[0].label != "" && u.names[0].field.Role == query.Task
}

// isVerb reports whether a unit is of the cues that gather verbs with different meanings.
func (u *unit) isVerb() bool { return u.means(motion, arrival, transfer, crossing, particle, aside) }

func (m *model) mayPass(u *unit, kind query.Kind) bool {
	return u.when == nil && (general().function[u.words] || m.passes(kind, u.idleAs(kind)) ||
		kind == query.KindHistory && u.cue != "" && general().tags[u.cue] == tagNone || kind != query.KindHistory && general().light[u.words])
}

// allowed returns the tags that a unit may take. This is what keeps a word from being dropped.
func (m *model) allowed(u *unit, form Form) (set tags) {
	if m.mayPass(u, form.Kind) {
		set = setOf(tagNone)
	}
	if u.when != nil || u.cue == present {
		set |= form.slots & setOf(tagTime)
	}
	if form.Kind != query.KindHistory {
		if u.when == nil || set == 0 {
			set |= form.slots & phraseTags
		}
		return cmp.Or(set, setOf(tagStray))
	}
	if u.cue != "" {
		set |= setOf(general().tags[u.cue])
	}
	if u.number != nil || u.is("before", "earlier", "previously") {
		set |= setOf(tagCompare)
	}
	// A place that some other column also holds is a place, unless that column is named.
	hasRole := slices.ContainsFunc(u.names, func(n name) bool { return n.label != "" && n.field.Role != query.Other })
	for _, n := range u.names {
		if !hasRole || n.label == "" || n.field.Role != query.Other {
			set |= n.tags()
		}
	}
	return cmp.Or(set, valueTags|setOf(tagQuantity))
}

func (n name) tags() tags {
	switch {
	case n.quantity != nil:
		return setOf(tagQuantity)
	case n.condition != nil:
		return setOf(tagValue)
	case n.place != nil:
		return placeTags
	case n.label == "" && !n.field.Flag:
		return setOf(tagGroup)
	case n.field.Role == query.Source || n.field.Role == query.Destination:
		return placeTags
	}
	return setOf(roleTags[n.field.Role])
}

var roleTags = map[query.Role]tag{query.Other: tagValue, query.Task: tagTask, query.Source: tagSource, query.Destination: tagDestination,
	query.Object: tagObject, query.Person: tagPerson, query.Status: tagStatus}
