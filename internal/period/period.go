// Package period parses English phrases for past times: "yesterday morning", "between June 2 and June 5", "at 14:05".
//
// "The last N days" counts back from now. "Last week" is the previous calendar week, and weeks start on Monday. A range of dates
// includes both end dates. A recurring name, such as Monday or March, means its latest occurrence that has started.
package period

import (
	"fmt"
	"strings"
	"time"
)

// A Range is the half-open interval [From, To). A zero From or To is unbounded.
type Range struct{ From, To time.Time }

// Hours is a range of wall-clock times within a day. To exceeds 24 h if the range crosses midnight.
type Hours struct{ From, To time.Duration }

// A Period is a parsed time phrase. Every field is optional.
type Period struct {
	Range       *Range
	Hours       *Hours
	Weekdays    []time.Weekday // "on Mondays", "at weekends"
	TimeOfDay   *time.Duration // "at 14:05"
	Instant     time.Time      // "two hours ago"
	IsDaily     bool           // Hours applies to every day if no day is named: "in the morning"
	granularity unit           // of Range, or of TimeOfDay
}

// Merge combines two phrases that each restrict the time, such as "yesterday" and "before noon". ok is false if they conflict.
func (p Period) Merge(other Period) (_ Period, ok bool) {
	if p.TimeOfDay != nil && (other.TimeOfDay != nil || other.Hours != nil) || other.TimeOfDay != nil && p.Hours != nil {
		return p.mergeTimeOfDay(other)
	}
	if p.Range == nil && other.Range != nil {
		p.Range, p.Instant = other.Range, other.Instant
		if p.TimeOfDay == nil {
			p.granularity = other.granularity
		}
	} else if other.Range != nil {
		p.Range = new(*p.Range)
		if other.Range.From.After(p.Range.From) {
			p.Range.From = other.Range.From
		}
		if p.Range.To.IsZero() || !other.Range.To.IsZero() && other.Range.To.Before(p.Range.To) {
			p.Range.To = other.Range.To
		}
		if !p.Range.To.IsZero() && !p.Range.From.Before(p.Range.To) {
			return p, false
		}
	}
	if other.TimeOfDay != nil {
		p.TimeOfDay, p.granularity = other.TimeOfDay, other.granularity
	}
	if p.Hours == nil {
		p.Hours, p.IsDaily = other.Hours, other.IsDaily
	} else if other.Hours != nil {
		dayPart, explicit := *p.Hours, *other.Hours
		if !p.IsDaily {
			dayPart, explicit = explicit, dayPart
		}
		if dayPart.From >= noon && explicit.To <= noon { // "in the afternoon between 1 and 4"
			explicit = Hours{explicit.From + noon, explicit.To + noon}
		}
		p.Hours = &Hours{max(dayPart.From, explicit.From), min(dayPart.To, explicit.To)}
		if p.Hours.From >= p.Hours.To {
			return p, false
		}
	}
	p.Weekdays = append(p.Weekdays, other.Weekdays...)
	return p, true
}

// mergeTimeOfDay merges a TimeOfDay with the Hours that contain it, as in "at 3 in the afternoon".
func (p Period) mergeTimeOfDay(other Period) (Period, bool) {
	if p.TimeOfDay == nil {
		p, other = other, p
	}
	if other.Hours == nil {
		return p, false
	}
	timeOfDay, hours := *p.TimeOfDay, *other.Hours
	for range 2 {
		if timeOfDay < hours.From {
			timeOfDay += noon
		}
	}
	p.TimeOfDay, other.Hours = &timeOfDay, nil
	p, ok := p.Merge(other)
	return p, ok && timeOfDay < hours.To
}

const noon = 12 * time.Hour

// setTimeOfDay returns date at the wall-clock time timeOfDay. Adding a duration would be wrong on a daylight saving transition.
func setTimeOfDay(date time.Time, timeOfDay time.Duration) time.Time {
	return time.Date(date.Year(), date.Month(), date.Day(), 0, 0, int(timeOfDay/time.Second), int(timeOfDay%time.Second), date.Location())
}

func (p Period) isSingleDay() bool {
	return p.Range != nil && p.Range.From.Equal(setTimeOfDay(p.Range.From, 0)) && p.Range.To.Equal(setTimeOfDay(p.Range.From, 2*noon))
}

// FindInstant returns the instant that p specifies, if any. A TimeOfDay without a Range is on the date of now.
func (p Period) FindInstant(now time.Time) (_ time.Time, ok bool) {
	switch {
	case p.TimeOfDay == nil:
		return p.Instant, !p.Instant.IsZero()
	case p.Range == nil:
		return setTimeOfDay(now, *p.TimeOfDay), true
	}
	return setTimeOfDay(p.Range.From, *p.TimeOfDay), p.isSingleDay()
}

// Resolve converts TimeOfDay to Hours that cover its minute or hour, and narrows a single-day Range to Hours. If Hours remains set, it
// applies to every day of Range.
func (p Period) Resolve(now time.Time) Period {
	if p.TimeOfDay != nil {
		p.Hours, p.TimeOfDay = &Hours{*p.TimeOfDay, *p.TimeOfDay + p.granularity.getDuration()}, nil
	}
	if p.Hours != nil && p.Range == nil && !p.IsDaily && p.Weekdays == nil {
		p.Range = day.findEnclosingRange(now)
	}
	if p.Hours != nil && p.isSingleDay() {
		p.Range, p.Hours = &Range{setTimeOfDay(p.Range.From, p.Hours.From), setTimeOfDay(p.Range.From, p.Hours.To)}, nil
	}
	return p
}

// String formats r as FROM..TO, which ParseRange parses to the same value in the same zone.
func (r Range) String() string {
	formatTime := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		for _, layout := range []string{"2006-01-02T15:04", "2006-01-02T15:04:05.999999999"} {
			if parsed, err := ParseTime(t.Format(layout), t.Location()); err == nil && parsed.Equal(t) {
				return t.Format(layout)
			}
		}
		return t.Format(time.RFC3339Nano) // the wall-clock time is ambiguous at the end of daylight saving time
	}
	return formatTime(r.From) + ".." + formatTime(r.To)
}

// ParseRange parses FROM..TO, where either end is optional.
func ParseRange(text string, zone *time.Location) (r Range, err error) {
	from, to, found := strings.Cut(text, "..")
	if !found {
		return r, fmt.Errorf("%s is not a range; write FROM..TO, as in 2026-06-16..2026-06-17T12:00", text)
	}
	if from != "" {
		r.From, err = ParseTime(from, zone)
	}
	if to != "" && err == nil {
		r.To, err = ParseTime(to, zone)
	}
	return r, err
}

// ParseTime parses an ISO 8601 date with an optional time and offset. zone applies if text has no offset.
func ParseTime(text string, zone *time.Location) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), zone); err == nil {
			return t.In(zone), nil
		}
	}
	return time.Time{}, fmt.Errorf("%s is not a date; write 2026-06-17 or 2026-06-17T14:05", text)
}
