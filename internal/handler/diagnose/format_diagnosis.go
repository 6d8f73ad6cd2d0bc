package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/aat/baseline"
	"github.com/debrief-workbench/debrief/aat/diagnosis"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/handler/tasks"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// describeDiagnosis returns the full diagnosis of one run, as data and as text.
func (f formatter) describeDiagnosis(d diagnosis.Diagnosis) (answer.Diagnosis, answer.Blocks) {
	const maxListedCount = 4
	run := &f.Steps.Log.Runs[d.Run]
	result := answer.Diagnosis{Outcome: phrase.ConvertOutcome(d.Outcome), Basis: string(d.Basis), BaselineRunCount: d.BaselineRunCount, Findings: []answer.Finding{}}
	var b answer.Blocks
	b.Add(answer.RoleSentence, f.FormatOutcome(d.Outcome))
	orderFindings, orderBlocks := f.describeOrderViolations(d)
	isOrderFirst := f.startsWithOrderViolation(d)
	if isOrderFirst {
		result.Findings, b = orderFindings, append(b, orderBlocks...)
	}
	for i, finding := range d.Findings {
		converted := f.convertFinding(finding, run)
		result.Findings = append(result.Findings, converted)
		at := "at " + phrase.FormatInstant(run, finding.Onset)
		switch {
		case i >= maxListedCount && !f.All && finding.FindImpact() == nil, finding.IsBelowThreshold && isOrderFirst:
			continue
		case finding.IsBelowThreshold:
			b.Add(answer.RoleSentence, "Nothing was clearly unusual. The nearest thing to it came "+at+", when "+converted.Text+".")
		case i == 0 && isAtRunStart(finding.Onset, run):
			b.Add(answer.RoleSentence, "From the start, "+converted.Text+".")
		case i == 0 && (isOrderFirst || len(d.Findings) == 1 || d.Findings[1].IsSeparate):
			b.Add(answer.RoleSentence, words.Capitalize(at)+", "+converted.Text+".")
		case i == 0:
			b.Add(answer.RoleSentence, "First, "+at+", "+converted.Text+".")
		default:
			if previous := d.Findings[i-1]; finding.IsSeparate && !previous.IsSeparate {
				b.Add(answer.RoleSentence, "Apart from that:")
			} else if i == 1 {
				b.Add(answer.RoleSentence, "Then:")
			}
			b.Add(answer.RoleListItem, at+", "+converted.Text)
		}
		if i == 0 {
			f.addFindingFrequency(&b, finding)
		}
		if nearbyEvents := slices.Concat(converted.Parameters, converted.Events); len(nearbyEvents) > 0 {
			b.Add(answer.RoleEvidence, phrase.Choose(i == 0, "", "  ")+"Near then, "+f.JoinTruncated(nearbyEvents, 3, "; ")+".")
		}
	}
	if !isOrderFirst {
		result.Findings, b = append(result.Findings, orderFindings...), append(b, orderBlocks...)
	}
	if d.Findings == nil && d.Alarms == nil && orderFindings == nil {
		b.Add(answer.RoleSentence, "I found nothing unusual"+phrase.Choose(d.Outcome.Result.IsFailure(), " in what I logged, so the cause may not be logged", "")+".")
	} else if d.Findings == nil && orderFindings == nil {
		b.Add(answer.RoleSentence, "I found nothing unusual in the signals.")
	} else if len(d.Findings) > maxListedCount && !f.All {
		b.Add(answer.RoleNote, "There was more, which --all tells.")
	}
	f.addRunContext(&b, &result, d, run)
	b.Add(answer.RoleNote, f.describeBasis(d))
	if orderFindings != nil {
		tasks.Formatter{Formatter: f.Formatter}.AddTaskStepsCheck(&b, "", nil, "--run", run.ID)
	}
	f.addDiagnosisChecks(&b, d, run)
	result.Text, result.CheckCommand = strings.TrimSuffix(b.Text(), "\n"), b.FindCheckCommand()
	return result, b
}

func (f formatter) convertFinding(finding diagnosis.Finding, run *runlog.Run) answer.Finding {
	converted := answer.Finding{Onset: run.ToDisplayTime(finding.Onset), End: run.ToDisplayTime(finding.End), Signals: finding.Signals, Text: f.formatFinding(finding, run), Kind: string(finding.Anomalies[0].Kind),
		IsPersistent: finding.IsOngoing, IsSeparate: finding.IsSeparate, IsWeak: finding.IsBelowThreshold, Failures: finding.Failures, Successes: finding.Successes}
	if finding.Anomalies[0].Kind == baseline.Violation {
		converted.Assumption = finding.Anomalies[0].Subject
	}
	converted.Events = formatEvents(finding.Events, run)
	for _, p := range finding.ParamChanges {
		converted.Parameters = append(converted.Parameters, fmt.Sprintf("%s was set to %s at %s", p.Name, p.Value, phrase.FormatInstant(run, p.Time)))
	}
	return converted
}

func formatEvents(events []runlog.Event, run *runlog.Run) []string {
	return phrase.Map(events, func(e runlog.Event) string { return phrase.FormatEvent(e, "at "+phrase.FormatInstant(run, e.Time)) })
}

func (f formatter) addFindingFrequency(b *answer.Blocks, finding diagnosis.Finding) {
	var counts []string
	if t := finding.Failures; t.Total > 0 {
		counts = append(counts, "in "+phrase.FormatNoneOrOutOf(t, "other failed run"))
	}
	if t := finding.Successes; t.Total > 0 {
		counts = append(counts, "in "+phrase.FormatNoneOrOutOf(t, "successful run"))
	}
	if counts != nil {
		b.Add(answer.RoleEvidence, "That happened as badly "+strings.Join(counts, ", and ")+".")
	}
}

func (f formatter) addRunContext(b *answer.Blocks, result *answer.Diagnosis, d diagnosis.Diagnosis, run *runlog.Run) {
	if alarms := formatEvents(d.Alarms, run); alarms != nil {
		b.Add(answer.RoleSentence, "Warnings and errors: "+f.JoinTruncated(alarms, 3, "; ")+".")
	}
	var parameters []string
	for _, p := range d.ParamDifferences {
		parameters = append(parameters, fmt.Sprintf("%s was %s, not %s", p.Name, p.Value, p.BaselineValue))
	}
	if parameters != nil {
		b.Add(answer.RoleSentence, "Unlike in the healthy runs, "+f.JoinTruncated(parameters, 4, "; ")+".")
	}
	if drop := d.ForecastDrop; drop != nil && math.IsNaN(drop.From) {
		result.ForecastDropTime = new(run.ToDisplayTime(drop.EndTime))
		b.Add(answer.RoleSentence, "My chance of success was under a half from the start.")
	} else if drop != nil {
		result.ForecastDropTime = new(run.ToDisplayTime(drop.EndTime))
		b.Add(answer.RoleSentence, fmt.Sprintf("My chance of success fell from %s at %s to %s at %s.", phrase.FormatProbability(drop.From), phrase.FormatInstant(run, drop.StartTime), phrase.FormatProbability(drop.To), phrase.FormatInstant(run, drop.EndTime)))
	}
	if e := d.PolicyDeviation; e != nil {
		result.PolicyDeviationTime = new(run.ToDisplayTime(e.Onset))
		b.Add(answer.RoleSentence, fmt.Sprintf("From %s to %s I left my usual policy, at %.0f%% of the steps.", phrase.FormatInstant(run, e.Onset), phrase.FormatInstant(run, e.End), 100*e.Value))
	}
	result.SimilarRuns = phrase.Map(d.SimilarRuns, phrase.ConvertOutcome)
	similar := phrase.Map(d.SimilarRuns, func(o aat.Outcome) string { return o.Run + " (" + string(o.Result) + ")" })
	if similar != nil {
		b.Add(answer.RoleEvidence, "The most similar runs: "+strings.Join(similar, ", ")+".")
	}
}

func (f formatter) describeBasis(d diagnosis.Diagnosis) string {
	runs := words.FormatCount(d.BaselineRunCount, "run")
	text := map[diagnosis.Basis]string{
		diagnosis.Successes: "Compared with " + runs + " that succeeded",
		diagnosis.Baseline:  "Compared with " + runs + " of the baseline",
		diagnosis.Peers:     "Compared with " + runs + " that did not stand out, as none is known to be healthy",
		diagnosis.SingleRun: "Compared only with its own earlier part; with healthy runs as --baseline, milder faults would show",
	}[d.Basis]
	if d.IsSmallSample && d.Basis != diagnosis.SingleRun {
		text += fmt.Sprintf("; with %d or more, milder faults would show", baseline.SufficientRunCount)
	}
	return text + "."
}

// addDiagnosisChecks adds the command that lists the rows around the first finding, with the signals of the later findings.
// A later impact gets a second command.
func (f formatter) addDiagnosisChecks(b *answer.Blocks, d diagnosis.Diagnosis, run *runlog.Run) {
	const maxFindingCount, marginRowCount = 4, 10
	if d.Findings == nil {
		if d.Alarms != nil {
			f.AddCheck(b, "info", "", "--events")
		}
		return
	}
	checked := d.Findings[:1:1]
	if i := slices.IndexFunc(d.Findings, func(finding diagnosis.Finding) bool { return finding.FindImpact() != nil }); i > 0 {
		checked = append(checked, d.Findings[i])
	}
	for i, first := range checked {
		primary, stream, lastTime := first.Anomalies[0], f.Steps.Source, first.Onset
		var selected, flags []string
		for _, finding := range append([]diagnosis.Finding{first}, d.Findings[1:min(len(d.Findings), 1+(1-i)*(maxFindingCount-1))]...) {
			if finding.IsSeparate && finding.Onset != first.Onset {
				continue
			}
			for _, name := range append(finding.Signals[:1:1], finding.Anomalies[0].RelatedSignals[:min(2, len(finding.Anomalies[0].RelatedSignals))]...) {
				if signal, isRecorded := f.Steps.LookupSignal(name); isRecorded && signal.Role == runlog.SignalRole && !slices.Contains(selected, f.formatSignalName(name)) {
					selected = append(selected, f.formatSignalName(name))
				} else if len(f.Steps.ListArrayElements(name)) > 0 {
					selected = append(selected, "min("+expr.FormatName(name)+")")
				}
			}
		}
		if index := slices.IndexFunc(f.Steps.Log.Streams, func(other *runlog.Stream) bool { return other.Name == primary.Stream }); index >= 0 && f.Steps.Log.Streams[index] != stream {
			stream, flags = f.Steps.Log.Streams[index], []string{"--rows-of", primary.Stream}
		}
		if len(f.Steps.Log.Runs) > 1 {
			flags = append(flags, "--run", run.ID)
		}
		if primary.Kind == baseline.Spike {
			lastTime = primary.PeakTime
		} else if primary.Kind == diagnosis.Impact {
			lastTime, selected = primary.PeakTime, []string{"hypot(" + strings.Join(phrase.Map(primary.RelatedSignals, f.formatSignalName), ", ") + ")"}
		}
		if from, to := stream.GetRowRange(d.Run); from < to {
			earliest, latest := stream.Times[max(from, stream.FindRowAt(d.Run, first.Onset)-marginRowCount/2)], stream.Times[min(to-1, max(from, stream.FindRowAt(d.Run, lastTime))+marginRowCount)]
			flags = append(flags, "--from", formatTimeFlag(run, earliest, math.Floor), "--to", formatTimeFlag(run, latest, math.Ceil))
		}
		if selected != nil {
			flags = append(flags, "--select", strings.Join(selected, ","))
		}
		f.AddStepsCheck(b, "", flags...)
	}
}

func (f formatter) formatSignalName(name string) string {
	return (&expr.Scope{Definitions: f.Settings.MapDefinitions()}).FormatName(name)
}

func formatTimeFlag(run *runlog.Run, t int64, round func(float64) float64) string {
	if run.Clock.Kind == runlog.Epoch || run.Clock.Kind == runlog.Uptime {
		return runlog.FormatNumber(round(run.ToDisplayTime(t)*1e3) / 1e3)
	}
	return runlog.FormatNumber(run.ToDisplayTime(t))
}
