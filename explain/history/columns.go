package history

import (
	"fmt"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// The usual names of a task's columns, likeliest first, as bareName spells them.
var usualNames = map[query.Role]string{
	query.Task:        "task action job mission activity skill operation behaviour behavior command type kind errand work order",
	query.Source:      "source origin from src pickup start departure",
	query.Destination: "destination dest to target goal dropoff drop dst end arrival",
	query.Object:      "object item payload cargo load package parcel goods product",
	query.Person:      "person recipient user visitor guest customer requester requestedby patient who operator",
	query.Status:      "status result outcome success succeeded successful ok failed state",
}

// Last words of a column's name that leave its role as it is.
var idleEndings = strings.Fields("type kind name label location loc place room node station waypoint site zone point id")

// bareName gives task for task_type, and from for "From room".
func bareName(field string) string {
	parts := words.SplitLower(field)
	if n := len(parts); n > 1 && slices.Contains(idleEndings, parts[n-1]) {
		parts = parts[:n-1]
	}
	if len(parts) > 1 && slices.Contains([]string{"task", "job", "mission", "is", "final"}, parts[0]) && parts[1] != "node" {
		parts = parts[1:]
	}
	return strings.Join(parts, "")
}

func (h *History) findRoles() error {
	c := h.settings.Columns
	chosen := map[query.Role]string{query.Task: c.Task, query.Source: c.Source, query.Destination: c.Destination, query.Object: c.Object,
		query.Person: c.Person, query.Status: c.Status}
	h.roles = map[query.Role]*runlog.Column{}
	for role := query.Task; role <= query.Status; role++ {
		column, err := h.namedColumn(chosen[role])
		if err != nil {
			return err
		} else if column != nil {
			h.roles[role] = column
		}
	}
	for role := query.Task; role <= query.Status; role++ {
		for name := range strings.FieldsSeq(usualNames[role]) {
			for _, column := range h.steps.Source.Columns {
				if h.roles[role] == nil && bareName(column.Field) == name && h.roleOf(column) == query.Other && suits(column, role) {
					h.roles[role] = column
				}
			}
		}
	}
	if actions := h.settings.Actions; c.Task == "" && c.Action != "" && actions != nil && actions.Source == h.steps.Source {
		h.roles[query.Task] = actions.Action
	}
	return nil
}

func suits(c *runlog.Column, role query.Role) bool {
	serial := strings.HasSuffix(words.Normalize(c.Field), "id") && c.Kind != runlog.Category
	if role == query.Status && !c.Kind.HasLabels() {
		return c.IsFlag() && bareName(c.Field) != "status" && bareName(c.Field) != "state"
	}
	return c.Role == runlog.SignalRole && c.Kind.HasLabels() && !serial
}

func (h *History) roleOf(c *runlog.Column) query.Role {
	for role := query.Task; role <= query.Status; role++ {
		if h.roles[role] == c {
			return role
		}
	}
	return query.Other
}

// namedColumn finds the column that the project file names. No name gives nil.
func (h *History) namedColumn(name string) (*runlog.Column, error) {
	var known []string
	for _, c := range h.steps.Source.Columns {
		if known = append(known, c.Name); strings.EqualFold(c.Name, name) || strings.EqualFold(c.Field, name) {
			return c, nil
		}
	}
	if name == "" {
		return nil, nil
	}
	return nil, fmt.Errorf("the project file names the column %s, which the log does not have; %s", name, words.FormatSuggestion(name, known))
}

// measured finds the numeric column of a dimension by its usual names, and the size of its unit.
func (h *History) measured(d query.Dimension, names ...string) (*runlog.Column, float64) {
	for _, name := range names {
		for _, c := range h.steps.Source.Columns {
			if key, unit := splitUnit(c, d); key == name && c.Kind == runlog.Number && c.Role == runlog.SignalRole {
				return c, unit
			}
		}
	}
	return nil, 0
}

// splitUnit gives distance and 1000 for distance_km.
func splitUnit(c *runlog.Column, d query.Dimension) (key string, size float64) {
	parts := words.SplitLower(c.Field + " " + c.Unit)
	if n := len(parts); n > 1 && query.UnitNamed(parts[n-1]).Dimension == d {
		return strings.Join(parts[:n-1], ""), query.UnitNamed(parts[n-1]).Size
	} else if n == 1 && query.UnitNamed(parts[0]).Dimension == d {
		return "", query.UnitNamed(parts[0]).Size
	}
	return strings.Join(parts, ""), 1
}

func (h *History) distanceColumn() (*runlog.Column, float64, error) {
	if c, err := h.namedColumn(h.settings.Columns.Distance); err != nil {
		return nil, 0, err
	} else if c != nil && c.Kind != runlog.Number {
		return nil, 0, fmt.Errorf("the distance column %s does not hold numbers; name another under columns: in the project file", c.Name)
	} else if c != nil {
		_, size := splitUnit(c, query.Distance)
		return c, size, nil
	}
	if h.ends == nil {
		return nil, 0, nil // among steps, a distance is what a sensor saw
	}
	c, size := h.measured(query.Distance, "distance", "dist", "distancetravelled", "distancetraveled", "totaldistance", "traveldistance", "pathlength",
		"routelength", "travelled", "traveled", "distancedriven", "distanceflown", "driven", "flown", "odometry", "")
	return c, size, nil
}

// taskEnds returns the end of each row of a task table, or nil for a log of steps.
// A task whose end is not known, or comes before its start, ends at noEnd.
func (h *History) taskEnds() []int64 {
	source := h.steps.Source
	if !h.hasSpans(source) {
		return h.endsFromDurations()
	}
	ends := make([]int64, 0, len(source.Times))
	for _, run := range h.log.Runs {
		for _, span := range run.Spans {
			ends = append(ends, span.End)
		}
	}
	for row, end := range ends {
		if end < source.Times[row] || end == source.Times[row] &&
			slices.ContainsFunc(source.Columns, func(c *runlog.Column) bool { return c.Role == runlog.TimeRole && runlog.IsMissing(c.At(row)) }) {
			ends[row] = noEnd
		}
	}
	return ends
}

// endsFromDurations reads a table that gives each task's start and how long it took.
func (h *History) endsFromDurations() (ends []int64) {
	source := h.steps.Source
	took, size := h.measured(query.Duration, "duration")
	if took == nil || !source.IsTable || h.roles[query.Task] == nil {
		return nil
	}
	for row, start := range source.Times {
		const longest = 1e9 // seconds
		if seconds := took.At(row) * size; seconds >= 0 && seconds < longest {
			ends = append(ends, start+int64(seconds*1e9+0.5))
		} else {
			ends = append(ends, noEnd)
		}
	}
	return ends
}
