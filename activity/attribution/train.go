package attribution

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/internal/words"
)

const (
	maxMembers  = 64
	maxFeatures = 200
	minPaths    = 8
	foldCount   = 5
)

// Options configure training. The zero value selects the paper's ensemble of eight networks with four components.
type Options struct {
	MemberCount, ComponentCount int
	Seed                        uint64
	// SkipOneComponent omits the one-component network, which is only a comparison, from the evaluation.
	SkipOneComponent bool
}

func (o Options) Validate() error {
	if o.MemberCount < 0 || o.MemberCount > maxMembers || o.ComponentCount < 0 || o.ComponentCount > maxComponents {
		return fmt.Errorf("expected 1 to %d members and 1 to %d components, actual %d and %d", maxMembers, maxComponents, o.MemberCount, o.ComponentCount)
	}
	return nil
}

// Train fits the distribution of items given features to the complete ratings of s, and evaluates it on held-out paths.
func Train(ctx context.Context, s *Survey, opts Options) (*Model, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	opts.MemberCount, opts.ComponentCount = cmp.Or(opts.MemberCount, 8), cmp.Or(opts.ComponentCount, 4)
	m, data, err := prepareData(s, opts.Seed)
	if err != nil {
		return nil, err
	}
	m.ComponentCount = opts.ComponentCount
	ensembles := []*ensemble{newEnsemble(m.getShape(), data, opts.MemberCount)}
	folds := planFolds(m.getShape(), data, opts)
	for _, f := range folds {
		ensembles = append(ensembles, f.full, f.interceptOnly, f.oneComponent)
	}
	fitEnsembles(ctx, ensembles, opts.Seed)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.Members, m.Evaluation = ensembles[0].members, scoreFolds(folds, m.Scales)
	m.Evaluation.ExcludedCount = len(s.PathIDs) - m.Evaluation.RatingCount
	return m, nil
}

// A ratedPath has one sample, unless its rows differ in their features.
type ratedPath []sample

// prepareData groups the complete ratings by path, and standardizes features and ratings.
func prepareData(s *Survey, seed uint64) (*Model, []ratedPath, error) {
	switch {
	case len(s.Items) > maxScales:
		return nil, nil, fmt.Errorf("%d scales are too many to predict together, as the limit is %d; reduce them with --factors N, or pick some with --items", len(s.Items), maxScales)
	case len(s.Features) > maxFeatures:
		return nil, nil, fmt.Errorf("there are %s, and the limit is %d; pick some with --features", words.FormatCount(len(s.Features), "feature"), maxFeatures)
	case len(s.Items) == 0 || len(s.Features) == 0:
		return nil, nil, errors.New("training needs both features and ratings; name their columns with --features and --items")
	}
	var data []ratedPath
	pathIndexes := map[string]int{}
	isEqual := func(a, b float64) bool { return cmp.Compare(a, b) == 0 }
	random := rand.New(rand.NewPCG(seed, 0))
	for _, row := range random.Perm(len(s.PathIDs)) { // shuffled, since training reads consecutive ratings of a path
		features, rating := getRow(s.Features, row), getRow(s.Items, row)
		if slices.ContainsFunc(rating, math.IsNaN) {
			continue
		}
		if _, seen := pathIndexes[s.PathIDs[row]]; !seen {
			pathIndexes[s.PathIDs[row]], data = len(data), append(data, nil)
		}
		path := &data[pathIndexes[s.PathIDs[row]]]
		if n := len(*path); n == 0 || !slices.EqualFunc((*path)[n-1].input, features, isEqual) {
			*path = append(*path, sample{input: features})
		}
		last := &(*path)[len(*path)-1]
		last.ratings = append(last.ratings, rating)
	}
	if len(data) < minPaths {
		return nil, nil, fmt.Errorf("complete ratings cover %s, and cross-validation requires at least %d; rate more, or check --run-column", words.FormatCount(len(data), "path"), minPaths)
	}
	m := &Model{IsSimulated: s.IsSimulated, Factors: s.Factors}
	var inputs, ratings [][]float64
	for _, sample := range slices.Concat(data...) {
		inputs, ratings = append(inputs, sample.input), append(ratings, sample.ratings...)
	}
	for i, feature := range s.Features {
		m.Features = append(m.Features, newRange(feature.Name, getColumn(inputs, i)))
	}
	for _, input := range inputs {
		m.standardize(input, input)
	}
	for i, item := range s.Items {
		values := getColumn(ratings, i)
		if newRange("", values).StdDev < 1/maxMagnitude {
			return nil, nil, fmt.Errorf("every rating of %s is the same, so there is nothing to predict; leave it out with --items", item.Name)
		}
		dequantize(values, random)
		m.Scales = append(m.Scales, newRange(item.Name, values))
		for row, v := range values {
			ratings[row][i] = m.Scales[i].Standardize(v)
		}
	}
	return m, data, nil
}

// dequantize adds uniform noise of one step's width to ratings on a coarse scale, such as 1 to 5. A mixture could otherwise reach an
// unbounded likelihood with a spike on each level.
func dequantize(values []float64, random *rand.Rand) {
	const maxLevels = 25
	levels := slices.Compact(slices.Sorted(slices.Values(values)))
	if step := findSpacing(levels); step < maxMagnitude && len(levels) <= maxLevels && 2*len(levels) <= len(values) {
		for i := range values {
			values[i] += step * (random.Float64() - 0.5)
		}
	}
}

func getRow(columns []Column, row int) []float64 {
	values := make([]float64, len(columns))
	for i, c := range columns {
		values[i] = c.Values[row]
	}
	return values
}

func getColumn(rows [][]float64, column int) []float64 {
	values := make([]float64, len(rows))
	for i, row := range rows {
		values[i] = row[column]
	}
	return values
}

// An ensemble's members each use a different fifth of the paths for early stopping, and train on the rest.
type ensemble struct {
	networkShape
	data    []ratedPath
	members [][]float64
}

func newEnsemble(s networkShape, data []ratedPath, memberCount int) *ensemble {
	return &ensemble{s, data, make([][]float64, memberCount)}
}

func fitEnsembles(ctx context.Context, ensembles []*ensemble, seed uint64) {
	var jobs []func()
	for n, e := range ensembles {
		for i := range e.members {
			jobs = append(jobs, func() {
				train, validation := splitFold(e.data, i%foldCount, seed+1+uint64(i/foldCount))
				e.members[i] = fitNetwork(ctx, e.networkShape, e.makeSamples(train), e.makeSamples(validation), rand.New(rand.NewPCG(seed, uint64(1+n*maxMembers+i))))
			})
		}
	}
	parallel.For(len(jobs), func(i int) { jobs[i]() })
}

// makeSamples returns the samples of paths, without their features if the ensemble has no inputs.
func (e *ensemble) makeSamples(paths []ratedPath) []sample {
	samples := slices.Concat(paths...)
	for i := range samples {
		samples[i].input = samples[i].input[:e.inputCount]
	}
	return samples
}

func splitFold(data []ratedPath, fold int, seed uint64) (train, heldOut []ratedPath) {
	for path, f := range numeric.AssignFolds(len(data), foldCount, func(int) int { return 0 }, seed) {
		if f == fold {
			heldOut = append(heldOut, data[path])
		} else {
			train = append(train, data[path])
		}
	}
	return train, heldOut
}

// Training is limited by updates instead of epochs, so its time is bounded for a survey of any size.
const (
	pathsPerUpdate   = 16
	ratingsPerPath   = 8
	updatesPerCheck  = 20
	maxStalledChecks = 12
	maxUpdates       = 3000
	learningRate     = 0.04
	averagingDecay   = 0.98 // of the moving average of the weights
	noiseStdDev      = 0.06 // in standardized units
)

// A sample is a path's standardized features and ratings.
type sample struct {
	input   []float64
	ratings [][]float64
}

// fitNetwork trains by Adam, with noise on the inputs and ratings (Rothfuss et al. 2019). It returns the moving average of the weights
// at the check with the lowest validation loss.
func fitNetwork(ctx context.Context, s networkShape, train, validation []sample, random *rand.Rand) []float64 {
	e, weights := newEvaluator(s), initializeWeights(s, train, random)
	averaged, best := slices.Clone(weights), slices.Clone(weights)
	gradient, decays := make([]float64, len(weights)), makeWeightDecays(s)
	optimizer := numeric.NewAdam(weights, numeric.AdamOptions{Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8})
	input, rating := make([]float64, s.inputCount), make([]float64, s.scaleCount)
	validation = numeric.Subsample(validation, 200)
	minLoss, stalledChecks := e.computeMeanLoss(best, validation), 0
	for update := 1; update <= maxUpdates && stalledChecks < maxStalledChecks && ctx.Err() == nil; update++ {
		clear(gradient)
		ratingCount := 0
		for range pathsPerUpdate {
			path := train[random.IntN(len(train))]
			e.forward(weights, addNoise(input, path.input, noiseStdDev, random))
			n, first := min(len(path.ratings), ratingsPerPath), random.IntN(len(path.ratings))
			for i := range n {
				e.accumulateGradient(addNoise(rating, path.ratings[(first+i)%len(path.ratings)], noiseStdDev, random))
			}
			e.backpropagate(weights, input, gradient)
			ratingCount += n
		}
		inverseCount := 1 / float64(ratingCount)
		for i, w := range weights {
			gradient[i] = gradient[i]*inverseCount + decays[i]*w
		}
		optimizer.Step(gradient, learningRate)
		for i, w := range weights {
			averaged[i] += (1 - averagingDecay) * (w - averaged[i])
		}
		if update%updatesPerCheck == 0 {
			if loss := e.computeMeanLoss(averaged, validation); loss < minLoss-1e-3 {
				minLoss, stalledChecks = loss, 0
				copy(best, averaged)
			} else {
				stalledChecks++
			}
		}
	}
	return best
}

// initializeWeights returns weights that give nearly the same mixture for every input, with component means near random ratings.
func initializeWeights(s networkShape, train []sample, random *rand.Rand) []float64 {
	weights := make([]float64, s.countWeights())
	for i := range weights {
		weights[i] = 0.05 * random.NormFloat64()
		if i < s.countHiddenWeights() {
			weights[i] *= 10 / math.Sqrt(float64(s.inputCount+1))
		}
	}
	for c := range s.componentCount {
		ratings := train[random.IntN(len(train))].ratings
		for i, y := range ratings[random.IntN(len(ratings))] {
			weights[s.countHiddenWeights()+(c*s.countComponentOutputs()+1+i)*(hiddenUnits+1)+hiddenUnits] = 0.5 * y
		}
	}
	return weights
}

func addNoise(out, values []float64, stdDev float64, random *rand.Rand) []float64 {
	for i, v := range values {
		out[i] = v + stdDev*random.NormFloat64()
	}
	return out
}

func (e *evaluator) computeMeanLoss(weights []float64, paths []sample) float64 {
	const maxRatingsPerPath = 32
	sum, n := 0.0, 0
	for _, path := range paths {
		e.forward(weights, path.input)
		for _, rating := range path.ratings[:min(len(path.ratings), maxRatingsPerPath)] {
			sum, n = sum+e.computeLoss(rating), n+1
		}
	}
	return sum / float64(n)
}

// makeWeightDecays returns the L2 penalty of each weight, 0 for biases. The covariance outputs have the largest, since a few ratings
// of a path determine their variance much less than their mean.
func makeWeightDecays(s networkShape) (rates []float64) {
	for range hiddenUnits {
		rates = append(append(rates, slices.Repeat([]float64{0.02}, s.inputCount)...), 0)
	}
	for o := range s.countOutputs() {
		rate := 0.005
		if o%s.countComponentOutputs() >= s.getRowOffset(0) {
			rate = 0.15
		}
		rates = append(append(rates, slices.Repeat([]float64{rate}, hiddenUnits)...), 0)
	}
	return rates
}
