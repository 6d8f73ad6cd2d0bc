package algebra

import (
	"github.com/debrief-workbench/debrief/concepts/dnf/internal/budget"
	"github.com/debrief-workbench/debrief/concepts/dnf/internal/cube"
)

// FindPrimes returns every prime that intersects an ON cube. ok is false if stepBudget is exhausted. A prime is a minimal set of
// literals that contradicts each OFF cube, so primes are enumerated as minimal hitting sets (Murakami and Uno 2014).
func FindPrimes(inputCount int, on, off *cube.Index, stepBudget *budget.Budget) (primes []cube.Cube, ok bool) {
	e := primeEnumerator{on: on, off: off, current: cube.New(inputCount), excluded: cube.New(inputCount), budget: stepBudget}
	e.extend(on.SelectAll(), off.SelectAll(), nil)
	return e.primes, !stepBudget.IsExhausted()
}

type primeEnumerator struct {
	on, off *cube.Index
	current cube.Cube
	// excluded has the literals that a later branch will try, so that no prime is found twice.
	excluded cube.Cube
	primes   []cube.Cube
	budget   *budget.Budget
}

// extend finds the primes within e.current, which intersects the cubes in on and off. criticalSets has, for each literal of e.current,
// the OFF cubes that only this literal contradicts.
func (e *primeEnumerator) extend(on, off cube.Set, criticalSets []cube.Set) {
	if off.FindFirst() < 0 {
		e.primes = append(e.primes, e.current.Clone())
		return
	}
	choices := e.selectBranchLiterals(off)
	for _, l := range choices {
		e.excluded.Add(l)
	}
	for _, l := range choices {
		if !e.budget.Spend(callSteps + len(on) + (len(off)+callSteps/2)*(len(criticalSets)+2)) {
			return
		}
		e.tryLiteral(l, on, off, criticalSets)
		e.excluded.Remove(l)
	}
}

func (e *primeEnumerator) tryLiteral(l cube.Literal, on, off cube.Set, criticalSets []cube.Set) {
	on = cube.SubtractSets(on, e.on.GetCubesWith(l.Negate()))
	if on.FindFirst() < 0 {
		return
	}
	contradicted := e.off.GetCubesWith(l.Negate())
	remaining := make([]cube.Set, len(criticalSets), len(criticalSets)+1)
	for i, criticalSet := range criticalSets {
		remaining[i] = cube.SubtractSets(criticalSet, contradicted)
		if remaining[i].FindFirst() < 0 {
			return
		}
	}
	remainingOff := cube.SubtractSets(off, contradicted)
	e.current.Add(l)
	e.extend(on, remainingOff, append(remaining, cube.SubtractSets(off, remainingOff)))
	e.current.Remove(l)
}

// selectBranchLiterals returns the available literals that contradict one cube of off. To minimize the branching factor, it picks the
// cube with the minimum number of them among the first maxExaminedCubes.
func (e *primeEnumerator) selectBranchLiterals(off cube.Set) []cube.Literal {
	const maxExaminedCubes = 32
	unavailable := e.current.Clone()
	for l := range e.excluded.IterateLiterals() {
		unavailable.Add(l.Negate())
	}
	var bestCube cube.Cube
	examinedCount, minChoiceCount := 0, 0
	for i := range off.IterateMembers() {
		if choiceCount := e.off.Cubes[i].ComputeDistance(unavailable); examinedCount == 0 || choiceCount < minChoiceCount {
			bestCube, minChoiceCount = e.off.Cubes[i], choiceCount
		}
		examinedCount++
		if examinedCount == maxExaminedCubes {
			break
		}
	}
	e.budget.Spend(len(unavailable)*examinedCount + e.excluded.Size() + bestCube.Size())
	choices := make([]cube.Literal, 0, minChoiceCount)
	for l := range bestCube.IterateLiterals() {
		if !unavailable.Has(l) {
			choices = append(choices, l.Negate())
		}
	}
	return choices
}
