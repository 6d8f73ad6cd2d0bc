package activity

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/viterin/vek/vek32"

	"github.com/debrief-workbench/debrief/activity/internal/mixture"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
)

// A cell is one part in one temporal window, with one Gaussian mixture per subclass.
type cell struct {
	Part   int     `json:"part"`
	Window window  `json:"window"`
	Weight float64 `json:"weight"` // from the forest; the weights of all cells sum to 1
	// Center is subtracted from the tracks, so that their moments lose no precision.
	Center packedFloats `json:"centre"`
	// Each mixture component has a subclass, a log peak density and the coefficients of its squared distance.
	Subclasses   packedIndexes `json:"kinds"`
	LogPeaks     packedFloats  `json:"heights"`
	Coefficients packedFloats  `json:"terms"`
}

// makeWindows returns sliding windows over a track. width is a fraction of the track, and stride a fraction of width.
func makeWindows(width, stride float64) (windows []window) {
	length := max(2, int(math.Round(width*trackLength)))
	step := max(1, int(math.Round(stride*float64(length))))
	for from := 0; from+length < trackLength; from += step {
		windows = append(windows, window{from, from + length})
	}
	return append(windows, window{trackLength - length, trackLength})
}

func (l *layout) makeCells(windows []window) (cells []cell) {
	for i, p := range l.Parts {
		for _, w := range windows {
			if p.VelocityPart > 0 {
				cells = append(cells, cell{Part: i, Window: w, Center: make(packedFloats, 2*p.countTracks())})
			}
		}
	}
	return cells
}

// appendMoments appends the first and second moments of the cell's part and its velocity, in the layout of [mixture.CountMoments].
func (c *cell) appendMoments(out []float64, l *layout, tracks trackSet) []float64 {
	var centered [mixture.MaxDimensions]track
	valueTracks, velocityTracks := tracks[c.Part], tracks[l.Parts[c.Part].VelocityPart]
	n, length := 2*len(valueTracks), c.Window.To-c.Window.From
	inverseLength := 1 / float64(length)
	out = append(out, 1)
	for i := range n {
		x, sum, center := &valueTracks[i%len(valueTracks)], 0.0, float64(c.Center[i])
		if i >= len(valueTracks) {
			x = &velocityTracks[i-len(valueTracks)]
		}
		for t, v := range x[c.Window.From:c.Window.To] {
			centered[i][t], sum = v-center, sum+v-center
		}
		out = append(out, sum*inverseLength)
	}
	for i := range n {
		for j := range i + 1 {
			sum, other := 0.0, centered[j][:length]
			for t, v := range centered[i][:length] {
				sum += v * other[t]
			}
			out = append(out, sum*inverseLength)
		}
	}
	return out
}

// countCoefficients returns the number per component, including zero padding to a length that vek multiplies in one pass.
func (c *cell) countCoefficients() int {
	const laneCount = 32
	return (mixture.CountMoments(len(c.Center)) + laneCount - 1) / laneCount * laneCount
}

// score sets each subclass's log-likelihood to that of its best component, or to the overall minimum if it has no component.
func (c *cell) score(scores []float32, moments []float64, scratch *[]float32) {
	n := c.countCoefficients()
	*scratch = slices.Grow((*scratch)[:0], n+len(c.Subclasses))[:n+len(c.Subclasses)]
	paddedMoments, components := (*scratch)[:n], (*scratch)[n:]
	vek32.FromFloat64_Into(paddedMoments, moments)
	clear(paddedMoments[len(moments):])
	for k := range components {
		components[k] = vek32.Dot(c.Coefficients[k*len(paddedMoments):][:len(paddedMoments)], paddedMoments)
	}
	mixture.Score(components, c.LogPeaks, len(c.Center))
	vek32.Repeat_Into(scores, vek32.Min(components), len(scores))
	for k, subclass := range c.Subclasses {
		if components[k] > scores[subclass] {
			scores[subclass] = components[k]
		}
	}
}

func (c *cell) addWeightedScores(totals []float64, scores []float32) {
	for subclass, score := range scores {
		totals[subclass] += c.Weight * float64(score)
	}
}

func (c *cell) fit(moments [][]float64, exampleIndexes, subclassOf []int, subclassCount int, random *rand.Rand) {
	bySubclass := make([][][]float64, subclassCount)
	for _, i := range exampleIndexes {
		bySubclass[subclassOf[i]] = append(bySubclass[subclassOf[i]], moments[i])
	}
	pool := mixture.NewPool(bySubclass, len(c.Center))
	c.Subclasses, c.LogPeaks, c.Coefficients = c.Subclasses[:0], c.LogPeaks[:0], c.Coefficients[:0]
	for subclass, samples := range bySubclass {
		for _, component := range pool.Fit(samples, random) {
			c.Subclasses, c.LogPeaks = append(c.Subclasses, int32(subclass)), append(c.LogPeaks, float32(component.LogPeak))
			for _, weight := range component.Coefficients {
				c.Coefficients = append(c.Coefficients, float32(weight))
			}
			c.Coefficients = append(c.Coefficients, make(packedFloats, c.countCoefficients()-len(component.Coefficients))...)
		}
	}
}

// cellLikelihoods are one example's log-likelihoods, by cell and then subclass.
type cellLikelihoods [][]float32

// fitCells fits every cell to all examples, and returns each example's likelihoods under mixtures fitted to the other folds.
func (l *layout) fitCells(ctx context.Context, cells []cell, set *exampleSet, seed uint64, onCellDone func()) []cellLikelihoods {
	heldOut := make([]cellLikelihoods, len(set.tracks))
	for i := range heldOut {
		heldOut[i] = make(cellLikelihoods, len(cells))
	}
	parallel.For(len(cells), func(cellIndex int) {
		if ctx.Err() != nil {
			return
		}
		c, random, n := &cells[cellIndex], rand.New(rand.NewPCG(seed, uint64(cellIndex))), len(set.tracks)
		for i, mean := range c.appendMoments(nil, l, set.tracks[n/2])[1 : 1+len(c.Center)] {
			c.Center[i] += float32(mean)
		}
		moments, momentCount := make([][]float64, n), mixture.CountMoments(len(c.Center))
		momentBuffer, scoreBuffer, scratch := make([]float64, n*momentCount), make([]float32, n*set.subclassCount), []float32{}
		for i := range moments {
			moments[i] = c.appendMoments(momentBuffer[i*momentCount:i*momentCount], l, set.tracks[i])
		}
		for _, f := range set.folds {
			c.fit(moments, f.train, set.subclassOf, set.subclassCount, random)
			for _, i := range f.test {
				heldOut[i][cellIndex] = scoreBuffer[i*set.subclassCount:][:set.subclassCount]
				c.score(heldOut[i][cellIndex], moments[i], &scratch)
			}
		}
		c.fit(moments, numeric.MakeIndexes(n), set.subclassOf, set.subclassCount, random)
		onCellDone()
	})
	return heldOut
}
