package taskgraph

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pgregory.net/rapid"
)

var letters = []string{"a", "b", "c", "d", "e", "f"}

// The oracle removes each state in turn, and searches for a path from the start to a final state.
func TestFindBottlenecksMatchesVertexRemoval(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run := rapid.Custom(func(t *rapid.T) []int32 {
			steps := []int32{0, 1, 2, 3, 4, 5}
			for _, i := range rapid.SliceOfN(rapid.IntRange(0, 4), 0, 3).Draw(t, "swaps") {
				steps[i], steps[i+1] = steps[i+1], steps[i]
			}
			return steps[:rapid.IntRange(4, 6).Draw(t, "length")]
		})
		g, err := NewTaskGraph(letters, rapid.SliceOfN(run, 1, 4).Draw(t, "runs"), MaxStates)
		if err != nil {
			t.Fatal(err)
		}
		edges := g.ListTransitions()
		var canReachFinal func(from, removed int) bool
		canReachFinal = func(from, removed int) bool {
			return from != removed && (g.States[from-1].IsFinal || slices.ContainsFunc(edges, func(e Transition) bool { return e.From == from && canReachFinal(e.To, removed) }))
		}
		bottlenecks := g.FindBottlenecks()
		for _, state := range g.States[1:] {
			inDegree := len(slices.DeleteFunc(slices.Clone(edges), func(e Transition) bool { return e.To != state.ID }))
			outDegree := len(slices.DeleteFunc(slices.Clone(edges), func(e Transition) bool { return e.From != state.ID }))
			if expected := !canReachFinal(startID, state.ID) && (outDegree > 1 || inDegree > 1 && outDegree > 0); expected != slices.Contains(bottlenecks, state) {
				t.Fatalf("state %v is a bottleneck: expected %v, actual %v", g.ListStepNames(state.CompletedSteps), expected, !expected)
			}
		}
	})
}

func TestContractDistinguishesCycleFromClique(t *testing.T) {
	for expectedCount, runs := range map[int][][]int32{
		1: {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}},
		3: {{0, 1, 2}, {1, 2, 0}, {2, 0, 1}},
	} {
		g, _ := NewTaskGraph(letters, runs, MaxStates)
		if actual := g.BuildConjugate().Contract(); len(actual) != expectedCount || actual[0].IsClique != (expectedCount == 1) {
			t.Errorf("%v: expected %d tasks, actual %d", runs, expectedCount, len(actual))
		}
	}
}

func TestTaskGraphOfTwoOrders(t *testing.T) {
	runs := [][]int32{{0, 1, 2}, {1, 0, 0, 2}, {0, 1, 2}}
	g, err := NewTaskGraph(letters, runs, 5)
	if err != nil {
		t.Fatal(err)
	}
	expected := []Transition{{1, 2, 0, 2}, {1, 5, 1, 1}, {2, 3, 1, 2}, {3, 4, 2, 3}, {5, 3, 0, 1}}
	if diff := cmp.Diff(expected, g.ListTransitions()) + cmp.Diff([][]string{{"a", "b"}}, g.ListSubgoals()); diff != "" {
		t.Errorf("transitions and subgoals (-expected +actual):\n%s", diff)
	}
	var links [][2]int
	for _, link := range g.BuildConjugate().ListLinks() {
		links = append(links, [2]int{link.From, link.To})
	}
	if diff := cmp.Diff([][2]int{{Origin, 0}, {Origin, 1}, {0, 1}, {0, 2}, {1, 0}, {1, 2}, {2, Terminal}}, links); diff != "" {
		t.Errorf("links (-expected +actual):\n%s", diff)
	}
	tasks := g.BuildConjugate().Contract()
	if len(tasks) != 1 || tasks[0].IsClique || !tasks[0].Parts[0].IsClique || !slices.Equal(tasks[0].ListSteps(), []int{0, 1, 2}) {
		t.Errorf("expected a chain of the clique {a, b} and c, actual %+v", tasks[0])
	}
	if _, err := NewTaskGraph(letters, runs, 4); err == nil {
		t.Error("expected an error for 5 states with a limit of 4, actual nil")
	}
}
