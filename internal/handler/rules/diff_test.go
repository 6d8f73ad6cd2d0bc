package rules_test

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/handler/handlertest"
)

func TestDiffFindsControllerChange(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for _, c := range []struct {
		diffScenario
		action, where, expectedText string
	}{
		{newHaulerScenario("threshold", 4, nil, func(h *hauler) { h.haltGapMeters = 1.3 }), "halt", "1 <= gap_m < 1.3", "I now halt"},
		{newHaulerScenario("trigger", 10, nil, func(h *hauler) { h.chargeStartLevel = 25 }), "charge", `20 <= battery < 25 && !holds(prev(action == "charge"))`, "I now start charging"},
		{newHaulerScenario("timer", 2, nil, func(h *hauler) { h.liftStepCount = 12 }), "lift", `holds(0.85 <= held(prev(action) == "lift") < 1.05)`, "I now lift for 1.2 s; before, it was 1 s."},
		{newHaulerScenario("elsewhere", 4, nil, func(h *hauler) { h.haltGapMeters, h.crowding, h.ambient = 1.3, 2, 30 }), "halt", "1 <= gap_m < 1.3", "Different throughout: ambient."},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			oldPath, newPath := c.writeLogs(t, 1)
			d := diffLogs(t, oldPath, newPath)
			if len(d.Changes) != 1 || !d.HasChanged || d.Changes[0].Action != c.action || !strings.Contains(d.Text(), c.expectedText) {
				t.Fatalf("expected one change, to %s, and %q in:\n%s", c.action, c.expectedText, d.Text())
			}
			change := d.Changes[0]
			for path, counts := range map[string]answer.ActionCounts{oldPath: change.Old, newPath: change.New} {
				w := handlertest.OpenLogs(t, path)
				if outsideCount := handlertest.CountSteps(t, w, "(%s) && !(%s)", change.When, c.where); outsideCount > 0 || 2*counts.StepCount < handlertest.CountSteps(t, w, "%s", c.where) {
					t.Errorf("expected a condition equivalent to %s, actual %s", c.where, change.When)
				}
				for action, actual := range counts.StepCountByAction {
					if expected := handlertest.CountSteps(t, w, "(%s) && action == %q", change.When, action); expected != actual {
						t.Errorf("%s: expected the %d steps that the check lists, actual %d", action, expected, actual)
					}
				}
			}
		})
	}
}

func TestDiffIgnoresEnvironmentChange(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for _, c := range []diffScenario{
		newHaulerScenario("seeds", 4, nil, nil),
		newHaulerScenario("noisy", 2, addNoise, nil),
		newHaulerScenario("slow charger in a crowd", 4, nil, func(h *hauler) { h.charger, h.crowding = 0.4, 3 }),
		newHaulerScenario("always hot", 2, nil, func(h *hauler) { h.heat = 80 }),
		{"hidden goal", rover{0.3}.build, rover{0.7}.build, 10},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if oldPath, newPath := c.writeLogs(t, 1); diffLogs(t, oldPath, newPath).HasChanged {
				t.Errorf("expected no change, actual\n%s", diffLogs(t, oldPath, newPath).Text())
			}
		})
	}
}

func TestDiffReportsUnmatchedSituation(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	oldPath, newPath := newHaulerScenario("", 2, nil, func(h *hauler) { h.heat = 58 }).writeLogs(t, 1)
	d := diffLogs(t, oldPath, newPath)
	if d.HasChanged || !slices.ContainsFunc(d.Unmatched, func(u answer.Difference) bool {
		return u.Action == "cool" && strings.Contains(u.When, "motor_temp > 60") && u.Old.StepCount == 0
	}) {
		t.Errorf("expected no change and an unmatched situation for cool, actual\n%s", d.Text())
	}
}

func TestDiffIsSymmetricAndDeterministic(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	oldPath, newPath := diffScenario{"", balancer{0.3, 0, 0.5}.build, balancer{0.6, 0, 0.5}.build, 1}.writeLogs(t, 1)
	d, reversed := diffLogs(t, oldPath, newPath), diffLogs(t, newPath, oldPath)
	if !d.HasChanged || len(reversed.Changes) != len(d.Changes) {
		t.Errorf("expected equally many changes in both directions, actual\n%s\nand reversed\n%s", d.Text(), reversed.Text())
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if singleCore := diffLogs(t, oldPath, newPath); singleCore.Text() != d.Text() {
		t.Errorf("on one core: expected\n%s\nactual\n%s", d.Text(), singleCore.Text())
	}
}

func TestDiffPreservesSessionLog(t *testing.T) {
	oldPath, newPath := diffScenario{"", balancer{0.3, 0, 0.5}.build, balancer{0.3, 0, 0.5}.build, 1}.writeLogs(t, 1)
	w := handlertest.OpenLogs(t, newPath)
	expected := handlertest.CountSteps(t, w, "angle > 0")
	handlertest.Must(w.Rules.Diff(t.Context(), []string{oldPath}, false))(t)
	if listing := handlertest.Must(w.Rules.Show(t.Context()))(t); handlertest.CountSteps(t, w, "angle > 0") != expected || listing.StepCount != 1200 {
		t.Errorf("expected the same log of 1200 steps after Diff, actual %d steps", listing.StepCount)
	}
}

func TestDiffEdgeCaseLogs(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	directory := t.TempDir()
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		oldPath, newPath := handlertest.WriteFile(t, directory, "old.csv", generateEdgeCaseLog(random)), handlertest.WriteFile(t, directory, "new.csv", generateEdgeCaseLog(random))
		if d, err := handlertest.OpenLogs(t, newPath).Rules.Diff(t.Context(), []string{oldPath}, true); err == nil && strings.Contains(d.Text(), "NaN") {
			t.Errorf("seed %d: expected no NaN, actual\n%s", seed, d.Text())
		}
	}
}
