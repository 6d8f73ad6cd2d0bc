package concepts_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/debrief-workbench/debrief/concepts"
)

// The action starts at the step where request does; current rises 2 steps later, and falls 2 steps after the action ends.
func TestTimingDistinguishesCauseFromEffect(t *testing.T) {
	const stepCount, delaySteps = 2000, 2
	random := rand.New(rand.NewPCG(1, 1))
	var classes []int32
	for class := int32(0); len(classes) < stepCount; class ^= 1 {
		classes = append(classes, slices.Repeat([]int32{class}, 10+random.IntN(20))...)
	}
	classes = classes[:stepCount]
	scope := newScope(1, newColumn("request", stepCount, func(step int) float64 { return float64(classes[step]) }),
		newColumn("current", stepCount, func(step int) float64 { return 3*float64(classes[max(0, step-delaySteps)]) + random.Float64() }),
		drawUniform(random, "noise", stepCount, 0, 1))
	vocabulary := concepts.NewVocabulary(scope, concepts.Settings{})
	timing := vocabulary.AnalyzeTiming(concepts.Target{Class: classes, ClassCount: 2})

	type relation struct{ isTrigger, isLagging, isActionProxy, isEffect bool }
	expected := map[string]relation{"request": {isTrigger: true}, "current": {isLagging: true, isActionProxy: true, isEffect: true}, "noise": {}}
	if actual := len(vocabulary.ListSignalTerms()); actual != len(expected) {
		t.Fatalf("actual %d terms, expected %d", actual, len(expected))
	}
	for _, term := range vocabulary.ListSignalTerms() {
		actual := relation{timing.IsTrigger(term, 1), timing.IsLagging(term, 1), timing.IsActionProxy(term), timing.IsEffect(term, 1)}
		if actual != expected[term.Source] {
			t.Errorf("%s: actual %+v, expected %+v", term.Source, actual, expected[term.Source])
		}
	}
	if actual := timing.ListExclusions([]string{"idle", "drive"}); len(actual) != 1 || actual[0].Name != "current" {
		t.Errorf("actual exclusions %v, expected only current", actual)
	}
}

func TestIterateOccurrencesSplitsAtRunBoundaries(t *testing.T) {
	target := concepts.Target{Class: []int32{0, 0, 1, 1, 1, concepts.Skip, 1, 0}, ClassCount: 2}
	scope := newScope(2, newColumn("x", len(target.Class), func(int) float64 { return 0 }))
	expected := []concepts.Occurrence{
		{From: 0, To: 2, Class: 0, IsAtRunStart: true}, {From: 2, To: 4, Class: 1, IsAtRunEnd: true},
		{From: 4, To: 5, Class: 1, IsAtRunStart: true}, {From: 6, To: 7, Class: 1}, {From: 7, To: 8, Class: 0, IsAtRunEnd: true},
	}
	if actual := slices.Collect(target.IterateOccurrences(scope.Steps)); !slices.Equal(actual, expected) {
		t.Errorf("actual %v, expected %v", actual, expected)
	}
}
