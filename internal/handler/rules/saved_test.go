package rules_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/handler/handlertest"
	"github.com/debrief-workbench/debrief/internal/handler/rules"
	"github.com/debrief-workbench/debrief/internal/jsonio"
	"github.com/debrief-workbench/debrief/runlog"
)

func TestMergeEqualsLearningAllLogs(t *testing.T) {
	directory, modelDirectory := t.TempDir(), t.TempDir()
	getPath := func(name string) string { return filepath.Join(modelDirectory, name) }
	var shards []string
	for seed := range uint64(4) {
		writeRuns(t, filepath.Join(directory, fmt.Sprint(seed, ".csv")), seed, 2, 3000, newMower(0.002))
	}
	sampled := handlertest.OpenLogs(t, directory)
	sampled.Rules.MaxSampleBytes = 400 << 10
	listing := handlertest.Must(sampled.Rules.Learn(t.Context(), getPath("all")))(t)
	for seed := range 4 {
		shards = append([]string{getPath(fmt.Sprint(seed))}, shards...)
		handlertest.Must(handlertest.Open(t, explain.Options{Logs: []string{filepath.Join(directory, fmt.Sprint(seed, ".csv"))}, Model: getPath("all")}).Rules.Learn(t.Context(), shards[0]))(t)
	}
	handlertest.Must(rules.Merge(t.Context(), shards, getPath("merged")))(t)
	if string(handlertest.Must(os.ReadFile(getPath("all")))(t)) != string(handlertest.Must(os.ReadFile(getPath("merged")))(t)) || listing.StepCount != 24_000 {
		t.Errorf("expected identical files of 24000 steps, actual different files or %d steps", listing.StepCount)
	}
	saved, withLogs := handlertest.Open(t, explain.Options{Model: getPath("merged")}), handlertest.Open(t, explain.Options{Model: getPath("merged"), Logs: []string{directory}})
	for _, q := range []string{"when do you cool down", "when do you back up"} {
		if a, b := handlertest.Ask(t, saved, q), handlertest.Ask(t, withLogs, q); a.Start == nil || !jsonio.Equal(a.Memory, b.Memory) {
			t.Errorf("expected the answer from the logs\n%sactual from the saved policy\n%s", b.Text(), a.Text())
		}
	}
}

// The file was written by `debrief policy learn` on three runs of the factory. Never regenerate it.
func TestPolicyFormatVersion1(t *testing.T) {
	path := filepath.Join("testdata", "policy-v1.json")
	w := handlertest.Open(t, explain.Options{Model: path})
	for q, expected := range map[string]string{
		"when do you recharge":                 "I usually start charging when battery is below 20, and go on until battery is at least 80.\n  The trigger held at all 6 starts",
		"when do you inspect":                  "and nobody is near.\n  True at all 207 steps",
		"what do you do when a person is near": "Then I always halt.\n  That held at 517 steps",
		"how do you decide":                    "right at 3,226 of the 3,600 steps",
	} {
		if text := handlertest.Ask(t, w, q).Text(); !strings.Contains(text, expected) {
			t.Errorf("%s: expected %q, actual\n%s", q, expected, text)
		}
	}
	copyPath := filepath.Join(t.TempDir(), "copy.json")
	handlertest.Must(rules.Merge(t.Context(), []string{path}, copyPath))(t)
	if diff := cmp.Diff(string(handlertest.Must(os.ReadFile(path))(t)), string(handlertest.Must(os.ReadFile(copyPath))(t))); diff != "" {
		t.Errorf("saved copy (-expected +actual):\n%s", diff)
	}
}

func TestSavedPolicyIsRecountedOnNewLogs(t *testing.T) {
	writeLog := func(returnStep int) string {
		return writeRuns(t, "log.csv", 1, 4, 400, func(*rand.Rand) controller {
			step := -1
			return func(*runlog.Writer) string {
				step++
				return phrase.Choose(step >= returnStep, "return", "survey")
			}
		})
	}
	for _, c := range []struct {
		trainingReturnStep int
		question, expected string
	}{
		{300, "when do you return", "True of 0 of the 4 starts"},
		{400, "when do you survey", "The model has no rule for when I survey"},
	} {
		path := filepath.Join(t.TempDir(), "model.json")
		handlertest.Must(handlertest.OpenLogs(t, writeLog(c.trainingReturnStep)).Rules.Learn(t.Context(), path))(t)
		text := handlertest.Ask(t, handlertest.Open(t, explain.Options{Logs: []string{writeLog(100)}, Model: path}), c.question).Text()
		if !strings.Contains(text, c.expected) || strings.Contains(text, "each run;") || strings.Contains(text, "at every step of these") {
			t.Errorf("expected %q, actual\n%s", c.expected, text)
		}
	}
}
