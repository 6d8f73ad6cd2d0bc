package policy_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/policy"
)

func TestSummarizeRecoversDecisionList(t *testing.T) {
	for _, c := range []struct{ runCount, heldOutRunCount int }{{8, 2}, {2, 0}} {
		rows := simulate(newInspector(4), 1, c.runCount, 2400/c.runCount)
		summary := mustGet(buildPolicy(rows).Summarize(t.Context()))
		unseen := simulate(newInspector(4), 2, 1, 1000)
		assertEquivalent(t, unseen, "("+summary.FormatExpression()+") == action", func(int) bool { return true })
		stepCount, correctCount := summary.CountSteps()
		assertEqual(t, "step and correct counts", []int{len(rows), len(rows)}, []int{stepCount, correctCount})
		assertEqual(t, "held-out score", policy.HeldOutScore{RunCount: c.heldOutRunCount, StepCount: 600, CorrectCount: 600}, summary.HeldOut)
		assertEqual(t, "literal count", 5, summary.CountLiterals())
		for _, rule := range summary.Rules {
			assertEqual(t, "steps of "+rule.Action, countRows(rows, matchAction(rows, rule.Action)), rule.ActionStepCount)
		}
	}
}

func TestSummarizeNotesMemory(t *testing.T) {
	summary := mustGet(buildPolicy(simulate(newCharger(20), 1, 4, 600)).Summarize(t.Context()))
	if len(summary.Notes) != 1 || summary.Notes[0].Name != "charge" || summary.Notes[0].Kind != policy.KindMemory {
		t.Errorf("expected one note, on the memory of charge, actual %s", mustGet(json.Marshal(summary.Notes)))
	}
}

func TestBuildMDPMatchesDirectCounts(t *testing.T) {
	rows := simulate(newInspector(4), 1, 4, 400)
	for i := 0; i < len(rows); i += 50 {
		delete(rows[i].signals, "part_seen")
	}
	mdp := mustGet(buildPolicy(rows).Learn(t.Context())).MDP
	// Each row must satisfy the expression of exactly one state.
	scope, stateIndexes := buildScope(rows), make([]int, len(rows))
	matchCounts := make([]int, len(rows))
	for i, state := range mdp.States {
		for step := range mustGet(scope.EvaluateCondition(mustGet(expr.Parse(mdp.FormatStateExpression(state))))).True.EachSet() {
			stateIndexes[step] = i
			matchCounts[step]++
		}
	}
	assertEqual(t, "states per row", slices.Repeat([]int{1}, len(rows)), matchCounts)
	actions := []string{"inspect", "retreat", "wait"}
	expected, actual := map[[3]int]int{}, map[[3]int]int{}
	for i := range rows {
		if !isRunStart(rows, i) {
			expected[[3]int{stateIndexes[i-1], slices.Index(actions, rows[i-1].action), stateIndexes[i]}]++
		}
	}
	for _, transition := range mdp.Transitions {
		actual[[3]int(transition[:3])] = transition[3]
	}
	assertEqual(t, "transitions", expected, actual)
	for s, state := range mdp.States {
		for a, action := range actions {
			assertEqual(t, "steps of "+action, countRows(rows, func(i int) bool { return stateIndexes[i] == s && rows[i].action == action }), state.Counts[a])
		}
	}
	trueCount, unknownCount := mdp.CountConceptSteps(slices.IndexFunc(mdp.Concepts, func(l concepts.Literal) bool { return l.Term.Source == "part_seen" }))
	assertEqual(t, "steps with part_seen", countRows(rows, func(i int) bool { return rows[i].signals["part_seen"] == 1 }), trueCount)
	assertEqual(t, "steps with part_seen unknown", len(rows)/50, unknownCount)
}

func TestMDPQueriesMatchLog(t *testing.T) {
	rows := simulate(newInspector(4), 1, 4, 400)
	model := mustGet(buildPolicy(rows).Learn(t.Context()))
	result := mustGet(model.MDP.EvaluateWhatIf(mustGet(expr.Parse("!feed_on"))))
	assertEqual(t, "action count", 2, len(result.Frequencies))
	for _, frequency := range result.Frequencies {
		assertEqual(t, "steps of "+frequency.Action, countRows(rows, func(i int) bool { return rows[i].signals["feed_on"] == 0 && rows[i].action == frequency.Action }), frequency.StepCount)
	}
	// The rules are exact and one per action, so transitions between rules are transitions between actions.
	rules := model.Summary.Rules
	for from, counts := range model.MDP.CountRuleTransitions(rules) {
		for to, actual := range counts {
			assertEqual(t, "transitions", countRows(rows, func(i int) bool {
				return !isRunStart(rows, i) && rows[i-1].action == rules[from].Action && rows[i].action == rules[to].Action
			}), actual)
		}
	}
}

func formatJSON(value any) string { return string(mustGet(json.MarshalIndent(value, "", " "))) }

func cloneByJSON(t *testing.T, model *policy.Model) (loaded *policy.Model) {
	if err := json.Unmarshal([]byte(formatJSON(model)), &loaded); err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestMergeEqualsCountOfUnion(t *testing.T) {
	for name, newRun := range map[string]controller{"rules": newInspector(4), "hysteresis": newCharger(20), "timers": newBumper(6, 8)} {
		t.Run(name, func(t *testing.T) {
			rows := simulate(newRun, 1, 4, 500)
			model := mustGet(buildPolicy(rows).Learn(t.Context()))
			var shards []*policy.Model
			for _, shard := range [][]row{rows[1500:], rows[:500], rows[500:1500]} {
				shards = append(shards, mustGet(policy.New(buildScope(shard), nil, policy.Options{}).CountModel(cloneByJSON(t, model))))
			}
			merged := mustGet(policy.Merge(shards...))
			assertEqual(t, "merged model", formatJSON(model), formatJSON(merged))
			assertEqual(t, "validation error", nil, cloneByJSON(t, merged).Validate())
		})
	}
}

func TestMergeRejectsDifferentRules(t *testing.T) {
	learn := func(maxDistance float64) *policy.Model {
		return mustGet(buildPolicy(simulate(newInspector(maxDistance), 1, 2, 300)).Learn(t.Context()))
	}
	if _, err := policy.Merge(learn(4), learn(6)); !errors.Is(err, policy.ErrMismatch) {
		t.Errorf("expected %v, actual %v", policy.ErrMismatch, err)
	}
}

func TestApplyModelCountsSavedRules(t *testing.T) {
	model := mustGet(buildPolicy(simulate(newInspector(4), 1, 4, 400)).Learn(t.Context()))
	rows := simulate(newInspector(2), 2, 2, 300)
	p := buildPolicy(rows)
	if err := p.ApplyModel(model); err != nil {
		t.Fatal(err)
	}
	matchedCount := countRows(rows, func(i int) bool {
		s := rows[i].signals
		return s["feed_on"] == 1 && s["part_seen"] == 1 && s["distance"] < 4
	})
	correctCount := countRows(rows, matchAction(rows, "inspect"))
	rule := mustGet(p.ExplainWhen(t.Context(), policy.NewSingletonGroup("inspect"))).Rule
	assertEqual(t, "matched and correct counts", []int{matchedCount, correctCount}, []int{rule.MatchedCount, rule.CorrectCount})
	_, actual := mustGet(p.Summarize(t.Context())).CountSteps()
	assertEqual(t, "correct steps of the summary", len(rows)-(matchedCount-correctCount), actual)

	assertEqual(t, "members", 2, len(model.GetActionRules(policy.Group{Actions: []string{"inspect", "retreat"}}).MemberExplanations))
	assertEqual(t, "rules of an unknown action", nil, model.GetActionRules(policy.NewSingletonGroup("fly")))
	if err := buildPolicy(simulate(newCharger(20), 1, 1, 50)).ApplyModel(model); err == nil {
		t.Error("expected an error for a log without the model's signals, actual nil")
	}
}

func TestValidateRejectsCorruptModel(t *testing.T) {
	model := mustGet(buildPolicy(simulate(newInspector(4), 1, 2, 300)).Learn(t.Context()))
	for expected, corrupt := range map[string]func(m *policy.Model){
		`"mdp"`:               func(m *policy.Model) { m.MDP = nil },
		"has 0 rules":         func(m *policy.Model) { m.Summary.Rules = nil },
		"contains null":       func(m *policy.Model) { m.Explanations[0] = nil },
		"invalid explanation": func(m *policy.Model) { m.Explanations[1].Rule = nil },
		"invalid condition":   func(m *policy.Model) { m.MDP.Concepts[0].Term = nil },
		"invalid state":       func(m *policy.Model) { m.MDP.States[0].Truth += "1" },
		"invalid transition":  func(m *policy.Model) { m.MDP.Transitions[0][2] = len(m.MDP.States) },
	} {
		corrupted := cloneByJSON(t, model)
		corrupt(corrupted)
		if err := corrupted.Validate(); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("expected an error with %q, actual %v", expected, err)
		}
	}
}
