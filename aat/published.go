package aat

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/debrief-workbench/debrief/aat/internal/neighbors"
)

// PublishedOptions select the predictor of Cao et al. (2023): raw checker values, every step of every run, and no calibration.
type PublishedOptions struct {
	NeighborCount       int     `json:"neighbours"`
	Smoothing           float64 `json:"smoothing"`         // λ of Eq. 2
	UsesInverseDistance bool    `json:"inverse,omitempty"` // weights by Eq. 15, not by Eq. 14 with Alpha and Beta
	Alpha               float64 `json:"alpha"`
	Beta                float64 `json:"beta"`
}

// NewPublishedOptions returns the settings of the paper's navigation study.
func NewPublishedOptions() PublishedOptions {
	return PublishedOptions{NeighborCount: 15, Smoothing: 0.3, Alpha: 5, Beta: 0.5}
}

const maxNeighborCount = 10_000

func (p *PublishedOptions) Validate() error {
	switch {
	case p.NeighborCount < 1 || p.NeighborCount > maxNeighborCount:
		return fmt.Errorf("neighbours is %d, expected 1 to %d", p.NeighborCount, maxNeighborCount)
	case !(p.Smoothing >= 0 && p.Smoothing <= 1):
		return fmt.Errorf("smoothing is %v, expected 0 to 1", p.Smoothing)
	case !(p.Alpha >= 0 && p.Beta > 0 && p.Alpha+p.Beta < 1e15):
		return fmt.Errorf("alpha is %v and beta is %v, expected alpha >= 0, beta > 0 and a sum below 1e15", p.Alpha, p.Beta)
	}
	return nil
}

// fitAsPublished stores the scaling coefficient of every step (Eq. 7). As in the paper, a run stopped at its time limit counts as
// finished then. A run that failed earlier gets failureSeconds, or it would count as fast.
func (m *Model) fitAsPublished(samples []sampleTimes, seed uint64) error {
	m.TimeModel = &regressor{K: m.Published.NeighborCount}
	m.TimeModel.Weights = mapSlice(m.Inputs, func(input Input) float32 { return float32(m.Checkers[input.Checker].Weight) })
	failureSeconds := slices.MaxFunc(m.Runs, func(a, b Outcome) int { return cmp.Compare(a.Seconds, b.Seconds) }).Seconds
	if failureSeconds <= m.Task.LimitSeconds {
		failureSeconds = 2 * m.Task.LimitSeconds
	}
	// Shuffle the rows, since ties between equal vectors go to the earliest.
	for _, row := range rand.New(rand.NewPCG(seed, 0)).Perm(len(samples)) {
		if s := samples[row]; s.purported > 1e-9 {
			run := m.Runs[m.TrainingSet.RowRuns[row]]
			if m.isTaskFailure(run) {
				run.Seconds = failureSeconds
			}
			m.TimeModel.addRow(row, (run.Seconds-s.elapsed)/s.purported)
		}
	}
	if m.TimeModel.Rows == nil {
		return errors.New("the purported time is zero at every step; set task.purported to the planned remaining seconds")
	}
	return nil
}

// forecastAsPublished implements Eq. 8 to 15.
func (t *Tracker) forecastAsPublished(f *Forecast) {
	p := t.Published
	hits := t.TimeModel.search(&t.TrainingSet, neighbors.Query{Vector: t.vector, K: p.NeighborCount}, false)
	votes, totalWeight := make([]weightedValue, len(hits)), 0.0
	for i, hit := range hits {
		votes[i].value = t.purported * float64(t.TimeModel.Targets[hit.Row]) // Eq. 10, minus the elapsed time
		switch distance := float64(hit.Distance); {
		case !p.UsesInverseDistance:
			votes[i].weight = max(0, p.Alpha-distance) + p.Beta // Eq. 14
		case hits[0].Distance > 0:
			votes[i].weight = 1 / distance // Eq. 15
		case distance == 0:
			votes[i].weight = 1
		}
		totalWeight += votes[i].weight
	}
	for i := range votes {
		votes[i].weight /= totalWeight // Eq. 9
		if t.Task.LimitSeconds == 0 || t.elapsed+votes[i].value <= t.Task.LimitSeconds {
			f.Success = min(1, f.Success+votes[i].weight) // Eq. 12
		}
	}
	quantiles := computeWeightedQuantiles(votes, lowQuantile, 0.5, highQuantile)
	f.Low, f.Median, f.High = quantiles[0], quantiles[1], quantiles[2]
}
