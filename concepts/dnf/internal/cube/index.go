package cube

import (
	"iter"
	"math/bits"
	"slices"
)

// A Set is a bit set of indexes into a list of cubes.
type Set []uint64

func NewSet(length int) Set { return make(Set, (length+63)/64) }

func (s Set) Add(i int) { s[i>>6] |= 1 << (i & 63) }

func (s Set) Remove(i int) { s[i>>6] &^= 1 << (i & 63) }

func (s Set) IterateMembers() iter.Seq[int] { return iterateBits[int](s) }

// FindFirst returns the lowest index, or -1 if s is empty.
func (s Set) FindFirst() int {
	for i, word := range s {
		if word != 0 {
			return i<<6 + bits.TrailingZeros64(word)
		}
	}
	return -1
}

func (s Set) Intersect(other Set) { Cube(s).ExpandToContain(Cube(other)) }

func (s Set) Subtract(other Set) {
	other = other[:len(s)]
	for i := range s {
		s[i] &^= other[i]
	}
}

// SubtractSets returns a new bit set of the members of a that are not in b.
func SubtractSets[S ~[]uint64](a, b S) S {
	difference := slices.Clone(a)
	Set(difference).Subtract(Set(b))
	return difference
}

// An Index lists cubes by literal, so that one word operation tests 64 of them.
type Index struct {
	Cubes     []Cube
	all       Set
	byLiteral []Set
}

func NewIndex(inputCount int, cubes []Cube) *Index {
	x := &Index{Cubes: cubes, all: NewSet(len(cubes)), byLiteral: make([]Set, 2*inputCount)}
	for l := range x.byLiteral {
		x.byLiteral[l] = NewSet(len(cubes))
	}
	for i, c := range cubes {
		x.all.Add(i)
		for l := range c.IterateLiterals() {
			x.byLiteral[l].Add(i)
		}
	}
	return x
}

// CountWords returns the length of each Set of x.
func (x *Index) CountWords() int { return len(x.all) }

func (x *Index) SelectAll() Set { return append(Set{}, x.all...) }

// GetCubesWith returns the cubes that have the literal l. The caller must not modify the set.
func (x *Index) GetCubesWith(l Literal) Set { return x.byLiteral[l] }

// SelectContained returns a new set of the cubes that c contains.
func (x *Index) SelectContained(c Cube) Set {
	contained := x.SelectAll()
	for l := range c.IterateLiterals() {
		contained.Intersect(x.byLiteral[l])
	}
	return contained
}

// SelectIntersecting returns a new set of the cubes that intersect c.
func (x *Index) SelectIntersecting(c Cube) Set {
	intersecting := x.SelectAll()
	for l := range c.IterateLiterals() {
		intersecting.Subtract(x.byLiteral[l.Negate()])
	}
	return intersecting
}

// FindFirstIntersecting returns the index of the first cube that intersects c, or -1, and the word operations used.
func (x *Index) FindFirstIntersecting(c Cube) (index, steps int) {
	disjointSets := make([]Set, 0, 64)
	for l := range c.IterateLiterals() {
		disjointSets = append(disjointSets, x.byLiteral[l.Negate()])
	}
	steps = len(disjointSets)
	for i, intersecting := range x.all {
		for j := 0; j < len(disjointSets) && intersecting != 0; j++ {
			intersecting &^= disjointSets[j][i]
			steps++
		}
		if intersecting != 0 {
			return i<<6 + bits.TrailingZeros64(intersecting), steps
		}
	}
	return -1, steps
}
