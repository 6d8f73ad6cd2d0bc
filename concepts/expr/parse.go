package expr

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/debrief-workbench/debrief/internal/order"
	"github.com/debrief-workbench/debrief/internal/words"
)

// Limits on an expression, far above the size of any that users write or debrief prints.
const (
	maxBytes = 64 << 10
	maxNodes = 10_000
	maxDepth = 1000
)

type Expr struct {
	source   string
	root     ast.Node
	names    []string
	usesPrev bool
}

// An Error describes an expression that cannot be parsed or evaluated.
type Error struct {
	Source  string
	Column  int // one-based; 0 if the error applies to the entire expression
	Problem string
}

func (e *Error) Error() string {
	source := e.Source
	if len(source) > 120 {
		source = strings.ToValidUTF8(source[:117], "") + "..."
	}
	if e.Column > 0 {
		return fmt.Sprintf("in `%s` at column %d: %s", source, e.Column, e.Problem)
	}
	return fmt.Sprintf("in `%s`: %s", source, e.Problem)
}

// Parse parses source and validates everything that does not depend on a log.
func Parse(source string) (*Expr, error) {
	e := &Expr{source: strings.TrimSpace(source)}
	if len(source) > maxBytes {
		return nil, e.newError("the expression has %d bytes, expected at most %d; declare its subexpressions as concepts", len(source), maxBytes)
	}
	if e.source == "" {
		return nil, e.newError("the expression is empty; write a condition such as battery < 20")
	}
	tree, err := parser.Parse(e.source)
	if syntaxErr, ok := errors.AsType[*file.Error](err); ok {
		return nil, &Error{e.source, syntaxErr.From + 1, describeSyntaxError(syntaxErr.Message)}
	} else if err != nil {
		return nil, e.newError("%v", err)
	}
	e.root = tree.Node
	nodeCount := 0
	if err := e.validateNode(e.root, 0, &nodeCount); err != nil {
		return nil, err
	}
	return e, nil
}

func describeSyntaxError(message string) string {
	switch {
	case strings.Contains(message, `Operator("=")`):
		return "write == to compare"
	case strings.Contains(message, `Operator("&")`):
		return "write && for and"
	case strings.Contains(message, "EOF"):
		return "unexpected end of expression; complete the comparison or close the bracket"
	case strings.Contains(message, "Identifier("):
		return message + `; join conditions with && or ||, and write a name with spaces as signal("motor temp")`
	}
	return message
}

func (e *Expr) String() string { return e.source }

func (e *Expr) MarshalText() ([]byte, error) { return []byte(e.source), nil }

func (e *Expr) UnmarshalText(text []byte) error {
	parsed, err := Parse(string(text))
	if err == nil {
		*e = *parsed
	}
	return err
}

// Names returns the signals, arrays and definitions that e references, in order of first occurrence.
func (e *Expr) Names() []string { return e.names }

func (e *Expr) UsesPrev() bool { return e.usesPrev }

func (e *Expr) newError(format string, args ...any) error {
	return &Error{Source: e.source, Problem: fmt.Sprintf(format, args...)}
}

func (e *Expr) validateNode(node ast.Node, depth int, nodeCount *int) error {
	*nodeCount++
	if *nodeCount > maxNodes || depth > maxDepth {
		return e.newError("the expression exceeds %d nodes or %d nesting levels; declare its subexpressions as concepts", maxNodes, maxDepth)
	}
	if ref, ok := parseReference(node); ok {
		if !slices.Contains(e.names, ref.name) && !ref.isInfinity() {
			e.names = append(e.names, ref.name)
		}
		return nil
	}
	if name, _, _ := parseCall(node); name == "prev" {
		e.usesPrev = true
	}
	operands, problem := listOperands(node)
	if problem != "" {
		return &Error{e.source, node.Location().From + 1, problem}
	}
	for _, operand := range operands {
		if err := e.validateNode(operand, depth+1, nodeCount); err != nil {
			return err
		}
	}
	return nil
}

// listOperands returns the children of node, or the reason why the language does not support it.
func listOperands(node ast.Node) (operands []ast.Node, problem string) {
	if name, args, ok := parseCall(node); ok {
		f, isDefined := functions[name]
		switch {
		case name == "signal":
			return nil, `signal takes one name in quotes: signal("motor temp")`
		case !isDefined:
			return nil, fmt.Sprintf("there is no function %s; %s", name, words.FormatSuggestion(name, slices.Sorted(maps.Keys(functions))))
		case len(args) < f.minArgs || len(args) > f.maxArgs:
			return nil, fmt.Sprintf("invalid argument count %d for %s; write %s", len(args), name, f.usage)
		}
		return args, ""
	}
	switch n := node.(type) {
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.StringNode:
		return nil, ""
	case *ast.UnaryNode:
		return []ast.Node{n.Node}, ""
	case *ast.ConditionalNode:
		return []ast.Node{n.Cond, n.Exp1, n.Exp2}, ""
	case *ast.SliceNode:
		if _, ok := parseReference(n.Node); ok && isSliceBound(n.From) && isSliceBound(n.To) {
			return []ast.Node{n.Node}, ""
		}
		return nil, "a slice takes an array and integer bounds: scan.ranges[160:200]"
	case *ast.BinaryNode:
		if left, ok := n.Left.(*ast.UnaryNode); ok && (left.Operator == "!" || left.Operator == "not") && !isAnd(n.Operator) && !isOr(n.Operator) {
			return nil, "a negation binds tighter than " + n.Operator + "; put what it negates in brackets, as in !(x < 1)"
		}
		if list, ok := n.Right.(*ast.ArrayNode); ok && n.Operator == "in" {
			return append([]ast.Node{n.Left}, list.Nodes...), ""
		} else if n.Operator == "in" {
			return nil, `in takes a list: mode in ["auto", "service"]`
		}
		if arithmeticOperators[n.Operator] != nil || order.RelationByOperator[n.Operator] != 0 || isAnd(n.Operator) || isOr(n.Operator) {
			return []ast.Node{n.Left, n.Right}, ""
		}
		return nil, "there is no operator " + n.Operator
	}
	return nil, `unsupported syntax; write a name with special characters as signal("name")`
}

func isAnd(operator string) bool { return operator == "&&" || operator == "and" }
func isOr(operator string) bool  { return operator == "||" || operator == "or" }

func parseCall(node ast.Node) (name string, args []ast.Node, ok bool) {
	switch n := node.(type) {
	case *ast.BuiltinNode:
		return n.Name, n.Arguments, true
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			return callee.Value, n.Arguments, true
		}
	}
	return "", nil, false
}

func isSliceBound(node ast.Node) bool {
	_, ok := parseInteger(node)
	return ok || node == nil
}

func parseInteger(node ast.Node) (int, bool) {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return n.Value, true
	case *ast.UnaryNode:
		if inner, ok := n.Node.(*ast.IntegerNode); ok && n.Operator == "-" {
			return -inner.Value, true
		}
	}
	return 0, false
}

// A reference is a name in an expression.
type reference struct {
	name     string
	isQuoted bool // written as signal("…"), which no definition can shadow
}

func (r reference) isInfinity() bool { return r == reference{name: "inf"} }

func parseReference(node ast.Node) (reference, bool) {
	if name, args, ok := parseCall(node); ok && name == "signal" && len(args) == 1 {
		if text, ok := args[0].(*ast.StringNode); ok {
			return reference{text.Value, true}, true
		}
	}
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return reference{name: n.Value}, true
	case *ast.MemberNode:
		ref, ok := parseReference(n.Node)
		switch property := n.Property.(type) {
		case *ast.StringNode:
			ref.name += "." + property.Value
			return ref, ok
		case *ast.IntegerNode:
			ref.name += "[" + strconv.Itoa(property.Value) + "]"
			return ref, ok
		}
	}
	return reference{}, false
}

var unquotedNamePattern = regexp.MustCompile(`^[\pL_][\pL\d_]*(\.[\pL_][\pL\d_]*|\[(0|[1-9]\d{0,8})\])*$`)

// FormatName formats a signal name as an expression, quoting it if it would not parse as that name.
func FormatName(signal string) string {
	if unquotedNamePattern.MatchString(signal) {
		// Only the parser has the complete list of reserved words.
		if tree, err := parser.Parse(signal); err == nil {
			if ref, ok := parseReference(tree.Node); ok && ref.name == signal && !ref.isInfinity() {
				return signal
			}
		}
	}
	return formatQuotedName(signal)
}

func formatQuotedName(signal string) string { return "signal(" + Quote(signal) + ")" }

// Quote formats label as a string literal.
func Quote(label string) string { return strconv.Quote(label) }
