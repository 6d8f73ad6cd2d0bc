package htn

import (
	"cmp"
	"iter"
	"slices"
	"sync"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/internal/numeric"
)

// Kind determines how the parts of a node are executed.
type Kind string

const (
	Step        Kind = "step"
	Sequence    Kind = "sequence"
	AnyOrder    Kind = "any-order"   // each part finishes before another starts
	Interleaved Kind = "interleaved" // the parts' steps may interleave
	Choice      Kind = "choice"      // exactly one part
	Partial     Kind = "partial"     // an irreducible partial order
	Loop        Kind = "loop"        // one or more iterations of its single part
)

// A Node is a step or a subtask. Its constraints apply only to its descendants.
type Node struct {
	Kind  Kind    `json:"kind"`
	Name  string  `json:"name"` // for a step, its label in the log
	Parts []*Node `json:"parts,omitempty"`
	// RunCount counts the demonstrations or, inside a loop, the iterations that executed it.
	RunCount   int  `json:"runs"`
	IsOptional bool `json:"optional,omitempty"`
	// RepeatCount counts the repetitions of a step. If it is 0, the step must not repeat.
	RepeatCount int `json:"repeats,omitempty"`
	// ResumesAfter has the indexes of the later siblings after which it may resume.
	ResumesAfter []int `json:"returns,omitempty"`

	// Order is the transitive reduction of a Partial's order, as (earlier, later) indexes into Parts, which are sorted topologically.
	// HasAtomicParts is true if each part finishes before another starts.
	Order          [][2]int `json:"order,omitempty"`
	HasAtomicParts bool     `json:"blocks,omitempty"`

	// Each iteration of a Loop starts with one of StartSteps, and the last ends with one of EndSteps. Each of RequiredSteps occurs in
	// some iteration.
	StartSteps    []string `json:"starts,omitempty"`
	EndSteps      []string `json:"ends,omitempty"`
	RequiredSteps []string `json:"needs,omitempty"`

	Preconditions []Fact `json:"requires,omitempty"`
	Effects       []Fact `json:"effects,omitempty"`
}

// A Fact is a condition on the logged state.
type Fact struct {
	concepts.Literal
	// IsProvided marks a precondition that the initial facts and the steps' effects satisfy in every demonstration.
	IsProvided bool `json:"provided,omitempty"`
}

type StepStats struct {
	Name     string `json:"name"`
	RunCount int    `json:"runs"`
	// MeanSeconds is the mean time from its start to the start of the next step, or 0 if the log has no clock.
	MeanSeconds float64 `json:"seconds,omitempty"`
	// FirstCount and LastCount count the demonstrations that start and end with it.
	FirstCount int `json:"opens,omitempty"`
	LastCount  int `json:"closes,omitempty"`
	// By step index: the demonstrations that start this step before that one, and the times that one directly follows.
	PrecedenceCounts []int32 `json:"before"`
	SuccessorCounts  []int32 `json:"then"`
}

// A FaultyRun is a demonstration that was excluded from learning.
type FaultyRun struct {
	Run       string    `json:"run"`
	Violation Violation `json:"breach"`
}

// A Subgoal is a state that every demonstration passes through, and where their paths diverge or converge.
type Subgoal struct {
	// CompletedSteps are the steps since the previous subgoal.
	CompletedSteps []string `json:"done"`
}

// A Network is the model of one task. It is safe for concurrent use after Node.Rename and Network.LearnConditions.
type Network struct {
	Task         string      `json:"task,omitempty"`
	RunCount     int         `json:"runs"` // excluding FaultyRuns
	Root         *Node       `json:"root"`
	Steps        []StepStats `json:"steps"` // sorted by name
	FaultyRuns   []FaultyRun `json:"faulty,omitempty"`
	Subgoals     []Subgoal   `json:"subgoals,omitempty"`
	InitialFacts []Fact      `json:"initial,omitempty"` // true at the start of every demonstration
	// InstanceCounts has the number of instances of each step that occurs at several fixed positions. See NumberInstances.
	InstanceCounts map[string]int `json:"places,omitempty"`

	compileOnce sync.Once
	tree        *compiledTree
}

// A Proportion counts the demonstrations that have a property, out of those that could have it.
type Proportion = numeric.Proportion

// All yields n and its descendants in preorder.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.visit(yield) }
}

func (n *Node) visit(yield func(*Node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.Parts, func(part *Node) bool { return !part.visit(yield) })
}

func (n *Node) ListSteps() (steps []string) {
	for node := range n.All() {
		if node.Kind == Step {
			steps = append(steps, node.Name)
		}
	}
	return steps
}

func (n *Node) HasOptionalParts() bool {
	return slices.ContainsFunc(n.Parts, func(part *Node) bool { return part.IsOptional || part.HasOptionalParts() })
}

// ListOrderedPairs returns the transitive reduction of the order of n's parts, as (earlier, later) indexes.
func (n *Node) ListOrderedPairs() (pairs [][2]int) {
	if n.Kind != Sequence {
		return n.Order
	}
	for i := 1; i < len(n.Parts); i++ {
		pairs = append(pairs, [2]int{i - 1, i})
	}
	return pairs
}

// IsMutuallyExclusive reports whether unordered parts must still be executed one at a time.
func (n *Node) IsMutuallyExclusive() bool { return n.Kind == AnyOrder || n.HasAtomicParts }

// listBoundarySteps lists the steps of n that have no predecessor (side 0) or no successor (side 1) in n.
func (n *Node) listBoundarySteps(side int) (steps []string) {
	if n.Kind == Step {
		return []string{n.Name}
	}
	isInterior := make([]bool, len(n.Parts))
	for _, pair := range n.ListOrderedPairs() {
		isInterior[pair[1-side]] = true
	}
	for i, part := range n.Parts {
		if !isInterior[i] {
			steps = append(steps, part.listBoundarySteps(side)...)
		}
	}
	return steps
}

// An Ordering states that step Before starts before step After. See Network.CountSupport.
type Ordering struct {
	Before  string     `json:"before"`
	After   string     `json:"after"`
	Support Proportion `json:"support"`
}

// ListOrderings returns the transitive reduction of the network's order of steps.
func (net *Network) ListOrderings() (orderings []Ordering) {
	for node := range net.Root.All() {
		for _, pair := range node.ListOrderedPairs() {
			firstSteps := node.Parts[pair[1]].listBoundarySteps(0)
			for _, before := range node.Parts[pair[0]].listBoundarySteps(1) {
				for _, after := range firstSteps {
					orderings = append(orderings, Ordering{before, after, net.CountSupport(before, after)})
				}
			}
		}
	}
	slices.SortFunc(orderings, func(a, b Ordering) int { return cmp.Or(cmp.Compare(a.Before, b.Before), cmp.Compare(a.After, b.After)) })
	return orderings
}

// CountSupport counts the demonstrations that start step before earlier than step after, out of those with both.
func (net *Network) CountSupport(before, after string) Proportion {
	a, b := net.findStepIndex(before), net.findStepIndex(after)
	if a < 0 || b < 0 {
		return Proportion{}
	}
	count := int(net.Steps[a].PrecedenceCounts[b])
	return Proportion{Count: count, Total: count + int(net.Steps[b].PrecedenceCounts[a])}
}

func (net *Network) CountRunsWithStep(step string) Proportion {
	if i := net.findStepIndex(step); i >= 0 {
		return Proportion{Count: net.Steps[i].RunCount, Total: net.RunCount}
	}
	return Proportion{Count: 0, Total: net.RunCount}
}

// findStepIndex returns the index of step in Steps, or -1.
func (net *Network) findStepIndex(step string) int32 {
	i, found := slices.BinarySearchFunc(net.Steps, step, func(stats StepStats, name string) int { return cmp.Compare(stats.Name, name) })
	if !found {
		return -1
	}
	return int32(i)
}

// CountPartSupport returns the maximum support of any ordering from a step of earlier to a step of later.
func (net *Network) CountPartSupport(earlier, later *Node) (best Proportion) {
	for _, before := range earlier.ListSteps() {
		for _, after := range later.ListSteps() {
			if t := net.CountSupport(before, after); t.Count > best.Count {
				best = t
			}
		}
	}
	return best
}

// HasDurations reports whether the demonstrations had a clock.
func (net *Network) HasDurations() bool {
	return slices.ContainsFunc(net.Steps, func(stats StepStats) bool { return stats.MeanSeconds > 0 })
}
