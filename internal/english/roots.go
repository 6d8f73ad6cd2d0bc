package english

import (
	"cmp"
	"strings"
)

// irregularRoots has the words whose root cannot be found by removing a suffix.
var irregularRoots = map[string]string{"success": "succeed", "successes": "succeed", "successful": "succeed", "successfully": "succeed", "flight": "fly", "flights": "fly",
	"loss": "lose", "losses": "lose", "people": "person", "departure": "depart", "descent": "descend", "ascent": "ascend", "collision": "collide", "collisions": "collide",
	"shelves": "shelf", "disinfection": "disinfect", "brought": "bring"}

// FindRoot returns a key that is equal for a lowercase word and the nouns and adverbs derived from it: deliver, delivering and
// deliveries. The key need not be a word.
func FindRoot(word string) string {
	word = cmp.Or(irregularRoots[word], word)
	if len(word) >= 6 && (strings.HasSuffix(word, "ies") || strings.HasSuffix(word, "ied")) {
		word = word[:len(word)-3] + "y"
	}
	word = FindStem(FindStem(word)) // "cleanings" has two suffixes
	for _, suffix := range []string{"ication", "ation", "ion", "ment", "ur", "al", "anc", "at", "y"} {
		if stem, hasSuffix := strings.CutSuffix(word, suffix); hasSuffix && (len(stem) >= 5 || len(stem) == 4 && suffix == "ur") {
			word = stem // the minimum length keeps "station" distinct from "state"
			break
		}
	}
	if n := len(word); n > 3 && word[n-1] == word[n-2] && word[n-1] > '9' {
		return word[:n-1]
	}
	return word
}

// IsTypo reports whether typed is a likely mistyping of intended: two letters transposed, or one omitted or doubled. An inserted
// letter also counts if intended has at least 5 letters, and a substituted one if it has at least 6.
func IsTypo(typed, intended string) bool {
	if len(typed) < 3 || len(intended) < 4 || typed == intended || len(typed) > len(intended)+1 || len(intended) > len(typed)+1 {
		return false
	}
	prefixLength := 0
	for prefixLength < min(len(typed), len(intended)) && typed[prefixLength] == intended[prefixLength] {
		prefixLength++
	}
	typedTail, tail := typed[prefixLength:], intended[prefixLength:]
	switch {
	case len(typedTail) == len(tail) && len(typedTail) >= 2 && typedTail[0] == tail[1] && typedTail[1] == tail[0] && typedTail[2:] == tail[2:]:
		return true
	case prefixLength == 0: // the first letter is rarely mistyped, and often the only difference between two valid words
		return false
	case len(typedTail) < len(tail):
		return typedTail == tail[1:]
	case len(typedTail) > len(tail):
		return typedTail[1:] == tail && (typedTail[0] == typed[prefixLength-1] || len(intended) >= 5 && tail != "" && (areAdjacentKeys(typedTail[0], typed[prefixLength-1]) || areAdjacentKeys(typedTail[0], tail[0])))
	}
	isVowel := func(c byte) bool { return strings.IndexByte("aeiouy", c) >= 0 }
	return typedTail[1:] == tail[1:] && len(tail) > 1 && len(intended) >= 6 && (isVowel(typedTail[0]) && isVowel(tail[0]) || areAdjacentKeys(typedTail[0], tail[0]) || len(intended) >= 8)
}

// areAdjacentKeys reports whether a and b are adjacent in a row of a QWERTY keyboard.
func areAdjacentKeys(a, b byte) bool {
	const keyboardRows = "qwertyuiop asdfghjkl zxcvbnm"
	return strings.Contains(keyboardRows, string([]byte{a, b})) || strings.Contains(keyboardRows, string([]byte{b, a}))
}
