package expr

import (
	"math"

	"github.com/debrief-workbench/debrief/internal/order"
	"github.com/debrief-workbench/debrief/runlog"
)

type function struct {
	usage            string
	minArgs, maxArgs int
	apply            func(ev evaluator, args []value) (value, error)
}

var functions map[string]function

// init assigns functions to avoid an initialization cycle: its entries call eval, which reads it.
func init() {
	functions = map[string]function{
		"abs":         {"abs(x)", 1, 1, applyElementwise(math.Abs)},
		"sqrt":        {"sqrt(x)", 1, 1, applyElementwise(math.Sqrt)},
		"hypot":       {"hypot(x, y, …)", 1, maxNodes, evalHypot},
		"min":         {"min(x, y, …) or min(array[from:to])", 1, maxNodes, newExtremumFunc(UpdateMin)},
		"max":         {"max(x, y, …) or max(array[from:to])", 1, maxNodes, newExtremumFunc(UpdateMax)},
		"mean":        {"mean(x, y, …) or mean(array[from:to])", 1, maxNodes, evalMean},
		"known":       {"known(x)", 1, 1, evalKnown},
		"holds":       {"holds(condition)", 1, 1, evalHolds},
		"starts":      {"starts(condition)", 1, 1, applyPerRun(markEdges(true), retainLastRows(1), false)},
		"ends":        {"ends(condition)", 1, 1, applyPerRun(markEdges(false), retainLastRows(1), false)},
		"prev":        {"prev(x) or prev(x, steps)", 1, 2, evalPrev},
		"first":       {"first(x)", 1, 1, applyPerRun(fillFirstKnown, retainFirstKnown, true)},
		"delta":       {"delta(x)", 1, 1, applyPerRun(computeDelta, retainLastRows(1), false)},
		"rate":        {"rate(x)", 1, 1, applyPerRun(computeRate, retainLastRows(1), false)},
		"held":        {"held(condition)", 1, 1, applyPerRun(computeHeldSeconds, retainSpanStart, false)},
		"mean_over":   {"mean_over(x, seconds)", 2, 2, applySlidingWindow(func(m moments) float64 { return m.mean })},
		"min_over":    {"min_over(x, seconds)", 2, 2, applySlidingWindow(func(m moments) float64 { return m.minValue })},
		"max_over":    {"max_over(x, seconds)", 2, 2, applySlidingWindow(func(m moments) float64 { return m.maxValue })},
		"lasted":      {"lasted(condition)", 1, 1, applyPerRun(computeSpanSeconds, retainSpanStart, false)},
		"spread_over": {"spread_over(x, seconds)", 2, 2, applySlidingWindow(moments.computeStdDev)},
	}
}

func applyElementwise(f func(float64) float64) func(evaluator, []value) (value, error) {
	return func(ev evaluator, args []value) (value, error) {
		return ev.evalArithmetic(func(x, _ float64) float64 { return f(x) }, args[0], newScalar(0))
	}
}

// visitArguments calls visit with the values of each argument, or of each element of an array argument.
func (ev evaluator) visitArguments(args []value, visit func(values []float64)) error {
	for _, arg := range args {
		members := []value{arg}
		if arg.elements != nil {
			members = members[:0]
			for _, name := range arg.elements {
				members = append(members, value{column: ev.Steps.GetColumn(name)})
			}
		}
		for _, member := range members {
			values, err := ev.requireNumbers(member)
			if err != nil {
				return err
			}
			visit(ev.broadcast(runlog.Column{}.WithValues(values)).ReadAll())
		}
	}
	return nil
}

// UpdateMin sets accumulator[i] to min(accumulator[i], values[i]), ignoring missing values.
func UpdateMin(accumulator, values []float64) {
	for i, v := range values {
		if v < accumulator[i] || runlog.IsMissing(accumulator[i]) {
			accumulator[i] = v
		}
	}
}

// UpdateMax sets accumulator[i] to max(accumulator[i], values[i]), ignoring missing values.
func UpdateMax(accumulator, values []float64) {
	for i, v := range values {
		if v > accumulator[i] || runlog.IsMissing(accumulator[i]) {
			accumulator[i] = v
		}
	}
}

func newExtremumFunc(update func(accumulator, values []float64)) func(evaluator, []value) (value, error) {
	return func(ev evaluator, args []value) (value, error) {
		out := ev.broadcast(newScalar(runlog.Missing()).column).ReadAll()
		return newVector(out), ev.visitArguments(args, func(values []float64) { update(out, values) })
	}
}

func evalMean(ev evaluator, args []value) (value, error) {
	sums, counts := make([]float64, ev.Steps.Len()), make([]float64, ev.Steps.Len())
	err := ev.visitArguments(args, func(values []float64) {
		for i, v := range values {
			if !runlog.IsMissing(v) {
				sums[i] += v
				counts[i]++
			}
		}
	})
	for i := range sums {
		sums[i] /= counts[i]
	}
	return newVector(sums), err
}

func evalHypot(ev evaluator, args []value) (value, error) {
	lengths, addComponent := make([]float64, ev.Steps.Len()), propagateMissing(math.Hypot)
	return newVector(lengths), ev.visitArguments(args, func(values []float64) {
		for i, v := range values {
			lengths[i] = addComponent(lengths[i], v)
		}
	})
}

func evalHolds(ev evaluator, args []value) (value, error) {
	t, err := ev.requireTruth(args[0])
	if err != nil {
		return value{}, err
	}
	return newCondition(Truth{t.True, t.True.Complement()}), nil
}

func evalKnown(ev evaluator, args []value) (value, error) {
	c, err := ev.requireFullColumn(args[0])
	if err != nil {
		return value{}, err
	}
	present := order.SelectRows(c.ReadAll(), order.Less|order.Equal, math.Inf(1))
	return newCondition(Truth{present, present.Complement()}), nil
}
