package tui

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rivo/tview"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/plot"
	"github.com/debrief-workbench/debrief/internal/words"
)

// A timeAxis maps a time interval to columns.
type timeAxis struct {
	answer.TimeRange
	columnCount int
}

// A chart draws rows over the visible time interval. Each row has a gutter for its label.
type chart struct {
	*viewport
	timeAxis
	runTimeline *answer.Timeline
	gutterWidth int
	runActions  []int
}

const maxActionLanes = 20 // more actions always share one lane

// drawChart draws the run's lanes, as many plots as fit, and the time axis. It returns the height used.
func (v *viewport) drawChart(a area, runTimeline *answer.Timeline, signals []answer.PlottedSignal) int {
	const minPlotHeight = 3
	v.plots.visibleSeries = nil
	if runTimeline == nil {
		return 0
	}
	c := v.newChart(a, runTimeline)
	bounds, laneHeight := a, a.height-1
	if len(signals) > 0 && laneHeight > 2*minPlotHeight {
		laneHeight = max(laneHeight*3/5, min(laneHeight-minPlotHeight, 6))
	}
	a.cutTop(c.drawLanes(a.crop(0, 0, a.width, laneHeight)))
	a.cutTop(c.drawPlots(a.crop(0, 0, a.width, a.height-1), signals))
	c.drawAxis(a.cutTop(1))
	c.enableMouse(bounds.crop(0, 0, a.width, a.y-bounds.y))
	return a.y - bounds.y
}

func (v *viewport) newChart(a area, runTimeline *answer.Timeline) chart {
	c := chart{viewport: v, runTimeline: runTimeline, timeAxis: timeAxis{TimeRange: v.scrollToCursor(runTimeline)}, gutterWidth: 14}
	widen := func(name string) { c.gutterWidth = max(c.gutterWidth, len(name)+2) }
	c.runActions = v.plots.runActions.get(cacheKey{runTimeline}, func() []int {
		coverage := timeAxis{runTimeline.TimeRange, 1}.computeActionCoverage(runTimeline.Actions, runTimeline.ActionSpans)
		return slices.DeleteFunc(numeric.MakeIndexes(len(coverage)), func(action int) bool { return coverage[action] == nil })
	})
	for i := 0; i < len(c.runActions) && len(c.runActions) <= maxActionLanes; i++ {
		widen(runTimeline.Actions[c.runActions[i]])
	}
	for _, assumption := range runTimeline.Assumptions {
		widen("! " + assumption.Name)
	}
	c.gutterWidth = min(c.gutterWidth, a.width/4)
	c.columnCount = a.width - c.gutterWidth - 1
	v.lastColumnCount = c.columnCount
	return c
}

func (c chart) findColumn(t float64) int { return plot.FindBucket(t, c.From, c.To, c.columnCount) }

func (c chart) computeTime(column float64) float64 {
	return c.From + (c.To-c.From)*column/float64(c.columnCount)
}

func (c chart) cropBody(rows area) area {
	return rows.crop(c.gutterWidth, 0, c.columnCount, rows.height)
}

func (c chart) enableMouse(rows area) {
	c.cropBody(rows).addMouseHandler(func(action tview.MouseAction, x, _ int) {
		if action == tview.MouseLeftDown || action == tview.MouseMove {
			c.moveToTime(c.snapToSample(c.runTimeline, c.computeTime(float64(x)+0.5)))
		} else if wheelSigns[action] != 0 {
			c.zoom(c.runTimeline, -wheelSigns[action])
		}
	})
}

// drawCursor draws the cursor line over bars, and behind letters and curves.
func (c chart) drawCursor(rows area) {
	body, x := c.cropBody(rows), c.findColumn(c.cursor.At)
	for y := range body.height {
		switch glyph, style, _ := body.terminal.Get(body.x+x, body.y+y); {
		case glyph == " ":
			body.setCell(x, y, '│', style.Dim(false))
		case strings.ContainsAny(glyph, "─━"+string(barGlyphs)):
			body.setCell(x, y, '│', plainStyle)
		case glyph >= "\u2800" && glyph <= "\u28ff":
			body.drawText(x, y, glyph, boldStyle)
		}
	}
}

func (c chart) drawAxis(row area) {
	body := c.cropBody(row)
	body.fill('─', dimStyle)
	row.crop(0, 0, c.gutterWidth, 1).drawTextRight(0, c.runTimeline.Unit, dimStyle)
	cursorColumn := c.findColumn(c.cursor.At)
	if c.From < c.To {
		minTickGap := max(9, len(plot.FormatTick(words.RoundDigits(c.To, 3+int(math.Log10(1+math.Abs(c.To)/(c.To-c.From))))))+4)
		for _, tick := range (plot.Axis{Low: c.From, High: c.To, ToPixel: float64(c.columnCount)}).ComputeTicks(float64(minTickGap)) {
			x, label := max(0, c.findColumn(tick)), "┴"+plot.FormatTick(tick)+" "
			if end := x + measureWidth(label); end <= c.columnCount+1 && (cursorColumn <= x || cursorColumn >= end-1) {
				row.drawText(c.gutterWidth+x, 0, label, dimStyle)
			}
		}
	}
	body.setCell(cursorColumn, 0, '▲', boldStyle)
}

// drawHeader cuts a row from a for the cursor's position. It returns the run's timeline, or nil while that is pending.
func (v *viewport) drawHeader(a *area) *answer.Timeline {
	row, run, runTimeline := a.cutTop(1), v.getRun(), v.syncTimeline()
	x := row.drawText(1, 0, fitText(words.Capitalize(phrase.FormatRunName(run.Run)), row.width/4), boldStyle)
	if mark, style := row.theme.getOutcomeMark(run); run.Result != unknownText {
		x = row.drawText(x+2, 0, mark+" "+run.Result, style)
	}
	if runTimeline == nil {
		return nil
	}
	x = row.drawText(x+3, 0, formatTime(v.cursor.At, runTimeline.Unit), boldStyle)
	if !runTimeline.StartDate.IsZero() {
		layout := time.TimeOnly
		if row.width >= wideLayoutWidth {
			layout = "Mon 2 Jan 2006 " + layout
		} else if runTimeline.To-runTimeline.From > 12*time.Hour.Seconds() {
			layout = "Mon " + layout
		}
		x = row.drawText(x+2, 0, runTimeline.StartDate.Add(time.Duration((v.cursor.At-runTimeline.From)*1e9)).Format(layout), plainStyle)
	}
	if band := findBand(runTimeline, v.cursor.At); band != nil {
		x = row.drawText(x+3, 0, " "+runTimeline.Actions[band.ActionIndex]+" ", row.theme.getBandStyle(band.ActionIndex))
	}
	position := "step " + words.FormatInt(findLastIndex(runTimeline.Times, getTime, v.cursor.At)+1) + " of " + words.FormatInt(run.StepCount)
	if runTimeline.Unit == "step" {
		position = words.FormatCount(run.StepCount, "step")
	}
	if view := v.scrollToCursor(runTimeline); view != runTimeline.TimeRange {
		position = "zoom ×" + words.FormatRounded((runTimeline.To-runTimeline.From)/(view.To-view.From), 2) + "  " + position
	}
	if x+len(position) < row.width {
		row.drawTextRight(0, position, dimStyle)
	}
	return runTimeline
}
