package tui

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode"

	"github.com/gdamore/tcell/v2"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/words"
)

// laneData has, per column, the fraction that each action and each violation covers.
type laneData struct {
	actions, violations [][]float64 // nil where the action or assumption has no visible interval
	anyViolation        []float64   // the maximum over all assumptions
	maxSeverities       []int       // of the log events
}

func (c chart) computeLaneData() laneData {
	data := laneData{anyViolation: make([]float64, c.columnCount), maxSeverities: make([]int, c.columnCount)}
	data.actions = c.computeActionCoverage(c.runTimeline.Actions, c.runTimeline.ActionSpans)
	for _, a := range c.runTimeline.Assumptions {
		fractions := c.computeCoverage(1, len(a.Spans), func(i int) (answer.TimeRange, int) { return a.Spans[i], 0 })[0]
		data.violations = append(data.violations, fractions)
		for x, fraction := range fractions {
			data.anyViolation[x] = max(data.anyViolation[x], fraction)
		}
	}
	for _, e := range c.runTimeline.Events {
		if x := c.findColumn(e.At); x >= 0 && x < c.columnCount {
			data.maxSeverities[x] = max(data.maxSeverities[x], getSeverity(e))
		}
	}
	return data
}

// computeCoverage returns the fraction of each column that each group's intervals cover, or nil for a group with none on the axis.
// The count intervals are sorted. An empty one covers epsilon, so that it stays visible.
func (axis timeAxis) computeCoverage(groupCount, count int, getInterval func(i int) (answer.TimeRange, int)) [][]float64 {
	const epsilon = 1e-9
	fractions := make([][]float64, groupCount)
	scale := float64(axis.columnCount) / max(axis.To-axis.From, epsilon)
	first := sort.Search(count, func(i int) bool {
		interval, _ := getInterval(i)
		return interval.To > axis.From || interval.From >= axis.From
	})
	for i := first; i < count; i++ {
		interval, group := getInterval(i)
		if interval.From > axis.To {
			break
		} else if fractions[group] == nil {
			fractions[group] = make([]float64, axis.columnCount)
		}
		from, to := (interval.From-axis.From)*scale, (interval.To-axis.From)*scale
		if from < 0 { // cheaper than max, which handles NaN
			from = 0
		}
		column := min(axis.columnCount-1, int(from))
		for ; column < axis.columnCount-1 && to > float64(column+1)+epsilon; column++ {
			fractions[group][column] += float64(column+1) - from
			from = float64(column + 1)
		}
		fractions[group][column] += to - from + epsilon
	}
	return fractions
}

func (axis timeAxis) computeActionCoverage(actions []string, bands []answer.ActionSpan) [][]float64 {
	return axis.computeCoverage(len(actions), len(bands), func(i int) (answer.TimeRange, int) { return bands[i].TimeRange, bands[i].ActionIndex })
}

// findDominantActions returns the action with the largest fraction in each column, or -1.
func findDominantActions(actions [][]float64, columnCount int) []int {
	dominant, maxFractions := slices.Repeat([]int{-1}, columnCount), make([]float64, columnCount)
	for action, fractions := range actions {
		for x, fraction := range fractions {
			if fraction > maxFractions[x] {
				dominant[x], maxFractions[x] = action, fraction
			}
		}
	}
	return dominant
}

// drawLanes returns the height used. If a is high enough, each action and each violated assumption has a separate lane.
func (c chart) drawLanes(a area) int {
	data := c.plots.laneData.get(cacheKey{c.runTimeline, c.timeAxis}, c.computeLaneData)
	var violationLanes, otherLanes []func(row area)
	for i, assumption := range c.runTimeline.Assumptions {
		if assumption.Spans != nil {
			violationLanes = append(violationLanes, func(row area) { c.drawFractions(row, "! "+assumption.Name, data.violations[i], a.theme.failure, '─') })
		}
	}
	if forecast := c.models.loadForecast(c.cursor.Run); forecast != nil {
		otherLanes = append(otherLanes, func(row area) { c.drawForecast(row, forecast) })
	}
	if len(c.loadFindings()) > 0 {
		otherLanes = append(otherLanes, c.drawFindings)
	}
	if c.runTimeline.Events != nil {
		otherLanes = append(otherLanes, func(row area) {
			c.drawLane(row, "log", func(x int) (rune, tcell.Style) { return a.theme.getEventMark(data.maxSeverities[x]) })
		})
	}
	top, freeHeight := a.y, a.height-len(otherLanes)-min(1, len(c.runTimeline.Actions))
	if count := len(violationLanes); c.runTimeline.Assumptions != nil && (count == 0 || count > max(1, freeHeight-1)) {
		label := "none broken"
		if count > 0 {
			label = fmt.Sprint(count, " broken")
		}
		violationLanes = []func(area){func(row area) { c.drawFractions(row, label, data.anyViolation, a.theme.failure, '─') }}
	}
	c.drawActions(&a, data.actions, freeHeight-len(violationLanes))
	for _, draw := range append(violationLanes, otherLanes...) {
		draw(a.cutTop(1))
	}
	return a.y - top
}

func (c chart) drawLabel(row area, text string, style tcell.Style) {
	row.crop(1, 0, c.gutterWidth-1, 1).drawTextRight(0, text, style)
}

func (c chart) drawActions(a *area, fractions [][]float64, freeHeight int) {
	actions := c.runTimeline.Actions
	if len(c.runActions) > 0 && len(c.runActions) <= min(freeHeight+1, maxActionLanes) {
		currentBand := findBand(c.runTimeline, c.cursor.At)
		for _, i := range c.runActions {
			row, name := a.cutTop(1), actions[i]
			c.drawFractions(row, name, fractions[i], a.theme.getActionStyle(i), ' ')
			if currentBand != nil && currentBand.ActionIndex == i {
				c.drawLabel(row, name, boldStyle)
			}
		}
	} else if actions != nil {
		l := c.plots.legend.get(cacheKey{c.runTimeline}, func() legend { return newLegend(actions) })
		c.drawBandLane(a.cutTop(1), "action", fractions, &l)
		if freeHeight > 0 {
			l.draw(c.cropBody(a.cutTop(1)))
		}
	}
}

func (c chart) drawBandLane(row area, label string, fractions [][]float64, l *legend) {
	c.drawLabel(row, label, plainStyle)
	l.drawBands(c.cropBody(row), findDominantActions(fractions, c.columnCount))
	c.drawCursor(row)
}

// A legend abbreviates action names to letters.
type legend struct {
	names   []string
	letters []rune
	visible []int // the actions that drawBands has drawn
}

// newLegend assigns a distinct letter or digit to each name, preferring its initials, and '*' when none is left.
func newLegend(names []string) legend {
	letters, isUsed := slices.Repeat([]rune{'*'}, len(names)), map[rune]bool{}
	for i, name := range names {
		initials := ""
		for _, word := range words.SplitLower(name) {
			initials += word[:1]
		}
		for _, r := range initials + strings.ToUpper(initials) + strings.ToLower(name) + "123456789abcdefghijklmnopqrstuvwxyz" {
			if r < unicode.MaxASCII && !isUsed[r] && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
				letters[i], isUsed[r] = r, true
				break
			}
		}
	}
	return legend{names: names, letters: letters}
}

// drawBands labels each band with its action's name, or its letter if the name does not fit.
func (l *legend) drawBands(body area, dominant []int) {
	for from, to := 0, 0; from < len(dominant); from = to {
		action := dominant[from]
		for to < len(dominant) && dominant[to] == action {
			to++
		}
		if action < 0 {
			continue
		}
		band, style := body.crop(from, 0, to-from, 1), body.theme.getBandStyle(action)
		band.fill(' ', style)
		if measureWidth(l.names[action])+2 <= band.width || band.width > 12 {
			band.drawText(1, 0, l.names[action], style)
		} else {
			band.setCell(0, 0, l.letters[action], style)
		}
		l.visible = append(l.visible, action)
	}
}

func (l *legend) draw(row area) {
	const maxNameWidth = 24
	x := 0
	visibleActions := slices.Compact(slices.Sorted(slices.Values(l.visible)))
	for i, action := range visibleActions {
		name := fitText(l.names[action], maxNameWidth)
		if i < len(visibleActions)-1 && x+measureWidth(name)+5 > row.width {
			row.drawText(x, 0, "…", dimStyle)
			return
		}
		row.setCell(x, 0, l.letters[action], row.theme.getBandStyle(action))
		x = row.drawText(x+2, 0, name, dimStyle) + 2
	}
}

// drawLane draws a label, the glyph that getCell returns for each column, and the cursor.
func (c chart) drawLane(row area, label string, getCell func(x int) (rune, tcell.Style)) {
	c.drawLabel(row, label, plainStyle)
	for x := range c.columnCount {
		glyph, style := getCell(x)
		row.setCell(c.gutterWidth+x, 0, glyph, style)
	}
	c.drawCursor(row)
}

// drawFractions draws a bar per column. Any positive fraction is visible.
func (c chart) drawFractions(row area, name string, fractions []float64, style tcell.Style, emptyGlyph rune) {
	c.drawLane(row, name, func(x int) (rune, tcell.Style) {
		if fractions != nil && fractions[x] > 0 {
			return getBarGlyph(fractions[x]), style
		}
		return emptyGlyph, dimStyle
	})
}

var barGlyphs = []rune("▁▂▃▄▅▆▇")

func getBarGlyph(fraction float64) rune {
	return barGlyphs[max(0, min(len(barGlyphs)-1, int(fraction*float64(len(barGlyphs)))))]
}

func (c chart) drawForecast(row area, forecast *answer.Series) {
	c.drawLane(row, fmt.Sprintf("success %4s", forecast.FormatValue(getValueAt(forecast, c.cursor.At))), func(x int) (rune, tcell.Style) {
		if p := getValueAt(forecast, c.computeTime(float64(x+1))); p >= 0.5 {
			return getBarGlyph(p), row.theme.success
		} else if p >= 0 {
			return getBarGlyph(p), row.theme.warning
		}
		return ' ', plainStyle
	})
}

// drawFindings draws each finding's rank at its onset.
func (c chart) drawFindings(row area) {
	c.drawLabel(row, "unusual", plainStyle)
	body, findings := c.cropBody(row), c.loadFindings()
	for _, f := range findings {
		for x := max(0, c.findColumn(f.Onset)); x <= c.findColumn(f.End); x++ {
			body.setCell(x, 0, '━', row.theme.warning)
		}
	}
	for i, f := range slices.Backward(findings) {
		body.setCell(c.findColumn(f.Onset), 0, rune("123456789+"[min(i, 9)]), row.theme.warning.Reverse(true))
	}
	c.drawCursor(row)
}

// Severities of log events. 0 means no event.
const (
	severityInfo = iota + 1
	severityCommand
	severityWarning
	severityError
)

func getSeverity(e answer.Event) int {
	switch e.Level {
	case "command":
		return severityCommand
	case "warning":
		return severityWarning
	case "error", "fatal":
		return severityError
	}
	return severityInfo
}
