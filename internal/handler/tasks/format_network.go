package tasks

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/htn"
	"github.com/debrief-workbench/debrief/htn/export"
	"github.com/debrief-workbench/debrief/internal/words"
)

// describeNetworks draws each network as a tree.
func (f Formatter) describeNetworks(networks []*htn.Network) *answer.Networks {
	result := &answer.Networks{}
	for i, network := range networks {
		if i > 0 {
			result.Add(answer.RoleSentence, "")
		}
		f.addSubtree(&result.Blocks, network, network.Root, "", "", nil, nil)
		result.Tasks = append(result.Tasks, f.convertNetwork(network))
		f.addProvenance(&result.Blocks, network, result.Tasks[i].NonconformingRuns)
	}
	if len(networks) == 1 {
		result.Network = &result.Tasks[0]
	}
	if assumption := f.DescribeActionSource(); assumption != "" {
		result.Add(answer.RoleNote, assumption)
	}
	return result
}

func (f Formatter) convertNetwork(network *htn.Network) answer.Network {
	result := answer.Network{Task: network.Task, DemonstrationCount: network.RunCount, Tree: convertNode(network.Root),
		Order: [][2]string{}, Support: []answer.Proportion{}, NonconformingRuns: []answer.RunConformance{}}
	for _, o := range network.ListOrderings() {
		result.Order, result.Support = append(result.Order, [2]string{o.Before, o.After}), append(result.Support, o.Support)
	}
	for _, goal := range network.Subgoals {
		result.Subgoals = append(result.Subgoals, goal.CompletedSteps)
	}
	for _, faulty := range network.FaultyRuns {
		result.NonconformingRuns = append(result.NonconformingRuns, f.convertViolation(faulty.Run, network, faulty.Violation))
	}
	return result
}

func convertNode(n *htn.Node) answer.Subtask {
	return answer.Subtask{Name: n.Name, Kind: string(n.Kind), RunCount: n.RunCount, IsOptional: n.IsOptional, IsRepeated: n.RepeatCount > 0, HasContiguousParts: n.HasAtomicParts, Order: n.Order,
		Preconditions: phrase.Map(n.Preconditions, htn.Fact.String), Effects: phrase.Map(n.Effects, htn.Fact.String), Parts: phrase.Map(n.Parts, convertNode)}
}

// addProvenance states the number of demonstrations, the subgoals, and the runs that were excluded as faulty.
func (f Formatter) addProvenance(b *answer.Blocks, network *htn.Network, faulty []answer.RunConformance) {
	const minReliableRunCount, maxListedCount = 5, 5
	text := "Learnt from " + words.FormatCount(network.RunCount, "demonstration")
	if network.RunCount == 1 {
		text += ", so every order in it is taken for a rule; if the log holds several, name their column with --run-column"
	} else if network.RunCount < minReliableRunCount {
		text += "; with so few, some of these orders may be chance"
	}
	b.Add(answer.RoleEvidence, text+".")
	for i, goal := range f.Truncate(network.Subgoals, maxListedCount) {
		b.Add(answer.RoleEvidence, fmt.Sprintf("Subgoal %d, which every one reached: %s done.", i+1, words.FormatTruncatedList(goal.CompletedSteps, 3)))
	}
	if len(faulty) > 0 {
		b.Add(answer.RoleSentence, "Not learnt from, as "+phrase.Choose(len(faulty) == 1, "it looks", "they look")+" faulty (--tolerance 0 keeps every run):")
	}
	for i, run := range faulty {
		if i == maxListedCount && !f.All {
			b.Add(answer.RoleListItem, fmt.Sprintf("and %d more, which `debrief htn show --all` lists", len(faulty)-i))
			break
		}
		b.Add(answer.RoleListItem, phrase.FormatRunName(run.Run)+" "+run.Reason)
	}
}

// addSubtree draws n and its descendants. prefix starts the line of n, and indent those below it. notes follow the
// title of n, and marks precede the titles of their nodes.
func (f Formatter) addSubtree(b *answer.Blocks, network *htn.Network, n *htn.Node, prefix, indent string, notes []string, marks map[*htn.Node]string) {
	title, outer := marks[n]+n.Name, n
	if n.Kind == htn.Loop {
		title += ": " + export.FormatOrderingKind(n) + ", " + words.FormatRounded(float64(n.Parts[0].RunCount)/float64(n.RunCount), 2) + " on average"
		if body := n.Parts[0]; body.Kind != htn.Step {
			title, n = title+", each "+export.FormatOrderingKind(body), body
		}
	} else if n.Kind != htn.Step {
		title += ": " + export.FormatOrderingKind(n)
	}
	if n.RepeatCount > 0 {
		notes = append(notes, "may repeat")
	}
	if notes != nil {
		title += "  (" + strings.Join(notes, "; ") + ")"
	}
	b.Add(answer.RoleTreeLine, prefix+title)
	if n.Kind != htn.Step || f.All {
		continuation := indent + phrase.Choose(n.Kind == htn.Step, "   ", "│  ")
		if outer.Preconditions != nil {
			b.Add(answer.RoleTreeLine, continuation+"needs: "+f.formatStateFacts(outer.Preconditions))
		}
		if outer.Effects != nil {
			b.Add(answer.RoleTreeLine, continuation+"after it: "+f.formatStateFacts(outer.Effects))
		}
	}
	for i, child := range n.Parts {
		connector, continuation := "├─ ", "│  "
		if i == len(n.Parts)-1 {
			connector, continuation = "└─ ", "   "
		}
		if n.Kind == htn.Sequence || n.Kind == htn.Partial {
			connector += strconv.Itoa(i+1) + ". "
		}
		f.addSubtree(b, network, child, indent+connector, indent+continuation, f.listChildNotes(network, n, i), marks)
	}
}

func (f Formatter) formatStateFacts(facts []htn.Fact) string {
	return f.JoinTruncated(phrase.Map(facts, func(fact htn.Fact) string { return f.FormatLiteral(fact.Literal) }), 4, "; ")
}

// listChildNotes returns the frequency and ordering constraints of child i of parent, with their counts.
func (f Formatter) listChildNotes(network *htn.Network, parent *htn.Node, i int) (notes []string) {
	child := parent.Parts[i]
	ratio := words.FormatInt(child.RunCount) + " of " + words.FormatInt(parent.RunCount)
	if parent.Kind == htn.Choice {
		notes = append(notes, ratio+", "+phrase.FormatPercent(child.RunCount, parent.RunCount))
	} else if child.IsOptional {
		notes = append(notes, "optional, done in "+ratio)
	}
	var predecessors []string
	for _, pair := range parent.ListOrderedPairs() {
		if pair[1] == i && (parent.Kind == htn.Partial || f.All) {
			support := network.CountPartSupport(parent.Parts[pair[0]], child)
			predecessors = append(predecessors, fmt.Sprintf("%d in %s of %s", pair[0]+1, words.FormatInt(support.Count), words.FormatInt(support.Total)))
		}
	}
	if predecessors != nil {
		notes = append(notes, "after "+strings.Join(predecessors, ", "))
	}
	if child.ResumesAfter != nil {
		notes = append(notes, "may come back after "+words.FormatList(phrase.Map(child.ResumesAfter, func(j int) string { return strconv.Itoa(j + 1) }), "or"))
	}
	return notes
}

// AddTaskStepsCheck adds the command that lists the occurrences of steps in task. An empty task or nil steps selects all.
func (f Formatter) AddTaskStepsCheck(b *answer.Blocks, task string, steps []string, flags ...string) {
	var conditions []string
	if f.taskColumn != nil && task != "" {
		if f.taskColumn.Kind.HasLabels() {
			task = expr.Quote(task)
		}
		conditions = append(conditions, expr.FormatName(f.taskColumn.Name)+" == "+task)
	}
	if steps != nil {
		conditions = append(conditions, expr.FormatName(f.ActionColumn)+" in ["+strings.Join(phrase.Map(slices.Compact(slices.Clone(steps)), expr.Quote), ", ")+"]")
	}
	f.AddStepsCheck(b, strings.Join(conditions, " && "), append(flags, "--select", expr.FormatName(f.ActionColumn))...)
}
