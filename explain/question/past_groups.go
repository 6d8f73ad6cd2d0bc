package question

import (
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/explain/query"
)

var cueRoles = map[cue]query.Role{taskNoun: query.Task, kindNoun: query.Task, placeNoun: query.Destination, destinationNoun: query.Destination,
	sourceNoun: query.Source, objectNoun: query.Object, personNoun: query.Person, statusNoun: query.Status}

// fieldOf returns the field that a unit names, by its own name or a general one, or nil.
func (f *frame) fieldOf(u *unit) *query.Field {
	if u == nil || u.tag == tagQuantity && u.names != nil {
		return nil
	}
	named := slices.DeleteFunc(slices.Clone(u.names), func(n name) bool { return n.field == nil || n.label != "" })
	switch {
	case u.means(statusNoun) && (named == nil || len(named) != 1 || named[0].field.Role == query.Status):
		return f.statusField()
	case len(named) == 1:
		return named[0].field
	case u.means(runNoun) && f.isRunNoun(u.words):
		return f.field(query.Run)
	case u.means(calendarNoun) || u.is("hour", "hours") || u.means(periodic):
		return f.calendar(calendarField(u.words))
	case cueRoles[u.cue] != 0:
		return f.field(cueRoles[u.cue])
	}
	return nil
}

func calendarField(phrase string) string {
	switch {
	case strings.HasPrefix(phrase, "hour") || phrase == "time of day":
		return "hour"
	case strings.Contains(phrase, "day") && strings.Contains(phrase, "week"):
		return "weekday"
	case strings.HasPrefix(phrase, "week"):
		return "week"
	case strings.HasPrefix(phrase, "month"):
		return "month"
	}
	return "date"
}

// isPeriod reports whether a field's groups are stretches of time, so that a total for each makes sense.
func isPeriod(field *query.Field) bool {
	return field != nil && (field.Role == query.Run || field.Role == query.Calendar)
}

// readGroup reads "per day", "by destination", "for each task" and "in a day".
func (f *frame) readGroup() *query.ParseError {
	for i, u := range f.units {
		at := f.next(i, 1, "the", "your", "of", "single", "typical", "normal", "average", "given")
		noun := f.at(at)
		if u.signals(periodic) {
			at, noun = i, u
		} else if !u.signals(per) && !(u.is("a", "an", "one", "every") && noun.means(calendarNoun, runNoun)) || noun == nil || noun.used && !u.is("one") {
			continue
		}
		field := f.fieldOf(noun)
		switch general := noun.signals(taskNoun, runNoun) && !noun.is("task", "action", "activity", "job") && !isPeriod(field); {
		case general || noun.tag == tagTask && noun.isValue() && u.is("per", "each", "for each"):
			f.perTask, u.used = u.signals(per), true
		case field == nil && (noun.means(calendarNoun, periodic) || cueRoles[noun.cue] != 0 && !noun.means(taskNoun) && !u.is("by")):
			return f.misfit(noun, "the log has no column for it")
		case field == nil && noun.means(taskNoun):
			f.perTask, u.used = true, true
		case field == nil || noun.isValue() && !field.Flag || u.is("by") && f.at(at+1).isValue() || field.Role == query.Run && !u.signals(per) && len(f.Past.Runs) < 2:
		case field.Name == "hour" && field.Role == query.Calendar && u.is("per", "an", "hourly", "/"):
			return f.misfit(noun, `ask "by hour of the day", or per day`)
		case f.asked != nil && f.asked != field:
			return f.misfit(noun, "ask for one breakdown at a time")
		default:
			f.asked, f.per, u.used, noun.used = field, true, true, true
		}
	}
	return nil
}

// isAsking reports whether "when", "where" or "who" asks, and does not merely begin a clause.
func (f *frame) isAsking(i int) bool {
	asks := func(u *unit) bool {
		return u.signals(howMany, howOften, howMuch, howLong, howFar, howFast, which, whatTime, where, who)
	}
	before, after := f.units[:i], f.at(i+1)
	opens := !slices.ContainsFunc(before, func(u *unit) bool {
		return asks(u) || u.is(auxiliaries...) || u.means(taskNoun, average, total, greatest, smallest, longest, shortest)
	})
	return !f.units[i].is("when", "where", "who", "whom") || after.is(auxiliaries...) && !f.at(i-1).means(taskNoun, personNoun) ||
		opens && !slices.ContainsFunc(f.units[i+1:], asks) && !(i > 0 && f.units[i-1].isValue() && after != nil)
}

// asking returns the unit of a cue that asks, and uses it up.
func (f *frame) asking(c cue) *unit {
	for i, u := range f.units {
		if !u.used && u.signals(c) && f.isAsking(i) {
			u.used = true
			return u
		}
	}
	return nil
}

// readAsked finds the field whose values are wanted: "which destination", "who", "how many different objects".
func (f *frame) readAsked() *query.ParseError {
	for _, t := range f.terms {
		// "Which ward" asks among WardA and WardB.
		lead, u := f.at(t.first-1), f.units[t.first]
		if t.field != nil && len(t.Labels) > 1 && u.fit == partly && t.Role != query.Task && f.asked == nil &&
			(lead.signals(which, different, per) || lead.signals(howMany) && placeTags.Has(int(u.tag))) {
			f.asked, f.per = t.field, lead.signals(per)
			lead.used = lead.used || f.per
		}
	}
	for i, u := range f.units {
		if u.used || f.asked != nil || u.isValue() || u.is("times", "hours") || u.signals(taskNoun) && !f.ranksTasks() {
			continue
		}
		lead := f.at(f.next(i, -1, "the", "your", "of", "is", "was", "are", "were", "me", "all", "task", "current", "those"))
		if general().function[u.words] && (lead != f.at(i-1) || lead.means(howMany)) {
			continue // "the robot"
		}
		ranked := lead.signals(most, fewest, busiest, quietest) && !u.signals(taskNoun) && (!u.signals(personNoun, objectNoun) || !lead.is("most", "least", "fewest"))
		wanted := lead.signals(which, different, listing) || ranked || lead.signals(howMany) && !u.signals(personNoun, objectNoun, taskNoun) && !u.is("hour") ||
			lead == nil && f.at(i+1).is("of") || lead.signals(earliest, latest) && u.signals(placeNoun, destinationNoun, objectNoun, personNoun, calendarNoun)
		field := f.fieldOf(u)
		switch {
		case !wanted:
		case field != nil && lead.signals(howMany) && f.find(different) < 0 && (field.Role == query.Object || field.Role == query.Person || field.Role == query.Task && !u.signals(kindNoun)):
		case field != nil:
			f.asked, u.used = field, true
			if u.signals(placeNoun) && f.saysFrom() {
				f.asked = f.field(query.Source)
			}
			if next := f.at(f.next(i, 1, "of")); u.signals(kindNoun) && f.fieldOf(next) != nil && !next.isValue() {
				f.asked, next.used = f.fieldOf(next), true
			}
		case u.signals(calendarNoun) || cueRoles[u.cue] != 0 && !u.signals(taskNoun):
			return f.misfit(u, "the log has no column for it")
		}
	}
	if f.asked != nil {
		return nil
	}
	if u := f.asking(who); u != nil {
		if f.asked = f.field(query.Person); f.asked == nil {
			return f.misfit(u, "the log has no person for its tasks; if a column holds one, name it under columns: in the project file")
		}
	}
	return f.readWhere()
}

func (f *frame) saysFrom() bool {
	return !slices.ContainsFunc(f.terms, func(t term) bool { return t.Role == query.Source }) &&
		f.says("from", "start", "started", "begin", "began", "leave", "left", "depart", "set off", "set out", "pick up", "picked up")
}

func (f *frame) readWhere() *query.ParseError {
	u := f.take(position)
	if u == nil {
		u = f.asking(where)
	}
	if u == nil {
		return nil
	}
	role := map[bool]query.Role{true: query.Source, false: query.Destination}[f.saysFrom()]
	travels := slices.ContainsFunc(f.units, func(o *unit) bool { return o.means(motion, arrival, most, fewest) || o.is("been") })
	if f.asked = f.field(role); f.Past.Position != "" && (f.asked == nil || f.Past.Stepwise && !travels) {
		f.asked, f.q.Position = nil, true
	} else if f.asked == nil {
		// A table may have one column for where each task took place.
		for word := range strings.FieldsSeq("location place room zone area site station") {
			for _, n := range f.names.byFit[exactly][word] {
				if n.field != nil && n.label == "" && f.asked == nil {
					f.asked = n.field
				}
			}
		}
	}
	if f.asked == nil && !f.q.Position {
		return f.misfit(u, "the log has no places and no positions")
	}
	return nil
}

// ranksTasks reports whether "which task" asks for a kind of task, as in "which task takes longest on average".
func (f *frame) ranksTasks() bool {
	counted := f.find(most, fewest) >= 0 && (f.says("spend", "spent", "overall", "total", "action", "activity") || !slices.ContainsFunc(f.units, func(u *unit) bool { return u.tag == tagQuantity }))
	return counted || f.find(different) >= 0 || f.find(average, median, share, total) >= 0 && f.find(extremes...) >= 0
}
