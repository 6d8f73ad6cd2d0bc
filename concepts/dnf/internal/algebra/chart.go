package algebra

import (
	"slices"

	"github.com/debrief-workbench/debrief/concepts/dnf/internal/budget"
	"github.com/debrief-workbench/debrief/concepts/dnf/internal/cube"
)

// BuildChart returns the covering table of p for candidates, whose union must cover p. ok is false if stepBudget is exhausted. An ON
// cube is split into rows only as far as the candidates distinguish its states (Rudell and Sangiovanni-Vincentelli 1987).
func BuildChart(p cube.Problem, candidates []cube.Cube, stepBudget *budget.Budget) (chart cube.Chart, ok bool) {
	s := splitter{candidates: candidates, isEssential: make([]bool, len(candidates)), budget: stepBudget}
	index := cube.NewIndex(p.InputCount, candidates)
	for _, on := range p.On {
		if !stepBudget.Spend(index.CountWords() * on.Size()) {
			break
		}
		var candidateIndexes []int32
		for i := range index.SelectIntersecting(on).IterateMembers() {
			candidateIndexes = append(candidateIndexes, int32(i))
		}
		s.split(on, candidateIndexes, p.DontCare)
	}
	return cube.Chart{Candidates: candidates, Rows: s.rows}, !stepBudget.IsExhausted()
}

type splitter struct {
	candidates  []cube.Cube
	isEssential []bool // the only candidate of some row, so its states need no further rows
	rows        [][]int32
	budget      *budget.Budget
}

// split adds the rows for region. candidateIndexes includes every candidate that intersects region.
func (s *splitter) split(region cube.Cube, candidateIndexes []int32, dontCare []cube.Cube) {
	if !s.budget.Spend(callSteps + 4*(len(candidateIndexes)+len(dontCare))*len(region)) {
		return
	}
	dontCare, isDontCare := selectIntersecting(region, dontCare)
	if isDontCare {
		return
	}
	var intersecting []int32
	partial := slices.Clip(dontCare)
	for _, i := range candidateIndexes {
		switch c := s.candidates[i]; {
		case !c.Intersects(region):
			continue
		case !c.Contains(region):
			partial = append(partial, c)
		case s.isEssential[i]:
			return
		}
		intersecting = append(intersecting, i)
	}
	if len(partial) == 0 {
		if len(intersecting) == 1 {
			s.isEssential[intersecting[0]] = true
		}
		s.rows = append(s.rows, intersecting)
		return
	}
	if restricted, ok := restrictUnateVariables(region, partial); ok {
		s.split(restricted, intersecting, dontCare)
		return
	}
	l := selectSplitLiteral(region, partial, s.budget)
	s.split(restrict(region, l.Negate()), intersecting, dontCare)
	s.split(restrict(region, l), intersecting, dontCare)
}
