package concepts_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/runlog"
)

// newMixedScope has one independent signal of each kind. target is missing at a third of the steps.
func newMixedScope(stepCount int) *expr.Scope {
	random := rand.New(rand.NewPCG(1, 1))
	target := drawUniform(random, "target", stepCount, 0, 5)
	for step := range stepCount {
		if random.IntN(3) == 0 {
			target.Set(step, runlog.Missing())
		}
	}
	return newScope(2, drawUniform(random, "x", stepCount, 0, 10), drawUniform(random, "y", stepCount, 0, 10),
		drawUniform(random, "tilt", stepCount, -2, 2), drawFlag(random, "armed", stepCount), drawFlag(random, "docked", stepCount),
		drawCategory(random, "mode", stepCount, "auto", "manual", "service"), target)
}

func TestDescribeRecoversPlantedCondition(t *testing.T) {
	scope := newMixedScope(1200)
	vocabulary := concepts.NewVocabulary(scope, concepts.Settings{})
	for _, planted := range []string{
		"x < 3",
		"2 <= x <= 6 && armed",
		`!docked && mode == "service"`,
		`mode != "manual"`,
		"abs(tilt) > 1.5",
		"!known(target)",
		"armed && (x < 3 || y > 8)",
		"armed && !docked || !armed && docked",
		"x - y > 2",
	} {
		t.Run(planted, func(t *testing.T) {
			expected := labelSteps(t, scope, planted)
			description := describeSteps(t, vocabulary, concepts.Query{Class: expected, MaxLiterals: 10})
			if mismatchCount := countMismatches(expected, labelSteps(t, scope, description.String())); mismatchCount > 0 {
				t.Errorf("actual %s, which differs at %d steps", description, mismatchCount)
			}
			actualNames, expectedNames := parseExpression(t, description.String()).Names(), parseExpression(t, planted).Names()
			if !slices.Equal(slices.Sorted(slices.Values(actualNames)), slices.Sorted(slices.Values(expectedNames))) {
				t.Errorf("actual %s, expected only the signals %v", description, expectedNames)
			}
		})
	}
}

func TestDescribeToleratesLabelNoise(t *testing.T) {
	scope, random := newMixedScope(2000), rand.New(rand.NewPCG(2, 2))
	planted := labelSteps(t, scope, "x < 3 && armed")
	noisy := slices.Clone(planted)
	for step := range noisy {
		if random.IntN(50) == 0 {
			noisy[step] ^= 1
		}
	}
	description := describeSteps(t, concepts.NewVocabulary(scope, concepts.Settings{}), concepts.Query{Class: noisy, MaxLiterals: 10})
	if description.Size() != 2 || countMismatches(planted, labelSteps(t, scope, description.String())) > 4 {
		t.Errorf("actual %s, expected x < 3 && armed", description)
	}
}

func TestDescribeRecoversSensorArc(t *testing.T) {
	const stepCount, rayCount = 1000, 12
	random := rand.New(rand.NewPCG(3, 3))
	scope := newScope(1, slices.Concat(drawSensors(random, "scan.ranges[%d]", rayCount, stepCount), drawSensors(random, "sonar%d", 5, stepCount),
		[]*runlog.Column{
			newColumn("scan.angle_min", stepCount, func(int) float64 { return 0 }),
			newColumn("scan.angle_increment", stepCount, func(int) float64 { return 2 * math.Pi / rayCount }),
		})...)
	vocabulary := concepts.NewVocabulary(scope, concepts.Settings{})
	for _, test := range []struct {
		term, comparison string
		expectedBearings []float64
	}{
		{"min(scan.ranges[2:6])", " < 0.5", []float64{60, 150}},
		{"min(scan.ranges[10:12], scan.ranges[0:3])", " < 0.5", []float64{-60, 60}},
		{"max(sonar1, sonar2, sonar3)", " > 4", nil},
	} {
		description := describeSteps(t, vocabulary, concepts.Query{Class: labelSteps(t, scope, test.term+test.comparison), MaxLiterals: 6})
		actual := description.ListLiterals()[0].Term
		if len(description.ListLiterals()) != 1 || actual.Source != test.term || !slices.Equal(actual.BearingsDegrees, test.expectedBearings) || !actual.IsValid() {
			t.Errorf("actual %s with bearings %v, expected %s with %v", description, actual.BearingsDegrees, test.term, test.expectedBearings)
		}
	}
}

func TestDescribeRecoversLaggedTerm(t *testing.T) {
	const stepCount = 1200
	random := rand.New(rand.NewPCG(4, 4))
	// The search lags only a signal that already predicts the labels, so both signals are autocorrelated.
	var isOn, level float64
	scope := newScope(2, newColumn("button", stepCount, func(int) float64 {
		if random.IntN(12) == 0 {
			isOn = 1 - isOn
		}
		return isOn
	}), newColumn("load", stepCount, func(int) float64 {
		level = 0.9*level + random.NormFloat64()
		return level + 20
	}))
	vocabulary := concepts.NewVocabulary(scope, concepts.Settings{})
	for _, test := range []struct {
		term, comparison string
		expectedSeconds  float64
	}{{"prev(button, 3)", "", 0.3}, {"min_over(load, 0.55)", " > 20", 0.5}} {
		expected := labelSteps(t, scope, test.term+test.comparison)
		description := describeSteps(t, vocabulary, concepts.Query{Class: expected, MaxLiterals: 4, UsesLaggedTerms: true})
		if actual := description.ListLiterals()[0].Term; actual.Source != test.term || actual.LagSeconds != test.expectedSeconds || !description.IsLagged() {
			t.Errorf("actual %s with a lag of %v s, expected %s with %v s", description, actual.LagSeconds, test.term, test.expectedSeconds)
		}
		if mismatchCount := countMismatches(expected, labelSteps(t, scope, description.String())); mismatchCount > 0 {
			t.Errorf("actual %s, which differs from %s%s at %d steps", description, test.term, test.comparison, mismatchCount)
		}
	}
}

func TestDescribePrefersDeclaredConcept(t *testing.T) {
	scope := newMixedScope(1200)
	scope.Definitions = expr.Definitions{"near": parseExpression(t, "x < 3")}
	vocabulary := concepts.NewVocabulary(scope, concepts.Settings{Declared: []string{"near"}})
	description := describeSteps(t, vocabulary, concepts.Query{Class: labelSteps(t, scope, "x < 3"), MaxLiterals: 10})
	if description.String() != "near" || description.HasDiscoveredTerm() {
		t.Errorf("actual %s, expected near", description)
	}
}

func TestDescribeExcludesEffectTerms(t *testing.T) {
	scope := newMixedScope(1200)
	query := concepts.Query{Class: labelSteps(t, scope, "armed && docked"), MaxLiterals: 10, PrefersRecall: true,
		IsEffect: func(term *concepts.Term) bool { return term.Names[0] == "docked" }}
	if actual := describeSteps(t, concepts.NewVocabulary(scope, concepts.Settings{}), query).String(); actual != "armed" {
		t.Errorf("actual %s, expected armed", actual)
	}
}

func TestDescribeWithoutDependence(t *testing.T) {
	const stepCount = 1200
	random := rand.New(rand.NewPCG(5, 5))
	vocabulary := concepts.NewVocabulary(newMixedScope(stepCount), concepts.Settings{})
	randomClasses := make([]int32, stepCount)
	for step := range randomClasses {
		randomClasses[step] = random.Int32N(2)
	}
	for name, classes := range map[string][]int32{"random labels": randomClasses, "one class": make([]int32, stepCount)} {
		if actual, err := vocabulary.Describe(t.Context(), concepts.Query{Class: classes, MaxLiterals: 10}); actual != nil || err != nil {
			t.Errorf("%s: actual %v, %v; expected no description", name, actual, err)
		}
	}
}

func TestDescribeCanceledContext(t *testing.T) {
	scope := newMixedScope(200)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := concepts.NewVocabulary(scope, concepts.Settings{}).Describe(ctx, concepts.Query{Class: labelSteps(t, scope, "armed"), MaxLiterals: 10})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("actual %v, expected context.Canceled", err)
	}
}

// Every shift of periodic labels is another range of a signal with the same period, so a perfect fit is no evidence of dependence.
func TestIsSignificantRejectsSpuriousFit(t *testing.T) {
	const stepCount = 600
	random := rand.New(rand.NewPCG(6, 6))
	scope := newScope(1, newColumn("phase", stepCount, func(step int) float64 { return float64(step % 20) }), drawFlag(random, "armed", stepCount))
	vocabulary := concepts.NewVocabulary(scope, concepts.Settings{Seed: 1})
	for planted, expected := range map[string]bool{"armed": true, "5 <= phase <= 9": false} {
		query := concepts.Query{Class: labelSteps(t, scope, planted), MaxLiterals: 4}
		if actual, err := vocabulary.IsSignificant(t.Context(), query, describeSteps(t, vocabulary, query)); actual != expected || err != nil {
			t.Errorf("%s: actual %v, %v; expected %v", planted, actual, err, expected)
		}
	}
}
