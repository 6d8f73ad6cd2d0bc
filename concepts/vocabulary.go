package concepts

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/runlog"
)

// A Vocabulary has the terms that conditions on a log's actions may test. It is safe for concurrent use.
type Vocabulary struct {
	Scope *expr.Scope

	exclusions       []Exclusion
	declared         []*Term
	signals          []*Term
	sensorArrays     []sensorArray
	seed             uint64
	getPeriodSeconds func() float64
}

type Settings struct {
	Declared       []string                 // names in Scope.Definitions, in order of preference
	IsActionSignal func(runlog.Signal) bool // marks the action and the signals in its message
	IsIgnored      func(signal string) bool // marks the signals that the user has excluded
	Seed           uint64
}

// NewVocabulary collects the declared concepts and the usable signals of scope.
func NewVocabulary(scope *expr.Scope, settings Settings) *Vocabulary {
	v, steps := &Vocabulary{Scope: scope, seed: settings.Seed}, scope.Steps
	v.getPeriodSeconds = sync.OnceValue(func() float64 { return computeMedianPeriod(steps) })
	signals := slices.DeleteFunc(slices.Clone(steps.Signals()), func(s runlog.Signal) bool { return s.Role != runlog.SignalRole })
	type classification struct {
		exclusionReason string
		terms           []*Term
	}
	classifications := parallel.Map(signals, func(s runlog.Signal) classification {
		if settings.IsActionSignal != nil && settings.IsActionSignal(s) {
			return classification{exclusionReason: reasonActionMessage}
		} else if settings.IsIgnored != nil && settings.IsIgnored(s.Name) {
			return classification{exclusionReason: reasonIgnored}
		} else if reason := findExclusionReason(steps, s); reason != "" {
			return classification{exclusionReason: reason}
		}
		terms := v.buildTerms(s)
		// A missing cell can be informative, as when no target is detected. A stale topic is reported separately.
		if s.Stream == steps.Source && s.MinValid == nil && slices.ContainsFunc(s.ReadAll(), runlog.IsMissing) {
			terms = append(terms, &Term{Form: Presence, Source: "known(" + scope.FormatName(s.Name) + ")", Names: []string{s.Name}})
		}
		return classification{terms: terms}
	})
	exclusionReasons := map[string]string{}
	for i, s := range signals {
		exclusionReasons[s.Name] = classifications[i].exclusionReason
		v.signals = append(v.signals, classifications[i].terms...)
		if reason := classifications[i].exclusionReason; reason != "" && reason != reasonConstant && s.Column != steps.Action {
			v.exclusions = append(v.exclusions, Exclusion{s.Name, reason})
		}
	}
	for _, name := range settings.Declared {
		// A declared concept may test a clock, but may not reference the action unless it uses prev.
		isCircular := func(signal string) bool {
			return steps.Action != nil && signal == steps.Action.Name ||
				exclusionReasons[signal] == reasonActionMessage || exclusionReasons[signal+"[0]"] == reasonActionMessage
		}
		if definition := scope.Definitions[name]; slices.ContainsFunc(scope.Definitions.ListSignals(definition), isCircular) && !definition.UsesPrev() {
			v.exclusions = append(v.exclusions, Exclusion{name, reasonActionMessage})
		} else {
			v.declared = append(v.declared, &Term{Form: Declared, Source: name, Names: []string{name}})
		}
	}
	v.findSensorArrays(signals, exclusionReasons)
	return v
}

// ListSignalTerms returns the first term of each usable signal.
func (v *Vocabulary) ListSignalTerms() []*Term {
	return slices.CompactFunc(slices.Clone(v.signals), func(a, b *Term) bool { return a.Names[0] == b.Names[0] })
}

func (v *Vocabulary) DeclaredTerms() []*Term { return v.declared }

func (v *Vocabulary) buildTerms(s runlog.Signal) []*Term {
	newTerm := func(form Form, source string) *Term {
		return &Term{Form: form, Source: source, Names: []string{s.Name}, BearingsDegrees: v.computeBearings(s.Name)}
	}
	const maxCodes = 12
	name, extent := v.Scope.FormatName(s.Name), s.ComputeExtent()
	isInteger := !slices.ContainsFunc(s.ReadAll(), func(x float64) bool { return x != math.Floor(x) && x == x || math.IsInf(x, 0) })
	switch {
	case s.Kind == runlog.Category || s.Constants != nil, isInteger && extent.Max > 1 && strings.HasSuffix(strings.ToLower(s.Name), "_id"):
		return []*Term{newTerm(Categorical, name)}
	case isInteger && extent.Min == 0 && extent.Max == 1:
		return []*Term{newTerm(Flag, name)}
	case isInteger && extent.Max-extent.Min < maxCodes:
		return []*Term{newTerm(Numeric, name), newTerm(Categorical, name)}
	case extent.Min < 0 && extent.Max > 0:
		return []*Term{newTerm(Numeric, name), newTerm(Magnitude, "abs("+name+")")}
	}
	return []*Term{newTerm(Numeric, name)}
}
