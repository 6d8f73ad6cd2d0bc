// Package cube represents conjunctions of literals as bit sets, and indexes lists of them by literal.
package cube

import (
	"iter"
	"math/bits"
	"slices"
)

// A Literal is a variable or its negation, encoded as 2*variable, plus 1 if negated.
type Literal int

func NewLiteral(variable int, value bool) Literal {
	if value {
		return Literal(2 * variable)
	}
	return Literal(2*variable + 1)
}

func (l Literal) Var() int { return int(l >> 1) }

func (l Literal) IsNegated() bool { return l&1 == 1 }

func (l Literal) Negate() Literal { return l ^ 1 }

// A Cube is a conjunction, with one bit per Literal. It represents the states where it holds, so fewer literals make a larger cube.
// The operands of a binary operation must have the same input count.
type Cube []uint64

func CountWords(inputCount int) int { return max(1, (inputCount+31)/32) }

// New returns the cube with no literals, which holds everywhere.
func New(inputCount int) Cube { return make(Cube, CountWords(inputCount)) }

func (c Cube) Has(l Literal) bool { return c[l>>6]>>(l&63)&1 == 1 }

func (c Cube) HasVariable(variable int) bool { return c[variable>>5]>>(2*variable&63)&3 != 0 }

func (c Cube) Add(l Literal) { c[l>>6] |= 1 << (l & 63) }

func (c Cube) Remove(l Literal) { c[l>>6] &^= 1 << (l & 63) }

func (c Cube) Clone() Cube { return slices.Clone(c) }

// Size returns the number of literals.
func (c Cube) Size() int {
	size := 0
	for _, word := range c {
		size += bits.OnesCount64(word)
	}
	return size
}

// IterateLiterals yields the literals in increasing order of variable.
func (c Cube) IterateLiterals() iter.Seq[Literal] { return iterateBits[Literal](c) }

func iterateBits[T ~int](words []uint64) iter.Seq[T] {
	return func(yield func(T) bool) {
		for i, word := range words {
			for ; word != 0; word &= word - 1 {
				if !yield(T(i<<6 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// Contains reports whether c holds wherever other does.
func (c Cube) Contains(other Cube) bool {
	for i, word := range c {
		if word&^other[i] != 0 {
			return false
		}
	}
	return true
}

func (c Cube) Intersects(other Cube) bool {
	const positiveLiteralMask = 0x5555555555555555
	for i, word := range c {
		if union := word | other[i]; union&(union>>1)&positiveLiteralMask != 0 {
			return false
		}
	}
	return true
}

// Intersect sets c to its intersection with other, by adding the literals of other.
func (c Cube) Intersect(other Cube) {
	for i := range c {
		c[i] |= other[i]
	}
}

// ExpandToContain sets c to the smallest cube that contains both c and other.
func (c Cube) ExpandToContain(other Cube) {
	for i := range c {
		c[i] &= other[i]
	}
}

// ComputeDistance returns the number of literals to remove from c for it to contain other.
func (c Cube) ComputeDistance(other Cube) int {
	distance := 0
	for i, word := range c {
		distance += bits.OnesCount64(word &^ other[i])
	}
	return distance
}

// UnpackState returns the state in c whose free variables are false.
func (c Cube) UnpackState(inputCount int) []bool {
	state := make([]bool, inputCount)
	for v := range state {
		state[v] = c.Has(NewLiteral(v, true))
	}
	return state
}

func Compare(a, b Cube) int { return slices.Compare(a, b) }

// Deduplicate sorts cubes and removes duplicates, in place.
func Deduplicate(cubes []Cube) []Cube {
	slices.SortFunc(cubes, Compare)
	return slices.CompactFunc(cubes, slices.Equal)
}

// IsCheaper reports whether a has fewer cubes than b, or equally many and fewer literals.
func IsCheaper(a, b []Cube) bool {
	if len(a) != len(b) {
		return len(a) < len(b)
	}
	difference := 0
	for i := range a {
		difference += a[i].Size() - b[i].Size()
	}
	return difference < 0
}
