package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/aat/baseline"
	"github.com/debrief-workbench/debrief/aat/diagnosis"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// formatFinding returns a clause for finding: its impact, its violated assumption with the signal's value, or its primary anomaly.
func (f formatter) formatFinding(finding diagnosis.Finding, run *runlog.Run) string {
	const maxListedCount = 2
	primary := finding.Anomalies[0]
	text, describedCount := f.formatAnomaly(primary, run), 1
	signalAnomalyIndex := slices.IndexFunc(finding.Anomalies, func(anomaly baseline.Anomaly) bool {
		return anomaly.Kind != baseline.Violation && anomaly.Subject == finding.Signals[0]
	})
	switch impact := finding.FindImpact(); {
	case impact != nil:
		text = fmt.Sprintf("there was an impact of %s g", words.FormatRounded(impact.Value, 2))
		if impact.Peak/impact.Value > 9 && impact.Peak/impact.Value < 10 {
			text += " (" + words.FormatRounded(impact.Peak, 3) + " m/s²)"
		}
		text += ", on " + impact.Subject
	case primary.Kind == baseline.Violation && signalAnomalyIndex > 0:
		text += ": " + f.formatAnomaly(finding.Anomalies[signalAnomalyIndex], run)
	case primary.Kind == baseline.Violation:
		describedCount = len(finding.Signals)
	}
	if !finding.IsOngoing && finding.End > finding.Onset && slices.Contains([]baseline.Kind{baseline.Violation, baseline.LevelShift, baseline.TrackingError, baseline.Relation, baseline.Noise, baseline.Trend, baseline.Rate}, primary.Kind) {
		text += ", until " + phrase.FormatInstant(run, finding.End)
	}
	var others []string
	sameArrayCount := 0
	array, _, isPrimaryElement := runlog.SplitIndex(primary.Subject)
	for _, signal := range finding.Signals[min(describedCount, len(finding.Signals)):] {
		name, _ := english.FormatSignal(signal)
		if signalArray, _, isElement := runlog.SplitIndex(signal); f.All || !isElement {
			others = append(others, name)
		} else if isPrimaryElement && signalArray == array {
			sameArrayCount++
		} else if !slices.Contains(others, signalArray) {
			others = append(others, signalArray)
		}
	}
	if sameArrayCount > 0 && finding.FindImpact() == nil {
		others = slices.Insert(others, 0, fmt.Sprintf("%d more of that array", sameArrayCount))
	}
	if others != nil {
		text += "; also unusual: " + words.FormatTruncatedList(others, phrase.Choose(f.All, len(others), maxListedCount))
	}
	return text
}

// formatAnomaly returns a clause that compares an anomaly with its baseline.
func (f formatter) formatAnomaly(anomaly baseline.Anomaly, run *runlog.Run) string {
	name, unit := english.FormatSignal(anomaly.Subject)
	if len(f.Steps.ListArrayElements(anomaly.Subject)) > 0 {
		name = "the least of " + anomaly.Subject
	}
	qualifier := "usually"
	if anomaly.Action != "" {
		qualifier = "while " + english.InflectGerund(f.FormatAction(anomaly.Action)) + ", usually"
	}
	value, baselineRange := formatValueAndRange(anomaly.Value, anomaly.BaselineRange, unit)
	verb := phrase.Choose(anomaly.IsAboveRange, "rose", "fell")
	var others []string
	for _, other := range anomaly.RelatedSignals[:min(2, len(anomaly.RelatedSignals))] {
		otherName, _ := english.FormatSignal(other)
		others = append(others, otherName)
	}
	switch anomaly.Kind {
	case baseline.Violation:
		text := english.InflectPastClause(f.FormatViolation(anomaly.Subject))
		return text + phrase.Choose(anomaly.Value > 0.9, "", fmt.Sprintf(", at %.0f%% of the steps", 100*anomaly.Value))
	case baseline.LevelShift:
		if anomaly.DetectionTime > anomaly.Onset && !anomaly.IsNoiseLike && anomaly.PeakTime > anomaly.Onset {
			peak, baselineRange := formatValueAndRange(anomaly.Peak, anomaly.BaselineRange, unit)
			return fmt.Sprintf("%s began to %s, and by %s had reached %s (%s %s)", name, phrase.Choose(anomaly.IsAboveRange, "rise", "fall"), phrase.FormatInstant(run, anomaly.PeakTime), peak, qualifier, baselineRange)
		}
		if !math.IsNaN(anomaly.PriorLevel) {
			before, _ := formatValueAndRange(anomaly.PriorLevel, anomaly.BaselineRange, "")
			return fmt.Sprintf("%s %s from %s to about %s (from there, %s %s)", name, verb, before, value, qualifier, baselineRange)
		}
		verb = phrase.Choose(isAtRunStart(anomaly.Onset, run), "was", verb+" to")
		return fmt.Sprintf("%s %s about %s (%s %s)", name, verb, value, qualifier, baselineRange)
	case baseline.Offset:
		return fmt.Sprintf("%s was about %s (healthy runs start at %s)", name, value, baselineRange)
	case baseline.Spike:
		return fmt.Sprintf("%s reached %s (otherwise %s)", name, value, baselineRange)
	case baseline.TrackingError, baseline.Relation:
		deviation, _ := formatValueAndRange(math.Abs(anomaly.Value-(anomaly.BaselineRange.Low+anomaly.BaselineRange.High)/2), baseline.Interval{}, unit)
		side, tolerance := phrase.Choose(anomaly.IsAboveRange, "above", "below"), words.FormatRounded((anomaly.BaselineRange.High-anomaly.BaselineRange.Low)/2, 2)+unit
		if anomaly.Kind == baseline.TrackingError {
			return fmt.Sprintf("%s stopped following %s: it was about %s %s what that asks for (usually within %s)", name, others[0], deviation, side, tolerance)
		}
		return fmt.Sprintf("%s was about %s %s what goes with %s (usually within %s)", name, deviation, side, words.FormatList(others, "and"), tolerance)
	case baseline.Noise:
		return fmt.Sprintf("%s moved by about %s from one record to the next (%s up to %s)", name, words.FormatRounded(anomaly.Value, 2)+unit, qualifier, words.FormatRounded(anomaly.BaselineRange.High, 2))
	case baseline.Trend:
		if !math.IsNaN(anomaly.PriorLevel) {
			qualifier = "at this run's own pace, " + qualifier
		}
		return fmt.Sprintf("%s changed by about %s a %s (%s %s)", name, value, getTimeUnit(f.Steps), qualifier, baselineRange)
	case baseline.Stuck:
		if !math.IsNaN(anomaly.PriorLevel) {
			return fmt.Sprintf("%s went from about %s to %s%s and stayed there for %s", name, words.FormatRounded(anomaly.PriorLevel, 3), words.FormatRounded(anomaly.Peak, 6), unit, f.FormatDuration(anomaly.Value))
		}
		return fmt.Sprintf("%s stuck at %s%s for %s", name, words.FormatRounded(anomaly.Peak, 6), unit, f.FormatDuration(anomaly.Value))
	case baseline.Missing:
		return fmt.Sprintf("%s had no value for %s", name, f.FormatDuration(anomaly.Value))
	case baseline.State:
		return f.formatStateAnomaly(anomaly, name)
	}
	return f.formatTimingAnomaly(anomaly, run)
}

// formatValueAndRange formats value and bounds with enough digits to distinguish them.
func formatValueAndRange(value float64, bounds baseline.Interval, unit string) (valueText, rangeText string) {
	digits := 2
	scale := min(bounds.High-bounds.Low, max(bounds.Low-value, value-bounds.High))
	if !(scale > 0) {
		scale = max(bounds.High-bounds.Low, math.Abs(value-bounds.Low))
	}
	magnitude := max(math.Abs(bounds.Low), math.Abs(bounds.High), math.Abs(value))
	if scale > 0 && magnitude > 0 {
		digits = min(8, max(2, int(math.Floor(math.Log10(magnitude))-math.Floor(math.Log10(scale)))+2))
	}
	format := func(x float64) string {
		if x == 0 || magnitude == 0 {
			return "0"
		}
		// Round all numbers to the same decimal position, with at least one significant digit.
		return words.FormatRounded(x, min(digits, max(1, digits-int(math.Floor(math.Log10(magnitude))-math.Floor(math.Log10(math.Abs(x)))))))
	}
	upperText := phrase.Choose(bounds.Low == bounds.High, "", " to "+format(bounds.High))
	return format(value) + unit, format(bounds.Low) + upperText + unit
}

// isAtRunStart reports whether time t is in the first 1% of run.
func isAtRunStart(t int64, run *runlog.Run) bool { return t-run.Start <= (run.End-run.Start)/100 }

func getTimeUnit(steps *runlog.Steps) string {
	return phrase.Choose(steps.Log.Runs[0].Clock.Kind == runlog.RowNumber, "step", "second")
}

func (f formatter) formatStateAnomaly(anomaly baseline.Anomaly, name string) string {
	text := name + " was " + cmp.Or(anomaly.Label, "unknown")
	if signal, _ := f.Steps.LookupSignal(anomaly.Subject); anomaly.Subject == f.ActionColumn || anomaly.Subject == f.Spec.Signal && f.Spec.Cases == nil {
		text = "I " + english.InflectPast(f.FormatAction(anomaly.Label))
	} else if signal.Column != nil && signal.Kind == runlog.Bool && anomaly.Label != "" {
		positive, negative := f.FormatConcept(anomaly.Subject)
		text = english.InflectPastClause(phrase.Choose(anomaly.Label == "true", positive, negative))
	}
	if anomaly.BaselineRange.High == 0 {
		return text + ", which was new"
	}
	return fmt.Sprintf("%s for %s (otherwise %s at most)", text, f.FormatDuration(anomaly.Value), f.FormatDuration(anomaly.BaselineRange.High))
}

func (f formatter) formatTimingAnomaly(anomaly baseline.Anomaly, run *runlog.Run) string {
	name := phrase.Choose(len(f.Steps.Log.Streams) == 1, "the log", anomaly.Subject)
	switch baselinePeriod := "it usually has a record every " + f.FormatDuration(anomaly.BaselineRange.Low); {
	case anomaly.Kind == baseline.Rate:
		return fmt.Sprintf("%s slowed to a record every %s (usually %s at most)", name, f.FormatDuration(anomaly.Value), f.FormatDuration(anomaly.BaselineRange.High))
	case anomaly.IsOngoing && anomaly.Onset == run.Start:
		return name + " had no records (" + baselinePeriod + ")"
	case anomaly.IsOngoing:
		return name + " went silent (" + baselinePeriod + ")"
	default:
		return fmt.Sprintf("%s was silent for %s (%s)", name, f.FormatDuration(anomaly.Value), baselinePeriod)
	}
}
