package activity

import (
	"math"
	"slices"

	"github.com/viterin/vek/vek32"
	"gonum.org/v1/gonum/floats"

	"github.com/debrief-workbench/debrief/activity/internal/mixture"
	"github.com/debrief-workbench/debrief/activity/motion"
)

type Classification struct {
	Class         int
	Probabilities []float64 // by class, given that the clip belongs to one of them
	// IsNovel reports that the clip fits even Class worse than nearly all of that class's examples did.
	IsNovel bool
	// Progress is the most likely fraction of the activity that the clip covers.
	Progress float64
}

func (v Classification) FindRunnerUp() int {
	others := slices.Clone(v.Probabilities)
	others[v.Class] = -1
	return floats.MaxIdx(others)
}

// A workspace holds the buffers of one classification. ComputeEvidence reads its intermediate results.
type workspace struct {
	tracks              trackSet
	statistics, scratch []float32
	componentScratch    []float32
	cellScores          []float32 // log-likelihoods by cell and then subclass
	bestPrefixes        []int     // by class, an index into PrefixFractions
}

func (l *layout) newWorkspace() any {
	n := l.countStatistics()
	return &workspace{tracks: l.newTrackSet(), statistics: make([]float32, n), scratch: make([]float32, n)}
}

func (m *Model) selectEnsemble(isPrefix bool) *ensemble {
	if isPrefix {
		return m.params.Prefix
	}
	return m.params.FullClip
}

// Classify classifies a clip of at least one frame: a complete activity or, if isPrefix, the beginning of one.
func (m *Model) Classify(clip motion.Frames, isPrefix bool) Classification {
	w := m.workspaces.Get().(*workspace)
	defer m.workspaces.Put(w)
	return m.classify(w, m.selectEnsemble(isPrefix), clip)
}

func (m *Model) classify(w *workspace, e *ensemble, clip motion.Frames) Classification {
	l := m.params.Layout
	l.computeTracks(w.tracks, l.normalizeClip(clip))
	l.computeStatistics(w.statistics, w.tracks, clip.DurationSeconds())
	e.Linear.normalize(w.statistics, w.scratch)
	scores := make([]float64, len(m.params.Classes))
	for class, weights := range e.Linear.Weights {
		scores[class] = float64(vek32.Dot(weights, w.statistics) + e.Linear.Bias[class])
	}
	subclassScores := make([]float64, len(scores)*len(e.PrefixFractions))
	var momentBuffer [1 + mixture.MaxDimensions*(mixture.MaxDimensions+3)/2]float64
	w.cellScores = slices.Grow(w.cellScores[:0], len(e.Cells)*len(subclassScores))[:len(e.Cells)*len(subclassScores)]
	for i := range e.Cells {
		c := &e.Cells[i]
		cellScores := w.cellScores[i*len(subclassScores):][:len(subclassScores)]
		c.score(cellScores, c.appendMoments(momentBuffer[:0], l, w.tracks), &w.componentScratch)
		c.addWeightedScores(subclassScores, cellScores)
	}
	var mixtureScores []float64
	mixtureScores, w.bestPrefixes = e.selectBestPrefixes(subclassScores)
	isBelowThreshold := floats.Max(scores) < e.MinLinearScore
	logNormalizer := floats.LogSumExp(e.Weights.combine(scores, scores, mixtureScores))
	for class := range scores {
		scores[class] = math.Exp(scores[class] - logNormalizer)
	}
	class := floats.MaxIdx(scores)
	return Classification{class, scores, isBelowThreshold || mixtureScores[class] < e.MinLikelihoods[class], e.PrefixFractions[w.bestPrefixes[class]]}
}

// EvidenceBinCount is the number of equal time bins of a clip in [Evidence].
const EvidenceBinCount = 12

// Evidence decomposes the log-odds of one class against another. Its values sum to the log-odds.
type Evidence struct {
	Objects  [][EvidenceBinCount]float64 // by object of the body and then time bin
	Duration float64
	Prior    float64 // the term that is independent of the clip
}

// ComputeEvidence decomposes the log-odds of class against alternative for clip.
func (m *Model) ComputeEvidence(clip motion.Frames, isPrefix bool, class, alternative int) Evidence {
	w, e, l := m.workspaces.Get().(*workspace), m.selectEnsemble(isPrefix), m.params.Layout
	defer m.workspaces.Put(w)
	m.classify(w, e, clip)
	evidence := Evidence{Objects: make([][EvidenceBinCount]float64, len(l.Body.Objects)), Prior: e.Weights.Linear * float64(e.Linear.Bias[class]-e.Linear.Bias[alternative])}
	distribute := func(p part, interval window, amount float64) {
		for _, object := range p.Objects {
			for t := interval.From; t < interval.To; t++ {
				evidence.Objects[object][t*EvidenceBinCount/trackLength] += amount / float64(len(p.Objects)*(interval.To-interval.From))
			}
		}
	}
	getTerm := func(i int) float64 {
		return e.Weights.Linear * float64(w.statistics[i]*(e.Linear.Weights[class][i]-e.Linear.Weights[alternative][i]))
	}
	index := 0
	for _, p := range l.Parts {
		var sums [len(statisticWindows)]float64
		for i := range p.countStatistics() * len(statisticWindows) {
			sums[i%len(statisticWindows)] += getTerm(index)
			index++
		}
		for windowIndex, sum := range sums {
			distribute(p, statisticWindows[windowIndex], sum)
		}
	}
	evidence.Duration = getTerm(index)
	for i, c := range e.Cells {
		getScore := func(class int) float64 {
			return float64(w.cellScores[(i*len(m.params.Classes)+class)*len(e.PrefixFractions)+w.bestPrefixes[class]])
		}
		distribute(l.Parts[c.Part], c.Window, e.Weights.Mixtures*c.Weight*(getScore(class)-getScore(alternative)))
	}
	return evidence
}
