package timeline_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/sim"
	"github.com/debrief-workbench/debrief/internal/timeline"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertEqual[T any](t *testing.T, subject string, expected, actual T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual, cmpopts.EquateNaNs()); diff != "" {
		t.Errorf("%s (-expected +actual):\n%s", subject, diff)
	}
}

func loadTimelines(t *testing.T, directory string) (*explain.Workbench, *timeline.Timelines) {
	t.Helper()
	w, err := explain.Open(explain.Options{Logs: []string{directory}})
	requireNoError(t, err)
	timelines, err := w.LoadTimelines(t.Context())
	requireNoError(t, err)
	return w, timelines
}

func loadSmallLog(t *testing.T) *timeline.Timelines {
	directory := t.TempDir()
	requireNoError(t, os.WriteFile(filepath.Join(directory, "a.csv"), []byte("t,x,action\n0,1,go\n1,5,go\n2,,\n4,6,stop\n5,1,go\n"), 0o644))
	requireNoError(t, os.WriteFile(filepath.Join(directory, "debrief.yaml"), []byte(`assumptions: {in_range: {holds: "-1 < x && x < 4", not: x is high}}`), 0o644))
	_, timelines := loadTimelines(t, directory)
	return timelines
}

func loadSimulation(t *testing.T, world string, runCount int) (*explain.Workbench, *timeline.Timelines) {
	if testing.Short() {
		t.Skip("learns the policy of a simulated robot")
	}
	directory := t.TempDir()
	requireNoError(t, sim.Worlds[slices.Index(sim.ListNames(), world)].WriteFiles(t.Context(), directory, runCount, 1, false))
	return loadTimelines(t, directory)
}

func TestTimelineSmallLog(t *testing.T) {
	timelines := loadSmallLog(t)
	newRange := func(from, to float64) answer.TimeRange { return answer.TimeRange{From: from, To: to} }
	expected := &answer.Timeline{Run: "a", Result: "unknown", Seconds: 5, StepCount: 5,
		TimeRange: newRange(0, 5), Unit: "s", Times: []float64{0, 1, 2, 4, 5}, Actions: []string{"go", "stop"},
		ActionSpans: []answer.ActionSpan{{TimeRange: newRange(0, 2)}, {TimeRange: newRange(4, 5), ActionIndex: 1}, {TimeRange: newRange(5, 5)}},
		Assumptions: []answer.ViolationSpans{{Name: "in_range", Text: "x is high", Spans: []answer.TimeRange{newRange(1, 2), newRange(4, 5)}}}}
	assertEqual(t, "timeline", expected, timelines.BuildTimeline(0))

	series, err := timelines.ReadSeries(0, "x * 2")
	requireNoError(t, err)
	assertEqual(t, "x * 2", []float64{2, 10, math.NaN(), 12, 2}, series.Values)

	signals := timelines.ListComparedSignals(phrase.ParseCondition("-1 < x && x < 4"), phrase.ParseCondition("x >= 4"))
	assertEqual(t, "compared signals", []answer.PlottedSignal{{Source: "x", Thresholds: []float64{-1, 4}}}, signals)

	forecast, err := timelines.Forecast(t.Context(), 0, 10)
	requireNoError(t, err)
	assertEqual(t, "forecast from one run", nil, forecast)
}

func TestSuggestQuestionsNamesNearbyActions(t *testing.T) {
	timelines, cursor := loadSmallLog(t), timeline.Cursor{At: 4}
	expected := []string{"Why did you stop?", "Why didn't you go?", "When do you stop?", "Did anything unusual happen?", "What do you assume?"}
	assertEqual(t, "questions", expected, timelines.SuggestQuestions(cursor))
	assertEqual(t, "why question", expected[0], timelines.SuggestWhyQuestion(cursor))
}

func TestSuggestedQuestionsParseInEveryWorld(t *testing.T) {
	for _, world := range sim.ListNames() {
		t.Run(world, func(t *testing.T) {
			w, timelines := loadSimulation(t, world, 2)
			ctx, run := t.Context(), timelines.BuildTimeline(0)
			dataset, err := w.Session.LoadActionSteps(ctx)
			requireNoError(t, err)
			completions, err := w.ListCompletions(ctx)
			requireNoError(t, err)
			verb := phrase.NewFormatter(w.Session).WithSteps(dataset.Spec, dataset.Scope.Steps).FormatAction(run.Actions[0])
			if expected := "When do you " + verb + "?"; !slices.Contains(completions.Questions, expected) {
				t.Errorf("expected the completions to contain %q, actual %q", expected, completions.Questions)
			}
			questions := []string{"Will you succeed?"}
			for _, span := range run.ActionSpans {
				questions = append(questions, timelines.SuggestQuestions(timeline.Cursor{At: span.From})...)
			}
			for _, text := range slices.Compact(slices.Sorted(slices.Values(questions))) {
				if actual, err := w.Ask(ctx, explain.Question{Text: text}); err != nil {
					t.Errorf("%s: %v", text, err)
				} else if actual.Kind == answer.KindUnclear {
					t.Errorf("expected %q to parse, actual answer:\n%s", text, actual.Text())
				}
			}
		})
	}
}

func TestFindEvidenceLocatesOccurrences(t *testing.T) {
	w, timelines := loadSimulation(t, "factory", 3)
	askAtCursor := func(text string) *timeline.AnswerEvidence {
		result, err := w.AskAt(t.Context(), timelines, explain.Question{Text: text}, timeline.Cursor{Run: 1, At: 100.2})
		requireNoError(t, err)
		return result
	}
	for text, action := range map[string]string{"When do you halt?": "halt", "How many times did you assemble?": "assemble"} {
		var expected []timeline.Cursor
		for index := range timelines.Runs {
			run := timelines.BuildTimeline(index)
			for _, span := range run.ActionSpans {
				if run.Actions[span.ActionIndex] == action {
					expected = append(expected, timeline.Cursor{Run: index, At: span.From})
				}
			}
		}
		if actual := askAtCursor(text); len(expected) == 0 || !slices.Equal(actual.Evidence, expected) || actual.Exceptions != nil {
			t.Errorf("%s: expected evidence %v, actual %v with exceptions %v", text, expected, actual.Evidence, actual.Exceptions)
		}
	}
	if actual := askAtCursor("When do you charge?"); actual.Start == nil || actual.Stop == nil || len(actual.Evidence) != actual.Start.Occasions+actual.Stop.Occasions {
		t.Errorf("expected one cursor for each start and stop, actual %v for:\n%s", actual.Evidence, actual.Text())
	}
	for text, expected := range map[string]answer.Moment{
		"Why didn't you charge?":          {Run: "2", At: 100},
		"Why did you wait at 7?":          {Run: "2", At: 7},
		"Why did you wait at 9 in run 3?": {Run: "3", At: 9},
	} {
		assertEqual(t, text, expected, *askAtCursor(text).Moment)
	}
}
