package activity

import (
	"math"
	"slices"

	"github.com/viterin/vek/vek32"

	"github.com/debrief-workbench/debrief/activity/motion"
)

// trackLength is the number of samples to which every clip is resampled.
const trackLength = 24

// A track is the time series of one value over a resampled clip.
type track [trackLength]float64

type normalizedClip struct {
	signals  []track // scaled by normalizeFrame
	center   [3]track
	bodySize float64
	seconds  float64
}

func (l *layout) normalizeClip(clip motion.Frames) *normalizedClip {
	normalized := clip
	normalized.Values = make([]float64, len(clip.Values))
	for i := range clip.Len() {
		l.normalizeFrame(normalized.Row(i), clip.Row(i))
	}
	resampled := normalized.Resample(trackLength)
	s := &normalizedClip{signals: make([]track, clip.Width), seconds: clip.DurationSeconds()}
	var sizes track
	for t := range trackLength {
		var center [3]float64
		center, sizes[t] = l.measureBody(resampled.Row(t))
		for axis, v := range center {
			s.center[axis][t] = v
		}
		for signal, v := range resampled.Row(t) {
			s.signals[signal][t] = v
		}
	}
	slices.Sort(sizes[:])
	s.bodySize = sizes[trackLength/2]
	return s
}

// A trackSet holds the tracks of each part.
type trackSet [][]track

func (l *layout) newTrackSet() trackSet {
	trackCount := 0
	for _, p := range l.Parts {
		trackCount += p.countTracks()
	}
	set, remaining := make(trackSet, len(l.Parts)), make([]track, trackCount)
	for i, p := range l.Parts {
		set[i], remaining = remaining[:p.countTracks()], remaining[p.countTracks():]
	}
	return set
}

func (l *layout) computeTracks(out trackSet, s *normalizedClip) {
	for i := range l.Parts {
		l.computePartTracks(out[i], &l.Parts[i], s)
	}
}

func (l *layout) computePartTracks(out []track, p *part, s *normalizedClip) {
	var vector [maxCovarianceSignals]track
	relative := vector[:len(p.Signals)]
	if len(out) == len(p.Signals) {
		relative = out
	}
	for axis, signal := range p.Signals {
		source, target := &s.signals[signal], &relative[axis]
		switch p.View {
		case centeredView:
			target.setDifference(source, &s.center[axis], 1/s.bodySize)
		case pairView, limbView, distanceView, pairVelocityView:
			target.setDifference(source, &s.signals[p.ReferenceSignals[axis]], 1/s.bodySize)
		case displacementView:
			for t, v := range source {
				target[t] = v - source[0]
			}
		case magnitudeView:
			for t, v := range source {
				target[t] = (v*l.Scale[signal] + l.Origin[signal]) / l.Scale[p.Signals[0]]
				target[t] = max(-maxNormalizedValue, min(target[t], maxNormalizedValue))
			}
		default:
			*target = *source
		}
		if p.View == velocityView || p.View == pairVelocityView {
			target.differentiate()
		}
	}
	if p.View != limbView && p.View != distanceView && p.View != magnitudeView {
		return
	}
	for t := range trackLength {
		length := 0.0
		for axis := range relative {
			length += relative[axis][t] * relative[axis][t]
		}
		length = math.Sqrt(length)
		if p.View != limbView {
			out[0][t] = length
			continue
		}
		inverseLength := 1 / (length + 1e-9)
		for axis := range out {
			out[axis][t] *= inverseLength
		}
	}
}

func (x *track) setDifference(a, b *track, factor float64) {
	for t := range x {
		x[t] = (a[t] - b[t]) * factor
	}
}

// differentiate replaces x with its derivative with respect to normalized time, in which the clip lasts 1.
func (x *track) differentiate() {
	original := *x
	for t := 1; t < trackLength-1; t++ {
		x[t] = (original[t+1] - original[t-1]) * (trackLength / 2)
	}
	x[0], x[trackLength-1] = (original[1]-original[0])*trackLength, (original[trackLength-1]-original[trackLength-2])*trackLength
}

// A window is the sample range [From, To) of a track.
type window struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// statisticWindows are the quarters of a track, its halves and the full track.
var statisticWindows = [...]window{{0, 6}, {6, 12}, {12, 18}, {18, 24}, {0, 12}, {12, 24}, {0, 24}}

// countStatistics returns the count per window: each track's mean, standard deviation and extrema, and each covariance.
func (p part) countStatistics() int {
	if n := p.countTracks(); p.View != covarianceView {
		return 4*n + n*(n-1)/2
	}
	return p.countTracks() * (p.countTracks() - 1) / 2
}

func (l *layout) countStatistics() (n int) {
	for _, p := range l.Parts {
		n += p.countStatistics() * len(statisticWindows)
	}
	return n + 1
}

// computeStatistics fills out with each part's statistics, each for every window, followed by the log duration.
func (l *layout) computeStatistics(out []float32, tracks trackSet, seconds float64) {
	const quarterLength, signBit = trackLength / 4, 1 << 31
	type windowValues = [len(statisticWindows)]float64
	mergeQuarters := func(x *windowValues) {
		x[4], x[5] = (x[0]+x[1])/2, (x[2]+x[3])/2
		x[6] = (x[4] + x[5]) / 2
	}
	nextOutput := func() (values *[len(statisticWindows)]float32) {
		values, out = (*[len(statisticWindows)]float32)(out), out[len(statisticWindows):]
		return values
	}
	var means [maxCovarianceSignals]windowValues
	for i, partTracks := range tracks {
		isCovarianceOnly := l.Parts[i].View == covarianceView
		for a := range partTracks {
			x, mean := &partTracks[a], &means[a]
			for q := range 4 {
				v := (*[quarterLength]float64)(x[q*quarterLength:])
				mean[q] = (v[0] + v[1] + v[2] + v[3] + v[4] + v[5]) * (1.0 / quarterLength)
			}
			mergeQuarters(mean)
			for b := range a + 1 {
				if b == a && isCovarianceOnly {
					continue
				}
				var products windowValues
				for q := range 4 {
					v, w := (*[quarterLength]float64)(x[q*quarterLength:]), (*[quarterLength]float64)(partTracks[b][q*quarterLength:])
					products[q] = (v[0]*w[0] + v[1]*w[1] + v[2]*w[2] + v[3]*w[3] + v[4]*w[4] + v[5]*w[5]) * (1.0 / quarterLength)
				}
				mergeQuarters(&products)
				// The signed square root keeps a covariance on the scale of the signals.
				for windowIndex, target := 0, nextOutput(); windowIndex < len(statisticWindows); windowIndex++ {
					c := math.Float32bits(float32(products[windowIndex] - mean[windowIndex]*means[b][windowIndex]))
					root := float32(math.Sqrt(float64(math.Float32frombits(c &^ signBit))))
					target[windowIndex] = math.Float32frombits(math.Float32bits(root) | c&signBit)
				}
			}
			if isCovarianceOnly {
				continue
			}
			average, low, high := nextOutput(), nextOutput(), nextOutput()
			for q := range 4 {
				v := (*[quarterLength]float64)(x[q*quarterLength:])
				low[q], high[q] = float32(min(v[0], v[1], v[2], v[3], v[4], v[5])), float32(max(v[0], v[1], v[2], v[3], v[4], v[5]))
			}
			low[4], low[5], high[4], high[5] = min(low[0], low[1]), min(low[2], low[3]), max(high[0], high[1]), max(high[2], high[3])
			low[6], high[6] = min(low[4], low[5]), max(high[4], high[5])
			for windowIndex, v := range mean {
				average[windowIndex] = float32(v)
			}
		}
	}
	out[0] = float32(math.Log(seconds + 1e-3))
}

// A normalizer standardizes values and compresses them into (−1, 1), so that no single value dominates.
type normalizer struct {
	Mean packedFloats `json:"mean"`
	Gain packedFloats `json:"gain"` // 0 for a constant value
}

func newNormalizer(rows [][]float32, steepness float64) normalizer {
	s := normalizer{make(packedFloats, len(rows[0])), make(packedFloats, len(rows[0]))}
	sums, squareSums := make([]float64, len(s.Mean)), make([]float64, len(s.Mean))
	for _, row := range rows {
		for i, v := range row {
			d := float64(v - rows[0][i])
			sums[i], squareSums[i] = sums[i]+d, squareSums[i]+d*d
		}
	}
	for i, sum := range sums {
		n := float64(len(rows))
		s.Mean[i] = rows[0][i] + float32(sum/n)
		if stdDev := math.Sqrt(squareSums[i]/n - sum*sum/n/n); stdDev > 1e-5 {
			s.Gain[i] = float32(steepness / stdDev)
		}
	}
	return s
}

// normalize applies x/√(1+x²), which resembles tanh and can be vectorized, in place. scratch must be as long as row.
func (s normalizer) normalize(row, scratch []float32) {
	vek32.Sub_Inplace(row, s.Mean)
	vek32.Mul_Inplace(row, s.Gain)
	vek32.Mul_Into(scratch, row, row)
	vek32.AddNumber_Inplace(scratch, 1)
	vek32.Sqrt_Inplace(scratch)
	vek32.Div_Inplace(row, scratch)
}
