package question

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A clause is the part of a condition between two joining words.
type clause struct {
	text  string   // as typed
	words []string // in lower case, with contractions spelt out
	// alternative marks one that follows "or".
	alternative bool
}

// clauses splits a condition at each "and" and "or" that is not part of a comparison.
func clauses(text string) (all []clause) {
	tokens := english.Tokenize(text)
	var current clause
	start, ranged := 0, false
	finish := func(end int) {
		if current.words != nil {
			current.text = strings.TrimSpace(text[start:end])
			all, current = append(all, current), clause{}
		}
	}
	for i, t := range tokens {
		next, afterNext := "", ","
		if i+1 < len(tokens) {
			next = tokens[i+1].Word
		}
		if i+2 < len(tokens) {
			afterNext = tokens[i+2].Word
		}
		bound := general().cues[t.Word+" "+next]
		switch joins := slices.Contains([]string{"and", "but", "or", ","}, t.Word); {
		case t.Word == "and" && ranged:
			ranged = false
		case (bound == orMore || bound == orLess) && slices.Contains([]string{",", "and", "or"}, afterNext):
		case joins:
			finish(t.Start)
			current.alternative, start = current.alternative || t.Word == "or", t.End
			continue
		case current.words == nil && (t.Word == "when" || t.Word == "if"):
			start = t.End
			continue
		}
		current.words, ranged = append(current.words, t.Word), ranged || t.Word == "between"
	}
	if current.words == nil { // it ends in a joining word
		current.words = []string{"and"}
	}
	finish(len(text))
	return all
}

// condition reads an expression, or clauses joined by "and" and "or".
func (v Vocabulary) condition(text string) (*expr.Expr, *query.ParseError) {
	if v.Scope == nil {
		return nil, &query.ParseError{Phrase: text, Cause: query.UnknownCondition}
	}
	e, fault := v.expression(text)
	if fault == nil {
		return e, nil
	}
	all := clauses(text)
	// In "x is above 3 and below 5" the subject carries on. After "not", or beside
	// an "and", it is unclear how far an "or" reaches.
	plainChoice := !slices.ContainsFunc(all[min(1, len(all)):], func(c clause) bool { return !c.alternative }) &&
		!slices.ContainsFunc(all, func(c clause) bool { return slices.ContainsFunc(c.words, isDenial) })
	var source strings.Builder
	var subject []string
	for i, c := range all {
		test, ok := v.clause(c)
		if !ok && subject != nil && (!c.alternative || plainChoice) {
			test, ok = v.clause(clause{text: strings.Join(subject, " ") + " " + c.text, words: slices.Concat(subject, c.words)})
		}
		if !ok {
			return nil, v.doubt(text, c.text, fault)
		}
		if compared, ok := readComparison(c.words); ok && len(compared.subject) > 0 {
			subject = compared.subject
		} else if verb := slices.Index(c.words, "is"); verb > 0 {
			subject = c.words[:verb+1]
		}
		if i > 0 {
			source.WriteString(map[bool]string{true: " || ", false: " && "}[c.alternative])
		}
		source.WriteString(test)
	}
	if e, fault = v.expression(source.String()); fault != nil {
		return nil, v.doubt(source.String(), text, fault)
	}
	return e, nil
}

func (v Vocabulary) expression(source string) (*expr.Expr, error) {
	e, err := expr.Parse(source)
	if err != nil {
		return nil, err
	}
	if c, err := v.Scope.EvaluateColumn(e); err != nil {
		return nil, err
	} else if !c.IsFlag() {
		return nil, errors.New("compare it with a value")
	}
	return e, nil
}

func (v Vocabulary) doubt(whole, clause string, fault error) *query.ParseError {
	d := &query.ParseError{Phrase: clause, Cause: query.UnknownCondition}
	if bad := (*expr.Error)(nil); strings.ContainsAny(whole, "<>=&|(") && errors.As(fault, &bad) {
		d.Problem = bad.Problem
	}
	said := stems(clause, articles, copulas)
	related := func(name string) bool {
		return slices.ContainsFunc(stems(name, articles, copulas), func(w string) bool { return slices.Contains(said, w) })
	}
	for _, c := range v.Concepts {
		if related(c.Name) || related(c.Say) {
			d.Nearest = append(d.Nearest, c.Say)
		}
	}
	for _, s := range v.Scope.Steps.Signals() {
		if len(d.Nearest) < 3 && (related(s.Name) || words.FindNearest(clause, []string{s.Name}, 1) != nil) {
			d.Nearest = append(d.Nearest, example(s))
		}
	}
	return d
}

// example is a condition on a signal that would be understood.
func example(s runlog.Signal) string {
	name, _ := english.FormatSignal(s.Name)
	extent := s.ComputeExtent()
	switch {
	case len(s.Labels) > 0:
		return name + " is " + s.Labels[0]
	case s.IsFlag():
		yes, _ := english.FormatFlag(s.Name)
		return yes
	case extent.Min > extent.Max:
		return name + " is unknown"
	}
	return name + " is below " + words.FormatRounded(extent.Min/2+extent.Max/2, 1)
}

var switchStates = sync.OnceValue(func() []string { return stems("on off open closed") })

// Verbs that stand where "is" could: "the battery gets low".
var becomings = sync.OnceValue(func() []string { return stems("get become go run turn") })

// paraphrases put words that mean the same in a condition into one form.
var paraphrases = map[string]string{"someone": "person", "somebody": "person", "anyone": "person", "anybody": "person", "human": "person", "nobody": "no person",
	"anything": "something", "nothing": "no something", "nearby": "near", "close": "near", "can": "is", "could": "is"}

// gist returns the roots of a sentence's telling words, and whether it denies them.
func gist(text string) (roots []string, denied bool) {
	var kept []string
	for _, t := range english.Tokenize(text) {
		word := text[t.Start:t.End] // its capitals may mark the words of a name
		if !strings.EqualFold(word, t.Word) {
			word = t.Word
		}
		for _, part := range words.SplitLower(cmp.Or(paraphrases[t.Word], word)) {
			if isDenial(part) {
				denied = !denied
			} else {
				kept = append(kept, part)
			}
		}
	}
	return stems(strings.Join(kept, " "), articles, copulas), denied
}

// clause turns one clause into an expression.
func (v Vocabulary) clause(c clause) (source string, ok bool) {
	if _, err := v.expression(c.text); err == nil {
		return "(" + c.text + ")", true
	}
	said, denied := gist(c.text)
	plain := slices.DeleteFunc(slices.Clone(said), func(root string) bool { return slices.Contains(becomings(), root) })
	// means reports whether the clause has the words of a sentence, and if so whether it agrees with it.
	means := func(sentence string) (same, agrees bool) {
		own, negative := gist(sentence)
		return len(said) > 0 && (slices.Equal(own, said) || len(plain) > 1 && slices.Equal(own, plain)), denied == negative
	}
	assert := func(name string, yes, no []string) (string, bool) {
		for i, sentence := range slices.Concat(yes, no) {
			if same, agrees := means(sentence); same && agrees == (i < len(yes)) {
				return name, true
			} else if same {
				return "!" + name, true
			}
		}
		return "", false
	}
	for _, concept := range v.Concepts {
		if source, ok := assert(concept.Name, []string{concept.Say, concept.Name}, []string{concept.Not}); ok {
			return source, true
		}
	}
	for _, actor := range v.Actors {
		for _, a := range actor.Activities {
			for _, who := range append(actor.Phrases[:1:1], "the person") {
				if same, agrees := means(who + " is " + a.Label); same {
					return expr.FormatName(actor.Column) + map[bool]string{true: " == ", false: " != "}[agrees] + expr.Quote(a.Label), true
				}
			}
		}
	}
	if source, ok := v.comparison(c.words); ok {
		return source, true
	}
	for _, s := range v.Scope.Steps.Signals() {
		own, _ := gist(s.Name)
		if !subset(slices.DeleteFunc(own, func(root string) bool { return slices.Contains(switchStates(), root) }), said) {
			continue
		}
		name := v.Scope.FormatName(s.Name)
		if source, ok := assert("known("+name+")", []string{s.Name + " known"}, []string{s.Name + " unknown", s.Name + " missing"}); ok {
			return source, true
		}
		labels := slices.Clone(s.Labels)
		for _, k := range s.Constants {
			labels = append(labels, k.Name)
		}
		for _, label := range labels {
			for _, sentence := range []string{s.Name + " " + label, "in " + s.Name + " " + label} {
				if same, agrees := means(sentence); same {
					return name + map[bool]string{true: " == ", false: " != "}[agrees] + expr.Quote(label), true
				}
			}
		}
		// A word that is like none of a category's is a value that was never logged, and no slip.
		if before, word, found := strings.Cut(c.text, " is "); found && s.Kind == runlog.Category && !strings.Contains(word, " ") &&
			slices.Equal(stems(before, articles), stems(s.Name)) && words.FindNearest(word, labels, 1) == nil {
			return name + " == " + expr.Quote(word), true
		}
		if yes, no := english.FormatFlag(s.Name); s.IsFlag() {
			on := []string{s.Name, yes, s.Name + " true", s.Name + " on", s.Name + " set", s.Name + " active", s.Name + " pressed", s.Name + " engaged", s.Name + " triggered"}
			if source, ok := assert(name, on, []string{no, s.Name + " false", s.Name + " off"}); ok {
				return source, true
			}
		}
	}
	return "", false
}
