// Package ratings predicts how people rate a robot's paths, trains such models, and generates paths with a chosen rating.
package ratings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/activity/attribution"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/modelfile"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/output"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/runlog"
)

var modelFile = modelfile.Format[attribution.Model]{Kind: "attribution model", Version: 1, SaveCommand: "debrief attribution train"}

const (
	errNoMap     session.UsageError = "this needs a map of the floor; give it with --map, or add attribution: {map: FILE} to " + project.FileName
	errNoRatings session.UsageError = "this needs a model of people's ratings; give it with -m, after `debrief attribution train RATINGS -o FILE`, or add attribution: {ratings: FILE} to " + project.FileName
)

// MapOptions locates the map and the ratings, and aligns logs with the map. Each field corresponds to a flag.
type MapOptions struct {
	Map      string
	CellSize float64
	Origin   []float64
	Position []string
	// Ratings is the table to analyze or train on. It overrides the project file's.
	Ratings string
	// Force allows an output to replace a file that is not an input.
	Force bool
}

// A Handler serves rating queries and the attribution commands. It is safe for concurrent use.
type Handler struct {
	session   *session.Session
	options   MapOptions
	modelPath string

	grid  session.Lazy[*attribution.Map]
	model session.Lazy[*attribution.Model]
}

// ModelFormat is the format of a saved attribution model. The handler reads the file when it is first needed.
var ModelFormat = session.ModelFormat{Matches: modelFile.MatchesFile}

// New returns the handler for s, with the project file's map.
func New(s *session.Session) *Handler {
	return &Handler{session: s, modelPath: phrase.Choose(s.ModelKind == session.RatingModel, s.Options.Model, "")}
}

// Open returns a handler with its own session, which may have no logs. options.Model is an attribution model.
func Open(options session.Options, mapOptions MapOptions, formats map[session.ModelKind]session.ModelFormat) (*Handler, error) {
	switch {
	case mapOptions.CellSize != 0 && mapOptions.CellSize < attribution.MinCellSize || !numeric.IsFinite(mapOptions.CellSize):
		return nil, session.UsageError("--cell is the side of a cell, and must be above 0")
	case mapOptions.Origin != nil && !isPoint(mapOptions.Origin):
		return nil, session.UsageError("--origin is the centre of the first cell, written X,Y")
	case mapOptions.Position != nil && len(mapOptions.Position) != 2:
		return nil, session.UsageError("--position names two signals, written X,Y")
	}
	modelPath, logs := options.Model, options.Logs
	options.Model = ""
	if len(logs) == 0 {
		options.Logs = []string{cmp.Or(mapOptions.Ratings, ".")} // only to find the project file
	}
	s, err := session.Open(options, formats)
	if err != nil {
		return nil, err
	} else if len(logs) == 0 {
		s.Options.Logs, s.LogPaths = nil, s.Project.LogPaths
	}
	return &Handler{session: s, options: mapOptions, modelPath: modelPath}, nil
}

func isPoint(p []float64) bool { return len(p) == 2 && numeric.IsFinite(p[0]+p[1]) }

func (h *Handler) getMapPath() string {
	return cmp.Or(h.options.Map, h.session.Project.Attribution.MapPath)
}

func (h *Handler) getRatingsPath() string {
	return cmp.Or(h.options.Ratings, h.session.Project.Attribution.RatingsPath)
}

// Answer answers "how did run 3 look to people?". An empty q.Run means the last.
func (h *Handler) Answer(ctx context.Context, q query.Query) (*answer.Answer, error) {
	result, err := h.predictRuns(ctx, q.Run, true)
	if errors.Is(err, errNoMap) || errors.Is(err, errNoRatings) {
		return describeMissingInputs(q.Run, errors.Is(err, errNoRatings), h.getMapPath() == ""), nil
	} else if err != nil {
		return nil, err
	}
	return h.newFormatter(result.model).describeRun(result.paths[0], q.Run == "" && result.totalRunCount > 1), nil
}

// Predict returns the predicted ratings of the named run, or of each run if run is empty.
func (h *Handler) Predict(ctx context.Context, run string) (*answer.RatingPredictions, error) {
	result, err := h.predictRuns(ctx, run, false)
	if err != nil {
		return nil, err
	}
	return h.newFormatter(result.model).describePredictions(result.paths, result.isMeasured), nil
}

// A predictionResult is a model's predictions for the selected runs.
type predictionResult struct {
	model         *attribution.Model
	paths         []predictedPath
	totalRunCount int
	isMeasured    bool // the features come from the map, not from log columns
}

// predictRuns predicts the named run. If run is empty it predicts all runs, or the last if isLastOnly is set.
func (h *Handler) predictRuns(ctx context.Context, run string, isLastOnly bool) (result predictionResult, err error) {
	if result.model, err = h.loadModel(ctx); err != nil {
		return result, err
	}
	log, err := h.loadLog(ctx, h.session.LogPaths)
	if err != nil {
		return result, err
	}
	runs, err := selectRuns(log, run)
	if err != nil {
		return result, err
	} else if isLastOnly {
		runs = runs[len(runs)-1:]
	}
	result.totalRunCount = len(log.Runs)
	if result.paths, result.isMeasured, err = h.collectFeatures(ctx, result.model, log, runs); err != nil {
		return result, err
	}
	parallel.For(len(result.paths), func(i int) {
		if ctx.Err() == nil {
			result.paths[i] = predictPath(result.model, result.paths[i].run, result.paths[i].features)
		}
	})
	return result, ctx.Err()
}

func predictPath(m *attribution.Model, run string, features []float64) predictedPath {
	return predictedPath{run: run, features: features, ratings: m.Predict(features), effects: m.ComputeShapleyValues(features)}
}

// loadModel returns the model of -m or of the project file, or else trains one on the project's ratings.
func (h *Handler) loadModel(ctx context.Context) (*attribution.Model, error) {
	return h.model.Load(ctx, func(ctx context.Context) (*attribution.Model, error) {
		path := cmp.Or(h.modelPath, h.session.Project.Attribution.ModelPath)
		if path == "" && h.getRatingsPath() == "" {
			return nil, errNoRatings
		} else if path == "" {
			// The default seed of `attribution train` makes the answer, its check and a saved model agree.
			return h.trainModel(ctx, SurveyOptions{}, attribution.Options{Seed: session.DefaultSeed, SkipOneComponent: true})
		}
		m, err := modelFile.Read(path)
		if err != nil {
			return nil, err
		} else if err = m.Validate(); err != nil {
			return nil, modelFile.WrapContentError(path, err)
		}
		return m, nil
	})
}

// newFormatter returns a formatter for m whose checks repeat the map flags.
func (h *Handler) newFormatter(m *attribution.Model) formatter {
	base := phrase.NewFormatter(h.session.WithModelPath("")) // -m may be a model of another kind
	f, options := formatter{Formatter: base, model: m, modelPath: h.modelPath}, h.options
	addFlag := func(name, value string) {
		if value != "" {
			f.mapFlags = append(f.mapFlags, name, value)
		}
	}
	addFlag("--map", options.Map)
	addFlag("--cell", phrase.Choose(options.CellSize != 0, runlog.FormatNumber(options.CellSize), ""))
	addFlag("--origin", strings.Join(phrase.Map(options.Origin, runlog.FormatNumber), ","))
	addFlag("--position", strings.Join(options.Position, ","))
	return f
}

// checkOutputs rejects a path that is an input or that exists, before any slow work. It accepts an empty path.
func (h *Handler) checkOutputs(paths ...string) error {
	inputs := []string{h.getMapPath(), h.getRatingsPath(), h.modelPath, h.session.Project.Attribution.ModelPath, h.session.Project.Path}
	logs, _ := h.session.ListInputs() // reading the logs reports this error, if they are needed
	for _, log := range logs {
		inputs = append(inputs, log.Path)
	}
	for _, path := range paths {
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("the directory of %s does not exist; create it first", path)
		} else if _, err := os.Lstat(path); err != nil {
			continue
		} else if slices.ContainsFunc(inputs, func(input string) bool { return output.CheckNotInput(path, input) != nil }) {
			return fmt.Errorf("%s is one of the inputs, which are never changed; give the output another name", path)
		} else if !h.options.Force {
			return fmt.Errorf("%s exists; give the output another name, or add --force to replace it", path)
		}
	}
	return nil
}

// writeTable writes CSV, unless the path is empty.
func writeTable(ctx context.Context, path string, columns []*runlog.Column) error {
	if path == "" {
		return nil
	}
	return output.Write(ctx, path, func(w io.Writer) error {
		return output.WriteCSV(ctx, w, &runlog.Table{RowCount: columns[0].Len(), Columns: columns})
	})
}

func newTextColumn(name string, values []string) *runlog.Column {
	c := &runlog.Column{Field: name, Kind: runlog.Text, Labels: values}
	for row := range values {
		c.Append(float64(row))
	}
	return c
}
