package attribution

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmat"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/words"
)

// minUniqueness prevents a communality of 1 (a Heywood case), which would give an item infinite weight in a score.
const minUniqueness = 0.005

// MinEigenvalue is required to retain a factor. In a large survey, much smaller eigenvalues are statistically significant.
const MinEigenvalue = 0.3

var ErrNoFactors = errors.New("the items correlate no more than random answers would")

// Factors are the latent variables that a survey's items measure.
type Factors struct {
	Items        []Item      `json:"items"`
	Factors      []Factor    `json:"factors"`
	Correlations [][]float64 `json:"correlations"`
	// Eigenvalues are those of the reduced correlation matrix, and NullEigenvalues their 0.95 quantiles for random answers.
	Eigenvalues     []float64 `json:"eigenvalues"`
	NullEigenvalues []float64 `json:"chance"`
	RatingCount     int       `json:"ratings"`
}

// An Item is one question of a survey.
type Item struct {
	Range
	MissingCount int       `json:"dont_know"`
	Loadings     []float64 `json:"loadings"`    // on each factor, in the pattern matrix
	Communality  float64   `json:"communality"` // the fraction of its variance that the factors explain
}

func (i Item) FindPrimaryFactor() (factor int, loading float64) {
	for k, l := range i.Loadings {
		if math.Abs(l) > math.Abs(loading) {
			factor, loading = k, l
		}
	}
	return factor, loading
}

// A Factor takes its name and sign from the first of the items that load strongly on it.
type Factor struct {
	Name              string  `json:"name"`
	VarianceExplained float64 `json:"variance_explained"` // as a fraction of the items' total variance
}

// AnalyzeFactors extracts factorCount factors by iterated principal axes, and rotates them by promax. If factorCount is 0, parallel
// analysis (Horn 1965) selects it. Two items are correlated over the rows that answer both.
func AnalyzeFactors(ctx context.Context, items []Column, factorCount int, seed uint64) (*Factors, error) {
	f, err := describeItems(items, factorCount)
	if err != nil {
		return nil, err
	}
	correlations, pairRowCount := correlate(ctx, items, f.Items)
	f.Eigenvalues, _ = decomposeEigen(reduceCorrelations(correlations), false)
	f.NullEigenvalues = simulateNullEigenvalues(len(items), max(pairRowCount, len(items)+1), seed)
	if factorCount == 0 {
		for factorCount < len(items)/2 && f.Eigenvalues[factorCount] > max(f.NullEigenvalues[factorCount], MinEigenvalue) {
			factorCount++
		}
	}
	if factorCount == 0 {
		return nil, fmt.Errorf("%w; to extract factors anyway, give --factors N", ErrNoFactors)
	}
	unrotated := extractPrincipalAxes(ctx, correlations, factorCount)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	pattern, factorCorrelations, ok := rotatePromax(unrotated)
	if !ok {
		return nil, fmt.Errorf("cannot extract %s from the items; request fewer with --factors", words.FormatCount(factorCount, "linearly independent factor"))
	}
	f.setFactors(pattern, factorCorrelations)
	return f, nil
}

func describeItems(items []Column, factorCount int) (*Factors, error) {
	const maxItems = 200
	if len(items) < 3 || len(items) > maxItems {
		return nil, fmt.Errorf("factor analysis takes 3 to %d items, and there are %d; name them with --items", maxItems, len(items))
	} else if factorCount < 0 || factorCount > len(items)/2 {
		return nil, fmt.Errorf("--factors is %d, expected at most %d for %d items, since each factor needs two; change it", factorCount, len(items)/2, len(items))
	}
	f := &Factors{RatingCount: len(items[0].Values)}
	if f.RatingCount < 2*len(items) {
		return nil, fmt.Errorf("factor analysis of %d items requires at least %d ratings (preferably %d), and the survey has %d", len(items), 2*len(items), 10*len(items), f.RatingCount)
	}
	for _, c := range items {
		item := Item{Range: newRange(c.Name, c.Values), MissingCount: f.RatingCount - len(numeric.SortFinite(c.Values))}
		if item.StdDev == 0 {
			return nil, fmt.Errorf("the item %s is constant; exclude it with --items", c.Name)
		}
		f.Items = append(f.Items, item)
	}
	return f, nil
}

// correlate returns the correlation matrix, and the median number of rows that answer both items of a pair.
func correlate(ctx context.Context, items []Column, described []Item) (*mat.SymDense, int) {
	correlations := mat.NewSymDense(len(items), nil)
	var xs, ys, counts []float64
	for i := 0; i < len(items) && ctx.Err() == nil; i++ {
		correlations.SetSym(i, i, 1)
		for j := range i {
			xs, ys = xs[:0], ys[:0]
			for row, x := range items[i].Values {
				if y := items[j].Values[row]; !math.IsNaN(x + y) {
					xs, ys = append(xs, described[i].Standardize(x)), append(ys, described[j].Standardize(y))
				}
			}
			counts = append(counts, float64(len(xs)))
			if len(xs) > 2 {
				if r := stat.Correlation(xs, ys, nil); numeric.IsFinite(r) {
					correlations.SetSym(i, j, r)
				}
			}
		}
	}
	return correlations, int(numeric.ComputeMedian(append(counts, 0)))
}

// reduceCorrelations replaces the diagonal with each item's squared multiple correlation. With ones there, a factor that correlates
// with a larger one would be missed.
func reduceCorrelations(correlations *mat.SymDense) *mat.SymDense {
	itemCount := correlations.SymmetricDim()
	reduced := mat.NewSymDense(itemCount, nil)
	reduced.CopySym(correlations)
	var cholesky mat.Cholesky
	var inverse mat.SymDense
	isInvertible := cholesky.Factorize(correlations) && cholesky.InverseTo(&inverse) == nil
	for i := range itemCount {
		if isInvertible {
			reduced.SetSym(i, i, 1-1/inverse.At(i, i))
		} else { // an item is duplicated, or pairs were answered by different people
			reduced.SetSym(i, i, 0)
			reduced.SetSym(i, i, floats.Norm(mat.Row(nil, i, reduced), math.Inf(1)))
		}
	}
	return reduced
}

// decomposeEigen returns the eigenvalues in descending order and, if withVectors, the eigenvectors as columns in ascending order.
func decomposeEigen(a mat.Symmetric, withVectors bool) ([]float64, *mat.Dense) {
	var e mat.EigenSym
	var vectors mat.Dense
	e.Factorize(a, withVectors)
	if withVectors {
		e.VectorsTo(&vectors)
	}
	values := e.Values(nil)
	slices.Reverse(values)
	return values, &vectors
}

// simulateNullEigenvalues samples the scatter of random answers from its Wishart distribution, at a cost independent of rowCount.
func simulateNullEigenvalues(itemCount, rowCount int, seed uint64) []float64 {
	const drawCount = 60
	wishart, _ := distmat.NewWishart(mat.NewDiagDense(itemCount, slices.Repeat([]float64{1}, itemCount)), float64(rowCount-1), rand.NewPCG(seed, 0))
	var samples [][]float64
	for range drawCount {
		products, correlations := mat.NewSymDense(itemCount, nil), mat.NewSymDense(itemCount, nil)
		wishart.RandSymTo(products)
		for i := range itemCount {
			for j := range i + 1 {
				correlations.SetSym(i, j, products.At(i, j)/math.Sqrt(products.At(i, i)*products.At(j, j)))
			}
		}
		values, _ := decomposeEigen(reduceCorrelations(correlations), false)
		samples = append(samples, values)
	}
	quantiles := make([]float64, itemCount)
	for i := range quantiles {
		quantiles[i] = numeric.ComputeQuantile(numeric.SortFinite(getColumn(samples, i)), 0.95)
	}
	return quantiles
}

// extractPrincipalAxes factors correlations with the communalities on the diagonal, until those converge.
func extractPrincipalAxes(ctx context.Context, correlations *mat.SymDense, factorCount int) *mat.Dense {
	const maxIterations, tolerance = 300, 1e-6
	itemCount := correlations.SymmetricDim()
	reduced, loadings := reduceCorrelations(correlations), mat.NewDense(itemCount, factorCount, nil)
	for iteration, change := 0, 1.0; iteration < maxIterations && change > tolerance && ctx.Err() == nil; iteration++ {
		values, vectors := decomposeEigen(reduced, true)
		loadings.Apply(func(i, k int, _ float64) float64 { return vectors.At(i, itemCount-1-k) * math.Sqrt(max(0, values[k])) }, loadings)
		change = 0
		for i := range itemCount {
			communality := min(1-minUniqueness, mat.Dot(loadings.RowView(i), loadings.RowView(i)))
			change = max(change, math.Abs(communality-reduced.At(i, i)))
			reduced.SetSym(i, i, communality)
		}
	}
	return loadings
}

// setFactors stores the factors in descending order of explained variance, with their names and signs.
func (f *Factors) setFactors(pattern, factorCorrelations *mat.Dense) {
	itemCount, factorCount := pattern.Dims()
	var contributions mat.Dense // of each factor to each item's variance
	contributions.Mul(pattern, factorCorrelations)
	contributions.MulElem(&contributions, pattern)
	order, signs := numeric.MakeIndexes(factorCount), make([]float64, factorCount)
	slices.SortStableFunc(order, func(a, b int) int {
		return int(math.Copysign(1, mat.Sum(contributions.ColView(b))-mat.Sum(contributions.ColView(a))))
	})
	isUsed := make([]bool, itemCount)
	for _, k := range order {
		primary := slices.Index(isUsed, false)
		for i := range itemCount {
			if !isUsed[i] && math.Abs(pattern.At(i, k)) > math.Abs(pattern.At(primary, k)) {
				primary = i
			}
		}
		maxLoading := pattern.At(primary, k)
		// The order of several strong loadings is sampling noise, and a survey tends to list its simplest term first.
		for i := primary - 1; i >= 0; i-- {
			if !isUsed[i] && pattern.At(i, k)/maxLoading > 0.8 {
				primary = i
			}
		}
		isUsed[primary], signs[k] = true, math.Copysign(1, pattern.At(primary, k))
		f.Factors = append(f.Factors, Factor{f.Items[primary].Name, mat.Sum(contributions.ColView(k)) / float64(itemCount)})
		for i := range f.Items {
			f.Items[i].Loadings = append(f.Items[i].Loadings, signs[k]*pattern.At(i, k))
			f.Items[i].Communality += contributions.At(i, k)
		}
	}
	for _, a := range order {
		var row []float64
		for _, b := range order {
			row = append(row, signs[a]*signs[b]*factorCorrelations.At(a, b))
		}
		f.Correlations = append(f.Correlations, row)
	}
}

// rotateVarimax rotates loadings so that each factor has a few large ones (Kaiser 1958), with Kaiser normalization. It rotates pairs
// of factors by their optimal angle, so symmetric loadings cannot stall it.
func rotateVarimax(loadings *mat.Dense) *mat.Dense {
	const maxSweeps, tolerance = 500, 1e-9
	itemCount, factorCount := loadings.Dims()
	rotated := mat.DenseCopyOf(loadings)
	for sweep, maxSine := 0, 1.0; sweep < maxSweeps && maxSine > tolerance; sweep++ {
		maxSine = 0
		for a := range factorCount {
			for b := range a {
				var squares, fourths complex128
				for i := range itemCount {
					length := max(mat.Norm(loadings.RowView(i), 2), 1e-12)
					z := complex(rotated.At(i, a)/length, rotated.At(i, b)/length)
					squares, fourths = squares+z*z, fourths+z*z*z*z
				}
				criterion := fourths - squares*squares/complex(float64(itemCount), 0)
				sin, cos := math.Sincos(math.Atan2(imag(criterion), real(criterion)) / 4)
				for i := range itemCount {
					x, y := rotated.At(i, a), rotated.At(i, b)
					rotated.Set(i, a, cos*x+sin*y)
					rotated.Set(i, b, cos*y-sin*x)
				}
				maxSine = max(maxSine, math.Abs(sin))
			}
		}
	}
	return rotated
}

// rotatePromax rotates the varimax solution obliquely toward its loadings to the fourth power (Hendrickson and White 1964). It returns
// the pattern matrix and the factor correlations; ok is false if factors are collinear.
func rotatePromax(loadings *mat.Dense) (pattern, correlations *mat.Dense, ok bool) {
	orthogonal := rotateVarimax(loadings)
	var target, transform, products, inverse mat.Dense
	target.Apply(func(_, _ int, v float64) float64 { return v * v * v * math.Abs(v) }, orthogonal)
	if transform.Solve(orthogonal, &target) != nil {
		return nil, nil, false
	}
	products.Mul(transform.T(), &transform)
	if inverse.Inverse(&products) != nil {
		return nil, nil, false
	}
	pattern, correlations = new(mat.Dense), new(mat.Dense)
	transform.Apply(func(_, k int, v float64) float64 { return v * math.Sqrt(inverse.At(k, k)) }, &transform)
	pattern.Mul(orthogonal, &transform)
	correlations.Apply(func(a, b int, v float64) float64 { return v / math.Sqrt(inverse.At(a, a)*inverse.At(b, b)) }, &inverse)
	return pattern, correlations, mat.Cond(correlations, 2) < 1e8
}

// ComputeScores returns standardized regression scores from each row's answered items, or NaN if it answered fewer than half.
func (f *Factors) ComputeScores(items []Column) []Column {
	factorCount := len(f.Factors)
	scores := make([]Column, factorCount)
	for k := range scores {
		scores[k] = Column{f.Factors[k].Name, slices.Repeat([]float64{math.NaN()}, len(items[0].Values))}
	}
	var prior mat.Dense
	prior.Inverse(mat.NewDense(factorCount, factorCount, slices.Concat(f.Correlations...))) // rotatePromax has checked that it is invertible
	precision, evidence, score := mat.NewSymDense(factorCount, nil), mat.NewVecDense(factorCount, nil), mat.NewVecDense(factorCount, nil)
	var cholesky mat.Cholesky
	for row := range items[0].Values {
		copy(precision.RawSymmetric().Data, prior.RawMatrix().Data)
		evidence.Zero()
		answerCount := 0
		for i, item := range f.Items {
			if answer := items[i].Values[row]; !math.IsNaN(answer) {
				loadings, weight := mat.NewVecDense(factorCount, item.Loadings), 1/max(minUniqueness, 1-item.Communality)
				precision.SymRankOne(precision, weight, loadings)
				evidence.AddScaledVec(evidence, weight*item.Standardize(answer), loadings)
				answerCount++
			}
		}
		if 2*answerCount >= len(items) && cholesky.Factorize(precision) && cholesky.SolveVecTo(score, evidence) == nil {
			for k := range scores {
				scores[k].Values[row] = score.AtVec(k)
			}
		}
	}
	for _, c := range scores {
		r := newRange("", c.Values)
		for row, v := range c.Values {
			if !math.IsNaN(v) {
				c.Values[row] = r.Standardize(v)
			}
		}
	}
	return scores
}
