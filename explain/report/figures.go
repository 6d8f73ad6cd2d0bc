package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/plot"
	"github.com/debrief-workbench/debrief/internal/words"
)

const (
	figureWidth     = 880
	maxLabelWidth   = 250
	rightMargin     = 62
	textColumnCount = 60
)

func (l lane) getHeight() float64 {
	if l.buckets != nil {
		return 54
	}
	return 16
}

func (c *runChart) renderSVG() *plot.SVG {
	const top, rulerHeight = 18, 26
	height, labelWidth := float64(top), 150.0
	for _, l := range c.lanes {
		height += l.getHeight()
		labelWidth = max(labelWidth, min(maxLabelWidth, plot.MeasureText(l.name)))
	}
	s := plot.NewSVG(figureWidth, height+rulerHeight, c.title)
	x := plot.NewAxis(math.Round(labelWidth)+16, figureWidth-rightMargin, []float64{c.From, c.To})
	y := float64(top)
	for _, l := range c.lanes {
		font := plot.Font{Anchor: plot.AnchorEnd}
		if l.color == plot.Failure {
			font.Color = plot.Failure
		}
		s.DrawText(x.FromPixel-8, y+l.getHeight()/2+4, truncateLabel(l.name, labelWidth), font)
		if l.buckets != nil {
			l.drawCurve(s, x, y)
		} else {
			l.drawSpans(s, x, y)
		}
		y += l.getHeight()
	}
	s.DrawXAxis(x, y+4)
	s.DrawText(x.ToPixel+24, y+20, c.unit, plot.Font{Color: plot.Muted})
	if c.onset != nil {
		s.DrawLine(x.MapValue(*c.onset), top-3, x.MapValue(*c.onset), y+4, plot.Style{Stroke: plot.Failure, IsDashed: true})
		s.DrawText(x.MapValue(*c.onset), top-7, c.onsetLabel, plot.Font{Color: plot.Failure, Anchor: plot.AnchorMiddle})
	}
	return s
}

// truncateLabel fits name into width pixels. It keeps the end of a dotted name, which is the most specific part.
func truncateLabel(name string, width float64) string {
	if !strings.Contains(name, ".") {
		return plot.TruncateText(name, width+1)
	}
	reverse := func(text string) string {
		runes := []rune(text)
		slices.Reverse(runes)
		return string(runes)
	}
	return reverse(plot.TruncateText(reverse(words.EscapeControlChars(name)), width+1))
}

func (l lane) drawSpans(s *plot.SVG, x plot.Axis, top float64) {
	s.DrawLine(x.FromPixel, top+8, x.ToPixel, top+8, plot.Style{Stroke: plot.Grid})
	edges := make([][2]float64, len(l.spans))
	for i, span := range l.spans {
		edges[i] = [2]float64{x.MapValue(span.From), x.MapValue(span.To)}
		if l.hasInstants {
			edges[i] = [2]float64{edges[i][0] - 1, edges[i][1] + 2}
		}
	}
	s.DrawSpans(edges, top+2, 12, plot.Style{Fill: l.color})
}

// drawCurve draws through each bucket's minimum and maximum, so that downsampling loses no spike.
func (l lane) drawCurve(s *plot.SVG, x plot.Axis, top float64) {
	extremes := append([]float64{l.low, l.high}, l.typicalRange...)
	y := plot.NewAxis(top+l.getHeight()-7, top+10, extremes)
	s.DrawRect(x.FromPixel, y.ToPixel-3, x.ToPixel-x.FromPixel, y.FromPixel-y.ToPixel+6, plot.Style{Fill: plot.Grid, Opacity: 0.4})
	if l.typicalRange != nil {
		s.DrawRect(x.FromPixel, y.MapValue(l.typicalRange[1])-1, x.ToPixel-x.FromPixel, y.MapValue(l.typicalRange[0])-y.MapValue(l.typicalRange[1])+2, plot.Style{Fill: plot.Success, Opacity: 0.2})
	}
	var xs, ys []float64
	addPoint := func(pointX, pointY float64) {
		// A horizontal segment needs only its end points.
		if n := len(ys); n >= 2 && ys[n-1] == pointY && ys[n-2] == pointY {
			xs[n-1] = pointX
		} else {
			xs, ys = append(xs, pointX), append(ys, pointY)
		}
	}
	for i, b := range l.buckets {
		pointX := math.Round(x.FromPixel + (x.ToPixel-x.FromPixel)*(float64(i)+0.5)/float64(len(l.buckets)))
		values := []float64{b.Min, b.Max}
		if b.Count == 0 {
			values = nil
		} else if b.First > b.Last {
			slices.Reverse(values)
		}
		if b.HasGap {
			values = slices.Concat([]float64{math.NaN()}, values, []float64{math.NaN()})
		}
		if l.isStepwise && len(ys) > 0 {
			addPoint(pointX, ys[len(ys)-1])
		}
		if l.isStepwise && !b.HasGap && b.Count > 0 {
			values = append(values, b.Last)
		}
		for _, v := range values {
			addPoint(pointX, math.Round(y.MapValue(v)))
		}
	}
	s.DrawPolyline(xs, ys, plot.Style{Stroke: l.color, StrokeWidth: 1.2})
	for _, v := range slices.Compact([]float64{slices.Min(extremes), slices.Max(extremes)}) {
		s.DrawText(x.ToPixel+5, y.MapValue(v)+4, plot.TruncateText(l.formatValue(v), figureWidth-x.ToPixel-5), plot.Font{Color: plot.Muted, Size: 11})
	}
}

func (c *runChart) renderText() (lines []string) {
	const maxLabelLength = 30
	formatLabel := func(name string) string {
		return words.EscapeControlChars(truncateLabel(name, maxLabelLength*plot.MeasureText("m")))
	}
	width := 0
	for _, l := range c.lanes {
		width = max(width, len([]rune(formatLabel(l.name))))
	}
	addLine := func(name, text string) {
		lines = append(lines, strings.TrimRight(fmt.Sprintf("%*s  %s", width, formatLabel(name), text), " "))
	}
	findColumn := func(at float64) int {
		return min(textColumnCount-1, max(0, plot.FindBucket(at, c.From, c.To, textColumnCount)))
	}
	for _, l := range c.lanes {
		cells := slices.Repeat([]rune{'·'}, textColumnCount)
		for _, span := range l.spans {
			for i := findColumn(span.From); i == findColumn(span.From) || i < findColumn(span.To) || i < textColumnCount && span.To == c.To; i++ {
				cells[i] = '█'
			}
		}
		if l.buckets == nil {
			addLine(l.name, string(cells))
		} else if l.typicalRange != nil {
			addLine(l.name, fmt.Sprintf("%s  %s to %s (typical: %s to %s)", l.renderSparkline(), l.formatValue(l.low), l.formatValue(l.high), l.formatValue(l.typicalRange[0]), l.formatValue(l.typicalRange[1])))
		} else {
			addLine(l.name, l.renderSparkline()+"  "+l.formatValue(l.low)+" to "+l.formatValue(l.high))
		}
	}
	if c.onset != nil {
		addLine("", strings.Repeat(" ", findColumn(*c.onset))+"↑ "+c.onsetLabel)
	}
	from := words.FormatRounded(c.From, 6)
	addLine("", fmt.Sprintf("%s%*s %s", from, textColumnCount-len(from), words.FormatRounded(c.To, 6), c.unit))
	return lines
}

// renderSparkline draws the curve in one line. Each column shows its minimum or maximum, whichever is further from the mean.
func (l lane) renderSparkline() string {
	glyphs, mean, count := []rune("▁▂▃▄▅▆▇█"), 0.0, 0.0
	for _, b := range l.buckets {
		if b.Count > 0 {
			count++
			mean += (b.First - mean) / count
		}
	}
	cells, y := make([]rune, textColumnCount), plot.NewAxis(0, float64(len(glyphs)-1), []float64{l.low, l.high})
	glyph := ' '
	for i := range cells {
		buckets := l.buckets[i*len(l.buckets)/textColumnCount : (i+1)*len(l.buckets)/textColumnCount]
		if low, high, ok := plot.FindValueRange(buckets); ok && high-mean > mean-low {
			glyph = glyphs[int(math.Round(y.MapValue(high)))]
		} else if ok {
			glyph = glyphs[int(math.Round(y.MapValue(low)))]
		}
		cells[i] = glyph
		if slices.ContainsFunc(buckets, func(b plot.Bucket) bool { return b.HasGap && b.Count == 0 }) {
			glyph = ' '
		}
	}
	return string(cells)
}

// A runOverview draws each run's duration as a bar, in log order, above one row per cause. It makes consecutive failures visible.
type runOverview struct {
	runs      []answer.RunSummary
	causes    []answer.Cause
	axisLabel string
}

const maxOverviewCauseCount = 6

func (o runOverview) renderSVG() *plot.SVG {
	const top, barHeight, rowHeight, maxBarCount = 24, 56, 16, 220
	labelWidth := plot.MeasureText(o.axisLabel)
	for _, cause := range o.causes {
		labelWidth = max(labelWidth, min(maxLabelWidth, plot.MeasureText(cause.Text)))
	}
	s := plot.NewSVG(figureWidth, top+barHeight+6+float64(rowHeight*len(o.causes))+20, "Every run's length and outcome")
	x := plot.Axis{High: float64(len(o.runs)), FromPixel: labelWidth + 16, ToPixel: figureWidth - rightMargin}
	maxSeconds := slices.MaxFunc(o.runs, func(a, b answer.RunSummary) int { return cmp.Compare(a.Seconds, b.Seconds) }).Seconds
	y := plot.Axis{High: cmp.Or(maxSeconds, 1), FromPixel: top + barHeight, ToPixel: top}
	s.DrawText(x.FromPixel-8, top+barHeight/2+4, o.axisLabel, plot.Font{Anchor: plot.AnchorEnd})
	s.DrawText(x.ToPixel+5, y.ToPixel+8, words.FormatRounded(maxSeconds, 4), plot.Font{Color: plot.Muted, Size: 11})
	s.DrawText(x.ToPixel+5, y.FromPixel, "0", plot.Font{Color: plot.Muted, Size: 11})
	gap := min(4, (x.MapValue(1)-x.FromPixel)/5)
	runsPerBar := (len(o.runs) + maxBarCount - 1) / maxBarCount
	var keys []plot.LegendEntry
	for first := 0; first < len(o.runs); first += runsPerBar {
		// A bar that covers several runs shows the longest run of each outcome, with shorter runs in front.
		group := slices.SortedStableFunc(slices.Values(o.runs[first:min(first+runsPerBar, len(o.runs))]), func(a, b answer.RunSummary) int { return cmp.Compare(b.Seconds, a.Seconds) })
		var drawnKeys []plot.LegendEntry
		for _, run := range group {
			if key := getLegendKey(run); !slices.Contains(drawnKeys, key) {
				height := max(2, y.FromPixel-y.MapValue(run.Seconds))
				s.DrawRect(x.MapValue(float64(first)), y.FromPixel-height, x.MapValue(float64(len(group)))-x.FromPixel-gap, height,
					plot.Style{Fill: key.Color, Tooltip: fmt.Sprintf("%s: %s, %s s", run.Run, formatResult(run), words.FormatRounded(run.Seconds, 4))})
				drawnKeys = append(drawnKeys, key)
				if !slices.Contains(keys, key) {
					keys = append(keys, key)
				}
			}
		}
	}
	s.DrawLegend(x.FromPixel, 0, x.ToPixel-x.FromPixel, keys)
	rowTop := y.FromPixel + 6
	for _, cause := range o.causes {
		causeLane := lane{color: plot.Failure}
		for _, c := range cause.Runs {
			causeLane.spans = append(causeLane.spans, answer.TimeRange{From: float64(c.RunIndex), To: float64(c.RunIndex+1) - gap/(x.MapValue(1)-x.FromPixel)})
		}
		s.DrawText(x.FromPixel-8, rowTop+12, plot.TruncateText(cause.Text, labelWidth+1), plot.Font{Anchor: plot.AnchorEnd})
		causeLane.drawSpans(s, x, rowTop)
		rowTop += rowHeight
	}
	o.drawRunIDs(s, x, rowTop+14)
	return s
}

// drawRunIDs labels every run if all ids fit, and otherwise the first and the last.
func (o runOverview) drawRunIDs(s *plot.SVG, x plot.Axis, y float64) {
	if slices.ContainsFunc(o.runs, func(run answer.RunSummary) bool { return plot.MeasureText(run.Run)+6 > x.MapValue(1)-x.FromPixel }) {
		s.DrawText(x.FromPixel, y, plot.TruncateText(phrase.FormatRunName(o.runs[0].Run), (x.ToPixel-x.FromPixel)/2), plot.Font{Color: plot.Muted})
		s.DrawText(x.ToPixel, y, plot.TruncateText(phrase.FormatRunName(o.runs[len(o.runs)-1].Run), (x.ToPixel-x.FromPixel)/2), plot.Font{Color: plot.Muted, Anchor: plot.AnchorEnd})
		return
	}
	for i, run := range o.runs {
		s.DrawText(x.MapValue(float64(i)+0.5), y, run.Run, plot.Font{Color: plot.Muted, Anchor: plot.AnchorMiddle})
	}
}

func getLegendKey(run answer.RunSummary) plot.LegendEntry {
	if run.HasFailed {
		return plot.LegendEntry{Name: "failed", Color: plot.Failure}
	} else if run.Result == string(aat.Succeeded) {
		return plot.LegendEntry{Name: run.Result, Color: plot.GetHue(5)}
	}
	return plot.LegendEntry{Name: formatResult(run), Color: plot.Muted}
}

// renderText returns nil, because the tables contain the same data.
func (runOverview) renderText() []string { return nil }
