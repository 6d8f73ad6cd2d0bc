package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/internal/action"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/load"
)

// A Dataset is a log's steps with each run's outcome. It needs no action.
type Dataset struct {
	aat.Dataset
	Spec action.Spec
	// ActionErr is set by [Session.LoadActionSteps] if the logs have no action.
	ActionErr error
}

// LoadDataset returns the dataset of the logs.
func (s *Session) LoadDataset(ctx context.Context) (*Dataset, error) {
	return s.dataset.Load(ctx, func(ctx context.Context) (*Dataset, error) {
		log, err := s.LoadLog(ctx)
		if err != nil {
			return nil, err
		}
		return s.buildDataset(log, s.Options.Failed)
	})
}

// LoadActionSteps is LoadDataset for questions that need no outcomes, so it tolerates an invalid mission.
// Without an action, the steps are the rows of the largest stream.
func (s *Session) LoadActionSteps(ctx context.Context) (*Dataset, error) {
	return s.actionSteps.Load(ctx, func(ctx context.Context) (*Dataset, error) {
		log, err := s.LoadLog(ctx)
		if err != nil {
			return nil, err
		} else if dataset, err := s.LoadDataset(ctx); err == nil && dataset.Scope.Steps.Action != nil {
			return dataset, nil
		}
		spec, scope, err := s.LabelSteps(log, false)
		if action.IsNotFound(err) {
			scope = &expr.Scope{Steps: runlog.NewSteps(log, log.FindLargestStream()), Definitions: s.Project.MapDefinitions()}
		} else if err != nil {
			return nil, err
		}
		return &Dataset{Scope: scope, Spec: spec, ActionErr: err}, ctx.Err()
	})
}

// LoadBaseline returns the dataset of Options.Baseline.
func (s *Session) LoadBaseline(ctx context.Context) (*Dataset, error) {
	return s.baseline.Load(ctx, func(ctx context.Context) (*Dataset, error) {
		inputs, err := load.ExpandPaths(s.Options.Baseline)
		if err != nil {
			return nil, err
		}
		log, err := s.ReadInputs(ctx, inputs, s.BuildLoadOptions())
		if err != nil {
			return nil, err
		}
		return s.buildDataset(log, nil)
	})
}

// LoadComparableBaseline returns the baseline if it has a signal in common with dataset, and nil if the options name none.
func (s *Session) LoadComparableBaseline(ctx context.Context, dataset *Dataset) (*aat.Dataset, error) {
	if s.Options.Baseline == nil {
		return nil, nil
	}
	baseline, err := s.LoadBaseline(ctx)
	if err != nil {
		return nil, fmt.Errorf("in the baseline: %w", err)
	}
	for _, signal := range baseline.Scope.Steps.Signals() {
		if _, found := dataset.Scope.Steps.LookupSignalIgnoreCase(signal.Name); found && signal.Role == runlog.SignalRole {
			return &baseline.Dataset, nil
		}
	}
	return nil, UsageError("the baseline has none of these logs' signals; give --baseline healthy logs of the same robot")
}

func (s *Session) buildDataset(log *runlog.Log, failedIDs []string) (*Dataset, error) {
	spec, scope, err := s.BuildMissionScope(log)
	if err != nil {
		return nil, err
	} else if scope.Steps.Len() == 0 {
		return nil, errors.New("the logs have no steps; check them with `debrief info`")
	}
	for _, e := range s.Project.ListExpressions() {
		if _, err := scope.EvaluateCondition(e.Expr); err != nil {
			return nil, s.LocateError(e, err)
		}
	}
	var failedRuns []int
	for _, id := range failedIDs {
		run, err := FindRun(log, id)
		if err != nil {
			return nil, fmt.Errorf("--failed: %w", err)
		}
		failedRuns = append(failedRuns, run)
	}
	task := s.Project.Task
	dataset := &Dataset{Spec: spec, Scope: scope, Checkers: s.ListCheckers(), IsIgnored: project.NewMatcher(s.Project.IgnorePatterns),
		Task: aat.Task{Success: task.Success.Expr, Purported: task.PurportedTime.Expr, LimitSeconds: task.LimitSeconds}}
	dataset.Outcomes, err = aat.ClassifyRuns(scope, dataset.Task, failedRuns)
	return dataset, err
}

// LabelSteps returns the action's definition and the steps of log labeled with it. A saved model's definition takes
// precedence. With allowAbsent, a signal that the definition needs and log lacks counts as missing values.
func (s *Session) LabelSteps(log *runlog.Log, allowAbsent bool) (spec action.Spec, scope *expr.Scope, err error) {
	if s.ModelKind == PolicyModel || s.Saved != nil && s.Options.ActionColumn == "" {
		spec = s.Saved.GetSettings().Action
	}
	if spec.Signal == "" {
		if spec, err = s.FindAction(log); err != nil {
			return spec, nil, err
		}
	} else if _, err := spec.FindStream(log); err != nil && s.ModelKind == ForecastModel && len(log.Streams) == 1 {
		return spec, nil, &action.NotFoundError{} // a forecast can use a table's rows without the action
	}
	scope, err = spec.BuildScope(log, s.Project, allowAbsent)
	return spec, scope, err
}

// BuildMissionScope is LabelSteps, but without an action the steps are the rows of the largest stream that the mission references.
func (s *Session) BuildMissionScope(log *runlog.Log) (action.Spec, *expr.Scope, error) {
	spec, scope, err := s.LabelSteps(log, false)
	if !action.IsNotFound(err) {
		return spec, scope, err
	}
	var names []string
	for _, e := range s.Project.ListExpressions() {
		names = append(names, s.Project.MapDefinitions().ListSignals(e.Expr)...)
	}
	referenced := *log
	referenced.Streams = slices.DeleteFunc(slices.Clone(log.Streams), func(stream *runlog.Stream) bool { return !HasAnySignal(stream, names...) })
	if len(referenced.Streams) == 0 {
		referenced.Streams = log.Streams
	}
	return action.Spec{}, &expr.Scope{Steps: runlog.NewSteps(log, referenced.FindLargestStream()), Definitions: s.Project.MapDefinitions()}, nil
}

// ListCheckers returns the project's assumptions and progress measures as checkers.
func (s *Session) ListCheckers() (checkers []aat.Checker) {
	for _, a := range s.Project.Assumptions {
		checkers = append(checkers, aat.Checker{Name: a.Name, Group: a.Group, Weight: a.Weight, Value: a.Condition.Expr})
	}
	for _, p := range s.Project.Progress {
		checkers = append(checkers, aat.Checker{Name: p.Name, IsProgress: true, Weight: p.Weight, Value: p.Value.Expr})
	}
	return checkers
}

// ValidateConcepts evaluates the project's concepts on scope and returns their names.
func (s *Session) ValidateConcepts(scope *expr.Scope) (names []string, err error) {
	for _, concept := range s.Project.Concepts {
		if _, err := scope.EvaluateCondition(concept.Condition.Expr); err != nil {
			return nil, s.LocateError(concept.Condition, err)
		}
		names = append(names, concept.Name)
	}
	return names, nil
}
