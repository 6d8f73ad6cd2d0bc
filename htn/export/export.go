// Package export formats task networks for other tools: Graphviz, Mermaid, HDDL and BehaviorTree.CPP. Where a format cannot express a
// constraint, the document describes the approximation in its notes and in comments.
package export

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/debrief-workbench/debrief/htn"
	"github.com/debrief-workbench/debrief/internal/words"
)

// A Document is a network in some format.
type Document struct {
	Text  string
	Notes []string // where it differs from the network
}

type writer struct {
	strings.Builder
	notes []string
}

func (w *writer) writeLine(indent int, format string, args ...any) {
	fmt.Fprintf(w, strings.Repeat("  ", indent)+format+"\n", args...)
}

func (w *writer) addNote(format string, args ...any) {
	w.notes = append(w.notes, sanitizeText(fmt.Sprintf(format, args...)))
}

// noteResumption is for formats in which a part must finish before its successor starts.
func (w *writer) noteResumption(n *htn.Node) {
	if n.ResumesAfter != nil {
		w.addNote("%q is sometimes taken up again after later steps; here it is finished first", n.Name)
	}
}

// FormatOrderingKind returns a short phrase for how the parts of n are executed.
func FormatOrderingKind(n *htn.Node) string {
	if n.Kind == htn.Partial && n.HasAtomicParts {
		return "partly ordered, one at a time"
	}
	return map[htn.Kind]string{htn.Sequence: "in order", htn.AnyOrder: "in any order", htn.Interleaved: "interleaved",
		htn.Choice: "one of", htn.Partial: "partly ordered", htn.Loop: "in rounds"}[n.Kind]
}

// An identifierSet allocates unique names of lowercase ASCII letters, digits and underscores.
type identifierSet map[string]bool

func newIdentifierSet(reservedWords string) identifierSet {
	taken := identifierSet{}
	for name := range strings.FieldsSeq(reservedWords) {
		taken[name] = true
	}
	return taken
}

// allocate converts text to an unused identifier, adding prefix if it would not start with a letter.
func (taken identifierSet) allocate(text, prefix string) string {
	const maxLength = 60
	unaccented := strings.Map(func(r rune) rune {
		if unicode.IsMark(r) {
			return -1
		} else if r > unicode.MaxASCII {
			return ' '
		}
		return r
	}, norm.NFD.String(text))
	base := strings.Join(words.SplitLower(unaccented), "_")
	if base == "" || base[0] < 'a' {
		base = prefix + "_" + base
	}
	base = strings.TrimRight(base[:min(maxLength, len(base))], "_")
	name := base
	for i := 2; taken[name]; i++ {
		name = base + "_" + strconv.Itoa(i)
	}
	taken[name] = true
	return name
}

// allocateForNodes names every node. Steps are allocated first, since the user's code is bound to their names.
func (taken identifierSet) allocateForNodes(root *htn.Node) map[*htn.Node]string {
	names := map[*htn.Node]string{}
	for _, kind := range []string{"step", "subtask"} {
		for n := range root.All() {
			if (n.Kind == htn.Step) == (kind == "step") {
				names[n] = taken.allocate(n.Name, kind)
			}
		}
	}
	return names
}

// sanitizeText makes text valid in every format, apart from the escaping of that format's metacharacters.
func sanitizeText(text string) string {
	return words.EscapeControlChars(strings.Map(func(r rune) rune {
		if r == 0xFFFE || r == 0xFFFF { // XML has no such characters
			return unicode.ReplacementChar
		}
		return r
	}, text))
}
