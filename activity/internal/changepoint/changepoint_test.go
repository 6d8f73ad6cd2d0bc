package changepoint

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

type problem struct {
	priors []Prior
	scores [][]float32
}

func newRandomProblem(random *rand.Rand, tickCount int) (p problem) {
	n := 1 + random.IntN(3)
	drawLogProbs := func(count int) (logProbs []float64) {
		for range count {
			logProbs = append(logProbs, -2*random.Float64())
		}
		return logProbs
	}
	for range n {
		p.priors = append(p.priors, Prior{MinTicks: 1 + random.IntN(3), DurationLogProbs: drawLogProbs(1 + random.IntN(4)), TransitionLogProbs: drawLogProbs(n + 1)})
	}
	for range tickCount {
		row := make([]float32, PhaseCount*n+1)
		for i := range row {
			row[i] = float32(2 * random.NormFloat64())
		}
		p.scores = append(p.scores, row)
	}
	return p
}

// scoreSegment returns the score of s relative to the background, after the class previous.
func (p problem) scoreSegment(s Segment, previous int) float64 {
	c, length := p.priors[s.Class], s.To-s.From
	score := c.TransitionLogProbs[previous] + c.DurationLogProbs[length-c.MinTicks]
	for i, row := range p.scores[s.From:s.To] {
		phase := 0
		for phase+1 < PhaseCount && i >= (phase+1)*length/PhaseCount {
			phase++
		}
		score += float64(row[PhaseCount*s.Class+phase] - row[len(row)-1])
	}
	return score
}

// searchExhaustively returns the maximum score over all segmentations of the ticks starting at from.
func (p problem) searchExhaustively(from, previous int) float64 {
	if from == len(p.scores) {
		return 0
	}
	best := p.searchExhaustively(from+1, previous)
	for class, c := range p.priors {
		for to := from + c.MinTicks; to < from+c.MinTicks+len(c.DurationLogProbs) && to <= len(p.scores); to++ {
			best = max(best, p.scoreSegment(Segment{class, from, to}, previous)+p.searchExhaustively(to, class))
		}
	}
	return best
}

func (p problem) runFilter(maxDelayTicks int) (segments []Segment) {
	f := NewFilter(p.priors, maxDelayTicks)
	for _, row := range p.scores {
		segments = append(segments, f.Push(row)...)
	}
	return append(segments, f.Close()...)
}

func TestFilterMatchesExhaustiveSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		p := newRandomProblem(random, 9)
		actual, previous := 0.0, len(p.priors)
		for _, s := range p.runFilter(100) {
			actual, previous = actual+p.scoreSegment(s, previous), s.Class
		}
		if expected := p.searchExhaustively(0, len(p.priors)); math.Abs(actual-expected) > 1e-4 {
			t.Fatalf("segmentation score: actual %v, expected %v", actual, expected)
		}
	}
}

func TestFinalizedSegmentsNeverOverlap(t *testing.T) {
	random, optimalCount := rand.New(rand.NewPCG(2, 2)), 0
	for i := range 100 {
		p, end := newRandomProblem(random, 200), 0
		for _, s := range p.runFilter(i % 4) {
			if s.From < end || s.To <= s.From {
				t.Fatalf("actual segment %v, expected a nonempty one that starts at or after %d", s, end)
			}
			end = s.To
		}
		if slices.Equal(p.runFilter(40), p.runFilter(200)) {
			optimalCount++
		}
	}
	if optimalCount < 90 {
		t.Errorf("delay of 40 ticks: actual %d of 100 segmentations are optimal, expected at least 90", optimalCount)
	}
}
