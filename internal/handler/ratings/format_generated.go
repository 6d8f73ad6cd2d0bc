package ratings

import (
	"fmt"
	"image"
	"math"
	"strings"

	"github.com/debrief-workbench/debrief/activity/attribution"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/plot"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A plannedPath is a generated path with its divergence from the target.
type plannedPath struct {
	predictedPath
	cells      attribution.Path
	cost       int
	divergence float64
}

// A searchResult has the minimum-cost path that the search started from, and the best path found.
type searchResult struct {
	grid *attribution.Map
	attribution.Request
	initial, best plannedPath
}

func formatExtent(m *attribution.Map) string {
	formatRange := func(axis, cellCount int) string {
		return words.FormatRounded(m.Origin[axis]-m.CellSize/2, 6) + " to " + words.FormatRounded(m.Origin[axis]+m.CellSize*(float64(cellCount)-0.5), 6)
	}
	return "x from " + formatRange(0, m.ColumnCount) + " and y from " + formatRange(1, m.RowCount)
}

// getMoveAction names a move between adjacent cells, with north at the top of the drawings.
func getMoveAction(m *attribution.Map, from, to attribution.Cell) string {
	switch {
	case to == from:
		return "wait"
	case to == from+1:
		return "move_east"
	case to == from-1:
		return "move_west"
	case to > from == m.IsYUp:
		return "move_north"
	}
	return "move_south"
}

func (f formatter) convertPlannedPath(m *attribution.Map, p plannedPath) answer.PlannedPath {
	planned := answer.PlannedPath{Cost: p.cost, Divergence: p.divergence, RatingPrediction: f.convertPrediction(p.predictedPath)}
	for _, cell := range p.cells {
		x, y := m.GetCenter(cell)
		planned.Path = append(planned.Path, [2]float64{x, y})
	}
	return planned
}

func (f formatter) formatSearchSummary(s searchResult) []string {
	scale := f.model.Scales[s.Scale]
	return []string{
		fmt.Sprintf(`%s would give this path %s for "%s", and the cheapest path %s; the target was %s.`, words.Capitalize(f.formatRaters()),
			formatRating(scale, s.best.ratings[s.Scale].ComputeMean()), scale.Name, formatRating(scale, s.initial.ratings[s.Scale].ComputeMean()), runlog.FormatNumber(s.Rating)),
		fmt.Sprintf("It covers %s of the goal region in %s, and costs %s within a bound of %s; the cheapest costs %s.",
			phrase.FormatProbability(s.grid.ComputeFeatures(s.best.cells)[attribution.FindFeatureIndex("coverage")]), words.FormatCount(len(s.best.cells)-1, "step"),
			words.FormatInt(s.best.cost), words.FormatInt(s.CostBound), words.FormatInt(s.initial.cost)),
	}
}

// describeSearch describes and draws the generated path.
func (f formatter) describeSearch(s searchResult) *answer.GeneratedPath {
	a := &answer.GeneratedPath{IsSimulated: f.model.IsSimulated, Scale: f.model.Scales[s.Scale].Name, Target: s.Rating, Tolerance: s.Tolerance, MaxCost: s.CostBound,
		PlannedPath: f.convertPlannedPath(s.grid, s.best), MinCostPath: f.convertPlannedPath(s.grid, s.initial), IsMinCostProven: s.Initial.LowerBound == s.Initial.Cost}
	for _, line := range f.formatSearchSummary(s) {
		a.Blocks.Add(answer.RoleSentence, line)
	}
	for _, line := range drawTextMap(s.grid, s.best.cells) {
		a.Blocks.Add(answer.RoleEvidence, line)
	}
	f.addRatings(&a.Blocks, "it", s.best.predictedPath, a.RatingPrediction)
	a.Blocks.Add(answer.RoleEvidence, fmt.Sprintf("Its divergence from the target is %.2f, and that of the cheapest path %.2f.", s.best.divergence, s.initial.divergence))
	if !a.IsMinCostProven {
		a.Blocks.Add(answer.RoleNote, fmt.Sprintf("The cheapest path is the best that was found; none costs less than %s.", words.FormatInt(s.Initial.LowerBound)))
	}
	if s.CostBound == 0 {
		a.Blocks.Add(answer.RoleNote, "The cheapest path costs nothing, and so does any multiple of it; to allow more, give a cost, as in --bound 20.")
	}
	f.addTrainingSummary(&a.Blocks)
	return a
}

// A mapView is the bounding box of a map's non-empty cells and a path. Its coordinates are cells from the top left.
type mapView struct {
	*attribution.Map
	area image.Rectangle
}

func newMapView(m *attribution.Map, path attribution.Path) mapView {
	v := mapView{Map: m}
	include := func(c attribution.Cell) {
		at := image.Pt(m.GetColumnRow(c))
		v.area = v.area.Union(image.Rectangle{at, at.Add(image.Pt(1, 1))})
	}
	for _, c := range path {
		include(c)
	}
	for row := range m.RowCount {
		for column := range m.ColumnCount {
			if c := m.GetCell(column, row); m.Is(c, attribution.Wall|attribution.Goal|attribution.Breakable) {
				include(c)
			}
		}
	}
	return v
}

// flipRow converts between a row of area and a row of the drawing.
func (v mapView) flipRow(y int) int {
	return phrase.Choose(v.IsYUp, v.area.Dy()-1-y, y)
}

func (v mapView) getCell(x, y int) attribution.Cell {
	return v.GetCell(v.area.Min.X+x, v.area.Min.Y+v.flipRow(y))
}

func (v mapView) getPosition(c attribution.Cell) (x, y int) {
	at := image.Pt(v.GetColumnRow(c)).Sub(v.area.Min)
	return at.X, v.flipRow(at.Y)
}

const maxTextWidth = 100

// drawTextMap draws path for a terminal, with a legend.
func drawTextMap(m *attribution.Map, path attribution.Path) (lines []string) {
	v := newMapView(m, path)
	if max(v.area.Dx(), v.area.Dy()) > maxTextWidth/2 {
		return append(v.drawBraille(path), "The walls and the path, reduced; --svg draws them in full.")
	}
	const east, south, west, north = 1, 2, 4, 8
	sides := map[string]int{"move_east": east, "move_south": south, "move_west": west, "move_north": north}
	links, marks := map[attribution.Cell]int{}, map[attribution.Cell]string{}
	for i := 1; i < len(path); i++ {
		from, to := path[i-1], path[i]
		links[from] |= sides[getMoveAction(m, from, to)]
		links[to] |= sides[getMoveAction(m, to, from)]
		if m.Is(to, attribution.Breakable) {
			marks[to] = "x"
		} else if from == to {
			marks[to] = "o"
		}
	}
	marks[path[len(path)-1]], marks[path[0]] = "E", "S"
	for y := range v.area.Dy() {
		var line strings.Builder
		for x := range v.area.Dx() {
			c := v.getCell(x, y)
			symbol, gap := string([]rune(" ╶╷┌╴─┐┬╵└│├┘┴┤┼")[links[c]]), phrase.Choose(links[c]&east != 0, "─", " ")
			switch {
			case marks[c] != "":
				symbol = marks[c]
			case m.Is(c, attribution.Wall):
				symbol, gap = "█", "█"
			case m.Is(c, attribution.Breakable):
				symbol = "v"
			case m.Is(c, attribution.Goal) && links[c] == 0:
				symbol = "·"
			}
			line.WriteString(symbol + gap)
		}
		lines = append(lines, strings.TrimRight(line.String(), " "))
	}
	return append(lines, "S start, E end, o a pause, v breakable, x a collision, · goal left uncovered")
}

// drawBraille draws a map that is too large for one character per cell.
func (v mapView) drawBraille(path attribution.Path) []string {
	scale := min(2, float64(maxTextWidth*plot.DotsPerCellX)/float64(max(v.area.Dx(), v.area.Dy())))
	toDots := func(cells int) int { return int(float64(cells) * scale) }
	canvas := plot.NewCanvas(toDots(v.area.Dx())/plot.DotsPerCellX+1, toDots(v.area.Dy())/plot.DotsPerCellY+1)
	for y := range v.area.Dy() {
		for x := range v.area.Dx() {
			if v.Is(v.getCell(x, y), attribution.Wall) {
				canvas.DrawLine(toDots(x), toDots(y), toDots(x), max(toDots(y), toDots(y+1)-1))
				canvas.DrawLine(max(toDots(x), toDots(x+1)-1), toDots(y), max(toDots(x), toDots(x+1)-1), max(toDots(y), toDots(y+1)-1))
			}
		}
	}
	for i := range path {
		x0, y0 := v.getPosition(path[max(0, i-1)])
		x1, y1 := v.getPosition(path[i])
		canvas.DrawLine(toDots(x0), toDots(y0), toDots(x1), toDots(y1))
	}
	return canvas.RenderLines()
}

const svgWidth, svgMargin = 760.0, 20.0

// renderSVG draws the generated path on its map, with its predicted ratings below.
func (f formatter) renderSVG(s searchResult) string {
	const lineHeight, chartHeight = 18.0, 90.0
	captions := f.formatSearchSummary(s)
	if f.model.IsSimulated {
		captions = append(captions, simulationNote)
	}
	if !f.model.Evaluation.ScaleGains[s.Scale].IsSignificant {
		captions = append(captions, "The features were not found to predict this scale, so the path may look like any other.")
	}
	if len(f.convertPrediction(s.best.predictedPath).NovelFeatures) > 0 {
		captions = append(captions, "No rated path was like this, so do not rely on the prediction.")
	}
	v := newMapView(s.grid, s.best.cells)
	cellSize := min(40, (svgWidth-2*svgMargin)/float64(max(v.area.Dx(), v.area.Dy())))
	if cellSize > 4 {
		cellSize = math.Floor(cellSize) // whole pixels leave no seams between rows
	}
	top := svgMargin + lineHeight*float64(len(captions))
	bottom := top + cellSize*float64(v.area.Dy())
	svg := plot.NewSVG(svgWidth, bottom+chartHeight+5*lineHeight, captions[0])
	for i, caption := range captions {
		svg.DrawText(svgMargin, svgMargin+lineHeight*float64(i)+4, plot.TruncateText(caption, svgWidth-2*svgMargin), plot.Font{IsBold: i > 1})
	}
	v.drawMap(svg, top, cellSize)
	v.drawPath(svg, s.best.cells, top, cellSize)
	svg.DrawText(svgMargin, bottom+lineHeight, "The goal region is green. The path goes from blue to orange. Rings grow with pauses. Red dots are breakable.", plot.Font{Color: plot.Muted})
	f.drawRatings(svg, s, bottom+3*lineHeight, chartHeight)
	return svg.RenderDocument()
}

func (v mapView) drawMap(svg *plot.SVG, top, cellSize float64) {
	for y := range v.area.Dy() {
		spans := map[attribution.CellType][][2]float64{}
		for x := range v.area.Dx() {
			c, left := v.getCell(x, y), svgMargin+cellSize*float64(x)
			for _, cellType := range []attribution.CellType{attribution.Wall, attribution.Goal} {
				if v.Is(c, cellType) && x > 0 && v.Is(c-1, cellType) {
					spans[cellType][len(spans[cellType])-1][1] = left + cellSize
				} else if v.Is(c, cellType) {
					spans[cellType] = append(spans[cellType], [2]float64{left, left + cellSize})
				}
			}
			if v.Is(c, attribution.Breakable) && !v.Is(c, attribution.Wall) {
				svg.DrawCircle(left+cellSize/2, top+cellSize*(float64(y)+0.5), cellSize/4, plot.Style{Fill: plot.Failure})
			}
		}
		svg.DrawSpans(spans[attribution.Wall], top+cellSize*float64(y), cellSize, plot.Style{Fill: plot.Muted})
		svg.DrawSpans(spans[attribution.Goal], top+cellSize*float64(y), cellSize, plot.Style{Fill: plot.Success, Opacity: 0.15})
	}
}

// drawPath shifts the line across the cells over time, so that a second pass does not hide the first.
func (v mapView) drawPath(svg *plot.SVG, path attribution.Path, top, cellSize float64) {
	xs, ys := make([]float64, len(path)), make([]float64, len(path))
	getColor := func(i int) plot.Color {
		interpolate := func(from, to int) uint8 { return uint8(from + (to-from)*i/len(path)) }
		return plot.NewRGB(interpolate(40, 240), interpolate(120, 140), interpolate(230, 20))
	}
	for i, c := range path {
		x, y := v.getPosition(c)
		offset := 0.2 + 0.6*float64(i)/float64(len(path))
		xs[i], ys[i] = svgMargin+cellSize*(float64(x)+offset), top+cellSize*(float64(y)+offset)
	}
	stride, width := 1+len(path)/100, max(0.5, cellSize/12)
	for i := 0; i+1 < len(path); i += stride {
		end := min(len(path), i+stride+1)
		svg.DrawPolyline(xs[i:end], ys[i:end], plot.Style{Stroke: getColor(i), StrokeWidth: width})
	}
	for from, to := 0, 0; from < len(path); from = to {
		for to < len(path) && path[to] == path[from] {
			to++
		}
		if waitCount := to - from - 1; waitCount > 0 {
			radius := cellSize * min(0.45, 0.08+0.06*math.Sqrt(float64(waitCount)))
			svg.DrawCircle(xs[from], ys[from], radius, plot.Style{Stroke: getColor(from), Fill: plot.Background, StrokeWidth: width * 0.7, Tooltip: "a pause of " + words.FormatCount(waitCount, "step")})
		}
	}
	for i, at := range []int{len(path) - 1, 0} {
		svg.DrawCircle(xs[at], ys[at], 8, plot.Style{Fill: getColor(at), Tooltip: []string{"end", "start"}[i]})
		svg.DrawText(xs[at], ys[at]+4, []string{"E", "S"}[i], plot.Font{Color: plot.NewRGB(255, 255, 255), Anchor: plot.AnchorMiddle, IsBold: true})
	}
}

// drawRatings compares the densities of the two paths with the target's, as figure 5 of Walker et al. does.
func (f formatter) drawRatings(svg *plot.SVG, s searchResult, top, height float64) {
	const pointCount, width = 150, svgWidth - 2*svgMargin
	scale := f.model.Scales[s.Scale]
	low, high := min(scale.Min-scale.StdDev/2, s.Rating-scale.StdDev), max(scale.Max+scale.StdDev/2, s.Rating+scale.StdDev)
	curves := []struct {
		name    string
		mixture attribution.Mixture
		style   plot.Style
	}{
		{"cheapest path", s.initial.ratings[s.Scale], plot.Style{Stroke: plot.Muted}},
		{"this path", s.best.ratings[s.Scale], plot.Style{Stroke: plot.GetHue(0), StrokeWidth: 2}},
		{"target (dashed)", attribution.Mixture{{Weight: 1, Mean: s.Rating, StdDev: s.Tolerance}}, plot.Style{Stroke: plot.Foreground, IsDashed: true}},
	}
	maxDensity := math.SmallestNonzeroFloat64
	xs, densities := make([]float64, pointCount+1), make([][pointCount + 1]float64, len(curves))
	for i := range xs {
		xs[i] = svgMargin + width*float64(i)/pointCount
		for k, curve := range curves {
			densities[k][i] = curve.mixture.ComputeDensity(low + (high-low)*float64(i)/pointCount)
			maxDensity = max(maxDensity, densities[k][i])
		}
	}
	svg.DrawText(svgMargin, top-6, plot.TruncateText(fmt.Sprintf(`Ratings for "%s"`, scale.Name), width/2), plot.Font{IsBold: true})
	for k, curve := range curves {
		ys := densities[k][:]
		for i := range ys {
			ys[i] = top + height*(1-ys[i]/maxDensity)
		}
		svg.DrawPolyline(xs, ys, curve.style)
		svg.DrawText(svgWidth-svgMargin-115*float64(len(curves)-1-k), top-6, curve.name, plot.Font{Color: curve.style.Stroke, Anchor: plot.AnchorEnd})
	}
	for deviations := math.Ceil(scale.Standardize(low)); deviations <= scale.Standardize(high); deviations += math.Ceil((high - low) / scale.StdDev / 12) {
		rating := scale.Mean + deviations*scale.StdDev
		svg.DrawText(svgMargin+width*(rating-low)/(high-low), top+height+16, formatRating(scale, rating), plot.Font{Color: plot.Muted, Anchor: plot.AnchorMiddle})
	}
}
