package policy

import (
	"maps"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/dnf"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/runlog"
)

// An MDP is the behavioral model of Hayes and Shah (2017): the observed states, actions and transitions.
type MDP struct {
	Concepts []concepts.Literal `json:"concepts"`
	Actions  []ActionStats      `json:"actions"`
	// States are sorted by Truth, and Transitions lexicographically.
	States      []State      `json:"states"`
	Transitions []Transition `json:"transitions"`
}

// A State is one combination of the concepts' values.
type State struct {
	Truth  string `json:"truth"`  // for each concept: 1, 0, or ? where it is unknown
	Counts []int  `json:"counts"` // steps, by action
}

// A Transition is a state index, an action index, the index of the next state, and a count.
type Transition [4]int

const truthSymbols = "01?"

// normalizeLiteral maps a literal and its negation to the same atom. symbol is the atom's value where l holds.
func normalizeLiteral(l concepts.Literal) (atom concepts.Literal, symbol byte) {
	l.ThresholdRange = [2]float64{}
	if l.Op == dnf.NotEqual || l.Op.IsLowerBound() {
		return l.Negate(), '0'
	}
	return l, '1'
}

// ListConcepts lists the declared concepts, and then the other atoms in the rules of s.
func (p *Policy) ListConcepts(s *Summary) (atoms []concepts.Literal) {
	for _, t := range p.Vocabulary.DeclaredTerms() {
		atoms = append(atoms, concepts.Literal{Term: t, Op: dnf.Equal})
	}
	for _, rule := range s.Rules {
		for _, l := range rule.When.ListLiterals() {
			if a, _ := normalizeLiteral(l); findLiteralIndex(atoms, a) < 0 {
				atoms = append(atoms, a)
			}
		}
	}
	return atoms
}

func findLiteralIndex(atoms []concepts.Literal, a concepts.Literal) int {
	return slices.IndexFunc(atoms, func(b concepts.Literal) bool { return a.String() == b.String() })
}

// BuildMDP counts the states and transitions of the log over atoms.
func (p *Policy) BuildMDP(atoms []concepts.Literal) (*MDP, error) {
	// Partition refinement: each atom splits every state into at most three.
	stateIndexes, truths := make([]int32, len(p.target.Class)), []string{""}
	for _, a := range atoms {
		truth, err := concepts.NewConjunction(a).Evaluate(p.Scope)
		if err != nil {
			return nil, err
		}
		trueWords, falseWords, childStates := truth.True.Words(), truth.False.Words(), make([]int32, 3*len(truths))
		var childTruths []string
		for step, state := range stateIndexes {
			symbol := 2 - int32(trueWords[step>>6]>>(step&63)&1) - 2*int32(falseWords[step>>6]>>(step&63)&1)
			if childStates[3*state+symbol] == 0 {
				childTruths = append(childTruths, truths[state]+truthSymbols[symbol:symbol+1])
				childStates[3*state+symbol] = int32(len(childTruths))
			}
			stateIndexes[step] = childStates[3*state+symbol] - 1
		}
		truths = childTruths
	}
	m := &MDP{Concepts: atoms, Actions: p.Actions}
	for _, truth := range truths {
		m.States = append(m.States, State{truth, make([]int, len(p.Actions))})
	}
	transitionCounts := map[[3]int32]int{}
	for run := range p.Scope.Steps.Log.Runs {
		for step, end := p.Scope.Steps.Source.GetRowRange(run); step < end; step++ {
			m.States[stateIndexes[step]].Counts[p.target.Class[step]]++
			if step+1 < end {
				transitionCounts[[3]int32{stateIndexes[step], p.target.Class[step], stateIndexes[step+1]}]++
			}
		}
	}
	for key, count := range transitionCounts {
		m.Transitions = append(m.Transitions, Transition{int(key[0]), int(key[1]), int(key[2]), count})
	}
	return mergeMDPs(m), nil
}

// mergeMDPs sums MDPs that have the same concepts. The result does not depend on the order of parts.
func mergeMDPs(parts ...*MDP) *MDP {
	statsByAction, states := map[string]ActionStats{}, map[string]int{}
	for _, m := range parts {
		for _, u := range m.Actions {
			statsByAction[u.Action] = ActionStats{u.Action, statsByAction[u.Action].StepCount + u.StepCount, statsByAction[u.Action].OccurrenceCount + u.OccurrenceCount}
		}
		for _, s := range m.States {
			states[s.Truth] = 0
		}
	}
	merged, actions := &MDP{Concepts: parts[0].Concepts}, slices.Sorted(maps.Keys(statsByAction))
	for _, action := range actions {
		merged.Actions = append(merged.Actions, statsByAction[action])
	}
	for i, truth := range slices.Sorted(maps.Keys(states)) {
		states[truth] = i
		merged.States = append(merged.States, State{truth, make([]int, len(actions))})
	}
	transitionCounts := map[[3]int]int{}
	for _, m := range parts {
		actionIndexes := make([]int, len(m.Actions))
		for i, u := range m.Actions {
			actionIndexes[i], _ = slices.BinarySearch(actions, u.Action)
		}
		stateIndexes := make([]int, len(m.States))
		for i, s := range m.States {
			stateIndexes[i] = states[s.Truth]
			for a, n := range s.Counts {
				merged.States[stateIndexes[i]].Counts[actionIndexes[a]] += n
			}
		}
		for _, t := range m.Transitions {
			transitionCounts[[3]int{stateIndexes[t[0]], actionIndexes[t[1]], stateIndexes[t[2]]}] += t[3]
		}
	}
	for key, count := range transitionCounts {
		merged.Transitions = append(merged.Transitions, Transition{key[0], key[1], key[2], count})
	}
	slices.SortFunc(merged.Transitions, func(a, b Transition) int { return slices.Compare(a[:], b[:]) })
	return merged
}

// FormatStateExpression returns an expression that holds at the steps in state s.
func (m *MDP) FormatStateExpression(s State) string {
	parts := []string{"true"}
	for i, a := range m.Concepts {
		parts = append(parts, [...]string{a.Negate().String(), a.String(), "!known(" + a.String() + ")"}[strings.IndexByte(truthSymbols, s.Truth[i])])
	}
	return strings.Join(parts[min(1, len(m.Concepts)):], " && ")
}

// compileCondition returns c as a predicate on states, which is always false if c uses an atom that is not in Concepts.
func (m *MDP) compileCondition(c concepts.Condition) func(State) bool {
	tests := map[concepts.Literal]func(State) bool{}
	for _, l := range c.ListLiterals() {
		atom, symbol := normalizeLiteral(l)
		index := findLiteralIndex(m.Concepts, atom)
		if index < 0 {
			return func(State) bool { return false }
		}
		tests[l] = func(s State) bool { return s.Truth[index] == symbol }
	}
	return func(s State) bool {
		return c.FindUnsatisfiedLiterals(func(l concepts.Literal) bool { return tests[l](s) }) == nil
	}
}

// BuildScope returns a scope with one step per state, whose signals are the declared concepts and flags.
func (m *MDP) BuildScope() *expr.Scope {
	stream := &runlog.Stream{Times: make([]int64, len(m.States)), RunBounds: []int{0, len(m.States)}}
	for i, a := range m.Concepts {
		if !a.IsBoolean() || a.Term.Form == concepts.Presence {
			continue
		}
		c := &runlog.Column{Name: a.Term.Names[0], Kind: runlog.Bool}
		for _, s := range m.States {
			c.Append([...]float64{0, 1, runlog.Missing()}[strings.IndexByte(truthSymbols, s.Truth[i])])
		}
		stream.Columns = append(stream.Columns, c)
	}
	return &expr.Scope{Steps: runlog.NewSteps(&runlog.Log{Runs: make([]runlog.Run, 1), Streams: []*runlog.Stream{stream}}, stream)}
}

// EvaluateWhatIf counts the actions in the states where condition, over the signals of BuildScope, holds.
func (m *MDP) EvaluateWhatIf(condition *expr.Expr) (*WhatIfResult, error) {
	truth, err := m.BuildScope().EvaluateCondition(condition)
	if err != nil {
		return nil, err
	}
	counts := make([]int, len(m.Actions))
	for state := range truth.True.EachSet() {
		for a, n := range m.States[state].Counts {
			counts[a] += n
		}
	}
	return newWhatIfResult(m.Actions, counts), nil
}

// CountConceptSteps returns the number of steps where Concepts[concept] is true, and where it is unknown.
func (m *MDP) CountConceptSteps(concept int) (trueCount, unknownCount int) {
	for _, s := range m.States {
		for _, n := range s.Counts {
			switch s.Truth[concept] {
			case '1':
				trueCount += n
			case '?':
				unknownCount += n
			}
		}
	}
	return trueCount, unknownCount
}

// CountRuleTransitions groups the states by the first of rules that holds, and counts transitions between groups.
func (m *MDP) CountRuleTransitions(rules []OrderedRule) [][]int {
	ruleIndexes := slices.Repeat([]int{len(rules) - 1}, len(m.States))
	counts := make([][]int, len(rules))
	for i, rule := range slices.Backward(rules) {
		counts[i] = make([]int, len(rules))
		holds := m.compileCondition(rule.When)
		for state, s := range m.States {
			if holds(s) {
				ruleIndexes[state] = i
			}
		}
	}
	for _, t := range m.Transitions {
		counts[ruleIndexes[t[0]]][ruleIndexes[t[2]]] += t[3]
	}
	return counts
}
