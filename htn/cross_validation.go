package htn

import (
	"cmp"
	"context"
)

// IsProcedure reports whether net describes a task with steps, as opposed to a reactive policy that repeats actions.
func (net *Network) IsProcedure() bool {
	executionCount, repeatCount := 0, 0
	for _, stats := range net.Steps {
		executionCount += stats.RunCount
	}
	// Complete iterations of a sequence do not count as repeats.
	var countRepeats func(n *Node, isInIrregularLoop bool)
	countRepeats = func(n *Node, isInIrregularLoop bool) {
		repeatCount += n.RepeatCount
		if isInIrregularLoop && n.Kind == Step {
			repeatCount += n.RunCount - net.CountRunsWithStep(n.Name).Count
		}
		for _, part := range n.Parts {
			countRepeats(part, isInIrregularLoop || n.Kind == Loop && (n.HasOptionalParts() || part.Kind != Sequence))
		}
	}
	countRepeats(net.Root, false)
	return net.RunCount > 1 && len(net.Steps) > 1 && repeatCount <= executionCount
}

// A CrossValidator checks each run against a network that was learned without it.
type CrossValidator struct {
	FullNetwork     *Network
	networkByEndRow map[int]*Network
}

// NewCrossValidator returns nil unless c, a corpus from a log, has a reliable task order: each fold's network has minOrderingCount
// orderings, and minAcceptedFraction of the held-out runs are accepted.
func NewCrossValidator(ctx context.Context, c *Corpus) *CrossValidator {
	const foldCount, minOrderingCount, minAcceptedFraction = 5, 2, 0.8
	if len(c.Runs) < foldCount {
		return nil
	}
	options := Options{Tolerance: DefaultTolerance}
	fullNetwork, err := Learn(ctx, c, options)
	if err != nil || !fullNetwork.IsProcedure() {
		return nil
	}
	validator, acceptedCount := &CrossValidator{fullNetwork, map[int]*Network{}}, 0
	for fold := range foldCount {
		training, heldOut := Corpus{Task: c.Task, Labels: c.Labels}, []Run(nil)
		for i, run := range c.Runs {
			if i%foldCount == fold {
				heldOut = append(heldOut, run)
			} else {
				training.Runs = append(training.Runs, run)
			}
		}
		net, err := Learn(ctx, &training, options)
		if err != nil || len(net.ListOrderings()) < minOrderingCount {
			return nil
		}
		for _, run := range heldOut {
			validator.networkByEndRow[run.EndRow] = net
			if net.Check(c.DecodeSteps(run)) == nil {
				acceptedCount++
			}
		}
	}
	if float64(acceptedCount) < minAcceptedFraction*float64(len(c.Runs)) {
		return nil
	}
	return validator
}

// GetHeldOutNetwork returns a network that was learned without run, which must be from the same log.
func (v *CrossValidator) GetHeldOutNetwork(run Run) *Network {
	return cmp.Or(v.networkByEndRow[run.EndRow], v.FullNetwork)
}
