package skill

import (
	"cmp"
	"math"
	"slices"

	"github.com/viterin/vek"
	"gonum.org/v1/gonum/floats"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/internal/numeric"
)

type Trend string

const (
	Constant    Trend = "holds" // at or near one value
	Rising      Trend = "rises"
	Falling     Trend = "falls"
	Oscillating Trend = "swings" // changes more than in other skills, in both directions
	Stationary  Trend = "rests"  // changes much less than in other skills
)

// A DistinctiveFeature describes to a user how a skill differs from the others.
type DistinctiveFeature struct {
	Signal string  `json:"signal"`
	Trend  Trend   `json:"manner"`
	Value  float64 `json:"value,omitempty"` // of a constant continuous signal
	Label  string  `json:"label,omitempty"` // of a constant discrete signal

	contrast float64
}

// FindDistinctiveFeatures takes the occurrences of each skill, and returns each skill's features, highest contrast first.
func (lib *Library) FindDistinctiveFeatures(skills [][]motion.Frames) [][]DistinctiveFeature {
	const maxFeatures, maxSampleSteps, maxOccurrences = 3, 2048, 256
	downsampled := make([][]motion.Frames, len(skills))
	for skill, occurrences := range skills {
		for _, f := range numeric.Subsample(occurrences, maxOccurrences) {
			downsampled[skill] = append(downsampled[skill], downsample(f, lib.Signals, lib.Projection.PeriodSeconds))
		}
	}
	features := make([][]DistinctiveFeature, len(skills))
	for i, signal := range lib.Signals {
		values, changes := make([][]float64, len(skills)), make([][]float64, len(skills))
		var allValues, allChanges []float64 // with about equal weight per skill
		for skill := range skills {
			values[skill], changes[skill] = sampleSteps(downsampled[skill], i, maxSampleSteps)
			allValues, allChanges = append(allValues, numeric.Subsample(values[skill], 64)...), append(allChanges, numeric.Subsample(changes[skill], 64)...)
		}
		for skill := range skills {
			feature := describeContinuous(values[skill], changes[skill], allValues, allChanges)
			if signal.isDiscrete() {
				feature = describeDiscrete(signal, values[skill], allValues)
			}
			feature.Signal = signal.Name
			if feature.contrast > 0 {
				features[skill] = append(features[skill], feature)
			}
		}
	}
	for skill, candidates := range features {
		slices.SortStableFunc(candidates, func(a, b DistinctiveFeature) int { return cmp.Compare(b.contrast, a.contrast) })
		features[skill] = candidates[:min(maxFeatures, len(candidates))]
	}
	return features
}

// computeContrast returns how much more often predicate is true in the skill than overall, or 0 if it is not distinctive.
func computeContrast(skillValues, allValues []float64, predicate func(float64) bool) float64 {
	const minSkillFraction, maxOverallFraction = 0.75, 0.6
	inSkill := float64(floats.Count(predicate, skillValues)) / float64(max(1, len(skillValues)))
	overall := float64(floats.Count(predicate, allValues)) / float64(max(1, len(allValues)))
	if inSkill >= minSkillFraction && overall <= maxOverallFraction {
		return inSkill - overall
	}
	return 0
}

func describeDiscrete(signal Signal, values, allValues []float64) (best DistinctiveFeature) {
	for code, label := range signal.Values {
		if s := computeContrast(values, allValues, func(v float64) bool { return v == float64(code) }); s > best.contrast {
			best = DistinctiveFeature{Trend: Constant, Label: label, contrast: s}
		}
	}
	return best
}

func describeContinuous(values, changes, allValues, allChanges []float64) DistinctiveFeature {
	_, stdDev := computeMeanStdDev(allValues)
	median, medianChange := numeric.ComputeMedian(values), numeric.ComputeMedian(vek.Abs(allChanges))
	tolerance := min(stdDev/4, 2.5*numeric.EstimateStdDev(values))
	_, changeStdDev := computeMeanStdDev(allChanges)
	candidates := []DistinctiveFeature{
		{Trend: Rising, contrast: computeContrast(changes, allChanges, func(c float64) bool { return c > medianChange })},
		{Trend: Falling, contrast: computeContrast(changes, allChanges, func(c float64) bool { return c < -medianChange })},
		{Trend: Constant, Value: median, contrast: computeContrast(values, allValues, func(v float64) bool { return math.Abs(v-median) <= tolerance })},
		{Trend: Oscillating, contrast: 0.9 * computeContrast(changes, allChanges, func(c float64) bool { return math.Abs(c) > medianChange })},
		{Trend: Stationary, contrast: 0.5 * computeContrast(changes, allChanges, func(c float64) bool { return math.Abs(c) < changeStdDev/10 })},
	}
	return slices.MaxFunc(candidates, func(a, b DistinctiveFeature) int { return cmp.Compare(a.contrast, b.contrast) })
}
