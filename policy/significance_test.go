package policy_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/debrief-workbench/debrief/policy"
	"github.com/debrief-workbench/debrief/runlog"
)

// newRandomWalker logs signalCount random walks, which have no influence on chooseAction.
func newRandomWalker(signalCount int, chooseAction func(random *rand.Rand, step int) string) controller {
	return func(random *rand.Rand) func(int) (signals, string) {
		positions := make([]float64, signalCount)
		return func(step int) (signals, string) {
			s := signals{}
			for i := range positions {
				positions[i] += random.NormFloat64()
				s[fmt.Sprintf("walk_%c%c", 'a'+i/26, 'a'+i%26)] = positions[i]
			}
			return s, chooseAction(random, step)
		}
	}
}

func simulateSingleSwitch(seed uint64, signalCount int) []row {
	return simulate(newRandomWalker(signalCount, func(_ *rand.Rand, step int) string {
		return []string{"hover", "land"}[min(1, step/200)]
	}), seed, 1, 300)
}

func TestExplainWhenRandomActions(t *testing.T) {
	rows := simulate(newRandomWalker(4, func(random *rand.Rand, _ int) string { return []string{"left", "right"}[random.IntN(2)] }), 1, 3, 300)
	if e := explainWhen(t, rows, "left", policy.KindNoRule); e.Rule != nil || e.IsAccurate() {
		t.Errorf("expected no rule, actual %+v", e.Rule)
	}
}

// Some random walk separates the two sides of a single switch almost perfectly.
func TestExplainWhenSingleSwitch(t *testing.T) {
	rows := simulateSingleSwitch(1, 30)
	assertEqual(t, "memory", policy.Memory{}, explainWhen(t, rows, "land", policy.KindInsufficientData).Memory)
	summary := mustGet(buildPolicy(rows).Summarize(t.Context()))
	assertEqual(t, "summary", `"hover"`, summary.FormatExpression())
	if !slices.ContainsFunc(summary.Notes, func(e *policy.Explanation) bool { return e.Name == "land" }) {
		t.Errorf("expected a note on land, actual %s", mustGet(json.Marshal(summary.Notes)))
	}
}

// The permutation test has a level of 0.01, so 2 false rules in 20 logs have a probability below 0.02.
func TestExplainWhenFalsePositiveRate(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the permutation test on 20 logs")
	}
	falseRuleCount := 0
	for seed := range uint64(20) {
		isOpen := 0
		rows := simulate(newRandomWalker(8, func(random *rand.Rand, _ int) string {
			isOpen ^= int(drawFlag(random, 0.015))
			return []string{"close", "open"}[isOpen]
		}), seed, 1, 400)
		if e := mustGet(buildPolicy(rows).ExplainWhen(t.Context(), policy.NewSingletonGroup("open"))); e.CountLiterals() > 0 {
			falseRuleCount++
		}
	}
	if falseRuleCount > 1 {
		t.Errorf("false rules in 20 logs: expected at most 1, actual %d", falseRuleCount)
	}
}

func TestFindActionRulesPrecedingChanges(t *testing.T) {
	rows := simulateSingleSwitch(1, 2)
	for i, r := range rows {
		r.signals["link_quality"] = 90 + math.Sin(float64(i))
		if i >= 199 {
			r.signals["link_quality"] -= 80
		}
	}
	scope := buildScope(rows)
	startTime := scope.Steps.Source.Times[200]
	events := []runlog.Event{
		{Time: startTime - 30e9, Level: "error", Text: "too early"},
		{Time: startTime - 3, Kind: runlog.Command, Text: "land now"},
		{Time: startTime - 2, Level: "warning", Text: "link lost"},
		{Time: startTime - 1, Level: "info", Text: "heartbeat"},
		{Time: startTime + 1, Level: "error", Text: "too late"},
	}
	scope.Steps.Log.Runs[0].Events = events
	rules := mustGet(newPolicy(scope).FindActionRules(t.Context(), policy.NewSingletonGroup("land")))
	if len(rules.PrecedingChanges) != 1 || len(rules.PrecedingChanges[0].Changes) == 0 {
		t.Fatalf("expected changes before 1 start, actual %+v", rules.PrecedingChanges)
	}
	preceding := rules.PrecedingChanges[0]
	assertEqual(t, "step", 200, preceding.Step)
	assertEqual(t, "events", events[1:4], preceding.Events)
	assertEqual(t, "is commanded", true, preceding.IsCommanded)
	assertEqual(t, "signal", "link_quality", preceding.Changes[0].Signal.Name)
	assertEqual(t, "values", []float64{rows[198].signals["link_quality"], rows[200].signals["link_quality"]}, []float64{preceding.Changes[0].From, preceding.Changes[0].To})
}
