package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/policy"
)

// describeWhen answers "when do you …?" or, if isAboutEnd, "when do you stop …ing?".
func (f formatter) describeWhen(rules *policy.ActionRules, isAboutEnd bool) *answer.Answer {
	verb, alternatives := f.FormatGroup(rules.Group), words.FormatList(rules.Actions, "or")
	a := &answer.Answer{Kind: answer.KindWhen, Action: rules.Name}
	a.Interpretation = "When do you " + verb + phrase.Choose(len(rules.Actions) > 1, " ("+alternatives+")?", "?")
	if gerund := english.InflectGerund(verb); isAboutEnd {
		a.Interpretation = "When do you stop " + gerund + "?"
		if rules.Kind == policy.KindRule || rules.Kind == policy.KindDefault {
			a.Blocks.Add(answer.RoleSentence, "I stop "+gerund+" once my rule for it no longer holds.")
		} else if rules.Kind != policy.KindMemory {
			a.Blocks.Add(answer.RoleSentence, "I found no rule for when I stop "+gerund+".")
		}
	}
	switch {
	case rules.Kind == policy.KindAlways && rules.MemberExplanations != nil:
		a.Blocks.Add(answer.RoleSentence, fmt.Sprintf("I %s at every step; what varies is how.", verb))
	case rules.MemberExplanations != nil:
		a.Blocks.Add(answer.RoleSentence, fmt.Sprintf("I %s in more than one way.", verb))
	case rules.Kind == policy.KindDefault:
		f.addDefaultAction(a, rules)
	default:
		f.addExplanation(a, rules.Explanation, rules.PrecedingChanges)
	}
	for _, e := range rules.MemberExplanations {
		part := &answer.Answer{}
		f.addExplanation(part, e, nil)
		a.Blocks, a.Rules = append(a.Blocks, part.Blocks...), append(a.Rules, part.Rules...)
	}
	f.addGaps(&a.Blocks, rules.Gaps, rules.Group, rules.IsAccurate() || len(rules.PrecedingChanges) > 0 && rules.PrecedingChanges[0].IsCommanded)
	if !rules.IsAccurate() && rules.CounterSignals != nil && rules.Kind != policy.KindAlways && rules.Kind != policy.KindNever {
		a.Blocks.Add(answer.RoleNote, "Not tried, as clocks, counters or ids: "+words.FormatTruncatedList(rules.CounterSignals, 4)+". A concept in debrief.yaml can use them.")
	}
	if len(rules.Actions) > 1 && rules.MemberExplanations == nil {
		a.Blocks.Add(answer.RoleNote, "Read as: "+alternatives+".")
	}
	f.AddActionNotes(&a.Blocks)
	return a
}

// addDefaultAction explains the action that is taken when no other action's rule holds.
func (f formatter) addDefaultAction(a *answer.Answer, rules *policy.ActionRules) {
	const maxLiteralCount = 8
	literalCount := 0
	for _, e := range rules.OtherExplanations {
		literalCount += e.CountLiterals()
	}
	f.addRule(&a.Blocks, rules.Explanation)
	switch {
	case rules.Rule != nil && f.All:
		f.AddConditional(&a.Blocks, "That is, I "+f.FormatGroup(rules.Group), rules.Rule.When, "")
	case rules.Rule != nil:
		a.Blocks.Add(answer.RoleNote, fmt.Sprintf("Spelt out, that is a rule of %s, which --all gives.", words.FormatCount(rules.Rule.When.Size(), "literal")))
	case literalCount <= maxLiteralCount || f.All:
		for _, e := range rules.OtherExplanations {
			f.addRule(&a.Blocks, e)
		}
	default:
		a.Blocks.Add(answer.RoleNote, "Each of those has a rule of its own, which --all gives.")
	}
	f.addEvidence(a, rules.Explanation)
}

// addExplanation adds the rule of e, the changes that preceded its occurrences, its evidence and its checks.
func (f formatter) addExplanation(a *answer.Answer, e *policy.Explanation, precedingChanges []policy.PrecedingChanges) {
	f.addRule(&a.Blocks, e)
	for _, p := range precedingChanges {
		if text := strings.Join(f.Truncate(f.listPrecedingChanges(p), 2), "; "); text != "" {
			a.Blocks.Add(answer.RoleListItem, fmt.Sprintf("just before %s: %s", f.FormatTimeAndRun(p.Step), text))
		}
	}
	f.addEvidence(a, e)
	if slices.ContainsFunc(precedingChanges, func(p policy.PrecedingChanges) bool { return len(p.Events) > 0 }) {
		f.AddCheck(&a.Blocks, "info", "", "--events")
	}
}

// addRule states when the action of e is taken, or why no rule was found.
func (f formatter) addRule(b *answer.Blocks, e *policy.Explanation) {
	verb := f.FormatGroup(e.Group)
	switch e.Kind {
	case policy.KindRule:
		f.AddConditional(b, "I "+phrase.FormatFrequency(e.Rule.CorrectCount, e.Rule.MatchedCount)+verb, e.Rule.When, "")
		remainder := "no simple rule explains the rest"
		if 2*e.Rule.UnknownCount > e.ActionStepCount-e.Rule.CorrectCount {
			remainder = "at most of the other steps, a value that it needs was missing"
		}
		if recall := float64(e.Rule.CorrectCount) / float64(max(1, e.ActionStepCount)); recall < 0.8 {
			b.Add(answer.RoleSentence, fmt.Sprintf("That accounts for only %s of the time that I %s; %s.", phrase.FormatPercent(e.Rule.CorrectCount, e.ActionStepCount), verb, remainder))
		}
	case policy.KindMemory:
		f.addMemoryRule(b, e)
	case policy.KindDefault:
		b.Add(answer.RoleSentence, fmt.Sprintf("I %s by default, when nothing calls for %s.", verb, f.formatGerunds(e.OtherActions)))
	case policy.KindSchedule:
		suffix := "; no signal explains it as well as the clock."
		if e.OffScheduleCount > 0 {
			suffix = ", by the model; these logs do not keep to that."
		}
		b.Add(answer.RoleSentence, fmt.Sprintf("I start %s %s into each run%s", english.InflectGerund(verb), f.FormatDuration(e.ScheduleSeconds), suffix))
	case policy.KindAlways:
		if e.ActionStepCount < e.StepCount {
			b.Add(answer.RoleSentence, fmt.Sprintf("The model has no rule for when I %s, as I did nothing else in the logs that it was learnt on.", verb))
		} else {
			b.Add(answer.RoleSentence, fmt.Sprintf("I %s at every step of these logs, so nothing shows when I would not.", verb))
		}
	case policy.KindNever:
		b.Add(answer.RoleSentence, fmt.Sprintf("I never %s in these logs.", english.InflectPast(verb)))
	case policy.KindInsufficientData:
		if e.OccurrenceCount < 10 {
			b.Add(answer.RoleSentence, fmt.Sprintf("I %s only %s, which is too few to tell a rule from chance.", english.InflectPast(verb), phrase.FormatTimes(e.OccurrenceCount)))
		} else {
			b.Add(answer.RoleSentence, fmt.Sprintf("I %s %s, and no simple rule fits those times better than chance would.", english.InflectPast(verb), phrase.FormatTimes(e.OccurrenceCount)))
		}
	default:
		b.Add(answer.RoleSentence, fmt.Sprintf("No simple rule in what I logged explains when I %s.", verb))
	}
}

// formatAdverb is [phrase.FormatFrequency] without "always".
func formatAdverb(count, total int) string {
	return strings.TrimPrefix(phrase.FormatFrequency(count, total), "always ")
}

func (f formatter) formatGerunds(labels []string) string {
	return words.FormatList(phrase.Map(labels, func(label string) string { return english.InflectGerund(f.FormatAction(label)) }), "or")
}

func (f formatter) addMemoryRule(b *answer.Blocks, e *policy.Explanation) {
	verb := f.FormatGroup(e.Group)
	stopCondition := f.formatStopCondition(e)
	if e.StartCount == 0 && e.Start == nil {
		b.Add(answer.RoleSentence, fmt.Sprintf("I %s only from the beginning of a run, and go on %s.", verb, stopCondition))
		return
	} else if e.Start == nil {
		b.Add(answer.RoleSentence, fmt.Sprintf("No simple rule says what makes me start %s; once I do, I go on %s.", english.InflectGerund(verb), stopCondition))
		return
	}
	prefix, adverb := "I ", formatAdverb(e.Start.OccurrenceCount, e.Start.EligibleCount)
	if len(e.ExcludedActions) > 0 && len(e.ExcludedActions) < len(e.SourceActions) {
		prefix = "Unless I am " + f.formatGerunds(e.ExcludedActions) + ", I "
	} else if e.SourceActions != nil {
		prefix = "While " + f.formatGerunds(e.SourceActions) + ", I "
	}
	switch {
	case e.DurationSeconds > 0:
		f.AddConditional(b, prefix+adverb+verb+" "+stopCondition, e.Start.When, "")
	case stopCondition != "":
		f.AddConditional(b, prefix+adverb+"start "+english.InflectGerund(verb), e.Start.When, ", and go on "+stopCondition)
	default:
		f.AddConditional(b, prefix+adverb+"start "+english.InflectGerund(verb), e.Start.When, "")
		b.Add(answer.RoleSentence, "No simple rule says what ends it.")
	}
}

// formatStopCondition returns "until …", "for …" or "".
func (f formatter) formatStopCondition(e *policy.Explanation) string {
	if e.Stop != nil {
		return "until " + f.FormatCondition(e.Stop.When)
	} else if e.DurationSeconds > 0 {
		return "for " + f.FormatDuration(e.DurationSeconds)
	}
	return ""
}

// describeWhatIf answers "what do you do when …?" for the steps at which the expression where holds.
func (f formatter) describeWhatIf(where string, result *policy.WhatIfResult) *answer.Answer {
	a := &answer.Answer{Kind: answer.KindWhatIf, Interpretation: "What do you do when " + where + "?", StepCountByAction: map[string]int{}}
	b := &a.Blocks
	var counts []string
	for _, r := range result.Frequencies {
		a.StepCountByAction[r.Action] = r.StepCount
		counts = append(counts, phrase.FormatLabel(r.Action)+" "+words.FormatInt(r.StepCount))
	}
	if result.StepCount == 0 {
		b.Add(answer.RoleSentence, "That situation was never logged, so I cannot say what I would do.")
	} else {
		f.addActionFrequencies(a, where, result)
		evidence := "That held at " + words.FormatCount(result.StepCount, "step")
		evidence += phrase.Choose(result.OccurrenceCount > 0, ", on "+words.FormatCount(result.OccurrenceCount, "occasion"), "")
		b.Add(answer.RoleEvidence, evidence+": "+words.FormatTruncatedList(counts, 8)+".")
	}
	f.AddStepsCheck(b, where)
	f.AddActionNotes(b)
	return a
}

func (f formatter) addActionFrequencies(a *answer.Answer, where string, result *policy.WhatIfResult) {
	const minFraction = 0.05
	b, top := &a.Blocks, result.Frequencies[0]
	operand := where
	if strings.Contains(where, "||") || strings.Contains(where, " or ") || strings.Contains(where, "?") {
		operand = "(" + where + ")"
	}
	var items []string
	for i, r := range result.Frequencies {
		if i > 0 && (float64(r.StepCount) < minFraction*float64(result.StepCount) || i >= phrase.MaxClauseCount) && !f.All {
			break
		}
		rule := answer.Rule{Action: r.Action, When: where, Matched: result.StepCount, Correct: r.StepCount, Total: r.TotalStepCount, Occasions: r.OccurrenceCount}
		item := fmt.Sprintf("%s of the time I %s", phrase.FormatPercent(r.StepCount, result.StepCount), f.FormatAction(r.Action))
		if r.Rule != nil {
			rule.When, rule.Matched, rule.Correct, rule.Occasions = operand+" && "+r.Rule.When.FormatOperand(), r.Rule.MatchedCount, r.Rule.CorrectCount, r.Rule.OccurrenceCount
			item += ": " + formatAdverb(r.Rule.CorrectCount, r.Rule.MatchedCount) + "when " + f.FormatCondition(r.Rule.When)
		}
		rule.Expr = phrase.ParseCondition(rule.When)
		a.Rules = append(a.Rules, rule)
		items = append(items, item)
	}
	var rareVerbs []string
	rareStepCount := 0
	for _, r := range result.Frequencies[len(items):] {
		rareVerbs, rareStepCount = append(rareVerbs, f.FormatAction(r.Action)), rareStepCount+r.StepCount
	}
	if len(rareVerbs) > phrase.MaxClauseCount {
		rareVerbs = append(rareVerbs[:phrase.MaxClauseCount-1], "do something else")
	}
	remainder := fmt.Sprintf("%s of the time I %s", phrase.FormatPercent(rareStepCount, result.StepCount), words.FormatList(rareVerbs, "or"))
	if len(items) == 1 {
		suffix := phrase.Choose(rareStepCount > 0, "; "+remainder, "")
		b.Add(answer.RoleSentence, fmt.Sprintf("Then I %s%s%s.", phrase.FormatFrequency(top.StepCount, result.StepCount), f.FormatAction(top.Action), suffix))
	} else {
		if rareStepCount > 0 {
			items = append(items, remainder)
		}
		b.Add(answer.RoleSentence, "It depends:")
		phrase.AddItems(b, items)
	}
	if next := result.Successor; next != nil {
		b.Add(answer.RoleSentence, fmt.Sprintf("After I %s there, I %s%s (%s).", f.FormatAction(top.Action), phrase.FormatFrequency(next.Count, next.TotalCount), f.FormatAction(next.Action), phrase.FormatOutOf(next.Count, next.TotalCount, "time")))
	}
}
