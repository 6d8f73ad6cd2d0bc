package aat

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/runlog"
)

// imputeDurations returns each run's duration in seconds. A censored run is extrapolated at the rate of its second half if the log
// has the planner's remaining time (Task.Purported). Otherwise it gets the median of the longer finishedDurations, which are sorted,
// or, if none is longer, half of the median duration is added.
func (m *Model) imputeDurations(o *Observations, runs []int, finishedDurations []float64) []float64 {
	const maxSlowdown = 10
	durations := mapSlice(m.Runs, func(outcome Outcome) float64 { return outcome.Seconds })
	for i, outcome := range m.Runs {
		from, to := o.source.GetRowRange(runs[i])
		middleRow, lastRow := (from+to-1)/2, to-1
		switch firstLonger, _ := slices.BinarySearch(finishedDurations, outcome.Seconds); {
		case isFinished(outcome):
		case o.purported != nil && numeric.IsFinite(o.purported[middleRow]-o.purported[lastRow]):
			slowdown := runlog.ToSeconds(o.source.Times[lastRow]-o.source.Times[middleRow]) / max(1e-9, o.purported[middleRow]-o.purported[lastRow])
			durations[i] += min(slowdown, maxSlowdown) * max(0, o.purported[lastRow])
		case firstLonger < len(finishedDurations):
			durations[i] = numeric.ComputeQuantile(finishedDurations[firstLonger:], 0.5)
		default:
			durations[i] += m.MedianSeconds / 2
		}
	}
	return durations
}

// isCensoringInformative distinguishes crashes from runs that were only stopped. It reports whether, at the end of the unfinished
// runs, some feature differs significantly (p = 0.01) from other runs at the same elapsed time.
func (m *Model) isCensoringInformative(o *Observations, runs []int, samples []sampleTimes) bool {
	const maxRunCount = 200
	// Under the null hypothesis each rank is uniform on [0, 1], with variance 1/12.
	rankSums, testedCount := make([]float64, featuresPerInput*len(m.Inputs)), 0.0
	for i, outcome := range m.Runs {
		if outcome.Result != Unfinished || testedCount == maxRunCount {
			continue
		}
		p := m.newProfile()
		for step, to := o.source.GetRowRange(runs[i]); step < to; step++ {
			p.Advance(o, step)
		}
		var peerRows []int
		for row, s := range samples {
			if int(m.TrainingSet.RowRuns[row]) != i && math.Abs(s.elapsed-p.elapsed) <= shortTermWindow*m.MedianSeconds {
				peerRows = append(peerRows, row)
			}
		}
		if len(peerRows) < minRunCount {
			continue
		}
		testedCount++
		for featureIndex, value := range p.appendFeatures(nil)[:len(rankSums)] {
			peerValues := mapSlice(peerRows, func(row int) float64 { return float64(m.TrainingSet.getRow(row)[featureIndex]) })
			if !math.IsNaN(float64(value)) {
				rankSums[featureIndex] += numeric.ComputeAUC([]float64{float64(value)}, peerValues) - 0.5
			}
		}
	}
	// An input's features are strongly correlated, so the Bonferroni correction counts one two-sided test per input.
	criticalValue := distuv.UnitNormal.Quantile(1 - 0.01/float64(2*max(1, len(m.Inputs))))
	return slices.ContainsFunc(rankSums, func(sum float64) bool { return math.Abs(sum) > criticalValue*math.Sqrt(testedCount/12) })
}
