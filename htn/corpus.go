package htn

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/debrief-workbench/debrief/runlog"
)

// A Corpus is the runs of one task.
type Corpus struct {
	Task   string
	Labels []string
	Runs   []Run
}

// A Run is one execution of a task.
type Run struct {
	ID    string
	Steps []int32 // indexes into the corpus's Labels
	// Durations has the time from each step's start to the next start, or to its end for the last. It is nil without a clock.
	Durations []time.Duration
	// For a run from a log, StartRows has the first row of each step, and EndRow is the row after the task's last.
	StartRows []int32
	EndRow    int
}

// NewCorpus returns a corpus of runs, which maps run ids to step labels.
func NewCorpus(runs map[string][]string) *Corpus {
	c, codes := &Corpus{}, map[string]int32{}
	for _, id := range slices.Sorted(maps.Keys(runs)) {
		c.Runs = append(c.Runs, Run{ID: id, Steps: c.encodeLabels(runs[id], codes)})
	}
	return c
}

// encodeLabels is the inverse of DecodeSteps. It adds each new label to c.Labels and to codes.
func (c *Corpus) encodeLabels(labels []string, codes map[string]int32) (steps []int32) {
	for _, label := range labels {
		if _, known := codes[label]; !known {
			codes[label] = int32(len(c.Labels))
			c.Labels = append(c.Labels, label)
		}
		steps = append(steps, codes[label])
	}
	return steps
}

func (c *Corpus) listNonEmptyRuns() []Run {
	return slices.DeleteFunc(slices.Clone(c.Runs), func(r Run) bool { return len(r.Steps) == 0 })
}

func (c *Corpus) DecodeSteps(run Run) []string {
	return mapSlice(run.Steps, func(step int32) string { return c.Labels[step] })
}

// ExtractDemonstrations returns one corpus per task, sorted by name. tasks has each row's task, or is nil. A step is a row of a table
// with start and end columns, and otherwise a span of equal actions. A run is split where its task changes, and a row with no task
// belongs to the task of the previous row.
func ExtractDemonstrations(steps *runlog.Steps, tasks *runlog.Column) []*Corpus {
	byTask := map[string]*Corpus{}
	for run := range steps.Log.Runs {
		from, end := steps.Source.GetRowRange(run)
		for isFirst := true; isFirst || from < end; isFirst = false { // an empty run is in the corpus too
			task, to := findTaskSpan(tasks, from, end)
			if byTask[task] == nil {
				byTask[task] = &Corpus{Task: task, Labels: steps.Action.Labels}
			}
			byTask[task].Runs = append(byTask[task].Runs, readRun(steps, &steps.Log.Runs[run], from, to))
			from = to
		}
	}
	return slices.SortedFunc(maps.Values(byTask), func(a, b *Corpus) int { return cmp.Compare(a.Task, b.Task) })
}

// findTaskSpan returns the task at row from, and the first row of the next task, or end.
func findTaskSpan(tasks *runlog.Column, from, end int) (task string, to int) {
	current := runlog.Missing()
	for row := from; tasks != nil && row < end; row++ {
		switch v := tasks.At(row); {
		case runlog.IsMissing(v):
		case runlog.IsMissing(current):
			current, task = v, tasks.Format(v)
		case v != current:
			return task, row
		}
	}
	return task, end
}

func readRun(steps *runlog.Steps, logRun *runlog.Run, from, to int) Run {
	actions, times := steps.Action.ReadAll(), steps.Source.Times
	hasSpans := len(logRun.Spans) > 0 && steps.Source.IsTable
	isStepStart := func(row int) bool {
		return !runlog.IsMissing(actions[row]) && (hasSpans || row == from || actions[row] != actions[row-1])
	}
	stepCount := 0
	for row := from; row < to; row++ {
		if isStepStart(row) {
			stepCount++
		}
	}
	run := Run{ID: logRun.ID, Steps: make([]int32, 0, stepCount), StartRows: make([]int32, 0, stepCount), EndRow: to}
	for row := from; row < to; row++ {
		if isStepStart(row) {
			run.Steps, run.StartRows = append(run.Steps, int32(actions[row])), append(run.StartRows, int32(row))
		}
	}
	if stepCount == 0 || logRun.Clock.Kind == runlog.RowNumber {
		return run
	}
	lastRow := int(run.StartRows[stepCount-1])
	endTime := times[min(run.findEndRow(actions, stepCount-1), to-1)]
	if i := slices.IndexFunc(logRun.Spans, func(s runlog.Span) bool { return s.From == lastRow }); hasSpans && i >= 0 {
		endTime = max(logRun.Spans[i].End, times[lastRow])
	}
	run.Durations = make([]time.Duration, stepCount)
	for i, row := range slices.Backward(run.StartRows) {
		run.Durations[i] = time.Duration(endTime - times[row])
		endTime = times[row]
	}
	return run
}

func (r Run) findEndRow(actions []float64, i int) int {
	row, limit := int(r.StartRows[i]), r.EndRow
	if i+1 < len(r.StartRows) {
		limit = int(r.StartRows[i+1])
	}
	for row < limit && actions[row] == actions[r.StartRows[i]] {
		row++
	}
	return row
}
