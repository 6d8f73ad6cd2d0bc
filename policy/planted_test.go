package policy_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/policy"
	"github.com/debrief-workbench/debrief/runlog"
)

const stepSeconds = 0.5

type signals = map[string]float64

// A row is one step of a simulated log. The oracles read only rows, never the package's own counts.
type row struct {
	run     int
	signals signals
	action  string
}

// A controller returns the step function of one run, which holds that run's state.
type controller func(random *rand.Rand) func(step int) (signals, string)

func simulate(newRun controller, seed uint64, runCount, stepCount int) (rows []row) {
	random := rand.New(rand.NewPCG(seed, 0))
	for run := range runCount {
		advance := newRun(random)
		for step := range stepCount {
			values, action := advance(step)
			rows = append(rows, row{run, values, action})
		}
	}
	return rows
}

func drawFlag(random *rand.Rand, probability float64) float64 {
	if random.Float64() < probability {
		return 1
	}
	return 0
}

// newInspector inspects if feed_on && part_seen && distance < maxDistance, retreats if !feed_on && distance >= 7,
// and otherwise waits.
func newInspector(maxDistance float64) controller {
	return func(random *rand.Rand) func(int) (signals, string) {
		return func(int) (signals, string) {
			s := signals{"feed_on": drawFlag(random, 0.7), "part_seen": drawFlag(random, 0.7), "distance": float64(random.IntN(100)) / 10, "noise": random.Float64()}
			switch {
			case s["feed_on"] == 1 && s["part_seen"] == 1 && s["distance"] < maxDistance:
				return s, "inspect"
			case s["feed_on"] == 0 && s["distance"] >= 7:
				return s, "retreat"
			}
			return s, "wait"
		}
	}
}

// newCharger charges from battery < low until battery > 80, at a rate that varies between cycles.
func newCharger(low float64) controller {
	return func(random *rand.Rand) func(int) (signals, string) {
		battery, rate, action := 50+20*random.Float64(), -2.0, "patrol"
		return func(int) (signals, string) {
			battery += rate * (0.5 + random.Float64())
			if action == "patrol" && battery < low {
				action, rate = "charge", 2+3*random.Float64()
			} else if action == "charge" && battery > 80 {
				action, rate = "patrol", -1-2*random.Float64()
			}
			return signals{"battery": battery, "noise": random.Float64()}, action
		}
	}
}

// newBumper reverses for reverseSteps after a bump, then turns for turnSteps, and otherwise drives.
func newBumper(reverseSteps, turnSteps int) controller {
	return func(random *rand.Rand) func(int) (signals, string) {
		bumpStep := -1000
		return func(step int) (signals, string) {
			s := signals{"bump": 0, "noise": random.Float64()}
			if step > 0 && step-bumpStep > reverseSteps+turnSteps+3 && random.Float64() < 0.05 {
				s["bump"], bumpStep = 1, step
			}
			switch elapsed := step - bumpStep; {
			case elapsed < reverseSteps:
				return s, "reverse"
			case elapsed < reverseSteps+turnSteps:
				return s, "turn"
			}
			return s, "drive"
		}
	}
}

// concatRuns renumbers the runs of later to follow those of earlier.
func concatRuns(earlier, later []row) []row {
	rows := slices.Concat(earlier, later)
	for i := range later {
		rows[len(earlier)+i].run += earlier[len(earlier)-1].run + 1
	}
	return rows
}

func isRunStart(rows []row, i int) bool { return i == 0 || rows[i].run != rows[i-1].run }

// buildScope stores rows as one table. A signal that a row lacks, and the empty action, are missing values.
func buildScope(rows []row) *expr.Scope {
	names := map[string]bool{}
	for _, r := range rows {
		for name := range r.signals {
			names[name] = true
		}
	}
	stream := &runlog.Stream{IsTable: true}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		column := &runlog.Column{Name: name}
		for _, r := range rows {
			value, found := r.signals[name]
			if !found {
				value = runlog.Missing()
			}
			column.Append(value)
		}
		stream.Columns = append(stream.Columns, column)
	}
	log := &runlog.Log{Streams: []*runlog.Stream{stream}}
	actions := &runlog.Column{Name: "action", Kind: runlog.Category}
	for i, r := range rows {
		if isRunStart(rows, i) {
			stream.RunBounds = append(stream.RunBounds, i)
			log.Runs = append(log.Runs, runlog.Run{ID: strconv.Itoa(r.run)})
		}
		stream.Times = append(stream.Times, int64(i-stream.RunBounds[len(log.Runs)-1])*int64(stepSeconds*1e9))
		log.Runs[len(log.Runs)-1].End = stream.Times[i]
		if r.action == policy.Background {
			actions.Append(runlog.Missing())
			continue
		} else if !slices.Contains(actions.Labels, r.action) {
			actions.Labels = append(actions.Labels, r.action)
		}
		actions.Append(float64(slices.Index(actions.Labels, r.action)))
	}
	stream.RunBounds = append(stream.RunBounds, len(rows))
	steps := runlog.NewSteps(log, stream)
	steps.Action = actions
	return &expr.Scope{Steps: steps}
}

func newPolicy(scope *expr.Scope) *policy.Policy {
	return policy.New(scope, concepts.NewVocabulary(scope, concepts.Settings{Seed: 1}), policy.Options{Seed: 1})
}

func buildPolicy(rows []row) *policy.Policy { return newPolicy(buildScope(rows)) }

// mustGet panics on an error that the test does not expect.
func mustGet[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func explainWhen(t *testing.T, rows []row, action string, expected policy.ExplanationKind) *policy.Explanation {
	t.Helper()
	e := mustGet(buildPolicy(rows).ExplainWhen(t.Context(), policy.NewSingletonGroup(action)))
	if e.Kind != expected {
		t.Fatalf("kind of %s: expected %s, actual %s", action, expected, mustGet(json.Marshal(e)))
	}
	return e
}

func assertEqual[T any](t *testing.T, subject string, expected, actual T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("%s (-expected +actual):\n%s", subject, diff)
	}
}

// assertEquivalent requires expression to hold at exactly the rows that satisfy isExpected.
func assertEquivalent(t *testing.T, rows []row, expression string, isExpected func(i int) bool) {
	t.Helper()
	truth := mustGet(buildScope(rows).EvaluateCondition(mustGet(expr.Parse(expression))))
	for i, r := range rows {
		if actual := truth.True.Test(uint(i)); actual != isExpected(i) {
			t.Fatalf("%s at row %d, %v: expected %v, actual %v", expression, i, r, !actual, actual)
		}
	}
}

func matchAction(rows []row, actions ...string) func(i int) bool {
	return func(i int) bool { return slices.Contains(actions, rows[i].action) }
}

func countRows(rows []row, matches func(i int) bool) (count int) {
	for i := range rows {
		if matches(i) {
			count++
		}
	}
	return count
}

// countSpans counts the maximal spans of matching rows within a run.
func countSpans(rows []row, matches func(i int) bool) int {
	return countRows(rows, func(i int) bool { return matches(i) && (isRunStart(rows, i) || !matches(i-1)) })
}

// countStarts counts the rows where matches becomes true within a run.
func countStarts(rows []row, matches func(i int) bool) int {
	return countRows(rows, func(i int) bool { return matches(i) && !isRunStart(rows, i) && !matches(i-1) })
}

func negate(matches func(i int) bool) func(i int) bool {
	return func(i int) bool { return !matches(i) }
}
