package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// describe fills in the Schema. It builds no table, as every question waits for it.
func (h *History) describe() error {
	s := &h.Schema
	s.Stepwise, s.Dated = h.ends == nil, h.dated()
	runs := slices.Clone(h.log.Runs)
	if s.Dated {
		slices.SortStableFunc(runs, func(a, b runlog.Run) int { return cmp.Compare(a.Start, b.Start) })
	}
	for _, run := range runs {
		s.Runs = append(s.Runs, run.ID)
	}
	if err := h.describeMotion(); err != nil {
		return err
	}
	motion := slices.Clone(s.Quantities)
	if h.track != nil && h.track.x != nil && (h.ends == nil || h.track.stream != h.steps.Source) {
		s.Position = h.track.x.Name
	}
	if _, own := h.steps.LookupSignal(runlog.TimeColumnName); len(runs) > 0 && (runs[0].Clock.Unit == 0 || runs[0].Clock.Unit == time.Second) && !(own && s.Dated) {
		s.Elapsed = runlog.TimeColumnName
	}
	if action := h.steps.Action; action != nil {
		s.Fields = append(s.Fields, h.field(action))
	}
	for _, signal := range h.steps.Signals() {
		c := signal.Column
		if c.Role != runlog.SignalRole || c == h.steps.Action || c.Kind == runlog.Date || !s.Stepwise && signal.Stream != h.steps.Source {
			continue
		}
		flag := c.IsFlag()
		if c.Kind.HasLabels() || flag || c.Constants != nil || h.roleOf(c) != query.Other {
			s.Fields = append(s.Fields, h.field(c))
		}
		if c.Kind == runlog.Number && !flag && !slices.ContainsFunc(motion, func(q query.Quantity) bool { return q.Source == h.spell(c.Name) }) {
			s.Quantities = append(s.Quantities, h.quantity(c))
		}
	}
	h.describePlaces()
	s.Fields = append(s.Fields, query.Field{Name: runlog.RunColumnName, Source: h.spell(h.runColumn()), Role: query.Run})
	for i := 0; s.Dated && i < len(h.names.calendar); i++ {
		s.Fields = append(s.Fields, query.Field{Name: query.CalendarFields[i], Source: h.spell(h.names.calendar[i]), Role: query.Calendar})
	}
	if c := h.outcomes(); c != nil {
		s.Outcome = query.Field{Name: c.Name, Source: h.spell(c.Name), Role: query.Status, Labels: c.Labels}
	}
	return nil
}

func (h *History) spell(name string) string {
	return (&expr.Scope{Definitions: h.settings.Definitions}).FormatName(name)
}

// runColumn is the name under which expressions find a row's run.
func (h *History) runColumn() string {
	if i := slices.IndexFunc(h.steps.Source.Columns, func(c *runlog.Column) bool { return c.Role == runlog.RunRole }); i >= 0 {
		return h.steps.Source.Columns[i].Name
	}
	return runlog.RunColumnName
}

func (h *History) field(c *runlog.Column) query.Field {
	f := query.Field{Name: c.Name, Source: h.spell(c.Name), Role: h.roleOf(c), Labels: c.Labels}
	for _, k := range c.Constants {
		f.Labels = append(f.Labels, k.Name)
	}
	f.Flag = f.Labels == nil && c.IsFlag()
	f.Sparse = h.ends != nil && f.Role != query.Source && f.Role != query.Destination && f.Role != query.Status && c.Kind.HasLabels() &&
		slices.ContainsFunc(c.ReadAll(), runlog.IsMissing)
	return f
}

func (h *History) quantity(c *runlog.Column) query.Quantity {
	said, unit := english.FormatSignal(c.Name)
	q := query.Quantity{Name: said, Source: h.spell(c.Name), Unit: cmp.Or(c.Unit, strings.TrimSpace(unit))}
	if h.ends == nil {
		q.Signal = c.Name
	}
	return q
}

// describeMotion adds the duration, the distance and the speed, as far as the log gives them.
func (h *History) describeMotion() error {
	s := &h.Schema
	duration := query.Quantity{Name: "duration", Source: h.spell(h.names.duration), Unit: "s", Dimension: query.Duration}
	if len(h.log.Runs) > 0 && h.log.Runs[0].Clock.Kind == runlog.RowNumber {
		duration.Unit = "steps"
	}
	s.Quantities = append(s.Quantities, duration)
	distance := query.Quantity{Name: "distance", Unit: "m", Dimension: query.Distance}
	switch c, size, err := h.distanceColumn(); {
	case err != nil:
		return err
	case c != nil && h.ends == nil:
		h.track = odometer(h.track, h.steps.Source, c, size)
		distance.Source = h.spell(h.names.distance)
	case c != nil && size == 1:
		distance.Source = h.spell(c.Name)
	case c != nil:
		distance.Source = h.spell(c.Name) + " * " + runlog.FormatNumber(size)
	case h.track != nil:
		distance.Source = h.spell(h.names.distance)
	}
	if distance.Source != "" {
		s.Quantities = append(s.Quantities, distance)
	}
	speed := query.Quantity{Name: "speed", Unit: "m/s", Dimension: query.Speed}
	switch c := h.speedometer(); {
	case c != nil && !strings.HasSuffix(c.Name, ".x"):
		speed = h.quantity(c)
		speed.Dimension = query.Speed
	case c != nil:
		speed.Source, speed.Signal = "abs("+h.spell(c.Name)+")", c.Name
	case h.ends != nil && distance.Source != "":
		speed.Source = distance.Source + " / " + duration.Source
	case h.ends == nil && h.track != nil && h.track.x != nil && !h.track.global:
		speed.Source, speed.Signal = fmt.Sprintf("hypot(rate(%s), rate(%s))", h.spell(h.track.x.Name), h.spell(h.track.y.Name)), h.track.x.Name
	default:
		return nil
	}
	s.Quantities = append(s.Quantities, speed)
	return nil
}

// speedometer returns the signal that is the robot's own measured speed, if there is just one likely.
func (h *History) speedometer() *runlog.Column {
	for _, name := range []string{"speed", "groundspeed", "velocity", "vel", "linearspeed", "linearvelocity", "robotspeed", "avgspeed", "meanspeed", "odomtwisttwistlinearx", "v"} {
		for _, signal := range h.steps.Signals() {
			said, _ := english.FormatSignal(signal.Name)
			if signal.Kind == runlog.Number && strings.TrimSuffix(words.Normalize(said), "ms") == name && (h.ends == nil || signal.Stream == h.steps.Source) {
				return signal.Column
			}
		}
	}
	return nil
}

func (h *History) describePlaces() {
	s := &h.Schema
	var names []string
	for _, p := range h.settings.Places {
		place := query.Place{Name: p.Name, Also: p.Aliases}
		if t := h.track; t != nil && t.x != nil && !t.global && len(p.Position) >= 2 {
			place.There = fmt.Sprintf("hypot(%s, %s) <= %s", offset(h.spell(t.x.Name), p.Position[0]), offset(h.spell(t.y.Name), p.Position[1]), runlog.FormatNumber(t.reach))
			names = append(names, p.Name)
		}
		s.Places = append(s.Places, place)
	}
	if h.placesFromTrack() {
		s.Fields = append(s.Fields, query.Field{Name: h.names.source, Source: h.spell(h.names.source), Role: query.Source, Labels: names},
			query.Field{Name: h.names.destination, Source: h.spell(h.names.destination), Role: query.Destination, Labels: names})
	}
}

func offset(signal string, by float64) string {
	return strings.Replace(signal+" - "+runlog.FormatNumber(by), "- -", "+ ", 1)
}

// placesFromTrack reports whether sources and destinations are worked out from positions.
func (h *History) placesFromTrack() bool {
	return h.track != nil && len(h.track.places) > 0 && h.roles[query.Source] == nil && h.roles[query.Destination] == nil
}

// outcomes returns how each run ended, or nil if that is not known.
func (h *History) outcomes() *runlog.Column {
	if h.settings.Outcomes == nil || h.ends != nil {
		return nil
	}
	out := &runlog.Column{Name: h.names.outcome, Kind: runlog.Category}
	for _, label := range h.settings.Outcomes {
		out.Append(intern(out, label))
	}
	return out
}

// intern returns the code of a label, adding it to the column's if need be. No label is a missing value.
func intern(c *runlog.Column, label string) float64 {
	code, known := c.LookupCode(label)
	if label == "" {
		return runlog.Missing()
	} else if !known {
		code, c.Labels = float64(len(c.Labels)), append(c.Labels, label)
	}
	return code
}
