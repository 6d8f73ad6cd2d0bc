package queries

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/debrief-workbench/debrief/explain/history"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

func (f formatter) getRowNoun() string {
	switch {
	case f.q.Rows == query.Runs:
		return "run"
	case f.q.Rows == query.Readings:
		return "reading"
	case f.schema.Stepwise:
		return "occasion"
	}
	return "task"
}

// getTaskLabels returns the labels of the query's task filter, or nil.
func (f formatter) getTaskLabels() []string {
	for _, filter := range f.q.Filters {
		if filter.Role == query.Task && filter.Labels != nil {
			return filter.Labels
		}
	}
	return nil
}

// formatSingleAction returns the verb phrase if the query is about the steps of exactly one action, and otherwise "".
func (f formatter) formatSingleAction() string {
	if labels := f.getTaskLabels(); f.schema.Stepwise && len(labels) == 1 && f.q.First+f.q.Last == 0 {
		return f.FormatAction(labels[0])
	}
	return ""
}

// formatRows returns a noun phrase for count selected rows: "last 5 deliver tasks to the lab on Mon 8 Jun 2026".
// With isPossessive the phrase follows "my", and "first" or "last" is at its start; otherwise that is at its end.
func (f formatter) formatRows(count int, isPossessive bool) string {
	limit, limitText := f.q.First+f.q.Last, phrase.Choose(f.q.First > 0, "first", "last")
	if f.q.Operation == query.At {
		limit = 0
	}
	if limit > 1 {
		limitText += " " + words.FormatInt(limit)
	}
	noun := f.getRowNoun()
	if f.q.Rows == query.Runs && f.q.Run != "" && isPossessive && f.q.Filters == nil && f.q.Started == nil {
		return phrase.FormatRunName(f.q.Run)
	}
	if count != 1 && (limit != 1 || !isPossessive) || limit > 1 && isPossessive {
		noun += "s"
	}
	if labels := f.getTaskLabels(); labels != nil && !f.schema.Stepwise {
		noun = words.FormatList(labels, "or") + " " + noun
	} else if labels != nil && f.q.Rows != query.Readings {
		noun += " of " + f.formatGerunds(labels)
	}
	noun += f.formatQualifiers(f.q.Rows != query.Readings)
	switch {
	case limit == 0 || count != limit && f.Rows == 0:
		return noun
	case isPossessive:
		return limitText + " " + noun
	}
	return noun + " as my " + limitText
}

func (f formatter) formatGerunds(labels []string) string {
	return words.FormatList(phrase.Map(labels, f.formatGerund), "or")
}

func (f formatter) formatGerund(label string) string {
	return english.InflectGerund(f.FormatAction(label))
}

// formatQualifiers returns the filters, the run and the time ranges, each preceded by a space.
func (f formatter) formatQualifiers(omitTask bool) (text string) {
	for _, filter := range f.q.Filters {
		if filter.Role != query.Task || filter.Labels == nil {
			text += " " + filter.Said
		} else if !omitTask {
			text += " while " + f.formatGerunds(filter.Labels)
		}
	}
	if f.q.Run != "" && f.q.Operation != query.At {
		text += f.FormatRunSuffix(&runlog.Run{ID: f.q.Run})
	}
	for i, span := range f.q.Started {
		if f.q.Operation != query.At {
			text += phrase.Choose(i == 0, " ", " or ") + f.formatRange(span)
		}
	}
	return text
}

func formatFilters(filters []query.Filter) string {
	var phrases []string
	for _, filter := range filters {
		if filter.Labels != nil && (filter.Role == query.Status || filter.Role == query.Task) {
			phrases = append(phrases, `"`+strings.Join(filter.Labels, `" or "`)+`"`)
		} else {
			phrases = append(phrases, filter.Said)
		}
	}
	return strings.Join(phrases, " and ")
}

const dateLayout = "Mon 2 Jan 2006"

var distanceInMeters = query.Quantity{Dimension: query.Distance, Unit: "m"}

func (f formatter) convertToLocal(t time.Time) time.Time {
	return t.In(cmp.Or(f.Session.Options.Zone, time.UTC))
}

func (f formatter) formatDate(t time.Time) string { return f.convertToLocal(t).Format(dateLayout) }

func (f formatter) formatRange(s query.Range) string {
	from, to := f.convertToLocal(s.From), f.convertToLocal(s.To)
	isMidnight := func(t time.Time) bool { return t.Format(time.TimeOnly) == "00:00:00" }
	formatBound := func(t time.Time) string {
		return t.Format(phrase.Choose(isMidnight(t), "", "15:04 on ") + dateLayout)
	}
	switch last := to.Add(-time.Nanosecond); {
	case s.To.IsZero():
		return "since " + formatBound(from)
	case s.From.IsZero():
		return "before " + formatBound(to)
	case isMidnight(from) && isMidnight(to) && f.formatDate(from) == f.formatDate(last):
		return "on " + f.formatDate(from)
	case isMidnight(from) && isMidnight(to):
		return "from " + f.formatDate(from) + " to " + f.formatDate(last)
	case f.formatDate(from) == f.formatDate(last):
		return "from " + from.Format("15:04") + " to " + strings.Replace(to.Format("15:04"), "00:00", "24:00", 1) + " on " + f.formatDate(from)
	}
	return "from " + formatBound(from) + " to " + formatBound(to)
}

func (f formatter) formatClockTime(run *runlog.Run, t int64) string {
	if f.schema.Dated && !(f.schema.Stepwise && run.End-run.Start < int64(time.Hour)) {
		return f.convertToLocal(time.Unix(0, t)).Format(time.TimeOnly)
	}
	return phrase.FormatInstant(run, t) // a short recording uses seconds from its start
}

func (f formatter) formatStart(task history.Task) string {
	text := "at " + f.formatClockTime(task.Run, task.Start)
	if f.schema.Stepwise || !f.schema.Dated {
		text += f.FormatRunSuffix(task.Run)
	}
	if start := time.Unix(0, task.Start); f.schema.Dated && strings.Contains(f.formatClockTime(task.Run, task.Start), ":") {
		return text + " on " + f.formatDate(start)
	} else if f.schema.Dated {
		return text + " (" + f.convertToLocal(start).Format(time.TimeOnly+" on "+dateLayout) + ")"
	}
	return text
}

func (f formatter) formatActivitySuffix(task history.Task) string {
	if task.Label == "" || f.getTaskLabels() != nil {
		return ""
	}
	return ", while " + f.formatGerund(task.Label)
}

func (f formatter) formatTaskDuration(task history.Task) string {
	duration, _ := f.schema.Quantity(query.Duration)
	return f.formatQuantity(task.Duration, duration)
}

// formatTask returns one row's label, start time, duration, distance and status.
func (f formatter) formatTask(task history.Task) string {
	text := strings.TrimSpace(task.Label + " task")
	switch {
	case f.q.Rows == query.Runs:
		text = phrase.FormatRunName(task.Run.ID)
	case f.schema.Stepwise && task.Label != "":
		text = f.formatGerund(task.Label)
	case f.schema.Stepwise:
		text = "an occasion"
	default:
		text = "the " + text
	}
	for _, part := range [][2]string{{" with ", task.Object}, {" for ", task.Person}, {" from ", task.Source}, {" to ", task.Destination}} {
		if part[1] != "" {
			text += part[0] + part[1]
		}
	}
	var details []string
	if !runlog.IsMissing(task.Duration) {
		details = append(details, f.formatTaskDuration(task))
	}
	if task.Distance > 0 {
		details = append(details, f.formatQuantity(task.Distance, distanceInMeters))
	}
	if task.Status != "" {
		details = append(details, task.Status)
	}
	if f.q.Rows != query.Runs || f.schema.Dated {
		text += " " + f.formatStart(task)
	}
	if task.End > task.Start && f.q.Operation == query.When {
		text += ", until " + f.formatClockTime(task.Run, task.End)
	}
	if details != nil {
		text += " (" + strings.Join(details, ", ") + ")"
	}
	return text
}

func formatWaypoint(w history.Waypoint) string {
	position := fmt.Sprintf("(%s, %s)", formatCoordinate(w.X), formatCoordinate(w.Y))
	switch {
	case w.There:
		return "at " + w.Place
	case w.Place != "":
		return "near " + w.Place + " " + position
	}
	return "at " + position
}

// formatCoordinate keeps 5 decimals, which suffice for degrees of latitude.
func formatCoordinate(x float64) string { return runlog.FormatNumber(math.Round(x*1e5) / 1e5) }

// addRoute describes a route by its turning points and their nearest locations.
func (f formatter) addRoute(task history.Task) {
	var legs []string
	for i, w := range task.Route {
		verb := map[int]string{0: "started", len(task.Route) - 1: "arrived"}[i]
		legs = append(legs, fmt.Sprintf("%s %s at %s", cmp.Or(verb, "turned"), formatWaypoint(w), f.formatClockTime(task.Run, w.Time)))
	}
	if len(legs) > 1 && task.Distance > 0 {
		f.addSentence("By its main turns, I %s", words.FormatList(legs, "and"))
	} else if len(legs) > 0 {
		f.addSentence("I stayed %s", formatWaypoint(task.Route[0]))
	}
}

// formatRounded keeps all integer digits, and at least four significant digits.
func formatRounded(x float64) string {
	if math.Abs(x) >= 1000 && math.Abs(x) < 1e15 {
		return words.FormatInt(int(math.Round(x)))
	}
	return words.FormatRounded(x, 4)
}

func formatPercentage(x float64) string {
	if runlog.IsMissing(x) {
		return "nothing"
	}
	return phrase.FormatPercent(int(math.Round(x*1e4)), 1e6)
}

func (f formatter) formatAmount(x float64) string { return f.formatQuantity(x, f.q.Quantity) }

// formatQuantity formats x in the requested unit, or else in the unit of q. Long durations use hours and minutes.
func (f formatter) formatQuantity(x float64, q query.Quantity) string {
	sourceUnit := query.UnitNamed(q.Unit)
	if requested := f.q.Unit; requested.Dimension != 0 && requested.Dimension == sourceUnit.Dimension {
		return formatRounded(x*sourceUnit.Size/requested.Size) + " " + requested.Symbol
	}
	switch seconds := int64(math.Round(x)); {
	case q.Dimension == query.Duration && sourceUnit.Size == 1 && x >= 3600:
		return fmt.Sprintf("%s h %d min", words.FormatInt(int((seconds+30)/3600)), (seconds+30)/60%60)
	case q.Dimension == query.Duration && sourceUnit.Size == 1 && x >= 120:
		return strings.TrimSuffix(fmt.Sprintf("%d min %d s", seconds/60, seconds%60), " 0 s")
	case q.Unit == "" || q.Unit == "%" || q.Unit == "°":
		return formatRounded(x) + q.Unit
	}
	return formatRounded(x) + " " + q.Unit
}
