package load

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// Conventional column names, normalized by words.Key, in order of preference.
var (
	timeNames  = []string{"t", "time", "timestamp", "stamp", "ts", "datetime", "simtime", "rostime", "unixtime", "walltime", "elapsed", "elapsedtime", "headerstamp", "timestamps", "seconds", "millis"}
	tickNames  = []string{"timestep", "step", "tick", "frame", "frameindex", "stepindex", "iteration", "cycle"}
	runNames   = []string{"run", "runid", "episode", "episodeid", "episodeindex", "episodeidx", "ep", "trial", "trialid", "rollout", "trajectory", "trajectoryid", "trajid", "runname", "runnumber", "flightid", "missionid"}
	startNames = []string{"start", "starttime", "started", "startedat", "datestarted", "begin", "tstart"}
	endNames   = []string{"end", "endtime", "ended", "endedat", "finished", "finishedat", "datefinished", "tend"}
)

var timeUnits = map[string]time.Duration{
	"s": time.Second, "sec": time.Second, "secs": time.Second, "seconds": time.Second,
	"ms": time.Millisecond, "msec": time.Millisecond, "millis": time.Millisecond, "milliseconds": time.Millisecond,
	"us": time.Microsecond, "µs": time.Microsecond, "usec": time.Microsecond, "micros": time.Microsecond, "microseconds": time.Microsecond,
	"ns": time.Nanosecond, "nsec": time.Nanosecond, "nanos": time.Nanosecond, "nanoseconds": time.Nanosecond,
	"min": time.Minute, "utc": 0,
}

// splitUnit returns "time" and time.Millisecond for "Time (ms)".
func splitUnit(field string) (key string, unit time.Duration) {
	parts := words.SplitLower(field)
	if len(parts) == 0 {
		return "", 0
	}
	unit, hasUnit := timeUnits[parts[len(parts)-1]]
	if hasUnit && len(parts) > 1 {
		parts = parts[:len(parts)-1]
	}
	return strings.Join(parts, ""), unit
}

func (r *reader) canBeRunColumn(field string) bool {
	if r.RunColumn != "" {
		return strings.EqualFold(field, r.RunColumn)
	}
	return slices.Contains(runNames, words.Normalize(field))
}

// roleColumns are the columns that give each row's time and run. Any may be nil.
type roleColumns struct {
	time, run, start, end *runlog.Column
}

func isTimeLike(c *runlog.Column) bool {
	return len(c.Storage) == 0 || (c.Kind == runlog.Number || c.Kind == runlog.Date) && slices.ContainsFunc(c.Storage, func(v float64) bool { return v-v == 0 })
}

func (r *reader) findRoles(path string, t *runlog.Table) (result roleColumns, err error) {
	byKey := map[string]*runlog.Column{}
	var fields []string
	for _, c := range t.Columns {
		key, _ := splitUnit(c.Field)
		byKey[key] = cmp.Or(byKey[key], c)
		fields = append(fields, c.Field)
	}
	findColumn := func(role, requestedName string, defaultNames []string, isSuitable func(*runlog.Column) bool) *runlog.Column {
		if requestedName == "" {
			for _, name := range defaultNames {
				if c := byKey[name]; c != nil && isSuitable(c) {
					return c
				}
			}
			return nil
		}
		i := slices.IndexFunc(fields, func(f string) bool { return strings.EqualFold(f, requestedName) })
		if i < 0 {
			err = &runlog.ReadError{Path: path, Problem: fmt.Sprintf("there is no %s column %q", role, requestedName), Hint: words.FormatSuggestion(requestedName, fields)}
		} else if c := t.Columns[i]; isSuitable(c) || t.RowCount == 0 {
			return c
		} else {
			err = &runlog.ReadError{Path: path, Problem: fmt.Sprintf("the %s column %q has kind %s and no time values", role, requestedName, c.Kind), Hint: "write numbers, or dates such as 2026-06-17T14:05:00"}
		}
		return nil
	}
	result.run = findColumn("run", r.RunColumn, runNames, func(c *runlog.Column) bool { return r.RunColumn != "" || !hasBooleanLabels(c) })
	result.time = findColumn("time", r.TimeColumn, timeNames, isTimeLike)
	result.start, result.end = findColumn("start", r.StartColumn, startNames, isTimeLike), findColumn("end", r.EndColumn, endNames, isTimeLike)
	if result.start == nil || result.end == nil {
		result.start, result.end = nil, nil
	} else if r.TimeColumn == "" {
		result.time = result.start
	}
	if date := byKey["date"]; date != nil && date.Kind == runlog.Date && result.time != nil && result.time.Kind == runlog.Number && result.time.ComputeExtent().Max < 86400 {
		result.time = sumTimeColumns(date, result.time, 1)
	}
	if result.time == nil || stampSecondsPattern.MatchString(result.time.Field) {
		result.time = cmp.Or(combineStampColumns(t.Columns), result.time)
	}
	if i := slices.IndexFunc(t.Columns, func(c *runlog.Column) bool { return c.Kind == runlog.Date }); result.time == nil && i >= 0 {
		result.time = t.Columns[i]
	}
	if result.time == nil {
		result.time = findColumn("time", "", tickNames, isStepCounter)
	}
	return result, err
}

// hasBooleanLabels distinguishes a Boolean signal named run from a column of run IDs.
func hasBooleanLabels(c *runlog.Column) bool {
	return slices.ContainsFunc(c.Labels, func(l string) bool { return strings.EqualFold(l, "true") || strings.EqualFold(l, "false") })
}

// isStepCounter reports whether c is numeric and increases in at least 80% of its rows.
func isStepCounter(c *runlog.Column) bool {
	increaseCount := 0
	for i := 1; i < len(c.Storage); i++ {
		if c.Storage[i] > c.Storage[i-1] {
			increaseCount++
		}
	}
	return c.Kind == runlog.Number && 10*increaseCount >= 8*len(c.Storage)
}

var stampSecondsPattern = regexp.MustCompile(`^(header\.)?(stamp|time|timestamp)\.secs?$`)

// combineStampColumns returns the sum of a ROS time's seconds column and the nanoseconds column after it, or nil.
func combineStampColumns(columns []*runlog.Column) *runlog.Column {
	for i := 0; i+1 < len(columns); i++ {
		if next := columns[i+1]; stampSecondsPattern.MatchString(columns[i].Field) && isTimeLike(columns[i]) && isTimeLike(next) &&
			(strings.HasSuffix(next.Field, "nanosec") || strings.Contains(next.Field, ".nsec")) {
			return sumTimeColumns(columns[i], next, 1e-9)
		}
	}
	return nil
}

func sumTimeColumns(coarse, fine *runlog.Column, scale float64) *runlog.Column {
	coarse.Role, fine.Role = runlog.TimeRole, runlog.TimeRole
	sum := &runlog.Column{Kind: coarse.Kind, Storage: make([]float64, len(coarse.Storage))}
	for i := range sum.Storage {
		sum.Storage[i] = coarse.Storage[i] + scale*fine.Storage[i]
	}
	return sum
}
