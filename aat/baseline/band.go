package baseline

import (
	"fmt"
	"math"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// An Interval is a closed range.
type Interval struct{ Low, High float64 }

func (i Interval) contains(x float64) bool { return x >= i.Low && x <= i.High }

// PadRange widens the range from low to high by an eighth on each side, but not from non-negative to negative, and rounds outward.
func PadRange(low, high float64) Interval {
	padding := (high - low) / 8
	if !(padding > 0 && padding < math.MaxFloat64) {
		return Interval{low, high}
	}
	unit := math.Pow(10, math.Floor(math.Log10(padding)))
	padded := Interval{words.RoundDigits(math.Floor((low-padding)/unit)*unit, 14), words.RoundDigits(math.Ceil((high+padding)/unit)*unit, 14)}
	if low >= 0 {
		padded.Low = max(0, padded.Low)
	}
	return padded
}

// FormatCondition returns the source of a condition that is true where expression is in the interval.
func (i Interval) FormatCondition(expression string) string {
	return fmt.Sprintf("%s <= %s <= %s", runlog.FormatNumber(i.Low), expression, runlog.FormatNumber(i.High))
}

// A band is a feature's distribution in healthy runs. Its tails, beyond the 0.05 and 0.95 quantiles, are modeled as exponential.
type band struct {
	edges, scales [2]float64 // indexed by below and above
	centralRange  Interval   // 90% of the values
	baselineRange Interval   // 99% of the values
	extent        Interval
}

const below, above = 0, 1

// A tolerance moves a band's edges outward by a multiple of its width, and for a small sample beyond all observed values.
type tolerance struct {
	widths        float64
	isSmallSample bool
}

func newBand(sorted []float64, extent Interval, margin tolerance) *band {
	quantile := func(p float64) float64 { return numeric.ComputeQuantile(sorted, p) }
	inner, outer := Interval{quantile(0.05), quantile(0.95)}, Interval{quantile(0.005), quantile(0.995)}
	b, width := &band{centralRange: inner, baselineRange: outer, extent: extent}, outer.High-outer.Low
	// A quantized value must be able to change by one resolution step.
	minScale := max(1e-6*max(math.Abs(quantile(0)), math.Abs(quantile(1))), 1e-12)
	if resolution := findResolution(sorted); resolution < math.Inf(1) {
		minScale = max(minScale, resolution/2, width/40)
	}
	if margin.isSmallSample {
		b.edges = [2]float64{min(extent.Low, outer.Low-margin.widths*width), max(extent.High, outer.High+margin.widths*width)}
		b.scales = [2]float64{max(minScale, width/25), max(minScale, width/25)}
	} else {
		b.edges = [2]float64{inner.Low - margin.widths*width, inner.High + margin.widths*width}
		b.scales = [2]float64{max(minScale, (inner.Low-outer.Low)/math.Ln10), max(minScale, (outer.High-inner.High)/math.Ln10)}
	}
	return b
}

func findResolution(sorted []float64) float64 {
	resolution := math.Inf(1)
	for i := 1; i < len(sorted); i++ {
		if gap := sorted[i] - sorted[i-1]; gap > 0 && gap < resolution {
			resolution = gap
		}
	}
	return resolution
}

// Surprisal is capped, so that a large effect accumulates evidence no faster than its small cause.
const minSurprisal, maxSurprisal = -2, 10

// computeSurprisal returns the log ratio of 1/30 to the tail probability of x on one side.
func (b *band) computeSurprisal(x float64, side int) float64 {
	excess := x - b.edges[above]
	if side == below {
		excess = b.edges[below] - x
	}
	switch surprisal := excess/b.scales[side] - 0.5; {
	case surprisal > maxSurprisal:
		return maxSurprisal
	case surprisal > minSurprisal && (excess > 0 || b.edges[below] < b.edges[above]):
		return surprisal
	case x != x:
		return 0
	}
	return minSurprisal
}

// A sample is a feature value with its cross-validation fold and action code.
type sample struct {
	value        float64
	fold, action uint8
	isExtreme    bool // included only as its run's minimum or maximum
}

// bands is indexed by action code. Index 0 covers all actions.
type bands []*band

func (bs bands) selectBand(action uint8) *band {
	if int(action) < len(bs) && bs[action] != nil {
		return bs[action]
	}
	return bs[0]
}

// fitBands fits bands to the sorted samples outside heldOutFold. It returns nil if there are none.
func fitBands(samples []sample, heldOutFold uint8, margin tolerance) (bs bands) {
	const minSampleCount = 30
	type group struct {
		sorted []float64
		extent runlog.Extent
	}
	groups := []group{{make([]float64, 0, len(samples)), runlog.NewExtent()}}
	for _, s := range samples {
		for int(s.action) >= len(groups) {
			groups = append(groups, group{extent: runlog.NewExtent()})
		}
		for _, action := range []uint8{0, s.action}[:1+min(1, s.action)] {
			if g := &groups[action]; s.fold != heldOutFold {
				g.extent.Add(s.value)
				if !s.isExtreme {
					g.sorted = append(g.sorted, s.value)
				}
			}
		}
	}
	if len(groups[0].sorted) == 0 {
		return nil
	}
	bs = make(bands, len(groups))
	for action, g := range groups {
		if action == 0 || len(g.sorted) >= minSampleCount {
			bs[action] = newBand(g.sorted, Interval{g.extent.Min, g.extent.Max}, margin)
		}
	}
	return bs
}
