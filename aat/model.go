package aat

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/internal/modelfile"
	"github.com/debrief-workbench/debrief/internal/numeric"
)

// A Model forecasts a run's outcome from past runs. It can be serialized as JSON, and is safe for concurrent use.
type Model struct {
	Task      Task              `json:"task"`
	Checkers  []Checker         `json:"checkers"`
	Inputs    []Input           `json:"readings"`
	Published *PublishedOptions `json:"paper,omitempty"`
	OmitsTime bool              `json:"timeless,omitempty"` // no elapsed or purported time in the features: they reveal progress

	Runs                []Outcome `json:"runs"`                      // the training runs
	MedianSeconds       float64   `json:"usual"`                     // over the finished runs
	IsUnfinishedFailure bool      `json:"early_ends_fail,omitempty"` // Unfinished runs are failures, not censored

	TrainingSet  TrainingSet      `json:"past"`
	TimeModel    *regressor       `json:"time"`             // predicts the ratio of actual to purported remaining time
	Calibration  *calibration     `json:"errors,omitempty"` // the held-out errors of TimeModel
	FailureModel *regressor       `json:"mishap,omitempty"` // predicts failures other than exceeding the limit
	Novelty      *noveltyDetector `json:"novelty,omitempty"`
}

// A TrainingSet holds feature vectors from past runs.
type TrainingSet struct {
	Vectors modelfile.Packed[float32] `json:"vectors"` // row-major
	RowRuns modelfile.Packed[int32]   `json:"owners"`  // indexes into Model.Runs
	Medians modelfile.Packed[float32] `json:"typical"` // by feature; replace missing values
}

func (s *TrainingSet) getRow(i int) []float32 { return s.Vectors[i*len(s.Medians):][:len(s.Medians)] }

func (s *TrainingSet) copyColumn(feature int) []float64 {
	values := make([]float64, len(s.RowRuns))
	for i := range values {
		values[i] = float64(s.Vectors[i*len(s.Medians)+feature])
	}
	return values
}

func (s *TrainingSet) imputeMissing(vector []float32) {
	for d, v := range vector {
		if v != v {
			vector[d] = s.Medians[d]
		}
	}
}

// computeTimeOffset returns the seconds added to both times in Eq. 7's ratio, which keep its logarithm finite at a run's end.
func (m *Model) computeTimeOffset() float64 {
	if m.Task.Purported == nil {
		return m.MedianSeconds / 2
	}
	return m.MedianSeconds / 20
}

func (m *Model) computeLogScaling(remaining, purported float64) float64 {
	return math.Log((remaining + m.computeTimeOffset()) / (purported + m.computeTimeOffset()))
}

func (m *Model) computeRemainingSeconds(logScaling, purported float64) float64 {
	return max(0, math.Exp(logScaling)*(purported+m.computeTimeOffset())-m.computeTimeOffset())
}

// HasOutcomes reports whether any training run has a known result.
func (m *Model) HasOutcomes() bool {
	return slices.ContainsFunc(m.Runs, func(o Outcome) bool { return o.Result != Unknown })
}

// DescribeMethod returns the name of the time model's method, and the neighbor count if it uses neighbors.
func (m *Model) DescribeMethod() (name string, neighborCount int) {
	if m.TimeModel.Forest != nil {
		return "forest", 0
	}
	return "neighbours", m.TimeModel.K
}

// Validate checks a model that was read from a file.
func (m *Model) Validate() error {
	if m == nil || m.TimeModel == nil || m.Published == nil && (m.Calibration == nil || m.Novelty == nil) {
		return errors.New(`model field missing: expected "time", and either "paper" or both "errors" and "novelty"`)
	}
	width, set := m.countFeatures(), &m.TrainingSet
	switch {
	case !(m.MedianSeconds > 0):
		return fmt.Errorf(`"usual" is %v, expected a positive duration`, m.MedianSeconds)
	case slices.ContainsFunc(m.Inputs, func(input Input) bool { return input.Checker < 0 || input.Checker >= len(m.Checkers) }):
		return fmt.Errorf(`"readings" has a checker index outside [0, %d)`, len(m.Checkers))
	case len(set.Medians) != width || len(set.Vectors) != width*len(set.RowRuns) || !areFinite(set.Vectors, set.Medians):
		return fmt.Errorf(`"past" has %d medians and %d values, expected %d and %d, all finite`, len(set.Medians), len(set.Vectors), width, width*len(set.RowRuns))
	case !areValidIndexes(set.RowRuns, len(m.Runs)):
		return fmt.Errorf(`"owners" is empty or has a run index outside [0, %d)`, len(m.Runs))
	}
	err := errors.Join(validateCheckers(m.Checkers), m.TimeModel.validate(set), m.FailureModel.validate(set))
	if m.Published != nil {
		return errors.Join(err, m.Published.Validate())
	} else if len(m.Novelty.Scales) != width || len(m.Novelty.IsRequired) != width {
		return fmt.Errorf(`"novelty" has %d scales and %d flags, expected %d of each`, len(m.Novelty.Scales), len(m.Novelty.IsRequired), width)
	} else if !m.Calibration.isValid() {
		return fmt.Errorf(`"errors" is invalid: expected a sorted grid with %d sorted quantiles per cell`, quantileCount)
	}
	return err
}

func areValidIndexes(indexes []int32, count int) bool {
	return len(indexes) > 0 && slices.Min(indexes) >= 0 && int(slices.Max(indexes)) < count
}

func areFinite(lists ...[]float32) bool {
	return !slices.ContainsFunc(slices.Concat(lists...), func(v float32) bool { return !numeric.IsFinite(float64(v)) })
}

func mapSlice[In, Out any](items []In, convert func(In) Out) []Out {
	results := make([]Out, len(items))
	for i, item := range items {
		results[i] = convert(item)
	}
	return results
}

func convertToIndicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
