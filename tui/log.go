package tui

import (
	"fmt"
	"slices"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/words"
)

type logScreen struct {
	*ui
	table          list
	filter         string
	matchingEvents memo[[]answer.Event]
	warningsPane   textPane
}

func (s *logScreen) listBindings() []binding {
	return slices.Concat(s.table.listBindings(), []binding{
		{keys: "Enter", hint: "on the timeline", help: "see the line's moment on the timeline", handle: func(int) { s.openEvent() }},
		s.prompt.bindFilter(&s.filter, "words, a level or a source"), s.bindWhy()}, s.view.listCursorBindings())
}

func (s *logScreen) openEvent() {
	s.table.selectRow(s.table.selected)
	s.showTab(timelineTab)
}

func (s *logScreen) draw(a area) {
	runTimeline := s.view.drawHeader(&a)
	if runTimeline == nil {
		s.table.rowCount = 0
		return
	}
	a.cutTop(s.view.drawChart(a.crop(0, 0, a.width, max(5, a.height/4)), runTimeline, nil))
	if warnings := s.models.getWarnings(); warnings != nil {
		lines := wrapBlocks(warnings, a.width)
		footer := a.cutBottom(min(1+len(lines), max(a.height/2, a.height-3-len(runTimeline.Events))))
		footer.cutTop(1).drawDivider("Warnings from reading the logs")
		s.warningsPane.draw(footer, lines, -1)
	}
	events := s.matchingEvents.get(cacheKey{runTimeline, s.filter}, func() []answer.Event {
		return slices.DeleteFunc(slices.Clone(runTimeline.Events), func(e answer.Event) bool {
			return s.filter != "" && !matchFilter(s.filter, e.Level+" "+e.Source+" "+e.Text)
		})
	})
	a.cutTop(1).drawDivider(formatListTitle("Log lines", len(events), len(runTimeline.Events), s.filter))
	if runTimeline.Events == nil {
		a.drawBlocks(answer.Block{Text: "This run has no log lines. They come from /rosout in a ROS bag, and from the messages and commands of a PX4 log; record those to see them here."})
	}
	if s.table.selected >= len(events) || events[s.table.selected].At != s.view.cursor.At {
		s.table.selected = findLastIndex(events, getEventTime, s.view.cursor.At)
	}
	if len(events) > 0 { // the full text of the selected event
		text, footer := events[max(0, s.table.selected)].Text, a.cutBottom(min(4, a.height/3))
		footer.cutTop(1).drawDivider("")
		footer.drawBlocks(answer.Block{Text: fitText(text, (footer.width-20)*footer.height)})
	}
	s.table.onSelect = func() { s.view.moveToTime(events[s.table.selected].At) }
	s.table.onOpen = s.openEvent
	s.table.draw(a, len(events), func(row area, i int) {
		e := events[i]
		mark, style := a.theme.getEventMark(getSeverity(e))
		row.cutLeft(13).drawTextRight(0, formatTime(e.At, runTimeline.Unit), s.table.getRowStyle(i))
		row.setCell(0, 0, mark, style)
		row.drawText(2, 0, fitText(e.Source, a.width/8), dimStyle)
		row.drawText(3+a.width/8, 0, e.Text, style)
	})
}

func formatListTitle(title string, matchCount, totalCount int, filter string) string {
	if filter == "" {
		return title + ": " + words.FormatInt(totalCount)
	}
	return fmt.Sprintf("%s: %s of %s match %q", title, words.FormatInt(matchCount), words.FormatInt(totalCount), filter)
}
