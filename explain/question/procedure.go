package question

import (
	"slices"

	"github.com/debrief-workbench/debrief/explain/query"
)

func isAboutOrder(k query.Kind) bool { return k == query.KindWhyOrder || k == query.KindReorder }

// Words that stand between two steps, by whether the one said first comes first.
var (
	precedes = []string{"before", "ahead", "prior", "earlier", "sooner", "then"}
	follows  = []string{"after", "later", "following", "until", "till", "once"}
)

// pivot is the unit that parts the two steps of a question about their order, or -1.
func (s *sentence) pivot() int {
	if i := slices.IndexFunc(s.units, func(u *unit) bool { return u.is(follows...) || u.is(precedes...) && !u.is("then") }); i >= 0 {
		return i
	}
	return slices.IndexFunc(s.units[:max(0, len(s.units)-1)], func(u *unit) bool { return u.is("then") })
}

// withSubtasks returns a reader that takes the names of tasks and subtasks for actions, too.
func (r *Parser) withSubtasks() *Parser {
	wider := *r
	if r.Subtasks != nil {
		wider.Actions = slices.Concat(r.Actions, r.Subtasks())
	}
	return &wider
}

// groundOrder puts the step that is said to come earlier into Action, and the other into Instead.
func (s *sentence) groundOrder(q *query.Query) *query.ParseError {
	said, other := q.Instead, q.Action
	if said.Labels == nil {
		said, other = other, said
	}
	pivot := s.at(s.pivot())
	switch {
	case said.Labels == nil, other.Labels != nil && pivot == nil:
		return &query.ParseError{}
	case other.Labels == nil && pivot.is(follows...):
		return s.misfit(pivot, "name the other step as well")
	case pivot.is(follows...):
		said, other = other, said
	}
	q.Action, q.Instead = said, other
	return nil
}
