package concepts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/concepts/dnf"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/runlog"
)

// A Condition is a literal, a conjunction (All) or a disjunction (Any). The zero value always holds.
type Condition struct {
	Literal *Literal    `json:"literal,omitempty"`
	All     []Condition `json:"all,omitempty"`
	Any     []Condition `json:"any,omitempty"`
}

func NewConjunction(literals ...Literal) Condition {
	parts := make([]Condition, len(literals))
	for i := range literals {
		parts[i] = Condition{Literal: &literals[i]}
	}
	return conjoin(parts...)
}

func conjoin(parts ...Condition) Condition {
	var flattened []Condition
	for _, p := range parts {
		flattened = append(flattened, p.ListConjuncts()...)
	}
	if len(flattened) == 1 {
		return flattened[0]
	}
	// Disjunctions are sorted last, so that an "or" ends the English sentence.
	slices.SortStableFunc(flattened, func(a, b Condition) int { return len(a.Any) - len(b.Any) })
	return Condition{All: flattened}
}

func disjoin(parts ...Condition) Condition {
	var flattened []Condition
	for _, p := range parts {
		if p.IsAlwaysTrue() {
			return p
		}
		flattened = append(flattened, p.ListDisjuncts()...)
	}
	if len(flattened) == 1 {
		return flattened[0]
	}
	return Condition{Any: flattened}
}

func (c Condition) Conjoin(other Condition) Condition { return conjoin(c, other) }

func (c Condition) IsAlwaysTrue() bool {
	return c.Literal == nil && len(c.All) == 0 && len(c.Any) == 0
}

// ListConjuncts returns the operands of c as a conjunction, which may be c alone.
func (c Condition) ListConjuncts() []Condition {
	if c.Literal != nil || c.Any != nil {
		return []Condition{c}
	}
	return c.All
}

// ListDisjuncts returns the operands of c as a disjunction, which may be c alone.
func (c Condition) ListDisjuncts() []Condition {
	if c.Any != nil {
		return c.Any
	}
	return []Condition{c}
}

// Negate applies De Morgan's laws down to the literals. c must not be always true.
func (c Condition) Negate() Condition {
	return c.transform(func(l Literal) Condition { return NewConjunction(l.Negate()) }, disjoin, conjoin)
}

// transform rebuilds c bottom-up, with replace for each literal, combineAll for each conjunction and combineAny for each disjunction.
func (c Condition) transform(replace func(Literal) Condition, combineAll, combineAny func(...Condition) Condition) Condition {
	if c.Literal != nil {
		return replace(*c.Literal)
	}
	var parts []Condition
	for _, p := range slices.Concat(c.All, c.Any) {
		parts = append(parts, p.transform(replace, combineAll, combineAny))
	}
	if c.Any != nil {
		return combineAny(parts...)
	}
	return combineAll(parts...)
}

// EvaluatePartially substitutes the literals whose value lookup knows. isSatisfiable is false if they make c false.
func (c Condition) EvaluatePartially(lookup func(Literal) (holds, isKnown bool)) (residual Condition, isSatisfiable bool) {
	if c.Literal != nil {
		if holds, isKnown := lookup(*c.Literal); isKnown {
			return Condition{}, holds
		}
		return c, true
	}
	var parts []Condition
	for _, p := range slices.Concat(c.All, c.Any) {
		if rest, isSatisfiable := p.EvaluatePartially(lookup); isSatisfiable {
			parts = append(parts, rest)
		} else if c.Any == nil {
			return Condition{}, false
		}
	}
	if c.Any != nil {
		return disjoin(parts...), parts != nil
	}
	return conjoin(parts...), true
}

func (c Condition) ListLiterals() []Literal {
	if c.Literal != nil {
		return []Literal{*c.Literal}
	}
	var literals []Literal
	for _, p := range slices.Concat(c.All, c.Any) {
		literals = append(literals, p.ListLiterals()...)
	}
	return literals
}

// Size counts the references to a signal or concept in c. The upper bound of a two-sided range adds one.
func (c Condition) Size() (size int) {
	if c.Literal != nil {
		return c.Literal.Term.Size()
	}
	for _, p := range c.Any {
		size += p.Size()
	}
	for _, p := range PairBounds(c.All) {
		size += p.Condition.Size()
		if p.Upper != nil {
			size++
		}
	}
	return size
}

// HasDiscoveredTerm reports whether c tests a term that is not a declared concept.
func (c Condition) HasDiscoveredTerm() bool {
	return slices.ContainsFunc(c.ListLiterals(), func(l Literal) bool { return l.Term.Form != Declared })
}

// A Range is a condition or, if Upper is set, a lower and an upper bound on one term.
type Range struct {
	Condition
	Upper *Literal
}

// PairBounds merges a lower and an upper bound on the same term in parts into one Range.
func PairBounds(parts []Condition) (ranges []Range) {
	for _, p := range parts {
		i := slices.IndexFunc(ranges, func(r Range) bool {
			a, b := r.Literal, p.Literal
			return r.Upper == nil && a != nil && b != nil && a.Term.Source == b.Term.Source &&
				(a.Op.IsLowerBound() && b.Op.IsUpperBound() || a.Op.IsUpperBound() && b.Op.IsLowerBound())
		})
		switch {
		case i < 0:
			ranges = append(ranges, Range{Condition: p})
		case p.Literal.Op.IsUpperBound():
			ranges[i].Upper = p.Literal
		default:
			ranges[i] = Range{p, ranges[i].Literal}
		}
	}
	return ranges
}

// String formats c as an expression.
func (c Condition) String() string {
	if c.Literal != nil {
		return c.Literal.String()
	} else if c.IsAlwaysTrue() {
		return "true"
	}
	var parts []string
	for _, p := range c.Any {
		if text := p.String(); len(PairBounds(p.All)) > 1 {
			parts = append(parts, "("+text+")")
		} else {
			parts = append(parts, text)
		}
	}
	if c.Any != nil {
		return strings.Join(parts, " || ")
	}
	for _, p := range PairBounds(c.All) {
		if p.Upper != nil {
			op := map[dnf.Op]dnf.Op{dnf.Greater: dnf.Less, dnf.GreaterEqual: dnf.LessEqual}[p.Literal.Op]
			parts = append(parts, fmt.Sprintf("%s %s %s", runlog.FormatNumber(p.Literal.Value), op, p.Upper))
		} else {
			parts = append(parts, p.FormatOperand())
		}
	}
	return strings.Join(parts, " && ")
}

// FormatOperand is like String, but adds the parentheses that an operand of && requires.
func (c Condition) FormatOperand() string {
	if c.Any != nil {
		return "(" + c.String() + ")"
	}
	return c.String()
}

// Evaluate parses and evaluates c.String(), so that counts are reproducible from the printed condition.
func (c Condition) Evaluate(scope *expr.Scope) (expr.Truth, error) {
	parsed, err := expr.Parse(c.String())
	if err != nil {
		return expr.Truth{}, err
	}
	return scope.EvaluateCondition(parsed)
}

// FindUnsatisfiedLiterals returns the minimum set of literals that must become true for c to hold.
func (c Condition) FindUnsatisfiedLiterals(holds func(Literal) bool) (unsatisfied []Literal) {
	if c.Literal != nil && !holds(*c.Literal) {
		return []Literal{*c.Literal}
	}
	for _, p := range c.All {
		unsatisfied = mergeLiterals(unsatisfied, p.FindUnsatisfiedLiterals(holds))
	}
	for i, p := range c.Any {
		if alternative := p.FindUnsatisfiedLiterals(holds); i == 0 || len(alternative) < len(unsatisfied) {
			unsatisfied = alternative
		}
	}
	return unsatisfied
}

// FindSupportingLiterals returns true literals that imply c, which must hold.
func (c Condition) FindSupportingLiterals(holds func(Literal) bool) (supporting []Literal) {
	if c.Literal != nil {
		return []Literal{*c.Literal}
	}
	for _, p := range c.Any {
		if len(p.FindUnsatisfiedLiterals(holds)) == 0 {
			return p.FindSupportingLiterals(holds)
		}
	}
	for _, p := range c.All {
		supporting = mergeLiterals(supporting, p.FindSupportingLiterals(holds))
	}
	return supporting
}

func mergeLiterals(a, b []Literal) []Literal {
	for _, l := range b {
		if !slices.ContainsFunc(a, func(m Literal) bool { return m.String() == l.String() }) {
			a = append(a, l)
		}
	}
	return a
}

// factorClauses converts DNF clauses to a condition, recursively factoring out the most frequent literal.
func factorClauses(clauses [][]Literal) Condition {
	var common Literal
	useCounts, maxUseCount := map[string]int{}, 1
	for _, clause := range clauses {
		for _, l := range clause {
			useCounts[l.String()]++
			if useCounts[l.String()] > maxUseCount {
				common, maxUseCount = l, useCounts[l.String()]
			}
		}
	}
	isCommon := func(l Literal) bool { return l.String() == common.String() }
	var parts []Condition
	var withCommon, withoutCommon [][]Literal
	for _, clause := range clauses {
		if maxUseCount == 1 {
			parts = append(parts, NewConjunction(clause...))
		} else if rest := slices.DeleteFunc(slices.Clone(clause), isCommon); len(rest) < len(clause) {
			withCommon = append(withCommon, rest)
		} else {
			withoutCommon = append(withoutCommon, clause)
		}
	}
	if withCommon != nil {
		parts = append(parts, conjoin(NewConjunction(common), factorClauses(withCommon)))
	}
	if withoutCommon != nil {
		parts = append(parts, factorClauses(withoutCommon))
	}
	return disjoin(parts...)
}
