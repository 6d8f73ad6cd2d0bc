package concepts_test

import (
	"slices"
	"testing"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/expr"
)

// applyRules returns the class of the first rule of list that holds at each step.
func applyRules(t *testing.T, scope *expr.Scope, list concepts.DecisionList) []int32 {
	classes := slices.Repeat([]int32{int32(list.Default)}, scope.Steps.Len())
	for _, rule := range slices.Backward(list.Rules) {
		for step, class := range labelSteps(t, scope, rule.When.String()) {
			if class == 1 {
				classes[step] = int32(rule.Class)
			}
		}
	}
	return classes
}

func TestLearnDecisionListRecoversPlantedRules(t *testing.T) {
	const plantedLiteralCount = 3
	scope := newMixedScope(1200)
	planted, err := scope.EvaluateColumn(parseExpression(t, `x < 2 ? 1 : armed && mode == "service" ? 2 : 0`))
	if err != nil {
		t.Fatal(err)
	}
	target := concepts.Target{ClassCount: 3}
	for _, class := range planted.ReadAll() {
		target.Class = append(target.Class, int32(class))
	}
	vocabulary := concepts.NewVocabulary(scope, concepts.Settings{})
	options := concepts.DecisionListOptions{MaxLiterals: 10, Timing: vocabulary.AnalyzeTiming(target)}
	learned, err := vocabulary.LearnDecisionList(t.Context(), target, options)
	literalCount := 0
	for _, rule := range learned.Rules {
		literalCount += rule.When.Size()
	}
	if err != nil || literalCount != plantedLiteralCount || !slices.Equal(applyRules(t, scope, learned), target.Class) {
		t.Fatalf("actual %v, %v; expected %d literals with no errors", learned, err, plantedLiteralCount)
	}

	options.Initial, options.ExcludedClasses = &learned, []int{1}
	adjusted, err := vocabulary.LearnDecisionList(t.Context(), target, options)
	if actual := applyRules(t, scope, adjusted); err != nil || slices.Contains(actual, 1) || !slices.Contains(actual, 2) {
		t.Errorf("class 1 excluded: actual %v, %v; expected rules for class 2 only", adjusted, err)
	}
}
