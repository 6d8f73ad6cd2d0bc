package explain_test

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/explain/question"
	"github.com/debrief-workbench/debrief/internal/handler/handlertest"
)

func TestClarifySavesAliasesOnlyOnSuccess(t *testing.T) {
	table := writeTaskTable(t, "hospital", 200, 1)
	w, prompts := handlertest.OpenLogs(t, table.path), []answer.UnknownPhrase{}
	newClarifier := func(replies ...string) func(answer.UnknownPhrase) string {
		return func(u answer.UnknownPhrase) string {
			prompts, replies = append(prompts, u), append(replies[1:], replies[0])
			return replies[len(replies)-1]
		}
	}
	const text = "how many trips to the dispensary had sheets"
	if a := handlertest.Must(w.Ask(t.Context(), explain.Question{Text: text, Clarify: newClarifier("Pharmacy", "")}))(t); a.Kind != answer.KindUnclear || a.Unknown.Phrase != "sheets" {
		t.Fatalf("expected the unknown phrase \"sheets\", actual\n%s", a.Text())
	} else if _, err := os.Stat(w.Session.FindAliasFile()); err == nil || !slices.Contains(prompts[0].NearestPhrases, "Pharmacy") {
		t.Fatalf("expected no alias file and the suggestion Pharmacy, actual error %v and prompts %v", err, prompts)
	}
	handlertest.Must(w.Ask(t.Context(), explain.Question{Text: text, Clarify: newClarifier("chemist", "Pharmacy", "linen")}))(t)
	if !strings.Contains(prompts[3].RejectionReason, `"chemist"`) {
		t.Errorf("expected the replacement \"chemist\" to be rejected, actual prompts %v", prompts)
	}
	_, expected := table.computeExpected("count to=Pharmacy item=linen")
	if a := askAtReferenceTime(t, handlertest.OpenLogs(t, table.path), "did you take a sheet to the Dispensary?"); a.QueryResult == nil || a.MatchCount != expected || !strings.Contains(a.Text(), "(as taught)") {
		t.Errorf("expected %d, actual\n%s", expected, a.Text())
	}
}

func TestTeachPrefersMajorityReplacement(t *testing.T) {
	w := handlertest.OpenLogs(t, writeTaskTable(t, "hospital", 50, 1).path)
	for _, c := range [][2]string{{"ICU", "ICU"}, {"WardA", "WardA"}, {"ICU", "ICU"}, {"WardB", "ICU"}} {
		if err := w.Teach(t.Context(), "upstairs", c[0]); err != nil {
			t.Fatal(err)
		}
		if a := askAtReferenceTime(t, w, "how many trips to upstairs"); !strings.Contains(a.Interpretation, "to "+c[1]) {
			t.Errorf("after teaching %s: expected %s, actual %s", c[0], c[1], a.Interpretation)
		}
	}
}

func TestTeachAppliesToEveryQueryKind(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	w := handlertest.OpenLogs(t, handlertest.Simulate(t, "factory", 1))
	for phrase, replacement := range map[string]string{"juice up": "charge", "nearly flat": "battery < 25"} {
		if err := w.Teach(t.Context(), phrase, replacement); err != nil {
			t.Fatal(err)
		}
	}
	for text, expected := range map[string]string{"when do you juice up": "When do you charge?", "what do you do when nearly flat": "What do you do when battery < 25?",
		"how often did you juice up": "How many occasions of charging did you log?", "how long were you nearly flat": "What was the total duration of your occasions with battery below 25?"} {
		if a := askAtReferenceTime(t, w, text); a.Interpretation != expected {
			t.Errorf("%s: expected %q, actual\n%s", text, expected, a.Text())
		}
	}
}

func TestInvalidAliasFileIsRejectedAndPreserved(t *testing.T) {
	for content, expected := range map[string]string{
		"version: 2\nsenses: []\n":                       "upgrade debrief",
		"version: 1\nphrases:\n  - phrase: canteen\n":    "entry 1 needs",
		"version: 1\nphrases:\n  - {phrase: a, mean: b}": `unknown field "mean"`,
		"phrases: []\n":              "version: 1",
		"version: 1\nphrases: [":     "is damaged",
		strings.Repeat("#", 1<<20+1): "1 MiB",
	} {
		log := writeTaskTable(t, "farm", 5, 1).path
		path := handlertest.WriteFile(t, filepath.Dir(log), question.AliasFileName, content)
		w := handlertest.OpenLogs(t, log)
		_, err := w.Ask(t.Context(), explain.Question{Text: "how many flights"})
		if err == nil || !strings.Contains(err.Error(), expected) || w.Teach(t.Context(), "grove", "orchard") == nil || string(handlertest.Must(os.ReadFile(path))(t)) != content {
			t.Errorf("%.40q: expected %q, actual %v", content, expected, err)
		}
	}
}

var orderCountFlag = flag.Int("orders", 20, "number of question orders that the learning curve averages")

// This is the experiment of figure 5 of Perera and Veloso (2018): errors per seven questions, starting without aliases.
// The users are simulated, with model-written synonyms whose frequency is proportional to 1/rank.
func TestLearningCurve(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	const binCount, questionsPerBin = 19, 7
	orderCount := *orderCountFlag
	synonyms := map[string][][2]string{
		"PLACE": {{"the pharmacy", "Pharmacy"}, {"intensive care", "ICU"}, {"reception", "Main Lobby"}, {"the dispensary", "Pharmacy"}, {"maternity", "WardA"}, {"the ICU", "ICU"},
			{"cardiology", "WardB"}, {"the foyer", "Main Lobby"}, {"critical care", "ICU"}, {"the chemist", "Pharmacy"}, {"the east wing", "WardA"}, {"the atrium", "Main Lobby"}},
		"JOBS": {{"deliveries", "delivery"}, {"refills", "restock"}, {"UV sweeps", "disinfect"}, {"restocks", "restock"}, {"courier rounds", "delivery"}, {"wayfinding", "guide"},
			{"sterilisations", "disinfect"}, {"replenishments", "restock"}},
		"THING": {{"linen", "linen"}, {"food", "meal"}, {"bloods", "blood_sample"}, {"laundry", "linen"}, {"specimens", "blood_sample"}, {"bedding", "linen"}, {"trays", "meal"}},
	}
	templates := []string{"how many JOBS went to PLACE", "how long do JOBS usually take", "did you bring THING to PLACE", "total distance of JOBS from PLACE", "what was your longest trip with THING"}
	parser := handlertest.Must(handlertest.OpenLogs(t, writeTaskTable(t, "hospital", 200, 1).path).LoadParser(t.Context()))(t)
	var errorCounts, aliasCounts [binCount]float64
	for order := range orderCount {
		random, store := rand.New(rand.NewPCG(uint64(order), 9)), &question.AliasStore{}
		for i := range binCount * questionsPerBin {
			text := templates[random.IntN(len(templates))]
			canonicalText, used := text, [][2]string{}
			for _, slot := range []string{"JOBS", "PLACE", "THING"} {
				name := synonyms[slot][rand.NewZipf(random, 1.01, 1, uint64(len(synonyms[slot])-1)).Uint64()]
				text, canonicalText, used = strings.Replace(text, slot, name[0], 1), strings.Replace(canonicalText, slot, name[1], 1), append(used, name)
			}
			q := parser.Parse(text, referenceTime, store)
			if q.Kind == query.KindUnclear || q.History.Where != parser.Parse(canonicalText, referenceTime, nil).History.Where {
				errorCounts[i/questionsPerBin] += 1 / float64(orderCount)
			}
			for round := 0; round < len(used) && q.Error.IsTeachable(); round++ {
				if index := slices.IndexFunc(used, func(name [2]string) bool { return strings.Contains(name[0], q.Error.Phrase) }); index >= 0 {
					store = store.With(q.Error.Phrase, used[index][1])
					q = parser.Parse(text, referenceTime, store)
				}
			}
			if i%questionsPerBin == questionsPerBin-1 {
				aliasCounts[i/questionsPerBin] += float64(len(store.Facts)) / float64(orderCount)
			}
		}
	}
	t.Logf("over %d orders\nerrors %4.1f\nfacts  %4.1f", orderCount, errorCounts, aliasCounts)
	if errorCounts[0] < 2 || errorCounts[binCount-1] > 0.5 {
		t.Errorf("expected at least 2 errors in the first bin and at most 0.5 in the last, actual %4.1f", errorCounts)
	}
}
