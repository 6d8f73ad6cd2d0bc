package ratings

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/debrief-workbench/debrief/activity/attribution"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/load"
)

// SurveyOptions configures how a table of ratings is read and reduced. The zero value infers everything.
type SurveyOptions struct {
	attribution.Layout
	// FactorNames are in descending order of explained variance.
	FactorCount int
	FactorNames []string
	// SkipFactors trains on the items themselves, regardless of their count.
	SkipFactors bool
}

// maxDirectItemCount is the largest number of items that are predicted without factor analysis by default.
const maxDirectItemCount = 5

func (h *Handler) readSurvey(ctx context.Context, layout attribution.Layout) (*attribution.Survey, error) {
	path := h.getRatingsPath()
	if path == "" {
		return nil, session.UsageError("no ratings given; name their table, or add attribution: {ratings: FILE} to " + project.FileName)
	}
	loadOptions := load.Options{RunColumn: h.session.Project.Columns.Run, Stdin: h.session.Options.Stdin}
	table, err := load.Read(ctx, []string{path}, loadOptions)
	if err != nil && loadOptions.RunColumn != "" && h.session.Options.RunColumn == "" { // the project's run column may exist only in the logs
		table, err = load.Read(ctx, []string{path}, load.Options{})
	}
	if err != nil {
		return nil, err
	}
	s, err := attribution.ReadSurvey(table, layout)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, warning := range s.Warnings {
		h.session.Warn(warning)
	}
	return s, nil
}

func analyzeFactors(ctx context.Context, s *attribution.Survey, options SurveyOptions, seed uint64) (*attribution.Factors, error) {
	if options.FactorCount == 0 {
		options.FactorCount = len(options.FactorNames)
	}
	if options.FactorNames != nil && (len(slices.Compact(slices.Sorted(slices.Values(options.FactorNames)))) != options.FactorCount || len(options.FactorNames) != options.FactorCount || slices.Contains(options.FactorNames, "")) {
		return nil, session.UsageError(fmt.Sprintf("--names needs a different name for each of %s", words.FormatCount(options.FactorCount, "factor")))
	}
	f, err := attribution.AnalyzeFactors(ctx, s.Items, options.FactorCount, seed)
	for i := 0; err == nil && i < len(options.FactorNames); i++ {
		f.Factors[i].Name = options.FactorNames[i]
	}
	return f, err
}

// FindFactors runs a factor analysis of the ratings. Unless path is empty, it writes each row's scores there as a training table.
func (h *Handler) FindFactors(ctx context.Context, options SurveyOptions, path string) (*answer.Factors, error) {
	if err := h.checkOutputs(path); err != nil {
		return nil, err
	}
	s, err := h.readSurvey(ctx, options.Layout)
	if err != nil {
		return nil, err
	}
	f, err := analyzeFactors(ctx, s, options, h.session.Seed)
	if err != nil {
		return nil, err
	}
	s = s.ReduceToFactors(f)
	var columns []*runlog.Column
	if s.HasRunIDs {
		columns = append(columns, newTextColumn("run", s.PathIDs))
	}
	if s.RaterIDs != nil {
		columns = append(columns, newTextColumn("rater", s.RaterIDs))
	}
	if s.IsSimulated {
		columns = append(columns, newSimulatedColumn(len(s.PathIDs)))
	}
	for _, c := range slices.Concat(s.Features, s.Items) {
		columns = append(columns, runlog.Column{Field: c.Name}.WithValues(c.Values))
	}
	return describeFactors(s, options.FactorCount == 0 && options.FactorNames == nil), writeTable(ctx, path, columns)
}

// newSimulatedColumn returns the column that marks a table as derived from simulated ratings.
func newSimulatedColumn(rowCount int) *runlog.Column {
	return runlog.Column{Field: "simulated", Kind: runlog.Bool}.WithValues(slices.Repeat([]float64{1}, rowCount))
}

// Train saves a model of the ratings at path, and describes its accuracy on held-out paths.
func (h *Handler) Train(ctx context.Context, options SurveyOptions, modelOptions attribution.Options, path string) (*answer.RatingModel, error) {
	if err := modelOptions.Validate(); err != nil {
		return nil, session.UsageError(err.Error())
	} else if err = modelFile.CheckTarget(path); err != nil {
		return nil, err
	}
	m, err := h.trainModel(ctx, options, modelOptions)
	if err != nil {
		return nil, err
	}
	return formatter{model: m}.describeModel(), modelFile.Write(ctx, path, m)
}

func (h *Handler) trainModel(ctx context.Context, options SurveyOptions, modelOptions attribution.Options) (*attribution.Model, error) {
	s, err := h.readSurvey(ctx, options.Layout)
	if err != nil {
		return nil, err
	}
	hasMapFeatures := slices.ContainsFunc(s.Features, func(c attribution.Column) bool { return attribution.FindFeatureIndex(c.Name) >= 0 })
	if s.Features == nil || len(h.session.Options.Logs) > 0 && h.getMapPath() != "" && options.Features == nil && !hasMapFeatures {
		if err = h.measureRatedRuns(ctx, s); err != nil {
			return nil, err
		}
	}
	if isRequested := options.FactorCount != 0 || options.FactorNames != nil; isRequested || len(s.Items) > maxDirectItemCount && !options.SkipFactors {
		if f, err := analyzeFactors(ctx, s, options, modelOptions.Seed); err == nil {
			s = s.ReduceToFactors(f)
		} else if !errors.Is(err, attribution.ErrNoFactors) {
			return nil, err
		}
	}
	h.session.ReportStage("learning from the ratings")
	return attribution.Train(ctx, s, modelOptions)
}

// measureRatedRuns sets the features of s from the logs of the runs that it names.
func (h *Handler) measureRatedRuns(ctx context.Context, s *attribution.Survey) error {
	logs := h.session.LogPaths
	if h.options.Ratings == "" && h.session.Project.LogPaths != nil {
		logs = h.session.Project.LogPaths // the project's ratings refer to its own logs, not the queried ones
	}
	if !s.HasRunIDs {
		return fmt.Errorf("%s has neither a run column nor feature columns; name them with --run-column or --features", h.getRatingsPath())
	} else if len(logs) == 0 {
		return session.UsageError(h.getRatingsPath() + " has no features; name their columns with --features, or add the logs of the rated runs and --map")
	}
	log, paths, err := h.rasterizeLogs(ctx, logs, "")
	if err != nil {
		return err
	}
	features := map[string][]float64{}
	for _, p := range paths {
		features[p.run] = p.features
	}
	absent := s.SetFeatures(func(id string) []float64 {
		if features[id] == nil {
			if run, err := session.FindRun(log, id); err == nil {
				id = log.Runs[run].ID
			}
		}
		return features[id]
	})
	if len(s.PathIDs) == 0 {
		return fmt.Errorf("the ratings are of runs %s, and the logs have runs %s; give both the same ids", words.FormatTruncatedList(absent, 3),
			words.FormatTruncatedList(parallel.Map(paths, func(p rasterizedPath) string { return p.run }), 3))
	}
	h.warnAboutRuns(absent, "the ratings were left out, as the logs have no such path")
	return nil
}

// SplitArguments takes the first argument as the table of ratings, unless it is a directory of logs with a project file.
func SplitArguments(args []string) (ratings string, logs []string) {
	if len(args) == 0 {
		return "", nil
	} else if info, err := os.Stat(args[0]); err == nil && info.IsDir() && project.FindFile(args[:1]) != "" {
		return "", args
	}
	return args[0], args[1:]
}
