package question

import (
	"slices"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/period"
	"github.com/debrief-workbench/debrief/internal/words"
)

// readOperation decides what is to be worked out. The first reading that finds its cues decides.
func (f *frame) readOperation() *query.ParseError {
	for _, read := range []func() (bool, *query.ParseError){f.readExtreme, f.readShare, f.readMoment, f.readYesOrNo, f.readMeasure, f.readCount, f.readListing} {
		if found, doubt := read(); doubt != nil {
			return doubt
		} else if found {
			break
		}
	}
	if f.q.Operation == 0 {
		return &query.ParseError{}
	}
	if f.quantity != nil {
		f.q.Quantity = *f.quantity
	}
	if f.asked != nil {
		f.q.By = *f.asked
	} else if i := slices.IndexFunc(f.terms, func(t term) bool { return t.both && t.field != nil }); i >= 0 && f.q.Top == 0 && f.q.Bound == nil && f.q.Part == nil &&
		(f.q.Operation == query.Count || f.q.Operation == query.Sum || f.q.Operation == query.Mean) {
		f.q.By = *f.terms[i].field // "deliveries and patrols" may want each
	}
	if f.q.Bound != nil && f.q.Operation != query.Count && f.q.Operation != query.Sum || f.q.Bound != nil && f.q.By.Source != "" {
		return &query.ParseError{Phrase: f.typed(f.units[0], f.units[len(f.units)-1]), Cause: query.MisplacedPhrase, Problem: "a count can be compared with a number only in a yes-or-no question about all of it"}
	}
	if f.q.Operation != query.At {
		return f.useRanges()
	}
	return nil
}

// aggregate takes the word that says how a quantity is summed up, if there is one.
func (f *frame) aggregate() query.Operation {
	for _, c := range []struct {
		cue cue
		op  query.Operation
	}{{median, query.Median}, {average, query.Mean}, {total, query.Sum}} {
		if f.take(c.cue) != nil {
			return c.op
		}
	}
	return 0
}

// takeAmount uses up "how much", and a "how many" that asks for the quantity: "how many minutes", but not "how many tasks".
func (f *frame) takeAmount() bool {
	at := f.find(howMany)
	if next := f.at(f.next(at, 1, "total", "of", "the")); at >= 0 && next != nil && (next.means(measure) || next.tag == tagQuantity) {
		f.units[at].used = true
		return true
	}
	return f.take(howMuch) != nil
}

func (f *frame) setPart(terms []term) {
	for _, t := range terms {
		f.q.Part = append(f.q.Part, t.Filter)
		f.partSampled = f.partSampled || t.sampled
	}
}

func (f *frame) readShare() (bool, *query.ParseError) {
	at := f.find(share)
	if at < 0 {
		return false, nil
	}
	f.take(share, howMuch, howMany, howOften, total, average)
	if f.at(at-1).means(failed, succeeded, finish) || f.at(at-1).isValue() && f.units[at-1].tag == tagStatus {
		at = len(f.units) - 1 // "the failure rate"
	}
	if f.setPart(f.split(at)); f.q.Part == nil {
		return true, f.misfit(f.units[at], "say the share of what, as in \"what share of tasks failed\"")
	}
	if f.says("time") && f.q.Part[0].Role == query.Status && !f.says("spend", "spent") {
		f.quantity = nil // "what percentage of the time do you fail" counts tasks
	}
	if f.quantity != nil && (f.quantity.Signal != "" || f.quantity.Dimension == query.Speed) {
		return true, f.misfit(f.units[at], f.quantity.Name+" does not add up, so it has no shares")
	}
	f.q.Operation = query.Share
	return true, nil
}

// isYesOrNo reports whether a question begins as those do.
func (f *frame) isYesOrNo() bool {
	for i, u := range f.units {
		switch {
		case u.signals(which, howMany, howOften, howMuch, howLong, howFar, howFast, listing, story) && !u.is("happen", "happened"), u.signals(whatTime, where, who) && f.isAsking(i),
			i > 0 && u.is("you") && !f.units[i-1].is(","):
			return false
		case u.is(auxiliaries...) || u.is("any", "ever", "whether", "if", "anything") && i == 0, i == 0 && u.is("you") && f.quantity == nil:
			return !slices.ContainsFunc(f.units[i:], func(o *unit) bool { return o.signals(howMany, howOften, howMuch, howLong, howFar, howFast) })
		}
	}
	return false
}

// readMoment reads the questions about one instant: "what are you doing", "what was your battery at 40 s".
func (f *frame) readMoment() (bool, *query.ParseError) {
	opening, moment := f.opening(), f.timing.moment(f.now)
	if f.quantity != nil && f.quantity.Signal != "" && f.find(usedUp) < 0 && opening.is("is", "are") {
		f.takeAmount() // "how many parts are in the tray"
	}
	generic := f.find(average, median, total, howMany, howOften, whatTime, every) >= 0 || f.per || f.pick >= 0 && f.quantity == nil || f.perTask
	sampled := f.quantity != nil && f.quantity.Signal != "" || f.asked != nil && f.Past.Stepwise && f.asked.Role == query.Other && !f.says("which")
	yesOrNo := f.isYesOrNo()
	ofNow := f.timing.periods == nil && f.timing.elapsed == nil && !f.says("there", "any", "ever") &&
		(opening.is("is", "are", "am") && (sampled || yesOrNo || f.quantity == nil && len(f.terms) == 0 && f.find(taskNoun) < 0) ||
			sampled && len(f.terms) == 0 && f.timing.runs == nil && f.find(usedUp) < 0 && f.pick < 0)
	if moment == "" && f.find(present) < 0 && !ofNow || generic || moment != "" && f.timing.at == "" && !sampled && yesOrNo && opening.is("did", "have") {
		return false, nil
	}
	if f.quantity != nil && f.quantity.Signal == "" && f.quantity.Dimension != 0 && moment == "" && f.find(taskNoun) < 0 && len(f.terms) == 0 {
		return false, nil // "how far have you gone now" is not about one task
	}
	f.take(present, howMuch)
	if f.pick >= 0 && f.q.First > 0 {
		return true, f.misfit(f.units[f.pick], "")
	}
	if f.q.Operation, f.q.Moment, f.q.Last = query.At, moment, 1; yesOrNo || f.quantity == nil && f.asked == nil && !f.q.Position {
		f.setPart(f.terms)
		f.terms = nil
	}
	if f.asked != nil && f.asked.Role != query.Other {
		f.asked = nil // the answer tells the task whole
	}
	if len(f.timing.runs) > 1 || f.timing.periods != nil && moment == "" {
		return true, &query.ParseError{Phrase: f.typed(f.units[0], f.units[len(f.units)-1]), Cause: query.MisplacedPhrase, Problem: "it names more than one moment"}
	}
	return true, nil
}

func (f *frame) readYesOrNo() (bool, *query.ParseError) {
	if !f.isYesOrNo() {
		return false, nil
	}
	denial := slices.IndexFunc(f.units, func(u *unit) bool { return u.means(not) })
	switch both := slices.IndexFunc(f.terms, func(t term) bool { return t.both }); {
	case denial >= 0 && (f.at(denial-1).is("you") || f.at(denial+1).is("you") || denial <= 1 || f.units[denial].is("no")):
		return true, f.misfit(f.units[denial], `a yes or a no to it could mean either; ask without it`)
	case both >= 0:
		return true, f.misfit(f.units[f.terms[both].last], `ask about one at a time, or join them with "or"`)
	case f.find(average, median) >= 0 || f.asked != nil:
		return true, f.misfit(f.units[0], `ask for the figure itself, as in "how long" or "how many"`)
	case f.quantity != nil && !f.says("time"):
		return true, &query.ParseError{Phrase: f.quantity.Name, Cause: query.MisplacedPhrase, Problem: "compare it with a number"}
	}
	f.q.Operation, f.quantity = query.Check, nil
	// "Did you travel more than 1 km today" is about the total.
	summed := f.take(total) != nil || f.at(slices.Index(f.units, f.opening())+1).is("you") && !f.says("ever", "any", "single", "one") && f.find(taskNoun) < 0 &&
		(f.find(motion) >= 0 || f.says("spend", "spent", "cover", "covered", "work", "worked"))
	if i := slices.IndexFunc(f.terms, func(t term) bool {
		return t.quantity != nil && t.bound.Operator != "" && (t.quantity.Dimension == query.Duration || t.quantity.Dimension == query.Distance)
	}); i >= 0 && summed {
		f.q.Operation, f.quantity, f.q.Bound = query.Sum, f.terms[i].quantity, new(f.terms[i].bound)
		f.terms = slices.Delete(f.terms, i, i+1)
	} else if all := f.find(every); all >= 0 || f.says("each") {
		if last := len(f.terms) - 1; last > 0 && f.opening().is("was", "were", "is", "are") && f.terms[0].Role == query.Status && !f.says("always") {
			f.setPart(f.terms[last:]) // in "were all your failures urgent", the status selects
			f.terms = f.terms[:last]
		} else if f.setPart(f.split(max(0, all))); f.q.Part == nil {
			return true, f.misfit(f.units[max(0, all)], "")
		}
		f.q.Operation = query.Every
		if len(f.terms) == 0 && f.q.Part[0].Role == query.Task && len(f.q.Part) > 1 && f.says("always") {
			f.terms, f.q.Part = []term{{Filter: f.q.Part[0]}}, f.q.Part[1:] // "do you always deliver to the lab"
		}
	} else if f.q.Bound != nil {
		f.q.Operation = query.Count
	} else if f.pick >= 0 {
		f.setPart(f.split(f.pick))
	}
	return true, nil
}

func (f *frame) readMeasure() (bool, *query.ParseError) {
	if f.quantity == nil {
		return false, nil
	}
	amount := f.takeAmount()
	spent := f.take(usedUp)
	within := f.aggregate()
	f.take(total)
	q := f.quantity
	adds := q.Signal == "" && q.Dimension != query.Speed
	if own := general().cues[words.SplitLower(q.Name + " x")[0]]; within == 0 && (own == greatest || own == smallest) { // a column called max_speed
		within = map[cue]query.Operation{greatest: query.Max, smallest: query.Min}[own]
	}
	habit := f.opening().is("do", "does", "is", "are") && f.timing.periods == nil && f.pick < 0 && f.timing.runs == nil
	indefinite := slices.ContainsFunc(f.terms, func(t term) bool { return t.Role == query.Task && f.at(t.first-1).is("a", "an", "each") })
	daily := isPeriod(f.asked) && f.per && adds && !f.says("duration", "take", "takes", "took", "last") && f.asked.Name != "hour" && f.asked.Name != "weekday" &&
		(q.Dimension != 0 || amount || spent != nil)
	switch {
	case !adds && (within == query.Sum || spent != nil && q.Signal != ""):
		return true, &query.ParseError{Phrase: q.Name, Cause: query.MisplacedPhrase, Problem: "its readings do not add up; ask for the highest, the lowest or the average, or for its value at a moment"}
	case daily && (within == query.Mean || within == 0 && habit):
		f.q.Operation, f.q.Across = query.Sum, query.Mean
	case within != 0:
		f.q.Operation = within
	case !adds || f.perTask || habit || indefinite || q.Dimension == 0 && !amount && spent == nil && f.pick < 0:
		f.q.Operation = query.Mean
	default:
		f.q.Operation = query.Sum
		if f.Past.Stepwise && f.opening().is("have", "has") && f.says("been") && f.timing.periods == nil && f.pick < 0 && len(f.terms) > 0 {
			f.q.Last = 1 // "how long have you been waiting"
		}
	}
	if f.asked != nil && !f.per {
		return true, &query.ParseError{Phrase: q.Name, Cause: query.MisplacedPhrase, Problem: "ask for that or for the " + f.asked.Name + ", or for it per " + f.asked.Name}
	}
	return true, nil
}

func (f *frame) readCount() (bool, *query.ParseError) {
	counting := f.take(howMany, howOften)
	if counting == nil && (f.find(total) < 0 && !f.per || f.find(listing) >= 0 && !f.per) {
		return false, nil
	}
	// The log has what was begun, and not what is waiting or under way.
	if f.opening().is("do", "does") && f.says("have") && !f.per || f.says("going on", "happening") || f.opening().is("are") && f.says("doing") {
		return true, f.misfit(f.opening(), "I can count only the tasks that began in some time")
	}
	f.take(total)
	f.q.Operation = query.Count
	switch typical := isPeriod(f.asked) && f.per && (f.take(average) != nil || f.opening().is("do", "does")); {
	case typical:
		f.q.Across = query.Mean
	case f.asked != nil && !f.per:
		return true, f.distinct()
	case f.pick >= 0 && max(f.q.First, f.q.Last) > 1 && len(f.terms) > 0:
		f.setPart(f.split(f.pick))
	}
	return true, nil
}

func (f *frame) distinct() *query.ParseError {
	f.take(different)
	f.q.Operation = query.Distinct
	if i := slices.IndexFunc(f.terms, func(t term) bool { return t.negated }); i >= 0 && (isPeriod(f.asked) || f.terms[i].Role == query.Task) {
		return f.misfit(f.units[f.terms[i].first], "the log tells what was done, and not when or where something was not")
	}
	return nil
}

// readListing reads the questions that want the tasks themselves: when, which and what.
func (f *frame) readListing() (bool, *query.ParseError) {
	hasTask := slices.ContainsFunc(f.terms, func(t term) bool { return t.Role == query.Task })
	wantsRoute := f.take(route) != nil
	switch {
	case f.asking(whatTime) != nil:
		f.q.Operation, f.asked = query.When, nil
		if f.says("how long since", "how long ago", "time since", "how long has it been since", "how long is it since", "how recently", "how much time has passed since") && f.pick < 0 {
			f.q.Last = 1
		} else if f.pick < 0 && len(f.terms) == 0 && f.says("start", "begin", "started", "began") {
			f.q.First = 1
		} else if f.pick < 0 && len(f.terms) == 0 && f.find(finish) >= 0 {
			f.q.Last = 1
		}
	case f.asked != nil && f.pick >= 0 && f.asked.Role != query.Other:
		f.q.Operation, f.asked = query.List, nil
	case f.asked != nil:
		return true, f.distinct()
	case wantsRoute || f.q.Position:
		if f.q.Operation, f.q.Position = query.List, true; f.pick < 0 {
			f.q.Last = 1
		}
	case (hasTask || f.find(transfer) >= 0) && f.pick < 0 && f.at(0).is("what") && f.at(1).is("did", "have", "do") && f.field(query.Object) != nil && f.find(taskNoun) < 0 && !f.says("doing") &&
		!slices.ContainsFunc(f.terms, func(t term) bool { return t.Role == query.Object }):
		f.asked = f.field(query.Object) // "what did you deliver"
		return true, f.distinct()
	case f.opening().is("is", "do", "does") && f.says("if", "when") && f.pick < 0 && f.find(listing) < 0:
		return true, &query.ParseError{} // it asks what is done in such a case
	case len(f.terms) > 0 || f.pick >= 0 || f.find(taskNoun) >= 0 && f.find(story) < 0 && f.find(which, listing) >= 0:
		f.q.Operation = query.List
	case f.find(which, story, listing) >= 0 || f.says("how"):
		f.q.Operation = query.Story
	case f.find(taskNoun) >= 0:
		f.q.Operation = query.Count
	}
	if u := f.at(f.find(calendarNoun)); f.q.Operation == query.Story && u.is("day", "week") && f.Past.Dated { // "how was your day"
		p, _ := period.Parse([]string{"this", u.words}, f.now)
		if u.used = true; f.timing.periods == nil {
			f.timing.periods = []period.Period{p}
		}
	}
	return true, nil
}
