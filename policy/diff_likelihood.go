package policy

import (
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/debrief-workbench/debrief/internal/numeric"
)

// The minimum log likelihood ratio of a difference, before and after adjusting for confounders.
const minEvidence, minAdjustedEvidence = 10, 6

// A contrast measures, within strata, how much the versions differ in their rate of an action.
type contrast struct {
	evidence       float64
	rates          [2]float64 // mean over the strata, weighted by evidence
	blockCount     int        // blocks that support the difference, in the version with fewer
	leadingStratum stratum    // the stratum with the most evidence
}

func (k contrast) computeRateDifference() float64 { return k.rates[1] - k.rates[0] }

func (k contrast) hasSameSign(other contrast) bool {
	return k.computeRateDifference()*other.computeRateDifference() > 0
}

func (k contrast) isSignificant(threshold float64) bool {
	return k.evidence >= threshold && k.blockCount >= minOccurrenceCount
}

// isDecisive reports whether one version contradicts the other. A smaller shift in rate may have an unlogged cause.
func (k contrast) isDecisive() bool {
	const largeDifference, maxNoiseRate, minDifference = 0.75, 0.002, 0.05
	low, high := min(k.rates[0], k.rates[1]), max(k.rates[0], k.rates[1])
	return high-low >= largeDifference || (low <= maxNoiseRate || high >= 1-maxNoiseRate) && high-low >= minDifference
}

// computeScore ranks a condition that fits the difference above a wider condition that contains it.
func (k contrast) computeScore() float64 { return k.evidence * math.Abs(k.computeRateDifference()) }

// A stratum is the steps with the same previous action and the same values of some further conditions.
type stratum struct{ previousAction, splitBits int32 }

func (c *comparison) getStratum(step uint, splits []*bitset.BitSet) stratum {
	s := stratum{previousAction: c.previousActions[step]}
	for i, split := range splits {
		if split.Test(step) {
			s.splitBits |= 1 << i
		}
	}
	return s
}

type proportion struct{ stepCount, actionCount float64 }

func (t proportion) computeRate() float64 { return t.actionCount / t.stepCount }

// computeNegativeLogLikelihood is for a Bernoulli model at its maximum likelihood rate.
func (t proportion) computeNegativeLogLikelihood() float64 {
	return t.stepCount * stat.Entropy([]float64{t.computeRate(), 1 - t.computeRate()})
}

// A cell is the intersection of a block and a stratum.
type cell struct {
	proportion
	block, version, stratum int
}

// tabulateCells returns the cells in block order.
func (c *comparison) tabulateCells(mask []int32, steps *bitset.BitSet, splits []*bitset.BitSet) (strata []stratum, cells []cell) {
	var lastCells []int                               // the index of each stratum's last cell
	strataByAction := make([][]int, len(c.Actions)+1) // stratum indexes, by previous action
	block, current := -1, -1
	for step := range steps.EachSet() {
		if block < 0 || int(step) >= c.blockEnds[block] {
			block, _ = slices.BinarySearch(c.blockEnds, int(step)+1)
		}
		if s := c.getStratum(step, splits); current < 0 || strata[current] != s {
			if i := slices.IndexFunc(strataByAction[s.previousAction], func(i int) bool { return strata[i] == s }); i >= 0 {
				current = strataByAction[s.previousAction][i]
			} else {
				current = len(strata)
				strataByAction[s.previousAction] = append(strataByAction[s.previousAction], current)
				strata, lastCells = append(strata, s), append(lastCells, -1)
			}
		}
		if lastCells[current] < 0 || cells[lastCells[current]].block != block {
			lastCells[current] = len(cells)
			cells = append(cells, cell{block: block, version: c.getVersion(int(step)), stratum: current})
		}
		cells[lastCells[current]].stepCount++
		cells[lastCells[current]].actionCount += float64(mask[step])
	}
	capCellSizes(cells, len(strata))
	return strata, cells
}

// capCellSizes scales each cell down to maxMedianRatio times the median size for its stratum and version. A stuck robot repeats one
// situation, and that run would otherwise dominate its version.
func capCellSizes(cells []cell, stratumCount int) {
	const maxMedianRatio = 2
	sizes := make([][]float64, 2*stratumCount)
	for _, c := range cells {
		sizes[2*c.stratum+c.version] = append(sizes[2*c.stratum+c.version], c.stepCount)
	}
	medians := make([]float64, len(sizes))
	for i := range sizes {
		medians[i] = numeric.ComputeMedian(sizes[i])
	}
	for i, c := range cells {
		stepCount := min(c.stepCount, maxMedianRatio*medians[2*c.stratum+c.version])
		cells[i].proportion = proportion{stepCount, stepCount * c.computeRate()}
	}
}

// computeContrast compares the versions within each stratum that both have. Stratifying by the previous action makes a long occurrence
// count as one decision. The evidence is then divided by the overdispersion between blocks.
func (c *comparison) computeContrast(mask []int32, steps *bitset.BitSet, splits ...*bitset.BitSet) (k contrast) {
	strata, cells := c.tabulateCells(mask, steps, splits)
	totals := make([][2]proportion, len(strata))
	for _, cell := range cells {
		totals[cell.stratum][cell.version].stepCount += cell.stepCount
		totals[cell.stratum][cell.version].actionCount += cell.actionCount
	}
	gains := make([]float64, len(strata))
	for i, t := range totals {
		if t[0].stepCount > 0 && t[1].stepCount > 0 {
			pooled := proportion{t[0].stepCount + t[1].stepCount, t[0].actionCount + t[1].actionCount}
			gain := pooled.computeNegativeLogLikelihood() - t[0].computeNegativeLogLikelihood() - t[1].computeNegativeLogLikelihood()
			// An extra parameter gains 0.5 nats on average under the null hypothesis.
			gains[i] = math.Copysign(max(0, gain-0.5), t[1].computeRate()-t[0].computeRate())
		}
	}
	if floats.Sum(gains) < 0 {
		floats.Scale(-1, gains)
	}
	k.evidence = floats.Sum(gains)
	if k.evidence == 0 {
		return k
	}
	positiveGain := 0.0
	for i, gain := range gains {
		if gain > 0 {
			positiveGain += gain
			k.rates = [2]float64{k.rates[0] + gain*totals[i][0].computeRate(), k.rates[1] + gain*totals[i][1].computeRate()}
		}
	}
	k.rates = [2]float64{k.rates[0] / positiveGain, k.rates[1] / positiveGain}
	k.leadingStratum = strata[floats.MaxIdx(gains)]
	var squaredResiduals, variance, residual float64
	var supportingBlocks [2]int
	isSupporting := false
	for i, cell := range cells {
		if gains[cell.stratum] != 0 {
			rate := totals[cell.stratum][cell.version].computeRate()
			residual = residual + cell.actionCount - cell.stepCount*rate
			variance += cell.stepCount * rate * (1 - rate)
			otherRate := totals[cell.stratum][1-cell.version].computeRate()
			isSupporting = isSupporting || gains[cell.stratum] > 0 && math.Abs(cell.computeRate()-rate) < math.Abs(cell.computeRate()-otherRate)
		}
		if i+1 == len(cells) || cells[i+1].block != cell.block {
			squaredResiduals += residual * residual
			if isSupporting {
				supportingBlocks[cell.version]++
			}
			residual, isSupporting = 0, false
		}
	}
	if squaredResiduals > variance {
		k.evidence *= variance / squaredResiduals
	}
	k.blockCount = min(supportingBlocks[0], supportingBlocks[1])
	return k
}
