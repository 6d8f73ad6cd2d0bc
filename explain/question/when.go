package question

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/period"
	"github.com/debrief-workbench/debrief/runlog"
)

// A when is a phrase that places a question in time. One of its fields is set, or none for "this run".
type when struct {
	period *period.Period
	runs   []string
	// at is a time of a run, as --at takes it.
	at string
	// elapsed is a condition on the time into a run, with # for that time.
	elapsed string
	// lost says why the runs that it names cannot be found.
	lost string
}

// readWhen reads the longest phrase of time at a token.
func (s *sentence) readWhen(spelt []string, tokens []token, at int) (w *when, length int) {
	rest := spelt[at:]
	keep := func(found when, n int) {
		if n > length {
			w, length = &found, n
		}
	}
	if p, n := period.Parse(rest, s.now); n > 1 || n == 1 && !slices.Contains([]string{"may", "sat", "sun"}, rest[0]) {
		keep(when{period: &p}, n)
	}
	keep(s.readRuns(rest, tokens[at:]))
	if at == 0 || !slices.Contains([]string{"is", "was", "are", "not"}, spelt[at-1]) { // "the battery is at 50"
		keep(readInstant(rest))
	}
	if s.Past.Stepwise && (at == 0 || !slices.Contains([]string{english.FindRoot("take"), "last"}, english.FindRoot(spelt[at-1]))) {
		keep(readElapsed(rest))
	}
	return w, length
}

// skip counts the words of the first of the phrases that comes at a position.
func skip(spelt []string, at int, phrases ...string) int {
	for _, phrase := range phrases {
		if parts := strings.Fields(phrase); at+len(parts) <= len(spelt) && slices.Equal(spelt[at:at+len(parts)], parts) {
			return len(parts)
		}
	}
	return 0
}

// readRunTime reads "t = 42", "step 42", "12.5 s" or a bare number. Marked is false for the last.
func readRunTime(spelt []string) (value float64, seconds, marked bool, n int) {
	label := skip(spelt, 0, "t =", "t ==", "time =", "time step", "timestep", "timestamp", "time", "t", "step", "tick", "frame", "second", "the")
	value, count := english.ParseNumber(spelt[label:])
	if n = label + count; count == 0 {
		return 0, false, false, 0
	}
	if n < len(spelt) && query.UnitNamed(spelt[n]).Dimension == query.Duration {
		return value * query.UnitNamed(spelt[n]).Size, true, true, n + 1 + skip(spelt, n+1, "mark")
	}
	return value, false, label > 0 && spelt[0] != "the", n
}

// readInstant reads "at 12.5 s", "t = 42" and "40 s into".
func readInstant(spelt []string) (when, int) {
	at := skip(spelt, 0, "at about", "at around", "at", "around", "@")
	value, seconds, marked, n := readRunTime(spelt[at:])
	w, end := when{at: runlog.FormatNumber(value)}, at+n
	if seconds {
		w.at += "s"
	}
	into := skip(spelt, end, "into the run", "into it", "into")
	if seconds && end == len(spelt)-1 {
		into += skip(spelt, end, "in")
	}
	// A bare number is a time only at the end of its phrase: not in "at 2 m/s" or "at 3 places".
	bare := at > 0 && (end == len(spelt) || skip(spelt, end, "in", "of", "on", ",", "during", "instead", "rather", "why", "what", "how", "where") > 0)
	if n > 0 && (at > 0 && marked || bare || seconds && into > 0 || skip(spelt, 0, "t =", "t ==") > 0) {
		return w, end + into
	}
	return when{}, 0
}

// readElapsed reads "in the first 60 s", "after t = 40" and "between 10 and 20 s".
func readElapsed(spelt []string) (when, int) {
	for _, form := range []struct{ opening, test string }{{"in the first", "# < "}, {"during the first", "# < "}, {"before", "# < "}, {"until", "# < "}, {"after", "# >= "}, {"since", "# >= "}} {
		if at := skip(spelt, 0, form.opening); at > 0 {
			if value, _, marked, n := readRunTime(spelt[at:]); marked {
				return when{elapsed: form.test + runlog.FormatNumber(value)}, at + n
			} else if at == 3 && len(spelt) > 3 && query.UnitNamed(spelt[3]).Dimension == query.Duration {
				return when{elapsed: form.test + runlog.FormatNumber(query.UnitNamed(spelt[3]).Size)}, 4
			}
		}
	}
	at := skip(spelt, 0, "between", "from")
	from, own, _, n := readRunTime(spelt[at:])
	if joint := skip(spelt, at+n, "and", "to", "until"); at > 0 && n > 0 && joint > 0 {
		at += n + joint
		if to, seconds, marked, n := readRunTime(spelt[at:]); marked {
			if seconds && !own {
				from *= max(1, query.UnitNamed(spelt[at+n-1]).Size)
			}
			return when{elapsed: runlog.FormatNumber(from) + " <= # <= " + runlog.FormatNumber(to)}, at + n
		}
	}
	return when{}, 0
}

// isRunNoun reports whether a word means a whole run. In a task table, a mission or a flight is a task.
func (s *sentence) isRunNoun(word string) bool {
	return general().cues[word] == runNoun && (s.Past.Stepwise || len(s.Past.Runs) > 1 && slices.Contains([]string{"run", "episode", "trial"}, strings.TrimSuffix(word, "s")))
}

// readRuns reads "run 3", "runs 3 and 4", "the last two runs" and a run's own id.
func (s *sentence) readRuns(spelt []string, tokens []token) (w when, n int) {
	runs := s.Past.Runs
	if ordinal := english.ParseOrdinal(spelt[0]); ordinal > 0 || general().cues[spelt[0]] == latest || skip(spelt, 0, "most recent", "this", "that", "current") > 0 {
		at := 1 + skip(spelt, 0, "most")
		count, taken := english.ParseNumber(spelt[at:])
		if at += taken; at == len(spelt) || !s.isRunNoun(spelt[at]) || taken > 0 && (ordinal > 1 || count < 1) || taken == 0 && strings.HasSuffix(spelt[at], "s") {
			return when{}, 0
		}
		switch n := int(min(max(1, count), float64(len(runs)))); {
		case ordinal > len(runs):
			w.lost = "the logs have no such run"
		case ordinal > 0:
			w.runs = runs[ordinal-1 : ordinal-1+n]
		case spelt[0] != "this" && spelt[0] != "that":
			w.runs = runs[len(runs)-n:]
		}
		return w, at + 1
	}
	if general().cues[spelt[0]] == runNoun && (spelt[0] == "run" || s.isRunNoun(spelt[0])) {
		return s.readRunIDs(spelt, tokens)
	}
	if id, n := s.runID(tokens); n > 0 && !unicode.IsDigit(rune(spelt[0][0])) && strings.ContainsAny(id, "0123456789") {
		return when{runs: []string{id}}, n
	}
	return when{}, 0
}

// runID returns the id that the tokens start with, if it is one of the log's.
func (s *sentence) runID(tokens []token) (string, int) {
	const longestID = 5
	for n := min(longestID, len(tokens)); n > 0; n-- {
		typed := s.text[tokens[0].Start:tokens[n-1].End]
		if i := slices.IndexFunc(s.Past.Runs, func(id string) bool { return len(id) == len(typed) && strings.EqualFold(id, typed) }); i >= 0 {
			return s.Past.Runs[i], n
		}
	}
	return "", 0
}

func (s *sentence) readRunIDs(spelt []string, tokens []token) (w when, end int) {
	const mostRuns = 1000
	for at := 1 + skip(spelt, 1, "number", "no ,", "no", "id"); at < len(spelt); {
		number, n := english.ParseNumber(spelt[at:])
		id, known := s.runID(tokens[at:])
		switch {
		case n > 0 && at+n < len(spelt) && general().cues[spelt[at+n]] == measure:
			return w, end // "run 5 km"
		case n > 0 && end > 0 && spelt[at-1] == "to":
			from, _ := english.ParseNumber(w.runs[len(w.runs)-1:])
			if number <= from || number > from+mostRuns {
				return w, end
			}
			for run := from + 1; run <= number; run++ {
				w.runs = append(w.runs, runlog.FormatNumber(run))
			}
		case known > 0 && (!general().function[spelt[at]] || at+1 == len(spelt) || general().function[spelt[at+1]]): // "run a", but not "run a patrol"
			w.runs, n = append(w.runs, id), known
		case n == 0:
			return w, end
		default:
			w.runs = append(w.runs, runlog.FormatNumber(number))
		}
		end = at + n
		joint := skip(spelt, end, ", and", "and", "or", ",", "to")
		if at = end + joint; joint == 0 || spelt[end] == "," && !strings.HasSuffix(spelt[0], "s") {
			break
		}
	}
	return w, end
}

// A timing is all that a question's phrases of time say together.
type timing struct {
	runs    []string
	at      string
	elapsed []string
	// periods are alternatives: "on Monday or Friday".
	periods []period.Period
	// phrase is the last unit that gave a period.
	phrase *unit
}

// timing gathers the units that are tagged as time.
func (s *sentence) timing() (t timing, _ *query.ParseError) {
	for i, u := range s.units {
		if u.tag != tagTime || u.when == nil {
			continue
		}
		w := u.when
		if u.used = true; w.lost != "" || w.at != "" && t.at != "" {
			return t, s.misfit(u, w.lost)
		}
		joint := s.at(i - 1)
		alternative := joint.means(and, or) && s.at(i-2) != nil && s.at(i-2).when != nil
		if alternative {
			joint.used = true
		}
		t.runs, t.at = append(t.runs, w.runs...), t.at+w.at
		if w.elapsed != "" {
			t.elapsed = append(t.elapsed, w.elapsed)
		}
		if w.period == nil {
			continue
		}
		if t.phrase = u; alternative || t.periods == nil {
			t.periods = append(t.periods, *w.period)
			continue
		}
		for j := range t.periods {
			var ok bool
			if t.periods[j], ok = t.periods[j].Merge(*w.period); !ok {
				return t, s.misfit(u, "it does not overlap the other time in the question")
			}
		}
	}
	return t, nil
}

// moment returns the instant that was named, as --at takes it, or nothing.
func (t timing) moment(now time.Time) string {
	if len(t.periods) != 1 || t.at != "" {
		return t.at
	}
	p := t.periods[0]
	instant, ok := p.FindInstant(now)
	if !ok {
		return ""
	} else if p.Range == nil {
		return instant.Format(time.TimeOnly)
	}
	return instant.Format(time.RFC3339)
}

// ranges returns the stretches of time that were named, and what recurs within them.
func (s *sentence) ranges(t timing) (ranges []query.Range, recurring period.Period, _ *query.ParseError) {
	if t.periods != nil && !s.Past.Dated {
		return nil, recurring, s.misfit(t.phrase, `these logs have no dates; name a run or a time of one, as in "in run 3" or "at 40 s"`)
	}
	for i, p := range t.periods {
		// With "ever", an hour is that of every day, and not only today's.
		p.IsDaily = p.IsDaily || p.Range == nil && slices.ContainsFunc(s.units, func(u *unit) bool {
			return u.is("ever", "in total", "total", "overall", "altogether", "in all", "all time", "of all time", "usually", "always", "typically", "normally")
		})
		p = p.Resolve(s.now)
		if i > 0 && (p.Hours != nil || recurring.Hours != nil || (p.Range == nil) != (ranges == nil)) {
			return nil, recurring, s.misfit(t.phrase, "ask about one of these times at a time")
		}
		if recurring.Hours, recurring.Weekdays = p.Hours, append(recurring.Weekdays, p.Weekdays...); p.Range != nil {
			ranges = append(ranges, *p.Range)
		}
	}
	return ranges, recurring, nil
}
