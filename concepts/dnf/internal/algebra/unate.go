// Package algebra operates on unions of cubes without listing their states, by the unate recursive paradigm of Brayton, Hachtel,
// McMullen and Sangiovanni-Vincentelli (1984). Every operation may take exponential time, so each takes a step budget and documents
// its result when that is exhausted.
package algebra

import (
	"math/bits"
	"slices"

	"github.com/debrief-workbench/debrief/concepts/dnf/internal/budget"
	"github.com/debrief-workbench/debrief/concepts/dnf/internal/cube"
)

// callSteps is the fixed step cost of one recursive call.
const callSteps = 30

// IsCovered reports whether the union of cubes contains region. It returns false if stepBudget is exhausted.
func IsCovered(region cube.Cube, cubes []cube.Cube, stepBudget *budget.Budget) bool {
	if !stepBudget.Spend(callSteps + 4*len(cubes)*len(region)) {
		return false
	}
	cubes, isContained := selectIntersecting(region, cubes)
	if isContained || len(cubes) == 0 {
		return isContained
	}
	if restricted, ok := restrictUnateVariables(region, cubes); ok {
		return IsCovered(restricted, cubes, stepBudget)
	}
	l := selectSplitLiteral(region, cubes, stepBudget)
	return IsCovered(restrict(region, l.Negate()), cubes, stepBudget) && IsCovered(restrict(region, l), cubes, stepBudget)
}

// selectIntersecting returns the cubes that intersect region, or nil and true if one of them contains it.
func selectIntersecting(region cube.Cube, cubes []cube.Cube) (intersecting []cube.Cube, isContained bool) {
	for _, c := range cubes {
		if !c.Intersects(region) {
			continue
		}
		if c.Contains(region) {
			return nil, true
		}
		intersecting = append(intersecting, c)
	}
	return intersecting, false
}

// restrictUnateVariables adds to region the negation of each literal that has only one polarity in cubes, and reports whether there is
// any. Whatever covers a state of the result covers the states of region that differ only in those variables.
func restrictUnateVariables(region cube.Cube, cubes []cube.Cube) (cube.Cube, bool) {
	used := make(cube.Cube, len(region))
	for _, c := range cubes {
		used.Intersect(c)
	}
	restricted := region.Clone()
	for l := range used.IterateLiterals() {
		if !region.Has(l) && !used.Has(l.Negate()) {
			restricted.Add(l.Negate())
		}
	}
	return restricted, !slices.Equal(restricted, region)
}

// selectSplitLiteral returns a literal of the variable that is free in region and most frequent in cubes. Every cube must intersect
// region, and none may contain it.
func selectSplitLiteral(region cube.Cube, cubes []cube.Cube, stepBudget *budget.Budget) cube.Literal {
	counts := make([]int32, 64*len(region))
	steps := len(counts)
	for _, c := range cubes {
		for i, word := range c {
			for word &^= region[i]; word != 0; word &= word - 1 {
				counts[i<<6+bits.TrailingZeros64(word)]++
				steps++
			}
		}
	}
	stepBudget.Spend(steps)
	best := 0
	for l, count := range counts {
		if count > 0 && (counts[best] == 0 || count+counts[l^1] > counts[best]+counts[best^1]) {
			best = l
		}
	}
	return cube.Literal(best)
}

func restrict(region cube.Cube, l cube.Literal) cube.Cube {
	restricted := region.Clone()
	restricted.Add(l)
	return restricted
}

// mergeSteps is the step cost of merging one cube at one recursion level of Complement.
const mergeSteps = 20

// Complement returns cubes that hold exactly where none of cubes does. ok is false if stepBudget is exhausted.
func Complement(inputCount int, cubes []cube.Cube, stepBudget *budget.Budget) (complement []cube.Cube, ok bool) {
	complement = complementWithin(cube.New(inputCount), cubes, stepBudget)
	return complement, !stepBudget.IsExhausted()
}

// complementWithin returns the complement inside region, as new cubes that omit the literals of region.
func complementWithin(region cube.Cube, cubes []cube.Cube, stepBudget *budget.Budget) []cube.Cube {
	if !stepBudget.Spend(callSteps + 4*len(cubes)*len(region)) {
		return nil
	}
	cubes, isContained := selectIntersecting(region, cubes)
	if isContained {
		return nil
	}
	if len(cubes) == 0 {
		return []cube.Cube{make(cube.Cube, len(region))}
	}
	l := selectSplitLiteral(region, cubes, stepBudget)
	positive := complementWithin(restrict(region, l), cubes, stepBudget)
	negative := complementWithin(restrict(region, l.Negate()), cubes, stepBudget)
	if !stepBudget.Spend(mergeSteps * (len(positive) + len(negative)) * len(region)) {
		return nil
	}
	// If no cube has ¬l, a state that is uncovered with l is also uncovered with ¬l.
	isUnate := !slices.ContainsFunc(cubes, func(c cube.Cube) bool { return c.Has(l.Negate()) })
	return mergeHalves(l, positive, negative, isUnate)
}

// mergeHalves returns l·positive + ¬l·negative. A cube in both needs neither literal; if isUnate, none needs l.
func mergeHalves(l cube.Literal, positive, negative []cube.Cube, isUnate bool) []cube.Cube {
	slices.SortFunc(positive, cube.Compare)
	isInBoth := make([]bool, len(positive))
	merged := make([]cube.Cube, 0, len(positive)+len(negative))
	for _, c := range negative {
		if i, found := slices.BinarySearchFunc(positive, c, cube.Compare); found {
			isInBoth[i] = true
			continue
		}
		c.Add(l.Negate())
		merged = append(merged, c)
	}
	for i, c := range positive {
		if !isInBoth[i] && !isUnate {
			c.Add(l)
		}
	}
	return append(merged, positive...)
}
