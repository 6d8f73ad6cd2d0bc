package dnf

import (
	"maps"
	"math"
	"slices"
)

// minimizeFormula applies the method of Hayes and Shah (2017): the tests of l and the flags partition the examples into states, each
// takes its majority class, and Minimize covers them. Unlike greedy growth, it can find an exclusive or.
func (s *search) minimizeFormula(l ruleList) ruleList {
	const maxFlags, maxAtoms, maxStates = 10, 24, 1024
	var atoms [][2]evaluatedTest // a test and its negation
	addAtom := func(t Test) {
		negation := Test{t.Var, t.Op.Negate(), t.Value}
		if binValues := s.binnings[t.Var].minValues; t.Op == Equal && len(binValues) == 2 {
			negation = Test{t.Var, Equal, binValues[1-slices.Index(binValues, t.Value)]}
		}
		if !slices.ContainsFunc(atoms, func(a [2]evaluatedTest) bool { return a[0].Test == t || a[1].Test == t }) {
			atoms = append(atoms, [2]evaluatedTest{s.evaluateTest(t), s.evaluateTest(negation)})
		}
	}
	for _, r := range l.rules {
		for _, c := range r.tests {
			addAtom(c.Test)
		}
	}
	flags := slices.DeleteFunc(slices.Clone(s.activeVars), func(v int) bool { return !s.Vars[v].IsNominal || len(s.binnings[v].minValues) != 2 })
	for _, v := range flags {
		if len(flags) <= maxFlags && s.isAllowed(v, 1) {
			addAtom(Test{v, Equal, s.binnings[v].minValues[1]})
		}
	}
	if len(atoms) < 2 || len(atoms) > maxAtoms {
		return l
	}

	nonMissing := s.labeled.Clone()
	for _, atom := range atoms {
		nonMissing.InPlaceIntersection(atom[0].passed.Union(atom[1].passed))
	}
	subset := newWeightedSubset(affectedExamples{1, s.byClass[1], s.byClass[0]}.restrict(nonMissing).listRows(), s.Weight)
	stateMargins := map[uint32]float64{}
	addMargins := func(rows []int32, weights []float32, sign float64) {
		for i, row := range rows {
			var state uint32
			for bit, atom := range atoms {
				state |= uint32(convertBoolToInt(atom[0].passed.Test(uint(row)))) << bit
			}
			stateMargins[state] += sign * float64(weights[i])
		}
	}
	addMargins(subset.Positive, subset.positiveWeights, 1)
	addMargins(subset.Negative, subset.negativeWeights, -1)
	// The class of a state with a small margin may be due to label noise.
	maps.DeleteFunc(stateMargins, func(_ uint32, margin float64) bool { return math.Abs(margin) < min(s.Penalties[1], 3) })
	if len(stateMargins) > maxStates {
		return l
	}

	f, bits := NewFunction(len(atoms)), make([]bool, len(atoms))
	for state, margin := range stateMargins {
		for bit := range bits {
			bits[bit] = state>>bit&1 != 0
		}
		f.Add(bits, margin > 0)
	}
	cover, err := Minimize(s.ctx, f)
	if err != nil || cover.CountLiterals() > 4*s.MaxLiterals {
		return l
	}
	var out ruleList
	for _, cube := range cover.Cubes {
		r := rule{class: 1}
		for _, literal := range cube {
			r = r.appendTest(atoms[literal.Var][convertBoolToInt(literal.IsNegated)])
		}
		out = out.insertRule(len(out.rules), r)
	}
	return s.shrinkList(out)
}
