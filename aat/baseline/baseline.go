// Package baseline learns the statistics of a robot's healthy runs and finds anomalies in other runs.
//
// Each signal is read at its own rate and tested for level shifts (per action where the action matters, or relative to
// the run's start where runs differ), noise, trend, tracking error, regression residuals, spikes and constant intervals.
// Each topic is tested for its rate and for gaps. An [Anomaly] must exceed the cross-validated scores of the healthy runs by a margin.
package baseline

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/runlog"
)

type Kind string

const (
	Violation     Kind = "assumption" // a declared assumption is false
	LevelShift    Kind = "level"
	Offset        Kind = "offset" // a level shift that is present from the start of the run
	Spike         Kind = "spike"
	TrackingError Kind = "command" // a measured value deviates from its command
	Noise         Kind = "noise"
	Trend         Kind = "trend"
	Relation      Kind = "relation" // a value deviates from its regression on other signals
	Stuck         Kind = "stuck"
	Missing       Kind = "missing"
	State         Kind = "state" // a state is new, or lasts too long
	Gap           Kind = "silence"
	Rate          Kind = "rate"
)

// A Span is a run of a log, or a time interval of one.
type Span struct {
	Steps    *runlog.Steps
	Run      int
	From, To int64 // inclusive
}

func NewRunSpan(steps *runlog.Steps, run int) Span {
	return Span{steps, run, steps.Log.Runs[run].Start, steps.Log.Runs[run].End}
}

// An Assumption is a declared condition. AlignmentScores returns its value at every step; below 0.5 it is violated.
type Assumption struct {
	Name            string
	AlignmentScores func(*runlog.Steps) []float64
}

// An Anomaly is an interval that one detector flagged in one signal.
type Anomaly struct {
	Kind           Kind
	Subject        string // the signal, the topic for a Gap or a Rate, or the assumption
	Stream         string
	RelatedSignals []string // the subject's command, or its regression inputs
	Action         string   // set where BaselineRange depends on the action

	Onset, End    int64
	DetectionTime int64   // when the evidence exceeded that of healthy runs; Onset if abrupt
	IsOngoing     bool    // still present at the end of the run
	Strength      float64 // the evidence: 1 is significant; below 1 it is within the margin
	Abruptness    float64 // the mean surprisal of the first rows, from 0 to 1

	// Value is the median (the extreme for a Spike) of a level, a change, seconds or a fraction of steps, in BaselineRange's unit.
	Value         float64
	BaselineRange Interval
	Peak          float64 // the signal's most extreme value
	PeakTime      int64
	PriorLevel    float64 // the preceding level, where the run is centered on it or jumped before it stuck; else NaN
	Label         string  // set for a State
	Persistence   float64 // the fraction of rows outside the band
	IsNoiseLike   bool    // the values vary randomly about one level and follow no curve
	IsAboveRange  bool
}

type Options struct {
	// IsMonitored selects the signals to learn. If it is nil, only Assumptions are monitored.
	IsMonitored func(runlog.Signal) bool
	Assumptions []Assumption
	IsSensitive bool // lower thresholds, for a short span known to contain a fault
}

// A Model holds the statistics of healthy runs. It is safe for concurrent use.
type Model struct {
	IsSmallSample   bool // too few runs to estimate between-run variance, so thresholds are wider
	RunCount        int
	monitors        []*monitor
	actionCodes     map[string]uint8
	margins         [familyCount]float64
	isSensitive     bool
	toleranceWidths float64 // for a small sample: the distance that a value must lie outside its range, in range widths
}

// SufficientRunCount is the minimum number of runs that is not a small sample.
const SufficientRunCount = 5

const foldCount = 4

// Learn fits a model to the spans in healthy, which must be non-empty and belong to one log.
func Learn(ctx context.Context, healthy []Span, options Options) (*Model, error) {
	m := &Model{IsSmallSample: len(healthy) < SufficientRunCount, RunCount: len(healthy), isSensitive: options.IsSensitive, actionCodes: map[string]uint8{}}
	if action := healthy[0].Steps.Action; action != nil {
		for code, label := range action.Labels[:min(len(action.Labels), math.MaxUint8)] {
			m.actionCodes[label] = uint8(code + 1)
		}
	}
	views := m.selectSegments(healthy)
	m.monitors = newMonitors(healthy[0].Steps, options)
	// The expected maximum deviation grows with the number of monitors.
	m.toleranceWidths = max(0.6, 1.5*math.Log10(float64(len(m.monitors)+1))-1.2)
	if options.IsSensitive {
		m.toleranceWidths = min(m.toleranceWidths, 1)
	}
	fitRelations(m, views)
	parallel.For(len(m.monitors), func(i int) {
		if ctx.Err() == nil {
			m.monitors[i].learn(m, views)
		}
	})
	m.calibrate(len(views))
	return m, ctx.Err()
}

// selectSegments returns the units of cross-validation: a bounded number of runs or, for a small sample, their quarters.
func (m *Model) selectSegments(healthy []Span) (views []*view) {
	const maxValueCount, minRunCount, maxRunCount = 20e6, 24, 120
	if m.IsSmallSample {
		for _, s := range healthy {
			for i, quarter := int64(0), (s.To-s.From)/foldCount+1; i < foldCount; i++ {
				views = append(views, m.newView(Span{s.Steps, s.Run, s.From + i*quarter, min(s.To, s.From+(i+1)*quarter-1)}))
			}
		}
		return views
	}
	valuesPerRun, log := 1, healthy[0].Steps.Log
	for _, stream := range log.Streams {
		valuesPerRun += len(stream.Times) * len(stream.Columns) / len(log.Runs)
	}
	return mapSlice(numeric.Subsample(healthy, min(max(minRunCount, maxValueCount/valuesPerRun), maxRunCount)), m.newView)
}

// calibrate corrects for multiple comparisons: a margin covers the 0.9 quantile of the healthy segments' maximum score ratios.
func (m *Model) calibrate(segmentCount int) {
	const maxMarginFactor = 40
	for f := range detectorFamily(familyCount) {
		maxScoreRatios := make([]float64, segmentCount)
		for _, monitor := range m.monitors {
			for _, detector := range monitor.detectors {
				if threshold := detector.getThreshold(); threshold.family == f {
					threshold.calibrate(maxScoreRatios)
				}
			}
		}
		m.margins[f] = max(minMargins[f], min(1.2*numeric.ComputeQuantile(numeric.SortFinite(maxScoreRatios), 0.9), maxMarginFactor*minMargins[f]))
	}
	if !m.IsSmallSample { // the tail estimate is less certain with few runs
		m.margins[cusumFamily] += 20 / float64(segmentCount)
	}
	m.margins[assumptionFamily] = minMargins[assumptionFamily]
}

// Compare returns the anomalies in s, sorted by onset, including those with a Strength below 1.
func (m *Model) Compare(s Span) []Anomaly {
	v := m.newView(s)
	anomalies := slices.Concat(parallel.Map(m.monitors, func(mon *monitor) []Anomaly { return mon.compare(m, v) })...)
	slices.SortStableFunc(anomalies, func(a, b Anomaly) int { return cmp.Compare(a.Onset, b.Onset) })
	return anomalies
}
