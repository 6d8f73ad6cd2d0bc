package ratings

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/activity/attribution"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/words"
)

func formatRatingCount(n int, isSimulated bool) string {
	return words.FormatCount(n, phrase.Choose(isSimulated, "simulated rating", "rating"))
}

// describeFactors describes a survey that was reduced to its factors. isCountInferred is set if no option gave their number.
func describeFactors(s *attribution.Survey, isCountInferred bool) *answer.Factors {
	analysis := s.Factors
	a := &answer.Factors{IsSimulated: s.IsSimulated, RatingCount: analysis.RatingCount, Eigenvalues: analysis.Eigenvalues, NullEigenvalues: analysis.NullEigenvalues}
	header, varianceRow := []string{"item"}, []string{"variance explained"}
	var correlations []string
	for k, factor := range analysis.Factors {
		a.Factors = append(a.Factors, answer.Factor{Name: factor.Name, ExplainedVariance: factor.VarianceExplained, Correlations: analysis.Correlations[k]})
		a.ExplainedVariance += factor.VarianceExplained
		header, varianceRow = append(header, factor.Name), append(varianceRow, phrase.FormatProbability(factor.VarianceExplained))
		for other, r := range analysis.Correlations[k][:k] {
			correlations = append(correlations, fmt.Sprintf("%s with %s %s", analysis.Factors[other].Name, factor.Name, formatFixed(r, 2)))
		}
	}
	rows, missingCount := [][]string{append(header, "shared", "don't know")}, 0
	for _, item := range analysis.Items {
		a.Items = append(a.Items, answer.SurveyItem{Name: item.Name, Loadings: item.Loadings, Communality: item.Communality, MissingCount: item.MissingCount})
		missingCount += item.MissingCount
	}
	for _, item := range slices.SortedStableFunc(slices.Values(analysis.Items), compareByPrimaryLoading) {
		row := []string{item.Name}
		for _, loading := range item.Loadings {
			row = append(row, fmt.Sprintf("%5s", formatFixed(loading, 2)))
		}
		rows = append(rows, append(row, phrase.FormatProbability(min(1, item.Communality)), words.FormatInt(item.MissingCount)))
	}
	unscoredCount := 0
	for row := range s.PathIDs {
		a.Scores = append(a.Scores, convertScore(s, row))
		if a.Scores[row].Scores == nil {
			unscoredCount++
		}
	}
	verb := phrase.Choose(len(analysis.Factors) == 1, "explains", "explain")
	a.Blocks.Add(answer.RoleSentence, fmt.Sprintf("%s %s %s of the variance of %d items, in %s.",
		words.FormatCount(len(analysis.Factors), "factor"), verb, phrase.FormatProbability(min(1, a.ExplainedVariance)), len(analysis.Items), formatRatingCount(analysis.RatingCount, s.IsSimulated)))
	a.Blocks.AddTable(append(rows, varianceRow))
	if correlations != nil {
		a.Blocks.Add(answer.RoleEvidence, "The loadings are rotated by promax. The factors correlate: "+words.FormatTruncatedList(correlations, 10)+".")
	}
	if n := len(analysis.Factors); isCountInferred {
		a.Blocks.Add(answer.RoleEvidence, fmt.Sprintf("The last factor kept has an eigenvalue of %.2f and the next %s, where %.2f is needed; --factors N asks for another number.",
			analysis.Eigenvalues[n-1], formatFixed(analysis.Eigenvalues[n], 2), max(analysis.NullEigenvalues[n], attribution.MinEigenvalue)))
	}
	if missingCount > 0 {
		text := fmt.Sprintf(`Empty or "don't know": %s. Each score comes from the items that were answered`, words.FormatCount(missingCount, "answer"))
		if unscoredCount > 0 {
			text += fmt.Sprintf(", and there is none for %s with fewer than half", words.FormatCount(unscoredCount, "rating"))
		}
		a.Blocks.Add(answer.RoleNote, text+".")
	}
	addSimulationNote(&a.Blocks, s.IsSimulated)
	return a
}

func convertScore(s *attribution.Survey, row int) (score answer.FactorScore) {
	if s.HasRunIDs {
		score.Run = s.PathIDs[row]
	}
	if s.RaterIDs != nil {
		score.Rater = s.RaterIDs[row]
	}
	for _, factor := range s.Items {
		if !math.IsNaN(factor.Values[row]) {
			score.Scores = append(score.Scores, factor.Values[row])
		}
	}
	return score
}

// compareByPrimaryLoading groups items by their primary factor, in descending order of loading.
func compareByPrimaryLoading(a, b attribution.Item) int {
	i, x := a.FindPrimaryFactor()
	j, y := b.FindPrimaryFactor()
	return cmp.Or(i-j, cmp.Compare(math.Abs(y), math.Abs(x)))
}

// describeModel states the training data, and whether the features are predictive.
func (f formatter) describeModel() *answer.RatingModel {
	m, study := f.model, f.model.Evaluation
	convertGain := func(g attribution.Gain) answer.Gain {
		return answer.Gain{Nats: g.Nats, StandardError: g.StdError, IsPredictive: g.IsSignificant}
	}
	a := &answer.RatingModel{IsSimulated: m.IsSimulated, PathCount: study.PathCount, RatingCount: study.RatingCount, ExcludedCount: study.ExcludedCount, NLL: map[string]float64{}, Gain: convertGain(study.Gain)}
	a.Features = listNames(m.Features)
	var gains []string
	for i, r := range m.Scales {
		a.Scales = append(a.Scales, answer.ScaleGain{Name: r.Name, Gain: convertGain(study.ScaleGains[i])})
		gains = append(gains, r.Name+" "+formatGain(study.ScaleGains[i]))
	}
	a.Blocks.Add(answer.RoleSentence, fmt.Sprintf("Learnt from %s of %s.", formatRatingCount(study.RatingCount, m.IsSimulated), words.FormatCount(study.PathCount, "path")))
	switch predicted, unpredicted := f.partitionScales(); {
	case predicted == nil && !study.Gain.IsSignificant:
		a.Blocks.Add(answer.RoleSentence, "The features predict nothing here: on paths that it has not seen, the model does no better than one without them, beyond what chance allows.")
	case predicted == nil:
		a.Blocks.Add(answer.RoleSentence, "The features predict the scales taken together, but not clearly any one of them.")
	case unpredicted != nil:
		a.Blocks.Add(answer.RoleSentence, fmt.Sprintf("The features predict %s, but not %s.", words.FormatList(predicted, "and"), words.FormatList(unpredicted, "or")))
	default:
		a.Blocks.Add(answer.RoleSentence, fmt.Sprintf("The features predict %s.", words.FormatList(predicted, "and")))
	}
	names := map[attribution.ModelKind]string{attribution.Uniform: "uniform", attribution.Gaussian: "Gaussian, no features", attribution.InterceptOnly: "mixture, no features",
		attribution.OneComponent: "network, 1 component", attribution.OneNetwork: "network, " + words.FormatCount(m.ComponentCount, "component"),
		attribution.Ensemble: "ensemble of " + words.FormatInt(len(m.Members)) + " (saved)"}
	rows := [][]string{{"model", "NLL", "SD"}}
	for _, score := range study.Scores {
		a.NLL[string(score.Model)] = score.NLL
		rows = append(rows, []string{names[score.Model], formatFixed(score.NLL, 2), formatFixed(score.StdDev, 2)})
	}
	a.Blocks.AddTable(rows)
	a.Blocks.Add(answer.RoleEvidence, "NLL is a rating's negative log likelihood, with its path kept from training; lower is better.")
	byScale := phrase.Choose(len(gains) > 1, ", and scale by scale: "+words.FormatList(gains, "and"), "")
	a.Blocks.Add(answer.RoleEvidence, "The features lower it by "+formatGain(study.Gain)+byScale+".")
	a.Blocks.Add(answer.RoleNote, "Features: "+words.FormatTruncatedList(a.Features, 12)+".")
	if m.Factors != nil {
		a.Blocks.Add(answer.RoleNote, fmt.Sprintf("The scales are factors of %d items; `debrief attribution factors` shows them.", len(m.Factors.Items)))
	}
	if study.ExcludedCount > 0 {
		a.Blocks.Add(answer.RoleNote, fmt.Sprintf("Left out for missing answers: %s; --items can drop an item that many lack.", words.FormatCount(study.ExcludedCount, "rating")))
	}
	addSimulationNote(&a.Blocks, m.IsSimulated)
	return a
}

func formatGain(g attribution.Gain) string {
	return formatFixed(g.Nats, 2) + " ± " + formatFixed(g.StdError, 2)
}
