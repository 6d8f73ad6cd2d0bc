package question

import (
	"cmp"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A bound is a comparison as it stands in a sentence, from the unit first to last.
type bound struct {
	compared
	first, last int
	dimension   query.Dimension
}

// boundAt reads the comparison around the number at a position.
func (f *frame) boundAt(i int) (b bound, stated bool) {
	b = bound{compared{value: *f.units[i].number, operator: "=="}, i, i, 0}
	takeUnit := func() {
		if u := f.at(b.last + 1); u.means(measure) || u.is("%", "percent", "per cent") {
			b.unit, b.last = u.words, b.last+1
		}
	}
	takeUnit()
	before := f.next(i, -1, "a", "an", "about")
	if u := f.at(before); u != nil && u.tag == tagQuantity && f.at(before-1).means(compares) {
		c := general().comparisons[f.units[before-1].words] // "above floor 4"
		b.operator, f.units[before-1].used = c.operator, true
		return b, true
	}
	switch opener := f.at(before); {
	case opener.means(compares):
		c := general().comparisons[opener.words]
		b.operator, b.dimension, b.first, stated = c.operator, c.dimension, before, true
	case opener.is("between", "from") && f.at(b.last+1).is("and", "to") && f.at(b.last+2) != nil && f.at(b.last+2).number != nil:
		lower := query.UnitNamed(b.unit)
		b.operator, b.upTo, b.first, b.last = "", *f.units[b.last+2].number, before, b.last+2
		if takeUnit(); lower.Size > 0 {
			b.value *= lower.Size / query.UnitNamed(b.unit).Size
		}
		return b, true
	}
	if after := f.at(b.last + 1); after.means(orMore, orLess) && b.operator == "==" {
		b.operator, b.last, stated = map[cue]string{orMore: ">=", orLess: "<="}[after.cue], b.last+1, true
		takeUnit()
	}
	return b, stated
}

// readComparisons reads "longer than 5 minutes", "battery below 20", "priority 2" and "more than three deliveries".
func (f *frame) readComparisons() *query.ParseError {
	f.countArticles()
	for i, u := range f.units {
		if u.number == nil || u.used || u.isValue() {
			continue
		}
		b, stated := f.boundAt(i)
		subject, doubt := f.subjectOf(&b, stated)
		switch {
		case doubt != nil:
			return doubt
		case subject == nil && stated && b.unit == "" && b.dimension == 0 && b.operator != "" && f.q.Bound == nil:
			f.q.Bound = &query.Bound{Operator: b.operator, Value: b.value}
		case subject == nil && u.is("one") && !stated:
		case subject == nil:
			return &query.ParseError{Phrase: f.typed(f.units[b.first], f.units[b.last]), Cause: query.MisplacedPhrase, Problem: "it is not clear what that number measures"}
		default:
			if doubt := f.compare(b, subject); doubt != nil {
				return doubt
			}
		}
		for _, part := range f.units[b.first : b.last+1] {
			part.used = true
		}
	}
	return nil
}

// countArticles reads the "a" of "over a minute" as one.
func (f *frame) countArticles() {
	for i, u := range f.units {
		if u.is("a", "an") && f.at(i-1).means(compares) && f.at(i+1).means(measure) {
			u.number = new(1.0)
		}
	}
}

// subjectOf finds the quantity that a bound is about, and widens the bound over its name.
func (f *frame) subjectOf(b *bound, stated bool) (*query.Quantity, *query.ParseError) {
	unit := query.UnitNamed(b.unit)
	left := f.next(b.first, -1, slices.Concat(linkingWords, strings.Fields("at not last first get got go goes went gone drop dropped drops fall fell falls fallen rise rose level dip dipped"))...)
	for _, at := range []int{f.next(b.last, 1, "of", "in"), left} {
		u := f.at(at)
		if u == nil || u.used || u.means(howLong, howFar, howFast, route, usedUp) || u.is("time") && at > b.last {
			continue
		}
		q, doubt := f.quantityOf(u)
		if doubt != nil || q != nil && (b.unit == "" || converts(b.unit, q) != 0) {
			u.used = true
			return q, doubt
		}
	}
	if d := cmp.Or(unit.Dimension, b.dimension); d != 0 && stated {
		return f.dimension(d, f.units[b.first])
	}
	var fitting []*query.Quantity
	for i, q := range f.Past.Quantities {
		if b.unit != "" && q.Unit != "" && fitsUnit(b.unit, q.Unit) {
			fitting = append(fitting, &f.Past.Quantities[i])
		}
	}
	if len(fitting) == 1 && stated {
		return fitting[0], nil
	}
	return nil, nil
}

// converts returns what one of a unit is in a quantity's own, or 0 if it does not measure that.
func converts(unit string, q *query.Quantity) float64 {
	if said, own := query.UnitNamed(unit), query.UnitNamed(q.Unit); said.Dimension != 0 && said.Dimension == own.Dimension {
		return said.Size / own.Size
	} else if fitsUnit(unit, q.Unit) && (said.Dimension == 0 || q.Dimension == 0 || said.Dimension == q.Dimension) {
		return 1
	}
	return 0
}

var comparingWords = map[string]string{">": "above", "<": "below", ">=": "at least", "<=": "at most", "==": "of", "!=": "other than"}

func (f *frame) compare(b bound, q *query.Quantity) *query.ParseError {
	if b.unit != "" {
		size := converts(b.unit, q)
		if size == 0 {
			return f.misfit(f.units[b.last], q.Name+" is not measured in that")
		}
		b.value, b.upTo = words.RoundDigits(b.value*size, 12), words.RoundDigits(b.upTo*size, 12)
	}
	amount := func(x float64) string { return strings.TrimSpace(runlog.FormatNumber(x) + " " + q.Unit) }
	said := q.Name + " " + comparingWords[b.operator] + " " + amount(b.value)
	if b.operator == "" {
		said = q.Name + " from " + runlog.FormatNumber(min(b.value, b.upTo)) + " to " + amount(max(b.value, b.upTo))
	}
	f.terms = append(f.terms, term{Source: b.test(q.Source), Said: "with " + said, first: b.first, last: b.last,
		sampled: q.Signal != "", quantity: q, bound: query.Bound{Operator: b.operator, Value: b.value}})
	return nil
}

// dimension returns the log's duration, distance or speed.
func (f *frame) dimension(d query.Dimension, asking *unit) (*query.Quantity, *query.ParseError) {
	if q, ok := f.Past.Quantity(d); ok {
		return &q, nil
	}
	return nil, f.misfit(asking, "the log has no distances and no positions; if a column holds them, name it as distance under columns: in the project file")
}

var cueDimensions = map[cue]query.Dimension{howLong: query.Duration, duration: query.Duration, howFar: query.Distance, distance: query.Distance,
	howFast: query.Speed, speed: query.Speed}

// quantityOf returns the quantity that a unit names, or nil.
func (f *frame) quantityOf(u *unit) (*query.Quantity, *query.ParseError) {
	if u.tag != tagQuantity {
		return nil, nil
	}
	var named []*query.Quantity
	for _, n := range u.names {
		if n.quantity != nil {
			named = append(named, n.quantity)
		}
	}
	// Among steps a signal called distance is a sensor's, unless the question speaks of travelling.
	sensed := len(named) > 0 && named[len(named)-1].Signal != "" && u.cue == distance && !slices.ContainsFunc(f.units, func(o *unit) bool { return o.means(motion, total) || o.is("cover", "covered") })
	if d := cueDimensions[u.cue]; sensed {
		return named[len(named)-1], nil
	} else if d != 0 {
		return f.dimension(d, u)
	}
	if len(named) > 1 && f.find(usedUp) >= 0 {
		spent := slices.DeleteFunc(slices.Clone(named), func(q *query.Quantity) bool {
			return !slices.ContainsFunc(words.SplitLower(q.Name), func(w string) bool { return general().cues[w] == usedUp })
		})
		if len(spent) == 1 {
			return spent[0], nil
		}
	}
	if len(named) > 1 {
		doubt := &query.ParseError{Phrase: f.typed(u, u), Cause: query.AmbiguousName}
		for _, q := range named[:min(8, len(named))] {
			doubt.Nearest = append(doubt.Nearest, q.Name)
		}
		return nil, doubt
	} else if named == nil {
		return nil, nil
	}
	return named[0], nil
}

// readQuantity finds what is to be measured, and the unit that it is wanted in.
func (f *frame) readQuantity() *query.ParseError {
	for i, u := range f.units {
		if u.used || u.is("time") && (f.at(i-1).is("a", "any") || f.quantity != nil) {
			continue
		}
		q, doubt := f.quantityOf(u)
		if doubt != nil {
			return doubt
		} else if q == nil {
			continue
		}
		// In "how long was the longest trip by distance", the general phrase gives way.
		if f.quantity != nil && f.quantity.Source != q.Source && !(f.says("how long") && f.quantity.Dimension == query.Duration && q.Dimension == query.Distance && !u.means(howFar)) {
			return f.misfit(u, "ask about one quantity at a time")
		}
		if f.quantity, u.used = q, true; f.at(i+1).is("percent", "percentage", "%") {
			f.units[i+1].used = true
		}
	}
	for i, u := range f.units {
		if !u.used && (u.signals(measure) || u.is("percent", "%") && f.quantity != nil) && (f.at(i-1).is("in", "total", ",", "of") || f.at(i-1).means(howMany, most, fewest, average, greatest) || i == 0) {
			if doubt := f.readUnit(u); doubt != nil {
				return doubt
			}
		}
	}
	return nil
}

func (f *frame) readUnit(u *unit) (doubt *query.ParseError) {
	unit := query.UnitNamed(u.words)
	loose := f.quantity == nil || f.says("how long", "length") && f.quantity.Dimension == query.Duration
	if unit.Dimension != 0 && loose {
		f.quantity, doubt = f.dimension(unit.Dimension, u)
	} else if f.quantity == nil {
		f.quantity, doubt = f.subjectOf(&bound{unit: u.words, first: -1, last: len(f.units)}, true)
	}
	if doubt == nil && (f.quantity == nil || converts(u.words, f.quantity) == 0) {
		return f.misfit(u, "it does not measure what was asked for")
	}
	u.used, f.q.Unit = true, unit
	return doubt
}
