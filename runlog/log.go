package runlog

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
)

// A Log is a set of runs and their records.
type Log struct {
	Runs       []Run
	Streams    []*Stream
	Warnings   []string // what was skipped or repaired while reading
	FileErrors []error  // one for each file that was skipped; Warnings repeats them
}

// A Run is one mission, episode or flight.
type Run struct {
	ID         string
	Files      []string
	Clock      Clock
	Start, End int64 // timestamps of the first and last records
	Events     []Event
	Params     []Param
	Attributes []Attribute
	Spans      []Span // from a table with start and end columns; see also Steps.FindActionSpans
}

// A Stream is the records of one topic or table, sorted by time within each run.
type Stream struct {
	Name      string // as recorded: /cmd_vel
	Type      string // the message type, if the file names one
	Times     []int64
	RunBounds []int // run i has rows [RunBounds[i], RunBounds[i+1])
	Columns   []*Column
	// IsTable marks rows of unrelated columns, as opposed to a topic's messages of one type.
	IsTable bool
	// IsLatched marks a topic that is sent once or on change, and so never becomes stale.
	IsLatched bool
	// UndecodedReason explains why the messages were counted but not decoded.
	UndecodedReason string
}

// GetRowRange returns the rows [from, to) of a run.
func (s *Stream) GetRowRange(run int) (from, to int) { return s.RunBounds[run], s.RunBounds[run+1] }

// FindColumn returns the column whose Field is name, or nil.
func (s *Stream) FindColumn(name string) *Column {
	for _, c := range s.Columns {
		if c.Field == name {
			return c
		}
	}
	return nil
}

// FindRunByRow returns the index of the run that contains row.
func (s *Stream) FindRunByRow(row int) int { return sort.SearchInts(s.RunBounds, row+1) - 1 }

// EventKind distinguishes a robot's log output from the commands that it received.
type EventKind uint8

const (
	LogLine EventKind = iota
	Command
)

// An Event is a line of text or a command, at one instant.
type Event struct {
	Time   int64
	Kind   EventKind
	Source string // the node, module or topic
	Level  string // debug, info, warning, error or fatal; empty for a command
	Text   string
}

// A Param is a configuration value. Each change during the run adds an entry with IsChanged and Time set.
type Param struct {
	Name, Value string
	IsChanged   bool
	Time        int64
}

// An Attribute is a property of an entire run, such as its outcome or its hardware.
type Attribute struct {
	Name, Value string
}

// A Span is a labeled interval of a run: a task, a demonstrated step or an activity.
type Span struct {
	Label      string
	Start, End int64
	From, To   int // step indexes; To is exclusive
}

// FindRunByID returns the index of the run with the given id, or -1.
func (l *Log) FindRunByID(id string) int {
	return slices.IndexFunc(l.Runs, func(r Run) bool { return r.ID == id })
}

// FindLargestStream returns the stream with the most rows, preferring decoded ones, or an empty stream if l has none.
func (l *Log) FindLargestStream() *Stream {
	if len(l.Streams) == 0 {
		return &Stream{RunBounds: make([]int, len(l.Runs)+1)}
	}
	countDecodedRows := func(s *Stream) int { return min(1, len(s.Columns)) * len(s.Times) }
	return slices.MaxFunc(l.Streams, func(a, b *Stream) int {
		return cmp.Or(countDecodedRows(a)-countDecodedRows(b), len(a.Times)-len(b.Times))
	})
}

// SelectRuns returns a log with a copy of the rows of the given runs.
func (l *Log) SelectRuns(runs []int) *Log {
	selection := &Log{}
	for _, run := range runs {
		r := l.Runs[run]
		r.Spans = nil // their row indexes refer to l
		selection.Runs = append(selection.Runs, r)
	}
	for _, s := range l.Streams {
		stream := *s
		stream.Times, stream.RunBounds, stream.Columns = nil, []int{0}, nil
		var rows []int32
		for _, run := range runs {
			for row, to := s.GetRowRange(run); row < to; row++ {
				rows = append(rows, int32(row))
				stream.Times = append(stream.Times, s.Times[row])
			}
			stream.RunBounds = append(stream.RunBounds, len(rows))
		}
		for _, c := range s.Columns {
			column := c.Gather(rows)
			if c.MinValid != nil {
				column.MinValid = c.MinValid.Gather(rows)
			}
			stream.Columns = append(stream.Columns, column)
		}
		selection.Streams = append(selection.Streams, &stream)
	}
	return selection
}

// Validate checks the invariants of every stream: run bounds, time order and column lengths.
func (l *Log) Validate() error {
	for _, s := range l.Streams {
		if len(s.RunBounds) != len(l.Runs)+1 || s.RunBounds[0] != 0 || s.RunBounds[len(l.Runs)] != len(s.Times) || !slices.IsSorted(s.RunBounds) {
			return fmt.Errorf("stream %s: invalid run bounds, expected %d sorted offsets from 0 to %d", s.Name, len(l.Runs)+1, len(s.Times))
		}
		for run := range l.Runs {
			if from, to := s.GetRowRange(run); !slices.IsSorted(s.Times[from:to]) {
				return fmt.Errorf("stream %s: the rows of run %s are not sorted by time", s.Name, l.Runs[run].ID)
			}
		}
		for _, c := range s.Columns {
			if c.Extent == nil && len(c.Storage) != len(s.Times) {
				return fmt.Errorf("signal %s has %d values, expected %d (one per row)", c.Name, len(c.Storage), len(s.Times))
			}
		}
	}
	return nil
}
