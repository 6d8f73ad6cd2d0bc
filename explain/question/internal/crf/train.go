package crf

import (
	"encoding/binary"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
)

// An Example is a sequence with its true labels, each of which its position must allow.
type Example struct {
	Sequence []Position
	Labels   []int
}

// Training says how a model is fitted.
type Training struct {
	Passes int
	Rate   float64
	// Dropout is the share of features hidden at each visit, so that no one wording carries a decision.
	Dropout float64
	// Least is the smallest weight that is kept.
	Least float64
	// Seen is how often a feature must occur to get any.
	Seen int
}

type weights struct{ values, squares scores }

type trainer struct {
	Training
	weights map[Feature]*weights
}

// Fit maximises the examples' conditional likelihood by AdaGrad (Duchi, Hazan and Singer, 2011).
// It returns the model and the mean loss of the last pass.
func (t Training) Fit(examples []Example, random *rand.Rand) (_ Model, loss float64) {
	tr := trainer{t, map[Feature]*weights{}}
	occurrences := map[Feature]int{}
	for _, e := range examples {
		for _, p := range e.Sequence {
			for i := 0; !p.Allowed.single() && i < len(p.Features); i++ {
				occurrences[p.Features[i]]++
			}
		}
	}
	hidden := func(f Feature) bool { return random.Float64() < t.Dropout || occurrences[f] < t.Seen }
	for range t.Passes {
		loss = 0
		for _, i := range random.Perm(len(examples)) {
			sequence := slices.Clone(examples[i].Sequence)
			for j, p := range sequence {
				if sequence[j].Features = nil; !p.Allowed.single() {
					sequence[j].Features = slices.DeleteFunc(slices.Clone(p.Features), hidden)
				}
			}
			loss += tr.learn(sequence, examples[i].Labels) / float64(len(examples))
		}
	}
	var records []byte
	for _, f := range slices.Sorted(maps.Keys(tr.weights)) {
		for label, w := range tr.weights[f].values {
			if math.Abs(w) >= t.Least {
				records = append(binary.BigEndian.AppendUint32(records, uint32(f)), byte(label), byte(int8(max(-127, min(127, math.Round(w/weightUnit))))))
			}
		}
	}
	return Model(records), loss
}

func (tr trainer) add(f Feature, to *scores) {
	if w := tr.weights[f]; w != nil {
		for label, value := range &w.values {
			to[label] += value
		}
	}
}

// step moves one weight along its gradient.
func (tr trainer) step(f Feature, label int, gradient float64) {
	const negligible, damping = 2e-3, 0.3
	if math.Abs(gradient) < negligible {
		return
	}
	w := tr.weights[f]
	if w == nil {
		w = new(weights)
		tr.weights[f] = w
	}
	w.squares[label] += float64(gradient * gradient) // the conversion forbids a fused multiply-add
	w.values[label] += tr.Rate * gradient / math.Sqrt(damping+w.squares[label])
}

// learn takes one step on an example, by the forward-backward algorithm, and returns its loss.
func (tr trainer) learn(sequence []Position, truth []int) (loss float64) {
	l := newLattice(sequence, tr.add)
	ahead, all := l.forward(logAdd)
	indicator := func(holds bool) float64 {
		if holds {
			return 1
		}
		return 0
	}
	loss = all
	var behind scores // of all paths on from each label of position i
	for i, s := range slices.Backward(sequence) {
		loss -= l.nodes[i][truth[i]]
		for label := range s.Allowed.each {
			gradient := indicator(label == truth[i]) - math.Exp(ahead[i][label]+behind[label]-all)
			for _, f := range s.Features {
				tr.step(f, label, gradient)
			}
		}
		if i == 0 {
			break
		}
		loss -= l.edges[truth[i-1]][truth[i]]
		var earlier scores
		for before := range sequence[i-1].Allowed.each {
			earlier[before] = math.Inf(-1)
			for label := range s.Allowed.each {
				onward := l.edges[before][label] + l.nodes[i][label] + behind[label]
				earlier[before] = logAdd(earlier[before], onward)
				tr.step(Feature(before), label, indicator(before == truth[i-1] && label == truth[i])-math.Exp(ahead[i-1][before]+onward-all))
			}
		}
		behind = earlier
	}
	return loss
}
