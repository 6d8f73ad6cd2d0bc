package expr

import (
	"slices"
	"strconv"

	"github.com/expr-lang/expr/ast"

	"github.com/debrief-workbench/debrief/internal/order"
)

// ListMeasures returns the expressions that e, including its definitions, compares by inequality:
// abs(v - cmd) for "abs(v - cmd) < 0.1", and a - b for "a < b".
func (d Definitions) ListMeasures(e *Expr) (measures []*Expr) {
	for _, b := range d.FindBounds(e) {
		measures = append(measures, b.Measure)
	}
	return measures
}

// A Bound is an expression with the thresholds that it is compared with.
type Bound struct {
	Measure    *Expr
	Thresholds []float64
}

// FindBounds returns the measures of conditions, as ListMeasures defines them, each with its thresholds.
func (d Definitions) FindBounds(conditions ...*Expr) (bounds []Bound) {
	visited := map[string]bool{}
	var visit func(node ast.Node, definitionName string)
	visit = func(node ast.Node, definitionName string) {
		if ref, ok := parseReference(node); ok {
			if d[ref.name] != nil && !ref.isQuoted && !visited[ref.name] {
				visited[ref.name] = true
				visit(d[ref.name].root, ref.name)
			}
			return
		}
		n, isBinary := node.(*ast.BinaryNode)
		if !isBinary || order.RelationByOperator[n.Operator] == 0 || n.Operator == "==" || n.Operator == "!=" {
			operands, _ := listOperands(node)
			for _, operand := range operands {
				visit(operand, definitionName)
			}
			return
		}
		measure, limit := extractMeasure(n.Left, definitionName), n.Right
		if right := extractMeasure(n.Right, definitionName); measure == nil {
			measure, limit = right, n.Left
		} else if right != nil {
			measure, _ = Parse(measure.source + " - (" + right.source + ")")
			limit = &ast.IntegerNode{}
		}
		if measure == nil {
			return
		}
		i := slices.IndexFunc(bounds, func(other Bound) bool { return other.Measure.source == measure.source })
		if i < 0 {
			i, bounds = len(bounds), append(bounds, Bound{Measure: measure})
		}
		if threshold, err := strconv.ParseFloat(limit.String(), 64); err == nil && !slices.Contains(bounds[i].Thresholds, threshold) {
			bounds[i].Thresholds = append(bounds[i].Thresholds, threshold)
		}
	}
	for _, e := range conditions {
		visit(e.root, "")
	}
	return bounds
}

// extractMeasure returns node as a standalone expression, or nil if it is constant or valid only inside definitionName.
func extractMeasure(node ast.Node, definitionName string) *Expr {
	source := node.String()
	if ref, ok := parseReference(node); ok && ref.name == definitionName {
		source, definitionName = formatQuotedName(definitionName), ""
	}
	e, err := Parse(source)
	if err != nil || len(e.names) == 0 || slices.Contains(e.names, definitionName) {
		return nil
	}
	return e
}
