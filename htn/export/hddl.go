package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/debrief-workbench/debrief/htn"
)

// maxPermutedParts limits the blocks for which each permutation is written as a method.
const maxPermutedParts = 4

const hddlKeywords = `define domain problem and or not imply forall exists when either object number increase decrease assign
preference minimize maximize sortof typeof type task`

type hddlWriter struct {
	writer
	identifiers    identifierSet
	names          map[*htn.Node]string
	domain, goal   string
	tasks, methods writer
	facts          []htn.Fact // facts[i] has the name predicates[i]
	predicates     []string
}

func newHDDLWriter(net *htn.Network) *hddlWriter {
	h := &hddlWriter{identifiers: newIdentifierSet(hddlKeywords)}
	h.names = h.identifiers.allocateForNodes(net.Root)
	h.domain = h.identifiers.allocate(cmp.Or(net.Task, "learnt")+" domain", "task")
	h.goal = h.writeSubtree(net.Root)
	if net.Root.Kind == htn.Step {
		h.goal = h.writeTask(h.identifiers.allocate("do "+h.goal, ""), []string{h.goal})
	}
	for n := range net.Root.All() {
		for _, f := range slices.Concat(n.Preconditions, n.Effects) {
			if n.Kind == htn.Step && h.findPredicate(f) == "" {
				h.facts, h.predicates = append(h.facts, f), append(h.predicates, "("+h.identifiers.allocate(formatFact(f), "holds")+")")
			}
		}
	}
	return h
}

// formatFact replaces the operators of f with words. A negation is a separate predicate, as a missing value makes both false.
func formatFact(f htn.Fact) string {
	return strings.NewReplacer("!=", " is not ", "==", " is ", "<=", " at most ", ">=", " at least ", "<", " below ", ">", " above ", "!", "not ", "-", " minus ").Replace(f.String())
}

func (h *hddlWriter) findPredicate(f htn.Fact) string {
	if i := slices.IndexFunc(h.facts, f.IsSameCondition); i >= 0 {
		return h.predicates[i]
	}
	return ""
}

// writeSubtree writes the tasks and methods of n, and returns the task that its parent calls.
func (h *hddlWriter) writeSubtree(n *htn.Node) string {
	name := h.names[n]
	var parts []string
	for _, part := range n.Parts {
		parts = append(parts, h.writeSubtree(part))
	}
	h.noteResumption(n)
	if len(parts) > 1 && !slices.ContainsFunc(n.Parts, func(part *htn.Node) bool { return !part.IsOptional }) {
		h.addNote("some part of %q has to be done; here all may be left out", n.Name)
	}
	switch {
	case n.Kind == htn.Step && n.RepeatCount > 0:
		repeatTask := h.identifiers.allocate("repeat "+name, "")
		name = h.writeTask(repeatTask, []string{name}, []string{name, repeatTask})
	case n.Kind == htn.Step:
	case n.Kind == htn.Loop:
		h.writeTask(name, parts, []string{parts[0], name})
		if n.HasOptionalParts() {
			h.addNote("%q has rules on how its rounds may end; here it may stop after any", n.Name)
		}
	case n.Kind == htn.Sequence:
		h.writeTask(name, parts)
	case n.Kind == htn.Choice:
		h.writeTask(name, slices.Collect(slices.Chunk(parts, 1))...)
	case n.IsMutuallyExclusive() && len(parts) <= maxPermutedParts && canInterleave(n):
		h.writeTask(name, listLinearExtensions(n, parts)...)
	default:
		if n.IsMutuallyExclusive() && canInterleave(n) {
			h.addNote("the %d parts of %q are done one at a time; here their steps may mix", len(parts), n.Name)
		}
		h.writeTask(name)
		h.writeMethod(name, ":subtasks", parts, n.Order)
	}
	if n.IsOptional {
		return h.writeTask(h.identifiers.allocate("maybe "+name, ""), []string{name}, nil)
	}
	return name
}

// canInterleave reports whether any part of n can execute several steps.
func canInterleave(n *htn.Node) bool {
	return slices.ContainsFunc(n.Parts, func(part *htn.Node) bool { return part.Kind != htn.Step || part.RepeatCount > 0 })
}

// listLinearExtensions lists the permutations of parts that satisfy n.Order.
func listLinearExtensions(n *htn.Node, parts []string) (orders [][]string) {
	for _, positions := range combin.Permutations(len(parts), len(parts)) {
		if !slices.ContainsFunc(n.Order, func(pair [2]int) bool { return positions[pair[0]] > positions[pair[1]] }) {
			order := make([]string, len(parts))
			for part, position := range positions {
				order[position] = parts[part]
			}
			orders = append(orders, order)
		}
	}
	return orders
}

// writeTask writes task, with one method for each ordered list of subtasks in methods, and returns task.
func (h *hddlWriter) writeTask(task string, methods ...[]string) string {
	h.tasks.writeLine(1, "(:task %s :parameters ())", task)
	for _, subtasks := range methods {
		h.writeMethod(task, ":ordered-subtasks", subtasks, nil)
	}
	return task
}

func (h *hddlWriter) writeMethod(task, keyword string, subtasks []string, order [][2]int) {
	var calls, orderings []string
	for i, subtask := range subtasks {
		calls = append(calls, fmt.Sprintf("(t-%d (%s))", i+1, subtask))
	}
	body := keyword + " " + formatConjunction(calls)
	for _, pair := range order {
		orderings = append(orderings, fmt.Sprintf("(< t-%d t-%d)", pair[0]+1, pair[1]+1))
	}
	if orderings != nil {
		body += "\n    :ordering " + formatConjunction(orderings)
	}
	h.methods.writeLine(1, "(:method %s\n    :parameters ()\n    :task (%s)\n    %s)", h.identifiers.allocate("m "+task, ""), task, body)
}

func formatConjunction(items []string) string {
	if items == nil {
		return "()"
	}
	return "(and " + strings.Join(items, " ") + ")"
}

func (h *hddlWriter) writeAction(n *htn.Node) {
	var preconditions, effects []string
	for _, f := range n.Preconditions {
		if f.IsProvided {
			preconditions = append(preconditions, h.findPredicate(f))
		} else {
			h.addNote("%q needs %s, which no step always brings about; here it does not", n.Name, f)
		}
	}
	for _, f := range n.Effects {
		effects = append(effects, h.findPredicate(f))
	}
	for i, other := range h.facts {
		if slices.ContainsFunc(n.Effects, other.Contradicts) {
			effects = append(effects, "(not "+h.predicates[i]+")")
		}
	}
	if h.names[n] != n.Name {
		h.writeLine(1, "; %s", sanitizeText(n.Name))
	}
	h.writeLine(1, "(:action %s\n    :parameters ()\n    :precondition %s\n    :effect %s)", h.names[n], formatConjunction(preconditions), formatConjunction(effects))
}

// FormatHDDLDomain formats net as tasks, methods and actions without parameters.
func FormatHDDLDomain(net *htn.Network) Document {
	h := newHDDLWriter(net)
	h.writeLine(0, "(define (domain %s)\n  (:requirements :hierarchy)", h.domain)
	if h.predicates != nil {
		h.writeLine(1, "(:predicates %s)", strings.Join(h.predicates, " "))
	}
	h.WriteString(h.tasks.String() + h.methods.String())
	for n := range net.Root.All() {
		if n.Kind == htn.Step {
			h.writeAction(n)
		}
	}
	h.writeLine(0, ")")
	var header writer
	for _, note := range h.notes {
		header.writeLine(0, "; Note: %s.", note)
	}
	return Document{header.String() + h.String(), h.notes}
}

// FormatHDDLProblem formats the problem of executing the task once, starting from net.InitialFacts.
func FormatHDDLProblem(net *htn.Network) Document {
	h := newHDDLWriter(net)
	initial := ""
	for _, f := range net.InitialFacts {
		if p := h.findPredicate(f); p != "" {
			initial += " " + p
		}
	}
	h.writeLine(0, "(define (problem %s)\n  (:domain %s)", h.identifiers.allocate(h.goal+" once", ""), h.domain)
	h.writeLine(1, "(:htn\n    :parameters ()\n    :subtasks (and (t-1 (%s))))", h.goal)
	h.writeLine(1, "(:init%s)\n)", initial)
	return Document{Text: h.String()}
}
