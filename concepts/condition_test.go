package concepts

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/debrief-workbench/debrief/concepts/dnf"
)

const flagNames = "abcde"

func drawClauses(random *rand.Rand) (clauses [][]Literal) {
	for range 1 + random.IntN(4) {
		var clause []Literal
		for _, v := range random.Perm(len(flagNames))[:1+random.IntN(3)] {
			name := flagNames[v : v+1]
			clause = append(clause, Literal{Term: &Term{Form: Flag, Source: name, Names: []string{name}}, Op: dnf.Equal + dnf.Op(random.IntN(2))})
		}
		clauses = append(clauses, clause)
	}
	return clauses
}

func makeStateLookup(state uint) func(Literal) bool {
	return func(l Literal) bool { return state>>(l.Term.Source[0]-'a')&1 == 1 == (l.Op == dnf.Equal) }
}

// The oracle evaluates the unfactored clauses in every state.
func TestFactorClausesMatchesTruthTable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		clauses := drawClauses(random)
		c := factorClauses(clauses)
		oracle := func(state uint) bool {
			return slices.ContainsFunc(clauses, func(clause []Literal) bool {
				return !slices.ContainsFunc(clause, func(l Literal) bool { return !makeStateLookup(state)(l) })
			})
		}
		if c.Size() > len(slices.Concat(clauses...)) {
			t.Fatalf("%v is longer than its clauses", c)
		}
		for state := range uint(1 << len(flagNames)) {
			expectedDistance := len(flagNames)
			for other := range uint(1 << len(flagNames)) {
				if oracle(other) {
					expectedDistance = min(expectedDistance, bits.OnesCount(state^other))
				}
			}
			if unsatisfied := c.FindUnsatisfiedLiterals(makeStateLookup(state)); len(unsatisfied) != expectedDistance || slices.ContainsFunc(unsatisfied, makeStateLookup(state)) {
				t.Fatalf("%v in state %05b: actual unsatisfied literals %v, expected %d false literals", c, state, unsatisfied, expectedDistance)
			}
			if negation := c.Negate().FindUnsatisfiedLiterals(makeStateLookup(state)) == nil; negation == oracle(state) {
				t.Fatalf("%v is not the negation of %v", c.Negate(), c)
			}
			residual, isSatisfiable := c.EvaluatePartially(func(l Literal) (bool, bool) { return makeStateLookup(state)(l), l.Term.Source < "c" })
			if (isSatisfiable && residual.FindUnsatisfiedLiterals(makeStateLookup(state)) == nil) != oracle(state) {
				t.Fatalf("%v with a and b from %05b: residual %v is not equivalent", c, state, residual)
			}
			if supporting := c.FindSupportingLiterals(makeStateLookup(state)); oracle(state) && c.FindUnsatisfiedLiterals(func(l Literal) bool {
				return len(mergeLiterals(supporting, []Literal{l})) == len(supporting) && makeStateLookup(state)(l)
			}) != nil {
				t.Fatalf("%v is not implied by %v", c, supporting)
			}
		}
	}
}
