package question

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/explain/query"
)

// A grammar is one file of templates. testdata/corpus/shared.txt tells how they are written.
type grammar struct {
	templates []string
	macros    map[string]string
	also      []string
}

func readGrammar(t testing.TB, name string) grammar {
	g := grammar{macros: map[string]string{}}
	for _, file := range []string{"shared", name} {
		text, err := os.ReadFile(filepath.Join("testdata", "corpus", file+".txt"))
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			line = strings.TrimSpace(line)
			macro, alternatives, defines := strings.Cut(line, " = ")
			switch also, more := strings.CutPrefix(line, "also:"); {
			case line == "" || line[0] == '#':
			case more:
				g.also = append(g.also, strings.Fields(also)...)
			case defines && !strings.Contains(macro, " "):
				g.macros[macro] = alternatives
			default:
				g.templates = append(g.templates, line)
			}
		}
	}
	return g
}

// A sample is a question with the tag that its template gives each byte. Bare words have none.
type sample struct {
	text  []byte
	tags  []tag
	robot *robot
}

var tagNames = map[string]tag{"source": tagSource, "destination": tagDestination, "at": tagAt, "either": tagEither, "action": tagAction,
	"instead": tagInstead, "condition": tagCondition}

type expansion struct {
	grammar
	sample
	form   Form
	random *rand.Rand
	// terse leaves out most of what is optional, as many people do.
	terse bool
}

func (e *expansion) write(text string, t tag) {
	for _, c := range []byte(text) {
		if c != ' ' || len(e.text) > 0 && e.text[len(e.text)-1] != ' ' {
			e.text, e.tags = append(e.text, c), append(e.tags, t)
		}
	}
}

// split divides a template at the bars outside brackets, and stops at a bracket that it did not open.
func split(template string) (alternatives []string, length int) {
	depth, start := 0, 0
	for ; length < len(template) && (depth > 0 || !strings.ContainsRune(")]}>", rune(template[length]))); length++ {
		switch c := template[length]; {
		case strings.ContainsRune("([{<", rune(c)):
			depth++
		case strings.ContainsRune(")]}>", rune(c)):
			depth--
		case c == '|' && depth == 0:
			alternatives, start = append(alternatives, template[start:length]), length+1
		}
	}
	return append(alternatives, template[start:length]), length
}

func (e *expansion) expand(template string, within tag) {
	alternatives, _ := split(template)
	if e.terse && slices.Contains(alternatives, "") && e.random.IntN(4) > 0 {
		return
	}
	for rest := pick(e.random, alternatives); rest != ""; {
		open := strings.IndexAny(rest, "([{<")
		if open < 0 {
			e.write(rest, within)
			return
		}
		e.write(rest[:open], within)
		_, length := split(rest[open+1:])
		switch inner := rest[open+1 : open+1+length]; rest[open] {
		case '(':
			e.expand(inner, within)
		case '{':
			if e.macros[inner] == "" {
				panic("no macro " + inner)
			}
			e.expand(e.macros[inner], within)
		case '[':
			name, words, _ := strings.Cut(inner, " ")
			e.expand(words, tagNames[name])
		default:
			slot, name, _ := strings.Cut(inner, ":")
			text, usual := e.robot.fill(slot, e.form, e.random)
			if usual == tagTask && e.form.Kind != query.KindHistory {
				usual = tagAction
			}
			e.write(text, cmp.Or(within, tagNames[name], usual))
		}
		rest = rest[open+length+2:]
	}
}

func (g grammar) sample(form Form, robots []*robot, random *rand.Rand) sample {
	e := &expansion{grammar: g, robot: pick(random, robots), form: form, random: random, terse: random.IntN(3) == 0}
	e.expand(pick(random, g.templates), tagNone)
	return e.sample
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// truth returns the tag that a sample gives a unit.
func (s sample) truth(u *unit, form Form) tag {
	for _, t := range u.tokens {
		if given := s.tags[t.Start]; given != tagNone {
			return given
		}
	}
	if u.when != nil || u.cue == present && form.slots.Has(int(tagTime)) {
		return tagTime
	} else if form.Kind == query.KindHistory && u.number != nil {
		return tagCompare
	} else if form.Kind == query.KindHistory {
		return general().tags[u.cue]
	}
	return tagNone
}

// listIdleWords lists, for each form, the units that its samples leave bare.
func listIdleWords(forms []Form, grammars []grammar, samples [][]sample) string {
	var text strings.Builder
	plain := newReader(Vocabulary{}, &model{})
	for i, form := range forms {
		idle := slices.Clone(grammars[i].also)
		for _, s := range samples[i] {
			for _, u := range plain.segmentAsTyped(string(s.text)).units {
				if s.truth(u, form) == tagNone && !general().function[u.words] && u.number == nil {
					idle = append(idle, u.idleAs(form.Kind))
				}
			}
		}
		slices.Sort(idle)
		fmt.Fprintf(&text, "%s\t%s\n", form.corpus, strings.Join(slices.Compact(idle), "\t"))
	}
	return text.String()
}
