package question

import (
	"cmp"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/words"
)

// ground ties a sentence's tagged units to the log.
func (s *sentence) ground(form Form) (q query.Query, doubt *query.ParseError) {
	if doubt = s.trap(form.Kind); doubt != nil {
		return q, doubt
	} else if form.Kind == query.KindHistory {
		return s.groundPast()
	} else if form.Area == AreaTask && slices.ContainsFunc(s.units, func(u *unit) bool { return phraseTags.Has(int(u.tag)) }) {
		s.Parser = s.withSubtasks()
	} else if form.Area == AreaActivity {
		if doubt = s.groundActor(&q); doubt != nil {
			return q, doubt
		}
	}
	for _, slot := range []tag{tagInstead, tagAction, tagCondition} {
		if first, last := s.phrase(slot); first >= 0 {
			if doubt = s.groundPhrase(&q, form.Kind, first, last); doubt != nil && slot == tagCondition && s.widenCondition(&q, first, last) {
				doubt = nil
			}
		} else if form.needs.Has(int(slot)) {
			doubt = &query.ParseError{}
		}
		if doubt != nil {
			return q, doubt
		}
	}
	if isAboutOrder(form.Kind) {
		if doubt = s.groundOrder(&q); doubt != nil {
			return q, doubt
		}
	}
	if doubt = s.groundMoment(&q, form.Kind); doubt != nil {
		return q, doubt
	}
	if denials := slices.DeleteFunc(slices.Clone(s.units), func(u *unit) bool { return u.cue != not || u.used }); len(denials) > 1 {
		return q, s.misfit(denials[1], "")
	}
	return q, s.leftOver()
}

// groundPhrase reads an action or a condition. If it cannot, it tries again without the light words at either end.
func (s *sentence) groundPhrase(q *query.Query, kind query.Kind, first, last int) (doubt *query.ParseError) {
	isLight := func(u *unit) bool {
		return general().light[u.words] || general().function[u.words] && !u.is("on", "in", "about")
	}
	for from := first; from <= last && (from == first || isLight(s.units[from-1])); from++ {
		for to := last; to >= from && (to == last || isLight(s.units[to+1])); to-- {
			var missed *query.ParseError
			switch s.units[first].tag {
			case tagCondition:
				q.Condition, missed = s.condition(s.meant(from, to))
			case tagInstead:
				q.Instead, missed = s.actionIn(from, to)
			default:
				q.Action, missed = s.actionIn(from, to)
				verb := s.units[from].words
				if missed != nil && kind == query.KindWhen && from < to && slices.Contains(ceasing, verb) && (isGerund(s.meant(from+1, to)) || strings.HasSuffix(verb, "s")) {
					q.Action, missed = s.actionIn(from+1, to)
					q.IsAboutEnd = missed == nil
				}
			}
			if doubt = cmp.Or(doubt, missed); missed == nil {
				return nil
			}
		}
	}
	return doubt
}

// widenCondition tries all that follows the "when", as a concept's own words may look like the start of another question.
func (s *sentence) widenCondition(q *query.Query, first, last int) bool {
	opening := slices.IndexFunc(s.units[:first], func(u *unit) bool { return u.is("when", "if", "whenever") })
	if opening < 0 || opening == first-1 {
		return false
	}
	condition, doubt := s.condition(s.meant(opening+1, last))
	for i := opening + 1; doubt == nil && i < first; i++ {
		q.Condition, s.units[i].used = condition, true
	}
	return doubt == nil
}

// actionIn reads the action in some units. It also takes a synonym of one action's name.
func (s *sentence) actionIn(first, last int) (query.Actions, *query.ParseError) {
	found, doubt := s.action(s.meant(first, last))
	if names := s.units[first].names; doubt != nil && first == last && len(names) == 1 && slices.ContainsFunc(s.Actions, func(a Action) bool { return a.Label == names[0].label }) {
		return s.action(names[0].label)
	}
	return found, doubt
}

var ceasing = strings.Fields("stop stops finish finishes quit cease end ends terminates done")

func isGerund(phrase string) bool {
	verb, _, _ := strings.Cut(phrase, " ")
	return strings.HasSuffix(strings.ToLower(verb), "ing")
}

// phrase returns the first and the last unit with a tag, or -1, and marks all from one to the other as used.
func (s *sentence) phrase(t tag) (first, last int) {
	first, last = -1, -1
	for i, u := range s.units {
		if u.tag == t && first < 0 {
			first = i
		}
		// A particle belongs to the verb before it: turning on is not turning.
		if u.tag == t || first >= 0 && last == i-1 && u.is("on", "in", "over", "about") && (s.at(i+1) == nil || s.at(i+1).is(",")) {
			last = i
		}
	}
	for _, u := range s.units[max(0, first) : last+1] {
		u.used, u.tag = true, t
	}
	return first, last
}

// groundMoment reads the run and the time of a question that is about one moment.
func (s *sentence) groundMoment(q *query.Query, kind query.Kind) *query.ParseError {
	t, doubt := s.timing()
	if doubt != nil {
		return doubt
	}
	for _, u := range s.units {
		u.used = u.used || u.cue == present && u.tag == tagTime // the latest moment is the default
	}
	whole := slices.IndexFunc(s.units, func(u *unit) bool {
		return u.when != nil && (u.when.elapsed != "" || len(t.runs) > 1 && u.when.runs != nil)
	})
	if q.Runs, q.At = t.runs, t.moment(s.now); whole >= 0 {
		return s.misfit(s.units[whole], "this kind of question is about one run, or one moment of it")
	} else if t.periods == nil || q.At != "" && t.at == "" {
		return nil
	}
	sought := map[query.Kind]query.Actions{query.KindWhy: q.Action, query.KindWhyNot: q.Instead}[kind]
	ranges, recurring, doubt := s.ranges(t)
	if q.Within = ranges; doubt == nil && (sought.Labels == nil || q.At != "" || recurring.Hours != nil || recurring.Weekdays != nil) {
		return s.misfit(t.phrase, `this kind of question is about one run, or one moment of it, as in "at 14:05 yesterday"`)
	}
	return doubt
}

// leftOver returns a doubt about the first unit that neither passes nor has been used.
func (s *sentence) leftOver() *query.ParseError {
	if doubt := s.strangeWords(); doubt.Phrase != "" {
		return &doubt
	}
	for _, u := range s.units {
		if u.tag != tagNone && !u.used {
			return s.misfit(u, "")
		}
	}
	return nil
}

// misfit is a doubt about words that are known, and have no place in this question.
func (s *sentence) misfit(u *unit, problem string) *query.ParseError {
	return &query.ParseError{Phrase: s.typed(u, u), Cause: query.MisplacedPhrase, Problem: problem}
}

func (s *sentence) isStrange(u *unit) bool {
	if u == nil || u.used || u.cue != "" || u.names != nil || u.number != nil || u.when != nil || general().function[u.words] || u.tag == tagCompare {
		return false
	}
	return u.tag != tagNone || !s.model.words[u.words] && !general().light[u.words]
}

// strangeWords returns a doubt about the first words that mean nothing to the reader, if there are any.
func (s *sentence) strangeWords() query.ParseError {
	first := slices.IndexFunc(s.units, s.isStrange)
	if first < 0 {
		return query.ParseError{}
	}
	last := first
	for s.isStrange(s.at(last+1)) || s.at(last+1) != nil && s.at(last+1).fit == partly {
		last++
	}
	phrase := s.typed(s.units[first], s.units[last])
	return query.ParseError{Phrase: phrase, Cause: query.UnknownName, Nearest: s.nearest(phrase, s.units[first].tag)}
}

// nearest lists the log's names that are spelt like a phrase, and then those that could stand where it does.
func (s *sentence) nearest(phrase string, t tag) (names []string) {
	const enough = 8
	var all, fitting, columns []string
	for _, f := range s.Past.Fields {
		if len(f.Labels) > mostLabels {
			continue
		}
		if all = append(all, f.Labels...); (name{field: &f, label: "some"}).tags().Has(int(t)) {
			fitting = append(fitting, f.Labels[:min(enough, len(f.Labels))]...)
		}
		if f.Role != query.Calendar && f.Role != query.Run {
			all, columns = append(all, f.Name), append(columns, f.Name)
		}
	}
	for _, q := range s.Past.Quantities {
		if all = append(all, q.Name); t == tagQuantity {
			fitting = append(fitting, q.Name)
		}
	}
	for _, c := range s.Concepts {
		if all = append(all, c.Say); t == tagValue {
			fitting = append(fitting, c.Say)
		}
	}
	if fitting == nil {
		fitting = columns
	}
	for _, name := range append(words.FindNearest(phrase, all, enough/2), fitting...) {
		if len(names) < enough && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
