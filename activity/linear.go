package activity

import (
	"errors"
	"math"
	"slices"

	"github.com/viterin/vek"
	"github.com/viterin/vek/vek32"
	"gonum.org/v1/gonum/floats"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
)

// A linearClassifier scores each class by a weighted sum of normalized statistics.
type linearClassifier struct {
	normalizer
	Weights []packedFloats `json:"weights"` // by class and then statistic
	Bias    packedFloats   `json:"bias"`
}

// A regression is a ridge regression from statistics to classes. Statistics far outnumber clips, so it is solved in dual form.
type regression struct {
	*exampleSet
	normalizer
	rows          [][]float32 // normalized, and multiplied by featureScales
	featureScales []float32
	gram          [][]float64
}

func (l *layout) newRegression(set *exampleSet) *regression {
	rows := make([][]float32, len(set.tracks))
	parallel.For(len(rows), func(i int) {
		rows[i] = make([]float32, l.countStatistics())
		l.computeStatistics(rows[i], set.tracks[i], set.seconds[i])
	})
	r := &regression{exampleSet: set, normalizer: newNormalizer(rows, 2), rows: rows}
	r.featureScales = l.computeFeatureScales(r.Gain)
	scratch := make([]float32, len(rows[0]))
	for _, row := range rows {
		r.normalize(row, scratch)
		vek32.Mul_Inplace(row, r.featureScales)
	}
	products := make([]float64, len(rows)*len(rows))
	const blockRows, blockColumns = 12, 512 // a block stays in the L1 cache during a pass over all other rows
	parallel.For((len(rows)+blockRows-1)/blockRows, func(b int) {
		for from := 0; from < len(scratch); from += blockColumns {
			to := min(from+blockColumns, len(scratch))
			for j := b * blockRows; j < len(rows); j++ {
				for i := b * blockRows; i < min((b+1)*blockRows, j+1); i++ {
					products[i*len(rows)+j] += float64(vek32.Dot(rows[i][from:to], rows[j][from:to]))
				}
			}
		}
	})
	floats.AddConst(1, products) // for the bias
	r.gram = slices.Collect(slices.Chunk(products, len(rows)))
	for i, row := range r.gram {
		for j := range i {
			row[j] = r.gram[j][i]
		}
	}
	return r
}

// computeFeatureScales gives each combination of view and window length equal total variance, however many statistics it has.
func (l *layout) computeFeatureScales(gains []float32) []float32 {
	const normalizedVariance = 0.35    // approximately
	const durationKernelWeight = 0.015 // the duration's fraction of the inner product of two clips
	type group struct {
		view   view
		length int
	}
	var groups []group
	for _, p := range l.Parts {
		for range p.countStatistics() {
			for _, w := range statisticWindows {
				groups = append(groups, group{p.View, w.To - w.From})
			}
		}
	}
	varyingCounts := map[group]int{}
	for i, g := range groups {
		if gains[i] > 0 {
			varyingCounts[g]++
		}
	}
	scales := make([]float32, len(gains))
	for i, g := range groups {
		if gains[i] > 0 {
			scales[i] = float32(1 / math.Sqrt(normalizedVariance*float64(varyingCounts[g]*len(varyingCounts))))
		}
	}
	scales[len(groups)] = float32(math.Sqrt(durationKernelWeight / normalizedVariance))
	return scales
}

func (r *regression) solve(rows []int, penalty float64) (dual [][]float64, err error) {
	counts, kernel := make([]float64, r.classCount), make(lowerTriangle, len(rows))
	for _, row := range rows {
		counts[r.classOf[row]]++
	}
	for range r.classCount {
		dual = append(dual, slices.Repeat([]float64{-1 / float64(r.classCount)}, len(rows)))
	}
	for i, row := range rows {
		kernel[i] = selectIndexes(r.gram[row], rows[:i+1])
		// The examples of a rare class get a smaller penalty.
		kernel[i][i] += penalty * math.Sqrt(counts[r.classOf[row]]*float64(r.classCount)/float64(len(rows)))
		dual[r.classOf[row]][i]++
	}
	if !kernel.factorize() {
		return nil, errors.New("the kernel matrix of the signals' statistics is not positive definite; check their ranges with `debrief info --signals`")
	}
	kernel.solve(dual)
	return dual, nil
}

func (r *regression) crossValidate(penalty float64) (heldOutScores, error) {
	scores := heldOutScores{make([][]float64, len(r.rows)), make([][]float64, len(r.rows)), r.classOf}
	return scores, errors.Join(parallel.Map(r.folds, func(f fold) error {
		dual, err := r.solve(f.train, penalty)
		for _, row := range f.test {
			similarities := selectIndexes(r.gram[row], f.train)
			for _, weights := range dual {
				scores.linear[row] = append(scores.linear[row], computeDot(weights, similarities))
			}
		}
		return err
	})...)
}

func (r *regression) fit(penalty float64) (linearClassifier, error) {
	dual, err := r.solve(numeric.MakeIndexes(len(r.rows)), penalty)
	if err != nil {
		return linearClassifier{}, err
	}
	classifier := linearClassifier{r.normalizer, make([]packedFloats, r.classCount), make(packedFloats, r.classCount)}
	parallel.For(r.classCount, func(class int) {
		weights, term := make(packedFloats, len(r.featureScales)), make([]float32, len(r.featureScales))
		for i, row := range r.rows {
			vek32.Add_Inplace(weights, vek32.MulNumber_Into(term, row, float32(dual[class][i])))
			classifier.Bias[class] += float32(dual[class][i])
		}
		vek32.Mul_Inplace(weights, r.featureScales)
		classifier.Weights[class] = weights
	})
	return classifier, nil
}

// A lowerTriangle holds the rows of the lower half of a symmetric matrix, or of its Cholesky factor. The factorization is written as
// dot products, which vek computes several times as fast as gonum factorizes.
type lowerTriangle [][]float64

func computeDot(a, b []float64) float64 {
	if len(a) == 0 {
		return 0 // vek panics on empty slices
	}
	return vek.Dot(a, b[:len(a)])
}

// factorize replaces t with its Cholesky factor, and reports whether the matrix is positive definite.
func (t lowerTriangle) factorize() bool {
	const blockSize = 8 // rows that stay in the cache during one pass over the preceding rows
	for from := 0; from < len(t); from += blockSize {
		to := min(from+blockSize, len(t))
		for j, pivotRow := range t[:to] {
			if j >= from {
				pivot := pivotRow[j] - computeDot(pivotRow[:j], pivotRow)
				pivotRow[j] = math.Sqrt(pivot)
				if !(pivot > 0) {
					return false
				}
			}
			for _, row := range t[max(from, j+1):to] {
				row[j] = (row[j] - computeDot(pivotRow[:j], row)) / pivotRow[j]
			}
		}
	}
	return true
}

// solve replaces each vector b with the solution of Ax = b, where t is the Cholesky factor of A.
func (t lowerTriangle) solve(vectors [][]float64) {
	const blockSize = 8
	column := make([]float64, len(t))
	for from := 0; from < len(vectors); from += blockSize {
		for i, row := range t {
			for _, x := range vectors[from:min(from+blockSize, len(vectors))] {
				x[i] = (x[i] - computeDot(row[:i], x)) / row[i]
			}
		}
	}
	for i := len(t) - 1; i >= 0; i-- {
		subcolumn := column[:len(t)-i-1]
		for k := range subcolumn {
			subcolumn[k] = t[i+1+k][i]
		}
		for _, x := range vectors {
			x[i] = (x[i] - computeDot(subcolumn, x[i+1:])) / t[i][i]
		}
	}
}
