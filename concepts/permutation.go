package concepts

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/debrief-workbench/debrief/internal/parallel"
)

// permutationCount is the number of shifted copies of the labels, which gives a significance level of 0.01.
const permutationCount = 99

// IsSignificant reports whether the search that found d has a higher gain on q than on each of permutationCount circular shifts of
// q.Class. A shift preserves the frequency and duration of actions, and removes only their dependence on the signals.
func (v *Vocabulary) IsSignificant(ctx context.Context, q Query, d *Description) (bool, error) {
	const batchSize, minPermutations, earlyStopSigmas, minRows, maxRows, maxCells = 4, 16, 7, 2000, 6000, 600_000
	terms := slices.Concat(v.declared, v.signals)
	q.MaxLiterals, q.Subclasses = 0, nil
	for _, l := range d.ListLiterals() {
		q.MaxLiterals += l.Term.Size()
	}
	// Steps of class Skip are not shifted.
	var labeledSteps []int
	for step, class := range q.Class {
		if class != Skip {
			labeledSteps = append(labeledSteps, step)
		}
	}
	type searchResult struct {
		gain float64
		err  error
	}
	searchShifted := func(shift int) searchResult {
		shifted := q
		shifted.Class = slices.Clone(q.Class)
		for i, step := range labeledSteps {
			shifted.Class[step] = q.Class[labeledSteps[(i+shift)%len(labeledSteps)]]
		}
		if shift > 0 {
			shifted.IsEffect = nil // no signal lags a shifted action
		}
		if shift > 0 && slices.Equal(shifted.Class, q.Class) {
			return searchResult{} // shift is a multiple of the period of q.Class
		}
		s := v.drawSample(shifted.makeTarget(), max(minRows, min(maxRows, maxCells/len(terms))))
		_, summary, err := s.searchFormula(ctx, shifted, terms, d.isNegated, true)
		return searchResult{summary.Gain, err}
	}
	observed := searchShifted(0)
	if observed.err != nil || observed.gain <= 0 {
		return false, observed.err
	}
	// Multiples of the golden ratio form a low-discrepancy sequence of shifts.
	offset := rand.New(rand.NewPCG(v.seed, 2)).Float64()
	var nullGains []float64
	for len(nullGains) < permutationCount {
		shifts := make([]int, min(batchSize, permutationCount-len(nullGains)))
		for i := range shifts {
			_, fraction := math.Modf(offset + math.Phi*float64(len(nullGains)+i))
			shifts[i] = 1 + int(fraction*float64(len(labeledSteps)-1))
		}
		for _, result := range parallel.Map(shifts, searchShifted) {
			if result.err != nil || result.gain >= observed.gain-1e-6 {
				return false, result.err
			}
			nullGains = append(nullGains, result.gain)
		}
		// The null gain is a maximum over many tests and so has a light tail: no further shift is likely to exceed this.
		if mean, stdDev := stat.MeanStdDev(nullGains, nil); len(nullGains) >= minPermutations && stdDev > 0 && observed.gain > mean+earlyStopSigmas*stdDev {
			break
		}
	}
	return true, nil
}
