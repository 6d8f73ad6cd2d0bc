package export

import (
	"encoding/xml"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/htn"
)

type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Comment    string     `xml:",comment"`
	Children   []element  `xml:",any"`
}

// newElement returns an element. attributes alternate between names and values.
func newElement(name string, children []element, attributes ...string) element {
	e := element{XMLName: xml.Name{Local: name}, Children: children}
	for pair := range slices.Chunk(attributes, 2) {
		e.Attributes = append(e.Attributes, xml.Attr{Name: xml.Name{Local: pair[0]}, Value: sanitizeText(pair[1])})
	}
	return e
}

type behaviorTreeWriter struct {
	writer
	net       *htn.Network
	ids       map[*htn.Node]string
	actionIDs map[string]string // by log label, so that all instances of a step are one action
	models    []element
}

// FormatBehaviorTree formats net for BehaviorTree.CPP 4, with a model of each action. A behavior tree is one execution strategy, so
// where net allows several, it uses the most frequent in the demonstrations.
func FormatBehaviorTree(net *htn.Network) Document {
	b := &behaviorTreeWriter{net: net, actionIDs: map[string]string{}, ids: newIdentifierSet("root").allocateForNodes(net.Root)}
	tree := newElement("BehaviorTree", []element{b.buildElement(net.Root)}, "ID", "MainTree")
	root := newElement("root", []element{tree, newElement("TreeNodesModel", b.models)}, "BTCPP_format", "4", "main_tree_to_execute", "MainTree")
	for _, note := range b.notes {
		root.Comment += " Note: " + strings.ReplaceAll(note, "-", "\u2010") + ".\n  " // two hyphens would end the comment
	}
	text, err := xml.MarshalIndent(root, "", "  ")
	if err != nil {
		panic(err) // only a comment with two hyphens can fail
	}
	return Document{xml.Header + string(text) + "\n", b.notes}
}

func (b *behaviorTreeWriter) buildElement(n *htn.Node) (e element) {
	var parts []element
	for _, part := range n.Parts {
		parts = append(parts, b.buildElement(part))
	}
	b.noteResumption(n)
	switch name := b.ids[n]; {
	case n.Kind == htn.Step:
		label := b.net.GetLogLabel(n.Name)
		if b.actionIDs[label] == "" {
			b.actionIDs[label] = name
			b.models = append(b.models, newElement("Action", nil, "ID", name))
		}
		e = newElement("Action", nil, "ID", b.actionIDs[label])
		if b.actionIDs[label] != n.Name {
			e = newElement("Action", nil, "ID", b.actionIDs[label], "name", n.Name)
		}
		if n.RepeatCount > 0 {
			e = b.buildRepeat(e, n, n.RunCount+n.RepeatCount)
		}
	case n.Kind == htn.Loop:
		e = b.buildRepeat(parts[0], n, n.Parts[0].RunCount)
	case n.Kind == htn.Choice:
		e = newElement("Fallback", parts, "name", name)
	case n.Kind == htn.Interleaved:
		e = buildParallel(parts, "name", name)
	case n.Kind == htn.Partial && !n.HasAtomicParts:
		b.addNote("%q is partly ordered; here it is in stages, which rules out some of its orders", n.Name)
		e = newElement("Sequence", buildStages(n, parts), "name", name)
	default:
		if n.Kind != htn.Sequence {
			b.addNote("the parts of %q have no one order; here they have their usual one", n.Name)
		}
		e = newElement("Sequence", parts, "name", name)
	}
	if n.IsOptional {
		b.addNote("%q is optional; here it is always tried, and may fail", n.Name)
		return newElement("ForceSuccess", []element{e})
	}
	return e
}

func (b *behaviorTreeWriter) buildRepeat(e element, n *htn.Node, executionCount int) element {
	cycles := strconv.Itoa(int(math.Round(float64(executionCount) / float64(n.RunCount))))
	b.addNote("%q may be done any number of times; here num_cycles is the mean, %s", n.Name, cycles)
	return newElement("Repeat", []element{e}, "num_cycles", cycles)
}

func buildParallel(parts []element, attributes ...string) element {
	if len(parts) == 1 {
		return parts[0]
	}
	return newElement("Parallel", parts, append(attributes, "success_count", strconv.Itoa(len(parts)), "failure_count", "1")...)
}

// buildStages assigns each part to the earliest stage that n.Order allows. No stage is empty.
func buildStages(n *htn.Node, parts []element) (sequence []element) {
	depths := make([]int, len(parts))
	var layers [][]element
	for i, part := range parts {
		for _, pair := range n.Order {
			if pair[1] == i {
				depths[i] = max(depths[i], depths[pair[0]]+1)
			}
		}
		if depths[i] == len(layers) {
			layers = append(layers, nil)
		}
		layers[depths[i]] = append(layers[depths[i]], part)
	}
	for _, layer := range layers {
		sequence = append(sequence, buildParallel(layer))
	}
	return sequence
}
