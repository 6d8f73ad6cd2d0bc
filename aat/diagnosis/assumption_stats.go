package diagnosis

import (
	"slices"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/runlog"
)

// AssumptionStats relate an assumption's violations to failures.
type AssumptionStats struct {
	aat.Checker
	Steps numeric.Proportion // violated steps
	// Failures among the runs of known outcome that violate it in at least 10% of their steps, and among the other runs.
	WhenViolated, Otherwise numeric.Proportion
}

// ComputeAssumptionStats counts each assumption's violations in all runs except excludedRun.
func ComputeAssumptionStats(dataset aat.Dataset, excludedRun int) (allStats []AssumptionStats, err error) {
	for _, c := range slices.DeleteFunc(slices.Clone(dataset.Checkers), func(c aat.Checker) bool { return c.IsProgress }) {
		scores, err := c.Evaluate(dataset.Scope)
		if err != nil {
			return nil, err
		}
		stats := AssumptionStats{Checker: c}
		for run, o := range dataset.Outcomes {
			var steps numeric.Proportion
			for step, to := dataset.Scope.Steps.Source.GetRowRange(run); step < to && run != excludedRun; step++ {
				if !runlog.IsMissing(scores[step]) {
					steps.Add(aat.IsViolated(scores[step]))
					stats.Steps.Add(aat.IsViolated(scores[step]))
				}
			}
			switch {
			case steps.Total == 0 || o.Result != aat.Succeeded && !o.Result.IsFailure():
			case steps.ComputeRatio() >= 0.1:
				stats.WhenViolated.Add(o.Result.IsFailure())
			default:
				stats.Otherwise.Add(o.Result.IsFailure())
			}
		}
		allStats = append(allStats, stats)
	}
	return allStats, nil
}
