package export

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/debrief-workbench/debrief/htn"
	"github.com/debrief-workbench/debrief/htn/taskgraph"
	"github.com/debrief-workbench/debrief/internal/words"
)

// A Diagram is a labeled directed graph that can be formatted as DOT or Mermaid.
type Diagram struct {
	vertices []vertex
	edges    []edge
}

type vertex struct {
	lines     []string
	isRounded bool
}

type edge struct {
	from, to int
	label    string
	isDashed bool
}

func (d *Diagram) addVertex(isRounded bool, lines ...string) int {
	d.vertices = append(d.vertices, vertex{lines, isRounded})
	return len(d.vertices) - 1
}

// DrawTrees draws networks. A solid edge leads to a part, and a dashed edge from a part to its successor.
func DrawTrees(networks []*htn.Network) *Diagram {
	d := &Diagram{}
	for _, net := range networks {
		d.addSubtree(net.Root)
	}
	return d
}

func (d *Diagram) addSubtree(n *htn.Node) int {
	lines := []string{n.Name}
	if n.Kind != htn.Step {
		lines = append(lines, FormatOrderingKind(n))
	} else if n.RepeatCount > 0 {
		lines = append(lines, "may repeat")
	}
	index := d.addVertex(n.Kind != htn.Step, lines...)
	var parts []int
	for i, part := range n.Parts {
		var labels []string
		if n.Kind == htn.Sequence {
			labels = append(labels, strconv.Itoa(i+1))
		}
		if part.IsOptional {
			labels = append(labels, "optional")
		}
		if part.IsOptional || n.Kind == htn.Choice {
			labels = append(labels, fmt.Sprintf("%d of %d", part.RunCount, n.RunCount))
		}
		if part.ResumesAfter != nil {
			labels = append(labels, "may come back")
		}
		parts = append(parts, d.addSubtree(part))
		d.edges = append(d.edges, edge{from: index, to: parts[i], label: strings.Join(labels, ", ")})
	}
	for _, pair := range n.Order {
		d.edges = append(d.edges, edge{parts[pair[0]], parts[pair[1]], "before", true})
	}
	return index
}

// DrawTaskGraph draws t, with square corners for its subgoals.
func DrawTaskGraph(t *taskgraph.TaskGraph) *Diagram {
	d, subgoals := &Diagram{}, t.FindBottlenecks()
	for _, state := range t.States {
		lines := t.ListStepNames(state.CompletedSteps)
		if lines == nil {
			lines = []string{"nothing done"}
		}
		d.addVertex(!slices.Contains(subgoals, state), lines...)
	}
	for _, e := range t.ListTransitions() {
		d.edges = append(d.edges, edge{from: e.From - 1, to: e.To - 1, label: fmt.Sprintf("%s (%d)", t.Names[e.Step], e.RunCount)})
	}
	return d
}

// DrawConjugate draws the conjugate of t, with each edge's prerequisites.
func DrawConjugate(t *taskgraph.TaskGraph) *Diagram {
	d := &Diagram{}
	vertexByStep := map[int]int{taskgraph.Origin: d.addVertex(true, "start"), taskgraph.Terminal: d.addVertex(true, "end")}
	for _, link := range t.BuildConjugate().ListLinks() {
		for _, step := range []int{link.From, link.To} {
			if _, found := vertexByStep[step]; !found {
				vertexByStep[step] = d.addVertex(false, t.Names[step])
			}
		}
		var sets []string
		for _, done := range link.Prerequisites {
			sets = append(sets, "{"+strings.Join(t.ListStepNames(done), ", ")+"}")
		}
		slices.Sort(sets)
		d.edges = append(d.edges, edge{from: vertexByStep[link.From], to: vertexByStep[link.To], label: words.FormatList(sets, "or")})
	}
	return d
}

func quoteLabel(escape func(string) string, lineBreak string, lines ...string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = escape(sanitizeText(line))
	}
	return `"` + strings.Join(escaped, lineBreak) + `"`
}

func (d *Diagram) FormatDOT() Document {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace
	var w writer
	w.writeLine(0, "digraph task {\n  node [shape=box];")
	for i, v := range d.vertices {
		style := ""
		if v.isRounded {
			style = ", style=rounded"
		}
		w.writeLine(1, "n%d [label=%s%s];", i, quoteLabel(escape, `\n`, v.lines...), style)
	}
	for _, e := range d.edges {
		style := ""
		if e.isDashed {
			style = ", style=dashed, constraint=false"
		}
		w.writeLine(1, "n%d -> n%d [label=%s%s];", e.from, e.to, quoteLabel(escape, "", e.label), style)
	}
	w.writeLine(0, "}")
	return Document{Text: w.String()}
}

// escapeMermaid writes as an entity each character that could be parsed as markup, Markdown, an icon or a directive.
func escapeMermaid(text string) string {
	var b strings.Builder
	runes := []rune(text)
	isAlphanumeric := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	for i, r := range runes {
		if isAlphanumeric(i) || r == ' ' || r == ',' || r == '_' && isAlphanumeric(i-1) && isAlphanumeric(i+1) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}

func (d *Diagram) FormatMermaid() Document {
	const maxEdgeCount = 500
	var w writer
	w.writeLine(0, "flowchart TD")
	for i, v := range d.vertices {
		format := "n%d[%s]"
		if v.isRounded {
			format = "n%d(%s)"
		}
		w.writeLine(1, format, i, quoteLabel(escapeMermaid, "<br>", v.lines...))
	}
	for _, e := range d.edges {
		link := "-->"
		if e.isDashed {
			link = "-.->"
		}
		if e.label != "" {
			link += "|" + quoteLabel(escapeMermaid, "", e.label) + "|"
		}
		w.writeLine(1, "n%d %s n%d", e.from, link, e.to)
	}
	if len(d.edges) > maxEdgeCount {
		w.addNote("Mermaid draws at most %d arrows unless its maxEdges is raised, and this has %d", maxEdgeCount, len(d.edges))
	}
	return Document{w.String(), w.notes}
}
