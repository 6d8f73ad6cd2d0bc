package recognition

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/debrief-workbench/debrief/activity"
	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/words"
)

const maxAnomalyCount = 3

// formatObject returns an object's name without the prefix that all objects share.
func (f formatter) formatObject(index int) string {
	objects := f.model.Body().Objects
	name := objects[index].Name
	prefix, suffix, _ := strings.Cut(name, ".")
	if len(objects) > 1 && !slices.ContainsFunc(objects, func(o motion.Object) bool { return !strings.HasPrefix(o.Name, prefix+".") }) {
		name = suffix
	}
	text, _ := english.FormatSignal(name)
	return phrase.Choose(strings.ContainsAny(text, "./[0123456789"), name, "the "+text)
}

// formatThirds names the thirds of a clip that the fractions from and to overlap.
func formatThirds(from, to float64) string {
	var names []string
	for third, name := range []string{"beginning", "middle", "end"} {
		low, high := float64(third)/3, float64(third+1)/3
		if overlap, center := min(to, high)-max(from, low), (from+to)/2; overlap > 0.13 || low <= center && center < high {
			names = append(names, name)
		}
	}
	switch {
	case len(names) == 3:
		return "throughout"
	case names[0] == "middle" || len(names) > 1:
		return "in the " + words.FormatList(names, "and")
	}
	return "at the " + names[0]
}

// formatAnomaly returns a comparison that ends with reference, such as "I expect".
func (f formatter) formatAnomaly(a activity.Anomaly, reference string) string {
	when, body := formatThirds(a.From, a.To), f.model.Body()
	switch {
	case a.Signal < 0 && a.TravelRatio > 1:
		return fmt.Sprintf("%s, %s moved %s times as far as %s", when, f.formatObject(a.Object), words.FormatRounded(a.TravelRatio, 2), reference)
	case a.Signal < 0:
		return fmt.Sprintf("%s, %s moved only %.0f%% as far as %s", when, f.formatObject(a.Object), max(1, 100*a.TravelRatio), reference)
	}
	name, vertical := body.Signals[a.Signal], f.model.InferVerticalAxis()
	unit := body.Units[a.Signal]
	if unit == "" {
		_, unit = english.FormatSignal(strings.Join(words.SplitLower(name), "_"))
	}
	unit = strings.TrimSpace(unit)
	amount := strings.TrimSpace(words.FormatRounded(math.Abs(a.Offset), 2) + " " + unit)
	axis := slices.Index(body.Objects[a.Object].Position, a.Signal)
	if axis < 0 {
		return fmt.Sprintf("%s, %s was %s %s than %s", when, name, amount, phrase.Choose(a.Offset > 0, "higher", "lower"), reference)
	}
	scale, isMetric := map[string]float64{"m": 1, "cm": 0.01, "mm": 0.001}[unit]
	if !isMetric {
		scale = vertical.MetersPerUnit
	}
	if meters := scale * math.Abs(a.Offset); meters >= 0.995 {
		amount = words.FormatRounded(meters, 2) + " m"
	} else if meters > 0 {
		amount = words.FormatRounded(100*meters, 2) + " cm"
	}
	direction := "further towards " + phrase.Choose(a.Offset > 0, "+", "-") + "xyz"[axis:axis+1]
	if up := vertical.UpSigns[a.Signal]; up != 0 {
		direction = phrase.Choose(up*a.Offset > 0, "higher", "lower")
	}
	if a.IsRelative {
		direction += ", relative to the body,"
	}
	return fmt.Sprintf("%s, %s was %s %s than %s", when, f.formatObject(a.Object), amount, direction, reference)
}

// addEvidence lists the objects and times that favor the predicted class over the alternative.
func (f formatter) addEvidence(b *answer.Blocks, c clip) {
	if c.evidence == nil {
		return
	}
	order, total := rankObjects(c.evidence), max(0, c.evidence.Duration)
	for _, row := range c.evidence.Objects {
		total += max(0, floats.Sum(row[:]))
	}
	b.Add(answer.RoleSentence, fmt.Sprintf("These speak most for %s over %s (%s):", f.formatClass(c.Class), f.formatClass(c.alternativeClass), formatConfidence(c.Probabilities[c.alternativeClass])))
	for i, object := range order[:min(maxAnomalyCount, len(order))] {
		row := c.evidence.Objects[object][:]
		fraction := floats.Sum(row) / total
		if !(fraction > 0) || i > 0 && fraction < floats.Sum(c.evidence.Objects[order[0]][:])/total/4 {
			break
		}
		text := "the course of " + f.formatObject(object) + " " + formatStrongestThirds(row)
		if at := slices.IndexFunc(c.alternativeAnomalies, func(a activity.Anomaly) bool { return a.Object == object }); at >= 0 {
			text = f.formatAnomaly(c.alternativeAnomalies[at], "in "+f.formatClass(c.alternativeClass))
		}
		b.Add(answer.RoleListItem, fmt.Sprintf("%s (%.0f%% of the evidence).", words.Capitalize(text), 100*fraction))
	}
	if fraction := c.evidence.Duration / total; fraction > 0.1 {
		b.Add(answer.RoleListItem, fmt.Sprintf("It took %s, and %s usually takes %s (%.0f%% of the evidence).", f.FormatDuration(c.seconds),
			f.formatClass(c.alternativeClass), f.FormatDuration(f.model.Classes()[c.alternativeClass].MedianSeconds), 100*fraction))
	}
	if c.referenceClass == c.Class && len(c.anomalies) > 0 && c.anomalies[0].IsRare {
		b.Add(answer.RoleSentence, "It was odd for "+f.formatClass(c.Class)+": "+f.formatAnomaly(c.anomalies[0], "I expect")+".")
	} else if c.referenceClass == c.Class && !c.isPartial && !c.IsNovel {
		b.Add(answer.RoleEvidence, "Nothing in it is odd for "+f.formatClass(c.Class)+".")
	}
	b.Add(answer.RoleEvidence, fmt.Sprintf("I learnt %s from %s, and %s from %s.", f.formatClass(c.Class), words.FormatCount(f.model.Classes()[c.Class].ExampleCount, "example"),
		f.formatClass(c.alternativeClass), words.FormatInt(f.model.Classes()[c.alternativeClass].ExampleCount)))
}

// formatStrongestThirds names the thirds that contain most of an object's evidence.
func formatStrongestThirds(row []float64) string {
	var sums [3]float64
	for i, v := range row {
		sums[i*3/len(row)] += v
	}
	isStrong := func(third int) bool { return sums[third] >= 0.6*floats.Max(sums[:]) }
	from, to := floats.MaxIdx(sums[:]), floats.MaxIdx(sums[:])+1
	for from > 0 && isStrong(from-1) {
		from--
	}
	for to < 3 && isStrong(to) {
		to++
	}
	return formatThirds(float64(from)/3, float64(to)/3)
}

// addComparison states how a clip deviates from the examples of its reference class.
func (f formatter) addComparison(b *answer.Blocks, c clip) {
	if c.isEmpty {
		f.addClassification(b, c)
		return
	}
	reference, isRare := f.model.Classes()[c.referenceClass], len(c.anomalies) > 0 && c.anomalies[0].IsRare
	lead := fmt.Sprintf("The motion %s looks like %s (%s)", f.formatClipTime(c), f.formatClass(c.Class), formatConfidence(c.Probabilities[c.Class]))
	switch {
	case c.referenceClass != c.Class && c.IsNovel:
		lead = fmt.Sprintf("The motion %s does not look like %s, nor much like anything else that I know.", f.formatClipTime(c), f.formatClass(c.referenceClass))
	case c.referenceClass != c.Class:
		lead += fmt.Sprintf(", not %s (%s).", f.formatClass(c.referenceClass), formatConfidence(c.Probabilities[c.referenceClass]))
	case isRare:
		lead += ", but it is odd."
	default:
		lead += ", and nothing in it stands out."
	}
	b.Add(answer.RoleSentence, lead)
	for _, a := range c.anomalies[:min(maxAnomalyCount, len(c.anomalies))] {
		if a.IsRare || !isRare && c.referenceClass != c.Class {
			b.Add(answer.RoleListItem, phrase.FormatSentence(f.formatAnomaly(a, "I expect")))
		}
	}
	if seconds := c.seconds; seconds > 1.5*reference.MaxSeconds || seconds < reference.MinSeconds/1.5 {
		b.Add(answer.RoleListItem, fmt.Sprintf("It took %s, and my examples took %s to %s.", f.FormatDuration(seconds), f.FormatDuration(reference.MinSeconds), f.FormatDuration(reference.MaxSeconds)))
	}
	if !isRare && c.referenceClass != c.Class && c.anomalies != nil {
		b.Add(answer.RoleEvidence, "Alone, none of these is rare in "+f.formatClass(c.referenceClass)+"; it is the whole motion that differs.")
	} else if !isRare && c.referenceClass != c.Class {
		b.Add(answer.RoleEvidence, "No one object was far off; it is the whole motion that differs.")
	}
}
