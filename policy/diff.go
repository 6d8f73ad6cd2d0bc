package policy

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/runlog"
)

// A Diff describes where two versions of a robot act differently. In each pair, index 0 is the old version.
type Diff struct {
	RunCounts [2]int
	Actions   [2][]ActionStats
	// Changes are conditions that occur in both versions with different actions, by descending score.
	Changes []Difference
	// Inconclusive differences are significant, but may be caused by the environment and not by the software.
	Inconclusive []Difference
	// Unmatched are conditions that occur in only one version, which there contradicts the other's rules.
	Unmatched []Difference
	// UntestedActions are too rare to compare, or beyond the limit of maxComparedActions.
	UntestedActions []string
	// ExclusiveSignals are logged by only that version. DisjointSignals have almost no overlap in value.
	ExclusiveSignals [2][]string
	DisjointSignals  []string
}

// A Phase restricts a condition by the action of the previous step.
type Phase string

const (
	PhaseAny   Phase = ""
	PhaseStart Phase = "start" // the previous action is a different one
	PhaseEnd   Phase = "end"   // the previous action is this one
)

// A Difference is a condition with the actions of each version under it.
type Difference struct {
	Action string
	When   concepts.Condition
	Phase  Phase
	// Where is When restricted to Phase. It selects the steps in Counts.
	Where concepts.Condition
	// DurationSeconds are the action's fixed durations, if those are what differs.
	DurationSeconds [2]float64
	Counts          [2]ActionCounts
	// IsConfounded is true if DisjointSignals could explain an inconclusive difference; otherwise no logged signal determines it.
	IsConfounded bool
}

// InvolvesAction reports whether action is d.Action, or the most frequent action of version under the condition.
func (d Difference) InvolvesAction(version int, action string) bool {
	return d.Action == action || d.Counts[version].StepCount > 0 && d.Counts[version].Actions[0].Action == action
}

type ActionCounts struct {
	StepCount       int
	OccurrenceCount int           // of the condition
	ActionStepCount int           // steps that took Difference.Action
	Actions         []ActionStats // by descending StepCount
}

const (
	maxComparedActions = 32
	minOccurrenceCount = 3
)

// ErrNoCommonSignals is returned by CompareVersions for versions that log disjoint sets of signals.
var ErrNoCommonSignals = errors.New("the two versions have no signal in common")

// CompareVersions finds where the runs from index firstNewRun on differ from the earlier runs.
//
// The rules of each version yield candidate conditions. A candidate is a change if both versions met it after the same previous action
// and acted differently, if that is confirmed on held-out runs, and if no other signal explains both versions there.
func (p *Policy) CompareVersions(ctx context.Context, firstNewRun int) (*Diff, error) {
	c := newComparison(p, firstNewRun)
	oldOnly, newOnly := len(c.exclusiveSignals[0]), len(c.exclusiveSignals[1])
	if oldOnly > 0 && newOnly > 0 && oldOnly+newOnly == len(p.Vocabulary.ListSignalTerms()) {
		return nil, ErrNoCommonSignals
	}
	d := &Diff{RunCounts: [2]int{firstNewRun, len(p.Scope.Steps.Log.Runs) - firstNewRun}, ExclusiveSignals: c.exclusiveSignals, DisjointSignals: c.disjointSignals}
	for version, counts := range c.countActions(c.allSteps, Background) {
		d.Actions[version] = counts.Actions
	}
	// Every change involves two actions, so the most frequent action needs no search.
	ranked := slices.SortedStableFunc(slices.Values(p.Actions), compareByFrequency)
	candidatesByAction, errs := make([][]*candidate, min(len(ranked)-1, maxComparedActions)), make([]error, len(ranked))
	parallel.For(len(candidatesByAction), func(i int) { candidatesByAction[i], errs[i] = c.findCandidates(ctx, ranked[1+i].Action) })
	if err := cmp.Or(ctx.Err(), errors.Join(errs...)); err != nil {
		return nil, err
	}
	candidates := slices.Concat(candidatesByAction...)
	var err error
	if d.Unmatched, err = c.findUnmatched(candidates); err != nil {
		return nil, err
	} else if err = c.classifyCandidates(ctx, d, candidates); err != nil {
		return nil, err
	}
	for i, u := range ranked {
		isReported := containsAction(slices.Concat(d.Changes, d.Inconclusive, d.Unmatched), u.Action)
		isRare := max(findActionStats(d.Actions[0], u.Action).OccurrenceCount, findActionStats(d.Actions[1], u.Action).OccurrenceCount) < 2*minOccurrenceCount
		if !isReported && (i > maxComparedActions || isRare && len(ranked) > 1) {
			d.UntestedActions = append(d.UntestedActions, u.Action)
		}
	}
	return d, nil
}

func findActionStats(stats []ActionStats, action string) ActionStats {
	if i := slices.IndexFunc(stats, func(u ActionStats) bool { return u.Action == action }); i >= 0 {
		return stats[i]
	}
	return ActionStats{Action: action}
}

// A comparison is a policy whose steps are those of the old version followed by those of the new one.
type comparison struct {
	*Policy
	bounds   [3]int // version v has the steps [bounds[v], bounds[v+1])
	allSteps *bitset.BitSet
	// Blocks are runs, or segments if there are few runs, and are assumed independent. Each is in one of the halves.
	blockEnds       []int
	halves          [2]*bitset.BitSet
	previousActions []int32 // each step's previous action index plus 1, or 0 at the start of a run
	// lateSteps have an elapsed time greater than the other version's longest run.
	lateSteps *bitset.BitSet

	exclusiveSignals         [2][]string
	disjointSignals          []string
	hasVaryingDisjointSignal bool
	// By signal name: whether only one version logs it, and whether its value alone mostly identifies the version.
	isExclusive, isShifted map[string]bool
}

func newComparison(p *Policy, firstNewRun int) *comparison {
	source, stepCount := p.Scope.Steps.Source, uint(len(p.target.Class))
	c := &comparison{Policy: p, bounds: [3]int{0, source.RunBounds[firstNewRun], int(stepCount)}, allSteps: bitset.New(stepCount).SetAll(),
		previousActions: make([]int32, stepCount), lateSteps: bitset.New(stepCount), isExclusive: map[string]bool{}, isShifted: map[string]bool{}}
	var maxRunDurations [2]int64
	for run := range p.Scope.Steps.Log.Runs {
		from, to := source.GetRowRange(run)
		for step := from + 1; step < to; step++ {
			c.previousActions[step] = p.target.Class[step-1] + 1
		}
		if from < to {
			maxRunDurations[c.getVersion(from)] = max(maxRunDurations[c.getVersion(from)], source.Times[to-1]-source.Times[from])
		}
	}
	for run := range p.Scope.Steps.Log.Runs {
		from, to := source.GetRowRange(run)
		for step := to - 1; step > from && source.Times[step]-source.Times[from] > maxRunDurations[1-c.getVersion(from)]; step-- {
			c.lateSteps.Set(uint(step))
		}
	}
	c.assignBlocks(firstNewRun)
	c.compareSignals()
	return c
}

func (c *comparison) getVersion(step int) int {
	if step < c.bounds[1] {
		return 0
	}
	return 1
}

func (c *comparison) assignBlocks(firstNewRun int) {
	const minRunCount, targetBlockCount = 10, 24
	source := c.Scope.Steps.Source
	runCounts := [2]int{firstNewRun, len(source.RunBounds) - 1 - firstNewRun}
	for run := range runCounts[0] + runCounts[1] {
		from, to := source.GetRowRange(run)
		version, blockCount := c.getVersion(from), 1
		if runCounts[version] < minRunCount {
			blockCount += targetBlockCount * (to - from) / (c.bounds[version+1] - c.bounds[version])
		}
		for part := range blockCount {
			c.blockEnds = append(c.blockEnds, from+(to-from)*(part+1)/blockCount)
		}
	}
	c.blockEnds = slices.Compact(c.blockEnds)
	c.halves = [2]*bitset.BitSet{bitset.New(c.allSteps.Len()), bitset.New(c.allSteps.Len())}
	from := 0
	for block, half := range numeric.AssignFolds(len(c.blockEnds), 2, func(block int) int { return c.getVersion(c.blockEnds[block] - 1) }, c.options.Seed) {
		c.halves[half].FlipRange(uint(from), uint(c.blockEnds[block]))
		from = c.blockEnds[block]
	}
}

func (c *comparison) compareSignals() {
	const sampleSize, minShiftedAUC, minDisjointAUC = 2000, 0.85, 0.99
	var sampleSteps [2][]int32
	for version := range sampleSteps {
		for _, offset := range numeric.SubsampleIndexes(c.bounds[version+1]-c.bounds[version], sampleSize) {
			sampleSteps[version] = append(sampleSteps[version], int32(c.bounds[version]+offset))
		}
	}
	type profile struct {
		isLogged   [2]bool
		separation float64
		isVarying  bool
	}
	terms := c.Vocabulary.ListSignalTerms()
	profiles := parallel.Map(terms, func(t *concepts.Term) (p profile) {
		signal, _ := c.Scope.Steps.LookupSignal(t.Names[0])
		var values [2][]float64
		for version, steps := range sampleSteps {
			from, to := signal.Stream.RunBounds[0], signal.Stream.RunBounds[c.Scope.Steps.Source.FindRunByRow(c.bounds[1])]
			if version == 1 {
				from, to = to, signal.Len()
			}
			p.isLogged[version] = slices.ContainsFunc(signal.ReadRange(from, to), func(v float64) bool { return !runlog.IsMissing(v) })
			values[version] = numeric.SortFinite(c.Scope.Steps.SampleSignal(signal, steps))
			p.isVarying = p.isVarying || len(values[version]) > 0 && values[version][0] != values[version][len(values[version])-1]
		}
		p.separation = 0.5 + math.Abs(numeric.ComputeAUC(values[0], values[1])-0.5)
		return p
	})
	for i, p := range profiles {
		name := terms[i].Names[0]
		array, _, _ := runlog.SplitIndex(name)
		if version := slices.Index(p.isLogged[:], true); p.isLogged[0] != p.isLogged[1] {
			c.isExclusive[name], c.isExclusive[array] = true, true
			c.exclusiveSignals[version] = append(c.exclusiveSignals[version], name)
			continue
		}
		c.isShifted[name] = p.separation >= minShiftedAUC
		if p.separation >= minDisjointAUC {
			c.disjointSignals = append(c.disjointSignals, name)
			c.hasVaryingDisjointSignal = c.hasVaryingDisjointSignal || p.isVarying
		}
	}
}

func (c *comparison) usesAnySignal(t *concepts.Term, signals map[string]bool) bool {
	names := t.Names
	if t.Form == concepts.Declared {
		names = c.Scope.Definitions.ListSignals(c.Scope.Definitions[t.Source])
	}
	return slices.ContainsFunc(names, func(name string) bool { return signals[name] })
}

func (c *comparison) countActions(steps *bitset.BitSet, action string) (counts [2]ActionCounts) {
	stats := [2][]ActionStats{make([]ActionStats, len(c.Actions)), make([]ActionStats, len(c.Actions))}
	for step := range steps.EachSet() {
		version, class := c.getVersion(int(step)), c.target.Class[step]
		isStart := c.previousActions[step] == 0 || !steps.Test(step-1)
		counts[version].StepCount++
		if isStart {
			counts[version].OccurrenceCount++
		}
		stats[version][class].StepCount++
		if isStart || c.previousActions[step] != class+1 {
			stats[version][class].OccurrenceCount++
		}
	}
	for version := range counts {
		for class, u := range stats[version] {
			if u.StepCount > 0 {
				counts[version].Actions = append(counts[version].Actions, ActionStats{c.Actions[class].Action, u.StepCount, u.OccurrenceCount})
			}
		}
		slices.SortStableFunc(counts[version].Actions, compareByFrequency)
		counts[version].ActionStepCount = findActionStats(counts[version].Actions, action).StepCount
	}
	return counts
}
