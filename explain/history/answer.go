package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/order"
	"github.com/debrief-workbench/debrief/runlog"
)

// mostListed bounds the rows that a Result spells out.
const mostListed = 100

// A Result is the answer to a query, with what is needed to check it.
type Result struct {
	// Stats are those of the selected rows, and of the query's quantity if it has one.
	Stats
	// Value is missing where the operation has none.
	Value float64
	// Yes is the answer to a yes-or-no question, and nil for any other.
	Yes *bool
	// Part sums up the selected rows that also meet the query's Part.
	Part Stats
	// Groups are by the query's By or, for a Story, by task; in order of time for the calendar, and else of value.
	Groups []Group
	// Statuses counts the rows of each status.
	Statuses []Group
	// Tasks are the rows worth telling: the extremes, best first, or else the latest, in order.
	Tasks []Task
	// Earliest is the first of the selected rows.
	Earliest *Task
	// Distance is the total of a Story's rows. It may be missing.
	Distance float64
	// Logged is the time that the whole log covers, if it has dates.
	Logged query.Range
}

// A Task is one row. Numbers that are not known are missing, and words empty.
type Task struct {
	Run        *runlog.Run
	Start, End int64 // End is Start where the Duration is not known
	// Value is the query's quantity.
	Duration, Distance, Value                          float64
	Label, Source, Destination, Object, Person, Status string
	// Route is given for the one task that an answer is about, where the log has positions.
	Route []Waypoint
}

// Answer carries out a query.
func (h *History) Answer(q query.HistoryQuery) (*Result, error) {
	t, err := h.table(q.Rows, q.Of)
	if err != nil {
		return nil, err
	}
	rows, err := h.pick(t, q.Selection)
	if err != nil {
		return nil, err
	}
	if q.Operation == query.Story {
		q.Quantity, _ = h.Schema.Quantity(query.Duration)
		q.By, _ = h.Schema.Field(query.Task)
	}
	var values []float64
	if q.Quantity.Source != "" {
		c, err := t.column(q.Quantity.Source)
		if err != nil {
			return nil, err
		}
		values = c.ReadAll()
	}
	r := &Result{Stats: statsOf(rows, values), Logged: h.logged(), Distance: runlog.Missing()}
	if r.Value = r.value(q.Operation); q.Operation == query.Median {
		r.Value = median(rows, values)
	}
	part, err := t.part(q, rows)
	if err != nil {
		return nil, err
	}
	r.Part = statsOf(part, values)
	r.decide(q, values, rows)
	if q.Operation == query.At && q.Part != nil && len(rows) > 0 && len(part) == 0 {
		// Where the denial does not hold either, the value was missing.
		if denied, err := t.holding("!(" + query.All(q.Part) + ")"); err == nil && !denied.Test(uint(rows[0])) {
			r.Yes = nil
		}
	}
	if err := r.group(t, q, rows, part, values); err != nil {
		return nil, err
	}
	h.illustrate(r, t, q, rows, values)
	return r, nil
}

// part returns those of the rows that meet the query's Part.
func (t *table) part(q query.HistoryQuery, rows []int32) (part []int32, err error) {
	if q.Part == nil {
		return nil, nil
	}
	holds, err := t.holding(query.All(q.Part))
	for i := 0; err == nil && i < len(rows); i++ {
		if holds.Test(uint(rows[i])) {
			part = append(part, rows[i])
		}
	}
	return part, err
}

// share is a percentage: of the quantity if there is one, and else of the rows.
func share(part, whole Stats, q query.HistoryQuery) float64 {
	if q.Quantity.Source != "" {
		return 100 * part.Sum / whole.Sum
	}
	return 100 * float64(part.Rows) / float64(whole.Rows)
}

// decide works out the values that are more than a statistic of the rows.
func (r *Result) decide(q query.HistoryQuery, values []float64, rows []int32) {
	yes := func(yes bool) { r.Yes = &yes }
	if q.Part != nil {
		r.Value = float64(r.Part.Rows)
	}
	switch q.Operation {
	case query.Check:
		yes(r.Value > 0)
	case query.Every:
		yes(r.Rows > 0 && r.Part.Rows == r.Rows)
	case query.Share:
		r.Value = share(r.Part, r.Stats, q)
	case query.When:
		r.Value = runlog.Missing()
	case query.At:
		if r.Value = runlog.Missing(); values != nil && len(rows) > 0 {
			r.Value = values[rows[0]]
		}
		if q.Part != nil {
			yes(r.Part.Rows > 0)
		}
	}
	if q.Bound != nil && !runlog.IsMissing(r.Value) {
		yes(order.SelectRows([]float64{r.Value}, order.RelationByOperator[q.Bound.Operator], q.Bound.Value).Any())
	}
}

func (r *Result) group(t *table, q query.HistoryQuery, rows, part []int32, values []float64) error {
	if q.By.Source == "" {
		return nil
	}
	by, err := t.column(q.By.Source)
	if err != nil {
		return err
	}
	op, inTime := q.Operation, q.By.Role == query.Calendar
	if op == query.Story {
		op = query.Sum
	}
	r.Groups = divide(by, inTime, rows, values, op)
	if op == query.Share {
		parts := map[float64]Stats{}
		for _, g := range divide(by, inTime, part, values, op) {
			parts[g.code] = g.Stats
		}
		for i, g := range r.Groups {
			r.Groups[i].Value = share(parts[g.code], g.Stats, q)
		}
	}
	if q.Across != 0 {
		var each []float64
		for _, g := range r.Groups {
			each = append(each, g.Value)
		}
		r.Value = statsOf(everyRow(len(each)), each).value(q.Across)
	} else if op == query.Distinct {
		r.Value = float64(len(r.Groups))
	}
	switch ranked := q.Across == query.Max || q.Across == query.Min; {
	case ranked || !inTime && q.By.Role != query.Run:
		byValue(r.Groups, q.Across)
	case q.By.Name == "weekday":
		slices.SortFunc(r.Groups, func(a, b Group) int { return slices.Index(weekdays, a.Label) - slices.Index(weekdays, b.Label) })
	case inTime && by.Kind.HasLabels():
		slices.SortFunc(r.Groups, func(a, b Group) int { return cmp.Compare(a.Label, b.Label) })
	case inTime:
		slices.SortFunc(r.Groups, func(a, b Group) int { return cmp.Compare(a.code, b.code) })
	}
	return nil
}

var weekdays = []string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}

// illustrate adds the rows and the counts that let a person check the answer (section 7 of the paper).
func (h *History) illustrate(r *Result, t *table, q query.HistoryQuery, rows []int32, values []float64) {
	if len(rows) == 0 {
		return
	}
	told := rows[max(0, len(rows)-mostListed):]
	if extreme := q.Operation == query.Max || q.Operation == query.Min; extreme && q.By.Source == "" {
		told = extremes(rows, values, min(max(1, q.Top), mostListed), q.Operation)
	}
	tell := h.teller(t, q.Rows, values)
	for _, row := range told {
		r.Tasks = append(r.Tasks, tell(row))
	}
	earliest := tell(rows[0])
	r.Earliest = &earliest
	if len(told) == 1 && h.Schema.Position != "" {
		r.Tasks[0].Route = h.track.route(t.Steps.Source.FindRunByRow(int(told[0])), r.Tasks[0].Start, r.Tasks[0].End)
	}
	if status := h.roleColumn(t, q.Rows, query.Status); status != nil && (h.ends != nil || q.Rows == query.Runs) {
		r.Statuses = divide(status, false, rows, nil, query.Count)
		byValue(r.Statuses, query.Max)
	}
	if distances := h.distances(t); q.Operation == query.Story && distances != nil {
		r.Distance = statsOf(rows, distances).value(query.Sum)
	}
}

func (h *History) roleColumn(t *table, rows query.Rows, role query.Role) *runlog.Column {
	field, ok := h.Schema.Field(role)
	if rows == query.Runs && role == query.Status {
		field, ok = h.Schema.Outcome, h.Schema.Outcome.Name != ""
	}
	if !ok {
		return nil
	}
	c := t.Steps.GetColumn(field.Name)
	if c != nil && field.Flag {
		// A flag is told by its name: "success", "no success".
		return runlog.Column{Kind: runlog.Category, Labels: []string{"not " + field.Name, field.Name}}.WithValues(c.ReadAll())
	}
	return c
}

func (h *History) distances(t *table) []float64 {
	if q, ok := h.Schema.Quantity(query.Distance); ok {
		if c, err := t.column(q.Source); err == nil { // a reading has none
			return c.ReadAll()
		}
	}
	return nil
}

// teller returns a function that spells out a row.
func (h *History) teller(t *table, rows query.Rows, values []float64) func(row int32) Task {
	at := func(values []float64, row int32) float64 {
		if values == nil {
			return runlog.Missing()
		}
		return values[row]
	}
	durations, distances := t.Steps.GetColumn(h.names.duration).ReadAll(), h.distances(t)
	var columns [query.Status + 1]*runlog.Column
	for role := query.Task; role <= query.Status; role++ {
		columns[role] = h.roleColumn(t, rows, role)
	}
	return func(row int32) Task {
		start := t.Steps.Source.Times[row]
		task := Task{Run: &h.log.Runs[t.Steps.Source.FindRunByRow(int(row))], Start: start, End: max(start, t.ends[row]),
			Duration: durations[row], Distance: at(distances, row), Value: at(values, row)}
		for role, word := range []*string{query.Task: &task.Label, query.Source: &task.Source, query.Destination: &task.Destination,
			query.Object: &task.Object, query.Person: &task.Person, query.Status: &task.Status} {
			if c := columns[role]; c != nil {
				*word = c.Format(c.At(int(row)))
			}
		}
		return task
	}
}

func (h *History) logged() (r query.Range) {
	for i := 0; h.Schema.Dated && i < len(h.log.Runs); i++ {
		from, to := time.Unix(0, h.log.Runs[i].Start).In(h.settings.Zone), time.Unix(0, h.log.Runs[i].End).In(h.settings.Zone)
		if i == 0 || from.Before(r.From) {
			r.From = from
		}
		if to.After(r.To) {
			r.To = to
		}
	}
	return r
}
