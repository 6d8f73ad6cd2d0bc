package dnf

import (
	"cmp"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/order"
)

// A gap lies between two adjacent distinct values of a subset's examples.
type gap struct {
	low, high float64
	below     labelWeights // of the examples with a value of at most low
}

func (g gap) getPassedWeights(op Op, nonMissing labelWeights) labelWeights {
	if op.IsUpperBound() {
		return g.below
	}
	return nonMissing.subtract(g.below)
}

// computeMidpoint returns a threshold t with low < t <= high.
func (g gap) computeMidpoint() float64 {
	if mid := g.low/2 + g.high/2; mid > g.low && !math.IsInf(mid, 0) {
		return mid
	} else if math.IsInf(g.high, 1) && !math.IsInf(g.low, -1) {
		return g.low + max(1, math.Abs(g.low))
	}
	return g.high
}

// findGaps returns the gaps that overlap [from, to], sorting only that range, and the weights of all examples with a value.
func (subset *weightedSubset) findGaps(values []float64, from, to float64) (gaps []gap, nonMissing labelWeights) {
	type point struct {
		value  float64
		weight float32 // negated for a negative example
	}
	var points []point
	before, after := math.Inf(-1), math.Inf(1)
	collect := func(rows []int32, weights []float32, sign float32) (below, total float64) {
		for i, row := range rows {
			x, w := values[row], float64(weights[i])
			low, high := convertBoolToInt(x < from), convertBoolToInt(x > to)
			below += w * float64(low)
			total += w * float64(low|high)
			if convertBoolToInt(x > before)&low != 0 {
				before = x
			}
			if convertBoolToInt(x < after)&high != 0 {
				after = x
			}
			if low|high == 0 && x == x {
				points = append(points, point{x, sign * weights[i]})
				total += w
			}
		}
		return below, total
	}
	var below labelWeights
	below.positive, nonMissing.positive = collect(subset.Positive, subset.positiveWeights, 1)
	below.negative, nonMissing.negative = collect(subset.Negative, subset.negativeWeights, -1)
	order.SortBy(points, func(p point) float64 { return p.value })
	for _, p := range points {
		if p.value > before && below != (labelWeights{}) {
			gaps = append(gaps, gap{before, p.value, below})
		}
		before, below = p.value, below.add(labelWeights{float64(max(p.weight, 0)), float64(max(-p.weight, 0))})
	}
	if rest := nonMissing.subtract(below); rest.positive+rest.negative > 1e-6 && below != (labelWeights{}) {
		gaps = append(gaps, gap{before, after, below})
	}
	return gaps, nonMissing
}

// ComputeSplitError returns the weight in subset that the best threshold on values misclassifies.
func ComputeSplitError(values []float64, subset LabeledSubset, weights []float32) float64 {
	weighted := newWeightedSubset(subset, weights)
	gaps, nonMissing := weighted.findGaps(values, math.Inf(-1), math.Inf(1))
	best := max(0, nonMissing.computeNetWeight())
	for _, g := range gaps {
		best = max(best, g.below.computeNetWeight(), nonMissing.subtract(g.below).computeNetWeight())
	}
	return weighted.total.positive - best
}

// RefineThresholds refits each threshold of l on examples, which may far outnumber the training sample, and moves it to the shortest
// decimal with an equivalent error. It also returns the gap that contains each threshold.
func RefineThresholds(examples Examples, l List) (List, map[Test][2]float64) {
	b := newScorer(examples)
	var refined []Test
	gaps := map[Test][2]float64{}
	return b.rewriteRules(b.evaluateList(l), func(affected affectedExamples, r rule, _ ruleList) rule {
		for j, c := range r.tests {
			if c.Op.IsUpperBound() || c.Op.IsLowerBound() {
				t, g := b.refineThreshold(c.Test, affected.restrict(b.computeCoverage(r.removeTest(j))).listRows(), refined)
				if other, isShared := gaps[t]; isShared {
					g.low, g.high = max(g.low, other[0]), min(g.high, other[1])
				}
				gaps[t] = [2]float64{g.low, g.high}
				refined = append(refined, t)
				if t != c.Test {
					r = r.replaceTest(j, b.evaluateTest(t))
				}
			}
		}
		return r
	}).export(), gaps
}

func (b *scorer) refineThreshold(t Test, subset LabeledSubset, earlier []Test) (Test, gap) {
	values, weighted := b.Vars[t.Var].Values, newWeightedSubset(subset, b.Weight)
	from, to := findNeighborhood(values, subset, t.Value)
	gaps, nonMissing := weighted.findGaps(values, from, to)
	if len(gaps) == 0 {
		return t, gap{}
	}
	computeNet := func(g gap) float64 { return g.getPassedWeights(t.Op, nonMissing).computeNetWeight() }
	best := slices.MaxFunc(gaps, func(a, b gap) int { return cmp.Compare(computeNet(a), computeNet(b)) })
	// With label noise the best gap is an estimate, so any gap that is not significantly worse may supply the threshold.
	noise := math.Sqrt(max(0, weighted.total.positive-computeNet(best))) / 2
	gaps = slices.DeleteFunc(gaps, func(g gap) bool {
		moved := g.below.subtract(best.below)
		return computeNet(best)-computeNet(g) > min(noise, 1.5*math.Sqrt(math.Abs(moved.positive+moved.negative)))+1e-6
	})
	chosen, value, roundness := best, t.Value, math.MinInt
	for _, g := range gaps {
		x, r := numeric.FindSimplestDecimal(g.low, g.high)
		for _, e := range earlier {
			if e.Var == t.Var && g.low <= e.Value && e.Value <= g.high && (e.Value != g.low || includesLow(e.Op)) && (e.Value != g.high || !includesLow(e.Op)) {
				return replaceThreshold(t, e.Value, includesLow(e.Op)), g // reusing a threshold makes the rules easier to read
			}
		}
		if r > roundness || r == roundness && computeNet(g) > computeNet(chosen) {
			chosen, value, roundness = g, x, r
		}
	}
	// Prefer a strict inequality when no example equals the threshold.
	return replaceThreshold(t, value, value == chosen.low || value != chosen.high && t.Op.IsLowerBound()), chosen
}

// includesLow reports whether op treats a value equal to its threshold like the values below it.
func includesLow(op Op) bool { return op == LessEqual || op == Greater }

func replaceThreshold(t Test, value float64, isLowIncluded bool) Test {
	op := Less
	if isLowIncluded {
		op = LessEqual
	}
	if t.Op.IsLowerBound() {
		op = op.Negate()
	}
	return Test{t.Var, op, value}
}

// findNeighborhood estimates the range of the neighborCount values of subset on each side of x.
func findNeighborhood(values []float64, subset LabeledSubset, x float64) (from, to float64) {
	const maxProbes, neighborCount = 2048, 3000
	from, to = math.Inf(-1), math.Inf(1)
	stride := 1 + (len(subset.Positive)+len(subset.Negative))/maxProbes
	var probed []float64
	for _, rows := range [][]int32{subset.Positive, subset.Negative} {
		for i := 0; i < len(rows); i += stride {
			if v := values[rows[i]]; v == v {
				probed = append(probed, v)
			}
		}
	}
	slices.Sort(probed)
	index, _ := slices.BinarySearch(probed, x)
	radius := max(8, neighborCount/stride)
	if index-radius > 0 {
		from = probed[index-radius]
	}
	if index+radius < len(probed) {
		to = probed[index+radius]
	}
	return from, to
}
