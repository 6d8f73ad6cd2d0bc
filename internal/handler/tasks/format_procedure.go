package tasks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/htn"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/words"
)

// A queryNodes is the steps or subtasks that a question names. second is nil if it names one, and attempt is nil if it names no run.
type queryNodes struct {
	network       *htn.Network
	first, second *htn.Node
	attempt       *Attempt
}

// formatNode returns the verb phrase for a step or subtask, which follows "I".
func (f Formatter) formatNode(n *htn.Node) string {
	if n.Kind == htn.Step {
		return f.formatStep(n.Name)
	} else if n.Name == "task" {
		return "do the task"
	}
	nameWords := words.SplitLower(n.Name)
	if len(nameWords) > 1 && !strings.Contains(n.Name, ",") && !slices.Contains(nameWords, "and") && !slices.Contains(nameWords, "or") {
		if base, isVerb := english.LookupVerb(nameWords[0]); isVerb && base == nameWords[0] || slices.Contains([]string{"the", "a"}, nameWords[1]) {
			return strings.Join(nameWords, " ")
		}
	}
	return `do "` + n.Name + `"`
}

func (f Formatter) formatNodeGerund(n *htn.Node) string {
	return english.InflectGerund(f.formatNode(n))
}

func (f Formatter) finishNodeAnswer(result *answer.Answer, nodes queryNodes, steps []string) *answer.Answer {
	for _, n := range []*htn.Node{nodes.first, nodes.second} {
		if n == nil || n.Kind != htn.Step {
			continue
		}
		if label := nodes.network.GetLogLabel(n.Name); nodes.network.InstanceCounts[label] > 0 {
			result.Blocks.Add(answer.RoleNote, fmt.Sprintf(`I %s at %d points of the task; "#2" marks the second.`, f.formatStep(label), nodes.network.InstanceCounts[label]))
		}
	}
	if n := len(nodes.network.FaultyRuns); n > 0 {
		result.Blocks.Add(answer.RoleNote, "This leaves out "+words.FormatCount(n, "run")+" that looked faulty; `debrief htn show` says why.")
	}
	f.AddTaskStepsCheck(&result.Blocks, nodes.network.Task, phrase.Map(steps, nodes.network.GetLogLabel))
	f.AddLogsNote(&result.Blocks)
	return result
}

// describeHow lists the children of a task or subtask, or the predecessors, preconditions and effects of a step.
func (f Formatter) describeHow(nodes queryNodes) *answer.Answer {
	n, verb := nodes.first, f.formatNode(nodes.first)
	result := &answer.Answer{Kind: answer.KindHow, Interpretation: "How do you " + verb + "?"}
	b := &result.Blocks
	result.Tree = new(convertNode(n))
	if n.Kind != htn.Step {
		b.Add(answer.RoleSentence, "To "+verb+", "+f.summarizeChildren(n))
		f.addSubtree(b, nodes.network, n, "", "", nil, nil)
		b.Add(answer.RoleEvidence, "Learnt from "+words.FormatCount(nodes.network.RunCount, "demonstration")+".")
		return f.finishNodeAnswer(result, nodes, n.ListSteps())
	}
	b.Add(answer.RoleSentence, words.Capitalize(english.InflectGerund(verb))+" is a single step, and my logs do not show what is within it.")
	if before := nodes.network.FindNeighbors(n).Predecessors; before != nil {
		b.Add(answer.RoleSentence, "It comes after "+words.FormatTruncatedList(f.formatPredecessors(nodes.network, before), 4)+".")
	}
	if n.Preconditions != nil {
		b.Add(answer.RoleSentence, "Whenever I begin it, "+f.formatStateFacts(n.Preconditions)+".")
	}
	if n.Effects != nil {
		b.Add(answer.RoleSentence, "After it, "+f.formatStateFacts(n.Effects)+".")
	}
	b.Add(answer.RoleNote, `For all of the steps, ask "how do you do the task?".`)
	done := nodes.network.CountRunsWithStep(n.Name)
	b.Add(answer.RoleEvidence, "Done in "+phrase.FormatOutOf(done.Count, done.Total, "demonstration")+".")
	return f.finishNodeAnswer(result, nodes, n.ListSteps())
}

// summarizeChildren returns the clause that introduces the tree of n.
func (f Formatter) summarizeChildren(n *htn.Node) string {
	const maxListedCount = 5
	verbs := phrase.Map(n.Parts, func(child *htn.Node) string {
		return phrase.Choose(child.IsOptional, "sometimes ", "") + f.formatNode(child)
	})
	switch {
	case n.Kind == htn.Loop:
		return "I go through one round or more:"
	case len(verbs) > maxListedCount || n.Kind == htn.Partial:
		return fmt.Sprintf("I go through %d parts:", len(verbs))
	case n.Kind == htn.Sequence:
		return "I " + strings.Join(verbs, ", then ") + ":"
	case n.Kind == htn.Choice:
		return "I either " + words.FormatList(verbs, "or") + ":"
	}
	return "I " + words.FormatList(verbs, "and") + ", in any order:"
}

func (f Formatter) formatPredecessors(network *htn.Network, orderings []htn.Ordering) []string {
	return slices.Compact(phrase.Map(orderings, func(o htn.Ordering) string {
		return f.formatStepGerund(o.Before) + phrase.Choose(network.CountRunsWithStep(o.Before).Count < network.RunCount, " (if I do that)", "")
	}))
}

// describeSuccessors reports what followed a step or subtask in the demonstrations.
func (f Formatter) describeSuccessors(nodes queryNodes) *answer.Answer {
	gerund := f.formatNodeGerund(nodes.first)
	result := &answer.Answer{Kind: answer.KindNext, Interpretation: "What comes after " + gerund + "?"}
	successors, ended := nodes.network.ListSuccessors(nodes.first)
	result.Next = convertOptions(successors)
	items := phrase.Map(successors, func(o htn.NextStep) string {
		return f.formatStep(o.Step) + " (" + phrase.FormatOutOf(o.Frequency.Count, o.Frequency.Total, "time") + ")"
	})
	if ended.Count > 0 {
		items = append(items, "end the task ("+phrase.FormatOutOf(ended.Count, ended.Total, "time")+")")
	}
	if len(items) == 1 {
		result.Blocks.Add(answer.RoleSentence, "After "+gerund+", I "+items[0]+".")
	} else {
		result.Blocks.Add(answer.RoleSentence, "After "+gerund+", I do one of these:")
		phrase.AddItems(&result.Blocks, items)
	}
	if nodes.attempt != nil {
		result.Blocks.Add(answer.RoleNote, "This is about all of the demonstrations, and not one run.")
	}
	return f.finishNodeAnswer(result, nodes, nil)
}

// formatOrdering states that earlier precedes later. It calls earlier a prerequisite only if every demonstration has it.
func (f Formatter) formatOrdering(network *htn.Network, earlier, later *htn.Node, relation htn.Relation) string {
	prefix := phrase.Choose(relation.IsInLoop, "within a round, ", "")
	if slices.ContainsFunc(earlier.ListSteps(), func(step string) bool { return network.CountRunsWithStep(step).Count == network.RunCount }) && !earlier.IsOptional {
		return prefix + "I " + f.formatNode(later) + " only after " + f.formatNodeGerund(earlier)
	}
	return prefix + "if I " + f.formatNode(earlier) + " at all, it is before " + f.formatNodeGerund(later)
}

// describeWhyOrder reports whether nodes.first must precede nodes.second or, if that is nil, all other steps.
func (f Formatter) describeWhyOrder(nodes queryNodes) *answer.Answer {
	first := f.formatNode(nodes.first)
	result := &answer.Answer{Kind: answer.KindWhyOrder}
	if nodes.second == nil {
		result.Interpretation = "Why do you " + first + " first?"
		neighbors := nodes.network.FindNeighbors(nodes.first)
		others := slices.DeleteFunc(nodes.network.PredictProgress(nil).Next, func(o htn.NextStep) bool { return slices.Contains(nodes.first.ListSteps(), o.Step) })
		result.IsRequired = new(len(others) == 0)
		switch {
		case !neighbors.CanStartRun:
			result.Blocks.Add(answer.RoleSentence, "It is not my first step: it comes after "+words.FormatTruncatedList(f.formatPredecessors(nodes.network, neighbors.Predecessors), 4)+".")
		case *result.IsRequired:
			result.Blocks.Add(answer.RoleSentence, "Every other step comes after it; I have never begun in another way.")
		default:
			result.Blocks.Add(answer.RoleSentence, "Nothing that I have seen requires it: I can also begin by "+
				words.FormatList(phrase.Map(others, func(o htn.NextStep) string { return f.formatStepGerund(o.Step) }), "or")+".")
		}
		return f.finishFirstStepAnswer(result, nodes, neighbors)
	}
	second, relation := f.formatNode(nodes.second), nodes.network.Relate(nodes.first, nodes.second)
	result.Interpretation, result.IsRequired = "Why do you "+first+" before "+english.InflectGerund(second)+"?", &relation.IsOrdered
	switch {
	case relation.IsOrdered:
		result.Blocks.Add(answer.RoleSentence, "That is the order of the task: "+f.formatOrdering(nodes.network, nodes.first, nodes.second, relation)+".")
	case relation.IsReversed:
		result.Blocks.Add(answer.RoleSentence, "That is not the order of the task: "+f.formatOrdering(nodes.network, nodes.second, nodes.first, relation)+".")
	case relation.CommonAncestor.Kind == htn.Choice:
		result.Blocks.Add(answer.RoleSentence, "I "+first+" or "+second+", and not both.")
	default:
		result.Blocks.Add(answer.RoleSentence, "Nothing that I have seen requires it: I can "+first+" and "+second+" in either order.")
	}
	return f.finishOrderAnswer(result, nodes, relation)
}

// describeReorder reports whether nodes.first may precede nodes.second or, if that is nil, all other steps.
func (f Formatter) describeReorder(nodes queryNodes) *answer.Answer {
	first := f.formatNode(nodes.first)
	result := &answer.Answer{Kind: answer.KindReorder}
	if nodes.second == nil {
		neighbors := nodes.network.FindNeighbors(nodes.first)
		result.Interpretation, result.IsAllowed = "Could you "+first+" first?", &neighbors.CanStartRun
		if neighbors.CanStartRun {
			result.Blocks.Add(answer.RoleSentence, "Yes, I can begin by "+english.InflectGerund(first)+".")
			return f.finishFirstStepAnswer(result, nodes, neighbors)
		}
		result.Blocks.Add(answer.RoleSentence, "Not as my first step: it comes after "+words.FormatTruncatedList(f.formatPredecessors(nodes.network, neighbors.Predecessors), 4)+".")
		if neighbors.UnorderedSteps != nil {
			result.Blocks.Add(answer.RoleSentence, "But I can "+first+" before "+words.FormatTruncatedList(phrase.Map(neighbors.UnorderedSteps, f.formatStepGerund), 4)+".")
		}
		return f.finishFirstStepAnswer(result, nodes, neighbors)
	}
	second, relation := f.formatNodeGerund(nodes.second), nodes.network.Relate(nodes.first, nodes.second)
	result.Interpretation, result.IsAllowed = "Could you "+first+" before "+second+"?", new((!relation.IsReversed || relation.IsInLoop) && relation.CommonAncestor.Kind != htn.Choice)
	switch {
	case relation.IsOrdered:
		result.Blocks.Add(answer.RoleSentence, "Yes, and that is the only order that I know.")
	case relation.IsReversed && relation.IsInLoop:
		result.Blocks.Add(answer.RoleSentence, "Only if they are in different rounds: "+f.formatOrdering(nodes.network, nodes.second, nodes.first, relation)+".")
	case relation.IsReversed:
		result.Blocks.Add(answer.RoleSentence, "Not as I have learnt the task: "+f.formatOrdering(nodes.network, nodes.second, nodes.first, relation)+".")
	case relation.CommonAncestor.Kind == htn.Choice:
		result.Blocks.Add(answer.RoleSentence, "Not as I have learnt the task: I do one of them, and not both.")
	case relation.Support.Count == 0:
		result.Blocks.Add(answer.RoleSentence, "Probably, though I never have: the two seem to have no bearing on each other.")
	default:
		result.Blocks.Add(answer.RoleSentence, "Yes, I can "+first+" before or after "+second+".")
	}
	return f.finishOrderAnswer(result, nodes, relation)
}

func (f Formatter) finishFirstStepAnswer(result *answer.Answer, nodes queryNodes, neighbors htn.NeighborSteps) *answer.Answer {
	result.Support = new(neighbors.StartFrequency)
	result.Blocks.Add(answer.RoleEvidence, "I began with it in "+phrase.FormatNoneOrOutOf(neighbors.StartFrequency, "demonstration")+".")
	return f.finishNodeAnswer(result, nodes, nil)
}

func (f Formatter) finishOrderAnswer(result *answer.Answer, nodes queryNodes, relation htn.Relation) *answer.Answer {
	earlier, later, support := nodes.first, nodes.second, relation.Support
	result.Support = new(support)
	before, after := relation.First, relation.Second
	if relation.IsReversed {
		earlier, later, before, after, support.Count = later, earlier, after, before, support.Total-support.Count
	}
	if relation.EnablingFacts != nil {
		result.Blocks.Add(answer.RoleSentence, fmt.Sprintf("After %s, %s; that held whenever I began to %s.", f.formatNodeGerund(earlier), f.formatStateFacts(relation.EnablingFacts), f.formatNode(later)))
	}
	if support.Total == 0 {
		result.Blocks.Add(answer.RoleEvidence, "None of the "+words.FormatCount(nodes.network.RunCount, "demonstration")+" did both.")
	} else {
		result.Blocks.Add(answer.RoleEvidence, fmt.Sprintf("I %s before %s in %s that did both.", f.formatStepPast(before), f.formatStepGerund(after), phrase.FormatNoneOrOutOf(support, "demonstration")))
	}
	if nodes.attempt != nil {
		done, run := nodes.network.NumberInstances(nodes.attempt.Corpus.DecodeSteps(nodes.attempt.Run)), phrase.FormatRunName(nodes.attempt.Run.ID)
		if i, j := slices.Index(done, relation.First), slices.Index(done, relation.Second); i < 0 || j < 0 {
			result.Blocks.Add(answer.RoleSentence, "In "+run+" I did not do both.")
		} else {
			result.Blocks.Add(answer.RoleSentence, "In "+run+" I "+f.formatStepPast(done[min(i, j)])+" before "+f.formatStepGerund(done[max(i, j)])+".")
		}
	}
	return f.finishNodeAnswer(result, nodes, []string{relation.First, relation.Second})
}
