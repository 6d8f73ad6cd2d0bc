package load

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// buildTablePart groups a table's rows into runs and assigns their timestamps.
func (r *reader) buildTablePart(in Input, path string, t *runlog.Table) (*part, error) {
	removeFormulaEscapes(t)
	roles, err := r.findRoles(path, t)
	if err != nil {
		return nil, err
	}
	stream := &runlog.Stream{IsTable: true, Columns: t.Columns, RunBounds: []int{0, t.RowCount}}
	p := &part{Log: &runlog.Log{Streams: []*runlog.Stream{stream}, Warnings: t.Warnings}, input: in}
	warn := func(format string, args ...any) {
		p.Warnings = append(p.Warnings, path+": "+fmt.Sprintf(format, args...))
	}

	clock, unit := runlog.Clock{Kind: runlog.RowNumber}, time.Second
	if roles.time == nil {
		stream.Times = make([]int64, t.RowCount)
	} else {
		roles.time.Role = runlog.TimeRole
		if roles.end != nil && convertSerialDates(roles.time, roles.end, r.Zone) {
			warn("%s and %s look like a spreadsheet's dates, and are read as such; if they are seconds, name them %[1]s_s and %[2]s_s", roles.time.Field, roles.end.Field)
		}
		clock, unit = inferClock(roles.time)
		if filledCount := fillMissingTimes(roles.time.Storage, clock); filledCount > 0 {
			warn("%s with no time took that of the row before", words.FormatCount(filledCount, "row"))
		}
		stream.Times = convertToNanoseconds(roles.time.Storage, clock, unit)
	}

	ids := []string{in.getStem()}
	if roles.run != nil && len(roles.run.Labels) > 0 {
		roles.run.Role, p.hasRunIDs = runlog.RunRole, true
		normalizeIntegerIDs(roles.run.Labels)
		ids = groupByRun(stream, roles.run)
	} else if restartRows := findTimeRestarts(stream.Times); restartRows != nil && clock.Kind == runlog.RawTime && roles.end == nil {
		stream.RunBounds = slices.Concat([]int{0}, restartRows, []int{t.RowCount})
		ids, p.hasRunIDs = nil, true
		for run := range len(restartRows) + 1 {
			ids = append(ids, strconv.Itoa(run+1))
		}
		warn("time starts over, so it is read as %d runs; if a column names them, give it with --run-column", len(ids))
	}
	for run, id := range ids {
		p.Runs = append(p.Runs, runlog.Run{ID: id, Files: []string{in.Path}, Clock: clock})
		for from, to := stream.GetRowRange(run); clock.Kind == runlog.RowNumber && from < to; to-- {
			stream.Times[to-1] = int64(to-1-from) * int64(time.Second)
		}
	}
	if sortByTime(stream) && roles.end == nil {
		warn("its rows are not in order of %s, and were sorted; if that is not the time, name the column with --time-column", roles.time.Field)
	}
	if roles.end != nil {
		roles.end.Role = runlog.TimeRole
		addSpans(p.Log, stream, roles.end, unit)
	}
	splitExport(p, roles.time)
	setRunTimeRanges(p.Log)
	return p, nil
}

// removeFormulaEscapes removes the leading apostrophe that prevents a spreadsheet from evaluating a label or a name as a formula.
func removeFormulaEscapes(t *runlog.Table) {
	unescape := func(text string) string {
		if len(text) > 2 && text[0] == '\'' && strings.ContainsAny(text[1:2], "=+-@") {
			return text[1:]
		}
		return text
	}
	for _, c := range t.Columns {
		if name := unescape(c.Field); name != c.Field && !slices.ContainsFunc(t.Columns, func(other *runlog.Column) bool { return other.Field == name }) {
			c.Field = name
		}
		for i, label := range c.Labels {
			if unescape(label) != label && (c.Kind == runlog.Text || !slices.Contains(c.Labels, unescape(label))) {
				c.Labels[i] = unescape(label)
			}
		}
	}
}

// normalizeIntegerIDs rewrites ids as 1 and 2 if all have the form 1.0 and 2.0, as pandas writes them.
func normalizeIntegerIDs(ids []string) {
	if !slices.ContainsFunc(ids, func(id string) bool { return !strings.HasSuffix(id, ".0") || !isNumber(id) }) {
		for i, id := range ids {
			ids[i] = strings.TrimSuffix(id, ".0")
		}
	}
}

// groupByRun makes each run's rows contiguous, and returns the run IDs in order of first appearance. A row without an ID belongs to
// the run of the previous row, as in a spreadsheet that names each run once.
func groupByRun(s *runlog.Stream, column *runlog.Column) (ids []string) {
	runNumbers := make([]int, len(column.Labels)) // by label; 1-based, 0 until the label occurs
	var rowCounts []int
	current := column.Storage[max(0, slices.IndexFunc(column.Storage, func(v float64) bool { return !runlog.IsMissing(v) }))]
	isInterleaved, previous := false, 0
	for row, v := range column.Storage {
		if runlog.IsMissing(v) {
			column.Storage[row] = current
		} else {
			current = v
		}
		run := &runNumbers[int(current)]
		if *run == 0 {
			ids, rowCounts = append(ids, column.Labels[int(current)]), append(rowCounts, 0)
			*run = len(ids)
		}
		rowCounts[*run-1]++
		isInterleaved, previous = isInterleaved || *run < previous, *run
	}
	s.RunBounds = []int{0}
	for run, rowCount := range rowCounts {
		s.RunBounds = append(s.RunBounds, s.RunBounds[run]+rowCount)
	}
	if isInterleaved {
		nextRows, order := slices.Clone(s.RunBounds), make([]int32, len(column.Storage))
		for row, v := range column.Storage {
			run := runNumbers[int(v)] - 1
			order[nextRows[run]] = int32(row)
			nextRows[run]++
		}
		selectRows(s, order)
	}
	return ids
}

// addSpans adds a span for each row of a table with start and end columns.
func addSpans(log *runlog.Log, s *runlog.Stream, end *runlog.Column, unit time.Duration) {
	label := cmp.Or(FindActionColumn(s.Columns), s.FindColumn("task"))
	ends := convertToNanoseconds(end.Storage, log.Runs[0].Clock, unit)
	for run := range log.Runs {
		for row, to := s.GetRowRange(run); row < to; row++ {
			span := runlog.Span{Start: s.Times[row], End: ends[row], From: row, To: row + 1}
			if runlog.IsMissing(end.Storage[row]) {
				span.End = span.Start
			}
			if label != nil {
				span.Label = label.Format(label.Storage[row])
			}
			log.Runs[run].Spans = append(log.Runs[run].Spans, span)
		}
	}
}

var actionNames = []string{"action", "actions", "actionname", "actiontype", "actiontaken", "label", "command", "commandname", "commandtype", "cmd",
	"decision", "behaviour", "behavior", "activity", "skill", "primitive", "maneuver", "manoeuvre", "act", "actionid", "class"}

// FindActionColumn returns the recorded signal with the most preferred of the conventional action names, or nil.
func FindActionColumn(columns []*runlog.Column) *runlog.Column {
	var best *runlog.Column
	bestRank := len(actionNames)
	for _, c := range columns {
		if rank := slices.Index(actionNames, words.Normalize(c.Field)); rank >= 0 && rank < bestRank && c.Role == runlog.SignalRole && !c.IsDerived {
			best, bestRank = c, rank
		}
	}
	return best
}

// attachResults converts a table with one row per run of the other files into attributes of those runs.
func attachResults(parts []*part) []*part {
	hasOneRowPerRun := func(p *part) bool {
		return p.hasRunIDs && len(p.Streams) == 1 && len(p.Streams[0].Times) == len(p.Runs)
	}
	if !slices.ContainsFunc(parts, hasOneRowPerRun) {
		return parts
	}
	runs := map[string]*runlog.Run{}
	for _, p := range parts {
		for i := 0; i < len(p.Runs) && !hasOneRowPerRun(p); i++ {
			runs[p.Runs[i].ID] = &p.Runs[i]
		}
	}
	return slices.DeleteFunc(parts, func(p *part) bool {
		if !hasOneRowPerRun(p) || !slices.ContainsFunc(p.Runs, func(r runlog.Run) bool { return runs[r.ID] != nil }) {
			return false
		}
		for row, result := range p.Runs {
			for _, c := range p.Streams[0].Columns {
				if run := runs[result.ID]; run != nil && c.Role != runlog.RunRole && !runlog.IsMissing(c.Storage[row]) {
					run.Attributes = append(run.Attributes, runlog.Attribute{Name: c.Field, Value: c.Format(c.Storage[row])})
				}
			}
		}
		return true
	})
}
