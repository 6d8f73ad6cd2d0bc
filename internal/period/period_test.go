package period

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"github.com/debrief-workbench/debrief/internal/english"
)

// parseFullPhrase parses and resolves phrase, and reports whether all of its words were consumed.
func parseFullPhrase(phrase string, now time.Time) (Period, bool) {
	var words []string
	for _, token := range english.Tokenize(phrase) {
		words = append(words, token.Word)
	}
	p, n := Parse(words, now)
	return p.Resolve(now), n == len(words) && n > 0
}

func TestParsePhrases(t *testing.T) {
	now := time.Date(2026, 3, 11, 15, 20, 0, 0, time.UTC) // a Wednesday
	for phrase, expected := range map[string]string{
		"today":                                "03-11..03-12",
		"yesterday morning":                    "03-10..03-10T12:00",
		"the day before yesterday":             "03-09..03-10",
		"last night":                           "03-10T18:00..03-11T06:00",
		"this afternoon":                       "03-11T12:00..03-11T18:00",
		"in the last three days":               "03-08T15:20..03-11T15:20:01",
		"over the past 24h":                    "03-10T15:20..03-11T15:20:01",
		"in the last hour":                     "03-11T14:20..03-11T15:20:01",
		"the past week":                        "03-04T15:20..03-11T15:20:01",
		"in the last half hour":                "03-11T14:50..03-11T15:20:01",
		"last week":                            "03-02..03-09",
		"the week before last":                 "02-23..03-02",
		"this week":                            "03-09..03-16",
		"last month":                           "02-01..03-01",
		"last weekend":                         "03-07..03-09",
		"since Monday":                         "03-09..",
		"since 9am":                            "03-11T09:00..03-12",
		"since 9am yesterday":                  "03-10T09:00..",
		"since the start of the year":          "01-01..",
		"since the start of this month":        "03-01..",
		"on Wednesday":                         "03-11..03-12",
		"last Wednesday":                       "03-04..03-05",
		"on Tuesday last week":                 "03-03..03-04",
		"on Friday afternoon":                  "03-06T12:00..03-06T18:00",
		"in March":                             "03-01..04-01",
		"in December":                          "2025-12-01..01-01",
		"in June 2016":                         "2016-06-01..2016-07-01",
		"in 2024":                              "2024-01-01..2025-01-01",
		"on the 2nd of March":                  "03-02..03-03",
		"on Feb 29":                            "2024-02-29..2024-03-01",
		"on the 20th":                          "02-20..02-21",
		"on 2026-03-02":                        "03-02..03-03",
		"on 25/2/2026":                         "02-25..02-26",
		"between March 2 and March 5":          "03-02..03-06",
		"from March 2 to 5":                    "03-02..03-06",
		"2-5 March":                            "03-02..03-06",
		"between the 2nd and the 5th of March": "03-02..03-06",
		"from Friday to Monday":                "03-06..03-10",
		"from March to May 2025":               "2025-03-01..2025-06-01",
		"between 9 and 11 yesterday":           "03-10T09:00..03-10T11:00",
		"yesterday from 2 to 4 pm":             "03-10T14:00..03-10T16:00",
		"between 9am and 5pm on March 2":       "03-02T09:00..03-02T17:00",
		"between 10:00 and 12:30":              "03-11T10:00..03-11T12:30",
		"from 4pm yesterday until 9am today":   "03-10T16:00..03-11T09:00",
		"before noon on Monday":                "03-09..03-09T12:00",
		"after 3 pm yesterday":                 "03-10T15:00..03-11",
		"by noon today":                        "03-11..03-11T12:00",
		"before March":                         "..03-01",
		"after 2 March":                        "03-03..",
		"until yesterday":                      "..03-11",
		"two hours ago":                        "03-11T13:00..03-11T14:00",
		"3 days ago":                           "03-08..03-09",
		"at 14:05 yesterday":                   "03-10T14:05..03-10T14:06",
		"at 3 this afternoon":                  "03-11T15:00..03-11T16:00",
		"in the first week of February":        "02-01..02-08",
		"on 2/3/2026":                          "",
		"in the last few days":                 "",
		"on February 30":                       "",
		"tomorrow":                             "",
		"between 5 and 10":                     "",
		"at 40":                                "",
	} {
		p, ok := parseFullPhrase(phrase, now)
		actual := ""
		if ok {
			actual = strings.NewReplacer("2026-", "", "T00:00", "").Replace(p.Range.String())
		}
		if actual != expected {
			t.Errorf("%q: expected %q, actual %q", phrase, expected, actual)
		}
	}
}

func TestResolveKeepsHoursOfMultidayRange(t *testing.T) {
	p, ok := parseFullPhrase("last week before 9 am", time.Date(2026, 3, 11, 15, 20, 0, 0, time.UTC))
	if !ok || p.Range.String() != "2026-03-02T00:00..2026-03-09T00:00" || *p.Hours != (Hours{0, 9 * time.Hour}) {
		t.Errorf("expected March 2 to 9 with hours 0 to 9, actual %+v", p)
	}
}

func TestParseAcrossDaylightSavingChange(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2026, 3, 30, 9, 0, 0, 0, zone)
	for phrase, expected := range map[string]time.Duration{"yesterday": 23 * time.Hour, "yesterday morning": 11 * time.Hour, "yesterday afternoon": 6 * time.Hour} {
		if p, _ := parseFullPhrase(phrase, now); p.Range.To.Sub(p.Range.From) != expected {
			t.Errorf("%s: expected a duration of %v, actual range %v", phrase, expected, p.Range)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		from := time.Date(2026, 10, 25, 0, 0, 0, 0, zone).Add(time.Duration(rapid.Int64Range(0, 300).Draw(t, "minutes")) * time.Minute)
		if parsed, err := ParseRange(Range{From: from}.String(), zone); err != nil || !parsed.From.Equal(from) {
			t.Fatalf("expected %v, actual %v (error %v)", from, parsed, err)
		}
	})
}

func TestParseRandomWordsGivesOrderedRange(t *testing.T) {
	if testing.Short() {
		t.Skip("parses 20,000 random phrases")
	}
	vocabulary := append(ListWords(), strings.Fields("the of and to from in on at this a half 0 2 31 2nd 2025 9:30 am pm 2026-03-02 , now 1e9")...)
	now := time.Date(2026, 3, 31, 0, 0, 0, 0, time.UTC)
	rapid.Check(t, func(t *rapid.T) {
		for range 200 {
			words := rapid.SliceOfN(rapid.SampledFrom(vocabulary), 0, 7).Draw(t, "words")
			p, n := Parse(words, now)
			if r := p.Resolve(now).Range; n > len(words) || r != nil && !r.To.IsZero() && r.To.Before(r.From) {
				t.Fatalf("%q: expected an ordered range, actual %v from %d words", words, r, n)
			}
		}
	})
}

// Microsoft's Recognizers-Text ends "from the 2nd to the 7th" at the start of the 7th, and counts "the last 3 weeks" in full days, so
// a date range has a tolerance of one day.
func TestParseMatchesRecognizersText(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(os.Getenv("DEBRIEF_DATA"), "history", "Date*PeriodParser.json"))
	if files == nil {
		t.Skip("DEBRIEF_DATA does not contain the Recognizers-Text cases")
	}
	var pastCount, parsedCount, matchCount int
	for _, file := range files {
		var cases []struct {
			Context struct{ ReferenceDateTime string }
			Results []struct {
				Text  string
				Value struct {
					PastResolution struct{ StartDate, EndDate, StartDateTime, EndDateTime string }
				}
			}
		}
		data, _ := os.ReadFile(file)
		if err := json.Unmarshal([]byte(strings.TrimPrefix(string(data), "\ufeff")), &cases); err != nil {
			t.Fatal(err)
		}
		for _, c := range cases {
			now, _ := ParseTime(c.Context.ReferenceDateTime, time.UTC)
			for _, result := range c.Results {
				r := result.Value.PastResolution
				expected, err := ParseRange(fmt.Sprint(r.StartDate, r.StartDateTime, "..", r.EndDate, r.EndDateTime), time.UTC)
				if err != nil || expected.From.IsZero() || !expected.From.Before(now) {
					continue
				}
				pastCount++
				p, ok := parseFullPhrase(result.Text, now)
				if !ok || p.Range == nil {
					continue
				}
				tolerance := time.Second
				if r.StartDate != "" {
					tolerance = 24 * time.Hour
				}
				parsedCount++
				if p.Range.From.Sub(expected.From).Abs() <= tolerance && p.Range.To.Sub(expected.To).Abs() <= tolerance {
					matchCount++
				} else {
					t.Logf("%q on %s: expected %v, actual %v", result.Text, now.Format("Mon 2006-01-02"), expected, p.Range)
				}
			}
		}
	}
	t.Logf("of %d past ranges, %d parse and %d match", pastCount, parsedCount, matchCount)
	if matchCount < 50 {
		t.Errorf("expected at least 50 matches, actual %d", matchCount)
	}
}
