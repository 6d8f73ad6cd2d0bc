package htn

import (
	"slices"

	"github.com/debrief-workbench/debrief/internal/numeric"
)

type stepRelation uint8

const (
	relationNone stepRelation = iota
	relationBefore
	relationAfter
	relationExclusive
	relationCount
)

// findModules returns the modular decomposition of set: the maximal groups whose steps all relate alike to each outside step.
func (c *treeBuilder) findModules(set []int, runCount int) [][]int {
	relations := makeSquareMatrix[stepRelation](len(set))
	for i, a := range set {
		for j, b := range set {
			switch {
			case c.precedes(a, b):
				relations[i][j] = relationBefore
			case c.precedes(b, a):
				relations[i][j] = relationAfter
			case i != j && c.areSignificantlyExclusive(a, b, runCount):
				relations[i][j] = relationExclusive
			}
		}
	}
	// Refinement yields the maximal modules without step 0. Those in a proper module with step 0 are then merged.
	firstModule, others := []int{0}, [][]int(nil)
	refined := refinePartition(relations, numeric.MakeIndexes(len(set))[1:])
	for _, module := range refined {
		if computeModuleSize(relations, module[0]) < len(set) {
			firstModule = append(firstModule, module...)
		} else {
			others = append(others, module)
		}
	}
	if others == nil {
		firstModule, others = firstModule[:1], refined
	}
	return mapSlice(append(others, firstModule), func(module []int) []int {
		return slices.Sorted(slices.Values(mapSlice(module, func(i int) int { return set[i] })))
	})
}

// refinePartition splits group until no step outside a subgroup distinguishes the members of that subgroup.
func refinePartition(relations [][]stepRelation, group []int) (modules [][]int) {
	for pivot, row := range relations {
		if !slices.ContainsFunc(group, func(i int) bool { return row[i] != row[group[0]] }) || slices.Contains(group, pivot) {
			continue
		}
		var split [relationCount][]int
		for _, i := range group {
			split[row[i]] = append(split[row[i]], i)
		}
		for _, subgroup := range split {
			if subgroup != nil {
				modules = append(modules, refinePartition(relations, subgroup)...)
			}
		}
		return modules
	}
	return [][]int{group}
}

// computeModuleSize returns the size of the smallest module that contains step 0 and step other.
func computeModuleSize(relations [][]stepRelation, other int) int {
	members, isMember := []int{0, other}, make([]bool, len(relations))
	isMember[0], isMember[other] = true, true
	for i := 1; i < len(members) && len(members) < len(relations); i++ {
		for pivot, relation := range relations[members[i]] {
			if !isMember[pivot] && relation != relations[0][pivot] {
				isMember[pivot] = true
				members = append(members, pivot)
			}
		}
	}
	return len(members)
}

func (c *treeBuilder) buildPartial(modules [][]int) *Node {
	c.sortByMeanPosition(modules)
	modules = c.sortTopologically(modules)
	n := c.buildParent(Partial, modules)
	c.setPartialOrder(n, modules, func(i, j int) bool { return c.precedes(modules[i][0], modules[j][0]) })
	return n
}

// sortTopologically repeatedly takes the first module that has no remaining predecessor. It overwrites modules.
// graph.StableTopologicalSort is breadth-first, and so would not preserve as much of the input order.
func (c *treeBuilder) sortTopologically(modules [][]int) (sorted [][]int) {
	for len(modules) > 0 {
		i := slices.IndexFunc(modules, func(m []int) bool {
			return !slices.ContainsFunc(modules, func(other []int) bool { return c.precedes(other[0], m[0]) })
		})
		sorted = append(sorted, modules[i])
		modules = slices.Delete(modules, i, i+1)
	}
	return sorted
}

func (c *treeBuilder) setPartialOrder(n *Node, parts [][]int, precedes func(i, j int) bool) {
	order := newPoset(len(parts))
	for j := range parts {
		for i := j - 1; i >= 0; i-- {
			if precedes(i, j) && !order.precedes(i, j) {
				order.addOrdering(i, j, nil)
				n.Order = append(n.Order, [2]int{i, j})
			}
		}
	}
	c.markResumableParts(n, parts, order.precedes)
	n.HasAtomicParts = slices.ContainsFunc(parts, c.isInterruptible) && len(c.mergeOverlapping(parts)) == len(parts) && c.hasAtomicityEvidence(parts)
}
