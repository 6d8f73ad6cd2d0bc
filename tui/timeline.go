package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"

	"github.com/debrief-workbench/debrief/explain/answer"
)

const wideLayoutWidth = 120 // from this width, the state is drawn beside the conversation

type timelineScreen struct{ *ui }

func (s *timelineScreen) listBindings() []binding {
	return slices.Concat(
		[]binding{{keys: "Enter a", hint: "ask", help: "ask a question", handle: func(int) { s.promptForQuestion() }}, s.bindWhy()},
		s.view.listEvidenceBindings(s.conversation.lastReply),
		s.view.listCursorBindings(),
		[]binding{s.bindSignalPicker("signals"), {keys: "↑ ↓", help: "scroll the plots", handle: func(keyIndex int) { s.view.plots.offset += getKeySign(keyIndex) }}},
		s.conversation.listBindings(s.surface.terminal),
	)
}

func (s *timelineScreen) draw(a area) {
	runTimeline := s.view.drawHeader(&a)
	if s.conversation.isFullScreen {
		s.conversation.draw(a)
		return
	}
	textHeight, factsHeight := max(9, a.height*2/5), 0
	if a.width < wideLayoutWidth {
		factsHeight = 1 + a.height/24
		if len(s.conversation.turns) == 0 {
			textHeight = 4
		}
	}
	chartHeight := a.height - min(textHeight, a.height/2) - factsHeight
	usedHeight := s.view.drawChart(a.crop(0, 0, a.width, chartHeight), runTimeline, s.view.rankSignals(s.view.plots.listSelectedSignals()...))
	if s.models.policy.job == nil && runTimeline != nil { // no more plots are pending
		chartHeight = usedHeight
	}
	a.cutTop(chartHeight)
	if a.width < wideLayoutWidth {
		s.drawFacts(a.cutTop(factsHeight), runTimeline)
		s.conversation.draw(a)
		return
	}
	s.conversation.draw(a.cutLeft(a.width * 5 / 8))
	s.drawState(a.crop(1, 0, a.width, a.height), runTimeline)
}

// An observation is one item of the state at the cursor.
type observation struct {
	mark                string
	shortText, longText string
	style               tcell.Style
}

// listObservations returns the violated assumptions, active findings, recent log events and concepts.
func (s *timelineScreen) listObservations(runTimeline *answer.Timeline, maxEventCount int) (observations []observation) {
	if runTimeline == nil {
		return nil
	}
	t := s.view.cursor.At
	for _, a := range runTimeline.Assumptions {
		if i := findLastIndex(a.Spans, getStart, t); i >= 0 && (t < a.Spans[i].To || a.Spans[i].To == runTimeline.To) {
			observations = append(observations, observation{"!", a.Text, a.Text + ", since " + formatTime(a.Spans[i].From, runTimeline.Unit), s.surface.theme.failure})
		}
	}
	for i, f := range s.view.loadFindings() {
		if f.Onset <= t && t <= f.End && f.Assumption == "" && len(observations) < maxEventCount+1 {
			observations = append(observations, observation{fmt.Sprint(i + 1), f.Text, f.Text, s.surface.theme.warning})
		}
	}
	view := s.view.scrollToCursor(runTimeline)
	end := findLastIndex(runTimeline.Events, getEventTime, t) + 1
	for _, e := range slices.Backward(runTimeline.Events[max(0, end-maxEventCount):end]) {
		mark, style := s.surface.theme.getEventMark(getSeverity(e))
		if o := (observation{string(mark), e.Text, formatTime(e.At, runTimeline.Unit) + "  " + e.Text, style}); maxEventCount > 1 {
			observations = append(observations, o)
		} else if t-e.At <= 2*(view.To-view.From)/float64(max(1, s.view.lastColumnCount)) {
			observations = slices.Insert(observations, 0, o)
		}
	}
	if policy, err := s.models.loadPolicy(); err == nil {
		for _, f := range policy.EvaluateConcepts(s.view.cursor) {
			o := observation{"○", f.Name, f.Text, dimStyle}
			if f.IsTrue {
				o.mark, o.style = "●", plainStyle
			} else if !f.IsKnown {
				o.mark, o.longText = "?", "not known whether "+f.Text
			}
			observations = append(observations, o)
		}
	}
	return observations
}

// drawFacts draws the observations inline, with false concepts last.
func (s *timelineScreen) drawFacts(a area, runTimeline *answer.Timeline) {
	observations := s.listObservations(runTimeline, 1)
	slices.SortStableFunc(observations, func(p, q observation) int { return strings.Count(p.mark, "○") - strings.Count(q.mark, "○") })
	x, y := 1, 0
	for _, o := range observations {
		text := fitText(o.mark+" "+o.shortText, a.width)
		if x > 1 && x+measureWidth(text) > a.width && y < a.height-1 {
			x, y = 1, y+1
		}
		x = a.drawText(x, y, text, o.style) + 2
	}
}

func (s *timelineScreen) drawState(a area, runTimeline *answer.Timeline) {
	const maxEventCount = 4
	if len(s.conversation.turns) > 0 && a.height > 12 {
		suggestions := a.cutBottom(1 + min(4, len(s.models.SuggestQuestions(s.view.cursor))))
		suggestions.cutTop(1).drawDivider("You could ask")
		s.conversation.drawSuggestions(suggestions)
	}
	a.cutTop(1).drawDivider("At the cursor")
	observations := s.listObservations(runTimeline, maxEventCount)
	if _, err := s.models.loadPolicy(); observations == nil && err == nil {
		a.drawBlocks(answer.Block{Role: answer.RoleNote, Text: "Name conditions under concepts: in debrief.yaml, or teach one with t, to see here which hold."})
	}
	for i, o := range observations {
		row := a.cutTop(1)
		if a.height == 0 && i < len(observations)-1 {
			row.drawText(leftMargin, 0, fmt.Sprintf("and %d more", len(observations)-i), dimStyle)
			return
		}
		text := fitText(o.mark+" "+o.longText, 2*(a.width-8))
		if lines := splitText(text, "  ", a.width-leftMargin); len(lines) > 1 && a.height >= len(observations)-i {
			text = lines[0]
			a.cutTop(1).drawText(leftMargin, 0, strings.Join(lines[1:], ""), o.style)
		}
		row.drawText(leftMargin, 0, text, o.style)
	}
}
