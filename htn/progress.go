package htn

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// Progress is the state of a run that may be unfinished.
type Progress struct {
	// Violations are those so far. The other fields are computed as if there were none.
	Violations []Violation
	// Next are the steps that are allowed now, by descending probability.
	Next []NextStep
	// Remaining are the required steps, in a valid order. EndProbability is the probability that the run ends here.
	Remaining      []Prerequisite
	EndProbability float64
	// These are expected values, with optional steps and further iterations weighted by their frequency.
	RemainingSteps, RemainingSeconds float64
}

type NextStep struct {
	Step        string
	Probability float64
	// Frequency counts how often it directly followed the run's last step, or was first, in the demonstrations.
	Frequency   Proportion
	MeanSeconds float64
}

// PredictProgress replays steps, the start of a run, and predicts the rest.
func (net *Network) PredictProgress(steps []string) Progress {
	steps = net.NumberInstances(steps)
	w := net.replaySteps(steps)
	p := Progress{Violations: net.listViolations(w, steps), Remaining: w.listPrerequisites(w.appendMissing(nil, 0, true))}
	p.Next, p.EndProbability = net.predictNextSteps(w)
	p.RemainingSteps = w.estimateRemainingCost(0, func(int32) float64 { return 1 })
	p.RemainingSeconds = w.estimateRemainingCost(0, func(step int32) float64 { return net.Steps[step].MeanSeconds })
	return p
}

// predictNextSteps weights each allowed step by how often it followed the last. One pseudocount is distributed in proportion to the
// steps' run counts, so that every allowed step has a positive probability.
func (net *Network) predictNextSteps(w *replayState) (nextSteps []NextStep, endProbability float64) {
	successorCount, allowedRunCount, total := net.RunCount, 0, 0.0
	isStarted, last := w.states[0].isStarted, net.Steps[w.states[0].lastStep]
	if isStarted {
		successorCount = last.LastCount
		for _, count := range last.SuccessorCounts {
			successorCount += int(count)
		}
	}
	for step, stats := range net.Steps {
		trial := w.clone()
		trial.executeStep(int32(step))
		if trial.violations != nil {
			continue
		}
		followCount := stats.FirstCount
		if isStarted {
			followCount = int(last.SuccessorCounts[step])
		}
		nextSteps = append(nextSteps, NextStep{Step: stats.Name, Frequency: Proportion{Count: followCount, Total: successorCount}, MeanSeconds: stats.MeanSeconds})
		allowedRunCount += stats.RunCount
	}
	if isStarted && w.appendMissing(nil, 0, true) == nil {
		endProbability = float64(last.LastCount) + 0.5
	}
	for i, o := range nextSteps {
		nextSteps[i].Probability = float64(o.Frequency.Count) + float64(net.CountRunsWithStep(o.Step).Count)/float64(allowedRunCount)
		total += nextSteps[i].Probability
	}
	for i := range nextSteps {
		nextSteps[i].Probability /= total + endProbability
	}
	slices.SortStableFunc(nextSteps, func(a, b NextStep) int { return cmp.Compare(b.Probability, a.Probability) })
	if endProbability > 0 {
		endProbability /= total + endProbability
	}
	return nextSteps, endProbability
}

func (w *replayState) estimateRemainingCost(node int, cost func(step int32) float64) (sum float64) {
	n, state := &w.nodes[node], w.states[node]
	switch {
	case !state.isStarted:
		return w.estimateTotalCost(node, cost)
	case n.Kind == Choice:
		return w.estimateRemainingCost(int(state.lastPart), cost)
	case n.Kind == Loop: // the iteration count is modeled as geometric
		return w.estimateRemainingCost(node+1, cost) + w.estimateTotalCost(node, cost) - w.estimateTotalCost(node+1, cost)
	}
	for _, part := range n.parts {
		p := &w.nodes[part]
		if slices.ContainsFunc(p.successors, func(later int) bool { return w.states[later].isStarted }) ||
			n.IsMutuallyExclusive() && w.states[part].isStarted && int(state.lastPart) != part {
			continue
		} else if w.states[part].isStarted {
			sum += w.estimateRemainingCost(part, cost)
		} else {
			sum += w.estimateTotalCost(part, cost) * float64(p.RunCount) / float64(n.RunCount)
		}
	}
	return sum
}

// estimateTotalCost returns the mean cost of one execution of node.
func (r *compiledTree) estimateTotalCost(node int, cost func(step int32) float64) (sum float64) {
	n := &r.nodes[node]
	if n.Kind == Step {
		return cost(n.step) * float64(n.RunCount+n.RepeatCount) / float64(n.RunCount)
	}
	for _, part := range n.parts {
		sum += r.estimateTotalCost(part, cost) * float64(r.nodes[part].RunCount) / float64(n.RunCount)
	}
	return sum
}

// Sample draws a random run that the network accepts, choosing each step by its probability.
func (net *Network) Sample(random *rand.Rand) (steps []string) {
	for w := net.newReplay(); ; {
		nextSteps, endProbability := net.predictNextSteps(w)
		draw := random.Float64() - endProbability
		if draw < 0 || nextSteps == nil {
			return steps
		}
		for len(nextSteps) > 1 && draw >= nextSteps[0].Probability {
			draw, nextSteps = draw-nextSteps[0].Probability, nextSteps[1:]
		}
		steps = append(steps, net.GetLogLabel(nextSteps[0].Step))
		w.executeStep(net.findStepIndex(nextSteps[0].Step))
	}
}
