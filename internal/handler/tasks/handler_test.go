package tasks_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/handler/handlertest"
	"github.com/debrief-workbench/debrief/internal/handler/tasks"
)

// writeRuns writes a log with one run for each of runs, which lists its steps separated by spaces.
func writeRuns(t *testing.T, runs ...string) string {
	text := "run,t,action\n"
	for run, steps := range runs {
		for i, step := range strings.Fields(steps) {
			text += fmt.Sprintf("%d,%d,%s\n", run+1, i, step)
		}
	}
	return handlertest.WriteFile(t, t.TempDir(), "log.csv", text)
}

// writeDemonstrations writes 20 runs in which the first two steps occur in either order.
func writeDemonstrations(t *testing.T) string {
	return writeRuns(t, slices.Repeat([]string{"get_cup open_box pour_water serve_tea", "open_box get_cup pour_water serve_tea"}, 10)...)
}

func saveNetwork(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "network.json")
	handlertest.Must(handlertest.OpenLogs(t, writeDemonstrations(t)).Tasks.Learn(t.Context(), tasks.Options{}, path))(t)
	return path
}

func TestSavedNetworkEqualsLearnedNetwork(t *testing.T) {
	expected := handlertest.Must(handlertest.OpenLogs(t, writeDemonstrations(t)).Tasks.Show(t.Context(), tasks.Options{}, true))(t)
	actual := handlertest.Must(handlertest.Open(t, explain.Options{Model: saveNetwork(t)}).Tasks.Show(t.Context(), tasks.Options{}, true))(t)
	if diff := cmp.Diff(expected.Text(), actual.Text()); diff != "" || !strings.Contains(actual.Text(), "in any order") {
		t.Errorf("expected an unordered subtask, actual\n%s(-expected +actual):\n%s", actual.Text(), diff)
	}
}

func TestCheckReportsFirstViolation(t *testing.T) {
	log := writeRuns(t, "open_box get_cup pour_water serve_tea", "get_cup pour_water serve_tea", "get_cup open_box serve_tea pour_water")
	w := handlertest.Open(t, explain.Options{Logs: []string{log}, Model: saveNetwork(t)})
	var actual []string
	for _, run := range handlertest.Must(w.Tasks.Check(t.Context(), tasks.Options{}, "", true))(t).Runs {
		reason, _, _ := strings.Cut(run.Reason, ";")
		actual = append(actual, reason)
	}
	expected := []string{"", "poured water without opening box", "served tea before pouring water"}
	if !slices.Equal(expected, actual) {
		t.Errorf("expected %q, actual %q", expected, actual)
	}
	if a := handlertest.Ask(t, w, "did you skip anything in run 2?"); !cmp.Equal(a.Skipped, [][]string{{"open_box"}}) {
		t.Errorf("expected open_box to be skipped, actual\n%s", a.Text())
	}
}

func TestListNextStepsAfterDoneSteps(t *testing.T) {
	w := handlertest.Open(t, explain.Options{Model: saveNetwork(t)})
	for done, expected := range map[string][]string{"": {"get_cup", "open_box"}, "GetCup": {"open_box"}, "get_cup open_box pour_water serve_tea": nil} {
		var actual []string
		for _, next := range handlertest.Must(w.Tasks.ListNextSteps(t.Context(), tasks.Options{}, tasks.Position{Done: strings.Fields(done)}))(t).Next {
			actual = append(actual, next.Step)
		}
		slices.Sort(actual)
		if !slices.Equal(expected, actual) {
			t.Errorf("after %q: expected %v, actual %v", done, expected, actual)
		}
	}
}

func TestAnswerOrderQuestions(t *testing.T) {
	w := handlertest.OpenLogs(t, writeDemonstrations(t))
	for text, expected := range map[string]string{
		"could you get the cup before you open the box?": "Yes, I can",
		"could you serve tea first?":                     "Not as my first step",
		"why do you pour water before you serve tea?":    "That is the order of the task",
		"what comes after pouring water?":                "After pouring water, I serve tea",
		"what is left at t = 1 in run 3?":                "I have yet to pour water and serve tea",
		"how do you do the task?":                        "Learnt from 20 demonstrations",
	} {
		if actual := handlertest.Ask(t, w, text).Text(); !strings.Contains(actual, expected) {
			t.Errorf("%s: expected %q, actual\n%s", text, expected, actual)
		}
	}
}

func TestExportRejectsInvalidOptions(t *testing.T) {
	w := handlertest.OpenLogs(t, writeDemonstrations(t))
	for _, c := range []struct {
		options  tasks.Options
		export   tasks.ExportOptions
		expected string
	}{
		{export: tasks.ExportOptions{Format: "svg"}, expected: `no format "svg"`},
		{export: tasks.ExportOptions{Format: "hddl", Graph: "task"}, expected: "requires --format dot or mermaid"},
		{tasks.Options{Tolerance: new(0.5)}, tasks.ExportOptions{Format: "dot"}, "--tolerance is 0.5, expected"},
		{tasks.Options{Task: "tea"}, tasks.ExportOptions{Format: "dot"}, "the tasks have no names"},
	} {
		_, err := w.Tasks.Export(t.Context(), c.options, c.export)
		if _, ok := errors.AsType[explain.UsageError](err); !ok || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("expected a usage error with %q, actual %v", c.expected, err)
		}
	}
}

func TestShowProgressConcurrentAfterCancel(t *testing.T) {
	w, position := handlertest.OpenLogs(t, writeDemonstrations(t)), tasks.Position{Run: "1", At: "1"}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := w.Tasks.ShowProgress(ctx, position, false); !errors.Is(err, context.Canceled) {
		t.Errorf("expected context.Canceled, actual %v", err)
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			actual, err := w.Tasks.ShowProgress(t.Context(), position, false)
			if expected := answer.MarkNext + " pour_water"; err != nil || !strings.Contains(actual.Text(), expected) {
				t.Errorf("expected %q, actual error %v and\n%s", expected, err, actual.Text())
			}
		})
	}
	group.Wait()
}
