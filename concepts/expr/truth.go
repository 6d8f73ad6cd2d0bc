package expr

import (
	"github.com/bits-and-blooms/bitset"

	"github.com/debrief-workbench/debrief/runlog"
)

// Truth has the steps where a condition is true and those where it is false; at the others it is unknown. The sets may be shared, so
// callers must not modify them.
type Truth struct {
	True, False *bitset.BitSet
}

func NewConstantTruth(stepCount int, value bool) Truth {
	t := Truth{bitset.New(uint(stepCount)).SetAll(), bitset.New(uint(stepCount))}
	if !value {
		return t.Not()
	}
	return t
}

// Not leaves unknown steps unknown.
func (t Truth) Not() Truth { return Truth{t.False, t.True} }

// And is false where either operand is false, even if the other is unknown.
func (t Truth) And(u Truth) Truth { return Truth{t.True.Intersection(u.True), t.False.Union(u.False)} }

// Or is true where either operand is true, even if the other is unknown.
func (t Truth) Or(u Truth) Truth { return t.Not().And(u.Not()).Not() }

// At returns 1, 0 or a missing value.
func (t Truth) At(step int) float64 {
	switch {
	case t.True.Test(uint(step)):
		return 1
	case t.False.Test(uint(step)):
		return 0
	}
	return runlog.Missing()
}

func (t Truth) convertToColumn() *runlog.Column {
	values := make([]float64, t.True.Len())
	valuesByBits := [4]float64{runlog.Missing(), 1, 0, 1}
	for w, trueBits := range t.True.Words() {
		falseBits := t.False.Words()[w]
		for step := 64 * w; step < min(len(values), 64*w+64); step, trueBits, falseBits = step+1, trueBits>>1, falseBits>>1 {
			values[step] = valuesByBits[trueBits&1|falseBits&1<<1]
		}
	}
	return runlog.Column{Kind: runlog.Bool}.WithValues(values)
}
