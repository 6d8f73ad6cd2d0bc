package ratings

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/debrief-workbench/debrief/activity/attribution"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/history"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

func (h *Handler) loadMap(ctx context.Context) (*attribution.Map, error) {
	return h.grid.Load(ctx, func(ctx context.Context) (*attribution.Map, error) {
		if h.getMapPath() == "" {
			return nil, errNoMap
		}
		m, warnings, err := attribution.ReadMap(ctx, h.getMapPath())
		if err != nil {
			return nil, err
		}
		for _, warning := range warnings {
			h.session.Warn(warning)
		}
		if h.options.CellSize > 0 {
			m.CellSize = h.options.CellSize
		}
		copy(m.Origin[:], h.options.Origin)
		return m, nil
	})
}

// loadLog reads the logs at paths, without the map and the ratings that may be in the same directory.
func (h *Handler) loadLog(ctx context.Context, paths []string) (*runlog.Log, error) {
	if len(paths) == 0 {
		return nil, session.UsageError("this needs the logs of the robot's paths; name a file, a directory or a glob")
	}
	if h.options.Map+h.options.Ratings == "" && slices.Equal(paths, h.session.LogPaths) {
		return h.session.LoadLog(ctx)
	}
	inputs, err := session.ExpandPaths(paths, h.getMapPath(), h.getRatingsPath())
	if err != nil {
		return nil, err
	}
	return h.session.ReadInputs(ctx, inputs, h.session.BuildLoadOptions())
}

// selectRuns returns the run with that id, or all runs if id is empty.
func selectRuns(log *runlog.Log, id string) ([]int, error) {
	if len(log.Runs) == 0 || len(log.Streams) == 0 {
		return nil, errors.New("the logs hold no runs; check them with `debrief info`")
	} else if id == "" {
		return numeric.MakeIndexes(len(log.Runs)), nil
	}
	run, err := session.FindRun(log, id)
	return []int{run}, err
}

func (h *Handler) findPositionSignals(log *runlog.Log) (x, y runlog.Signal, err error) {
	steps := runlog.NewSteps(log, log.Streams[0])
	var names []string
	for _, s := range steps.Signals() {
		if s.Kind == runlog.Number && s.Role == runlog.SignalRole {
			names = append(names, s.Name)
		}
	}
	if h.options.Position == nil {
		x, y, found := history.Position(steps)
		if !found && names == nil {
			err = errors.New("the logs have no positions; they need numeric signals for x and y")
		} else if !found {
			err = fmt.Errorf("no signals are named like the robot's x and y; name them with --position X,Y, from %s", words.FormatTruncatedList(names, 8))
		}
		return x, y, err
	}
	var pair [2]runlog.Signal
	for i, name := range h.options.Position {
		pair[i], _ = steps.LookupSignalIgnoreCase(name)
		if pair[i].Column == nil || pair[i].Kind != runlog.Number {
			return x, y, fmt.Errorf("the logs have no numbers named %s; %s", name, words.FormatSuggestion(name, names))
		}
	}
	if pair[0].Stream != pair[1].Stream {
		err = errors.New("the two signals of --position are not recorded together; name two of one topic")
	}
	return pair[0], pair[1], err
}

// rasterizeRuns converts runs to paths on the map. A run that fails is skipped with a warning, unless all fail.
func (h *Handler) rasterizeRuns(ctx context.Context, log *runlog.Log, runs []int) ([]rasterizedPath, error) {
	m, err := h.loadMap(ctx)
	if err != nil {
		return nil, err
	}
	x, y, err := h.findPositionSignals(log)
	if err != nil {
		return nil, err
	}
	type result struct {
		rasterizedPath
		offMapCount, wallCount int
		err                    error
	}
	results := parallel.Map(runs, func(run int) (r result) {
		from, to := x.Stream.GetRowRange(run)
		var path attribution.Path
		r.run, r.err = log.Runs[run].ID, ctx.Err()
		if r.err == nil {
			path, r.offMapCount, r.err = m.Rasterize(x.Stream.Times[from:to], x.ReadRange(from, to), y.ReadRange(from, to))
		}
		if r.err == nil {
			r.rasterizedPath = rasterizedPath{r.run, path[0], len(path), m.ComputeCost(path), m.ComputeFeatures(path)}
			r.wallCount = m.CountSteps(path, attribution.Wall)
		} else if errors.Is(r.err, attribution.ErrOffMap) {
			r.err = fmt.Errorf("%w, which covers %s; check --cell and --origin", r.err, formatExtent(m))
		}
		return r
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	} else if !slices.ContainsFunc(results, func(r result) bool { return r.err == nil }) {
		return nil, fmt.Errorf("run %s cannot be converted to a path on the map: %w", results[0].run, results[0].err)
	}
	var paths []rasterizedPath
	var offMapRuns, wallRuns []string
	for _, r := range results {
		if r.err != nil {
			h.session.Warn(fmt.Sprintf("left out run %s: %v", r.run, r.err))
			continue
		}
		paths = append(paths, r.rasterizedPath)
		if r.offMapCount > 0 {
			offMapRuns = append(offMapRuns, r.run)
		}
		if r.wallCount > 0 {
			wallRuns = append(wallRuns, r.run)
		}
	}
	h.warnAboutRuns(offMapRuns, "positions off the map were left out")
	h.warnAboutRuns(wallRuns, "the path goes through walls, and was measured all the same; check that this is the right map")
	return paths, nil
}

func (h *Handler) warnAboutRuns(ids []string, problem string) {
	if len(ids) > 0 {
		h.session.Warn(fmt.Sprintf("in %s (%s), %s", words.FormatCount(len(ids), "run"), words.FormatTruncatedList(ids, 8), problem))
	}
}

// rasterizeLogs reads logs and rasterizes the named run, or all runs if run is empty.
func (h *Handler) rasterizeLogs(ctx context.Context, logs []string, run string) (*runlog.Log, []rasterizedPath, error) {
	if _, err := h.loadMap(ctx); err != nil { // fail before reading the logs, which is slow
		return nil, nil, err
	}
	log, err := h.loadLog(ctx, logs)
	if err != nil {
		return nil, nil, err
	}
	runs, err := selectRuns(log, run)
	if err != nil {
		return nil, nil, err
	}
	paths, err := h.rasterizeRuns(ctx, log, runs)
	return log, paths, err
}

// MeasureFeatures measures the named run, or each run, on the map. Unless path is empty, it also writes the features there as CSV.
func (h *Handler) MeasureFeatures(ctx context.Context, run, path string) (*answer.PathFeatures, error) {
	if err := h.checkOutputs(path); err != nil {
		return nil, err
	}
	_, paths, err := h.rasterizeLogs(ctx, h.session.LogPaths, run)
	if err != nil {
		return nil, err
	}
	columns := []*runlog.Column{newTextColumn("run", parallel.Map(paths, func(p rasterizedPath) string { return p.run }))}
	for i, name := range attribution.FeatureNames {
		columns = append(columns, runlog.Column{Field: name}.WithValues(parallel.Map(paths, func(p rasterizedPath) float64 { return p.features[i] })))
	}
	return describeFeatures(paths), writeTable(ctx, path, columns)
}

// collectFeatures returns m's features for each run: the means of the columns with those names if log has them all,
// and otherwise the features measured on the map.
func (h *Handler) collectFeatures(ctx context.Context, m *attribution.Model, log *runlog.Log, runs []int) (paths []predictedPath, isMeasured bool, err error) {
	signals := runlog.NewSteps(log, log.Streams[0]).Signals()
	var columns []runlog.Signal
	var absent []string
	for _, f := range m.Features {
		if i := slices.IndexFunc(signals, func(s runlog.Signal) bool { return attribution.IsSameName(s.Field, f.Name) && !s.Kind.HasLabels() }); i >= 0 {
			columns = append(columns, signals[i])
		} else {
			absent = append(absent, f.Name)
		}
	}
	if absent == nil {
		for _, run := range runs {
			path := predictedPath{run: log.Runs[run].ID}
			for _, c := range columns {
				from, to := c.Stream.GetRowRange(run)
				path.features = append(path.features, stat.Mean(numeric.SortFinite(c.ReadRange(from, to)), nil))
			}
			paths = append(paths, path)
			if slices.ContainsFunc(path.features, runlog.IsMissing) {
				absent = append(absent, path.run)
			}
		}
		h.warnAboutRuns(absent, "a feature has no value, and was taken to be average")
		return paths, false, nil
	}
	order, err := m.MapFeatureIndexes()
	if err != nil {
		return nil, false, fmt.Errorf("the model takes %s, which these logs lack; give a table with a row for each run and a column for each feature", words.FormatTruncatedList(absent, 6))
	}
	rasterized, err := h.rasterizeRuns(ctx, log, runs)
	for _, p := range rasterized {
		paths = append(paths, predictedPath{run: p.run, features: attribution.AppendFeatures(nil, p.features, order)})
	}
	return paths, true, err
}
