package plot

import (
	"cmp"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/internal/words"
)

// An Axis maps the values [Low, High] linearly to the pixels [FromPixel, ToPixel].
type Axis struct {
	Low, High, FromPixel, ToPixel float64
}

// minTickGapPixels is the least distance between the ticks of a vertical axis.
const minTickGapPixels = 28

// NewAxis returns an axis that spans the finite values, with a margin if they are all equal.
func NewAxis(fromPixel, toPixel float64, values ...[]float64) Axis {
	var extent Bucket
	for _, series := range values {
		extent.extend(summarizeValues(series))
	}
	if extent.Count == 0 {
		return Axis{0, 1, fromPixel, toPixel}
	} else if extent.Min == extent.Max {
		margin := cmp.Or(math.Abs(extent.Min)/10, 1)
		return Axis{extent.Min - margin, extent.Max + margin, fromPixel, toPixel}
	}
	return Axis{extent.Min, extent.Max, fromPixel, toPixel}
}

// MapValue returns the pixel coordinate of v. Halving the operands prevents overflow.
func (a Axis) MapValue(v float64) float64 {
	return a.FromPixel + (v/2-a.Low/2)/(a.High/2-a.Low/2)*(a.ToPixel-a.FromPixel)
}

func (a Axis) MapValues(values []float64) []float64 {
	pixels := make([]float64, len(values))
	for i, v := range values {
		pixels[i] = a.MapValue(v)
	}
	return pixels
}

// ComputeTicks returns tick values at least minGapPixels apart, with a step of 1, 2 or 5 times a power of 10.
func (a Axis) ComputeTicks(minGapPixels float64) (ticks []float64) {
	minStep := (a.High - a.Low) * minGapPixels / math.Abs(a.ToPixel-a.FromPixel)
	power := math.Pow(10, math.Floor(math.Log10(minStep)))
	factors := []float64{1, 2, 5, 10}
	step := power * factors[max(0, slices.IndexFunc(factors, func(f float64) bool { return f*power >= minStep }))]
	first := math.Ceil(a.Low/step - 1e-9)
	for i := 0.0; i <= math.Abs(a.ToPixel-a.FromPixel) && (first+i)*step <= a.High+step*1e-9; i++ {
		ticks = append(ticks, words.RoundDigits((first+i)*step, 14)+0) // adding 0 turns -0 into 0
	}
	return slices.Compact(ticks)
}

func FormatTick(v float64) string { return words.FormatRounded(v, 14) }

// A Series is one line of a chart. It is interrupted at each non-finite value.
type Series struct {
	Name  string    // series with equal names have one legend entry; "" has none
	X, Y  []float64 // of the same length
	Style Style     // an empty Stroke defaults to one color per name
}

// A Chart is a line chart with axes, ticks and a legend.
type Chart struct {
	Title, XLabel, YLabel string
	Series                []Series
	HasEqualScales        bool // the same units per pixel on both axes, as a planar path requires
}

// Draw draws the chart in the given rectangle of s, and returns its axes so that the caller can add shapes.
func (c Chart) Draw(s *SVG, left, top, width, height float64) (x, y Axis) {
	const lineHeight, margin = 18, 12
	right, bottom := left+width-2*margin, top+height-lineHeight-margin/2
	top += margin / 2
	if c.Title != "" {
		top += lineHeight
		s.DrawText(left+margin, top-4, TruncateText(c.Title, width-4*margin), Font{Size: 13, IsBold: true})
	}
	var xs, ys [][]float64
	var entries []LegendEntry
	styles := make([]Style, len(c.Series))
	for i, series := range c.Series {
		xs, ys = append(xs, series.X), append(ys, series.Y)
		entryIndex := slices.IndexFunc(entries, func(entry LegendEntry) bool { return entry.Name == series.Name })
		if entryIndex < 0 {
			entryIndex, entries = len(entries), append(entries, LegendEntry{series.Name, cmp.Or(series.Style.Stroke, GetHue(len(entries)))})
		}
		styles[i] = series.Style
		styles[i].Stroke, styles[i].StrokeWidth = cmp.Or(series.Style.Stroke, entries[entryIndex].Color), cmp.Or(series.Style.StrokeWidth, 1.5)
	}
	top += s.DrawLegend(left+margin, top, width-2*margin, entries)
	if c.YLabel != "" {
		top += lineHeight
		s.DrawText(left+margin, top-4, TruncateText(c.YLabel, width-2*margin), Font{Color: Muted})
	}
	if c.XLabel != "" {
		bottom -= lineHeight
	}
	y = NewAxis(bottom-4, top+margin, ys...)
	labelWidth := MeasureText("-0.25")
	for _, tick := range y.ComputeTicks(minTickGapPixels) {
		labelWidth = max(labelWidth, MeasureText(FormatTick(tick)))
	}
	x = NewAxis(left+margin+labelWidth+6, right, xs...)
	if c.HasEqualScales {
		unitsPerPixel := max(x.computeUnitsPerPixel(), y.computeUnitsPerPixel())
		x, y = x.widenToScale(unitsPerPixel), y.widenToScale(unitsPerPixel)
	}
	for _, tick := range y.ComputeTicks(minTickGapPixels) {
		s.DrawLine(x.FromPixel, y.MapValue(tick), x.ToPixel, y.MapValue(tick), Style{Stroke: Grid})
		s.DrawText(x.FromPixel-6, y.MapValue(tick)+4, FormatTick(tick), Font{Color: Muted, Anchor: AnchorEnd})
	}
	s.DrawXAxis(x, bottom)
	s.DrawText((x.FromPixel+x.ToPixel)/2, bottom+2*lineHeight-2, TruncateText(c.XLabel, x.ToPixel-x.FromPixel), Font{Color: Muted, Anchor: AnchorMiddle})
	for i, series := range c.Series {
		s.DrawPolyline(x.MapValues(series.X), y.MapValues(series.Y), styles[i])
	}
	return x, y
}

func (a Axis) computeUnitsPerPixel() float64 {
	return (a.High - a.Low) / math.Abs(a.ToPixel-a.FromPixel)
}

func (a Axis) widenToScale(unitsPerPixel float64) Axis {
	margin := (unitsPerPixel - a.computeUnitsPerPixel()) * math.Abs(a.ToPixel-a.FromPixel) / 2
	return Axis{a.Low - margin, a.High + margin, a.FromPixel, a.ToPixel}
}

// DrawXAxis draws a horizontal axis at y, with tick labels in the 18 pixels below it.
func (s *SVG) DrawXAxis(x Axis, y float64) {
	s.DrawLine(x.FromPixel, y, x.ToPixel, y, Style{Stroke: Muted})
	var tickMarks [][2]float64
	for _, tick := range x.ComputeTicks(max(56, 24+MeasureText(FormatTick(math.Round(x.High))))) {
		tickMarks = append(tickMarks, [2]float64{x.MapValue(tick) - 0.5, x.MapValue(tick) + 0.5})
		s.DrawText(x.MapValue(tick), y+16, FormatTick(tick), Font{Color: Muted, Anchor: AnchorMiddle})
	}
	s.DrawSpans(tickMarks, y, 4, Style{Fill: Muted})
}

type LegendEntry struct {
	Name  string
	Color Color
}

// DrawLegend draws the entries that have a name, in at most 3 rows of the given width, and returns the height used.
func (s *SVG) DrawLegend(left, top, width float64, entries []LegendEntry) (height float64) {
	const lineHeight, maxRowCount = 18, 3
	x := math.Inf(1)
	for i, entry := range entries {
		if entry.Name == "" {
			continue
		}
		name := TruncateText(entry.Name, width/2)
		entryWidth := MeasureText(name) + 28
		if height == maxRowCount*lineHeight && x+entryWidth+MeasureText("and 100 more") > left+width {
			s.DrawText(x, top+height-4, "and "+words.FormatInt(len(entries)-i)+" more", Font{Color: Muted})
			break
		} else if x+entryWidth > left+width {
			x, height = left, height+lineHeight
		}
		s.DrawRect(x, top+height-13, 10, 10, Style{Fill: entry.Color})
		s.DrawText(x+14, top+height-4, name, Font{})
		x += entryWidth
	}
	return height
}
