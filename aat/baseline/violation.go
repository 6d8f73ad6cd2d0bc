package baseline

import (
	"math"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/runlog"
)

// A violationDetector flags a declared assumption that is violated more often than in healthy runs.
type violationDetector struct {
	threshold
	baselineRate float64 // the fraction of healthy steps that violate it
}

// minIntermittentEvidence is the threshold for an assumption that healthy runs may violate briefly.
const minIntermittentEvidence = 10

func newViolationDetector(traces []trace) detector {
	d := &violationDetector{family: assumptionFamily, minimum: 2}
	var violations numeric.Proportion
	for _, t := range traces {
		for _, score := range t.values {
			if !runlog.IsMissing(score) {
				violations.Add(score < 0.5)
			}
		}
	}
	d.baselineRate = violations.ComputeRatio()
	// An assumption that healthy runs never violate is flagged at once; otherwise the violation must persist.
	if violations.Count > 0 {
		d.minimum = minIntermittentEvidence
	}
	for segment, t := range traces {
		d.recordScore(segment, findMaxPeak(d.computeSurprisals(t.values), func(excursion) float64 { return 1 }))
	}
	return d
}

// computeSurprisals returns log likelihood ratios for the hypothesis that half of the normally satisfied steps are violated.
func (d *violationDetector) computeSurprisals(scores []float64) []float64 {
	healthyRate := min(max(d.baselineRate, 0.003), 0.99)
	faultyRate := healthyRate + (1-healthyRate)/2
	violatedLogRatio, satisfiedLogRatio := math.Log(faultyRate/healthyRate), math.Log((1-faultyRate)/(1-healthyRate))
	surprisals := make([]float64, len(scores))
	for row, score := range scores {
		if score < 0.5 {
			surprisals[row] = violatedLogRatio
		} else if score >= 0.5 {
			surprisals[row] = satisfiedLogRatio
		}
	}
	return surprisals
}

func (d *violationDetector) detect(t trace, minStrength float64) (anomalies []Anomaly) {
	surprisals := d.computeSurprisals(t.values)
	for _, x := range findExcursions(surprisals, minStrength) {
		e := Anomaly{Kind: Violation, Strength: x.peak, IsOngoing: x.isOpen, Abruptness: x.trimStart(surprisals, max(minStrength, minEvidence)), BaselineRange: Interval{0, d.baselineRate}, IsAboveRange: true}
		e.Onset, e.End, e.PeakTime = t.times[x.from], t.times[x.to], t.times[x.from]
		for _, s := range surprisals[x.from : x.to+1] {
			if s > 0 {
				e.Value += 1 / float64(x.to-x.from+1)
			}
		}
		anomalies = append(anomalies, e)
	}
	return anomalies
}

// FindViolationStart returns the start index of the violation at the end of scores, bridging isolated satisfied steps, or -1.
func FindViolationStart(scores []float64) int {
	const maxStepsSincePeak = 2
	surprisals := new(violationDetector).computeSurprisals(scores)
	excursions := findExcursions(surprisals, 0)
	if len(excursions) == 0 {
		return -1
	}
	x := excursions[len(excursions)-1]
	if last := len(scores) - 1; surprisals[last] <= 0 && (last-x.to > maxStepsSincePeak || x.peak < minEvidence) {
		return -1
	}
	x.trimStart(surprisals, minEvidence)
	return x.from
}

// FindViolations returns the violations of assumptions in s, evaluated without a baseline.
func FindViolations(s Span, assumptions []Assumption) []Anomaly {
	m := &Model{margins: minMargins, monitors: newMonitors(s.Steps, Options{Assumptions: assumptions})}
	for _, monitor := range m.monitors {
		monitor.detectors = []detector{&violationDetector{family: assumptionFamily, minimum: minIntermittentEvidence}}
	}
	return m.Compare(s)
}
