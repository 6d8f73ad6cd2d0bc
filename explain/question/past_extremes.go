package question

import (
	"slices"

	"github.com/debrief-workbench/debrief/explain/query"
)

var extremes = []cue{greatest, smallest, longest, shortest, fastest, slowest, farthest, nearest, most, fewest, busiest, quietest}

var superlativesOf = map[string]string{"heaviest": "weight", "lightest": "weight", "hottest": "temperature", "coldest": "temperature", "how high": "altitude", "how low": "altitude"}

// direction returns whether a superlative wants the most or the least of the quantity, which it also supplies if none was named.
func (f *frame) direction(u *unit) (_ query.Operation, doubt *query.ParseError) {
	implied := map[cue]query.Dimension{longest: query.Duration, shortest: query.Duration, fastest: query.Duration, slowest: query.Duration,
		farthest: query.Distance, nearest: query.Distance}[u.cue]
	names := slices.ContainsFunc(f.units, func(o *unit) bool { return o.signals(taskNoun, runNoun) || o.tag == tagTask })
	if u.means(longest, shortest) && f.take(route) != nil {
		implied = query.Distance
	} else if u.means(fastest, slowest) && !names && (f.Past.Stepwise || len(f.terms) == 0 && f.find(motion) >= 0) {
		implied = query.Speed // "the fastest you went"
	}
	if of := superlativesOf[u.words]; f.quantity == nil && of != "" {
		if names := f.names.like(of); len(names) == 1 {
			f.quantity = names[0].quantity
		}
	} else if f.quantity == nil && implied != 0 {
		f.quantity, doubt = f.dimension(implied, u)
	} else if u.means(farthest, nearest) && f.quantity.Dimension != query.Distance && f.quantity.Dimension != 0 || u.means(fastest, slowest) && f.quantity.Dimension == query.Distance {
		doubt = f.misfit(u, "it picks a task by one quantity, and the question asks for another; ask for that task alone, and the answer tells both")
	}
	least := u.means(smallest, shortest, fastest, nearest, fewest, quietest)
	if u.means(fastest, slowest) && f.quantity != nil && f.quantity.Dimension == query.Speed {
		least = !least
	}
	return map[bool]query.Operation{true: query.Min, false: query.Max}[least], doubt
}

func (f *frame) readExtreme() (bool, *query.ParseError) {
	at := f.find(extremes...)
	if at < 0 {
		return false, nil
	}
	u := f.units[at]
	u.used = true
	if twin := f.at(f.find(extremes...)); u.means(greatest, smallest) && twin.means(longest, shortest, farthest, most, fewest) {
		twin.used = u.means(greatest) == twin.means(longest, farthest, most)
	}
	direction, doubt := f.direction(u)
	if doubt != nil {
		return true, doubt
	}
	within, wantsTime := f.aggregate(), f.asking(whatTime) != nil
	f.take(howMuch, usedUp, route)
	if f.q.Position = false; f.quantity == nil {
		return true, f.rankCounts(u, direction, wantsTime)
	}
	f.takeAmount()
	spent := f.says("spend", "spent") && u.means(most, fewest) && !f.at(f.next(at, -1, "the")).is("is", "was")
	if f.asked == nil && (spent || within == query.Mean && f.says("what", "which") && !u.means(greatest, smallest)) && !slices.ContainsFunc(f.terms, func(t term) bool { return t.Role == query.Task }) {
		f.asked = f.field(query.Task)
	}
	// "The longest delivery" is one task, even where the question asks on which day.
	single := f.at(at+1).isValue() || f.at(at+1).signals(taskNoun) || f.quantity.Signal != "" || f.quantity.Dimension == query.Speed
	switch {
	case f.asked == nil && within != 0 && within != query.Sum:
		return true, f.misfit(u, `say which groups' averages to compare, as in "which kind of task"`)
	case f.asked == nil, within == 0 && !f.per && (single || u.means(longest, shortest, fastest, slowest, farthest, nearest)) && f.asked.Role >= query.Task && f.asked.Role <= query.Status,
		within == 0 && !f.per && single && f.asked.Role != query.Other:
		f.q.Operation, f.asked = direction, nil
	case within != 0:
		f.q.Operation, f.q.Across = within, direction
	case !single && (isPeriod(f.asked) || u.means(most, fewest)) && (f.quantity.Dimension != 0 || u.means(most, fewest)):
		f.q.Operation, f.q.Across = query.Sum, direction
	case f.per:
		f.q.Operation = direction
	default:
		f.q.Operation, f.q.Across = direction, direction
	}
	return true, nil
}

// rankCounts reads "which place did you visit most", "the busiest day" and "the highest failure rate".
func (f *frame) rankCounts(u *unit, direction query.Operation, wantsTime bool) *query.ParseError {
	counted := f.take(howMany, howOften) != nil || u.means(most, fewest, busiest, quietest) || u.is("top")
	if f.asked == nil && (wantsTime || u.means(busiest, quietest)) {
		f.asked = f.calendar(map[bool]string{true: "hour", false: "date"}[f.opening().is("are", "is", "do") || f.says("what time")])
	} else if f.asked == nil && f.says("what", "which") || f.asked == nil && f.find(taskNoun) >= 0 {
		f.asked = f.field(query.Task)
		if slices.ContainsFunc(f.terms, func(t term) bool { return t.Role == query.Task }) || f.find(transfer) >= 0 {
			f.asked = f.field(query.Object)
		}
	}
	if f.asked == nil || !counted && f.find(share) < 0 {
		return f.misfit(u, "say of what: the time, the distance, a column, or how many in a day")
	}
	f.q.Operation, f.q.Across = query.Count, direction
	_, doubt := f.readShare()
	return doubt
}
