package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/words"
)

func (r *Report) buildStatistics() (statistics []statistic) {
	add := func(count int, label, targetID string, isAlert bool) {
		statistics = append(statistics, statistic{words.FormatInt(count), label, targetID, isAlert})
	}
	if len(r.Runs) > 1 { // for a single run, the headline has the same information
		failedCount := len(slices.DeleteFunc(slices.Clone(r.Runs), func(run answer.RunSummary) bool { return !run.HasFailed }))
		hasOutcomes := slices.ContainsFunc(r.Runs, func(run answer.RunSummary) bool { return run.Result != string(aat.Unknown) })
		anomalousCount := 0
		for _, cause := range r.Causes {
			anomalousCount += len(cause.Runs)
		}
		add(len(r.Runs), "runs", "summary", false)
		if hasOutcomes {
			add(failedCount, "failed", "summary", failedCount > 0)
		}
		if !hasOutcomes || anomalousCount > failedCount {
			add(anomalousCount, "with something unusual", "summary", anomalousCount > 0)
		}
	}
	if r.Diff != nil {
		add(len(r.Diff.Changes), inflectNoun(len(r.Diff.Changes), "change")+" of policy", "changes", r.Diff.HasChanged)
	}
	if r.Policy != nil && len(r.Policy.Rules) > 0 {
		fidelity := phrase.FormatPercent(int(r.Policy.Fidelity*float64(r.Policy.StepCount)+0.5), r.Policy.StepCount)
		statistics = append(statistics, statistic{fidelity, "of steps fit " + words.FormatCount(len(r.Policy.Rules), "rule"), "policy", false})
	}
	return statistics
}

func formatRunAnchor(runIndex int) string { return "run-" + strconv.Itoa(runIndex+1) }

func formatCauseAnchor(causeIndex int) string { return "cause-" + strconv.Itoa(causeIndex+1) }

func (r *Report) buildSummarySection() section {
	s := section{ID: "summary", Heading: "How it went", Lead: r.FormatHeadline(), Blocks: r.Review.Blocks[1:]}
	causes := r.listCauses()
	hasFailures := len(r.Causes) > 0 || slices.ContainsFunc(r.Runs, func(run answer.RunSummary) bool { return run.HasFailed })
	if hasFailures {
		s.Heading = "What went wrong"
	}
	if len(r.Runs) > 1 {
		s.Figure = runOverview{r.Runs, r.Causes[:min(maxOverviewCauseCount, len(r.Causes))], r.durationUnit + " taken"}
		if hasFailures {
			s.Table = buildCauseTable(causes)
		}
		return s
	}
	// A single run needs no overview, so its details go here.
	run := r.buildRunSection(0)
	s.Figure, s.Subsections = run.Figure, run.Subsections
	if len(causes) > 0 {
		s.Blocks = slices.DeleteFunc(slices.Clone(causes[0].Runs[0].Blocks[1:]), func(b answer.Block) bool { return b.Text == "I found nothing unusual." })
	}
	return s
}

func buildCauseTable(causes []answer.Cause) *table {
	const maxLinkTextLength = 40
	t := &table{Header: []string{"What came first", "Runs", "Which"}}
	caseCounts := phrase.Map(causes, func(cause answer.Cause) int { return len(cause.Runs) })
	for i, cause := range causes {
		var links []link
		textLength := 0
		for k, c := range cause.Runs {
			textLength += len(c.Run) + len(", ")
			if k > 0 && textLength > maxLinkTextLength {
				links = append(links, link{"and " + words.FormatInt(len(cause.Runs)-k) + " more", formatCauseAnchor(i)})
				break
			}
			links = append(links, link{c.Run, formatRunAnchor(c.RunIndex)})
		}
		count := cell{Text: words.FormatInt(caseCounts[i]), BarFraction: float64(caseCounts[i]) / float64(slices.Max(caseCounts)), IsAlert: true}
		t.Rows = append(t.Rows, []cell{{Text: words.Capitalize(cause.Text)}, count, {Links: links}})
	}
	return t
}

// buildRunsSection groups the runs by cause. With more than maxExpandedCount charts, only each cause's first run starts expanded.
func (r *Report) buildRunsSection() section {
	const maxExpandedCount = 8
	s, omittedCount := section{ID: "runs", Heading: "Run by run"}, 0
	for i, cause := range r.listCauses() {
		causeSection := section{ID: formatCauseAnchor(i), Heading: words.Capitalize(cause.Text), Subtitle: words.FormatCount(len(cause.Runs), "run")}
		for k, c := range cause.Runs {
			run := r.buildRunSection(c.RunIndex)
			run.Blocks = c.Blocks
			run.IsCollapsed = k > 0 && len(r.charts) > maxExpandedCount
			if c.OnsetText != "" {
				run.Subtitle += "; first sign at " + c.OnsetText
			}
			causeSection.Subsections = append(causeSection.Subsections, run)
			if r.charts[c.RunIndex] == nil {
				omittedCount++
			}
		}
		s.Subsections = append(s.Subsections, causeSection)
	}
	if omittedCount > 0 {
		s.Blocks.Add(answer.RoleNote, fmt.Sprintf("To keep this file small, the last of each cause have no timeline: %s in all. --all draws every one.", words.FormatCount(omittedCount, "run")))
	}
	if r.charts[r.typicalRunIndex] != nil {
		if len(r.Causes) > 0 {
			s.Blocks.Add(answer.RoleNote, "Each signal is set beside its range in a typical run, shaded green in pictures. That is "+phrase.FormatRunName(r.Runs[r.typicalRunIndex].Run)+".")
		}
		if typical := r.buildRunSection(r.typicalRunIndex); typical.Figure != nil {
			s.Subsections = append(s.Subsections, section{ID: "typical", Heading: "A typical run", Subsections: []section{typical}})
		}
	}
	return s
}

func (r *Report) buildRunSection(runIndex int) section {
	s := section{ID: formatRunAnchor(runIndex), Heading: words.Capitalize(phrase.FormatRunName(r.Runs[runIndex].Run)), Subtitle: formatResult(r.Runs[runIndex]), IsCollapsible: true}
	if chart := r.charts[runIndex]; chart != nil && len(chart.lanes) > 0 {
		s.Figure, s.Subsections = chart, chart.eventSections
	}
	return s
}

func formatResult(run answer.RunSummary) string {
	if run.Result == string(aat.Unknown) {
		return "outcome unknown"
	}
	return run.Result
}

// buildAnswerSection renders the answer to a built-in question, without the note on how the question was interpreted.
func buildAnswerSection(a *answer.Answer) section {
	return section{Blocks: slices.DeleteFunc(slices.Clone(a.Blocks), func(b answer.Block) bool { return strings.HasSuffix(b.Text, a.Interpretation) })}
}

func buildExchangeSection(e Exchange) section {
	if e.Answer == nil {
		return section{Heading: e.Question, Blocks: answer.Blocks{{Role: answer.RoleSentence, Text: "No answer: " + e.ErrorText}}}
	}
	return section{Heading: e.Question, Blocks: e.Answer.Blocks}
}

func (r *Report) buildLogsSection() section {
	const maxWarningCount = 200
	runs := &table{Header: []string{"Run", "Outcome", words.Capitalize(r.durationUnit) + " taken", "Steps", "What came first"}}
	for _, run := range r.Runs {
		runs.Rows = append(runs.Rows, []cell{{Text: run.Run}, {Text: formatResult(run), IsAlert: run.HasFailed}, {Text: words.FormatRounded(run.Seconds, 6)}, {Text: words.FormatInt(run.StepCount)}, {}})
	}
	for _, cause := range r.listCauses() {
		for _, c := range cause.Runs {
			runs.Rows[c.RunIndex][4].Links = []link{{cause.Text, formatRunAnchor(c.RunIndex)}}
		}
	}
	s := section{ID: "logs", Heading: "The logs"}
	if len(r.Runs) > 1 {
		s.Subsections = []section{{Heading: "Every run", Subtitle: words.FormatInt(len(r.Runs)), IsCollapsible: true, IsCollapsed: true, Table: runs}}
	}
	warnings := section{Heading: "Skipped or mended in reading", Subtitle: words.FormatInt(len(r.Warnings)), IsCollapsible: true, IsCollapsed: len(r.Warnings) > 3}
	for _, warning := range r.Warnings[:min(maxWarningCount, len(r.Warnings))] {
		warnings.Blocks.Add(answer.RoleListItem, warning)
	}
	if len(r.Warnings) > maxWarningCount {
		warnings.Blocks.Add(answer.RoleNote, "There are more; `debrief info --json` lists them all.")
	}
	if warnings.Blocks != nil {
		s.Subsections = append(s.Subsections, warnings)
	}
	return s
}
