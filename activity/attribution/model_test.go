package attribution

import (
	"context"
	"encoding/json"
	"image"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/debrief-workbench/debrief/internal/sim"
	"github.com/debrief-workbench/debrief/runlog/load"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRandom(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 99)) }

func drawNormals(n int, scale float64, random *rand.Rand) []float64 {
	return addNoise(make([]float64, n), make([]float64, n), scale, random)
}

var house = must(ParseDrawing(sim.HouseMap))

func convertToPath(points []image.Point) (p Path) {
	for _, point := range points {
		p = append(p, house.GetCell(point.X, point.Y))
	}
	return p
}

func convertToPoints(p Path) (points []image.Point) {
	for _, c := range p {
		points = append(points, image.Pt(house.GetColumnRow(c)))
	}
	return points
}

// simulateSurvey returns as many simulated ratings as the paper collected, and their loss under the true distribution.
func simulateSurvey(seed uint64) (s *Survey, trueLoss float64) {
	const pathCount, ratings = 126, 671
	s = &Survey{IsSimulated: true, Items: []Column{{Name: "competent"}, {Name: "broken"}, {Name: "curious"}}}
	random := newRandom(seed)
	for row := range ratings {
		path := sim.SimulateVacuumPath(1+row%pathCount, seed)
		rating := sim.SampleRating(path, random)
		lenient, strict := sim.ComputeMeanRatings(path)
		parts := []float64{sim.LenientFraction, 1 - sim.LenientFraction}
		for i, y := range rating {
			s.Items[i].Values = append(s.Items[i].Values, y)
			parts[0] *= distuv.Normal{Mu: lenient[i], Sigma: sim.RaterStdDev}.Prob(y)
			parts[1] *= distuv.Normal{Mu: strict[i], Sigma: sim.RaterStdDev}.Prob(y)
		}
		s.PathIDs, trueLoss = append(s.PathIDs, strconv.Itoa(1+row%pathCount)), trueLoss-math.Log(floats.Sum(parts))/ratings
	}
	s.SetFeatures(func(run string) []float64 {
		return house.ComputeFeatures(convertToPath(sim.SimulateVacuumPath(must(strconv.Atoi(run)), seed)))
	})
	return s, trueLoss
}

var trainHouseModel = sync.OnceValues(func() (*Model, float64) {
	s, trueLoss := simulateSurvey(1)
	return must(Train(context.Background(), s, Options{Seed: 1})), trueLoss
})

func getHouseModel(t testing.TB) (m *Model, trueLoss float64) {
	if testing.Short() {
		t.Skip("trains 68 networks")
	}
	return trainHouseModel()
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	for seed, s := range []networkShape{{11, 3, 4}, {2, 1, 1}, {0, 2, 3}, {4, 8, 2}} {
		random, l := newRandom(uint64(seed)), newEvaluator(s)
		weights, input := drawNormals(s.countWeights(), 0.3, random), drawNormals(s.inputCount, 1, random)
		ratings := [][]float64{drawNormals(s.scaleCount, 1, random), drawNormals(s.scaleCount, 1, random)}
		expected := fd.Gradient(nil, func(w []float64) float64 {
			l.forward(w, input)
			return l.computeLoss(ratings[0]) + l.computeLoss(ratings[1])
		}, weights, &fd.Settings{Formula: fd.Central})
		actual := make([]float64, len(weights))
		l.forward(weights, input)
		l.accumulateGradient(ratings[0])
		l.accumulateGradient(ratings[1])
		l.backpropagate(weights, input, actual)
		if !floats.EqualApprox(actual, expected, 1e-6) {
			t.Errorf("%+v: actual gradient differs from expected by %g", s, floats.Distance(actual, expected, math.Inf(1)))
		}
	}
}

// The oracle is gonum's multivariate normal.
func TestDensityAndMarginals(t *testing.T) {
	s, random := networkShape{11, 3, 4}, newRandom(1)
	if s.countWeights() != 300 {
		t.Errorf("weight count: actual %d, expected 300 as in the paper", s.countWeights())
	}
	l, weights, input, rating := newEvaluator(s), drawNormals(s.countWeights(), 0.4, random), drawNormals(11, 1, random), drawNormals(3, 1, random)
	l.forward(weights, input)
	joint, marginal := 0.0, 0.0
	for out := range slices.Chunk(l.out, s.countComponentOutputs()) {
		var covariance mat.SymDense
		covariance.SymOuterK(1, mat.NewDense(3, 3, []float64{out[4], 0, 0, out[5], out[6], 0, out[7], out[8], out[9]}))
		normal, _ := distmv.NewNormal(out[1:4], &covariance, nil)
		joint, marginal = joint+out[0]*normal.Prob(rating), marginal+out[0]*normal.MarginalNormalSingle(2, nil).Prob(rating[2])
	}
	actual := []float64{math.Exp(-l.computeLoss(rating)), l.appendMarginal(nil, weights, input, 2).ComputeDensity(rating[2])}
	if !floats.EqualApprox(actual, []float64{joint, marginal}, 1e-10) {
		t.Errorf("densities: actual %v, expected %v and %v", actual, joint, marginal)
	}
}

func TestDivergenceMatchesQuadrature(t *testing.T) {
	for seed := range uint64(40) {
		random, m := newRandom(seed), Mixture{}
		for range 1 + seed%8 {
			m = append(m, Component{1 / float64(1+seed%8), random.NormFloat64(), 0.05 + random.Float64()})
		}
		target, normal := Target{Rating: 1.5, Tolerance: 0.3}, distuv.Normal{Mu: 1.5, Sigma: 0.3}
		expected := quad.Fixed(func(x float64) float64 {
			return m.ComputeDensity(x) * (math.Log(m.ComputeDensity(x)+1e-300) - normal.LogProb(x))
		}, -12, 12, 3000, nil, 0)
		if actual := m.ComputeDivergence(target); math.Abs(actual-expected) > 0.005 || m.computeDivergenceBound(target) > expected+1e-6 {
			t.Errorf("%v: actual divergence %v with lower bound %v, expected %v", m, actual, m.computeDivergenceBound(target), expected)
		}
		if probability := m.ComputeCDF(m.ComputeQuantile(0.1)); math.Abs(probability-0.1) > 1e-3 {
			t.Errorf("%v: CDF at the 0.1 quantile: actual %v, expected 0.1", m, probability)
		}
	}
}

func TestFindModes(t *testing.T) {
	modes := Mixture{{0.3, -1, 0.3}, {0.7, 1, 0.3}}.FindModes()
	if len(modes) != 2 || math.Abs(modes[0].Peak+1)+math.Abs(modes[1].Peak-1)+math.Abs(modes[0].Fraction-0.3) > 0.06 {
		t.Errorf("expected modes at -1 and 1, actual %v", modes)
	}
	for _, unimodal := range []Mixture{{{0.5, -0.3, 0.3}, {0.5, 0.3, 0.3}}, {{0.04, -2, 0.1}, {0.96, 1, 0.3}}} {
		if modes := unimodal.FindModes(); len(modes) != 1 {
			t.Errorf("%v: expected one mode, actual %v", unimodal, modes)
		}
	}
}

func getNLL(e Evaluation, kind ModelKind) float64 {
	return e.Scores[slices.IndexFunc(e.Scores, func(s Score) bool { return s.Model == kind })].NLL
}

// The order is that of table 2 of Walker et al.
func TestEnsembleBeatsSimplerModels(t *testing.T) {
	m, trueLoss := getHouseModel(t)
	t.Logf("true loss %.2f, %+v", trueLoss, m.Evaluation)
	s := m.Evaluation
	losses := []float64{trueLoss, getNLL(s, Ensemble), getNLL(s, OneNetwork), getNLL(s, OneComponent), getNLL(s, Gaussian), getNLL(s, Uniform)}
	if !slices.IsSorted(losses) || getNLL(s, Ensemble) > trueLoss+0.5 || getNLL(s, Ensemble) > getNLL(s, OneComponent)-0.2 || !s.Gain.IsSignificant || s.PathCount != 126 || s.RatingCount != 671 {
		t.Errorf("expected ascending losses and a significant gain, actual %.2f in %+v", losses, s)
	}
}

func TestPredictHeldOutPaths(t *testing.T) {
	m, _ := getHouseModel(t)
	meanError, bimodalCount, expectedBimodalCount := 0.0, 0, 0
	for run := 200; run < 260; run++ {
		path := sim.SimulateVacuumPath(run, 1)
		features := house.ComputeFeatures(convertToPath(path))
		lenient, strict := sim.ComputeMeanRatings(path)
		mixtures, effects, average := m.Predict(features), m.ComputeShapleyValues(features), m.Predict(slices.Repeat([]float64{math.NaN()}, 11))
		for i, mixture := range mixtures {
			meanError += math.Abs(mixture.ComputeMean()-sim.LenientFraction*lenient[i]-(1-sim.LenientFraction)*strict[i]) / 180
			if residual := mixture.ComputeMean() - average[i].ComputeMean() - floats.Sum(effects[i]); math.Abs(residual) > 1e-9 {
				t.Fatalf("expected the Shapley values to sum to the difference, actual residual %v", residual)
			}
		}
		if lenient[2]-strict[2] > 1.5 {
			expectedBimodalCount++
			if len(mixtures[2].FindModes()) == 2 {
				bimodalCount++
			}
		}
	}
	if meanError > 0.15 || expectedBimodalCount < 10 || bimodalCount < expectedBimodalCount*9/10 {
		t.Errorf("expected a mean error of at most 0.15 and 90%% bimodal predictions; actual %.2f and %d of %d", meanError, bimodalCount, expectedBimodalCount)
	}
}

// generateUnrelatedSurvey returns bimodal ratings from 1 to 5 that vary between paths independently of the features.
func generateUnrelatedSurvey(seed uint64, pathCount, ratingsPerPath int) *Survey {
	s, random := &Survey{Features: []Column{{Name: "a"}, {Name: "b"}, {Name: "c"}}, Items: []Column{{Name: "liked"}}}, newRandom(seed)
	for path := range pathCount {
		features, pathEffect := drawNormals(3, 1, random), 0.3*random.NormFloat64()
		for range ratingsPerPath {
			for i, v := range features {
				s.Features[i].Values = append(s.Features[i].Values, v)
			}
			rating := math.Round(1.5 + 3*float64(random.IntN(2)) + pathEffect + 0.4*random.NormFloat64())
			s.PathIDs, s.Items[0].Values = append(s.PathIDs, strconv.Itoa(path)), append(s.Items[0].Values, min(5, max(1, rating)))
		}
	}
	return s
}

func TestTrainUnrelatedFeatures(t *testing.T) {
	if testing.Short() {
		t.Skip("trains several models")
	}
	for seed := range uint64(2) {
		s := must(Train(t.Context(), generateUnrelatedSurvey(seed, 30, 12), Options{MemberCount: 2, Seed: seed, SkipOneComponent: true})).Evaluation
		// No distribution over five levels has a negative loss, but a mixture with a spike on each level would.
		if s.Gain.IsSignificant || s.ScaleGains[0].IsSignificant || getNLL(s, Ensemble) < 1 || getNLL(s, InterceptOnly) > getNLL(s, Gaussian) {
			t.Errorf("expected no significant gain and a loss of at least 1, actual %+v", s)
		}
	}
}

func TestTrainIndependentOfCoreCount(t *testing.T) {
	train := func(coreCount int) *Model {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(coreCount))
		return must(Train(t.Context(), generateUnrelatedSurvey(1, 10, 3), Options{MemberCount: 1, ComponentCount: 2, SkipOneComponent: true}))
	}
	var saved Model
	if err := json.Unmarshal(must(json.Marshal(train(1))), &saved); err != nil || saved.Validate() != nil {
		t.Fatal(err, saved.Validate())
	}
	if diff := cmp.Diff(&saved, train(3)); diff != "" {
		t.Error(diff)
	}
	saved.Members[0] = saved.Members[0][1:]
	if saved.Validate() == nil {
		t.Error("expected an error for a network that lacks a weight")
	}
}

func getDataPath(t testing.TB, name string) string {
	if os.Getenv("DEBRIEF_DATA") == "" {
		t.Skip("DEBRIEF_DATA is not set")
	}
	return filepath.Join(os.Getenv("DEBRIEF_DATA"), "attribution", name)
}

func TestSocialNavigationRatings(t *testing.T) {
	s := must(ReadSurvey(must(load.Read(t.Context(), []string{getDataPath(t, "socnav_ratings.csv")}, load.Options{})), Layout{}))
	evaluation := must(Train(t.Context(), s, Options{Seed: 1})).Evaluation
	t.Logf("%+v", evaluation)
	if len(s.Features) != 11 || len(s.Items) != 4 || evaluation.PathCount != 21 || getNLL(evaluation, Ensemble) > getNLL(evaluation, Uniform) {
		t.Errorf("expected 11 features, 4 items and 21 paths; actual %d, %d and %+v", len(s.Features), len(s.Items), evaluation)
	}
}

// BenchmarkTrain fits the ensemble of eight, and the 60 further networks of its evaluation. The target is 5 s.
func BenchmarkTrain(b *testing.B) {
	s, _ := simulateSurvey(1)
	for b.Loop() {
		must(Train(b.Context(), s, Options{Seed: 1}))
	}
}
