package htn_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/debrief-workbench/debrief/htn"
)

func findStep(net *htn.Network, name string) *htn.Node {
	for n := range net.Root.All() {
		if n.Kind == htn.Step && n.Name == name {
			return n
		}
	}
	return nil
}

func countPrecedences(runs [][]string, before, after string) (count int) {
	for _, run := range runs {
		if i := slices.Index(run, before); i >= 0 && slices.Index(run, after) > i {
			count++
		}
	}
	return count
}

func TestRelateMatchesPairCounts(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 1))
		names := makeStepNames(7)
		task := generateTask(random, names)
		var runs [][]string
		for range 400 {
			runs = append(runs, task.sampleRun(random))
		}
		net, err := htn.Learn(t.Context(), buildCorpus(runs), htn.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for i, a := range names {
			for _, b := range names[:i] {
				forward, backward := countPrecedences(runs, a, b), countPrecedences(runs, b, a)
				relation := net.Relate(findStep(net, a), findStep(net, b))
				assertEqual(t, "support", htn.Proportion{Count: forward, Total: forward + backward}, relation.Support)
				assertEqual(t, "is ordered", forward > 0 && backward == 0, relation.IsOrdered)
				assertEqual(t, "is reversed", backward > 0 && forward == 0, relation.IsReversed)
				assertEqual(t, "are alternatives", forward+backward == 0, relation.CommonAncestor.Kind == htn.Choice)
			}
		}
	}
}

func TestFindNeighborsAndSuccessors(t *testing.T) {
	net := learnNetwork(t, parseRuns(chairRuns))
	assertEqual(t, "neighbors of gl", htn.NeighborSteps{UnorderedSteps: []string{"gr", "pr"}, CanStartRun: true, StartFrequency: htn.Proportion{Count: 1, Total: 2}}, net.FindNeighbors(findStep(net, "gl")))
	always, half := htn.Proportion{Count: 2, Total: 2}, htn.Proportion{Count: 1, Total: 2}
	assertEqual(t, "predecessors of gf", []htn.Ordering{{Before: "pl", After: "gf", Support: always}, {Before: "pr", After: "gf", Support: always}}, net.FindNeighbors(findStep(net, "gf")).Predecessors)
	assertEqual(t, "support between the stages", always, net.CountPartSupport(net.Root.Parts[0], net.Root.Parts[1]))
	successors, _ := net.ListSuccessors(findStep(net, "pl"))
	assertEqual(t, "successors of pl", []htn.NextStep{{Step: "gf", Probability: 0.5, Frequency: half}, {Step: "gr", Probability: 0.5, Frequency: half}}, successors)
	_, endFrequency := net.ListSuccessors(findStep(net, "pf"))
	assertEqual(t, "runs that end with pf", always, endFrequency)
}

func TestNumberInstancesOfRepeatedStep(t *testing.T) {
	net := learnNetwork(t, slices.Repeat(parseRuns("rinse wash rinse dry"), 3))
	assertEqual(t, "names", []string{"rinse", "wash", "rinse #2", "rinse #2"}, net.NumberInstances([]string{"rinse", "wash", "rinse", "rinse"}))
	assertEqual(t, "last instance", "rinse #2", net.FindLastInstance(findStep(net, "rinse")).Name)
	assertEqual(t, "log labels", []string{"rinse", "dry #2"}, []string{net.GetLogLabel("rinse #2"), net.GetLogLabel("dry #2")})
}

func TestFindSubtaskByCommonWords(t *testing.T) {
	net := learnNetwork(t, parseRuns("get_left_leg fit_left_leg get_seat fit_seat, get_seat fit_seat get_left_leg fit_left_leg"))
	subtask := net.FindSubtask("Left-Leg")
	if subtask == nil {
		t.Fatalf("expected a subtask named left leg, actual %q and %q", net.Root.Parts[0].Name, net.Root.Parts[1].Name)
	}
	assertEqual(t, "steps", []string{"get_left_leg", "fit_left_leg"}, subtask.ListSteps())
	subtask.Rename("leg")
	assertEqual(t, "is found by old and new name", []bool{false, true}, []bool{net.FindSubtask("left leg") != nil, net.FindSubtask("leg") == subtask})
}
