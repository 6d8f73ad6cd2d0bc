// Package action determines which signal or expressions define a log's actions, and labels the log's steps with them.
package action

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A Mapping is the method that converts a signal's values to actions.
type Mapping string

const (
	Labels      Mapping = "labels"   // one action per text label
	Levels      Mapping = "levels"   // one action per distinct number
	Boolean     Mapping = "switch"   // true and false
	Sign        Mapping = "sign"     // positive, negative and zero
	MedianSplit Mapping = "split"    // above and below the median
	Declared    Mapping = "declared" // the project file's expressions
	Velocity    Mapping = "velocity" // a linear and angular velocity command
	FlightMode  Mapping = "flight-mode"
)

// A Spec defines the action of each step. It is saved with a model, so that other logs get the same labels.
type Spec struct {
	Signal     string  `json:"signal"` // each row of this signal is a step
	Mapping    Mapping `json:"reading"`
	Cases      []Case  `json:"cases,omitempty"`   // the first true case applies
	IsInferred bool    `json:"assumed,omitempty"` // chosen by heuristic, not by a setting or a standard column name
}

type Case struct {
	Name      string             `json:"name"`
	Condition project.Expression `json:"when"`
}

func (s Spec) Validate() error {
	minCaseCount := map[Mapping]int{Velocity: 5, Sign: 3, MedianSplit: 2}[s.Mapping]
	if s.Signal == "" {
		return errors.New("its action definition has no signal")
	} else if len(s.Cases) < minCaseCount {
		return fmt.Errorf("its %s action definition has %d cases, expected at least %d", s.Mapping, len(s.Cases), minCaseCount)
	} else if i := slices.IndexFunc(s.Cases, func(c Case) bool { return c.Condition.Expr == nil }); i >= 0 {
		return fmt.Errorf("its action %q has no condition", s.Cases[i].Name)
	}
	return nil
}

// FindStream returns the stream whose rows are the steps.
func (s Spec) FindStream(log *runlog.Log) (*runlog.Stream, error) {
	signal, err := requireSignal(log, s.Signal)
	return signal.Stream, err
}

// BuildScope returns an expression scope with the labeled steps of log and the concepts of p. If allowAbsent is true, signals that log
// lacks evaluate to missing values.
func (s Spec) BuildScope(log *runlog.Log, p *project.Project, allowAbsent bool) (*expr.Scope, error) {
	signal, err := requireSignal(log, s.Signal)
	if err != nil && s.Cases != nil {
		return nil, p.LocateError(s.Cases[0].Condition, err)
	} else if err != nil {
		return nil, err
	}
	steps := runlog.NewSteps(log, signal.Stream)
	scope := &expr.Scope{Steps: steps, Definitions: p.MapDefinitions(), AllowAbsent: allowAbsent}
	actionColumn := convertToLabels(signal.Column)
	if s.Cases != nil {
		if actionColumn, err = s.evaluateCases(scope, p); err != nil {
			return nil, err
		}
	}
	if actionColumn != signal.Column {
		actionColumn.Name = "action"
		for steps.GetColumn(actionColumn.Name) != nil || steps.ListArrayElements(actionColumn.Name) != nil || scope.Definitions[actionColumn.Name] != nil {
			actionColumn.Name += "_taken"
		}
	}
	steps.Action = actionColumn
	return scope, nil
}

func convertToLabels(column *runlog.Column) *runlog.Column {
	if column.Kind.HasLabels() {
		return column
	}
	labeled, codes := runlog.Column{Kind: runlog.Category}.WithValues(slices.Clone(column.ReadAll())), map[float64]float64{}
	for i, v := range column.ReadAll() {
		if runlog.IsMissing(v) {
			continue
		}
		code, seen := codes[v]
		if !seen {
			// Two values can have the same label if an enumeration was renumbered.
			code, seen = labeled.LookupCode(column.Format(v))
			if !seen {
				code, labeled.Labels = float64(len(labeled.Labels)), append(labeled.Labels, column.Format(v))
			}
			codes[v] = code
		}
		labeled.Set(i, code)
	}
	return labeled
}

func (s Spec) evaluateCases(scope *expr.Scope, p *project.Project) (*runlog.Column, error) {
	labeled := runlog.Column{Kind: runlog.Category}.WithValues(slices.Repeat([]float64{runlog.Missing()}, scope.Steps.Len()))
	for code, c := range s.Cases {
		truth, err := scope.EvaluateCondition(c.Condition.Expr)
		if err != nil {
			return nil, p.LocateError(c.Condition, err)
		}
		labeled.Labels = append(labeled.Labels, c.Name)
		for step := range truth.True.EachSet() {
			if runlog.IsMissing(labeled.At(int(step))) {
				labeled.Set(int(step), float64(code))
			}
		}
	}
	return labeled, nil
}

// MatchActionSignals returns a predicate for the signals that define the action or are published with it, and so cannot explain it.
func (s Spec) MatchActionSignals(scope *expr.Scope) func(runlog.Signal) bool {
	names := []string{s.Signal}
	for _, c := range s.Cases {
		names = append(names, scope.Definitions.ListSignals(c.Condition.Expr)...)
	}
	log := scope.Steps.Log
	topicCount := len(slices.DeleteFunc(slices.Clone(log.Streams), func(s *runlog.Stream) bool { return len(s.Columns) == 0 }))
	var actionStreams []*runlog.Stream
	var commandPrefixes []string
	for _, name := range names {
		// A log's only topic also contains the state, so it is treated like a table.
		if signal, ok := findSignal(log, name); ok && !signal.Stream.IsTable && topicCount > 1 {
			actionStreams = append(actionStreams, signal.Stream)
		} else if parts := words.SplitLower(name); len(parts) > 0 && slices.Contains(commandWords, parts[0]) {
			commandPrefixes = append(commandPrefixes, parts[0]) // cmd.speed matches cmd.steer, and action matches action_id
		}
	}
	return func(signal runlog.Signal) bool {
		if (s.Mapping == FlightMode || s.Signal == "action") && flightModeMirrorPattern.MatchString(signal.Name) {
			return true
		}
		arrayName, _, _ := runlog.SplitIndex(signal.Name)
		parts := words.SplitLower(signal.Name)
		return slices.Contains(names, signal.Name) || slices.Contains(names, arrayName) || slices.Contains(actionStreams, signal.Stream) ||
			len(parts) > 0 && slices.Contains(commandPrefixes, parts[0]) || isVelocityCommand(signal.Name)
	}
}

// flightModeMirrorPattern matches the signals in which PX4 republishes its mode, sometimes earlier than in vehicle_status.
var flightModeMirrorPattern = regexp.MustCompile(`^(vehicle_control_mode|commander_state)\.|nav_state|main_state`)

var commandWords = []string{"cmd", "command", "commands", "action", "actions", "control", "controls", "output", "outputs"}
