package question

import (
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/words"
)

// gap returns the units between two terms.
func (f *frame) gap(a, b term) []*unit { return f.units[min(a.last+1, b.first):b.first] }

func anyMeans(units []*unit, cues ...cue) *unit {
	if i := slices.IndexFunc(units, func(u *unit) bool { return !u.used && u.signals(cues...) }); i >= 0 {
		return units[i]
	}
	return nil
}

// joinTerms reads "or", "and", "between" and negation, each of which binds more loosely than the one before.
func (f *frame) joinTerms() *query.ParseError {
	f.joinEnds()
	f.joinLabels()
	if doubt := f.negations(); doubt != nil {
		return doubt
	}
	if doubt := f.alternatives(); doubt != nil {
		return doubt
	}
	for i := 0; i < len(f.terms); i++ {
		t := f.terms[i]
		if slices.ContainsFunc(f.terms[:i], func(o term) bool { return o.Source == t.Source }) {
			f.terms, i = slices.Delete(f.terms, i, i+1), i-1
		} else if t.field != nil && slices.ContainsFunc(f.terms[:i], func(o term) bool { return o.field == t.field }) {
			return f.misfit(f.units[t.first], `a task has only one `+t.field.Name+`; join them with "or" to take both`)
		}
	}
	return nil
}

// joinEnds reads "between the lab and the dock" as either way.
func (f *frame) joinEnds() {
	source, destination := f.field(query.Source), f.field(query.Destination)
	for i := 1; i < len(f.terms) && source != nil && destination != nil; i++ {
		a, b := f.terms[i-1], f.terms[i]
		opener, joint := f.at(f.next(a.first, -1, "the")), anyMeans(f.gap(a, b), and)
		if opener.means(between) && joint != nil && placeTags.Has(int(f.units[a.first].tag)) && placeTags.Has(int(f.units[b.first].tag)) && a.Labels != nil && b.Labels != nil {
			way := func(from, to term) string {
				return query.OneOf(source.Source, from.Labels) + " && " + query.OneOf(destination.Source, to.Labels)
			}
			opener.used, joint.used = true, true
			f.terms = slices.Replace(f.terms, i-1, i+1, term{Source: "(" + way(a, b) + " || " + way(b, a) + ")",
				Said: "between " + words.FormatList(a.Labels, "or") + " and " + words.FormatList(b.Labels, "or") + ", either way", first: a.first, last: b.last})
		}
	}
}

// joinLabels makes one term of "coffee, tea or milk".
func (f *frame) joinLabels() {
	for i := 1; i < len(f.terms); i++ {
		a, b := f.terms[i-1], f.terms[i]
		gap := f.gap(a, b)
		if a.field == nil || b.field == nil || anyMeans(gap, not) != nil {
			continue
		}
		joint := anyMeans(gap, or, and)
		listed := joint != nil || len(gap) > 0 && gap[0].is(",")
		// The second of two places goes the same way as the first, unless it has a preposition of its own.
		sameWay := placeTags.Has(int(f.units[a.first].tag)) && placeTags.Has(int(f.units[b.first].tag)) &&
			!slices.ContainsFunc(gap, func(u *unit) bool { return !isArticle(u) && !u.means(or, and) })
		labels := slices.Concat(a.Labels, slices.DeleteFunc(slices.Clone(b.Labels), func(l string) bool { return slices.Contains(a.Labels, l) }))
		switch {
		case listed && (a.field == b.field || sameWay):
		case a.field == b.field && len(labels) < len(a.Labels)+len(b.Labels): // "turn to the left" names one turn in two parts
			labels = slices.DeleteFunc(slices.Clone(a.Labels), func(l string) bool { return !slices.Contains(b.Labels, l) })
		default:
			continue
		}
		joined := f.labelled(a.field, labels, a.first, b.last)
		if joint != nil {
			joint.used, joined.both = true, joint.cue == and
		}
		f.terms, i = slices.Replace(f.terms, i-1, i+1, joined), i-1
	}
}

func (f *frame) negations() *query.ParseError {
	for at, u := range f.units {
		if u.used || !u.signals(not) {
			continue
		}
		if noun := f.at(f.next(at, 1, "a", "an", "any", "have", "involve", "include")); f.fieldOf(noun) != nil && f.fieldOf(noun).Sparse && !noun.used && !noun.isValue() &&
			!slices.ContainsFunc(f.terms, func(t term) bool { return t.first > at }) {
			field := f.fieldOf(noun)
			u.used, noun.used = true, true
			f.terms = append(f.terms, term{Source: "!known(" + field.Source + ")", Said: "with no " + field.Name, first: at, last: at})
			continue
		}
		first := slices.IndexFunc(f.terms, func(t term) bool { return t.first > at })
		if first < 0 || u.is("never") || u.is("without") && f.find(extremes...) >= 0 && f.terms[first].Role == query.Status || slices.ContainsFunc(f.units[at+1:f.terms[first].first], func(o *unit) bool { return o.when != nil || o.is(",") || o.means(not) }) {
			return f.misfit(u, "it is not clear what is denied")
		}
		// "Not deliver coffee to the lab" denies all of that together.
		last := first
		for ; last+1 < len(f.terms) && !u.is("non"); last++ {
			phrase := u.is("not") && (f.terms[first].Role == query.Task || f.terms[first].Role == query.Source)
			if slices.ContainsFunc(f.gap(f.terms[last], f.terms[last+1]), func(o *unit) bool {
				return !o.is(determiners...) && !(phrase && o.is("to", "from", "for", "of", "with"))
			}) ||
				f.terms[last+1].Role == query.Status {
				break
			}
		}
		denied := f.terms[first]
		if last > first {
			denied = merge(f.terms[first:last+1], " && ", " and ")
		}
		u.used, f.terms = true, slices.Replace(f.terms, first, last+1, denied.negate())
		if first+1 < len(f.terms) {
			if joint := anyMeans(f.gap(denied, f.terms[first+1]), or); joint != nil {
				return f.misfit(joint, `after a "not" it is unclear how far it reaches`)
			}
		}
	}
	return nil
}

func merge(terms []term, operator, conjunction string) term {
	if len(terms) == 1 {
		return terms[0]
	}
	whole := term{first: terms[0].first, last: terms[len(terms)-1].last}
	var sources, said []string
	for _, t := range terms {
		sources, said, whole.sampled = append(sources, t.Source), append(said, t.Said), whole.sampled || t.sampled
	}
	whole.Source, whole.Said = strings.Join(sources, operator), "("+strings.Join(said, conjunction)+")"
	return whole
}

// alternatives reads an "or" between different fields. If the same fields come on both sides of it, as in
// "deliveries to the lab or escorts to the lobby", it divides the whole; otherwise it joins its neighbours.
func (f *frame) alternatives() *query.ParseError {
	for i := 1; i < len(f.terms); i++ {
		joint := anyMeans(f.gap(f.terms[i-1], f.terms[i]), or, and)
		shared := func(t term) bool {
			return t.field != nil && slices.ContainsFunc(f.terms[:i], func(o term) bool { return o.field == t.field })
		}
		from, to := i-1, i+1
		if joint != nil && slices.ContainsFunc(f.terms[i:], shared) {
			from, to = 0, len(f.terms)
		} else if joint == nil || joint.cue == and {
			continue
		}
		for j := from + 1; j < to; j++ {
			if other := anyMeans(f.gap(f.terms[j-1], f.terms[j]), or, and); other != nil && other != joint {
				return f.misfit(other, "with so many alternatives it is unclear how far each reaches")
			}
		}
		either := merge([]term{merge(f.terms[from:i], " && ", " and "), merge(f.terms[i:to], " && ", " and ")}, " || ", " or ")
		either.Source, either.both, joint.used = "("+either.Source+")", joint.cue == and, true
		f.terms, i = slices.Replace(f.terms, from, to, either), from
	}
	return nil
}

// split takes out the terms that are tested on a selection, which follow its verb: "how many of the last ten deliveries | failed".
// With no verb to go by, that is the status, or else the last term.
func (f *frame) split(from int) (part []term) {
	isVerb := func(u *unit) bool {
		return u.is(auxiliaries...) || u.means(motion, arrival, finish, transfer) && !u.isValue() || u.is("take", "took", "takes", "lasted", "involved", "spend", "spent", "ended", "end", "started", "start")
	}
	for i := 1; i < len(f.terms); i++ { // in "did you always halt | when a person was near", the selection comes last
		if slices.ContainsFunc(f.gap(f.terms[i-1], f.terms[i]), func(u *unit) bool { return u.is("when", "while", "if", "whilst") }) && f.terms[i-1].first > from-2 {
			f.terms, part = f.terms[i:], f.terms[:i]
			return part
		}
	}
	at := len(f.terms) - 1
	if verb := slices.IndexFunc(f.units[from+1:], isVerb); verb >= 0 && at >= 0 && f.terms[at].first > from+1+verb {
		at = slices.IndexFunc(f.terms, func(t term) bool { return t.first > from+1+verb })
	} else if status := slices.IndexFunc(f.terms, func(t term) bool { return t.Role == query.Status }); status >= 0 {
		part = []term{f.terms[status]}
		f.terms = slices.Delete(f.terms, status, status+1)
		return part
	}
	if at >= 0 {
		f.terms, part = slices.Clip(f.terms[:at]), f.terms[at:]
	}
	return part
}
