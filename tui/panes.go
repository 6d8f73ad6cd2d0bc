package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"github.com/debrief-workbench/debrief/explain/answer"
)

// A textLine is one row of wrapped text.
type textLine struct {
	text       string
	style      tcell.Style
	blockIndex int
}

func wrapBlocks(blocks answer.Blocks, width int) (lines []textLine) {
	for i, b := range blocks {
		style := plainStyle.Dim(b.Role == answer.RoleNote || b.Role == answer.RoleCheck)
		for text := range strings.Lines(blocks[i : i+1].Text()) {
			text = strings.TrimSuffix(text, "\n")
			lines = append(lines, wrapLine(textLine{text, style, i}, getHangingIndent(text), width)...)
		}
	}
	return lines
}

func wrapLine(line textLine, indent string, width int) (lines []textLine) {
	for _, text := range splitText(line.text, indent, width-leftMargin-1) {
		lines = append(lines, textLine{text, line.style, line.blockIndex})
	}
	return lines
}

// getHangingIndent returns the indent of text's continuation lines: past any bullet, and with a tree's vertical lines.
func getHangingIndent(text string) string {
	prefix := text[:len(text)-len(strings.TrimLeft(text, " │├└─-"))]
	if prefix == "" {
		return ""
	}
	return strings.NewReplacer("├", "│", "└", " ", "─", " ", "-", " ").Replace(prefix) + "  "
}

func formatError(err error) answer.Blocks {
	switch {
	case errors.Is(err, errPending):
		return answer.Blocks{{Role: answer.RoleNote, Text: "Working on it…"}}
	case errors.Is(err, context.Canceled):
		return answer.Blocks{{Text: "Stopped. Press r to take it up again."}}
	}
	var blocks answer.Blocks
	for text := range strings.Lines(err.Error()) {
		text = strings.TrimRight(text, ".\n")
		blocks.Add(answer.RoleSentence, strings.ToUpper(truncateText(text, 1))+text[len(truncateText(text, 1)):]+".")
	}
	return blocks
}

// A textPane is the scroll state of wrapped text.
type textPane struct {
	offset, height int
	lastMarked     int // markedBlock of the last frame, plus one
}

const leftMargin = 2

func (p *textPane) listBindings(hasArrows bool) []binding {
	bindings := []binding{{keys: "PgUp PgDn", help: "scroll the text", handle: func(keyIndex int) { p.offset += getKeySign(keyIndex) * max(1, p.height-1) }}}
	if hasArrows {
		bindings = append(bindings, binding{keys: "↑ ↓", hint: "scroll", help: "scroll by a line", handle: func(keyIndex int) { p.offset += getKeySign(keyIndex) }})
	}
	return bindings
}

// draw highlights the lines of markedBlock (-1 for none), and scrolls to them when markedBlock changes.
func (p *textPane) draw(a area, lines []textLine, markedBlock int) {
	if first := slices.IndexFunc(lines, func(line textLine) bool { return line.blockIndex == markedBlock }); first >= 0 && p.lastMarked != markedBlock+1 {
		p.offset = max(min(p.offset, first), first+3-a.height)
	}
	p.lastMarked, p.height, p.offset = markedBlock+1, a.height, max(0, min(p.offset, len(lines)-a.height))
	rowCount := a.height
	if hiddenCount := len(lines) - p.offset - rowCount; hiddenCount > 0 && rowCount > 1 {
		rowCount--
		a.drawText(leftMargin, rowCount, fmt.Sprintf("↓ %d more lines (PgDn)", hiddenCount+1), a.theme.accent)
	}
	for y, line := range lines[p.offset:min(len(lines), p.offset+rowCount)] {
		if line.blockIndex == markedBlock {
			line.style = boldStyle
			a.setCell(0, y, '▌', a.theme.accent)
		}
		a.drawText(leftMargin, y, line.text, line.style)
	}
	a.addMouseHandler(func(action tview.MouseAction, _, _ int) { p.offset += 3 * wheelSigns[action] })
}

// drawBlocks draws text that cannot be scrolled, and returns its number of lines.
func (a area) drawBlocks(blocks ...answer.Block) int {
	lines := wrapBlocks(blocks, a.width)
	new(textPane).draw(a, lines, -1)
	return len(lines)
}

// A list is the selection and scroll state of some rows.
type list struct {
	selected, offset int
	rowCount, height int
	// onSelect is called when the user selects a row, and onOpen on a click on the selected row.
	onSelect, onOpen func()
}

func (l *list) selectRow(row int) {
	l.selected = max(0, min(l.rowCount-1, row))
	if l.rowCount > 0 && l.onSelect != nil {
		l.onSelect()
	}
}

func (l *list) listBindings() []binding {
	return []binding{
		{keys: "↑ ↓", hint: "choose", help: "choose a row", handle: func(keyIndex int) { l.selectRow(l.selected + getKeySign(keyIndex)) }},
		{keys: "PgUp PgDn", help: "a page up, or down", handle: func(keyIndex int) { l.selectRow(l.selected + getKeySign(keyIndex)*l.height) }},
		{keys: "Home End", help: "the first row, or the last", handle: func(keyIndex int) { l.selectRow(keyIndex * l.rowCount) }},
	}
}

// draw calls drawRow for each visible row.
func (l *list) draw(a area, rowCount int, drawRow func(row area, i int)) {
	l.rowCount, l.height, l.selected = rowCount, a.height, max(0, min(rowCount-1, l.selected))
	l.offset = max(0, min(l.offset, l.selected, rowCount-a.height), l.selected+1-a.height)
	for y := range min(a.height, rowCount-l.offset) {
		if l.offset+y == l.selected {
			a.setCell(0, y, '▶', a.theme.accent)
		}
		drawRow(a.crop(leftMargin, y, a.width, 1), l.offset+y)
	}
	a.addMouseHandler(func(action tview.MouseAction, _, y int) {
		switch isClick := action == tview.MouseLeftDown && l.offset+y < rowCount; {
		case isClick && l.offset+y == l.selected:
			l.onOpen()
		case isClick:
			l.selectRow(l.offset + y)
		case wheelSigns[action] != 0:
			l.selectRow(l.selected + wheelSigns[action])
		}
	})
}

// matchFilter reports whether text contains every word of filter, ignoring case.
func matchFilter(filter, text string) bool {
	text = strings.ToLower(text)
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(filter)), func(word string) bool { return !strings.Contains(text, word) })
}

func (l *list) getRowStyle(row int) tcell.Style { return plainStyle.Reverse(row == l.selected) }
