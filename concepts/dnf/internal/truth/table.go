// Package truth finds the primes and the covering table of a function from its truth table.
package truth

import (
	"context"
	"iter"
	"math/bits"

	"github.com/debrief-workbench/debrief/concepts/dnf/internal/cube"
)

const MaxInputs = 20

// inputsPerWord is the number of inputs whose states fit in one word.
const inputsPerWord = 6

// inputMasks[v] has the states within a word at which input v is true.
var inputMasks = [inputsPerWord]uint64{
	0xAAAAAAAAAAAAAAAA, 0xCCCCCCCCCCCCCCCC, 0xF0F0F0F0F0F0F0F0,
	0xFF00FF00FF00FF00, 0xFFFF0000FFFF0000, 0xFFFFFFFF00000000,
}

// A term is a cube.Cube of one word.
type term = uint64

// A table has one bit per state; input v is bit v of the state's index. Below inputsPerWord inputs, states repeat to fill a word.
type table []uint64

func newTable(ctx context.Context, inputCount int, cubes []cube.Cube) table {
	t := make(table, 1<<max(0, inputCount-inputsPerWord))
	for i, c := range cubes {
		if i%1024 == 0 && ctx.Err() != nil {
			break
		}
		t.addTerm(c[0])
	}
	return t
}

func (t table) addTerm(c term) {
	for i, states := range t.iterateWords(c) {
		t[i] |= states
	}
}

// iterateWords yields the index of each word that c intersects, and the mask of c's states in that word.
func (t table) iterateWords(c term) iter.Seq2[int, uint64] {
	return func(yield func(int, uint64) bool) {
		ones, zeros := packEvenBits(c), packEvenBits(c>>1)
		states := conjunctionMasks[ones&63] & bits.Reverse64(conjunctionMasks[zeros&63])
		base, freeMask := ones>>inputsPerWord, (len(t)-1)&^((ones|zeros)>>inputsPerWord)
		for offset := 0; yield(base|offset, states) && offset != freeMask; {
			offset = (offset - freeMask) & freeMask
		}
	}
}

// conjunctionMasks[set] has the states of a word at which all inputs in set are true or, if bit-reversed, false.
var conjunctionMasks = func() (states [64]uint64) {
	states[0] = ^uint64(0)
	for set := 1; set < len(states); set++ {
		states[set] = states[set&(set-1)] & inputMasks[bits.TrailingZeros(uint(set))]
	}
	return states
}()

// packEvenBits packs bits 0, 2, 4, … of x into the low 32 bits.
func packEvenBits(x uint64) int {
	x &= 0x5555555555555555
	x = (x | x>>1) & 0x3333333333333333
	x = (x | x>>2) & 0x0F0F0F0F0F0F0F0F
	x = (x | x>>4) & 0x00FF00FF00FF00FF
	x = (x | x>>8) & 0x0000FFFF0000FFFF
	return int(uint32(x | x>>16))
}

// A Function is a cube.Problem as truth tables.
type Function struct {
	inputCount int
	// A cover must hold at the required states, and may at the allowed ones.
	required, allowed table
}

// New tabulates p. If some state is both ON and OFF, it returns that state as conflict, and a nil f.
func New(ctx context.Context, p cube.Problem) (f *Function, conflict cube.Cube) {
	on, off, dontCare := newTable(ctx, p.InputCount, p.On), newTable(ctx, p.InputCount, p.Off), newTable(ctx, p.InputCount, p.DontCare)
	f = &Function{inputCount: p.InputCount, required: make(table, len(on)), allowed: make(table, len(on))}
	for i := range on {
		if conflicts := on[i] & off[i]; conflicts != 0 {
			return nil, newStateCube(p.InputCount, i<<inputsPerWord+bits.TrailingZeros64(conflicts))
		}
		f.required[i], f.allowed[i] = on[i]&^dontCare[i], ^off[i]
		if p.IsOffImplicit {
			f.allowed[i] = on[i] | dontCare[i]
		}
	}
	return f, nil
}

// CountSpecifiedStates returns the number of states that are not don't-cares.
func (f *Function) CountSpecifiedStates() int {
	count := 0
	for i := range f.allowed {
		count += bits.OnesCount64(f.required[i] | ^f.allowed[i])
	}
	return count >> max(0, inputsPerWord-f.inputCount)
}

func newStateCube(inputCount, state int) cube.Cube {
	c := cube.New(inputCount)
	for v := range inputCount {
		c.Add(cube.NewLiteral(v, state>>v&1 == 1))
	}
	return c
}
