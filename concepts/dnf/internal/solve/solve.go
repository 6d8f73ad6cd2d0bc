// Package solve selects and runs the minimization method for a function.
package solve

import (
	"context"
	"slices"

	"github.com/debrief-workbench/debrief/concepts/dnf/internal/algebra"
	"github.com/debrief-workbench/debrief/concepts/dnf/internal/budget"
	"github.com/debrief-workbench/debrief/concepts/dnf/internal/cube"
	"github.com/debrief-workbench/debrief/concepts/dnf/internal/setcover"
	"github.com/debrief-workbench/debrief/concepts/dnf/internal/truth"
)

// Step budgets per method, which also bound its memory.
const (
	tableSteps      = 20_000_000
	complementSteps = 50_000_000
	primeSteps      = 4_000_000
	chartSteps      = 20_000_000
	heuristicSteps  = 1_000_000_000
)

// Above maxSmallTableInputs inputs, a truth table is used only if at least one state in maxStatesPerSpecified is specified. Otherwise
// most primes hold only at don't-cares.
const maxSmallTableInputs, maxStatesPerSpecified = 14, 16

// A Result is a cover, or the conflict that prevents one.
type Result struct {
	Cover     []cube.Cube
	IsMinimal bool
	Conflict  cube.Cube // states that are both ON and OFF, or nil
}

// Minimize covers p, whose lists it may reorder. The result is undefined once ctx is done.
func Minimize(ctx context.Context, p cube.Problem) Result {
	if len(p.On) == 0 {
		return Result{IsMinimal: true}
	}
	if p.InputCount <= truth.MaxInputs {
		f, conflict := truth.New(ctx, p)
		if conflict != nil {
			return Result{Conflict: conflict}
		}
		if p.InputCount <= maxSmallTableInputs || f.CountSpecifiedStates() >= 1<<p.InputCount/maxStatesPerSpecified {
			if chart, ok := f.BuildChart(budget.New(ctx, tableSteps)); ok {
				return solveChart(ctx, chart)
			}
		}
	}
	return minimizeCubes(ctx, p)
}

// minimizeCubes operates on lists of cubes, for any input count.
func minimizeCubes(ctx context.Context, p cube.Problem) Result {
	p.On, p.Off, p.DontCare = cube.Deduplicate(p.On), cube.Deduplicate(p.Off), cube.Deduplicate(p.DontCare)
	offCubes := p.Off
	if p.IsOffImplicit {
		complement, ok := algebra.Complement(p.InputCount, slices.Concat(p.On, p.DontCare), budget.New(ctx, complementSteps))
		if !ok {
			return Result{Cover: minimizeWithoutOff(ctx, p)}
		}
		offCubes = complement
	}
	on, off := cube.NewIndex(p.InputCount, p.On), cube.NewIndex(p.InputCount, offCubes)
	if conflict := findConflict(ctx, p, off); conflict != nil || ctx.Err() != nil {
		return Result{Conflict: conflict}
	}
	if primes, ok := algebra.FindPrimes(p.InputCount, on, off, budget.New(ctx, primeSteps)); ok {
		if exact, ok := solveWithCandidates(ctx, p, primes); ok {
			return exact
		}
	}
	return Result{Cover: minimizeHeuristically(ctx, p, on, off)}
}

// findConflict returns states that are both ON and OFF, or nil. p's lists must be sorted.
func findConflict(ctx context.Context, p cube.Problem, off *cube.Index) cube.Cube {
	if p.IsOffImplicit {
		return nil
	}
	hasOnlyOffStates := cube.AreStates(p.Off, p.InputCount)
	for i, on := range p.On {
		if hasOnlyOffStates && on.Size() == p.InputCount {
			if _, found := slices.BinarySearchFunc(p.Off, on, cube.Compare); found {
				return on
			}
		} else if first, _ := off.FindFirstIntersecting(on); first >= 0 {
			conflict := on.Clone()
			conflict.Intersect(p.Off[first])
			return conflict
		}
		if i%256 == 0 && ctx.Err() != nil {
			break
		}
	}
	return nil
}

// solveWithCandidates covers p with a subset of candidates. It returns false if their chart exceeds chartSteps.
func solveWithCandidates(ctx context.Context, p cube.Problem, candidates []cube.Cube) (Result, bool) {
	chart, ok := algebra.BuildChart(p, candidates, budget.New(ctx, chartSteps))
	if !ok {
		return Result{}, false
	}
	return solveChart(ctx, chart), true
}

// solveChart sets IsMinimal if no cheaper cover exists among the cubes of chart.
func solveChart(ctx context.Context, chart cube.Chart) Result {
	sizes := make([]int, len(chart.Candidates))
	for i, c := range chart.Candidates {
		sizes[i] = c.Size()
	}
	selected, isOptimal := setcover.Solve(ctx, chart.Rows, sizes)
	result := Result{Cover: chart.Essential, IsMinimal: isOptimal}
	for _, i := range selected {
		result.Cover = append(result.Cover, chart.Candidates[i])
	}
	return result
}

// RemoveUnusedInputs returns p over only the inputs that occur in some cube, and their original indexes. One output of a wide circuit
// often depends on at most truth.MaxInputs inputs.
func RemoveUnusedInputs(p cube.Problem) (cube.Problem, []int) {
	sets := []*[]cube.Cube{&p.On, &p.Off, &p.DontCare}
	used := cube.New(p.InputCount)
	for _, set := range sets {
		for _, c := range *set {
			used.Intersect(c)
		}
	}
	var usedInputs []int
	newIndexes := make([]int, p.InputCount)
	for v := range p.InputCount {
		if used.HasVariable(v) {
			newIndexes[v] = len(usedInputs)
			usedInputs = append(usedInputs, v)
		}
	}
	if len(usedInputs) == p.InputCount {
		return p, usedInputs
	}
	p.InputCount = len(usedInputs)
	for _, set := range sets {
		remapped := make([]cube.Cube, len(*set))
		for i, c := range *set {
			remapped[i] = cube.New(p.InputCount)
			for l := range c.IterateLiterals() {
				remapped[i].Add(cube.NewLiteral(newIndexes[l.Var()], !l.IsNegated()))
			}
		}
		*set = remapped
	}
	return p, usedInputs
}
