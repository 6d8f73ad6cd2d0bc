package skills

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/activity/skill"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/output"
	"github.com/debrief-workbench/debrief/internal/plot"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
)

// checkPlotPath allows path to replace only an SVG that debrief wrote.
func checkPlotPath(path, outputPath string) error {
	if path != "" && (!strings.EqualFold(filepath.Ext(path), ".svg") || filepath.Clean(path) == filepath.Clean(outputPath)) {
		return session.UsageError("--plot must end in .svg, and differ from -o")
	} else if output.IsNonEmptyFile(path) && !plot.IsPlotFile(path) {
		return fmt.Errorf("%s exists and is no picture of debrief's; give --plot another name, or delete it first", path)
	}
	return nil
}

func writePlot(ctx context.Context, path string, svg *plot.SVG) error {
	return output.Write(ctx, path, func(w io.Writer) error {
		_, err := io.WriteString(w, svg.RenderDocument())
		return err
	})
}

// plotSkills draws one row for each run, colored by skill.
func plotSkills(result *answer.Skills) *plot.SVG {
	const width, left, top, rowHeight, maxRunCount = 960, 130, 64, 24, 60
	runs := numeric.Subsample(result.Runs, maxRunCount)
	svg := plot.NewSVG(width, top+rowHeight*float64(len(runs))+30, "Skills in each run")
	durations := []float64{0}
	for _, r := range runs {
		if n := len(r.Segments); n > 0 {
			durations = append(durations, r.Segments[n-1].End-r.Segments[0].Start)
		}
	}
	x := plot.NewAxis(left, width-20, durations)
	var keys []plot.LegendEntry
	for i, summary := range result.Skills {
		// When the hues repeat, a thinner strip distinguishes the skill.
		inset := float64(i/plot.HueCount%3) * 3.5
		keys = append(keys, plot.LegendEntry{Name: summary.Label + phrase.Choose(inset > 0, " (thin)", ""), Color: plot.GetHue(i)})
		for row, r := range runs {
			var spans [][2]float64
			for j, s := range r.Segments {
				if j+1 < len(r.Segments) {
					s.End = r.Segments[j+1].Start
				}
				if s.Label == summary.Label {
					spans = append(spans, [2]float64{x.MapValue(s.Start - r.Segments[0].Start), x.MapValue(s.End - r.Segments[0].Start)})
				}
			}
			svg.DrawSpans(spans, top+rowHeight*float64(row)+inset, rowHeight-5-2*inset, plot.Style{Fill: plot.GetHue(i), Tooltip: summary.Label})
		}
	}
	for row, r := range runs {
		svg.DrawText(left-8, top+rowHeight*float64(row)+14, plot.TruncateText(r.Run, left-12), plot.Font{Anchor: plot.AnchorEnd})
	}
	svg.DrawLegend(left, 6, width-left-20, keys)
	svg.DrawXAxis(x, top+rowHeight*float64(len(runs)))
	return svg
}

const panelWidth, panelHeight = 400, 280

// A projection selects two signals of a pose for a chart. An x of -1 means time.
type projection struct{ x, y int }

func (v projection) getX(pose []float64, seconds float64) float64 {
	if v.x < 0 {
		return seconds
	}
	return pose[v.x]
}

func (v projection) project(poses [][]float64, seconds float64) (xs, ys []float64) {
	const maxPointCount = 1000
	for _, i := range numeric.SubsampleIndexes(len(poses), maxPointCount) {
		xs, ys = append(xs, v.getX(poses[i], seconds*float64(i)/float64(len(poses)-1))), append(ys, poses[i][v.y])
	}
	return xs, ys
}

// drawMovement draws a replay over the demonstrations, with its keyframes, in one cell of a grid of charts.
func drawMovement(svg *plot.SVG, cell int, p *skill.Primitive, r skill.Replay, seconds float64, v projection) {
	chart := plot.Chart{Title: p.Name, XLabel: "seconds", YLabel: p.Signals[v.y], HasEqualScales: v.x >= 0}
	if v.x >= 0 {
		chart.XLabel = p.Signals[v.x]
	}
	add := func(name string, poses [][]float64, style plot.Style) {
		xs, ys := v.project(poses, seconds)
		chart.Series = append(chart.Series, plot.Series{Name: name, X: xs, Y: ys, Style: style})
	}
	for _, demo := range p.Demonstrations {
		add("shown", demo, plot.Style{Stroke: plot.Muted, Opacity: 0.5})
	}
	add("played, with keyframes", r.Poses, plot.Style{Stroke: plot.GetHue(0), StrokeWidth: 2.5})
	x, y := chart.Draw(svg, float64(cell%gridColumnCount)*panelWidth, float64(cell/gridColumnCount)*panelHeight, panelWidth, panelHeight)
	for i, pose := range r.Keyframes {
		style := plot.Style{Fill: plot.Background, Stroke: plot.GetHue(0), Tooltip: "keyframe " + strconv.Itoa(i+1)}
		if i == len(r.Keyframes)-1 {
			style.Fill, style.Tooltip = plot.GetHue(0), "goal"
		}
		svg.DrawCircle(x.MapValue(v.getX(pose, seconds*p.Keyframes[i].Phase)), y.MapValue(pose[v.y]), 3.5, style)
	}
}

const gridColumnCount = 3

func newGrid(cellCount int, title string) *plot.SVG {
	return plot.NewSVG(panelWidth*float64(min(cellCount, gridColumnCount)), panelHeight*float64((cellCount+gridColumnCount-1)/gridColumnCount), title)
}

// listProjections returns the planes of p's position, then each signal over time.
func listProjections(p *skill.Primitive, maxCount int) []projection {
	all := map[int][]projection{2: {{0, 1}}, 3: {{0, 1}, {0, 2}, {1, 2}}}[p.AxisCount]
	for signal := range p.Signals {
		all = append(all, projection{-1, signal})
	}
	return all[:min(maxCount, len(all))]
}

func plotReplay(p *skill.Primitive, r skill.Replay, seconds float64) *plot.SVG {
	const maxChartCount = 18
	projections := listProjections(p, maxChartCount)
	svg := newGrid(len(projections), p.Name+" as played")
	for cell, v := range projections {
		drawMovement(svg, cell, p, r, seconds, v)
	}
	return svg
}

// plotMovements draws one row for each skill's default replay.
func plotMovements(skills []*skill.Primitive) *plot.SVG {
	const maxRowCount, poseCount = 24, 200
	skills = skills[:min(maxRowCount, len(skills))]
	svg := newGrid(gridColumnCount*len(skills), "Learnt skills")
	for row, p := range skills {
		replay := p.Play(skill.Request{PoseCount: poseCount})
		for column, v := range listProjections(p, gridColumnCount) {
			drawMovement(svg, row*gridColumnCount+column, p, replay, p.DurationSeconds, v)
		}
	}
	return svg
}

// drawBrailleReplay draws the first signals over time, side by side.
func drawBrailleReplay(p *skill.Primitive, r skill.Replay) answer.Block {
	const columnCount, lineCount, maxSignalCount = 24, 5, 3
	rows := make([][]string, 1+lineCount)
	for signal, name := range p.Signals[:min(maxSignalCount, len(p.Signals))] {
		times, values := projection{-1, signal}.project(r.Poses, 1)
		canvas := plot.NewCanvas(columnCount, lineCount)
		buckets := plot.Downsample(times, values, 0, 1, columnCount*plot.DotsPerCellX)
		low, high, _ := plot.FindValueRange(buckets)
		canvas.DrawSeries(buckets, low, high)
		for i, line := range append([]string{name + ": " + words.FormatRounded(low, 3) + " to " + words.FormatRounded(high, 3)}, canvas.RenderLines()...) {
			rows[i] = append(rows[i], line)
		}
	}
	return answer.Block{Role: answer.RoleTable, Rows: rows}
}
