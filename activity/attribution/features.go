package attribution

import "slices"

// FeatureNames are the names of the values that [Map.ComputeFeatures] returns, in order (table 1 of Walker et al.).
var FeatureNames = []string{"coverage", "redundant", "overlap", "length", "straight", "hook", "start_stop", "idle", "map_coverage", "collision", "goal_deviation"}

func FindFeatureIndex(name string) int {
	return slices.IndexFunc(FeatureNames, func(candidate string) bool { return IsSameName(candidate, name) })
}

// The task's costs. The first step onto a cell of the goal region is free.
const (
	stepCost      = 1
	breakableCost = 5
	missedCost    = 3 // per goal cell that is not covered
)

// ComputeFeatures returns the features, each from 0 to 1, of a path of at least one cell.
func (m *Map) ComputeFeatures(p Path) []float64 {
	return newPathCounter(m, p).computeFeatures(m, nil)
}

func (m *Map) ComputeCost(p Path) int { return newPathCounter(m, p).computeCost(m) }

// pathCounts are sufficient to compute a path's features and cost.
type pathCounts struct {
	start                                           Cell
	cellCount, distinctCount                        int
	covered, redundant, free                        int // goal cells that were visited, revisited, and visited at no cost
	collisionCount                                  int
	idleCount, straightCount, hookCount, pauseCount int
	firstGoalIndex, lastGoalIndex                   int // -1 if the path never enters the goal region
	isLastStepMove                                  bool
}

func (c *pathCounts) computeFeatures(m *Map, out []float64) []float64 {
	computeRatio := func(numerator, denominator int) float64 {
		return min(1, float64(max(0, numerator))/float64(max(1, denominator)))
	}
	goalCount, moveCount, stops := len(m.goals), c.cellCount-1, c.pauseCount
	if c.isLastStepMove {
		stops++
	}
	return append(out[:0], computeRatio(c.covered, goalCount), computeRatio(c.redundant, goalCount), 1-computeRatio(c.distinctCount, c.cellCount), computeRatio(c.cellCount, 3*goalCount),
		computeRatio(c.straightCount, moveCount-1), computeRatio(2*c.hookCount, moveCount+2), computeRatio(2*(stops-1), moveCount), computeRatio(c.idleCount, moveCount),
		computeRatio(c.distinctCount, m.reachableCount), computeRatio(c.collisionCount, goalCount), 1-computeRatio(c.lastGoalIndex-c.firstGoalIndex, c.cellCount))
}

func (c *pathCounts) computeCost(m *Map) int {
	chargedSteps, collisions := c.cellCount-1-c.free, c.collisionCount
	if m.Is(c.start, Breakable) {
		collisions--
	} else if m.Is(c.start, Goal) {
		chargedSteps++
	}
	return stepCost*chargedSteps + (breakableCost-stepCost)*collisions + missedCost*(len(m.goals)-c.covered)
}

// An edit replaces the cells [from, to) of a path. The first cell is never replaced.
type edit struct {
	from, to    int
	replacement Path
}

// A pathCounter maintains a path's counts under edits, in time proportional to the size of the edit instead of the path.
type pathCounter struct {
	pathCounts
	m           *Map
	path        Path
	visitCounts []int32 // by cell, starting at minCell
	minCell     Cell
	window      Path
}

// newPathCounter allocates only the range of cells that p spans, so p must not be edited.
func newPathCounter(m *Map, p Path) *pathCounter {
	return newPathCounterInRange(m, p, slices.Min(p), slices.Max(p))
}

func newPathCounterInRange(m *Map, p Path, minCell, maxCell Cell) *pathCounter {
	pc := &pathCounter{m: m, path: Path{p[0]}, visitCounts: make([]int32, maxCell-minCell+1), minCell: minCell}
	pc.start, pc.firstGoalIndex, pc.lastGoalIndex = p[0], -1, -1
	pc.addVisits(&pc.pathCounts, pc.path, 1)
	if m.Is(p[0], Goal) {
		pc.firstGoalIndex, pc.lastGoalIndex = 0, 0
	}
	pc.apply(edit{1, 1, p[1:]})
	return pc
}

func (pc *pathCounter) isVisited(c Cell) bool { return pc.visitCounts[c-pc.minCell] > 0 }

func (pc *pathCounter) previewEdit(e edit) pathCounts {
	c := pc.countEdit(e)
	var discarded pathCounts
	pc.addVisits(&discarded, e.replacement, -1)
	pc.addVisits(&discarded, pc.path[e.from:e.to], 1)
	return c
}

func (pc *pathCounter) apply(e edit) {
	pc.pathCounts = pc.countEdit(e)
	pc.path = slices.Replace(pc.path, e.from, e.to, e.replacement...)
}

// countEdit returns the counts after e. It updates visitCounts, but not path.
func (pc *pathCounter) countEdit(e edit) pathCounts {
	const contextCells = 3 // a hook has three moves
	c, p := pc.pathCounts, pc.path
	pc.addVisits(&c, p[e.from:e.to], -1)
	pc.addVisits(&c, e.replacement, 1)

	before, after := max(0, e.from-contextCells), min(len(p), e.to+contextCells)
	pc.window = append(append(append(pc.window[:0], p[before:e.from]...), e.replacement...), p[e.to:after]...)
	c.addPatterns(p[before:after], -1)
	c.addPatterns(pc.window, 1)
	if n := len(pc.window); after == len(p) {
		c.isLastStepMove = n > 1 && pc.window[n-1] != pc.window[n-2]
	}

	isInGoal := func(i int) bool {
		switch {
		case i < e.from:
			return pc.m.Is(p[i], Goal)
		case i < e.from+len(e.replacement):
			return pc.m.Is(e.replacement[i-e.from], Goal)
		}
		return pc.m.Is(p[i+len(p)-c.cellCount], Goal)
	}
	if c.covered == 0 {
		c.firstGoalIndex, c.lastGoalIndex = -1, -1
		return c
	}
	if c.firstGoalIndex < 0 || c.firstGoalIndex >= e.from {
		for c.firstGoalIndex = e.from; !isInGoal(c.firstGoalIndex); {
			c.firstGoalIndex++
		}
	}
	if c.lastGoalIndex >= e.to {
		c.lastGoalIndex += c.cellCount - len(p)
	} else {
		for c.lastGoalIndex = e.from + len(e.replacement) - 1; !isInGoal(c.lastGoalIndex); {
			c.lastGoalIndex--
		}
	}
	return c
}

// addVisits adds cells to visitCounts and c if sign is 1, and removes them if it is -1.
func (pc *pathCounter) addVisits(c *pathCounts, cells Path, sign int) {
	c.cellCount += sign * len(cells)
	for _, cell := range cells {
		visits, cellType := &pc.visitCounts[cell-pc.minCell], pc.m.cellTypes[cell]
		otherVisits := min(*visits, *visits+int32(sign))
		*visits += int32(sign)
		if cellType&Breakable != 0 {
			c.collisionCount += sign
		}
		if otherVisits == 1 && cellType&Goal != 0 {
			c.redundant += sign
		} else if otherVisits == 0 {
			c.distinctCount += sign
			if cellType&Goal != 0 {
				c.covered += sign
			}
			if cellType == Goal {
				c.free += sign
			}
		}
	}
}

// hookPatterns are the triples of moves that the paper's authors count as hooks.
var hookPatterns = [][3]int{
	{right, down, left}, {left, up, right}, {down, right, up}, {up, left, down},
	{right, up, up}, {left, down, down}, {down, left, left}, {up, right, right},
}

var isHook = func() (table [noMove + 1][noMove + 1][noMove + 1]bool) {
	for _, h := range hookPatterns {
		table[h[0]][h[1]][h[2]] = true
	}
	return table
}()

func getDirection(from, to Cell) int {
	switch move := to - from; {
	case move == 0:
		return idle
	case move == 1:
		return right
	case move == -1:
		return left
	case move > 0:
		return down
	}
	return up
}

func (c *pathCounts) addPatterns(cells Path, sign int) {
	earlier, previous := noMove, noMove
	for i := 1; i < len(cells); i++ {
		move := getDirection(cells[i-1], cells[i])
		if move == previous {
			c.straightCount += sign
		}
		if move == idle {
			c.idleCount += sign
			if previous < idle {
				c.pauseCount += sign
			}
		}
		if isHook[earlier][previous][move] {
			c.hookCount += sign
		}
		earlier, previous = previous, move
	}
}
