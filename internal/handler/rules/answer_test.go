package rules_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/handler/handlertest"
	"github.com/debrief-workbench/debrief/internal/handler/logs"
)

func TestAnswerCountsMatchRecount(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for name, w := range map[string]*explain.Workbench{
		"sorter":  handlertest.OpenLogs(t, writeRuns(t, "log.csv", 5, 5, 600, newSorter(0.1))),
		"mower":   handlertest.OpenLogs(t, writeRuns(t, "log.csv", 6, 3, 3000, newMower(0.005))),
		"factory": handlertest.OpenLogs(t, handlertest.Simulate(t, "factory", 7)),
	} {
		checkCounts := func(r *answer.Rule, transition string) {
			taken := fmt.Sprintf("action == %q", r.Action)
			actual := []int{r.Matched, r.Correct, r.Total}
			expected := []int{handlertest.CountSteps(t, w, "%s", r.When), handlertest.CountSteps(t, w, "(%s) && %s", r.When, taken), handlertest.CountSteps(t, w, "%s", taken)}
			if transition != "" {
				actual, expected = append(actual, r.Occasions), append(expected, handlertest.CountSteps(t, w, "%s(%s) && (%s)", transition, taken, r.When))
			}
			if !slices.Equal(actual, expected) {
				t.Errorf("%s: %s when %s: expected counts %v, actual %v", name, r.Action, r.When, expected, actual)
			}
		}
		questions, ruleCount := []string{"what do you do when t > 30", "how do you decide"}, 0
		for action, stepCount := range handlertest.Ask(t, w, "what can you do").StepCountByAction {
			questions = append(questions, "when do you "+action, "why did you "+action)
			if expected := handlertest.CountSteps(t, w, "action == %q", action); stepCount != expected {
				t.Errorf("%s: %s: expected %d steps, actual %d", name, action, expected, stepCount)
			}
		}
		for _, q := range questions {
			a := handlertest.Ask(t, w, q)
			for _, r := range a.Rules {
				checkCounts(&r, "")
				ruleCount++
			}
			for transition, r := range map[string]*answer.Rule{"starts": a.Start, "ends": a.Stop} {
				if r != nil {
					checkCounts(r, transition)
				}
			}
			for action, stepCount := range a.StepCountByAction {
				if expected := handlertest.CountSteps(t, w, "t > 30 && action == %q", action); stepCount != expected {
					t.Errorf("%s: %q: %s: expected %d steps, actual %d", name, q, action, expected, stepCount)
				}
			}
		}
		listing := handlertest.Must(w.Rules.Show(t.Context()))(t)
		if errorCount := handlertest.CountSteps(t, w, "action != (%s)", listing.Expression); ruleCount == 0 || listing.Fidelity != float64(listing.StepCount-errorCount)/float64(listing.StepCount) {
			t.Errorf("%s: expected rules and the fidelity of %d errors, actual %d rules and fidelity %v", name, errorCount, ruleCount, listing.Fidelity)
		}
	}
}

func TestWhyNotListsExactBlockers(t *testing.T) {
	w := handlertest.OpenLogs(t, writeRuns(t, "log.csv", 1, 8, 1500, newSorter(0.02)))
	satisfied := map[string]string{"estop": "!estop", "gap_m": "gap_m > 0.6", "part_x": "4.1 < part_x < 8.9", "shift": `shift == "day"`}
	violated := map[string]string{"estop": "estop", "gap_m": "gap_m < 0.4", "part_x": "part_x > 9.1", "shift": `shift == "night"`}
	for _, expected := range [][]string{{"estop"}, {"gap_m"}, {"part_x"}, {"shift"}, {"estop", "shift"}, nil} {
		where := fmt.Sprintf(`battery > 20 && (action == "sort") == %v`, expected == nil)
		for signal, condition := range satisfied {
			if slices.Contains(expected, signal) {
				condition = violated[signal]
			}
			where += " && " + condition
		}
		steps := handlertest.Must(w.Logs.ListSteps(t.Context(), logs.Selection{Where: where, Select: []string{"t"}}))(t)
		formatFirstRow := func(column int) string { return steps.Columns[column].Format(steps.Columns[column].At(0)) }
		a := handlertest.Must(w.Ask(t.Context(), explain.Question{Text: "why didn't you sort?", Run: formatFirstRow(0), At: formatFirstRow(1)}))(t)
		var actual []string
		for _, b := range a.Blockers {
			actual = append(actual, strings.Fields(strings.TrimPrefix(b.Condition, "!"))[0])
		}
		if !slices.Equal(actual, expected) || *a.TakenAction != formatFirstRow(2) || expected == nil && !strings.HasPrefix(a.Text(), "I did sort then.") {
			t.Errorf("expected blockers %v, actual %v in\n%s", expected, actual, a.Text())
		}
	}
}

func TestMDPCountsMatchRecount(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	w := handlertest.OpenLogs(t, handlertest.Simulate(t, "factory", 1))
	model := handlertest.Must(w.Rules.LoadModel(t.Context()))(t)
	mdp := handlertest.Must(model.BuildMDP(model.ListConcepts(handlertest.Must(model.Summarize(t.Context()))(t))))(t)
	exitCounts := make([]int, len(mdp.States))
	for _, transition := range mdp.Transitions {
		exitCounts[transition[0]] += transition[3]
	}
	for i, state := range mdp.States[:12] {
		for a, stepCount := range state.Counts {
			if stepCount == 0 {
				continue
			}
			if expected := handlertest.CountSteps(t, w, "%s && action == %q", mdp.FormatStateExpression(state), mdp.Actions[a].Action); stepCount != expected {
				t.Errorf("%s: %s: expected %d steps, actual %d", mdp.FormatStateExpression(state), mdp.Actions[a].Action, expected, stepCount)
			}
		}
		if expected := handlertest.CountSteps(t, w, "%s && t < 599.5", mdp.FormatStateExpression(state)); exitCounts[i] != expected {
			t.Errorf("%s: expected %d transitions, actual %d", mdp.FormatStateExpression(state), expected, exitCounts[i])
		}
	}
}

func TestEdgeCaseLogsGiveValidAnswersAndChecks(t *testing.T) {
	logCount := uint64(60)
	if testing.Short() {
		logCount = 10
	}
	for seed := range logCount {
		text := generateEdgeCaseLog(rand.New(rand.NewPCG(seed, 1)))
		w := handlertest.Open(t, explain.Options{Logs: []string{"-"}, Stdin: strings.NewReader(text)})
		model, err := w.Rules.LoadModel(t.Context())
		if err != nil && strings.Contains(err.Error(), "no actions to explain") {
			continue
		} else if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		questions := []string{"how do you decide", "why", "what do you do when known(a)"}
		for _, u := range model.Actions {
			verb := phrase.NewFormatter(w.Session).WithSteps(model.Spec, model.Scope.Steps).FormatAction(u.Action)
			questions = append(questions, "when do you "+verb, "why did you "+verb, "why didn't you "+verb)
		}
		for _, q := range questions {
			a := handlertest.Ask(t, w, q)
			if _, err := json.Marshal(a); err != nil || a.Kind == "unclear" || strings.Contains(a.Text(), "NaN") || strings.Contains(a.Text(), "%!") {
				t.Fatalf("seed %d: %q: expected a valid answer, actual error %v and\n%s", seed, q, err, a.Text())
			}
			for _, block := range a.Blocks {
				if block.Where != "" {
					handlertest.CountSteps(t, handlertest.Open(t, explain.Options{Logs: []string{"-"}, Stdin: strings.NewReader(text)}), "%s", block.Where)
				}
			}
		}
		handlertest.Must(w.Rules.ListConcepts(t.Context()))(t)
		handlertest.Must(w.Rules.FormatGraph(t.Context()))(t)
		path := t.TempDir() + "/model.json"
		handlertest.Must(handlertest.Open(t, explain.Options{Logs: []string{"-"}, Stdin: strings.NewReader(text)}).Rules.Learn(t.Context(), path))(t)
		handlertest.Must(handlertest.Open(t, explain.Options{Model: path}).Rules.Show(t.Context()))(t)
	}
}
