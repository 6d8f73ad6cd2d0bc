package attribution

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"
)

type ModelKind string

const (
	Uniform       ModelKind = "uniform"       // over the range of each scale
	Gaussian      ModelKind = "gaussian"      // one for all paths
	InterceptOnly ModelKind = "blind_mixture" // the network without features
	OneComponent  ModelKind = "one_component"
	OneNetwork    ModelKind = "one_network" // the mean over the ensemble's members
	Ensemble      ModelKind = "ensemble"
)

// An Evaluation scores predictions for held-out paths, by five-fold cross-validation.
type Evaluation struct {
	PathCount     int `json:"paths"`
	RatingCount   int `json:"ratings"`
	ExcludedCount int `json:"left_out"` // ratings that lack an item
	// Scores are in the order of the ModelKind constants.
	Scores []Score `json:"scores"`
	// Gain is relative to the better of Gaussian and InterceptOnly, which use no features.
	Gain       Gain   `json:"gain"`
	ScaleGains []Gain `json:"scales"`
}

// A Score is a mean negative log-likelihood per rating. Lower is better.
type Score struct {
	Model  ModelKind `json:"model"`
	NLL    float64   `json:"nll"`
	StdDev float64   `json:"sd"` // between ratings
}

// A Gain is the reduction in negative log-likelihood due to the features.
type Gain struct {
	Nats     float64 `json:"nats"`
	StdError float64 `json:"error"` // clustered by path
	// IsSignificant is the result of a one-sided t test at p < 0.01.
	IsSignificant bool `json:"real"`
}

type evaluationFold struct {
	test                              []ratedPath
	full, interceptOnly, oneComponent *ensemble
}

func planFolds(s networkShape, data []ratedPath, opts Options) (folds []evaluationFold) {
	const comparisonMembers = 2 // networks per comparison model and fold
	oneComponentMembers := comparisonMembers
	if opts.SkipOneComponent {
		oneComponentMembers = 0
	}
	for fold := range foldCount {
		train, test := splitFold(data, fold, opts.Seed)
		folds = append(folds, evaluationFold{
			test:          test,
			full:          newEnsemble(s, train, opts.MemberCount),
			interceptOnly: newEnsemble(networkShape{0, s.scaleCount, s.componentCount}, train, comparisonMembers),
			oneComponent:  newEnsemble(networkShape{s.inputCount, s.scaleCount, 1}, train, oneComponentMembers),
		})
	}
	return folds
}

// losses holds one model's loss per rating: jointly over all scales, and for each scale.
type losses struct {
	joint  []float64
	scales [maxScales][]float64
}

func scoreFolds(folds []evaluationFold, scales []Range) Evaluation {
	var gaussian, interceptOnly, full losses
	var oneComponent, oneNetwork []float64
	var ratingCounts []int // by path
	for _, f := range folds {
		for _, path := range f.test {
			ratingCounts = append(ratingCounts, len(collectRatings(path)))
		}
		gaussian.addGaussian(collectRatings(slices.Concat(f.full.data...)), collectRatings(slices.Concat(f.test...)))
		interceptOnly.addEnsemble(f.interceptOnly, f.test)
		oneNetwork = append(oneNetwork, full.addEnsemble(f.full, f.test)...)
		oneComponent = append(oneComponent, new(losses).addEnsemble(f.oneComponent, f.test)...)
	}
	evaluation := Evaluation{PathCount: len(ratingCounts), RatingCount: len(full.joint), Gain: computeGain(ratingCounts, full.joint, gaussian.joint, interceptOnly.joint)}
	logVolume, logScale := 0.0, 0.0 // logScale converts the losses of standardized ratings to the original units
	for i, r := range scales {
		logVolume, logScale = logVolume+math.Log(r.Max-r.Min), logScale+math.Log(r.StdDev)
		evaluation.ScaleGains = append(evaluation.ScaleGains, computeGain(ratingCounts, full.scales[i], gaussian.scales[i], interceptOnly.scales[i]))
	}
	evaluation.Scores = []Score{{Model: Uniform, NLL: logVolume}}
	for i, values := range [][]float64{gaussian.joint, interceptOnly.joint, oneComponent, oneNetwork, full.joint} {
		if len(values) > 0 {
			mean, stdDev := stat.MeanStdDev(values, nil)
			evaluation.Scores = append(evaluation.Scores, Score{[]ModelKind{Gaussian, InterceptOnly, OneComponent, OneNetwork, Ensemble}[i], mean + logScale, stdDev})
		}
	}
	return evaluation
}

func collectRatings(samples []sample) (ratings [][]float64) {
	for _, s := range samples {
		ratings = append(ratings, s.ratings...)
	}
	return ratings
}

// addEnsemble adds the losses of e on test, and returns the losses of its individual members.
func (l *losses) addEnsemble(e *ensemble, test []ratedPath) (memberLosses []float64) {
	if len(e.members) == 0 {
		return nil
	}
	network, memberCount := newEvaluator(e.networkShape), float64(len(e.members))
	var marginal Mixture
	for _, s := range e.makeSamples(test) {
		logs := mat.NewDense(len(s.ratings), len(e.members), nil)
		for member, weights := range e.members {
			network.forward(weights, s.input)
			for i, rating := range s.ratings {
				memberLosses = append(memberLosses, network.computeLoss(rating))
				logs.Set(i, member, -memberLosses[len(memberLosses)-1])
			}
		}
		for i := range s.ratings {
			l.joint = append(l.joint, math.Log(memberCount)-floats.LogSumExp(logs.RawRowView(i)))
		}
		for scale := range e.scaleCount {
			marginal = marginal[:0]
			for _, weights := range e.members {
				marginal = network.appendMarginal(marginal, weights, s.input, scale)
			}
			for _, rating := range s.ratings {
				l.scales[scale] = append(l.scales[scale], -math.Log(max(marginal.ComputeDensity(rating[scale])/memberCount, math.SmallestNonzeroFloat64)))
			}
		}
	}
	return memberLosses
}

func (l *losses) addGaussian(train, test [][]float64) {
	var covariance mat.SymDense
	means := make([]float64, len(train[0]))
	stat.CovarianceMatrix(&covariance, mat.NewDense(len(train), len(means), slices.Concat(train...)), nil)
	for i := range means {
		means[i] = stat.Mean(getColumn(train, i), nil)
		covariance.SetSym(i, i, covariance.At(i, i)+computeSquare(minStdDev)) // also makes it positive definite
	}
	normal, _ := distmv.NewNormal(means, &covariance, nil)
	for _, rating := range test {
		l.joint = append(l.joint, -normal.LogProb(rating))
		for i, y := range rating {
			l.scales[i] = append(l.scales[i], -distuv.Normal{Mu: means[i], Sigma: math.Sqrt(covariance.At(i, i))}.LogProb(y))
		}
	}
}

// computeGain compares candidate with the better of two baselines, by a t test over paths.
func computeGain(ratingCounts []int, candidate, baseline, otherBaseline []float64) Gain {
	const minGain = 0.01 // two fits to the same data can differ by less
	if floats.Sum(otherBaseline) < floats.Sum(baseline) {
		baseline = otherBaseline
	}
	differences := floats.SubTo(make([]float64, len(candidate)), baseline, candidate)
	mean, squares, pathCount := stat.Mean(differences, nil), 0.0, float64(len(ratingCounts))
	for _, n := range ratingCounts {
		squares, differences = squares+computeSquare(floats.Sum(differences[:n])-mean*float64(n)), differences[n:]
	}
	stdError := math.Sqrt(squares*pathCount/(pathCount-1)) / float64(len(candidate))
	return Gain{mean, stdError, mean > max(minGain, stdError*distuv.StudentsT{Sigma: 1, Nu: pathCount - 1}.Quantile(0.99))}
}
