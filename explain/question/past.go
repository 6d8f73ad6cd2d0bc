package question

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/period"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A frame is a question about the past while its parts are being placed.
// Each step marks the units that it has used, and any that are left make the question unclear.
type frame struct {
	*sentence
	q      query.HistoryQuery
	timing timing
	terms  []term
	// timeFilters are what the times say beyond Started.
	timeFilters []query.Filter
	// pick is the position of "first" or "last", or -1.
	pick int
	// asked is the field that the question wants values of; per marks one that only divides the answer.
	asked        *query.Field
	per, perTask bool
	quantity     *query.Quantity
	// partSampled marks a Part that tests a signal.
	partSampled bool
}

func (s *sentence) groundPast() (query.Query, *query.ParseError) {
	if doubt := s.strangeWords(); doubt.Phrase != "" {
		return query.Query{}, &doubt
	}
	f := &frame{sentence: s, pick: -1}
	for _, step := range []func() *query.ParseError{f.readTime, f.readPick, f.readComparisons, f.readGroup, f.readValues, f.joinTerms, f.readAsked, f.readQuantity,
		f.readOperation, f.chooseRows, f.readGeneralWords, s.leftOver} {
		if doubt := step(); doubt != nil {
			return query.Query{}, doubt
		}
	}
	return query.Query{History: f.q, Runs: f.timing.runs, At: f.q.Moment}, nil
}

// signals reports whether a unit stands for one of the cues, and not for a name with the same words.
func (u *unit) signals(cues ...cue) bool {
	return u.means(cues...) && !u.isValue() && (u.tag == general().tags[u.cue] || u.tag == tagNone || u.tag == tagGroup)
}

func (u *unit) isValue() bool {
	return u != nil && valueTags.Has(int(u.tag)) && slices.ContainsFunc(u.names, name.isValue)
}

// find returns the position of the first unused unit that stands for one of the cues, or -1.
func (f *frame) find(cues ...cue) int {
	return slices.IndexFunc(f.units, func(u *unit) bool { return !u.used && u.signals(cues...) })
}

// take uses up every unit that stands for one of the cues, and returns the first.
func (f *frame) take(cues ...cue) (first *unit) {
	for _, u := range slices.Backward(f.units) {
		if !u.used && u.signals(cues...) {
			first, u.used = u, true
		}
	}
	return first
}

func (f *frame) says(phrases ...string) bool {
	return slices.ContainsFunc(f.units, func(u *unit) bool { return u.is(phrases...) })
}

// next returns the position of the first unit from i, going by step, that is not one of the words.
func (f *frame) next(i, step int, skipped ...string) int {
	for i += step; f.at(i).is(skipped...); i += step {
	}
	return i
}

var (
	determiners  = strings.Fields("a an the your my its any")
	linkingWords = strings.Fields("a an the your my its is are was were be been being of that had has have with for ever")
	states       = strings.Fields("busy active occupied engaged working running operating needed required inside around")
	auxiliaries  = strings.Fields("did do does have has had was were is are am")
)

// opening returns the first auxiliary verb, which carries the tense.
func (f *frame) opening() *unit {
	return f.at(slices.IndexFunc(f.units, func(u *unit) bool { return u.is(auxiliaries...) }))
}

func (f *frame) readTime() (doubt *query.ParseError) {
	if f.timing, doubt = f.sentence.timing(); doubt != nil {
		return doubt
	}
	for _, test := range f.timing.elapsed {
		if f.Past.Elapsed == "" {
			return f.misfit(f.units[slices.IndexFunc(f.units, func(u *unit) bool { return u.when != nil && u.when.elapsed != "" })], "this log's times are not seconds into a run")
		}
		source := strings.Replace(test, "#", f.Past.Elapsed, 1)
		f.timeFilters = append(f.timeFilters, query.Filter{Source: source, Role: query.Calendar, Said: "that began at " + source})
	}
	return nil
}

// useRanges narrows the selection to the times that were named.
func (f *frame) useRanges() *query.ParseError {
	ranges, recurring, doubt := f.ranges(f.timing)
	if doubt != nil {
		return doubt
	} else if f.timing.at != "" {
		return f.misfit(f.units[slices.IndexFunc(f.units, func(u *unit) bool { return u.when != nil && u.when.at != "" })], "this question is not about one moment")
	}
	if f.q.Started = ranges; recurring.Hours != nil {
		f.timeFilters = append(f.timeFilters, hoursFilter(f.calendar("hour").Source, *recurring.Hours))
	}
	if recurring.Weekdays != nil {
		var names []string
		for _, day := range recurring.Weekdays {
			names = append(names, day.String())
		}
		f.timeFilters = append(f.timeFilters, query.Filter{Source: query.OneOf(f.calendar("weekday").Source, names), Role: query.Calendar, Said: "on a " + words.FormatList(names, "or")})
	}
	return nil
}

func hoursFilter(hour string, h period.Hours) query.Filter {
	const day = 24 * time.Hour
	number := func(d time.Duration) string { return runlog.FormatNumber(d.Seconds() / 3600) }
	clock := func(d time.Duration) string { return fmt.Sprintf("%02d:%02d", int(d.Hours()), int(d.Minutes())%60) }
	source := fmt.Sprintf("%s <= %s < %s", number(h.From), hour, number(h.To))
	if h.To > day {
		h.To -= day
		source = fmt.Sprintf("(%s >= %s || %[1]s < %[3]s)", hour, number(h.From), number(h.To))
	}
	return query.Filter{Source: source, Role: query.Calendar, Said: "between " + clock(h.From) + " and " + clock(h.To)}
}

func (f *frame) calendar(name string) *query.Field {
	if i := slices.IndexFunc(f.Past.Fields, func(c query.Field) bool { return c.Role == query.Calendar && c.Name == name }); i >= 0 {
		return &f.Past.Fields[i]
	}
	return nil
}

func (f *frame) field(role query.Role) *query.Field {
	if i := slices.IndexFunc(f.Past.Fields, func(c query.Field) bool { return c.Role == role }); i >= 0 {
		return &f.Past.Fields[i]
	}
	return nil
}

// count reads a whole number of rows from a unit, and uses it up.
func (f *frame) count(i int) int {
	const most = 1e9
	u := f.at(i)
	if u == nil || u.used || u.number == nil || u.isValue() || *u.number < 1 || *u.number > most || *u.number != float64(int(*u.number)) || f.at(i+1).means(measure) {
		return 0
	}
	u.used = true
	return int(*u.number)
}

// readPick reads "the last delivery", "your first five" and "the three longest".
func (f *frame) readPick() *query.ParseError {
	for i, u := range f.units {
		switch {
		case u.signals(greatest, smallest, longest, shortest, fastest, slowest, farthest, nearest):
			if !f.at(i - 2).means(compares) {
				f.q.Top = max(f.q.Top, f.count(i-1))
			}
			if f.q.Top = max(f.q.Top, f.count(i+1)); u.is("top") && f.q.Top > 0 && f.at(i+2).means(longest, shortest, fastest, slowest, farthest) {
				u.used = true
			}
		case !u.signals(earliest, latest):
		case u.is("last") && f.isLasting(i):
			u.used = true
		case f.pick >= 0:
			return f.misfit(u, "ask about the first and the last one at a time")
		default:
			n := max(1, f.count(i+1), f.count(i-1))
			if u.used, f.pick = true, i; u.cue == earliest {
				f.q.First = n
			} else {
				f.q.Last = n
			}
			if after := f.at(i + 1); after.is("time") {
				after.used = true
			}
		}
	}
	return nil
}

// isLasting tells the verb of "how long did it last" from the adjective and the adverb.
func (f *frame) isLasting(i int) bool {
	after := f.at(i + 1)
	aboutLength := after.means(compares, between, longest, shortest) || after.is("the") || slices.ContainsFunc(f.units[:i], func(u *unit) bool { return u.means(howLong, howMany, duration) })
	return aboutLength && (i == 0 || f.units[i-1].tag != tagQuantity) && !f.at(i-1).is(determiners...) && !f.at(i-1).is("you") && !f.at(i-1).means(howLong, duration) && !f.at(i-1).is("of", "was") &&
		!after.is("time") && !after.means(taskNoun, runNoun) && !after.isValue() && (after == nil || after.number == nil)
}

// readGeneralWords passes the words that add nothing once the rest has been placed.
func (f *frame) readGeneralWords() *query.ParseError {
	carries := slices.ContainsFunc(f.terms, func(t term) bool {
		return t.Role == query.Object || t.Role == query.Person || t.quantity != nil && t.quantity.Dimension == 0
	}) ||
		f.quantity != nil && f.quantity.Dimension == 0 || f.asked != nil && (f.asked.Role == query.Object || f.asked.Role == query.Person)
	placed := f.asked != nil || f.q.Position || slices.ContainsFunc(f.terms, func(t term) bool { return t.Role != query.Task && t.Role != query.Status }) || f.q.Part != nil
	measured := f.quantity != nil || f.q.Position || f.partSampled || slices.ContainsFunc(f.terms, func(t term) bool { return t.quantity != nil || t.sampled }) || f.q.Part != nil && f.q.Operation != query.Check
	travels := !f.Past.Stepwise || f.quantity != nil || f.q.Position || f.q.By.Source != "" || len(f.terms) > 0 || f.q.Operation == query.Story
	for i, u := range f.units {
		field := f.fieldOf(u)
		switch {
		case u.used:
		case u.is(states...) && f.at(i-1).is(auxiliaries...) && f.at(i-2).isValue() && f.units[i-2].tag != tagValue: // it is not the robot that was busy
			return &query.ParseError{Phrase: f.typed(f.units[i-2], u), Cause: query.MisplacedPhrase, Problem: "the log does not say that"}
		case u.is("me", "us") && (f.at(i-1).is("with", "to", "take", "took", "get", "got") || f.at(i-1).means(transfer) || f.at(i-1).isValue()) && i > 1,
			u.is("there") && !placed && (f.at(i-1).means(motion, arrival) || f.at(i-1).is("get", "got", "you")):
			return &query.ParseError{Phrase: f.typed(u, u), Cause: query.MisplacedPhrase, Problem: "name the person or the place"}
		case u.signals(transfer) && placed && (strings.HasPrefix(u.words, "pick") || strings.HasPrefix(u.words, "drop")) && f.says("tasks", "jobs", "trips", "times", "how many times"):
			u.used = true
		case u.signals(transfer) && !carries, u.signals(motion) && !travels && !u.is("go", "went", "going"), u.signals(crossing) && !measured,
			u.signals(arrival) && !placed && !f.at(f.next(i, 1, "to", "the", "on", "a")).isValue() && !(u.is("left", "reach", "reached", "come", "came") && measured):
			return &query.ParseError{Phrase: f.typed(u, u), Cause: query.UnknownName, Nearest: f.nearest(u.words, tagTask)}
		case u.signals(transfer, taskNoun, runNoun, placeNoun, objectNoun, personNoun, which, listing, story, finish, every, and), general().function[u.words] && !u.isValue():
			u.used = true
		case u.signals(particle):
			if !f.at(i+1).is("to", "from", "of", "on") && !f.at(i+1).isValue() && !(u.is("away", "out") && f.quantity != nil) {
				return f.misfit(u, "")
			}
		case u.is("over", "within", "up to") && (f.at(i+1).is("the", "all", "your", "every") || f.at(i+1).isValue() || f.at(i+1).is("to") || f.at(i+1).means(placeNoun)):
			u.used = true
		case u.is("days", "day") && f.at(i-1).isValue() && (f.at(f.next(i-1, -1, "a")).is("on") || f.units[i-1].tokens[0].Word == "on"), // "on windy days"
			u.is("before", "earlier", "previously") && i == len(f.units)-1 && f.q.Operation == query.Check && f.timing.periods == nil:
			u.used = true
		case u.signals(per):
			u.used = u.is("by", "each")
		case u.signals(whatTime, where, who):
			u.used = u.is("when", "where", "who", "whom") && !f.isAsking(i)
		case u.signals(duration):
			u.used = u.is("time") && f.at(i-1).is("a", "any", "the") && f.q.Quantity.Source == ""
		case field != nil && !u.isValue():
			u.used = field.Role == query.Task || field.Role >= query.Destination && field.Role <= query.Person
		}
	}
	return nil
}
