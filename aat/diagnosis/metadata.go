package diagnosis

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/debrief-workbench/debrief/runlog"
)

// A ParamDifference is a parameter that has one value in all healthy runs and another in this run.
type ParamDifference struct {
	Name, Value, BaselineValue string
}

// baselineMetadata holds the log messages and parameters of the healthy runs.
type baselineMetadata struct {
	messages  map[string]bool
	params    map[string]string
	isVarying map[string]bool // parameters that differ between the runs
}

// normalizeMessage returns the letters of e.Text, so that messages that differ only in numbers are equal.
func normalizeMessage(e runlog.Event) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return r
		}
		return -1
	}, e.Text)
}

func collectMetadata(log *runlog.Log, healthyRuns []int) *baselineMetadata {
	m := &baselineMetadata{messages: map[string]bool{}, params: map[string]string{}, isVarying: map[string]bool{}}
	for _, run := range healthyRuns {
		for _, e := range log.Runs[run].Events {
			m.messages[normalizeMessage(e)] = true
		}
		for _, p := range log.Runs[run].Params {
			if old, seen := m.params[p.Name]; seen && old != p.Value {
				m.isVarying[p.Name] = true
			}
			m.params[p.Name] = p.Value
		}
	}
	return m
}

func isAlarm(e runlog.Event) bool {
	return e.Level == "warning" || e.Level == "error" || e.Level == "fatal"
}

// annotate attaches nearby messages and parameter changes to the findings of d, and sets d.Alarms and d.ParamDifferences.
func (m *baselineMetadata) annotate(d *Diagnosis, run *runlog.Run) {
	const eventWindow, paramWindow = int64(2 * time.Second), int64(30 * time.Second)
	isReported := map[string]bool{}
	for _, e := range run.Events {
		var nearest *Finding
		measureDistance := func(f *Finding) int64 { return max(f.Onset-e.Time, e.Time-f.Onset) }
		for i := range d.Findings {
			if f := &d.Findings[i]; measureDistance(f) <= eventWindow && (nearest == nil || measureDistance(f) < measureDistance(nearest)) {
				nearest = f
			}
		}
		switch key := normalizeMessage(e); {
		case isReported[key] || e.Level == "debug" || m.messages[key] && e.Kind != runlog.Command:
		case nearest != nil:
			isReported[key], nearest.Events = true, append(nearest.Events, e)
		case isAlarm(e):
			isReported[key], d.Alarms = true, append(d.Alarms, e)
		}
	}
	for _, p := range run.Params {
		if baselineValue, found := m.params[p.Name]; found && !m.isVarying[p.Name] && baselineValue != p.Value && !p.IsChanged {
			d.ParamDifferences = append(d.ParamDifferences, ParamDifference{p.Name, p.Value, baselineValue})
		}
		if i := slices.IndexFunc(d.Findings, func(f Finding) bool { return p.Time <= f.Onset && p.Time >= f.Onset-paramWindow }); p.IsChanged && i >= 0 {
			d.Findings[i].ParamChanges = append(d.Findings[i].ParamChanges, p)
		}
	}
	slices.SortFunc(d.ParamDifferences, func(a, b ParamDifference) int { return cmp.Compare(a.Name, b.Name) })
}
