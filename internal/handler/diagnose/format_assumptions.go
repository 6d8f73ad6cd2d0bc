package diagnose

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/aat/baseline"
	"github.com/debrief-workbench/debrief/aat/diagnosis"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// LearnedAssumptions is the conditions that held in the healthy runs.
type LearnedAssumptions struct {
	suggestions []baseline.Suggestion
	basis       diagnosis.Basis
	runCount    int
}

func (l LearnedAssumptions) DescribeSource() string {
	return words.FormatCount(l.runCount, "run") + map[diagnosis.Basis]string{diagnosis.Successes: " that succeeded", diagnosis.Baseline: " of the baseline", diagnosis.Peers: " that did not stand out"}[l.basis]
}

// ListAssumptions returns the learned assumptions with their expressions and phrases.
func (l LearnedAssumptions) ListAssumptions(f phrase.Formatter) (assumptions []answer.Assumption) {
	countByKey := map[string]int{}
	// Relations between signals come first, because there are fewer of them.
	order := []baseline.Kind{baseline.TrackingError, baseline.Gap, baseline.LevelShift, baseline.Trend, baseline.Stuck, baseline.Noise}
	for _, n := range slices.SortedStableFunc(slices.Values(l.suggestions), func(a, b baseline.Suggestion) int { return slices.Index(order, a.Kind) - slices.Index(order, b.Kind) }) {
		name, unit := english.FormatSignal(n.Subject)
		command, _ := english.FormatSignal(n.Command)
		low, high := runlog.FormatNumber(n.Range.Low), runlog.FormatNumber(n.Range.High)+unit
		suffix, text := "in_range", fmt.Sprintf("%s is between %s and %s", name, low, high)
		switch {
		case n.Kind == baseline.TrackingError:
			suffix, text = "follows", fmt.Sprintf("%s is within %s of what %s asks for", name, high, command)
		case n.Kind == baseline.Gap:
			suffix, text = "heard", n.Subject+" is not silent"
		case n.Kind == baseline.Trend:
			suffix, text = "gradual", fmt.Sprintf("the change in %s is between %s and %s a %s", name, low, high, getTimeUnit(f.Steps))
		case n.Kind == baseline.Stuck:
			suffix, text = "live", name+" is not stuck"
		case n.Kind == baseline.Noise:
			suffix, text = "steady", fmt.Sprintf("%s is within %s of its last value", name, high)
		case n.IsCentered:
			text = fmt.Sprintf("%s is within %s of its first value", name, high)
		case n.Range.Low == n.Range.High:
			text = name + " is " + high
		case strings.Contains(n.Condition, " ? "):
			text = name + " is in its range for my action"
		}
		key := strings.Join(append(words.SplitLower(n.Subject), suffix), "_")
		countByKey[key]++
		if countByKey[key] > 1 {
			key += "_" + strconv.Itoa(countByKey[key])
		}
		assumptions = append(assumptions, answer.Assumption{Name: key, Condition: n.Condition, Text: text, IsLearned: true})
	}
	return assumptions
}

// describeLearnedAssumptions answers "what do you assume?" if none are declared.
func (f formatter) describeLearnedAssumptions(learned LearnedAssumptions) *answer.Answer {
	const maxListedCount = 8
	a := &answer.Answer{Kind: answer.KindAssumptions, Interpretation: "What do you assume?", Assumptions: learned.ListAssumptions(f.Formatter)}
	if a.Assumptions == nil {
		a.Blocks.Add(answer.RoleSentence, "No assumptions are declared, and these logs are too short to learn any from.")
		return a
	}
	a.Blocks.Add(answer.RoleSentence, "No assumptions are declared. Going by "+learned.DescribeSource()+", I expect that:")
	for i, assumption := range a.Assumptions {
		if i == maxListedCount && !f.All {
			a.Blocks.Add(answer.RoleNote, fmt.Sprintf("There are %d more; --all lists them, and `debrief init` writes them out for you to edit.", len(a.Assumptions)-maxListedCount))
			break
		}
		a.Blocks.Add(answer.RoleListItem, assumption.Text)
	}
	f.AddStepsCheck(&a.Blocks, "!("+a.Assumptions[0].Condition+")")
	f.AddLogsNote(&a.Blocks)
	return a
}

// describeAssumptions answers "what do you assume?" from the declared ones. It adds the violations at step if step >= 0.
func (f formatter) describeAssumptions(stats []diagnosis.AssumptionStats, step int, violations []aat.Violation) *answer.Answer {
	a := &answer.Answer{Kind: answer.KindAssumptions, Interpretation: "What do you assume?"}
	a.Blocks.Add(answer.RoleSentence, "I assume that:")
	var maxViolated diagnosis.AssumptionStats
	for _, stat := range stats {
		frequency := phrase.Choose(stat.Steps.Count > 0, "broken at "+phrase.FormatPercent(stat.Steps.Count, stat.Steps.Total)+" of the steps", "never broken")
		if maxViolated.Value == nil || stat.Steps.Count > maxViolated.Steps.Count {
			maxViolated = stat
		}
		a.Blocks.Add(answer.RoleListItem, fmt.Sprintf("%s (%s; %s)", f.FormatAssumption(stat.Name), stat.Value, frequency))
		a.Assumptions = append(a.Assumptions, answer.Assumption{Name: stat.Name, Condition: stat.Value.String(), Text: f.FormatAssumption(stat.Name), ViolatedSteps: new(stat.Steps)})
	}
	if step >= 0 {
		f.AddViolations(a, step, violations)
		if violations == nil {
			a.Blocks.Add(answer.RoleSentence, "At "+f.FormatTimeAndRun(step)+" none was broken.")
		}
	}
	f.AddStepsCheck(&a.Blocks, formatViolationCondition(maxViolated.Checker))
	f.AddLogsNote(&a.Blocks)
	return a
}

// formatViolationCondition returns the expression that holds where c is violated. The value of c may be Boolean or numeric.
func formatViolationCondition(c aat.Checker) string {
	if strings.ContainsAny(c.Value.String(), "<>=!&|") && !strings.Contains(c.Value.String(), "?") {
		return "!(" + c.Value.String() + ")"
	}
	return "(" + c.Value.String() + ") < 0.5"
}

// describeRisks adds to a the first findings of past failures, with the failure rate under each violated assumption.
func (f formatter) describeRisks(a *answer.Answer, hasRunEnded bool, stats []diagnosis.AssumptionStats, failures []diagnosis.Diagnosis) *answer.Answer {
	const maxListedCount = 4
	causes, _ := f.groupByCause(failures)
	noun := phrase.Choose(hasRunEnded, "failed run", "other failed run")
	if causes != nil {
		a.Blocks.Add(answer.RoleSentence, fmt.Sprintf("Of %s, this is how they began:", words.FormatCount(len(failures), noun)))
	} else if len(failures) == 0 {
		a.Blocks.Add(answer.RoleSentence, "No other run in these logs is known to have failed, so I have no failures to go by.")
	} else {
		a.Blocks.Add(answer.RoleSentence, fmt.Sprintf("I found nothing unusual in %s.", words.FormatCount(len(failures), noun)))
	}
	for _, cause := range f.Truncate(causes, maxListedCount) {
		text, subject := fmt.Sprintf("in %d, %s", len(cause.diagnoses), cause.text), cause.diagnoses[0].Findings[0].Anomalies[0].Subject
		if i := slices.IndexFunc(stats, func(stat diagnosis.AssumptionStats) bool { return stat.Name == subject }); i >= 0 && stats[i].WhenViolated.Total > 0 {
			stat := stats[i]
			text += fmt.Sprintf(" (I failed in %s where that was so, and in %s of the others)", phrase.FormatOutOf(stat.WhenViolated.Count, stat.WhenViolated.Total, "run"), phrase.FormatPercent(stat.Otherwise.Count, stat.Otherwise.Total))
		}
		a.Blocks.Add(answer.RoleListItem, text)
	}
	if causes == nil && stats != nil {
		assumptions := phrase.Map(stats, func(stat diagnosis.AssumptionStats) string { return f.FormatAssumption(stat.Name) })
		a.Blocks.Add(answer.RoleSentence, "I rely on these: "+f.JoinTruncated(assumptions, 2*maxListedCount, "; ")+".")
	}
	f.AddCheck(&a.Blocks, "diagnose", "")
	a.Blocks.Add(answer.RoleNote, "Read as: "+a.Interpretation)
	f.AddLogsNote(&a.Blocks)
	return a
}
