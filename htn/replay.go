package htn

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/debrief-workbench/debrief/internal/parallel"
)

// A replayState tracks one run through a network. It records each violation and continues as if the step were valid.
type replayState struct {
	*compiledTree
	states []nodeState
	// loopSteps has, for each loop node, the steps executed in any iteration.
	loopSteps  map[int][]bool
	stepCount  int
	violations []rawViolation
}

// A nodeState is the progress of a node within the current iteration of the enclosing loops.
type nodeState struct {
	isStarted           bool
	firstStep, lastStep int32
	lastPart            int32 // the child node that contains lastStep
}

// A rawViolation is a Violation with indexes in place of names. step is -1 at the end of a run.
type rawViolation struct {
	kind           ViolationKind
	position, node int
	step, other    int32
	missingNodes   []int
}

func (net *Network) newReplay() *replayState {
	tree := net.compileTree()
	return &replayState{compiledTree: tree, states: make([]nodeState, len(tree.nodes)), loopSteps: map[int][]bool{}}
}

func (w *replayState) clone() *replayState {
	cloned := &replayState{compiledTree: w.compiledTree, states: slices.Clone(w.states), loopSteps: map[int][]bool{}, stepCount: w.stepCount}
	for loop, steps := range w.loopSteps {
		cloned.loopSteps[loop] = slices.Clone(steps)
	}
	return cloned
}

func (w *replayState) addViolation(kind ViolationKind, node int, step, other int32, missing []int) {
	w.violations = append(w.violations, rawViolation{kind, w.stepCount, node, step, other, missing})
}

// executeStep advances the replay by step, which is -1 if the network does not contain it.
func (w *replayState) executeStep(step int32) {
	if step < 0 {
		w.addViolation(ViolationUnknown, 0, step, -1, nil)
		w.stepCount++
		return
	}
	path := w.paths[step]
	leaf := path[len(path)-1]
	for depth, node := range path[:len(path)-1] {
		part := path[depth+1]
		if w.nodes[node].Kind == Loop {
			w.advanceLoop(node, step, leaf)
		} else {
			w.checkEntry(node, part, step)
		}
		w.recordStep(node, part, step)
	}
	if w.states[leaf].isStarted && w.nodes[leaf].RepeatCount == 0 {
		w.addViolation(ViolationRepeated, leaf, step, -1, nil)
	}
	w.recordStep(leaf, leaf, step)
	w.stepCount++
}

func (w *replayState) recordStep(node, part int, step int32) {
	state := &w.states[node]
	if !state.isStarted {
		state.isStarted, state.firstStep = true, step
	}
	state.lastStep, state.lastPart = step, int32(part)
}

func (w *replayState) checkEntry(node, part int, step int32) {
	n, p, state := &w.nodes[node], &w.nodes[part], w.states[node]
	if state.isStarted && int(state.lastPart) == part {
		return
	}
	isPartStarted := w.states[part].isStarted
	if !isPartStarted && slices.ContainsFunc(p.directPredecessors, func(earlier int) bool { return w.appendPrerequisites(nil, earlier, p.siblingIndex) != nil }) {
		var missing []int
		for _, earlier := range p.predecessors {
			missing = w.appendPrerequisites(missing, earlier, p.siblingIndex)
		}
		w.addViolation(ViolationEarly, node, step, -1, missing)
	}
	for _, later := range p.directSuccessors {
		if w.states[later].isStarted && !(isPartStarted && slices.Contains(p.ResumesAfter, w.nodes[later].siblingIndex)) {
			w.addViolation(ViolationLate, node, step, w.states[later].firstStep, nil)
			break
		}
	}
	switch {
	case !state.isStarted:
	case n.Kind == Choice:
		w.addViolation(ViolationExclusive, node, step, state.firstStep, nil)
	case !n.IsMutuallyExclusive():
	case isPartStarted:
		w.addViolation(ViolationResumed, part, step, state.lastStep, nil)
	default:
		if missing := w.appendMissing(nil, int(state.lastPart), true); missing != nil {
			w.addViolation(ViolationInterrupted, int(state.lastPart), step, -1, missing)
		}
	}
}

// appendPrerequisites appends what part needs before sibling can start. A part that may resume need not have ended.
func (w *replayState) appendPrerequisites(missing []int, part, sibling int) []int {
	return w.appendMissing(missing, part, !slices.Contains(w.nodes[part].ResumesAfter, sibling))
}

// advanceLoop starts the next iteration of loop, if step begins one.
func (w *replayState) advanceLoop(loop int, step int32, leaf int) {
	n, state := &w.nodes[loop], w.states[loop]
	if !state.isStarted {
		w.loopSteps[loop] = make([]bool, len(w.paths))
	} else if n.isStartStep[step] && startsIteration(w.isDoneInIteration(loop, step, leaf), n.isStartStep[state.lastStep]) {
		if missing := w.appendMissing(nil, loop+1, true); missing != nil {
			w.addViolation(ViolationRestarted, loop, step, -1, missing)
		}
		clear(w.states[loop+1 : n.end])
	}
	w.loopSteps[loop][step] = true
}

// isDoneInIteration reports whether step was executed in loop's current iteration, including any nested iterations.
func (w *replayState) isDoneInIteration(loop int, step int32, leaf int) bool {
	for _, node := range w.paths[step] {
		if node > loop && w.nodes[node].Kind == Loop {
			return w.states[node].isStarted && w.loopSteps[node][step]
		}
	}
	return w.states[leaf].isStarted
}

// appendMissing appends the steps and undecided choices that node still needs. With mustEnd, loops must be able to end.
func (w *replayState) appendMissing(missing []int, node int, mustEnd bool) []int {
	n, state := &w.nodes[node], w.states[node]
	switch {
	case !state.isStarted && n.IsOptional, state.isStarted && n.Kind == Step:
	case !state.isStarted && (n.Kind == Step || n.Kind == Choice):
		missing = append(missing, node)
	case n.Kind == Choice:
		missing = w.appendMissing(missing, int(state.lastPart), mustEnd)
	case n.Kind == Loop && state.isStarted:
		missing = w.appendMissingInLoop(missing, node, mustEnd)
	default:
		previousCount := len(missing)
		for _, part := range n.parts {
			missing = w.appendMissing(missing, part, mustEnd)
		}
		if !state.isStarted && len(missing) == previousCount {
			missing = append(missing, node) // each part is optional, but at least one is required
		}
	}
	return missing
}

func (w *replayState) appendMissingInLoop(missing []int, loop int, mustEnd bool) []int {
	n, previousCount := &w.nodes[loop], len(missing)
	if mustEnd {
		missing = w.appendMissing(missing, loop+1, true)
	}
	for _, step := range n.requiredSteps {
		if leaf := w.getLeaf(step); !w.loopSteps[loop][step] && !slices.Contains(missing, leaf) {
			missing = append(missing, leaf)
		}
	}
	if mustEnd && len(missing) == previousCount && !n.isEndStep[w.states[loop].lastStep] {
		missing = append(missing, w.getLeaf(int32(slices.Index(n.isEndStep, true))))
	}
	return missing
}

func (r *compiledTree) getLeaf(step int32) int { return r.paths[step][len(r.paths[step])-1] }

// finish records the steps that are missing if the run ends here.
func (w *replayState) finish() {
	if missing := w.appendMissing(nil, 0, true); missing != nil {
		w.addViolation(ViolationUnfinished, 0, -1, -1, missing)
	}
}

func (net *Network) acceptEach(traces []trace) []bool {
	const batchSize = 256
	isAccepted := make([]bool, len(traces))
	parallel.For((len(traces)+batchSize-1)/batchSize, func(b int) {
		w := net.newReplay()
		for t := b * batchSize; t < min(len(traces), (b+1)*batchSize); t++ {
			clear(w.states)
			w.violations = nil
			for i := 0; i < len(traces[t]) && w.violations == nil; i++ {
				w.executeStep(traces[t][i])
			}
			w.finish()
			isAccepted[t] = w.violations == nil
		}
	})
	return isAccepted
}

// A compiledTree is a network's tree flattened in preorder for replay, so that each subtree is a range of nodes.
type compiledTree struct {
	nodes []compiledNode
	paths [][]int // for each step, the node indexes from the root to its leaf
}

type compiledNode struct {
	*Node
	parent, siblingIndex int // the parent's node index, and this node's index in the parent's Parts
	end                  int // the index after the last descendant
	parts                []int
	step                 int32
	// The siblings that are ordered before and after it. Checking the direct ones implies the others.
	predecessors, successors, directPredecessors, directSuccessors []int
	// For a loop; the first two are indexed by step.
	isStartStep, isEndStep []bool
	requiredSteps          []int32
	isInLoop               bool
}

func (net *Network) compileTree() *compiledTree {
	net.compileOnce.Do(func() {
		net.tree = &compiledTree{paths: make([][]int, len(net.Steps))}
		net.tree.addSubtree(net, compiledNode{Node: net.Root, parent: -1}, nil)
	})
	return net.tree
}

func (r *compiledTree) addSubtree(net *Network, n compiledNode, path []int) int {
	index := len(r.nodes)
	r.nodes = append(r.nodes, n)
	path = append(path, index)
	for siblingIndex, part := range n.Parts {
		n.parts = append(n.parts, r.addSubtree(net, compiledNode{Node: part, parent: index, siblingIndex: siblingIndex, isInLoop: n.isInLoop || n.Kind == Loop}, path))
	}
	n.end = len(r.nodes)
	switch n.Kind {
	case Step:
		n.step = net.findStepIndex(n.Name)
		r.paths[n.step] = slices.Clone(path)
	case Loop:
		for i, stats := range net.Steps {
			n.isStartStep = append(n.isStartStep, slices.Contains(n.StartSteps, stats.Name))
			n.isEndStep = append(n.isEndStep, slices.Contains(n.EndSteps, stats.Name))
			if slices.Contains(n.RequiredSteps, stats.Name) {
				n.requiredSteps = append(n.requiredSteps, int32(i))
			}
		}
	case Sequence, Partial:
		r.linkSiblings(n)
	}
	r.nodes[index] = n
	return index
}

// linkSiblings sets the predecessors and successors of each part of n. A sibling beyond a required part is not direct, since that part
// has passed the same check.
func (r *compiledTree) linkSiblings(n compiledNode) {
	order, required := newPoset(len(n.parts)), bitset.New(uint(len(n.parts)))
	for _, pair := range n.ListOrderedPairs() {
		order.addOrdering(pair[0], pair[1], nil)
	}
	for i, part := range n.Parts {
		required.SetTo(uint(i), !part.IsOptional)
	}
	for i, index := range n.parts {
		first, requiredSuccessors := &r.nodes[index], order.successors[i].Intersection(required)
		for j := range order.successors[i].EachSet() {
			second := &r.nodes[n.parts[j]]
			first.successors, second.predecessors = append(first.successors, n.parts[j]), append(second.predecessors, index)
			if first.ResumesAfter != nil || requiredSuccessors.IntersectionCardinality(order.predecessors[j]) == 0 {
				first.directSuccessors, second.directPredecessors = append(first.directSuccessors, n.parts[j]), append(second.directPredecessors, index)
			}
		}
	}
}
