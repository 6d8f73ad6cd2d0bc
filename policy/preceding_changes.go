package policy

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// PrecedingChanges lists the events and signal changes just before a step. It implies no causation.
type PrecedingChanges struct {
	Step        int
	Events      []runlog.Event
	Changes     []Change
	IsCommanded bool // Events[0] is a command that names the action
}

// A Change is an improbable change of a signal's value.
type Change struct {
	Term        *concepts.Term
	Signal      runlog.Signal
	From, To    float64
	Time        int64
	FromTime    int64   // the time of the value From
	probability float64 // of a similar change in any window of the same length
}

// findCommonPrecedingChanges examines the last starts of class 1, and retains commands and what precedes most starts.
func (m stepMask) findCommonPrecedingChanges() (results []PrecedingChanges) {
	const maxExaminedCount, maxResultCount = 10, 3
	startSteps, counts := m.listStartSteps(), map[string]int{}
	for _, step := range startSteps[max(0, len(startSteps)-maxExaminedCount):] {
		preceding := m.policy.findPrecedingChanges(step)
		for _, c := range preceding.Changes {
			counts[c.Signal.Name]++
		}
		for _, e := range preceding.Events {
			counts[e.Text]++
		}
		results = append(results, preceding)
	}
	for i := range results {
		results[i].Events = slices.DeleteFunc(results[i].Events, func(e runlog.Event) bool { return e.Kind != runlog.Command && 2*counts[e.Text] <= len(results) })
		results[i].Changes = slices.DeleteFunc(results[i].Changes, func(c Change) bool { return 2*counts[c.Signal.Name] <= len(results) })
	}
	results = slices.DeleteFunc(results, func(p PrecedingChanges) bool { return len(p.Events)+len(p.Changes) == 0 })
	return results[max(0, len(results)-maxResultCount):]
}

// findPrecedingChanges examines the second before step, or the interval since the previous step if that is longer.
func (p *Policy) findPrecedingChanges(step int) PrecedingChanges {
	const maxEventCount, maxChangeCount, maxProbability = 3, 3, 0.1
	steps := p.Scope.Steps
	run, toTime := steps.Source.FindRunByRow(step), steps.Source.Times[step]
	fromTime := toTime - int64(time.Second)
	if first, _ := steps.Source.GetRowRange(run); step > first {
		fromTime = min(fromTime, steps.Source.Times[step-1])
	}
	preceding := PrecedingChanges{Step: step}
	for _, e := range slices.Backward(steps.Log.Runs[run].Events) {
		if e.Time >= fromTime && e.Time <= toTime && !slices.ContainsFunc(preceding.Events, func(later runlog.Event) bool { return later.Text == e.Text }) {
			preceding.Events = append(preceding.Events, e)
		}
	}
	// Events that name the action rank first, then commands, then warnings.
	mentionsAction := func(e runlog.Event) bool {
		eventWords := words.SplitLower(e.Text)
		return !slices.ContainsFunc(words.SplitLower(p.GetAction(step)), func(w string) bool { return !slices.Contains(eventWords, w) })
	}
	computePriority := func(e runlog.Event) (priority int) {
		for bit, isSet := range []bool{e.Level != "info" && e.Level != "debug", e.Kind == runlog.Command, mentionsAction(e)} {
			if isSet {
				priority |= 1 << bit
			}
		}
		return priority
	}
	slices.SortStableFunc(preceding.Events, func(a, b runlog.Event) int { return computePriority(b) - computePriority(a) })
	preceding.Events = preceding.Events[:min(maxEventCount, len(preceding.Events))]
	preceding.IsCommanded = len(preceding.Events) > 0 && preceding.Events[0].Kind == runlog.Command && mentionsAction(preceding.Events[0])

	for _, term := range p.Vocabulary.ListSignalTerms() {
		signal, _ := steps.LookupSignal(term.Names[0])
		if c, ok := measureChange(signal, term, run, fromTime, toTime); ok && c.probability <= maxProbability {
			preceding.Changes = append(preceding.Changes, c)
		}
	}
	slices.SortStableFunc(preceding.Changes, func(a, b Change) int { return cmp.Compare(a.probability, b.probability) })
	if len(steps.Log.Streams) > 1 {
		preceding.Changes = removeDuplicates(preceding.Changes, func(c Change) *runlog.Stream { return c.Signal.Stream })
	}
	preceding.Changes = preceding.Changes[:min(maxChangeCount, len(preceding.Changes))]
	return preceding
}

// Quaternion components vary widely during any steady turn.
var quaternionComponentPattern = regexp.MustCompile(`(orientation|rotation)\.[xyzw]$|\.q\[\d\]$`)

func measureChange(signal runlog.Signal, term *concepts.Term, run int, fromTime, toTime int64) (Change, bool) {
	const maxComparisonCount, minSizeRatio = 500, 3
	stream, values := signal.Stream, signal.ReadAll()
	fromRow, toRow := stream.FindRowAt(run, fromTime), stream.FindRowAt(run, toTime)
	if quaternionComponentPattern.MatchString(signal.Name) || fromRow < 0 || fromRow == toRow || signal.MinValid != nil ||
		!(math.Abs(values[toRow]-values[fromRow]) > 0) {
		return Change{}, false
	}
	c := Change{Term: term, Signal: signal, From: values[fromRow], To: values[toRow], Time: stream.Times[toRow], FromTime: stream.Times[fromRow]}
	// Ignore an angle that wraps, and the first sample after a stale interval.
	if c.From*c.To < 0 && math.Abs(c.From) > 2 && math.Abs(c.To) > 2 && math.Abs(c.From-c.To) <= 2*math.Pi ||
		fromTime-stream.Times[fromRow] > int64(stream.ComputeStaleTimeout(run)) {
		return Change{}, false
	}
	for row := toRow; row > fromRow && values[row] == c.To; row-- {
		c.Time = stream.Times[row]
	}
	// Compare with other windows of the same row count in the run.
	first, end := stream.GetRowRange(run)
	lag, size := toRow-fromRow, math.Abs(c.To-c.From)
	if term.Form != concepts.Numeric {
		size = 0
	}
	similarCount, comparisonCount := 0, 0
	for row := first + lag; row < end; row += max(lag, (end-first)/maxComparisonCount) {
		if row <= fromRow || row-lag >= toRow {
			comparisonCount++
			if math.Abs(values[row]-values[row-lag]) > size/minSizeRatio {
				similarCount++
			}
		}
	}
	c.probability = computeFraction(similarCount+1, comparisonCount+1)
	return c, true
}
