package tui

import (
	"strings"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"
	"github.com/rivo/uniseg"

	"github.com/debrief-workbench/debrief/internal/words"
)

// A surface is the state shared by all areas of a frame.
type surface struct {
	terminal     tcell.Screen
	theme        theme
	mouseRegions []mouseRegion
}

// An area is a clipping rectangle. Its methods take coordinates relative to its top left corner.
type area struct {
	*surface
	x, y, width, height int
}

func (a area) crop(x, y, width, height int) area {
	return area{a.surface, a.x + x, a.y + y, max(0, min(width, a.width-x)), max(0, min(height, a.height-y))}
}

// cutTop removes rowCount rows from a and returns them.
func (a *area) cutTop(rowCount int) area {
	cut := a.crop(0, 0, a.width, rowCount)
	a.y, a.height = a.y+cut.height, a.height-cut.height
	return cut
}

func (a *area) cutBottom(rowCount int) area {
	cut := a.crop(0, max(0, a.height-rowCount), a.width, rowCount)
	a.height -= cut.height
	return cut
}

func (a *area) cutLeft(columnCount int) area {
	cut := a.crop(0, 0, columnCount, a.height)
	a.x, a.width = a.x+cut.width, a.width-cut.width
	return cut
}

// setCell does not escape glyph, which must not come from a log.
func (a area) setCell(x, y int, glyph rune, style tcell.Style) {
	if x >= 0 && x < a.width && y >= 0 && y < a.height {
		a.terminal.Put(a.x+x, a.y+y, string(glyph), style)
	}
}

func (a area) fill(glyph rune, style tcell.Style) {
	for i := range a.width * a.height {
		a.setCell(i%a.width, i/a.width, glyph, style)
	}
}

// drawText draws untrusted text literally, clipped to a, and returns the column after it.
func (a area) drawText(x, y int, text string, style tcell.Style) int {
	if y < 0 || y >= a.height || x < 0 {
		return x
	}
	for rest, state := fitText(text, a.width-x), -1; rest != ""; {
		cluster, remainder, width, nextState := uniseg.FirstGraphemeClusterInString(rest, state)
		if width > 0 {
			a.terminal.Put(a.x+x, a.y+y, cluster, style)
		}
		x, rest, state = x+width, remainder, nextState
	}
	return x
}

// drawTextRight leaves a right margin of one column.
func (a area) drawTextRight(y int, text string, style tcell.Style) {
	text = fitText(text, a.width-1)
	a.drawText(a.width-1-measureWidth(text), y, text, style)
}

func (a area) drawDivider(title string) {
	a.crop(0, 0, a.width, 1).fill('─', dimStyle)
	if title != "" {
		a.drawText(1, 0, " "+title+" ", boldStyle)
	}
}

func measureWidth(text string) int { return uniseg.StringWidth(text) }

// fitText escapes control characters, and truncates text to width columns with an ellipsis.
func fitText(text string, width int) string {
	const maxBytesPerColumn = 32
	if width <= 0 {
		return ""
	}
	text = words.EscapeControlChars(text[:min(len(text), (width+1)*maxBytesPerColumn)])
	if len(text) <= width || measureWidth(text) <= width {
		return text
	}
	return truncateText(text, width-1) + "…"
}

func truncateText(text string, width int) string {
	for rest, state := text, -1; rest != ""; {
		_, remainder, clusterWidth, nextState := uniseg.FirstGraphemeClusterInString(rest, state)
		if clusterWidth > width {
			return text[:len(text)-len(rest)]
		}
		width, rest, state = width-clusterWidth, remainder, nextState
	}
	return text
}

// splitText wraps text to width columns, at spaces where possible. Continuation lines start with indent.
func splitText(text, indent string, width int) (lines []string) {
	indent = truncateText(indent, width/2)
	for {
		line := truncateText(text, max(width, 8))
		if line == text {
			return append(lines, text)
		}
		if space := strings.LastIndexByte(text[:len(line)+1], ' '); space > len(indent) && space > len(line)/3 {
			line = line[:space]
		}
		lines, text = append(lines, line), indent+strings.TrimLeft(text[len(line):], " ")
	}
}

// A mouseRegion is an area of the last frame that handles mouse events, in its own coordinates.
type mouseRegion struct {
	area
	handle func(action tview.MouseAction, x, y int)
}

func (a area) addMouseHandler(handle func(action tview.MouseAction, x, y int)) {
	a.mouseRegions = append(a.mouseRegions, mouseRegion{a, handle})
}

func (a area) addClickHandler(handle func(x, y int)) {
	a.addMouseHandler(func(action tview.MouseAction, x, y int) {
		if action == tview.MouseLeftDown {
			handle(x, y)
		}
	})
}

var wheelSigns = map[tview.MouseAction]int{tview.MouseScrollUp: -1, tview.MouseScrollDown: 1}
