package baseline

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/runlog"
)

const maxAnomalyCount = 20 // per detector and run

// A constantInterval is a range of rows with equal or all missing values. to is exclusive.
type constantInterval struct{ from, to int }

func (t trace) findConstantIntervals() iter.Seq[constantInterval] {
	return func(yield func(constantInterval) bool) {
		for from, to := 0, 1; from < len(t.values); from, to = to, to+1 {
			for x := t.values[from]; to < len(t.values) && (t.values[to] == x || x != x && t.values[to] != t.values[to]); {
				to++
			}
			if !yield(constantInterval{from, to}) {
				return
			}
		}
	}
}

func (t trace) measureSeconds(s constantInterval) float64 {
	return runlog.ToSeconds(t.times[min(s.to, len(t.times)-1)] - t.times[s.from])
}

func (t trace) newAnomaly(kind Kind, s constantInterval, strength, maxSeconds float64) Anomaly {
	return Anomaly{Kind: kind, Onset: t.times[s.from], End: t.times[s.to-1], IsOngoing: s.to == len(t.times), Strength: strength, Abruptness: 1,
		Value: t.measureSeconds(s), BaselineRange: Interval{0, maxSeconds}, PriorLevel: math.NaN(), Peak: t.values[s.from], PeakTime: t.times[s.from], IsAboveRange: true}
}

// A stuckDetector flags a number that is constant or missing for longer than in healthy runs. Its strength is in rows.
type stuckDetector struct {
	threshold
	kind       Kind
	maxSeconds float64
}

func (d *stuckDetector) matchesValue(x float64) bool {
	return d.kind == Missing && runlog.IsMissing(x) || d.kind == Stuck && numeric.IsFinite(x)
}

// A state that fills more than minIdleFraction of a healthy run has no maximum duration.
const minIdleFraction = 0.4

func learnStuckDetectors(m *Model, traces []trace) (detectors []detector) {
	for _, kind := range []Kind{Stuck, Missing} {
		d, canIdle := &stuckDetector{family: durationFamily, minimum: 3, kind: kind}, false
		for segment, t := range traces {
			maxRowCount := 0
			for s := range t.findConstantIntervals() {
				if s.to-s.from > maxRowCount && d.matchesValue(t.values[s.from]) {
					maxRowCount, d.maxSeconds = s.to-s.from, max(d.maxSeconds, t.measureSeconds(s))
				}
			}
			d.recordScore(segment, float64(maxRowCount))
			canIdle = canIdle || maxRowCount > 1 && float64(maxRowCount) > minIdleFraction*float64(len(t.values)) || m.IsSmallSample && float64(maxRowCount) > d.minimum
		}
		if !canIdle {
			detectors = append(detectors, d)
		}
	}
	return detectors
}

func (d *stuckDetector) detect(t trace, minStrength float64) (anomalies []Anomaly) {
	for s := range t.findConstantIntervals() {
		if rowCount := float64(s.to - s.from); rowCount > 2*minStrength && d.matchesValue(t.values[s.from]) {
			e := t.newAnomaly(d.kind, s, rowCount, d.maxSeconds)
			if priorLevel, deviation := estimateLevel(t.values[max(0, s.from-2*trendRowCount):s.from]); math.Abs(e.Peak-priorLevel) > 4*deviation {
				e.PriorLevel = priorLevel
			} else if d.kind == Stuck {
				e.Onset = t.times[s.from+1] // the interval's first value was still a valid sample
			}
			anomalies = append(anomalies, e)
		}
	}
	return anomalies
}

// A stateDetector flags a categorical value that is new or lasts too long. Its strength is a multiple of maxSeconds.
type stateDetector struct {
	threshold
	maxSeconds  map[string]float64 // by label; infinite if the duration is unlimited
	isClosedSet bool               // almost no label is unique to one healthy run, so a new one is anomalous
	isFaultFlag bool               // the signal's name contains a fault word
}

func learnStateDetector(m *Model, name string, traces []trace) []detector {
	d := &stateDetector{family: durationFamily, minimum: 1, maxSeconds: map[string]float64{}, isFaultFlag: hasFaultWord(name)}
	type stateCounts struct{ segmentCount, lastSegment, intervalCount int }
	countsByLabel := map[string]stateCounts{}
	for segment, t := range traces {
		for interval := range t.findConstantIntervals() {
			label, seconds := t.column.Format(t.values[interval.from]), t.measureSeconds(interval)
			counts, isKnown := countsByLabel[label]
			if !isKnown || counts.lastSegment != segment {
				counts.segmentCount++
			}
			countsByLabel[label] = stateCounts{counts.segmentCount, segment, counts.intervalCount + 1}
			if seconds > minIdleFraction*runlog.ToSeconds(t.To-t.From) {
				seconds = math.Inf(1)
			}
			d.maxSeconds[label] = max(d.maxSeconds[label], seconds)
		}
	}
	const minIntervalCount = 10
	singletonCount := 0
	for label, counts := range countsByLabel {
		if counts.segmentCount == 1 {
			singletonCount++
		}
		if counts.intervalCount < minIntervalCount || m.IsSmallSample || d.maxSeconds[label] == 0 {
			d.maxSeconds[label] = math.Inf(1)
		}
	}
	d.isClosedSet = !m.IsSmallSample && 20*singletonCount <= len(traces) || m.isSensitive && len(countsByLabel) == 1
	return []detector{d}
}

func (d *stateDetector) detect(t trace, minStrength float64) (anomalies []Anomaly) {
	const novelStateStrength = 12 // in multiples of the maximum duration
	for interval := range t.findConstantIntervals() {
		value := t.values[interval.from]
		label := t.column.Format(value)
		maxSeconds, isKnown := d.maxSeconds[label]
		strength := 0.0
		if isKnown {
			strength = t.measureSeconds(interval) / maxSeconds
		} else if label != "" && (d.isClosedSet || d.isFaultFlag && isFlagSet(t.column, value) || hasFaultWord(label)) {
			strength = novelStateStrength
		}
		// A new value that recurs is reported once.
		if i := slices.IndexFunc(anomalies, func(e Anomaly) bool { return e.Label == label }); i >= 0 && !isKnown {
			anomalies[i].End, anomalies[i].IsOngoing = t.times[interval.to-1], interval.to == len(t.times)
		} else if strength > 2*minStrength && len(anomalies) < maxAnomalyCount {
			e := t.newAnomaly(State, interval, strength, maxSeconds)
			e.Label, e.DetectionTime = label, e.Onset+int64(maxSeconds*1e9)
			if isKnown {
				e.Abruptness = 0
			}
			anomalies = append(anomalies, e)
		}
	}
	return anomalies
}

// isFlagSet reports whether value is a true flag, or a nonzero integer code without a label.
func isFlagSet(c *runlog.Column, value float64) bool {
	_, hasLabel := c.LookupLabel(value)
	return !hasLabel && value != 0 && value == math.Floor(value)
}

// A gapDetector flags a gap in a topic that has a steady rate. Its strength is in seconds.
type gapDetector struct {
	threshold
	periodSeconds float64
}

func learnTimingDetectors(m *Model, traces []trace) []detector {
	const minPeriodCount, minGapSeconds = 3, 0.15
	d := &gapDetector{family: durationFamily}
	var medianGaps []float64
	var innerTraces []trace
	for segment, t := range traces {
		if t.stream == nil || len(t.values) < 3 || t.stream.ComputeStaleTimeout(t.Run) == time.Duration(math.MaxInt64) {
			return nil // a healthy run lacks the topic, or has no steady rate
		}
		d.recordScore(segment, slices.Max(t.values))
		medianGaps, innerTraces = append(medianGaps, numeric.ComputeMedian(numeric.Subsample(t.values, 100))), append(innerTraces, t.trimOuterGaps())
	}
	d.periodSeconds = numeric.ComputeMedian(medianGaps)
	d.minimum = max(minPeriodCount*d.periodSeconds, minGapSeconds)
	detectors := []detector{d}
	for _, shift := range (&feature{kind: Rate}).learn(m, innerTraces, above) {
		detectors = append(detectors, rateDetector{shift.(*shiftDetector)})
	}
	return detectors
}

// trimOuterGaps drops the gaps before the first record and after the last.
func (t trace) trimOuterGaps() trace {
	if len(t.values) < 2 {
		return trace{view: t.view, scratch: t.scratch}
	}
	t.times, t.values = t.times[1:len(t.times)-1], t.values[1:len(t.values)-1]
	return t
}

func (d *gapDetector) detect(t trace, minStrength float64) (anomalies []Anomaly) {
	for row, gap := range t.values {
		if gap > 2*minStrength && len(anomalies) < maxAnomalyCount {
			anomalies = append(anomalies, Anomaly{Kind: Gap, Onset: t.times[row], End: t.times[row] + int64(gap*1e9), IsOngoing: row == len(t.values)-1,
				Strength: gap, Abruptness: 1, Value: gap, BaselineRange: Interval{d.periodSeconds, d.healthyScore}, PeakTime: t.times[row], IsAboveRange: true})
		}
	}
	return anomalies
}

// A rateDetector flags a topic whose sample interval has grown.
type rateDetector struct{ *shiftDetector }

func (d rateDetector) detect(t trace, minStrength float64) []Anomaly {
	return d.shiftDetector.detect(t.trimOuterGaps(), minStrength)
}
