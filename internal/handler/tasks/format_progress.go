package tasks

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/htn"
	"github.com/debrief-workbench/debrief/internal/words"
)

// formatPosition returns a phrase such as "after placing the peg at t = 4 in run 2".
func (f Formatter) formatPosition(a Attempt) string {
	if len(a.Run.Steps) == 0 {
		return "at the start"
	} else if a.Run.StartRows == nil {
		return "after " + f.formatStepGerund(a.getLastStep())
	}
	return "after " + f.formatStepGerund(a.getLastStep()) + " at " + f.FormatTimeAndRun(int(a.Run.StartRows[len(a.Run.StartRows)-1]))
}

// newProgressAnswer returns an answer with the fields that all answers about a run in progress share.
func (f Formatter) newProgressAnswer(kind answer.Kind, question string, a Attempt, p htn.Progress) *answer.Answer {
	result := &answer.Answer{Kind: kind, Interpretation: question + " " + f.formatPosition(a) + "?"}
	result.Next, result.RemainingSteps, result.EndProbability, result.RemainingStepCount = convertOptions(p.Next), convertPrerequisites(p.Remaining), new(words.RoundDigits(p.EndProbability, 4)), new(words.RoundDigits(p.RemainingSteps, 4))
	if a.Network.HasDurations() {
		result.RemainingSeconds = new(words.RoundDigits(p.RemainingSeconds, 4))
	}

	result.OrderViolations = phrase.Map(p.Violations, func(violation htn.Violation) string { return f.FormatViolationWithSupport(a.Network, violation) })
	if a.Run.StartRows != nil {
		result.Moment = f.GetMoment(int(a.Run.StartRows[len(a.Run.StartRows)-1]))
	}
	return result
}

func convertOptions(options []htn.NextStep) []answer.NextStep {
	return append([]answer.NextStep{}, phrase.Map(options, func(o htn.NextStep) answer.NextStep {
		return answer.NextStep{Step: o.Step, Probability: words.RoundDigits(o.Probability, 4), Seconds: o.MeanSeconds}
	})...)
}

func convertPrerequisites(prerequisites []htn.Prerequisite) [][]string {
	return append([][]string{}, phrase.Map(prerequisites, func(prerequisite htn.Prerequisite) []string { return prerequisite })...)
}

// describeNext reports the steps that are allowed after a.
func (f Formatter) describeNext(a Attempt, p htn.Progress) *answer.Answer {
	result := f.newProgressAnswer(answer.KindNext, "What comes next", a, p)
	b, position := &result.Blocks, words.Capitalize(f.formatPosition(a))
	switch {
	case p.Next == nil && p.Remaining == nil:
		b.Add(answer.RoleSentence, position+", the task is done.")
	case p.Next == nil:
		b.Add(answer.RoleSentence, position+", no step is allowed, and I have yet to "+words.FormatTruncatedList(f.formatPrerequisites(p.Remaining, f.formatStep), 4)+".")
	case len(p.Next) == 1 && p.EndProbability == 0:
		b.Add(answer.RoleSentence, position+", I "+f.formatStep(p.Next[0].Step)+".")
	default:
		b.Add(answer.RoleSentence, position+", I can:")
		for _, o := range p.Next {
			b.Add(answer.RoleListItem, f.formatStep(o.Step)+" ("+phrase.FormatProbability(o.Probability)+")")
		}
		if p.EndProbability > 0 {
			b.Add(answer.RoleListItem, "stop, as nothing more is needed ("+phrase.FormatProbability(p.EndProbability)+")")
		}
	}
	addRemainingWork(b, a, p)
	if p.Next != nil {
		o, when := p.Next[0], "first"
		if len(a.Run.Steps) > 0 {
			when = "straight after " + f.formatStepGerund(a.getLastStep())
		}
		if o.Frequency.Total > 0 {
			b.Add(answer.RoleEvidence, fmt.Sprintf("In the demonstrations I %s %s %s of %s.", f.formatStepPast(o.Step), when, words.FormatInt(o.Frequency.Count), words.FormatCount(o.Frequency.Total, "time")))
		}
	}
	return f.finishAttemptAnswer(result, a, true)
}

// describeRemaining reports the steps that are still required after a.
func (f Formatter) describeRemaining(a Attempt, p htn.Progress) *answer.Answer {
	result := f.newProgressAnswer(answer.KindRemaining, "What is left", a, p)
	b, position := &result.Blocks, words.Capitalize(f.formatPosition(a))
	switch remaining := f.formatPrerequisites(p.Remaining, f.formatStep); {
	case remaining == nil && p.Next == nil:
		b.Add(answer.RoleSentence, position+", nothing is left.")
	case remaining == nil:
		b.Add(answer.RoleSentence, position+", nothing more is needed, though I can still "+words.FormatList(phrase.Map(p.Next, func(o htn.NextStep) string { return f.formatStep(o.Step) }), "or")+".")
	case len(remaining) <= 3:
		b.Add(answer.RoleSentence, position+", I have yet to "+words.FormatList(remaining, "and")+".")
	default:
		b.Add(answer.RoleSentence, position+", I have yet to:")
		phrase.AddItems(b, remaining)
	}
	addRemainingWork(b, a, p)
	return f.finishAttemptAnswer(result, a, true)
}

func addRemainingWork(b *answer.Blocks, a Attempt, p htn.Progress) {
	if stepCount := int(math.Round(p.RemainingSteps)); stepCount != 0 {
		duration := phrase.Choose(a.Network.HasDurations(), ", and "+words.FormatRounded(p.RemainingSeconds, 2)+" s", "")
		b.Add(answer.RoleSentence, "That leaves about "+words.FormatCount(stepCount, "step")+duration+".")
	}
}

// describeSkipped reports the steps that a omitted, and its other violations.
func (f Formatter) describeSkipped(a Attempt) *answer.Answer {
	scope, done := f.formatRunScope(a), a.listDoneSteps()
	result := &answer.Answer{Kind: answer.KindSkipped, Interpretation: "Did you skip anything" + scope + "?"}
	result.OrderViolations = phrase.Map(a.Violations, func(v htn.Violation) string { return f.FormatViolationWithSupport(a.Network, v) })
	skipped := a.listSkipped()
	result.Skipped = convertPrerequisites(skipped)
	switch {
	case skipped != nil:
		formatSkipped := func(step string) string {
			return f.formatStep(step) + phrase.Choose(slices.Contains(done, step), " again", "")
		}
		result.Blocks.Add(answer.RoleSentence, "Yes: I did not "+words.FormatList(f.formatPrerequisites(skipped, formatSkipped), "or")+scope+".")
	case a.Violations != nil:
		result.Blocks.Add(answer.RoleSentence, "No, I left out no step that is needed"+scope+", but I did not keep to the usual way.")
	default:
		result.Blocks.Add(answer.RoleSentence, "No, I left out no step that is needed"+scope+", and took them in an order that is allowed.")
	}
	for i, violation := range f.Truncate(a.Violations, 5) {
		result.Blocks.Add(answer.RoleListItem, "at "+f.FormatTime(a.GetViolationRow(violation))+", I "+result.OrderViolations[i])
	}
	var optional []string
	for n := range a.Network.Root.All() {
		isRequiredOrDone := func(step string) bool {
			return a.Network.CountRunsWithStep(step).Count == a.Network.RunCount || slices.Contains(done, step)
		}
		if n.IsOptional && !a.isPartial && !slices.ContainsFunc(n.ListSteps(), isRequiredOrDone) {
			optional = append(optional, n.Name)
		}
	}
	if optional != nil {
		result.Blocks.Add(answer.RoleNote, "Optional, and not done: "+words.FormatTruncatedList(optional, 5)+".")
	}
	return f.finishAttemptAnswer(result, a, false)
}

// formatRunScope returns the suffix that names the run of a and, if a is partial, its last time.
func (f Formatter) formatRunScope(a Attempt) string {
	lastRow := int(a.Run.StartRows[len(a.Run.StartRows)-1])
	if a.isPartial {
		return " by " + f.FormatTimeAndRun(lastRow)
	}
	return f.FormatRunSuffix(f.GetRun(lastRow))
}

// describeSkippedNode reports whether a omitted one step or subtask.
func (f Formatter) describeSkippedNode(a Attempt, node *htn.Node) *answer.Answer {
	scope, nodeSteps, done := f.formatRunScope(a), node.ListSteps(), a.listDoneSteps()
	result := &answer.Answer{Kind: answer.KindSkipped, Interpretation: "Did you skip " + f.formatNodeGerund(node) + scope + "?"}
	isNodeStep := func(step string) bool { return slices.Contains(nodeSteps, step) }
	skipped := slices.DeleteFunc(a.listSkipped(), func(prerequisite htn.Prerequisite) bool { return !slices.ContainsFunc(prerequisite, isNodeStep) })
	result.Skipped = convertPrerequisites(skipped)
	switch index := slices.IndexFunc(done, isNodeStep); {
	case len(skipped) > 0:
		result.Blocks.Add(answer.RoleSentence, "Yes: I did not "+words.FormatList(f.formatPrerequisites(skipped, f.formatStep), "or")+scope+".")
	case index >= 0:
		result.Blocks.Add(answer.RoleSentence, "No: I "+f.formatStepPast(done[index])+" at "+f.FormatTimeAndRun(int(a.Run.StartRows[index]))+".")
	default:
		result.Blocks.Add(answer.RoleSentence, "I did not "+f.formatNode(node)+scope+", but it was not needed"+phrase.Choose(a.isPartial, " by then", "")+".")
	}
	return f.finishAttemptAnswer(result, a, false)
}

func (f Formatter) finishAttemptAnswer(result *answer.Answer, a Attempt, reportsViolation bool) *answer.Answer {
	if reportsViolation && result.OrderViolations != nil {
		result.Blocks.Add(answer.RoleSentence, "I have already left the usual way: I "+result.OrderViolations[0]+".")
	}
	result.Blocks.Add(answer.RoleEvidence, "Going by "+words.FormatCount(a.Network.RunCount, "demonstration")+".")
	if a.Run.StartRows == nil {
		f.AddTaskStepsCheck(&result.Blocks, a.Network.Task, nil)
	} else {
		f.AddTaskStepsCheck(&result.Blocks, "", nil, "--run", a.Run.ID)
	}
	f.AddLogsNote(&result.Blocks)
	return result
}

// drawProgress draws the network of a with a status mark on each step, and states what comes next.
func (f Formatter) drawProgress(a Attempt, p htn.Progress) answer.Blocks {
	done, markByStep := a.listDoneSteps(), map[string]string{}
	for _, step := range done {
		markByStep[step] = answer.MarkDone
	}
	for _, prerequisite := range a.listSkipped() {
		markByStep[prerequisite[0]] = cmp.Or(markByStep[prerequisite[0]], answer.MarkSkipped)
	}
	for _, o := range p.Next {
		if markByStep[o.Step] != answer.MarkSkipped {
			markByStep[o.Step] = answer.MarkNext
		}
	}
	if len(done) > 0 {
		markByStep[done[len(done)-1]] = answer.MarkCurrent
	}
	marks := map[*htn.Node]string{}
	for n := range a.Network.Root.All() {
		if n.Kind == htn.Step {
			marks[n] = cmp.Or(markByStep[n.Name], answer.MarkPending) + " "
		}
	}
	var b answer.Blocks
	f.addSubtree(&b, a.Network, a.Network.Root, "", "", nil, marks)
	b.Add(answer.RoleSentence, "")
	if !a.Network.IsProcedure() {
		b.Add(answer.RoleNote, "These runs do not go through one task in a set way, so this shows only how the actions tend to follow each other.")
	}
	return append(b, f.describeNext(a, p).Blocks...)
}
