package baseline

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/debrief-workbench/debrief/internal/numeric"
)

// A shiftDetector flags a feature that stays outside its band on one side.
type shiftDetector struct {
	threshold
	*feature
	side int
}

func (d *shiftDetector) detect(t trace, minStrength float64) (anomalies []Anomaly) {
	s := d.getCachedSeries(t)
	surprisals := d.feature.computeSurprisals(&t.surprisals, s, d.bands, d.side)
	for _, x := range findExcursions(surprisals, minStrength) {
		// The discount applies only against the healthy runs' score, not against the minimum threshold.
		strength := minStrength * min(x.peak/d.minimum, x.peak*s.computeDiscount(x)/d.healthyScore)
		if strength <= minStrength {
			continue
		}
		e := Anomaly{Kind: d.kind, IsAboveRange: d.side == above, Strength: strength, IsOngoing: x.isOpen, PriorLevel: math.NaN()}
		alarmRow, _ := x.findAlarmRow(surprisals, max(maxSurprisal/2, d.healthyScore/2))
		e.Abruptness = x.locateOnset(surprisals, minStrength)
		e.Onset, e.DetectionTime, e.End = t.times[x.from], t.times[alarmRow], t.times[x.to]
		if e.Abruptness > minAbruptness {
			e.DetectionTime = e.Onset
		}
		d.describe(&e, s, x, surprisals)
		if !d.isStartupArtifact(e, s, x) && !isNegligible(e) {
			anomalies = append(anomalies, e)
		}
	}
	return anomalies
}

// isNegligible reports whether noise or the sample interval grew by too little to matter, however significant the change.
func isNegligible(e Anomaly) bool {
	return (e.Kind == Noise || e.Kind == Rate) && e.Value < 1.3*e.BaselineRange.High
}

// isStartupArtifact reports whether e is a startup transient that healthy runs also have, or only the run's initial level.
func (d *shiftDetector) isStartupArtifact(e Anomaly, s featureSeries, x excursion) bool {
	if x.from < s.countStartupRows() && (!d.hasRunOffsets() || !e.IsOngoing) && d.startupRange.contains(e.Value) {
		return true
	}
	start, _ := estimateLevel(sliceStart(s.rawValues))
	return d.runVariance != nil && !e.IsOngoing && math.Abs(e.Value-start) < math.Abs(e.Value-s.center)/2
}

// describe sets the values of e from its outlying rows, under the action that dominates its first rows.
func (d *shiftDetector) describe(e *Anomaly, s featureSeries, x excursion, surprisals []float64) {
	var valuesByAction [math.MaxUint8 + 1][]float64
	dominantAction, outlierCount := uint8(0), 0
	offsets := numeric.SubsampleIndexes(x.to-x.from+1, 1000)
	for _, offset := range offsets {
		if row := x.from + offset; surprisals[row] > 0 {
			e.Persistence += 1 / float64(len(offsets))
			action := d.getAction(s, row)
			valuesByAction[action], outlierCount = append(valuesByAction[action], s.rawValues[row]), outlierCount+1
			if outlierCount <= trendRowCount && len(valuesByAction[action]) > len(valuesByAction[dominantAction]) {
				dominantAction = action
			}
		}
	}
	// Report the baseline range relative to the level before the onset, which the log shows.
	if priorLevel, _ := estimateLevel(s.rawValues[:x.from]); d.hasRunOffsets() && x.from >= trendRowCount && numeric.IsFinite(priorLevel) {
		s.center = priorLevel
	}
	b := d.bands.selectBand(dominantAction)
	e.Value, e.BaselineRange = numeric.ComputeMedian(valuesByAction[dominantAction]), s.denormalize(b.baselineRange)
	if e.BaselineRange.contains(e.Value) {
		e.BaselineRange = s.denormalize(b.centralRange) // healthy runs reach the value too, but only briefly
	}
	if b != d.bands[0] {
		e.Action = d.action.Labels[dominantAction-1]
	}
	if d.hasRunOffsets() {
		e.PriorLevel = s.center
	}
	if d.regression != nil {
		e.RelatedSignals = d.regression.inputs
	}
	e.IsNoiseLike = isNoiseLike(s.values[x.from : x.to+1])
	minRow, maxRow := findExtremeRows(s.values[x.from : x.to+1])
	if row := x.from + [2]int{minRow, maxRow}[d.side]; row >= x.from {
		e.Peak, e.PeakTime = s.values[row], s.times[row]
	}
	e.PeakTime = cmp.Or(e.PeakTime, e.Onset)
}

// A spikeDetector flags a value far outside the healthy extent, however brief. Its strength is in widths of that extent.
type spikeDetector struct {
	threshold
	*feature
}

func (b *band) measureExcess(x float64) float64 {
	if b.extent.contains(x) || !numeric.IsFinite(x) {
		return 0
	}
	return max(b.extent.Low-x, x-b.extent.High) / (b.extent.High - b.extent.Low)
}

func learnSpikeDetector(m *Model, f *feature, allSeries []featureSeries, heldOut [foldCount]bands) []detector {
	if extent := f.bands[0].extent; extent.Low == extent.High {
		return nil // the shift detector flags any change of a constant
	}
	d := &spikeDetector{threshold{family: spikeFamily, minimum: 0.6}, f}
	if m.IsSmallSample {
		d.minimum = m.toleranceWidths
	}
	for segment, s := range allSeries {
		if minRow, maxRow := findExtremeRows(s.rawValues); minRow >= 0 && heldOut[segment%foldCount] != nil {
			b := heldOut[segment%foldCount][0]
			d.recordScore(segment, max(b.measureExcess(s.normalizeRow(minRow)), b.measureExcess(s.normalizeRow(maxRow))))
		}
	}
	return []detector{d}
}

func (d *spikeDetector) detect(t trace, minStrength float64) (anomalies []Anomaly) {
	const maxMergeGap = int64(time.Second)
	s, b, lastRow := d.getCachedSeries(t), d.bands[0], 0
	for row, x := range s.rawValues {
		strength := b.measureExcess(s.normalizeRow(row))
		if strength <= minStrength {
			continue
		}
		if anomalies == nil || row > lastRow+trendRowCount && t.times[row]-t.times[lastRow] > maxMergeGap {
			if earlierValue := s.normalizeRow(max(0, row-trendRowCount)); row >= trendRowCount && b.measureExcess(earlierValue) > strength/2 {
				continue // a gradual change, not a spike
			}
			anomalies = append(anomalies, Anomaly{Kind: Spike, Onset: t.times[row], Abruptness: 1, BaselineRange: s.denormalize(b.extent)})
		}
		e := &anomalies[len(anomalies)-1]
		e.End, e.IsOngoing, lastRow = t.times[row], row == len(s.rawValues)-1, row
		if strength > e.Strength {
			e.Strength, e.Value, e.Peak, e.PeakTime, e.IsAboveRange = strength, x, x, t.times[row], x > e.BaselineRange.High
		}
	}
	return anomalies
}

// An offsetDetector flags a run whose initial level is an outlier. Its strength is in standard deviations.
type offsetDetector struct {
	threshold
	startRowCount               int
	center, deviation           float64
	baselineRange, startupRange Interval
}

func learnOffsetDetector(f *feature, allSeries []featureSeries) []detector {
	if !f.hasRunOffsets() {
		return nil
	}
	lengths := mapSlice(allSeries, func(s featureSeries) float64 { return float64(len(sliceStart(s.rawValues))) })
	d := &offsetDetector{family: offsetFamily, startRowCount: int(numeric.ComputeMedian(lengths)), startupRange: f.startupRange}
	starts := mapSlice(allSeries, func(s featureSeries) float64 { return d.estimateStartLevel(s.rawValues) })
	sorted := numeric.SortFinite(starts)
	if len(sorted) < SufficientRunCount {
		return nil
	}
	d.minimum = 2 + 12/float64(len(sorted))
	d.center, d.baselineRange = numeric.ComputeMedian(sorted), Interval{sorted[0], slices.Max(sorted)}
	d.deviation = max(numeric.EstimateStdDev(sorted), (d.baselineRange.High-d.baselineRange.Low)/6, f.runVariance.scale)
	for segment, start := range starts {
		if numeric.IsFinite(start) {
			d.recordScore(segment, math.Abs(start-d.center)/d.deviation)
		}
	}
	return []detector{d}
}

func (d *offsetDetector) estimateStartLevel(values []float64) float64 {
	start, _ := estimateLevel(values[:min(d.startRowCount, len(values))])
	return start
}

func (d *offsetDetector) detect(t trace, minStrength float64) []Anomaly {
	start := d.estimateStartLevel(t.values)
	strength := math.Abs(start-d.center) / d.deviation
	if !(strength > minStrength) {
		return nil
	}
	// The signal may have reached the level after the first row.
	row := slices.IndexFunc(t.values, func(x float64) bool { return (x-(start+d.center)/2)*(start-d.center) > 0 })
	e := Anomaly{Kind: Offset, Onset: t.times[row], End: t.times[len(t.times)-1], IsOngoing: true, Strength: strength,
		Abruptness: min(1, strength/20), Value: start, BaselineRange: d.baselineRange, IsAboveRange: start > d.center, Peak: start, PeakTime: t.times[row]}
	if d.startupRange.contains(t.values[row]) {
		e.DetectionTime = t.times[min(d.startRowCount, len(t.times))-1]
	}
	return []Anomaly{e}
}
