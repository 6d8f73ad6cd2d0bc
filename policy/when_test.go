package policy_test

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/policy"
)

func TestNewCountsActions(t *testing.T) {
	rows := []row{{0, nil, "b"}, {0, nil, "b"}, {0, nil, ""}, {0, nil, "a"}, {1, nil, "a"}, {1, nil, "b"}}
	p := buildPolicy(rows)
	assertEqual(t, "actions", []policy.ActionStats{{Action: "", StepCount: 1, OccurrenceCount: 1}, {Action: "a", StepCount: 2, OccurrenceCount: 2}, {Action: "b", StepCount: 3, OccurrenceCount: 2}}, p.Actions)
	for i, r := range rows {
		assertEqual(t, "action", r.action, p.GetAction(i))
	}
	for _, actions := range [][]string{{policy.Background}, {"a"}, {"a", "b"}} {
		assertEquivalent(t, rows, policy.Group{Actions: actions}.FormatExpression("action"), matchAction(rows, actions...))
	}
}

func TestExplainWhenRecoversConjunction(t *testing.T) {
	for seed := range uint64(3) {
		rows := simulate(newInspector(4), seed, 4, 400)
		e, isInspect := explainWhen(t, rows, "inspect", policy.KindRule), matchAction(rows, "inspect")
		unseen := simulate(newInspector(4), 100+seed, 1, 1000)
		assertEquivalent(t, unseen, e.Rule.When.String(), matchAction(unseen, "inspect"))
		stepCount, spanCount := countRows(rows, isInspect), countSpans(rows, isInspect)
		assertEqual(t, "explanation", &policy.Explanation{Group: policy.NewSingletonGroup("inspect"), Kind: policy.KindRule,
			Rule:      &policy.Rule{When: e.Rule.When, MatchedCount: stepCount, CorrectCount: stepCount, OccurrenceCount: spanCount},
			StepCount: len(rows), ActionStepCount: stepCount, OccurrenceCount: spanCount, RunCount: 4,
			StartCount: countStarts(rows, isInspect), EndCount: countStarts(rows, negate(isInspect))}, e)
		assertEqual(t, "literal count", 3, e.CountLiterals())
	}
}

func TestExplainWhenConstantActions(t *testing.T) {
	rows := []row{{0, signals{"x": 1}, "wait"}, {0, signals{"x": 2}, "wait"}}
	explainWhen(t, rows, "wait", policy.KindAlways)
	explainWhen(t, rows, "fly", policy.KindNever)
}

func TestExplainWhenMissingSignal(t *testing.T) {
	rows := simulate(newInspector(4), 1, 4, 400)
	for i := 0; i < len(rows); i += 10 {
		delete(rows[i].signals, "distance")
	}
	e := explainWhen(t, rows, "inspect", policy.KindRule)
	unknownCount := countRows(rows, func(i int) bool { return i%10 == 0 && rows[i].action == "inspect" })
	assertEqual(t, "unknown count", unknownCount, e.Rule.UnknownCount)
	assertEqual(t, "correct count", countRows(rows, matchAction(rows, "inspect"))-unknownCount, e.Rule.CorrectCount)
}

func TestExplainWhenLiteralBudget(t *testing.T) {
	scope := buildScope(simulate(newInspector(4), 1, 4, 400))
	p := policy.New(scope, concepts.NewVocabulary(scope, concepts.Settings{}), policy.Options{MaxLiterals: 2})
	assertEqual(t, "literal count", 2, mustGet(p.ExplainWhen(t.Context(), policy.NewSingletonGroup("inspect"))).CountLiterals())
}

func TestExplainWhenExcludesEffect(t *testing.T) {
	rows := simulate(newCharger(20), 1, 4, 600)
	for i, r := range rows {
		r.signals["current"] = 2 + r.signals["noise"]
		if !isRunStart(rows, i) && rows[i-1].action == "charge" {
			r.signals["current"] *= -1
		}
	}
	p := buildPolicy(rows)
	e := mustGet(p.ExplainWhen(t.Context(), policy.NewSingletonGroup("charge")))
	if e.Kind != policy.KindMemory || strings.Contains(e.Start.When.String(), "current") {
		t.Errorf("expected a start rule without current, actual %s", mustGet(json.Marshal(e)))
	}
	if exclusions := p.ListExclusions(); len(exclusions) != 1 || exclusions[0].Name != "current" {
		t.Errorf("exclusions: expected current, actual %v", exclusions)
	}
}

func TestExplainWhenDelayedReaction(t *testing.T) {
	const delaySteps = 3
	rows := simulate(func(random *rand.Rand) func(int) (signals, string) {
		history, isBlocked := make([]float64, delaySteps), 0.0
		return func(step int) (signals, string) {
			if step > delaySteps && random.Float64() < 0.1 {
				isBlocked = 1 - isBlocked
			}
			history = append(history, isBlocked)
			return signals{"blocked": isBlocked, "noise": random.Float64()}, []string{"drive", "stop"}[int(history[step])]
		}
	}, 1, 4, 500)
	e := explainWhen(t, rows, "stop", policy.KindRule)
	assertEquivalent(t, rows, e.Rule.When.String(), matchAction(rows, "stop"))
}

func TestExplainWhenDependsOnPreviousAction(t *testing.T) {
	rows := simulate(func(random *rand.Rand) func(int) (signals, string) {
		action := "wait"
		return func(int) (signals, string) {
			s := signals{"part_seen": drawFlag(random, 0.3), "is_defective": drawFlag(random, 0.5)}
			switch {
			case action == "inspect" && s["is_defective"] == 1:
				action = "discard"
			case action != "inspect" && s["part_seen"] == 1:
				action = "inspect"
			default:
				action = "wait"
			}
			return s, action
		}
	}, 1, 4, 500)
	assertEquivalent(t, rows, explainWhen(t, rows, "discard", policy.KindRule).Rule.When.String(), matchAction(rows, "discard"))
}

func TestExplainWhenCanceled(t *testing.T) {
	p := buildPolicy(simulate(newInspector(4), 1, 2, 200))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := p.ExplainWhen(ctx, policy.NewSingletonGroup("inspect")); !errors.Is(err, context.Canceled) {
		t.Errorf("expected %v, actual %v", context.Canceled, err)
	}
	assertEqual(t, "kind after a canceled call", policy.KindRule, mustGet(p.ExplainWhen(t.Context(), policy.NewSingletonGroup("inspect"))).Kind)
}

func TestExplainWhenConcurrent(t *testing.T) {
	rows := simulate(newInspector(4), 1, 2, 300)
	expected, p := explainWhen(t, rows, "inspect", policy.KindRule), buildPolicy(rows)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			assertEqual(t, "explanation", expected, mustGet(p.ExplainWhen(t.Context(), policy.NewSingletonGroup("inspect"))))
		})
	}
	group.Wait()
}

func TestFindActionRulesDefaultAction(t *testing.T) {
	rules := mustGet(buildPolicy(simulate(newBumper(6, 8), 1, 4, 500)).FindActionRules(t.Context(), policy.NewSingletonGroup("drive")))
	assertEqual(t, "kind", policy.KindDefault, rules.Kind)
	assertEqual(t, "other actions", []string{"reverse", "turn"}, rules.OtherActions)
	assertEqual(t, "other explanations", 2, len(rules.OtherExplanations))
	assertEqual(t, "is accurate", true, rules.IsAccurate())
}

func TestFindActionRulesGroup(t *testing.T) {
	rows := simulate(newInspector(4), 1, 4, 400)
	p := buildPolicy(rows)
	active := mustGet(p.FindActionRules(t.Context(), policy.Group{Name: "move", Actions: []string{"inspect", "retreat"}}))
	assertEquivalent(t, rows, active.Rule.When.String(), matchAction(rows, "inspect", "retreat"))
	assertEqual(t, "members of a group with a rule", 0, len(active.MemberExplanations))
	all := mustGet(p.FindActionRules(t.Context(), policy.Group{Name: "act", Actions: []string{"inspect", "retreat", "wait"}}))
	assertEqual(t, "kind", policy.KindAlways, all.Kind)
	assertEqual(t, "members of a group without a rule", 3, len(all.MemberExplanations))
}
