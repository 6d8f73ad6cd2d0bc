// Package espresso finds a small cover of a function with many inputs without listing all its primes, by the loop of reduce, expand
// and irredundant of Brayton, Hachtel, McMullen and Sangiovanni-Vincentelli (1984).
//
// Each ON cube must be contained in a single prime. That excludes no cover when the cubes are single states, as in a log, and makes
// every containment test a bit-set operation.
package espresso

import (
	"context"
	"slices"

	"github.com/debrief-workbench/debrief/concepts/dnf/internal/budget"
	"github.com/debrief-workbench/debrief/concepts/dnf/internal/cube"
)

// maxStalledPasses is the limit on consecutive passes without improvement.
const maxStalledPasses = 3

type minimizer struct {
	inputCount int
	on, off    *cube.Index
	budget     *budget.Budget

	cover       []member
	coverCounts []int32 // by ON cube: the number of members that contain it
	primes      []cube.Cube
}

// A member is a prime of the cover, with the indexes of the ON cubes that it contains.
type member struct {
	prime     cube.Cube
	contained []int32
}

// Minimize returns an irredundant cover of primes, in which each ON cube is contained in some prime, and all the primes that it
// generated. No ON cube may intersect an OFF cube. When stepBudget is exhausted it completes the cover with findAnyPrime. It returns
// no cover only if ctx is done.
func Minimize(ctx context.Context, inputCount int, on, off *cube.Index, stepBudget *budget.Budget) (cover, primes []cube.Cube) {
	m := &minimizer{inputCount: inputCount, on: on, off: off, budget: stepBudget, coverCounts: make([]int32, len(on.Cubes))}
	m.coverGreedily(ctx)
	if ctx.Err() != nil {
		return nil, nil
	}
	m.removeRedundant()
	cover = m.listCoverCubes()
	for stalledPasses := 0; stalledPasses < maxStalledPasses && !stepBudget.IsExhausted(); stalledPasses++ {
		m.reduceAndExpand()
		m.removeRedundant()
		if next := m.listCoverCubes(); cube.IsCheaper(next, cover) {
			cover, stalledPasses = next, -1
		}
	}
	return cover, cube.Deduplicate(m.primes)
}

func (m *minimizer) coverGreedily(ctx context.Context) {
	uncovered := m.on.SelectAll()
	for first := uncovered.FindFirst(); first >= 0 && ctx.Err() == nil; first = uncovered.FindFirst() {
		var prime cube.Cube
		if m.budget.IsExhausted() {
			prime = m.findAnyPrime(m.on.Cubes[first])
		} else {
			prime = m.growPrime(m.makeAllLiterals(), uncovered)
			contained := m.on.SelectContained(prime)
			contained.Intersect(uncovered)
			prime = m.expand(m.computeSupercube(contained), uncovered)
		}
		added := m.addCoverage(prime)
		m.cover = append(m.cover, added)
		for _, i := range added.contained {
			uncovered.Remove(int(i))
		}
	}
}

// reduceAndExpand reduces each member to the ON cubes that only it covers, then expands it toward ON cubes that exactly one other
// member covers, which may make that member redundant.
func (m *minimizer) reduceAndExpand() {
	slices.SortStableFunc(m.cover, func(a, b member) int { return len(b.contained) - len(a.contained) })
	for i := 0; i < len(m.cover) && m.budget.Spend(len(m.coverCounts)); i++ {
		m.removeCoverage(m.cover[i])
		uniquelyCovered, targets := cube.NewSet(len(m.coverCounts)), cube.NewSet(len(m.coverCounts))
		for on, count := range m.coverCounts {
			switch count {
			case 0:
				uniquelyCovered.Add(on)
			case 1:
				targets.Add(on)
			}
		}
		if uniquelyCovered.FindFirst() < 0 {
			m.cover = slices.Delete(m.cover, i, i+1)
			i--
			continue
		}
		m.cover[i] = m.addCoverage(m.expand(m.computeSupercube(uniquelyCovered), targets))
	}
}

// removeRedundant removes the members that cover no ON cube uniquely, those with more literals first.
func (m *minimizer) removeRedundant() {
	slices.SortStableFunc(m.cover, func(a, b member) int { return b.prime.Size() - a.prime.Size() })
	var retained []member
	for _, candidate := range m.cover {
		if slices.ContainsFunc(candidate.contained, func(on int32) bool { return m.coverCounts[on] == 1 }) {
			retained = append(retained, candidate)
		} else {
			m.removeCoverage(candidate)
		}
	}
	m.cover = retained
}

// addCoverage records prime and increments coverCounts for the ON cubes that it contains.
func (m *minimizer) addCoverage(prime cube.Cube) member {
	m.budget.Spend(prime.Size() * m.on.CountWords())
	m.primes = append(m.primes, prime)
	added := member{prime: prime}
	for on := range m.on.SelectContained(prime).IterateMembers() {
		added.contained = append(added.contained, int32(on))
		m.coverCounts[on]++
	}
	return added
}

func (m *minimizer) removeCoverage(removed member) {
	for _, on := range removed.contained {
		m.coverCounts[on]--
	}
}

func (m *minimizer) listCoverCubes() []cube.Cube {
	cubes := make([]cube.Cube, len(m.cover))
	for i, member := range m.cover {
		cubes[i] = member.prime
	}
	return cubes
}

func (m *minimizer) computeSupercube(members cube.Set) cube.Cube {
	supercube := m.makeAllLiterals()
	for on := range members.IterateMembers() {
		supercube.ExpandToContain(m.on.Cubes[on])
	}
	return supercube
}

func (m *minimizer) makeAllLiterals() cube.Cube {
	all := cube.New(m.inputCount)
	for l := range cube.Literal(2 * m.inputCount) {
		all.Add(l)
	}
	return all
}
