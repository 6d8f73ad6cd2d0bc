package baseline

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/order"
	"github.com/debrief-workbench/debrief/runlog"
)

// A feature is a value computed at each row of a trace, which stays within a band in healthy runs.
type feature struct {
	kind         Kind
	regression   *regressionModel    // set for a TrackingError or a Relation
	runVariance  *betweenRunVariance // nil if runs do not differ significantly
	actionLag    int                 // rows by which the feature lags the action; -1 if it is independent of the action
	bands        bands
	startupRange Interval
	rateRange    Interval       // for a Trend: the extreme rates between consecutive rows
	action       *runlog.Column // of the healthy runs; set if actionLag is not -1
}

func (f *feature) hasRunOffsets() bool { return f.runVariance != nil && f.runVariance.hasRunOffsets }

const trendRowCount, minEvidence, minContinuousValueCount = 8, 24, 12

// computeRaw returns the feature's values before normalization. The result may alias buffer or t.values.
func (f *feature) computeRaw(t trace, buffer *[]float64) []float64 {
	switch f.kind {
	case LevelShift, Rate:
		return t.values
	case TrackingError, Relation:
		return f.regression.computeResiduals(t, resizeBuffer(buffer, len(t.values)))
	}
	series := resizeBuffer(buffer, len(t.values))
	for i := range series {
		switch first := i - trendRowCount; {
		case f.kind == Noise && i > 0:
			series[i] = math.Abs(t.values[i] - t.values[i-1])
		case f.kind == Trend && first >= 0 && t.times[i] != t.times[first]:
			series[i] = (t.values[i] - t.values[first]) / runlog.ToSeconds(t.times[i]-t.times[first])
		default:
			series[i] = math.NaN()
		}
	}
	return series
}

func resizeBuffer(buffer *[]float64, n int) []float64 {
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	return *buffer
}

// A featureSeries is a feature's values in one trace.
type featureSeries struct {
	trace
	rawValues    []float64
	center, gain float64 // normalize the run to the other runs
	rowActions   []uint8 // action codes, if the feature depends on the action
}

func (f *feature) newSeries(t trace, series []float64) featureSeries {
	s := featureSeries{trace: t, rawValues: series, gain: 1}
	if f.runVariance != nil {
		s.center, s.gain = f.runVariance.computeNormalization(series)
	}
	if f.actionLag >= 0 {
		s.rowActions = t.readActionCodes()
	}
	return s
}

// getCachedSeries computes the series of a trace under comparison once for all of the feature's detectors.
func (f *feature) getCachedSeries(t trace) featureSeries {
	if t.cachedFeature != f {
		t.cachedFeature, t.cachedSeries = f, new(f.newSeries(t, f.computeRaw(t, &t.scratch.rawValues)))
	}
	return *t.cachedSeries
}

func (s featureSeries) normalizeRow(row int) float64 { return (s.rawValues[row] - s.center) * s.gain }

// denormalize is the inverse of normalizeRow.
func (s featureSeries) denormalize(i Interval) Interval {
	return Interval{i.Low/s.gain + s.center, i.High/s.gain + s.center}
}

// computeDiscount returns the weight of an excursion's evidence. Healthy runs have transient excursions too, above all during startup.
func (s featureSeries) computeDiscount(x excursion) float64 {
	switch {
	case x.isOpen:
		return 1
	case x.from < s.countStartupRows():
		return 0.15
	}
	return 0.33
}

func (f *feature) getAction(s featureSeries, row int) uint8 {
	if f.actionLag < 0 {
		return 0
	}
	return s.rowActions[max(0, row-f.actionLag)]
}

func (f *feature) computeSurprisals(buffer *[]float64, s featureSeries, bs bands, side int) []float64 {
	surprisals, b := resizeBuffer(buffer, len(s.rawValues)), bs[0]
	for row, x := range s.rawValues {
		if f.actionLag >= 0 {
			b = bs.selectBand(f.getAction(s, row))
		}
		surprisals[row] = b.computeSurprisal((x-s.center)*s.gain, side)
	}
	return surprisals
}

// drawSamples returns a bounded sample of allSeries plus the extremes of each, sorted by value.
func (f *feature) drawSamples(allSeries []featureSeries) (samples []sample) {
	const maxSampleCount = 3000
	for segment, s := range allSeries {
		add := func(row int, isExtreme bool) {
			if row >= 0 && numeric.IsFinite(s.normalizeRow(row)) {
				samples = append(samples, sample{s.normalizeRow(row), uint8(segment % foldCount), f.getAction(s, row), isExtreme})
			}
		}
		for _, row := range numeric.SubsampleIndexes(len(s.rawValues)-s.countStartupRows(), max(16, maxSampleCount/len(allSeries))) {
			add(s.countStartupRows()+row, false)
		}
		minRow, maxRow := findExtremeRows(s.rawValues)
		add(minRow, true)
		add(maxRow, true)
	}
	order.SortBy(samples, func(d sample) float64 { return d.value })
	return samples
}

// findExtremeRows returns the rows of the minimum and maximum finite values, or -1 if none is finite.
func findExtremeRows(values []float64) (minRow, maxRow int) {
	minRow, maxRow = -1, -1
	low, high := math.Inf(1), math.Inf(-1)
	for row, x := range values {
		if x < low && numeric.IsFinite(x) {
			minRow, low = row, x
		}
		if x > high && numeric.IsFinite(x) {
			maxRow, high = row, x
		}
	}
	return minRow, maxRow
}

func learnNumericDetectors(m *Model, regression *regressionModel, traces []trace) (detectors []detector) {
	betweenRuns, withinRun, shortTerm := measureDeviations(traces)
	if isStationary := withinRun >= betweenRuns; isStationary || !m.IsSmallSample {
		detectors = (&feature{kind: LevelShift}).learn(m, traces, below, above)
	}
	detectors = append(detectors, (&feature{kind: Noise}).learn(m, traces, above)...)
	if shortTerm < withinRun && !m.IsSmallSample { // the signal changes slowly enough to have a trend
		detectors = append(detectors, (&feature{kind: Trend, rateRange: measureRateRange(traces)}).learn(m, traces, below, above)...)
	}
	if regression != nil {
		detectors = append(detectors, (&feature{kind: regression.kind, regression: regression}).learn(m, traces, below, above)...)
	}
	return detectors
}

func measureRateRange(traces []trace) Interval {
	extent := runlog.NewExtent()
	for _, t := range traces {
		for i := 1; i < len(t.values); i++ {
			extent.Add((t.values[i] - t.values[i-1]) / runlog.ToSeconds(t.times[i]-t.times[i-1]))
		}
	}
	return Interval{extent.Min, extent.Max}
}

// measureDeviations returns standard deviations: of the traces' medians (doubled), within a trace, and over trendRowCount rows.
func measureDeviations(traces []trace) (betweenRuns, withinRun, shortTerm float64) {
	var medians, deviations, shortTermDeviations []float64
	for _, t := range traces {
		var finiteValues, changes []float64
		for _, row := range numeric.SubsampleIndexes(len(t.values), 100) {
			if x := t.values[row]; numeric.IsFinite(x) {
				finiteValues = append(finiteValues, x)
				if row >= trendRowCount && numeric.IsFinite(t.values[row-trendRowCount]) {
					changes = append(changes, x-t.values[row-trendRowCount])
				}
			}
		}
		if len(changes) > 1 {
			medians, deviations = append(medians, numeric.ComputeMedian(finiteValues)), append(deviations, stat.StdDev(finiteValues, nil))
			shortTermDeviations = append(shortTermDeviations, stat.StdDev(changes, nil))
		}
	}
	medians = numeric.SortFinite(medians)
	if len(medians) < 2 {
		return 0, 0, 0
	}
	return 2 * stat.StdDev(medians, nil), numeric.ComputeMedian(deviations), numeric.ComputeMedian(shortTermDeviations)
}

func (f *feature) learn(m *Model, traces []trace, sides ...int) (detectors []detector) {
	f.actionLag = -1
	rawSeries := mapSlice(traces, func(t trace) []float64 { return f.computeRaw(t, new([]float64)) })
	f.startupRange = measureStartupRange(rawSeries)
	if !m.IsSmallSample && f.kind != Noise && f.kind != Rate && countDistinctValues(traces, minContinuousValueCount) == minContinuousValueCount && !isRamp(rawSeries) {
		f.runVariance = fitRunVariance(rawSeries)
	}
	allSeries := make([]featureSeries, len(traces))
	for i, t := range traces {
		allSeries[i] = f.newSeries(t, rawSeries[i])
	}
	margin := tolerance{isSmallSample: m.IsSmallSample}
	if f.kind != Noise && f.kind != Rate {
		// An uncorrelated feature gives many independent samples per run, an autocorrelated one about one.
		margin.widths = 2 * measureAutocorrelation(rawSeries) / float64(len(rawSeries))
		if isRamp(rawSeries) {
			margin.widths *= 3
		}
	}
	if m.IsSmallSample {
		margin.widths = m.toleranceWidths
	} else if len(m.actionCodes) > 1 && f.kind != Rate && f.kind != TrackingError {
		f.chooseActionLag(allSeries)
	}
	samples := f.drawSamples(allSeries)
	f.bands = fitBands(samples, foldCount, margin)
	if f.bands == nil {
		return nil
	}
	var heldOut [foldCount]bands
	for fold := range heldOut {
		heldOut[fold] = fitBands(samples, uint8(fold), margin)
	}
	var buffer []float64
	for _, side := range sides {
		d := &shiftDetector{threshold{family: cusumFamily, minimum: minEvidence}, f, side}
		for segment, s := range allSeries {
			if bs := heldOut[segment%foldCount]; bs != nil {
				d.recordScore(segment, findMaxPeak(f.computeSurprisals(&buffer, s, bs, side), s.computeDiscount))
			}
		}
		detectors = append(detectors, d)
	}
	if f.kind == LevelShift {
		detectors = append(detectors, learnSpikeDetector(m, f, allSeries, heldOut)...)
		detectors = append(detectors, learnOffsetDetector(f, allSeries)...)
	}
	return detectors
}

// chooseActionLag conditions the feature on the action at lag 0 or 1 if that explains more than half of its variance.
func (f *feature) chooseActionLag(allSeries []featureSeries) {
	maxExplained, bestLag := 0.5, -1
	for f.actionLag = 0; f.actionLag <= 1; f.actionLag++ {
		var counts, sums [math.MaxUint8 + 1]float64
		var values []float64
		for i := range allSeries {
			s := &allSeries[i]
			s.rowActions = s.readActionCodes()
			for _, row := range numeric.SubsampleIndexes(len(s.rawValues), max(16, 1500/len(allSeries))) {
				if x, action := s.normalizeRow(row), f.getAction(*s, row); numeric.IsFinite(x) {
					values, counts[action], sums[action] = append(values, x), counts[action]+1, sums[action]+x
				}
			}
		}
		mean, variance := stat.PopMeanVariance(values, nil)
		explained := 0.0
		for action, count := range counts {
			if count > 1 {
				explained += (count - 1) * math.Pow(sums[action]/count-mean, 2) / variance / float64(len(values))
			}
		}
		if explained > maxExplained {
			maxExplained, bestLag = explained, f.actionLag
		}
	}
	f.actionLag, f.action = bestLag, allSeries[0].Steps.Action
}
