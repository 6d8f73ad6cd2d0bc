package dnf_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/debrief-workbench/debrief/concepts/dnf"
)

func formatCubes(cubes []dnf.Cube) (formatted []string) {
	for _, cube := range cubes {
		formatted = append(formatted, fmt.Sprint(cube))
	}
	slices.Sort(formatted)
	return formatted
}

func TestPLASummarizeRecoversCoverWithLabelNoise(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: summarizes 3 tables of 10,000 rows")
	}
	const inputCount, rowCount = 32, 10_000
	for seed := range uint64(3) {
		random := rand.New(rand.NewPCG(seed, 1))
		var planted dnf.Cover
		for _, literalCount := range []int{3, 4, 4, 4, 5, 5, 5, 6} {
			var cube dnf.Cube
			for _, v := range slices.Sorted(slices.Values(random.Perm(inputCount)[:literalCount])) {
				cube = append(cube, dnf.Literal{Var: v, IsNegated: random.IntN(2) == 0})
			}
			planted.Cubes = append(planted.Cubes, cube)
		}
		text := []byte(fmt.Sprintf(".i %d\n.o 1\n.type fr\n", inputCount))
		formatBit := func(bit bool) byte {
			if bit {
				return '1'
			}
			return '0'
		}
		for range rowCount {
			state := make([]bool, inputCount)
			for i := range state {
				state[i] = random.IntN(2) == 0
				text = append(text, formatBit(state[i]))
			}
			text = append(text, ' ', formatBit(planted.Holds(state) != (random.Float64() < 0.01)), '\n')
		}
		pla, err := dnf.ReadPLA(strings.NewReader(string(text)), "noisy.pla")
		if err != nil {
			t.Fatal(err)
		}
		covers, _, err := pla.Summarize(t.Context(), 0)
		if diff := cmp.Diff(formatCubes(planted.Cubes), formatCubes(covers[0].Cubes)); diff != "" || err != nil {
			t.Errorf("seed %d: %v\n%s", seed, err, diff)
		}
	}
}

// drawExamples draws uniform variables and labels them by label or, with noiseProbability, at random.
func drawExamples(random *rand.Rand, rowCount, varCount, classCount int, noiseProbability float64, label func(x []float64) int) dnf.Examples {
	examples := dnf.Examples{ClassCount: classCount, Vars: slices.Repeat([]dnf.Variable{{Size: 1, PenaltyFactor: 1}}, varCount)}
	x := make([]float64, varCount)
	for range rowCount {
		for v := range x {
			x[v] = float64(random.IntN(10_000)) / 1000
			examples.Vars[v].Values = append(examples.Vars[v].Values, x[v])
		}
		class := label(x)
		if random.Float64() < noiseProbability {
			class = random.IntN(classCount)
		}
		examples.Evidence = append(examples.Evidence, 1)
		examples.Class, examples.Weight = append(examples.Class, int32(class)), append(examples.Weight, float32(1+random.IntN(3)))
	}
	return examples
}

func TestSummarizeLiteralLimitAndErrorWeight(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for maxLiterals := 1; maxLiterals <= 12; maxLiterals++ {
		examples := drawExamples(random, 1500, 5, 3, 0.05, func(x []float64) int { return int(x[0]*x[1]/30+x[2]/8) % 3 })
		summary, err := dnf.Summarize(t.Context(), examples, dnf.Options{MaxLiterals: maxLiterals, Penalties: []float64{3, 3, 3}})
		literalCount, expectedErrorWeight := 0, 0.0
		for _, r := range summary.Rules {
			literalCount += len(r.Tests)
		}
		for i, class := range examples.Class {
			predicted := summary.Default
			for _, r := range slices.Backward(summary.Rules) {
				if !slices.ContainsFunc(r.Tests, func(t dnf.Test) bool { return !t.Op.Holds(examples.Vars[t.Var].Values[i], t.Value) }) {
					predicted = r.Class
				}
			}
			if predicted != int(class) {
				expectedErrorWeight += float64(examples.Weight[i])
			}
		}
		if err != nil || literalCount == 0 || literalCount > maxLiterals || expectedErrorWeight != summary.ErrorWeight {
			t.Errorf("maxLiterals %d: %d literals; actual ErrorWeight %v, expected %v; error %v", maxLiterals, literalCount, summary.ErrorWeight, expectedErrorWeight, err)
		}
	}
}

func TestSummarizeRandomLabels(t *testing.T) {
	for seed := range uint64(10) {
		examples := drawExamples(rand.New(rand.NewPCG(seed, 1)), 3000, 20, 2, 1, func([]float64) int { return 0 })
		if summary, _ := dnf.Summarize(t.Context(), examples, dnf.Options{MaxLiterals: 20, Penalties: []float64{3, 3}}); len(summary.Rules) > 0 {
			t.Errorf("seed %d: actual %v, expected no rules", seed, summary.Rules)
		}
	}
}

func TestRefineThresholdsSelectsShortestDecimal(t *testing.T) {
	for _, c := range []struct {
		low, high float64
		expected  string
	}{{0.28, 0.33, "< 0.3"}, {0.9, 0.901, "<= 0.9"}, {0.899, 0.9, "< 0.9"}, {6.21, 6.27, "< 6.25"}, {-3, 800, "< 0"}, {-1234, -987, "< -1000"}, {1.2e-7, 1.6e-7, "< 1.5e-07"}} {
		examples := dnf.Examples{ClassCount: 2, Class: []int32{1, 1, 0, 0}, Vars: []dnf.Variable{{Values: []float64{c.low - 1, c.low, c.high, c.high + 1}}}}
		refined, _ := dnf.RefineThresholds(examples, dnf.List{Rules: []dnf.Rule{{Class: 1, Tests: []dnf.Test{{Op: dnf.Less, Value: c.high}}}}})
		test := refined.Rules[0].Tests[0]
		if actual := fmt.Sprint(test.Op, test.Value); actual != c.expected {
			t.Errorf("between %v and %v: actual %s, expected %s", c.low, c.high, actual, c.expected)
		}
	}
}

// No single input is correlated with an exclusive or, so greedy growth alone cannot find it.
func TestPLASummarizeExclusiveOr(t *testing.T) {
	text := ".i 4\n.o 1\n.type fr\n0000 1\n" // the only mislabeled row
	for row := range 320 {
		text += fmt.Sprintf("%04b %d\n", row%16, (row^row>>1)&1)
	}
	pla, err := dnf.ReadPLA(strings.NewReader(text), "xor.pla")
	if err != nil {
		t.Fatal(err)
	}
	covers, notes, err := pla.Summarize(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	expected := []dnf.Cube{{{Var: 2}, {Var: 3, IsNegated: true}}, {{Var: 2, IsNegated: true}, {Var: 3}}}
	if diff := cmp.Diff(formatCubes(expected), formatCubes(covers[0].Cubes)); diff != "" || !strings.Contains(notes[0], " 1 of 321 rows") {
		t.Errorf("actual note %q, expected 1 of 321 rows; cubes (-expected +actual):\n%s", notes[0], diff)
	}
}

// differenceGenerator proposes a[i] - b[i] on every call.
type differenceGenerator struct{ a, b []float64 }

func (g differenceGenerator) Generate(dnf.LabeledSubset, int) []dnf.Variable {
	difference := make([]float64, len(g.a))
	for i := range difference {
		difference[i] = g.a[i] - g.b[i]
	}
	return []dnf.Variable{{Values: difference, Size: 2, PenaltyFactor: 3}}
}

func TestSummarizeUsesGeneratedVariable(t *testing.T) {
	const varCount = 3
	examples := drawExamples(rand.New(rand.NewPCG(1, 1)), 500, varCount, 2, 0, func(x []float64) int { return int(x[0]-x[1]+10) / 10 })
	generator := differenceGenerator{examples.Vars[0].Values, examples.Vars[1].Values}
	actual, err := dnf.Summarize(t.Context(), examples, dnf.Options{MaxLiterals: 6, Penalties: []float64{3, 3}, IsFormula: true, Generator: generator})
	if err != nil || actual.ErrorWeight != 0 || len(actual.Rules) != 1 || len(actual.Rules[0].Tests) != 1 || actual.Rules[0].Tests[0].Var < varCount {
		t.Errorf("actual %+v, %v; expected one test of a generated variable, with no errors", actual, err)
	}
}
