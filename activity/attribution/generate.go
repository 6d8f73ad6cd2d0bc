package attribution

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/debrief-workbench/debrief/internal/words"
)

const (
	DefaultStepCount = 10_000
	MaxCost          = 100_000
)

type Request struct {
	Target
	// Initial is the result of Map.PlanCover, from which the search starts.
	Initial   Cover
	CostBound int
	// StepCount is the number of edits proposed per stage; 0 selects DefaultStepCount.
	StepCount int
	Seed      uint64
}

// MapFeatureIndexes returns the index in FeatureNames of each of the model's features. It fails if one is not listed there.
func (m *Model) MapFeatureIndexes() ([]int, error) {
	var indexes []int
	for _, f := range m.Features {
		i := FindFeatureIndex(f.Name)
		if i < 0 {
			return nil, fmt.Errorf("the model uses %s, which is not among the features of a path on a map", f.Name)
		}
		indexes = append(indexes, i)
	}
	return indexes, nil
}

func AppendFeatures(out, features []float64, indexes []int) []float64 {
	for _, i := range indexes {
		out = append(out, features[i])
	}
	return out
}

// Generate searches, within r.CostBound, for the path whose predicted rating has the minimum divergence from the target (Eq. 1).
//
// The cost budget grows in stages, by a third or a half each. The search is independent of the bound, which only determines the last
// stage and the eligible paths, so a larger bound never gives a worse path.
func (m *Model) Generate(ctx context.Context, grid *Map, r Request) (Path, error) {
	indexes, err := m.MapFeatureIndexes()
	if err != nil {
		return nil, err
	} else if r.CostBound < r.Initial.Cost || r.CostBound > MaxCost {
		return nil, fmt.Errorf("the bound must be from %d, the cost of the cheapest path, to %s", r.Initial.Cost, words.FormatInt(MaxCost))
	}
	s := &pathSearch{model: m, Request: r, featureIndexes: indexes, evaluator: newEvaluator(m.getShape()), random: rand.New(rand.NewPCG(r.Seed, 0))}
	s.bestInBound = scoredPath{r.Initial.Path, s.predict(grid, &newPathCounter(grid, r.Initial.Path).pathCounts).ComputeDivergence(r.Target)}
	best := s.bestInBound
	for stage, costBudget := 0, -1; costBudget < r.CostBound && ctx.Err() == nil; stage++ {
		// 1, 1.5, 2, 3, 4, 6, 8, 12, … times the initial cost, rounded to integers.
		costBudget = max(costBudget+1, r.Initial.Cost*((2+stage%2)<<(stage/2))/2, costBudget*5/4)
		best = s.optimize(ctx, grid, best, costBudget)
	}
	return s.bestInBound.path, ctx.Err()
}

type scoredPath struct {
	path       Path
	divergence float64
}

type pathSearch struct {
	Request
	model          *Model
	featureIndexes []int
	random         *rand.Rand
	bestInBound    scoredPath

	evaluator                 *evaluator
	features, selected, input []float64
	mixture                   Mixture
}

func (s *pathSearch) predict(grid *Map, c *pathCounts) Mixture {
	s.features = c.computeFeatures(grid, s.features)
	s.selected = AppendFeatures(s.selected[:0], s.features, s.featureIndexes)
	s.input = s.model.standardize(s.input, s.selected)
	s.mixture = s.model.predictMarginal(s.mixture, s.evaluator, s.input, s.Scale)
	return s.mixture
}

// optimize returns the best path that it finds within costBudget. A greedy descent would spend the budget irreversibly on the first
// useful edits. So cost has a penalty, which rises while the path is over budget and falls while it is under, and early steps may
// accept slightly worse paths, as in simulated annealing.
func (s *pathSearch) optimize(ctx context.Context, grid *Map, best scoredPath, costBudget int) scoredPath {
	const temperature, penaltyGrowth = 0.01, 1.005
	e, current, stepCount := newEditor(grid, best.path, s.random), best.divergence, cmp.Or(s.StepCount, DefaultStepCount)
	penalty, currentCost := current/float64(costBudget+1), e.computeCost(grid)
	for step := 0; step < stepCount && (step%256 > 0 || ctx.Err() == nil); step++ {
		if currentCost > costBudget {
			penalty = min(penalty*penaltyGrowth, maxMagnitude)
		} else {
			penalty = max(penalty/penaltyGrowth, 1e-3*current/float64(costBudget+1))
		}
		proposal, isValid := e.propose()
		if !isValid {
			continue
		}
		counts := e.previewEdit(proposal)
		cost, divergence := counts.computeCost(grid), current
		if cost > costBudget+costBudget/4+breakableCost {
			continue
		} else if counts != e.pathCounts {
			limit := current + penalty*float64(currentCost-cost) + temperature*current*computeSquare(1-float64(step)/float64(stepCount))*s.random.ExpFloat64()
			mixture := s.predict(grid, &counts)
			divergence = mixture.computeDivergenceBound(s.Target)
			if divergence <= limit {
				divergence = mixture.ComputeDivergence(s.Target)
			}
			if divergence > limit {
				continue
			}
		}
		e.apply(proposal)
		current, currentCost = divergence, cost
		if cost <= costBudget && current < best.divergence {
			best = scoredPath{slices.Clone(e.path), current}
		}
		if cost <= s.CostBound && current < s.bestInBound.divergence {
			s.bestInBound = scoredPath{slices.Clone(e.path), current}
		}
	}
	return best
}

// An editor proposes random edits of a path. Each leaves the path at one step, takes a detour, and rejoins it later by a shortest
// route, so that the result is always a valid path.
type editor struct {
	*pathCounter
	random *rand.Rand
	moves  [4]Cell
	detour Path // starts at the cell where it leaves the path

	visitedBy []int32 // by cell: the last searchID that reached it
	searchID  int32
	parents   []Cell
	queue     []Cell
}

func newEditor(m *Map, p Path, random *rand.Rand) *editor {
	cellCount := len(m.cellTypes)
	return &editor{pathCounter: newPathCounterInRange(m, p, 0, Cell(cellCount)), random: random, moves: m.getMoves(), visitedBy: make([]int32, cellCount), parents: make([]Cell, cellCount)}
}

// propose returns an edit whose cells are valid until the next call, and false if the detour cannot rejoin the path.
func (e *editor) propose() (edit, bool) {
	r, last := e.random, len(e.path)-1
	start, kind := r.IntN(last+1), r.IntN(12)
	if r.IntN(8) == 0 {
		start = last // extend the path, which needs no return route
	}
	rejoin := start + r.IntN(4)
	e.detour = append(e.detour[:0], e.path[start])
	switch kind {
	case 0, 1: // insert or substitute one action
		e.appendMove(r.IntN(idle + 1))
	case 2: // delete actions
		rejoin = start + 1 + r.IntN(4)
	case 3: // delete a long span, possibly to the end
		rejoin = start + 1 + r.IntN(last-start+1)
	case 4: // insert a straight run
		direction := r.IntN(idle)
		for range 2 + r.IntN(7) {
			e.appendMove(direction)
		}
		rejoin = start + r.IntN(10)
	case 5: // insert a hook
		for _, direction := range hookPatterns[r.IntN(len(hookPatterns))] {
			e.appendMove(direction)
		}
	case 6: // alternate moves and stops along the path
		e.appendMove(idle)
		for rejoin = start; rejoin < min(last, start+1+r.IntN(3)); rejoin++ {
			e.detour = append(e.detour, e.path[rejoin+1], e.path[rejoin+1])
		}
	case 7: // insert a wait
		for range 1 + r.IntN(4) {
			e.appendMove(idle)
		}
		rejoin = start
	case 8: // visit the nearest unvisited cell of a random type
		cellType := []CellType{Breakable, Goal, Goal, 0}[r.IntN(4)]
		e.routeTo(func(c Cell) bool { return e.m.cellTypes[c]&cellType == cellType && !e.isVisited(c) })
	case 9: // shift a span sideways
		e.appendMove(r.IntN(idle))
		for rejoin = start; rejoin < min(last, start+1+r.IntN(4)); rejoin++ {
			e.appendMove(getDirection(e.path[rejoin], e.path[rejoin+1]))
		}
	default:
		rejoin = e.appendReversed(start)
	}
	if rejoin > last {
		return edit{start + 1, last + 1, e.detour[1:]}, true
	}
	isJoined := e.routeTo(func(c Cell) bool { return c == e.path[rejoin] })
	return edit{start + 1, rejoin + 1, e.detour[1:]}, isJoined
}

// appendMove adds one action to the detour, unless it enters a wall.
func (e *editor) appendMove(direction int) {
	next := e.detour[len(e.detour)-1]
	if direction != idle {
		next += e.moves[direction]
	}
	if !e.m.Is(next, Wall) {
		e.detour = append(e.detour, next)
	}
}

// appendReversed adds, in reverse, the span from start+1 to where the path is next adjacent to start, and returns the index after it.
// That covers the same cells in another order, often at the same cost.
func (e *editor) appendReversed(start int) int {
	const maxLength = 300
	neighbor := e.path[start] + e.moves[e.random.IntN(idle)]
	length := 1 + slices.Index(e.path[start+1:min(len(e.path), start+maxLength)], neighbor)
	for i := start + length; i > start; i-- {
		e.detour = append(e.detour, e.path[i])
	}
	return start + length + 1
}

// routeTo extends the detour by a shortest route to a target cell, and reports whether one was found within maxExpanded cells.
func (e *editor) routeTo(isTarget func(Cell) bool) bool {
	const maxExpanded = 400
	from, firstDirection := e.detour[len(e.detour)-1], e.random.IntN(idle)
	if isTarget(from) {
		return true
	}
	e.searchID++
	e.queue, e.visitedBy[from] = append(e.queue[:0], from), e.searchID
	for i := 0; i < min(len(e.queue), maxExpanded); i++ {
		for direction := range idle {
			next := e.queue[i] + e.moves[(direction+firstDirection)%idle]
			if e.visitedBy[next] == e.searchID || e.m.Is(next, Wall) {
				continue
			}
			e.queue, e.visitedBy[next], e.parents[next] = append(e.queue, next), e.searchID, e.queue[i]
			if isTarget(next) {
				routeStart := len(e.detour)
				for c := next; c != from; c = e.parents[c] {
					e.detour = append(e.detour, c)
				}
				slices.Reverse(e.detour[routeStart:])
				return true
			}
		}
	}
	return false
}
