package question

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/words"
)

// A token is a word, with the keys that names are found by.
type token struct {
	english.Token
	key   string
	roots []string
	// meant is the text that stands in for what was typed, if any does.
	meant string
}

func newToken(t english.Token, spelt string) token {
	if !strings.EqualFold(spelt, t.Word) {
		spelt = t.Word
	}
	return token{Token: t, key: words.Normalize(spelt), roots: rootsOf(spelt)}
}

// A unit is a word, or a phrase that is known as a whole, with all that it may mean.
type unit struct {
	tokens []token
	words  string

	cue    cue
	names  []name
	fit    fit
	number *float64
	when   *when

	tag  tag
	used bool // it has found its place in the query
}

func (u *unit) is(phrases ...string) bool { return u != nil && slices.Contains(phrases, u.words) }
func (u *unit) means(cues ...cue) bool    { return u != nil && slices.Contains(cues, u.cue) }

// A sentence is a question on its way to being a query.
type sentence struct {
	*Parser
	text  string
	now   time.Time
	units []*unit
	taken []query.Substitution
}

// at returns a unit, or nil beyond either end.
func (s *sentence) at(i int) *unit {
	if i < 0 || i >= len(s.units) {
		return nil
	}
	return s.units[i]
}

// segment divides a question into units, taking the longest known phrase at each point.
func (r *Parser) segment(text string, now time.Time, taught *AliasStore) *sentence {
	s := &sentence{Parser: r, text: text, now: now}
	s.divide(s.substitute(s.typedTokens(), taught))
	return s
}

func (s *sentence) divide(tokens []token) {
	spelt := make([]string, len(tokens))
	for i, t := range tokens {
		spelt[i] = t.Word
	}
	for at := 0; at < len(tokens); {
		u, n := s.match(tokens, spelt, at)
		u.tokens, u.words = tokens[at:at+n], strings.Join(spelt[at:at+n], " ")
		opening := len(s.units) == 0 && u.is(",", "so", "ok", "okay", "well", "and", "but", "also", "robot", "right", "then", "just") && u.names == nil
		if at += n; u.is("can", "could", "would", "will") && isRequest(spelt[at:]) {
			at++
		} else if (u.cue != polite || u.fit > partly) && !opening {
			s.units = append(s.units, u)
		}
	}
	for len(s.units) > 0 && s.units[len(s.units)-1].is(",") {
		s.units = s.units[:len(s.units)-1]
	}
}

// isRequest reports whether the words after "can" only ask for an answer: "can you list…".
func isRequest(spelt []string) bool {
	at := skip(spelt, 0, "you please", "you just", "you quickly", "you kindly", "you")
	return at > 0 && skip(spelt, at, "give", "show", "list", "count the", "count how", "count all", "count up", "count your", "summarise", "summarize", "describe", "explain",
		"calculate", "compute", "find", "get me", "sum", "add up", "total", "tally", "walk me", "talk me", "take me through", "run me through", "break", "pull up", "name",
		"recap", "provide", "state", "diagnose", "estimate", "confirm", "outline", "tell me about") > 0
}

func (s *sentence) typedTokens() (typed []token) {
	for _, t := range english.Tokenize(s.text) {
		typed = append(typed, newToken(t, s.text[t.Start:t.End]))
	}
	return typed
}

// substitute puts taught phrases into known words, and mends slips.
func (s *sentence) substitute(typed []token, taught *AliasStore) (tokens []token) {
	for at := 0; at < len(typed); at++ {
		t := typed[at]
		meant, n := taught.meaning(typed[at:])
		if n == 0 && !s.isKnown(t) {
			meant = s.mend(t.Word, (at > 0 || len(t.Word) <= 3) && unicode.IsUpper(rune(s.text[t.Start])) && s.text != strings.ToUpper(s.text))
		}
		if meant == "" {
			tokens = append(tokens, t)
			continue
		}
		at += max(n, 1) - 1
		s.taken = append(s.taken, query.Substitution{Original: s.text[t.Start:typed[at].End], Replacement: meant, IsAlias: n > 0})
		for _, m := range english.Tokenize(meant) {
			stand := newToken(english.Token{Word: m.Word, Start: t.Start, End: typed[at].End}, meant[m.Start:m.End])
			stand.meant = meant
			tokens = append(tokens, stand)
		}
	}
	return tokens
}

// match returns the meanings of the longest known phrase at a token, and its length.
func (s *sentence) match(tokens []token, spelt []string, at int) (u *unit, length int) {
	u, length = &unit{}, 1
	if at == 0 && skip(spelt, 0, "morning ,", "afternoon ,", "evening ,") > 0 {
		return &unit{cue: polite}, 2
	}
	for n := min(longestPhrase, len(spelt)-at); n > 0 && u.cue == ""; n-- {
		if c := general().cues[strings.Join(spelt[at:at+n], " ")]; c != "" && (n == 1 || !s.opensTime(spelt, tokens, at+n-1)) {
			u.cue, length = c, n
		}
	}
	if value, n := english.ParseNumber(spelt[at:]); n >= length && u.cue == "" {
		u.number, length = &value, n
	} else if times := map[string]float64{"once": 1, "twice": 2}[spelt[at]]; times > 0 {
		u.number = &times
	}
	if names, how, n := s.names.find(tokens[at:]); n >= length && s.admits(names, how, tokens[at:at+n], u.cue) {
		if n > length {
			u, length = &unit{}, n
		}
		u.names, u.fit = names, how
	} else if names, n := s.names.synonym(tokens[at:]); n >= length {
		u.names, u.fit, length = names, partly, n
	}
	if length == 1 && at > 0 && skip(spelt, at-1, "what", "is", "was") > 0 && skip(spelt, at+1, "you") > 0 && u.names != nil && u.names[0].label != "" {
		u.names, u.fit = nil, noFit // "what stopped you" is not about stopping
	}
	if s.namesActor(spelt[at]) && (length == 1 || u.names != nil && u.names[0].label != "" && tokens[at].End < tokens[at+1].Start) {
		u.names, u.fit, length = nil, noFit, 1 // not the signals that are named after them
	}
	if length > 1 && u.fit != exactly && skip(spelt, at, "not a", "not an") > 0 {
		return &unit{cue: not}, 1 // "not a carry" does not deny the concept of carrying
	}
	if spelt[at] == "charge" && at > 0 && spelt[at-1] == "much" { // not the action, but what it gives
		u.names, u.fit = s.names.like("battery"), partly
	}
	if w, n := s.readWhen(spelt, tokens, at); n > length || n == length && u.fit < loosely {
		if !s.cutsName(w, tokens, at, n) {
			return &unit{when: w}, n
		}
	}
	return u, length
}

// opensTime reports whether the last word of a general phrase begins a time instead, as in "stop at 40 s".
func (s *sentence) opensTime(spelt []string, tokens []token, at int) bool {
	if !slices.Contains([]string{"at", "by", "last", "first"}, spelt[at]) {
		return false
	}
	_, n := s.readWhen(spelt, tokens, at)
	return n > 1
}

// admits keeps everyday words from being taken for names that merely contain them.
func (s *sentence) admits(names []name, how fit, tokens []token, c cue) bool {
	everyday, function := true, true
	for _, t := range tokens {
		function = function && (general().function[t.Word] || t.Word == "go" && len(tokens) > 1)
		everyday = everyday && (general().function[t.Word] || general().cues[t.Word] != "" || s.model.passes(query.KindHistory, t.Word))
	}
	switch {
	case function:
		return how == exactly && len(tokens) == 1 && slices.Contains([]string{"ok", "okay", "done", "robot", "machine"}, tokens[0].Word)
	case c == calendarNoun && len(tokens) == 1 && names[0].label != "":
		return false // the day shift needs its "shift"
	case everyday && how == partly:
		return (c == motion || c == arrival || c == transfer || c == crossing || c == particle) && tokens[0].Word != "go" && (names[0].field != nil && names[0].field.Role == query.Task && names[0].label != "")
	}
	return true
}

// cutsName reports whether a time phrase would take the start of a name, as in "on the night shift".
func (s *sentence) cutsName(w *when, tokens []token, at, length int) bool {
	for i := at; i < at+length; i++ {
		names, how, n := s.names.find(tokens[i:])
		if how >= loosely && !general().function[tokens[i].Word] && names[0].isValue() && (i+n > at+length || i+n == at+length && w.period != nil && w.period.Range == nil) {
			return true
		}
	}
	return false
}

// typed returns the units' text as it was typed.
func (s *sentence) typed(first, last *unit) string {
	return s.text[first.tokens[0].Start:last.tokens[len(last.tokens)-1].End]
}

// meant returns the text of units first to last, with its quotes and brackets, and with each substitution made.
func (s *sentence) meant(first, last int) string {
	var text strings.Builder
	at := len(strings.TrimRight(s.text[:s.units[first].tokens[0].Start], `("'`))
	for _, u := range s.units[first : last+1] {
		for _, t := range u.tokens {
			if t.End <= at {
				continue
			}
			gap := s.text[at:t.Start]
			if strings.ContainsFunc(gap, unicode.IsLetter) { // a polite word was here
				gap = " "
			}
			if text.WriteString(gap); t.meant != "" {
				text.WriteString(t.meant)
			} else {
				text.WriteString(s.text[t.Start:t.End])
			}
			at = t.End
		}
	}
	rest := s.text[at:]
	return text.String() + rest[:len(rest)-len(strings.TrimLeft(rest, `)"'`))]
}
