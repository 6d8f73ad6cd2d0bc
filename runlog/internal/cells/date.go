package cells

import (
	"bytes"
	"strings"
	"time"
)

// A cursor is the unread remainder of a date or time. time.Parse would need a layout for each combination of order, separator,
// precision and zone, each tried on every cell.
type cursor []byte

func (c *cursor) skip(prefix string) bool {
	if len(*c) < len(prefix) || string((*c)[:len(prefix)]) != prefix {
		return false
	}
	*c = (*c)[len(prefix):]
	return true
}

func (c *cursor) readDigits(maxDigits int) (value, digitCount int) {
	for ; digitCount < maxDigits && digitCount < len(*c) && isDigit((*c)[digitCount]); digitCount++ {
		value = value*10 + int((*c)[digitCount]-'0')
	}
	*c = (*c)[digitCount:]
	return value, digitCount
}

var (
	monthNames    = strings.Fields("january february march april may june july august september october november december")
	weekdayNames  = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
	meridiemNames = []string{"am", "pm"}
)

// readName reads one of names, or a prefix of at least three letters, and returns its 1-based index, or 0.
func (c *cursor) readName(names []string) int {
	var buffer [len("september")]byte
	n := 0
	for n < len(*c) && isLetter((*c)[n]) {
		n++
	}
	if n == 0 || n > len(buffer) {
		return 0
	}
	word := appendLowercase(buffer[:0], (*c)[:n])
	for i, name := range names {
		if n >= min(3, len(name)) && n <= len(name) && name[:n] == string(word) {
			*c = (*c)[n:]
			return i + 1
		}
	}
	return 0
}

// readClockTime reads 14:05, 14:05:03.2 or 2:05 PM.
func (c *cursor) readClockTime() (sinceMidnight time.Duration, ok bool) {
	hour, digitCount := c.readDigits(2)
	if digitCount == 0 || !c.skip(":") {
		return 0, false
	}
	minute, digitCount := c.readDigits(2)
	second, nanos := 0, 0
	if digitCount == 2 && c.skip(":") {
		second, digitCount = c.readDigits(2)
		if len(*c) > 1 && isDigit((*c)[1]) && (c.skip(".") || c.skip(",")) {
			var decimalCount int
			for nanos, decimalCount = c.readDigits(9); decimalCount < 9; decimalCount++ {
				nanos *= 10
			}
			*c = (*c)[countDigits(*c):]
		}
	}
	rest := *c
	_ = rest.skip(" ") || rest.skip("\u202f")
	if meridiem := rest.readName(meridiemNames); meridiem > 0 && hour <= 12 {
		*c, hour = rest, hour%12+12*(meridiem-1)
	}
	return time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(nanos), digitCount == 2 && minute < 60 && second <= 60
}

// readZoneOffset reads a zone such as Z, UTC, +02:00 or, as Go prints it, +0200 CEST.
func (c *cursor) readZoneOffset() (seconds int, ok bool) {
	c.skip(" ")
	isNamed := c.skip("Z") || c.skip("UTC") || c.skip("GMT")
	isNegative := c.skip("-")
	if !isNegative && !c.skip("+") {
		return 0, isNamed && len(*c) == 0
	}
	hours, digitCount := c.readDigits(2)
	c.skip(":")
	minutes, _ := c.readDigits(2)
	seconds = hours*3600 + minutes*60
	if isNegative {
		seconds = -seconds
	}
	return seconds, digitCount > 0 && hours < 24 && minutes < 60 && (len(*c) == 0 || c.skip(" ") && len(*c) <= 5)
}

// A datePart is a number or, if digitCount is 0, the index of a month name.
type datePart struct{ value, digitCount int }

func (c *cursor) readDateParts() (parts [3]datePart, separator byte, ok bool) {
	for i := range parts {
		if i > 0 {
			if len(*c) == 0 || !strings.Contains("-/., ", string(rune((*c)[0]))) {
				return parts, 0, false
			}
			if i == 1 {
				separator = (*c)[0]
			} else if separator != (*c)[0] && parts[0].digitCount > 0 && parts[1].digitCount > 0 {
				return parts, 0, false
			}
			*c = (*c)[1:]
			c.skip(" ")
		}
		p := &parts[i]
		p.value, p.digitCount = c.readDigits(4)
		if p.digitCount == 0 {
			p.value = c.readName(monthNames)
			if p.value == 0 {
				return parts, 0, false
			}
		} else if i < 2 && len(*c) > 0 && isLetter((*c)[0]) {
			_ = c.skip("st") || c.skip("nd") || c.skip("rd") || c.skip("th")
		}
	}
	return parts, separator, true
}

// readCalendarDate reads a date. If its day and month are ambiguous, order (dayFirst or monthFirst) decides.
func (c *cursor) readCalendarDate(order form) (f form, year, month, day int, ok bool) {
	parts, separator, ok := c.readDateParts()
	if !ok {
		return 0, 0, 0, 0, false
	}
	f, d, m, y := date, parts[0], parts[1], parts[2]
	switch {
	case d.digitCount == 4:
		d, y = y, d
		ok = separator != ' ' && separator != ',' || m.digitCount == 0
	case d.digitCount == 0:
		d, m = m, d
	case m.digitCount == 0:
	case separator == '.': // always day first; 1.2.24 is a version
		ok = y.digitCount == 4 || d.digitCount == 2 && m.digitCount == 2
	case separator != '/' && (separator != '-' || y.digitCount != 4):
		ok = false
	case d.value > 12:
		f = dayFirst
	case m.value > 12:
		f, d, m = monthFirst, m, d
	case d.value != m.value:
		f = eitherOrder
		if order == monthFirst {
			d, m = m, d
		}
	}
	if y.digitCount == 2 {
		const firstYear = 1969 // the POSIX pivot year
		y = datePart{firstYear + (y.value+100-firstYear%100)%100, 4}
	}
	ok = ok && y.digitCount == 4 && d.digitCount >= 1 && d.digitCount <= 2 && m.digitCount <= 2 && m.value >= 1 && m.value <= 12 && d.value >= 1 &&
		(d.value <= 28 || time.Date(y.value, time.Month(m.value), d.value, 0, 0, 0, 0, time.UTC).Day() == d.value)
	return f, y.value, m.value, d.value, ok
}

func parseTimeOfDay(text []byte) (seconds float64, ok bool) {
	c := cursor(text)
	sinceMidnight, ok := c.readClockTime()
	return float64(sinceMidnight) / 1e9, ok && len(c) == 0
}

// parseDate parses a date, with or without a time, into seconds since 1970.
func parseDate(text []byte, zone *time.Location, order form) (form, float64, bool) {
	c := cursor(text)
	hasWeekday := c.readName(weekdayNames) > 0
	if hasWeekday {
		c.skip(",")
		c.skip(" ")
	}
	f, year, month, day, ok := c.readCalendarDate(order)
	if hasWeekday && (!ok || c.skip(":")) {
		return parseWithLayouts(text, zone, time.ANSIC)
	}
	if !ok && countDigits(text) == 8 && bytes.HasPrefix(text[8:], []byte("T")) {
		return parseWithLayouts(text, zone, "20060102T150405", "20060102T150405Z0700")
	}
	var sinceMidnight time.Duration
	if ok && len(c) > 0 {
		if !c.skip("T") && !c.skip(", ") && !c.skip(" at ") && !c.skip(" ") {
			return 0, 0, false
		}
		c.skip(" ")
		sinceMidnight, ok = c.readClockTime()
	}
	offsetSeconds := 0
	if ok && len(c) > 0 {
		offsetSeconds, ok = c.readZoneOffset()
		zone = time.UTC
	}
	if !ok {
		return 0, 0, false
	}
	t := time.Date(year, time.Month(month), day, 0, 0, int(sinceMidnight/time.Second)-offsetSeconds, int(sinceMidnight%time.Second), zone)
	return f, convertToUnixSeconds(t), true
}

func parseWithLayouts(text []byte, zone *time.Location, layouts ...string) (form, float64, bool) {
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, string(text), zone); err == nil {
			return date, convertToUnixSeconds(t), true
		}
	}
	return 0, 0, false
}

func convertToUnixSeconds(t time.Time) float64 {
	return float64(t.Unix()) + float64(t.Nanosecond())/1e9
}
