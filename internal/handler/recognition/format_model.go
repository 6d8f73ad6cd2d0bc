package recognition

import (
	"fmt"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/debrief-workbench/debrief/activity"
	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/words"
)

// describeModel describes a newly trained model. flags are the training flags for its check.
func (f formatter) describeModel(groupColumn string, flags []string) *answer.Recognizer {
	r := &answer.Recognizer{Accuracy: words.RoundDigits(f.model.Accuracy(), 3), ExcludedLabels: f.model.SingletonLabels()}
	rows, exampleCount := [][]string{{"activity", "examples", "usually takes"}}, 0
	var scarceLabels []string
	for _, c := range f.model.Classes() {
		r.Activities = append(r.Activities, answer.ActivityClass{Label: c.Label, ExampleCount: c.ExampleCount, MedianSeconds: c.MedianSeconds})
		exampleCount += c.ExampleCount
		rows = append(rows, []string{c.Label, words.FormatInt(c.ExampleCount), f.FormatDuration(c.MedianSeconds)})
		if c.ExampleCount < 5 {
			scarceLabels = append(scarceLabels, c.Label)
		}
	}
	body, weights := f.model.Body(), f.model.ComputeObjectWeights()
	r.Objects = phrase.Map(body.Objects, func(o motion.Object) string { return o.Name })
	for range min(3, len(weights)) {
		object := floats.MaxIdx(weights)
		r.TopObjects, weights[object] = append(r.TopObjects, r.Objects[object]), -1
	}
	r.Add(answer.RoleSentence, fmt.Sprintf("I learnt %d activities from %s.", len(r.Activities), words.FormatCount(exampleCount, "example")))
	r.AddTable(rows)
	r.Add(answer.RoleEvidence, fmt.Sprintf("I watch %s of %s: %s.", words.FormatCount(len(body.Signals), "signal"), words.FormatCount(len(r.Objects), "object"), words.FormatTruncatedList(r.Objects, 6)))
	if len(r.Objects) > len(r.TopObjects) {
		r.Add(answer.RoleEvidence, "The most telling are "+words.FormatList(r.TopObjects, "and")+".")
	}
	r.Add(answer.RoleEvidence, fmt.Sprintf("While choosing my settings I was right on %.0f%% of held-out examples. The check scores me afresh, by %s.", 100*r.Accuracy, groupColumn))
	if r.ExcludedLabels != nil {
		r.Add(answer.RoleNote, "I left out "+words.FormatTruncatedList(r.ExcludedLabels, 5)+", as one example is too few.")
	}
	if scarceLabels != nil {
		r.Add(answer.RoleNote, "There are under five examples of "+words.FormatTruncatedList(scarceLabels, 5)+"; more would make me surer.")
	}
	f.AddCheck(&r.Blocks, "activity eval", "", flags...)
	f.AddLogsNote(&r.Blocks)
	return r
}

func describeEvaluation(e *activity.Evaluation, groupColumn string) *answer.ActivityScores {
	const maxColumnCount = 20 // of the printed confusion matrix
	if e.IsSplitByClip {
		groupColumn = "clip"
	}
	correctCount := e.CorrectCounts[len(e.CorrectCounts)-1]
	toFraction := func(n int) float64 { return words.RoundDigits(float64(n)/float64(e.ClipCount), 4) }
	s := &answer.ActivityScores{GroupColumn: groupColumn, FoldCount: e.FoldCount, ClipCount: e.ClipCount, Accuracy: toFraction(correctCount), PartialAccuracy: map[string]float64{},
		Confidence: words.RoundDigits(e.MeanConfidence, 4), NovelCount: e.NovelCount, Labels: e.Labels, Confusion: e.Confusion, Precision: e.Precision, Recall: e.Recall}
	s.Add(answer.RoleSentence, fmt.Sprintf("I classified %s rightly (%s), in %d folds by %s.",
		phrase.FormatOutOf(correctCount, e.ClipCount, "clip"), phrase.FormatPercent(correctCount, e.ClipCount), e.FoldCount, groupColumn))
	partialRows := [][]string{{"seen"}, {"right"}}
	for i, fraction := range e.PrefixFractions {
		s.PartialAccuracy[strconv.Itoa(int(100*fraction))] = toFraction(e.CorrectCounts[i])
		partialRows[0] = append(partialRows[0], fmt.Sprintf("%.0f%%", 100*fraction))
		partialRows[1] = append(partialRows[1], fmt.Sprintf("%.1f%%", 100*toFraction(e.CorrectCounts[i])))
	}
	s.AddTable(partialRows)
	s.Add(answer.RoleEvidence, fmt.Sprintf("My mean confidence was %.1f%%, and I noted %s as perhaps none of these.", 100*e.MeanConfidence, words.FormatCount(e.NovelCount, "clip")))
	if e.DetectedCount > 0 {
		s.SegmentF1 = new(words.RoundDigits(2*float64(e.MatchedCount)/float64(e.DetectedCount+e.ClipCount), 4))
		s.Add(answer.RoleSentence, fmt.Sprintf("In whole streams I found %s, and %s of the clips among them: a segmental F1 of %.1f at 50%% overlap.",
			words.FormatCount(e.DetectedCount, "segment"), words.FormatInt(e.MatchedCount), *s.SegmentF1*100))
	}
	s.Add(answer.RoleSentence, "Each row is a true activity, and each numbered column what it was taken for:")
	rows := [][]string{{"", "activity", "recall", "precision"}}
	for truth, counts := range e.Confusion {
		row := []string{strconv.Itoa(truth + 1), e.Labels[truth], fmt.Sprintf("%.0f%%", 100*e.Recall[truth]), fmt.Sprintf("%.0f%%", 100*e.Precision[truth])}
		for _, count := range counts[:min(maxColumnCount, len(counts))] {
			row = append(row, phrase.Choose(count == 0, ".", strconv.Itoa(count)))
		}
		rows = append(rows, row)
		if truth < maxColumnCount {
			rows[0] = append(rows[0], row[0])
		}
	}
	s.AddTable(rows)
	if len(e.Labels) > maxColumnCount {
		s.Add(answer.RoleNote, fmt.Sprintf("Only the first %d columns are shown; --json has all.", maxColumnCount))
	}
	if e.IsSplitByClip {
		s.Add(answer.RoleNote, "Some activity is in only one run, so clips of one run tested each other. New runs may score lower.")
	}
	return s
}
