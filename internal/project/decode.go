package project

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/internal/words"
)

const maxNestingDepth = 32

// A decoder walks the YAML syntax tree, which preserves key order and line numbers. err is the first error.
type decoder struct {
	path    string
	anchors map[string]ast.Node
	err     error
}

// The target types of [decoder.decode], other than pointers to field types and func(ast.Node).
type (
	record      map[string]any                         // a mapping with fixed keys, in any letter case, each with its target
	entryFunc   func(name string, key, value ast.Node) // a mapping with user-defined keys
	nonNegative float64                                // a weight or a limit
	filePath    string                                 // relative to the project file
	filePaths   []string
)

func (d *decoder) failAt(t *token.Token, format string, args ...any) {
	if d.err == nil {
		d.err = &Error{d.path, t.Position.Line, fmt.Sprintf(format, args...)}
	}
}

func (d *decoder) fail(n ast.Node, format string, args ...any) {
	d.failAt(n.GetToken(), format, args...)
}

func (d *decoder) parse(text string) ast.Node {
	d.anchors = map[string]ast.Node{}
	// The lexer drops a tag at the end of the text unless a newline follows it.
	tokens, depth := lexer.Tokenize(strings.ReplaceAll(text, "\r\n", "\n")+"\n"), 0
	for _, t := range tokens {
		switch t.Type {
		case token.TagType:
			d.failAt(t, "YAML reads an unquoted %s as a tag; put the whole expression in quotes", strings.TrimSpace(t.Value))
		case token.SequenceStartType, token.MappingStartType:
			depth++
			if depth > maxNestingDepth {
				d.failAt(t, "brackets nest more than %d deep; close them", maxNestingDepth)
			}
		case token.SequenceEndType, token.MappingEndType:
			depth--
		}
	}
	if d.err != nil {
		return nil
	}
	file, err := parser.Parse(tokens, 0)
	if syntaxErr, ok := errors.AsType[yaml.Error](err); ok && syntaxErr.GetToken() != nil {
		d.failAt(syntaxErr.GetToken(), "%s; indent with spaces, and quote any text that has : # , [ or {", syntaxErr.GetMessage())
		return nil
	} else if err != nil {
		d.err = fmt.Errorf("%s: %w", d.path, err)
		return nil
	}
	var body ast.Node
	for _, doc := range file.Docs {
		if _, isDirective := doc.Body.(*ast.DirectiveNode); doc.Body == nil || isDirective {
			continue
		} else if body != nil {
			d.fail(doc.Body, "a second YAML document starts here; remove the --- above it")
		}
		body = doc.Body
	}
	return body
}

// resolveNode resolves anchors and aliases. It returns nil for an empty value.
func (d *decoder) resolveNode(n ast.Node) ast.Node {
	switch n := n.(type) {
	case *ast.AnchorNode:
		target := d.resolveNode(n.Value)
		d.anchors[n.Name.GetToken().Value] = target
		return target
	case *ast.AliasNode:
		target, ok := d.anchors[n.Value.GetToken().Value]
		if !ok {
			d.fail(n, "YAML reads an unquoted * as an alias; put the pattern in quotes")
		}
		return target
	case *ast.NullNode, *ast.CommentGroupNode:
		return nil
	}
	return n
}

// decode stores the value of n in target.
func (d *decoder) decode(n ast.Node, target any) {
	switch target := target.(type) {
	case *string:
		*target = d.decodeText(n)
	case *[]string:
		*target = d.decodeList(n, d.decodeText)
	case *[]float64:
		*target = d.decodeList(n, d.decodeNumber)
	case *filePath:
		*target = filePath(d.decodePath(n))
	case *filePaths:
		*target = d.decodeList(n, d.decodePath)
	case *nonNegative:
		*target = nonNegative(d.decodeNumber(n))
		if !(*target >= 0 && *target <= 1e15) {
			d.fail(n, "%v is out of range; expected a number from 0 to 1e15", *target)
		}
	case *Expression:
		parsed, err := expr.Parse(d.decodeText(n))
		if err != nil {
			d.fail(n, "%v", err)
		}
		*target = Expression{parsed, n.GetToken().Position.Line}
	case entryFunc:
		d.decodeMap(n, target)
	case record:
		d.decodeRecord(n, target)
	default:
		target.(func(ast.Node))(n)
	}
}

func (d *decoder) decodeMap(n ast.Node, decodeEntry entryFunc) {
	switch n := d.resolveNode(n).(type) {
	case nil:
	case ast.MapNode:
		for entries := n.MapRange(); d.err == nil && entries.Next(); {
			decodeEntry(d.decodeText(entries.Key()), entries.Key(), entries.Value())
		}
	default:
		d.fail(n, "expected keys with values here, as in {key: value}; a space must follow each colon")
	}
}

func (d *decoder) decodeRecord(n ast.Node, targets record) {
	d.decodeMap(n, func(name string, key, value ast.Node) {
		if target := targets[strings.ToLower(name)]; target == nil {
			d.fail(key, "unknown key %q; %s", name, words.FormatSuggestion(name, slices.Sorted(maps.Keys(targets))))
		} else if value := d.resolveNode(value); value != nil {
			d.decode(value, target)
		}
	})
}

// decodeDefinition decodes either a record that requires expressionKey, or a scalar that is the expression itself.
func (d *decoder) decodeDefinition(key, n ast.Node, expressionKey string, expression *Expression, targets record) {
	targets[expressionKey] = expression
	if scalar, ok := d.resolveNode(n).(ast.ScalarNode); ok {
		d.decode(scalar, expression)
	} else {
		d.decodeRecord(n, targets)
	}
	if expression.Expr == nil {
		d.fail(key, "%s has no expression; add %s: \"…\"", key.GetToken().Value, expressionKey)
	}
}

func (d *decoder) decodeText(n ast.Node) string {
	switch content := d.resolveNode(n).(type) {
	case *ast.LiteralNode:
		return strings.TrimSpace(content.Value.Value)
	case ast.ScalarNode:
		return content.GetToken().Value
	}
	d.fail(n, "expected text here; put it in quotes")
	return ""
}

func (d *decoder) decodePath(n ast.Node) string {
	path := d.decodeText(n)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(d.path), path)
}

func (d *decoder) decodeNumber(n ast.Node) float64 {
	text := d.decodeText(n)
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		d.fail(n, "%q is not a number; write it as in 2.5", text)
	}
	return number
}

// decodeList decodes a sequence. Any other node is treated as a sequence of one item.
func (d *decoder) decodeList[T any](n ast.Node, decodeItem func(ast.Node) T) []T {
	list, ok := d.resolveNode(n).(*ast.SequenceNode)
	if !ok {
		return []T{decodeItem(n)}
	}
	items := make([]T, len(list.Values))
	for i, value := range list.Values {
		items[i] = decodeItem(value)
	}
	return items
}
