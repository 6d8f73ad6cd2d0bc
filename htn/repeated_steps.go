package htn

import (
	"slices"
	"strconv"
	"strings"
)

// A step that occurs at a few fixed positions of a task, such as a rinse before and after, is not a loop. Each later instance becomes
// a separate step: "rinse #2".

const maxInstanceCount = 5

// countInstances finds the steps that 90% of runs execute equally often, around another step that 90% execute exactly once.
func (c *Corpus) countInstances(runs []Run) (instanceCounts map[string]int) {
	const minRunCount = 3
	isNearlyAll := func(n int) bool { return len(runs) >= minRunCount && 10*n >= 9*len(runs) }
	histograms, counts := make([][maxInstanceCount + 1]int, len(c.Labels)), make([]int, len(c.Labels))
	for _, run := range runs {
		for _, step := range run.Steps {
			counts[step]++
		}
		for _, step := range run.Steps {
			if counts[step] <= maxInstanceCount {
				histograms[step][counts[step]]++
			}
			counts[step] = 0
		}
	}
	occursOnce := func(step int32) bool { return isNearlyAll(histograms[step][1]) }
	for step, label := range c.Labels {
		instanceCount := 2 + slices.IndexFunc(histograms[step][2:], isNearlyAll)
		if instanceCount < 2 || slices.ContainsFunc(c.Labels, func(other string) bool { return strings.HasPrefix(other, label+" #") }) {
			continue
		}
		separatedCount := countFunc(runs, func(run Run) bool {
			first, last := slices.Index(run.Steps, int32(step)), len(run.Steps)-1
			for first >= 0 && run.Steps[last] != int32(step) {
				last--
			}
			return first >= 0 && slices.ContainsFunc(run.Steps[first:last], occursOnce)
		})
		if isNearlyAll(separatedCount) {
			if instanceCounts == nil {
				instanceCounts = map[string]int{}
			}
			instanceCounts[label] = instanceCount
		}
	}
	return instanceCounts
}

// NumberInstances converts the labels of a run's steps to their names in the network.
func (net *Network) NumberInstances(steps []string) []string {
	if len(net.InstanceCounts) == 0 {
		return steps
	}
	numbered, counts := slices.Clone(steps), map[string]int{}
	for i, step := range steps {
		counts[step]++
		if ordinal := min(counts[step], net.InstanceCounts[step]); ordinal > 1 {
			numbered[i] = step + " #" + strconv.Itoa(ordinal)
		}
	}
	return numbered
}

// GetLogLabel returns the name of step without its instance number.
func (net *Network) GetLogLabel(step string) string {
	if label, _, found := strings.CutLast(step, " #"); found && net.InstanceCounts[label] > 0 {
		return label
	}
	return step
}

// listInstances returns n and, if it is a step with several instances, the later ones.
func (net *Network) listInstances(n *Node) []*Node {
	instances := []*Node{n}
	for other := range net.Root.All() {
		if n.Kind == Step && other != n && other.Kind == Step && net.GetLogLabel(other.Name) == n.Name {
			instances = append(instances, other)
		}
	}
	return instances
}

func (net *Network) FindLastInstance(n *Node) *Node {
	return slices.MaxFunc(net.listInstances(n), func(a, b *Node) int { return strings.Compare(a.Name, b.Name) })
}

func (net *Network) numberCorpusInstances(c *Corpus) *Corpus {
	if len(net.InstanceCounts) == 0 {
		return c
	}
	numbered, codes := &Corpus{Task: c.Task, Runs: slices.Clone(c.Runs)}, map[string]int32{}
	for i, run := range c.Runs {
		numbered.Runs[i].Steps = numbered.encodeLabels(net.NumberInstances(c.DecodeSteps(run)), codes)
	}
	return numbered
}
