package query

import (
	"strings"
	"time"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/internal/period"
)

// An Operation is what is worked out from the selected rows.
type Operation uint8

const (
	List Operation = iota + 1 // the paper's SELECT
	Count
	Check // whether there is any
	Max
	Min
	Mean
	Median
	Sum
	Share    // how much of the selection meets Part
	Every    // whether all of it does
	Distinct // the values that By takes
	When     // the times at which they began
	Story    // what was done, in short
	At       // the task, or the reading, at one moment
)

// Measures reports whether the operation needs a Quantity.
func (o Operation) Measures() bool { return o >= Max && o <= Sum }

// Rows says what each row of a selection is.
type Rows uint8

const (
	Tasks     Rows = iota // a row of a task table, or consecutive steps with one action
	Runs                  // a whole run
	Readings              // a record of the signal that Of names
	Stretches             // consecutive steps at which the condition Of holds
)

// A Range is the time from From up to, but without, To. A zero end is open.
type Range = period.Range

// A Selection picks rows. It is all that a check needs.
type Selection struct {
	Rows Rows
	Of   string
	// Where is an expression over the rows' columns; empty for all.
	Where string
	Run   string
	// Started keeps the rows that began in any of these ranges; nil keeps all.
	Started []Range
	// First or Last keeps only so many of what is left.
	First, Last int
}

// A HistoryQuery is an operation with its filters: the "log primitive operation" of Perera and Veloso (2018).
type HistoryQuery struct {
	Selection
	Operation Operation
	Quantity  Quantity
	// Filters are the conditions that Where, and the Of of Stretches, are made of.
	Filters []Filter
	// Part is tested on the selected rows: "failed" in "how many of the last ten failed?".
	Part []Filter
	// By divides the rows into groups. Across then picks the group with the Max or the Min, or takes their Mean.
	By     Field
	Across Operation
	// Top asks for so many of the greatest or least, where one is not enough.
	Top int
	// Bound turns a Count or a measure into a yes or no: "more than five".
	Bound *Bound
	// Unit is the one that the answer was asked for in, if any.
	Unit Unit
	// Moment is the instant of an At, as the question gave it; empty for the end of the log.
	Moment string
	// Instant is that moment in the log's own nanoseconds, once it has been found there.
	Instant int64
	// Position asks an At where the robot was.
	Position bool
}

// A Bound is a comparison with a number.
type Bound struct {
	Operator string // <, <=, ==, >= or >
	Value    float64
}

// A Filter is one condition, as an expression and in words.
type Filter struct {
	Source string
	Role   Role
	// Labels are the values that it lets through, if it is a plain test for some.
	Labels []string
	// Said follows the noun: "to the lab", "where battery < 20".
	Said string
}

// All joins filters into one expression.
func All(filters []Filter) string {
	sources := make([]string, len(filters))
	for i, f := range filters {
		sources[i] = f.Source
	}
	return strings.Join(sources, " && ")
}

// OneOf is the condition that a field has any of the labels.
func OneOf(field string, labels []string) string {
	quoted := make([]string, len(labels))
	for i, label := range labels {
		quoted[i] = expr.Quote(label)
	}
	if len(labels) == 1 {
		return field + " == " + quoted[0]
	}
	return field + " in [" + strings.Join(quoted, ", ") + "]"
}

// Role is the part that a column plays in a task.
type Role uint8

const (
	Other Role = iota
	Task
	Source
	Destination
	Object
	Person
	Status
	Run
	Calendar // the hour, weekday, date, week or month in which a row began
)

// A Field is a column that rows can be filtered or grouped by.
type Field struct {
	Name   string
	Source string // the expression that names it
	Role   Role
	Labels []string
	Flag   bool // it holds true and false, and has no Labels
	Sparse bool // it is empty where a task has no such thing
}

// Dimension is what a quantity measures.
type Dimension uint8

const (
	Duration Dimension = iota + 1
	Distance
	Speed
)

// A Quantity is a number that each row has.
type Quantity struct {
	Name   string // as it is said
	Source string // the expression that gives it
	Unit   string
	// Dimension is set for durations in seconds, distances in metres and speeds.
	Dimension Dimension
	// Signal is set for a quantity that is sampled, and names the signal whose records are its readings.
	Signal string
}

// A Unit is so many seconds, metres or metres a second.
type Unit struct {
	Symbol    string
	Dimension Dimension
	Size      float64
}

var units = []struct {
	Unit
	spellings string
}{
	{Unit{"ms", Duration, 1e-3}, "ms millisecond milliseconds"},
	{Unit{"s", Duration, 1}, "s sec secs second seconds"},
	{Unit{"min", Duration, time.Minute.Seconds()}, "min mins minute minutes"},
	{Unit{"h", Duration, time.Hour.Seconds()}, "h hr hrs hour hours"},
	{Unit{"mm", Distance, 1e-3}, "mm millimetre millimetres millimeter millimeters"},
	{Unit{"cm", Distance, 1e-2}, "cm centimetre centimetres centimeter centimeters"},
	{Unit{"m", Distance, 1}, "m metre metres meter meters"},
	{Unit{"km", Distance, 1e3}, "km kms kilometre kilometres kilometer kilometers"},
	{Unit{"ft", Distance, 0.3048}, "ft foot feet"},
	{Unit{"mi", Distance, 1609.344}, "mi mile miles"},
	{Unit{"m/s", Speed, 1}, "m/s mps"},
	{Unit{"km/h", Speed, 1 / 3.6}, "kmh kph"},
	{Unit{"mph", Speed, 0.44704}, "mph"},
}

// Units calls yield with each spelling of each unit.
func Units(yield func(spelling string, unit Unit) bool) {
	for _, u := range units {
		for spelling := range strings.FieldsSeq(u.spellings) {
			if !yield(spelling, u.Unit) {
				return
			}
		}
	}
}

// UnitNamed returns the unit that a lower-case word spells, or the zero Unit.
func UnitNamed(word string) Unit {
	for spelling, unit := range Units {
		if spelling == word {
			return unit
		}
	}
	return Unit{}
}

// A Place is a named position, with the condition that the robot is there.
type Place struct {
	Name  string
	Also  []string
	There string // empty where the log has no positions
}

// A Schema is what a log offers to questions about its past.
type Schema struct {
	Fields     []Field
	Quantities []Quantity
	Places     []Place
	Runs       []string // in order of time
	// Stepwise marks a log of steps, as against a table with a row for each task.
	Stepwise bool
	// Dated marks a log whose times are dates.
	Dated bool
	// Elapsed is the expression for the seconds into a run, and Position the signal of the robot's x. Either may be empty.
	Elapsed, Position string
	// Outcome is the Status of whole runs, if it is known.
	Outcome Field
}

// Field returns the first field with a role.
func (s *Schema) Field(role Role) (Field, bool) {
	for _, f := range s.Fields {
		if f.Role == role {
			return f, true
		}
	}
	return Field{}, false
}

// Quantity returns the first quantity with a dimension.
func (s *Schema) Quantity(d Dimension) (Quantity, bool) {
	for _, q := range s.Quantities {
		if q.Dimension == d {
			return q, true
		}
	}
	return Quantity{}, false
}

// CalendarFields names the fields that a dated log's rows have, in the order of a Schema's Fields.
var CalendarFields = []string{"hour", "weekday", "date", "week", "month"}
