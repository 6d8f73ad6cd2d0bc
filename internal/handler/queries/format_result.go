package queries

import (
	"fmt"
	"slices"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/history"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A formatter builds the answer a to one history query q.
type formatter struct {
	phrase.Formatter
	*history.Result
	q      query.HistoryQuery
	schema *query.Schema
	a      *answer.Answer
}

// describeResult formats the result of q. The templates follow the checkable answers in section 7 of Perera and Veloso (2018).
func (x *historyIndex) describeResult(q query.HistoryQuery, result *history.Result, showAll bool) *answer.Answer {
	f := formatter{x.formatter, result, q, &x.history.Schema, &answer.Answer{Kind: answer.KindHistory, QueryResult: &answer.QueryResult{MatchCount: result.Rows}}}
	f.All = showAll
	f.a.Interpretation = f.formatQuery()
	f.setResultFields()
	switch {
	case f.Rows == 0:
		f.addEmptyResult()
	case q.Operation == query.At:
		f.addInstant()
	case q.Operation == query.Story:
		f.addSummary()
	case q.By.Source != "":
		f.addGroups()
	case q.Part != nil:
		f.addProportion()
	case q.Operation == query.Max || q.Operation == query.Min:
		f.addExtreme()
	case q.Operation.Measures():
		f.addAggregate()
	case q.Operation == query.Count || q.Operation == query.Check:
		f.addCount()
	default:
		f.addTaskList()
	}
	if q.Operation.Measures() && f.Valued < f.Rows {
		f.a.Blocks.Add(answer.RoleNote, fmt.Sprintf("The %s is not known for %s, which the figures leave out.", q.Quantity.Name, phrase.FormatOutOf(f.Rows-f.Valued, f.Rows, f.getRowNoun())))
	}
	f.addRowsCheck()
	return f.a
}

func (f formatter) addSentence(format string, args ...any) {
	f.a.Blocks.Add(answer.RoleSentence, phrase.FormatSentence(fmt.Sprintf(format, args...)))
}

func (f formatter) addEvidence(format string, args ...any) {
	f.a.Blocks.Add(answer.RoleEvidence, phrase.FormatSentence(fmt.Sprintf(format, args...)))
}

// formatYesNo returns "Yes. " or "No. ", or "" unless the result is Boolean.
func (f formatter) formatYesNo() string {
	if f.Yes == nil {
		return ""
	}
	return phrase.Choose(*f.Yes, "Yes. ", "No. ")
}

func (f formatter) addEmptyResult() {
	f.addSentence("%sI logged no %s", f.formatYesNo(), f.formatRows(2, false))
	if f.q.Started != nil && !slices.ContainsFunc(f.q.Started, func(span query.Range) bool {
		return !span.From.After(f.Logged.To) && (span.To.IsZero() || span.To.After(f.Logged.From))
	}) {
		f.addEvidence("That time was never logged: my logs run from %s to %s. --now sets today's date", f.formatDate(f.Logged.From), f.formatDate(f.Logged.To))
	}
}

func (f formatter) addCount() {
	if verb := f.formatSingleAction(); verb != "" && f.q.Rows != query.Readings {
		f.addSentence("%sI %s %s%s", f.formatYesNo(), english.InflectPast(verb), phrase.FormatTimes(f.Rows), f.formatQualifiers(true))
	} else {
		f.addSentence("%sI logged %s %s", f.formatYesNo(), words.FormatInt(f.Rows), f.formatRows(f.Rows, false))
	}
	if last := f.Tasks[len(f.Tasks)-1]; f.Rows == 1 {
		f.addEvidence("That was %s", f.formatTask(last))
	} else {
		f.addEvidence("The first began %s, and the latest %s", f.formatStart(*f.Earliest), f.formatStart(last))
	}
	f.addStatusCounts()
}

// addStatusCounts lists how the tasks ended, because the result includes failed tasks.
func (f formatter) addStatusCounts() {
	if f.Rows < 2 || len(f.Statuses) == 0 || len(f.Statuses) == 1 && slices.ContainsFunc(f.q.Filters, func(filter query.Filter) bool { return filter.Role == query.Status }) {
		return
	}
	counts := phrase.Map(f.Statuses, func(g history.Group) string { return words.FormatInt(g.Rows) + " " + g.Label })
	f.addEvidence("By status: %s", words.FormatTruncatedList(counts, 6))
}

func (f formatter) addProportion() {
	condition, rows := formatFilters(f.q.Part), f.formatRows(f.Rows, true)
	switch {
	case f.q.Operation == query.Share && f.q.Quantity.Source != "":
		f.addSentence("By %s, of my %s, %s were %s", f.q.Quantity.Name, rows, formatPercentage(f.Value), condition)
		f.addEvidence("That is %s of %s, over %s", f.formatAmount(f.Part.Sum), f.formatAmount(f.Sum), phrase.FormatOutOf(f.Part.Rows, f.Rows, f.getRowNoun()))
	case f.Rows == 1:
		f.addSentence("%sMy %s was %s", f.formatYesNo(), rows, f.formatTask(f.Tasks[0]))
	default:
		f.addSentence("%sOf my %s, %s of %s (%s) %s %s", f.formatYesNo(), rows, words.FormatInt(f.Part.Rows), words.FormatInt(f.Rows), phrase.FormatPercent(f.Part.Rows, f.Rows),
			phrase.Choose(f.Part.Rows == 1, "was", "were"), condition)
		f.addStatusCounts()
	}
}

func (f formatter) addExtreme() {
	if len(f.Tasks) == 0 {
		f.addAggregate()
		return
	}
	top, q := f.Tasks[0], f.q
	switch {
	case len(f.Tasks) > 1:
		f.addSentence("By %s, the %s %s of my %s were these", q.Quantity.Name, words.FormatInt(len(f.Tasks)), f.formatOperation(), f.formatRows(2, true))
		for _, task := range f.Tasks {
			f.a.Blocks.Add(answer.RoleListItem, f.formatAmount(task.Value)+": "+f.formatTask(task))
		}
	case q.Rows == query.Readings:
		f.addSentence("My %s %s%s was %s, %s%s", f.formatOperation(), q.Quantity.Name, f.formatQualifiers(false), f.formatAmount(top.Value), f.formatStart(top), f.formatActivitySuffix(top))
	default:
		f.addSentence("The %s %s of my %s was %s", f.formatOperation(), q.Quantity.Name, f.formatRows(2, true), f.formatAmount(top.Value))
		f.addSentence("That was %s", f.formatTask(top))
		f.addRoute(top)
	}
	if f.Valued > 1 {
		f.addEvidence("Over %s, the %s ranged from %s to %s, and averaged %s",
			words.FormatCount(f.Valued, f.getRowNoun()), q.Quantity.Name, f.formatAmount(f.Least), f.formatAmount(f.Greatest), f.formatAmount(f.Mean()))
	}
}

var operationNames = map[query.Operation]string{query.Mean: "average", query.Median: "median", query.Sum: "total", query.Max: "highest", query.Min: "lowest"}

func (f formatter) formatOperation() string {
	if d := f.q.Quantity.Dimension; (d == query.Duration || d == query.Distance) && (f.q.Operation == query.Max || f.q.Operation == query.Min) {
		return phrase.Choose(f.q.Operation == query.Max, "longest", "shortest")
	}
	return operationNames[f.q.Operation]
}

func (f formatter) addAggregate() {
	q := f.q
	switch {
	case f.Valued == 0:
		f.addSentence("The %s of my %s was not logged", q.Quantity.Name, f.formatRows(f.Rows, true))
		return
	case q.Rows == query.Readings && q.Quantity.Signal != "":
		f.addSentence("My %s %s%s was %s", f.formatOperation(), q.Quantity.Name, f.formatQualifiers(false), f.formatAmount(f.Value))
	case f.Rows == 1:
		f.addSentence("%sThe %s of my %s was %s", f.formatYesNo(), q.Quantity.Name, f.formatRows(1, true), f.formatAmount(f.Value))
		f.addSentence("That was %s", f.formatTask(f.Tasks[0]))
		f.addRoute(f.Tasks[0])
		return
	default:
		f.addSentence("%sThe %s %s of my %s was %s", f.formatYesNo(), f.formatOperation(), q.Quantity.Name, f.formatRows(2, true), f.formatAmount(f.Value))
	}
	extras := phrase.Choose(q.Operation != query.Mean, "; the average was "+f.formatAmount(f.Mean()), "")
	if q.Operation != query.Sum && q.Quantity.Signal == "" && q.Quantity.Dimension != query.Speed {
		extras += "; the total was " + f.formatAmount(f.Sum)
	}
	f.addEvidence("That is over %s, from %s to %s%s", words.FormatCount(f.Valued, f.getRowNoun()), f.formatAmount(f.Least), f.formatAmount(f.Greatest), extras)
	f.addStatusCounts()
}

// maxListedCount limits the listed rows or groups, unless All is set.
const maxListedCount = 8

func (f formatter) addTaskList() {
	if last := f.Tasks[len(f.Tasks)-1]; f.Rows == 1 {
		f.addSentence("My %s was %s", f.formatRows(1, true), f.formatTask(last))
		f.addRoute(last)
		return
	}
	tasks, suffix := f.Tasks, ""
	if !f.All && len(tasks) > maxListedCount+2 {
		tasks = tasks[len(tasks)-maxListedCount:]
	}
	if len(tasks) < f.Rows {
		suffix = fmt.Sprintf(". The first began %s, and these are the latest %d", f.formatStart(*f.Earliest), len(tasks))
	}
	f.addSentence("I logged %s %s%s", words.FormatInt(f.Rows), f.formatRows(f.Rows, false), suffix)
	for _, task := range tasks {
		f.a.Blocks.Add(answer.RoleListItem, f.formatTask(task))
	}
}

func (f formatter) addSummary() {
	distance := phrase.Choose(f.Distance > 0, " and covered "+f.formatQuantity(f.Distance, distanceInMeters), "")
	f.q.Quantity, _ = f.schema.Quantity(query.Duration)
	if f.schema.Stepwise && f.q.Rows == query.Tasks {
		f.addSentence("I was active for %s%s%s", f.formatAmount(f.Sum), f.formatQualifiers(true), distance)
	} else {
		f.addSentence("I logged %s %s, which took %s%s", words.FormatInt(f.Rows), f.formatRows(f.Rows, false), f.formatAmount(f.Sum), distance)
	}
	for i, g := range f.Groups {
		if i == maxListedCount && !f.All && len(f.Groups) > maxListedCount+1 {
			f.a.Blocks.Add(answer.RoleListItem, words.FormatCount(len(f.Groups)-maxListedCount, "other kind"))
			break
		} else if f.schema.Stepwise {
			f.a.Blocks.Add(answer.RoleListItem, fmt.Sprintf("I %s %s, for %s", english.InflectPast(f.FormatAction(g.Label)), phrase.FormatTimes(g.Rows), f.formatAmount(g.Sum)))
		} else {
			f.a.Blocks.Add(answer.RoleListItem, fmt.Sprintf("%s, for %s", words.FormatCount(g.Rows, g.Label+" task"), f.formatAmount(g.Sum)))
		}
	}
	f.addSentence("First came %s", f.formatTask(*f.Earliest))
	if f.Rows > 1 {
		f.addSentence("Last came %s", f.formatTask(f.Tasks[len(f.Tasks)-1]))
	}
	f.addStatusCounts()
}

func (f formatter) addInstant() {
	task, q := f.Tasks[0], f.q
	when := f.formatStart(task) + phrase.Choose(q.Moment == "", ", my latest record", "")
	hasEnded := f.q.Instant > task.End && q.Rows != query.Readings
	switch {
	case q.Quantity.Source != "" && runlog.IsMissing(f.Value):
		f.addSentence("My %s was not known %s", q.Quantity.Name, when)
	case q.Quantity.Source != "" && q.Rows == query.Readings:
		f.addSentence("My %s was %s %s%s", q.Quantity.Name, f.formatAmount(f.Value), when, f.formatActivitySuffix(task))
	case q.Quantity.Source != "":
		f.addSentence("The %s was %s for %s", q.Quantity.Name, f.formatAmount(f.Value), f.formatTask(task))
	case q.By.Source != "" && len(f.Groups) > 0:
		f.addSentence("My %s was %s %s", q.By.Name, f.Groups[0].Label, when)
	case q.By.Source != "":
		f.addSentence("My %s was not known %s", q.By.Name, when)
	case q.Position && len(task.Route) > 0:
		f.addSentence("I was %s %s%s", formatWaypoint(task.Route[0]), when, f.formatActivitySuffix(task))
	case q.Position:
		f.addSentence("My position was not known %s", when)
	case q.Rows == query.Readings && q.Part != nil && f.Yes == nil:
		f.addSentence("That was not known %s%s", when, f.formatActivitySuffix(task))
	case q.Rows == query.Readings:
		f.addSentence("%sThat was %sso %s%s", f.formatYesNo(), phrase.Choose(f.Part.Rows > 0, "", "not "), when, f.formatActivitySuffix(task))
	case hasEnded:
		f.addSentence("%sI %s. The latest was %s", f.formatYesNo(), phrase.Choose(q.Moment == "", "have no task under way", "had no task under way then"), f.formatTask(task))
	case f.schema.Stepwise && task.Label != "":
		prefix := phrase.Choose(q.Moment == "", "At the end of my logs ", "")
		f.addSentence("%s%sI was %s. I began %s, and kept on for %s", f.formatYesNo(), prefix, f.formatGerund(task.Label), f.formatStart(task), f.formatTaskDuration(task))
	default:
		f.addSentence("%sI was busy with %s", f.formatYesNo(), f.formatTask(task))
	}
}
