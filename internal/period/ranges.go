package period

import (
	"slices"
	"strconv"
	"time"
)

// parseEndpoints parses "between A and B", "from A to B" or "A to B".
func (p *parser) parseEndpoints[A, B any](parseStart func() (A, bool), parseEnd func() (B, bool)) (start A, end B, ok bool) {
	isBetween := p.accept("between", "in between")
	if !isBetween {
		p.accept("from")
	}
	start, ok = parseStart()
	if !ok || !(isBetween && p.accept("and") || p.accept("up to", "up until", "to", "until", "through")) {
		return start, end, false
	}
	end, ok = parseEnd()
	return start, end, ok
}

func (p *parser) parseClockRange() (Period, bool) {
	hasPrefix := p.index > 0
	from, to, ok := p.parseEndpoints(p.parseClockTime, p.parseClockTime)
	if !ok || !from.isUnambiguous && !to.isUnambiguous && !hasPrefix && !p.isPeriodNext() {
		return Period{}, false
	}
	if !from.hasMeridiem && to.hasMeridiem && from.time+noon < to.time { // "from 2 to 4 pm"
		from.time += noon
	}
	if to.time <= from.time && !to.hasMeridiem && to.time+noon > from.time { // "from 9 to 5"
		to.time += noon
	} else if to.time <= from.time {
		to.time += 2 * noon
	}
	return Period{Hours: &Hours{from.time, to.time}}, true
}

// parseEndpoint parses one end of a range: an interval with an optional time of day, or a time of day today.
func (p *parser) parseEndpoint() (Period, bool) {
	newInstant := func(t time.Time) Period { return Period{Range: &Range{t, t}, Instant: t} }
	newInstantOnDay := func(d Period, c clockTime) Period { return newInstant(setTimeOfDay(d.Range.From, c.time)) }
	return p.parseLongest(func() (Period, bool) {
		return newInstant(p.now), p.accept("now")
	}, func() (Period, bool) {
		isStart := p.accept("the start of", "the beginning of", "start of", "beginning of")
		isEnd := !isStart && p.accept("the end of", "end of")
		d, ok := p.parseLongest(p.parseInterval, func() (Period, bool) { // "the start of the month"
			p.accept("the")
			u := parseUnit(p.peek())
			p.index++
			return newCalendarPeriod(max(u, day), p.now), isStart && u >= day
		})
		switch {
		case !ok:
		case isStart:
			d = newInstant(d.Range.From)
		case isEnd:
			d = newInstant(d.Range.To)
		case !d.Instant.IsZero() && d.granularity <= hour:
			d = newInstant(d.Instant)
		case d.isSingleDay():
			p.try(func() bool {
				hasAt := p.accept("at")
				if c, ok := p.parseClockTime(); ok && (c.isUnambiguous || hasAt) {
					d = newInstantOnDay(d, c)
					return true
				}
				part, ok := p.parseDayPart()
				if ok {
					d.Hours = part.Hours
				}
				return ok
			})
		}
		return d.Resolve(p.now), ok
	}, func() (Period, bool) {
		c, ok := p.parseClockTime()
		d := newCalendarPeriod(day, p.now)
		hasDate := ok && p.try(func() bool {
			p.accept("on")
			if interval, ok := p.parseInterval(); ok && interval.isSingleDay() {
				d = interval
				return true
			}
			return false
		})
		if d.Hours != nil && !c.hasMeridiem && c.time < d.Hours.From {
			c.time += noon
		}
		return newInstantOnDay(d, c), ok && (c.isUnambiguous || hasDate)
	})
}

func (p *parser) parseDateRange() (Period, bool) {
	var startIndex int
	from, to, ok := p.parseEndpoints(func() (Period, bool) {
		startIndex = p.index
		return p.parseEndpoint()
	}, p.parseEndpoint)
	if !ok {
		return Period{}, false
	}
	// In "from Friday to Monday" and "from March to May 2025", the start is the latest occurrence before the end.
	reparser := &parser{words: p.words, index: startIndex, now: to.Range.To.Add(-1)}
	if earlier, ok := reparser.parseEndpoint(); ok && hasRecurringName(p.words[startIndex:reparser.index]) {
		from = earlier
	}
	return Period{Range: &Range{from.Range.From, to.Range.To}, granularity: day}, from.Range.From.Before(to.Range.To)
}

// hasRecurringName reports whether words name a month or a weekday without "last" or "this", which are relative to now.
func hasRecurringName(words []string) bool {
	return !slices.Contains(words, "last") && !slices.Contains(words, "this") &&
		slices.ContainsFunc(words, func(w string) bool { return findName(w, months) >= 0 || findName(w, weekdays) >= 0 })
}

// parseDayRange parses two days of one month: "June 2 to 5", "between the 2nd and the 5th of June".
func (p *parser) parseDayRange() (Period, bool) {
	parseDay := func() (int, bool) {
		n, _ := p.parseDayNumber()
		return n, n > 0
	}
	return p.parseLongest(func() (Period, bool) {
		date, lastDay, ok := p.parseEndpoints(p.parseDate, parseDay)
		if !ok || date.granularity != day || lastDay <= date.Range.From.Day() {
			return date, false
		}
		start := date.Range.From
		if p.try(func() bool { p.accept(","); return p.parseYear() > 0 }) {
			explicitYear, _ := strconv.Atoi(p.words[p.index-1])
			start = start.AddDate(explicitYear-start.Year(), 0, 0)
		}
		date.Range = &Range{start, start.AddDate(0, 0, lastDay-start.Day()+1)}
		return date, findName(p.peek(), months) < 0 && !slices.Contains([]string{"am", "pm", "of"}, p.peek())
	}, func() (Period, bool) {
		firstDay, date, ok := p.parseEndpoints(parseDay, p.parseDate)
		if !ok || date.granularity != day || firstDay > date.Range.From.Day() {
			return date, false
		}
		date.Range.From = date.Range.From.AddDate(0, 0, firstDay-date.Range.From.Day())
		return date, true
	})
}

// A bound introduces one end of a range. If isInclusive is true, the interval that follows its phrase is part of the range.
type bound struct {
	phrases              []string
	isStart, isInclusive bool
}

var bounds = []bound{
	{[]string{"ever since", "since", "starting from", "starting", "on or after"}, true, true}, {[]string{"after", "later than"}, true, false},
	{[]string{"before", "prior to", "earlier than"}, false, false}, {[]string{"up until", "up to", "until", "by", "on or before"}, false, true},
}

// parseOpenRange parses a range with one bound: since, after, before or until.
func (p *parser) parseOpenRange() (Period, bool) {
	i := slices.IndexFunc(bounds, func(b bound) bool { return p.accept(b.phrases...) })
	if i < 0 {
		return Period{}, false
	}
	b := bounds[i]
	return p.parseLongest(func() (Period, bool) {
		c, ok := p.parseClockTime()
		ok = ok && (c.isUnambiguous || p.isPeriodNext())
		if b.isStart {
			return Period{Hours: &Hours{c.time, 2 * noon}}, ok && !(b.isInclusive && p.isPeriodNext())
		}
		return Period{Hours: &Hours{0, c.time}}, ok
	}, func() (Period, bool) {
		if _, isTimeOfDay := new(*p).parseClockTime(); isTimeOfDay && !(b.isStart && b.isInclusive) {
			if _, isInterval := new(*p).parseInterval(); !isInterval {
				return Period{}, false // "after 3 pm yesterday" ends at the end of that day
			}
		}
		d, ok := p.parseEndpoint()
		if !ok {
			return d, false
		}
		boundary := d.Range.To
		if b.isStart == b.isInclusive {
			boundary = d.Range.From
		}
		if b.isStart {
			return Period{Range: &Range{From: boundary}}, true
		}
		return Period{Range: &Range{To: boundary}}, true
	})
}
