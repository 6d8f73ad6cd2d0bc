package activity

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
)

// An ensemble combines the mixtures' likelihoods and the linear classifier's scores into each class's log-odds.
type ensemble struct {
	PrefixFractions []float64        `json:"stages"` // the clip fractions that it was trained on
	Cells           []cell           `json:"cells"`
	Linear          linearClassifier `json:"linear"`
	Weights         ensembleWeights  `json:"trust"`
	// A clip is novel if its likelihood is below its class's MinLikelihoods entry, or every linear score is below MinLinearScore.
	MinLikelihoods []float64 `json:"floors"`
	MinLinearScore float64   `json:"linear_floor"`
	// Accuracy is cross-validated.
	Accuracy float64 `json:"accuracy"`
}

type ensembleWeights struct {
	Linear   float64 `json:"linear"`
	Mixtures float64 `json:"mixtures"`
}

// heldOutScores are the cross-validated scores of both classifiers, by example and then class.
type heldOutScores struct {
	linear, mixtures [][]float64 // the rows of mixtures are nil when only the linear classifier is evaluated
	classOf          []int
}

// fitEnsemble fits both classifiers to set. If cells have no weights yet, the forest selects and weights them.
func (l *layout) fitEnsemble(ctx context.Context, set *exampleSet, cells []cell, penalty float64, seed uint64, onCellDone func()) (*ensemble, error) {
	e := &ensemble{PrefixFractions: set.prefixFractions, Cells: cells}
	heldOut := l.fitCells(ctx, cells, set, seed, onCellDone)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if cells[0].Weight == 0 {
		selected, weights := selectTopCells(computeImportances(ctx, heldOut, set.classOf, set.classCount, seed))
		e.Cells = selectIndexes(cells, selected)
		for i := range e.Cells {
			e.Cells[i].Weight = weights[i]
		}
		for i := range heldOut {
			heldOut[i] = selectIndexes(heldOut[i], selected)
		}
	}
	r := l.newRegression(set)
	heldOutResults, err := r.crossValidate(penalty)
	if err != nil {
		return nil, err
	}
	for i, likelihoods := range heldOut {
		subclassScores := make([]float64, set.subclassCount)
		for cellIndex, scores := range likelihoods {
			e.Cells[cellIndex].addWeightedScores(subclassScores, scores)
		}
		heldOutResults.mixtures[i], _ = e.selectBestPrefixes(subclassScores)
	}
	e.Weights, _ = heldOutResults.calibrate()
	e.MinLikelihoods, e.MinLinearScore = heldOutResults.computeMinLikelihoods(set.classCount), heldOutResults.computeMinLinearScore()
	e.Accuracy = heldOutResults.computeAccuracy(e.Weights)
	e.Linear, err = r.fit(penalty)
	return e, err
}

func (e *ensemble) selectBestPrefixes(subclassScores []float64) (scores []float64, prefixIndexes []int) {
	for classScores := range slices.Chunk(subclassScores, len(e.PrefixFractions)) {
		best := floats.MaxIdx(classScores)
		scores, prefixIndexes = append(scores, classScores[best]), append(prefixIndexes, best)
	}
	return scores, prefixIndexes
}

func (w ensembleWeights) combine(out, linear, mixtures []float64) []float64 {
	for class := range linear {
		out[class] = w.Linear * linear[class]
		if mixtures != nil {
			out[class] += w.Mixtures * mixtures[class]
		}
	}
	return out
}

// computeLoss returns the mean cross-entropy, with targets smoothed (Platt 1999) so that a small sample cannot give certainty.
func (s heldOutScores) computeLoss(w ensembleWeights) float64 {
	classCount := len(s.linear[0])
	smoothing, total, logits := 1/float64(len(s.classOf)+2), 0.0, make([]float64, classCount)
	for i, class := range s.classOf {
		w.combine(logits, s.linear[i], s.mixtures[i])
		total += floats.LogSumExp(logits) - (1-smoothing)*logits[class] - smoothing*(floats.Sum(logits)-logits[class])/float64(classCount-1)
	}
	return total / float64(len(s.classOf))
}

// calibrate minimizes the loss by pattern search. Held-out runs are often of people who are also in other folds, which favors the
// linear classifier, so the ratio of the weights is regularized toward priorRatio.
func (s heldOutScores) calibrate() (best ensembleWeights, minLoss float64) {
	const priorRatio, priorStrength = 0.18, 0.03
	objective := func(w ensembleWeights) float64 {
		return s.computeLoss(w) + priorStrength*math.Pow(math.Log(w.Mixtures/w.Linear/priorRatio), 2)
	}
	best = ensembleWeights{8, 8 * priorRatio}
	minLoss = objective(best)
	for step := 1.0; step > 0.03; step /= 2 {
		for attempt, hasImproved := 0, true; hasImproved && attempt < 8; attempt++ {
			hasImproved = false
			for _, direction := range [][2]float64{{1, 1}, {-1, -1}, {0, 1}, {0, -1}} {
				next := ensembleWeights{best.Linear * math.Exp(step*direction[0]), best.Mixtures * math.Exp(step*direction[1])}
				if loss := objective(next); loss < minLoss-1e-6 {
					best, minLoss, hasImproved = next, loss, true
				}
			}
		}
	}
	return best, minLoss
}

func (s heldOutScores) computeAccuracy(w ensembleWeights) float64 {
	correctCount, logits := 0, make([]float64, len(s.linear[0]))
	for i, class := range s.classOf {
		correctCount += boolToInt(floats.MaxIdx(w.combine(logits, s.linear[i], s.mixtures[i])) == class)
	}
	return float64(correctCount) / float64(len(s.classOf))
}

// computeMinLikelihoods returns each class's median likelihood, less the 0.99 quantile of all examples' deficits from their median.
func (s heldOutScores) computeMinLikelihoods(classCount int) []float64 {
	byClass := make([][]float64, classCount)
	for i, class := range s.classOf {
		byClass[class] = append(byClass[class], s.mixtures[i][class])
	}
	thresholds := make([]float64, classCount)
	var deficits []float64
	for class, scores := range byClass {
		thresholds[class] = numeric.ComputeMedian(scores)
		for _, score := range scores {
			deficits = append(deficits, thresholds[class]-score)
		}
	}
	floats.AddConst(-max(1.5, numeric.ComputeQuantile(numeric.SortFinite(deficits), 0.99)), thresholds)
	return thresholds
}

// computeMinLinearScore returns the 0.03 quantile of the examples' best scores, and at most half of a perfect score.
func (s heldOutScores) computeMinLinearScore() float64 {
	maxScores := parallel.Map(s.linear, floats.Max)
	return min(numeric.ComputeQuantile(numeric.SortFinite(maxScores), 0.03), (1-1/float64(len(s.linear[0])))/2)
}
