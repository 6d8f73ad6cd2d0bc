package policy

import (
	"iter"
	"slices"

	"github.com/debrief-workbench/debrief/concepts"
)

// A stepMask gives each step of a policy class 1, class 0 or concepts.Skip.
type stepMask struct {
	policy  *Policy
	classes []int32
}

// buildMask gives class 1 to the steps that took an action of g, and class 0 to the others.
func (p *Policy) buildMask(g Group) stepMask {
	classes := make([]int32, len(p.target.Class))
	for step := range p.collectSteps(g).EachSet() {
		classes[step] = 1
	}
	return stepMask{p, classes}
}

func countFunc[T any](items []T, isCounted func(T) bool) (count int) {
	for _, item := range items {
		if isCounted(item) {
			count++
		}
	}
	return count
}

func countClass(classes []int32, class int32) int {
	return countFunc(classes, func(c int32) bool { return c == class })
}

func (m stepMask) iterateSpans() iter.Seq[concepts.Occurrence] {
	return concepts.Target{Class: m.classes}.IterateOccurrences(m.policy.Scope.Steps)
}

func (m stepMask) iterateOccurrences() iter.Seq[concepts.Occurrence] {
	return func(yield func(concepts.Occurrence) bool) {
		m.iterateSpans()(func(o concepts.Occurrence) bool { return o.Class != 1 || yield(o) })
	}
}

// listStartSteps returns the first step of each occurrence of class 1 that starts after the start of its run.
func (m stepMask) listStartSteps() (steps []int) {
	for o := range m.iterateOccurrences() {
		if !o.IsAtRunStart {
			steps = append(steps, int(o.From))
		}
	}
	return steps
}

// computeMedianLength returns the step-weighted median occurrence length of class 0 or class 1, whichever is less.
func (m stepMask) computeMedianLength() int {
	stepsByLength, totals := [2]map[int]int{{}, {}}, [2]int{}
	for o := range m.iterateSpans() {
		length := int(o.To - o.From)
		stepsByLength[o.Class][length] += length
		totals[o.Class] += length
	}
	var medians [2]int
	for class, steps := range stepsByLength {
		for cumulativeSteps := 0; 2*cumulativeSteps < totals[class]; cumulativeSteps += steps[medians[class]] {
			medians[class]++
		}
	}
	return min(medians[0], medians[1])
}

// debounce gives each interior span of at most maxGlitchSteps the class of the step before it.
func (m stepMask) debounce(maxGlitchSteps int32) stepMask {
	classes := slices.Clone(m.classes)
	for o := range m.iterateSpans() {
		for step := o.From; step < o.To && o.To-o.From <= maxGlitchSteps && !o.IsAtRunStart && !o.IsAtRunEnd; step++ {
			classes[step] = classes[o.From-1]
		}
	}
	return stepMask{m.policy, classes}
}

func (m stepMask) countStartsBySource() (counts []int, total int) {
	counts = make([]int, len(m.policy.Actions))
	for _, step := range m.listStartSteps() {
		counts[m.policy.target.Class[step-1]]++
		total++
	}
	return counts, total
}

// findSourceActions lists the actions from which class 1 starts at 0.2 times the overall rate or more.
// The rate is per step of the action, so that a short action is not excluded for being short.
func (m stepMask) findSourceActions() (sourceActions []string) {
	counts, total := m.countStartsBySource()
	for i, stats := range m.policy.Actions {
		if counts[i] > 0 && computeFraction(counts[i], stats.StepCount) >= 0.2*computeFraction(total, len(m.classes)) {
			sourceActions = append(sourceActions, stats.Action)
		}
	}
	return sourceActions
}

// buildTransitionClasses returns two class vectors over the steps where class 1 could start or stop, with class 1
// where it did. A start can only follow one of sourceActions, or any action if that is nil.
func (m stepMask) buildTransitionClasses(sourceActions []string) (starts, stops []int32) {
	p := m.policy
	isSource := make([]bool, len(p.Actions))
	for i, stats := range p.Actions {
		isSource[i] = sourceActions == nil || slices.Contains(sourceActions, stats.Action)
	}
	starts = slices.Repeat([]int32{concepts.Skip}, len(m.classes))
	stops = slices.Clone(starts)
	for run := range p.Scope.Steps.Log.Runs {
		first, end := p.Scope.Steps.Source.GetRowRange(run)
		for step := first + 1; step < end; step++ {
			if m.classes[step-1] == 1 {
				stops[step] = 1 - m.classes[step]
			} else if isSource[p.target.Class[step-1]] {
				starts[step] = m.classes[step]
			}
		}
	}
	return starts, stops
}
