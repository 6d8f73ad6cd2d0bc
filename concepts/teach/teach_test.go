package teach_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/concepts/teach"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/load"
)

type fixture struct {
	*teach.Language
	scope *expr.Scope
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newFixture(csv string) fixture {
	log := must(load.ReadInputs(context.Background(), must(load.ExpandPaths([]string{load.StdinPath})), load.Options{Stdin: strings.NewReader(csv)}))
	scope := &expr.Scope{Steps: runlog.NewSteps(log, log.Streams[0])}
	return fixture{must(teach.NewLanguage(scope, concepts.NewVocabulary(scope, concepts.Settings{}).ListSignalTerms(), 1)), scope}
}

func (f fixture) evaluate(condition string) (values []bool) {
	truth := must(f.scope.EvaluateCondition(must(expr.Parse(condition))))
	for step := range f.scope.Steps.Len() {
		values = append(values, truth.True.Test(uint(step)))
	}
	return values
}

// teachUntilConverged labels steps until the space converges, and returns it with the number of labels.
func (f fixture) teachUntilConverged(truth []bool, firstStep int, selectStep func(*teach.Space) int) (*teach.Space, int) {
	marks := []teach.Mark{{Step: firstStep, IsPositive: true}}
	for {
		space := f.Fit(marks)
		if space.HasConverged() {
			return space, len(marks)
		}
		step := selectStep(space)
		marks = append(marks, teach.Mark{Step: step, IsPositive: truth[step]})
	}
}

func selectQueryStep(s *teach.Space) int {
	step, _ := s.SelectQueryStep(nil)
	return step
}

func Example() {
	f := newFixture("battery,docked\n12,false\n85,false\n18,true\n15,false\n24,false\n")
	marks := []teach.Mark{{Step: 0, IsPositive: true}, {Step: 4}, {Step: 2, IsPositive: true}}
	space := f.Fit(marks)
	fmt.Println(space.FindSimplest(1)[0], space.HasConverged())
	// Output: battery <= 20 true
}

// The four concepts are from Cakmak, Chao and Thomaz (2010), whose participants needed 8.29 labels with active queries.
func TestShapeConceptsNeedFewerLabelsThanPublished(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: runs 140 teaching sessions")
	}
	var pieces []string
	for _, color := range []string{"pink", "green", "yellow", "orange"} {
		for _, shape := range []string{"square", "triangle", "circle"} {
			pieces = append(pieces, color+","+shape+",small", color+","+shape+",large")
		}
	}
	csv := "top_colour,top_shape,top_size,bottom_colour,bottom_shape,bottom_size\n"
	for _, top := range pieces {
		for _, bottom := range pieces {
			if top != bottom {
				csv += top + "," + bottom + "\n"
			}
		}
	}
	f, random := newFixture(csv), rand.New(rand.NewPCG(1, 1))
	var sessionCount, activeLabelCount, randomLabelCount int
	for concept, instanceCount := range map[string]int{
		`top_colour == "pink" && top_shape == "triangle" && bottom_shape == "square"`:      16,
		`top_shape == "circle" && top_size == "small" && bottom_shape == "circle"`:         28,
		`top_colour == "green" && top_shape == "circle" && bottom_colour == "green"`:       10,
		`top_shape == "circle" && bottom_colour == "yellow" && bottom_shape == "triangle"`: 16,
	} {
		truth := f.evaluate(concept)
		for firstStep := range truth {
			if !truth[firstStep] {
				continue
			}
			space, stepCount := f.teachUntilConverged(truth, firstStep, selectQueryStep)
			if actual := space.FindSimplest(1)[0].String(); actual != concept {
				t.Errorf("from step %d: actual %s, expected %s", firstStep, actual, concept)
			}
			// The random baseline also skips the steps whose prediction is already decided.
			random = rand.New(rand.NewPCG(1, uint64(firstStep)))
			_, randomSteps := f.teachUntilConverged(truth, firstStep, func(s *teach.Space) int {
				order := random.Perm(len(truth))
				return order[slices.IndexFunc(order, func(step int) bool { return s.Predictions[step] == teach.Undecided })]
			})
			sessionCount++
			activeLabelCount += stepCount
			randomLabelCount += randomSteps
			instanceCount--
		}
		if instanceCount != 0 {
			t.Errorf("%s: expected instance count exceeds the actual count by %d", concept, instanceCount)
		}
	}
	mean := func(stepCount int) float64 { return float64(stepCount) / float64(sessionCount) }
	t.Logf("%d sessions: %.2f labels with active queries, %.2f with random undecided steps", sessionCount, mean(activeLabelCount), mean(randomLabelCount))
	if mean(activeLabelCount) > 8.3 || activeLabelCount >= randomLabelCount {
		t.Error("expected at most 8.3 labels with active queries, and fewer than with random steps")
	}
}

func newRandomFixture(random *rand.Rand, stepCount, levelCount int) fixture {
	csv := "a,b,mode,on\n"
	for range stepCount {
		b := fmt.Sprint(float64(random.IntN(levelCount)) - 1.5)
		if random.IntN(6) == 0 {
			b = ""
		}
		csv += fmt.Sprintf("%v,%s,%s,%v\n", 7*float64(random.IntN(levelCount))+0.25, b, []string{"red", "green", "blue"}[random.IntN(3)], random.IntN(2) == 0)
	}
	return newFixture(csv)
}

// The oracle enumerates every conjunction as text, and evaluates it with package expr.
func TestFitMatchesExhaustiveEnumeration(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	f := newRandomFixture(random, 60, 3)
	conjunctions := []string{"true"}
	for _, tests := range [][]string{{"a > 1", "a > 8"}, {"a < 1", "a < 8"}, {"b > -2", "b > -1", "b > 0"}, {"b < -1", "b < 0"},
		{`mode == "red"`, `mode == "green"`, `mode == "blue"`}, {"on", "!on"}} {
		for _, c := range conjunctions {
			for _, test := range tests {
				conjunctions = append(conjunctions, c+" && "+test)
			}
		}
	}
	var truthTables [][]bool
	for _, c := range conjunctions {
		truthTables = append(truthTables, f.evaluate(c))
	}
	isConsistent := func(holds []bool, marks []teach.Mark) bool {
		return !slices.ContainsFunc(marks, func(m teach.Mark) bool { return holds[m.Step] != m.IsPositive })
	}
	selectConsistent := func(marks []teach.Mark) [][]bool {
		return slices.DeleteFunc(slices.Clone(truthTables), func(h []bool) bool { return !isConsistent(h, marks) })
	}
	conflictCount := 0
	for range 300 {
		var marks []teach.Mark
		for i, step := range random.Perm(60)[:1+random.IntN(7)] {
			marks = append(marks, teach.Mark{Step: step, IsPositive: i == 0 || random.IntN(3) == 0})
		}
		space, consistent := f.Fit(marks), selectConsistent(marks)
		if c := space.Conflict; (c != nil) != (len(consistent) == 0) {
			t.Fatalf("%v: actual conflict %v, with %d consistent conjunctions", marks, c, len(consistent))
		} else if c != nil {
			conflictMarks := []teach.Mark{{Step: c.NegativeStep}, {Step: c.PositiveStep, IsPositive: true}}
			for _, step := range c.OtherPositiveSteps {
				conflictMarks = append(conflictMarks, teach.Mark{Step: step, IsPositive: true})
			}
			for i := range conflictMarks {
				if len(selectConsistent(conflictMarks)) > 0 || len(selectConsistent(slices.Delete(slices.Clone(conflictMarks), i, i+1))) == 0 {
					t.Fatalf("%v: %v is not a minimal conflict", marks, conflictMarks)
				}
			}
			conflictCount++
			continue
		}
		specificBoundary := f.evaluate(space.BuildSpecificBoundary().String())
		for step, actual := range space.Predictions {
			expected := teach.Negative
			if slices.ContainsFunc(consistent, func(h []bool) bool { return h[step] != consistent[0][step] }) {
				expected = teach.Undecided
			} else if consistent[0][step] {
				expected = teach.Positive
			}
			if actual != expected || specificBoundary[step] != (expected == teach.Positive) {
				t.Fatalf("%v: step %d: actual %v, expected %v; most specific conjunction %s", marks, step, actual, expected, space.BuildSpecificBoundary())
			}
		}
		for _, hypothesis := range space.FindSimplest(5) {
			if !isConsistent(f.evaluate(hypothesis.String()), marks) {
				t.Fatalf("%s is inconsistent with %v", hypothesis, marks)
			}
		}
	}
	if conflictCount < 20 {
		t.Errorf("actual %d conflicts, expected at least 20", conflictCount)
	}
}

func TestSelectQueryStepBisectsThresholds(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: teaches 4 concepts on 4,000 steps")
	}
	f := newRandomFixture(rand.New(rand.NewPCG(3, 0)), 4000, 200)
	for _, concept := range []string{"a <= 300", "20 <= b <= 50 && on", `a >= 1000 && mode == "red"`, "known(b)"} {
		truth := f.evaluate(concept)
		space, stepCount := f.teachUntilConverged(truth, slices.Index(truth, true), selectQueryStep)
		if actual := space.FindSimplest(1)[0].String(); actual != concept || stepCount > 36 {
			t.Errorf("actual %s after %d labels, expected %s after at most 36", actual, stepCount, concept)
		}
		t.Log(concept, stepCount)
	}
}
