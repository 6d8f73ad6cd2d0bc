package ratings

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/activity/attribution"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/words"
)

// simulationNote accompanies every output that is derived from simulated ratings.
const simulationNote = "The ratings behind this are simulated, and are no person's opinion."

// A formatter describes the predictions of one model.
type formatter struct {
	phrase.Formatter
	mapFlags []string
	model    *attribution.Model
	// modelPath is the argument of -m in checks, or empty.
	modelPath string
}

// A rasterizedPath is a run measured on a map.
type rasterizedPath struct {
	run             string
	start           attribution.Cell
	stepCount, cost int
	features        []float64
}

// A predictedPath has a model's input features and its outputs for each scale.
type predictedPath struct {
	run      string
	features []float64
	ratings  []attribution.Mixture
	effects  [][]float64
}

func describeFeatures(paths []rasterizedPath) *answer.PathFeatures {
	a, rows := &answer.PathFeatures{}, [][]string{append([]string{"run", "steps", "cost"}, attribution.FeatureNames...)}
	for _, p := range paths {
		measured := answer.MeasuredPath{Run: p.run, StepCount: p.stepCount, Cost: p.cost, Features: map[string]float64{}}
		row := []string{p.run, words.FormatInt(p.stepCount), words.FormatInt(p.cost)}
		for i, name := range attribution.FeatureNames {
			measured.Features[name], row = p.features[i], append(row, formatFixed(p.features[i], 3))
		}
		a.Runs, rows = append(a.Runs, measured), append(rows, row)
	}
	a.AddTable(rows)
	return a
}

// formatFixed formats x with decimalCount decimals, and never as -0.
func formatFixed(x float64, decimalCount int) string {
	text := strconv.FormatFloat(x, 'f', decimalCount, 64)
	if strings.Trim(text, "-0.") == "" {
		return strings.TrimPrefix(text, "-")
	}
	return text
}

func listNames(ranges []attribution.Range) []string {
	return phrase.Map(ranges, func(r attribution.Range) string { return r.Name })
}

// formatRating rounds rating to about a tenth of the scale's standard deviation.
func formatRating(r attribution.Range, rating float64) string {
	return formatFixed(rating, max(0, 1-int(math.Floor(math.Log10(r.StdDev)+0.3))))
}

func formatQuestion(run string) string {
	return "How did " + phrase.Choose(run == "", "you", phrase.FormatRunName(run)) + " look to people?"
}

// describeMissingInputs states which inputs a prediction still needs.
func describeMissingInputs(run string, lacksRatings, lacksMap bool) *answer.Answer {
	a := &answer.Answer{Kind: answer.KindRating, Interpretation: formatQuestion(run)}
	if lacksRatings {
		a.Blocks.Add(answer.RoleSentence, "I cannot tell, as I have no ratings of my motion to go by.")
		a.Blocks.Add(answer.RoleNote, "Have people rate some runs, and name that table in debrief.yaml with attribution: {ratings: FILE}, or give -m a model from `debrief attribution train`.")
	} else {
		a.Blocks.Add(answer.RoleSentence, "I cannot tell, as I have no map to measure my path on.")
	}
	if lacksMap {
		a.Blocks.Add(answer.RoleNote, "Name a map of the floor in debrief.yaml with attribution: {map: FILE}; `debrief sim vacuum -o DIR` writes an example.")
	}
	a.Blocks.Add(answer.RoleNote, "Read as: "+a.Interpretation)
	return a
}

// describeRun answers a query about one run. isDefaultRun is set if the query named none.
func (f formatter) describeRun(p predictedPath, isDefaultRun bool) *answer.Answer {
	a := &answer.Answer{Kind: answer.KindRating, Interpretation: formatQuestion(p.run)}
	f.addRatings(&a.Blocks, phrase.FormatRunName(p.run), p, f.convertPrediction(p))
	f.addTrainingSummary(&a.Blocks)
	flags := []string{"--run", p.run}
	if f.modelPath != "" {
		flags = append(flags, "-m", f.modelPath)
	}
	f.AddCheck(&a.Blocks, "attribution predict", "", slices.Concat(f.mapFlags, flags)...)
	a.Blocks.Add(answer.RoleNote, "Read as: "+a.Interpretation)
	if isDefaultRun {
		a.Blocks.Add(answer.RoleNote, "That is my last run; name another to hear of it.")
	}
	f.AddLogsNote(&a.Blocks)
	return a
}

// describePredictions describes one run in full, or several in a table. isMeasured is set if their features come from a map.
func (f formatter) describePredictions(paths []predictedPath, isMeasured bool) *answer.RatingPredictions {
	a := &answer.RatingPredictions{IsSimulated: f.model.IsSimulated}
	rows := [][]string{append([]string{"run"}, listNames(f.model.Scales)...)}
	var novelRuns []string
	for _, p := range paths {
		prediction, row := f.convertPrediction(p), []string{p.run}
		for i, r := range prediction.Ratings {
			row = append(row, fmt.Sprintf("%s (%s)", formatRating(f.model.Scales[i], r.Mean), formatInterval(f.model.Scales[i], r)))
		}
		a.Runs, rows = append(a.Runs, prediction), append(rows, row)
		if len(prediction.NovelFeatures) > 0 {
			novelRuns = append(novelRuns, p.run)
		}
	}
	var flags []string
	if len(paths) == 1 {
		f.addRatings(&a.Blocks, phrase.FormatRunName(paths[0].run), paths[0], a.Runs[0])
		flags = []string{"--run", paths[0].run}
	} else {
		a.Blocks.Add(answer.RoleSentence, "The mean rating that "+f.formatRaters()+" would give each run, with the range of eight in ten:")
		a.Blocks.AddTable(rows)
		f.addUnpredictedScales(&a.Blocks)
		if novelRuns != nil {
			a.Blocks.Add(answer.RoleSentence, fmt.Sprintf("No rated path was like %s (%s), so do not rely on those rows.", words.FormatCount(len(novelRuns), "run"), words.FormatTruncatedList(novelRuns, 8)))
		}
		a.Blocks.Add(answer.RoleNote, "--run ID tells the features behind one run's ratings.")
	}
	f.addTrainingSummary(&a.Blocks)
	if isMeasured {
		f.AddCheck(&a.Blocks, "attribution features", "", slices.Concat(f.mapFlags, flags)...)
		f.AddLogsNote(&a.Blocks)
	}
	a.CheckCommand = a.Blocks.FindCheckCommand()
	return a
}

func (f formatter) convertPrediction(p predictedPath) answer.RatingPrediction {
	prediction := answer.RatingPrediction{Run: p.run, Features: map[string]*float64{}, NovelFeatures: []string{}}
	for i, feature := range f.model.Features {
		prediction.Features[feature.Name] = nil
		if !math.IsNaN(p.features[i]) {
			prediction.Features[feature.Name] = new(min(max(p.features[i], -math.MaxFloat64), math.MaxFloat64))
		}
		if feature.IsOutside(p.features[i]) {
			prediction.NovelFeatures = append(prediction.NovelFeatures, feature.Name)
		}
	}
	for scale, m := range p.ratings {
		r := answer.Rating{Name: f.model.Scales[scale].Name, IsPredictive: f.model.Evaluation.ScaleGains[scale].IsSignificant, Effects: []answer.FeatureEffect{},
			Mean: m.ComputeMean(), StdDev: m.ComputeStdDev(), Low: m.ComputeQuantile(0.1), Median: m.ComputeQuantile(0.5), High: m.ComputeQuantile(0.9)}
		for _, mode := range m.FindModes() {
			r.Modes = append(r.Modes, answer.RatingMode{Peak: mode.Peak, Fraction: mode.Fraction})
		}
		for _, component := range m {
			r.Mixture = append(r.Mixture, answer.MixtureComponent{Weight: component.Weight, Mean: component.Mean, StdDev: component.StdDev})
		}
		for i := 0; r.IsPredictive && i < len(f.model.Features); i++ {
			r.Effects = append(r.Effects, answer.FeatureEffect{Feature: f.model.Features[i].Name, Effect: p.effects[scale][i]})
		}
		slices.SortStableFunc(r.Effects, func(a, b answer.FeatureEffect) int { return cmp.Compare(math.Abs(b.Effect), math.Abs(a.Effect)) })
		prediction.Ratings = append(prediction.Ratings, r)
	}
	return prediction
}

func (f formatter) formatRaters() string {
	return phrase.Choose(f.model.IsSimulated, "simulated raters", "people")
}

func formatInterval(scale attribution.Range, r answer.Rating) string {
	return formatRating(scale, r.Low) + " to " + formatRating(scale, r.High)
}

// addRatings adds one path's ratings: a summary sentence, the features' effects and the distributions.
func (f formatter) addRatings(b *answer.Blocks, name string, p predictedPath, prediction answer.RatingPrediction) {
	var summaries []string
	var items answer.Blocks
	rows := [][]string{{"", "mean", "eight in ten", "distribution"}}
	for i, r := range prediction.Ratings {
		scale := f.model.Scales[i]
		rows = append(rows, []string{r.Name, formatRating(scale, r.Mean), formatInterval(scale, r), drawHistogram(scale, p.ratings[i])})
		if !r.IsPredictive {
			continue
		}
		level, _ := slices.BinarySearch([]float64{-1.2, -0.4, 0.4, 1.2}, scale.Standardize(r.Mean))
		summaries = append(summaries, fmt.Sprintf(`%s for "%s"`, []string{"very low", "low", "about average", "high", "very high"}[level], r.Name))
		if reasons := slices.Concat(f.formatEffects(scale, r, p.features), formatModes(scale, r)); reasons != nil {
			items.Add(answer.RoleListItem, r.Name+": "+strings.Join(reasons, "; "))
		}
	}
	if summaries != nil {
		b.Add(answer.RoleSentence, fmt.Sprintf("%s would rate %s %s.", words.Capitalize(f.formatRaters()), name, words.FormatList(summaries, "and")))
	}
	*b = append(*b, items...)
	f.addUnpredictedScales(b)
	if len(prediction.NovelFeatures) > 0 {
		b.Add(answer.RoleSentence, fmt.Sprintf("No rated path was like this in %s, so do not rely on the prediction.", words.FormatTruncatedList(prediction.NovelFeatures, 4)))
	}
	b.AddTable(rows)
}

func (f formatter) addUnpredictedScales(b *answer.Blocks) {
	if _, names := f.partitionScales(); names != nil {
		b.Add(answer.RoleSentence, fmt.Sprintf("The features were not found to predict %s, so those figures say nothing of one path as against another.", words.FormatList(names, "or")))
	}
}

func (f formatter) partitionScales() (predicted, unpredicted []string) {
	for i, gain := range f.model.Evaluation.ScaleGains {
		if name := `"` + f.model.Scales[i].Name + `"`; gain.IsSignificant {
			predicted = append(predicted, name)
		} else {
			unpredicted = append(unpredicted, name)
		}
	}
	return predicted, unpredicted
}

func (f formatter) addTrainingSummary(b *answer.Blocks) {
	study, unit := f.model.Evaluation, phrase.Choose(f.model.Factors != nil, ", in standard deviations from their mean", "")
	b.Add(answer.RoleEvidence, fmt.Sprintf("Predicted from %s of %s%s.", words.FormatCount(study.RatingCount, "rating"), words.FormatCount(study.PathCount, "path"), unit))
	addSimulationNote(b, f.model.IsSimulated)
}

func addSimulationNote(b *answer.Blocks, isSimulated bool) {
	if isSimulated {
		b.Add(answer.RoleNote, simulationNote)
	}
}

// formatEffects names the features with the largest effects on r, in one clause for each direction.
func (f formatter) formatEffects(scale attribution.Range, r answer.Rating, features []float64) (clauses []string) {
	const maxEffectCount, minEffectStdDevs = 3, 0.1
	var raising, lowering []string
	for _, effect := range r.Effects[:min(maxEffectCount, len(r.Effects))] {
		if math.Abs(effect.Effect) < max(minEffectStdDevs*scale.StdDev, math.Abs(r.Effects[0].Effect)/4) {
			break
		}
		i := slices.Index(listNames(f.model.Features), effect.Feature)
		if text := formatFeature(f.model.Features[i], features[i]); effect.Effect > 0 {
			raising = append(raising, text)
		} else {
			lowering = append(lowering, text)
		}
	}
	if lowering != nil {
		clauses = append(clauses, "lowered by "+words.FormatList(lowering, "and"))
	}
	if raising != nil { // the direction of the strongest effect comes first
		clauses = slices.Insert(clauses, phrase.Choose(r.Effects[0].Effect > 0, 0, len(clauses)), "raised by "+words.FormatList(raising, "and"))
	}
	return clauses
}

// featurePhrases is indexed like attribution.FeatureNames.
var featurePhrases = []string{"coverage of the goal", "repeated coverage", "overlap", "length", "straight motion", "hook turns",
	"starting and stopping", "idling", "coverage of the map", "collisions", "time before and after the goal"}

// formatFeature returns a phrase such as "more idling (31%, usually 8%)".
func formatFeature(feature attribution.Range, value float64) string {
	isAboveMean := value > feature.Mean
	if i := attribution.FindFeatureIndex(feature.Name); i >= 0 && feature.Min >= 0 && feature.Max <= 1 {
		less := phrase.Choose(strings.HasSuffix(featurePhrases[i], "s"), "fewer", "less")
		return fmt.Sprintf("%s %s (%.0f%%, usually %.0f%%)", phrase.Choose(isAboveMean, "more", less), featurePhrases[i], 100*value, 100*feature.Mean)
	}
	return fmt.Sprintf("%s %s (%s, usually %s)", phrase.Choose(isAboveMean, "high", "low"), feature.Name, words.FormatRounded(value, 3), words.FormatRounded(feature.Mean, 3))
}

func formatModes(scale attribution.Range, r answer.Rating) []string {
	if len(r.Modes) < 2 {
		return nil
	}
	parts := phrase.Map(r.Modes, func(mode answer.RatingMode) string {
		return phrase.FormatProbability(mode.Fraction) + " near " + formatRating(scale, mode.Peak)
	})
	return []string{"raters split, with " + words.FormatList(parts, "and")}
}

// drawHistogram draws the density of m over the range of the training ratings.
func drawHistogram(scale attribution.Range, m attribution.Mixture) string {
	const binCount = 24
	bars, probabilities, width := []rune("▁▂▃▄▅▆▇█"), make([]float64, binCount), (scale.Max-scale.Min)/binCount
	for i := range probabilities {
		probabilities[i] = m.ComputeCDF(scale.Min+float64(i+1)*width) - m.ComputeCDF(scale.Min+float64(i)*width)
	}
	histogram, maxProbability := make([]rune, binCount), max(slices.Max(probabilities), 1e-12)
	for i, p := range probabilities {
		histogram[i] = bars[int(max(0, p)/maxProbability*float64(len(bars)-1)+0.5)]
	}
	return fmt.Sprintf("%s %s %s", formatRating(scale, scale.Min), string(histogram), formatRating(scale, scale.Max))
}
