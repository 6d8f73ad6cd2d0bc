package action

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/load"
)

const (
	maxLevelCount    = 12
	flightModeSignal = "vehicle_status.nav_state"
)

// A NotFoundError reports that no signal of a log could be identified as its action.
type NotFoundError struct {
	LogName    string
	Candidates []string
	IsVector   bool // Candidates are the components of one vector
}

func (e *NotFoundError) Error() string {
	switch {
	case e.IsVector:
		return fmt.Sprintf("the action in %s is a vector (%s): pick a component, as in --action-column %s", e.LogName, words.FormatTruncatedList(e.Candidates, 6), shellescape.Quote(e.Candidates[0]))
	case len(e.Candidates) == 0:
		return fmt.Sprintf("no action column in %s: name one with --action-column, or define actions in debrief.yaml (`debrief init` writes a start)", e.LogName)
	case len(e.Candidates) == 1:
		return fmt.Sprintf("no action column in %s: try --action-column %s", e.LogName, shellescape.Quote(e.Candidates[0]))
	}
	return fmt.Sprintf("no action column in %s: try --action-column %s (or %s)", e.LogName, shellescape.Quote(e.Candidates[0]), words.FormatList(e.Candidates[1:], "or"))
}

// FindSpec returns the action definition for log. In order of precedence, it uses the column named in settings, the expressions in
// settings, a column with a standard name, and the conventions of PX4 and ROS.
func FindSpec(log *runlog.Log, settings project.Settings) (Spec, error) {
	if name := settings.Columns.Action; name != "" {
		signal, err := requireSignal(log, name)
		if err != nil {
			return Spec{}, err
		}
		return chooseMapping(signal, false), nil
	}
	if spec := buildDeclaredSpec(log, settings); spec.Cases != nil {
		return spec, nil
	}
	for _, stream := range log.Streams {
		if c := load.FindActionColumn(stream.Columns); c != nil && (stream.IsTable || len(log.Streams) == 1) {
			return chooseMapping(runlog.Signal{Column: c, Stream: stream}, false), nil
		}
	}
	if signal, ok := findSignal(log, flightModeSignal); ok {
		return chooseMapping(signal, true), nil
	}
	if spec, ok := findVelocitySpec(log); ok {
		return spec, nil
	}
	components := findComponents(log, "action")
	if signal, ok := inferActionSignal(log); ok && (len(components) < 2 || !strings.EqualFold(signal.Name, "task")) {
		return chooseMapping(signal, true), nil
	}
	if components != nil {
		return Spec{}, &NotFoundError{describeLog(log), components, len(components) > 1}
	}
	return Spec{}, &NotFoundError{LogName: describeLog(log), Candidates: rankCandidates(log)}
}

// CanUseTopic reports whether FindSpec could take the action from the topic whose signal names start with prefix.
func CanUseTopic(prefix string) bool {
	return strings.HasPrefix(flightModeSignal, prefix+".") || isTreeLog(prefix) ||
		slices.ContainsFunc(words.SplitLower(prefix), func(w string) bool { return slices.Contains(commandWords, w) }) || isActionName(prefix)
}

func listSignals(log *runlog.Log) (signals []runlog.Signal) {
	for _, stream := range log.Streams {
		for _, c := range stream.Columns {
			if c.Role == runlog.SignalRole {
				signals = append(signals, runlog.Signal{Column: c, Stream: stream})
			}
		}
	}
	return signals
}

// findSignal looks up name exactly, then case-insensitively with a topic's slashes as dots, then as a topic with one field.
func findSignal(log *runlog.Log, name string) (runlog.Signal, bool) {
	signals, prefix := listSignals(log), load.FormatSignalPrefix(name)
	for _, matches := range []func(s runlog.Signal) bool{
		func(s runlog.Signal) bool { return s.Name == name },
		func(s runlog.Signal) bool { return strings.EqualFold(s.Name, prefix) },
		func(s runlog.Signal) bool {
			return len(s.Stream.Columns) == 1 && load.FormatSignalPrefix(s.Stream.Name) == prefix
		},
	} {
		if i := slices.IndexFunc(signals, matches); i >= 0 {
			return signals[i], true
		}
	}
	return runlog.Signal{}, false
}

func findComponents(log *runlog.Log, name string) (components []string) {
	for _, s := range listSignals(log) {
		if suffix, ok := strings.CutPrefix(strings.ToLower(s.Name), strings.ToLower(load.FormatSignalPrefix(name))); ok && strings.IndexAny(suffix, ".[_0123456789") == 0 {
			components = append(components, s.Name)
		}
	}
	return components
}

// requireSignal is findSignal with an error that suggests similar names.
func requireSignal(log *runlog.Log, name string) (runlog.Signal, error) {
	if signal, ok := findSignal(log, name); ok {
		return signal, nil
	}
	if components := findComponents(log, name); len(components) > 1 {
		return runlog.Signal{}, fmt.Errorf("%s is a vector (%s): pick a component, as in --action-column %s", name, words.FormatTruncatedList(components, 6), shellescape.Quote(components[0]))
	}
	var signalNames []string
	for _, s := range listSignals(log) {
		signalNames = append(signalNames, s.Name)
	}
	return runlog.Signal{}, fmt.Errorf("the action should come from %s, but %s has no such signal; %s", name, describeLog(log), words.FormatSuggestion(name, signalNames))
}

func describeLog(log *runlog.Log) string {
	if files := log.Runs[0].Files; len(files) == 1 && slices.Equal(files, log.Runs[len(log.Runs)-1].Files) && files[0] != load.StdinPath {
		return files[0]
	}
	return "the log"
}

func buildDeclaredSpec(log *runlog.Log, settings project.Settings) Spec {
	spec := Spec{Mapping: Declared}
	for _, a := range settings.Actions {
		if a.Condition.Expr == nil {
			continue
		}
		spec.Cases = append(spec.Cases, Case{a.Name, a.Condition})
		for _, name := range settings.MapDefinitions().ListSignals(a.Condition.Expr) {
			if _, ok := findSignal(log, name+"[0]"); ok {
				name += "[0]"
			}
			spec.Signal = cmp.Or(spec.Signal, name)
		}
	}
	return spec
}

func isTreeLog(prefix string) bool { return strings.HasSuffix(prefix, "behavior_tree_log") }

func isActionName(prefix string) bool {
	return load.FindActionColumn([]*runlog.Column{{Field: prefix[strings.LastIndexByte(prefix, '.')+1:]}}) != nil
}

// inferActionSignal returns the first signal that is a behavior tree's running node, the only field of a topic or object with an
// action name, a task, or the last column of a table with no header.
func inferActionSignal(log *runlog.Log) (runlog.Signal, bool) {
	signals := listSignals(log)
	for i, s := range signals {
		prefix := load.FormatSignalPrefix(s.Stream.Name)
		switch {
		case isTreeLog(prefix) && s.Field == "running",
			!s.Stream.IsTable && isActionName(prefix) && len(s.Stream.Columns) == 1,
			s.Kind == runlog.Category && (isActionName(s.Name) || strings.EqualFold(s.Name, "task")),
			s.Stream.IsTable && i == len(signals)-1 && s.Field == "col"+strconv.Itoa(len(s.Stream.Columns)) && s.Kind == runlog.Category:
			return s, true
		}
	}
	return runlog.Signal{}, false
}

// rankCandidates returns the names of at most 4 signals that resemble actions, best first.
func rankCandidates(log *runlog.Log) (names []string) {
	scoreSignal := func(s runlog.Signal) (score int) {
		if n := countDistinctValues(s.Column, 4*maxLevelCount); n < 2 || n > 4*maxLevelCount || n > 3 && 2*n > s.Len() {
			return 0
		}
		if s.Kind == runlog.Category || s.Constants != nil {
			score += 2
		}
		if slices.ContainsFunc(words.SplitLower(s.Name), func(w string) bool { return w == "mode" || w == "state" || slices.Contains(commandWords, w) }) {
			score += 3
		}
		return score
	}
	candidates := slices.DeleteFunc(listSignals(log), func(s runlog.Signal) bool { return scoreSignal(s) == 0 })
	slices.SortStableFunc(candidates, func(a, b runlog.Signal) int { return scoreSignal(b) - scoreSignal(a) })
	for _, s := range candidates[:min(4, len(candidates))] {
		names = append(names, s.Name)
	}
	return names
}

func IsNotFound(err error) bool {
	_, ok := errors.AsType[*NotFoundError](err)
	return ok
}
