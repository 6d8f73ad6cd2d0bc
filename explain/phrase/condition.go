package phrase

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/dnf"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// MaxClauseCount is the number of clauses above which a sentence becomes a list, or a list is truncated.
const MaxClauseCount = 4

// FormatConcept returns the clauses for a declared concept or a flag being true and being false.
func (f Formatter) FormatConcept(name string) (positive, negative string) {
	for _, c := range f.Settings.Concepts {
		if c.Name == name && c.Phrase != "" {
			return c.Phrase, cmp.Or(c.NegatedPhrase, english.NegateClause(c.Phrase))
		} else if c.Name == name && c.NegatedPhrase != "" {
			return english.NegateClause(c.NegatedPhrase), c.NegatedPhrase
		}
	}
	return english.FormatFlag(name)
}

func formatAngle(degrees float64) string {
	if degrees == 0 || math.Abs(degrees) == 180 {
		return Choose(degrees == 0, "straight ahead", "straight behind")
	}
	return runlog.FormatNumber(math.Abs(degrees)) + Choose(degrees > 0, "° left", "° right")
}

// getLaserTopic returns the topic of a range signal or array, or "laser" if name has none.
func getLaserTopic(name string) string {
	topic, _, _ := strings.Cut(name, "ranges")
	return cmp.Or(strings.TrimRight(topic, "._"), "laser")
}

// FormatTerm returns the noun phrase for a numeric or categorical term, and its unit.
func FormatTerm(t *concepts.Term) (text, unit string) {
	formatSignal := func(i int) (string, string) {
		if t.BearingsDegrees != nil {
			return fmt.Sprintf("the %s range %s", getLaserTopic(t.Names[i]), strings.Replace("at "+formatAngle(t.BearingsDegrees[i]), "at straight", "straight", 1)), " m"
		}
		return english.FormatSignal(t.Names[i])
	}
	text, unit = formatSignal(0)
	extremum := map[concepts.Form]string{concepts.ArcMin: "smallest", concepts.ArcMax: "largest"}[t.Form]
	switch last := len(t.Names) - 1; {
	case t.Form == concepts.Magnitude:
		return "the size of " + text, unit
	case t.Form == concepts.Sum:
		parts := slices.Clone(t.Names)
		for i := range t.BearingsDegrees {
			parts[i], _ = formatSignal(i)
		}
		return concepts.FormatSum(t.Weights, parts, " × "), ""
	case t.Arc != nil && t.BearingsDegrees != nil:
		text = fmt.Sprintf("the %s %s reading", map[concepts.Form]string{concepts.ArcMin: "nearest", concepts.ArcMax: "farthest"}[t.Form], getLaserTopic(t.Names[0]))
		if t.Arc.Width < t.Arc.Length {
			text += fmt.Sprintf(" from %s to %s", formatAngle(t.BearingsDegrees[0]), formatAngle(t.BearingsDegrees[1]))
		}
		return text, unit
	case t.Arc != nil:
		return "the " + extremum + " of " + strings.Replace(t.Source[len("min("):len(t.Source)-1], ", ", " and ", 1), ""
	case extremum != "":
		return fmt.Sprintf("the %s of %s %s %s", extremum, t.Names[0], Choose(last == 1, "and", "to"), t.Names[last]), unit
	}
	return text, unit
}

// FormatPredicate returns the comparison in l, such as "above 0.9".
func FormatPredicate(l concepts.Literal, unit string) string {
	value := cmp.Or(l.Label, runlog.FormatNumber(l.Value)+unit)
	return [...]string{dnf.Less: "below ", dnf.GreaterEqual: "at least ", dnf.LessEqual: "at most ", dnf.Greater: "above ", dnf.Equal: "", dnf.NotEqual: "not "}[l.Op] + value
}

// A clause is one or more subjects with a shared predicate. If predicate is empty, subjects[0] is the complete clause.
type clause struct {
	subjects  []string
	predicate string
}

func (f Formatter) buildClause(l concepts.Literal) clause {
	if name, _ := FormatTerm(l.Term); l.Term.Form == concepts.Presence {
		return clause{[]string{name}, Choose(l.Op == dnf.Equal, "known", "unknown")}
	} else if l.Term.IsLagged() {
		return clause{subjects: []string{f.formatTemporalLiteral(l)}}
	} else if l.IsBoolean() {
		positive, negative := f.FormatConcept(l.Term.Names[0])
		return clause{subjects: []string{Choose(l.Op == dnf.Equal, positive, negative)}}
	}
	for _, a := range f.Settings.Activities {
		if name := l.Term.Names[0]; l.Label != "" && (name == a.Name || name == a.LabelColumn) {
			if activity := f.FormatActivity(l.Label); !strings.HasPrefix(activity, `doing "`) {
				return clause{subjects: []string{cmp.Or(a.Actor, DefaultActor) + " is " + FormatPredicate(concepts.Literal{Op: l.Op, Label: activity}, "")}}
			}
		}
	}
	subject, unit := FormatTerm(l.Term)
	return clause{[]string{subject}, FormatPredicate(l, unit)}
}

// formatTemporalLiteral formats a literal whose term depends on earlier steps.
func (f Formatter) formatTemporalLiteral(l concepts.Literal) string {
	t, negation := l.Term, Choose(l.Op == dnf.NotEqual, " not", "")
	duration := f.FormatDuration(t.LagSeconds)
	switch gerund := english.InflectGerund(f.FormatAction(t.Names[0])); {
	case t.Form == concepts.Successor && t.LagSeconds > 0:
		return fmt.Sprintf("I have%s been %s for %s", negation, gerund, duration)
	case t.Form == concepts.Successor:
		return fmt.Sprintf("I have%s just finished %s", negation, gerund)
	case t.Form == concepts.PreviousAction && l.Op == dnf.Equal:
		return "I have just been " + gerund
	case t.Form == concepts.PreviousAction:
		return "I am not already " + gerund
	}
	present := l
	present.Term = &concepts.Term{Form: Choose(t.IsBinary, concepts.Flag, concepts.Numeric), Names: t.Names, BearingsDegrees: t.BearingsDegrees}
	text := english.InflectPastClause(f.FormatLiteral(present))
	if t.Form == concepts.Delayed {
		return text + " (" + duration + " earlier)"
	}
	isLowerBound := l.Op.IsLowerBound() || l.Op == dnf.Equal
	return text + Choose(isLowerBound == (t.Form == concepts.WindowMin), " throughout", " at some point in") + " the last " + duration
}

func (c clause) String() string {
	if c.predicate == "" {
		return c.subjects[0]
	} else if len(c.subjects) == 1 {
		return c.subjects[0] + " is " + c.predicate
	}
	return words.FormatList(c.subjects, "and") + Choose(len(c.subjects) == 2, " are both ", " are all ") + c.predicate
}

// FormatLiteral returns l as a clause.
func (f Formatter) FormatLiteral(l concepts.Literal) string { return f.buildClause(l).String() }

// formatConjuncts returns a clause for each conjunct of c. It merges bounds into ranges, and subjects with one predicate.
func (f Formatter) formatConjuncts(c concepts.Condition) []string {
	var clauses []clause
	for _, p := range concepts.PairBounds(c.ListConjuncts()) {
		var next clause
		switch {
		case p.Literal != nil && isImpliedPresenceTest(c, *p.Literal):
			continue
		case p.Literal == nil:
			next = clause{subjects: []string{f.formatNestedDisjunction(p.Condition)}}
		case p.Upper != nil:
			subject, unit := FormatTerm(p.Upper.Term)
			next = clause{[]string{subject}, fmt.Sprintf("between %s and %s%s", runlog.FormatNumber(p.Literal.Value), runlog.FormatNumber(p.Upper.Value), unit)}
		default:
			next = f.buildClause(*p.Literal)
		}
		canMerge := func(c clause) bool {
			return c.predicate != "" && c.predicate == next.predicate && !strings.HasPrefix(c.predicate, "not ") && !strings.Contains(c.subjects[0]+next.subjects[0], "the ") &&
				len(c.subjects[0]+next.subjects[0]) < 40
		}
		if i := slices.IndexFunc(clauses, canMerge); i >= 0 {
			clauses[i].subjects = append(clauses[i].subjects, next.subjects...)
		} else {
			clauses = append(clauses, next)
		}
	}
	return Map(clauses, clause.String)
}

// isImpliedPresenceTest reports whether l only tests the presence of a signal whose value another conjunct of c tests.
func isImpliedPresenceTest(c concepts.Condition, l concepts.Literal) bool {
	return l.Term.Form == concepts.Presence && l.Op == dnf.Equal && slices.ContainsFunc(c.All, func(p concepts.Condition) bool {
		return p.Literal != nil && p.Literal.Term.Form != concepts.Presence && slices.Equal(p.Literal.Term.Names, l.Term.Names)
	})
}

// formatDisjuncts returns a clause for each disjunct of c. It merges those with the same subject.
func (f Formatter) formatDisjuncts(c concepts.Condition) (texts []string) {
	indexBySubject := map[string]int{}
	for _, disjunct := range c.ListDisjuncts() {
		if disjunct.Literal == nil || f.buildClause(*disjunct.Literal).predicate == "" {
			texts = append(texts, f.FormatCondition(disjunct))
			continue
		}
		next := f.buildClause(*disjunct.Literal)
		if i, found := indexBySubject[next.subjects[0]]; found {
			texts[i] += " or " + next.predicate
		} else {
			indexBySubject[next.subjects[0]], texts = len(texts), append(texts, next.String())
		}
	}
	return texts
}

func (f Formatter) formatNestedDisjunction(c concepts.Condition) string {
	disjuncts := f.formatDisjuncts(c)
	if len(disjuncts) == 1 {
		return disjuncts[0]
	} else if len(c.ListLiterals()) > len(c.Any) {
		return "either " + strings.Join(disjuncts, "; or ")
	}
	return "either " + joinWithOr(disjuncts)
}

// FormatCondition returns c as part of a sentence.
func (f Formatter) FormatCondition(c concepts.Condition) string {
	if c.Any != nil {
		return joinWithOr(f.formatDisjuncts(c))
	}
	return JoinWithAnd(f.formatConjuncts(c))
}

// JoinWithAnd joins parts as a list. It adds a comma where the final "and" could be confused with one inside a part.
func JoinWithAnd(parts []string) string {
	if n := len(parts); n > 2 || n == 2 && strings.Contains(parts[0]+parts[1], " and ") {
		return strings.Join(parts[:n-1], ", ") + ", and " + parts[n-1]
	}
	return words.FormatList(parts, "and")
}

func joinWithOr(disjuncts []string) string {
	if joined := strings.Join(disjuncts, ""); len(disjuncts) > 2 || strings.Contains(joined, " or ") || strings.Contains(joined, " and ") {
		return strings.Join(disjuncts, ", or ")
	}
	return words.FormatList(disjuncts, "or")
}

// AddConditional adds "<prefix> when <c><suffix>." as one sentence or, if c is long or deeply nested, as a list.
func (f Formatter) AddConditional(b *answer.Blocks, prefix string, c concepts.Condition, suffix string) {
	const maxSentenceBytes = 150
	disjunctionCount := 0
	for _, p := range c.All {
		disjunctionCount += min(1, len(p.Any))
	}
	text, items, maxItemCount := f.FormatCondition(c), f.formatConjuncts(c), MaxClauseCount
	switch {
	case len(items) <= MaxClauseCount && disjunctionCount <= 1 && len(c.Any) <= 3 && len(text) <= maxSentenceBytes || len(c.ListLiterals()) == 1:
		if c.Any != nil && len(c.ListLiterals()) > len(c.Any) {
			text = strings.Join(f.formatDisjuncts(c), ", or when ")
		}
		b.Add(answer.RoleSentence, prefix+" when "+text+suffix+".")
		return
	case c.Any != nil:
		b.Add(answer.RoleSentence, prefix+" in any of these cases"+suffix+":")
		items = f.formatDisjuncts(c)
	case disjunctionCount > 1:
		b.Add(answer.RoleSentence, strings.Replace(prefix, "I always ", "I ", 1)+" unless one of these holds"+suffix+":")
		items = f.formatDisjuncts(c.Negate())
	default:
		b.Add(answer.RoleSentence, prefix+" when all of these hold"+suffix+":")
		maxItemCount = len(items) // a truncated conjunction would be a false statement
	}
	if !f.All && len(items) > maxItemCount+1 {
		items = append(items[:maxItemCount], fmt.Sprintf("%d rarer cases, which --all lists", len(items)-maxItemCount))
	}
	AddItems(b, items)
}

// AddItems appends a list item for each of items.
func AddItems(b *answer.Blocks, items []string) {
	for _, item := range items {
		b.Add(answer.RoleListItem, item)
	}
}

// ParseCondition returns the expression for source, which a model's condition printed. It is nil if source exceeds the parser's limits.
func ParseCondition(source string) *expr.Expr {
	e, _ := expr.Parse(source)
	return e
}
