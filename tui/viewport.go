package tui

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/timeline"
	"github.com/debrief-workbench/debrief/internal/words"
)

// A viewport is the cursor, the visible interval and the plotted signals, which all screens share.
type viewport struct {
	models *models
	prompt *prompt
	cursor timeline.Cursor
	plots  plotState

	from, span       float64 // the visible interval; span 0 means the full run
	lastColumnCount  int     // of the chart in the last frame
	needsFindingSeek bool    // move to the first finding when the diagnosis arrives, unless the cursor moves first
}

func (v *viewport) getRun() answer.RunSummary { return v.models.Runs[v.cursor.Run] }

func (v *viewport) loadFindings() []answer.Finding { return v.models.loadFindings(v.cursor.Run) }

// scrollToCursor clamps the cursor to the run, scrolls the window to contain it, and returns the visible interval.
func (v *viewport) scrollToCursor(runTimeline *answer.Timeline) answer.TimeRange {
	extent := v.models.GetTimeRange(v.cursor.Run) // the run may have grown since runTimeline was computed
	v.cursor.At = max(extent.From, min(extent.To, v.cursor.At))
	if v.span == 0 || v.span >= runTimeline.To-runTimeline.From {
		return runTimeline.TimeRange
	}
	if v.cursor.At < v.from || v.cursor.At > v.from+v.span {
		v.from = v.cursor.At - v.span/2
	}
	v.from = max(runTimeline.From, min(runTimeline.To-v.span, v.from))
	return answer.TimeRange{From: v.from, To: min(runTimeline.To, math.Nextafter(v.from+v.span, math.Inf(1)))}
}

func (v *viewport) moveTo(c timeline.Cursor) { v.cursor, v.needsFindingSeek = c, false }

func (v *viewport) moveToTime(t float64) { v.moveTo(timeline.Cursor{Run: v.cursor.Run, At: t}) }

func (v *viewport) selectRun(run int) {
	v.cursor = timeline.Cursor{Run: run, At: v.models.GetTimeRange(run).From}
	v.span, v.needsFindingSeek = 0, true
	v.plots.setFocus(nil)
}

// syncTimeline returns the run's timeline, or nil while it is pending, and updates the cursor and window for it.
func (v *viewport) syncTimeline() *answer.Timeline {
	runTimeline := v.models.loadTimeline(v.cursor.Run)
	if runTimeline != nil {
		if findings := v.loadFindings(); v.needsFindingSeek && len(findings) > 0 && !findings[0].IsWeak {
			v.moveToTime(findings[0].Onset)
		}
		v.scrollToCursor(runTimeline)
	}
	return runTimeline
}

// findLastIndex returns the index of the last of items whose time is at most t, or -1. The items are sorted by time.
func findLastIndex[T any](items []T, getTime func(T) float64, t float64) int {
	return sort.Search(len(items), func(i int) bool { return getTime(items[i]) > t }) - 1
}

func getTime(t float64) float64                { return t }
func getStart(s answer.TimeRange) float64      { return s.From }
func getBandStart(b answer.ActionSpan) float64 { return b.From }
func getEventTime(e answer.Event) float64      { return e.At }

// findBand returns the action band that contains t, or nil. A band's end belongs to the step there, except at the end of the run.
func findBand(runTimeline *answer.Timeline, t float64) *answer.ActionSpan {
	bands := runTimeline.ActionSpans
	i := findLastIndex(bands, getBandStart, t)
	if i < 0 || t > bands[i].To || t == bands[i].To && t < runTimeline.To && runTimeline.Times[findLastIndex(runTimeline.Times, getTime, t)] == t {
		return nil
	}
	return &bands[i]
}

// A timeSequence returns its nearest time after t (sign 1) or before t (sign -1), or an infinity of that sign if it has none.
type timeSequence func(t float64, sign int) float64

func newTimeSequence[T any](items []T, getTime func(T) float64) timeSequence {
	return func(t float64, sign int) float64 {
		i := sort.Search(len(items), func(i int) bool { return getTime(items[i]) > t || sign < 0 && getTime(items[i]) == t }) + min(0, sign)
		if i < 0 || i == len(items) {
			return math.Inf(sign)
		}
		return getTime(items[i])
	}
}

func findAdjacentTime(sequences []timeSequence, t float64, sign int) float64 {
	nearest := math.Inf(sign)
	for _, findNext := range sequences {
		if next := findNext(t, sign); cmp.Compare(nearest, next) == sign {
			nearest = next
		}
	}
	return nearest
}

// listSampleTimes returns the valid cursor positions: the steps, and the samples of the plotted series.
func (v *viewport) listSampleTimes(runTimeline *answer.Timeline) []timeSequence {
	sequences := []timeSequence{newTimeSequence(runTimeline.Times, getTime)}
	for _, series := range v.plots.visibleSeries {
		sequences = append(sequences, newTimeSequence(series.Times, getTime))
	}
	return sequences
}

func (v *viewport) snapToSample(runTimeline *answer.Timeline, t float64) float64 {
	samples := v.listSampleTimes(runTimeline)
	before, after := findAdjacentTime(samples, math.Nextafter(t, math.Inf(1)), -1), findAdjacentTime(samples, t, 1)
	if after-t < t-before {
		return after
	} else if !math.IsInf(before, 0) {
		return before
	}
	return t
}

// moveByColumns moves by at least one sample.
func (v *viewport) moveByColumns(runTimeline *answer.Timeline, columnCount int) {
	view := v.scrollToCursor(runTimeline)
	t := v.snapToSample(runTimeline, v.cursor.At+float64(columnCount)*(view.To-view.From)/float64(max(1, v.lastColumnCount)))
	if (t-v.cursor.At)*float64(columnCount) > 0 {
		v.moveToTime(t)
	} else {
		v.jump(cmp.Compare(columnCount, 0), "", v.listSampleTimes(runTimeline)...)
	}
}

func (v *viewport) jump(sign int, noun string, sequences ...timeSequence) {
	if t := findAdjacentTime(sequences, v.cursor.At, sign); !math.IsInf(t, 0) {
		v.moveToTime(t)
	} else if noun != "" {
		v.prompt.notice = fmt.Sprintf("There is no %s %s in this run.", []string{"earlier", "later"}[max(0, sign)], noun)
	}
}

// zoom keeps the cursor in its column. It stops zooming in when fewer than minSampleCount samples are visible.
func (v *viewport) zoom(runTimeline *answer.Timeline, sign int) {
	const minSampleCount = 8
	view, samples := v.scrollToCursor(runTimeline), v.listSampleTimes(runTimeline)
	t := view.From
	for range minSampleCount {
		t = findAdjacentTime(samples, t, 1)
	}
	if sign > 0 && t > view.To {
		return
	}
	scale := math.Exp2(float64(-sign))
	v.from, v.span = v.cursor.At-(v.cursor.At-view.From)*scale, (view.To-view.From)*scale
	if v.span >= (runTimeline.To-runTimeline.From)*0.99 {
		v.span = 0
	}
}

// zoomToSteps zooms in if the full run is visible and has too many steps to distinguish.
func (v *viewport) zoomToSteps() {
	const stepsPerColumn = 2
	if run, extent := v.getRun(), v.models.GetTimeRange(v.cursor.Run); v.span == 0 && run.StepCount > 2*stepsPerColumn*v.lastColumnCount {
		v.span = (extent.To - extent.From) * float64(stepsPerColumn*v.lastColumnCount) / float64(run.StepCount)
		v.from = v.cursor.At - v.span/2
	}
}

// listAnomalyTimes returns the onsets of violations and findings, and the times of logged warnings and errors.
func (v *viewport) listAnomalyTimes(runTimeline *answer.Timeline) (sequences []timeSequence) {
	for _, a := range runTimeline.Assumptions {
		sequences = append(sequences, newTimeSequence(a.Spans, getStart))
	}
	var times []float64
	for _, f := range v.loadFindings() {
		times = append(times, f.Onset)
	}
	for _, e := range runTimeline.Events {
		if getSeverity(e) >= severityWarning {
			times = append(times, e.At)
		}
	}
	slices.Sort(times)
	return append(sequences, newTimeSequence(times, getTime))
}

func (v *viewport) listCursorBindings() []binding {
	runTimeline := v.models.loadTimeline(v.cursor.Run)
	withSign := func(move func(sign int)) func(int) {
		return func(keyIndex int) {
			if runTimeline != nil {
				move(getKeySign(keyIndex))
			}
		}
	}
	return []binding{
		{keys: "← →", hint: "move", help: "move the cursor by a column", handle: withSign(func(sign int) { v.moveByColumns(runTimeline, sign) })},
		{keys: "Shift-← Shift-→", help: "by ten columns", handle: withSign(func(sign int) { v.moveByColumns(runTimeline, 10*sign) })},
		{keys: ", .", help: "by one step", handle: withSign(func(sign int) { v.jump(sign, "step", newTimeSequence(runTimeline.Times, getTime)) })},
		{keys: "N n", hint: "change", help: "to the last change of action, or the next", handle: withSign(func(sign int) {
			bands := runTimeline.ActionSpans
			ends := newTimeSequence(bands[:max(0, len(bands)-1)], func(b answer.ActionSpan) float64 { return b.To }) // a gap may follow a band
			v.jump(sign, "change of action", newTimeSequence(bands, getBandStart), ends)
		})},
		{keys: "V v", hint: "violation", help: "to the last broken assumption, finding or warning, or the next", handle: withSign(func(sign int) {
			v.jump(sign, "broken assumption, finding or warning", v.listAnomalyTimes(runTimeline)...)
			findings := v.loadFindings()
			if i := slices.IndexFunc(findings, func(f answer.Finding) bool { return f.Onset == v.cursor.At }); i >= 0 {
				v.plots.setFocus(v.models.ListFindingSignals(findings[i]))
			}
		})},
		{keys: "Home End", help: "to the run's start, or its end; there it follows a log that grows", handle: withSign(func(sign int) {
			v.moveToTime([]float64{runTimeline.From, runTimeline.To}[max(0, sign)])
		})},
		{keys: "g", help: "go to a time", handle: func(int) { v.promptForTime() }},
		{keys: "- +", hint: "zoom", help: "zoom out, or in", handle: withSign(func(sign int) { v.zoom(runTimeline, sign) })},
		{keys: "0", help: "show the whole run", handle: func(int) { v.span = 0 }},
	}
}

func (v *viewport) promptForTime() {
	v.prompt.open(promptRequest{label: "Go to:", placeholder: "a time as answers show it, or a time of day", onSubmit: func(text string) {
		if c, err := v.models.ParseCursor(v.getRun().Run, text); err != nil {
			v.prompt.showError(errors.New(strings.ReplaceAll(err.Error(), "--at ", "")))
		} else {
			v.moveTo(c)
		}
	}})
}

// listEvidenceBindings returns the keys that cycle through the evidence and the exceptions of reply, which may be nil.
func (v *viewport) listEvidenceBindings(reply *timeline.AnswerEvidence) []binding {
	bind := func(keys, noun, help string, occurrences []timeline.Cursor) binding {
		return binding{keys: keys, hint: noun, help: help, isDisabled: len(occurrences) == 0, handle: func(keyIndex int) {
			i, isAtOccurrence := slices.BinarySearchFunc(occurrences, v.cursor, timeline.Cursor.Compare)
			if keyIndex == 0 || isAtOccurrence {
				i += getKeySign(keyIndex)
			}
			i = (i + len(occurrences)) % len(occurrences)
			if occurrences[i].Run < len(v.models.Runs) {
				v.moveTo(occurrences[i])
				v.zoomToSteps()
				v.prompt.notice = fmt.Sprintf("Occasion %s of %s among the %s; %s goes on, w asks why.", words.FormatInt(i+1), words.FormatInt(len(occurrences)), noun, keys[2:])
			}
		}}
	}
	notices := []string{"That answer has no steps to go through.", "I know of no exceptions to that."}
	if reply == nil {
		reply = &timeline.AnswerEvidence{}
		notices = slices.Repeat([]string{"Ask a question first."}, 2)
	}
	return []binding{
		bind("E e", "evidence", "to the last occasion that bears the answer out, or the next", reply.Evidence),
		bind("X x", "exceptions", "to the last that goes against it, or the next", reply.Exceptions),
		{keys: "E e X x", handle: func(keyIndex int) { v.prompt.notice = notices[keyIndex/2] }},
	}
}
