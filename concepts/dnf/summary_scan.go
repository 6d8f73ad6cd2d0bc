package dnf

import (
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/internal/order"
	"github.com/debrief-workbench/debrief/internal/parallel"
)

const (
	maxOrderedBins = 64
	maxNominalBins = 254
	otherBin       = 254 // nominal values beyond the first maxNominalBins
	missingBin     = 255
)

// A binning assigns each value of a variable to a bin, so that one pass over a subset scores all of its tests.
type binning struct {
	bins      []uint8
	minValues []float64 // by bin
	isExact   bool      // every bin contains one distinct value
}

// newBinning takes the bin edges from the values at edgeRows.
func newBinning(v Variable, edgeRows []int32) binning {
	var values []float64
	for _, i := range edgeRows {
		if x := v.Values[i]; x == x {
			values = append(values, x)
		}
	}
	order.Sort(values)
	b := binning{bins: make([]uint8, len(v.Values)), minValues: slices.Compact(slices.Clone(values)), isExact: true}
	if v.IsNominal {
		b.binNominal(v.Values)
		return b
	}
	if len(b.minValues) > maxOrderedBins {
		b.minValues = b.minValues[:0]
		for i := range maxOrderedBins {
			b.minValues = append(b.minValues, values[i*len(values)/maxOrderedBins])
		}
		b.minValues = slices.Compact(b.minValues)
	}
	var edges [maxOrderedBins]float64
	for i := copy(edges[:], b.minValues); i < maxOrderedBins; i++ {
		edges[i] = math.NaN()
	}
	for i, x := range v.Values {
		index := 0
		for step := maxOrderedBins / 2; step > 0; step /= 2 {
			index += step & -convertBoolToInt(edges[(index+step)%maxOrderedBins] <= x)
		}
		b.bins[i] = uint8(index)
		if x != x {
			b.bins[i] = missingBin
		} else if edges[index%maxOrderedBins] != x {
			b.isExact = false
		}
	}
	return b
}

func convertBoolToInt(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (b *binning) binNominal(values []float64) {
	b.minValues = b.minValues[:min(len(b.minValues), maxNominalBins)]
	for i, x := range values {
		index := slices.Index(b.minValues, x)
		switch {
		case x != x:
			index = missingBin
		case index < 0 && len(b.minValues) < maxNominalBins:
			index, b.minValues = len(b.minValues), append(b.minValues, x)
		case index < 0:
			index = otherBin
		}
		b.bins[i] = uint8(index)
	}
}

// labelWeights are the total weights of some positive and negative examples.
type labelWeights struct{ positive, negative float64 }

func (t labelWeights) add(u labelWeights) labelWeights {
	return labelWeights{t.positive + u.positive, t.negative + u.negative}
}

func (t labelWeights) subtract(u labelWeights) labelWeights {
	return labelWeights{t.positive - u.positive, t.negative - u.negative}
}

func (t labelWeights) computeNetWeight() float64 { return t.positive - t.negative }

// A gainFunc scores a test by the weights that pass it. It may return bestGain instead of a lower gain.
type gainFunc func(passed labelWeights, bestGain float64) float64

func computeNetGain(passed labelWeights, _ float64) float64 { return passed.computeNetWeight() }

// newFOILGain returns the log ratio of a test's precision to that of total, times the positive weight that passes.
func newFOILGain(total labelWeights) gainFunc {
	prior := total.positive / (total.positive + total.negative)
	return func(passed labelWeights, bestGain float64) float64 {
		expected := prior * (passed.positive + passed.negative)
		if passed.positive <= expected*(1+1e-9) || passed.positive < 1e-6 {
			return 0
		} else if passed.positive*(passed.positive-expected) < bestGain*expected { // log x ≤ x − 1
			return bestGain
		}
		return passed.positive * math.Log(passed.positive/(passed.positive+passed.negative)/prior)
	}
}

// A weightedSubset stores the weights of its examples contiguously.
type weightedSubset struct {
	LabeledSubset
	positiveWeights, negativeWeights []float32
	total                            labelWeights
}

func newWeightedSubset(subset LabeledSubset, weights []float32) *weightedSubset {
	gather := func(rows []int32) (out []float32, sum float64) {
		out = make([]float32, len(rows))
		for i, row := range rows {
			weight := float32(1)
			if weights != nil {
				weight = weights[row]
			}
			out[i], sum = weight, sum+float64(weight)
		}
		return out, sum
	}
	w := &weightedSubset{LabeledSubset: subset}
	w.positiveWeights, w.total.positive = gather(subset.Positive)
	w.negativeWeights, w.total.negative = gather(subset.Negative)
	return w
}

type candidate struct {
	Test
	gain float64
	// An ordered test cuts between lowBin and highBin. passedOutside is the weight that passes it in other bins, and gainUpperBound is
	// its gain if the cut separated those two bins perfectly.
	lowBin, highBin uint8
	passedOutside   labelWeights
	gainUpperBound  float64
}

// A histogram is the weight in each bin of a variable.
type histogram [256]float64

// histogramBatchSize is the number of histograms filled in one pass. Consecutive examples tend to be in the same bin, so with one
// histogram each addition would stall on the previous one.
const histogramBatchSize = 4

func (s *search) fillHistograms(histograms *[histogramBatchSize]histogram, vars []int, rows []int32, weights []float32) {
	getBins := func(i int) []uint8 { return s.binnings[vars[min(i, len(vars)-1)]].bins }
	a := getBins(0)
	b, c, d, weights := getBins(1)[:len(a)], getBins(2)[:len(a)], getBins(3)[:len(a)], weights[:len(rows)]
	for i, row := range rows {
		w := float64(weights[i])
		histograms[0][a[row]] += w
		histograms[1][b[row]] += w
		histograms[2][c[row]] += w
		histograms[3][d[row]] += w
	}
}

// scanHistogram returns the best test of variable v that cuts between bins.
func (s *search) scanHistogram(v int, positive, negative *histogram, total labelWeights, computeGain gainFunc) candidate {
	b := &s.binnings[v]
	best := candidate{gain: math.Inf(-1)}
	var previousBin uint8
	consider := func(op Op, index int, passed labelWeights) {
		if gain := computeGain(passed, best.gain); gain > best.gain+1e-9 {
			best.Op, best.gain, best.lowBin, best.highBin, best.passedOutside = op, gain, previousBin, uint8(index), passed
		}
	}
	nonMissing, below := total.subtract(labelWeights{positive[missingBin], negative[missingBin]}), labelWeights{}
	for index := range b.minValues {
		inBin := labelWeights{positive[index], negative[index]}
		switch {
		case inBin == labelWeights{}:
		case s.Vars[v].IsNominal:
			consider(Equal, index, inBin)
			if len(b.minValues) > 2 {
				consider(NotEqual, index, nonMissing.subtract(inBin))
			}
		case below != labelWeights{}:
			consider(Less, index, below)
			consider(GreaterEqual, index, nonMissing.subtract(below))
		}
		if inBin != (labelWeights{}) {
			below, previousBin = below.add(inBin), uint8(index)
		}
	}
	if math.IsInf(best.gain, -1) {
		return best
	}
	best.Var, best.Value, best.gainUpperBound = v, b.minValues[best.highBin], best.gain
	if !b.isExact {
		passedBin := best.highBin
		if best.Op.IsUpperBound() {
			passedBin = best.lowBin
		}
		best.passedOutside = best.passedOutside.subtract(labelWeights{positive[passedBin], negative[passedBin]})
		best.gainUpperBound = computeGain(best.passedOutside.add(labelWeights{positive: positive[best.lowBin] + positive[best.highBin]}), 0)
	}
	return best
}

// refineCut moves the threshold of an ordered test to the best cut within its two adjacent bins.
func (s *search) refineCut(c candidate, subset *weightedSubset, computeGain gainFunc) candidate {
	b := &s.binnings[c.Var]
	if b.isExact {
		return c
	}
	selectBoundaryRows := func(rows []int32) (selected []int32) {
		for _, row := range rows {
			if b.bins[row]-c.lowBin <= c.highBin-c.lowBin {
				selected = append(selected, row)
			}
		}
		return selected
	}
	boundary := LabeledSubset{Positive: selectBoundaryRows(subset.Positive), Negative: selectBoundaryRows(subset.Negative)}
	gaps, nonMissing := newWeightedSubset(boundary, s.Weight).findGaps(s.Vars[c.Var].Values, math.Inf(-1), math.Inf(1))
	c.gain = math.Inf(-1)
	for _, g := range gaps {
		if gain := computeGain(c.passedOutside.add(g.getPassedWeights(c.Op, nonMissing)), c.gain); gain > c.gain+1e-9 {
			c.gain, c.Value = gain, g.computeMidpoint()
		}
	}
	return c
}

// findBestTest returns the test of any of vars with the highest computeScore. ok is false if none exceeds minScore.
func (s *search) findBestTest(vars []int, subset *weightedSubset, computeGain gainFunc, computeScore func(candidate) float64,
	minScore float64) (best candidate, ok bool) {
	const maxRefinedCandidates, minParallelValues = 3, 100_000
	rowCount := len(subset.Positive) + len(subset.Negative)
	s.operationCount.Add(int64(len(vars) * (rowCount + 4*maxOrderedBins)))
	candidates := make([]candidate, len(vars))
	scanBatch := func(batchIndex int) {
		var positive, negative [histogramBatchSize]histogram
		batch := vars[batchIndex*histogramBatchSize : min(len(vars), (batchIndex+1)*histogramBatchSize)]
		s.fillHistograms(&positive, batch, subset.Positive, subset.positiveWeights)
		s.fillHistograms(&negative, batch, subset.Negative, subset.negativeWeights)
		for i, v := range batch {
			candidates[batchIndex*histogramBatchSize+i] = s.scanHistogram(v, &positive[i], &negative[i], subset.total, computeGain)
		}
	}
	if batchCount := (len(vars) + histogramBatchSize - 1) / histogramBatchSize; rowCount*len(vars) > minParallelValues {
		parallel.For(batchCount, scanBatch)
	} else {
		for batchIndex := range batchCount {
			scanBatch(batchIndex)
		}
	}
	cannotImprove := func(c candidate) bool {
		return computeScore(candidate{Test: c.Test, gain: c.gainUpperBound}) <= minScore+1e-6
	}
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return math.IsInf(c.gain, -1) || cannotImprove(c) })
	order.SortBy(candidates, func(c candidate) float64 { return -computeScore(c) })
	refinedCount := 0
	for _, c := range candidates {
		if cannotImprove(c) || !s.isAllowed(c.Var, subset.Class) {
			continue
		}
		c = s.refineCut(c, subset, computeGain)
		if computeScore(c) > minScore+1e-6 {
			best, ok, minScore = c, true, computeScore(c)
		}
		refinedCount++
		if refinedCount == maxRefinedCandidates {
			break
		}
	}
	return best, ok
}
