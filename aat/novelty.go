package aat

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/debrief-workbench/debrief/internal/modelfile"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
)

// A noveltyDetector flags a step that is far from all training steps by Chebyshev distance, so one novel input suffices.
type noveltyDetector struct {
	Scales     modelfile.Packed[float32] `json:"scales"` // by feature; 0 if it is not compared
	IsRequired []bool                    `json:"needed"` // by feature; true if training runs always had a value
	Radius     float32                   `json:"radius"`
}

func (m *Model) fitNoveltyDetector(isRequired []bool) *noveltyDetector {
	const sampleCount, minRadius, margin = 600, 1, 1.3
	set := &m.TrainingSet
	n := &noveltyDetector{Scales: make([]float32, m.countFeatures()), IsRequired: isRequired}
	for d := range n.Scales {
		// Elapsed time counts only without a purported time: a longer task is then a new kind of run.
		if input := d / featuresPerInput; d%featuresPerInput == shortTermFeature && (input == len(m.Inputs) && m.Task.Purported == nil || input < len(m.Inputs) && !m.Checkers[m.Inputs[input].Checker].IsProgress) {
			values := set.copyColumn(d)
			low, high := slices.Min(values), slices.Max(values)
			n.Scales[d] = float32(1 / max(stat.PopStdDev(values, nil), (high-low)/4, math.Abs(high)/1e4, 1e-9))
		}
	}
	distances := parallel.Map(numeric.SubsampleIndexes(len(set.RowRuns), sampleCount), func(row int) float64 {
		_, distance, _ := n.findNearest(set, set.getRow(row), 0, 0, set.RowRuns[row])
		return float64(distance)
	})
	// The second bound keeps one outlier run from inflating the radius.
	sorted := numeric.SortFinite(distances)
	n.Radius = float32(max(minRadius, margin*min(numeric.ComputeQuantile(sorted, 0.995), 2*numeric.ComputeQuantile(sorted, 0.9))))
	return n
}

// findNearest scans set from startRow until a row is within stopDistance. It also returns the feature that differs most.
func (n *noveltyDetector) findNearest(set *TrainingSet, vector []float32, startRow int, stopDistance float32, excludedRun int32) (row int, distance float32, feature int) {
	distance = math.MaxFloat32
	for i := 0; i < len(set.RowRuns) && distance > stopDistance; i++ {
		candidate := (startRow + i) % len(set.RowRuns)
		if set.RowRuns[candidate] == excludedRun {
			continue
		}
		var maxDifference float32
		other, maxFeature := set.getRow(candidate), 0
		for d := shortTermFeature; d < len(vector) && maxDifference < distance; d += featuresPerInput {
			if difference := n.Scales[d] * float32(math.Abs(float64(vector[d]-other[d]))); difference > maxDifference {
				maxDifference, maxFeature = difference, d
			}
		}
		if maxDifference < distance {
			row, distance, feature = candidate, maxDifference, maxFeature
		}
	}
	return row, distance, feature
}
