package question

import (
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/explain/query"
)

// trap finds words that are idle in most questions of a kind, but change the meaning where they stand in this one.
func (s *sentence) trap(kind query.Kind) *query.ParseError {
	for i, u := range s.units {
		next := s.at(i + 1)
		switch clock := s.nextTimeOfDay(i); {
		case u.is("second", "next") && next.means(extremes...):
			return s.misfit(u, `ask for several, as in "the two longest"`)
		case kind == query.KindHistory && u.is("return", "round", "remaining", "expected") && u.names == nil && next != nil && (next.means(taskNoun) || next.isValue()):
			return &query.ParseError{Phrase: s.typed(u, next), Cause: query.UnknownName}
		case kind == query.KindHistory && clock && (u.means(finish, arrival) || u.is("end", "ended", "ends", "ending")):
			return s.misfit(u, "a task belongs to the time when it started; ask when they started")
		case kind == query.KindHistory && clock && u.is("running", "active", "ongoing", "going", "open") && s.at(0).means(howMany):
			return s.misfit(u, `a task belongs to the time when it started; for one moment, ask "what were you doing at…"`)
		case kind == query.KindHistory && strings.HasSuffix(u.words, "doing") && next.is("that", "this", "it") && s.at(i+2) == nil:
			return s.misfit(next, `name the action, or ask "what were you doing?", which tells for how long`)
		case kind == query.KindFailure && u.means(not) && slices.ContainsFunc(s.units[i:], func(o *unit) bool { return o.means(failed) }) &&
			!slices.ContainsFunc(s.units[i:], func(o *unit) bool { return o.means(succeeded, finish) || o.is("why", ",") }):
			return s.misfit(u, "I can tell why a run failed, and not why it did not")
		case kind == query.KindRemaining && u.means(howMany) && (next.means(taskNoun, runNoun) || next != nil && next.namesTask()):
			return s.misfit(next, "the logs do not show work that is yet to be given; I can tell which steps of a task are left")
		case kind == query.KindWhyNot && u.is("earlier", "sooner") && s.at(0).is("should"):
			return s.misfit(u, `name the moment, as in "why didn't you at 40 s"`)
		case kind == query.KindWhyNot && u.is("instead", "instead of", "rather than") && s.at(0).is("can", "could", "may"):
			return s.misfit(u, `ask "how do you…" for the alternatives, or "why did you… instead of…" for one moment`)
		case kind == query.KindWhyOrder && u.is("before") && s.at(0).is("what") && s.at(i-1).is("comes", "happens", "do", "goes"):
			return s.misfit(u, `ask "how do you…" of that step, which tells what it follows`)
		case isAboutOrder(kind) && u.is("only") && !next.is("after", "once", "then"):
			return s.misfit(u, "")
		case kind == query.KindWhen && u.is("before", "after") && s.at(0).is("what") && s.at(i-1).is("do", "happens", "comes", "doing"):
			return s.misfit(u, "")
		}
	}
	return nil
}

// nextTimeOfDay reports whether a unit is directly followed by a time that names an hour.
func (s *sentence) nextTimeOfDay(i int) bool {
	next := s.at(i + 1)
	return next != nil && next.when != nil && next.when.period != nil && slices.ContainsFunc(next.tokens, func(t token) bool {
		return strings.Contains(t.Word, ":") || slices.Contains([]string{"am", "pm", "noon", "midnight", "o'clock"}, strings.TrimLeft(t.Word, "0123456789"))
	})
}
