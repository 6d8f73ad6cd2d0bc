package period

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/debrief-workbench/debrief/internal/english"
)

// A unit is a clock or calendar unit of time.
type unit uint8

const (
	second unit = iota + 1
	minute
	hour
	day
	week
	fortnight
	month
	quarter
	year
)

var unitByName = map[string]unit{"s": second, "sec": second, "second": second, "min": minute, "minute": minute, "h": hour, "hr": hour, "hour": hour,
	"d": day, "day": day, "week": week, "fortnight": fortnight, "month": month, "quarter": quarter, "year": year}

func parseUnit(word string) unit {
	return max(unitByName[word], unitByName[strings.TrimSuffix(word, "s")])
}

func (u unit) getDuration() time.Duration {
	return [year + 1]time.Duration{second: time.Second, minute: time.Minute, hour: time.Hour, day: 24 * time.Hour, week: 7 * 24 * time.Hour}[u]
}

// add returns t plus n units. Adding full days preserves the wall-clock time, and adding months clamps to the end of the month.
func (u unit) add(t time.Time, n float64) time.Time {
	if u <= hour || n != float64(int(n)) {
		return t.Add(time.Duration(n * float64(u.getDuration())))
	}
	if u <= fortnight {
		return t.AddDate(0, 0, int(n)*[...]int{day: 1, week: 7, fortnight: 14}[u])
	}
	shifted := t.AddDate(0, int(n)*[...]int{month: 1, quarter: 3, year: 12}[u], 0)
	if shifted.Day() != t.Day() {
		return shifted.AddDate(0, 0, -shifted.Day())
	}
	return shifted
}

// findEnclosingRange returns the calendar unit that contains t.
func (u unit) findEnclosingRange(t time.Time) *Range {
	from := setTimeOfDay(t, 0)
	switch u {
	case second, minute, hour:
		_, offset := t.Zone()
		shift := time.Duration(offset) * time.Second
		from = t.Add(shift).Truncate(u.getDuration()).Add(-shift)
	case week, fortnight:
		from = from.AddDate(0, 0, -int(t.Weekday()+6)%7)
	case month:
		from = from.AddDate(0, 0, 1-t.Day())
	case quarter:
		from = from.AddDate(0, -int(t.Month()-1)%3, 1-t.Day())
	case year:
		from = from.AddDate(0, 0, 1-t.YearDay())
	}
	return &Range{from, u.add(from, 1)}
}

var (
	months   = strings.Fields("january february march april may june july august september october november december")
	weekdays = strings.Fields("sunday monday tuesday wednesday thursday friday saturday")
	dayParts = map[string]Hours{"morning": {0, noon}, "afternoon": {noon, 18 * time.Hour}, "evening": {18 * time.Hour, 24 * time.Hour},
		"night": {18 * time.Hour, 30 * time.Hour}}
)

// findName returns the index in names of word, which may be abbreviated, or -1.
func findName(word string, names []string) int {
	return slices.IndexFunc(names, func(name string) bool {
		return word == name || word == name[:3] || slices.Contains([]string{"sept", "tues", "weds", "thur", "thurs"}, word) && word[:3] == name[:3]
	})
}

var getTimeWordSet = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{"now": true, "lunch": true, "lunchtime": true}
	for _, word := range slices.Concat(ListWords(), english.ListNumberWords()) {
		set[word] = true
	}
	return set
})

// isTimeWord reports whether word is in the set of which every time phrase contains at least one.
func isTimeWord(word string) bool {
	return getTimeWordSet()[word] || word != "" && '0' <= word[0] && word[0] <= '9'
}

// ListWords returns the vocabulary of time phrases, for typo correction.
func ListWords() []string {
	words := slices.Concat(months, weekdays, slices.Sorted(maps.Keys(dayParts)), slices.Sorted(maps.Keys(unitByName)))
	for _, word := range words[len(months):] {
		words = append(words, word+"s")
	}
	return append(words, strings.Fields(`today yesterday tonight overnight weekend weekends weekday weekdays since until between before after ago past previous
		last noon midday midnight earlier couple beginning through oclock jan feb mar apr jun jul aug sep sept oct nov dec mon tue tues wed thu thur thurs fri sat sun`)...)
}
