package runlog

import (
	"sort"
	"strings"
	"sync"
)

// Columns that [Steps.GetColumn] provides unless the log has a signal of the same name.
const (
	TimeColumnName = "t"
	RunColumnName  = "run"
)

// A Signal is a column with the stream that recorded it.
type Signal struct {
	*Column
	Stream *Stream
}

// Steps is a view of a log at the controller's decision times, which are the rows of one stream. It is safe for concurrent use once
// Action is set.
type Steps struct {
	Log *Log
	// Source provides the times and run bounds of the steps.
	Source *Stream
	// Action is the Category column of each step's action, or nil. A step with a missing action is background.
	Action *Column

	signals           []Signal
	signalsByName     map[string]Signal
	arrayElements     map[string][]string
	getLowercaseIndex func() map[string][]Signal

	mu             sync.Mutex
	alignedRows    map[*Stream][]int32
	alignedColumns map[string]*Column
}

// NewSteps returns the view of log at the rows of source.
func NewSteps(log *Log, source *Stream) *Steps {
	s := &Steps{Log: log, Source: source, signalsByName: map[string]Signal{}, arrayElements: map[string][]string{},
		alignedRows: map[*Stream][]int32{}, alignedColumns: map[string]*Column{}}
	for _, stream := range log.Streams {
		for _, c := range stream.Columns {
			if _, isDuplicate := s.signalsByName[c.Name]; !isDuplicate {
				s.signalsByName[c.Name] = Signal{c, stream}
				s.signals = append(s.signals, Signal{c, stream})
			}
		}
	}
	for _, signal := range s.signals {
		if array, index, ok := SplitIndex(signal.Name); ok && index == len(s.arrayElements[array]) {
			s.arrayElements[array] = append(s.arrayElements[array], signal.Name)
		}
	}
	s.getLowercaseIndex = sync.OnceValue(func() map[string][]Signal {
		index := map[string][]Signal{}
		for _, signal := range s.signals {
			key := strings.ToLower(signal.Name)
			index[key] = append(index[key], signal)
		}
		return index
	})
	return s
}

// Len returns the number of steps in all runs.
func (s *Steps) Len() int { return len(s.Source.Times) }

// Signals returns the log's signals as recorded, each at its stream's rate.
func (s *Steps) Signals() []Signal { return s.signals }

// LookupSignal returns the recorded signal with the given name.
func (s *Steps) LookupSignal(name string) (Signal, bool) {
	signal, ok := s.signalsByName[name]
	return signal, ok
}

// LookupSignalIgnoreCase is like LookupSignal, but falls back to a case-insensitive match if that is unique.
func (s *Steps) LookupSignalIgnoreCase(name string) (Signal, bool) {
	if signal, ok := s.signalsByName[name]; ok {
		return signal, true
	}
	matches := s.getLowercaseIndex()[strings.ToLower(name)]
	if len(matches) != 1 {
		return Signal{}, false
	}
	return matches[0], true
}

// ListArrayElements returns the signal names of an array's elements in index order, or nil.
func (s *Steps) ListArrayElements(name string) []string { return s.arrayElements[name] }

// GetColumn returns a signal's value at every step, or nil if there is no such signal. The result is cached.
func (s *Steps) GetColumn(name string) *Column {
	signal, isRecorded := s.signalsByName[name]
	if isRecorded && signal.Stream == s.Source && signal.MinValid == nil {
		return signal.Column
	}
	if !isRecorded && s.Action != nil && name == s.Action.Name {
		return s.Action
	}
	s.mu.Lock()
	column := s.alignedColumns[name]
	s.mu.Unlock()
	switch {
	case column != nil:
		return column
	case isRecorded:
		column = signal.gatherValid(s.alignRows(signal.Stream))
	case name == TimeColumnName:
		column = s.BuildTimeColumn()
	case name == RunColumnName:
		column = s.BuildRunColumn()
	default:
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.alignedColumns[name] = column
	return column
}

// SampleSignal returns a signal's values at the given steps, without building its full aligned column.
func (s *Steps) SampleSignal(signal Signal, steps []int32) []float64 {
	if signal.Stream == s.Source {
		return signal.gatherValid(steps).Storage
	}
	stepRows, rows := s.alignRows(signal.Stream), make([]int32, len(steps))
	for i, step := range steps {
		rows[i] = stepRows[step]
	}
	return signal.gatherValid(rows).Storage
}

func (signal Signal) gatherValid(rows []int32) *Column {
	column := signal.Gather(rows)
	if signal.MinValid != nil {
		for i, v := range column.Storage {
			// Negative infinity means "too close" in a laser scan (REP 117), and stays a value.
			if v-v == 0 && v < signal.MinValid.Storage[rows[i]] {
				column.Storage[i] = Missing()
			}
		}
		column.MinValid = nil
	}
	return column
}

// BuildTimeColumn returns each step's display time.
func (s *Steps) BuildTimeColumn() *Column {
	c := &Column{Name: TimeColumnName, Role: TimeRole, Storage: make([]float64, s.Len())}
	for run := range s.Log.Runs {
		for step, to := s.Source.GetRowRange(run); step < to; step++ {
			c.Storage[step] = s.Log.Runs[run].ToDisplayTime(s.Source.Times[step])
		}
	}
	return c
}

// BuildRunColumn returns each step's run ID.
func (s *Steps) BuildRunColumn() *Column {
	c := &Column{Name: RunColumnName, Kind: Category, Role: RunRole, Storage: make([]float64, s.Len())}
	for run := range s.Log.Runs {
		c.Labels = append(c.Labels, s.Log.Runs[run].ID)
		for step, to := s.Source.GetRowRange(run); step < to; step++ {
			c.Storage[step] = float64(run)
		}
	}
	return c
}

// FindStepAt returns a run's latest step at or before t, or -1.
func (s *Steps) FindStepAt(run int, t int64) int { return s.Source.FindRowAt(run, t) }

// FindRowAt returns a run's latest row at or before t, or -1.
func (s *Stream) FindRowAt(run int, t int64) int {
	from, to := s.GetRowRange(run)
	n := sort.Search(to-from, func(i int) bool { return s.Times[from+i] > t })
	if n == 0 {
		return -1
	}
	return from + n - 1
}

// FindActionSpans returns a run's maximal spans of equal actions. Each ends at the time of the next step, or of the run's last step.
func (s *Steps) FindActionSpans(run int) []Span {
	var spans []Span
	values, times := s.Action.Storage, s.Source.Times
	for from, end := s.Source.GetRowRange(run); from < end; {
		to := from + 1
		for to < end && values[to] == values[from] {
			to++
		}
		if !IsMissing(values[from]) {
			spans = append(spans, Span{s.Action.Format(values[from]), times[from], times[min(to, end-1)], from, to})
		}
		from = to
	}
	return spans
}
