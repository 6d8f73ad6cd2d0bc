package algebra

import (
	"slices"

	"github.com/debrief-workbench/debrief/concepts/dnf/internal/budget"
	"github.com/debrief-workbench/debrief/concepts/dnf/internal/cube"
)

// RemoveRedundant removes each cube of cover that the others cover, smallest first, until stepBudget is exhausted.
func RemoveRedundant(p cube.Problem, cover []cube.Cube, stepBudget *budget.Budget) []cube.Cube {
	return rewriteCover(p, cover, stepBudget, func(c cube.Cube, parts, others []cube.Cube) cube.Cube {
		if slices.ContainsFunc(parts, func(part cube.Cube) bool { return !IsCovered(part, others, stepBudget) }) {
			return c
		}
		return nil
	})
}

// Reduce shrinks each cube of cover in turn to the supercube of the states that only it covers, and removes it if there are none.
// Cubes are left unchanged once stepBudget is exhausted.
func Reduce(p cube.Problem, cover []cube.Cube, stepBudget *budget.Budget) []cube.Cube {
	return rewriteCover(p, cover, stepBudget, func(_ cube.Cube, parts, others []cube.Cube) cube.Cube {
		var supercube cube.Cube
		for _, part := range parts {
			if supercube != nil && supercube.Contains(part) || IsCovered(part, others, stepBudget) {
				continue
			}
			if uncovered := computeUncoveredSupercube(part, others, stepBudget); supercube == nil {
				supercube = uncovered
			} else {
				supercube.ExpandToContain(uncovered)
			}
		}
		return supercube
	})
}

// rewriteCover replaces each cube, smallest first, by the result of rewrite, or removes it if that is nil. rewrite receives the ON
// parts of the cube, and the other cubes and don't-cares that intersect it.
func rewriteCover(p cube.Problem, cover []cube.Cube, stepBudget *budget.Budget,
	rewrite func(c cube.Cube, parts, others []cube.Cube) cube.Cube) []cube.Cube {
	cover = slices.Clone(cover)
	slices.SortStableFunc(cover, func(a, b cube.Cube) int { return a.Size() - b.Size() })
	for i := len(cover) - 1; i >= 0 && stepBudget.Spend(len(cover)+len(p.DontCare)+len(p.On)); i-- {
		c := cover[i]
		others, isContained := selectIntersecting(c, slices.Concat(cover[:i], cover[i+1:], p.DontCare))
		if !isContained {
			cover[i] = rewrite(c, intersectWithOn(p, c), others)
		}
		if isContained || cover[i] == nil {
			cover = slices.Delete(cover, i, i+1)
		}
	}
	return cover
}

// intersectWithOn returns the parts of the implicant c that are ON, or within DontCare.
func intersectWithOn(p cube.Problem, c cube.Cube) []cube.Cube {
	if p.IsOffImplicit {
		return []cube.Cube{c}
	}
	var parts []cube.Cube
	for _, on := range p.On {
		if on.Intersects(c) {
			part := on.Clone()
			part.Intersect(c)
			parts = append(parts, part)
		}
	}
	return parts
}

// computeUncoveredSupercube returns the smallest cube that contains region minus cubes, which must not be empty.
func computeUncoveredSupercube(region cube.Cube, cubes []cube.Cube, stepBudget *budget.Budget) cube.Cube {
	cubes, _ = selectIntersecting(region, cubes)
	used := make(cube.Cube, len(region))
	for _, c := range cubes {
		used.Intersect(c)
	}
	supercube := region.Clone()
	for l := range used.IterateLiterals() {
		if !supercube.HasVariable(l.Var()) && IsCovered(restrict(supercube, l), cubes, stepBudget) {
			supercube.Add(l.Negate())
		}
	}
	return supercube
}

// Expand makes each cube prime by removing literals while it stays within allowed, and removes the cubes that it then contains. It
// needs no list of the OFF set. Cubes are left unchanged once stepBudget is exhausted.
func Expand(cubes, allowed []cube.Cube, stepBudget *budget.Budget) []cube.Cube {
	cubes = slices.Clone(cubes)
	slices.SortStableFunc(cubes, func(a, b cube.Cube) int { return a.Size() - b.Size() })
	var expanded []cube.Cube
	for _, c := range cubes {
		if stepBudget.Spend(len(expanded)) && slices.ContainsFunc(expanded, func(prime cube.Cube) bool { return prime.Contains(c) }) {
			continue
		}
		prime := c.Clone()
		for l := range c.IterateLiterals() {
			prime.Remove(l)
			if !IsCovered(restrict(prime, l.Negate()), allowed, stepBudget) {
				prime.Add(l)
			}
		}
		expanded = append(expanded, prime)
	}
	return expanded
}
