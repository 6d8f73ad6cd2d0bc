package history

import (
	"cmp"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/runlog"
)

// Stats sum up a quantity over some rows.
type Stats struct {
	Rows int
	// Valued counts the rows where the quantity is known and finite. The rest is over those.
	Valued               int
	Sum, Least, Greatest float64
}

func (s *Stats) add(v float64) {
	if numeric.IsFinite(v) {
		s.Valued++
		s.Sum += v
		if v < s.Least {
			s.Least = v
		}
		if v > s.Greatest {
			s.Greatest = v
		}
	}
}

func statsOf(rows []int32, values []float64) Stats {
	s := Stats{Rows: len(rows), Least: math.Inf(1), Greatest: math.Inf(-1)}
	for i := 0; values != nil && i < len(rows); i++ {
		s.add(values[rows[i]])
	}
	return s
}

// Mean is missing where no row has a value.
func (s Stats) Mean() float64 { return s.Sum / float64(s.Valued) }

// value is the result of an operation. An average or an extreme of nothing is missing, as is a total of unknowns.
func (s Stats) value(op query.Operation) float64 {
	switch {
	case !op.Measures():
		return float64(s.Rows)
	case op == query.Sum && s.Rows == 0:
		return 0
	case s.Valued == 0:
		return runlog.Missing()
	case op == query.Max:
		return s.Greatest
	case op == query.Min:
		return s.Least
	case op == query.Sum:
		return s.Sum
	}
	return s.Mean()
}

// median sorts only the values that a sample shows to be near the middle (Floyd and Rivest, 1975), or all if it misled.
func median(rows []int32, values []float64) float64 {
	const sampled, margin = 20_000, 0.012
	low, high := math.Inf(-1), math.Inf(1)
	if len(rows) > 2*sampled {
		var sample []float64
		for i := 0; i < len(rows); i += len(rows) / sampled {
			if v := values[rows[i]]; numeric.IsFinite(v) {
				sample = append(sample, v)
			}
		}
		if slices.Sort(sample); sample != nil {
			low, high = sample[int(float64(len(sample))*(0.5-margin))], sample[int(float64(len(sample))*(0.5+margin))]
		}
	}
	for ; ; low, high = math.Inf(-1), math.Inf(1) {
		var near []float64
		below, all := 0, 0
		for _, row := range rows {
			if v := values[row]; numeric.IsFinite(v) {
				// Which side a value lies on cannot be foreseen, so it is counted without a branch.
				if all, below = all+1, below+count(v < low); count(v >= low)&count(v <= high) == 1 {
					near = append(near, v)
				}
			}
		}
		if first, second := (all-1)/2-below, all/2-below; all == 0 {
			return runlog.Missing()
		} else if slices.Sort(near); first >= 0 && second < len(near) {
			return near[first]/2 + near[second]/2
		}
	}
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// A Group is the rows that share one value of a field.
type Group struct {
	Label string
	Stats
	// Value is the result of the query's operation on them. It may be missing.
	Value float64
	code  float64
}

// labelled gives a column's distinct values as labels, with the value behind each. Numbers are rounded down if whole is set, as hours are.
func labelled(by *runlog.Column, rows []int32, whole bool) (slots []float64, groups []Group) {
	if by.Kind.HasLabels() {
		for code, label := range by.Labels {
			groups = append(groups, Group{Label: label, code: float64(code)})
		}
		return by.ReadAll(), groups
	}
	slots, seen := make([]float64, by.Len()), map[float64]float64{}
	for _, row := range rows {
		v := by.At(int(row))
		if whole {
			v = math.Floor(v)
		}
		slot, known := seen[v]
		if runlog.IsMissing(v) {
			slot = v
		} else if !known {
			slot = float64(len(groups))
			seen[v], groups = slot, append(groups, Group{Label: by.Format(v), code: v})
		}
		slots[row] = slot
	}
	return slots, groups
}

// divide sums up the rows that share each value of a column, and returns the groups that have any.
func divide(by *runlog.Column, whole bool, rows []int32, values []float64, op query.Operation) []Group {
	slots, groups := labelled(by, rows, whole)
	stats, members := slices.Repeat([]Stats{statsOf(nil, nil)}, len(groups)), make([][]int32, len(groups))
	for _, row := range rows {
		if runlog.IsMissing(slots[row]) {
			continue
		}
		slot := int(slots[row])
		if stats[slot].Rows++; values != nil {
			stats[slot].add(values[row])
		}
		if op == query.Median {
			members[slot] = append(members[slot], row)
		}
	}
	for slot := range groups {
		g := &groups[slot]
		if g.Stats, g.Value = stats[slot], stats[slot].value(op); op == query.Median {
			g.Value = median(members[slot], values)
		}
	}
	return slices.DeleteFunc(groups, func(g Group) bool { return g.Rows == 0 })
}

// byValue puts the greatest first, or the least, and those with no value last.
func byValue(groups []Group, order query.Operation) {
	sign := map[bool]float64{true: -1, false: 1}[order == query.Min]
	slices.SortStableFunc(groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(sign*b.Value, sign*a.Value), cmp.Compare(a.Label, b.Label))
	})
}

// extremes returns the n rows with the greatest or the least values, best first.
func extremes(rows []int32, values []float64, n int, op query.Operation) (best []int32) {
	sign := map[bool]float64{true: -1, false: 1}[op == query.Min]
	for _, row := range rows {
		if v := values[row]; numeric.IsFinite(v) && (len(best) < n || sign*v > sign*values[best[n-1]]) {
			at := len(best)
			for at > 0 && sign*v > sign*values[best[at-1]] {
				at--
			}
			best = slices.Insert(best, at, row)[:min(n, len(best)+1)]
		}
	}
	return best
}
