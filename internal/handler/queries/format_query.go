package queries

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/runlog"
)

// formatQuery returns the parsed query as an English question.
func (f formatter) formatQuery() string {
	q, rows := f.q, f.formatRows(2, true)
	switch {
	case q.Operation == query.At:
		return f.formatInstantQuery()
	case q.Bound != nil:
		operator := map[string]string{">": "above", "<": "below", ">=": "at least", "<=": "at most", "==": "exactly", "!=": "other than"}[q.Bound.Operator]
		return fmt.Sprintf("Was the %s of your %s %s %s?", f.formatStatistic(), rows, operator, f.formatGroupValue(q.Bound.Value))
	case q.Across == query.Mean:
		return fmt.Sprintf("What was the %s of your %s per %s, on average?", f.formatStatistic(), rows, f.getGroupNoun())
	case q.Across != 0:
		return fmt.Sprintf("Which %s had the %s %s of your %s?", f.getGroupNoun(), operationNames[q.Across], f.formatStatistic(), rows)
	case q.Operation == query.Distinct:
		return fmt.Sprintf("Which %s did your %s have?", pluralize(f.getGroupNoun()), rows)
	case q.By.Source != "":
		return fmt.Sprintf("What was the %s of your %s, by %s?", f.formatStatistic(), rows, f.getGroupNoun())
	case q.Part != nil:
		prefix := map[query.Operation]string{query.Share: "What share", query.Every: "Were all", query.Check: "Were any", query.Count: "How many"}[q.Operation]
		if q.Quantity.Source != "" {
			prefix += " of the " + q.Quantity.Name
		}
		if q.First+q.Last == 1 {
			return fmt.Sprintf("Was your %s %s?", rows, formatFilters(q.Part))
		}
		return fmt.Sprintf("%s of your %s%s %s?", prefix, rows, phrase.Choose(q.Operation == query.Share || q.Operation == query.Count, " were", ""), formatFilters(q.Part))
	case q.Top > 1:
		return fmt.Sprintf("Which %d of your %s had the %s?", q.Top, rows, f.formatStatistic())
	case q.Quantity.Signal != "":
		return fmt.Sprintf("What was your %s%s?", f.formatStatistic(), f.formatQualifiers(false))
	case q.Operation.Measures() && q.First+q.Last == 1:
		return fmt.Sprintf("What was the %s of your %s?", q.Quantity.Name, rows)
	case q.Operation.Measures():
		return fmt.Sprintf("What was the %s of your %s?", f.formatStatistic(), rows)
	case q.Operation == query.Story:
		return "What did you do" + f.formatQualifiers(true) + "?"
	}
	verb := phrase.Choose(q.First+q.Last == 1, "was", "were")
	if q.Position && q.Operation == query.List {
		return fmt.Sprintf("Where %s your %s?", verb, rows)
	}
	return fmt.Sprintf(map[query.Operation]string{query.Count: "How many %[1]s did you log?", query.Check: "Did you log any %[1]s?", query.When: "When %[2]s your %[1]s?",
		query.List: "What %[2]s your %[1]s?"}[q.Operation], rows, verb)
}

func (f formatter) formatInstantQuery() string {
	q, when := f.q, "at the end of the logs"
	if at := f.convertToLocal(time.Unix(0, q.Instant)); f.schema.Dated && (strings.Contains(q.Moment, ":") || q.Moment == "" && q.Started != nil) {
		when = "at " + at.Format(time.TimeOnly) + " on " + f.formatDate(at)
	} else if q.Moment != "" {
		when = "at " + strings.Replace(q.Moment, "s", " s", 1)
	}
	if q.Run != "" {
		when = strings.Replace(when, "of the logs", "", 1)
		when = strings.TrimSpace(when) + f.FormatRunSuffix(&runlog.Run{ID: q.Run})
	}
	switch subject := cmp.Or(q.Quantity.Name, q.By.Name); {
	case subject != "":
		return fmt.Sprintf("What was your %s%s %s?", subject, f.formatQualifiers(false), when)
	case q.Position:
		return "Where were you " + when + "?"
	case q.Part != nil:
		return fmt.Sprintf("Was it so %s: %s?", when, strings.TrimPrefix(formatFilters(q.Part), "while "))
	}
	return "What were you doing " + when + "?"
}

// addRowsCheck adds the command that lists the rows, with a column for each computed value.
func (f formatter) addRowsCheck() {
	q := f.q
	flags := map[query.Rows][]string{query.Tasks: {"--tasks"}, query.Runs: append([]string{"--whole-runs"}, f.Session.ListOutcomeFlags()...),
		query.Readings: {"--readings", cmp.Or(q.Of, runlog.TimeColumnName)}, query.Stretches: {"--while", q.Of}}[q.Rows]
	if q.Run != "" {
		flags = append(flags, "--run", q.Run)
	}
	for _, span := range q.Started {
		flags = append(flags, "--started", span.String())
	}
	if q.First > 0 {
		flags = append(flags, "--first", fmt.Sprint(q.First))
	} else if q.Last > 0 {
		flags = append(flags, "--last", fmt.Sprint(q.Last))
	}
	for _, column := range []string{q.Quantity.Source, q.By.Source, query.All(q.Part)} {
		if column != "" && (strings.ContainsAny(column, "( ") && !strings.HasPrefix(column, "signal(") || column == q.By.Source && (q.By.Role == query.Calendar || f.schema.Stepwise)) {
			flags = append(flags, "--select", column)
		}
	}
	f.AddStepsCheck(&f.a.Blocks, q.Where, flags...)
	f.AddLogsNote(&f.a.Blocks)
	if note := f.DescribeActionSource(); note != "" && f.schema.Stepwise && (q.Rows == query.Tasks || f.getTaskLabels() != nil) {
		f.a.Blocks.Add(answer.RoleNote, note)
	}
	f.a.Blocks.Add(answer.RoleNote, "Read as: "+f.a.Interpretation)
}

func keepFinite(x float64) *float64 {
	if !numeric.IsFinite(x) {
		return nil
	}
	return &x
}

// setResultFields sets the typed fields of the answer.
func (f formatter) setResultFields() {
	switch op := f.q.Operation; {
	case f.Yes != nil:
		f.a.Value = &answer.Value{Bool: *f.Yes, IsBool: true}
	case keepFinite(f.Value) != nil:
		f.a.Value = &answer.Value{Number: f.Value}
		if op.Measures() || op == query.At {
			f.a.Unit = f.q.Quantity.Unit
		} else if op == query.Share {
			f.a.Unit = "%"
		}
	}
	for _, g := range f.Groups {
		f.a.Groups = append(f.a.Groups, answer.Group{Label: g.Label, MatchCount: g.Rows, Value: keepFinite(g.Value)})
	}
	if op := f.q.Operation; f.Rows > 1 && op != query.List && op != query.When && (op != query.Max && op != query.Min || f.q.By.Source != "") {
		return
	}
	for _, t := range f.Tasks {
		task := answer.Task{Run: t.Run.ID, At: t.Run.ToDisplayTime(t.Start), Task: t.Label, Source: t.Source, Destination: t.Destination,
			Object: t.Object, Person: t.Person, Status: t.Status, Duration: keepFinite(t.Duration), Distance: keepFinite(t.Distance)}
		if f.schema.Dated {
			task.Start = f.convertToLocal(time.Unix(0, t.Start)).Format(time.RFC3339Nano)
		}
		for _, w := range t.Route {
			task.Route = append(task.Route, answer.Waypoint{At: t.Run.ToDisplayTime(w.Time), X: w.X, Y: w.Y, Location: w.Place})
		}
		f.a.Tasks = append(f.a.Tasks, task)
	}
}
