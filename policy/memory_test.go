package policy_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/debrief-workbench/debrief/policy"
)

// assertTransitionRule requires rule to predict exactly when isAfter becomes true, among the steps where it could.
func assertTransitionRule(t *testing.T, rows []row, rule *policy.Rule, isAfter func(i int) bool) {
	t.Helper()
	if rule == nil {
		t.Fatal("expected a transition rule, actual nil")
	}
	truth := mustGet(rule.When.Evaluate(buildScope(rows)))
	errorCount := countRows(rows, func(i int) bool {
		return !isRunStart(rows, i) && !isAfter(i-1) && truth.True.Test(uint(i)) != isAfter(i)
	})
	assertEqual(t, "errors of "+rule.When.String(), 0, errorCount)
	assertEqual(t, "occurrence count", countStarts(rows, isAfter), rule.OccurrenceCount)
	assertEqual(t, "eligible count", countStarts(rows, isAfter), rule.EligibleCount)
}

func TestMemoryHysteresis(t *testing.T) {
	for seed := range uint64(3) {
		rows := simulate(newCharger(20), seed, 4, 600)
		e, isCharge := explainWhen(t, rows, "charge", policy.KindMemory), matchAction(rows, "charge")
		assertTransitionRule(t, rows, e.Start, isCharge)
		assertTransitionRule(t, rows, e.Stop, negate(isCharge))
		if start, stop := e.Start.When.ListLiterals(), e.Stop.When.ListLiterals(); e.CountLiterals() != 2 || math.Abs(start[0].Value-20) > 0.5 || math.Abs(stop[0].Value-80) > 0.5 {
			t.Errorf("expected thresholds 20 and 80, actual %v and %v", e.Start.When, e.Stop.When)
		}
	}
}

func TestMemoryIgnoresGlitches(t *testing.T) {
	rows := simulate(newCharger(20), 1, 4, 900)
	startCount := countStarts(rows, matchAction(rows, "charge"))
	for i := 50; i < len(rows)-50; i += 97 {
		if !slices.ContainsFunc(rows[i-4:i+5], func(r row) bool { return r.action != "patrol" || r.run != rows[i].run }) {
			rows[i].action = "charge"
		}
	}
	e := explainWhen(t, rows, "charge", policy.KindMemory)
	assertEqual(t, "glitch count", countStarts(rows, matchAction(rows, "charge"))-startCount, e.GlitchCount)
	assertEqual(t, "starts that the rule explains", startCount, e.Start.OccurrenceCount)
}

func TestMemoryTimer(t *testing.T) {
	for _, reverseSteps := range []int{4, 6, 15} {
		rows := simulate(newBumper(reverseSteps, 0), 1, 4, 500)
		e, isReverse := explainWhen(t, rows, "reverse", policy.KindMemory), matchAction(rows, "reverse")
		assertTransitionRule(t, rows, e.Start, isReverse)
		assertEqual(t, "duration", float64(reverseSteps)*stepSeconds, e.DurationSeconds)
		endCount := countStarts(rows, negate(isReverse))
		assertEqual(t, "complete and on-time counts", []int{endCount, endCount}, []int{e.CompleteCount, e.OnTimeCount})
	}
}

func TestMemoryStartsAfterPredecessor(t *testing.T) {
	rows := simulate(newBumper(6, 8), 1, 4, 500)
	e := explainWhen(t, rows, "turn", policy.KindMemory)
	assertTransitionRule(t, rows, e.Start, matchAction(rows, "turn"))
	assertEqual(t, "trigger", []string{"reverse"}, e.Start.When.ListLiterals()[0].Term.Names)
	assertEqual(t, "duration", 8*stepSeconds, e.DurationSeconds)
}

func TestMemorySourceActions(t *testing.T) {
	rows := simulate(func(random *rand.Rand) func(int) (signals, string) {
		action, endStep := "idle", 0
		return func(step int) (signals, string) {
			s := signals{"button": drawFlag(random, 0.06)}
			switch {
			case step < endStep:
			case action != "idle":
				action, endStep = "idle", step+1
			case s["button"] == 1:
				action, endStep = "pour", step+8
			case random.Float64() < 0.04:
				action, endStep = "clean", step+10+random.IntN(30)
			}
			return s, action
		}
	}, 1, 4, 800)
	e := explainWhen(t, rows, "pour", policy.KindMemory)
	assertEqual(t, "source actions", []string{"idle"}, e.SourceActions)
	assertEqual(t, "excluded actions", []string{"clean"}, e.ExcludedActions)
}

func newScheduledLander(landStep int) controller {
	return func(random *rand.Rand) func(int) (signals, string) {
		return func(step int) (signals, string) {
			if step >= landStep {
				return signals{"noise": random.Float64()}, "land"
			}
			return signals{"noise": random.Float64()}, "hover"
		}
	}
}

func TestExplainWhenSchedule(t *testing.T) {
	rows := simulate(newScheduledLander(40), 1, 6, 60)
	e := explainWhen(t, rows, "land", policy.KindSchedule)
	assertEqual(t, "schedule", 40*stepSeconds, e.ScheduleSeconds)
	assertEqual(t, "memory", policy.Memory{}, e.Memory)

	model := mustGet(buildPolicy(rows).Learn(t.Context()))
	counted := mustGet(buildPolicy(concatRuns(rows, simulate(newScheduledLander(20), 2, 2, 60))).CountModel(model))
	assertEqual(t, "off-schedule count", 2, counted.GetActionRules(policy.NewSingletonGroup("land")).OffScheduleCount)
}
