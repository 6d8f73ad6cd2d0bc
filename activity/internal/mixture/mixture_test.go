package mixture

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

const dimensions = 3

// drawSample returns correlated frames around center, and their moments.
func drawSample(random *rand.Rand, center float64) (frames [][]float64, moments []float64) {
	moments = make([]float64, CountMoments(dimensions))
	for range 8 {
		a, b := random.NormFloat64(), random.NormFloat64()
		x := []float64{center + a, a + 0.5*b, 3 + b + random.NormFloat64()}
		frames = append(frames, x)
		floats.AddScaled(moments, 1.0/8, []float64{1, x[0], x[1], x[2], x[0] * x[0], x[1] * x[0], x[1] * x[1], x[2] * x[0], x[2] * x[1], x[2] * x[2]})
	}
	return frames, moments
}

// The oracle is gonum's Mahalanobis distance. With one class, the pooled covariance equals the class's.
func TestDistanceMatchesMahalanobis(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var samples [][]float64
	var values []float64
	for range 10 {
		frames, moments := drawSample(random, 0)
		samples = append(samples, moments)
		for _, x := range frames {
			values = append(values, x...)
		}
	}
	data, mean := mat.NewDense(80, dimensions, values), mat.NewVecDense(dimensions, nil)
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, data, nil)
	covariance.ScaleSym(79.0/80, &covariance)
	for i := range dimensions {
		mean.SetVec(i, stat.Mean(mat.Col(nil, i, data), nil))
	}
	var factors mat.Cholesky
	factors.Factorize(&covariance)
	fitted := NewPool([][][]float64{samples}, dimensions).Fit(samples, random)
	frames, moments := drawSample(random, 2)
	expected := 0.0
	for _, x := range frames {
		expected += math.Pow(stat.Mahalanobis(mat.NewVecDense(dimensions, x), mean, &factors), 2) / 8
	}
	if actual := floats.Dot(fitted[0].Coefficients, moments); len(fitted) != 1 || math.Abs(actual/expected-1) > 0.03 { // the tolerance allows for regularization
		t.Errorf("actual %d components and distance %v, expected 1 and %v", len(fitted), actual, expected)
	}
}

func TestFitBimodalClass(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 2))
		classes := make([][][]float64, 6)
		for i := range 6 * 30 {
			center := 0.0
			if i%6 == 0 {
				center = float64(i/6%2*16 - 8)
			}
			_, moments := drawSample(random, center)
			classes[i%6] = append(classes[i%6], moments)
		}
		pool := NewPool(classes, dimensions)
		if bimodal, unimodal := pool.Fit(classes[0], random), pool.Fit(classes[1], random); len(bimodal) != 2 || len(unimodal) != 1 {
			t.Errorf("seed %d: actual %d and %d components, expected 2 and 1", seed, len(bimodal), len(unimodal))
		}
	}
}
