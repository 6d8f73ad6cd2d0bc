package espresso

import (
	"math/bits"
	"slices"

	"github.com/debrief-workbench/debrief/concepts/dnf/internal/cube"
)

// maxFailedExpansions is the limit on consecutive targets that expand fails to contain.
const maxFailedExpansions = 64

// expand returns a prime that contains seed. It adds targets greedily, nearest first, then removes literals.
func (m *minimizer) expand(seed cube.Cube, targets cube.Set) cube.Cube {
	byDistance := make([][]int32, seed.Size()+1)
	for on := range targets.IterateMembers() {
		distance := seed.ComputeDistance(m.on.Cubes[on])
		byDistance[distance] = append(byDistance[distance], int32(on))
	}
	nearest := slices.Concat(byDistance[1:]...)
	m.budget.Spend(4 * len(seed) * len(nearest))

	seed = seed.Clone()
	expanded := seed.Clone()
	for i, failureCount := 0, 0; i < len(nearest) && failureCount < maxFailedExpansions; i++ {
		target := m.on.Cubes[nearest[i]]
		if seed.Contains(target) {
			continue
		}
		copy(expanded, seed)
		expanded.ExpandToContain(target)
		failureCount++
		if m.isImplicant(expanded) {
			seed, expanded, failureCount = expanded, seed, 0
		}
	}
	contained := m.on.SelectContained(seed)
	for i := range contained {
		contained[i] |= targets[i]
	}
	return m.growPrime(seed, contained)
}

// growPrime builds a prime from the allowed literals, adding at each step the one with the highest information gain (Quinlan 1990) for
// containing targets and excluding OFF cubes. allowed has either all literals, or those of an implicant that contains a target.
func (m *minimizer) growPrime(allowed cube.Cube, targets cube.Set) cube.Cube {
	prime := cube.New(m.inputCount)
	contained, intersectedOff := newSparseSet(targets), newSparseSet(m.off.SelectAll())
	var order []cube.Literal
	for len(intersectedOff) > 0 {
		l := m.selectBestLiteral(allowed, contained, intersectedOff)
		prime.Add(l)
		order = append(order, l)
		contained, intersectedOff = contained.intersect(m.on.GetCubesWith(l)), intersectedOff.subtract(m.off.GetCubesWith(l.Negate()))
	}
	return m.prune(prime, order)
}

func (m *minimizer) selectBestLiteral(allowed cube.Cube, contained, intersectedOff sparseSet) cube.Literal {
	onCount, offCount := contained.count(), intersectedOff.count()
	initialBits := log2(onCount+offCount) - log2(onCount)
	best, bestGain := cube.Literal(-1), int64(0)
	for l := range allowed.IterateLiterals() {
		retainedOnCount := contained.countIntersection(m.on.GetCubesWith(l))
		if retainedOnCount == 0 {
			continue
		}
		excludedOffCount := intersectedOff.countIntersection(m.off.GetCubesWith(l.Negate()))
		if excludedOffCount == 0 {
			continue
		}
		gain := int64(retainedOnCount) * (initialBits - log2(retainedOnCount+offCount-excludedOffCount) + log2(retainedOnCount))
		if best < 0 || gain > bestGain {
			best, bestGain = l, gain
		}
	}
	m.budget.Spend(allowed.Size() * (len(contained) + len(intersectedOff) + 10))
	return best
}

// findAnyPrime returns a prime that contains seed at minimal cost: one literal of seed per OFF cube still intersected.
func (m *minimizer) findAnyPrime(seed cube.Cube) cube.Cube {
	prime := cube.New(m.inputCount)
	var order []cube.Literal
	for intersectedOff := m.off.SelectAll(); intersectedOff.FindFirst() >= 0; {
		off := m.off.Cubes[intersectedOff.FindFirst()]
		for l := range seed.IterateLiterals() {
			if off.Has(l.Negate()) {
				prime.Add(l)
				order = append(order, l)
				intersectedOff.Subtract(m.off.GetCubesWith(l.Negate()))
				break
			}
		}
	}
	return m.prune(prime, order)
}

// prune removes, in the given order, each literal without which the cube is still an implicant.
func (m *minimizer) prune(implicant cube.Cube, order []cube.Literal) cube.Cube {
	for _, l := range order {
		implicant.Remove(l)
		if !m.isImplicant(implicant) {
			implicant.Add(l)
		}
	}
	return implicant
}

func (m *minimizer) isImplicant(c cube.Cube) bool {
	first, steps := m.off.FindFirstIntersecting(c)
	m.budget.Spend(steps)
	return first < 0
}

// log2 approximates log₂(n), n > 0, in units of 2⁻²⁰. Floating-point logarithms would differ between processors.
func log2(n int) int64 {
	const one = 1 << 20
	exponent := bits.Len(uint(n)) - 1
	x := int64(n)*one>>exponent - one
	// log₂(1+x) ≈ x + 0.346·x·(1−x) on [0, 1].
	return int64(exponent)*one + x + x*(one-x)/one*346/1000
}
