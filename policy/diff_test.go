package policy_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/debrief-workbench/debrief/policy"
)

func compareVersions(t *testing.T, oldRows, newRows []row) (*policy.Diff, []row) {
	rows := concatRuns(oldRows, newRows)
	return mustGet(buildPolicy(rows).CompareVersions(t.Context(), rows[len(oldRows)].run)), rows
}

func assertDifferenceCounts(t *testing.T, d *policy.Diff, changeCount, inconclusiveCount, unmatchedCount int) {
	t.Helper()
	if len(d.Changes) != changeCount || len(d.Inconclusive) != inconclusiveCount || len(d.Unmatched) != unmatchedCount {
		t.Fatalf("expected %d changes, %d inconclusive and %d unmatched, actual %+v", changeCount, inconclusiveCount, unmatchedCount, d)
	}
}

func TestCompareVersionsThresholdChange(t *testing.T) {
	d, rows := compareVersions(t, simulate(newInspector(4), 1, 4, 300), simulate(newInspector(6), 2, 4, 300))
	assertDifferenceCounts(t, d, 1, 0, 0)
	change := d.Changes[0]
	isChanged := func(i int) bool {
		s := rows[i].signals
		return s["feed_on"] == 1 && s["part_seen"] == 1 && s["distance"] >= 4 && s["distance"] < 6
	}
	assertEquivalent(t, rows, change.Where.String(), isChanged)
	for version, action := range []string{"wait", "inspect"} {
		matches := func(i int) bool { return isChanged(i) && rows[i].run/4 == version }
		expected := []policy.ActionStats{{Action: action, StepCount: countRows(rows, matches), OccurrenceCount: countSpans(rows, matches)}}
		assertEqual(t, "actions", expected, change.Counts[version].Actions)
		assertEqual(t, "involves "+action, true, change.InvolvesAction(version, action))
	}
}

func TestCompareVersionsSameController(t *testing.T) {
	for name, newRun := range map[string]controller{"rules": newInspector(4), "hysteresis": newCharger(20), "timers": newBumper(6, 8)} {
		t.Run(name, func(t *testing.T) {
			seedCount := uint64(5)
			if testing.Short() {
				seedCount = 1
			}
			for seed := range seedCount {
				d, _ := compareVersions(t, simulate(newRun, seed, 3, 400), simulate(newRun, 100+seed, 3, 400))
				assertDifferenceCounts(t, d, 0, 0, 0)
			}
		})
	}
}

func TestCompareVersionsTimerChange(t *testing.T) {
	d, _ := compareVersions(t, simulate(newBumper(6, 0), 1, 4, 400), simulate(newBumper(10, 0), 2, 4, 400))
	assertDifferenceCounts(t, d, 1, 0, 0)
	assertEqual(t, "durations", [2]float64{6 * stepSeconds, 10 * stepSeconds}, d.Changes[0].DurationSeconds)
}

func TestCompareVersionsStartThresholdChange(t *testing.T) {
	d, _ := compareVersions(t, simulate(newCharger(20), 1, 4, 500), simulate(newCharger(35), 2, 4, 500))
	assertDifferenceCounts(t, d, 1, 0, 0)
	assertEqual(t, "condition", "20 < battery < 35", d.Changes[0].When.String())
	counts := d.Changes[0].Counts[1]
	assertEqual(t, "steps at which the new version charges", counts.StepCount, counts.ActionStepCount)
}

// The controller is the same, but only the new logs have the distances at which it retreats.
func TestCompareVersionsEnvironmentChange(t *testing.T) {
	oldRows := slices.DeleteFunc(simulate(newInspector(4), 1, 4, 400), func(r row) bool { return r.signals["distance"] >= 7 })
	d, _ := compareVersions(t, oldRows, simulate(newInspector(4), 2, 4, 280))
	assertDifferenceCounts(t, d, 0, 0, 1)
	assertEqual(t, "unmatched action", "retreat", d.Unmatched[0].Action)
}

// No logged signal determines the action, so a shift in its rate is no proof of a software change.
func TestCompareVersionsRateShift(t *testing.T) {
	newRun := func(probability float64) controller {
		return func(random *rand.Rand) func(int) (signals, string) {
			return func(int) (signals, string) {
				s := signals{"part_seen": drawFlag(random, 0.5), "noise": random.Float64()}
				return s, []string{"wait", "grasp"}[int(s["part_seen"]*drawFlag(random, probability))]
			}
		}
	}
	d, _ := compareVersions(t, simulate(newRun(0.4), 1, 4, 400), simulate(newRun(0.8), 2, 4, 400))
	assertDifferenceCounts(t, d, 0, 1, 0)
	assertEqual(t, "is confounded", false, d.Inconclusive[0].IsConfounded)
}

func TestCompareVersionsSignalsAndRareActions(t *testing.T) {
	oldRows, newRows := simulate(newInspector(4), 1, 2, 300), simulate(newInspector(4), 2, 2, 300)
	for i := range oldRows {
		oldRows[i].signals["temperature"] = 20 + oldRows[i].signals["noise"]
		newRows[i].signals["temperature"] = 40 + newRows[i].signals["noise"]
		newRows[i].signals["humidity"] = math.Sin(float64(i))
	}
	newRows[10].action = "reboot"
	d, _ := compareVersions(t, oldRows, newRows)
	assertEqual(t, "exclusive signals", [2][]string{nil, {"humidity"}}, d.ExclusiveSignals)
	assertEqual(t, "disjoint signals", []string{"temperature"}, d.DisjointSignals)
	assertEqual(t, "untested actions", []string{"reboot"}, d.UntestedActions)
}

func TestCompareVersionsNoCommonSignals(t *testing.T) {
	rows := concatRuns(simulate(newCharger(20), 1, 1, 100), simulate(newInspector(4), 1, 1, 100))
	for _, r := range rows {
		delete(r.signals, "noise")
	}
	if _, err := buildPolicy(rows).CompareVersions(t.Context(), 1); !errors.Is(err, policy.ErrNoCommonSignals) {
		t.Errorf("expected %v, actual %v", policy.ErrNoCommonSignals, err)
	}
}
