package htn

import (
	"context"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/dnf"
	"github.com/debrief-workbench/debrief/internal/numeric"
)

// An occurrence is one execution of a node. endRow is the row after its last, or noRow at the end of the run.
type occurrence struct{ runStartRow, startRow, endRow uint32 }

const noRow = ^uint32(0)

type candidate struct {
	concepts.Literal
	trueRows, falseRows *bitset.BitSet
}

// LearnConditions sets the preconditions and effects of each node from the state logged with the demonstrations. An effect is false at
// every start of the node and true after every end. A precondition is true at every start, and was false earlier in some run.
func (net *Network) LearnConditions(ctx context.Context, c *Corpus, v *concepts.Vocabulary) error {
	c = net.numberCorpusInstances(c)
	const minRunCount = 2
	if net.RunCount < minRunCount || len(v.DeclaredTerms())+len(v.ListSignalTerms()) == 0 {
		return nil
	}
	runs := slices.DeleteFunc(c.listNonEmptyRuns(), func(r Run) bool {
		return slices.ContainsFunc(net.FaultyRuns, func(f FaultyRun) bool { return f.Run == r.ID })
	})
	occurrences := net.listOccurrences(c, runs, v.Scope.Steps.Action.ReadAll())
	candidates, err := net.listCandidates(ctx, v, occurrences)
	if err != nil {
		return err
	}
	for i, n := range net.compileTree().nodes {
		var preconditions []candidate
		for _, fact := range candidates {
			if fact.isEffect(occurrences[i]) {
				n.Effects = append(n.Effects, Fact{Literal: fact.Literal})
			} else if fact.isPrecondition(occurrences[i]) {
				preconditions = append(preconditions, fact)
			}
		}
		for _, fact := range preconditions {
			// Omit a negation that a positive precondition implies: "hand is free" implies "not holding the peg".
			if fact.Op != dnf.NotEqual || !slices.ContainsFunc(preconditions, func(c candidate) bool { return c.Op != dnf.NotEqual && fact.trueRows.IsSuperSet(c.trueRows) }) {
				n.Preconditions = append(n.Preconditions, Fact{Literal: fact.Literal})
			}
		}
	}
	for _, fact := range candidates {
		if !slices.ContainsFunc(runs, func(r Run) bool { return !fact.trueRows.Test(uint(r.StartRows[0])) }) {
			net.InitialFacts = append(net.InitialFacts, Fact{Literal: fact.Literal})
		}
	}
	net.markProvidedPreconditions(c, runs)
	return nil
}

// listOccurrences lists the occurrences of each node, indexed like compiledTree.nodes.
func (net *Network) listOccurrences(c *Corpus, runs []Run, actions []float64) [][]occurrence {
	codes, occurrences := mapSlice(c.Labels, net.findStepIndex), make([][]occurrence, len(net.compileTree().nodes))
	for _, run := range runs {
		w := net.newReplay()
		for i, step := range translateSteps(run.Steps, codes) {
			if step < 0 {
				continue
			}
			endRow := uint32(run.findEndRow(actions, i))
			if int(endRow) == run.EndRow {
				endRow = noRow
			}
			for depth, node := range w.paths[step] {
				if depth > 0 && w.nodes[node-1].Kind == Loop && w.nodes[node].parent == node-1 {
					w.advanceLoop(node-1, step, w.getLeaf(step)) // clears the states of a finished iteration
				}
				if !w.states[node].isStarted {
					occurrences[node] = append(occurrences[node], occurrence{runStartRow: uint32(run.StartRows[0]), startRow: uint32(run.StartRows[i])})
				}
				occurrences[node][len(occurrences[node])-1].endRow = endRow
			}
			for depth, node := range w.paths[step] {
				w.recordStep(node, w.paths[step][min(depth+1, len(w.paths[step])-1)], step)
			}
		}
	}
	return occurrences
}

// listCandidates returns the literals of concepts, flags, categories and crossed thresholds: the first for each set of true rows.
func (net *Network) listCandidates(ctx context.Context, v *concepts.Vocabulary, occurrences [][]occurrence) (candidates []candidate, err error) {
	const maxLabelCount = 32
	var literals []concepts.Literal
	hasQuantities := false
	for _, term := range slices.Concat(v.DeclaredTerms(), v.ListSignalTerms()) {
		switch term.Form {
		case concepts.Declared, concepts.Flag:
			literals = append(literals, concepts.Literal{Term: term, Op: dnf.Equal}, concepts.Literal{Term: term, Op: dnf.NotEqual})
		case concepts.Categorical:
			if labels := v.Scope.Steps.GetColumn(term.Names[0]).Labels; len(labels) > 0 && len(labels) <= maxLabelCount {
				for code, label := range labels {
					literals = append(literals, concepts.Literal{Term: term, Op: dnf.Equal, Value: float64(code), Label: label})
				}
				continue
			}
			fallthrough
		case concepts.Numeric:
			hasQuantities = true
		}
	}
	if hasQuantities {
		thresholds, err := net.findThresholds(ctx, v, occurrences)
		if err != nil {
			return nil, err
		}
		literals = append(literals, thresholds...)
	}
	for _, l := range literals {
		truth, err := concepts.NewConjunction(l).Evaluate(v.Scope)
		if err != nil {
			return nil, err
		}
		if truth.True.Any() && truth.False.Any() && !slices.ContainsFunc(candidates, func(c candidate) bool { return c.trueRows.Equal(truth.True) }) {
			candidates = append(candidates, candidate{l, truth.True, truth.False})
		}
	}
	return candidates, nil
}

// findThresholds searches for one literal per step that separates the state after it from the state before it. With many signals,
// fewer than minOccurrenceCount occurrences could be separated by coincidence.
func (net *Network) findThresholds(ctx context.Context, v *concepts.Vocabulary, occurrences [][]occurrence) (literals []concepts.Literal, err error) {
	const minOccurrenceCount, maxSearchCount = 10, 64
	for _, step := range numeric.SubsampleIndexes(len(net.Steps), maxSearchCount) {
		stepOccurrences := occurrences[net.compileTree().getLeaf(int32(step))]
		if len(stepOccurrences) < minOccurrenceCount {
			continue
		}
		classes := slices.Repeat([]int32{concepts.Skip}, v.Scope.Steps.Len())
		for _, o := range stepOccurrences {
			if o.endRow != noRow {
				classes[o.startRow], classes[o.endRow] = 0, 1
			}
		}
		description, err := v.Describe(ctx, concepts.Query{Class: classes, MaxLiterals: 1})
		if err != nil {
			return nil, err
		} else if description == nil || description.Size() != 1 {
			continue
		}
		if truth, err := description.Evaluate(v.Scope); err == nil && (candidate{trueRows: truth.True, falseRows: truth.False}).isEffect(stepOccurrences) {
			literals = append(literals, description.ListLiterals()[0], description.ListLiterals()[0].Negate())
		}
	}
	return literals, nil
}

func (c candidate) isEffect(occurrences []occurrence) bool {
	const minObservedCount = 2
	return !slices.ContainsFunc(occurrences, func(o occurrence) bool {
		return !c.falseRows.Test(uint(o.startRow)) || o.endRow != noRow && !c.trueRows.Test(uint(o.endRow))
	}) && countFunc(occurrences, func(o occurrence) bool { return o.endRow != noRow }) >= minObservedCount
}

func (c candidate) isPrecondition(occurrences []occurrence) bool {
	return len(occurrences) > 1 && !slices.ContainsFunc(occurrences, func(o occurrence) bool { return !c.trueRows.Test(uint(o.startRow)) }) &&
		slices.ContainsFunc(occurrences, func(o occurrence) bool {
			row, found := c.falseRows.NextSet(uint(o.runStartRow))
			return found && row < uint(o.startRow)
		})
}

func (f Fact) IsSameCondition(other Fact) bool { return f.String() == other.String() }

// Contradicts reports whether f and other cannot both hold.
func (f Fact) Contradicts(other Fact) bool {
	return f.Negate().String() == other.String() ||
		f.Term.Source == other.Term.Source && f.Op == dnf.Equal && other.Op == dnf.Equal && !f.IsSameCondition(other)
}

// markProvidedPreconditions sets IsProvided by replaying runs on the facts alone, as a planner would.
func (net *Network) markProvidedPreconditions(c *Corpus, runs []Run) {
	tree, codes := net.compileTree(), mapSlice(c.Labels, net.findStepIndex)
	for step := range net.Steps {
		preconditions := tree.nodes[tree.getLeaf(int32(step))].Preconditions
		for i, fact := range preconditions {
			adds, deletes := make([]bool, len(net.Steps)), make([]bool, len(net.Steps))
			for other := range net.Steps {
				effects := tree.nodes[tree.getLeaf(int32(other))].Effects
				adds[other], deletes[other] = slices.ContainsFunc(effects, fact.IsSameCondition), slices.ContainsFunc(effects, fact.Contradicts)
			}
			isInitial := slices.ContainsFunc(net.InitialFacts, fact.IsSameCondition)
			preconditions[i].IsProvided = !slices.ContainsFunc(runs, func(run Run) bool {
				holds := isInitial
				for _, label := range run.Steps {
					if executed := codes[label]; int(executed) == step && !holds {
						return true
					} else if executed >= 0 {
						holds = adds[executed] || holds && !deletes[executed]
					}
				}
				return false
			})
		}
	}
}
