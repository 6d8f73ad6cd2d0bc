// Package history answers questions about what a robot has done, after Perera and Veloso (2018).
//
// A [History] sees a log as rows in order of their start: the rows of a task
// table or, in a log of steps, each stretch of one action. Whole runs, a
// signal's readings and the stretches where a condition holds are rows of the
// same kind, so every operation works on all four. [History.Answer] returns
// numbers and the rows behind them, never sentences; [History.List] returns
// exactly the rows that were counted.
package history

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/runlog"
)

// Settings say what a log's columns and positions mean. The zero value finds columns by their usual names.
type Settings struct {
	Columns     project.Columns
	Places      []project.Location
	Definitions expr.Definitions
	// Actions are the log's labelled steps, or nil if it has no action.
	Actions *runlog.Steps
	// Outcomes say how each run of a log of steps ended, in a word; nil if that is not known.
	Outcomes []string
	Zone     *time.Location // in which days begin; nil means UTC
}

// A History is a log's past, indexed on first use. It is safe for concurrent use.
type History struct {
	Schema query.Schema

	log      *runlog.Log
	settings Settings
	// steps are the rows of the task table or else the steps, whose Action is what tasks are named by.
	steps *runlog.Steps
	roles map[query.Role]*runlog.Column
	ends  []int64 // of a task table's rows; nil for a log of steps
	track *track  // nil where the log has no positions
	names derivedNames

	mu     sync.Mutex
	tables map[tableKey]*table
}

type tableKey struct {
	rows query.Rows
	of   string
}

// derivedNames are those of the columns that History adds, changed where the log has taken them.
type derivedNames struct {
	start, end, duration, distance, source, destination, outcome string
	calendar                                                     []string
}

// New indexes a log. It fails only if the settings name a column that is not there.
func New(log *runlog.Log, settings Settings) (*History, error) {
	settings.Zone = cmp.Or(settings.Zone, time.UTC)
	h := &History{log: log, settings: settings, tables: map[tableKey]*table{}}
	source := h.findSource()
	h.steps = runlog.NewSteps(log, source)
	if err := h.findRoles(); err != nil {
		return nil, err
	}
	if h.ends = h.taskEnds(); h.ends != nil {
		h.steps.Action = h.roles[query.Task]
	} else if h.steps.Action = h.roles[query.Task]; settings.Actions != nil && settings.Columns.Task == "" {
		h.steps.Action, h.roles[query.Task] = settings.Actions.Action, settings.Actions.Action
	}
	h.track = findTrack(h.steps, settings.Places)
	h.names = derivedNames{start: h.free("start"), end: h.free("end"), duration: h.free("duration"), distance: h.free("distance"),
		source: h.free("source"), destination: h.free("destination"), outcome: h.free("outcome")}
	for _, name := range query.CalendarFields {
		h.names.calendar = append(h.names.calendar, h.free(name))
	}
	return h, h.describe()
}

// Steps returns the rows of the task table, or the steps that tasks are cut from.
func (h *History) Steps() *runlog.Steps { return h.steps }

// findSource returns the task table, else the stream of the actions, else the busiest.
func (h *History) findSource() *runlog.Stream {
	if i := slices.IndexFunc(h.log.Streams, h.hasSpans); i >= 0 {
		return h.log.Streams[i]
	} else if h.settings.Actions != nil {
		return h.settings.Actions.Source
	}
	return h.log.FindLargestStream()
}

// hasSpans reports whether a stream is a table with a start and an end in each row.
func (h *History) hasSpans(s *runlog.Stream) bool {
	for run := range h.log.Runs {
		if from, to := s.GetRowRange(run); to-from != len(h.log.Runs[run].Spans) {
			return false
		}
	}
	return s.IsTable && len(s.Times) > 0
}

// free returns a name that no signal or concept has.
func (h *History) free(name string) string {
	for {
		if _, taken := h.steps.LookupSignal(name); !taken && h.settings.Definitions[name] == nil {
			return name
		}
		name += "_"
	}
}

func (h *History) dated() bool {
	return len(h.log.Runs) > 0 && !slices.ContainsFunc(h.log.Runs, func(r runlog.Run) bool { return r.Clock.Kind != runlog.Epoch })
}

// table returns the rows of one kind, building them if need be.
func (h *History) table(rows query.Rows, of string) (t *table, err error) {
	const kept = 16 // each can be as large as the log
	h.mu.Lock()
	defer h.mu.Unlock()
	key := tableKey{rows, of}
	if t = h.tables[key]; t != nil {
		return t, nil
	}
	switch rows {
	case query.Tasks:
		t, err = h.tasks()
	case query.Runs:
		t = h.runs()
	case query.Readings:
		t, err = h.readings(of)
	default:
		t, err = h.stretches(of)
	}
	if len(h.tables) == kept {
		clear(h.tables)
	}
	if err == nil {
		h.tables[key] = t
	}
	return t, err
}
