package session

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// FindRun returns the index of the run with the given id, or of the only run whose id ends in that number: 17 matches run_017.
func FindRun(log *runlog.Log, id string) (int, error) {
	if run := log.FindRunByID(id); run >= 0 {
		return run, nil
	}
	var ids []string
	var matches []int
	for run, r := range log.Runs {
		ids = append(ids, r.ID)
		number := r.ID[len(strings.TrimRightFunc(r.ID, unicode.IsDigit)):]
		if strings.EqualFold(r.ID, id) || number != "" && strings.TrimLeft(number, "0") == strings.TrimLeft(id, "0") {
			matches = append(matches, run)
		}
	}
	if len(matches) != 1 {
		return 0, fmt.Errorf("there is no run %s; the runs are %s", id, words.FormatTruncatedList(ids, 8))
	}
	return matches[0], nil
}

// LoadSelection returns the dataset, and the range of its steps that [SelectSteps] gives for runID and at.
func (s *Session) LoadSelection(ctx context.Context, runID, at string) (dataset *Dataset, from, to int, err error) {
	dataset, err = s.LoadDataset(ctx)
	if err == nil {
		from, to, err = SelectSteps(dataset.Scope.Steps, runID, at, s.Options.Zone)
	}
	return dataset, from, to, err
}

// SelectSteps returns the half-open range of steps that runID and at select: all steps, those of one run, or one step.
func SelectSteps(steps *runlog.Steps, runID, at string, zone *time.Location) (from, to int, err error) {
	runs := steps.Log.Runs
	if runID == "" && at == "" {
		return 0, steps.Len(), nil
	}
	run := 0
	if runID != "" {
		if run, err = FindRun(steps.Log, runID); err != nil {
			return 0, 0, err
		}
	} else if len(runs) > 1 {
		// runID may be empty if exactly one run contains the time.
		containsTime := func(r runlog.Run) bool {
			t, err := ParseTime(&r, at, zone)
			return err == nil && r.Start <= t && t <= r.End
		}
		run = slices.IndexFunc(runs, containsTime)
		if run < 0 || slices.ContainsFunc(runs[run+1:], containsTime) {
			return 0, 0, UsageError(fmt.Sprintf("--at %s does not match exactly one of the %d runs; add --run, as in --run %s", at, len(runs), runs[max(0, run)].ID))
		}
	}
	r := &runs[run]
	from, to = steps.Source.GetRowRange(run)
	if from == to {
		return 0, 0, fmt.Errorf("run %s has no steps; pick another with --run", r.ID)
	} else if at == "" {
		return from, to, nil
	}
	t, err := ParseTime(r, at, zone)
	if err != nil {
		return 0, 0, err
	}
	var tolerance int64
	if r.Clock.Kind == runlog.Epoch || r.Clock.Kind == runlog.Uptime {
		tolerance = int64(time.Millisecond / 2) // answers round these times to milliseconds
	}
	step, times := steps.FindStepAt(run, t+tolerance), steps.Source.Times
	if exactStep := steps.FindStepAt(run, t); exactStep >= 0 && times[exactStep] == t {
		step = exactStep
	}
	if step < 0 || t-tolerance > r.End {
		return 0, 0, fmt.Errorf("run %s has no step at %s; give --at a time from %s to %s", r.ID, at, runlog.FormatNumber(r.ToDisplayTime(times[from])), runlog.FormatNumber(r.ToDisplayTime(times[to-1])))
	}
	return step, step + 1, nil
}

// ParseTime parses a display time, a time of day, or a date and time. It returns nanoseconds on the clock of r.
func ParseTime(r *runlog.Run, text string, zone *time.Location) (int64, error) {
	hasDates := r.Clock.Kind == runlog.Epoch
	if displayTime, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, "s")), 64); err == nil && !math.IsNaN(displayTime) {
		if unit := r.Clock.Unit; strings.HasSuffix(text, "s") && r.Clock.Kind == runlog.RawTime && unit != 0 {
			displayTime /= unit.Seconds() // the time column may be in milliseconds
		}
		// An epoch time may also be given as in the file: in s, ms, µs or ns.
		for scale := 1e9; hasDates && scale >= 1; scale /= 1e3 {
			if t := displayTime * scale; t >= float64(r.Start)-1e6 && t <= float64(r.End)+1e6 {
				return int64(t), nil
			}
		}
		return r.FromDisplayTime(displayTime), nil
	}
	zone = cmp.Or(zone, time.UTC)
	start := time.Unix(0, r.Start).In(zone)
	for _, layout := range []string{"15:04:05", "15:04"} {
		clock, err := time.Parse(layout, text)
		if err != nil {
			continue
		} else if !hasDates {
			return r.FromDisplayTime(clock.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)).Seconds()), nil
		}
		t := time.Date(start.Year(), start.Month(), start.Day(), clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), zone)
		if t.Before(start.Truncate(time.Minute)) {
			t = t.AddDate(0, 0, 1) // the run spans midnight
		}
		return max(t.UnixNano(), r.Start), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04"} {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil && hasDates {
			return t.UnixNano(), nil
		}
	}
	return 0, UsageError(fmt.Sprintf("cannot read --at %s; write a time as answers show it (42.5) or, for a log with dates, as 14:05:03 or 2026-06-17T14:05:03", text))
}

// ResolveRunID returns the exact id of the run that [FindRun] finds, or "" if id is empty.
func ResolveRunID(log *runlog.Log, id string) (string, error) {
	if id == "" {
		return "", nil
	}
	run, err := FindRun(log, id)
	if err != nil {
		return "", err
	}
	return log.Runs[run].ID, nil
}

// SelectStepRange returns the half-open range of the steps of run from time earliest through time latest. Either may be empty.
func (s *Session) SelectStepRange(steps *runlog.Steps, run int, earliest, latest string) (from, to int, err error) {
	from, to = steps.Source.GetRowRange(run)
	firstStep := from
	findStepAfter := func(text string, offset int64) int {
		t, parseErr := ParseTime(&steps.Log.Runs[run], text, s.Options.Zone)
		if parseErr != nil {
			err = UsageError("cannot read the time " + text + "; give --from and --to a time as answers show it, such as 42.5")
		}
		return max(firstStep, steps.FindStepAt(run, t+offset)+1)
	}
	if earliest != "" {
		from = findStepAfter(earliest, -1)
	}
	if latest != "" {
		to = findStepAfter(latest, 0)
	}
	return from, to, err
}

// SplitColumnList splits each of lists at the commas outside brackets and quotes.
func SplitColumnList(lists []string) (items []string) {
	for _, list := range lists {
		depth, isQuoted, start := 0, false, 0
		for i := 0; i <= len(list); i++ {
			switch {
			case i == len(list) || list[i] == ',' && depth == 0 && !isQuoted:
				items, start = append(items, strings.TrimSpace(list[start:i])), i+1
			case isQuoted && list[i] == '\\' && i+1 < len(list):
				i++
			case list[i] == '"':
				isQuoted = !isQuoted
			case !isQuoted:
				depth += strings.Count("([", list[i:i+1]) - strings.Count(")]", list[i:i+1])
			}
		}
	}
	return items
}

// HasAnySignal reports whether names contains the name of s, or of one of its signals or arrays.
func HasAnySignal(s *runlog.Stream, names ...string) bool {
	return slices.Contains(names, s.Name) || slices.ContainsFunc(s.Columns, func(c *runlog.Column) bool {
		return slices.Contains(names, strings.TrimSuffix(c.Name, "[0]")) || slices.Contains(names, c.Name)
	})
}
