package diagnosis

import (
	"slices"
	"time"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/aat/baseline"
	"github.com/debrief-workbench/debrief/runlog"
)

// diagnoseSingleRun diagnoses a run without a baseline. Much normal behavior is new at some point, so novelty alone is no fault. It
// reports uncommanded changes and, if there is explicit evidence of a failure, all changes around it.
func (a *analysis) diagnoseSingleRun(span baseline.Span) ([]Finding, error) {
	run := &a.Scope.Steps.Log.Runs[span.Run]
	anomalies, err := a.runDetectors(span, nil)
	if err != nil {
		return nil, err
	}
	// A failure during startup has no earlier data to compare with.
	startupEnd := span.From + (span.To-span.From)/5
	if failureTime, found := findFailureTime(run, anomalies, startupEnd); found {
		leadTime := min(int64(5*time.Second), (failureTime-span.From)/4)
		earlier, later := span, span
		earlier.From, earlier.To, later.From = span.From+(failureTime-span.From)/8, failureTime-leadTime, failureTime-leadTime
		options := a.options
		options.IsSensitive = true
		model, err := baseline.Learn(a.ctx, []baseline.Span{earlier}, options)
		if err != nil {
			return nil, err
		}
		anomalies = slices.DeleteFunc(anomalies, func(e baseline.Anomaly) bool {
			return e.Onset >= later.From && e.Onset <= failureTime+leadTime && !isImpact(e)
		})
		for _, e := range model.Compare(later) {
			// A cause must still be present shortly before the failure.
			isIdleEstimator := e.Kind == baseline.Stuck && estimatorPattern.MatchString(e.Subject) // an estimator may suspend parts of its state
			if e.Kind != baseline.Violation && !isIdleEstimator && e.Onset > later.From+leadTime/10 && e.Onset <= failureTime+leadTime && e.End >= failureTime-leadTime/5 {
				anomalies = append(anomalies, e)
			}
		}
	}
	return a.rankFindings(span, slices.Concat(baseline.FindViolations(span, a.options.Assumptions), anomalies), aat.Unknown), nil
}

// findUncommandedChanges compares each of several prefixes of span with the rest, and returns the changes that indicate a fault.
func (a *analysis) findUncommandedChanges(span baseline.Span) (changes []baseline.Anomaly, err error) {
	interpolateTime := func(fraction float64) int64 { return span.From + int64(fraction*float64(span.To-span.From)) }
	splitFractions := []float64{0.12, 0.25, 0.45, 0.7, 1}
	isReported := map[string]bool{}
	for i := range len(splitFractions) - 1 {
		earlier, later := span, span
		earlier.To, later.From = interpolateTime(splitFractions[i]), interpolateTime(splitFractions[i])
		model, err := baseline.Learn(a.ctx, []baseline.Span{earlier}, a.options)
		if err != nil {
			return nil, err
		}
		candidates := slices.DeleteFunc(model.Compare(later), func(e baseline.Anomaly) bool { return e.Strength < 1 || e.Kind == baseline.Violation })
		var newFaults []baseline.Anomaly
		for _, e := range candidates {
			if !isReported[e.Subject] && e.Onset <= interpolateTime(splitFractions[i+1]) && a.isSufficientEvidence(span, e, candidates) {
				newFaults = append(newFaults, e)
			}
		}
		// In a small log, also report the changes that follow.
		for _, e := range candidates {
			isNewFault := slices.ContainsFunc(newFaults, func(f baseline.Anomaly) bool { return f.Subject == e.Subject && f.Onset == e.Onset })
			if isNewFault || len(newFaults) > 0 && a.isSmallLog() && e.Onset >= newFaults[0].Onset && !isReported[e.Subject] && !a.isCommanded(span, e, candidates) {
				changes = append(changes, e)
			}
		}
		for _, e := range changes {
			isReported[e.Subject] = true
		}
	}
	return changes, nil
}

func (a *analysis) isSmallLog() bool { return len(a.Scope.Steps.Signals()) <= 60 }

// isSufficientEvidence reports whether e indicates a fault without other evidence.
func (a *analysis) isSufficientEvidence(span baseline.Span, e baseline.Anomaly, anomalies []baseline.Anomaly) bool {
	const minAbruptness, minStrength, maxGapSeconds = 0.9, 3, 2
	isLong := e.End-e.Onset > (span.To-span.From)/10
	switch {
	case e.Kind == baseline.State:
		// An autopilot toggles dozens of such flags, and logs a warning for those that matter.
		return a.isSmallLog() || slices.ContainsFunc(span.Steps.Log.Runs[span.Run].Events, func(event runlog.Event) bool {
			return isAlarm(event) && max(event.Time-e.Onset, e.Onset-event.Time) < int64(time.Second/2)
		})
	case a.isCommanded(span, e, anomalies):
		return false
	case e.Kind == baseline.Gap:
		return e.Value > maxGapSeconds || !e.IsOngoing && a.isSmallLog() // a recorder stops its topics one at a time
	case a.isSmallLog() && !a.isControllerOutput(e) && e.Strength >= minStrength && (e.Kind == baseline.TrackingError || e.Kind == baseline.LevelShift && e.IsNoiseLike && e.Abruptness >= minAbruptness):
		return true
	case a.isControllerOutput(e) || estimatorPattern.MatchString(e.Subject) && !a.isSmallLog() || !isLong && !(e.IsOngoing && a.isSmallLog()) || !e.IsOngoing && !a.isSmallLog():
		return false
	case e.Kind == baseline.Stuck:
		return e.IsOngoing && isLong && e.Peak != 0 && a.isSmallLog() // zero means at rest
	case e.Kind == baseline.Missing, e.Kind == baseline.TrackingError, e.Kind == baseline.Rate:
		return isLong && (a.isSmallLog() || e.Kind != baseline.Missing)
	}
	// A faulty sensor jumps, then varies randomly about its new level. Real motion is smooth.
	return e.IsNoiseLike && (e.Abruptness >= minAbruptness || a.isSmallLog() && e.IsOngoing)
}

// isCommanded reports whether e closely follows a new command, a new action, or changes in more than 4 streams.
func (a *analysis) isCommanded(span baseline.Span, e baseline.Anomaly, anomalies []baseline.Anomaly) bool {
	steps := span.Steps
	window := max(int64(3*time.Second), 3*estimateTimeResolution(span))
	if slices.ContainsFunc(steps.Log.Runs[span.Run].Events, func(event runlog.Event) bool {
		return event.Kind == runlog.Command && event.Time <= e.Onset && event.Time > e.Onset-window
	}) {
		return true
	}
	if first, _ := steps.Source.GetRowRange(span.Run); steps.Action != nil {
		actions := steps.Action.ReadAll()
		priorActions := actions[first:max(first, steps.FindStepAt(span.Run, e.Onset-window)+1)]
		for step := first + len(priorActions); step <= steps.FindStepAt(span.Run, e.Onset); step++ {
			if !slices.Contains(priorActions, actions[step]) && !runlog.IsMissing(actions[step]) && steps.Source.Times[step] < e.Onset {
				return true
			}
		}
	}
	// A command that was already ramping does not explain an abrupt change.
	if e.Kind != baseline.TrackingError && e.Kind != baseline.Stuck && slices.ContainsFunc(steps.Signals(), func(s runlog.Signal) bool {
		return exceedsPriorRange(s, span.Run, e.Onset-window, e.Onset) && !(exceedsPriorRange(s, span.Run, e.Onset-2*window, e.Onset-window) && e.IsNoiseLike)
	}) {
		return true
	}
	streams := map[string]bool{}
	for _, other := range anomalies {
		if other.Onset > e.Onset-window && other.Onset <= e.Onset+window/3 && other.Subject != e.Subject {
			streams[other.Stream] = true
		}
	}
	return e.Kind != baseline.Gap && len(streams) > 4
}

// exceedsPriorRange reports whether s is a command that leaves its previous range between the times from and to.
func exceedsPriorRange(s runlog.Signal, run int, from, to int64) bool {
	first, _ := s.Stream.GetRowRange(run)
	startRow, endRow := max(first, s.Stream.FindRowAt(run, from)+1), s.Stream.FindRowAt(run, to)+1
	if startRow >= endRow || !baseline.IsCommand(s.Name) {
		return false
	}
	priorExtent := (runlog.Column{}.WithValues(s.ReadRange(first, startRow))).ComputeExtent()
	return slices.ContainsFunc(s.ReadRange(startRow, endRow), func(v float64) bool { return v < priorExtent.Min || v > priorExtent.Max })
}

// findFailureTime returns the time of the first impact, else state anomaly, else logged error, at or after from.
func findFailureTime(run *runlog.Run, anomalies []baseline.Anomaly, from int64) (failureTime int64, found bool) {
	for _, kind := range []baseline.Kind{Impact, baseline.State} {
		if i := slices.IndexFunc(anomalies, func(e baseline.Anomaly) bool { return e.Kind == kind && e.Onset >= from }); i >= 0 {
			return anomalies[i].Onset, true
		}
	}
	for _, e := range run.Events {
		// Errors in the last 2 s are caused by the shutdown.
		if (e.Level == "error" || e.Level == "fatal") && e.Time >= from && e.Time < run.End-int64(2*time.Second) {
			return e.Time, true
		}
	}
	return 0, false
}
