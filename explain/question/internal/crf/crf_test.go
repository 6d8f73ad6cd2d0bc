package crf

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// A coin shows its own label only at the first position; each later label follows from the one before.
func rotating(random *rand.Rand, length int) (e Example) {
	first := random.IntN(3)
	for i := range length {
		p := Position{Features: []Feature{Hash("noise", string(rune('a'+random.IntN(4))))}, Allowed: 0b111}
		if i == 0 {
			p.Features = append(p.Features, Hash("shows", string(rune('a'+first))))
		}
		e.Sequence, e.Labels = append(e.Sequence, p), append(e.Labels, (first+i)%3)
	}
	return e
}

func trained(random *rand.Rand, passes int) Model {
	var examples []Example
	for range 100 {
		examples = append(examples, rotating(random, 1+random.IntN(5)))
	}
	model, _ := Training{Passes: passes, Rate: 0.4, Least: 0.05}.Fit(examples, random)
	return model
}

func TestLearnsWhatOnlyTransitionsShow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	model := trained(random, 8)
	for range 20 {
		e := rotating(random, 9)
		if got, p := model.Label(e.Sequence); !slices.Equal(got, e.Labels) || p < 0.7 {
			t.Errorf("got %v with probability %v, want %v", got, p, e.Labels)
		}
	}
}

func TestLabelEqualsTryingEveryPath(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	model := trained(random, 1)
	for range 100 {
		sequence := rotating(random, 1+random.IntN(5)).Sequence
		for i := range sequence {
			sequence[i].Allowed = Set(1 + random.IntN(7))
		}
		score := func(path []int) float64 {
			sum := 0.0
			for i, label := range path {
				var s scores
				for _, f := range sequence[i].Features {
					model.add(f, &s)
				}
				if i > 0 {
					model.add(Feature(path[i-1]), &s)
				}
				if sum += s[label]; !sequence[i].Allowed.Has(label) {
					return 0
				}
			}
			return math.Exp(sum)
		}
		var best, all float64
		for code := range int(math.Pow(3, float64(len(sequence)))) {
			path := make([]int, len(sequence))
			for i := range path {
				path[i], code = code%3, code/3
			}
			best, all = max(best, score(path)), all+score(path)
		}
		if got, p := model.Label(sequence); math.Abs(score(got)/best-1) > 1e-9 || math.Abs(p-best/all) > 1e-9 {
			t.Fatalf("path %v has probability %v; the best has %v", got, p, best/all)
		}
	}
}
