package phrase

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/words"
)

func (f Formatter) findAssumption(name string) (a project.Assumption) {
	if i := slices.IndexFunc(f.Session.Project.Assumptions, func(a project.Assumption) bool { return a.Name == name }); i >= 0 {
		a = f.Session.Project.Assumptions[i]
	}
	return a
}

// FormatAssumption returns the clause that states that the named assumption holds.
func (f Formatter) FormatAssumption(name string) string {
	if a := f.findAssumption(name); a.Phrase != "" {
		return a.Phrase
	} else if a.NegatedPhrase != "" {
		return english.NegateClause(a.NegatedPhrase)
	}
	return name + " holds"
}

// FormatViolation returns the clause that states that the named assumption is violated.
func (f Formatter) FormatViolation(name string) string {
	a := f.findAssumption(name)
	if a.Phrase == "" {
		return cmp.Or(a.NegatedPhrase, "the assumption "+name+" is broken")
	}
	return cmp.Or(a.NegatedPhrase, english.NegateClause(a.Phrase))
}

// FormatViolationSince returns a clause such as "my camera image had been noisy since 41 s".
func (f Formatter) FormatViolationSince(v aat.Violation) string {
	violationText := f.FormatViolation(v.Name)
	if v.StartStep == v.Step {
		return english.InflectPastClause(violationText)
	}
	quoteEnd := strings.LastIndexByte(violationText, '"') + 1
	for _, verb := range []string{" is not ", " are not ", " am not ", " is ", " are ", " am "} {
		if before, after, found := strings.Cut(violationText[quoteEnd:], verb); found {
			return fmt.Sprintf("%s had %sbeen %s since %s", violationText[:quoteEnd]+before, Choose(strings.Contains(verb, "not"), "not ", ""), after, f.FormatTime(v.StartStep))
		}
	}
	return english.InflectPastClause(violationText) + " from " + f.FormatTime(v.StartStep) + " on"
}

// AddViolations sets the time and the violations of a, and adds a sentence that lists them.
func (f Formatter) AddViolations(a *answer.Answer, step int, violations []aat.Violation) {
	a.Moment, a.Violations = f.GetMoment(step), []string{}
	for _, v := range violations {
		a.Violations, a.ViolationDetails = append(a.Violations, v.Name), append(a.ViolationDetails, f.ConvertViolation(v))
	}
	if len(violations) > 0 {
		a.Blocks.Add(answer.RoleSentence, FormatSentence(f.JoinTruncated(Map(violations, f.FormatViolationSince), 3, "; ")))
	}
}

func (f Formatter) ConvertViolation(v aat.Violation) answer.Violation {
	return answer.Violation{Name: v.Name, Since: f.GetMoment(v.StartStep).At}
}

// FormatRunName returns a name such as "run 4".
func FormatRunName(id string) string {
	return Choose(strings.HasPrefix(strings.ToLower(id), "run"), id, "run "+id)
}

func ConvertOutcome(o aat.Outcome) answer.Outcome {
	return answer.Outcome{Run: o.Run, Result: string(o.Result), Seconds: o.Seconds}
}

// FormatOutcome returns a sentence that states how a run ended.
func (f Formatter) FormatOutcome(o aat.Outcome) string {
	name, duration, task := words.Capitalize(FormatRunName(o.Run)), f.FormatDuration(o.Seconds), f.Session.Project.Task
	switch o.Result {
	case aat.Succeeded:
		return fmt.Sprintf("%s succeeded, in %s.", name, duration)
	case aat.Late:
		return fmt.Sprintf("%s failed: it took %s, and the limit is %s.", name, duration, f.FormatDuration(task.LimitSeconds))
	case aat.Overdue:
		return fmt.Sprintf("%s failed: it had not finished after %s, and the limit is %s.", name, duration, f.FormatDuration(task.LimitSeconds))
	case aat.Unfinished:
		return fmt.Sprintf("%s failed: its log ends after %s, and %s did not hold.", name, duration, task.Success)
	case aat.Failed:
		return fmt.Sprintf("%s failed, and ended after %s.", name, duration)
	case aat.Stopped:
		return fmt.Sprintf("%s was stopped after %s.", name, duration)
	}
	return fmt.Sprintf("%s lasted %s; nothing says whether it succeeded.", name, duration)
}

// FormatProbability formats p as a percentage. It rounds to 0% or 100% only if p is exactly 0 or 1.
func FormatProbability(p float64) string {
	if p > 0 && p < 1 {
		p = min(max(p, 0.01), 0.99)
	}
	return fmt.Sprintf("%.0f%%", 100*p)
}
