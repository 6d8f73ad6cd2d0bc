package aat

import (
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// Result is how a run ended.
type Result string

const (
	Unknown    Result = "unknown"
	Succeeded  Result = "succeeded"
	Late       Result = "late"       // finished after the limit
	Overdue    Result = "overdue"    // not finished when the log ended, at or after the limit
	Unfinished Result = "unfinished" // the log ends before success, with no stated reason
	Failed     Result = "failed"     // according to the log or the user
	Stopped    Result = "stopped"    // ended by an operator, according to the log
)

// IsFailure reports whether a run with this result needs a diagnosis.
func (r Result) IsFailure() bool {
	return r == Late || r == Overdue || r == Unfinished || r == Failed
}

// An Outcome is a run's result, and the seconds from its first step to its last.
type Outcome struct {
	Run        string  `json:"run"`
	Result     Result  `json:"result"`
	Seconds    float64 `json:"seconds"`
	IsPresumed bool    `json:"presumed,omitempty"` // success is only the absence of a failure; the run may be in progress
}

// IsFinal reports whether the run is known to have ended, so that its log cannot still be growing.
func (o Outcome) IsFinal() bool {
	return o.Result != Unknown && o.Result != Unfinished && !(o.IsPresumed && o.Result == Succeeded)
}

// ClassifyRuns returns each run's outcome: from failedRuns, else from task, else from a result column or attribute. If failedRuns is
// not empty, runs without any other evidence count as successes.
func ClassifyRuns(scope *expr.Scope, task Task, failedRuns []int) (outcomes []Outcome, err error) {
	steps := scope.Steps
	var success expr.Truth
	if task.Success != nil {
		if success, err = scope.EvaluateCondition(task.Success); err != nil {
			return nil, err
		}
	}
	columns := slices.DeleteFunc(slices.Clone(steps.Signals()), func(s runlog.Signal) bool { return !isResultSignal(s) })
	outcomes = make([]Outcome, len(steps.Log.Runs))
	for run := range outcomes {
		o := Outcome{Run: steps.Log.Runs[run].ID, Result: findLoggedResult(&steps.Log.Runs[run], run, columns)}
		from, to := steps.Source.GetRowRange(run)
		if from < to {
			o.Seconds = runlog.ToSeconds(steps.Source.Times[to-1] - steps.Source.Times[from])
		}
		switch {
		case slices.Contains(failedRuns, run):
			o.Result = Failed
		case task.Success != nil && from < to && success.True.Test(uint(to-1)):
			o.Result, o.IsPresumed = Succeeded, len(task.Success.Names()) == 0
		case task.Success != nil && from < to && (o.Result == Unknown || o.Result == Succeeded):
			o.Result = Unfinished
		case o.Result == Unknown && (len(failedRuns) > 0 || task.LimitSeconds > 0 && from < to):
			o.Result, o.IsPresumed = Succeeded, true
		}
		if task.LimitSeconds > 0 && o.Result == Succeeded && o.Seconds > task.LimitSeconds {
			o.Result = Late
		} else if task.LimitSeconds > 0 && o.Result != Succeeded && o.Seconds >= task.LimitSeconds {
			o.Result = Overdue
		}
		outcomes[run] = o
	}
	return outcomes, nil
}

var (
	successNames = []string{"success", "succeeded", "successful", "issuccess", "tasksuccess", "nextsuccess", "episodesuccess", "passed"}
	failureNames = []string{"failed", "failure", "isfailure", "hasfailed", "runfailed"}
	resultNames  = []string{"result", "outcome", "verdict", "runresult", "taskresult", "missionresult", "runoutcome", "finalstatus", "status"}
	resultWords  = map[Result][]string{
		Succeeded: strings.Fields("success succeeded successful ok pass passed done complete completed finished arrived delivered"),
		Failed:    strings.Fields("failure failed fail error fatal crash crashed collision timeout timedout aborted abort stuck lost nok"),
		Stopped:   strings.Fields("stopped cancelled canceled interrupted preempted"),
	}
)

// parseResult interprets value if name is a conventional name for an outcome.
func parseResult(name, value string) Result {
	name, value = words.Normalize(name), words.Normalize(value)
	isTrue, isFalse := slices.Contains([]string{"true", "1", "yes"}, value), slices.Contains([]string{"false", "0", "no"}, value)
	isSuccessName, isFailureName := slices.Contains(successNames, name), slices.Contains(failureNames, name)
	switch {
	case isSuccessName && isTrue || isFailureName && isFalse:
		return Succeeded
	case isSuccessName && isFalse || isFailureName && isTrue:
		return Failed
	}
	for result, keywords := range resultWords {
		if (isSuccessName || slices.Contains(resultNames, name)) && slices.Contains(keywords, value) {
			return result
		}
	}
	return Unknown
}

// isResultSignal reports whether s states its run's outcome, and so is neither a symptom nor a predictor.
func isResultSignal(s runlog.Signal) bool {
	if !s.Stream.IsTable || !s.Kind.HasLabels() {
		return s.Stream.IsTable && parseResult(s.Name, "true") != Unknown
	}
	// A status that is only "ok", "error" or "stopped" is the state of a component.
	return slices.ContainsFunc(s.Labels, func(label string) bool {
		return parseResult(s.Name, label) != Unknown && (words.Normalize(s.Name) != "status" || !slices.Contains([]string{"ok", "error", "stopped"}, words.Normalize(label)))
	})
}

func findLoggedResult(r *runlog.Run, run int, columns []runlog.Signal) Result {
	for _, s := range columns {
		from, to := s.Stream.GetRowRange(run)
		for _, v := range slices.Backward(s.ReadRange(from, to)) {
			if result := parseResult(s.Name, s.Format(v)); result != Unknown {
				return result
			} else if !runlog.IsMissing(v) {
				break
			}
		}
	}
	for _, a := range r.Attributes {
		if result := parseResult(a.Name, a.Value); result != Unknown {
			return result
		}
	}
	return Unknown
}
