package tasks

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/htn"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/words"
)

// formatStep returns the verb phrase for step, which follows "I". It quotes a label that is not a verb.
func (f Formatter) formatStep(step string) string {
	verb := f.FormatAction(step)
	if strings.HasPrefix(verb, `choose "`) || isProse(step) && verb == english.FormatAction(step) {
		return `do "` + step + `"`
	}
	return verb
}

// isProse reports whether label is a long or punctuated instruction, which cannot be inflected as a verb.
func isProse(label string) bool {
	return strings.Contains(label, " ") && (len(strings.Fields(label)) > 5 || strings.ContainsAny(label, "-/.,;:"))
}

func (f Formatter) formatStepPast(step string) string { return english.InflectPast(f.formatStep(step)) }
func (f Formatter) formatStepGerund(step string) string {
	return english.InflectGerund(f.formatStep(step))
}

// formatPrerequisites returns a phrase for each prerequisite, and applies format to each of its alternative steps.
func (f Formatter) formatPrerequisites(prerequisites []htn.Prerequisite, format func(step string) string) []string {
	return phrase.Map(prerequisites, func(alternatives htn.Prerequisite) string {
		const maxListedCount = 3
		if len(alternatives) > maxListedCount+1 && !f.All {
			return strings.Join(phrase.Map(alternatives[:maxListedCount], format), " or ") + fmt.Sprintf(" or one of %d others", len(alternatives)-maxListedCount)
		}
		return strings.Join(phrase.Map(alternatives, format), " or ")
	})
}

// FormatOrderViolation returns the past-tense verb phrase for violation, which follows "I".
func (f Formatter) FormatOrderViolation(violation htn.Violation) string {
	pastVerb, missing := f.formatStepPast(violation.Step), words.FormatTruncatedList(f.formatPrerequisites(violation.Missing, f.formatStepGerund), 3)
	if violation.IsRepeat && violation.Kind != htn.ViolationRepeated {
		pastVerb += " again"
	}
	return cmp.Or(map[htn.ViolationKind]string{
		htn.ViolationSkipped:     pastVerb + " without " + missing,
		htn.ViolationEarly:       pastVerb + " before " + f.formatStepGerund(violation.OtherStep),
		htn.ViolationLate:        pastVerb + " after " + f.formatStepGerund(violation.OtherStep),
		htn.ViolationExclusive:   pastVerb + " as well as " + f.formatStepGerund(violation.OtherStep),
		htn.ViolationRepeated:    pastVerb + " a second time",
		htn.ViolationInterrupted: pastVerb + " in the middle of another subtask, before " + f.formatStepGerund(violation.OtherStep),
		htn.ViolationResumed:     "went back to " + f.formatStep(violation.Step) + " after moving on to " + f.formatStep(violation.OtherStep),
		htn.ViolationRestarted:   pastVerb + " without first " + missing,
		htn.ViolationUnfinished:  "ended without " + missing,
	}[violation.Kind], pastVerb)
}

// FormatViolationWithSupport is FormatOrderViolation, followed by the number of demonstrations that support the constraint.
func (f Formatter) FormatViolationWithSupport(network *htn.Network, violation htn.Violation) string {
	text := f.FormatOrderViolation(violation)
	demonstrations := words.FormatInt(violation.Support.Count) + " of " + words.FormatCount(violation.Support.Total, "demonstration")
	switch {
	case violation.Support.Count == 0:
		return text + "; " + phrase.Choose(network.RunCount == 1, "the one demonstration did not", "none of the "+words.FormatCount(network.RunCount, "demonstration")+" did so")
	case violation.OtherStep == "":
		return text + "; " + demonstrations + " " + f.formatStepPast(violation.Missing[0][0])
	}
	return text + "; " + demonstrations + " did the opposite"
}

func (f Formatter) convertViolation(runID string, network *htn.Network, violation htn.Violation) answer.RunConformance {
	result := answer.RunConformance{Run: runID, Task: network.Task, Reason: f.FormatViolationWithSupport(network, violation), Kind: string(violation.Kind), Step: violation.Step}
	if violation.Support.Count > 0 {
		result.Support = new(violation.Support)
	}
	return result
}

// describeConformity reports the first violation in each attempt. isTrainingSet means that the networks were learned from them.
func (f Formatter) describeConformity(attempts []Attempt, isTrainingSet bool) *answer.Conformance {
	const maxListedCount = 20
	result := &answer.Conformance{}
	var lines answer.Blocks
	var firstViolating *Attempt
	violatingCount := 0
	for _, a := range attempts {
		runResult, subject := answer.RunConformance{Run: a.Run.ID, Task: a.Corpus.Task}, words.Capitalize(phrase.FormatRunName(a.Run.ID))
		switch {
		case a.Network == nil:
			runResult.Kind, runResult.Reason = "unknown-task", fmt.Sprintf("is of the task %q, which has no network", a.Corpus.Task)
		case a.Violations == nil:
			runResult.IsConforming = true
		default:
			runResult = f.convertViolation(a.Run.ID, a.Network, a.Violations[0])
			if row := a.GetViolationRow(a.Violations[0]); row >= 0 {
				runResult.At, subject = &f.GetMoment(row).At, subject+", at "+f.FormatTime(row)+","
			}
		}
		result.Runs = append(result.Runs, runResult)
		if runResult.IsConforming {
			continue
		}
		violatingCount++
		if violatingCount <= maxListedCount || f.All {
			lines.Add(answer.RoleSentence, subject+" "+runResult.Reason+".")
		}
		for i := 1; f.All && i < len(a.Violations); i++ {
			lines.Add(answer.RoleListItem, "then it "+f.FormatViolationWithSupport(a.Network, a.Violations[i]))
		}
		firstViolating = cmp.Or(firstViolating, &a)
	}
	switch conformingCount := len(attempts) - violatingCount; {
	case len(attempts) == 1 && conformingCount == 1:
		result.Add(answer.RoleSentence, words.Capitalize(phrase.FormatRunName(attempts[0].Run.ID))+" keeps to the task network.")
	case conformingCount == 0 && len(attempts) > 1:
		result.Add(answer.RoleSentence, "None of the "+words.FormatCount(len(attempts), "run")+" keeps to the task network.")
	case len(attempts) > 1:
		result.Add(answer.RoleSentence, words.Capitalize(phrase.FormatOutOf(conformingCount, len(attempts), "run"))+phrase.Choose(conformingCount == 1, " keeps", " keep")+" to the task network.")
	}
	result.Blocks = append(result.Blocks, lines...)
	if violatingCount > maxListedCount && !f.All {
		result.Add(answer.RoleNote, fmt.Sprintf("There are %s more, which --all lists.", words.FormatInt(violatingCount-maxListedCount)))
	}
	if firstViolating != nil {
		f.AddTaskStepsCheck(&result.Blocks, "", nil, "--run", firstViolating.Run.ID)
	}
	if isTrainingSet {
		result.Add(answer.RoleNote, "The network was learnt from these same runs, so only a rare slip shows; -m takes one learnt from good runs.")
	}
	f.AddLogsNote(&result.Blocks)
	return result
}
