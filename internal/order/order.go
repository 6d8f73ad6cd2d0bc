// Package order sorts columns and compares them with a constant, giving bit sets of rows.
package order

import (
	"math"

	"github.com/bits-and-blooms/bitset"

	"github.com/debrief-workbench/debrief/internal/parallel"
)

// A Relation is the set of outcomes that make a comparison true.
type Relation uint8

const (
	Less Relation = 1 << iota
	Equal
	Greater
)

var RelationByOperator = map[string]Relation{
	"<": Less, "<=": Less | Equal, "==": Equal, "!=": Less | Greater, ">=": Greater | Equal, ">": Greater,
}

// Negate returns the complement of r for operands that are not NaN.
func (r Relation) Negate() Relation { return r ^ (Less | Equal | Greater) }

// SwapOperands returns the relation of y to x, where r is that of x to y.
func (r Relation) SwapOperands() Relation { return r&Equal | r&Less<<2 | r&Greater>>2 }

// SelectRows returns the indexes of the values that have the given relation to y. NaN satisfies no relation.
func SelectRows(values []float64, relation Relation, y float64) *bitset.BitSet {
	const wordsPerJob = 2048
	rows := bitset.New(uint(len(values)))
	words := rows.Words()
	parallel.For((len(words)+wordsPerJob-1)/wordsPerJob, func(job int) {
		var padded [64]float64
		for w := job * wordsPerJob; w < min(len(words), (job+1)*wordsPerJob); w++ {
			if rest := values[w*64:]; len(rest) >= 64 {
				words[w] = selectWord((*[64]float64)(rest), relation, y)
			} else {
				copy(padded[:], rest)
				words[w] = selectWord(&padded, relation, y) & (1<<len(rest) - 1)
			}
		}
	})
	return rows
}

// selectWord returns one bit per value of block. It costs one comparison per value, or two for == and !=.
func selectWord(block *[64]float64, relation Relation, y float64) uint64 {
	switch {
	case relation == Less:
		return maskLess(block, y)
	case relation == Greater:
		return maskGreater(block, y)
	case relation == Less|Greater:
		return maskLess(block, y) | maskGreater(block, y)
	case relation == Equal:
		return selectWord(block, Less|Equal, y) &^ maskLess(block, y)
	case relation == Less|Equal && y != math.Inf(1):
		return maskLess(block, math.Nextafter(y, math.Inf(1)))
	case relation == Greater|Equal && y != math.Inf(-1):
		return maskGreater(block, math.Nextafter(y, math.Inf(-1)))
	}
	return maskLess(block, 1) | maskGreater(block, 0) // every value except NaN
}

func maskLess(block *[64]float64, y float64) (word uint64) {
	for i := 56; i >= 0; i -= 8 {
		x := (*[8]float64)(block[i:])
		word = word<<8 | packBits(x[0] < y, x[1] < y, x[2] < y, x[3] < y) | packBits(x[4] < y, x[5] < y, x[6] < y, x[7] < y)<<4
	}
	return word
}

func maskGreater(block *[64]float64, y float64) (word uint64) {
	for i := 56; i >= 0; i -= 8 {
		x := (*[8]float64)(block[i:])
		word = word<<8 | packBits(x[0] > y, x[1] > y, x[2] > y, x[3] > y) | packBits(x[4] > y, x[5] > y, x[6] > y, x[7] > y)<<4
	}
	return word
}

func packBits(a, b, c, d bool) uint64 {
	return convertToBit(a) + 2*convertToBit(b) + 4*(convertToBit(c)+2*convertToBit(d))
}

func convertToBit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
