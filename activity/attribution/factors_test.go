package attribution

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/debrief-workbench/debrief/runlog/load"
)

// The oracle is promax(varimax(L)$loadings) in R 4.5.3, whose second factor has the opposite sign.
func TestPromaxMatchesR(t *testing.T) {
	pattern, correlations, ok := rotatePromax(mat.NewDense(7, 2, []float64{.7, .4, .6, .5, .8, .2, .5, -.5, .4, -.6, .6, -.3, .3, .1}))
	f := &Factors{Items: make([]Item, 7)}
	f.setFactors(pattern, correlations)
	expected := [][]float64{{.81970, -.04503}, {.82137, -.18699}, {.74246, .19135}, {-.00832, .70976}, {-.15781, .75666}, {.21675, .56843}, {.29732, .04815}, {1, .32428}}
	var actual [][]float64
	for _, item := range f.Items {
		actual = append(actual, item.Loadings)
	}
	if diff := cmp.Diff(expected, append(actual, f.Correlations[0]), cmpopts.EquateApprox(0, 1e-5)); diff != "" || !ok {
		t.Error(diff)
	}
}

// generateItems returns six, four and two items on three factors, as in the paper. The fourth item is reverse-coded.
func generateItems(seed uint64, strength float64) (items []Column, truth [3][]float64) {
	random := newRandom(seed)
	items = make([]Column, 12)
	for range 671 {
		factors := drawNormals(3, 1, random)
		factors[1] = -0.5*factors[0] + math.Sqrt(0.75)*factors[1]
		for i := range items {
			answer := getTrueLoading(i, strength)*factors[getTrueFactor(i)] + math.Sqrt(1-strength*strength)*random.NormFloat64()
			answer = min(7, max(1, math.Round(4+1.4*answer)))
			if random.Float64() < 0.1 {
				answer = math.NaN()
			}
			items[i] = Column{fmt.Sprint("q", i), append(items[i].Values, answer)}
		}
		for k := range truth {
			truth[k] = append(truth[k], factors[k])
		}
	}
	return items, truth
}

func getTrueFactor(item int) int { return min(item/6, 1) + item/10 }

func getTrueLoading(item int, strength float64) float64 {
	if item == 3 {
		return -strength
	}
	return strength
}

func TestAnalyzeFactorsRecoversLoadings(t *testing.T) {
	for seed := range uint64(5) {
		items, truth := generateItems(seed, 0.85)
		f := must(AnalyzeFactors(t.Context(), items, 0, seed))
		if len(f.Factors) != 3 || math.Abs(f.Correlations[0][1]+0.5) > 0.1 || math.Abs(f.Factors[0].VarianceExplained+f.Factors[1].VarianceExplained+f.Factors[2].VarianceExplained-0.69) > 0.04 {
			t.Fatalf("seed %d: expected 3 factors with the first two correlated by -0.5, actual %+v and %v", seed, f.Factors, f.Correlations)
		}
		for i, item := range f.Items {
			expected := make([]float64, 3)
			expected[getTrueFactor(i)] = getTrueLoading(i, 0.83)
			if !cmp.Equal(expected, item.Loadings, cmpopts.EquateApprox(0, 0.17)) {
				t.Errorf("seed %d, item %d: actual loadings %.2f, expected %.2f", seed, i, item.Loadings, expected)
			}
		}
		for k, scores := range f.ComputeScores(items) {
			if r := stat.Correlation(scores.Values, truth[k], nil); !(r > []float64{0.93, 0.9, 0.84}[k]) { // a factor with fewer items is less reliable
				t.Errorf("seed %d, factor %d: expected scores that correlate strongly with the true ones, actual %.2f", seed, k, r)
			}
		}
	}
}

func TestAnalyzeFactorsEdgeCases(t *testing.T) {
	uncorrelated, _ := generateItems(1, 0)
	if _, err := AnalyzeFactors(t.Context(), uncorrelated, 0, 1); !errors.Is(err, ErrNoFactors) {
		t.Errorf("random answers: expected ErrNoFactors, actual %v", err)
	}
	items, _ := generateItems(1, 0.8)
	items[1].Values = items[0].Values
	for i := range 7 {
		items[i].Values[0] = math.NaN()
	}
	for _, scores := range must(AnalyzeFactors(t.Context(), items, 0, 1)).ComputeScores(items) {
		if !math.IsNaN(scores.Values[0]) || slices.ContainsFunc(scores.Values[1:], math.IsNaN) {
			t.Errorf("duplicate item and half-empty row: expected NaN only in row 0, actual %v", scores.Values[:5])
		}
	}
}

func TestReadSurveyColumnRoles(t *testing.T) {
	text := "Trial;Participant;Years;speed;Note;calm;safe;fast\n"
	for row := range 24 {
		text += fmt.Sprintf("r%d;p%d;%d;%d,5;nice one;%s;%s;%d\n", row/4, row%4, 20+row%4, row/4,
			[]string{"Strongly disagree", "Agree", "Don't know", "neutral", "Strongly agree"}[row%5], []string{"2 - no", "4", "unsure"}[row%3], []int{1, 2, 99, 3, 4}[row%5])
	}
	table := must(load.Read(t.Context(), []string{load.StdinPath}, load.Options{Stdin: strings.NewReader(text)}))
	formatHeads := func(columns []Column) (texts []string) {
		for _, c := range columns {
			texts = append(texts, fmt.Sprint(c.Name, c.Values[:5]))
		}
		return texts
	}
	s := must(ReadSurvey(table, Layout{MissingCodes: []float64{99}}))
	expected := []string{"speed[0.5 0.5 0.5 0.5 1.5]", "calm[1 4 NaN 3 5]", "safe[2 4 NaN 2 4]", "fast[1 2 NaN 3 4]"}
	if diff := cmp.Diff(expected, formatHeads(slices.Concat(s.Features, s.Items))); diff != "" || len(s.Features) != 1 || s.IsSimulated || len(s.Warnings) > 0 {
		t.Error(diff, s.Warnings)
	}
	s = must(ReadSurvey(table, Layout{}))
	if len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], "--dont-know=99") {
		t.Errorf("expected one warning about the code 99, actual %q", s.Warnings)
	}
	s = must(ReadSurvey(table, Layout{Items: []string{"CALM"}}))
	if len(s.Items) != 1 || len(s.Features) != 1 {
		t.Errorf("one explicit item: expected 1 item and 1 feature, actual %v and %v", formatHeads(s.Items), formatHeads(s.Features))
	}
}
