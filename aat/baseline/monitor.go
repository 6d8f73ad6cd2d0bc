package baseline

import (
	"math"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A monitor holds the detectors of one signal, topic or assumption.
type monitor struct {
	subject, stream string
	sourceKind      sourceKind
	isTable         bool
	isCategorical   bool
	readTrace       func(*view) trace
	regression      *regressionModel
	detectors       []detector
}

type sourceKind uint8

const (
	signalSource sourceKind = iota
	arraySource
	topicSource
	assumptionSource
)

// The detectors of one family have the same score unit and share a margin.
type detectorFamily uint8

const (
	cusumFamily      detectorFamily = iota // cumulative surprisal
	spikeFamily                            // a single value
	offsetFamily                           // the initial level
	durationFamily                         // the time in one state
	assumptionFamily                       // evidence against an assumption
	familyCount
)

var minMargins = [familyCount]float64{cusumFamily: 1.5, spikeFamily: 2, offsetFamily: 1.3, durationFamily: 3, assumptionFamily: 1.5}

// A detector tests a trace for one kind of anomaly.
type detector interface {
	getThreshold() *threshold
	// detect returns the anomalies whose Strength, in the detector's own unit, exceeds minStrength.
	detect(t trace, minStrength float64) []Anomaly
}

// A threshold holds a detector's cross-validated scores on the healthy segments.
type threshold struct {
	family       detectorFamily
	minimum      float64   // applies however low the scores are
	scores       []float64 // by segment
	healthyScore float64   // an upper quantile of scores
}

func (t *threshold) getThreshold() *threshold { return t }

func (t *threshold) recordScore(segment int, score float64) {
	t.scores = append(append(t.scores, make([]float64, segment-len(t.scores))...), score)
}

// computeHealthyScore returns the maximum score or, for unbounded scores, a quantile, so that one outlier run cannot set it.
func (t *threshold) computeHealthyScore(sortedScores []float64) float64 {
	switch {
	case len(sortedScores) == 0:
		return 0
	case t.family == cusumFamily:
		return numeric.ComputeQuantile(sortedScores, 0.9)
	case t.family == assumptionFamily: // a declared assumption matters even if some healthy runs violate it
		return numeric.ComputeQuantile(sortedScores, 0.7)
	}
	return sortedScores[len(sortedScores)-1]
}

// calibrate sets healthyScore, and raises each segment's maxScoreRatios entry to its score over the limit that the other segments set.
func (t *threshold) calibrate(maxScoreRatios []float64) {
	sortedScores := slices.Sorted(slices.Values(t.scores))
	t.healthyScore = t.computeHealthyScore(sortedScores)
	for segment, score := range t.scores {
		if index, _ := slices.BinarySearch(sortedScores, score); score > t.minimum*maxScoreRatios[segment] {
			maxScoreRatios[segment] = max(maxScoreRatios[segment], score/max(t.minimum, t.computeHealthyScore(slices.Delete(slices.Clone(sortedScores), index, index+1))))
		}
	}
}

func newMonitors(steps *runlog.Steps, options Options) (monitors []*monitor) {
	const maxArrayWidth = 32
	for _, a := range options.Assumptions {
		readScores := func(v *view) trace {
			return v.readColumn(v.Steps.Source, runlog.Column{}.WithValues(a.AlignmentScores(v.Steps)))
		}
		monitors = append(monitors, &monitor{subject: a.Name, sourceKind: assumptionSource, readTrace: readScores})
	}
	if options.IsMonitored == nil {
		return monitors
	}
	monitoredStreams := map[*runlog.Stream]bool{}
	for _, s := range steps.Signals() {
		mon := &monitor{subject: s.Name, stream: s.Stream.Name, isTable: s.Stream.IsTable, isCategorical: s.Kind != runlog.Number || s.Constants != nil}
		mon.readTrace = func(v *view) trace { return v.readSignal(s.Name) }
		array, index, _ := runlog.SplitIndex(s.Name)
		if !s.Stream.IsTable && len(steps.ListArrayElements(array)) > maxArrayWidth {
			if index > 0 {
				continue
			}
			mon.subject, mon.sourceKind, mon.readTrace = array, arraySource, func(v *view) trace { return v.readArrayMin(array) }
		}
		if options.IsMonitored(s) {
			monitors, monitoredStreams[s.Stream] = append(monitors, mon), true
		}
	}
	for _, stream := range steps.Log.Streams {
		if (monitoredStreams[stream] || len(stream.Columns) == 0) && !stream.IsLatched && !concepts.IsMiddlewareTopic(stream.Name) {
			readGaps := func(v *view) trace { return v.readGaps(stream.Name, stream.IsTable) }
			monitors = append(monitors, &monitor{subject: stream.Name, stream: stream.Name, sourceKind: topicSource, isTable: stream.IsTable, readTrace: readGaps})
		}
	}
	return monitors
}

func (mon *monitor) learn(m *Model, views []*view) {
	const minRowCount, minNumericValueCount = 20, 6
	traces, rowCount := make([]trace, len(views)), 0
	for i, v := range views {
		traces[i] = mon.readTrace(v)
		rowCount += len(traces[i].values)
	}
	switch {
	case mon.sourceKind == assumptionSource:
		mon.detectors = []detector{newViolationDetector(traces)}
	case mon.sourceKind == topicSource:
		mon.detectors = learnTimingDetectors(m, traces)
	case rowCount < minRowCount && !hasFaultWord(mon.subject), countDistinctValues(traces, 1) == 0:
	case mon.isCategorical || m.IsSmallSample && countDistinctValues(traces, minNumericValueCount) < minNumericValueCount && (!m.isSensitive || isIntegerValued(traces)):
		mon.detectors = learnStateDetector(m, mon.subject, traces)
	case IsCommand(mon.subject): // a command may legitimately be constant or missing
		mon.detectors = learnNumericDetectors(m, mon.regression, traces)
	default:
		mon.detectors = slices.Concat(learnNumericDetectors(m, mon.regression, traces), learnStuckDetectors(m, traces))
	}
}

// countDistinctValues returns the number of distinct finite values in traces, at most maxCount.
func countDistinctValues(traces []trace, maxCount int) int {
	var distinctValues []float64
	for _, t := range traces {
		for _, v := range t.values {
			if numeric.IsFinite(v) && !slices.Contains(distinctValues, v) {
				distinctValues = append(distinctValues, v)
			}
			if len(distinctValues) == maxCount {
				return maxCount
			}
		}
	}
	return len(distinctValues)
}

func isIntegerValued(traces []trace) bool {
	return !slices.ContainsFunc(traces, func(t trace) bool {
		return slices.ContainsFunc(t.values, func(v float64) bool { return v > math.Floor(v) })
	})
}

func (mon *monitor) compare(m *Model, v *view) (anomalies []Anomaly) {
	if mon.detectors == nil {
		return nil
	}
	t := mon.readTrace(v)
	if t.column != nil && t.column.Kind.HasLabels() && !mon.isCategorical {
		return nil // numeric in the healthy logs, but categorical in this one
	}
	subject := mon.subject
	if mon.sourceKind == signalSource && t.column != nil {
		subject = t.column.Name // in this log's letter case
	}
	t.scratch = scratchPool.Get().(*scratch)
	t.cachedFeature = nil
	defer scratchPool.Put(t.scratch)
	for _, d := range mon.detectors {
		threshold := d.getThreshold()
		limit := max(threshold.minimum, threshold.healthyScore)
		for _, e := range d.detect(t, limit) {
			e.Subject, e.Stream, e.Strength = subject, mon.stream, e.Strength/limit/m.margins[threshold.family]
			e.DetectionTime = max(e.DetectionTime, e.Onset)
			if e.Kind != LevelShift && e.Kind != Stuck && e.Kind != Trend {
				e.PriorLevel = math.NaN()
			}
			if e.Kind == LevelShift && !e.IsNoiseLike && e.Onset == t.times[0] {
				e.Strength = min(e.Strength, 2) // a different starting point on a curve, such as a fuller battery, is weak evidence however long it lasts
			}
			anomalies = append(anomalies, e)
		}
	}
	// Noise puts values outside the band on both sides, which is no change of level or trend.
	unfiltered := slices.Clone(anomalies)
	return slices.DeleteFunc(anomalies, func(e Anomaly) bool {
		return (e.Kind == LevelShift || e.Kind == Trend) && e.Persistence < 0.6 && slices.ContainsFunc(unfiltered, func(noise Anomaly) bool {
			return noise.Kind == Noise && noise.Strength >= 1 && noise.Onset <= e.End && noise.End >= e.Onset
		})
	})
}

var faultWords = strings.Fields(`fail failed failure failures failsafe fault faults faulty error errors lost timeout critical emergency estop
kill killed crash collision stall stalled overheat overcurrent freefall unhealthy abort aborted fatal alarm`)

// hasFaultWord reports whether a signal name or label contains one of faultWords and no negation.
func hasFaultWord(name string) bool {
	parts := words.SplitLower(name)
	return slices.ContainsFunc(parts, func(word string) bool { return slices.Contains(faultWords, word) }) && !slices.Contains(parts, "no") && !slices.Contains(parts, "not")
}
