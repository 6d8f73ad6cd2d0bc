package diagnosis

import (
	"context"
	"fmt"
	"slices"

	"github.com/debrief-workbench/debrief/aat/baseline"
)

// A Detector is one test for anomalies. Detect is called concurrently for different runs.
type Detector struct {
	Name   string
	Detect func(context.Context, Input) ([]baseline.Anomaly, error)
}

type Input struct {
	Run            baseline.Span
	Baseline       *baseline.Model    // nil if Run is compared with its own earlier part
	PriorAnomalies []baseline.Anomaly // the results of the preceding detectors; read-only
	*analysis
}

// detectors run in this order. To add one, write its function in a new file and add a row.
var detectors = []Detector{
	{"baseline", detectDeviations},
	{"impact", detectImpact},
}

// runDetectors returns the anomalies of all detectors in run. model may be nil.
func (a *analysis) runDetectors(run baseline.Span, model *baseline.Model) ([]baseline.Anomaly, error) {
	input := Input{Run: run, Baseline: model, analysis: a}
	for _, detector := range detectors {
		anomalies, err := detector.Detect(a.ctx, input)
		if err != nil {
			return nil, fmt.Errorf("%s detector: %w", detector.Name, err)
		}
		input.PriorAnomalies = append(input.PriorAnomalies, anomalies...)
	}
	return input.PriorAnomalies, nil
}

// detectDeviations compares the run with the baseline or, without one, with its own earlier part.
func detectDeviations(_ context.Context, input Input) ([]baseline.Anomaly, error) {
	if input.Baseline == nil {
		return input.findUncommandedChanges(input.Run)
	}
	anomalies := input.Baseline.Compare(input.Run)
	if input.basis == Peers { // peers are selected as inliers, so their thresholds are too low
		anomalies = slices.DeleteFunc(anomalies, func(e baseline.Anomaly) bool { return e.Strength < 2 })
	}
	return anomalies, nil
}
