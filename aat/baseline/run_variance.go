package baseline

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/runlog"
)

// A betweenRunVariance bounds the center and scale by which a run's feature is normalized to those seen in healthy runs.
type betweenRunVariance struct {
	centers, scales Interval
	scale           float64 // the median over runs
	hasRunOffsets   bool    // the centers differ by more than scale
}

const sampleCount = 120

// estimateLevel returns the median and half of the interquartile range.
func estimateLevel(series []float64) (center, scale float64) {
	sorted := numeric.SortFinite(numeric.Subsample(series, sampleCount))
	return numeric.ComputeQuantile(sorted, 0.5), (numeric.ComputeQuantile(sorted, 0.75) - numeric.ComputeQuantile(sorted, 0.25)) / 2
}

// sliceStart returns the first 30% of series, and at least 8 rows.
func sliceStart(series []float64) []float64 {
	const minRowCount, fraction = 8, 0.3
	return series[:min(len(series), max(minRowCount, int(float64(len(series))*fraction)))]
}

// measureStartupRange returns the range of the levels that runs pass through during startup.
func measureStartupRange(runs [][]float64) Interval {
	extent := runlog.NewExtent()
	for _, series := range runs {
		for part := range slices.Chunk(numeric.Subsample(sliceStart(sliceStart(series)), sampleCount), trendRowCount) {
			extent.Add(numeric.ComputeMedian(part))
		}
	}
	return PadRange(extent.Min, extent.Max)
}

// isNoiseLike reports whether consecutive values differ by about as much as values vary overall.
func isNoiseLike(values []float64) bool {
	_, scale := estimateLevel(values)
	return numeric.ComputeMedian(sampleChanges(values, sampleCount)) >= 0.7*scale
}

func sampleChanges(values []float64, count int) []float64 {
	return mapSlice(numeric.SubsampleIndexes(max(0, len(values)-1), count), func(row int) float64 { return math.Abs(values[row+1] - values[row]) })
}

// measureAutocorrelation returns the non-negative correlation at a lag of a sixth of a run, pooled so that run offsets count.
func measureAutocorrelation(runs [][]float64) float64 {
	var current, later []float64
	for _, series := range runs {
		lag := max(1, len(series)/6)
		for _, row := range numeric.SubsampleIndexes(max(0, len(series)-lag), 1+10*sampleCount/len(runs)) {
			if numeric.IsFinite(series[row] - series[row+lag]) {
				current, later = append(current, series[row]), append(later, series[row+lag])
			}
		}
	}
	if r := stat.Correlation(current, later, nil); r > 0 {
		return r
	}
	return 0
}

// fitRunVariance returns nil if the runs differ by no more than sampling error, or normalization does not help.
func fitRunVariance(runs [][]float64) *betweenRunVariance {
	var centers, scales, lengths []float64
	for _, series := range runs {
		center, scale := estimateLevel(series)
		centers, scales, lengths = append(centers, center), append(scales, scale), append(lengths, float64(min(sampleCount, len(series))))
	}
	centers, scales = numeric.SortFinite(centers), numeric.SortFinite(scales)
	if len(centers) < SufficientRunCount {
		return nil
	}
	low, high := centers[0], slices.Max(centers)
	v := &betweenRunVariance{centers: Interval{low - (high-low)/2, high + (high-low)/2}, scale: numeric.ComputeMedian(scales)}
	v.scales = Interval{max(scales[0], v.scale/2), min(slices.Max(scales), 2*v.scale)}
	centerDeviation, samplingError := numeric.EstimateStdDev(centers), 3*v.scale/math.Sqrt(numeric.ComputeMedian(lengths))
	v.hasRunOffsets = centerDeviation > v.scale
	if centerDeviation <= samplingError && !(v.scales.High > 2.5*v.scales.Low) || !v.reducesRange(runs) {
		return nil
	}
	return v
}

// reducesRange reports whether normalizing each run narrows the pooled range by at least 10%.
func (v *betweenRunVariance) reducesRange(runs [][]float64) bool {
	var raw, adjusted []float64
	for _, series := range runs {
		center, gain := v.computeNormalization(series)
		for _, x := range numeric.Subsample(series[len(series)/8:], 1+10*sampleCount/len(runs)) {
			raw, adjusted = append(raw, x), append(adjusted, (x-center)*gain)
		}
	}
	measureRange := func(values []float64) float64 {
		sorted := numeric.SortFinite(values)
		return numeric.ComputeQuantile(sorted, 0.99) - numeric.ComputeQuantile(sorted, 0.01)
	}
	return measureRange(adjusted) < 0.9*measureRange(raw)
}

// isRamp reports whether most runs go from one end of their range to the other, so that a longer run goes further.
func isRamp(runs [][]float64) bool {
	rampCount := 0
	for _, series := range runs {
		if minRow, maxRow := findExtremeRows(series); minRow >= 0 && math.Abs(series[len(series)-1]-series[0]) > 0.8*(series[maxRow]-series[minRow]) {
			rampCount++
		}
	}
	return 2*rampCount > len(runs)
}

// computeNormalization returns the center to subtract from series and the gain to multiply it by.
func (v *betweenRunVariance) computeNormalization(series []float64) (center, gain float64) {
	const minShiftScales = 6
	center, scale := estimateLevel(series)
	// If the run began at another steady level, use that: a fault that fills most of the run would otherwise set the center.
	if start, startScale := estimateLevel(sliceStart(series)); math.Abs(start-center) > minShiftScales*max(v.scale, startScale) {
		center, scale = start, startScale
	}
	gain = 1
	if v.scale > 0 && scale >= 0 {
		gain = v.scale / min(max(scale, v.scales.Low), v.scales.High)
	}
	return min(max(center, v.centers.Low), v.centers.High), gain
}

// SelectInlierRuns marks the runs, at least half, that are not outliers in any signal's low quantile, high quantile or noise.
func SelectInlierRuns(runs []Span, options Options) []bool {
	const sampleCount, minOutlierDistance = 100, 4
	views := parallel.Map(runs, new(Model).newView)
	distances := parallel.Map(newMonitors(runs[0].Steps, options), func(mon *monitor) []float64 {
		if mon.sourceKind == topicSource || mon.isCategorical && !hasFaultWord(mon.subject) {
			return nil
		}
		var lows, highs, noiseLevels, widths []float64
		for _, v := range views {
			t := mon.readTrace(v)
			sorted := numeric.SortFinite(numeric.Subsample(t.values, sampleCount))
			low, high := numeric.ComputeQuantile(sorted, 0.03), numeric.ComputeQuantile(sorted, 0.97)
			lows, highs, widths = append(lows, low), append(highs, high), append(widths, high-low)
			noiseLevels = append(noiseLevels, numeric.ComputeQuantile(numeric.SortFinite(sampleChanges(t.values, sampleCount)), 0.9))
		}
		distance := make([]float64, len(views))
		for _, summary := range [][]float64{lows, highs, noiseLevels} {
			center, scale := numeric.ComputeMedian(summary), max(numeric.EstimateStdDev(summary), numeric.ComputeMedian(widths)/8, 1e-12)
			for run, x := range summary {
				if numeric.IsFinite(x) {
					distance[run] = max(distance[run], math.Abs(x-center)/scale)
				}
			}
		}
		return distance
	})
	maxDistances := make([]float64, len(runs))
	for _, distance := range distances {
		for run, d := range distance {
			maxDistances[run] = max(maxDistances[run], d)
		}
	}
	limit := max(minOutlierDistance, numeric.ComputeMedian(maxDistances))
	return mapSlice(maxDistances, func(distance float64) bool { return distance <= limit })
}
