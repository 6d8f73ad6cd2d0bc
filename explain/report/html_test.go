package report

import (
	"errors"
	"fmt"
	"html/template"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/template/parse"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/answer"
)

// A templateChecker type-checks every branch of a template. Executing it would check only the branches that the data selects.
type templateChecker struct {
	templates *template.Template
	visited   map[string]reflect.Type // the type of dot, by template name
	errs      []error
}

// checkTemplate returns an error for each field that source names and that does not exist when dot is a page.
func checkTemplate(source string) error {
	c := &templateChecker{templates: template.Must(template.New("page").Funcs(templateFuncs).Parse(source)), visited: map[string]reflect.Type{}}
	c.checkNode(&parse.TemplateNode{Name: "page"}, reflect.TypeFor[page]())
	for _, t := range c.templates.Templates() {
		if c.visited[t.Name()] == nil {
			c.errs = append(c.errs, fmt.Errorf("template %q is never called", t.Name()))
		}
	}
	return errors.Join(c.errs...)
}

// checkNode returns the type of node's value, or nil if it has none or the type is unknown.
func (c *templateChecker) checkNode(node parse.Node, dot reflect.Type) (result reflect.Type) {
	if dot == nil || reflect.ValueOf(node).IsNil() {
		return nil
	}
	switch node := node.(type) {
	case *parse.DotNode:
		return dot
	case *parse.FieldNode:
		for _, name := range node.Ident {
			if dot.Kind() == reflect.Pointer {
				dot = dot.Elem()
			}
			field, ok := reflect.StructField{}, false
			if dot.Kind() == reflect.Struct {
				field, ok = dot.FieldByName(name)
			}
			if !ok || !field.IsExported() {
				c.errs = append(c.errs, fmt.Errorf("%s has no exported field %s", dot, name))
				return nil
			}
			dot = field.Type
		}
		return dot
	case *parse.IdentifierNode:
		if function, ok := templateFuncs[node.Ident]; ok {
			return reflect.TypeOf(function).Out(0)
		}
	case *parse.VariableNode, *parse.ChainNode:
		if strings.Contains(node.String(), ".") {
			c.errs = append(c.errs, fmt.Errorf("cannot check %s; access the field through dot", node))
		}
	case *parse.PipeNode:
		for _, command := range node.Cmds {
			result = c.checkNode(command.Args[0], dot)
			for _, argument := range command.Args[1:] {
				c.checkNode(argument, dot)
			}
		}
		return result
	case *parse.ListNode:
		for _, child := range node.Nodes {
			c.checkNode(child, dot)
		}
	case *parse.ActionNode:
		c.checkNode(node.Pipe, dot)
	case *parse.IfNode:
		c.checkNode(node.Pipe, dot)
		c.checkNode(node.List, dot)
		c.checkNode(node.ElseList, dot)
	case *parse.WithNode:
		c.checkNode(node.List, c.checkNode(node.Pipe, dot))
		c.checkNode(node.ElseList, dot)
	case *parse.RangeNode:
		if slice := c.checkNode(node.Pipe, dot); slice != nil {
			c.checkNode(node.List, slice.Elem())
		}
		c.checkNode(node.ElseList, dot)
	case *parse.TemplateNode:
		if node.Pipe != nil {
			dot = c.checkNode(node.Pipe, dot)
		}
		if c.visited[node.Name] != dot {
			c.visited[node.Name] = dot
			c.checkNode(c.templates.Lookup(node.Name).Tree.Root, dot)
		}
	}
	return nil
}

func TestTemplateFieldsExist(t *testing.T) {
	if err := checkTemplate(templateSource); err != nil {
		t.Error(err)
	}
}

func TestCheckTemplateDetectsEachMisspelledField(t *testing.T) {
	references := regexp.MustCompile(`\.[A-Z]\w*`).FindAllStringIndex(templateSource, -1)
	if len(references) == 0 {
		t.Fatal("expected field references in the template, actual none")
	}
	for _, offsets := range references {
		start, end := offsets[0], offsets[1]
		if checkTemplate(templateSource[:end]+"Typo"+templateSource[end:]) == nil {
			t.Errorf("%sTypo at offset %d: expected an error, actual nil", templateSource[start:end], start)
		}
	}
}

// The template selects a group's markup by comparing its Kind with string literals, which the compiler cannot check.
func TestWriteHTMLEveryBlockRole(t *testing.T) {
	for expected, block := range map[string]answer.Block{
		"<p>text</p>":                 {Role: answer.RoleSentence, Text: "text"},
		"<hr>":                        {Role: answer.RoleSentence},
		"<ul><li>text</li></ul>":      {Role: answer.RoleListItem, Text: "text"},
		"<ol><li>text</li></ol>":      {Role: answer.RoleOrderedItem, Text: "text"},
		"<pre>text\n</pre>":           {Role: answer.RoleTreeLine, Text: "text"},
		`<p class="aside">note</p>`:   {Role: answer.RoleNote, Text: "note"},
		`<p class="aside">counts</p>`: {Role: answer.RoleEvidence, Text: "counts"},
		`"check"><code>text</code>`:   {Role: answer.RoleCheck, Text: "text"},
		`"width:140px"></i>7</span>`:  {Role: answer.RoleTable, Rows: [][]string{{"name", "count"}, {"a", "7"}}},
	} {
		r := Conversation("title", []Exchange{{Question: "why?", Answer: &answer.Answer{Blocks: answer.Blocks{block}}}})
		if _, actual, _ := strings.Cut(renderReport(t, r, HTML), "<main>"); !strings.Contains(actual, expected) {
			t.Errorf("expected %q, actual %q", expected, actual)
		}
	}
}

func TestWriteHTMLEverySection(t *testing.T) {
	logs := explain.Options{Logs: []string{simulateWorld(t, "chair", 8, 1)}, Failed: []string{"2"}}
	r := buildReport(t, logs, Options{Since: []string{simulateWorld(t, "chair", 8, 2)}, Questions: []string{"What comes next?"}})
	var actual []string
	elements, _ := parseHTML(t, renderReport(t, r, HTML))
	for _, e := range elements {
		if e.Name.Local == "section" {
			actual = append(actual, e.Attr[0].Value)
		}
	}
	if expected := strings.Fields("summary changes policy runs task history questions logs"); !slices.Equal(expected, actual) {
		t.Errorf("sections: expected %q, actual %q", expected, actual)
	}
}
