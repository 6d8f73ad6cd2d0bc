package question

import (
	"flag"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/explain/question/internal/crf"
)

var (
	update  = flag.Bool("update", false, "write the model that the corpus gives")
	retrain = flag.Bool("retrain", false, "check that the corpus gives the embedded model")
)

// unanswerable stands for the questions that sound like the others and ask something else. Its label comes after theirs.
var unanswerable = Form{Kind: query.KindUnclear, corpus: "other"}

var trainingDay = time.Date(2026, 9, 17, 16, 0, 0, 0, time.UTC)

// segmentAsTyped mends no slips, as the words that would be known are still being gathered.
func (r *Parser) segmentAsTyped(text string) *sentence {
	s := &sentence{Parser: r, text: text, now: trainingDay}
	s.divide(s.typedTokens())
	return s
}

func drawSamples(t testing.TB, forms []Form, robots []*robot, random *rand.Rand) (grammars []grammar, samples [][]sample) {
	const perTemplate, leastPerForm = 200, 2500
	for _, form := range forms {
		g := readGrammar(t, form.corpus)
		var drawn []sample
		for range max(leastPerForm, perTemplate*len(g.templates)) {
			drawn = append(drawn, g.sample(form, robots, random))
		}
		grammars, samples = append(grammars, g), append(samples, drawn)
	}
	return grammars, samples
}

// tagExample gives each unit its true tag. It fails where a template's words came together as some other phrase.
func tagExample(m *model, s *sentence, drawn sample, form Form) (e crf.Example, ok bool) {
	e.Sequence = m.tagFeatures(s, form)
	for i, u := range s.units {
		allowed, truth := e.Sequence[i].Allowed, drawn.truth(u, form)
		switch {
		case allowed.Has(int(truth)):
		case bits.OnesCount32(uint32(allowed)) == 1:
			truth = tag(bits.TrailingZeros32(uint32(allowed)))
		case form.Kind == query.KindHistory && allowed.Has(int(tagNone)):
			truth = tagNone
		default:
			return e, false
		}
		e.Labels = append(e.Labels, int(truth))
	}
	return e, len(e.Labels) > 0
}

func train(t testing.TB) (kinds, tags crf.Model, idle string) {
	random, robots, forms := rand.New(rand.NewPCG(2018, 5)), madeUpRobots(), append(slices.Clone(Forms), unanswerable)
	grammars, samples := drawSamples(t, forms, robots, random)
	idle = listIdleWords(forms, grammars, samples)
	m := newModel("", "", idle)
	for _, r := range robots {
		r.reader = newReader(r.vocabulary(), m)
	}
	var kindExamples, tagExamples []crf.Example
	for i, form := range forms {
		for _, drawn := range samples[i] {
			s := drawn.robot.reader.segmentAsTyped(string(drawn.text))
			kindExamples = append(kindExamples, crf.Example{Sequence: []crf.Position{m.kindFeatures(s)}, Labels: []int{i}})
			if e, ok := tagExample(m, s, drawn, form); ok && form.Kind != query.KindUnclear {
				tagExamples = append(tagExamples, e)
			}
		}
	}
	kinds, kindLoss := crf.Training{Passes: 3, Rate: 0.25, Dropout: 0.35, Least: 0.2, Seen: 12}.Fit(kindExamples, random)
	tags, tagLoss := crf.Training{Passes: 3, Rate: 0.3, Dropout: 0.15, Least: 0.2, Seen: 8}.Fit(tagExamples, random)
	t.Logf("%d questions, %d of them tagged; losses %.3f and %.3f; %d and %d bytes", len(kindExamples), len(tagExamples), kindLoss, tagLoss, len(kinds), len(tags))
	return kinds, tags, idle
}

func TestTheModelComesFromTheCorpus(t *testing.T) {
	if !*update && !*retrain {
		t.Skip("training takes half a minute; give -retrain")
	}
	kinds, tags, idle := train(t)
	for name, content := range map[string]string{"kinds.bin": string(kinds), "tags.bin": string(tags), "idle.txt": idle} {
		path := filepath.Join("model", name)
		if *update {
			if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
				t.Fatal(err)
			}
		} else if old, err := os.ReadFile(path); err != nil || string(old) != content {
			t.Errorf("%s is not what the corpus gives; run go generate ./explain/question", path)
		}
	}
}

// The paper's measure of its parser, on questions drawn afresh from the same templates.
func TestTaggingOfFreshSamples(t *testing.T) {
	random, robots := rand.New(rand.NewPCG(7, 7)), madeUpRobots()
	for _, r := range robots {
		r.reader = NewParser(r.vocabulary())
	}
	var found, given, both, questions, classified float64
	for _, form := range Forms {
		g := readGrammar(t, form.corpus)
		for range 10 * len(g.templates) {
			drawn := g.sample(form, robots, random)
			s := drawn.robot.reader.segmentAsTyped(string(drawn.text))
			if forms := embedded().classify(s, func(query.Kind) bool { return false }); forms != nil && forms[0].Kind == form.Kind {
				classified++
			}
			questions++
			embedded().tag(s, form)
			for _, u := range s.units {
				want := drawn.truth(u, form)
				found, given = found+float64(min(1, u.tag)), given+float64(min(1, want))
				if u.tag == want {
					both += float64(min(1, want))
				}
			}
		}
	}
	f1 := 2 * both / (found + given)
	if t.Logf("of %v questions, %.3f have the right kind; the tags' F1 is %.3f", questions, classified/questions, f1); f1 < 0.9 || classified < 0.97*questions {
		t.Error("the embedded model does not fit the corpus; run go generate")
	}
}

func FuzzRead(f *testing.F) {
	reader := NewParser(madeUpRobots()[1].vocabulary())
	f.Add("how many picks didn't go from the dock to bay 7 between 9 and 11 on June 2nd, per day?")
	f.Add("why did run 3 fail at t=4.5")
	f.Add(`what if (charge < -1e3) && !"x"`)
	f.Fuzz(func(t *testing.T, text string) {
		if q := reader.Parse(text, trainingDay, nil); q.Kind == query.KindHistory && q.History.Operation == 0 {
			t.Errorf("%q is understood, and asks for nothing", text)
		}
	})
}
