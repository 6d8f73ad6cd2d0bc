// Package changepoint finds the most probable segmentation of a stream, by the particle filter of Hayes and Shah (2017).
//
// A particle is a class with a start tick. One is created per class and tick, extending the best hypothesis that ends there. It is
// scored in constant time from prefix sums, and removed when it exceeds the class's maximum duration. Time is therefore linear in the
// stream's length, and memory is independent of it.
package changepoint

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// PhaseCount is the number of equal parts of an activity that are scored separately.
const PhaseCount = 3

// A Prior holds one class's duration and transition probabilities.
type Prior struct {
	MinTicks int
	// DurationLogProbs[i] is for a duration of MinTicks+i.
	DurationLogProbs []float64
	// TransitionLogProbs is indexed by the previous class. The last entry is for the first segment of a stream.
	TransitionLogProbs []float64
}

// A Segment is one class over the ticks [From, To).
type Segment struct{ Class, From, To int }

type segmentNode struct {
	Segment
	previous *segmentNode
}

// A hypothesis is one segmentation of the ticks so far, as a linked list from its last segment.
type hypothesis struct {
	score float64
	last  *segmentNode
}

type particle struct {
	start int
	hypothesis
}

type Filter struct {
	priors        []Prior
	maxDelayTicks int
	tickCount     int
	prefixSums    [][]float64  // ring buffer by tick: each phase's cumulative score relative to the background
	particles     [][]particle // by class, oldest first
	best          []hypothesis // ending now, by last class; the final entry has no segment
	finalized     *segmentNode
}

// NewFilter returns a filter that finalizes a segment at most maxDelayTicks after its end.
func NewFilter(priors []Prior, maxDelayTicks int) *Filter {
	f := &Filter{priors: priors, maxDelayTicks: maxDelayTicks, particles: make([][]particle, len(priors)), finalized: &segmentNode{}}
	maxTicks := 0
	for _, prior := range priors {
		maxTicks, f.best = max(maxTicks, prior.MinTicks+len(prior.DurationLogProbs)), append(f.best, hypothesis{score: math.Inf(-1)})
	}
	f.best = append(f.best, hypothesis{last: f.finalized})
	for range 1 << bits.Len(uint(maxTicks)) { // a power of two, so that indexing needs no division
		f.prefixSums = append(f.prefixSums, make([]float64, PhaseCount*len(priors)))
	}
	return f
}

func (f *Filter) getPrefixSums(tick int) []float64 { return f.prefixSums[tick&(len(f.prefixSums)-1)] }

// Push adds a tick's log-likelihoods, for each phase of each class and then the background. It returns the newly final segments.
func (f *Filter) Push(scores []float32) []Segment {
	for class, prior := range f.priors {
		created := particle{f.tickCount, hypothesis{score: math.Inf(-1)}}
		for previous, h := range f.best {
			if score := h.score + prior.TransitionLogProbs[previous]; score > created.score {
				created.hypothesis = hypothesis{score, h.last}
			}
		}
		f.particles[class] = append(f.particles[class], created)
	}
	before, background := f.getPrefixSums(f.tickCount), scores[len(scores)-1]
	f.tickCount++
	sums := f.getPrefixSums(f.tickCount)
	for i := range sums {
		sums[i] = before[i] + float64(scores[i]-background)
	}
	for class, prior := range f.priors {
		if f.tickCount-f.particles[class][0].start >= prior.MinTicks+len(prior.DurationLogProbs) {
			f.particles[class] = f.particles[class][1:]
		}
		// Scores are relative to the background, so extending a hypothesis with background leaves its score unchanged.
		var bestParticle *particle
		for i := range f.particles[class] {
			p := &f.particles[class][i]
			length := f.tickCount - p.start
			if length < prior.MinTicks {
				break
			}
			offset := PhaseCount * class
			first, second := f.getPrefixSums(p.start + length/PhaseCount)[offset:], f.getPrefixSums(p.start + 2*length/PhaseCount)[offset:]
			score := p.score + prior.DurationLogProbs[length-prior.MinTicks] + first[0] - f.getPrefixSums(p.start)[offset] + second[1] - first[1] + sums[offset+2] - second[2]
			if score > f.best[class].score {
				f.best[class].score, bestParticle = score, p
			}
		}
		if bestParticle != nil {
			f.best[class].last = &segmentNode{Segment{class, bestParticle.start, f.tickCount}, bestParticle.last}
		}
	}
	return f.finalize(f.tickCount - f.maxDelayTicks)
}

// MayContinue reports whether the best hypothesis has a segment of the same class directly after the final segment s.
func (f *Filter) MayContinue(s Segment) bool {
	next := f.findBestNode()
	for next != f.finalized && next.previous != f.finalized {
		next = next.previous
	}
	return next != f.finalized && next.Class == s.Class && next.From == s.To
}

// GetCurrentSegment returns the last segment of the best hypothesis, and whether it extends to the current tick.
func (f *Filter) GetCurrentSegment() (s Segment, isActive bool) {
	node := f.findBestNode()
	return node.Segment, node != f.finalized && node.To == f.tickCount
}

func (f *Filter) findBestNode() *segmentNode {
	return slices.MaxFunc(f.best, func(a, b hypothesis) int { return cmp.Compare(a.score, b.score) }).last
}

func (f *Filter) Close() []Segment { return f.finalize(f.tickCount) }

// finalize returns the best hypothesis's segments that end by maxEndTick, and discards every hypothesis that lacks them.
func (f *Filter) finalize(maxEndTick int) (segments []Segment) {
	newest := f.findBestNode()
	for newest != f.finalized && newest.To > maxEndTick {
		newest = newest.previous
	}
	if newest == f.finalized {
		return nil
	}
	for node := newest; node != f.finalized; node = node.previous {
		segments = append(segments, node.Segment)
	}
	slices.Reverse(segments)
	pruneInconsistent := func(h *hypothesis) {
		node := h.last
		for node != nil && node != newest {
			node = node.previous
		}
		if node == nil {
			*h = hypothesis{score: math.Inf(-1)}
		}
	}
	for class := range f.best {
		pruneInconsistent(&f.best[class])
	}
	for _, particles := range f.particles {
		for i := range particles {
			pruneInconsistent(&particles[i].hypothesis)
		}
	}
	f.finalized, newest.previous = newest, nil
	return segments
}
