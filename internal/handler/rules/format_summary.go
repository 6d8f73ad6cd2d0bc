package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/policy"
)

// describeSummary lists the policy as ordered rules.
func (f formatter) describeSummary(summary *policy.Summary, actions []policy.ActionStats) *answer.PolicyListing {
	stepCount, correctCount := summary.CountSteps()
	last := len(summary.Rules) - 1
	listing := &answer.PolicyListing{Rules: []answer.OrderedRule{}, Default: summary.Rules[last].Action, StepCount: stepCount,
		Fidelity: float64(correctCount) / float64(max(1, stepCount)), LiteralCount: summary.CountLiterals(), Expression: summary.FormatExpression()}
	b := &listing.Blocks
	if last > 0 {
		b.Add(answer.RoleSentence, "I follow the first of these rules that holds:")
	}
	for i, line := range summary.Rules {
		clause := "I " + formatAdverb(line.DecidedCorrectCount, line.DecidedCount) + f.FormatAction(line.Action)
		counts := fmt.Sprintf(" (%s, %s right)", words.FormatCount(line.DecidedCount, "step"), phrase.FormatPercent(line.DecidedCorrectCount, line.DecidedCount))
		if line.DecidedCount == 0 { // possible when a saved policy is applied to other logs
			clause, counts = "I "+f.FormatAction(line.Action), " (not met in these logs)"
		}
		switch {
		case last == 0 && correctCount == stepCount:
			b.Add(answer.RoleSentence, clause+" at every step.")
		case last == 0:
			b.Add(answer.RoleSentence, fmt.Sprintf("Most often I %s (%s of the steps), and no rule on the present step alone does better.", f.FormatAction(line.Action), phrase.FormatPercent(correctCount, stepCount)))
		case i == last:
			b.Add(answer.RoleSentence, "Otherwise "+clause+counts+".")
		default:
			*b = append(*b, answer.Block{Role: answer.RoleOrderedItem, Label: fmt.Sprintf("%*d. ", len(strconv.Itoa(last))+1, i+1),
				Text: fmt.Sprintf("If %s, %s%s.", f.FormatCondition(line.When), clause, counts)})
			rule := convertRule(&policy.Explanation{Group: policy.NewSingletonGroup(line.Action), ActionStepCount: line.ActionStepCount}, &line.Rule)
			listing.Rules = append(listing.Rules, answer.OrderedRule{Rule: *rule, DecidedCount: line.DecidedCount, CorrectCount: line.DecidedCorrectCount})
		}
	}
	f.addRemainingActions(listing, summary.Notes)
	f.addFidelity(listing, summary)
	actionExpression := expr.FormatName(f.ActionColumn)
	if len(actions) > 0 && actions[0].Action == policy.Background {
		actionExpression = fmt.Sprintf(`(known(%s) ? %[1]s : "")`, actionExpression)
	}
	f.AddStepsCheck(b, fmt.Sprintf("%s != (%s)", actionExpression, listing.Expression))
	listing.CheckCommand = b.FindCheckCommand()
	f.AddActionNotes(b)
	return listing
}

func (f formatter) addRemainingActions(listing *answer.PolicyListing, explanations []*policy.Explanation) {
	for _, e := range explanations {
		if e.Kind == policy.KindInsufficientData || e.Kind == policy.KindNoRule {
			listing.UnexplainedActions = append(listing.UnexplainedActions, phrase.FormatLabel(e.Name))
			continue
		}
		if listing.Memory == nil {
			listing.Add(answer.RoleSentence, "Some actions depend on what came before:")
		}
		listing.Memory = append(listing.Memory, answer.ActionMemory{Action: e.Name, Rule: convertRule(e, e.Rule), Memory: convertMemory(e)})
		f.addRule(&listing.Blocks, e)
	}
	if listing.UnexplainedActions != nil {
		listing.Add(answer.RoleSentence, "I found no rule that is more than chance for "+words.FormatTruncatedList(listing.UnexplainedActions, 8)+".")
	}
}

func (f formatter) addFidelity(listing *answer.PolicyListing, summary *policy.Summary) {
	stepCount, correctCount := summary.CountSteps()
	prefix := phrase.Choose(listing.Memory != nil, "Without that memory, right", "Right")
	listing.Add(answer.RoleEvidence, fmt.Sprintf(prefix+" at %s (%s), with %s; the check lists any others.", phrase.FormatOutOf(correctCount, stepCount, "step"), phrase.FormatPercent(correctCount, stepCount), words.FormatCount(listing.LiteralCount, "literal")))
	heldOut := summary.HeldOut
	if heldOut.StepCount == 0 {
		return
	}
	listing.HeldOut = &answer.HeldOut{RunCount: heldOut.RunCount, StepCount: heldOut.StepCount, Fidelity: float64(heldOut.CorrectCount) / float64(heldOut.StepCount)}
	heldOutText := phrase.Choose(heldOut.RunCount > 0, words.FormatCount(heldOut.RunCount, "run"), "the last quarter of each run")
	listing.Add(answer.RoleEvidence, fmt.Sprintf("Held out: rules found without %s were right at %s of those %s.", heldOutText, phrase.FormatPercent(heldOut.CorrectCount, heldOut.StepCount), words.FormatCount(heldOut.StepCount, "step")))
}

// describePolicy answers "how do you decide what to do?".
func (f formatter) describePolicy(summary *policy.Summary, actions []policy.ActionStats) *answer.Answer {
	listing := f.describeSummary(summary, actions)
	rules := phrase.Map(listing.Rules, func(r answer.OrderedRule) answer.Rule { return r.Rule })
	return &answer.Answer{Kind: answer.KindPolicy, Interpretation: "How do you decide what to do?", Blocks: listing.Blocks, Rules: rules}
}

// describeAbilities answers "what can you do?".
func (f formatter) describeAbilities(actions []policy.ActionStats) *answer.Answer {
	const maxListedCount = 12
	a := &answer.Answer{Kind: answer.KindAbilities, Interpretation: "What can you do?", StepCountByAction: map[string]int{}}
	stepCount := 0
	for _, u := range actions {
		stepCount += u.StepCount
	}
	var verbs []string
	rows := [][]string{{"action", "steps", "share", "occasions"}}
	for _, u := range slices.SortedStableFunc(slices.Values(actions), func(a, b policy.ActionStats) int { return b.StepCount - a.StepCount }) {
		a.StepCountByAction[u.Action] = u.StepCount
		if u.Action != policy.Background {
			verbs = append(verbs, f.FormatAction(u.Action))
		}
		if f.All || len(rows) <= maxListedCount {
			rows = append(rows, []string{phrase.FormatLabel(u.Action), words.FormatInt(u.StepCount), phrase.FormatPercent(u.StepCount, stepCount), words.FormatInt(u.OccurrenceCount)})
		}
	}
	if verbs == nil {
		a.Blocks.Add(answer.RoleSentence, "These logs show no action at all.")
	} else {
		a.Blocks.Add(answer.RoleSentence, "In these logs I "+words.FormatTruncatedList(verbs, maxListedCount)+".")
		a.Blocks = append(a.Blocks, answer.Block{Role: answer.RoleTable, Rows: rows})
	}
	if omittedCount := len(actions) + 1 - len(rows); omittedCount > 0 {
		a.Blocks.Add(answer.RoleNote, words.FormatCount(omittedCount, "rarer action")+" not shown; --all lists them.")
	}
	f.AddStepsCheck(&a.Blocks, "", "--select", f.ActionColumn)
	f.AddActionNotes(&a.Blocks)
	return a
}

// formatGraph returns a Graphviz DOT graph with a node for each rule, and an edge for the transitions between two rules.
func (f formatter) formatGraph(summary *policy.Summary, transitionCounts [][]int) string {
	const maxLineWidth, minSolidFraction = 44, 0.01
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	var dot strings.Builder
	dot.WriteString("digraph policy {\n\tnode [shape=box, style=rounded];\n")
	for i, line := range summary.Rules {
		condition := "otherwise"
		if !line.When.IsAlwaysTrue() {
			condition = fmt.Sprintf("%d. if %s", i+1, f.FormatCondition(line.When))
		}
		text, column := "", 0
		for word := range strings.FieldsSeq(words.EscapeControlChars(condition)) {
			column += len(word) + 1
			if column > maxLineWidth {
				text, column = text+`\n`, len(word)
			}
			text += escape.Replace(word) + " "
		}
		fmt.Fprintf(&dot, "\trule%d [label=\"%s\\n%s\\n%s, %s right\"];\n", i+1, escape.Replace(words.EscapeControlChars(phrase.FormatLabel(line.Action))), text,
			words.FormatCount(line.DecidedCount, "step"), phrase.FormatPercent(line.DecidedCorrectCount, line.DecidedCount))
	}
	for from, row := range transitionCounts {
		exitCount := -row[from]
		for _, count := range row {
			exitCount += count
		}
		for to, count := range row {
			if count > 0 {
				style := phrase.Choose(to != from && float64(count) < minSolidFraction*float64(exitCount), ", style=dotted", "")
				fmt.Fprintf(&dot, "\trule%d -> rule%d [label=\"%s\"%s];\n", from+1, to+1, words.FormatInt(count), style)
			}
		}
	}
	return dot.String() + "}\n"
}

// describeConcepts lists the concepts of mdp with their frequencies, and the signals that are excluded as causes.
func (f formatter) describeConcepts(mdp *policy.MDP, excluded []concepts.Exclusion) *answer.Concepts {
	const maxListedCount = 6
	result := &answer.Concepts{Concepts: []answer.Concept{}, ExcludedSignals: []answer.ExcludedSignal{}}
	for _, u := range mdp.Actions {
		result.StepCount += u.StepCount
	}
	rows := [][]string{{"concept", "holds", "unknown", "said as", "when"}}
	for i, l := range mdp.Concepts {
		concept := answer.Concept{When: l.String(), Text: f.FormatLiteral(l)}
		concept.TrueCount, concept.UnknownCount = mdp.CountConceptSteps(i)
		name := "(discovered)"
		if l.Term.Form == concepts.Declared {
			name, concept.Name, concept.When = l.Term.Source, l.Term.Source, f.Settings.MapDefinitions()[l.Term.Source].String()
		}
		result.Concepts = append(result.Concepts, concept)
		rows = append(rows, []string{name, phrase.FormatPercent(concept.TrueCount, result.StepCount), phrase.FormatPercent(concept.UnknownCount, result.StepCount), concept.Text, concept.When})
	}
	if len(mdp.Concepts) == 0 {
		result.Add(answer.RoleSentence, "No concept is declared, and no condition that was found tells my actions apart.")
	} else {
		result.Add(answer.RoleSentence, fmt.Sprintf("%s over %s, in %s:", words.FormatCount(len(mdp.Concepts), "concept"), words.FormatCount(result.StepCount, "step"), words.FormatCount(len(mdp.States), "state")))
		result.Blocks = append(result.Blocks, answer.Block{Role: answer.RoleTable, Rows: rows})
	}
	var reasons []string
	namesByReason := map[string][]string{}
	for _, signal := range excluded {
		result.ExcludedSignals = append(result.ExcludedSignals, answer.ExcludedSignal(signal))
		if namesByReason[signal.Why] == nil {
			reasons = append(reasons, signal.Why)
		}
		namesByReason[signal.Why] = append(namesByReason[signal.Why], signal.Name)
	}
	for _, reason := range reasons {
		result.Add(answer.RoleNote, fmt.Sprintf("Set aside: %s; %s.", words.FormatTruncatedList(namesByReason[reason], maxListedCount), reason))
	}
	return result
}
