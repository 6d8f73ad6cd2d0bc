package period

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/debrief-workbench/debrief/internal/english"
)

func newCalendarPeriod(u unit, t time.Time) Period {
	return Period{Range: u.findEnclosingRange(t), granularity: u}
}

// parseInterval parses one named interval, such as a day, a week or "the last 3 hours".
func (p *parser) parseInterval() (Period, bool) {
	return p.parseLongest(p.parseRelativeDay, p.parseCalendarUnit, p.parseRollingWindow, p.parseAgo, p.parseWeekday, p.parseWeekOf, p.parseDate)
}

func (p *parser) parseRelativeDay() (Period, bool) {
	newDaysAgo := func(dayCount int, part string) (Period, bool) {
		d := newCalendarPeriod(day, p.now.AddDate(0, 0, -dayCount))
		if hours, ok := dayParts[part]; ok {
			d.Hours = &hours
		}
		return d, true
	}
	p.accept("earlier", "so far")
	switch {
	case p.accept("today"):
		return newDaysAgo(0, "")
	case p.accept("the day before yesterday", "day before yesterday"):
		return newDaysAgo(2, "")
	case p.accept("yesterday"):
		return newDaysAgo(1, "")
	case p.accept("tonight", "this night"):
		return newDaysAgo(0, "night")
	case p.accept("last night"):
		return newDaysAgo(1, "night")
	case p.accept("this morning", "this afternoon", "this evening"):
		return newDaysAgo(0, p.words[p.index-1])
	case p.accept("last weekend", "this weekend", "the weekend", "this past weekend", "the last weekend", "the past weekend"):
		saturday := week.findEnclosingRange(p.now).From.AddDate(0, 0, 5)
		if saturday.After(p.now) || p.words[p.index-2] == "last" || p.words[p.index-2] == "past" {
			saturday = saturday.AddDate(0, 0, -7)
		}
		return Period{Range: &Range{saturday, saturday.AddDate(0, 0, 2)}, granularity: week}, true
	}
	return Period{}, false
}

// parseCalendarUnit parses "this week", "last month" and "the week before last".
func (p *parser) parseCalendarUnit() (Period, bool) {
	p.accept("earlier", "so far")
	unitsAgo := 0.0
	if p.accept("last", "the previous", "previous", "the prior") {
		unitsAgo = 1
	} else if !p.accept("this", "the current", "current") {
		p.accept("the")
		unitsAgo = 2
	}
	u := parseUnit(p.peek())
	if u < day || u == fortnight || strings.HasSuffix(p.peek(), "s") {
		return newCalendarPeriod(hour, p.now), unitsAgo == 0 && p.accept("hour")
	}
	p.index++
	if unitsAgo == 2 && p.accept("to date") {
		return newCalendarPeriod(u, p.now), true
	}
	return newCalendarPeriod(u, u.add(p.now, -unitsAgo)), unitsAgo < 2 || p.accept("before last")
}

// parseDuration parses "3 days", "an hour", "half an hour" or, if isCountOptional is true, "week".
func (p *parser) parseDuration(isCountOptional bool) (n float64, u unit, ok bool) {
	n, wordCount := english.ParseNumber(p.getRemainingWords())
	p.index += wordCount
	switch {
	case wordCount > 0:
	case p.accept("a couple of", "a couple", "couple of", "couple"):
		n = 2
	case p.accept("half"):
		n = 0.5
	case p.accept("an", "a"), isCountOptional && !strings.HasSuffix(p.peek(), "s"):
		n = 1
	}
	u = parseUnit(p.peek())
	p.index++
	const maxUnitCount = 10_000 // a larger count could overflow a time
	return n, u, u != 0 && n > 0 && n <= maxUnitCount && (u <= week || n == float64(int(n)))
}

// parseRollingWindow parses an interval that ends at now, such as "the last 3 days".
func (p *parser) parseRollingWindow() (Period, bool) {
	p.accept("the", "this", "these")
	if !p.accept("last", "past", "previous", "preceding") {
		return Period{}, false
	}
	n, u, ok := p.parseDuration(true)
	// To is exclusive, so it is the next second after now.
	return Period{Range: &Range{u.add(p.now, -n), p.now.Truncate(time.Second).Add(time.Second)}, granularity: second}, ok
}

func (p *parser) parseAgo() (Period, bool) {
	p.accept("about", "around")
	n, u, ok := p.parseDuration(false)
	if !ok || !p.accept("ago", "back") {
		return Period{}, false
	}
	instant := u.add(p.now, -n)
	d := newCalendarPeriod(u, instant)
	if u <= hour {
		d.Instant = instant
	}
	return d, true
}

func (p *parser) parseWeekday() (Period, bool) {
	hasLast := p.accept("last", "this past")
	if !hasLast {
		p.accept("this")
	}
	i := findName(p.peek(), weekdays)
	if i < 0 {
		return Period{}, false
	}
	p.index++
	daysAgo := (int(p.now.Weekday()) - i + 7) % 7
	if daysAgo == 0 && hasLast {
		daysAgo = 7
	}
	d := newCalendarPeriod(day, p.now.AddDate(0, 0, -daysAgo))
	p.try(func() bool {
		p.accept("of", ",")
		enclosing, ok := p.parseLongest(p.parseCalendarUnit, p.parseDate)
		if ok && enclosing.granularity == week {
			enclosing = newCalendarPeriod(day, enclosing.Range.From.AddDate(0, 0, (i+6)%7))
		}
		if !ok || enclosing.granularity != day || int(enclosing.Range.From.Weekday()) != i {
			return false
		}
		d = enclosing
		return true
	})
	return d, true
}

// parseWeekOf parses "the week of June 8", and "the first week of June", which is June 1 to 7.
func (p *parser) parseWeekOf() (Period, bool) {
	p.accept("the")
	weekNumber, isLast := english.ParseOrdinal(p.peek()), p.peek() == "last"
	if weekNumber > 0 || isLast {
		p.index++
	}
	if !p.accept("week of", "week in", "week beginning", "week starting", "week commencing") {
		return Period{}, false
	}
	p.accept("on")
	d, ok := p.parseLongest(p.parseDate, p.parseCalendarUnit)
	if !ok {
		return d, false
	} else if weekNumber == 0 && !isLast {
		return newCalendarPeriod(week, d.Range.From), d.granularity == day
	}
	from := d.Range.From.AddDate(0, 0, 7*(weekNumber-1))
	if isLast {
		from = d.Range.To.AddDate(0, 0, -7)
	}
	return Period{Range: &Range{from, from.AddDate(0, 0, 7)}, granularity: week}, d.granularity >= month && from.Before(d.Range.To)
}

// parseDayNumber parses 5, 5th or "the fifth". It returns 0 if there is no number from 1 to 31.
func (p *parser) parseDayNumber() (_ int, isOrdinal bool) {
	start := p.index
	p.accept("the")
	ordinal := english.ParseOrdinal(p.peek())
	cardinal, _ := strconv.Atoi(p.peek())
	if n := cmp.Or(ordinal, cardinal); 1 <= n && n <= 31 {
		p.index++
		return n, ordinal != 0
	}
	p.index = start
	return 0, false
}

func (p *parser) parseYear() int {
	n, _ := strconv.Atoi(p.peek())
	if n < 1970 || n > 2100 {
		return 0
	}
	p.index++
	return n
}

// parseDate parses a day, a month or a year, by name or by number.
func (p *parser) parseDate() (Period, bool) {
	if d, ok := p.parseLongest(p.parseNumericDate); ok {
		return d, true
	}
	hasPrefix := p.index > 0 // a number with no preceding word is not a date
	hasLast := p.accept("last")
	if !hasLast {
		p.accept("this", "the month of")
	}
	dayNumber, isOrdinal := p.parseDayNumber()
	indexAfterDay := p.index
	if dayNumber > 0 {
		p.accept("of")
	}
	monthNumber, yearNumber := findName(p.peek(), months)+1, 0
	if monthNumber == 0 {
		if enclosing, ok := p.parseCalendarUnit(); ok && dayNumber > 0 && enclosing.granularity == month {
			return p.findLatestDate(enclosing.Range.From.Year(), int(enclosing.Range.From.Month()), dayNumber)
		}
		p.index = indexAfterDay
		if dayNumber > 0 {
			d, ok := p.findLatestDate(0, 0, dayNumber)
			return d, ok && isOrdinal && hasPrefix && p.words[p.index-1][0] <= '9'
		}
		yearNumber = p.parseYear()
		return newCalendarPeriod(year, time.Date(yearNumber, 1, 1, 0, 0, 0, 0, p.now.Location())), yearNumber > 0 && hasPrefix && !hasLast
	}
	p.index++
	if dayNumber == 0 {
		dayNumber, _ = p.parseDayNumber()
	}
	p.try(func() bool {
		p.accept(",", "of")
		yearNumber = p.parseYear()
		if yearNumber == 0 {
			if enclosing, ok := p.parseCalendarUnit(); ok && enclosing.granularity == year {
				yearNumber = enclosing.Range.From.Year()
			}
		}
		return yearNumber > 0
	})
	if hasLast && yearNumber == 0 && monthNumber == int(p.now.Month()) {
		yearNumber = p.now.Year() - 1
	}
	return p.findLatestDate(yearNumber, monthNumber, dayNumber)
}

// findLatestDate returns the latest matching day or month; 0 matches any number. If yearNumber is 0, it starts no later than now.
func (p *parser) findLatestDate(yearNumber, monthNumber, dayNumber int) (Period, bool) {
	u := day
	if dayNumber == 0 {
		u, dayNumber = month, 1
	}
	const maxLeapYearGap = 8
	for offset := range maxLeapYearGap {
		y, m := yearNumber, time.Month(monthNumber)
		if monthNumber == 0 {
			y, m = p.now.Year(), p.now.Month()-time.Month(offset)
		} else if yearNumber == 0 {
			y = p.now.Year() - offset
		}
		if t := time.Date(y, m, dayNumber, 0, 0, 0, 0, p.now.Location()); t.Day() == dayNumber && (yearNumber > 0 || !t.After(p.now)) {
			return newCalendarPeriod(u, t), true
		}
	}
	return Period{}, false
}

// parseNumericDate parses a date in digits. It rejects an ambiguous one, such as 2/6/2026.
func (p *parser) parseNumericDate() (d Period, found bool) {
	if p.peek() == "" || p.peek()[0] > '9' {
		return d, false
	}
	for layout, u := range map[string]unit{"2006-1-2": day, "2006/1/2": day, "2006-1": month, "2006/1": month, "1/2006": month, "2.1.2006": day, "2/1/2006": day, "1/2/2006": day} {
		if t, err := time.ParseInLocation(layout, p.peek(), p.now.Location()); err == nil {
			if found && !d.Range.From.Equal(t) {
				return d, false
			}
			d, found = newCalendarPeriod(u, t), true
		}
	}
	p.index++
	return d, found
}
