package aat

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/debrief-workbench/debrief/aat/internal/forest"
	"github.com/debrief-workbench/debrief/aat/internal/neighbors"
	"github.com/debrief-workbench/debrief/internal/modelfile"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
)

// A regressor predicts from the nearest vector of each of K runs or from a forest, whichever has the lower held-out error.
type regressor struct {
	Rows    modelfile.Packed[int32]   `json:"rows"` // indexes into the training set
	Targets modelfile.Packed[float32] `json:"targets"`
	Weights modelfile.Packed[float32] `json:"weights"`        // of the features, in Eq. 8
	Ridge   modelfile.Packed[float32] `json:"line,omitempty"` // computes the forest's last feature
	K       int                       `json:"k"`
	Forest  forest.Forest             `json:"forest,omitempty"`
	Offset  float64                   `json:"offset,omitempty"` // with Slope, maps a failure prediction to a probability
	Slope   float64                   `json:"slope,omitempty"`

	indexOnce sync.Once
	index     *neighbors.Index
	rowRuns   []int32
}

const noRun = -1 // as an excluded run, excludes nothing

func (r *regressor) addRow(row int, target float64) {
	r.Rows, r.Targets = append(r.Rows, int32(row)), append(r.Targets, float32(target))
}

func (r *regressor) collectVectors(set *TrainingSet) (vectors []float32, rowRuns []int32) {
	for _, row := range r.Rows {
		vectors, rowRuns = append(vectors, set.getRow(int(row))...), append(rowRuns, set.RowRuns[row])
	}
	return vectors, rowRuns
}

func (r *regressor) search(set *TrainingSet, q neighbors.Query, onePerRun bool) []neighbors.Hit {
	r.indexOnce.Do(func() {
		var vectors []float32
		vectors, r.rowRuns = r.collectVectors(set)
		r.index = neighbors.New(vectors, len(r.Rows), r.Weights)
	})
	if onePerRun {
		q.RowRuns = r.rowRuns
	}
	return r.index.FindNearest(q)
}

func (r *regressor) predict(set *TrainingSet, vector []float32, excludedRun int32) float64 {
	if r.Forest != nil {
		return r.Forest.Predict(append(vector[:len(vector):len(vector)], ridgeModel(r.Ridge).predict(vector)), excludedRun)
	}
	return r.average(r.search(set, neighbors.Query{Vector: vector, K: r.K, ExcludedRun: excludedRun}, true))
}

func (r *regressor) average(hits []neighbors.Hit) (mean float64) {
	for _, hit := range hits {
		mean += float64(r.Targets[hit.Row]) / float64(len(hits))
	}
	return mean
}

// fit chooses the method, and returns each row's prediction from the other runs only.
func (r *regressor) fit(set *TrainingSet, seed uint64) (heldOut []float64) {
	// Neighbor queries are slower, so their error must be lower both relatively and absolutely.
	const sampleCount, maxErrorRatio, negligibleError = 300, 0.9, 0.02
	neighborCounts := []int{2, 4, 8, 16, 32}
	r.computeWeights(set)
	vectors, rowRuns := r.collectVectors(set)
	ridge, ridgeValues := fitRidge(vectors, r.Targets, rowRuns)
	extended, width := make([]float32, 0, len(vectors)+len(ridgeValues)), len(set.Medians)
	for i, ridgeValue := range ridgeValues {
		extended = append(append(extended, vectors[i*width:][:width]...), ridgeValue)
	}
	trees := forest.Train(extended, r.Targets, rowRuns, seed)
	heldOut = parallel.Map(numeric.MakeIndexes(len(r.Rows)), func(i int) float64 { return trees.Predict(extended[i*(width+1):], rowRuns[i]) })
	squaredErrors := make([]float64, len(neighborCounts)+1)
	for _, residuals := range parallel.Map(numeric.SubsampleIndexes(len(r.Rows), sampleCount), func(i int) (residuals []float64) {
		vector := set.getRow(int(r.Rows[i]))
		hits := r.search(set, neighbors.Query{Vector: vector, K: slices.Max(neighborCounts), ExcludedRun: rowRuns[i]}, true)
		for _, k := range neighborCounts {
			residuals = append(residuals, r.average(hits[:min(k, len(hits))])-float64(r.Targets[i]))
		}
		return append(residuals, heldOut[i]-float64(r.Targets[i]))
	}) {
		for candidate, e := range residuals {
			squaredErrors[candidate] += e * e
		}
	}
	minError := slices.Min(squaredErrors[:len(neighborCounts)])
	r.K = neighborCounts[slices.Index(squaredErrors, minError)]
	if minError >= maxErrorRatio*squaredErrors[len(neighborCounts)]-sampleCount*negligibleError*negligibleError {
		r.Forest, r.Ridge = trees, modelfile.Packed[float32](ridge)
		return heldOut
	}
	return parallel.Map(r.Rows, func(row int32) float64 { return r.predict(set, set.getRow(int(row)), set.RowRuns[row]) })
}

// computeWeights weights the 12 most predictive features by the target variance that each explains. The others get 0.
func (r *regressor) computeWeights(set *TrainingSet) {
	const maxFeatureCount = 12
	targets := mapSlice(r.Targets, func(target float32) float64 { return float64(target) })
	r.Weights = make([]float32, len(set.Medians))
	explained, ranking := make([]float64, len(r.Weights)), numeric.MakeIndexes(len(r.Weights))
	for d := range r.Weights {
		values := mapSlice(r.Rows, func(row int32) float64 { return float64(set.getRow(int(row))[d]) })
		if slices.Min(values) < slices.Max(values) {
			explained[d] = computeExplainedVariance(values, targets) + 1e-6
			r.Weights[d] = float32(min(explained[d]/stat.StdDev(values, nil), 1e30))
		}
	}
	slices.SortStableFunc(ranking, func(a, b int) int { return cmp.Compare(explained[b], explained[a]) })
	for _, d := range ranking[min(maxFeatureCount, len(ranking)):] {
		r.Weights[d] = 0
	}
}

// computeExplainedVariance returns the larger R² of targets on values, and on their distance from their mean.
func computeExplainedVariance(values, targets []float64) (fraction float64) {
	mean := stat.Mean(values, nil)
	distances := mapSlice(values, func(v float64) float64 { return math.Abs(v - mean) })
	for _, x := range [][]float64{values, distances} {
		if r := stat.Correlation(x, targets, nil); numeric.IsFinite(r) {
			fraction = max(fraction, r*r)
		}
	}
	return fraction
}

func (r *regressor) validate(set *TrainingSet) error {
	switch width := len(set.Medians); {
	case r == nil:
		return nil
	case r.K < 1 || r.K > maxNeighborCount || !areValidIndexes(r.Rows, len(set.RowRuns)):
		return fmt.Errorf(`regressor has "k" %d and %d "rows", expected k from 1 to %d and at least one row, all in [0, %d)`, r.K, len(r.Rows), maxNeighborCount, len(set.RowRuns))
	case len(r.Targets) != len(r.Rows) || len(r.Weights) != width || !areFinite(r.Targets, r.Weights, r.Ridge):
		return fmt.Errorf(`regressor has %d "targets" and %d "weights", expected %d and %d, and only finite values`, len(r.Targets), len(r.Weights), len(r.Rows), width)
	case r.Forest != nil && (len(r.Forest) == 0 || len(r.Ridge) != width+1):
		return fmt.Errorf(`regressor has %d trees and %d "line" coefficients, expected at least 1 and exactly %d`, len(r.Forest), len(r.Ridge), width+1)
	}
	return r.Forest.Validate(len(set.Medians) + 1)
}

// A ridgeModel holds the coefficients of all features, then the intercept. Its prediction is an extra feature: it sums many weak signs
// of wear, which trees and neighbors can use only one at a time.
type ridgeModel []float32

func (r ridgeModel) predict(vector []float32) float32 {
	sum := float64(r[len(vector)])
	for d, v := range vector {
		sum += float64(r[d]) * float64(v)
	}
	return float32(max(-1e30, min(sum, 1e30)))
}

// fitRidge also returns each row's prediction by a model fitted without the row's run.
func fitRidge(vectors, targets []float32, rowRuns []int32) (model ridgeModel, heldOut []float32) {
	const penalty = 0.5
	rowCount, width := len(targets), len(vectors)/len(targets)
	getValue := func(row, d int) float64 {
		if d == width {
			return float64(targets[row])
		}
		return float64(vectors[row*width+d])
	}
	means, deviations := make([]float64, width+1), make([]float64, width+1)
	var varying []int
	for d := range width + 1 {
		column := mapSlice(numeric.MakeIndexes(rowCount), func(row int) float64 { return getValue(row, d) })
		means[d], deviations[d] = stat.PopMeanStdDev(column, nil)
		if !(deviations[d] > 1e-7*max(means[d], -means[d], 1e-20)) {
			deviations[d] = 1
		} else if d < width {
			varying = append(varying, d)
		}
	}
	products := parallel.Map(numeric.MakeIndexes(foldCount), func(fold int) *mat.SymDense {
		standardized := make([]float64, width+1) // a row of zeros, because the fold may be empty
		for row, run := range rowRuns {
			for d := 0; d <= width && int(run)%foldCount == fold; d++ {
				standardized = append(standardized, (getValue(row, d)-means[d])/deviations[d])
			}
		}
		product := new(mat.SymDense)
		product.SymOuterK(1/float64(rowCount), mat.NewDense(len(standardized)/(width+1), width+1, standardized).T())
		return product
	})
	models := make([]ridgeModel, foldCount+1) // the last uses all folds
	for heldOutFold := range models {
		sum, intercept := mat.NewSymDense(width+1, nil), means[width]
		for fold, p := range products {
			if fold != heldOutFold {
				sum.AddSym(sum, p)
			}
		}
		models[heldOutFold] = make(ridgeModel, width+1)
		for i, weight := range numeric.SolveRidge(sum, width, varying, penalty) {
			d := varying[i]
			models[heldOutFold][d] = float32(weight * deviations[width] / deviations[d])
			intercept -= float64(models[heldOutFold][d]) * means[d]
		}
		models[heldOutFold][width] = float32(intercept)
	}
	for row, run := range rowRuns {
		heldOut = append(heldOut, models[run%foldCount].predict(vectors[row*width:][:width]))
	}
	return models[foldCount], heldOut
}
