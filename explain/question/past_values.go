package question

import (
	"cmp"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/words"
)

// A term is one filter, with the units that it was read from.
type term struct {
	query.Filter
	first, last int
	field       *query.Field // whose Labels it tests for, if it does
	// sampled marks a test of a signal, which can change while a task goes on.
	sampled bool
	negated bool
	// both marks labels that were joined by "and".
	both bool
	// quantity and bound are those of a comparison.
	quantity *query.Quantity
	bound    query.Bound
}

func (t term) isDuration() bool { return t.quantity != nil && t.quantity.Dimension == query.Duration }

var prepositions = map[query.Role]string{query.Source: "from ", query.Destination: "to ", query.Object: "with ", query.Person: "for "}

func (f *frame) labelled(field *query.Field, labels []string, first, last int) term {
	name, _ := english.FormatSignal(field.Name)
	said := cmp.Or(prepositions[field.Role], "with "+name+" ") + words.FormatList(labels, "or")
	// The places that tasks leave and reach are worked out for whole tasks; any other label of a step is a signal.
	worked := field.Role == query.Task || field == &f.Past.Outcome || slices.ContainsFunc(f.Past.Places, func(p query.Place) bool { return p.There != "" }) &&
		(field.Role == query.Source || field.Role == query.Destination)
	return term{Source: query.OneOf(field.Source, labels), Role: field.Role, Labels: labels, Said: said, first: first, last: last, field: field,
		sampled: f.Past.Stepwise && !worked}
}

// readValues makes a term of each label, status, place and condition.
func (f *frame) readValues() *query.ParseError {
	for i, u := range f.units {
		if u.used || f.isGeneralVerb(i) {
			continue
		}
		var t term
		var doubt *query.ParseError
		switch {
		case u.means(failed, succeeded, unfinished) && u.tag == tagStatus && !f.namesStatus(u):
			t, doubt = f.outcome(i, u.cue)
		case u.isValue():
			t, doubt = f.value(i)
		case u.is("completion"), u.is("work", "worked") && (f.at(i-1).means(taskNoun, not) || f.at(i-1).isValue()) && !f.at(i+1).is("on"):
			t, doubt = f.outcome(i, succeeded)
		case u.means(finish) && f.at(f.next(i, -1, "be", "been", "get", "you", "to", "able", "manage")).means(not):
			t, doubt = f.outcome(i, succeeded)
		default:
			continue
		}
		if doubt != nil {
			return doubt
		}
		u.used, f.terms = true, append(f.terms, t)
	}
	slices.SortStableFunc(f.terms, func(a, b term) int { return a.first - b.first })
	return nil
}

// isGeneralVerb reports whether a verb that is also a label is meant in its everyday sense, and if so makes it one.
func (f *frame) isGeneralVerb(i int) bool {
	u := f.units[i]
	carried := slices.ContainsFunc(f.units, func(o *unit) bool {
		return o.tag == tagObject || o.tag == tagPerson || o.tag == tagQuantity && o.cue == "" || o.is("heaviest", "lightest")
	})
	travelled := slices.ContainsFunc(f.units, func(o *unit) bool {
		return o.means(howFar, distance, farthest, howFast, speed) || query.UnitNamed(o.words).Dimension == query.Distance
	})
	if next := f.at(i + 1); u.is("stop", "stopped") && next != nil && next.tag == tagTask && isGerund(next.words) && f.find(whatTime, howOften) >= 0 {
		u.names, u.used = nil, true // "when did you stop charging"
		return true
	}
	if u.means(finish) && f.at(i-1).is("to") || u.means(transfer) && u.fit == partly && carried ||
		u.means(motion) && travelled && (f.Past.Stepwise || u.fit == partly) && f.at(f.next(i, -1, "ever", "have", "had", "usually")).is("you", "distance", "robot", "it") {
		u.names, u.tag = nil, general().tags[u.cue]
		return !u.means(finish)
	}
	return false
}

func (f *frame) namesStatus(u *unit) bool {
	return slices.ContainsFunc(u.names, func(n name) bool { return n.label != "" && n.field == f.statusField() })
}

// statusField is that of tasks or, in a log of steps, that of whole runs.
func (f *frame) statusField() *query.Field {
	if f.Past.Stepwise && f.Past.Outcome.Name != "" {
		return &f.Past.Outcome
	}
	return f.field(query.Status)
}

var (
	goodWords = strings.Fields("succeed succeeded success successful ok okay done complete completed finished pass passed good delivered reached arrived true yes nominal")
	badWords  = strings.Fields("fail failed failure error fatal abort aborted timeout timed crash crashed fault stuck blocked lost collision jam jammed false no bad unsuccessful")
)

// outcome reads "failed" and "successful" in a log that has other words for them.
func (f *frame) outcome(i int, c cue) (term, *query.ParseError) {
	field := f.statusField()
	if field == nil {
		return term{}, f.misfit(f.units[i], "the log does not say how tasks ended; if a column does, name it as status under columns: in the project file")
	} else if field.Flag {
		t := term{Source: field.Source, Role: query.Status, Said: "that " + map[bool]string{true: "succeeded", false: "failed"}[c == succeeded], first: i, last: i}
		if (c == succeeded) == strings.Contains(strings.ToLower(field.Name), "fail") {
			t.Source = "!" + t.Source
		}
		return t, nil
	}
	with := func(some ...string) []string {
		return slices.DeleteFunc(slices.Clone(field.Labels), func(label string) bool {
			return denies(label) && len(words.SplitLower(label)) > 1 || !slices.ContainsFunc(words.SplitLower(label), func(w string) bool { return slices.Contains(some, w) })
		})
	}
	wanted, opposite := with(badWords...), with(goodWords...)
	if own := with("fail", "failed", "failure"); c == succeeded {
		wanted, opposite = opposite, wanted
	} else if c == unfinished && len(opposite) > 0 {
		wanted = nil
	} else if len(own) > 0 {
		wanted = own
	}
	switch {
	case len(wanted) > 0:
		return f.labelled(field, wanted, i, i), nil
	case len(opposite) > 0 && (c != succeeded || len(opposite) == len(field.Labels)):
		return f.labelled(field, opposite, i, i).negate(), nil
	}
	return term{}, &query.ParseError{Phrase: f.typed(f.units[i], f.units[i]), Cause: query.UnknownName, Nearest: field.Labels[:min(8, len(field.Labels))]}
}

// value makes a term of a name, choosing among the fields that have it by its tag and its neighbours.
func (f *frame) value(i int) (term, *query.ParseError) {
	u := f.units[i]
	names := slices.DeleteFunc(slices.Clone(u.names), func(n name) bool { return !n.isValue() })
	var chosen *query.Field
	for _, at := range []int{f.next(i, -1, append([]string{"=", "==", "not"}, linkingWords...)...), f.next(i, 1, "as", "the", "a", "their", "its")} {
		field := f.fieldOf(f.at(at))
		isEnd := field != nil && !f.at(at).means(placeNoun) && placeTags.Has(int(u.tag)) && (field.Role == query.Source || field.Role == query.Destination)
		if field != nil && chosen == nil && !f.at(at).used && !f.at(at).isValue() && !f.at(at).means(placeNoun, taskNoun) &&
			(isEnd || slices.ContainsFunc(names, func(n name) bool { return n.field == field })) {
			chosen, f.units[at].used = field, true
			if f.at(i-1).is("=", "==") {
				f.units[i-1].used = true
			}
		}
	}
	var labels []string
	var fields []*query.Field
	for _, n := range names {
		switch {
		case n.condition != nil && u.tag == tagValue:
			return term{Filter: *n.condition, first: i, last: i, sampled: f.Past.Stepwise}, nil
		case n.place != nil && n.place.There != "" && (u.tag == tagAt || u.tag == tagEither):
			return term{Source: n.place.There, Said: "at " + n.place.Name, first: i, last: i, sampled: true}, nil
		case n.label == "" || n.field != chosen && (!n.tags().Has(int(u.tag)) || chosen != nil && !placeTags.Has(int(u.tag))):
		case n.field.Role == query.Status && n.field != f.statusField():
		default:
			if !slices.Contains(labels, n.label) {
				labels = append(labels, n.label)
			}
			if !slices.Contains(fields, n.field) {
				fields = append(fields, n.field)
			}
			if n.qualified {
				chosen = cmp.Or(chosen, n.field)
			}
		}
	}
	// A verb that was taken for a task, where no task has it, is the concept of that name: "were you carrying?".
	if at := slices.IndexFunc(names, func(n name) bool { return n.condition != nil }); labels == nil && at >= 0 && u.tag == tagTask && u.fit == exactly {
		return term{Filter: *names[at].condition, first: i, last: i, sampled: f.Past.Stepwise}, nil
	}
	if labels == nil && names[0].place != nil {
		labels = []string{names[0].place.Name} // named in the project, and never visited
	}
	switch {
	case chosen != nil:
		return f.labelled(chosen, labels, i, i), nil
	case placeTags.Has(int(u.tag)):
		return f.place(i, labels)
	case len(fields) == 1 && fields[0].Source != "":
		return f.labelled(fields[0], labels, i, i), nil
	case len(fields) <= 1:
		return term{}, f.misfit(u, "the log has no column for it")
	}
	doubt := &query.ParseError{Phrase: f.typed(u, u), Cause: query.AmbiguousName}
	for _, field := range fields {
		doubt.Nearest = append(doubt.Nearest, field.Name+" "+labels[0])
	}
	return term{}, doubt
}

func (f *frame) place(i int, labels []string) (term, *query.ParseError) {
	u, source, destination := f.units[i], f.field(query.Source), f.field(query.Destination)
	switch {
	case u.tag == tagEither && source != nil && destination != nil:
		return term{Source: "(" + query.OneOf(source.Source, labels) + " || " + query.OneOf(destination.Source, labels) + ")", Labels: labels,
			Said: "from or to " + words.FormatList(labels, "or"), first: i, last: i}, nil
	case u.tag == tagAt && source != nil && (f.says("spend", "spent", "stay", "stayed", "how long") || slices.ContainsFunc(f.terms, term.isDuration)) && !slices.ContainsFunc(f.units, func(o *unit) bool { return o.tag == tagTask || o.means(motion, arrival, taskNoun) }):
		return term{}, f.misfit(u, "the log tells where tasks began and ended, and not how long I stayed; ask about tasks to it or from it")
	case source != nil && (u.tag == tagSource || destination == nil && u.tag != tagDestination):
		return f.labelled(source, labels, i, i), nil
	case destination != nil && u.tag != tagSource:
		return f.labelled(destination, labels, i, i), nil
	}
	end := map[bool]string{true: "source", false: "destination"}[u.tag == tagSource]
	return term{}, f.misfit(u, "the log has no "+end+" for its tasks; if a column holds it, name it under columns: in the project file")
}

func (t term) negate() term {
	switch source := t.Source; {
	case t.field != nil && t.field.Sparse: // a task that has no object is one without coffee
		t.Source = "!holds(" + source + ")"
	case t.field != nil && len(t.Labels) == 1:
		t.Source = t.field.Source + " != " + expr.Quote(t.Labels[0])
	default:
		t.Source = "!(" + source + ")"
	}
	if t.Role == query.Task && t.Labels != nil {
		t.Said = "other than " + words.FormatList(t.Labels, "or")
	} else if said, twice := strings.CutPrefix(t.Said, "not "); twice {
		t.Said = said
	} else {
		t.Said = "not " + t.Said
	}
	t.field, t.Labels, t.quantity, t.negated = nil, nil, nil, true
	return t
}
