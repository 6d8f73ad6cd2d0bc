package htn_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/debrief-workbench/debrief/htn"
)

func TestLearnTreeShapes(t *testing.T) {
	for _, c := range []struct{ runs, expected, accepted, rejected string }{
		{"a", "a", "a", "a a, b, "},
		{"a b c d, c d a b", "any-order(sequence(a b) sequence(c d))", "c d a b", "a c b d, a b"},
		{"a b c d, c d a b, a c b d", "interleaved(sequence(a b) sequence(c d))", "c a d b", "b a c d"},
		{"a b d, a c d", "sequence(a choice(b c) d)", "a c d", "a d, a b c d"},
		{"a b c d, a d", "sequence(a sequence(b c)? d)", "a d", "a b d, a c d"},
		{"a b b c, a b c", "sequence(a b+ c)", "a b b b c", "a b c b"},
		{"a b c d, a b c b c d", "sequence(a loop(sequence(b c)) d)", "a b c b c b c d", "a b c b d, a b b c d, a b c d b c, a d"},
		{"p l p r, p r p r p l, p l", "loop(sequence(p choice(l r)))", "p r", "p l r, p l p"},
		{"a t z, a t f t z, a t f t f t z", "sequence(a loop(sequence(t f?)) z)", "a t f t f t f t z", "a t f z, a f t z"},
		{"a r c m r z, a r c m r z, a r c m r z", "sequence(a r c m r #2 z)", "a r c m r z", "a r c m r c m r z, a r c m z, a c m r z"},
		{"a c b c, b c, a c a c, b c a c", "loop(sequence(choice(a b) c))", "b c b c", "a b c"},
		{strings.Repeat("a b c d, b a d c, b d a c, a b d c, b a c d,", 4) + "a b c d", "partial(a b c d)", "b d a c", "a c b d, d a b c"},
	} {
		net := learnNetwork(t, parseRuns(c.runs))
		if actual := formatTree(net.Root); actual != c.expected {
			t.Errorf("%s: expected %s, actual %s", c.runs, c.expected, actual)
		}
		for i, runs := range []string{c.accepted, c.rejected} {
			for _, run := range parseRuns(runs) {
				if violations := net.Check(run); (violations == nil) != (i == 0) {
					t.Errorf("%s, run %v: expected acceptance %v, actual violations %v", c.expected, run, i == 0, violations)
				}
			}
		}
	}
}

const chairRuns = "gl pl gr pr gf pf, gr pr gl pl gf pf"

// The expected hierarchy is the one in Hayes's slides.
func TestLearnChairHierarchy(t *testing.T) {
	for _, usePublishedMethod := range []bool{false, true} {
		net, err := htn.Learn(t.Context(), buildCorpus(parseRuns(chairRuns)), htn.Options{UsePublishedMethod: usePublishedMethod})
		if err != nil {
			t.Fatal(err)
		}
		if actual := formatTree(net.Root); actual != "sequence(any-order(sequence(gl pl) sequence(gr pr)) sequence(gf pf))" {
			t.Errorf("published method %v: expected the hierarchy of the slides, actual %s", usePublishedMethod, actual)
		}
		if diff := cmp.Diff([]htn.Subgoal{{CompletedSteps: []string{"gl", "gr", "pl", "pr"}}}, net.Subgoals); diff != "" {
			t.Error(diff)
		}
	}
}

func TestCheckViolationKinds(t *testing.T) {
	net := learnNetwork(t, parseRuns(chairRuns))
	for run, expected := range map[string][]htn.Violation{
		"gl pl gr gf pr pf":    {{Kind: htn.ViolationEarly, Position: 3, Step: "gf", OtherStep: "pr", Missing: []htn.Prerequisite{{"pr"}}, Support: htn.Proportion{Count: 2, Total: 2}}},
		"gl pl gf pf":          {{Kind: htn.ViolationSkipped, Position: 2, Step: "gf", Missing: []htn.Prerequisite{{"gr"}, {"pr"}}, Support: htn.Proportion{Count: 2, Total: 2}}},
		"gl pl gr pr gf":       {{Kind: htn.ViolationUnfinished, Position: 5, Missing: []htn.Prerequisite{{"pf"}}, Support: htn.Proportion{Count: 2, Total: 2}}},
		"gl gr pr pl gf pf":    {{Kind: htn.ViolationInterrupted, Position: 1, Step: "gr", OtherStep: "pl", Missing: []htn.Prerequisite{{"pl"}}}},
		"gl pl gr pr gf pf gl": {{Kind: htn.ViolationRepeated, Position: 6, Step: "gl", IsRepeat: true}},
		"gl pl x gr pr gf pf":  {{Kind: htn.ViolationUnknown, Position: 2, Step: "x"}},
	} {
		if diff := cmp.Diff(expected, net.Check(strings.Fields(run))); diff != "" {
			t.Error(run, diff)
		}
	}
}

func TestLearnExcludesFaultyRuns(t *testing.T) {
	runs := slices.Concat(parseRuns("a c d, a c b d, a b x c d, a b c d d"), slices.Repeat(parseRuns("a b c d"), 100))
	net := learnNetwork(t, runs)
	var kinds []htn.ViolationKind
	for _, f := range net.FaultyRuns {
		kinds = append(kinds, f.Violation.Kind)
	}
	if !slices.Equal(kinds, []htn.ViolationKind{htn.ViolationSkipped, htn.ViolationEarly, htn.ViolationUnknown, htn.ViolationRepeated}) || formatTree(net.Root) != "sequence(a b c d)" || net.RunCount != 100 {
		t.Errorf("expected sequence(a b c d) from 100 runs and 4 violations, actual %s from %d runs and %v", formatTree(net.Root), net.RunCount, kinds)
	}
	if rare := learnNetwork(t, slices.Concat(parseRuns("a x d"), slices.Repeat(parseRuns("a b d"), 100))); rare.FaultyRuns != nil {
		t.Errorf("rare alternative: expected no faulty runs, actual %+v", rare.FaultyRuns)
	}
}

func TestPredictProgressAtChoice(t *testing.T) {
	net := learnNetwork(t, parseRuns("a b z, a b z, a b z, a c d z"))
	p := net.PredictProgress([]string{"a"})
	if len(p.Next) != 2 || p.Next[0].Step != "b" || math.Abs(p.Next[0].Probability-0.75) > 1e-9 || p.RemainingSteps != 2.25 || p.EndProbability != 0 {
		t.Errorf("expected b next with probability 0.75 and 2.25 remaining steps, actual %+v", p)
	}
	if diff := cmp.Diff([]htn.Prerequisite{{"b", "c"}, {"z"}}, p.Remaining); diff != "" {
		t.Error(diff)
	}
}

func TestLearnLimits(t *testing.T) {
	for expected, runs := range map[string][][]string{"no run has any step": {nil}, "1,001 different steps": {makeStepNames(htn.MaxSteps + 1)}} {
		if _, err := htn.Learn(t.Context(), buildCorpus(runs), htn.Options{}); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("expected an error with %q, actual %v", expected, err)
		}
	}
}

func ExampleLearn() {
	net, _ := htn.Learn(context.Background(), htn.NewCorpus(map[string][]string{
		"1": {"boil", "get_cup", "pour"},
		"2": {"get_cup", "boil", "pour"},
	}), htn.Options{})
	for _, o := range net.ListOrderings() {
		fmt.Println(o.Before, "before", o.After, o.Support)
	}
	first := net.Check([]string{"boil", "pour", "get_cup"})[0]
	fmt.Println(first.Step, first.Kind, first.OtherStep)
	// Output:
	// boil before pour {2 2}
	// get_cup before pour {2 2}
	// pour early get_cup
}

func TestLearnPublishedMethodIrreducibleGraph(t *testing.T) {
	runs := parseRuns("a b c d, b a d c, b d a c, a b d c, b a c d")
	net, err := htn.Learn(t.Context(), buildCorpus(runs), htn.Options{UsePublishedMethod: true})
	if err != nil {
		t.Fatal(err)
	}
	var pairs []string
	for _, o := range net.ListOrderings() {
		pairs = append(pairs, o.Before+o.After)
	}
	assertEqual(t, "orderings", []string{"ac", "bc", "bd"}, pairs)
	if _, err := htn.Learn(t.Context(), buildCorpus(parseRuns("a b a")), htn.Options{UsePublishedMethod: true}); err == nil || !strings.Contains(err.Error(), "a is repeated") {
		t.Errorf("expected an error for the repeated step, actual %v", err)
	}
}

func TestValidateRejectsCorruptNetwork(t *testing.T) {
	for expected, corrupt := range map[string]func(net *htn.Network){
		`"root" is missing`: func(net *htn.Network) { net.Root = nil },
		"with 0 runs":       func(net *htn.Network) { net.RunCount = 0 },
		"one per step":      func(net *htn.Network) { net.Steps[0].SuccessorCounts = nil },
		"sorted names":      func(net *htn.Network) { slices.Reverse(net.Steps) },
		"are not the 4":     func(net *htn.Network) { net.Root.Parts[0].Name = "x" },
		"contains null":     func(net *htn.Network) { net.Root.Parts[0] = nil },
		"a known kind":      func(net *htn.Network) { net.Root.Kind = "spiral" },
		"but it has 1":      func(net *htn.Network) { net.Root.Parts = net.Root.Parts[:1] },
		"steps of the loop": func(net *htn.Network) { net.Root.Parts[1].EndSteps = []string{"a"} },
		"0 repeats":         func(net *htn.Network) { net.Root.Parts[0].RepeatCount = -1 },
		"sibling indexes":   func(net *htn.Network) { net.Root.Parts[0].ResumesAfter = []int{3} },
		"ascending pairs":   func(net *htn.Network) { net.Root.Order = [][2]int{{1, 0}} },
		"invalid condition": func(net *htn.Network) { net.Root.Effects = []htn.Fact{{}} },
	} {
		net := learnNetwork(t, parseRuns("a b c d, a b c b c d"))
		corrupt(net)
		if err := net.Validate(); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("expected an error with %q, actual %v", expected, err)
		}
	}
}
