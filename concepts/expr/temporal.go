package expr

import (
	"math"

	"github.com/debrief-workbench/debrief/runlog"
)

// A temporalFunc computes out from the values of one run. out[i] must not depend on in[j] for j > i.
type temporalFunc func(out, in []float64, times []int64)

// applyPerRun applies f to each run separately. If preservesKind, f only copies values, so it also accepts labels.
func applyPerRun(f temporalFunc, retain retentionFunc, preservesKind bool) func(evaluator, []value) (value, error) {
	return func(ev evaluator, args []value) (value, error) {
		in, err := ev.requireFullColumn(args[0])
		if err != nil {
			return value{}, err
		}
		source, retainedCount := ev.Steps.Source, 0
		if ev.History != nil {
			in, source = ev.History.prependRetained(ev.call, in, source.Times, retain)
			retainedCount = len(source.Times) - ev.Steps.Len()
		}
		out := runlog.Column{}.WithValues(make([]float64, in.Len()))
		if preservesKind {
			out.Name, out.Kind, out.Labels, out.Constants = in.Name, in.Kind, in.Labels, in.Constants
		} else if _, err := ev.requireNumbers(args[0]); err != nil {
			return value{}, err
		}
		for run := range ev.Steps.Log.Runs {
			from, to := source.GetRowRange(run)
			f(out.ReadRange(from, to), in.ReadRange(from, to), source.Times[from:to])
		}
		out.SetValues(out.ReadAll()[retainedCount:])
		return value{column: out}, nil
	}
}

func (ev evaluator) requirePositiveScalar(arg value, parameterName string) (float64, error) {
	if c := arg.column; c != nil && c.Name == "" && c.Kind == runlog.Number && c.Len() == 1 && c.At(0) > 0 {
		return c.At(0), nil
	}
	return 0, ev.expr.newError("the %s must be a number above zero", parameterName)
}

func evalPrev(ev evaluator, args []value) (value, error) {
	lagSteps := 1
	if len(args) == 2 {
		steps, err := ev.requirePositiveScalar(args[1], "number of steps")
		if err != nil {
			return value{}, err
		}
		lagSteps = int(min(math.Ceil(steps), math.MaxInt32))
	}
	return applyPerRun(func(out, in []float64, _ []int64) { shift(out, in, lagSteps) }, retainLastRows(lagSteps), true)(ev, args)
}

func shift(out, in []float64, lagSteps int) {
	lagSteps = min(lagSteps, len(out))
	copy(out[lagSteps:], in)
	for i := range lagSteps {
		out[i] = runlog.Missing()
	}
}

func fillFirstKnown(out, in []float64, _ []int64) {
	earliest := runlog.Missing()
	for i, v := range in {
		if runlog.IsMissing(earliest) {
			earliest = v
		}
		out[i] = earliest
	}
}

func computeDelta(out, in []float64, _ []int64) {
	shift(out, in, 1)
	for i, v := range in {
		out[i] = v - out[i]
	}
}

func computeRate(out, in []float64, times []int64) {
	computeDelta(out, in, times)
	for i := 1; i < len(out); i++ {
		if times[i] == times[i-1] {
			out[i] = runlog.Missing()
		}
		out[i] /= runlog.ToSeconds(times[i] - times[i-1])
	}
}

func computeHeldSeconds(out, in []float64, times []int64) {
	spanStart := 0
	for i, v := range in {
		if v == 0 || runlog.IsMissing(v) {
			out[i], spanStart = v, i+1
		} else {
			out[i] = runlog.ToSeconds(times[i] - times[spanStart])
		}
	}
}

// computeSpanSeconds gives, at the step where a condition becomes false, its duration, if its start was observed.
func computeSpanSeconds(out, in []float64, times []int64) {
	spanStart := 0
	for i := range in {
		out[i] = runlog.Missing()
		switch wasTrue, isTrue := i > 0 && math.Abs(in[i-1]) > 0, math.Abs(in[i]) > 0; {
		case isTrue && !wasTrue:
			spanStart = i
		case wasTrue && !isTrue && spanStart > 0:
			out[i] = runlog.ToSeconds(times[i] - times[spanStart])
		}
	}
}

// markEdges marks the steps where a condition starts to hold or, unless isRising, ceases to.
func markEdges(isRising bool) temporalFunc {
	return func(out, in []float64, _ []int64) {
		for i := 1; i < len(in); i++ {
			if wasTrue, isTrue := math.Abs(in[i-1]) > 0, math.Abs(in[i]) > 0; wasTrue != isTrue && isTrue == isRising {
				out[i] = 1
			}
		}
	}
}

// moments are merged and never subtracted, so a huge or infinite value has no effect after it leaves the window.
type moments struct{ count, mean, squaredDeviations, minValue, maxValue float64 }

func newMoments(v float64) moments {
	if runlog.IsMissing(v) {
		return moments{}
	}
	return moments{1, v, v - v, v, v}
}

// merge is the pairwise update of Chan, Golub and LeVeque (1979).
func (m moments) merge(o moments) moments {
	if m.count == 0 {
		return o
	} else if o.count == 0 {
		return m
	}
	count, delta, minValue, maxValue := m.count+o.count, o.mean-m.mean, min(m.minValue, o.minValue), max(m.maxValue, o.maxValue)
	if delta-delta != 0 {
		return moments{count, m.mean + o.mean, runlog.Missing(), minValue, maxValue}
	}
	return moments{count, m.mean + delta*o.count/count, m.squaredDeviations + o.squaredDeviations + delta*delta*m.count*o.count/count, minValue, maxValue}
}

func (m moments) computeStdDev() float64 { return math.Sqrt(m.squaredDeviations / m.count) }

// applySlidingWindow computes statistic over the steps in the last args[1] seconds, including the current step.
func applySlidingWindow(statistic func(moments) float64) func(evaluator, []value) (value, error) {
	return func(ev evaluator, args []value) (value, error) {
		windowSeconds, err := ev.requirePositiveScalar(args[1], "number of seconds")
		if err != nil {
			return value{}, err
		}
		return applyPerRun(func(out, in []float64, times []int64) {
			// This is a two-stack queue, amortized O(1) per step. older has the moments from each step of the window to the last
			// refill; newer has those of the steps since.
			var older []moments
			var newer moments
			start := 0
			for i, v := range in {
				newer = newer.merge(newMoments(v))
				for ; runlog.ToSeconds(times[i]-times[start]) >= windowSeconds; start++ {
					if len(older) == 0 {
						var suffix moments
						for j := i; j >= start; j-- {
							suffix = suffix.merge(newMoments(in[j]))
							older = append(older, suffix)
						}
						newer = moments{}
					}
					older = older[:len(older)-1]
				}
				window := newer
				if len(older) > 0 {
					window = older[len(older)-1].merge(newer)
				}
				out[i] = statistic(window)
				if window.count == 0 {
					out[i] = runlog.Missing()
				}
			}
		}, retainLastSeconds(windowSeconds), false)(ev, args)
	}
}
