package period

import (
	"slices"
	"strings"
	"time"

	"github.com/debrief-workbench/debrief/internal/english"
)

// Parse parses the longest time phrase at the start of words, which come from english.Tokenize. It returns the number of words
// consumed, or 0 if there is no such phrase. Times are in the location of now.
func Parse(words []string, now time.Time) (Period, int) {
	const maxPrefixWordCount = 5 // "since the start of this week"
	if !slices.ContainsFunc(words[:min(len(words), maxPrefixWordCount+1)], isTimeWord) {
		return Period{}, 0
	}
	p := &parser{words: words, now: now}
	merged, ok := p.parsePart()
	if !ok {
		return Period{}, 0
	}
	for {
		end := p.index
		p.accept(",")
		next, isParsed := p.parsePart()
		combined, isConsistent := merged.Merge(next)
		if !isParsed || !isConsistent || merged.Range != nil && next.Range != nil {
			return merged, end
		}
		merged = combined
	}
}

// A parser is a backtracking recursive-descent parser. A parse method that fails may advance index; try and parseLongest restore it.
type parser struct {
	words []string
	index int
	now   time.Time
}

func (p *parser) peek() string {
	if p.index < len(p.words) {
		return p.words[p.index]
	}
	return ""
}

func (p *parser) getRemainingWords() []string { return p.words[min(p.index, len(p.words)):] }

// accept consumes the first of phrases that matches at index, and reports whether any did.
func (p *parser) accept(phrases ...string) bool {
	for _, phrase := range phrases {
		end := p.index + 1 + strings.Count(phrase, " ")
		if end <= len(p.words) && strings.HasPrefix(phrase, p.peek()) && strings.Join(p.words[p.index:end], " ") == phrase {
			p.index = end
			return true
		}
	}
	return false
}

func (p *parser) try(parse func() bool) bool {
	start := p.index
	if !parse() {
		p.index = start
		return false
	}
	return true
}

// parseLongest runs each alternative from the same index, and returns the result of the one that consumes the most words.
func (p *parser) parseLongest(alternatives ...func() (Period, bool)) (best Period, found bool) {
	start, end := p.index, p.index
	for _, parse := range alternatives {
		p.index = start
		if period, ok := parse(); ok && p.index > end {
			best, end, found = period, p.index, true
		}
	}
	p.index = end
	return best, found
}

func (p *parser) parsePart() (Period, bool) {
	return p.parseLongest(p.parseClockRange, p.parseDateRange, p.parseDayRange, p.parseOpenRange, p.parseWeekdaySet, func() (Period, bool) {
		p.accept("on", "in", "during", "over", "for", "within", "from", "of", "throughout", "at")
		return p.parseLongest(p.parseInterval, p.parseDayPart)
	}, func() (Period, bool) {
		hasAt := p.accept("at about", "at around", "at", "around")
		c, ok := p.parseClockTime()
		return Period{TimeOfDay: &c.time, granularity: c.granularity}, ok && (c.isUnambiguous || hasAt && p.isPeriodNext())
	})
}

// isPeriodNext distinguishes "at 3 yesterday" from "at 3", which may be an offset within a run.
func (p *parser) isPeriodNext() bool {
	_, ok := new(*p).parsePart()
	return ok
}

type clockTime struct {
	time          time.Duration
	granularity   unit
	isUnambiguous bool // it cannot be a plain number
	hasMeridiem   bool
}

func (p *parser) parseClockTime() (c clockTime, ok bool) {
	if p.accept("12 noon", "noon", "midday", "lunchtime", "lunch") {
		return clockTime{noon, hour, true, true}, true
	} else if p.accept("midnight") {
		return clockTime{0, hour, true, true}, true
	}
	ok = p.try(func() bool {
		if hours, n := english.ParseNumber(p.getRemainingWords()); n == 1 && hours == float64(int(hours)) && hours >= 0 && hours <= 24 {
			c = clockTime{time: time.Duration(hours) * time.Hour, granularity: hour}
		} else if t, err := time.Parse("15:04:05", p.peek()); err == nil {
			c = clockTime{time: t.Sub(setTimeOfDay(t, 0)), granularity: second, isUnambiguous: true}
		} else if t, err := time.Parse("15:04", p.peek()); err == nil {
			c = clockTime{time: t.Sub(setTimeOfDay(t, 0)), granularity: minute, isUnambiguous: true}
		} else {
			return false
		}
		p.index++
		c.isUnambiguous = p.accept("oclock") || c.isUnambiguous
		if meridiem := p.peek(); c.time < 13*time.Hour && p.accept("am", "pm") {
			c = clockTime{c.time % noon, c.granularity, true, true}
			if meridiem == "pm" {
				c.time += noon
			}
		}
		return true
	})
	return c, ok
}

func (p *parser) parseDayPart() (Period, bool) {
	p.accept("in")
	p.accept("the")
	hours, ok := dayParts[strings.TrimSuffix(p.peek(), "s")]
	if p.peek() == "overnight" {
		hours, ok = dayParts["night"], true
	}
	p.index++
	return Period{Hours: &hours, IsDaily: true}, ok
}

func (p *parser) parseWeekdaySet() (Period, bool) {
	p.accept("on", "at", "during", "over")
	if p.accept("weekends", "the weekends", "a weekend") {
		return Period{Weekdays: []time.Weekday{time.Saturday, time.Sunday}}, true
	} else if p.accept("weekdays", "a weekday") {
		return Period{Weekdays: []time.Weekday{1, 2, 3, 4, 5}}, true
	}
	hasEvery := p.accept("a", "every")
	i := slices.Index(weekdays, strings.TrimSuffix(p.peek(), "s"))
	ok := i >= 0 && (hasEvery || strings.HasSuffix(p.peek(), "s"))
	p.index++
	return Period{Weekdays: []time.Weekday{time.Weekday(i)}}, ok
}
