package diagnosis

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/aat/baseline"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/runlog"
)

// Impact is the kind of an acceleration peak. RelatedSignals are the axes, Peak their magnitude as logged, and Value that in g.
const Impact baseline.Kind = "impact"

var firstAxisPattern = regexp.MustCompile(`(?i)(^|[._ ])(acc(el|eleration|elerometer)?|a)(_m_s2|_\d)?[._ ]?(x|(xyz)?\[0\])$`)

// findAxes returns the three axes of an accelerometer if s is its first axis.
func (a *analysis) findAxes(s runlog.Signal) (axes []runlog.Signal) {
	if !firstAxisPattern.MatchString(s.Name) || baseline.IsCommand(s.Name) || !a.IsMonitored(s) {
		return nil
	}
	for _, suffixes := range [][]string{{"x", "y", "z"}, {"X", "Y", "Z"}, {"[0]", "[1]", "[2]"}} {
		stem, hasSuffix := strings.CutSuffix(s.Name, suffixes[0])
		for _, suffix := range suffixes {
			if axis, found := a.Scope.Steps.LookupSignal(stem + suffix); hasSuffix && found && axis.Stream == s.Stream && axis.Kind == runlog.Number {
				axes = append(axes, axis)
			}
		}
	}
	return axes
}

// findLargestImpact returns the largest peak above both minPeakG and minPeakRatio times the 0.99 quantile, or nil.
func (a *analysis) findLargestImpact(run baseline.Span) (largest *baseline.Anomaly) {
	const minPeakG, minPeakRatio = 3, 3
	for _, s := range run.Steps.Signals() {
		axes := a.findAxes(s)
		from, to := s.Stream.GetRowRange(run.Run)
		if len(axes) != 3 || from == to {
			continue
		}
		magnitudes := make([]float64, to-from)
		for i := range magnitudes {
			magnitudes[i] = math.Hypot(math.Hypot(axes[0].At(from+i), axes[1].At(from+i)), axes[2].At(from+i))
		}
		sorted := numeric.SortFinite(magnitudes)
		gravityByUnit := []float64{9.81, 1, 1000} // a median near one of these identifies a raw accelerometer and its unit
		unit := slices.IndexFunc(gravityByUnit, func(g float64) bool { return math.Abs(numeric.ComputeQuantile(sorted, 0.5)/g-1) < 0.35 })
		if unit < 0 {
			continue
		}
		peak, limit := sorted[len(sorted)-1], max(minPeakG*gravityByUnit[unit], minPeakRatio*numeric.ComputeQuantile(sorted, 0.99))
		if peak <= limit || largest != nil && peak/gravityByUnit[unit] <= largest.Value {
			continue
		}
		row := slices.Index(magnitudes, peak)
		first := row
		for first > 0 && magnitudes[first-1] > limit {
			first--
		}
		peakTime := s.Stream.Times[from+row]
		dominantAxis := slices.MaxFunc(axes, func(p, q runlog.Signal) int {
			return cmp.Compare(math.Abs(p.At(from+row)), math.Abs(q.At(from+row)))
		})
		largest = &baseline.Anomaly{Kind: Impact, Subject: dominantAxis.Name, Stream: s.Stream.Name, RelatedSignals: []string{axes[0].Name, axes[1].Name, axes[2].Name},
			Onset: s.Stream.Times[from+first], End: peakTime, Strength: peak / limit, Abruptness: 1, Value: peak / gravityByUnit[unit], Peak: peak, PeakTime: peakTime, IsAboveRange: true}
	}
	return largest
}

// detectImpact returns the run's largest impact. With a baseline, an earlier detector must have
// found a spike, and an anomaly on one of the axes at that time: otherwise healthy runs have such impacts too.
func detectImpact(_ context.Context, input Input) ([]baseline.Anomaly, error) {
	if input.Baseline != nil && !slices.ContainsFunc(input.PriorAnomalies, func(e baseline.Anomaly) bool { return e.Kind == baseline.Spike }) {
		return nil, nil
	}
	impact := input.findLargestImpact(input.Run)
	if impact == nil || input.Baseline != nil && !slices.ContainsFunc(input.PriorAnomalies, func(e baseline.Anomaly) bool {
		return slices.Contains(impact.RelatedSignals, e.Subject) && e.Onset <= impact.End && e.End >= impact.Onset
	}) {
		return nil, nil
	}
	return []baseline.Anomaly{*impact}, nil
}
