package expr

import (
	"cmp"
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/debrief-workbench/debrief/internal/order"
	"github.com/debrief-workbench/debrief/runlog"
)

// A value is the result of a node. Exactly one of its first three fields is set.
type value struct {
	column   *runlog.Column // has length 1 if the value is the same at all steps
	truth    *Truth
	elements []string // the signal names of an array
	// isScratch is true if column has no other references, so that arithmetic may overwrite it.
	isScratch bool
}

func newScalar(v float64) value        { return newVector([]float64{v}) }
func newVector(values []float64) value { return value{column: runlog.Column{}.WithValues(values)} }
func newCondition(t Truth) value       { return value{truth: &t} }

type evaluator struct {
	*Scope
	expr           *Expr
	definitionName string   // the definition being evaluated, if any
	call           ast.Node // the function being applied, if any
}

func (ev evaluator) eval(node ast.Node) (value, error) {
	if ref, ok := parseReference(node); ok {
		return ev.resolve(ref)
	}
	nodes, _ := listOperands(node)
	operands := make([]value, len(nodes))
	for i, operand := range nodes {
		v, err := ev.eval(operand)
		if err != nil {
			return value{}, err
		}
		operands[i] = v
	}
	if name, _, ok := parseCall(node); ok {
		ev.call = node
		return functions[name].apply(ev, operands)
	}
	switch n := node.(type) {
	case *ast.IntegerNode:
		return newScalar(float64(n.Value)), nil
	case *ast.FloatNode:
		return newScalar(n.Value), nil
	case *ast.BoolNode:
		return newCondition(NewConstantTruth(ev.Steps.Len(), n.Value)), nil
	case *ast.StringNode:
		return value{column: runlog.Column{Kind: runlog.Category, Labels: []string{n.Value}}.WithValues([]float64{0})}, nil
	case *ast.ConditionalNode:
		return ev.evalConditional(operands[0], operands[1], operands[2])
	case *ast.SliceNode:
		return ev.evalSlice(n, operands[0])
	case *ast.UnaryNode:
		return ev.evalUnary(n.Operator, operands[0])
	}
	return ev.evalBinary(node.(*ast.BinaryNode).Operator, operands)
}

func (ev evaluator) evalSlice(n *ast.SliceNode, array value) (value, error) {
	size := len(array.elements)
	if size == 0 && ev.AllowAbsent {
		return array, nil
	} else if size == 0 {
		return value{}, ev.expr.newError("%s is not an array", n.Node)
	}
	resolveBound := func(node ast.Node, fallback int) int {
		i, isGiven := parseInteger(node)
		if !isGiven {
			return fallback
		} else if i < 0 {
			i += size
		}
		return max(0, min(i, size))
	}
	from, to := resolveBound(n.From, 0), resolveBound(n.To, size)
	if from < to {
		return value{elements: array.elements[from:to]}, nil
	} else if ev.AllowAbsent {
		return newScalar(runlog.Missing()), nil
	}
	return value{}, ev.expr.newError("%s is empty, as the array has %d elements; an arc that wraps is two slices: min(a[350:], a[:10])", n, size)
}

// evalConditional selects fallback wherever when is false or unknown, as a decision list does.
func (ev evaluator) evalConditional(when, then, fallback value) (value, error) {
	t, err := ev.requireTruth(when)
	if err != nil {
		return value{}, err
	}
	a, err := ev.requireColumn(then)
	if err != nil {
		return value{}, err
	}
	b, err := ev.requireFullColumn(fallback)
	if err != nil {
		return value{}, err
	}
	if a.Kind.HasLabels() != b.Kind.HasLabels() {
		return value{}, ev.expr.newError("the branches of ?: have kinds %s and %s, expected both or neither to be words", a.Kind, b.Kind)
	}
	out := runlog.Column{Kind: min(a.Kind, b.Kind), Labels: mergeLabels(b.Labels, a.Labels)}.WithValues(slices.Clone(b.ReadAll()))
	thenValues := a.ReadAll()
	if a.Kind.HasLabels() {
		thenValues = recode(a, out)
	}
	for step := range t.True.EachSet() {
		out.Set(int(step), thenValues[min(int(step), len(thenValues)-1)])
	}
	return value{column: out}, nil
}

// mergeLabels returns a copy of labels, followed by the extraLabels that it does not contain.
func mergeLabels(labels, extraLabels []string) []string {
	isDuplicate := func(label string) bool { return slices.Contains(labels, label) }
	return append(slices.Clone(labels), slices.DeleteFunc(slices.Clone(extraLabels), isDuplicate)...)
}

func (ev evaluator) evalUnary(operator string, operand value) (value, error) {
	switch operator {
	case "-":
		return ev.evalArithmetic(arithmeticOperators["-"], newScalar(0), operand)
	case "+":
		return operand, nil
	}
	t, err := ev.requireTruth(operand)
	return newCondition(t.Not()), err
}

func (ev evaluator) evalBinary(operator string, operands []value) (value, error) {
	if operator == "in" {
		matches := NewConstantTruth(ev.Steps.Len(), false)
		for _, option := range operands[1:] {
			t, err := ev.compare(order.Equal, operands[0], option)
			if err != nil {
				return value{}, err
			}
			matches = matches.Or(t)
		}
		return newCondition(matches), nil
	}
	left, right := operands[0], operands[1]
	if op := arithmeticOperators[operator]; op != nil {
		return ev.evalArithmetic(op, left, right)
	}
	if relation := order.RelationByOperator[operator]; relation != 0 {
		t, err := ev.compare(relation, left, right)
		return newCondition(t), err
	}
	a, b, err := convertOperands(ev.requireTruth, left, right)
	if err != nil {
		return value{}, err
	}
	if isAnd(operator) {
		return newCondition(a.And(b)), nil
	}
	return newCondition(a.Or(b)), nil
}

var arithmeticOperators = map[string]func(a, b float64) float64{
	"+":  func(a, b float64) float64 { return a + b },
	"-":  func(a, b float64) float64 { return a - b },
	"*":  func(a, b float64) float64 { return a * b },
	"/":  func(a, b float64) float64 { return a / b },
	"%":  math.Mod,
	"**": propagateMissing(math.Pow),
	"^":  propagateMissing(math.Pow),
}

// propagateMissing wraps an op that can map NaN to a number, as Pow(NaN, 0) does.
func propagateMissing(op func(a, b float64) float64) func(a, b float64) float64 {
	return func(a, b float64) float64 {
		if runlog.IsMissing(a) || runlog.IsMissing(b) {
			return runlog.Missing()
		}
		return op(a, b)
	}
}

func (ev evaluator) evalArithmetic(op func(a, b float64) float64, left, right value) (value, error) {
	a, b, err := convertOperands(ev.requireNumbers, left, right)
	if err != nil || len(a) == 0 || len(b) == 0 {
		return newVector(nil), err
	}
	var out []float64
	switch {
	case left.isScratch && len(a) >= len(b):
		out = a
	case right.isScratch && len(b) >= len(a):
		out = b
	default:
		out = make([]float64, max(len(a), len(b)))
	}
	strideA, strideB := min(1, len(a)-1), min(1, len(b)-1)
	for i := range out {
		out[i] = op(a[i*strideA], b[i*strideB])
	}
	return value{column: runlog.Column{}.WithValues(out), isScratch: true}, nil
}

func convertOperands[T any](convert func(value) (T, error), left, right value) (a, b T, err error) {
	a, leftErr := convert(left)
	b, rightErr := convert(right)
	return a, b, cmp.Or(leftErr, rightErr)
}

// requireColumn converts v to a column, which has length 1 if v is a scalar. It fails for an array.
func (ev evaluator) requireColumn(v value) (*runlog.Column, error) {
	switch {
	case v.elements != nil:
		return nil, ev.expr.newError("an array is not one value; take an element such as %s, or its min, max or mean", FormatName(v.elements[0]))
	case v.truth != nil:
		return v.truth.convertToColumn(), nil
	}
	return v.column, nil
}

func (ev evaluator) requireFullColumn(v value) (*runlog.Column, error) {
	c, err := ev.requireColumn(v)
	if err != nil {
		return nil, err
	}
	return ev.broadcast(c), nil
}

func (ev evaluator) broadcast(c *runlog.Column) *runlog.Column {
	if c.Len() == ev.Steps.Len() {
		return c
	}
	return c.Gather(make([]int32, ev.Steps.Len()))
}

func (ev evaluator) requireNumbers(v value) ([]float64, error) {
	c, err := ev.requireColumn(v)
	if err != nil {
		return nil, err
	}
	if c.Kind.HasLabels() && len(c.Labels) > 0 {
		name := "mode"
		if c.Name != "" {
			name = FormatName(c.Name)
		}
		return nil, ev.expr.newError("%s is a word, not a number or a condition; compare it, as in %s == %s", Quote(c.Labels[0]), name, Quote(c.Labels[0]))
	}
	return c.ReadAll(), nil
}

func (ev evaluator) requireTruth(v value) (Truth, error) {
	if v.truth != nil {
		return *v.truth, nil
	}
	if _, err := ev.requireNumbers(v); err != nil {
		return Truth{}, err
	}
	return ev.compareWithScalar(v.column, order.Less|order.Greater, 0), nil
}
