package solve

import (
	"context"
	"slices"

	"github.com/debrief-workbench/debrief/concepts/dnf/internal/algebra"
	"github.com/debrief-workbench/debrief/concepts/dnf/internal/budget"
	"github.com/debrief-workbench/debrief/concepts/dnf/internal/cube"
	"github.com/debrief-workbench/debrief/concepts/dnf/internal/espresso"
)

// An expandFunc expands cubes into primes. It returns a cover, and all the primes that it generated.
type expandFunc func(cubes []cube.Cube) (cover, primes []cube.Cube)

// minimizeHeuristically finds a small cover of a problem whose OFF cubes are listed in off.
func minimizeHeuristically(ctx context.Context, p cube.Problem, on, off *cube.Index) []cube.Cube {
	stepBudget := budget.New(ctx, heuristicSteps)
	if p.HasOnlyOnStates() {
		cover, primes := espresso.Minimize(ctx, p.InputCount, on, off, stepBudget)
		return selectCheaperCover(ctx, p, cover, primes)
	}
	return iterateExpandReduce(ctx, p, stepBudget, func(cubes []cube.Cube) (cover, primes []cube.Cube) {
		return espresso.Minimize(ctx, p.InputCount, cube.NewIndex(p.InputCount, cubes), off, stepBudget)
	})
}

// minimizeWithoutOff finds a small cover of a problem whose OFF set is too large to list.
func minimizeWithoutOff(ctx context.Context, p cube.Problem) []cube.Cube {
	stepBudget := budget.New(ctx, heuristicSteps)
	allowed := slices.Concat(p.On, p.DontCare)
	return iterateExpandReduce(ctx, p, stepBudget, func(cubes []cube.Cube) (cover, primes []cube.Cube) {
		cover = algebra.Expand(cubes, allowed, stepBudget)
		return cover, cover
	})
}

// iterateExpandReduce repeats expand, irredundant and reduce while the cover gets cheaper. Unlike expand alone, it can divide one ON
// cube among several primes.
func iterateExpandReduce(ctx context.Context, p cube.Problem, stepBudget *budget.Budget, expand expandFunc) []cube.Cube {
	var best, allPrimes []cube.Cube
	for cubes, isFirstPass := p.On, true; isFirstPass || !stepBudget.IsExhausted(); isFirstPass = false {
		cover, primes := expand(cubes)
		allPrimes = cube.Deduplicate(append(allPrimes, primes...))
		cover = selectCheaperCover(ctx, p, algebra.RemoveRedundant(p, cover, budget.New(ctx, heuristicSteps/4)), allPrimes)
		if !isFirstPass && !cube.IsCheaper(cover, best) {
			break
		}
		best, cubes = cover, algebra.Reduce(p, cover, stepBudget)
	}
	return best
}

// selectCheaperCover returns cover, or a cheaper subset of primes. primes must include the cubes of cover.
func selectCheaperCover(ctx context.Context, p cube.Problem, cover, primes []cube.Cube) []cube.Cube {
	if len(primes) > len(cover) {
		if other, ok := solveWithCandidates(ctx, p, primes); ok && cube.IsCheaper(other.Cover, cover) {
			return other.Cover
		}
	}
	return cover
}
