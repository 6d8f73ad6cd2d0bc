package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/policy"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/load"
)

// Diff reports where the policy of the session's logs differs from that of oldPaths. Both are read with the session's
// settings. all removes the limit on the number of differences in the text.
func (h *Handler) Diff(ctx context.Context, oldPaths []string, all bool) (*answer.Diff, error) {
	if slices.Contains(oldPaths, load.StdinPath) && slices.Contains(h.session.LogPaths, load.StdinPath) {
		return nil, session.UsageError("only one of the versions can come from standard input")
	}
	for _, path := range slices.Concat(oldPaths, h.session.LogPaths) {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && policyFile.MatchesFile(path) {
			return nil, session.UsageError(fmt.Sprintf("%s is a saved policy, which has no steps to distinguish a policy change from a new situation; compare the logs, "+
				"or see how well its rules still fit with `debrief policy show -m %[1]s LOG...`", path))
		}
	}
	// Load into a temporary session if possible, so that Join can free the log.
	current := h.session
	if !h.session.IsLogLoaded() && !slices.Contains(h.session.LogPaths, load.StdinPath) {
		current = h.session.WithLogs(h.session.LogPaths)
	}
	oldLog, err := h.session.WithLogs(oldPaths).LoadLog(ctx)
	if err != nil {
		return nil, err
	}
	newLog, err := current.LoadLog(ctx)
	if err != nil {
		return nil, err
	}
	firstNewRun, oldUnread, newUnread := len(oldLog.Runs), session.FormatUnreadFiles(oldLog), session.FormatUnreadFiles(newLog)
	joined := load.Join(oldLog, newLog)
	for _, warning := range joined.Warnings {
		h.session.Warn(warning)
	}
	model, err := h.BuildModel(joined)
	if err != nil {
		return nil, err
	}
	steps := model.Scope.Steps
	firstNewStep := steps.Source.RunBounds[firstNewRun]
	for i, actions := range [][]float64{steps.Action.ReadAll()[:firstNewStep], steps.Action.ReadAll()[firstNewStep:]} {
		if !slices.ContainsFunc(actions, func(v float64) bool { return !runlog.IsMissing(v) }) {
			return nil, fmt.Errorf("%s has no values of %s, so there are no actions to compare; give logs of the same robot, or name a signal that both have with --action-column",
				strings.Join([][]string{oldPaths, h.session.LogPaths}[i], ", "), model.Spec.Signal)
		}
	}
	h.session.ReportStage("comparing versions")
	diff, err := model.CompareVersions(ctx, firstNewRun)
	if errors.Is(err, policy.ErrNoCommonSignals) {
		return nil, fmt.Errorf("%w; give logs of the same robot, or see their signals' names with `debrief info --signals`", err)
	} else if err != nil {
		return nil, err
	}
	f := newFormatter(h.session, model)
	f.All = all
	result := f.describeDiff(diff, [2]formatter{newFormatter(h.session.WithLogs(oldPaths), model), newFormatter(h.session.WithLogs(h.session.LogPaths), model)})
	result.Old.UnreadFiles, result.New.UnreadFiles = oldUnread, newUnread
	return result, nil
}

var versionNames = [2]string{"old", "new"}

// describeDiff reports where two versions differ. versions has the formatter that builds the checks on each version's logs.
func (f formatter) describeDiff(d *policy.Diff, versions [2]formatter) *answer.Diff {
	result := &answer.Diff{HasChanged: d.Changes != nil, UntestedActions: append([]string{}, d.UntestedActions...), DisjointSignals: append([]string{}, d.DisjointSignals...)}
	for i, v := range []*answer.Version{&result.Old, &result.New} {
		*v = answer.Version{RunCount: d.RunCounts[i], ActionCounts: convertActionCounts(policy.ActionCounts{Actions: d.Actions[i]}), ExclusiveSignals: d.ExclusiveSignals[i]}
	}
	b, unshared := &result.Blocks, f.describeUnsharedActions(d)
	switch n := len(d.Changes); {
	case n > 0:
		b.Add(answer.RoleSentence, fmt.Sprintf("I act differently in %s that both versions met.", words.FormatCount(n, "situation")))
	case len(d.Inconclusive) > 0 || unshared != nil:
		b.Add(answer.RoleSentence, "I found no clear change.")
	case len(d.UntestedActions) > 0 && len(d.UntestedActions)+1 >= len(listDiffActions(d)):
		b.Add(answer.RoleSentence, "I found no change, but these logs are too short to show one.")
	case d.ExclusiveSignals[0] != nil && d.ExclusiveSignals[1] != nil:
		b.Add(answer.RoleSentence, fmt.Sprintf("I could not compare the versions by %s, which only one has; if a signal was renamed, give it one name in both. By the other signals I found no change.",
			words.FormatTruncatedList(slices.Concat(d.ExclusiveSignals[:]...), 4)))
	default:
		b.Add(answer.RoleSentence, "I found no change: where both versions met the same situation in several runs, they acted alike.")
	}
	result.Changes = f.addDifferences(b, d.Changes, versions, f.describeChange)
	result.Confounded = f.addDifferences(b, d.Inconclusive, versions, func(difference policy.Difference) string {
		return f.describeUncertainChange(difference, d.DisjointSignals)
	})
	result.Unmatched = f.addDifferences(b, d.Unmatched, versions, f.describeUnmatched)
	if unshared != nil {
		*b = slices.Concat(*b, answer.Blocks{{}}, unshared)
	}
	b.Add(answer.RoleSentence, "")
	addActionFractions(result, d)
	addDiffNotes(b, d)
	for _, v := range versions {
		v.AddLogsNote(b)
	}
	if assumption := f.DescribeActionSource(); assumption != "" {
		b.Add(answer.RoleNote, assumption)
	}
	return result
}

func convertActionCounts(c policy.ActionCounts) answer.ActionCounts {
	result := answer.ActionCounts{OccurrenceCount: c.OccurrenceCount, StepCountByAction: map[string]int{}}
	for _, u := range c.Actions {
		result.StepCount, result.StepCountByAction[u.Action] = result.StepCount+u.StepCount, u.StepCount
	}
	return result
}

func (f formatter) addDifferences(b *answer.Blocks, differences []policy.Difference, versions [2]formatter, describe func(policy.Difference) string) []answer.Difference {
	const maxListedCount = 5
	result := []answer.Difference{}
	for i, d := range differences {
		converted := answer.Difference{Action: d.Action, When: d.Where.String(), Text: describe(d)}
		blocks, checks := answer.Blocks{{}, {Text: converted.Text}}, answer.Blocks{}
		for version, counts := range []*answer.ActionCounts{&converted.Old, &converted.New} {
			*counts = convertActionCounts(d.Counts[version])
			if counts.StepCount > 0 {
				blocks.Add(answer.RoleEvidence, words.Capitalize(versionNames[version])+": "+formatActionCounts(d.Counts[version]))
			}
			versions[version].AddStepsCheck(&checks, converted.When)
			counts.CheckCommand = checks[version].Text
		}
		result = append(result, converted)
		if i < maxListedCount || f.All {
			*b = slices.Concat(*b, blocks, checks)
		} else if i == maxListedCount {
			b.Add(answer.RoleNote, fmt.Sprintf("There are %d more like these, which --all tells.", len(differences)-i))
		}
	}
	return result
}

// formatActionCounts returns a sentence such as "40 steps on 12 occasions, wait 38, halt 2."
func formatActionCounts(c policy.ActionCounts) string {
	counts := phrase.Map(c.Actions, func(u policy.ActionStats) string {
		return phrase.FormatLabel(u.Action) + " " + words.FormatInt(u.StepCount)
	})
	if len(counts) == 1 {
		counts[0] = "all " + phrase.FormatLabel(c.Actions[0].Action)
	}
	return fmt.Sprintf("%s on %s, %s.", words.FormatCount(c.StepCount, "step"), words.FormatCount(c.OccurrenceCount, "occasion"), formatter{}.JoinTruncated(counts, 4, ", "))
}

// describeUnsharedActions reports the actions that only one version took, unless a difference already shows them.
func (f formatter) describeUnsharedActions(d *policy.Diff) (b answer.Blocks) {
	reported := slices.Concat(d.Changes, d.Inconclusive, d.Unmatched)
	for version, usages := range d.Actions {
		var verbs []string
		otherCounts := convertActionCounts(policy.ActionCounts{Actions: d.Actions[1-version]}).StepCountByAction
		for _, u := range usages {
			if otherCounts[u.Action] == 0 && !slices.Contains(d.UntestedActions, u.Action) && !slices.ContainsFunc(reported, func(t policy.Difference) bool { return t.InvolvesAction(version, u.Action) }) {
				verbs = append(verbs, f.FormatAction(u.Action))
			}
		}
		if verbs != nil {
			b.Add(answer.RoleSentence, fmt.Sprintf("Only in the %s logs do I %s, and they do not show whether the other version would have.", versionNames[version], words.FormatTruncatedList(verbs, 5)))
		}
	}
	return b
}

func listDiffActions(d *policy.Diff) (actions []string) {
	for _, u := range slices.Concat(d.Actions[1], d.Actions[0]) {
		if !slices.Contains(actions, u.Action) {
			actions = append(actions, u.Action)
		}
	}
	return actions
}

// addActionFractions adds a table of each action's fraction of the steps. These can differ without a change of policy.
func addActionFractions(result *answer.Diff, d *policy.Diff) {
	const maxRowCount = 12
	result.Add(answer.RoleSentence, fmt.Sprintf("Each action's share of %s in %s before, and of %s in %s now, which also depends on what I met:",
		words.FormatCount(result.Old.StepCount, "step"), words.FormatCount(result.Old.RunCount, "run"), words.FormatInt(result.New.StepCount), words.FormatInt(result.New.RunCount)))
	rows, actions := [][]string{{"action", "old", "new"}}, listDiffActions(d)
	for _, action := range actions[:min(maxRowCount, len(actions))] {
		rows = append(rows, []string{phrase.FormatLabel(action), phrase.FormatPercent(result.Old.StepCountByAction[action], result.Old.StepCount), phrase.FormatPercent(result.New.StepCountByAction[action], result.New.StepCount)})
	}
	result.Blocks = append(result.Blocks, answer.Block{Role: answer.RoleTable, Rows: rows})
	if len(actions) > maxRowCount {
		result.Add(answer.RoleNote, words.FormatCount(len(actions)-maxRowCount, "rarer action")+" not shown; the JSON has them.")
	}
}

func addDiffNotes(b *answer.Blocks, d *policy.Diff) {
	const maxListedCount = 5
	if d.UntestedActions != nil {
		b.Add(answer.RoleNote, "Too rare to compare: "+words.FormatTruncatedList(phrase.Map(d.UntestedActions, phrase.FormatLabel), maxListedCount)+". More runs would help.")
	}
	for version, signals := range d.ExclusiveSignals {
		if signals != nil {
			b.Add(answer.RoleNote, fmt.Sprintf("Only the %s logs have %s, which I left out.", versionNames[version], words.FormatTruncatedList(signals, maxListedCount)))
		}
	}
	if d.DisjointSignals != nil {
		b.Add(answer.RoleNote, "Different throughout: "+words.FormatTruncatedList(d.DisjointSignals, maxListedCount)+".")
	}
}

// formatConditionPrefix returns "when <d.When>, ", or "" if the condition always holds.
func (f formatter) formatConditionPrefix(d policy.Difference) string {
	if d.When.IsAlwaysTrue() {
		return ""
	}
	return "when " + f.FormatCondition(d.When) + ", "
}

// formatPhaseVerb returns the verb phrase for d.Action in d.Phase. In the ending phase, isTaken selects continuing or stopping.
func (f formatter) formatPhaseVerb(d policy.Difference, isTaken bool) string {
	verb := f.FormatAction(d.Action)
	switch d.Phase {
	case policy.PhaseStart:
		return "start " + english.InflectGerund(verb)
	case policy.PhaseEnd:
		return phrase.Choose(isTaken, "go on ", "stop ") + english.InflectGerund(verb)
	}
	return verb
}

func (f formatter) describeChange(d policy.Difference) string {
	before, now := d.Counts[0], d.Counts[1]
	if d.DurationSeconds[0] > 0 {
		return fmt.Sprintf("I now %s for %s; before, it was %s.", f.FormatAction(d.Action), f.FormatDuration(d.DurationSeconds[1]), f.FormatDuration(d.DurationSeconds[0]))
	}
	isMoreFrequent, higher, lower := now.ActionStepCount*before.StepCount > before.ActionStepCount*now.StepCount, now, before
	if !isMoreFrequent {
		higher, lower = before, now
	}
	replaced, overriding, overriddenStepCount := partitionAlternatives(d.Action, higher, lower)
	formatVerbs := func(actions []string, inflect func(string) string) string {
		if actions == nil {
			return inflect("do something else")
		}
		return words.FormatList(phrase.Map(actions, func(action string) string { return inflect(f.FormatAction(action)) }), "or")
	}
	keepTense := func(verb string) string { return verb }
	prefix := f.formatConditionPrefix(d)
	switch {
	case d.Phase == policy.PhaseEnd && isMoreFrequent:
		return phrase.FormatSentence(fmt.Sprintf("%sI now %s%s; before, I %sstopped", prefix, formatAdverb(now.ActionStepCount, now.StepCount), f.formatPhaseVerb(d, true), formatAdverb(before.StepCount-before.ActionStepCount, before.StepCount)))
	case d.Phase == policy.PhaseEnd:
		return phrase.FormatSentence(fmt.Sprintf("%sI now %s%s; before, I %swent on", prefix, formatAdverb(now.StepCount-now.ActionStepCount, now.StepCount), f.formatPhaseVerb(d, false), formatAdverb(before.ActionStepCount, before.StepCount)))
	case isMoreFrequent:
		verb := formatAdverb(now.ActionStepCount, now.StepCount-overriddenStepCount) + f.formatPhaseVerb(d, true)
		if overriding != nil {
			verb += " (unless I am " + formatVerbs(overriding, english.InflectGerund) + ")"
		}
		return phrase.FormatSentence(fmt.Sprintf("%sI now %s; before, I %s", prefix, verb, formatVerbs(replaced, english.InflectPast)))
	case 2*now.ActionStepCount < now.StepCount:
		adverb := phrase.Choose(20*now.ActionStepCount <= now.StepCount, "no longer", "now seldom")
		return phrase.FormatSentence(fmt.Sprintf("%sI %s %s; I %s instead", prefix, adverb, f.formatPhaseVerb(d, true), formatVerbs(replaced, keepTense)))
	}
	return phrase.FormatSentence(fmt.Sprintf("%sI now sometimes %s, where before I would %s", prefix, formatVerbs(replaced, keepTense), f.formatPhaseVerb(d, true)))
}

// partitionAlternatives classifies the other actions under a condition. higher is the version that takes action more
// often. In it, action replaces those in replaced. Those in overriding take precedence in both versions, at
// overriddenStepCount steps of higher, and are not part of the change.
func partitionAlternatives(action string, higher, lower policy.ActionCounts) (replaced, overriding []string, overriddenStepCount int) {
	const maxActionCount, minDropRatio, minFraction = 3, 10, 0.03
	higherCounts := convertActionCounts(higher).StepCountByAction
	fractionInHigher := func(u policy.ActionStats) float64 { return float64(higherCounts[u.Action]) / float64(higher.StepCount) }
	fractionInLower := func(u policy.ActionStats) float64 { return float64(u.StepCount) / float64(lower.StepCount) }
	byDrop := slices.SortedStableFunc(slices.Values(lower.Actions), func(a, b policy.ActionStats) int {
		return cmp.Compare(fractionInLower(b)-fractionInHigher(b), fractionInLower(a)-fractionInHigher(a))
	})
	for i, u := range byDrop {
		switch hasDropped := fractionInLower(u) > minDropRatio*fractionInHigher(u); {
		case u.Action == action:
		case i == 0, hasDropped && fractionInLower(u) >= 5*minFraction && len(replaced) < maxActionCount:
			replaced = append(replaced, u.Action)
		case !hasDropped && fractionInHigher(u) >= minFraction && len(overriding) < maxActionCount:
			overriding, overriddenStepCount = append(overriding, u.Action), overriddenStepCount+higherCounts[u.Action]
		}
	}
	return replaced, overriding, overriddenStepCount
}

func (f formatter) describeUncertainChange(d policy.Difference, confounders []string) string {
	if d.IsConfounded {
		return fmt.Sprintf("Perhaps: %s But %s also differed throughout, which may be the reason.", f.describeChange(d), words.FormatTruncatedList(confounders, 3))
	}
	before, now := d.Counts[0], d.Counts[1]
	return fmt.Sprintf("Perhaps: %s Nothing that I log decides it there, so the cause may be the situation.", phrase.FormatSentence(fmt.Sprintf("%sI now %s at %s of the steps; before, at %s",
		f.formatConditionPrefix(d), f.formatPhaseVerb(d, true), phrase.FormatPercent(now.ActionStepCount, now.StepCount), phrase.FormatPercent(before.ActionStepCount, before.StepCount))))
}

func (f formatter) describeUnmatched(d policy.Difference) string {
	version := slices.IndexFunc(d.Counts[:], func(c policy.ActionCounts) bool { return c.StepCount > 0 })
	counts := d.Counts[version]
	return fmt.Sprintf("Only in the %s logs, so not compared: when %s, I %s.", versionNames[version], f.FormatCondition(d.Where), f.FormatAction(counts.Actions[0].Action))
}
