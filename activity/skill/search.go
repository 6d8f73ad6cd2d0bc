package skill

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/debrief-workbench/debrief/internal/parallel"
)

// A search finds the most probable labeling under the beta-process autoregressive HMM of Fox et al. (2014).
type search struct {
	emissionModel
	runs      []*sequence
	stepCount int
	maxSkills int
	// stickiness multiplies the cost of a change of skill. The residuals of real motion are correlated over several steps, each of
	// which would otherwise count as independent evidence.
	stickiness float64
}

// A candidate is one skill's statistics and the values derived from them. Labelings share it, so its statistics are immutable.
type candidate struct {
	*sufficientStatistics
	evidence       float64
	dynamics       Dynamics
	logLikelihoods [][]float64 // by run; computed lazily
}

type labeling struct {
	skills []*candidate
	paths  [][]skillSpan
	costs  TransitionCosts
	score  float64 // the log joint probability with the data
}

// estimateCorrelationSteps returns the autocorrelation time of the residuals, in the dimension where it is longest.
func (s *search) estimateCorrelationSteps(l *labeling) float64 {
	const maxSteps = 8
	width, squares, products := s.countColumns(), make([]float64, s.dims), make([]float64, s.dims)
	for _, o := range l.listOccurrences() {
		s.computeLikelihoodsOnce(l.skills[o.skill])
		for d := range s.dims {
			weights, previous := l.skills[o.skill].dynamics.Whitening[d*width:(d+1)*width], 0.0
			for row := range slices.Chunk(s.runs[o.run].continuous[o.from*width:o.to*width], width) {
				residual := floats.Dot(weights, row)
				squares[d], products[d], previous = squares[d]+residual*residual, products[d]+residual*previous, residual
			}
		}
	}
	steps := 1.0
	for d := s.levelDims; d < s.dims; d++ {
		if products[d] > 0 && products[d] < squares[d] {
			steps = max(steps, (squares[d]+products[d])/(squares[d]-products[d]))
		}
	}
	return min(maxSteps, steps)
}

func (s *search) run(ctx context.Context, seed uint64) (*labeling, error) {
	// The model mismatch grows with the number of dimensions, and with the autocorrelation time in a preliminary fit.
	s.stickiness = max(1, float64(2+s.dims-s.levelDims)/3)
	s.stickiness = max(s.stickiness, s.estimateCorrelationSteps(s.initialize(rand.New(rand.NewPCG(seed, 0)), 4*max(6, s.dims))))
	windowFactors := []int{2, 3, 5, 8} // one per restart; the window length is this times half the dimensions
	results := make([]*labeling, len(windowFactors))
	parallel.For(len(results), func(i int) {
		random := rand.New(rand.NewPCG(seed, uint64(i)))
		results[i] = s.improve(ctx, s.initialize(random, max(6, s.dims)*windowFactors[i]/2), random)
	})
	return slices.MaxFunc(results, func(a, b *labeling) int { return cmp.Compare(a.score, b.score) }), ctx.Err()
}

func (s *search) newCandidate(stats *sufficientStatistics) *candidate {
	return &candidate{sufficientStatistics: stats, evidence: s.computeEvidence(stats)}
}

func (s *search) fitWindow(run, step, length int) *candidate {
	stats, from := s.newStatistics(), max(0, min(step-length/2, s.runs[run].stepCount-length))
	s.accumulate(stats, s.runs[run], from, min(from+length, s.runs[run].stepCount))
	return s.newCandidate(stats)
}

// initialize fits skills to short windows of the runs, and merges similar ones.
func (s *search) initialize(random *rand.Rand, length int) *labeling {
	const maxWindows, maxInitialSkills = 128, 24
	n := max(1, min(maxWindows, s.stepCount/length))
	skills, offset := make([]*candidate, n), random.Float64()
	for i, run, firstStep := 0, 0, 0; i < n; i++ {
		step := min(s.stepCount-1, int((float64(i)+offset)*float64(s.stepCount)/float64(n)))
		for ; step-firstStep >= s.runs[run].stepCount; run++ {
			firstStep += s.runs[run].stepCount
		}
		skills[i] = s.fitWindow(run, step-firstStep, length)
	}
	// A window is weak evidence, so merging stops early until the skills have been assigned their steps.
	skills = s.merge(skills, min(s.maxSkills, maxInitialSkills), math.Inf(1))
	return s.refine(skills, TransitionCosts{Change: s.stickiness * math.Log(float64(length))})
}

// merge repeatedly joins the pair with the highest gain, while there are more than maxCount skills or the gain exceeds minGain.
func (s *search) merge(skills []*candidate, maxCount int, minGain float64) []*candidate {
	skills = slices.Clone(skills)
	computeGain := func(a, b *candidate) float64 {
		return s.computeEvidence(a.addScaled(1, b.sufficientStatistics)) - a.evidence - b.evidence
	}
	gains := make([][]float64, len(skills))
	for i := range skills {
		for j := range i {
			gains[i] = append(gains[i], computeGain(skills[i], skills[j]))
		}
	}
	for remaining := len(skills); remaining > 1; remaining-- {
		a, b := -1, -1
		for i := range skills {
			for j := range i {
				if skills[i] != nil && skills[j] != nil && (a < 0 || gains[i][j] > gains[a][b]) {
					a, b = i, j
				}
			}
		}
		if remaining <= maxCount && gains[a][b] <= minGain {
			break
		}
		skills[a], skills[b] = nil, s.newCandidate(skills[a].addScaled(1, skills[b].sufficientStatistics))
		for i, other := range skills {
			if other != nil && i != b {
				gains[max(i, b)][min(i, b)] = computeGain(other, skills[b])
			}
		}
	}
	return slices.DeleteFunc(skills, func(c *candidate) bool { return c == nil })
}

// refine alternates decoding, refitting and merging until the score converges.
func (s *search) refine(skills []*candidate, costs TransitionCosts) (best *labeling) {
	const maxIterations, minGain = 12, 1.0
	for iteration := range maxIterations {
		next := s.relabel(skills, costs)
		hasImproved := best == nil || next.score > best.score+minGain
		if best == nil || next.score > best.score {
			best = next
		}
		skills, costs = next.skills, next.costs
		if iteration > 0 {
			skills = s.merge(skills, s.maxSkills, 0)
		}
		if !hasImproved && len(skills) == len(next.skills) {
			break
		}
	}
	return best
}

// relabel decodes each run with skills, and refits them to their steps. Skills without steps are removed.
func (s *search) relabel(skills []*candidate, costs TransitionCosts) *labeling {
	if len(costs.Use) != len(skills) {
		costs.Use = make([]float64, len(skills))
	}
	next, statistics := &labeling{}, make([]*sufficientStatistics, len(skills))
	for _, c := range skills {
		s.computeLikelihoodsOnce(c)
	}
	for run, observations := range s.runs {
		likelihoods := make([][]float64, len(skills))
		for i, c := range skills {
			likelihoods[i] = c.logLikelihoods[run]
		}
		path := costs.decode(likelihoods)
		for _, span := range path {
			if statistics[span.skill] == nil {
				statistics[span.skill] = s.newStatistics()
			}
			s.accumulate(statistics[span.skill], observations, span.from, span.to)
		}
		next.paths = append(next.paths, path)
	}
	newIndexes := make([]int, len(skills))
	for i, stats := range statistics {
		if stats == nil {
			continue
		}
		newIndexes[i] = len(next.skills)
		if slices.Equal(stats.products, skills[i].products) && slices.Equal(stats.outcomes, skills[i].outcomes) {
			next.skills = append(next.skills, skills[i])
		} else {
			next.skills = append(next.skills, s.newCandidate(stats))
		}
	}
	for _, path := range next.paths {
		for i := range path {
			path[i].skill = newIndexes[path[i].skill]
		}
	}
	s.scoreLabeling(next)
	return next
}

func (s *search) computeLikelihoodsOnce(c *candidate) {
	if c.logLikelihoods == nil {
		c.dynamics = s.fit(c.sufficientStatistics)
		for _, run := range s.runs {
			c.logLikelihoods = append(c.logLikelihoods, s.computeLogLikelihoods(c.dynamics, run))
		}
	}
}

func (s *search) scoreLabeling(l *labeling) {
	const priorSelfTransitions = 10 // pseudocount that makes the transitions sticky
	n, runCount := len(l.skills), float64(len(s.runs))
	usageCounts, successors, changeCount := make([]float64, n), newPath(n, n), 0.0
	for _, path := range l.paths {
		for _, skill := range listSkills(path) {
			usageCounts[skill]++
		}
		for i := 1; i < len(path); i++ {
			successors[path[i-1].skill][path[i].skill]++
			changeCount++
		}
	}
	l.costs.Change = s.stickiness * max(1, math.Log((float64(s.stepCount)-changeCount+priorSelfTransitions)/(changeCount+1)))
	prior := 0.0
	for skill, m := range usageCounts {
		exitCount := floats.Sum(successors[skill])
		prior += s.stickiness * (mathext.Lbeta(exitCount+1, l.skills[skill].stepCount-exitCount+priorSelfTransitions) - mathext.Lbeta(1, priorSelfTransitions))
		prior += computeDirichletEvidence(slices.Delete(successors[skill], skill, skill+1), 1)
		// The Indian buffet process: the beta process marginalized to the set of skills that each run uses.
		prior += mathext.Lbeta(m, runCount-m+1)
		l.costs.Use = append(l.costs.Use, max(0, math.Log((runCount-m+1)/m)))
		l.score += l.skills[skill].evidence
	}
	l.score += s.stepWeight * prior
}

// improve proposes deaths, births, splits and reassignments of skills, and accepts those that raise the score.
func (s *search) improve(ctx context.Context, best *labeling, random *rand.Rand) *labeling {
	const roundCount, birthsPerRound = 3, 3
	tryProposal := func(skills []*candidate) {
		if ctx.Err() != nil {
			return
		} else if next := s.refine(skills, best.costs); next.score > best.score && len(next.skills) <= s.maxSkills {
			best = next
		}
	}
	tryDeaths := func() {
		for i := range slices.Backward(best.skills) {
			if i < len(best.skills) && len(best.skills) > 1 {
				tryProposal(slices.Delete(slices.Clone(best.skills), i, i+1))
			}
		}
	}
	tryDeaths()
	for range roundCount {
		tryProposal(s.proposeReassignment(best, random))
		for range birthsPerRound {
			tryProposal(slices.Concat(best.skills, s.proposeBirth(best, random)))
		}
	}
	for skill := 0; skill < len(best.skills) && skill < MaxSkills; skill++ {
		if skills := s.proposeSplit(best, skill); skills != nil {
			tryProposal(skills)
		}
	}
	tryDeaths()
	return best
}

type occurrence struct {
	run int
	skillSpan
}

func (l *labeling) listOccurrences() (occurrences []occurrence) {
	for run, path := range l.paths {
		for _, span := range path {
			occurrences = append(occurrences, occurrence{run, span})
		}
	}
	return occurrences
}

// proposeBirth fits new skills to random windows. The parent skill is drawn uniformly, so rare skills are sampled as often as others.
func (s *search) proposeBirth(l *labeling, random *rand.Rand) (skills []*candidate) {
	const birthCount, minLength, maxExtraLength = 3, 4, 36
	for range birthCount {
		parent := random.IntN(len(l.skills))
		step := random.IntN(int(l.skills[parent].stepCount))
		for _, o := range l.listOccurrences() {
			if o.skill != parent {
				continue
			} else if step < o.to-o.from {
				skills = append(skills, s.fitWindow(o.run, o.from+step, minLength+random.IntN(min(maxExtraLength, o.to-o.from))))
				break
			}
			step -= o.to - o.from
		}
	}
	return skills
}

// proposeSplit divides a skill by the sign of its residuals over blocks of steps, or returns nil if the evidence does not rise. A
// birth cannot separate two similar skills, because its posterior is too wide to win steps from its parent.
func (s *search) proposeSplit(l *labeling, skill int) []*candidate {
	const blockSteps = 6
	parent, width := l.skills[skill], s.countColumns()
	s.computeLikelihoodsOnce(parent)
	var blocks []occurrence
	for _, o := range l.listOccurrences() {
		for from := o.from; o.skill == skill && from+blockSteps <= o.to; from += blockSteps {
			blocks = append(blocks, occurrence{o.run, skillSpan{skill, from, from + blockSteps}})
		}
	}
	var biases []float64 // residual sums by block, in the dimension where they are largest
	for weights := range slices.Chunk(parent.dynamics.Whitening, width) {
		sums := make([]float64, len(blocks))
		for i, b := range blocks {
			for row := range slices.Chunk(s.runs[b.run].continuous[b.from*width:b.to*width], width) {
				sums[i] += floats.Dot(weights, row)
			}
		}
		if floats.Norm(sums, 2) > floats.Norm(biases, 2) {
			biases = sums
		}
	}
	_, stdDev := computeMeanStdDev(biases)
	child, skewness := s.newStatistics(), 0.0
	for _, bias := range biases {
		skewness += bias * bias * bias
	}
	for i, bias := range biases {
		if math.Copysign(1, skewness)*bias > stdDev {
			s.accumulate(child, s.runs[blocks[i].run], blocks[i].from, blocks[i].to)
		}
	}
	a, b := s.newCandidate(child), s.newCandidate(parent.addScaled(-1, child))
	if a.stepCount == 0 || b.stepCount == 0 || a.evidence+b.evidence <= parent.evidence {
		return nil
	}
	return slices.Replace(slices.Clone(l.skills), skill, skill+1, b, a)
}

// proposeReassignment moves each span to the skill whose other steps predict it best, or to a new skill. Decoding cannot do that,
// because it scores a span with parameters that were fitted to that span.
func (s *search) proposeReassignment(l *labeling, random *rand.Rand) []*candidate {
	const maxReassigned = 96
	occurrences := l.listOccurrences()
	skills := append(slices.Clone(l.skills), s.newCandidate(s.newStatistics()))
	for _, i := range random.Perm(len(occurrences))[:min(maxReassigned, len(occurrences))] {
		o, statistics := occurrences[i], s.newStatistics()
		s.accumulate(statistics, s.runs[o.run], o.from, o.to)
		skills[o.skill] = s.newCandidate(skills[o.skill].addScaled(-1, statistics))
		target, joined := 0, s.newCandidate(skills[0].addScaled(1, statistics))
		for k := 1; k < len(skills); k++ {
			if alternative := s.newCandidate(skills[k].addScaled(1, statistics)); alternative.evidence-skills[k].evidence > joined.evidence-skills[target].evidence {
				target, joined = k, alternative
			}
		}
		skills[target] = joined
		if target == len(skills)-1 {
			skills = append(skills, s.newCandidate(s.newStatistics()))
		}
	}
	return slices.DeleteFunc(skills, func(c *candidate) bool { return c.stepCount == 0 })
}
