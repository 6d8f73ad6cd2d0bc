package history

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/runlog"
)

const noEnd = math.MinInt64

// ErrNoTasks is the fault of a log that has neither an action nor a start and an end in each row.
var ErrNoTasks = errors.New("the log has no tasks; name its action with --action-column, or its start and end under columns: in the project file")

// A table is rows with a start and an end, as steps that expressions can be evaluated on.
type table struct {
	*expr.Scope
	ends []int64
	all  []int32 // every row; never changed
	// shown are the columns that a listing gives.
	shown []string
	// values keeps the columns that expressions gave, by source.
	values sync.Map
}

func (t *table) column(source string) (*runlog.Column, error) {
	if c, ok := t.values.Load(source); ok {
		return c.(*runlog.Column), nil
	}
	e, err := expr.Parse(source)
	if err != nil {
		return nil, err
	}
	c, err := t.EvaluateColumn(e)
	if err == nil && len(e.Names()) == 1 {
		t.values.Store(source, c)
	}
	return c, err
}

// newTable gives a stream's rows their ends and all that follows from them. Others are streams to keep in reach.
func (h *History) newTable(stream runlog.Stream, ends []int64, others []*runlog.Stream) *table {
	durations := runlog.Column{Name: h.names.duration}.WithValues(make([]float64, len(ends)))
	for row, end := range ends {
		durations.Set(row, runlog.ToSeconds(end-stream.Times[row]))
		if end == noEnd {
			durations.Set(row, runlog.Missing())
		}
	}
	stream.Columns = append(slices.Clip(stream.Columns), durations)
	t := &table{ends: ends, all: everyRow(len(ends))}
	for _, c := range stream.Columns {
		t.shown = append(t.shown, c.Name)
	}
	if h.Schema.Dated {
		stream.Columns = append(stream.Columns, h.calendar(stream.Times)...)
	}
	log := &runlog.Log{Runs: h.log.Runs, Streams: append([]*runlog.Stream{&stream}, others...)}
	t.Scope = &expr.Scope{Steps: runlog.NewSteps(log, &stream), Definitions: h.settings.Definitions}
	return t
}

func (h *History) tasks() (*table, error) {
	if h.ends != nil {
		stream := *h.steps.Source
		if action := h.steps.Action; action != nil && !slices.Contains(stream.Columns, action) {
			stream.Columns = append(slices.Clip(stream.Columns), action)
		}
		if h.track != nil && h.track.stream != h.steps.Source {
			stream.Columns = append(slices.Clip(stream.Columns), h.travels(&stream, h.ends)...)
		}
		return h.newTable(stream, h.ends, nil), nil
	} else if h.steps.Action == nil {
		return nil, ErrNoTasks
	}
	return h.spans(h.steps, h.steps.FindActionSpans), nil
}

// spans makes a row of each span of some steps. A row has each signal's value at its start.
func (h *History) spans(steps *runlog.Steps, spansOf func(run int) []runlog.Span) *table {
	stream := runlog.Stream{IsTable: true, RunBounds: []int{0}}
	var firsts []int32
	var ends []int64
	for run := range h.log.Runs {
		for _, span := range spansOf(run) {
			firsts, stream.Times, ends = append(firsts, int32(span.From)), append(stream.Times, span.Start), append(ends, span.End)
		}
		stream.RunBounds = append(stream.RunBounds, len(ends))
	}
	stream.Columns = []*runlog.Column{h.times(h.names.start, &stream, stream.Times), h.times(h.names.end, &stream, ends)}
	if steps.Action != nil {
		stream.Columns = append(stream.Columns, steps.Action.Gather(firsts))
	}
	if h.track != nil {
		stream.Columns = append(stream.Columns, h.travels(&stream, ends)...)
	}
	own := len(stream.Columns)
	for _, signal := range steps.Signals() {
		if _, _, element := runlog.SplitIndex(signal.Name); !element && signal.Role != runlog.TimeRole && (steps.Action == nil || signal.Name != steps.Action.Name) {
			c := *signal.Column
			c.SetValues(steps.SampleSignal(signal, firsts))
			c.MinValid = nil
			stream.Columns = append(stream.Columns, &c)
		}
	}
	t := h.newTable(stream, ends, nil)
	t.shown = append(t.shown[:own], h.names.duration)
	return t
}

// times gives dates in a dated log, and else times as answers show them.
func (h *History) times(name string, stream *runlog.Stream, times []int64) *runlog.Column {
	c := runlog.Column{Name: name, Role: runlog.TimeRole}.WithValues(make([]float64, len(times)))
	for run := range h.log.Runs {
		for row, to := stream.GetRowRange(run); row < to; row++ {
			c.Set(row, h.log.Runs[run].ToDisplayTime(times[row]))
			if h.Schema.Dated {
				c.Kind = runlog.Date
				c.Set(row, float64(times[row]/1e3)/1e6)
			}
		}
	}
	return c
}

// travels gives each row's distance and, where the project names places, those that it left and reached.
func (h *History) travels(stream *runlog.Stream, ends []int64) []*runlog.Column {
	distance := &runlog.Column{Name: h.names.distance}
	source, destination := &runlog.Column{Name: h.names.source, Kind: runlog.Category}, &runlog.Column{Name: h.names.destination, Kind: runlog.Category}
	for run := range h.log.Runs {
		for row, to := stream.GetRowRange(run); row < to; row++ {
			distance.Append(h.track.distance(run, stream.Times[row], ends[row]))
			if !h.placesFromTrack() {
				continue
			}
			left, reached := "", ""
			if first, last := h.track.between(run, stream.Times[row], ends[row]); first < last && h.track.placeAt(first) != h.track.placeAt(last) {
				left, reached = h.track.placeAt(first), h.track.placeAt(last)
			}
			source.Append(intern(source, left))
			destination.Append(intern(destination, reached))
		}
	}
	if h.placesFromTrack() {
		return []*runlog.Column{source, destination, distance}
	}
	return []*runlog.Column{distance}
}

func (h *History) runs() *table {
	stream := runlog.Stream{IsTable: true, RunBounds: []int{0}}
	var ends []int64
	for run, r := range h.log.Runs {
		end := r.End
		if from, to := h.steps.Source.GetRowRange(run); h.ends != nil && from < to {
			end = max(end, slices.Max(h.ends[from:to]))
		}
		stream.Times, ends, stream.RunBounds = append(stream.Times, r.Start), append(ends, end), append(stream.RunBounds, run+1)
	}
	stream.Columns = []*runlog.Column{h.times(h.names.start, &stream, stream.Times), h.times(h.names.end, &stream, ends)}
	if c := h.outcomes(); c != nil {
		stream.Columns = append(stream.Columns, c)
	}
	if h.track != nil {
		stream.Columns = append(stream.Columns, h.travels(&stream, ends)...)
	}
	if name := h.runColumn(); name != runlog.RunColumnName {
		ids := runlog.NewSteps(h.log, &stream).BuildRunColumn()
		ids.Name, stream.Columns = name, append(stream.Columns, ids)
	}
	return h.newTable(stream, ends, nil)
}

// recordsOf views the log at a stream's own records, each with the action that was then under way.
func (h *History) recordsOf(stream *runlog.Stream) *runlog.Steps {
	if stream == h.steps.Source {
		return h.steps
	}
	steps := runlog.NewSteps(h.log, stream)
	if h.steps.Action != nil {
		steps.Action = &runlog.Column{Name: h.steps.Action.Name, Kind: runlog.Category, Labels: h.steps.Action.Labels}
		steps.Action.SetValues(steps.SampleSignal(runlog.Signal{Column: h.steps.Action, Stream: h.steps.Source}, everyRow(steps.Len())))
	}
	return steps
}

// readings has a row for each record of a signal, so that no peak between two steps is lost. No name gives the steps.
func (h *History) readings(name string) (*table, error) {
	signal, ok := h.steps.LookupSignal(name)
	if name == "" || name == runlog.TimeColumnName && !ok {
		name, signal.Stream = "", h.steps.Source
	} else if !ok {
		return nil, fmt.Errorf("there is no signal %s; `debrief info --signals` lists them", name)
	}
	stream, ends := *signal.Stream, slices.Clone(signal.Stream.Times)
	for run := range h.log.Runs {
		if from, to := stream.GetRowRange(run); from < to {
			copy(ends[from:to], stream.Times[from+1:to]) // a reading holds until the next
		}
	}
	if action := h.recordsOf(signal.Stream).Action; action != nil && !slices.Contains(stream.Columns, action) {
		stream.Columns = append(slices.Clip(stream.Columns), action)
	}
	t := h.newTable(stream, ends, slices.DeleteFunc(slices.Clone(h.log.Streams), func(s *runlog.Stream) bool { return s == signal.Stream }))
	t.shown = slices.DeleteFunc([]string{runlog.TimeColumnName, name}, func(s string) bool { return s == "" })
	if i := slices.IndexFunc(stream.Columns, func(c *runlog.Column) bool { return c.Role == runlog.TimeRole }); i >= 0 && stream.IsTable {
		t.shown[0] = stream.Columns[i].Name
	}
	if h.steps.Action != nil && h.steps.Action.Name != name {
		t.shown = append(t.shown, h.steps.Action.Name)
	}
	return t, nil
}

// stretches has a row for each unbroken stretch of records at which a condition holds.
func (h *History) stretches(condition string) (*table, error) {
	e, err := expr.Parse(condition)
	if err != nil {
		return nil, err
	}
	steps := h.steps
	for _, name := range h.settings.Definitions.ListSignals(e) {
		if signal, ok := h.steps.LookupSignal(name); ok && len(signal.Stream.Times) > steps.Len() {
			steps = h.recordsOf(signal.Stream)
		}
	}
	holds, err := (&expr.Scope{Steps: steps, Definitions: h.settings.Definitions}).EvaluateCondition(e)
	if err != nil {
		return nil, err
	}
	marked := runlog.NewSteps(&runlog.Log{}, steps.Source)
	marked.Action = runlog.Column{Kind: runlog.Bool}.WithValues(slices.Repeat([]float64{runlog.Missing()}, steps.Len()))
	for step := range holds.True.EachSet() {
		marked.Action.Set(int(step), 1)
	}
	return h.spans(steps, marked.FindActionSpans), nil
}

// calendar gives the hour, weekday, date, week and month in which each row began, in the order of recall.CalendarFields.
func (h *History) calendar(times []int64) []*runlog.Column {
	columns := make([]*runlog.Column, len(query.CalendarFields))
	codes := make([]map[string]float64, len(columns))
	for i := range columns {
		columns[i], codes[i] = runlog.Column{Name: h.names.calendar[i], Kind: runlog.Category}.WithValues(make([]float64, len(times))), map[string]float64{}
	}
	columns[0].Kind = runlog.Number
	var from, to int64 // the stretch of one day, with no change of the clock, that the last row began in
	var hour float64   // on the clock at from
	today := make([]float64, len(columns))
	for row, t := range times {
		if t < from || t >= to {
			at := time.Unix(0, t).In(h.settings.Zone).Truncate(time.Second)
			from, to = at.UnixNano(), time.Date(at.Year(), at.Month(), at.Day()+1, 0, 0, 0, 0, at.Location()).UnixNano()
			if _, change := at.ZoneBounds(); !change.IsZero() && change.Year() <= at.Year()+1 {
				to = min(to, change.UnixNano())
			}
			hour = float64(at.Hour()*3600 + at.Minute()*60 + at.Second())
			monday := at.AddDate(0, 0, -int(at.Weekday()+6)%7)
			for i, label := range []string{1: at.Weekday().String(), at.Format(time.DateOnly), monday.Format(time.DateOnly), at.Format("2006-01")} {
				if _, seen := codes[i][label]; !seen && i > 0 {
					codes[i][label], columns[i].Labels = float64(len(codes[i])), append(columns[i].Labels, label)
				}
				today[i] = codes[i][label]
			}
		}
		today[0] = (hour + float64((t-from)/1e9)) / 3600
		for i, c := range columns {
			c.Set(row, today[i])
		}
	}
	return columns
}
