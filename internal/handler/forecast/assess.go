package forecast

import (
	"cmp"
	"context"
	"io"
	"os"
	"runtime"
	"slices"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/load"
)

// AssessOptions selects the steps to forecast at.
type AssessOptions struct {
	Run        string // empty for every run
	IsLastOnly bool   // only each run's last step
}

// Assess calls emit with batches of the saved model's forecasts, one forecast for each step.
// JSON Lines on standard input are processed as they arrive.
func (h *Handler) Assess(ctx context.Context, options AssessOptions, emit func([]answer.Assessment) error) error {
	saved, err := h.requireSavedForecast()
	if err != nil {
		return err
	} else if slices.Equal(h.session.LogPaths, []string{load.StdinPath}) && options == (AssessOptions{}) {
		return h.assessStdin(ctx, saved.Model, emit)
	}
	log, err := h.session.LoadLog(ctx)
	if err != nil {
		return err
	}
	return h.assessLog(ctx, saved.Model, log, options, emit)
}

func (h *Handler) assessLog(ctx context.Context, model *aat.Model, log *runlog.Log, options AssessOptions, emit func([]answer.Assessment) error) error {
	const minBatchStepCount = 20_000
	_, scope, err := h.session.BuildMissionScope(log)
	if err != nil {
		return err
	}
	observations, err := model.Observe(scope)
	if err != nil {
		return h.session.LocateError(project.Expression{}, err)
	}
	source, first, end := scope.Steps.Source, 0, len(log.Runs)
	if options.Run != "" {
		if first, err = session.FindRun(log, options.Run); err != nil {
			return err
		}
		end = first + 1
	}
	for first < end && ctx.Err() == nil {
		next := first + 1
		for next < end && (next-first < runtime.GOMAXPROCS(0) || source.RunBounds[next]-source.RunBounds[first] < minBatchStepCount) {
			next++
		}
		batch := make([][]answer.Assessment, next-first)
		parallel.For(len(batch), func(i int) {
			batch[i] = assessRun(ctx, model.NewTracker(), observations, scope.Steps, first+i, options.IsLastOnly)
		})
		if err := cmp.Or(ctx.Err(), emit(slices.Concat(batch...))); err != nil {
			return err
		}
		first = next
	}
	return ctx.Err()
}

func assessRun(ctx context.Context, tracker *aat.Tracker, observations *aat.Observations, steps *runlog.Steps, run int, isLastOnly bool) (assessments []answer.Assessment) {
	for step, to := steps.Source.GetRowRange(run); step < to && (step%1024 > 0 || ctx.Err() == nil); step++ {
		tracker.Advance(observations, step)
		if !isLastOnly || step == to-1 {
			assessments = append(assessments, convertForecast(&steps.Log.Runs[run], steps.Source.Times[step], tracker.Forecast()))
		}
	}
	return assessments
}

// assessStdin streams standard input. For each run it retains only the tracker and the state of temporal expressions.
func (h *Handler) assessStdin(ctx context.Context, model *aat.Model, emit func([]answer.Assessment) error) error {
	type runState struct {
		*aat.Tracker
		past expr.History
	}
	runs, loadOptions, isValidated := map[string]*runState{}, h.session.BuildLoadOptions(), false
	loadOptions.Stdin, loadOptions.ReportProgress = cmp.Or[io.Reader](loadOptions.Stdin, os.Stdin), nil
	return load.Follow(ctx, loadOptions, func(log *runlog.Log, isComplete bool) error {
		for _, warning := range log.Warnings {
			h.session.Warn(warning)
		}
		if isComplete {
			return h.assessLog(ctx, model, log, AssessOptions{}, emit)
		}
		var batch []answer.Assessment
		for run := range log.Runs {
			runLog, id := log.SelectRuns([]int{run}), log.Runs[run].ID
			if runs[id] == nil {
				runs[id] = &runState{Tracker: model.NewTracker()}
			}
			_, scope, err := h.session.BuildMissionScope(runLog)
			if err != nil { // a line may lack its action, like any other field
				scope = &expr.Scope{Steps: runlog.NewSteps(runLog, runLog.FindLargestStream()), Definitions: h.session.Project.MapDefinitions()}
			}
			if !isValidated {
				if _, err := model.Observe(&expr.Scope{Steps: scope.Steps, Definitions: scope.Definitions}); err != nil {
					h.session.Warn("until it comes, this is taken as unknown: " + err.Error())
				}
			}
			scope, isValidated = &expr.Scope{Steps: scope.Steps, Definitions: scope.Definitions, AllowAbsent: true, History: &runs[id].past}, true
			observations, err := model.Observe(scope)
			if err != nil {
				h.session.Warn("left out a step of run " + id + ": " + err.Error())
				continue
			}
			scope.History.Advance()
			batch = append(batch, assessRun(ctx, runs[id].Tracker, observations, scope.Steps, 0, false)...)
		}
		return emit(batch)
	})
}
