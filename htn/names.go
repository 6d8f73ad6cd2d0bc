package htn

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/internal/words"
)

var stopWords = strings.Fields("a an and at by for from in into it of off on onto out over the to until up with")

// assignNames gives each subtask a unique name, built from the words of its steps, in postorder.
func (net *Network) assignNames() {
	wordsByStep, wordCounts := map[string][]string{}, map[string]int{}
	isTaken := map[string]bool{}
	for _, stats := range net.Steps {
		isTaken[words.Normalize(stats.Name)] = true
		for _, word := range words.SplitLower(stats.Name) {
			if !slices.Contains(stopWords, word) && !slices.Contains(wordsByStep[stats.Name], word) {
				wordsByStep[stats.Name] = append(wordsByStep[stats.Name], word)
				wordCounts[word]++
			}
		}
	}
	rootName := cmp.Or(net.Task, "task")
	isTaken[words.Normalize(rootName)] = true
	var visit func(n *Node)
	visit = func(n *Node) {
		for _, part := range n.Parts {
			if n.Kind == Loop && part.Kind != Step {
				// A loop and its body are displayed as one subtask.
				for _, inner := range part.Parts {
					visit(inner)
				}
			} else {
				visit(part)
			}
		}
		if n.Kind == Step {
			return
		}
		n.Name = rootName
		if n != net.Root {
			base := findCommonWords(n.ListSteps(), wordsByStep, wordCounts)
			if base == "" || isTaken[words.Normalize(base)] {
				base = buildNameFromParts(n, wordsByStep)
			}
			n.Name = base
			for i := 2; isTaken[words.Normalize(n.Name)]; i++ {
				n.Name = base + " " + strconv.Itoa(i)
			}
			isTaken[words.Normalize(n.Name)] = true
		}
		n.nameLoopBodies()
	}
	visit(net.Root)
}

func (n *Node) nameLoopBodies() {
	for ; n.Kind == Loop && n.Parts[0].Kind != Step; n = n.Parts[0] {
		n.Parts[0].Name = "round of " + n.Name
	}
}

// findCommonWords returns the words that occur in most of steps and in few others, unless that is only the leading verb.
func findCommonWords(steps []string, wordsByStep map[string][]string, wordCounts map[string]int) string {
	for _, minStepCount := range []int{len(steps), max(2, (2*len(steps)+2)/3)} {
		common := slices.DeleteFunc(slices.Clone(wordsByStep[steps[0]]), func(word string) bool {
			stepCount := countFunc(steps, func(step string) bool { return slices.Contains(wordsByStep[step], word) })
			return stepCount < minStepCount || wordCounts[word] > 2*stepCount || wordCounts[word] == len(wordsByStep)
		})
		if len(common) > 1 || len(common) == 1 && common[0] != wordsByStep[steps[0]][0] {
			return abbreviateName(common)
		}
	}
	return ""
}

func abbreviateName(nameWords []string) string {
	const maxWordCount = 3
	return cmp.Or(strings.Join(nameWords[:min(maxWordCount, len(nameWords))], " "), "step")
}

// buildNameFromParts names n after its parts, or after their parts where they have no short name.
func buildNameFromParts(n *Node, wordsByStep map[string][]string) string {
	const maxItemCount = 3
	var items []string
	var collectItems func(n *Node)
	collectItems = func(n *Node) {
		for _, part := range n.Parts {
			if part.Kind == Step {
				items = append(items, abbreviateName(wordsByStep[part.Name]))
			} else if nameWords := strings.Fields(part.Name); len(nameWords) > 0 && len(nameWords) < maxItemCount {
				items = append(items, part.Name)
			} else {
				collectItems(part)
			}
		}
	}
	collectItems(n)
	if n.Kind == Loop && n.Parts[0].Kind != Step {
		n = n.Parts[0]
	}
	switch {
	case n.Kind == Sequence && len(items) == 2:
		return items[0] + ", then " + items[1]
	case n.Kind == Sequence:
		return "from " + items[0] + " to " + items[len(items)-1]
	case len(items) > maxItemCount:
		items = append(items[:maxItemCount-1], "more")
	}
	if n.Kind == Choice {
		return words.FormatList(items, "or")
	}
	return words.FormatList(items, "and")
}

// FindSubtask returns the subtask with name, ignoring case and separators, or nil.
func (net *Network) FindSubtask(name string) *Node {
	for n := range net.Root.All() {
		if n.Kind != Step && words.Normalize(n.Name) == words.Normalize(name) {
			return n
		}
	}
	return nil
}

// Rename sets the name of a subtask, and of its body if it is a loop.
func (n *Node) Rename(name string) {
	n.Name = name
	n.nameLoopBodies()
}
