package expr

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dominikbraun/graph"

	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// Definitions are named expressions that other expressions may reference. Within its own definition a name refers to the signal, so a
// concept can have the same name as a signal.
type Definitions map[string]*Expr

// A CycleError names two definitions that depend on each other.
type CycleError struct{ Name, Uses string }

func (e *CycleError) Error() string {
	return fmt.Sprintf("%s uses %s, which depends on %s in turn; define one of them by signals", e.Name, e.Uses, e.Name)
}

// CheckCycles returns a *CycleError if definitions depend on each other.
func (d Definitions) CheckCycles() error {
	dependencies := graph.New(graph.StringHash, graph.Directed(), graph.PreventCycles())
	names := slices.Sorted(maps.Keys(d))
	for _, name := range names {
		if err := dependencies.AddVertex(name); err != nil {
			return err
		}
	}
	for _, name := range names {
		for _, used := range d[name].names {
			if used != name && d[used] != nil && errors.Is(dependencies.AddEdge(name, used), graph.ErrEdgeCreatesCycle) {
				return &CycleError{name, used}
			}
		}
	}
	return nil
}

// ListSignals returns the signal names that e references, directly or through definitions.
func (d Definitions) ListSignals(e *Expr) []string {
	var signals []string
	visited := map[string]bool{}
	var visit func(e *Expr, definitionName string)
	visit = func(e *Expr, definitionName string) {
		for _, name := range e.names {
			switch {
			case d[name] == nil || name == definitionName:
				if !slices.Contains(signals, name) {
					signals = append(signals, name)
				}
			case !visited[name]:
				visited[name] = true
				visit(d[name], name)
			}
		}
	}
	visit(e, "")
	return signals
}

// A Scope evaluates expressions over some steps. It is safe for concurrent use.
type Scope struct {
	Steps       *runlog.Steps
	Definitions Definitions // must have passed CheckCycles
	// AllowAbsent evaluates a signal that the log lacks as missing, for one of several files with different signals.
	AllowAbsent bool
	// If History is set, Steps is the next batch of a single run, and the scope is not safe for concurrent use.
	History *History

	definitionCache sync.Map // name → value
	comparisonCache sync.Map // comparisonKey → Truth
	comparisonCount atomic.Int64
}

// EvaluateCondition evaluates e as a condition. A number is true where it is not zero.
func (s *Scope) EvaluateCondition(e *Expr) (Truth, error) {
	ev := evaluator{Scope: s, expr: e}
	v, err := ev.eval(e.root)
	if err != nil {
		return Truth{}, err
	}
	return ev.requireTruth(v)
}

// EvaluateColumn evaluates e to one value per step.
func (s *Scope) EvaluateColumn(e *Expr) (*runlog.Column, error) {
	ev := evaluator{Scope: s, expr: e}
	v, err := ev.eval(e.root)
	if err != nil {
		return nil, err
	}
	column, err := ev.requireFullColumn(v)
	if err != nil {
		return nil, err
	}
	named := *column
	named.Name = e.source
	return &named, nil
}

// FormatName is like the function [FormatName], but also quotes a signal that a definition shadows.
func (s *Scope) FormatName(signal string) string {
	if s.Definitions[signal] != nil {
		return formatQuotedName(signal)
	}
	return FormatName(signal)
}

func (ev evaluator) resolve(ref reference) (value, error) {
	if definition := ev.Definitions[ref.name]; definition != nil && !ref.isQuoted && ref.name != ev.definitionName {
		return ev.evalDefinition(ref.name, definition)
	}
	if ref.isInfinity() {
		return newScalar(math.Inf(1)), nil
	}
	if c := ev.Steps.GetColumn(ref.name); c != nil {
		return value{column: c}, nil
	}
	if elements := ev.Steps.ListArrayElements(ref.name); elements != nil {
		return value{elements: elements}, nil
	}
	if signal, ok := ev.Steps.LookupSignalIgnoreCase(ref.name); ok {
		return value{column: ev.Steps.GetColumn(signal.Name)}, nil
	}
	if ev.AllowAbsent {
		return newScalar(runlog.Missing()), nil
	}
	validNames := slices.DeleteFunc(slices.Sorted(maps.Keys(ev.Definitions)), func(name string) bool { return name == ev.definitionName })
	for _, signal := range ev.Steps.Signals() {
		validNames = append(validNames, FormatName(signal.Name))
	}
	return value{}, ev.expr.newError("there is no signal or concept %s; %s", ref.name, words.FormatSuggestion(ref.name, validNames))
}

func (ev evaluator) evalDefinition(name string, definition *Expr) (value, error) {
	if v, ok := ev.definitionCache.Load(name); ok {
		return v.(value), nil
	}
	v, err := evaluator{Scope: ev.Scope, expr: definition, definitionName: name}.eval(definition.root)
	v.isScratch = false
	if err == nil {
		ev.definitionCache.Store(name, v)
	}
	return v, err
}
