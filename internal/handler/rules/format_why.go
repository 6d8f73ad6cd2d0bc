package rules

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/concepts/dnf"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/policy"
	"github.com/debrief-workbench/debrief/runlog"
)

// describeWhy answers "why did you …?". If queried was not taken, it states that and explains the action that was.
func (f formatter) describeWhy(queried policy.Group, r *policy.WhyResult) *answer.Answer {
	a := f.newStepAnswer(answer.KindWhy, "Why did you "+f.FormatGroup(queried), queried, r.Step, r.TakenAction)
	if !queried.Has(r.TakenAction) {
		a.Blocks.Add(answer.RoleSentence, fmt.Sprintf("I did not %s then; I %s.", f.FormatGroup(queried), english.InflectPast(f.FormatAction(r.TakenAction))))
	}
	return f.finishWithReason(a, r)
}

// describeWhyNotTaken answers "why didn't you …?" about a step at which queried was in fact taken.
func (f formatter) describeWhyNotTaken(queried policy.Group, r *policy.WhyResult) *answer.Answer {
	a := f.newStepAnswer(answer.KindWhyNot, "Why didn't you "+f.FormatGroup(queried), queried, r.Step, r.TakenAction)
	a.Blocks.Add(answer.RoleSentence, fmt.Sprintf("I did %s then.", f.FormatGroup(queried)))
	return f.finishWithReason(a, r)
}

// describeNeverTaken answers "why did you …?" if queried does not occur in the run, or in any run if runID is empty.
func (f formatter) describeNeverTaken(queried policy.Group, runID string) *answer.Answer {
	verb := f.FormatGroup(queried)
	a := &answer.Answer{Kind: answer.KindWhy, Interpretation: "Why did you " + verb + "?", Action: queried.Name}
	if runID == "" {
		a.Blocks.Add(answer.RoleSentence, fmt.Sprintf("I never %s in these logs.", english.InflectPast(verb)))
		f.AddStepsCheck(&a.Blocks, queried.FormatExpression(f.ActionColumn))
	} else {
		a.Blocks.Add(answer.RoleSentence, fmt.Sprintf("I did not %s in run %s.", verb, runID))
		f.AddStepsCheck(&a.Blocks, queried.FormatExpression(f.ActionColumn), "--run", runID)
	}
	f.AddActionNotes(&a.Blocks)
	return a
}

func (f formatter) newStepAnswer(kind answer.Kind, question string, g policy.Group, step int, taken string) *answer.Answer {
	return &answer.Answer{Kind: kind, Interpretation: fmt.Sprintf("%s at %s?", question, f.FormatTimeAndRun(step)), Action: g.Name,
		Moment: f.GetMoment(step), TakenAction: &taken, Blockers: []answer.Blocker{}, Violations: []string{}}
}

func (f formatter) finishStepAnswer(a *answer.Answer, e *policy.Explanation, gaps policy.Gaps, isExplained, citesEvents bool) *answer.Answer {
	f.addRelatedViolations(a)
	f.addEvidence(a, e)
	if citesEvents {
		f.AddCheck(&a.Blocks, "info", "", "--events")
	}
	f.addGaps(&a.Blocks, gaps, policy.Group{}, isExplained)
	a.Blocks.Add(answer.RoleNote, "Read as: "+a.Interpretation)
	f.AddActionNotes(&a.Blocks)
	return a
}

func (f formatter) finishWithReason(a *answer.Answer, r *policy.WhyResult) *answer.Answer {
	f.addReason(&a.Blocks, r)
	e := *r.Explanation
	if r.BlockedActions != nil {
		e.Rule = nil // the answer does not state this rule, so it needs no evidence
	}
	return f.finishStepAnswer(a, &e, r.Gaps, r.PrecedingChanges.IsCommanded || r.BlockedActions != nil || r.IsAccurate() && r.UnmetLiterals == nil, len(r.PrecedingChanges.Events) > 0)
}

func (f formatter) addReason(b *answer.Blocks, r *policy.WhyResult) {
	const maxInlineFactCount = 4
	verb := f.FormatGroup(r.Group)
	pastVerb := english.InflectPast(verb)
	switch hasMemory := r.Kind == policy.KindMemory; {
	case r.BlockedActions != nil:
		b.Add(answer.RoleSentence, fmt.Sprintf("I %s because nothing else was called for:", pastVerb))
		for _, alternative := range r.BlockedActions {
			b.Add(answer.RoleListItem, fmt.Sprintf("I did not %s, as %s", f.FormatGroup(alternative.Group), f.formatFacts(alternative.Blockers, false)))
		}
	case r.SupportingLiterals != nil && hasMemory:
		text := fmt.Sprintf("I started %s at %s because %s", english.InflectGerund(verb), f.FormatTime(r.StartStep), f.formatFacts(r.SupportingLiterals, true))
		if stopCondition := f.formatStopCondition(r.Explanation); stopCondition != "" {
			text += ", and once started I go on " + stopCondition
		}
		b.Add(answer.RoleSentence, text+".")
	case len(r.SupportingLiterals) > maxInlineFactCount:
		b.Add(answer.RoleSentence, fmt.Sprintf("I %s because all of these held:", pastVerb))
		phrase.AddItems(b, f.listFactClauses(r.SupportingLiterals, true))
	case r.SupportingLiterals != nil:
		b.Add(answer.RoleSentence, fmt.Sprintf("I %s because %s.", pastVerb, f.formatFacts(r.SupportingLiterals, true)))
		if len(r.SupportingLiterals) < len(r.Rule.When.ListLiterals()) || !r.IsAccurate() {
			f.addRule(b, r.Explanation)
		}
	case r.Kind == policy.KindSchedule && !r.AtRunStart:
		f.addRule(b, r.Explanation)
	case r.AtRunStart && r.Kind != policy.KindRule:
		b.Add(answer.RoleSentence, fmt.Sprintf("I was already %s when the run began, so the log does not show what started it.", english.InflectGerund(verb)))
		f.addRule(b, r.Explanation)
	case r.UnmetLiterals != nil:
		b.Add(answer.RoleSentence, fmt.Sprintf("I %s, but my usual rule does not explain it: %s.", pastVerb, f.formatFacts(r.UnmetLiterals, false)))
		f.addRule(b, r.Explanation)
		f.addOccurrenceStart(b, r, true)
	default:
		f.addOccurrenceStart(b, r, false)
		f.addRule(b, r.Explanation)
	}
}

// addOccurrenceStart states when the occurrence started and what preceded it. With requiresChanges, it adds nothing if nothing did.
func (f formatter) addOccurrenceStart(b *answer.Blocks, r *policy.WhyResult, requiresChanges bool) {
	start := fmt.Sprintf("I started %s at %s", english.InflectGerund(f.FormatGroup(r.Group)), f.FormatTime(r.StartStep))
	changes := f.Truncate(f.listPrecedingChanges(r.PrecedingChanges), 3)
	switch {
	case len(changes) == 0 && !requiresChanges:
		b.Add(answer.RoleSentence, start+".")
	case len(changes) == 1:
		b.Add(answer.RoleSentence, start+"; "+changes[0]+".")
	case len(changes) > 1:
		b.Add(answer.RoleSentence, start+". Just before that:")
		phrase.AddItems(b, changes)
	}
}

// describeWhyNot answers "why didn't you …?". instead is the action that the question presupposes, if any.
func (f formatter) describeWhyNot(result *policy.WhyNotResult, instead policy.Group) *answer.Answer {
	verb, pastVerb := f.FormatGroup(result.Group), english.InflectPast(f.FormatAction(result.TakenAction))
	a := f.newStepAnswer(answer.KindWhyNot, "Why didn't you "+verb, result.Group, result.Step, result.TakenAction)
	b := &a.Blocks
	if instead.Actions != nil && !instead.Has(result.TakenAction) {
		b.Add(answer.RoleSentence, fmt.Sprintf("I did not %s then; I %s.", f.FormatGroup(instead), pastVerb))
	}
	for _, fact := range result.Blockers {
		a.Blockers = append(a.Blockers, answer.Blocker{Condition: fact.String(), Expr: phrase.ParseCondition(fact.String()), Actual: formatActualValue(fact)})
	}
	switch other := result.TakenReason; {
	case other == nil:
		b.Add(answer.RoleSentence, fmt.Sprintf("I %s instead, because %s.", pastVerb, f.formatFacts(result.Blockers, false)))
	case other.Kind == policy.KindMemory && other.StartStep < result.Step && f.formatStopCondition(other.Explanation) != "":
		b.Add(answer.RoleSentence, fmt.Sprintf("I was still %s: I started at %s, and once started I go on %s.", english.InflectGerund(f.FormatAction(result.TakenAction)), f.FormatTime(other.StartStep), f.formatStopCondition(other.Explanation)))
		return f.finishStepAnswer(a, other.Explanation, result.Gaps, true, false)
	case other.SupportingLiterals != nil && other.IsAccurate() && (!result.IsAccurate() || result.Kind == policy.KindDefault || other.Kind == policy.KindMemory):
		b.Add(answer.RoleSentence, fmt.Sprintf("I %s instead.", pastVerb))
		f.addReason(b, other)
		return f.finishStepAnswer(a, other.Explanation, result.Gaps, true, false)
	case result.Blockers == nil && (result.Rule != nil || result.Start != nil):
		b.Add(answer.RoleSentence, fmt.Sprintf("I %s, though my usual rule says to %s there; I found nothing that explains this exception.", pastVerb, verb))
	default:
		b.Add(answer.RoleSentence, fmt.Sprintf("I %s then, and I cannot say why I did not %s.", pastVerb, verb))
	}
	f.addRule(b, result.Explanation)
	if result.NearestStep >= 0 {
		b.Add(answer.RoleEvidence, fmt.Sprintf("The nearest step where I %s is at %s.", english.InflectPast(verb), f.FormatTime(result.NearestStep)))
	}
	return f.finishStepAnswer(a, result.Explanation, result.Gaps, result.IsAccurate() && result.Blockers != nil, false)
}

// formatActualValue formats fact.Actual with enough digits that rounding does not change its comparison with the threshold.
func formatActualValue(fact policy.Fact) string {
	if runlog.IsMissing(fact.ActualValue) {
		return ""
	} else if fact.IsBoolean() {
		return fmt.Sprint(fact.ActualValue != 0)
	}
	digits := max(3, int(math.Log10(math.Min(1e15, math.Abs(fact.ActualValue)+1)))+1)
	for digits < 17 && cmp.Compare(words.RoundDigits(fact.ActualValue, digits), fact.Value) != cmp.Compare(fact.ActualValue, fact.Value) {
		digits++
	}
	return cmp.Or(fact.ActualLabel, words.FormatRounded(fact.ActualValue, digits))
}

func (f formatter) formatFacts(facts []policy.Fact, areTrue bool) string {
	return phrase.JoinWithAnd(f.listFactClauses(facts, areTrue))
}

// listFactClauses returns one past-tense clause for each term in facts. areTrue is the truth value of their literals.
func (f formatter) listFactClauses(facts []policy.Fact, areTrue bool) (clauses []string) {
	indexByTerm := map[string]int{}
	for _, fact := range facts {
		l, value := fact.Literal, formatActualValue(fact)
		name, unit := phrase.FormatTerm(l.Term)
		if !areTrue && l.IsBoolean() {
			l = l.Negate()
		}
		i, isRepeated := indexByTerm[l.Term.Source]
		switch {
		case isRepeated && areTrue && l.Label == "":
			clauses[i] = strings.TrimSuffix(clauses[i], ")") + " and " + phrase.FormatPredicate(l, unit) + ")"
			continue
		case isRepeated:
			continue
		case value != "" && l.Term.IsLagged():
			if !areTrue && !l.IsBoolean() {
				l = l.Negate()
			}
			clauses = append(clauses, strings.NewReplacer("I have", "I had", "I am", "I was").Replace(f.FormatLiteral(l)))
		case value == "" && l.IsBoolean():
			clauses = append(clauses, "I did not know whether "+english.InflectPastClause(f.FormatLiteral(fact.Literal)))
		case value == "":
			clauses = append(clauses, name+" was not known")
		case l.IsBoolean():
			clauses = append(clauses, english.InflectPastClause(f.FormatLiteral(l)))
		case l.Op == dnf.Equal && areTrue, l.Op == dnf.NotEqual:
			clauses = append(clauses, name+" was "+value)
		case areTrue:
			clauses = append(clauses, fmt.Sprintf("%s was %s%s (%s)", name, value, unit, phrase.FormatPredicate(l, unit)))
		case l.Op == dnf.Equal:
			clauses = append(clauses, fmt.Sprintf("%s was %s, not %s", name, value, phrase.FormatPredicate(l, unit)))
		default:
			clauses = append(clauses, fmt.Sprintf("%s was %s%s (it must be %s)", name, value, unit, phrase.FormatPredicate(l, unit)))
		}
		indexByTerm[l.Term.Source] = len(clauses) - 1
	}
	return clauses
}

// addRelatedViolations inserts a sentence for each violation after the reason in a why or why-not answer, and its list items.
func (f formatter) addRelatedViolations(a *answer.Answer) {
	var sentences answer.Blocks
	for _, related := range f.relatedViolations {
		v, literal := f.ConvertViolation(related.Violation), related.cited.Literal
		v.Condition, v.Link = literal.String(), "affects"
		since := words.Capitalize(f.FormatViolationSince(related.Violation))
		if related.OccurrenceCount == 0 {
			sentences.Add(answer.RoleSentence, fmt.Sprintf("%s, and that affects whether %s.", since, f.FormatLiteral(literal)))
		} else {
			v.Link = "coincided"
			observed := phrase.Choose(related.cited.isTrue, literal, literal.Negate())
			sentences.Add(answer.RoleSentence, fmt.Sprintf("%s, which has coincided with this: %s at %s of such steps (%s), and at %s of the others.", since,
				english.InflectPastClause(f.FormatLiteral(observed)), phrase.FormatPercent(related.Violated.Count, related.Violated.Total), words.FormatCount(related.OccurrenceCount, "occasion"), phrase.FormatPercent(related.Satisfied.Count, related.Satisfied.Total)))
		}
		a.Violations, a.ViolationDetails = append(a.Violations, v.Name), append(a.ViolationDetails, v)
	}
	index := 1 + slices.IndexFunc(a.Blocks, func(related answer.Block) bool { return strings.Contains(related.Text, " because ") })
	for index < len(a.Blocks) && (index == 0 || a.Blocks[index].Role == answer.RoleListItem) {
		index++
	}
	a.Blocks = slices.Insert(a.Blocks, index, sentences...)
}
