package aat

import (
	"cmp"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/order"
)

const quantileCount = 81 // evenly spaced quantiles represent a distribution

// A calibration holds the distribution of a regressor's held-out residuals on a grid of prediction and completed fraction.
type calibration struct {
	Predictions []float64   `json:"predictions"`
	Completions []float64   `json:"stages"`
	Quantiles   [][]float64 `json:"quantiles"` // by cell, in completion-major order
}

// A residual is the error of one held-out prediction.
type residual struct {
	prediction, completion float64
	value                  float64
	isCensored             bool // the run did not finish: value is a lower bound, and imputed an estimate
	imputed                float64
}

func calibrate(residuals []residual, runCount int) *calibration {
	chooseKnots := func(maxCount int, exponent float64, getKey func(residual) float64) (knots []float64) {
		values := mapSlice(residuals, getKey)
		slices.Sort(values)
		n := max(1, min(maxCount, runCount/12))
		for i := range n {
			knots = append(knots, numeric.ComputeQuantile(values, 0.02+0.93*math.Pow(float64(i)/float64(max(1, n-1)), exponent)))
		}
		return slices.Compact(knots)
	}
	// Errors shrink fastest at the start of a run, so the completion knots are densest there.
	c := &calibration{Predictions: chooseKnots(6, 1, func(r residual) float64 { return r.prediction }), Completions: chooseKnots(6, 2, func(r residual) float64 { return r.completion })}
	slices.SortStableFunc(residuals, func(a, b residual) int { return cmp.Compare(a.value, b.value) })
	const priorWeight = 5 // every cell has this total weight on all residuals, which is the distribution of an empty cell
	prior := slices.Repeat([]float64{priorWeight / float64(len(residuals))}, len(residuals))
	weights := mapSlice(numeric.MakeIndexes(len(c.Predictions)*len(c.Completions)), func(int) []float64 { return slices.Clone(prior) })
	for i, r := range residuals {
		c.visitCells(r.prediction, r.completion, func(cell int, weight float64) { weights[cell][i] += weight })
	}
	// A new run falls outside the range of n other runs with probability 2/(n+1).
	inflation := 1 + 2/float64(runCount)
	for _, w := range weights {
		quantiles := estimateKaplanMeier(residuals, w)
		median := quantiles[quantileCount/2]
		c.Quantiles = append(c.Quantiles, mapSlice(quantiles, func(q float64) float64 { return float64(float32(median + inflation*(q-median))) }))
	}
	return c
}

// visitCells calls visit with the bilinear interpolation weight of up to four cells around a point.
func (c *calibration) visitCells(prediction, completion float64, visit func(cell int, weight float64)) {
	locate := func(knots []float64, v float64) (index int, fraction float64) {
		position := numeric.InvertQuantile(knots, v) * float64(len(knots)-1)
		return int(position), position - float64(int(position))
	}
	p, predictionFraction := locate(c.Predictions, prediction)
	s, completionFraction := locate(c.Completions, completion)
	for i, completionWeight := range [2]float64{1 - completionFraction, completionFraction} {
		for j, predictionWeight := range [2]float64{1 - predictionFraction, predictionFraction} {
			if completionWeight*predictionWeight > 0 {
				visit((s+i)*len(c.Predictions)+p+j, completionWeight*predictionWeight)
			}
		}
	}
}

// estimateKaplanMeier returns the quantiles of sorted, weighted residuals (Kaplan and Meier 1958): a censored residual passes its
// weight to the larger ones. Beyond the last uncensored residual, the imputed values take the weight.
func estimateKaplanMeier(residuals []residual, weights []float64) []float64 {
	var values []weightedValue
	atRisk, survival, lastUncensored := 0.0, 1.0, -1
	for i, w := range weights {
		atRisk += w
		if !residuals[i].isCensored && w >= 0.1 {
			lastUncensored = i
		}
	}
	for i, r := range residuals {
		if !r.isCensored || i > lastUncensored {
			mass := survival * weights[i] / max(atRisk, weights[i])
			values, survival = append(values, weightedValue{max(r.value, r.imputed), mass}), survival-mass
		}
		atRisk -= weights[i]
	}
	const tail = 0.002 // the mass beyond it comes only from priorWeight
	probabilities := mapSlice(numeric.MakeIndexes(quantileCount), func(i int) float64 { return min(max(float64(i)/(quantileCount-1), tail), 1-tail) })
	return computeWeightedQuantiles(values, probabilities...)
}

type weightedValue struct{ value, weight float64 }

// computeWeightedQuantiles sorts values, whose weights must sum to 1. probabilities must be ascending.
func computeWeightedQuantiles(values []weightedValue, probabilities ...float64) (quantiles []float64) {
	order.SortBy(values, func(w weightedValue) float64 { return w.value })
	i, cumulativeWeight := 0, values[0].weight
	for _, probability := range probabilities {
		for ; cumulativeWeight < probability && i+1 < len(values); cumulativeWeight += values[i].weight {
			i++
		}
		quantiles = append(quantiles, values[i].value)
	}
	return quantiles
}

// predictQuantiles returns the distribution of the true value, given prediction.
func (c *calibration) predictQuantiles(prediction, completion float64) (quantiles [quantileCount]float64) {
	for i := range quantiles {
		quantiles[i] = prediction
	}
	c.visitCells(prediction, completion, func(cell int, weight float64) {
		for i, q := range c.Quantiles[cell] {
			quantiles[i] += weight * q
		}
	})
	return quantiles
}

func (c *calibration) isValid() bool {
	return len(c.Quantiles) > 0 && len(c.Quantiles) == len(c.Predictions)*len(c.Completions) && slices.IsSorted(c.Predictions) && slices.IsSorted(c.Completions) &&
		!slices.ContainsFunc(c.Quantiles, func(q []float64) bool { return len(q) != quantileCount || !slices.IsSorted(q) })
}
