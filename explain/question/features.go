package question

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/explain/question/internal/crf"
)

// class is what a unit is, without its words. The model learns from classes, so it serves robots that it has never met.
func (m *model) class(u *unit) string {
	switch {
	case u == nil:
		return "<edge>"
	case u.when != nil && u.when.period != nil && u.when.period.TimeOfDay == nil:
		return "<period>"
	case u.when != nil && u.when.at == "" && u.when.period == nil:
		return "<run>"
	case u.when != nil:
		return "<moment>"
	case u.names != nil && (u.cue == "" || u.isVerb()) || u.namesTask():
		return "<name" + string(rune('a'+bits.TrailingZeros32(uint32(u.names[0].tags())))) + ">"
	case u.number != nil:
		return "<number>"
	case u.cue != "":
		return "<" + string(u.cue) + ">"
	}
	return m.word(u)
}

// word is a unit's words if they are general ones.
func (m *model) word(u *unit) string {
	switch {
	case u == nil || u.when != nil || u.number != nil:
		return m.class(u)
	case u.cue != "" && (u.names == nil || u.cue != transfer) || general().function[u.words] || m.words[u.words]:
		return u.words
	case u.names != nil:
		return m.class(u)
	}
	return "<unknown>"
}

func isArticle(u *unit) bool { return u.is("a", "an", "the", "your", "my", ",", "either") }

// kindFeatures describes a whole sentence by its words and classes, alone, in pairs and beside its first.
func (m *model) kindFeatures(s *sentence) crf.Position {
	p := crf.Position{Features: []crf.Feature{crf.Hash("bias")}, Allowed: 1<<(len(Forms)+1) - 1}
	units := slices.DeleteFunc(slices.Clone(s.units), func(u *unit) bool { return isArticle(u) || u.when != nil && len(s.units) > 3 })
	for _, u := range s.units {
		if u.when != nil {
			p.Features = append(p.Features, crf.Hash(m.class(u)))
		}
	}
	for _, view := range []func(*unit) string{m.word, m.class} {
		before, last, first := "", "<edge>", ""
		for i, u := range append(units, nil) {
			this := view(u)
			if u != nil && u.namesTask() {
				this = m.class(u)
			}
			if i == 0 {
				first = this
			}
			p.Features = append(p.Features, crf.Hash(this), crf.Hash(last, this), crf.Hash(before, last, this), crf.Hash("first", first, this))
			before, last = last, this
		}
	}
	slices.Sort(p.Features)
	p.Features = slices.Compact(p.Features)
	return p
}

// classify returns the forms that a sentence may well have, likeliest first, as far as they are likelier than its having none.
func (m *model) classify(s *sentence, barred func(query.Kind) bool) (forms []Form) {
	const likely, plausible = 0.45, 0.2 // for the first, and for any other
	p := m.kindFeatures(s)
	for i, form := range Forms {
		if barred(form.Kind) {
			p.Allowed &^= 1 << i
		}
	}
	for rest := 1.0; len(s.units) > 0; {
		labels, share := m.kinds.Label([]crf.Position{p})
		if labels[0] == len(Forms) || share*rest < plausible || forms == nil && share < likely {
			break
		}
		forms, rest = append(forms, Forms[labels[0]]), rest*(1-share)
		p.Allowed &^= 1 << labels[0]
	}
	return forms
}

// tagFeatures describes each unit by itself and its neighbours, as in section 5.1 of the paper.
func (m *model) tagFeatures(s *sentence, form Form) []crf.Position {
	positions := make([]crf.Position, len(s.units))
	contrast := slices.IndexFunc(s.units, func(u *unit) bool { return u.is("instead", "rather") || u.means(not) })
	if !s.at(contrast).is("instead", "rather") || !s.at(contrast+1).is("of", "than") {
		contrast = -1
	}
	if form.Kind == query.KindWhyNotActivity && contrast < 0 {
		contrast = slices.IndexFunc(s.units, func(u *unit) bool { return u.means(not) })
	} else if isAboutOrder(form.Kind) {
		contrast = s.pivot()
	}
	for i, u := range s.units {
		back := i - 1
		for isArticle(s.at(back)) || s.at(back).means(placeNoun) {
			back--
		}
		word, class := m.word(u), m.class(u)
		before, after, lead := m.word(s.at(i-1)), m.word(s.at(i+1)), m.word(s.at(back))
		positions[i].Allowed = m.allowed(u, form)
		if places := positions[i].Allowed & placeTags; places == placeTags {
			positions[i].Allowed &^= placeTags &^ s.ways(back, i)
		}
		if u.fit >= loosely && positions[i].Allowed.Has(int(tagValue)) && (s.at(i+1).means(taskNoun) || s.at(i+1) != nil && s.at(i+1).namesTask()) {
			positions[i].Allowed &^= setOf(tagNone, tagOperation) // "normal deliveries", where a priority can be normal
		}
		if contrast >= 0 && positions[i].Allowed.Has(int(tagInstead)) { // in "why wait instead of charging", the order tells which is which
			positions[i].Allowed &= setOf(tagNone, tagTime, tagCondition, map[int]tag{-1: tagInstead, 1: tagAction}[cmp.Compare(i, contrast)])
		}
		named := ""
		if u.names != nil {
			named = "named"
		}
		for j, parts := range [][]string{{}, {word}, {class}, {named}, {named, lead}, {word, named}, {before}, {after}, {lead, class}, {before, word}, {word, after},
			{m.class(s.at(i - 1)), class}, {class, m.class(s.at(i + 1))}, {word, m.class(s.at(i + 1))}, {m.class(s.at(i - 1)), word},
			{m.word(s.at(back - 1)), lead}, {m.class(s.at(back - 1)), lead, class}, {word, m.class(s.at(i + 2))}, {word, m.word(s.at(0))}} {
			positions[i].Features = append(positions[i].Features, crf.Hash(append(parts, form.corpus, string(rune('a'+j)))...))
		}
	}
	return positions
}

// ways returns the parts that a place can play, given the unit that leads up to it. Some prepositions leave
// no doubt, and a place is never a source without some sign of that.
func (s *sentence) ways(lead, place int) tags {
	switch u := s.at(lead); {
	case u.is("to", "up to", "into", "towards", "toward", "visit", "visited", "visiting", "reach", "reached", "enter", "entered", "on the way to"):
		return setOf(tagDestination)
	case u.is("from", "out of", "leave", "leaves", "left", "leaving", "exit", "exited", "depart", "departed", "departing"),
		u.is("at", "in") && s.at(lead-1).is("start", "starts", "started", "starting", "begin", "began", "beginning", "originate", "originated", "originating", "start off", "started off"):
		return setOf(tagSource)
	case u.is("to or from", "from or to", "to and from", "involving", "involved", "involve", "touched"):
		return setOf(tagEither)
	}
	if s.at(lead).means(which, howMany, different) && slices.ContainsFunc(s.units[place:], func(u *unit) bool { return u.is("from", "leave", "start") }) {
		return setOf(tagSource)
	} else if s.at(lead).means(between, or, and) || s.at(place+1).is("to", "as") || slices.ContainsFunc(s.units[:place], func(u *unit) bool {
		return u.means(sourceNoun) || u.is("from", "pick up", "picked up", "picking up", "collect", "collected", "fetch", "fetched", "get", "got", "start", "started", "began")
	}) {
		return placeTags &^ setOf(tagEither)
	}
	return setOf(tagDestination, tagAt)
}

func (m *model) tag(s *sentence, form Form) {
	labels, _ := m.tags.Label(m.tagFeatures(s, form))
	for i, label := range labels {
		s.units[i].tag = tag(label)
	}
}
