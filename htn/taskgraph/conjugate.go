package taskgraph

import (
	"cmp"
	"slices"

	"github.com/bits-and-blooms/bitset"
	"github.com/dominikbraun/graph"
)

// Origin and Terminal are the source and sink vertices of the conjugate graph.
const (
	Origin   = -1
	Terminal = -2
)

// A Task is a step, or a contraction of Parts: an ordered chain or an unordered clique.
type Task struct {
	Step     int
	Parts    []*Task
	IsClique bool
	id       int
}

func (t *Task) ListSteps() (steps []int) {
	if t.Parts == nil {
		return []int{t.Step}
	}
	for _, part := range t.Parts {
		steps = append(steps, part.ListSteps()...)
	}
	return steps
}

// Prerequisites are sets of steps, one of which must be done before an edge is taken. No set contains another.
type Prerequisites []*bitset.BitSet

func (p Prerequisites) addSet(done *bitset.BitSet) Prerequisites {
	if slices.ContainsFunc(p, done.IsSuperSet) {
		return p
	}
	return append(slices.DeleteFunc(slices.Clone(p), func(other *bitset.BitSet) bool { return other.IsSuperSet(done) }), done)
}

// A Conjugate has a vertex for each step, and an edge where one can follow another.
type Conjugate struct {
	graph     graph.Graph[int, *Task]
	stepCount int
	lastID    int
}

// A Link is an edge of the conjugate graph, between steps, Origin and Terminal.
type Link struct {
	From, To int
	Prerequisites
}

// BuildConjugate exchanges the edges and vertices of t. The states become the prerequisites of the new edges.
func (t *TaskGraph) BuildConjugate() *Conjugate {
	c := &Conjugate{graph: graph.New(func(t *Task) int { return t.id }, graph.Directed()), stepCount: len(t.Names), lastID: len(t.Names)}
	for _, id := range []int{Origin, Terminal} {
		panicOnError(c.graph.AddVertex(&Task{id: id}))
	}
	transitions, outgoing := t.ListTransitions(), map[int][]int{}
	for _, e := range transitions {
		if _, err := c.graph.Vertex(e.Step + 1); err != nil {
			panicOnError(c.graph.AddVertex(&Task{Step: e.Step, id: e.Step + 1}))
		}
		outgoing[e.From] = append(outgoing[e.From], e.Step+1)
	}
	for _, e := range transitions {
		if e.From == startID {
			c.addLink(Origin, e.Step+1, t.States[0].CompletedSteps)
		}
		reached := t.States[e.To-1]
		if reached.IsFinal {
			c.addLink(e.Step+1, Terminal, reached.CompletedSteps)
		}
		for _, next := range outgoing[e.To] {
			c.addLink(e.Step+1, next, reached.CompletedSteps)
		}
	}
	return c
}

func (c *Conjugate) addLink(from, to int, done *bitset.BitSet) {
	if e, err := c.graph.Edge(from, to); err == nil {
		panicOnError(c.graph.UpdateEdge(from, to, graph.EdgeData(e.Properties.Data.(Prerequisites).addSet(done))))
	} else {
		panicOnError(c.graph.AddEdge(from, to, graph.EdgeData(Prerequisites{done})))
	}
}

// ListLinks lists the edges. Call it before Contract.
func (c *Conjugate) ListLinks() (links []Link) {
	convertToStep := func(id int) int { return id - min(1, max(0, id)) }
	for _, e := range mustGet(c.graph.Edges()) {
		links = append(links, Link{convertToStep(e.Source), convertToStep(e.Target), e.Properties.Data.(Prerequisites)})
	}
	slices.SortFunc(links, func(a, b Link) int { return cmp.Or(a.From-b.From, a.To-b.To) })
	return links
}

type adjacencyMap = map[int]map[int]graph.Edge[int]

// Contract contracts cliques and then chains in place, and returns the remaining tasks: one, if the graph is reducible.
func (c *Conjugate) Contract() (remaining []*Task) {
	for isReduced := true; isReduced; {
		hasCliques := c.contractAll(c.findCliques, true)
		isReduced = c.contractAll(findChains, false) || hasCliques
	}
	for _, id := range listTaskIDs(mustGet(c.graph.AdjacencyMap())) {
		remaining = append(remaining, mustGet(c.graph.Vertex(id)))
	}
	return remaining
}

// listTaskIDs lists the vertices other than Origin and Terminal.
func listTaskIDs(out adjacencyMap) []int {
	return slices.DeleteFunc(sortKeys(out), func(id int) bool { return id < 0 })
}

func (c *Conjugate) contractAll(find func(out, in adjacencyMap) [][]int, isClique bool) bool {
	groups := find(mustGet(c.graph.AdjacencyMap()), mustGet(c.graph.PredecessorMap()))
	for _, members := range groups {
		c.lastID++
		contracted := &Task{IsClique: isClique, id: c.lastID}
		panicOnError(c.graph.AddVertex(contracted))
		for _, e := range mustGet(c.graph.Edges()) {
			isFromMember, isToMember := slices.Contains(members, e.Source), slices.Contains(members, e.Target)
			if !isFromMember && !isToMember {
				continue
			}
			panicOnError(c.graph.RemoveEdge(e.Source, e.Target))
			for _, done := range e.Properties.Data.(Prerequisites) {
				if !isToMember {
					c.addLink(contracted.id, e.Target, done)
				} else if !isFromMember {
					c.addLink(e.Source, contracted.id, done)
				}
			}
		}
		for _, id := range members {
			contracted.Parts = append(contracted.Parts, mustGet(c.graph.Vertex(id)))
			panicOnError(c.graph.RemoveVertex(id))
		}
	}
	return groups != nil
}

// findChains returns the maximal paths that are entered only at their first vertex and left only at their last.
func findChains(out, in adjacencyMap) (chains [][]int) {
	next, hasPredecessor := map[int]int{}, map[int]bool{}
	for _, id := range listTaskIDs(out) {
		if to := sortKeys(out[id]); len(to) == 1 && to[0] > 0 && len(in[to[0]]) == 1 {
			next[id], hasPredecessor[to[0]] = to[0], true
		}
	}
	for _, id := range sortKeys(next) {
		if hasPredecessor[id] {
			continue
		}
		var chain []int
		for ; id != 0; id = next[id] {
			chain = append(chain, id)
		}
		chains = append(chains, chain)
	}
	return chains
}

// findCliques returns the maximal fully connected groups that have the same external edges and no internal order.
func (c *Conjugate) findCliques(out, in adjacencyMap) (cliques [][]int) {
	// Such vertices have equal closed neighborhoods.
	collectNeighbors := func(side adjacencyMap, id int) []int {
		return slices.Sorted(slices.Values(append(sortKeys(side[id]), id)))
	}
	for unvisited := listTaskIDs(out); len(unvisited) > 0; {
		first := unvisited[0]
		var members []int
		unvisited = slices.DeleteFunc(unvisited, func(id int) bool {
			_, isLinked := out[first][id]
			isTwin := id == first || isLinked && slices.Equal(collectNeighbors(out, id), collectNeighbors(out, first)) &&
				slices.Equal(collectNeighbors(in, id), collectNeighbors(in, first))
			if isTwin {
				members = append(members, id)
			}
			return isTwin
		})
		if len(members) > 1 && c.isUnordered(members, out) {
			cliques = append(cliques, members)
		}
	}
	return cliques
}

// isUnordered reports whether each edge between members can be taken with no member done except its source.
func (c *Conjugate) isUnordered(members []int, out adjacencyMap) bool {
	for _, from := range members {
		others := bitset.New(uint(c.stepCount))
		for _, id := range members {
			for _, step := range mustGet(c.graph.Vertex(id)).ListSteps() {
				others.SetTo(uint(step), id != from)
			}
		}
		for _, to := range members {
			if to != from && !slices.ContainsFunc(out[from][to].Properties.Data.(Prerequisites), func(done *bitset.BitSet) bool {
				return done.IntersectionCardinality(others) == 0
			}) {
				return false
			}
		}
	}
	return true
}
