package ratings

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/activity/attribution"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/output"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// GenerateOptions has one field for each flag of `attribution generate`.
type GenerateOptions struct {
	Scale string
	// Rating and Tolerance are in the scale's units. If nil, they are 1.5 and 0.3 standard deviations, as in the paper.
	Rating, Tolerance *float64
	// Bound is a cost, or a multiple of the minimum cost, as in "4x". The default is "2x".
	Bound     string
	Start     []float64
	StepCount int
	// LogPath and SVGPath are output files. Either may be empty.
	LogPath, SVGPath string
}

// Generate searches for the path within the cost bound whose predicted rating is closest to the target.
func (h *Handler) Generate(ctx context.Context, options GenerateOptions) (*answer.GeneratedPath, error) {
	computeBound, err := parseBound(cmp.Or(options.Bound, "2x"))
	switch {
	case err != nil:
		return nil, err
	case options.LogPath != "" && filepath.Clean(options.LogPath) == filepath.Clean(options.SVGPath):
		return nil, session.UsageError("-o and --svg name the same file; use different paths")
	case strings.EqualFold(filepath.Ext(options.LogPath), ".svg"):
		return nil, session.UsageError("-o writes the path as CSV; for an image, use --svg")
	}
	if err := h.checkOutputs(options.LogPath, options.SVGPath); err != nil {
		return nil, err
	}
	grid, err := h.loadMap(ctx)
	if err != nil {
		return nil, err
	}
	start, err := h.findStartCell(ctx, grid, options.Start)
	if err != nil {
		return nil, err
	}
	m, err := h.loadModel(ctx)
	if err != nil {
		return nil, err
	}
	order, err := m.MapFeatureIndexes()
	if err != nil {
		return nil, fmt.Errorf("%w; to generate paths, train on ratings and logs with --map", err)
	}
	request := attribution.Request{StepCount: options.StepCount, Seed: h.session.Seed}
	if request.Target, err = options.buildTarget(m); err != nil {
		return nil, err
	}
	h.session.ReportStage("planning")
	if request.Initial, err = grid.PlanCover(ctx, start); err != nil {
		return nil, err
	}
	request.CostBound = computeBound(request.Initial.Cost)
	h.session.ReportStage("shaping the path")
	path, err := m.Generate(ctx, grid, request)
	if err != nil {
		return nil, err
	}
	evaluatePath := func(p attribution.Path) plannedPath {
		predicted := predictPath(m, "", attribution.AppendFeatures(nil, grid.ComputeFeatures(p), order))
		return plannedPath{predictedPath: predicted, cells: p, cost: grid.ComputeCost(p), divergence: predicted.ratings[request.Scale].ComputeDivergence(request.Target)}
	}
	f, result := h.newFormatter(m), searchResult{grid: grid, Request: request, initial: evaluatePath(request.Initial.Path), best: evaluatePath(path)}
	if err = writeTable(ctx, options.LogPath, buildPathColumns(grid, path, m.IsSimulated)); err == nil && options.SVGPath != "" {
		err = output.Write(ctx, options.SVGPath, func(w io.Writer) error {
			_, err := io.WriteString(w, f.renderSVG(result))
			return err
		})
	}
	return f.describeSearch(result), err
}

// parseBound returns a function from the minimum cost to the bound.
func parseBound(text string) (func(minCost int) int, error) {
	number, isMultiple := strings.CutSuffix(strings.ToLower(strings.TrimSpace(text)), "x")
	n, err := strconv.ParseFloat(number, 64)
	if err != nil || !(n >= 0 && n <= attribution.MaxCost) || isMultiple && n < 1 {
		return nil, session.UsageError(fmt.Sprintf("--bound must be a multiple of the minimum cost (at least 1x) or a cost up to %s, not %q", words.FormatInt(attribution.MaxCost), text))
	}
	return func(minCost int) int { return int(phrase.Choose(isMultiple, n*float64(minCost)+1e-9, n)) }, nil
}

func (options GenerateOptions) buildTarget(m *attribution.Model) (t attribution.Target, err error) {
	t.Scale = m.FindScale(options.Scale)
	if t.Scale < 0 {
		return t, session.UsageError(fmt.Sprintf("the model has no scale %q for --look; %s", options.Scale, words.FormatSuggestion(options.Scale, listNames(m.Scales))))
	}
	r := m.Scales[t.Scale]
	t.Rating = *cmp.Or(options.Rating, new(r.Mean+1.5*r.StdDev))
	t.Tolerance = *cmp.Or(options.Tolerance, new(words.RoundDigits(0.3*r.StdDev, 2)))
	if !(t.Tolerance >= r.StdDev/1000 && t.Tolerance <= r.StdDev*1000) {
		return t, session.UsageError(fmt.Sprintf("--tolerance is a standard deviation above 0, such as %s", words.FormatRounded(0.3*r.StdDev, 2)))
	} else if options.Rating == nil { // round, so that the printed target can be passed to --rating
		unit := math.Pow10(int(math.Floor(math.Log10(t.Tolerance))))
		t.Rating = words.RoundDigits(math.Round(t.Rating/unit)*unit, 12)
	}
	if !(math.Abs(r.Standardize(t.Rating)) <= 10) || math.IsNaN(t.Rating) {
		return t, session.UsageError(fmt.Sprintf("ratings of %s range from %s to %s; give a --rating near that range", r.Name, words.FormatRounded(r.Min, 2), words.FormatRounded(r.Max, 2)))
	}
	return t, nil
}

// findStartCell uses position, or else the map's start, or else the first run's start.
func (h *Handler) findStartCell(ctx context.Context, grid *attribution.Map, position []float64) (attribution.Cell, error) {
	switch {
	case isPoint(position):
		return grid.FindCell(position[0], position[1]), nil
	case position == nil && grid.Start != attribution.NoCell:
		return grid.Start, nil
	case position != nil || len(h.session.LogPaths) == 0:
		return 0, session.UsageError("no valid start position; set it with --start X,Y, with s in the map's drawing, or with a log of a run")
	}
	log, err := h.loadLog(ctx, h.session.LogPaths)
	if err == nil {
		_, err = selectRuns(log, "")
	}
	if err != nil {
		return 0, err
	}
	paths, err := h.rasterizeRuns(ctx, log, []int{0})
	if err != nil {
		return 0, err
	}
	return paths[0].start, nil
}

// buildPathColumns returns path as log columns. Each row's action leads to the next row.
func buildPathColumns(grid *attribution.Map, path attribution.Path, isSimulated bool) []*runlog.Column {
	t, x, y := &runlog.Column{Field: "t"}, &runlog.Column{Field: "x"}, &runlog.Column{Field: "y"}
	actions := make([]string, len(path))
	for i, cell := range path {
		cx, cy := grid.GetCenter(cell)
		t.Append(words.RoundDigits(float64(i)*cmp.Or(grid.TickSeconds, 1), 12))
		x.Append(cx)
		y.Append(cy)
		actions[i] = getMoveAction(grid, cell, path[min(i+1, len(path)-1)])
	}
	columns := []*runlog.Column{t, x, y, newTextColumn("action", actions)}
	if isSimulated {
		columns = append(columns, newSimulatedColumn(len(path)))
	}
	return columns
}
