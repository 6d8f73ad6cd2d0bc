package tui

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/rivo/tview"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/handler/recognition"
	"github.com/debrief-workbench/debrief/internal/plot"
)

// An activitiesScreen shows the activities recognized in the run, and the evidence for the one at the cursor.
type activitiesScreen struct {
	*ui
	segmentation   asyncValue[*recognition.RunActivities]
	classification asyncValue[*answer.Recognitions]
	objectOffset   int
	textPane       textPane
}

func (s *activitiesScreen) listBindings() []binding {
	segmentation := s.segmentation.value
	return slices.Concat([]binding{
		{keys: "N n", hint: "activity", help: "to the activity before, or after", isDisabled: segmentation == nil, handle: func(keyIndex int) {
			s.view.jump(getKeySign(keyIndex), "activity", newTimeSequence(segmentation.Spans, getBandStart))
		}},
		{keys: "↑ ↓", hint: "objects", help: "scroll the objects", isDisabled: segmentation == nil, handle: func(keyIndex int) { s.objectOffset += getKeySign(keyIndex) }},
	}, s.view.listCursorBindings(), s.textPane.listBindings(false))
}

func (s *activitiesScreen) draw(a area) {
	run, runID := s.view.cursor.Run, s.view.getRun().Run
	segmentation, err := s.segmentation.load(s.models, cacheKey{runID}, "recognising", func(ctx context.Context, src *source) (*recognition.RunActivities, error) {
		return src.workbench.Recognition.SegmentRun(ctx, run)
	})
	if err != nil {
		s.view.drawError(a, "Activities", err)
		return
	}
	runTimeline := s.view.drawHeader(&a)
	if runTimeline == nil {
		return
	}
	c, rows, l := s.view.newChart(a, runTimeline), a.cutTop(3), newLegend(segmentation.Labels)
	c.enableMouse(rows)
	c.drawBandLane(rows.cutTop(1), "seen", c.computeActionCoverage(segmentation.Labels, segmentation.Spans), &l)
	c.drawAxis(rows.cutTop(1))
	l.draw(c.cropBody(rows))
	// Between two activities bandIndex is the earlier one. With no activities it is -1, which classifies the full run.
	bandIndex := min(len(segmentation.Spans)-1, max(0, findLastIndex(segmentation.Spans, getBandStart, s.view.cursor.At)))
	classification, err := s.classification.load(s.models, cacheKey{runID, segmentation, bandIndex}, "weighing", func(context.Context, *source) (*answer.Recognitions, error) {
		return segmentation.Classify(bandIndex)
	})
	if err != nil {
		a.cutTop(1).drawDivider("Activities")
		s.textPane.draw(a, wrapBlocks(formatError(err), a.width), -1)
		return
	}
	lines := wrapBlocks(classification.Blocks, a.width)
	if r := classification.Runs[0]; r.Evidence != nil {
		s.drawHeatMap(a.cutTop(min(len(r.Evidence)+2, max(a.height*3/5, a.height-len(lines)-1))), r, runTimeline.Unit)
	}
	a.cutTop(1).drawDivider("")
	s.textPane.draw(a, lines, -1)
}

// drawHeatMap draws a row per object and a column per time bin. Evidence for r.Label is shaded, and evidence against it is dashed.
func (s *activitiesScreen) drawHeatMap(a area, r answer.Recognition, unit string) {
	const totalWidth = 8
	title, footer := a.cutTop(1), a.cutBottom(1)
	title.drawDivider(fmt.Sprintf("Evidence:  ░▒▓█ for %s   -=≡ for %s", r.Label, r.AlternativeLabel))
	binCount, maxMagnitude, gutterWidth := len(r.Evidence[0].TimeBins), math.SmallestNonzeroFloat64, 0
	for _, e := range r.Evidence {
		maxMagnitude, gutterWidth = max(maxMagnitude, slices.Max(e.TimeBins), -slices.Min(e.TimeBins)), max(gutterWidth, min(measureWidth(e.Object)+2, a.width/4))
	}
	binWidth := max(1, min(8, (a.width-gutterWidth-totalWidth-3)/binCount))
	s.objectOffset = max(0, min(s.objectOffset, len(r.Evidence)-a.height))
	for y, e := range r.Evidence[s.objectOffset:min(len(r.Evidence), s.objectOffset+a.height)] {
		a.crop(0, y, gutterWidth, 1).drawTextRight(0, e.Object, plainStyle)
		for bin, v := range e.TimeBins {
			glyphs, style := []rune(" ░▒▓█"), a.theme.accent
			if v < 0 {
				glyphs, style = []rune(" -=≡≡"), a.theme.warning
			}
			a.crop(gutterWidth+bin*binWidth, y, binWidth, 1).fill(glyphs[int(math.Round(math.Abs(v)/maxMagnitude*4))], style)
		}
		x := a.drawText(gutterWidth+binCount*binWidth, y, fmt.Sprintf("%+*.2f", totalWidth-1, e.Total), dimStyle)
		if i := slices.IndexFunc(r.Anomalies, func(anomaly answer.MotionAnomaly) bool { return anomaly.Object == e.Object }); i >= 0 {
			a.drawText(x+1, y, "! "+r.Anomalies[i].Text, a.theme.failure)
		}
	}
	a.addMouseHandler(func(action tview.MouseAction, _, _ int) { s.objectOffset += wheelSigns[action] })
	if a.height < len(r.Evidence) {
		footer.crop(0, 0, gutterWidth, 1).drawTextRight(0, fmt.Sprintf("↑↓ %d/%d", s.objectOffset+1, len(r.Evidence)), dimStyle)
	}
	footer.drawText(gutterWidth, 0, formatTime(r.Start, unit), dimStyle)
	footer.crop(gutterWidth, 0, binCount*binWidth+1, 1).drawTextRight(0, formatTime(r.End, unit), dimStyle)
	if r.Start < s.view.cursor.At && s.view.cursor.At < r.End {
		footer.setCell(gutterWidth+plot.FindBucket(s.view.cursor.At, r.Start, r.End, binCount*binWidth), 0, '▲', boldStyle)
	}
}
