package setcover

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/debrief-workbench/debrief/concepts/dnf/internal/budget"
)

const maxRemovalCandidates = 200

// searchLocally finds a cover by the row-weighting local search of Gao, Yao, Weise and Li (2015). It minimizes the column count, then
// the weight, and stops early on reaching lowerBound.
func searchLocally(ctx context.Context, m *matrix, lowerBound cost, steps int64) selection {
	s := newLocalSearch(m)
	s.coverGreedily()
	s.removeRedundant()
	s.improve(lowerBound, budget.New(ctx, steps*2/3), func(best cost) cost { return best - best%oneColumn })
	s.restoreBest()
	s.improve(lowerBound, budget.New(ctx, steps/3), func(best cost) cost { return best })
	s.restoreBest()
	s.removeRedundant()
	result := selection{cost: s.bestCost}
	for _, c := range s.best {
		result.ids = append(result.ids, m.ids[c])
	}
	return result
}

// A localSearch is a mutable set of columns. The weights of uncovered rows increase, to escape local minima.
type localSearch struct {
	*matrix
	random       rand.PCG // constant seed: it only diversifies the search
	iteration    int
	pendingSteps int // not yet deducted from the budget

	selected, uncovered indexSet
	cost                cost

	rowWeights  []int
	coverCounts []int32 // by row: the number of selected columns that cover it
	coverXOR    []int32 // by row: the XOR of those columns, which is the column if the count is 1
	// scores has the row weight that a column would newly cover or, if it is selected, covers uniquely.
	scores            []int
	lastMoveIteration []int

	best     []int32
	bestCost cost
}

func newLocalSearch(m *matrix) *localSearch {
	rowCount, columnCount := len(m.rows), len(m.columns)
	s := &localSearch{
		matrix: m, random: *rand.NewPCG(1, 2),
		selected: newIndexSet(columnCount), uncovered: newIndexSet(rowCount),
		rowWeights: make([]int, rowCount), coverCounts: make([]int32, rowCount), coverXOR: make([]int32, rowCount),
		scores: make([]int, columnCount), lastMoveIteration: make([]int, columnCount),
	}
	for r := range rowCount {
		s.uncovered.add(int32(r))
	}
	s.incrementRowWeights()
	return s
}

func (s *localSearch) coverGreedily() {
	for _, r := range sortIndexesByLength(s.rows) {
		if s.coverCounts[r] == 0 {
			s.add(s.selectColumnToAdd(r))
		}
	}
}

// removeRedundant removes the redundant columns of a complete cover and saves it as the best.
func (s *localSearch) removeRedundant() {
	for _, c := range slices.Clone(s.selected.members) {
		if s.scores[c] == 0 {
			s.remove(c)
		}
	}
	s.saveBest()
}

// improve searches for covers that cost less than limit(s.bestCost).
func (s *localSearch) improve(lowerBound cost, stepBudget *budget.Budget, limit func(best cost) cost) {
	for ; stepBudget.Spend(s.pendingSteps + 1); s.iteration++ {
		s.pendingSteps = 0
		for len(s.uncovered.members) == 0 {
			if s.cost < s.bestCost {
				s.saveBest()
			}
			s.remove(s.selectColumnToRemove())
		}
		if limit(s.bestCost) <= lowerBound {
			return
		}
		if len(s.selected.members) > 0 {
			s.remove(s.selectColumnToRemove())
		}
		for len(s.uncovered.members) > 0 {
			c := s.selectColumnToAdd(s.uncovered.members[s.random.Uint64()%uint64(len(s.uncovered.members))])
			if s.cost+s.costs[c] >= limit(s.bestCost) {
				break
			}
			s.add(c)
		}
		s.incrementRowWeights()
	}
}

func (s *localSearch) saveBest() {
	s.best, s.bestCost = slices.Clone(s.selected.members), s.cost
}

func (s *localSearch) restoreBest() {
	for len(s.selected.members) > 0 {
		s.remove(s.selected.members[0])
	}
	for _, c := range s.best {
		s.add(c)
	}
}

// selectColumnToAdd returns the best column for the uncovered row r. Columns removed in this iteration are tabu.
func (s *localSearch) selectColumnToAdd(r int32) int32 {
	row := s.rows[r]
	s.pendingSteps += len(row)
	best := row[0]
	for _, c := range row[1:] {
		if s.lastMoveIteration[best] > s.iteration || s.lastMoveIteration[c] <= s.iteration && s.isPreferred(c, best, s.compareScores(c, best)) {
			best = c
		}
	}
	return best
}

// selectColumnToRemove returns the selected column with the lowest score. Columns just added are tabu.
func (s *localSearch) selectColumnToRemove() int32 {
	selected := s.selected.members
	if len(selected) > maxRemovalCandidates {
		start := s.random.Uint64() % uint64(len(selected)-maxRemovalCandidates+1)
		selected = selected[start : start+maxRemovalCandidates]
	}
	s.pendingSteps += len(selected)
	best := selected[0]
	for _, c := range selected[1:] {
		if s.canRemove(c) && (!s.canRemove(best) || s.isPreferred(c, best, s.compareScores(best, c))) {
			best = c
		}
	}
	return best
}

func (s *localSearch) canRemove(c int32) bool {
	return s.lastMoveIteration[c] < s.iteration || s.scores[c] == 0
}

// compareScores is positive if a has a higher score per unit of weight than b.
func (s *localSearch) compareScores(a, b int32) int {
	return s.scores[a]*(s.costs[b].getWeight()+1) - s.scores[b]*(s.costs[a].getWeight()+1)
}

// isPreferred breaks a tie in scoreDifference in favor of the least recently moved column.
func (s *localSearch) isPreferred(a, b int32, scoreDifference int) bool {
	return scoreDifference > 0 || scoreDifference == 0 && s.lastMoveIteration[a] < s.lastMoveIteration[b]
}

func (s *localSearch) add(c int32) {
	score := s.scores[c]
	for _, r := range s.columns[c] {
		switch s.coverCounts[r] {
		case 0:
			s.uncovered.remove(r)
			s.addToScores(r, -s.rowWeights[r])
		case 1:
			s.scores[s.coverXOR[r]] -= s.rowWeights[r]
		}
		s.coverCounts[r]++
		s.coverXOR[r] ^= c
	}
	s.selected.add(c)
	s.cost += s.costs[c]
	s.recordMove(c, score)
}

func (s *localSearch) remove(c int32) {
	score := s.scores[c]
	for _, r := range s.columns[c] {
		s.coverCounts[r]--
		s.coverXOR[r] ^= c
		switch s.coverCounts[r] {
		case 0:
			s.uncovered.add(r)
			s.addToScores(r, s.rowWeights[r])
		case 1:
			s.scores[s.coverXOR[r]] += s.rowWeights[r]
		}
	}
	s.selected.remove(c)
	s.cost -= s.costs[c]
	s.recordMove(c, score)
}

// recordMove restores the score of c: the row weight that a move gains equals the weight that its reversal loses.
func (s *localSearch) recordMove(c int32, score int) {
	s.scores[c], s.lastMoveIteration[c] = score, s.iteration+1
	s.pendingSteps += len(s.columns[c])
}

func (s *localSearch) incrementRowWeights() {
	for _, r := range s.uncovered.members {
		s.rowWeights[r]++
		s.addToScores(r, 1)
	}
}

func (s *localSearch) addToScores(r int32, amount int) {
	for _, c := range s.rows[r] {
		s.scores[c] += amount
	}
	s.pendingSteps += len(s.rows[r])
}

// An indexSet is a set of small integers with constant-time insertion, removal and sampling.
type indexSet struct{ members, positions []int32 }

func newIndexSet(size int) indexSet { return indexSet{positions: make([]int32, size)} }

func (s *indexSet) add(i int32) {
	s.positions[i] = int32(len(s.members))
	s.members = append(s.members, i)
}

func (s *indexSet) remove(i int32) {
	last := s.members[len(s.members)-1]
	s.members[s.positions[i]], s.positions[last] = last, s.positions[i]
	s.members = s.members[:len(s.members)-1]
}
