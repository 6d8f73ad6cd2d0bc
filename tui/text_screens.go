package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/timeline"
)

// A chartWithText is text below the run's chart. The chart gets the height that the text does not need.
type chartWithText struct {
	title          string
	textPane       *textPane
	blocks         answer.Blocks
	markedBlock    int // the block about the cursor, or -1
	signals        []answer.PlottedSignal
	drawExtraLanes func(chart, area) // optional; draws two rows above the chart
}

const minHeightForPlots = 30 // on a screen that is mainly text

func (v *viewport) drawChartWithText(a area, text chartWithText) {
	runTimeline, lines := v.drawHeader(&a), wrapBlocks(text.blocks, a.width)
	minChartHeight := 4
	if text.signals != nil {
		minChartHeight = a.height / 2
	}
	if text.drawExtraLanes != nil && runTimeline != nil {
		c, rows := v.newChart(a, runTimeline), a.cutTop(2)
		text.drawExtraLanes(c, rows)
		c.enableMouse(rows)
		minChartHeight = max(2, minChartHeight-1)
	}
	a.cutTop(v.drawChart(a.crop(0, 0, a.width, max(minChartHeight, a.height-len(lines)-1)), runTimeline, text.signals))
	a.cutTop(1).drawDivider(text.title)
	text.textPane.draw(a, lines, text.markedBlock)
}

func (v *viewport) drawError(a area, title string, err error) {
	v.drawChartWithText(a, chartWithText{title: title, textPane: &textPane{}, blocks: formatError(err), markedBlock: -1})
}

type diagnosisScreen struct {
	*ui
	textPane     textPane
	runID        string // the run that findingIndex refers to
	findingIndex int
}

func (s *diagnosisScreen) draw(a area) {
	d, err := s.models.loadDiagnosis(s.view.cursor.Run)
	if err != nil {
		s.view.drawError(a, "Diagnosis", err)
		return
	}
	run, findings := s.view.getRun(), s.view.loadFindings()
	if s.runID != run.Run || s.findingIndex >= len(findings) {
		s.runID, s.findingIndex, s.textPane.offset = run.Run, 0, 0
	}
	text := chartWithText{title: "Diagnosis", textPane: &s.textPane, blocks: d.Blocks, markedBlock: -1}
	if len(findings) > 0 {
		text.signals = s.view.rankSignals(s.models.ListFindingSignals(findings[s.findingIndex])...)
		text.markedBlock = findBlock(d.Blocks, findings[s.findingIndex].Text)
	}
	if run.Result == unknownText {
		text.blocks = append(slices.Clip(d.Blocks), answer.Block{Role: answer.RoleNote, Text: "To say which runs failed, add --failed, or task.success to debrief.yaml."})
	}
	s.view.drawChartWithText(a, text)
}

func findBlock(blocks answer.Blocks, substring string) int {
	return slices.IndexFunc(blocks, func(b answer.Block) bool { return strings.Contains(b.Text, substring) })
}

func (s *diagnosisScreen) listBindings() []binding {
	findings := s.view.loadFindings()
	selectFinding := func(delta int) {
		s.findingIndex = max(0, min(len(findings)-1, s.findingIndex+delta))
		s.view.plots.offset = 0
		s.view.moveToTime(findings[s.findingIndex].Onset)
	}
	return slices.Concat([]binding{
		{keys: "↑ ↓", hint: "finding", help: "choose a finding, and go to its onset", isDisabled: len(findings) == 0, handle: func(keyIndex int) { selectFinding(getKeySign(keyIndex)) }},
		{keys: "Enter", hint: "on the timeline", help: "see the finding on the timeline, to ask about it", isDisabled: len(findings) == 0, handle: func(int) {
			selectFinding(0)
			s.view.plots.setFocus(s.models.ListFindingSignals(findings[s.findingIndex]))
			s.showTab(timelineTab)
		}},
		s.bindWhy()}, s.view.listCursorBindings(), s.textPane.listBindings(false))
}

type policyScreen struct {
	*ui
	textPane textPane
}

func (s *policyScreen) draw(a area) {
	policy, err := s.models.loadPolicy()
	if err == nil {
		err = policy.PolicyErr
	}
	if err != nil {
		s.view.drawError(a, "Policy", err)
		return
	}
	text := chartWithText{title: "Policy, with the rule that decides at the cursor", textPane: &s.textPane, blocks: policy.Policy.Blocks, markedBlock: policy.FindDecidingBlock(s.view.cursor)}
	if a.height >= minHeightForPlots {
		text.signals = policy.Policy.PlottedSignals
	}
	s.view.drawChartWithText(a, text)
}

func (s *policyScreen) listBindings() []binding {
	var evidence *timeline.AnswerEvidence
	if policy, err := s.models.loadPolicy(); err == nil {
		evidence = policy.Policy
	}
	return slices.Concat([]binding{s.bindWhy()}, s.view.listEvidenceBindings(evidence), s.view.listCursorBindings(), s.textPane.listBindings(true))
}

type taskScreen struct {
	*ui
	textPane textPane
	task     asyncValue[answer.Blocks]
}

func (s *taskScreen) draw(a area) {
	cursor, runID := s.view.cursor, s.view.getRun().Run
	runTimeline := s.models.loadTimeline(cursor.Run)
	if runTimeline == nil {
		s.view.drawHeader(&a)
		return
	}
	key := cacheKey{runID, findLastIndex(runTimeline.ActionSpans, getBandStart, cursor.At)} // the task's state changes only with the action
	blocks, err := s.task.load(s.models, key, "learning the task", func(ctx context.Context, src *source) (answer.Blocks, error) { return src.ShowTask(ctx, cursor) })
	title := fmt.Sprintf("Task network   %s done  %s now  %s may come next  %s skipped", answer.MarkDone, answer.MarkCurrent, answer.MarkNext, answer.MarkSkipped)
	if err != nil {
		title, blocks = "Task network", formatError(err)
	}
	s.view.drawChartWithText(a, chartWithText{title: title, textPane: &s.textPane, blocks: blocks, markedBlock: findBlock(blocks, answer.MarkCurrent+" ")})
}

func (s *taskScreen) listBindings() []binding {
	return slices.Concat(s.view.listCursorBindings(), s.textPane.listBindings(true), []binding{s.bindWhy()})
}
