package truth

import (
	"math/bits"

	"github.com/debrief-workbench/debrief/concepts/dnf/internal/budget"
	"github.com/debrief-workbench/debrief/concepts/dnf/internal/cube"
)

// BuildChart returns the prime implicant chart of f. ok is false if stepBudget is exhausted.
func (f *Function) BuildChart(stepBudget *budget.Budget) (chart cube.Chart, ok bool) {
	primes := findPrimes(f.allowed, stepBudget)
	coveredOnce, coveredTwice := make(table, len(f.allowed)), make(table, len(f.allowed))
	for _, prime := range primes {
		wordCount := 0
		for i, states := range coveredOnce.iterateWords(prime) {
			coveredTwice[i] |= coveredOnce[i] & states
			coveredOnce[i] |= states
			wordCount++
		}
		if !stepBudget.Spend(wordCount) {
			break
		}
	}
	if stepBudget.IsExhausted() {
		return chart, false
	}

	// Essential primes usually cover most states, which then need no rows.
	uniquelyCovered, coveredByEssential := cube.SubtractSets(f.required, coveredTwice), make(table, len(coveredOnce))
	for i, prime := range primes {
		if uniquelyCovered.countStates(prime) > 0 {
			chart.Essential = append(chart.Essential, primes[i:i+1])
			coveredByEssential.addTerm(prime)
		}
	}
	uncovered := cube.SubtractSets(f.required, coveredByEssential)
	for i, prime := range primes {
		if entryCount := uncovered.countStates(prime); entryCount > 0 && stepBudget.Spend(entryCount) {
			chart.Candidates = append(chart.Candidates, primes[i:i+1])
		}
	}
	if stepBudget.IsExhausted() {
		return chart, false
	}
	chart.Rows = uncovered.buildRows(chart.Candidates)
	return chart, true
}

func (t table) countStates(c term) int {
	count := 0
	for i, states := range t.iterateWords(c) {
		count += bits.OnesCount64(t[i] & states)
	}
	return count
}

// buildRows lists, for each state of t, the candidates that contain it.
func (t table) buildRows(candidates []cube.Cube) [][]int32 {
	firstRow := make([]int, len(t)+1)
	for i, word := range t {
		firstRow[i+1] = firstRow[i] + bits.OnesCount64(word)
	}
	visitEntries := func(visit func(row int, candidate int32)) {
		for c, candidate := range candidates {
			for i, states := range t.iterateWords(candidate[0]) {
				for states &= t[i]; states != 0; states &= states - 1 {
					lowerBitsMask := states&-states - 1
					visit(firstRow[i]+bits.OnesCount64(t[i]&lowerBitsMask), int32(c))
				}
			}
		}
	}
	sizes := make([]int, firstRow[len(t)])
	visitEntries(func(row int, _ int32) { sizes[row]++ })
	rows := make([][]int32, len(sizes))
	for row, size := range sizes {
		rows[row] = make([]int32, 0, size)
	}
	visitEntries(func(row int, candidate int32) { rows[row] = append(rows[row], candidate) })
	return rows
}
