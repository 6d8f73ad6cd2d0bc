package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/words"
)

// A runsScreen lists all runs. The selected row is the cursor's run.
type runsScreen struct {
	*ui
	table      list
	filter     string
	orderIndex int
	sorted     memo[[]int]
	strips     asyncValue[actionStrips]
}

var sortOrders = []struct {
	name    string
	compare func(a, b answer.RunSummary) int
}{
	{"failed first", func(a, b answer.RunSummary) int { return countFailure(b) - countFailure(a) }},
	{"as logged", func(a, b answer.RunSummary) int { return 0 }},
	{"longest first", func(a, b answer.RunSummary) int { return cmp.Compare(b.Seconds, a.Seconds) }},
	{"shortest first", func(a, b answer.RunSummary) int { return cmp.Compare(a.Seconds, b.Seconds) }},
	{"by outcome", func(a, b answer.RunSummary) int { return cmp.Compare(a.Result, b.Result) }},
}

func countFailure(run answer.RunSummary) int {
	if run.HasFailed {
		return 1
	}
	return 0
}

// actionStrips has each run's dominant action per column, scaled so that the longest run fills the width.
type actionStrips struct {
	legend     legend
	hasNoClock bool // times are row numbers, so durations are meaningless
	dominant   map[string][]int
}

func (s *runsScreen) listBindings() []binding {
	return slices.Concat(s.table.listBindings(), []binding{
		{keys: "Enter", hint: "open", help: "open the run's timeline, at what went wrong first", handle: func(int) { s.showTab(timelineTab) }},
		s.prompt.bindFilter(&s.filter, "a run, an outcome, \"failed\", or words of a cause"),
		{keys: "o", hint: "order", help: "sort another way", handle: func(int) { s.orderIndex = (s.orderIndex + 1) % len(sortOrders) }},
	})
}

func (s *runsScreen) getFirstFinding(run answer.RunSummary) string {
	if d := s.models.suspectDiagnoses.value[run.Run]; d != nil && len(d.Runs[0].Findings) > 0 && !d.Runs[0].Findings[0].IsWeak {
		return d.Runs[0].Findings[0].Text
	}
	return ""
}

func (s *runsScreen) listRuns() (runs []int) {
	for i, run := range s.models.Runs {
		if matchFilter(s.filter, run.Run+" "+run.Result+strings.Repeat(" failed", countFailure(run))+" "+s.getFirstFinding(run)) {
			runs = append(runs, i)
		}
	}
	slices.SortStableFunc(runs, func(a, b int) int { return sortOrders[s.orderIndex].compare(s.models.Runs[a], s.models.Runs[b]) })
	return runs
}

func (s *runsScreen) draw(a area) {
	diagnoses, err := s.models.loadSuspectDiagnoses()
	isFirstFrame := s.sorted.value == nil && s.models.timeline.source == nil
	runs := s.sorted.get(cacheKey{s.models.source, s.filter, s.orderIndex, s.models.suspectDiagnoses.isLoaded(s.models.source)}, s.listRuns)
	s.table.selected = slices.Index(runs, s.view.cursor.Run)
	if len(runs) > 0 && (s.table.selected < 0 || isFirstFrame) {
		s.table.selected = 0
		s.view.selectRun(runs[0])
	}
	if s.config.Greeting != "" {
		a.cutTop(a.drawBlocks(answer.Block{Text: s.config.Greeting}))
	}
	title, failedCount := formatListTitle("Runs", len(runs), len(s.models.Runs), s.filter), 0
	for _, run := range s.models.Runs {
		failedCount += countFailure(run)
	}
	if failedCount > 0 && s.filter == "" {
		title += ", of which " + words.FormatInt(failedCount) + " failed"
	}
	titleRow := a.cutTop(1)
	titleRow.drawDivider(title)
	titleRow.drawTextRight(0, " "+sortOrders[s.orderIndex].name+" ", dimStyle)
	footer := a.cutBottom(max(a.height/3, a.height-len(runs)-2))
	s.drawTable(a, runs)
	if len(runs) > 0 {
		s.drawPreview(footer, diagnoses, err)
	}
}

func (s *runsScreen) drawTable(a area, runs []int) {
	const outcomeWidth, durationWidth, stepsWidth = 13, 10, 10
	idWidth, hasFindings := 4, false
	for _, run := range s.models.Runs {
		idWidth, hasFindings = max(idWidth, min(len(run.Run), a.width/4)), hasFindings || run.HasFailed || s.getFirstFinding(run) != ""
	}
	stripWidth := a.width - leftMargin - idWidth - outcomeWidth - durationWidth - stepsWidth - 4
	if hasFindings && a.width < wideLayoutWidth {
		stripWidth = 0
	} else if hasFindings {
		stripWidth = stripWidth * 2 / 5
	}
	strips, _ := s.strips.load(s.models, cacheKey{max(0, stripWidth)}, "laying out the runs", func(ctx context.Context, src *source) (actionStrips, error) {
		return computeStrips(ctx, src, stripWidth)
	})
	if strips.legend.names == nil && s.strips.err == nil || stripWidth < 0 {
		stripWidth = 0
	}
	header, legendRow := a.cutTop(1), a.cutBottom(min(1, len(strips.legend.names)))
	stripX := leftMargin + idWidth + outcomeWidth + durationWidth + stepsWidth + 3
	findingX := stripX + stripWidth + min(2, stripWidth)
	header.drawText(leftMargin, 0, fmt.Sprintf("%-*s%-*s%*s %*s", idWidth+2, "run", outcomeWidth, "outcome", durationWidth-1, "duration", stepsWidth-1, "steps"), dimStyle)
	header.crop(stripX, 0, stripWidth, 1).drawText(0, 0, "actions", dimStyle)
	if hasFindings {
		header.drawText(findingX, 0, "what went wrong first", dimStyle)
	}
	s.table.onSelect = func() { s.view.selectRun(runs[s.table.selected]) }
	s.table.onOpen = func() { s.showTab(timelineTab) }
	s.table.draw(a, len(runs), func(row area, i int) {
		run := s.models.Runs[runs[i]]
		mark, style := a.theme.getOutcomeMark(run)
		row.cutLeft(idWidth+2).drawText(0, 0, fitText(run.Run, idWidth), s.table.getRowStyle(i))
		row.cutLeft(outcomeWidth).drawText(0, 0, mark+" "+run.Result, style)
		if cell := row.cutLeft(durationWidth); !strips.hasNoClock {
			cell.drawTextRight(0, formatDuration(run.Seconds), plainStyle)
		}
		row.cutLeft(stepsWidth).drawTextRight(0, words.FormatInt(run.StepCount), plainStyle)
		strips.legend.drawBands(row.crop(1, 0, stripWidth, 1), strips.dominant[run.Run])
		row.drawText(findingX-row.x, 0, s.getFirstFinding(run), plainStyle)
	})
	strips.legend.draw(legendRow.crop(stripX, 0, a.width, 1))
}

func computeStrips(ctx context.Context, src *source, columnCount int) (actionStrips, error) {
	strips := actionStrips{dominant: map[string][]int{}}
	maxSeconds := slices.MaxFunc(src.Runs, func(a, b answer.RunSummary) int { return cmp.Compare(a.Seconds, b.Seconds) }).Seconds
	strips.hasNoClock = src.BuildTimeline(0).Unit == "step"
	for i := 0; i < len(src.Runs) && columnCount > 0 && ctx.Err() == nil; i++ {
		runTimeline, width := src.BuildTimeline(i), columnCount
		if maxSeconds > 0 {
			width = max(1, int(float64(columnCount)*src.Runs[i].Seconds/maxSeconds))
		}
		coverage := timeAxis{runTimeline.TimeRange, width}.computeActionCoverage(runTimeline.Actions, runTimeline.ActionSpans)
		strips.dominant[runTimeline.Run], strips.legend.names = findDominantActions(coverage, width), runTimeline.Actions
	}
	strips.legend = newLegend(strips.legend.names)
	return strips, ctx.Err()
}

func (s *runsScreen) drawPreview(a area, diagnoses map[string]*answer.Diagnoses, err error) {
	run := s.view.getRun()
	a.cutTop(1).drawDivider(words.Capitalize(phrase.FormatRunName(run.Run)))
	const textHeight, minChartHeight = 6, 8
	if a.height >= textHeight+minChartHeight {
		s.view.drawChart(a.cutBottom(a.height-textHeight), s.view.syncTimeline(), s.view.rankSignals(s.view.plots.listSelectedSignals()...))
	}
	blocks := answer.Blocks{{Text: "Press Enter to see its timeline and question it, or 3 to look for anything unusual."}}
	if d, isDiagnosed := diagnoses[run.Run]; isDiagnosed {
		blocks = slices.DeleteFunc(slices.Clone(d.Blocks), func(b answer.Block) bool { return b.Role != answer.RoleSentence && b.Role != answer.RoleListItem })
	} else if err != nil && s.models.isSuspect(run) {
		blocks = formatError(err)
	}
	lines := wrapBlocks(blocks, a.width)
	new(textPane).draw(a, lines[:min(len(lines), a.height)], -1)
}
