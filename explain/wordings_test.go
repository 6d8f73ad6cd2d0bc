package explain_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/explain/question"
	"github.com/debrief-workbench/debrief/internal/handler/handlertest"
)

// A wording is a model-written question that is not in the parser's corpus, with the specification of its answer.
type wording struct{ robot, text, expected string }

// readWordings reads lines of "question => specification" under headings such as "[hospital]".
func readWordings(t testing.TB, path string) (wordings []wording) {
	robot := ""
	for line := range strings.Lines(string(handlertest.Must(os.ReadFile(path))(t))) {
		if text, expected, found := strings.Cut(strings.TrimSpace(line), " => "); found && line[0] != '#' {
			wordings = append(wordings, wording{robot, text, expected})
		} else if line[0] == '[' {
			robot = strings.Trim(line, "[]\n")
		}
	}
	return wordings
}

// robotFixtures has a workbench for each robot in the wordings, and the task tables among them.
type robotFixtures struct {
	workbenches map[string]*explain.Workbench
	tables      map[string]taskTable
}

func newRobotFixtures(t testing.TB) robotFixtures {
	fixtures := robotFixtures{map[string]*explain.Workbench{"factory": handlertest.OpenLogs(t, handlertest.Simulate(t, "factory", 1)), "grid": handlertest.OpenLogs(t, handlertest.Simulate(t, "delivery", 1)),
		"chair": handlertest.OpenLogs(t, handlertest.Simulate(t, "chair", 1))}, map[string]taskTable{}}
	for name := range columnsByTable {
		fixtures.tables[name] = writeTaskTable(t, name, 1500, 1)
		fixtures.workbenches[name] = handlertest.OpenLogs(t, fixtures.tables[name].path)
	}
	return fixtures
}

var kindNames = map[query.Kind]string{query.KindWhen: "when", query.KindWhy: "why", query.KindWhyNot: "why-not", query.KindWhatIf: "what-if", query.KindAbilities: "abilities",
	query.KindPolicy: "policy", query.KindFailure: "failure", query.KindAnomalies: "unusual", query.KindInTime: "in-time", query.KindConfidence: "confidence",
	query.KindRisks: "risks", query.KindAssumptions: "assumptions", query.KindHow: "how", query.KindWhyOrder: "why-order", query.KindReorder: "reorder",
	query.KindNext: "next", query.KindRemaining: "left", query.KindSkipped: "skipped"}

// evaluateWording reports whether w is answered correctly, and how it was parsed.
func (fixtures robotFixtures) evaluateWording(t testing.TB, w wording) (isCorrect, isUnclear bool, actual string) {
	workbench := fixtures.workbenches[w.robot]
	parsed := handlertest.Must(workbench.LoadParser(t.Context()))(t).Parse(w.text, referenceTime, nil)
	if parsed.Kind == query.KindUnclear {
		return w.expected == "unclear", true, fmt.Sprintf("%+v", parsed.Error)
	} else if parsed.Kind != query.KindHistory {
		parts := append([]string{kindNames[parsed.Kind]}, parsed.Action.Labels...)
		if question.FindForm(parsed.Kind).Area == question.AreaTask && parsed.Instead.Labels != nil {
			parts = append(append(parts, "before"), parsed.Instead.Labels...)
		} else if parsed.IsAboutEnd {
			parts = append(parts, "ends")
		} else if parsed.Condition != nil {
			parts = append(parts, strings.NewReplacer("(", "", ")", "").Replace(parsed.Condition.String()))
		}
		actual = strings.TrimSpace(strings.Join(append(append(parts, parsed.Runs...), parsed.At), " "))
		return actual == w.expected, false, actual
	}
	a, err := workbench.Ask(t.Context(), explain.Question{Text: w.text, Now: referenceTime})
	if err != nil {
		return false, true, err.Error()
	}
	table, hasTable := fixtures.tables[w.robot]
	if op, _, _ := strings.Cut(w.expected, " "); !hasTable || op == "unclear" {
		return a.Interpretation == w.expected, false, a.Interpretation
	}
	expected, matched := table.computeExpected(w.expected)
	return matched == a.MatchCount && (strings.HasPrefix(w.expected, "rows") || hasValue(a, expected)), false, a.Interpretation
}

func hasValue(a *answer.Answer, expected float64) bool {
	switch v := a.Value; {
	case v == nil:
		return math.IsNaN(expected)
	case v.IsBool:
		return v.Bool == (expected == 1) && (expected == 0 || expected == 1)
	default:
		return math.Abs(v.Number-expected) <= 1e-9*math.Abs(expected)
	}
}

func TestHeldOutWordings(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	fixtures := newRobotFixtures(t)
	for _, path := range handlertest.Must(filepath.Glob("testdata/wordings/*.txt"))(t) {
		wordings, correctCount, incorrectCount := readWordings(t, path), 0, 0
		for _, w := range wordings {
			switch isCorrect, isUnclear, actual := fixtures.evaluateWording(t, w); {
			case isCorrect:
				correctCount++
			case isUnclear:
				t.Logf("unclear: %s\n\t%s", w.text, actual)
			default:
				incorrectCount++
				t.Errorf("%s: expected %s, actual %s", w.text, w.expected, actual)
			}
		}
		t.Logf("%s: %d of %d correct, %d incorrect", filepath.Base(path), correctCount, len(wordings), incorrectCount)
		if 100*correctCount < 95*len(wordings) {
			t.Errorf("%s: expected at least 95%% correct, actual %d of %d", path, correctCount, len(wordings))
		}
	}
}

func TestParseKeepsSignificantStopWords(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	fixtures := newRobotFixtures(t)
	for robot, questions := range map[string][]string{
		"hotel": {"second longest task", "how many tasks ended after 5 pm yesterday", "how many tasks were running at 10:00 yesterday",
			"how many return trips did you make", "how many round trips did you make"},
		"factory": {"why didn't you fail", "why didn't run 5 fail", "what do you do before charging", "should you have charged earlier"},
	} {
		for _, text := range questions {
			if a := handlertest.Ask(t, fixtures.workbenches[robot], text); a.Kind != answer.KindUnclear {
				t.Errorf("%q: expected an unclear answer, actual %q", text, a.Interpretation)
			}
		}
	}
	expected := handlertest.Ask(t, fixtures.workbenches["hotel"], "how many tasks failed").MatchCount
	if a := handlertest.Ask(t, fixtures.workbenches["hotel"], "were all your failures vacuum tasks"); a.MatchCount != expected || expected == 0 {
		t.Errorf("expected the %d failed tasks, actual %d: %s", expected, a.MatchCount, a.Interpretation)
	}
}

// Inserting a word that the log does not define, at any position in a valid question, must change the parse.
func TestParseNeverDropsUnknownWord(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	unknownWords := strings.Fields(`raining snow elevator stairs noisy dark crowded broken upstairs outdoors Christmas Bob secretly backwards slowly carefully alone
		twice late early red empty wet manually autonomously uphill children dogs holiday emergency almost only consecutive other fire wheel`)
	// These occur in questions of that kind: "will you be late?", "any red flags?".
	idiomaticWords := map[query.Kind][]string{query.KindInTime: {"late", "almost"}, query.KindAnomalies: {"red"}, query.KindAssumptions: {"broken"}}
	fixtures, random, questionCount := newRobotFixtures(t), rand.New(rand.NewPCG(4, 4)), 0
	for _, path := range handlertest.Must(filepath.Glob("testdata/wordings/*.txt"))(t) {
		for _, w := range readWordings(t, path) {
			parser, parts := handlertest.Must(fixtures.workbenches[w.robot].LoadParser(t.Context()))(t), strings.Fields(w.text)
			before := parser.Parse(w.text, referenceTime, nil)
			for i := 0; i < 6 && before.Kind != query.KindUnclear; i++ {
				unknownWord := unknownWords[random.IntN(len(unknownWords))]
				text := strings.Join(slices.Insert(slices.Clone(parts), random.IntN(len(parts)+1), unknownWord), " ")
				after := parser.Parse(text, referenceTime, nil)
				questionCount++
				if after.Kind == before.Kind && after.Condition == nil && cmp.Equal(after.History, before.History) && cmp.Equal(after.Action, before.Action) && after.At == before.At &&
					!slices.Contains(idiomaticWords[before.Kind], unknownWord) {
					t.Errorf("%q: expected %q to change the parse, actual no change", text, unknownWord)
				}
			}
		}
	}
	if questionCount < 1000 {
		t.Errorf("expected at least 1000 questions, actual %d", questionCount)
	}
}

func TestAskSplicedQuestions(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	fixtures, random := newRobotFixtures(t), rand.New(rand.NewPCG(5, 5))
	fixtures.workbenches["office"] = handlertest.OpenLogs(t, handlertest.Simulate(t, "office", 1))
	wordings := readWordings(t, "testdata/wordings/2.txt")
	for range 1500 {
		w, other := wordings[random.IntN(len(wordings))], strings.Fields(wordings[random.IntN(len(wordings))].text)
		parts := strings.Fields(w.text)
		text := strings.Join(slices.Concat(parts[:random.IntN(len(parts)+1)], other[random.IntN(len(other)):]), " ")
		workbench := fixtures.workbenches[[]string{w.robot, w.robot, "office"}[random.IntN(3)]]
		if kind := handlertest.Must(workbench.LoadParser(t.Context()))(t).Parse(text, referenceTime, nil).Kind; kind != query.KindHistory && kind != query.KindUnclear {
			continue
		}
		a, err := workbench.Ask(t.Context(), explain.Question{Text: text, Now: referenceTime})
		if err != nil && strings.Contains(err.Error(), "run") {
			continue // the question names a run that does not exist
		}
		if _, marshalErr := json.Marshal(a); err != nil || marshalErr != nil || strings.Contains(a.Text(), "NaN") || strings.Contains(a.Text(), "%!") {
			t.Errorf("%q: expected a valid answer, actual errors %v and %v in %v", text, err, marshalErr, a)
		}
	}
}

func BenchmarkParseQuestion(b *testing.B) {
	fixtures, wordings := newRobotFixtures(b), readWordings(b, "testdata/wordings/2.txt")
	for i := 0; b.Loop(); i++ {
		w := wordings[i%len(wordings)]
		handlertest.Must(fixtures.workbenches[w.robot].LoadParser(b.Context()))(b).Parse(w.text, referenceTime, nil)
	}
}

// BenchmarkIndexWords measures the construction of a parser, which is slowest for a flight log with thousands of signals.
func BenchmarkIndexWords(b *testing.B) {
	logs := map[string]string{"factory": handlertest.Simulate(b, "factory", 1)}
	if dataDirectory := os.Getenv("DEBRIEF_DATA"); dataDirectory != "" {
		logs["flight"] = filepath.Join(dataDirectory, "recordings", "ulog", "small")
	}
	for name, path := range logs {
		v := handlertest.Must(handlertest.OpenLogs(b, path).LoadParser(b.Context()))(b).Vocabulary
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				question.NewParser(v)
			}
			b.ReportMetric(float64(len(v.Scope.Steps.Signals())), "signals")
		})
	}
}
