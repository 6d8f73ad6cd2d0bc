package htn

import (
	"errors"
	"fmt"
	"slices"
)

// Validate checks a network that was read from a file.
func (net *Network) Validate() error {
	if net == nil || net.Root == nil {
		return errors.New(`invalid network: "root" is missing`)
	} else if net.RunCount < 1 || len(net.Steps) > MaxSteps {
		return fmt.Errorf("invalid network with %d runs and %d steps: expected at least 1 run and at most %d steps", net.RunCount, len(net.Steps), MaxSteps)
	}
	names := mapSlice(net.Steps, func(stats StepStats) string { return stats.Name })
	for i, stats := range net.Steps {
		if len(stats.PrecedenceCounts) != len(names) || len(stats.SuccessorCounts) != len(names) {
			return fmt.Errorf(`invalid step %q: "before" and "then" have %d and %d entries, expected %d (one per step)`,
				stats.Name, len(stats.PrecedenceCounts), len(stats.SuccessorCounts), len(names))
		} else if i > 0 && names[i-1] >= stats.Name || stats.RunCount < 1 || stats.MeanSeconds < 0 ||
			min(stats.FirstCount, stats.LastCount, int(slices.Min(stats.PrecedenceCounts)), int(slices.Min(stats.SuccessorCounts))) < 0 {
			return fmt.Errorf("invalid step %q: expected unique sorted names, at least 1 run and no negative count or duration", stats.Name)
		}
	}
	if err := net.Root.validate(0); err != nil {
		return err
	}
	if treeSteps := slices.Sorted(slices.Values(net.Root.ListSteps())); !slices.Equal(names, treeSteps) {
		return fmt.Errorf(`invalid network: the %d steps under "root" are not the %d in "steps"`, len(treeSteps), len(names))
	}
	return validateFacts(net.InitialFacts)
}

func (n *Node) validate(siblingCount int) error {
	if n == nil {
		return errors.New(`invalid subtask: "parts" contains null, expected objects`)
	}
	for _, part := range n.Parts {
		if err := part.validate(len(n.Parts)); err != nil {
			return err
		}
	}
	expected := ""
	switch steps := n.ListSteps(); {
	case !slices.Contains([]Kind{Step, Loop, Sequence, AnyOrder, Interleaved, Choice, Partial}, n.Kind):
		expected = "a known kind"
	case (n.Kind == Step) != (len(n.Parts) == 0) || (n.Kind == Loop) != (len(n.Parts) == 1):
		expected = fmt.Sprintf("0 parts for a step, 1 for a loop and otherwise more, but it has %d", len(n.Parts))
	case n.Kind == Loop && (len(n.StartSteps) == 0 || len(n.EndSteps) == 0 ||
		slices.ContainsFunc(slices.Concat(n.StartSteps, n.EndSteps, n.RequiredSteps), func(s string) bool { return !slices.Contains(steps, s) })):
		expected = `"starts" and "ends" to be non-empty, and those and "needs" to name steps of the loop`
	case n.RunCount < 1 || n.RepeatCount < 0:
		expected = fmt.Sprintf("at least 1 run and 0 repeats, but it has %d and %d", n.RunCount, n.RepeatCount)
	case slices.ContainsFunc(n.ResumesAfter, func(i int) bool { return i < 0 || i >= siblingCount }):
		expected = fmt.Sprintf(`sibling indexes below %d in "returns", but it has %v`, siblingCount, n.ResumesAfter)
	case slices.ContainsFunc(n.Order, func(p [2]int) bool { return p[0] < 0 || p[0] >= p[1] || p[1] >= len(n.Parts) }):
		expected = fmt.Sprintf(`ascending pairs of part indexes below %d in "order"`, len(n.Parts))
	default:
		return validateFacts(slices.Concat(n.Preconditions, n.Effects))
	}
	return fmt.Errorf("invalid %s node %q: expected %s", n.Kind, n.Name, expected)
}

func validateFacts(facts []Fact) error {
	if slices.ContainsFunc(facts, func(f Fact) bool { return f.Term == nil || !f.Term.IsValid() }) {
		return errors.New("invalid condition: a term is missing, or lacks the fields that its form requires")
	}
	return nil
}
