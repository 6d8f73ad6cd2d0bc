package activity

import (
	"context"
	"errors"
	"slices"

	"github.com/sjwhitworth/golearn/evaluation"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/internal/numeric"
)

type Evaluation struct {
	Labels    []string
	FoldCount int
	// IsSplitByClip reports that groups were split, because some activity occurs in only one.
	IsSplitByClip bool
	ClipCount     int
	// Confusion counts clips by true label and then predicted label.
	Confusion         [][]int
	Precision, Recall []float64 // 0 where the denominator is 0
	// CorrectCounts[i] counts the clips that were classified correctly from their first PrefixFractions[i].
	PrefixFractions []float64
	CorrectCounts   []int
	// MeanConfidence is the mean probability of the predicted label.
	MeanConfidence float64
	NovelCount     int
	// DetectedCount counts the segments detected in streams, and MatchedCount the true segments that have a detected one of the same
	// label with an intersection over union of at least 0.5. Both are 0 if every recording is one clip.
	DetectedCount, MatchedCount int
}

// Evaluate cross-validates over the recordings' groups. If keepGroups is true, no group is split.
func Evaluate(ctx context.Context, body motion.Body, recordings []Recording, keepGroups bool, opts Options) (*Evaluation, error) {
	classes, clips, singletonLabels := collectClips(recordings)
	if err := checkSize(body, classes, singletonLabels); err != nil {
		return nil, err
	}
	e := &Evaluation{CorrectCounts: make([]int, len(prefixCrops))}
	for _, c := range classes {
		e.Labels, e.Confusion = append(e.Labels, c.Label), append(e.Confusion, make([]int, len(classes)))
	}
	for _, c := range prefixCrops {
		e.PrefixFractions = append(e.PrefixFractions, c.to)
	}
	withSegmentation := !areAllSingleClips(recordings)
	foldOf, isEveryClassSplit := assignGroupFolds(clips)
	e.IsSplitByClip = !isEveryClassSplit && !keepGroups
	if e.IsSplitByClip {
		recordings = splitBySegment(recordings)
		_, clips, _ = collectClips(recordings)
		foldOf, _ = assignGroupFolds(clips)
	}
	for _, fold := range foldOf {
		e.FoldCount = max(e.FoldCount, fold+1)
	}
	if e.FoldCount < 2 {
		return nil, errors.New("every example is in one group, so none can be held out; pick another column with --by")
	}
	progress := opts.Progress
	opts.requiredLabels = e.Labels
	for fold := range e.FoldCount {
		var train, test []Recording
		for _, r := range recordings {
			if groupFold, ok := foldOf[r.Group]; ok && groupFold == fold {
				test = append(test, r)
			} else {
				train = append(train, r)
			}
		}
		if progress != nil {
			opts.Progress = func(done, total int) { progress(100*fold+100*done/total, 100*e.FoldCount) }
		}
		m, _, err := fitModel(ctx, body, train, opts, withSegmentation)
		if err != nil && ctx.Err() == nil {
			return nil, errors.New("a cross-validation fold has too few training examples; record at least 3 of each activity")
		} else if err != nil {
			return nil, err
		}
		for _, r := range test {
			e.addRecording(m, r)
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
		}
	}
	e.finalize()
	return e, nil
}

// assignGroupFolds maps each group to a fold, and reports whether every class is in at least two folds.
func assignGroupFolds(clips []clip) (foldOf map[int]int, isEveryClassSplit bool) {
	const maxLeaveOneOutGroups = 12
	foldOf = map[int]int{}
	for _, c := range clips {
		if _, seen := foldOf[c.group]; !seen {
			foldOf[c.group] = len(foldOf)
		}
	}
	clipFolds, isEveryClassSplit := assignFoldsByGroup(clips, innerFoldCount, func(i int) int { return clips[i].group })
	for i := 0; len(foldOf) > maxLeaveOneOutGroups && i < len(clips); i++ {
		foldOf[clips[i].group] = clipFolds[i]
	}
	return foldOf, isEveryClassSplit
}

// splitBySegment splits recordings midway between their segments, and makes each result a separate group.
func splitBySegment(recordings []Recording) (split []Recording) {
	for _, r := range recordings {
		from := 0
		for i, s := range r.Segments {
			to := r.Len()
			if i+1 < len(r.Segments) {
				to = max(s.To, (s.To+r.Segments[i+1].From)/2)
			}
			from = min(from, s.From)
			split = append(split, Recording{r.Slice(from, to), []motion.Segment{{Label: s.Label, From: s.From - from, To: s.To - from}}, len(split)})
			from = to
		}
	}
	return split
}

func (e *Evaluation) addRecording(m *Model, r Recording) {
	var detected []motion.Segment
	if m.params.Segmentation != nil {
		detected = m.Segment(r.Frames)
	}
	e.DetectedCount += len(detected)
	for _, s := range r.Segments {
		trueClass := slices.Index(e.Labels, s.Label)
		if trueClass < 0 {
			continue
		}
		var result Classification
		for i, c := range prefixCrops {
			result = m.Classify(c.apply(r.Slice(s.From, s.To)), c.to < 1)
			e.CorrectCounts[i] += boolToInt(m.Classes()[result.Class].Label == s.Label)
		}
		e.Confusion[trueClass][slices.Index(e.Labels, m.Classes()[result.Class].Label)]++
		e.ClipCount, e.NovelCount, e.MeanConfidence = e.ClipCount+1, e.NovelCount+boolToInt(result.IsNovel), e.MeanConfidence+result.Probabilities[result.Class]
		e.MatchedCount += boolToInt(slices.ContainsFunc(detected, func(f motion.Segment) bool {
			from, to, first, last := r.Times[f.From], r.Times[f.To-1], r.Times[s.From], r.Times[s.To-1]
			return f.Label == s.Label && 2*(min(to, last)-max(from, first)) >= max(to, last)-min(from, first)
		}))
	}
}

func (e *Evaluation) finalize() {
	e.MeanConfidence /= float64(e.ClipCount)
	matrix := evaluation.ConfusionMatrix{}
	for trueClass, counts := range e.Confusion {
		matrix[e.Labels[trueClass]] = map[string]int{}
		for predictedClass, count := range counts {
			matrix[e.Labels[trueClass]][e.Labels[predictedClass]] = count
		}
	}
	replaceNaN := func(ratio float64) float64 {
		if !numeric.IsFinite(ratio) { // golearn divides 0 by 0 for a label that was never predicted
			return 0
		}
		return ratio
	}
	for _, label := range e.Labels {
		e.Precision, e.Recall = append(e.Precision, replaceNaN(evaluation.GetPrecision(label, matrix))), append(e.Recall, replaceNaN(evaluation.GetRecall(label, matrix)))
	}
}
