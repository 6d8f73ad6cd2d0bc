// Package taskgraph implements the construction of Hayes and Scassellati (2016) as published: the graph of the states that
// demonstrations pass through, subgoals at its bottlenecks, its conjugate, and the contraction of the conjugate's cliques and chains.
package taskgraph

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/bits-and-blooms/bitset"
	"github.com/dominikbraun/graph"

	"github.com/debrief-workbench/debrief/internal/words"
)

// MaxStates bounds the time and memory of building a task graph.
const MaxStates = 20_000

// A State is a set of completed steps. IDs start at 1, as the graph library mishandles a zero key.
type State struct {
	ID             int
	CompletedSteps *bitset.BitSet
	IsFinal        bool // some demonstration ended there
}

const startID = 1

// A TaskGraph has a vertex for each state, and an edge, weighted by its demonstrations, for each step between two.
type TaskGraph struct {
	Names  []string
	States []*State // indexed by ID - 1
	graph  graph.Graph[int, *State]
}

type Transition struct {
	From, To, Step, RunCount int
}

// NewTaskGraph builds the graph of demonstrations, which are indexes into names. A repeated step changes no state.
func NewTaskGraph(names []string, demonstrations [][]int32, maxStateCount int) (*TaskGraph, error) {
	t := &TaskGraph{Names: names, States: []*State{{ID: startID, CompletedSteps: bitset.New(uint(len(names)))}},
		graph: graph.New(func(s *State) int { return s.ID }, graph.Directed(), graph.Weighted())}
	stateByKey, outgoing := map[string]*State{}, [][]Transition{nil}
	for _, steps := range demonstrations {
		current := t.States[0]
		for _, step := range steps {
			if current.CompletedSteps.Test(uint(step)) {
				continue
			}
			i := slices.IndexFunc(outgoing[current.ID-1], func(e Transition) bool { return e.Step == int(step) })
			if i < 0 {
				done := current.CompletedSteps.Clone().Set(uint(step))
				key := fmt.Sprint(done.Words())
				if stateByKey[key] == nil {
					if len(t.States) == maxStateCount {
						return nil, fmt.Errorf("the task graph has more than %s", words.FormatCount(maxStateCount, "state"))
					}
					stateByKey[key] = &State{ID: len(t.States) + 1, CompletedSteps: done}
					t.States, outgoing = append(t.States, stateByKey[key]), append(outgoing, nil)
				}
				i = len(outgoing[current.ID-1])
				outgoing[current.ID-1] = append(outgoing[current.ID-1], Transition{From: current.ID, To: stateByKey[key].ID, Step: int(step)})
			}
			outgoing[current.ID-1][i].RunCount++
			current = t.States[outgoing[current.ID-1][i].To-1]
		}
		current.IsFinal = true
	}
	for _, state := range t.States {
		panicOnError(t.graph.AddVertex(state))
	}
	for _, e := range slices.Concat(outgoing...) {
		panicOnError(t.graph.AddEdge(e.From, e.To, graph.EdgeWeight(e.RunCount), graph.EdgeData(e.Step)))
	}
	return t, nil
}

// panicOnError is for the in-memory graph, whose only errors are a duplicate or missing vertex or edge.
func panicOnError(err error) {
	if err != nil {
		panic(err)
	}
}

func mustGet[T any](value T, err error) T {
	panicOnError(err)
	return value
}

func sortKeys[V any](m map[int]V) []int { return slices.Sorted(maps.Keys(m)) }

// ListTransitions lists the edges, sorted by From and To.
func (t *TaskGraph) ListTransitions() (transitions []Transition) {
	for _, e := range mustGet(t.graph.Edges()) {
		transitions = append(transitions, Transition{e.Source, e.Target, e.Properties.Data.(int), e.Properties.Weight})
	}
	slices.SortFunc(transitions, func(a, b Transition) int { return cmp.Or(a.From-b.From, a.To-b.To) })
	return transitions
}

func (t *TaskGraph) ListStepNames(steps *bitset.BitSet) (names []string) {
	for step := range steps.EachSet() {
		names = append(names, t.Names[step])
	}
	slices.Sort(names)
	return names
}

// ListSubgoals lists, for each state of FindBottlenecks, the steps done since the previous one.
func (t *TaskGraph) ListSubgoals() (subgoals [][]string) {
	previous := t.States[0]
	for _, state := range t.FindBottlenecks() {
		subgoals = append(subgoals, t.ListStepNames(state.CompletedSteps.Difference(previous.CompletedSteps)))
		previous = state
	}
	return subgoals
}

// FindBottlenecks returns, in order, the states that are a minimum cut between the start and the final states, except
// those inside a chain. Each edge completes one step, so a path has one state at each depth, and a state is a cut
// exactly if it is alone at its depth and no final state is shallower.
func (t *TaskGraph) FindBottlenecks() (states []*State) {
	outgoing, incoming := mustGet(t.graph.AdjacencyMap()), mustGet(t.graph.PredecessorMap())
	for layer := []int{startID}; len(layer) > 0 && !slices.ContainsFunc(layer, func(id int) bool { return t.States[id-1].IsFinal }); {
		next := map[int]graph.Edge[int]{}
		for _, id := range layer {
			maps.Copy(next, outgoing[id])
		}
		layer = sortKeys(next)
		if len(layer) == 1 && (len(outgoing[layer[0]]) > 1 || len(incoming[layer[0]]) > 1 && len(outgoing[layer[0]]) > 0) {
			states = append(states, t.States[layer[0]-1])
		}
	}
	return states
}
