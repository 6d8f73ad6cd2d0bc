package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/aat/baseline"
	"github.com/debrief-workbench/debrief/aat/diagnosis"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/handler/tasks"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/words"
)

// describeDiagnoses describes up to maxDetailedCount runs in full, and more as an overview of their first findings.
func (f formatter) describeDiagnoses(diagnoses []diagnosis.Diagnosis) *answer.Diagnoses {
	const maxDetailedCount = 3
	described := &answer.Diagnoses{Runs: []answer.Diagnosis{}}
	if len(diagnoses) == 0 {
		described.Add(answer.RoleSentence, f.formatNoFailures())
		described.Add(answer.RoleNote, "To examine one all the same, name it with --run.")
	} else if len(diagnoses) > maxDetailedCount {
		f.addOverview(&described.Blocks, diagnoses)
	}
	for _, d := range diagnoses {
		result, blocks := f.describeDiagnosis(d)
		described.Runs = append(described.Runs, result)
		if len(diagnoses) <= maxDetailedCount || f.All {
			if described.Blocks != nil {
				described.Add(answer.RoleSentence, "")
			}
			described.Blocks = append(described.Blocks, blocks...)
		}
	}
	f.AddLogsNote(&described.Blocks)
	return described
}

func (f formatter) countOutcomes(result aat.Result) int {
	return len(slices.DeleteFunc(slices.Clone(f.outcomes), func(o aat.Outcome) bool { return o.Result != result }))
}

func (f formatter) formatNoFailures() string {
	return fmt.Sprintf("No run failed: %s succeeded.", phrase.FormatOutOf(f.countOutcomes(aat.Succeeded), len(f.outcomes), "run"))
}

// A causeGroup is the runs that have the same first finding.
type causeGroup struct {
	text      string
	diagnoses []diagnosis.Diagnosis
}

// describeFirstFinding returns the first finding of d without numbers, and its onset. text is empty if no finding is significant.
func (f formatter) describeFirstFinding(d diagnosis.Diagnosis) (text string, onset int64) {
	if f.startsWithOrderViolation(d) {
		a := f.violatingAttempts[d.Run][0]
		return "I " + tasks.Formatter{Formatter: f.Formatter}.FormatOrderViolation(a.Violations[0]), f.Steps.Source.Times[a.GetViolationRow(a.Violations[0])]
	} else if d.Findings == nil || d.Findings[0].IsBelowThreshold {
		return "", 0
	}
	return f.formatCause(d.Findings[0]), d.Findings[0].Onset
}

// formatCause describes finding without numbers, so that runs can be grouped by the text.
func (f formatter) formatCause(finding diagnosis.Finding) string {
	anomaly := finding.Anomalies[0]
	name, _ := english.FormatSignal(anomaly.Subject)
	if finding.FindImpact() != nil {
		return "there was an impact"
	}
	switch anomaly.Kind {
	case baseline.Violation:
		return english.InflectPastClause(f.FormatViolation(anomaly.Subject))
	case baseline.State:
		return name + " was " + cmp.Or(anomaly.Label, "unknown")
	case baseline.LevelShift, baseline.Offset, baseline.Spike:
		return name + phrase.Choose(anomaly.IsAboveRange, " was high", " was low")
	}
	return name + " " + map[baseline.Kind]string{baseline.TrackingError: "left its command", baseline.Relation: "did not fit the other signals", baseline.Noise: "was unsteady",
		baseline.Trend: "changed at an unusual rate", baseline.Stuck: "stuck", baseline.Missing: "had no value", baseline.Gap: "went silent", baseline.Rate: "slowed"}[anomaly.Kind]
}

// groupByCause groups diagnoses by their first finding, the largest group first. unexplained is those with no such finding.
func (f formatter) groupByCause(diagnoses []diagnosis.Diagnosis) (causes []causeGroup, unexplained []diagnosis.Diagnosis) {
	for _, d := range diagnoses {
		text, _ := f.describeFirstFinding(d)
		if text == "" {
			unexplained = append(unexplained, d)
			continue
		}
		i := slices.IndexFunc(causes, func(other causeGroup) bool { return other.text == text })
		if i < 0 {
			i, causes = len(causes), append(causes, causeGroup{text: text})
		}
		causes[i].diagnoses = append(causes[i].diagnoses, d)
	}
	slices.SortStableFunc(causes, func(a, b causeGroup) int { return len(b.diagnoses) - len(a.diagnoses) })
	return causes, unexplained
}

func (f formatter) addOverview(b *answer.Blocks, diagnoses []diagnosis.Diagnosis) {
	const maxCauseCount, maxRunCount = 10, 4
	causes, unexplained := f.groupByCause(diagnoses)
	headline := fmt.Sprintf("I found something unusual in %s.", phrase.FormatNoneOrOutOf(numeric.Proportion{Count: len(diagnoses) - len(unexplained), Total: len(diagnoses)}, "run"))
	if !slices.ContainsFunc(diagnoses, func(d diagnosis.Diagnosis) bool { return !d.Outcome.Result.IsFailure() }) {
		headline = phrase.FormatSentence(phrase.FormatOutOf(len(diagnoses), len(f.outcomes), "run") + " failed")
	} else if causes == nil {
		headline = fmt.Sprintf("I found nothing unusual in any of the %s.", words.FormatCount(len(diagnoses), "run"))
	}
	b.Add(answer.RoleSentence, headline+phrase.Choose(causes != nil, " What came first:", ""))
	formatRuns := func(runs []diagnosis.Diagnosis, includesOnset bool) string {
		ids := phrase.Map(runs, func(d diagnosis.Diagnosis) string {
			_, onset := f.describeFirstFinding(d)
			return d.Outcome.Run + phrase.Choose(includesOnset, " at "+phrase.FormatInstant(&f.Steps.Log.Runs[d.Run], onset), "")
		})
		return words.FormatCount(len(runs), "run") + " (" + f.JoinTruncated(ids, maxRunCount, ", ") + ")"
	}
	for i, cause := range causes {
		if i == maxCauseCount && !f.All {
			b.Add(answer.RoleListItem, words.FormatCount(len(causes)-maxCauseCount, "rarer thing")+", which --all tells")
			break
		}
		b.Add(answer.RoleListItem, cause.text+", in "+formatRuns(cause.diagnoses, true))
	}
	example := diagnoses[0]
	if causes != nil {
		example = causes[0].diagnoses[0]
	}
	if unexplained != nil && (causes != nil || unexplained[0].Outcome.Result.IsFailure()) {
		b.Add(answer.RoleSentence, "Nothing was clearly unusual in "+formatRuns(unexplained, false)+".")
	}
	b.Add(answer.RoleNote, f.describeBasis(example))
	if causes != nil {
		f.AddCheck(b, "diagnose", "", "--run", example.Outcome.Run)
	}
}

// describeFailure answers "why did you fail?". diagnoses has one element, or none if no run failed.
func (f formatter) describeFailure(diagnoses []diagnosis.Diagnosis) *answer.Answer {
	described := f.describeDiagnoses(diagnoses)
	a := &answer.Answer{Kind: answer.KindFailure, Interpretation: "Why did you fail?", Blocks: described.Blocks, Diagnoses: described.Runs}
	if len(diagnoses) > 0 {
		a.Interpretation = "Why did " + phrase.FormatRunName(diagnoses[0].Outcome.Run) + " fail?"
		if diagnoses[0].Outcome.Result == aat.Succeeded {
			a.Blocks[0].Text = fmt.Sprintf("%s did not fail: it succeeded, in %s.", words.Capitalize(phrase.FormatRunName(diagnoses[0].Outcome.Run)), f.FormatDuration(diagnoses[0].Outcome.Seconds))
		}
	}
	return a
}

// describeAnomalies answers "did anything unusual happen?".
func (f formatter) describeAnomalies(diagnoses []diagnosis.Diagnosis) *answer.Answer {
	described := f.describeDiagnoses(diagnoses)
	a := &answer.Answer{Kind: answer.KindAnomalies, Interpretation: "Did anything unusual happen in any run?", Blocks: described.Blocks, Diagnoses: described.Runs}
	if len(diagnoses) == 1 {
		a.Interpretation = "Did anything unusual happen in " + phrase.FormatRunName(diagnoses[0].Outcome.Run) + "?"
	}
	return a
}

// describeReview groups diagnoses by their first finding, and describes each in full.
func (f formatter) describeReview(diagnoses []diagnosis.Diagnosis) *answer.Review {
	causes, unexplained := f.groupByCause(diagnoses)
	review := &answer.Review{Causes: []answer.Cause{}, WithoutFindings: append([]answer.RunDiagnosis{}, phrase.Map(unexplained, f.convertCase)...)}
	for _, cause := range causes {
		review.Causes = append(review.Causes, answer.Cause{Text: cause.text, Runs: phrase.Map(cause.diagnoses, f.convertCase)})
	}
	runCount, unknownCount := len(f.outcomes), f.countOutcomes(aat.Unknown)
	failedCount := len(slices.DeleteFunc(slices.Clone(f.outcomes), func(o aat.Outcome) bool { return !o.Result.IsFailure() }))
	switch {
	case runCount == 1:
		review.Add(answer.RoleSentence, f.FormatOutcome(f.outcomes[0]))
	case failedCount > 0:
		review.Add(answer.RoleSentence, phrase.FormatSentence(phrase.FormatOutOf(failedCount, runCount, "run")+" failed"))
	case unknownCount == runCount:
		review.Add(answer.RoleSentence, fmt.Sprintf("Nothing says which of the %s succeeded.", words.FormatCount(runCount, "run")))
	default:
		review.Add(answer.RoleSentence, f.formatNoFailures())
	}
	if headline := &review.Blocks[0]; len(diagnoses) > 0 && failedCount == 0 && causes == nil {
		headline.Text += " I found nothing clearly unusual."
	} else if runCount == 1 && causes != nil {
		headline.Text += " What came first: " + causes[0].text + "."
	} else if len(diagnoses) > failedCount {
		headline.Text += fmt.Sprintf(" I found something unusual in %s.", phrase.FormatNoneOrOutOf(numeric.Proportion{Count: len(diagnoses) - len(unexplained), Total: len(diagnoses)}, "run"))
	}
	if len(diagnoses) > 0 {
		review.Add(answer.RoleNote, f.describeBasis(diagnoses[0]))
	}
	if unknownCount == runCount {
		review.Add(answer.RoleNote, "To tell failures from successes, name them with --failed, or give task.success in the project file.")
	}
	return review
}

func (f formatter) convertCase(d diagnosis.Diagnosis) answer.RunDiagnosis {
	c, run := answer.RunDiagnosis{RunIndex: d.Run}, &f.Steps.Log.Runs[d.Run]
	c.Diagnosis, c.Blocks = f.describeDiagnosis(d)
	f.AddLogsNote(&c.Blocks)
	if text, onset := f.describeFirstFinding(d); text != "" {
		c.Onset, c.OnsetText = new(run.ToDisplayTime(onset)), phrase.FormatInstant(run, onset)
	}
	return c
}
