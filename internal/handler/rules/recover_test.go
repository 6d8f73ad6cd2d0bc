package rules_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/handler/handlertest"
	"github.com/debrief-workbench/debrief/runlog"
)

func askCondition(t *testing.T, w *explain.Workbench, action string) string {
	t.Helper()
	a := handlertest.Ask(t, w, "when do you "+action)
	if len(a.Rules) != 1 {
		t.Fatalf("expected one rule, actual\n%s", a.Text())
	}
	return a.Rules[0].When
}

// checkEquivalent fails if the two conditions differ at more than 1% of the number of steps at which expected holds.
func checkEquivalent(t *testing.T, w *explain.Workbench, actual, expected string) {
	t.Helper()
	if mismatchCount, trueCount := handlertest.CountSteps(t, w, "holds(%s) != holds(%s)", actual, expected), handlertest.CountSteps(t, w, "%s", expected); trueCount == 0 || 100*mismatchCount > trueCount {
		t.Errorf("expected %s, which holds at %d steps; actual %s, which differs at %d", expected, trueCount, actual, mismatchCount)
	}
}

func TestRecoverRulesUnderNoise(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	heldOut := handlertest.OpenLogs(t, writeRuns(t, "fresh.csv", 99, 1, 10_000, newSorter(0)))
	for seed := range uint64(2) {
		w := handlertest.OpenLogs(t, writeRuns(t, "log.csv", seed, 8, 1500, newSorter(0.03)))
		for action, expected := range sorterRules {
			actual := askCondition(t, w, action)
			checkEquivalent(t, heldOut, actual, expected)
			if len(actual) > len(expected)+8 {
				t.Errorf("expected a condition as short as %s, actual %s", expected, actual)
			}
		}
		listing := handlertest.Must(w.Rules.Show(t.Context()))(t)
		if errorCount := handlertest.CountSteps(t, heldOut, "action != (%s)", listing.Expression); errorCount > 20 || listing.LiteralCount > 8 || listing.HeldOut.Fidelity < 0.97 {
			t.Errorf("expected at most 20 errors, 8 literals and a held-out fidelity of 0.97, actual %d errors with\n%s", errorCount, listing.Text())
		}
	}
}

func TestRecoverSimulatorRules(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for name, conditionByAction := range map[string]map[string]string{
		"factory": {"inspect": "feed_on && part_seen && 8 <= part_x <= 10 && person_distance_m >= 1", "halt": "person_distance_m < 1",
			"deliver": "carrying && person_distance_m >= 1", "assemble": "parts_in_tray >= 3 && person_distance_m >= 1"},
		"delivery": {"get gear": "!has_gear && x == 7 && y == 1", "move north": "has_gear && y < 7", "move west": "has_gear && y == 7 && x > 1", "move east": "!has_gear && x < 7"},
		"cartpole": {"push right": "angle + 0.3*spin + 0.1*velocity > 0"},
	} {
		directory := handlertest.Simulate(t, name, 2)
		declared := handlertest.OpenLogs(t, directory)
		os.Remove(filepath.Join(directory, "debrief.yaml"))
		for action, expected := range conditionByAction {
			checkEquivalent(t, declared, askCondition(t, handlertest.OpenLogs(t, directory), action), expected)
			actual := askCondition(t, declared, action)
			checkEquivalent(t, declared, actual, expected)
			if name == "factory" && strings.ContainsAny(actual, "<>") {
				t.Errorf("expected only declared concepts, actual %s", actual)
			}
		}
	}
}

func TestRecoverMemoryExcludesEffects(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for _, noise := range []float64{0, 0.01} {
		w := handlertest.OpenLogs(t, writeRuns(t, "log.csv", 1, 6, 4000, newMower(noise)))
		cool, back := handlertest.Ask(t, w, "when do you cool down"), handlertest.Ask(t, w, "when do you back up")
		if cool.Start == nil || cool.Stop == nil || back.Start == nil || cool.Rules != nil {
			t.Fatalf("noise %v: expected start and stop conditions, actual\n%s%s", noise, cool.Text(), back.Text())
		}
		actual := fmt.Sprintf("%s; %s; %s; %v", cool.Start.When, cool.Stop.When, back.Start.When, back.DurationSeconds)
		actual = strings.NewReplacer(">=", ">", "<=", "<").Replace(actual)
		if expected := "motor_temp > 80; motor_temp < 45; bump; 2"; actual != expected {
			t.Errorf("noise %v: expected %s, actual %s", noise, expected, actual)
		}
		for _, q := range []string{"when do you mow", "how do you decide what to do", "what do you do when motor temp is above 60", "why did you cool down", "why didn't you back up"} {
			if text := handlertest.Ask(t, w, q).Text(); strings.Contains(text, "fan") || strings.Contains(text, "wheels") || strings.Contains(text, "loops") {
				t.Errorf("noise %v: %q: expected no effect or counter signal, actual\n%s", noise, q, text)
			}
		}
	}
}

func TestUnloggedCauseGivesNoRule(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	w := handlertest.Open(t, explain.Options{Logs: []string{writeRuns(t, "log.csv", 1, 6, 4000, newMower(0))}, Ignore: []string{"motor_temp"}})
	if a := handlertest.Ask(t, w, "when do you cool down"); a.Rules != nil || a.Start != nil || a.Stop != nil {
		t.Errorf("expected no rule, actual\n%s", a.Text())
	}
}

func TestRandomActionGivesNoRule(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for _, occurrenceCount := range []int{1, 3, 12} {
		w := handlertest.OpenLogs(t, writeRuns(t, "log.csv", uint64(occurrenceCount), 1, 1500, func(random *rand.Rand) controller {
			levels, slots, step := make([]float64, 80), random.Perm(14)[:occurrenceCount], 0
			return func(log *runlog.Writer) string {
				for i := range levels {
					levels[i] += sampleUniform(random, -1, 1)
					log.Number(fmt.Sprintf("drift_%c%c", 'a'+i/26, 'a'+i%26), levels[i])
				}
				step++
				for _, slot := range slots {
					if elapsedSteps := step - 100*(slot+1); elapsedSteps >= 0 && elapsedSteps < 20+slot*slot%31 {
						return "beep"
					}
				}
				return "cruise"
			}
		}))
		if a := handlertest.Ask(t, w, "when do you beep"); a.Rules != nil || a.Start != nil || !strings.Contains(a.Text(), "chance") {
			t.Errorf("%d occurrences: expected no rule, actual\n%s", occurrenceCount, a.Text())
		}
		if listing := handlertest.Must(w.Rules.Show(t.Context()))(t); len(listing.Rules) > 0 {
			t.Errorf("%d occurrences: expected no ordered rules, actual\n%s", occurrenceCount, listing.Text())
		}
	}
}

func TestRecoverTemporalRules(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	// Each controller receives the readings of a drifting gap and its previous actions, both latest first.
	for _, c := range []struct {
		action, expected string
		decide           func(gaps []float64, previousActions []string) string
	}{
		{"brake", "I always brake when gap was below 1 m (0.4 s earlier).", func(gaps []float64, _ []string) string {
			return phrase.Choose(gaps[4] < 1, "brake", "drive")
		}},
		{"brake", "I always brake when gap was below 1 m throughout the last 0.8 s.", func(gaps []float64, _ []string) string {
			return phrase.Choose(slices.Max(gaps[:9]) < 1, "brake", "drive")
		}},
		{"spin", "I spin for 1.2 s when I have just finished reversing.", func(gaps []float64, previousActions []string) string {
			switch {
			case previousActions[0] == "reverse" && slices.Contains(previousActions[:5], "drive"), previousActions[0] == "drive" && gaps[0] < 0.3:
				return "reverse"
			case previousActions[0] == "reverse", previousActions[0] == "spin" && slices.Contains(previousActions[:12], "reverse"):
				return "spin"
			}
			return "drive"
		}},
		{"reject", "I always reject when gap is below 1 m and I have just been weighing.", func(gaps []float64, previousActions []string) string {
			if previousActions[0] == "weigh" {
				return phrase.Choose(gaps[0] < 1, "reject", "accept")
			}
			return phrase.Choose(int(100*gaps[0])%7 == 0, "weigh", "drive")
		}},
		{"scan", "I scan for 0.5 s when I have been driving for 3 s.", func(_ []float64, previousActions []string) string {
			return phrase.Choose(!slices.Contains(previousActions[:30], "scan") || previousActions[0] == "scan" && previousActions[4] != "scan", "scan", "drive")
		}},
	} {
		w := handlertest.OpenLogs(t, writeRuns(t, "log.csv", 1, 2, 4000, func(random *rand.Rand) controller {
			gaps, previousActions := slices.Repeat([]float64{2}, 30), slices.Repeat([]string{"drive"}, 30)
			return func(log *runlog.Writer) string {
				gaps = append([]float64{math.Round(100*(gaps[0]+0.05*(1.5-gaps[0])+sampleUniform(random, -0.4, 0.4))) / 100}, gaps[:29]...)
				previousActions = append([]string{c.decide(gaps, previousActions)}, previousActions[:29]...)
				log.Number("gap_m", gaps[0]).Number("wifi", sampleUniform(random, 0, 1))
				return previousActions[0]
			}
		}))
		if a := handlertest.Ask(t, w, "when do you "+c.action); a.Blocks[0].Text != c.expected {
			t.Errorf("expected %s, actual\n%s", c.expected, a.Text())
		}
	}
}

func TestRandomMissingValuesAreNotCause(t *testing.T) {
	w := handlertest.OpenLogs(t, writeRuns(t, "log.csv", 1, 1, 4000, func(random *rand.Rand) controller {
		gap := 2.0
		return func(log *runlog.Writer) string {
			gap += 0.05*(2-gap) + sampleUniform(random, -0.5, 0.5)
			log.Number("gap", []float64{gap, gap, runlog.Missing()}[random.IntN(3)])
			return phrase.Choose(gap < 0.8, "halt", "drive")
		}
	}))
	if a := handlertest.Ask(t, w, "when do you drive"); len(a.Rules) != 1 || a.Rules[0].When != "gap > 0.8" || !strings.Contains(a.Text(), "was missing") {
		t.Errorf("expected the rule gap > 0.8 and a note on missing values, actual\n%s", a.Text())
	}
}

func TestTimerIsPreferredToDriftingSignal(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	w := handlertest.OpenLogs(t, writeRuns(t, "log.csv", 1, 12, 400, func(random *rand.Rand) controller {
		step := -1
		return func(log *runlog.Writer) string {
			step++
			log.Number("battery", 90-float64(step)/20+sampleUniform(random, -0.3, 0.3))
			return phrase.Choose(step >= 300, "return", "survey")
		}
	}))
	if a := handlertest.Ask(t, w, "when do you return"); a.Rules != nil || !strings.HasPrefix(a.Text(), "I start returning 30 s into each run") {
		t.Errorf("expected a timer of 30 s, actual\n%s", a.Text())
	}
}

func TestRecoverEachTermForm(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	type readings struct {
		sonar, ray [12]float64
		a, b       float64
		p, q       bool
	}
	for expected, isTurning := range map[string]func(r readings) bool{
		"min(US4, US5, US6) < 0.8": func(r readings) bool { return min(r.sonar[3], r.sonar[4], r.sonar[5]) < 0.8 },
		"min(scan.ranges[10:12], scan.ranges[0:2]) < 0.75": func(r readings) bool {
			return r.ray[10] < 0.75 || r.ray[11] < 0.75 || r.ray[0] < 0.75 || r.ray[1] < 0.75
		},
		"a - b > 0.5":                 func(r readings) bool { return r.a-r.b > 0.5 },
		"abs(a) > 0.6":                func(r readings) bool { return math.Abs(r.a) > 0.6 },
		"!known(scan.ranges[5]) && p": nil,
		"(p && !q) || (!p && q)":      func(r readings) bool { return r.p != r.q },
	} {
		w := handlertest.OpenLogs(t, writeRuns(t, "log.csv", 1, 1, 3000, func(random *rand.Rand) controller {
			return func(log *runlog.Writer) string {
				r := readings{a: sampleUniform(random, -1, 1), b: sampleUniform(random, -1, 1), p: random.IntN(2) == 0, q: random.IntN(2) == 0}
				for i := range r.sonar {
					r.sonar[i], r.ray[i] = sampleUniform(random, 0, 5), sampleUniform(random, 0, 5)
					if random.IntN(4) == 0 {
						r.ray[i] = runlog.Missing()
					}
					log.Number(fmt.Sprint("US", i+1), r.sonar[i]).Number(fmt.Sprintf("scan.ranges[%d]", i), r.ray[i])
				}
				log.Number("a", r.a).Number("b", r.b).Bool("p", r.p).Bool("q", r.q)
				if isTurning == nil && runlog.IsMissing(r.ray[5]) && r.p || isTurning != nil && isTurning(r) {
					return "turn"
				}
				return "drive"
			}
		}))
		actual := askCondition(t, w, "turn")
		checkEquivalent(t, w, actual, expected)
		if len(actual) > len(expected)+2 {
			t.Errorf("expected a condition as short as %s, actual %s", expected, actual)
		}
	}
}
