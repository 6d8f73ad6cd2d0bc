package question

import (
	"slices"

	"github.com/debrief-workbench/debrief/explain/query"
)

// chooseRows decides what the operation runs over: tasks, whole runs, a signal's readings, or the stretches where a condition held.
func (f *frame) chooseRows() *query.ParseError {
	q := &f.q
	sampled := slices.ContainsFunc(f.terms, func(t term) bool { return t.sampled })
	switch {
	case q.Quantity.Signal != "":
		q.Rows, q.Of = query.Readings, q.Quantity.Signal
	case q.Operation == query.At && q.Position && f.Past.Position != "":
		q.Rows, q.Of = query.Readings, f.Past.Position
	case f.aboutRuns():
		if q.Rows = query.Runs; q.By.Role == query.Run {
			f.overWholeRuns()
		}
	case f.partSampled || q.Operation == query.At && q.By.Source != "" && f.Past.Stepwise || q.By.Role == query.Other && q.By.Source != "" && f.Past.Stepwise && q.Operation != query.Count:
		if q.Rows = query.Readings; q.Operation.Measures() && (q.Operation != query.Sum || q.Quantity.Dimension != query.Duration) || q.Quantity.Dimension == query.Distance {
			return &query.ParseError{Phrase: q.Quantity.Name, Cause: query.MisplacedPhrase, Problem: "ask about one value of the signal at a time"}
		}
	case sampled:
		q.Rows = query.Stretches
	}
	var during, where []query.Filter
	for _, t := range f.terms {
		perTask := t.quantity != nil && t.quantity.Signal == "" || !t.sampled && t.Role != query.Task
		switch {
		case t.Role == query.Status && f.Past.Stepwise && q.Rows != query.Runs && !t.sampled:
			return f.misfit(f.units[t.first], "these logs tell only how whole runs ended; ask about runs")
		case q.Rows == query.Readings && perTask:
			return f.misfit(f.units[t.first], "it picks whole tasks, and the question is about single readings")
		case q.Rows == query.Stretches && !perTask:
			during = append(during, t.Filter)
		default:
			where = append(where, t.Filter)
		}
		q.Filters = append(q.Filters, t.Filter)
	}
	if q.Rows == query.Readings && f.pick >= 0 && len(f.terms) > 0 && q.Operation != query.At {
		return f.misfit(f.units[f.pick], "it picks a whole task, and the question is about single readings; name a run or a time instead")
	}
	edge := slices.IndexFunc(f.units, func(u *unit) bool {
		return u.means(finish) || u.is("start", "started", "starting", "begin", "began", "end", "ended")
	})
	if q.Quantity.Signal != "" && edge >= 0 {
		return f.misfit(f.units[edge], "ask for the reading at a time, or while something went on")
	}
	if q.Rows == query.Stretches {
		q.Of = query.All(during)
	}
	q.Where, q.Filters = query.All(append(where, f.timeFilters...)), append(q.Filters, f.timeFilters...)
	return nil
}

// aboutRuns reports whether each row is a whole run: "how many runs", "how long did run 3 take".
func (f *frame) aboutRuns() bool {
	q := f.q
	if !f.Past.Stepwise {
		return q.By.Role == query.Run && q.Operation == query.Distinct && len(f.terms) == 0
	}
	ofTasks := func(t query.Filter) bool {
		return t.Role == query.Task || t.Role == query.Source || t.Role == query.Destination
	}
	if f.partSampled || slices.ContainsFunc(f.terms, func(t term) bool { return t.sampled || ofTasks(t.Filter) }) || slices.ContainsFunc(q.Part, ofTasks) ||
		q.By.Source != "" && !isPeriod(&q.By) && q.By.Role != query.Status || q.Operation == query.At {
		return false
	}
	ended := slices.ContainsFunc(f.terms, func(t term) bool { return t.Role == query.Status }) || q.By.Role == query.Status ||
		slices.ContainsFunc(q.Part, func(t query.Filter) bool { return t.Role == query.Status })
	if f.field(query.Task) == nil || ended {
		return true
	} else if f.find(taskNoun) >= 0 && !f.says("times") || q.Operation == query.Story {
		return false
	}
	// Steps with no action belong to no task, so totals are taken over whole runs.
	whole := f.timing.periods == nil && f.timing.elapsed == nil && f.pick < 0 && (q.Operation == query.Sum || q.Operation == query.When || q.Position)
	return whole || f.find(runNoun) >= 0 || q.By.Role == query.Run
}

// overWholeRuns drops a grouping by run where each row is one already, unless it is a breakdown that was asked for.
func (f *frame) overWholeRuns() {
	switch q := &f.q; {
	case q.Operation == query.Distinct:
		q.Operation, q.By = map[bool]query.Operation{true: query.Count, false: query.List}[f.says("how many", "number of", "count")], query.Field{}
	case q.Across != 0 && q.Operation.Measures():
		q.Operation, q.Across, q.By = q.Across, 0, query.Field{}
	}
}
