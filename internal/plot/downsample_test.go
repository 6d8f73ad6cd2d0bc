package plot

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

func TestDownsampleMatchesPerSampleBucketing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := rapid.SliceOf(rapid.Float64Range(-5, 15)).Draw(t, "times")
		slices.Sort(times)
		nonFinite := rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1)})
		values := rapid.SliceOfN(rapid.OneOf(rapid.Float64(), nonFinite), len(times), len(times)).Draw(t, "values")
		n, to := rapid.IntRange(1, 8).Draw(t, "n"), rapid.SampledFrom([]float64{0, 10}).Draw(t, "to")
		samplesByBucket, expected := make([][]float64, n), make([]Bucket, n)
		for i, v := range values {
			if bucket := FindBucket(times[i], 0, to, n); bucket < 0 || bucket == n {
				continue
			} else if math.IsNaN(v) || math.IsInf(v, 0) {
				expected[bucket].HasGap = true
			} else {
				samplesByBucket[bucket] = append(samplesByBucket[bucket], v)
			}
		}
		for i, samples := range samplesByBucket {
			expected[i].Count = len(samples)
			if samples == nil {
				samples = []float64{math.NaN()}
			}
			expected[i].First, expected[i].Min, expected[i].Max, expected[i].Last = samples[0], slices.Min(samples), slices.Max(samples), samples[len(samples)-1]
		}
		if diff := cmp.Diff(expected, Downsample(times, values, 0, to, n), cmpopts.EquateNaNs()); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestDownsamplerMatchesDownsample(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	times, values := make([]float64, 5000), make([]float64, 5000)
	for i := range times {
		times[i], values[i] = float64(i), random.NormFloat64()
		if i/300%4 == 1 || random.IntN(900) == 0 {
			values[i] = math.NaN()
		}
	}
	downsampler := NewDownsampler(times, values)
	for range 300 {
		from, span, n := random.Float64()*5200-100, random.Float64()*5000, 1+random.IntN(20)
		if diff := cmp.Diff(Downsample(times, values, from, from+span, n), downsampler.Downsample(from, from+span, n), cmpopts.EquateNaNs()); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestDrawSeriesHoldsValuesUntilGap(t *testing.T) {
	c := NewCanvas(6, 1)
	c.DrawSeries(Downsample([]float64{0, 4, 5, 7, 10, 11}, []float64{0, 3, 3, math.NaN(), 1, 1}, 0, 12, 12), 0, 3)
	if actual, expected := c.RenderLines(), []string{"⣀⣀⡏  ⠤"}; !slices.Equal(actual, expected) {
		t.Errorf("expected %q, actual %q", expected, actual)
	}
}

func TestDrawLineClips(t *testing.T) {
	c := NewCanvas(2, 1)
	c.DrawLine(0, 0, 7, 7)
	if actual, expected := c.RenderLines(), []string{"⠑⢄"}; !slices.Equal(actual, expected) {
		t.Errorf("expected %q, actual %q", expected, actual)
	}
}
