package diagnose

import (
	"context"
	"slices"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/aat/diagnosis"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/htn"
	"github.com/debrief-workbench/debrief/internal/action"
	"github.com/debrief-workbench/debrief/internal/handler/tasks"
	"github.com/debrief-workbench/debrief/internal/session"
)

// findOrderViolations returns, by run, the attempts that skipped or reordered steps. The healthy runs define the order, if any.
func (h *Handler) findOrderViolations(ctx context.Context, dataset *session.Dataset) (map[int][]tasks.Attempt, error) {
	healthy := dataset
	if h.session.Options.Baseline != nil {
		var err error
		if healthy, err = h.session.LoadBaseline(ctx); err != nil {
			return nil, err
		}
	}
	// Velocities and flight modes describe motion, and are not task steps.
	for _, d := range []*session.Dataset{dataset, healthy} {
		if d.Scope.Steps.Action == nil || d.Spec.Mapping != action.Labels && d.Spec.Mapping != action.Declared {
			return nil, nil
		}
	}
	demonstrations, err := h.tasks.BuildDemonstrations(dataset.Spec, dataset.Scope)
	if err != nil {
		return nil, err
	}
	healthyDemonstrations := demonstrations
	if healthy != dataset {
		if healthyDemonstrations, err = h.tasks.BuildDemonstrations(healthy.Spec, healthy.Scope); err != nil {
			return nil, err
		}
	}
	healthyResult := aat.Succeeded
	if healthy.SelectRuns(func(o aat.Outcome) bool { return o.Result == healthyResult }) == nil {
		healthyResult = aat.Unknown
	}
	attemptsByRun := map[int][]tasks.Attempt{}
	for _, c := range demonstrations.Corpora {
		i := slices.IndexFunc(healthyDemonstrations.Corpora, func(other *htn.Corpus) bool {
			return other.Task == c.Task || len(healthyDemonstrations.Corpora) == 1 && (c.Task == "" || other.Task == "")
		})
		if i < 0 {
			continue
		}
		trainingCorpus := *healthyDemonstrations.Corpora[i]
		trainingCorpus.Runs = slices.DeleteFunc(slices.Clone(trainingCorpus.Runs), func(r htn.Run) bool {
			return len(r.Steps) == 0 || healthy.Outcomes[healthy.Scope.Steps.Source.FindRunByRow(r.EndRow-1)].Result != healthyResult
		})
		validator := htn.NewCrossValidator(ctx, &trainingCorpus)
		for _, run := range c.Runs {
			if validator == nil || len(run.Steps) == 0 {
				continue
			}
			a := tasks.Attempt{Network: validator.FullNetwork, Corpus: c, Run: run}
			if healthy == dataset {
				a.Network = validator.GetHeldOutNetwork(run)
			}
			a.Violations = slices.DeleteFunc(a.Network.Check(c.DecodeSteps(run)), func(violation htn.Violation) bool { return !violation.IsOmissionOrMisorder() })
			if len(a.Violations) > 0 {
				runIndex := dataset.Scope.Steps.Source.FindRunByRow(run.EndRow - 1)
				attemptsByRun[runIndex] = append(attemptsByRun[runIndex], a)
			}
		}
	}
	return attemptsByRun, ctx.Err()
}

// startsWithOrderViolation reports whether an order violation leads the diagnosis d. It does not if an earlier finding may
// have caused it. Any finding may have caused an unfinished task.
func (f formatter) startsWithOrderViolation(d diagnosis.Diagnosis) bool {
	if f.violatingAttempts[d.Run] == nil {
		return false
	}
	a := f.violatingAttempts[d.Run][0]
	return d.Findings == nil || d.Findings[0].IsBelowThreshold ||
		a.Violations[0].Kind != htn.ViolationUnfinished && f.Steps.Source.Times[a.GetViolationRow(a.Violations[0])] <= d.Findings[0].Onset
}

// describeOrderViolations reports the steps that the run of d skipped or reordered.
func (f formatter) describeOrderViolations(d diagnosis.Diagnosis) (findings []answer.Finding, b answer.Blocks) {
	const maxListedCount = 3
	for _, a := range f.violatingAttempts[d.Run] {
		for _, violation := range a.Violations {
			row, kind := a.GetViolationRow(violation), "out-of-order"
			if violation.OtherStep == "" {
				kind = "missing-step"
			}
			at, text := f.GetMoment(row).At, "I "+tasks.Formatter{Formatter: f.Formatter}.FormatViolationWithSupport(a.Network, violation)
			findings = append(findings, answer.Finding{Onset: at, End: at, Signals: []string{f.ActionColumn}, Text: text, Kind: kind})
			if len(findings) <= maxListedCount || f.All {
				b.Add(answer.RoleSentence, "At "+f.FormatTime(row)+", "+text+".")
			}
		}
	}
	return findings, b
}
