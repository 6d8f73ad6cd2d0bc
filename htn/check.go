package htn

import "slices"

type ViolationKind string

const (
	ViolationUnknown     ViolationKind = "unknown"     // Step is in no demonstration
	ViolationSkipped     ViolationKind = "skipped"     // Step occurred, and Missing never did
	ViolationEarly       ViolationKind = "early"       // Step occurred before OtherStep
	ViolationLate        ViolationKind = "late"        // Step occurred after OtherStep
	ViolationExclusive   ViolationKind = "both"        // Step and OtherStep are alternatives
	ViolationRepeated    ViolationKind = "repeated"    // Step must occur only once
	ViolationInterrupted ViolationKind = "interrupted" // Step occurred within a block, before that block's OtherStep
	ViolationResumed     ViolationKind = "resumed"     // Step resumed a block after OtherStep
	ViolationRestarted   ViolationKind = "restarted"   // Step started an iteration while the previous one lacked Missing
	ViolationUnfinished  ViolationKind = "unfinished"  // the run ended without Missing
)

// A Prerequisite is a required step, or several of which one is required.
type Prerequisite []string

type Violation struct {
	Kind      ViolationKind  `json:"kind"`
	Position  int            `json:"at"` // the index of Step in the run, or the run's length
	Step      string         `json:"step,omitempty"`
	OtherStep string         `json:"other,omitempty"`
	Missing   []Prerequisite `json:"missing,omitempty"`
	IsRepeat  bool           `json:"again,omitempty"` // Step occurred earlier in the run
	// Support counts the demonstrations that have the opposite order, or the first missing step. It is zero if no single count
	// represents the constraint, which all demonstrations still satisfy.
	Support Proportion `json:"support,omitzero"`
}

// Check lists the violations of a finished run in order. A mistake that violates several constraints is listed once.
func (net *Network) Check(steps []string) []Violation {
	steps = net.NumberInstances(steps)
	w := net.replaySteps(steps)
	w.finish()
	return net.listViolations(w, steps)
}

func (net *Network) replaySteps(steps []string) *replayState {
	w := net.newReplay()
	for _, step := range steps {
		w.executeStep(net.findStepIndex(step))
	}
	return w
}

func (net *Network) listViolations(w *replayState, steps []string) (violations []Violation) {
	const maxViolationCount = 50 // a run of a different task has a violation at every step
	isReported := map[string]bool{}
	for _, raw := range w.violations {
		// A repeated step is reported only as ViolationRepeated.
		if raw.kind != ViolationRepeated && slices.ContainsFunc(w.violations, func(v rawViolation) bool { return v.position == raw.position && v.kind == ViolationRepeated }) {
			continue
		}
		v := net.describeViolation(w, raw, steps)
		v.Missing = slices.DeleteFunc(v.Missing, func(prerequisite Prerequisite) bool { return isReported[prerequisite[0]] })
		if len(violations) > 0 && (isReported[v.Step] && raw.missingNodes == nil || raw.missingNodes != nil && len(v.Missing) == 0 ||
			violations[len(violations)-1].Position == v.Position) {
			continue
		}
		for _, step := range append(slices.Concat(v.Missing...), v.Step) {
			isReported[step] = true
		}
		if v.OtherStep == "" && len(v.Missing) > 0 && len(v.Missing[0]) == 1 && !slices.Contains(steps, v.Missing[0][0]) {
			v.Support = net.CountRunsWithStep(v.Missing[0][0])
		}
		violations = append(violations, v)
		if len(violations) == maxViolationCount {
			break
		}
	}
	return violations
}

// describeViolation converts raw to a Violation. The later steps distinguish a delayed prerequisite from a skipped one.
func (net *Network) describeViolation(w *replayState, raw rawViolation, steps []string) Violation {
	v := Violation{Kind: raw.kind, Position: raw.position, Missing: w.listPrerequisites(raw.missingNodes)}
	if raw.position < len(steps) {
		v.Step, v.IsRepeat = steps[raw.position], slices.Contains(steps[:raw.position], steps[raw.position])
	}
	if raw.other >= 0 {
		v.OtherStep = net.Steps[raw.other].Name
	}
	if v.Kind == ViolationEarly || v.Kind == ViolationInterrupted {
		remaining := steps[raw.position:]
		if w.nodes[raw.node].isInLoop {
			remaining = w.truncateToIteration(net, raw.node, remaining)
		}
		missingSteps := slices.Concat(v.Missing...)
		if i := slices.IndexFunc(remaining, func(step string) bool { return slices.Contains(missingSteps, step) }); i >= 0 {
			v.OtherStep = remaining[i]
			v.Missing = slices.DeleteFunc(v.Missing, func(prerequisite Prerequisite) bool {
				return !slices.ContainsFunc(prerequisite, func(step string) bool { return slices.Contains(remaining, step) })
			})
		} else {
			v.Kind = ViolationSkipped
		}
	}
	if v.Kind == ViolationEarly && !v.IsRepeat && !slices.Contains(steps[:raw.position], v.OtherStep) {
		v.Support = net.CountSupport(v.OtherStep, v.Step)
	} else if v.Kind == ViolationLate && !v.IsRepeat {
		v.Support = net.CountSupport(v.Step, v.OtherStep)
	}
	if w.nodes[raw.node].isInLoop && v.Support.Count < v.Support.Total {
		v.Support = Proportion{} // Support covers only first iterations, while the constraint applies to each
	}
	return v
}

// truncateToIteration cuts steps where the innermost loop around node would start its next iteration.
func (r *compiledTree) truncateToIteration(net *Network, node int, steps []string) []string {
	loop := r.nodes[node].parent
	for r.nodes[loop].Kind != Loop {
		loop = r.nodes[loop].parent
	}
	for i := 2; i < len(steps); i++ {
		if step := net.findStepIndex(steps[i]); step >= 0 && r.nodes[loop].isStartStep[step] {
			return steps[:i]
		}
	}
	return steps
}

func (r *compiledTree) listPrerequisites(nodes []int) (prerequisites []Prerequisite) {
	for _, node := range nodes {
		prerequisites = append(prerequisites, r.nodes[node].listBoundarySteps(0))
	}
	return prerequisites
}

// IsOmissionOrMisorder reports whether the violation is a missing or misordered step, and not an extra one.
func (b Violation) IsOmissionOrMisorder() bool {
	return b.Kind != ViolationUnknown && b.Kind != ViolationExclusive && b.Kind != ViolationRepeated
}
