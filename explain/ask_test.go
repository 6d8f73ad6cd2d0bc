package explain_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/handler/handlertest"
)

func TestAskParsesCompletelyOrRejects(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	w := handlertest.OpenLogs(t, handlertest.Simulate(t, "factory", 1))
	for text, expected := range map[string]string{
		"Under what conditions will you check the part?":          "When do you inspect the part?",
		"what makes you recharge":                                 "When do you charge?",
		"when do you stop charging":                               "When do you stop charging?",
		"what do you do when battery is below 30 or above 70":     "What do you do when battery < 30 || battery > 70?",
		"what do you do when battery is not below 30 or above 70": "",
		"what if battery is between 40 and 30":                    "What do you do when 30 <= battery <= 40?",
		"When do you stop?":                                       "When do you halt?",
		"why arent you assembling":                                "Why didn't you assemble the parts at t = 599.5 in run 12?",
		"How come you didn’t deliver the assembly?":               "Why didn't you deliver the assembly at t = 599.5 in run 12?",
		"why?": "Why did you wait at t = 599.5 in run 12?",
		"what do you do when the stock feed is off and you see a part":         "What do you do when !feed_on && part_seen?",
		"what happens if nobody is near or the tray isn't full":                "What do you do when !person_near || !tray_full?",
		"what if you don't see a part":                                         "What do you do when !part_seen?",
		"what do you do when the battery drops below 30%":                      "What do you do when battery < 30?",
		"what do you do when part x is between 2 and 3.5 and battery > 50":     "What do you do when 2 <= part_x <= 3.5 && (battery > 50)?",
		"what do you do when battery is above 30 and below 40":                 "What do you do when battery > 30 && battery < 40?",
		"what do you do when the battery is 50 or more":                        "What do you do when battery >= 50?",
		"what do you do when the battery is not below 50":                      "What do you do when !(battery < 50)?",
		"what do you do when person distance is under 2 metres":                "What do you do when person_distance_m < 2?",
		"what do you do when part x is unknown":                                "What do you do when !known(part_x)?",
		"what do you do when person distance is under 20 cm":                   "",
		"what do you do when the battery is low":                               "",
		"what do you do when the stock feed is off and it rains":               "",
		"what do you do when you see a red part":                               "",
		"what do you do when battery":                                          "",
		"when do you charge at night":                                          "",
		"when do you not charge":                                               "",
		"when don't you charge":                                                "",
		"when did you charge":                                                  "When were your occasions of charging?",
		"why did you stop charging":                                            "",
		"why did you halt in run 3":                                            "Why did you halt at t = 566.5 in run 3?",
		"when do you juggle":                                                   "",
		"when do you":                                                          "",
		"":                                                                     "",
		"what do you do when " + strings.Repeat("battery is below 1 and ", 50): "",
	} {
		if a := handlertest.Ask(t, w, text); a.Interpretation != expected || (a.Kind == answer.KindUnclear) != (expected == "") {
			t.Errorf("%q: expected %q, actual %q of kind %s", text, expected, a.Interpretation, a.Kind)
		}
	}
}

func TestAskConcurrentIsDeterministic(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	directory := handlertest.Simulate(t, "cartpole", 3)
	questions := []string{"when do you push left", "how do you decide", "why did you push right", "what do you do when angle > 0",
		"did anything unusual happen in run 2", "will you finish in time", "what do you assume", "how many times did you push left"}
	var expected []string
	for _, coreCount := range []int{1, 5} {
		runtime.GOMAXPROCS(coreCount)
		w, actual := handlertest.OpenLogs(t, directory), make([]string, len(questions))
		var group sync.WaitGroup
		for i, q := range questions {
			group.Go(func() {
				a, err := w.Ask(t.Context(), explain.Question{Text: q})
				text, _ := json.Marshal(a)
				actual[i] = fmt.Sprint(string(text), err)
			})
		}
		group.Wait()
		if expected == nil {
			expected = actual
		}
		if diff := cmp.Diff(expected, actual); diff != "" || !strings.Contains(actual[0], "spin") {
			t.Errorf("%d cores: expected a rule on spin and equal answers, actual %s\n%s", coreCount, actual[0], diff)
		}
	}
}

func TestAskRetryAfterCancel(t *testing.T) {
	w := handlertest.OpenLogs(t, handlertest.Simulate(t, "delivery", 1))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 2 { // The first iteration cancels the read, and the second the rule search.
		if _, err := w.Ask(ctx, explain.Question{Text: "when do you move north"}); !errors.Is(err, context.Canceled) {
			t.Errorf("expected context.Canceled, actual %v", err)
		}
		handlertest.Ask(t, w, "what can you do")
	}
	const expected = "has_gear && y < 7"
	a := handlertest.Ask(t, w, "when do you move north")
	if len(a.Rules) != 1 || handlertest.CountSteps(t, w, "holds(%s) != holds(%s)", a.Rules[0].When, expected) > 0 {
		t.Errorf("expected the rule %s, actual\n%s", expected, a.Text())
	}
}
