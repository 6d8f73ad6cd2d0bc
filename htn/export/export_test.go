package export

import (
	"encoding/xml"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/dnf"
	"github.com/debrief-workbench/debrief/htn"
)

var edgeCaseNames = []string{`say "hi"`, `back\slash\`, "<b>&amp;</b>", "a--b -->", "and", "root", "9 lives", "Über", "über", "抓", "x\ny\x1b[31m", "); (:action", "end", "%%{init}%%", "\xff"}

func drawNetwork(t *rapid.T) *htn.Network {
	runs := map[string][]string{}
	names := rapid.SliceOfNDistinct(rapid.SampledFrom(edgeCaseNames), 1, 6, rapid.ID).Draw(t, "names")
	for i, run := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(names), 1, 7), 1, 4).Draw(t, "runs") {
		runs[string(rune('a'+i))] = run
	}
	net, err := htn.Learn(t.Context(), htn.NewCorpus(runs), htn.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return net
}

func TestBehaviorTreeWellFormed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		net := drawNetwork(t)
		var root element
		if err := xml.Unmarshal([]byte(FormatBehaviorTree(net).Text), &root); err != nil {
			t.Fatal(err)
		}
		var used, declared []string
		var visit func(e element, ids *[]string)
		visit = func(e element, ids *[]string) {
			switch name, n := e.XMLName.Local, len(e.Children); {
			case name == "Action" && n == 0:
				*ids = append(*ids, e.Attributes[0].Value)
			case n == 0, n != 1 && slices.Contains([]string{"BehaviorTree", "Repeat", "ForceSuccess"}, name):
				t.Fatalf("%s: unexpected child count %d", name, n)
			}
			for _, child := range e.Children {
				visit(child, ids)
			}
		}
		visit(root.Children[0], &used)
		visit(root.Children[1], &declared)
		slices.Sort(used)
		slices.Sort(declared)
		if !slices.Equal(used, declared) || len(slices.Compact(used)) != len(net.Steps) {
			t.Fatalf("declared actions: expected %q, actual %q", used, declared)
		}
	})
}

func TestHDDLDeclaresCalledTasksOnce(t *testing.T) {
	comments, legal := regexp.MustCompile(`;.*`), regexp.MustCompile(`^[a-z0-9_:<()\s-]*$`)
	declarations, calls := regexp.MustCompile(`\(:(?:task|action|method) ([a-z]\w*)`), regexp.MustCompile(`(?:\(t-\d+|:task) \((\w+)\)`)
	rapid.Check(t, func(t *rapid.T) {
		net := drawNetwork(t)
		text := comments.ReplaceAllString(FormatHDDLDomain(net).Text+FormatHDDLProblem(net).Text, "")
		if !legal.MatchString(text) || strings.Count(text, "(") != strings.Count(text, ")") || strings.Count(text, "(:action") != len(net.Steps) {
			t.Fatal(text)
		}
		declared := map[string]int{}
		for _, match := range declarations.FindAllStringSubmatch(text, -1) {
			declared[match[1]]++
		}
		for _, match := range calls.FindAllStringSubmatch(text, -1) {
			if declared[match[1]] != 1 {
				t.Fatalf("%s: expected 1 declaration, actual %d in %s", match[1], declared[match[1]], text)
			}
		}
	})
}

func buildEdgeCaseDiagram(t *testing.T) *Diagram {
	net, err := htn.Learn(t.Context(), htn.NewCorpus(map[string][]string{"1": edgeCaseNames}), htn.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return DrawTrees([]*htn.Network{net})
}

func TestMermaidEscapesMarkup(t *testing.T) {
	const label = `"([\pL\pN ,_]|#\d+;|<br>)*"`
	line := regexp.MustCompile(`^(flowchart TD|  n\d+[(\[]` + label + `[)\]]|  n\d+ -\.?->(\|` + label + `\|)? n\d+)\n$`)
	for text := range strings.Lines(buildEdgeCaseDiagram(t).FormatMermaid().Text) {
		if !line.MatchString(text) {
			t.Errorf("expected a line without markup, actual %q", text)
		}
	}
}

func TestGraphvizRendersNamesVerbatim(t *testing.T) {
	if _, err := exec.LookPath("dot"); err != nil {
		t.Skip("Graphviz is not installed")
	}
	dot := exec.Command("dot", "-Tsvg")
	dot.Stdin = strings.NewReader(buildEdgeCaseDiagram(t).FormatDOT().Text)
	svg, err := dot.Output()
	var drawn struct {
		Texts []string `xml:"g>g>text"`
	}
	if err != nil || xml.Unmarshal(svg, &drawn) != nil {
		t.Fatal(err, string(svg))
	}
	for _, name := range edgeCaseNames {
		if !slices.Contains(drawn.Texts, sanitizeText(name)) {
			t.Errorf("expected the label %q, actual labels %q", name, drawn.Texts)
		}
	}
}

func assertContains(t *testing.T, actual string, fragments ...string) {
	t.Helper()
	for _, expected := range fragments {
		if !strings.Contains(strings.Join(strings.Fields(actual), " "), expected) {
			t.Errorf("expected %q in:\n%s", expected, actual)
		}
	}
}

func buildCorpus(runs ...string) *htn.Corpus {
	runsByID := map[string][]string{}
	for i, run := range runs {
		runsByID[strconv.Itoa(i)] = strings.Fields(run)
	}
	return htn.NewCorpus(runsByID)
}

func learnNetwork(t *testing.T, runs ...string) *htn.Network {
	net, err := htn.Learn(t.Context(), buildCorpus(runs...), htn.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return net
}

func TestDrawTaskGraphAndConjugate(t *testing.T) {
	g, err := buildCorpus("a b c", "b a c").BuildTaskGraph()
	if err != nil {
		t.Fatal(err)
	}
	assertContains(t, DrawTaskGraph(g).FormatDOT().Text, `n0 [label="nothing done", style=rounded];`, `n2 [label="a\nb"];`, `n2 -> n3 [label="c (2)"];`)
	assertContains(t, DrawConjugate(g).FormatDOT().Text, `n0 -> n2 [label="{}"];`, `n2 -> n4 [label="{a, b}"];`, `n4 -> n1 [label="{a, b, c}"];`)
}

func TestExportPartialOrder(t *testing.T) {
	net := learnNetwork(t, slices.Repeat([]string{"a b c d", "b a d c", "b d a c", "a b d c", "b a c d"}, 5)...)
	diagram := DrawTrees([]*htn.Network{net})
	for format, actual := range map[string]int{
		"DOT":     strings.Count(diagram.FormatDOT().Text, "style=dashed"),
		"Mermaid": strings.Count(diagram.FormatMermaid().Text, "-.->"),
		"HDDL":    strings.Count(FormatHDDLDomain(net).Text, "(< t-"),
	} {
		if actual != 3 {
			t.Errorf("%s: expected 3 orderings (a < c, b < c, b < d), actual %d", format, actual)
		}
	}
	assertContains(t, FormatBehaviorTree(net).Text, `<Action ID="b"></Action> <Action ID="a"></Action> </Parallel> <Parallel`, "is partly ordered")
}

func TestHDDLPermutesBlocks(t *testing.T) {
	assertContains(t, FormatHDDLDomain(learnNetwork(t, "a b c d", "c d a b")).Text,
		"(and (t-1 (step_then_b)) (t-2 (c_then_d)))", "(and (t-1 (c_then_d)) (t-2 (step_then_b)))")
}

func TestHDDLPreconditionsAndEffects(t *testing.T) {
	net := learnNetwork(t, "grasp insert")
	holding := concepts.Literal{Term: &concepts.Term{Form: concepts.Flag, Source: "holding", Names: []string{"holding"}}, Op: dnf.Equal}
	grasp, insert := net.Root.Parts[0], net.Root.Parts[1]
	net.InitialFacts = []htn.Fact{{Literal: holding.Negate()}}
	grasp.Preconditions, grasp.Effects = []htn.Fact{{Literal: holding.Negate()}}, []htn.Fact{{Literal: holding}}
	insert.Preconditions = []htn.Fact{{Literal: holding, IsProvided: true}}
	assertContains(t, FormatHDDLDomain(net).Text, "(:predicates (not_holding) (holding))", `"grasp" needs !holding`,
		"(:action grasp :parameters () :precondition () :effect (and (holding) (not (not_holding))))",
		"(:action insert :parameters () :precondition (and (holding)) :effect ())")
	assertContains(t, FormatHDDLProblem(net).Text, "(:init (not_holding))")
}
