package activity

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
)

const (
	travelBinCount     = 3
	minAnomalyScore    = 2 // in standard deviations
	minRareThreshold   = 3
	minMedianPositions = 5   // from which a majority can be assumed to be unaffected by one outlier
	minTravelRatio     = 1.8 // of actual to expected travel, or its inverse
)

// An Anomaly is one object's deviation from an activity's examples.
type Anomaly struct {
	Object   int
	From, To float64 // fractions of the clip
	Score    float64 // in standard deviations
	// IsRare reports that Score exceeds the maximum score of 90% of the held-out examples.
	IsRare bool
	// Signal is the one that deviated most, by Offset in its unit. If the object instead moved too much or too little, Signal is -1
	// and TravelRatio is its travel divided by the expected travel.
	Signal              int
	Offset, TravelRatio float64
	// IsRelative reports that Offset is of a position relative to the rest of the body.
	IsRelative bool
}

// centerPositions returns the clip's signals with the body's center subtracted from positions on the axes in IsRelativeAxis.
func (l *layout) centerPositions(s *normalizedClip) []track {
	signals := slices.Clone(s.signals)
	for _, object := range l.Positioned {
		for axis, signal := range l.getPosition(object) {
			if l.IsRelativeAxis[axis] {
				signals[signal].setDifference(&s.signals[signal], &s.center[axis], 1)
			}
		}
	}
	return signals
}

func (l *layout) computeLogTravel(s *normalizedClip) (logs []float32) {
	for object, o := range l.Body.Objects {
		var sums [travelBinCount]float64
		for t := range trackLength {
			squareSum := 0.0
			for _, signal := range o.Signals {
				d := s.signals[signal][min(t+1, trackLength-1)] - s.signals[signal][max(t-1, 0)]
				squareSum += d * d / 4
			}
			sums[t*travelBinCount/trackLength] += math.Sqrt(squareSum)
		}
		for _, sum := range sums {
			logs = append(logs, float32(math.Log(sum+l.NoiseTravel[object])))
		}
	}
	return logs
}

// FindAnomalies compares a complete clip with class. It returns at most one anomaly per observed object, highest score first.
func (m *Model) FindAnomalies(clip motion.Frames, class int) []Anomaly {
	l := m.params.Layout
	return slices.DeleteFunc(l.findAnomalies(&m.params.Templates[class], l.normalizeClip(clip)), func(a Anomaly) bool {
		return slices.ContainsFunc(l.Body.Objects[a.Object].Signals, func(signal int) bool { return math.IsNaN(clip.Row(0)[signal]) })
	})
}

func (l *layout) findAnomalies(reference *template, s *normalizedClip) (anomalies []Anomaly) {
	residuals := l.centerPositions(s)
	for signal := range residuals {
		for t := range trackLength {
			residuals[signal][t] -= float64(reference.Mean[signal*trackLength+t])
		}
	}
	// One outlier joint shifts the center, and so offsets all other joints. The median residual estimates that shift.
	axisResiduals := make([]float64, len(l.Positioned))
	for axis := 0; len(l.Positioned) > 0 && axis < len(l.getPosition(l.Positioned[0])); axis++ {
		for t := 0; l.IsRelativeAxis[axis] && t < trackLength; t++ {
			for i, object := range l.Positioned {
				axisResiduals[i] = residuals[l.getPosition(object)[axis]][t]
			}
			centerShift := numeric.ComputeMedian(axisResiduals)
			for _, object := range l.Positioned {
				residuals[l.getPosition(object)[axis]][t] -= centerShift
			}
		}
	}
	travel := l.computeLogTravel(s)
	for object := range l.Body.Objects {
		// A displaced object also travels more, out and back, so an offset above the threshold takes precedence.
		a := l.findOffsetAnomaly(reference, residuals, object)
		if b := findTravelAnomaly(reference, travel, object, l.NoiseTravel[object]); a.Score <= max(reference.RareThreshold, minRareThreshold) && b.Score > a.Score {
			a = b
		}
		a.IsRare = a.Score > reference.RareThreshold
		if a.Score > minAnomalyScore {
			anomalies = append(anomalies, a)
		}
	}
	slices.SortStableFunc(anomalies, func(a, b Anomaly) int { return cmp.Compare(b.Score, a.Score) })
	return anomalies
}

func (l *layout) findOffsetAnomaly(reference *template, residuals []track, object int) (worst Anomaly) {
	const minLength = trackLength / 6
	for _, signal := range l.Body.Objects[object].Signals {
		var z track
		peak, from := 0.0, 0
		for t, d := range residuals[signal] {
			z[t] = d / float64(reference.StdDev[signal*trackLength+t])
		}
		for t := 0; t+minLength <= trackLength; t++ {
			if mean := stat.Mean(z[t:t+minLength], nil); math.Abs(mean) > math.Abs(peak) {
				peak, from = mean, t
			}
		}
		if math.Abs(peak) <= worst.Score {
			continue
		}
		// Resize the interval to where the residual is at least half of its peak.
		to, halfPeak := from+minLength, stat.Mean(residuals[signal][from:from+minLength], nil)/2
		exceedsHalfPeak := func(t int) bool { return residuals[signal][t]/halfPeak >= 1 }
		for from > 0 && exceedsHalfPeak(from-1) {
			from--
		}
		for to < trackLength && exceedsHalfPeak(to) {
			to++
		}
		for to-from > 1 && !exceedsHalfPeak(from) {
			from++
		}
		for to-from > 1 && !exceedsHalfPeak(to-1) {
			to--
		}
		worst = Anomaly{Object: object, From: float64(from) / trackLength, To: float64(to) / trackLength, Score: math.Abs(peak),
			Signal: signal, Offset: numeric.ComputeMedian(residuals[signal][from:to]) * l.Scale[signal]}
		if axis := slices.Index(l.getPosition(object), signal); axis >= 0 && slices.Contains(l.Positioned, object) {
			worst.IsRelative = l.IsRelativeAxis[axis]
		}
	}
	return worst
}

func findTravelAnomaly(reference *template, travel []float32, object int, noiseTravel float64) (worst Anomaly) {
	var excess, z, actual, expected [travelBinCount]float64
	for bin := range travelBinCount {
		index := object*travelBinCount + bin
		excess[bin] = float64(travel[index] - reference.Travel[index])
		actual[bin], expected[bin] = max(0, math.Exp(float64(travel[index]))-noiseTravel), max(0, math.Exp(float64(reference.Travel[index]))-noiseTravel)
		z[bin] = excess[bin] / float64(reference.TravelStdDev[index])
	}
	for from := range travelBinCount {
		for to := from + 1; to <= travelBinCount; to++ {
			// The bins of one clip are correlated, so the score grows only with the fourth root of their count.
			score := math.Abs(stat.Mean(z[from:to], nil)) * math.Pow(float64(to-from), 0.25)
			ratio := math.Exp(stat.Mean(excess[from:to], nil))
			if score > worst.Score && max(ratio, 1/ratio) >= minTravelRatio {
				worst = Anomaly{Object: object, From: float64(from) / travelBinCount, To: float64(to) / travelBinCount, Score: score, Signal: -1,
					TravelRatio: stat.Mean(actual[from:to], nil) / max(stat.Mean(expected[from:to], nil), noiseTravel/100)}
			}
		}
	}
	return worst
}

// A template is the typical trajectory of one class. It is per signal, so that a deviation can be reported in the signal's unit.
type template struct {
	// Mean and StdDev are indexed by signal and then sample.
	Mean   packedFloats `json:"mean"`
	StdDev packedFloats `json:"spread"`
	// Travel and TravelStdDev describe the log distance that each object moves in each third of a clip.
	Travel       packedFloats `json:"travel"`
	TravelStdDev packedFloats `json:"travel_spread"`
	// RareThreshold is the 0.9 quantile of the held-out examples' maximum anomaly scores.
	RareThreshold float64 `json:"odd"`
}

// computeClassStats returns each class's column means and standard deviations, the latter shrunk toward the pooled ones.
func computeClassStats(rows [][]float32, clips []clip, classCount int, minStdDev float64) (means, stdDevs []packedFloats) {
	const priorCount = 3 // the weight of the pooled variance, in examples
	width := len(rows[0])
	counts, pooledVariances := make([]float32, classCount), make([]float32, width)
	for range classCount {
		means, stdDevs = append(means, make(packedFloats, width)), append(stdDevs, make(packedFloats, width))
	}
	for _, c := range clips {
		counts[c.class]++
	}
	for i, c := range clips {
		for column, v := range rows[i] {
			means[c.class][column] += v / counts[c.class]
		}
	}
	for i, c := range clips {
		for column, v := range rows[i] {
			d := v - means[c.class][column]
			stdDevs[c.class][column] += d * d
			pooledVariances[column] += d * d / float32(max(1, len(clips)-classCount))
		}
	}
	for class, classStdDevs := range stdDevs {
		for column, squareSum := range classStdDevs {
			n := max(1, counts[class])
			classStdDevs[column] = float32(math.Sqrt(float64((squareSum+priorCount*pooledVariances[column])/(n-1+priorCount)*(1+1/n)) + minStdDev*minStdDev))
		}
	}
	return means, stdDevs
}

// fitTemplates fits one template per class, and calibrates RareThreshold by cross-validation.
func (l *layout) fitTemplates(clips []clip, classCount int) []template {
	normalized := parallel.Map(clips, func(c clip) *normalizedClip { return l.normalizeClip(c.Frames) })
	travels, trajectories := parallel.Map(normalized, l.computeLogTravel), parallel.Map(normalized, func(s *normalizedClip) (row []float32) {
		for _, x := range l.centerPositions(s) {
			for _, v := range x {
				row = append(row, float32(v))
			}
		}
		return row
	})
	fit := func(indexes []int) []template {
		templates := make([]template, classCount)
		means, stdDevs := computeClassStats(selectIndexes(trajectories, indexes), selectIndexes(clips, indexes), classCount, 0.003)
		travel, travelStdDevs := computeClassStats(selectIndexes(travels, indexes), selectIndexes(clips, indexes), classCount, 0.15)
		for class := range templates {
			l.inflatePositionStdDevs(stdDevs[class])
			templates[class] = template{means[class], stdDevs[class], travel[class], travelStdDevs[class], 0}
		}
		return templates
	}
	maxScores, folds := make([]float64, len(clips)), makeFolds(clips, 1)
	parallel.For(len(folds), func(k int) {
		templates := fit(folds[k].train)
		for _, i := range folds[k].test {
			if anomalies := l.findAnomalies(&templates[clips[i].class], normalized[i]); anomalies != nil {
				maxScores[i] = anomalies[0].Score
			}
		}
	})
	templates, threshold := fit(numeric.MakeIndexes(len(clips))), numeric.ComputeQuantile(numeric.SortFinite(maxScores), 0.9)
	for class := range templates {
		templates[class].RareThreshold = max(minRareThreshold, threshold)
	}
	return templates
}

// inflatePositionStdDevs adds the positions' median to each in quadrature, since body proportions vary even where examples agree.
func (l *layout) inflatePositionStdDevs(stdDevs packedFloats) {
	var indexes []int
	var values []float64
	for i := 0; len(l.Positioned) >= minCenteredPositions && i < len(l.Positioned); i++ {
		for _, signal := range l.getPosition(l.Positioned[i]) {
			for t := range trackLength {
				indexes, values = append(indexes, signal*trackLength+t), append(values, float64(stdDevs[signal*trackLength+t]))
			}
		}
	}
	median := numeric.ComputeMedian(values)
	for i, stdDev := range values {
		stdDevs[indexes[i]] = float32(math.Hypot(stdDev, median))
	}
}
