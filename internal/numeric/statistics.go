// Package numeric provides the statistics and numerical routines that several models use.
package numeric

import (
	"math"
	"slices"
	"sort"

	"github.com/debrief-workbench/debrief/internal/order"
)

// IsFinite reports whether v is neither NaN nor infinite.
func IsFinite(v float64) bool { return v-v == 0 }

// SortFinite returns a sorted copy of the finite values.
func SortFinite(values []float64) []float64 {
	sorted := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !IsFinite(v) })
	order.Sort(sorted)
	return sorted
}

// ComputeQuantile returns the p-quantile of sorted by linear interpolation, for p in [0, 1]. It is NaN if sorted is empty.
func ComputeQuantile(sorted []float64, p float64) float64 {
	if len(sorted) == 0 {
		return math.NaN()
	}
	position := p * float64(len(sorted)-1)
	lowerIndex := int(position)
	return sorted[lowerIndex] + (position-float64(lowerIndex))*(sorted[min(lowerIndex+1, len(sorted)-1)]-sorted[lowerIndex])
}

// InvertQuantile returns the p for which ComputeQuantile gives v. Tied values get their middle rank.
func InvertQuantile(sorted []float64, v float64) float64 {
	first, end := sort.SearchFloat64s(sorted, v), sort.Search(len(sorted), func(i int) bool { return sorted[i] > v })
	switch lastIndex := float64(len(sorted) - 1); {
	case end == 0:
		return 0
	case first == len(sorted):
		return 1
	case first < end:
		return (float64(first+end-1) + 1e-9) / (2*lastIndex + 2e-9)
	default:
		return (float64(first-1) + (v-sorted[first-1])/(sorted[first]-sorted[first-1])) / lastIndex
	}
}

// ComputeMedian returns the median of the finite values.
func ComputeMedian(values []float64) float64 { return ComputeQuantile(SortFinite(values), 0.5) }

// EstimateStdDev estimates the standard deviation from the median absolute deviation, which is robust to outliers.
func EstimateStdDev(values []float64) float64 {
	median, deviations := ComputeMedian(values), make([]float64, len(values))
	for i, v := range values {
		deviations[i] = math.Abs(v - median)
	}
	return 1.4826 * ComputeMedian(deviations)
}

// ComputeAUC returns P(positive > negative) over all pairs, with ties counting half. It is NaN if either slice is empty.
func ComputeAUC(positives, negatives []float64) float64 {
	sorted, wins := SortFinite(negatives), 0.0
	for _, v := range positives {
		wins += float64(sort.SearchFloat64s(sorted, v)+sort.SearchFloat64s(sorted, math.Nextafter(v, math.Inf(1)))) / 2
	}
	return wins / float64(len(positives)*len(negatives))
}

// A Proportion is the number of runs or steps that have a property, out of the Total examined.
type Proportion struct {
	Count int `json:"with"`
	Total int `json:"of"`
}

// ComputeRatio returns Count / Total, or 0 if both are 0.
func (p Proportion) ComputeRatio() float64 { return float64(p.Count) / float64(max(1, p.Total)) }

// Add increments Total, and Count too if isMatch is true.
func (p *Proportion) Add(isMatch bool) {
	p.Total++
	if isMatch {
		p.Count++
	}
}
