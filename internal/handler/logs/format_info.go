package logs

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/policy"
	"github.com/debrief-workbench/debrief/runlog"
)

// logContents is the input of describeLog.
type logContents struct {
	log       *runlog.Log
	source    *runlog.Stream // of the steps
	actions   []policy.ActionStats
	actionErr error // why no action was found
	Details
}

// Details selects the lists that are added to the summary.
type Details struct {
	IncludeSignals, IncludeEvents, IncludeParameters bool
}

func (f formatter) describeLog(c logContents) *answer.Info {
	info := &answer.Info{RunCount: len(c.log.Runs), StepCount: len(c.source.Times), Warnings: append([]string{}, c.log.Warnings...), Streams: []answer.Stream{}}
	for _, stream := range c.log.Streams {
		entry := answer.Stream{Name: stream.Name, Type: stream.Type, MessageCount: len(stream.Times), UndecodedReason: stream.UndecodedReason}
		if c.IncludeSignals {
			entry.Signals = convertSignals(stream)
		}
		info.Streams = append(info.Streams, entry)
	}
	b := &info.Blocks
	f.addRunSummary(b, c)
	if c.actionErr != nil {
		b.Add(answer.RoleSentence, "Actions: "+c.actionErr.Error())
	} else {
		info.Action = f.Spec.Signal
		var counts []string
		for _, usage := range slices.SortedStableFunc(slices.Values(c.actions), func(a, b policy.ActionStats) int { return b.StepCount - a.StepCount }) {
			counts = append(counts, phrase.FormatLabel(usage.Action)+" "+words.FormatInt(usage.StepCount))
		}
		b.Add(answer.RoleSentence, strings.TrimSuffix("Actions, from "+f.Spec.Signal+": "+words.FormatTruncatedList(counts, 12), ": "))
		if note := f.DescribeActionSource(); note != "" {
			b.Add(answer.RoleNote, note)
		}
	}
	if c.IncludeEvents {
		f.addEvents(info, c.log)
	}
	if c.IncludeParameters {
		f.addParameters(info, c.log)
	}
	if (c.IncludeEvents || c.IncludeParameters) && !c.IncludeSignals {
		return info
	}
	if len(c.log.Streams) == 1 && c.source.IsTable {
		f.addColumnSummary(b, c)
	} else if len(c.log.Streams) > 0 {
		f.addTopicTable(b, c.log)
	}
	if c.IncludeSignals {
		f.addSignalTable(b, info.Streams)
	}
	return info
}

func (f formatter) addRunSummary(b *answer.Blocks, c logContents) {
	var ids []string
	seconds, lineCount, commandCount := 0.0, 0, 0
	for _, r := range c.log.Runs {
		ids, seconds = append(ids, r.ID), seconds+float64(r.End-r.Start)/1e9
		for _, e := range r.Events {
			if e.Kind == runlog.Command {
				commandCount++
			} else {
				lineCount++
			}
		}
	}
	first := c.log.Runs[0]
	text := fmt.Sprintf("%s (%s), %s", words.FormatCount(len(ids), "run"), words.FormatTruncatedList(ids, 4), words.FormatCount(len(c.source.Times), "step"))
	if first.Clock.Kind != runlog.RowNumber {
		text += ", " + words.FormatRounded(seconds, max(3, int(math.Log10(seconds+1))+1)) + " s"
	}
	if first.Clock.Kind == runlog.Epoch && first.Start != 0 {
		text += " from " + time.Unix(0, first.Start).In(cmp.Or(f.Session.Options.Zone, time.UTC)).Format("2006-01-02 15:04:05 MST")
	}
	b.Add(answer.RoleSentence, text)
	var extras []string
	for _, item := range []struct {
		count int
		noun  string
	}{{lineCount, "log line"}, {commandCount, "command"}, {len(first.Params), "parameter"}} {
		if item.count > 0 {
			extras = append(extras, words.FormatCount(item.count, item.noun))
		}
	}
	for _, a := range first.Attributes {
		if len(ids) == 1 && (a.Name == "hardware" || a.Name == "software") {
			extras = append(extras, a.Name+" "+a.Value)
		}
	}
	if extras != nil {
		b.Add(answer.RoleNote, strings.Join(extras, ", "))
	}
}

func (f formatter) addColumnSummary(b *answer.Blocks, c logContents) {
	var times []string
	names := map[runlog.Kind][]string{}
	for _, column := range c.source.Columns {
		array, index, isElement := runlog.SplitIndex(column.Name)
		switch listed := names[column.Kind]; {
		case column.Role == runlog.TimeRole:
			times = append(times, column.Name)
		case column.Role == runlog.RunRole || column.Name == f.Spec.Signal:
		case isElement && index > 0 && len(listed) > 0 && strings.HasPrefix(listed[len(listed)-1], array+"["):
			listed[len(listed)-1] = fmt.Sprintf("%s[0:%d]", array, index+1)
		default:
			names[column.Kind] = append(listed, column.Name)
		}
	}
	b.Add(answer.RoleSentence, "Time: "+cmp.Or(words.FormatTruncatedList(times, 3), "the row number"))
	for kind, title := range []string{runlog.Number: "Numbers", runlog.Bool: "Booleans", runlog.Category: "Categories", runlog.Text: "Text", runlog.Date: "Dates"} {
		if listed := names[runlog.Kind(kind)]; listed != nil && !c.IncludeSignals {
			b.Add(answer.RoleSentence, title+": "+words.FormatTruncatedList(listed, 16))
		}
	}
}

func (f formatter) addTopicTable(b *answer.Blocks, log *runlog.Log) {
	rows := [][]string{{"topic", "type", "messages", "rate", ""}}
	var emptyTopics []string
	for _, stream := range slices.SortedStableFunc(slices.Values(log.Streams), func(a, b *runlog.Stream) int { return strings.Compare(a.Name, b.Name) }) {
		if len(stream.Times) == 0 {
			emptyTopics = append(emptyTopics, stream.Name)
			continue
		}
		var gapCount int
		var seconds float64
		note, rate := "", ""
		for run := range log.Runs {
			from, to := stream.GetRowRange(run)
			if to-from > 1 {
				gapCount, seconds = gapCount+to-from-1, seconds+float64(stream.Times[to-1]-stream.Times[from])/1e9
			}
			if r := &log.Runs[run]; to > from && r.End-stream.Times[to-1] > max(int64(stream.ComputeStaleTimeout(run)), int64(2*time.Second)) {
				note = "stops at " + phrase.FormatInstant(r, stream.Times[to-1]) + phrase.Choose(len(log.Runs) > 1, " in run "+r.ID, "")
			}
		}
		if gapCount > 1 && seconds > 0 {
			rate = words.FormatRounded(float64(gapCount)/seconds, 2) + " Hz"
		}
		if stream.UndecodedReason != "" {
			note = "not decoded"
		}
		rows = append(rows, []string{stream.Name, stream.Type, words.FormatInt(len(stream.Times)), rate, note})
	}
	if !slices.ContainsFunc(log.Streams, func(f *runlog.Stream) bool { return f.Type != "" && !strings.HasPrefix(f.Name, f.Type) }) {
		for i := range rows {
			rows[i] = slices.Delete(rows[i], 1, 2)
		}
	}
	if len(rows) > 1 {
		b.AddTable(rows)
	}
	if emptyTopics != nil {
		b.Add(answer.RoleSentence, "No messages: "+words.FormatTruncatedList(emptyTopics, 12))
	}
}

func convertSignals(stream *runlog.Stream) []answer.Signal {
	signals := []answer.Signal{}
	for _, c := range stream.Columns {
		if c.IsDerived {
			continue
		}
		extent := c.ComputeExtent()
		signal := answer.Signal{Name: c.Name, Field: c.Field, Kind: c.Kind.String(), Count: extent.Count}
		if extent.Min <= extent.Max && !c.Kind.HasLabels() {
			signal.Min, signal.Max = &extent.Min, &extent.Max
		}
		signals = append(signals, signal)
	}
	return signals
}

func (f formatter) addSignalTable(b *answer.Blocks, streams []answer.Stream) {
	rows := [][]string{{"signal", "kind", "values", "min", "max"}}
	for _, stream := range streams {
		for _, signal := range stream.Signals {
			row := []string{signal.Name, signal.Kind, words.FormatInt(signal.Count), "", ""}
			for i, x := range []*float64{signal.Min, signal.Max} {
				if x != nil && signal.Kind == runlog.Date.String() {
					row[3+i] = (&runlog.Column{Kind: runlog.Date}).Format(*x)
				} else if x != nil {
					row[3+i] = words.FormatRounded(*x, max(6, int(math.Log10(math.Min(1e16, math.Abs(*x)+1)))+1))
				}
			}
			rows = append(rows, row)
		}
	}
	b.Add(answer.RoleSentence, "")
	b.AddTable(rows)
}

func (f formatter) addEvents(info *answer.Info, log *runlog.Log) {
	info.Events = []answer.Event{}
	rows := [][]string{{"run", "time", "level", "source", "text"}}
	for _, run := range log.Runs {
		for _, e := range run.Events {
			e.Level = phrase.Choose(e.Kind == runlog.Command, "command", e.Level)
			info.Events = append(info.Events, answer.Event{Run: run.ID, At: run.ToDisplayTime(e.Time), Level: e.Level, Source: e.Source, Text: e.Text})
			rows = append(rows, []string{run.ID, phrase.FormatInstant(&run, e.Time), e.Level, e.Source, e.Text})
		}
	}
	addRunTable(&info.Blocks, log, rows, "No log lines or commands.")
}

func (f formatter) addParameters(info *answer.Info, log *runlog.Log) {
	info.Parameters = []answer.Parameter{}
	rows := [][]string{{"run", "parameter", "value", "changed at"}}
	for _, run := range log.Runs {
		for _, p := range run.Params {
			parameter, changeTime := answer.Parameter{Run: run.ID, Name: p.Name, Value: p.Value}, ""
			if p.IsChanged {
				parameter.ChangeTime, changeTime = new(run.ToDisplayTime(p.Time)), phrase.FormatInstant(&run, p.Time)
			}
			info.Parameters = append(info.Parameters, parameter)
			rows = append(rows, []string{run.ID, p.Name, p.Value, changeTime})
		}
	}
	addRunTable(&info.Blocks, log, rows, "No parameters.")
}

// addRunTable adds rows as a table. It omits the first column, the run, if log has only one.
func addRunTable(b *answer.Blocks, log *runlog.Log, rows [][]string, emptyText string) {
	if len(rows) == 1 {
		b.Add(answer.RoleSentence, emptyText)
		return
	}
	for i := 0; i < len(rows) && len(log.Runs) == 1; i++ {
		rows[i] = rows[i][1:]
	}
	b.AddTable(rows)
}
