package attribution

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/debrief-workbench/debrief/activity/internal/check"
	"github.com/debrief-workbench/debrief/internal/numeric"
)

// maxMagnitude bounds all values, so that their squares are finite.
const maxMagnitude = 1e100

// A Range summarizes a feature or a scale over the rated paths.
type Range struct {
	Name   string  `json:"name"`
	Mean   float64 `json:"mean"`
	StdDev float64 `json:"deviation"`
	Min    float64 `json:"low"`
	Max    float64 `json:"high"`
}

func newRange(name string, values []float64) Range {
	r, sorted := Range{Name: name}, numeric.SortFinite(values)
	if len(sorted) > 0 {
		r.Mean, r.Min, r.Max = sorted[0], sorted[0], sorted[len(sorted)-1]
	}
	if r.Min < r.Max {
		r.Mean, r.StdDev = stat.PopMeanStdDev(sorted, nil)
	}
	return r
}

// Standardize returns the z-score of value, or 0 if it is NaN.
func (r Range) Standardize(value float64) float64 {
	if r.StdDev == 0 || math.IsNaN(value) {
		return 0
	}
	return (value - r.Mean) / r.StdDev
}

// IsOutside reports whether value is outside the range by more than a tenth of its width.
func (r Range) IsOutside(value float64) bool {
	margin := (r.Max - r.Min) / 10
	return value < r.Min-margin || value > r.Max+margin
}

// A Model predicts the distribution of ratings from a path's features. It is safe for concurrent use.
type Model struct {
	// IsSimulated means that no person gave the ratings. Every output of the model must state that.
	IsSimulated bool    `json:"simulated"`
	Features    []Range `json:"features"`
	Scales      []Range `json:"scales"`
	// Factors is nil if the scales are the survey's items.
	Factors    *Factors   `json:"factors,omitempty"`
	Evaluation Evaluation `json:"study"`

	ComponentCount int         `json:"components"`
	Members        [][]float64 `json:"members"` // each network's weights
}

func (m *Model) getShape() networkShape {
	return networkShape{len(m.Features), len(m.Scales), m.ComponentCount}
}

// FindScale returns the index of the scale called name, or of the primary factor of the item called name, or -1.
func (m *Model) FindScale(name string) int {
	scale := slices.IndexFunc(m.Scales, func(r Range) bool { return IsSameName(r.Name, name) })
	for i := 0; scale < 0 && m.Factors != nil && i < len(m.Factors.Items); i++ {
		if factor, loading := m.Factors.Items[i].FindPrimaryFactor(); IsSameName(m.Factors.Items[i].Name, name) && loading > 0.4 && factor < len(m.Scales) {
			scale = factor
		}
	}
	return scale
}

func (m *Model) Validate() error {
	const maxStandardized = 1e6
	err := cmp.Or(check.Positive("the length of features", len(m.Features)), check.Range("the length of scales", 1, maxScales, len(m.Scales)),
		check.Length("study.scales", len(m.Scales), m.Evaluation.ScaleGains), check.Range("components", 1, maxComponents, m.ComponentCount),
		check.Range("the length of members", 1, maxMembers, len(m.Members)), check.Length("a row of members", m.getShape().countWeights(), m.Members...),
		check.Range("a weight in members", -maxStandardized, maxStandardized, slices.Concat(m.Members...)...))
	for _, r := range slices.Concat(m.Features, m.Scales) {
		err = cmp.Or(err, check.Range("the deviation of "+r.Name, 0, maxMagnitude, r.StdDev), check.Range("the high of "+r.Name, r.Min, maxMagnitude, r.Max),
			check.Range("the low or mean of "+r.Name, -maxMagnitude, maxMagnitude, r.Min, r.Mean),
			check.Range("the z-score of the low or high of "+r.Name, -maxStandardized, maxStandardized, r.Standardize(r.Min), r.Standardize(r.Max)))
	}
	for _, r := range m.Scales {
		err = cmp.Or(err, check.Range("the deviation of "+r.Name, 1/maxMagnitude, maxMagnitude, r.StdDev))
	}
	return err
}

// standardize clamps each feature to its training range, since the networks cannot extrapolate, and converts it to a z-score.
func (m *Model) standardize(out, features []float64) []float64 {
	out = out[:0]
	for i, r := range m.Features {
		out = append(out, r.Standardize(min(max(features[i], r.Min), r.Max)))
	}
	return out
}

// predictMarginal returns the ensemble's distribution on one scale, in that scale's units. It reuses the memory of out.
func (m *Model) predictMarginal(out Mixture, e *evaluator, input []float64, scale int) Mixture {
	out = out[:0]
	for _, weights := range m.Members {
		out = e.appendMarginal(out, weights, input, scale)
	}
	r := m.Scales[scale]
	for i, c := range out {
		out[i] = Component{c.Weight / float64(len(m.Members)), r.Mean + r.StdDev*c.Mean, r.StdDev * c.StdDev}
	}
	return out
}

// Predict returns the distribution of ratings on each scale. features must be in the order of m.Features.
func (m *Model) Predict(features []float64) []Mixture {
	e, input, mixtures := newEvaluator(m.getShape()), m.standardize(nil, features), make([]Mixture, len(m.Scales))
	for scale := range mixtures {
		mixtures[scale] = m.predictMarginal(nil, e, input, scale)
	}
	return mixtures
}

// ComputeShapleyValues returns, by scale and feature, each feature's effect on the mean rating relative to a path with average
// features. It uses a fixed sample of permutations and their reverses, and the effects sum exactly to the difference.
func (m *Model) ComputeShapleyValues(features []float64) [][]float64 {
	const permutationCount = 12
	e, standardized, random := newEvaluator(m.getShape()), m.standardize(nil, features), rand.New(rand.NewPCG(1, 1))
	effects := slices.Collect(slices.Chunk(make([]float64, len(m.Scales)*len(standardized)), len(standardized)))
	var permutation []int
	for round := range permutationCount {
		slices.Reverse(permutation)
		if round%2 == 0 {
			permutation = random.Perm(len(standardized))
		}
		input := make([]float64, len(standardized))
		before := m.predictMeans(e, input)
		for _, feature := range permutation {
			input[feature] = standardized[feature]
			after := m.predictMeans(e, input)
			for scale, r := range m.Scales {
				effects[scale][feature] += (after[scale] - before[scale]) * r.StdDev / permutationCount
			}
			before = after
		}
	}
	return effects
}

func (m *Model) predictMeans(e *evaluator, input []float64) (means [maxScales]float64) {
	for _, weights := range m.Members {
		e.computeHidden(weights, input)
		var sums [maxScales]float64
		total := 0.0
		for offset := 0; offset < len(e.out); offset += e.countComponentOutputs() {
			weight := computeClampedExp(e.computeOutput(weights, offset))
			total += weight
			for scale := range m.Scales {
				sums[scale] += weight * e.computeOutput(weights, offset+1+scale)
			}
		}
		for scale := range m.Scales {
			means[scale] += sums[scale] / total / float64(len(m.Members))
		}
	}
	return means
}
