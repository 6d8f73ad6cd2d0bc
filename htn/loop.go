package htn

import (
	"slices"
)

// startsIteration reports whether a start step begins a new iteration: if it is a repeat, or follows a non-start step.
func startsIteration(isRepeat, followsStartStep bool) bool { return isRepeat || !followsStartStep }

// loopIterations holds the traces of a set of steps, split into iterations. Steps are indexes into that set.
type loopIterations struct {
	traces         []trace
	isStart, isEnd []bool
	// repeatCount counts the repeats within iterations, and stubCount the iterations that end with a start step.
	repeatCount, stubCount int
	// needlessSplitCount counts the traces that were split although they have no repeat.
	needlessSplitCount int
}

func (c *treeBuilder) splitIterations(set []int) loopIterations {
	iterations := loopIterations{isStart: make([]bool, len(set)), isEnd: make([]bool, len(set))}
	localIndexes := make([]int32, len(c.names)) // 1-based; 0 for steps outside set
	for i, step := range set {
		localIndexes[step] = int32(i + 1)
	}
	var projected []trace
	for t, span := range c.computeExtent(set) {
		if !span.isPresent() {
			continue
		}
		var steps trace
		for _, step := range c.traces[t][span.first : span.last+1] {
			if localIndexes[step] > 0 {
				steps = append(steps, localIndexes[step]-1)
			}
		}
		projected = append(projected, steps)
		iterations.isStart[steps[0]], iterations.isEnd[steps[len(steps)-1]] = true, true
	}
	isDone := make([]bool, len(set))
	for _, steps := range projected {
		from, previousCount := 0, len(iterations.traces)
		for i, step := range steps {
			if isDone[step] {
				iterations.repeatCount++
			}
			isDone[step] = true
			if next := i + 1; next == len(steps) || iterations.isStart[steps[next]] && startsIteration(isDone[steps[next]], iterations.isStart[step]) {
				iterations.traces = append(iterations.traces, steps[from:next])
				from = next
				if iterations.isStart[step] {
					iterations.stubCount++
				}
				clear(isDone)
			}
		}
		if len(iterations.traces) > previousCount+1 && len(slices.Compact(slices.Sorted(slices.Values(steps)))) == len(steps) {
			iterations.needlessSplitCount++
		}
	}
	return iterations
}

// detectIterations splits the traces of set into iterations, if those explain most repeats. isExact, for steps with no common order,
// requires that they explain all repeats and that each iteration gets past its start steps.
func (c *treeBuilder) detectIterations(set []int, isExact bool) (iterations loopIterations, ok bool) {
	repeatCount, runCount := c.countRepeats(set), c.countTraces(set)
	if repeatCount == 0 {
		return iterations, false
	}
	iterations = c.splitIterations(set)
	if len(iterations.traces)-runCount <= c.budget.getOutlierLimit(runCount) || iterations.needlessSplitCount > c.budget.getViolationLimit(runCount) {
		return iterations, false
	} else if isExact {
		return iterations, iterations.repeatCount+iterations.stubCount <= c.budget.getViolationLimit(runCount)
	}
	repeats := func(step int) bool { return c.repeatCounts[step] > 0 }
	if countFunc(set, repeats) > 1 {
		return iterations, 2*iterations.repeatCount < repeatCount
	}
	// One repeating step forms a loop only if it follows each execution of the others, like a test after a repair.
	return iterations, iterations.repeatCount == 0 && slices.EqualFunc(set, iterations.isEnd, func(step int, isEnd bool) bool { return isEnd == repeats(step) })
}

// buildLoop returns nil if the steps of set do not form a loop.
func (c *treeBuilder) buildLoop(set []int, isExact bool) *Node {
	iterations, ok := c.detectIterations(set, isExact)
	if !ok {
		return nil
	}
	n := &Node{Kind: Loop, RunCount: c.countTraces(set)}
	var names []string
	endCounts := make([]int, len(set))
	for t, span := range c.computeExtent(set) {
		if span.isPresent() {
			endCounts[slices.Index(set, int(c.traces[t][span.last]))]++
		}
	}
	for i, step := range set {
		name := c.names[step]
		names = append(names, name)
		if iterations.isStart[i] {
			n.StartSteps = append(n.StartSteps, name)
		}
		if endCounts[i] > c.budget.getViolationLimit(n.RunCount) || endCounts[i] == slices.Max(endCounts) {
			n.EndSteps = append(n.EndSteps, name)
		}
		if c.countTraces([]int{step}) == n.RunCount {
			n.RequiredSteps = append(n.RequiredSteps, name)
		}
	}
	n.Parts = []*Node{buildTree(computeTraceStats(names, iterations.traces), c.budget)}
	if !n.Parts[0].HasOptionalParts() {
		n.EndSteps, n.RequiredSteps = names, nil // every iteration is complete, so any may be the last
	}
	return n
}

// groupLoops merges the consecutive stages that form a loop body.
func (c *treeBuilder) groupLoops(stages [][]int) (grouped [][]int) {
	set := slices.Concat(stages...)
	if c.countRepeats(set) == 0 {
		return stages
	}
	extents, limit := mapSlice(stages, c.computeExtent), c.budget.getOutlierLimit(c.countTraces(set))
	for from := 0; from < len(stages); {
		// The body extends to the last stage after which the first stage recurs.
		to := len(stages) - 1
		for to > from && (c.countRepeats(stages[from]) == 0 || !exceedsOverlapLimit(extents[from], extents[to], limit)) {
			to--
		}
		body := slices.Sorted(slices.Values(slices.Concat(stages[from : to+1]...)))
		if to > from {
			if _, ok := c.detectIterations(body, false); !ok {
				body, to = stages[from], from
			}
		}
		grouped = append(grouped, body)
		from = to + 1
	}
	return grouped
}
