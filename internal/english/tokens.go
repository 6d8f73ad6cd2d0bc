package english

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A Token is one lowercase word of a sentence, with its byte offsets in the text. Both words of a contraction have the same offsets.
type Token struct {
	Word       string
	Start, End int
}

// Tokenize splits text into words, numbers and symbols. It expands contractions, keeps dates and names such as scan.ranges[7] as
// single tokens, and emits "," for any punctuation mark between clauses.
func Tokenize(text string) (tokens []Token) {
	addTokens := func(start, end int, words ...string) {
		for _, word := range words {
			tokens = append(tokens, Token{word, start, end})
		}
	}
	for offset := 0; offset < len(text); {
		r, size := utf8.DecodeRuneInString(text[offset:])
		end, isSeparated := offset+size, offset == 0 || strings.ContainsRune(" (<>=", rune(text[offset-1]))
		switch {
		case isDigit(text, offset) || (r == '-' || r == '.') && isSeparated && isDigit(text, end):
			end = findNumberEnd(text, end)
			addTokens(offset, end, splitRange(strings.ToLower(strings.ReplaceAll(text[offset:end], ",", "")))...)
			if end < len(text) && text[end] == 'T' && isDigit(text, end+1) {
				end++
			}
		case isLetter(r):
			end = findWordEnd(text, offset)
			addTokens(offset, end, expandWord(strings.ToLower(norm.NFKC.String(strings.ReplaceAll(text[offset:end], "’", "'"))))...)
		case strings.ContainsRune("<>=&|!", r) && (r != '!' || strings.Trim(text[offset:], "!?. ") != "" && text[end] != ' '):
			for end < len(text) && strings.ContainsRune("<>=&|", rune(text[end])) {
				end++
			}
			addTokens(offset, end, text[offset:end])
		case (r == '-' || r == '–') && isDigit(strings.TrimLeft(text[end:], " "), 0) && len(tokens) > 0 && canPrecedeRangeDash(tokens[len(tokens)-1].Word):
			addTokens(offset, end, "to")
		case strings.ContainsRune(",;:?!.—…", r):
			if len(tokens) > 0 && tokens[len(tokens)-1].Word != "," {
				addTokens(offset, end, ",")
			}
		case !unicode.IsSpace(r) && !strings.ContainsRune("-–\"'`“”‘’#()", r):
			addTokens(offset, end, string(r))
		}
		offset = end
	}
	if n := len(tokens); n > 0 && tokens[n-1].Word == "," {
		return tokens[:n-1]
	}
	return tokens
}

func isDigit(text string, i int) bool { return i < len(text) && '0' <= text[i] && text[i] <= '9' }

func isLetter(r rune) bool { return unicode.IsLetter(r) || unicode.IsMark(r) || r == '_' }

func canPrecedeRangeDash(word string) bool { return isDigit(word, 0) || word == "am" || word == "pm" }

func findNumberEnd(text string, offset int) int {
	for offset < len(text) {
		switch c := text[offset]; {
		case isDigit(text, offset), strings.IndexByte(".:/-", c) >= 0 && isDigit(text, offset+1),
			c == ',' && isDigit(text, offset+1) && isDigit(text, offset+2) && isDigit(text, offset+3) && !isDigit(text, offset+4):
			offset++
		case c == 'e' && (isDigit(text, offset+1) || offset+1 < len(text) && (text[offset+1] == '-' || text[offset+1] == '+') && isDigit(text, offset+2)):
			offset += 2
		default:
			if end := findWordEnd(text, offset); slices.Contains([]string{"st", "nd", "rd", "th"}, strings.ToLower(text[offset:end])) {
				return end
			}
			return offset
		}
	}
	return offset
}

// splitRange converts "2-5" to "2", "to", "5". It does not split a date or a negative number.
func splitRange(word string) []string {
	from, to, found := strings.Cut(word, "-")
	if !found || from == "" || strings.ContainsAny(word, "e") || strings.Contains(to, "-") || len(from) == 4 && len(to) < 4 && !strings.ContainsAny(from, ":.") {
		return []string{word}
	}
	return []string{from, "to", to}
}

func findWordEnd(text string, start int) int {
	for offset := start; offset < len(text); {
		r, size := utf8.DecodeRuneInString(text[offset:])
		next, _ := utf8.DecodeRuneInString(text[offset+size:])
		isInnerPunctuation := offset > start && (strings.ContainsRune(".'’", r) && isLetter(next) || r == '[' && unicode.IsDigit(next) || r == ']' && isDigit(text, offset-1) ||
			r == '/' && offset == start+1 && isLetter(next))
		if !isInnerPunctuation && !isLetter(r) && !unicode.IsDigit(r) {
			return offset
		}
		offset += size
	}
	return len(text)
}

// informalSpellings expands chat abbreviations, common typos and contractions typed without an apostrophe.
var informalSpellings = map[string]string{"u": "you", "ya": "you", "yu": "you", "ur": "your", "yr": "your", "youre": "you are", "youve": "you have", "youd": "you would",
	"youll": "you will", "whats": "what is", "wats": "what is", "hows": "how is", "wheres": "where is", "whens": "when is", "whos": "who is", "thats": "that is",
	"theres": "there is", "whyd": "why did", "howd": "how did", "whatd": "what did", "im": "i am", "cant": "can not", "can't": "can not", "cannot": "can not",
	"wont": "will not", "won't": "will not", "gonna": "going to", "wanna": "want to", "gimme": "give me", "lemme": "let me", "didja": "did you",
	"whatcha": "what are you", "wat": "what", "wot": "what", "wut": "what", "wht": "what", "hw": "how", "wen": "when", "teh": "the", "hte": "the", "yuo": "you", "oyu": "you", "yoy": "you", "hwo": "how", "hwy": "why", "wyh": "why", "whi": "why", "ddi": "did", "idd": "did", "dd": "did",
	"wsa": "was", "adn": "and", "nad": "and", "ot": "to", "fo": "of", "fro": "for", "frm": "from", "abt": "about", "b4": "before", "wich": "which", "wer": "were", "wuz": "was",
	"todays": "today", "yesterdays": "yesterday", "nobodys": "nobody is", "hav": "have", "evr": "ever", "dus": "does", "tho": "then", "though": "then", "pls": "please", "plz": "please",
	"thx": "thanks", "thru": "through", "til": "until", "till": "until", "btw": "by the way", "rn": "right now", "yday": "yesterday", "tday": "today", "wk": "week",
	"wks": "weeks", "a.m": "am", "p.m": "pm", "o'clock": "oclock", "let's": "let us", "didint": "did not", "dint": "did not", "didn": "did not"}

func expandWord(word string) []string {
	if expansion, ok := informalSpellings[word]; ok {
		return strings.Fields(expansion)
	}
	if verb, isNegated := strings.CutSuffix(strings.Replace(word, "'", "", 1), "nt"); isNegated &&
		slices.Contains([]string{"do", "does", "did", "is", "are", "was", "were", "has", "have", "had", "would", "could", "should"}, verb) {
		return []string{verb, "not"}
	}
	host, clitic, _ := strings.Cut(word, "'")
	isInterrogative := slices.Contains([]string{"what", "why", "how", "where", "when", "who"}, host)
	switch {
	case clitic == "s" && (isInterrogative || slices.Contains([]string{"it", "that", "there", "something", "anything", "nobody", "someone"}, host)):
		return []string{host, "is"}
	case clitic == "s":
		return []string{host}
	case clitic == "d" && isInterrogative:
		return []string{host, "did"}
	}
	if expansion := map[string]string{"re": "are", "ve": "have", "ll": "will", "d": "would", "m": "am"}[clitic]; expansion != "" {
		return []string{host, expansion}
	}
	return []string{word}
}

var (
	cardinals = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen")
	tens      = strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety")
	ordinals  = strings.Fields("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth")
)

// ListNumberWords returns the words that ParseNumber and ParseOrdinal accept.
func ListNumberWords() []string {
	return slices.Concat(cardinals, tens, ordinals, []string{"hundred", "thousand"})
}

// ParseNumber parses the number at the start of words, in digits or in English. wordCount is 0 if there is no number.
func ParseNumber(words []string) (value float64, wordCount int) {
	if len(words) == 0 {
		return 0, 0
	}
	if word := words[0]; isDigit(word, 0) || isDigit(word, 1) && !isLetter(rune(word[0])) {
		if x, err := strconv.ParseFloat(word, 64); err == nil && !math.IsInf(x, 0) {
			return x, 1
		}
		return 0, 0
	}
	if len(words) > 2 && words[0] == "half" && (words[1] == "a" || words[1] == "an") {
		return 0.5, 2
	} else if len(words) > 4 && slices.Equal(words[:4], []string{"a", "quarter", "of", "an"}) {
		return 0.25, 4
	}
	if i := slices.Index(cardinals, words[0]); i >= 0 {
		value, wordCount = float64(i), 1
	} else if i := slices.Index(tens, words[0]); i >= 0 {
		value, wordCount = float64(20+10*i), 1
		if len(words) > 1 && slices.Contains(cardinals[1:10], words[1]) {
			value, wordCount = value+float64(slices.Index(cardinals, words[1])), 2
		}
	} else if words[0] != "a" {
		return 0, 0
	}
	if scaleIndex := max(wordCount, 1); scaleIndex < len(words) {
		if scale := map[string]float64{"hundred": 100, "thousand": 1000}[words[scaleIndex]]; scale > 0 {
			return max(value, 1) * scale, scaleIndex + 1
		}
	}
	return value, wordCount
}

// ParseOrdinal parses "3rd" or "third". It returns 0 if word is not an ordinal.
func ParseOrdinal(word string) int {
	if digits := strings.TrimRight(word, "stndrh"); isDigit(word, 0) && len(word) == len(digits)+2 {
		n, _ := strconv.Atoi(digits)
		return n
	}
	return slices.Index(ordinals, word) + 1
}
