package rules

import (
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/policy"
	"github.com/debrief-workbench/debrief/runlog"
)

// addEvidence adds the counts, checks and rules of e.
func (f formatter) addEvidence(a *answer.Answer, e *policy.Explanation) {
	b, actionCondition := &a.Blocks, e.FormatExpression(f.ActionColumn)
	switch {
	case e.Rule != nil:
		a.Rules = append(a.Rules, *convertRule(e, e.Rule))
		b.Add(answer.RoleEvidence, fmt.Sprintf("True at %s where that held; it covers %s where I did so (%s).",
			phrase.FormatOutOf(e.Rule.CorrectCount, e.Rule.MatchedCount, "step"), phrase.FormatOutOf(e.Rule.CorrectCount, e.ActionStepCount, "step"), formatOccurrences(e)))
		f.AddStepsCheck(b, e.Rule.When.String())
	case e.Kind == policy.KindMemory:
		a.Memory = convertMemory(e)
		var counts []string
		if e.Start != nil {
			counts = append(counts, "the trigger held at "+phrase.FormatOutOf(e.Start.OccurrenceCount, e.StartCount, "start"))
		}
		if e.Stop != nil {
			counts = append(counts, "the stop condition held at "+phrase.FormatOutOf(e.Stop.OccurrenceCount, e.EndCount, "end"))
		} else if e.DurationSeconds > 0 {
			counts = append(counts, fmt.Sprintf("%s lasted that long, within %s", phrase.FormatOutOf(e.OnTimeCount, e.CompleteCount, "whole occasion"), f.FormatDuration(e.ToleranceSeconds)))
		}
		b.Add(answer.RoleEvidence, phrase.FormatSentence(strings.Join(counts, "; ")))
		if e.Start != nil && 10*e.Start.OccurrenceCount < 9*e.StartCount && e.GlitchCount > 0 {
			b.Add(answer.RoleEvidence, fmt.Sprintf("%s of the starts, and as many ends, were only the action flickering for a step or two.", words.FormatInt(e.GlitchCount)))
		}
		if e.Start != nil {
			f.AddStepsCheck(b, "starts("+actionCondition+")", "--select", e.Start.When.String())
		}
		if e.Stop != nil {
			f.AddStepsCheck(b, "ends("+actionCondition+")", "--select", e.Stop.When.String())
		} else if e.DurationSeconds > 0 {
			f.AddStepsCheck(b, "known(lasted("+actionCondition+"))", "--select", "lasted("+actionCondition+")")
		}
	case e.Kind == policy.KindSchedule:
		b.Add(answer.RoleEvidence, fmt.Sprintf("True of %s, in %s.", phrase.FormatOutOf(e.StartCount-e.OffScheduleCount, e.StartCount, "start"), words.FormatCount(e.RunCount, "run")))
		f.AddStepsCheck(b, "starts("+actionCondition+")")
	default:
		b.Add(answer.RoleEvidence, fmt.Sprintf("I did so at %s, on %s.", phrase.FormatOutOf(e.ActionStepCount, e.StepCount, "step"), formatOccurrences(e)))
		f.AddStepsCheck(b, actionCondition)
	}
	f.addCaveats(b, e)
}

func formatOccurrences(e *policy.Explanation) string {
	return words.FormatCount(e.OccurrenceCount, "occasion") + phrase.Choose(e.RunCount > 1, " in "+words.FormatCount(e.RunCount, "run"), "")
}

func convertRule(e *policy.Explanation, r *policy.Rule) *answer.Rule {
	if r == nil {
		return nil
	}
	source := r.When.String()
	return &answer.Rule{Action: e.Name, When: source, Expr: phrase.ParseCondition(source),
		Matched: r.MatchedCount, Correct: r.CorrectCount, Total: e.ActionStepCount, Occasions: r.OccurrenceCount, Literals: r.When.Size()}
}

func convertMemory(e *policy.Explanation) answer.Memory {
	return answer.Memory{Start: convertRule(e, e.Start), Stop: convertRule(e, e.Stop), DurationSeconds: e.DurationSeconds}
}

// addCaveats adds notes on what the logs leave undetermined: thresholds, the cause of a mode, and a possible timer.
func (f formatter) addCaveats(b *answer.Blocks, e *policy.Explanation) {
	for _, r := range []*policy.Rule{e.Rule, e.Start, e.Stop} {
		for i := 0; r != nil && i < len(r.When.ListLiterals()); i++ {
			if l := r.When.ListLiterals()[i]; l.ThresholdRange != [2]float64{} {
				name, unit := phrase.FormatTerm(l.Term)
				b.Add(answer.RoleNote, fmt.Sprintf("The logs fit any threshold for %s from %s to %s%s.", name, words.FormatRounded(l.ThresholdRange[0], 3), words.FormatRounded(l.ThresholdRange[1], 3), unit))
			}
		}
	}
	if e.Rule != nil && e.Rule.When.Literal != nil {
		t := e.Rule.When.Literal.Term
		if nameWords := words.SplitLower(t.Names[0]); t.Form == concepts.Categorical && slices.ContainsFunc(nameWords, func(word string) bool { return word == "state" || word == "mode" || word == "running" }) {
			b.Add(answer.RoleNote, "To ask what sets "+t.Names[0]+" in turn, add --action-column "+shellescape.Quote(t.Names[0])+".")
		}
	}
	if e.ScheduleSeconds > 0 && e.OffScheduleCount == 0 && e.Kind != policy.KindSchedule {
		b.Add(answer.RoleNote, fmt.Sprintf("Every start also came %s into its run, so a timer would explain it as well.", f.FormatDuration(e.ScheduleSeconds)))
	}
}

// listPrecedingChanges returns a clause for each event and signal change shortly before p.Step.
func (f formatter) listPrecedingChanges(p policy.PrecedingChanges) (phrases []string) {
	formatDelay := func(t int64) string {
		if delay := f.Steps.Source.Times[p.Step] - t; delay > 0 {
			return f.FormatDuration(float64(delay)/1e9) + " earlier"
		}
		return "at the same step"
	}
	for _, e := range p.Events {
		phrases = append(phrases, phrase.FormatEvent(e, formatDelay(e.Time)))
	}
	if p.IsCommanded && !f.All {
		return phrases[:1]
	}
	for _, c := range p.Changes {
		name, unit := english.FormatSignal(c.Signal.Name)
		text := fmt.Sprintf("%s changed from %s to %s, %s", name, c.Signal.Format(c.From), c.Signal.Format(c.To), formatDelay(c.Time))
		if c.Term.Form == concepts.Numeric {
			duration := f.FormatDuration(runlog.ToSeconds(f.Steps.Source.Times[p.Step] - c.FromTime))
			text = fmt.Sprintf("%s went from %s to %s%s over the last %s", name, words.FormatRounded(c.From, 4), words.FormatRounded(c.To, 4), unit, duration)
		}
		phrases = append(phrases, text)
	}
	return phrases
}

// addGaps reports missing data. If isExplained, it reports only stale intervals, and as a note.
func (f formatter) addGaps(b *answer.Blocks, gaps policy.Gaps, g policy.Group, isExplained bool) {
	const maxListedCount = 3
	var parts []string
	for _, interval := range f.Truncate(gaps.Stale, maxListedCount) {
		run, verb := &f.Steps.Log.Runs[interval.Run], phrase.Choose(interval.HasResumed, "paused at", "stopped at")
		part := fmt.Sprintf("%s %s %s%s", interval.Stream.Name, verb, phrase.FormatInstant(run, interval.LastRecordTime), f.FormatRunSuffix(run))
		if g.Actions != nil {
			part += fmt.Sprintf(", and I %s at %s without it", english.InflectPast(f.FormatGroup(g)), phrase.FormatOutOf(interval.ActionStepCount, interval.To-interval.From, "step"))
		}
		parts = append(parts, part)
	}
	addStreams := func(streams []*runlog.Stream, singular, plural string) {
		names := phrase.Map(streams, func(stream *runlog.Stream) string { return stream.Name })
		if len(names) > 0 && !isExplained {
			parts = append(parts, words.FormatTruncatedList(names, maxListedCount)+phrase.Choose(len(names) == 1, singular, plural))
		}
	}
	addStreams(gaps.Empty, " has no messages", " have no messages")
	addStreams(gaps.Undecoded, " could not be decoded", " could not be decoded")
	if parts == nil {
		return
	}
	if isExplained {
		b.Add(answer.RoleNote, "Not logged throughout: "+strings.Join(parts, "; ")+".")
		return
	}
	// The sentence goes above the evidence, with the other sentences, unless several actions have evidence.
	index := len(*b)
	for index > 0 && (*b)[index-1].Role > answer.RoleListItem && countRole(*b, answer.RoleEvidence) == 1 {
		index--
	}
	*b = slices.Insert(*b, index, answer.Block{Role: answer.RoleSentence, Text: "The cause may not be logged: " + strings.Join(parts, "; ") + "."})
}

func countRole(b answer.Blocks, role answer.Role) (count int) {
	for _, block := range b {
		if block.Role == role {
			count++
		}
	}
	return count
}
