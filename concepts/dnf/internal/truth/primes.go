package truth

import (
	"math/bits"
	"slices"

	"github.com/debrief-workbench/debrief/concepts/dnf/internal/budget"
)

// lookupSteps is the step cost of memoizing one subfunction.
const lookupSteps = 10

// A primeFinder lists a function's primes by cofactoring on its last input x: they are the primes of f₀∧f₁, and the other primes
// of f₀ and of f₁ with ¬x and x added (Coudert and Madre 1992). Subfunctions are memoized.
type primeFinder struct {
	budget     *budget.Budget
	wordCache  map[uint64][]term
	tableCache map[uint64]solvedTable // by hash
}

type solvedTable struct {
	table  table
	primes []term
}

// findPrimes returns the primes of t in increasing order. The result is incomplete if stepBudget is exhausted.
func findPrimes(t table, stepBudget *budget.Budget) []term {
	p := primeFinder{
		budget:     stepBudget,
		wordCache:  map[uint64][]term{0: nil, ^uint64(0): {0}},
		tableCache: map[uint64]solvedTable{},
	}
	return p.solveTable(t)
}

func (p *primeFinder) solveTable(t table) []term {
	if len(t) == 1 {
		return p.solveWord(t[0], inputsPerWord-1)
	}
	if !p.budget.Spend(len(t) + lookupSteps) {
		return nil
	}
	low, high := t[:len(t)/2], t[len(t)/2:]
	if slices.Equal(low, high) {
		return p.solveTable(low)
	}
	key := t.hash()
	if solved := p.tableCache[key]; slices.Equal(solved.table, t) {
		return solved.primes
	}
	both := make(table, len(low))
	for i := range both {
		both[i] = low[i] & high[i]
	}
	primes := p.join(inputsPerWord+bits.TrailingZeros(uint(len(low))), p.solveTable(both), p.solveTable(low), p.solveTable(high))
	p.tableCache[key] = solvedTable{t, primes}
	return primes
}

// solveWord returns the primes of a function of the inputs 0 to lastInput.
func (p *primeFinder) solveWord(word uint64, lastInput int) []term {
	if primes, isCached := p.wordCache[word]; isCached {
		return primes
	}
	low, high := word&^inputMasks[lastInput], word&inputMasks[lastInput]
	low |= low << (1 << lastInput)
	high |= high >> (1 << lastInput)
	primes := p.join(lastInput, p.solveWord(low&high, lastInput-1), p.solveWord(low, lastInput-1), p.solveWord(high, lastInput-1))
	p.wordCache[word] = primes
	return primes
}

// join preserves the order of the primes, because the bits of input are higher than all other bits in them.
func (p *primeFinder) join(input int, both, low, high []term) []term {
	if !p.budget.Spend(len(both) + len(low) + len(high) + lookupSteps) {
		return nil
	}
	primes := append(make([]term, 0, len(both)+len(low)+len(high)), both...)
	primes = appendDifference(primes, high, both, 1<<(2*input))
	return appendDifference(primes, low, both, 2<<(2*input))
}

// appendDifference appends the terms that are not in excluded, each with literal added. Both lists are sorted.
func appendDifference(out, terms, excluded []term, literal term) []term {
	i := 0
	for _, t := range terms {
		for i < len(excluded) && excluded[i] < t {
			i++
		}
		if i == len(excluded) || excluded[i] != t {
			out = append(out, t|literal)
		}
	}
	return out
}

func (t table) hash() uint64 {
	const multiplier = 0x9E3779B97F4A7C15
	hash := uint64(len(t))
	for _, word := range t {
		hash = (hash^word)*multiplier + 1
		hash ^= hash >> 29
	}
	return hash
}
