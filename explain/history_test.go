package explain_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/handler/handlertest"
)

func askAtReferenceTime(t testing.TB, w *explain.Workbench, text string) *answer.Answer {
	t.Helper()
	return handlertest.Must(w.Ask(t.Context(), explain.Question{Text: text, Now: referenceTime}))(t)
}

// generateQuestion returns a random question about the hospital table, with its specification.
func generateQuestion(random *rand.Rand) (text, spec string) {
	choose := func(pairs ...string) (string, string) {
		i := 2 * random.IntN(len(pairs)/2)
		return pairs[i], pairs[i+1]
	}
	text, spec = choose("how many %s were there", "count", "were there any %s", "any", "what was the total distance of %s", "sum:distance_m",
		"what was the average duration of %s", "mean:@duration", "what was the longest of the %s", "max:@duration", "what was the lowest battery used on %s", "min:battery_used",
		"what was the median distance of %s", "median:distance_m")
	noun, filters := choose("jobs", "", "deliveries", " job_type=delivery", "urgent restocks", " job_type=restock priority=urgent", "aborted tasks", " result=aborted",
		"deliveries or restocks", " job_type=delivery|restock")
	for _, options := range [][]string{{"", "", " from the ICU", " from=ICU", " from ward A or ward B", " from=WardA|WardB"},
		{"", "", " to the pharmacy", " to=Pharmacy"}, {"", "", " for Chen", " recipient=Chen", " longer than 10 minutes", " @duration>600"},
		{"", "", ", except those with linen", " item!=linen"}} {
		words, filter := choose(options...)
		noun, filters = noun+words, filters+filter
	}
	when, filter := choose("", "", "yesterday, ", " @day=2025-10-15", "in September, ", " @start>=2025-09-01 @start<2025-10-01", "on Mondays, ", " @weekday=Mon",
		"in the mornings, ", " @hour<12")
	return when + fmt.Sprintf(text, noun), spec + filters + filter
}

func TestHistoryMatchesReferenceAndCheck(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	table, random := writeTaskTable(t, "hospital", 800, 7), rand.New(rand.NewPCG(3, 3))
	w := handlertest.OpenLogs(t, table.path)
	parser := handlertest.Must(w.LoadParser(t.Context()))(t)
	for range 400 {
		text, spec := generateQuestion(random)
		a := askAtReferenceTime(t, w, text)
		expected, matched := table.computeExpected(spec)
		if a.Kind != answer.KindHistory || a.MatchCount != matched || !hasValue(a, expected) {
			t.Fatalf("%s: expected %v from %d tasks, actual\n%s", text, expected, matched, a.Text())
		}
		if listed := handlertest.Must(w.Queries.ListRows(t.Context(), parser.Parse(text, referenceTime, nil).History.Selection, nil))(t); listed.RowCount != matched {
			t.Fatalf("%s: expected %d listed tasks, actual %d", text, matched, listed.RowCount)
		}
	}
}

// In cornerLog the robot moves 4 m east from the dock and 3 m north to the lab, and waits there.
const cornerLog = `t,x,y,battery,action
0,0,0,90,deliver
1,2,0,88,deliver
2,4,0,86,deliver
3,4,1.5,84,deliver
4,4,3,82,wait
9,4,3,81,
10,4,3,80,wait
12,4,3,79,wait
`

func TestHistoryFromSteps(t *testing.T) {
	directory := t.TempDir()
	handlertest.WriteFile(t, directory, "debrief.yaml", "places:\n  dock: {at: [0, 0]}\n  door: {at: [5, -1]}\n  lab: {at: [4, 3], also: [workshop]}\n")
	w := handlertest.OpenLogs(t, handlertest.WriteFile(t, directory, "log.csv", cornerLog))
	for text, expected := range map[string]float64{
		"how far did you go while delivering":    7,
		"how many times did you wait":            2,
		"how long did you spend waiting":         7,
		"how many deliveries to the workshop":    1,
		"how many deliveries from the lab":       0,
		"how long were you in the lab":           8,
		"what was your top speed":                2,
		"what was your battery at 3.5 s":         84,
		"what is your battery":                   79,
		"how long was the battery below 85":      9,
		"average battery while delivering":       87,
		"how many times did you wait after 5 s":  1,
		"what share of the time did you deliver": 100 * 4.0 / 11,
	} {
		if a := askAtReferenceTime(t, w, text); a.QueryResult == nil || a.Value == nil || math.Abs(a.Value.Number-expected) > 1e-9 {
			t.Errorf("%s: expected %v, actual\n%s", text, expected, a.Text())
		}
	}
	for text, expected := range map[string]string{
		"what was your longest delivery":                        "I started at dock at t = 0, turned near door (4, 0) at t = 2 and arrived at lab at t = 4.",
		"what were you doing at 9.5 s":                          "I had no task under way then.",
		"what was your battery when you began waiting":          `I cannot use "began" here`,
		"were you always waiting when the battery was below 81": "Yes.",
		"where were you at 2 s":                                 "I was near door (4, 0) at t = 2, while delivering.",
		"how many deliveries yesterday":                         "these logs have no dates",
	} {
		if actual := askAtReferenceTime(t, w, text).Text(); !strings.Contains(actual, expected) {
			t.Errorf("%s: expected %q, actual\n%s", text, expected, actual)
		}
	}
}

func TestHistoryFromMinimalTaskTable(t *testing.T) {
	w := handlertest.OpenLogs(t, handlertest.WriteFile(t, t.TempDir(), "bare.csv", "start,end,duration\n0,10,99\n20,50,99\n60,,99\n"))
	a := askAtReferenceTime(t, w, "how long does a task usually take")
	if a.Value.Number != 20 || a.MatchCount != 3 || !strings.Contains(a.Text(), "not known for 1 of the 3 tasks") {
		t.Errorf("expected a mean of 20 over 3 tasks with 1 unknown, actual\n%s", a.Text())
	}
	a = askAtReferenceTime(t, w, "how far did you go")
	if a.Kind != answer.KindUnclear || !strings.Contains(a.Text(), "no distances") {
		t.Errorf("expected an unclear answer about distances, actual\n%s", a.Text())
	}
}

func TestHistoryUsesTimeZone(t *testing.T) {
	path := handlertest.WriteFile(t, t.TempDir(), "tasks.csv", "start,end\n2025-10-15T22:30:00Z,2025-10-15T22:40:00Z\n2025-10-16T08:00:00Z,2025-10-16T08:10:00Z\n")
	for offset, expected := range map[int]int{0: 1, 2: 2, -9: 0} {
		w := handlertest.Open(t, explain.Options{Logs: []string{path}, Zone: time.FixedZone("", offset*3600)})
		if a := askAtReferenceTime(t, w, "how many tasks today"); a.MatchCount != expected {
			t.Errorf("at UTC%+d: expected %d tasks, actual\n%s", offset, expected, a.Text())
		}
	}
}

func TestWhyResolvesDate(t *testing.T) {
	w := handlertest.OpenLogs(t, handlertest.Simulate(t, "office", 1))
	latest := askAtReferenceTime(t, w, "when did you last charge on 2 June 2026").Tasks[0]
	if a := askAtReferenceTime(t, w, "why did you charge on 2 June 2026"); a.Kind != answer.KindWhy || *a.Moment != latest.Moment {
		t.Errorf("expected %v, actual\n%s", latest.Moment, a.Text())
	}
	if a := askAtReferenceTime(t, w, "why did you charge on 9 June 2026"); a.QueryResult == nil || a.MatchCount != 0 {
		t.Errorf("expected no match, actual\n%s", a.Text())
	}
}

func BenchmarkMillionTasks(b *testing.B) {
	w := handlertest.OpenLogs(b, writeTaskTable(b, "hospital", 1_000_000, 1).path)
	handlertest.Must(w.Queries.ListRows(b.Context(), query.Selection{Last: 1}, nil))(b)
	for name, text := range map[string]string{"count": "how many deliveries went to the ICU last month", "mean": "how long does a job usually take",
		"extreme": "what was your farthest urgent delivery", "median": "what is the median distance", "groups": "total distance per day", "story": "what did you do"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if a := askAtReferenceTime(b, w, text); a.QueryResult == nil {
					b.Fatalf("expected a history answer, actual\n%s", a.Text())
				}
			}
		})
	}
}
