package policy_test

import (
	"testing"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/policy"
)

func evaluateWhatIf(t *testing.T, rows []row, condition string) *policy.WhatIfResult {
	return mustGet(buildPolicy(rows).EvaluateWhatIf(t.Context(), mustGet(expr.Parse(condition))))
}

func TestEvaluateWhatIfCountsAndResidualRule(t *testing.T) {
	rows := simulate(newInspector(4), 1, 4, 400)
	matches := func(i int) bool { return rows[i].signals["feed_on"] == 1 && rows[i].signals["distance"] < 2 }
	result := evaluateWhatIf(t, rows, "feed_on && distance < 2")
	assertEqual(t, "step count", countRows(rows, matches), result.StepCount)
	assertEqual(t, "occurrence count", countSpans(rows, matches), result.OccurrenceCount)
	var actions []string
	for _, frequency := range result.Frequencies {
		actions = append(actions, frequency.Action)
		isTaken := matchAction(rows, frequency.Action)
		assertEqual(t, "matching steps", countRows(rows, func(i int) bool { return matches(i) && isTaken(i) }), frequency.StepCount)
		assertEqual(t, "total steps", countRows(rows, isTaken), frequency.TotalStepCount)
	}
	assertEqual(t, "actions", []string{"inspect", "wait"}, actions)
	assertEquivalent(t, rows, result.Frequencies[0].Rule.When.String(), func(i int) bool { return rows[i].signals["part_seen"] == 1 })
}

func TestEvaluateWhatIfSuccessor(t *testing.T) {
	rows := simulate(newBumper(6, 8), 1, 4, 500)
	turnCount := countStarts(rows, matchAction(rows, "turn"))
	assertEqual(t, "successor", &policy.Successor{Action: "turn", Count: turnCount, TotalCount: turnCount}, evaluateWhatIf(t, rows, "bump").Successor)
}

func TestEvaluateWhatIfNoMatch(t *testing.T) {
	rows := simulate(newInspector(4), 1, 1, 100)
	assertEqual(t, "result", &policy.WhatIfResult{}, evaluateWhatIf(t, rows, "distance > 50"))
	if _, err := buildPolicy(rows).EvaluateWhatIf(t.Context(), mustGet(expr.Parse("altitude > 1"))); err == nil {
		t.Error("expected an error for an unknown signal, actual nil")
	}
}
