package words

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// getEscapePattern matches ANSI escape sequences: CSI, OSC (such as titles and hyperlinks) and the short forms.
var getEscapePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\)|[ -/]*[0-~])`)
})

// StripControlChars returns text as one trimmed line without escape sequences or control characters.
func StripControlChars(text string) string {
	if strings.Contains(text, "\x1b") {
		text = getEscapePattern().ReplaceAllString(text, "")
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return ' '
		} else if unicode.IsControl(r) {
			return -1
		}
		return r
	}, text))
}

// EscapeControlChars replaces control and bidi characters with Go escape sequences, so that a terminal does not interpret log text.
func EscapeControlChars(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
