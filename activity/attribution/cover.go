package attribution

import (
	"cmp"
	"container/heap"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/debrief-workbench/debrief/internal/words"
)

const (
	maxGoalCells  = 5000
	coverBudget   = 4e6 // the approximate number of cells visited
	maxSuccessors = 16  // per state
)

// A Cover is the lowest-cost path found for the coverage task.
type Cover struct {
	Path Path
	Cost int
	// LowerBound bounds the cost of every path. If it equals Cost, Path is optimal.
	LowerBound int
}

// PlanCover searches for the lowest-cost path that covers the goal region, by A*. The problem is NP-hard, so the number of states
// expanded per count of covered cells is limited; the states that were not expanded determine LowerBound.
func (m *Map) PlanCover(ctx context.Context, start Cell) (Cover, error) {
	if m.Is(start, Wall) {
		return Cover{}, errors.New("the start is in a wall or off the map; give another with --start X,Y")
	}
	s := &coverSearch{m: m, isOpen: make([]bool, len(m.cellTypes)), visitedBy: make([]int32, len(m.cellTypes)),
		parities: make([]int32, len(m.cellTypes)), parents: make([]Cell, len(m.cellTypes))}
	s.goals = slices.DeleteFunc(m.findReachable(Path{start})[1:], func(c Cell) bool { return !m.Is(c, Goal) })
	if len(s.goals) > maxGoalCells {
		return Cover{}, fmt.Errorf("the goal region has %s, and the limit for planning is %s; use larger cells", words.FormatCount(len(s.goals), "cell"), words.FormatInt(maxGoalCells))
	} else if len(s.goals) == 0 && !m.Is(start, Goal) {
		return Cover{}, errors.New("the goal region is not reachable from the start; remove a wall from the map, or give another --start X,Y")
	}
	root := &coverState{cell: start, remaining: len(s.goals)}
	s.best, s.bestCost = root, missedCost*len(s.goals)
	lowerBound := 0
	// Narrow searches quickly find a good path, whose cost prunes the wider ones.
	maxWidth := max(1, int(coverBudget/float64(1+len(s.goals)*len(s.goals))))
	for _, width := range slices.Compact([]int{1, max(1, maxWidth/16), maxWidth}) {
		if lowerBound < s.bestCost {
			lowerBound = max(lowerBound, s.search(ctx, *root, width))
		}
	}
	if err := ctx.Err(); err != nil {
		return Cover{}, err
	}
	path := s.tracePath()
	cost := m.ComputeCost(path)
	return Cover{path, cost, cost - max(0, s.bestCost-lowerBound)}, nil
}

// A coverState has just covered cell. Its ancestors hold the other covered cells.
type coverState struct {
	parent               *coverState
	cell                 Cell
	cost, estimate       int // the cost so far, and a lower bound on the total
	remaining, turnCount int
	openNeighbors        int    // tie-breaker: covering enclosed cells first isolates fewer cells
	coveredHash          uint64 // of the set of covered cells
	hasHeuristic         bool   // estimate includes this state's heuristic, not only its parent's
}

type coverQueue []*coverState

func (q coverQueue) Len() int      { return len(q) }
func (q coverQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *coverQueue) Push(x any)   { *q = append(*q, x.(*coverState)) }

func (q coverQueue) Less(i, j int) bool {
	a, b := q[i], q[j]
	return cmp.Or(a.estimate-b.estimate, a.remaining-b.remaining, a.openNeighbors-b.openNeighbors, a.turnCount-b.turnCount) < 0
}

func (q *coverQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

type coverSearch struct {
	m        *Map
	goals    []Cell // reachable, excluding the start
	best     *coverState
	bestCost int

	isOpen    []bool  // by cell: not yet covered
	visitedBy []int32 // by cell: the last searchID that reached it
	searchID  int32
	parities  []int32
	parents   []Cell
	queue     []Cell
	buckets   [breakableCost + 1][]Cell
}

// search updates s.best, and returns the minimum estimate of the states that the width limit excluded.
func (s *coverSearch) search(ctx context.Context, root coverState, width int) int {
	type key struct {
		covered uint64
		cell    Cell
	}
	queue, minCosts, expanded, lowerBound := coverQueue{&root}, map[key]int{}, make([]int, len(s.goals)+1), math.MaxInt
	for len(queue) > 0 && ctx.Err() == nil {
		state := heap.Pop(&queue).(*coverState)
		if state.estimate >= s.bestCost {
			break
		} else if minCosts[key{state.coveredHash, state.cell}] < state.cost {
			continue
		} else if expanded[state.remaining] == width {
			lowerBound = min(lowerBound, state.estimate)
			continue
		}
		s.loadState(state)
		heuristic := s.estimateRemainingCost(state.cell)
		if !state.hasHeuristic && state.cost+heuristic > state.estimate {
			state.estimate, state.hasHeuristic = state.cost+heuristic, true
			heap.Push(&queue, state)
			continue
		}
		expanded[state.remaining]++
		successorCount := 0
		s.visitSuccessors(state.cell, s.bestCost-state.cost-max(0, heuristic-1), func(cell Cell, cost int) bool {
			next := &coverState{parent: state, cell: cell, cost: state.cost + cost, remaining: state.remaining - 1, turnCount: state.turnCount,
				estimate: max(state.estimate, state.cost+cost+heuristic-1), coveredHash: state.coveredHash ^ rand.NewPCG(uint64(cell), 0).Uint64()}
			successorCount++
			if successorCount > maxSuccessors {
				lowerBound = min(lowerBound, next.estimate)
				return false
			}
			if state.parent != nil && cell-state.cell != state.cell-state.parent.cell {
				next.turnCount++
			}
			for _, move := range s.m.getMoves() {
				if s.isOpen[cell+move] {
					next.openNeighbors++
				}
			}
			if totalCost := next.cost + missedCost*next.remaining; totalCost < s.bestCost {
				s.best, s.bestCost = next, totalCost
			}
			if knownCost, seen := minCosts[key{next.coveredHash, cell}]; !seen || next.cost < knownCost {
				minCosts[key{next.coveredHash, cell}] = next.cost
				heap.Push(&queue, next)
			}
			return true
		})
	}
	return lowerBound
}

func (s *coverSearch) loadState(state *coverState) {
	for _, c := range s.goals {
		s.isOpen[c] = true
	}
	for ; state != nil; state = state.parent {
		s.isOpen[state.cell] = false
	}
}

// estimateRemainingCost is the A* heuristic. Open cells are covered in contiguous sweeps, and each after the first costs at least one
// step. A sweep stays in one connected component, has two ends, and alternates checkerboard parity.
func (s *coverSearch) estimateRemainingCost(current Cell) int {
	s.searchID++
	s.isOpen[current] = true
	sweepCount := s.countMinSweeps(current, true)
	for _, c := range s.goals {
		if s.isOpen[c] && s.visitedBy[c] != s.searchID {
			sweepCount += s.countMinSweeps(c, false)
		}
	}
	s.isOpen[current] = false
	return sweepCount - 1
}

func (s *coverSearch) countMinSweeps(from Cell, mustStartHere bool) int {
	endCount, paritySum, moves := 0, 0, s.m.getMoves()
	s.queue, s.visitedBy[from], s.parities[from] = append(s.queue[:0], from), s.searchID, 1
	for i := 0; i < len(s.queue); i++ {
		c, neighborCount := s.queue[i], 0
		paritySum += int(s.parities[c])
		for _, move := range moves {
			if next := c + move; s.isOpen[next] {
				neighborCount++
				if s.visitedBy[next] != s.searchID {
					s.queue, s.visitedBy[next], s.parities[next] = append(s.queue, next), s.searchID, -s.parities[c]
				}
			}
		}
		if neighborCount < 2 || mustStartHere && c == from {
			endCount++
		}
	}
	if mustStartHere && paritySum < 0 {
		paritySum--
	}
	return max(1, (endCount+1)/2, paritySum, -paritySum)
}

// visitSuccessors calls visit, in order of cost, for the open cells that can be covered next below limit, until it returns false.
func (s *coverSearch) visitSuccessors(from Cell, limit int, visit func(cell Cell, cost int) bool) {
	s.searchID++
	for i := range s.buckets {
		s.buckets[i] = s.buckets[i][:0]
	}
	s.buckets[0], s.visitedBy[from] = append(s.buckets[0], from), s.searchID
	for cost, pendingCount := 0, 1; cost < limit && pendingCount > 0; cost++ {
		bucket := &s.buckets[cost%len(s.buckets)]
		for i := 0; i < len(*bucket); i++ {
			c := (*bucket)[i]
			pendingCount--
			if s.isOpen[c] {
				if !visit(c, cost) {
					return
				}
				continue
			}
			for _, move := range s.m.getMoves() {
				next, moveCost := c+move, stepCost
				if s.m.Is(next, Wall) || s.visitedBy[next] == s.searchID {
					continue
				} else if s.m.Is(next, Breakable) {
					moveCost = breakableCost
				} else if s.isOpen[next] {
					moveCost = 0
				}
				// Entering a cell costs the same from every side, so the first route to it has the minimum cost.
				nextBucket := &s.buckets[(cost+moveCost)%len(s.buckets)]
				*nextBucket = append(*nextBucket, next)
				s.visitedBy[next], s.parents[next] = s.searchID, c
				pendingCount++
			}
		}
		*bucket = (*bucket)[:0]
	}
}

func (s *coverSearch) tracePath() (path Path) {
	state := s.best
	for ; state.parent != nil; state = state.parent {
		s.loadState(state.parent)
		s.visitSuccessors(state.parent.cell, math.MaxInt, func(cell Cell, _ int) bool { return cell != state.cell })
		for c := state.cell; c != state.parent.cell; c = s.parents[c] {
			path = append(path, c)
		}
	}
	path = append(path, state.cell)
	slices.Reverse(path)
	return path
}
