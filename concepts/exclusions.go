package concepts

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// An Exclusion is a signal or concept that conditions may not test, with the reason.
type Exclusion struct {
	Name string `json:"name"`
	Why  string `json:"why"`
}

const (
	reasonConstant       = "it never changes"
	reasonActionMessage  = "it is part of the action"
	reasonRestatesAction = "it only restates the action"
	reasonClock          = "it is a clock or a counter"
	reasonIdentifier     = "it is an id or free text"
	reasonAfterStep      = "it is known only after the step"
	reasonIgnored        = "it is ignored"
	reasonMetadata       = "it is bookkeeping"
)

// In these lists an element's index is arbitrary; the readers derive signals from the elements by name.
var unorderedListPattern = regexp.MustCompile(`^(transforms|event_log|status_list|status)\[\d+\]\.`)

// findExclusionReason returns the reason why conditions may not test s, or "".
func findExclusionReason(steps *runlog.Steps, s runlog.Signal) string {
	first := slices.IndexFunc(s.ReadAll(), func(x float64) bool { return !runlog.IsMissing(x) })
	if first < 0 || !slices.ContainsFunc(s.ReadAll()[first:], func(x float64) bool { return x < s.At(first) || x > s.At(first) }) {
		return reasonConstant
	}
	if reason := findIntrinsicExclusionReason(steps, s); reason != "" || !isActionAlias(steps, s) {
		return reason
	}
	return reasonRestatesAction
}

// IsMeasurement reports whether s measures the robot or its environment, and is not a clock, ID, reward or metadata.
func IsMeasurement(steps *runlog.Steps, s runlog.Signal) bool {
	return s.Role == runlog.SignalRole && findIntrinsicExclusionReason(steps, s) == ""
}

func findIntrinsicExclusionReason(steps *runlog.Steps, s runlog.Signal) string {
	nameWords := words.SplitLower(s.Name)
	hasWord := func(options ...string) bool {
		return slices.ContainsFunc(nameWords, func(p string) bool { return slices.Contains(options, p) })
	}
	endsWith := func(options ...string) bool {
		return len(nameWords) > 0 && slices.Contains(options, nameWords[len(nameWords)-1])
	}
	_, hasReward := steps.LookupSignal("reward")
	_, hasBaseSignal := steps.LookupSignal(strings.TrimLeft(strings.TrimPrefix(s.Name, "next"), "_."))
	switch {
	case s.Kind == runlog.Text, hasWord("uuid"), endsWith("id", "uid", "seed", "index", "idx") && isSerialID(s):
		return reasonIdentifier
	case s.Kind == runlog.Date, hasWord("stamp", "timestamp", "seq", "nanosec", "nsec", "nsecs", "clock"), isCounter(s):
		return reasonClock
	case hasWord("header", "covariance"), unorderedListPattern.MatchString(s.Field), IsMiddlewareTopic(s.Stream.Name), endsWith("increment"):
		return reasonMetadata
	case hasWord("reward", "rewards"), hasReward && len(nameWords) == 1 && hasWord("done", "terminated", "truncated", "return"),
		strings.HasPrefix(s.Name, "next.") || strings.HasPrefix(s.Name, "next_") && hasBaseSignal:
		return reasonAfterStep
	}
	return ""
}

// IsMiddlewareTopic reports whether topic carries ROS infrastructure messages instead of robot data.
func IsMiddlewareTopic(topic string) bool {
	_, name, hasSlash := strings.CutLast(topic, "/")
	return hasSlash && slices.Contains([]string{"rosout", "rosout_agg", "parameter_events", "clock", "write_split", "read_split",
		"robot_description", "transition_event", "bond", "performance_metrics", "log"}, name)
}

// isSerialID reports whether the values of s are integers that rarely recur. A recurring ID, such as a tag, is state.
func isSerialID(s runlog.Signal) bool {
	const minSpansPerValue, maxDistinctValues = 3, 64
	seen, spanCount := map[float64]bool{}, 0
	for row, x := range s.ReadAll() {
		if x != math.Floor(x) && x == x {
			return false
		} else if x == x && (row == 0 || x != s.At(row-1)) {
			seen[x] = true
			spanCount++
			if len(seen) > maxDistinctValues {
				return true
			}
		}
	}
	return spanCount < minSpansPerValue*len(seen) || isCounter(s)
}

// ListCounters returns the table columns that are excluded as clocks, counters or IDs.
func (v *Vocabulary) ListCounters() (names []string) {
	for _, e := range v.exclusions {
		if signal, _ := v.Scope.Steps.LookupSignal(e.Name); (e.Why == reasonClock || e.Why == reasonIdentifier) && signal.Stream.IsTable {
			names = append(names, e.Name)
		}
	}
	return names
}

// isCounter reports whether s never decreases within a run, and is either an integer or linear in time.
func isCounter(s runlog.Signal) bool {
	const minIncreases = 10
	if s.Kind != runlog.Number || s.Constants != nil {
		return false
	}
	increaseCount, isInteger, isLinearInTime := 0, true, true
	for run := range len(s.Stream.RunBounds) - 1 {
		from, to := s.Stream.GetRowRange(run)
		for row := from + 1; row < to; row++ {
			x, previous := s.At(row), s.At(row-1)
			if x < previous {
				return false
			} else if x > previous {
				increaseCount++
			}
			isInteger = isInteger && !(x > math.Floor(x))
			first, last := s.At(from), s.At(to-1)
			elapsedFraction := float64(s.Stream.Times[row]-s.Stream.Times[from]) / float64(s.Stream.Times[to-1]-s.Stream.Times[from])
			isLinearInTime = isLinearInTime && !(math.Abs(x-first-elapsedFraction*(last-first)) > 0.01*(last-first))
		}
	}
	// A count that resets with each run and stays small, such as parts in a tray, is state.
	return increaseCount >= minIncreases && (isLinearInTime || isInteger && s.ComputeExtent().Max-s.ComputeExtent().Min >= minIncreases)
}

// isActionAlias reports whether s duplicates the action: it has the same labels, or one fixed value per action, such as a wheel speed.
func isActionAlias(steps *runlog.Steps, s runlog.Signal) bool {
	if steps.Action == nil || s.Stream != steps.Source || s.Kind == runlog.Bool {
		return false
	}
	valueByAction := make([]float64, len(steps.Action.Labels))
	seen := make([]bool, len(valueByAction))
	for step, a := range steps.Action.ReadAll() {
		x := s.At(step)
		if runlog.IsMissing(a) || runlog.IsMissing(x) {
			continue
		}
		if seen[int(a)] && valueByAction[int(a)] != x {
			return false
		}
		valueByAction[int(a)], seen[int(a)] = x, true
	}
	const maxCode = 20 // integers from 0 to maxCode may be an input, such as a light's color
	for a, x := range valueByAction {
		label, isLabeled := s.LookupLabel(x)
		if seen[a] && (isLabeled && words.Normalize(label) == words.Normalize(steps.Action.Labels[a]) || !isLabeled && (x < 0 || x > maxCode || x != math.Floor(x))) {
			return true
		}
	}
	return false
}
