package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/plot"
	"github.com/debrief-workbench/debrief/runlog"
)

// plotState is the selection of plotted signals, with the caches for drawing the chart.
type plotState struct {
	pinned  []string               // selected by the user; plotted first
	focused []answer.PlottedSignal // by the last answer or finding
	offset  int

	caches        map[string]*asyncValue[*indexedSeries]
	visibleSeries []*answer.Series // in the last frame
	laneData      memo[laneData]
	runActions    memo[[]int]
	legend        memo[legend]
}

func (p *plotState) setFocus(signals []answer.PlottedSignal) { p.focused, p.offset = signals, 0 }

type indexedSeries struct {
	*answer.Series
	plot.Downsampler
	buckets memo[[]plot.Bucket]
}

// rankSignals orders the plots: selected, the findings' signals, the policy's, then varying ones up to minCount.
func (v *viewport) rankSignals(selected ...answer.PlottedSignal) (ranked []answer.PlottedSignal) {
	const maxCount, minCount = 24, 4
	add := func(signals ...answer.PlottedSignal) {
		for _, g := range signals {
			if i := slices.IndexFunc(ranked, func(other answer.PlottedSignal) bool { return other.Source == g.Source }); i < 0 {
				ranked = append(ranked, g)
			} else if ranked[i].Thresholds == nil {
				ranked[i] = g
			}
		}
	}
	add(selected...)
	for i, f := range v.loadFindings() {
		if signals := v.models.ListFindingSignals(f); i == 0 {
			add(signals...)
		} else if len(signals) > 0 {
			add(signals[0])
		}
	}
	policy, err := v.models.loadPolicy()
	if err == nil {
		add(policy.PlottedSignals...)
	}
	for _, s := range v.models.loadSignals() {
		if s.IsContinuous && len(ranked) < minCount && err != errPending {
			add(answer.PlottedSignal{Source: s.Name})
		}
	}
	return ranked[:min(len(ranked), maxCount)]
}

func (p *plotState) listSelectedSignals() (selected []answer.PlottedSignal) {
	for _, source := range p.pinned {
		selected = append(selected, answer.PlottedSignal{Source: source})
	}
	return append(selected, p.focused...)
}

// drawPlots returns the height used.
func (c chart) drawPlots(a area, signals []answer.PlottedSignal) (usedHeight int) {
	const minHeight, maxHeight, maxCacheCount = 3, 9, 48
	p := &c.plots
	count := min(len(signals), a.height/minHeight, max(2, a.height/5))
	p.offset = max(0, min(p.offset, len(signals)-count))
	if p.caches == nil || len(p.caches) > maxCacheCount {
		p.caches = map[string]*asyncValue[*indexedSeries]{}
	}
	for i, signal := range signals[p.offset : p.offset+count] {
		p.caches[signal.Source] = cmp.Or(p.caches[signal.Source], &asyncValue[*indexedSeries]{})
		rows := a.cutTop(min(maxHeight, a.height/(count-i)))
		c.drawPlot(rows, signal, p.caches[signal.Source])
		if i == 0 && count < len(signals) {
			rows.drawTextRight(0, fmt.Sprintf(" ↑↓ %d of %d", p.offset+1, len(signals)), dimStyle)
		}
		usedHeight += rows.height
	}
	return usedHeight
}

func (c chart) drawPlot(rows area, signal answer.PlottedSignal, cache *asyncValue[*indexedSeries]) {
	run, title := c.cursor.Run, rows.cutTop(1)
	indexed, err := cache.load(c.models, cacheKey{c.getRun().Run}, "plotting", func(_ context.Context, s *source) (*indexedSeries, error) {
		series, err := s.ReadSeries(run, signal.Source)
		if err != nil {
			return nil, err
		}
		return &indexedSeries{Series: series, Downsampler: plot.NewDownsampler(series.Times, series.Values)}, nil
	})
	x := title.drawText(c.gutterWidth, 0, fitText(signal.Source, c.columnCount*3/5), rows.theme.accent.Bold(true))
	if err != nil {
		c.cropBody(rows).drawText(0, 0, formatError(err)[0].Text, dimStyle)
		return
	}
	series := indexed.Series
	c.plots.visibleSeries = append(c.plots.visibleSeries, series)
	x = title.drawText(x+1, 0, strings.TrimSpace(formatValue(series, getValueAt(series, c.cursor.At), 5)+" "+series.Unit), boldStyle)
	for _, threshold := range signal.Thresholds {
		x = title.drawText(x+2, 0, "┄ "+runlog.FormatNumber(threshold), rows.theme.warning)
	}
	buckets := indexed.buckets.get(cacheKey{c.timeAxis}, func() []plot.Bucket { return indexed.downsample(c.timeAxis) })
	low, high, hasValues := plot.FindValueRange(buckets)
	if !hasValues {
		c.cropBody(rows).drawText(0, 0, "no finite values here", dimStyle)
		return
	}
	low, high = widenRange(low, high, signal.Thresholds)
	canvas, body, gutter := plot.NewCanvas(c.columnCount, rows.height), c.cropBody(rows), rows.crop(0, 0, c.gutterWidth, rows.height)
	canvas.DrawSeries(buckets, low, high)
	thresholdCanvas, isLabeled := plot.NewCanvas(1, rows.height), map[int]bool{}
	drawLabel := func(v float64, style tcell.Style) {
		if y := canvas.MapY(v, low, high) / plot.DotsPerCellY; !isLabeled[y] && low <= v && v <= high {
			gutter.drawTextRight(y, formatValue(series, v, 3), style)
			isLabeled[y] = true
		}
	}
	drawLabel(high, dimStyle)
	drawLabel(low, dimStyle)
	for _, threshold := range signal.Thresholds {
		drawLabel(threshold, rows.theme.warning)
		thresholdCanvas.SetDot(0, canvas.MapY(threshold, low, high))
	}
	for y := range rows.height {
		for x := range c.columnCount {
			if glyph := canvas.GetCell(x, y); glyph != ' ' {
				body.setCell(x, y, glyph, rows.theme.accent)
			} else if thresholdGlyph := thresholdCanvas.GetCell(0, y); thresholdGlyph != ' ' && x != c.findColumn(c.cursor.At) {
				body.setCell(x, y, thresholdGlyph, rows.theme.warning)
			}
		}
	}
	c.drawCursor(rows)
}

// widenRange extends [low, high] to the thresholds, except those so distant that the curve would be flattened.
func widenRange(low, high float64, thresholds []float64) (float64, float64) {
	const maxRangeMultiple = 8
	from, to := low, high
	for _, t := range thresholds {
		if maxDistance := maxRangeMultiple * (high - low); maxDistance == 0 || t >= low-maxDistance && t <= high+maxDistance {
			from, to = min(from, t), max(to, t)
		}
	}
	return from, to
}

// downsample fills an empty first or last bucket with the value held at that edge of the window.
func (s *indexedSeries) downsample(axis timeAxis) []plot.Bucket {
	buckets := s.Downsample(axis.From, axis.To, axis.columnCount*plot.DotsPerCellX)
	for i, at := range map[int]float64{0: axis.From, len(buckets) - 1: axis.To} {
		if v := getValueAt(s.Series, at); buckets[i].Count == 0 && numeric.IsFinite(v) {
			buckets[i] = plot.Bucket{Count: 1, First: v, Min: v, Max: v, Last: v}
		}
	}
	return buckets
}

func getValueAt(s *answer.Series, t float64) float64 {
	if i := findLastIndex(s.Times, getTime, t); i >= 0 {
		return s.Values[i]
	}
	return runlog.Missing()
}
