package diagnosis

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/aat/baseline"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/runlog"
)

// diagnoseWithDetector diagnoses the first of two constant runs, with detect as an extra row of detectors.
func diagnoseWithDetector(t *testing.T, otherResult aat.Result, detect func(context.Context, Input) ([]baseline.Anomaly, error)) ([]Diagnosis, error) {
	defer func(original []Detector) { detectors = original }(detectors)
	detectors = append(slices.Clone(detectors), Detector{"extra", detect})
	stream := &runlog.Stream{Name: "table", IsTable: true, RunBounds: []int{0, 2, 4}, Times: []int64{0, 1e9, 0, 1e9}}
	log := &runlog.Log{Streams: []*runlog.Stream{stream}, Runs: []runlog.Run{{End: 1e9}, {End: 1e9}}}
	analyzer := Analyzer{Scope: &expr.Scope{Steps: runlog.NewSteps(log, stream)}, Outcomes: []aat.Outcome{{Result: aat.Failed}, {Result: otherResult}}}
	return analyzer.Diagnose(t.Context(), []int{0})
}

func TestDetectorRowProducesFinding(t *testing.T) {
	for _, otherResult := range []aat.Result{aat.Succeeded, aat.Failed} {
		diagnoses, err := diagnoseWithDetector(t, otherResult, func(_ context.Context, input Input) ([]baseline.Anomaly, error) {
			if expected, actual := otherResult == aat.Succeeded, input.Baseline != nil; actual != expected {
				t.Errorf("has a baseline: expected %v, actual %v", expected, actual)
			}
			return []baseline.Anomaly{{Kind: "extra", Subject: "planted", Strength: 5}}, nil
		})
		if err != nil || len(diagnoses[0].Findings) != 1 || diagnoses[0].Findings[0].Signals[0] != "planted" {
			t.Errorf("expected the planted finding, actual %+v and error %v", diagnoses, err)
		}
	}
}

func TestDetectorErrorNamesDetector(t *testing.T) {
	_, err := diagnoseWithDetector(t, aat.Succeeded, func(context.Context, Input) ([]baseline.Anomaly, error) { return nil, errors.ErrUnsupported })
	if expected := "extra detector: unsupported operation"; !errors.Is(err, errors.ErrUnsupported) || err.Error() != expected {
		t.Errorf("expected %q, actual %v", expected, err)
	}
}
