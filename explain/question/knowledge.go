package question

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/words"
)

// Knowledge is what people have taught: the knowledge base of section 5.2 of
// Perera and Veloso (2018). A phrase is grounded in words that the reader already
// knows, so one fact serves every kind of question. The zero value knows nothing.
type AliasStore struct {
	// Facts must not be changed once a question has been read with them.
	Facts []Fact

	indexed     sync.Once
	byFirstWord map[string][]keyedFact
}

// A Fact says that a phrase has been given a meaning so many times.
type Fact struct {
	Phrase string `yaml:"phrase"`
	Means  string `yaml:"means"`
	Count  int    `yaml:"count"`
}

// phraseKey is equal for phrases that differ only in inflection, case or a leading article.
func phraseKey(phrase string) (key []string) {
	for _, t := range english.Tokenize(phrase) {
		if key != nil || !slices.Contains(articles, t.Word) {
			key = append(key, english.FindStem(t.Word))
		}
	}
	return key
}

// With returns the knowledge after one more lesson. It leaves k as it was.
func (k *AliasStore) With(phrase, means string) *AliasStore {
	fact, next := Fact{strings.TrimSpace(phrase), strings.TrimSpace(means), 1}, &AliasStore{}
	for _, old := range k.facts() {
		if slices.Equal(phraseKey(old.Phrase), phraseKey(phrase)) && strings.EqualFold(old.Means, fact.Means) {
			fact.Count += old.Count
		} else {
			next.Facts = append(next.Facts, old)
		}
	}
	next.Facts = append(next.Facts, fact)
	return next
}

func (k *AliasStore) facts() []Fact {
	if k == nil {
		return nil
	}
	return k.Facts
}

// meaning returns the likeliest meaning of the longest taught phrase that the tokens start with, and its length.
// A meaning's probability is its share of the phrase's counts, so the greatest count wins; of equals, the latest.
func (k *AliasStore) meaning(tokens []token) (means string, length int) {
	if k == nil {
		return "", 0
	}
	k.indexed.Do(func() {
		k.byFirstWord = map[string][]keyedFact{}
		for _, fact := range k.Facts {
			if key := phraseKey(fact.Phrase); key != nil {
				k.byFirstWord[key[0]] = append(k.byFirstWord[key[0]], keyedFact{fact, key})
			}
		}
	})
	count := 0
	for _, fact := range k.byFirstWord[english.FindStem(tokens[0].Word)] {
		n := len(fact.key)
		if n <= len(tokens) && (n > length || n == length && fact.Count >= count) &&
			slices.EqualFunc(fact.key, tokens[:n], func(stem string, t token) bool { return stem == english.FindStem(t.Word) }) {
			means, length, count = fact.Means, n, fact.Count
		}
	}
	return means, length
}

type keyedFact struct {
	Fact
	key []string
}

const maxPhrase = 200 // bytes

// Judge says why a phrase cannot be taught to mean some words, or nothing if it can.
func (r *Parser) Judge(phrase, means string) (problem string) {
	key := phraseKey(phrase)
	switch {
	case len(phrase) > maxPhrase || len(means) > maxPhrase || words.EscapeControlChars(phrase+means) != phrase+means:
		return "each must be one line of up to 200 bytes"
	case phraseKey(means) == nil || !slices.ContainsFunc(english.Tokenize(phrase), func(t english.Token) bool { return !general().function[t.Word] }):
		return "both need a word that tells something"
	case slices.Equal(key, phraseKey(means)):
		return "they are the same"
	}
	if r.Scope != nil {
		if _, doubt := r.condition(means); doubt == nil {
			return ""
		}
	}
	for _, u := range r.segment(means, time.Now(), nil).units {
		if u.cue == "" && u.names == nil && u.number == nil && u.when == nil && !general().function[u.words] && !r.model.words[u.words] {
			return `I do not know "` + u.words + `" either`
		}
	}
	return ""
}
