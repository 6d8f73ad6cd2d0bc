package policy

import (
	"fmt"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A timedSpan is a duration, with the mean interval between its steps.
type timedSpan struct{ seconds, periodSeconds float64 }

type timedSpans []timedSpan

// measureOccurrences measures the complete occurrences of class 1 that satisfy isSelected, or all if that is nil.
// An occurrence lasts from its first step to the step after its last.
func (m stepMask) measureOccurrences(isSelected func(concepts.Occurrence) bool) (spans timedSpans) {
	times := m.policy.Scope.Steps.Source.Times
	for o := range m.iterateOccurrences() {
		if !o.IsAtRunStart && !o.IsAtRunEnd && (isSelected == nil || isSelected(o)) {
			seconds := runlog.ToSeconds(times[o.To] - times[o.From])
			spans = append(spans, timedSpan{seconds, seconds / float64(o.To-o.From)})
		}
	}
	return spans
}

func (m stepMask) measureStartTimes() (spans timedSpans) {
	times := m.policy.Scope.Steps.Source.Times
	for _, step := range m.listStartSteps() {
		first, _ := m.policy.getRunBounds(step)
		spans = append(spans, timedSpan{runlog.ToSeconds(times[step] - times[first]), runlog.ToSeconds(times[step] - times[step-1])})
	}
	return spans
}

// computeMedians returns the upper median of each field.
func (spans timedSpans) computeMedians() (seconds, periodSeconds float64) {
	durations, periods := make([]float64, len(spans)), make([]float64, len(spans))
	for i, span := range spans {
		durations[i], periods[i] = span.seconds, span.periodSeconds
	}
	slices.Sort(durations)
	slices.Sort(periods)
	return durations[len(spans)/2], periods[len(spans)/2]
}

func (spans timedSpans) countOnTime(timer Memory) int {
	return countFunc(spans, func(span timedSpan) bool {
		return math.Abs(span.seconds-timer.DurationSeconds) <= timer.ToleranceSeconds
	})
}

// fitTimer returns the duration of 80% of spans, if any. exactFraction of them are within one step of it.
func (spans timedSpans) fitTimer() (timer Memory, exactFraction float64) {
	const minOnTimeFraction = 0.8
	if len(spans) == 0 {
		return Memory{}, 0
	}
	median, period := spans.computeMedians()
	timer.DurationSeconds = words.RoundDigits(median, 2)
	if math.Abs(timer.DurationSeconds-median) > period/2 {
		timer.DurationSeconds = words.RoundDigits(median, 3)
	}
	// A difference of one step is jitter only if the duration is many steps.
	timer.ToleranceSeconds = min(1.5*period, max(period/2, median/5))
	exactFraction = computeFraction(spans.countOnTime(timer), len(spans))
	timer.ToleranceSeconds = words.RoundDigits(max(timer.ToleranceSeconds, median/20), 2)
	if computeFraction(spans.countOnTime(timer), len(spans)) < minOnTimeFraction {
		return Memory{}, 0
	}
	return timer, exactFraction
}

// fitSignificantTimer is fitTimer with guards for small samples, whose durations may agree by coincidence: they need
// a trigger, and the smaller the sample, the closer the match.
func (spans timedSpans) fitSignificantTimer(hasTrigger bool) (timer Memory, exactFraction float64) {
	const minCount, minInexactCount, minUntriggeredCount = 3, 5, 8
	timer, exactFraction = spans.fitTimer()
	differs := func(span timedSpan) bool { return math.Abs(span.seconds-spans[0].seconds) > span.periodSeconds/2 }
	switch n := len(spans); {
	case n < minCount, n < minInexactCount && slices.ContainsFunc(spans, differs), n < minUntriggeredCount && (!hasTrigger || exactFraction < 1):
		return Memory{}, 0
	}
	return timer, exactFraction
}

// buildTimerTerm returns a term that holds once column has been action for seconds. spans give the step period.
func (spans timedSpans) buildTimerTerm(column, action string, seconds float64) *concepts.Term {
	_, period := spans.computeMedians()
	// held(prev(…)) counts from the second step of the action, so it is one step short.
	threshold := runlog.FormatNumber(words.RoundDigits(seconds-1.5*period, 4))
	source := fmt.Sprintf("holds(held(prev(%s) == %s) >= %s)", expr.FormatName(column), expr.Quote(action), threshold)
	return &concepts.Term{Form: concepts.Successor, Source: source, Names: []string{action}, LagSeconds: seconds}
}

// countOffSchedule allows for one step of jitter, and for the rounding of seconds.
func (spans timedSpans) countOffSchedule(seconds float64) int {
	return countFunc(spans, func(span timedSpan) bool {
		return math.Abs(span.seconds-seconds) > max(1.5*span.periodSeconds, seconds/100)
	})
}

// findSchedule returns the elapsed run time in seconds at which all starts of class 1 occur, provided that 90% of the
// runs of that length have a start; otherwise 0.
func (m stepMask) findSchedule() float64 {
	const minStartCount = 3
	starts := m.measureStartTimes()
	timer, exactFraction := starts.fitTimer()
	runCount := countFunc(m.policy.Scope.Steps.Log.Runs, func(run runlog.Run) bool { return float64(run.End-run.Start)/1e9 >= timer.DurationSeconds })
	if exactFraction < 1 || len(starts) < minStartCount || computeFraction(len(starts), runCount) < 0.9 {
		return 0
	}
	return timer.DurationSeconds
}
