package expr

import (
	"math"
	"strings"

	"github.com/debrief-workbench/debrief/internal/order"
	"github.com/debrief-workbench/debrief/runlog"
)

func (ev evaluator) compare(relation order.Relation, left, right value) (Truth, error) {
	a, b, err := convertOperands(ev.requireColumn, left, right)
	if err != nil {
		return Truth{}, err
	}
	if a.Len() != ev.Steps.Len() || a.Name == "" && b.Name != "" && b.Len() == a.Len() {
		a, b, relation = b, a, relation.SwapOperands()
	}
	rightValues := b.ReadAll()
	if a.Kind.HasLabels() || b.Kind.HasLabels() {
		if a.Kind == runlog.Date {
			return Truth{}, ev.expr.newError("%s holds dates; compare it with seconds since 1970, or use t for the seconds into the run", a.Name)
		}
		if relation != order.Equal && relation != order.Less|order.Greater {
			return Truth{}, ev.expr.newError("words have no order; compare them with ==, != or in")
		}
		if !a.Kind.HasLabels() && a.Constants == nil && a.Name != "" && b.Name == "" && a.ComputeExtent().Count > 0 {
			return Truth{}, ev.expr.newError("%s holds %ss, not words; leave out the quotes", a.Name, a.Kind)
		}
		rightValues = recode(b, a)
	}
	if len(rightValues) == 1 {
		return ev.compareWithScalar(a, relation, rightValues[0]), nil
	}
	return compareValues(ev.broadcast(a).ReadAll(), rightValues, relation), nil
}

// compareWithScalar compares c with y. Comparisons of logged signals recur across rules, so they are cached.
func (ev evaluator) compareWithScalar(c *runlog.Column, relation order.Relation, y float64) Truth {
	const maxCacheEntries = 128
	if relation&order.Less == 0 {
		return ev.compareWithScalar(c, relation.Negate(), y).Not()
	}
	key := comparisonKey{c, relation, y}
	if t, ok := ev.comparisonCache.Load(key); ok {
		return t.(Truth)
	}
	t := compareValues(ev.broadcast(c).ReadAll(), []float64{y}, relation)
	if c.Name != "" && ev.Steps.GetColumn(c.Name) == c {
		if ev.comparisonCount.Add(1)%maxCacheEntries == 0 {
			ev.comparisonCache.Clear()
		}
		ev.comparisonCache.Store(key, t)
	}
	return t
}

type comparisonKey struct {
	column   *runlog.Column
	relation order.Relation
	y        float64
}

// recode converts the values of from to the codes of to. A label that to lacks gets a code equal to none of its values.
func recode(from, to *runlog.Column) []float64 {
	codes := map[string]float64{}
	if len(from.Labels) == 1 && from.Name == "" { // a string literal matches case-insensitively, as labels in a table do
		for i, label := range to.Labels {
			if len(label) > 2 && strings.EqualFold(label, from.Labels[0]) {
				codes[from.Labels[0]] = float64(i)
			}
		}
	}
	for i, label := range to.Labels {
		codes[label] = float64(i)
	}
	for _, k := range to.Constants {
		codes[k.Name] = k.Value
	}
	out := make([]float64, from.Len())
	for i, v := range from.ReadAll() {
		if code, ok := codes[from.Format(v)]; runlog.IsMissing(v) {
			out[i] = v
		} else if ok {
			out[i] = code
		} else {
			out[i] = -math.MaxFloat64
		}
	}
	return out
}

// compareValues compares left with right elementwise. A right of length 1 is broadcast.
func compareValues(left, right []float64, relation order.Relation) Truth {
	if len(right) == 1 {
		return Truth{order.SelectRows(left, relation, right[0]), order.SelectRows(left, relation.Negate(), right[0])}
	}
	signs := make([]float64, len(left))
	for i, x := range left {
		if x != right[i] { // Inf - Inf would be NaN, which means missing
			signs[i] = x - right[i]
		}
	}
	return compareValues(signs, []float64{0}, relation)
}
