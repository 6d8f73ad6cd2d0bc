package policy_test

import (
	"slices"
	"testing"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/policy"
	"github.com/debrief-workbench/debrief/runlog"
)

func listSignalNames(facts []policy.Fact) (names []string) {
	for _, f := range facts {
		names = append(names, f.Term.Source)
	}
	slices.Sort(names)
	return names
}

// findNearestRow returns the closest row of the same run with action, preferring the earlier of two, or -1.
func findNearestRow(rows []row, step int, action string) int {
	nearest := -1
	for i, r := range rows {
		if r.run == rows[step].run && r.action == action && (nearest < 0 || max(i-step, step-i) < max(nearest-step, step-nearest)) {
			nearest = i
		}
	}
	return nearest
}

func TestExplainWhyNotListsFalseLiterals(t *testing.T) {
	rows := simulate(newInspector(4), 1, 4, 400)
	p := buildPolicy(rows)
	for step := 0; step < len(rows); step += 7 {
		s := rows[step].signals
		var expected []string
		for name, holds := range map[string]bool{"distance": s["distance"] < 4, "feed_on": s["feed_on"] == 1, "part_seen": s["part_seen"] == 1} {
			if !holds {
				expected = append(expected, name)
			}
		}
		if expected == nil {
			continue
		}
		slices.Sort(expected)
		result := mustGet(p.ExplainWhyNot(t.Context(), policy.NewSingletonGroup("inspect"), step))
		assertEqual(t, "blockers", expected, listSignalNames(result.Blockers))
		assertEqual(t, "taken action", rows[step].action, result.TakenAction)
		assertEqual(t, "nearest step", findNearestRow(rows, step, "inspect"), result.NearestStep)
		for _, blocker := range result.Blockers {
			assertEqual(t, "value of "+blocker.Term.Source, s[blocker.Term.Source], blocker.ActualValue)
		}
	}
}

func TestExplainWhyRuleAndExceptions(t *testing.T) {
	rows := simulate(newInspector(4), 1, 4, 400)
	regular := slices.IndexFunc(rows, func(r row) bool { return r.action == "inspect" })
	extra := slices.IndexFunc(rows, func(r row) bool { return r.action == "wait" && r.signals["distance"] < 3 && r.signals["feed_on"] == 1 })
	omitted := findNearestRow(rows, 1000, "inspect")
	rows[extra].action, rows[omitted].action = "inspect", "wait"
	p, inspect := buildPolicy(rows), policy.NewSingletonGroup("inspect")

	result := mustGet(p.ExplainWhy(t.Context(), inspect, regular))
	assertEqual(t, "supporting literals", []string{"distance", "feed_on", "part_seen"}, listSignalNames(result.SupportingLiterals))
	result = mustGet(p.ExplainWhy(t.Context(), inspect, extra))
	assertEqual(t, "supporting literals of an exception", nil, listSignalNames(result.SupportingLiterals))
	assertEqual(t, "unmet literals of an exception", []string{"part_seen"}, listSignalNames(result.UnmetLiterals))
	if result := mustGet(p.ExplainWhyNot(t.Context(), inspect, omitted)); result.Blockers != nil || result.TakenReason == nil || result.TakenReason.TakenAction != "wait" {
		t.Errorf("expected no blockers and an explanation of wait, actual %+v", result)
	}
}

func TestExplainWhyMemoryUsesStartStep(t *testing.T) {
	rows := simulate(newCharger(20), 1, 4, 600)
	p, charge := buildPolicy(rows), policy.NewSingletonGroup("charge")
	start := slices.IndexFunc(rows, func(r row) bool { return r.action == "charge" })
	result := mustGet(p.ExplainWhy(t.Context(), charge, start+5))
	assertEqual(t, "start step", start, result.StartStep)
	assertEqual(t, "is at run start", false, result.AtRunStart)
	assertEqual(t, "supporting literals", []string{"battery"}, listSignalNames(result.SupportingLiterals))
	assertEqual(t, "battery", rows[start].signals["battery"], result.SupportingLiterals[0].ActualValue)
	assertEqual(t, "latest start", start, p.FindLatestStart(charge, 0, start+5))
	assertEqual(t, "latest start before the first", -1, p.FindLatestStart(charge, 0, start))
	assertEqual(t, "blockers", []string{"battery"}, listSignalNames(mustGet(p.ExplainWhyNot(t.Context(), charge, start-3)).Blockers))
}

func TestExplainWhyDefaultAction(t *testing.T) {
	result := mustGet(buildPolicy(simulate(newBumper(6, 8), 1, 4, 500)).ExplainWhy(t.Context(), policy.NewSingletonGroup("drive"), 0))
	if len(result.BlockedActions) != 2 || !result.AtRunStart {
		t.Fatalf("expected 2 blocked actions at the start of the run, actual %+v", result)
	}
	assertEqual(t, "blockers of reverse", []string{"bump"}, listSignalNames(result.BlockedActions[0].Blockers))
}

func TestGapsStaleSensor(t *testing.T) {
	const stopStep = 300
	rows := simulate(newInspector(4), 1, 1, 400)
	scope := buildScope(rows)
	ranges := &runlog.Column{Name: "scan.range"}
	for _, r := range rows[:stopStep] {
		ranges.Append(r.signals["noise"] * r.signals["distance"])
	}
	log := scope.Steps.Log
	log.Streams = append(log.Streams,
		&runlog.Stream{Name: "/scan", Times: scope.Steps.Source.Times[:stopStep], RunBounds: []int{0, stopStep}, Columns: []*runlog.Column{ranges}},
		&runlog.Stream{Name: "/bumper", RunBounds: []int{0, 0}},
		&runlog.Stream{Name: "/camera", Times: []int64{0}, RunBounds: []int{0, 1}, UndecodedReason: "no definition"})
	steps := runlog.NewSteps(log, scope.Steps.Source)
	steps.Action = scope.Steps.Action
	p, inspect := newPolicy(&expr.Scope{Steps: steps}), policy.NewSingletonGroup("inspect")

	gaps := mustGet(p.FindActionRules(t.Context(), inspect)).Gaps
	if len(gaps.Empty) != 1 || len(gaps.Undecoded) != 1 || len(gaps.Stale) != 1 {
		t.Fatalf("expected 1 gap of each kind, actual %+v", gaps)
	}
	stale := gaps.Stale[0]
	assertEqual(t, "topics", []string{"/bumper", "/camera", "/scan"}, []string{gaps.Empty[0].Name, gaps.Undecoded[0].Name, stale.Stream.Name})
	if stale.From < stopStep || stale.From > stopStep+20 || stale.To != len(rows) {
		t.Errorf("expected stale steps from just after %d to %d, actual %d to %d", stopStep, len(rows), stale.From, stale.To)
	}
	assertEqual(t, "action step count", countRows(rows, func(i int) bool { return i >= stale.From && rows[i].action == "inspect" }), stale.ActionStepCount)
	for step, expected := range map[int]int{100: 0, 390: 1} {
		assertEqual(t, "stale topics at one step", expected, len(mustGet(p.ExplainWhy(t.Context(), inspect, findNearestRow(rows, step, "inspect"))).Gaps.Stale))
	}
}
