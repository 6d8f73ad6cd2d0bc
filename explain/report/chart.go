package report

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/aat/diagnosis"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/internal/plot"
	"github.com/debrief-workbench/debrief/internal/timeline"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A runChart is one run's timeline, downsampled to the page's resolution.
type runChart struct {
	answer.TimeRange
	title, unit   string
	lanes         []lane
	onset         *float64
	onsetLabel    string
	eventSections []section
	byteCount     int // approximate size in HTML
}

// A lane is one row of a chart: a curve if buckets is set, and otherwise spans.
type lane struct {
	name        string
	color       plot.Color
	spans       []answer.TimeRange
	hasInstants bool // the spans have zero length

	buckets      []plot.Bucket
	low, high    float64
	isStepwise   bool      // the values are integers, so each is held until the next
	typicalRange []float64 // the minimum and maximum in the typical run, or nil
	formatValue  func(float64) string
}

// maxTotalChartBytes limits the size of all charts, so that a report on any number of runs can be sent and opened.
var maxTotalChartBytes = 2_500_000

// buildCharts charts each cause's first run, then its second, and so on, until maxTotalChartBytes is exceeded. all removes that limit.
func (r *Report) buildCharts(ctx context.Context, timelines *timeline.Timelines, all bool) error {
	const batchSize, maxFineChartCount, fineBucketCount, coarseBucketCount = 32, 64, 320, 80
	var cases []answer.RunDiagnosis
	rank := map[int]int{}
	for _, cause := range r.listCauses() {
		for i, c := range cause.Runs {
			cases = append(cases, c)
			rank[c.RunIndex] = i
		}
	}
	r.charts = map[int]*runChart{}
	r.typicalRunIndex = r.findTypicalRun(rank)
	if r.typicalRunIndex >= 0 {
		cases = append(cases, answer.RunDiagnosis{RunIndex: r.typicalRunIndex})
	}
	slices.SortStableFunc(cases, func(a, b answer.RunDiagnosis) int { return rank[a.RunIndex] - rank[b.RunIndex] })
	totalBytes := 0
	for chunk := range slices.Chunk(cases, batchSize) {
		if totalBytes > maxTotalChartBytes && !all {
			break
		}
		bucketCount := fineBucketCount
		if len(r.charts) >= maxFineChartCount {
			bucketCount = coarseBucketCount
		}
		charts, errs := make([]*runChart, len(chunk)), make([]error, len(chunk))
		parallel.For(len(chunk), func(i int) { charts[i], errs[i] = r.buildChart(ctx, timelines, chunk[i], bucketCount) })
		if err := cmp.Or(ctx.Err(), cmp.Or(errs...)); err != nil {
			return err
		}
		for i, c := range chunk {
			r.charts[c.RunIndex] = charts[i]
			totalBytes += charts[i].byteCount
		}
	}
	return nil
}

// findTypicalRun returns the unexamined run of median duration among the successes, else among the unknown outcomes, else -1.
func (r *Report) findTypicalRun(examinedRanks map[int]int) int {
	for _, result := range []aat.Result{aat.Succeeded, aat.Unknown} {
		var candidates []int
		for runIndex, run := range r.Runs {
			if _, isExamined := examinedRanks[runIndex]; !isExamined && run.Result == string(result) && run.StepCount > 0 {
				candidates = append(candidates, runIndex)
			}
		}
		if candidates != nil {
			slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(r.Runs[a].Seconds, r.Runs[b].Seconds) })
			return candidates[len(candidates)/2]
		}
	}
	return -1
}

func (r *Report) buildChart(ctx context.Context, timelines *timeline.Timelines, c answer.RunDiagnosis, bucketCount int) (*runChart, error) {
	const maxSignalCount = 4
	run := timelines.BuildTimeline(c.RunIndex)
	chart := &runChart{TimeRange: run.TimeRange, title: "Timeline of run " + run.Run, unit: run.Unit, onset: c.Onset, onsetLabel: c.OnsetText, lanes: buildActionLanes(run)}
	for _, a := range run.Assumptions {
		chart.lanes = append(chart.lanes, lane{name: a.Text, color: plot.Failure, spans: a.Spans})
	}
	chart.lanes = slices.DeleteFunc(append(chart.lanes, buildEventLanes(run.Events)...), func(l lane) bool { return l.spans == nil })
	chart.eventSections = buildEventSections(run.Events)
	var signals []string
	for _, name := range r.listSignals(c) {
		if len(signals) == maxSignalCount || slices.Contains(signals, name) {
			continue
		}
		// A finding can name a topic or an array, which has no single series.
		series, err := timelines.ReadSeries(c.RunIndex, name)
		if err != nil || isActionSeries(series, run) || !chart.addCurve(series, plot.Foreground, bucketCount) {
			continue
		}
		signals = append(signals, series.Name)
		if r.typicalRunIndex >= 0 && r.typicalRunIndex != c.RunIndex {
			if series, err = timelines.ReadSeries(r.typicalRunIndex, series.Name); err != nil {
				return nil, err
			} else if low, high, ok := plot.FindValueRange(plot.Downsample(series.Times, series.Values, -math.MaxFloat64, math.MaxFloat64, 1)); ok {
				chart.lanes[len(chart.lanes)-1].typicalRange = []float64{low, high}
			}
		}
	}
	forecast, err := timelines.Forecast(ctx, c.RunIndex, bucketCount/3)
	if forecast != nil && chart.addCurve(forecast, plot.GetHue(0), bucketCount) {
		chart.lanes[len(chart.lanes)-1].low, chart.lanes[len(chart.lanes)-1].high = 0, 1
	}
	chart.byteCount = chart.estimateBytes()
	return chart, err
}

// isActionSeries reports whether s duplicates the action lanes.
func isActionSeries(s *answer.Series, run *answer.Timeline) bool {
	first := slices.IndexFunc(s.Values, numeric.IsFinite)
	return first >= 0 && run.ActionSpans != nil && s.FormatValue(s.Values[first]) == run.Actions[run.ActionSpans[0].ActionIndex]
}

// listSignals returns the primary signal of each finding or, if there are none, the default signals.
func (r *Report) listSignals(c answer.RunDiagnosis) (names []string) {
	for _, f := range c.Findings {
		if len(f.Signals) == 0 {
			continue
		} else if f.Kind == string(diagnosis.Impact) {
			names = slices.Insert(names, min(len(names), 2), f.Signals[0])
		} else {
			names = append(names, f.Signals[0])
		}
	}
	// Plotting a concept evaluates it over all logs, which is too slow to repeat for many runs.
	const maxDefaultSignalRunCount = 50
	if names == nil && (c.RunIndex == r.typicalRunIndex || len(r.Runs) <= maxDefaultSignalRunCount) {
		return r.defaultSignals
	}
	return names
}

// listDefaultSignals returns the names that the rules test or, without rules, the first table's non-constant numeric columns.
func (r *Report) listDefaultSignals(log *runlog.Log) (names []string) {
	for i := 0; r.Policy != nil && i < len(r.Policy.Rules); i++ {
		if e := r.Policy.Rules[i].Expr; e != nil {
			names = append(names, e.Names()...)
		}
	}
	for i := 0; names == nil && i < len(log.Streams); i++ {
		for _, c := range log.Streams[i].Columns {
			if !log.Streams[i].IsTable || c.Role != runlog.SignalRole || c.Kind != runlog.Number {
				continue
			} else if extent := c.ComputeExtent(); extent.Min < extent.Max {
				names = append(names, c.Name)
			}
		}
	}
	return names
}

func (c *runChart) estimateBytes() int {
	const markupBytesPerCell = 10
	size := len(c.renderSVG().RenderInline())
	for _, s := range c.eventSections {
		for _, entry := range slices.Concat(s.Table.Rows...) {
			size += len(entry.Text) + markupBytesPerCell
		}
	}
	return size
}

func (c *runChart) addCurve(s *answer.Series, color plot.Color, bucketCount int) (ok bool) {
	l := lane{name: s.Name, color: color, buckets: plot.Downsample(s.Times, s.Values, c.From, c.To, bucketCount)}
	l.low, l.high, ok = plot.FindValueRange(l.buckets)
	if !ok {
		return false
	}
	l.isStepwise = !slices.ContainsFunc(s.Values, func(v float64) bool { return v > math.Floor(v) })
	l.formatValue = func(v float64) string {
		if text := s.FormatValue(v); len(text) < 6 || text != words.FormatRounded(v, 17) {
			return text
		}
		return words.FormatRounded(v, 4)
	}
	c.lanes = append(c.lanes, l)
	return true
}

// buildActionLanes gives each action a lane, so that color is not needed. Beyond maxLaneCount, the shortest actions share one.
func buildActionLanes(run *answer.Timeline) (lanes []lane) {
	const maxLaneCount = 12
	spans, durations := map[int][]answer.TimeRange{}, map[int]float64{}
	var actions []int
	for _, band := range run.ActionSpans {
		if spans[band.ActionIndex] == nil {
			actions = append(actions, band.ActionIndex)
		}
		spans[band.ActionIndex] = append(spans[band.ActionIndex], band.TimeRange)
		durations[band.ActionIndex] = durations[band.ActionIndex] + band.To - band.From
	}
	otherActions := lane{name: words.FormatCount(len(actions)-maxLaneCount+1, "other action"), color: plot.Muted}
	if len(actions) > maxLaneCount {
		slices.SortStableFunc(actions, func(a, b int) int { return cmp.Compare(durations[b], durations[a]) })
		actions = actions[:maxLaneCount-1]
	}
	for _, band := range run.ActionSpans {
		if !slices.Contains(actions, band.ActionIndex) {
			otherActions.spans = append(otherActions.spans, band.TimeRange)
		}
	}
	slices.Sort(actions)
	for _, action := range actions {
		lanes = append(lanes, lane{name: run.Actions[action], color: plot.GetHue(action), spans: spans[action]})
	}
	return append(lanes, otherActions)
}

func isWarningOrError(e answer.Event) bool {
	return slices.Contains([]string{"warning", "error", "fatal"}, e.Level)
}

func compareEventTimes(a, b answer.Event) int { return cmp.Compare(a.At, b.At) }

func buildEventLanes(events []answer.Event) []lane {
	severe := lane{name: "warnings and errors", color: plot.Failure, hasInstants: true}
	other := lane{name: "log lines", color: plot.Muted, hasInstants: true}
	for _, e := range slices.SortedStableFunc(slices.Values(events), compareEventTimes) {
		l := &other
		if isWarningOrError(e) {
			l = &severe
		}
		l.spans = append(l.spans, answer.TimeRange{From: e.At, To: e.At})
	}
	return []lane{severe, other}
}

// buildEventSections returns at most one section, with the first event of each distinct text. Warnings and errors take precedence.
func buildEventSections(events []answer.Event) []section {
	const maxRowCount, maxExpandedRowCount, maxTextPixels = 30, 8, 2000
	var selected []answer.Event
	for _, isSevere := range []bool{true, false} {
		for _, e := range events {
			if len(selected) < maxRowCount && isWarningOrError(e) == isSevere && !slices.ContainsFunc(selected, func(other answer.Event) bool { return other.Text == e.Text }) {
				selected = append(selected, e)
			}
		}
	}
	if selected == nil {
		return nil
	}
	s := section{Heading: "Log lines", Subtitle: words.FormatInt(len(events)), IsCollapsible: true, IsCollapsed: len(selected) > maxExpandedRowCount, Table: &table{Header: []string{"At", "Level", "Text"}}}
	if len(selected) < len(events) {
		s.Subtitle = words.FormatInt(len(selected)) + " of " + s.Subtitle + "; debrief info --events lists all"
	}
	for _, e := range slices.SortedStableFunc(slices.Values(selected), compareEventTimes) {
		s.Table.Rows = append(s.Table.Rows, []cell{{Text: runlog.FormatNumber(math.Round(e.At*1e3) / 1e3)}, {Text: e.Level, IsAlert: isWarningOrError(e)}, {Text: plot.TruncateText(e.Text, maxTextPixels)}})
	}
	return []section{s}
}
