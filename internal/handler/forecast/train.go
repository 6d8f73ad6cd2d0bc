package forecast

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/action"
	"github.com/debrief-workbench/debrief/internal/modelfile"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/runlog"
)

// A savedForecast is the content of a forecast file.
type savedForecast struct {
	Settings project.Settings `json:"settings"`
	Mission  project.Mission  `json:"mission"`
	Action   action.Spec      `json:"action,omitzero"`
	Model    *aat.Model       `json:"model"`
}

var forecastFile = modelfile.Format[savedForecast]{Kind: "forecast", Version: 1, SaveCommand: "debrief aat train"}

// ModelFormat is the format of a saved forecast.
var ModelFormat = session.ModelFormat{Matches: forecastFile.MatchesFile, Read: func(path string) (session.SavedModel, error) { return readForecast(path) }}

// GetSettings implements [session.SavedModel].
func (f *savedForecast) GetSettings() session.ModelSettings {
	return session.ModelSettings{Settings: f.Settings, Action: f.Action, Mission: &f.Mission}
}

func readForecast(path string) (*savedForecast, error) {
	saved, err := forecastFile.Read(path)
	if err != nil {
		return nil, err
	}
	err = errors.Join(saved.Settings.Validate(), saved.Model.Validate())
	if saved.Action.Signal != "" {
		err = errors.Join(err, saved.Action.Validate())
	}
	if slices.ContainsFunc(saved.Mission.ListExpressions(), func(dataset project.Expression) bool { return dataset.Expr == nil }) {
		err = errors.Join(err, errors.New("an assumption or progress measure in mission has no expression"))
	}
	if err != nil {
		return nil, forecastFile.WrapContentError(path, err)
	}
	return saved, nil
}

// TrainOptions selects the predictor and its inputs. The zero value is the default.
type TrainOptions struct {
	// Published, if set, selects the predictor of the paper.
	Published *aat.PublishedOptions
	// Checkers is "alignment" or "progress" to use only those; "" and "all" use both.
	Checkers string
}

func (h *Handler) buildModelOptions(options TrainOptions) (aat.Options, error) {
	modelOptions := aat.Options{Published: options.Published, Seed: h.session.Seed}
	switch options.Checkers {
	case "", "all":
	case "alignment", "progress":
		modelOptions.IsUsed = func(c aat.Checker) bool { return c.IsProgress == (options.Checkers == "progress") }
	default:
		return modelOptions, session.UsageError(fmt.Sprintf("--checkers is %q, expected alignment, progress or all", options.Checkers))
	}
	if options.Published != nil {
		if err := options.Published.Validate(); err != nil {
			return modelOptions, session.UsageError(err.Error())
		}
	}
	return modelOptions, nil
}

// listFlags returns the command-line flags that give t.
func (options TrainOptions) listFlags() (flags []string) {
	if options.Checkers != "" && options.Checkers != "all" {
		flags = append(flags, "--checkers", options.Checkers)
	}
	if options.Published == nil {
		return flags
	}
	flags = append(flags, "--paper")
	if options.Published.UsesInverseDistance {
		flags = append(flags, "--inverse")
	}
	addFlag := func(name string, value, defaultValue float64) {
		if value != defaultValue {
			flags = append(flags, name, runlog.FormatNumber(value))
		}
	}
	defaults := aat.NewPublishedOptions()
	addFlag("--neighbours", float64(options.Published.NeighborCount), float64(defaults.NeighborCount))
	addFlag("--smoothing", options.Published.Smoothing, defaults.Smoothing)
	addFlag("--alpha", options.Published.Alpha, defaults.Alpha)
	addFlag("--beta", options.Published.Beta, defaults.Beta)
	return flags
}

// addTrainingHint adds the next step to an [aat.InsufficientRunsError].
func addTrainingHint(err error) error {
	if _, ok := errors.AsType[*aat.InsufficientRunsError](err); ok {
		return fmt.Errorf("%w; give more logs, or check task.success and --run-column", err)
	}
	return err
}

// Train trains a model on the logs, saves it at path and describes it.
func (h *Handler) Train(ctx context.Context, options TrainOptions, path string) (*answer.Forecaster, error) {
	modelOptions, err := h.buildModelOptions(options)
	if err = errors.Join(err, forecastFile.CheckTarget(path)); err != nil {
		return nil, err
	}
	dataset, err := h.session.LoadDataset(ctx)
	if err != nil {
		return nil, err
	}
	h.session.ReportStage("training")
	model, err := aat.Train(ctx, dataset.Dataset, modelOptions)
	if err != nil {
		return nil, addTrainingHint(err)
	}
	return h.newFormatter(dataset).describeModel(model, options.listFlags()), forecastFile.Write(ctx, path, &savedForecast{h.session.Project.Settings, h.session.Project.Mission, dataset.Spec, model})
}

// Evaluate scores forecasts on runs outside their training set. It uses the saved model, or else cross-validation
// with all checkers and with each kind and group of them.
func (h *Handler) Evaluate(ctx context.Context, options TrainOptions) (*answer.Evaluation, error) {
	modelOptions, err := h.buildModelOptions(options)
	if err != nil {
		return nil, err
	}
	dataset, err := h.session.LoadDataset(ctx)
	if err != nil {
		return nil, err
	}
	if h.session.Options.Model != "" {
		saved, err := h.requireSavedForecast()
		if err != nil {
			return nil, err
		}
		predictions, err := saved.Model.PredictRuns(dataset.Dataset, func(int) bool { return true })
		return h.newFormatter(dataset).describeEvaluation(aat.Ablation{All: predictions}, bySavedModel), h.session.LocateError(project.Expression{}, err)
	}
	ablation, err := aat.RunAblation(ctx, dataset.Dataset, modelOptions, func(done, total int) { h.session.ReportProgress("cross-validating", done, total) })
	if err != nil {
		return nil, addTrainingHint(err)
	}
	return h.newFormatter(dataset).describeEvaluation(ablation, byCrossValidation), nil
}

// requireSavedForecast returns the model of -m, which must be a forecast.
func (h *Handler) requireSavedForecast() (*savedForecast, error) {
	if h.session.Options.Model == "" {
		return nil, session.UsageError("this needs a forecast model; give it with -m, after `debrief aat train LOG... -o FILE`")
	} else if h.saved == nil {
		return readForecast(h.session.Options.Model) // its error names the file's actual kind
	}
	return h.saved, nil
}
