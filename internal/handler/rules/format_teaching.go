package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/teach"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/words"
)

func (f formatter) describeTeaching(state teachingState) *answer.Teaching {
	const minSuspiciousLiteralCount = 5
	convertMark := func(step int, isExample bool) answer.LabeledStep {
		return answer.LabeledStep{Moment: *f.GetMoment(step), Step: step, IsPositive: isExample}
	}
	result := &answer.Teaching{Name: state.name, LabeledSteps: []answer.LabeledStep{}, PositiveCount: state.Count(teach.Positive), NegativeCount: state.Count(teach.Negative), UndecidedCount: state.Count(teach.Undecided), IsConverged: state.HasConverged()}
	for _, m := range state.marks {
		result.LabeledSteps = append(result.LabeledSteps, convertMark(m.Step, m.IsPositive))
	}
	b := &result.Blocks
	switch {
	case state.Conflict != nil:
		result.Conflict = []answer.LabeledStep{convertMark(state.Conflict.NegativeStep, false), convertMark(state.Conflict.PositiveStep, true)}
		for _, step := range state.Conflict.OtherPositiveSteps {
			result.Conflict = append(result.Conflict, convertMark(step, true))
		}
		f.addConflict(b, state)
		return result
	case state.candidates == nil:
		b.Add(answer.RoleSentence, "Show me a step that is an example of "+state.name+".")
		return result
	}
	result.Narrowest = state.BuildSpecificBoundary().String()
	if state.candidates[0].IsAlwaysTrue() {
		b.Add(answer.RoleSentence, "So far "+state.name+" could hold at every step; I need one that is not an example.")
		return result
	}
	result.When, result.MatchCount = state.candidates[0].String(), state.matchedCount
	result.Expr = phrase.ParseCondition(result.When)
	result.Alternatives = phrase.Map(state.candidates[1:], concepts.Condition.String)
	coverage := "It holds at " + phrase.FormatOutOf(state.matchedCount, len(state.Predictions), "step")
	if result.IsConverged {
		f.AddConditional(b, "I am sure: "+state.name+" holds", state.candidates[0], "")
		b.Add(answer.RoleEvidence, fmt.Sprintf("%s, and your %s leave no logged step in doubt.", coverage, words.FormatCount(len(state.marks), "answer")))
		if state.candidates[0].Size() >= minSuspiciousLiteralCount {
			b.Add(answer.RoleNote, `That is long. I try only tests joined by "and", so I am wrong if you mean an "or", or a signal that I was not given.`)
		}
	} else {
		f.AddConditional(b, "My best guess is that "+state.name+" holds", state.candidates[0], "")
		b.Add(answer.RoleEvidence, fmt.Sprintf("%s; %s still in doubt.", coverage, words.FormatInt(result.UndecidedCount)+phrase.Choose(result.UndecidedCount == 1, " is", " are")))
	}
	if result.Alternatives != nil {
		b.Add(answer.RoleNote, phrase.Choose(result.IsConverged, "The same on these logs: ", "Also possible: ")+strings.Join(result.Alternatives, "; "))
	}
	f.AddStepsCheck(b, result.When)
	f.AddLogsNote(b)
	return result
}

func (f formatter) addConflict(b *answer.Blocks, state teachingState) {
	c := state.Conflict
	b.Add(answer.RoleSentence, fmt.Sprintf("Two answers conflict: %s is an example of %s, and %s is not.", f.FormatTimeAndRun(c.PositiveStep), state.name, f.FormatTimeAndRun(c.NegativeStep)))
	if c.OtherPositiveSteps == nil {
		b.Add(answer.RoleEvidence, "Every test that the first passes, the second passes too.")
		b.Add(answer.RoleNote, "Take one of them back, or give me the signal that tells them apart.")
		return
	}
	others := phrase.Map(c.OtherPositiveSteps, f.FormatTimeAndRun)
	b.Add(answer.RoleEvidence, "Whatever holds at the first, and at "+words.FormatList(others, "and")+", holds at the second too.")
	b.Add(answer.RoleNote, `Take one of them back. If all are right, the concept needs another signal, or an "or": teach each case as a concept of its own.`)
}

// describeStep lists the values at step, and its classification. In a truncated list, the terms of the candidates come first.
func (f formatter) describeStep(state teachingState, step int) (b answer.Blocks) {
	const maxTermCount, columnCount = 24, 3
	b.Add(answer.RoleSentence, "At "+f.FormatTimeAndRun(step)+":")
	var testedNames []string
	for _, candidate := range state.candidates {
		for _, l := range candidate.ListLiterals() {
			testedNames = append(testedNames, l.Term.Names[0])
		}
	}
	terms := state.language.ListTerms()
	if len(terms) > maxTermCount {
		rankTerm := func(t *concepts.Term) int { return phrase.Choose(slices.Contains(testedNames, t.Names[0]), 0, 1) }
		slices.SortStableFunc(terms, func(a, b *concepts.Term) int { return rankTerm(a) - rankTerm(b) })
	}
	cells := phrase.Map(terms[:min(maxTermCount, len(terms))], func(term *concepts.Term) string {
		return term.Names[0] + " = " + cmp.Or(state.language.FormatValue(term, step), "unknown")
	})
	rows := slices.Collect(slices.Chunk(cells, columnCount))
	b = append(b, answer.Block{Role: answer.RoleTable, Rows: rows})
	if len(terms) > maxTermCount {
		b.Add(answer.RoleNote, "And "+words.FormatCount(len(terms)-maxTermCount, "more signal")+"; --signals narrows them down.")
	}
	switch state.Predictions[step] {
	case teach.Positive:
		b.Add(answer.RoleSentence, "That is an example of "+state.name+".")
	case teach.Negative:
		b.Add(answer.RoleSentence, "That is not an example of "+state.name+".")
	default:
		b.Add(answer.RoleSentence, "Is that an example of "+state.name+"?")
	}
	return b
}
