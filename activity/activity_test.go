package activity

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/floats"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/internal/numeric"
)

func mustTrain(t testing.TB, body motion.Body, recordings []Recording) *Model {
	m, err := Train(context.Background(), body, recordings, Options{Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

var shared struct {
	once  sync.Once
	model *Model
}

// getSharedModel returns a model of four activities of a body with eight joints.
func getSharedModel(t *testing.T) *Model {
	shared.once.Do(func() {
		actors := newSyntheticActors(8, 4, 1)
		shared.model = mustTrain(t, actors.makeBody(), actors.recordGroups(10))
	})
	return shared.model
}

func TestClassifyFullClipsAndPrefixes(t *testing.T) {
	m, actors := getSharedModel(t), newSyntheticActors(8, 4, 2)
	for i := range 20 {
		clip := actors.record(0, i%4).Frames
		if v := m.Classify(clip, false); v.Class != i%4 || v.Probabilities[v.Class] < 0.8 || math.Abs(floats.Sum(v.Probabilities)-1) > 1e-9 {
			t.Errorf("full clip: expected class %d, actual %+v", i%4, v)
		}
		if v := m.Classify(crop{to: 0.4}.apply(clip), true); v.Class != i%4 || v.Progress > 0.75 {
			t.Errorf("40%% prefix: expected class %d, actual %+v", i%4, v)
		}
	}
}

func TestClassifyNovelActivity(t *testing.T) {
	m, actors := getSharedModel(t), newSyntheticActors(8, 4, 3)
	knownCount, unknownCount := 0, 0
	for i := range 20 {
		knownCount, unknownCount = knownCount+boolToInt(m.Classify(actors.record(0, i%4).Frames, false).IsNovel), unknownCount+boolToInt(m.Classify(actors.record(0, 4+i%4).Frames, false).IsNovel)
	}
	if knownCount > 2 || unknownCount < 16 {
		t.Errorf("marked as novel: actual %d known and %d unknown clips of 20 each, expected at most 2 and at least 16", knownCount, unknownCount)
	}
}

func TestEvidenceSumsToLogOdds(t *testing.T) {
	m, actors := getSharedModel(t), newSyntheticActors(8, 4, 4)
	for i := range 8 {
		class, alternative, isPrefix := i%4, (i+1)%4, i >= 4
		clip := actors.record(0, class).Frames
		v, e := m.Classify(clip, isPrefix), m.ComputeEvidence(clip, isPrefix, class, alternative)
		var totals []float64
		for _, row := range e.Objects {
			totals = append(totals, floats.Sum(row[:]))
		}
		if sum, logOdds := floats.Sum(totals)+e.Duration+e.Prior, math.Log(v.Probabilities[class]/v.Probabilities[alternative]); math.Abs(sum-logOdds) > 1e-3 {
			t.Errorf("sum of the evidence: actual %v, expected the log-odds %v", sum, logOdds)
		}
		if top := floats.MaxIdx(totals); top != class && top != alternative {
			t.Errorf("expected joint %d or %d to have the maximum evidence, actual %v", class, alternative, totals)
		}
	}
}

func TestFindAnomaliesDisplacedJoint(t *testing.T) {
	m, actors := getSharedModel(t), newSyntheticActors(8, 4, 5)
	for i := range 24 {
		clip, joint, third := actors.record(0, i%4).Frames, 4+actors.IntN(4), i%3
		for frame := range clip.Len() {
			clip.Row(frame)[3*joint+2] -= 0.3 * float64(boolToInt(3*frame/clip.Len() == third))
		}
		actual := slices.DeleteFunc(m.FindAnomalies(clip, i%4), func(a Anomaly) bool { return !a.IsRare })
		if len(actual) == 0 || len(actual) > 2 {
			t.Fatalf("joint %d displaced: expected 1 or 2 rare anomalies, actual %+v", joint, actual)
		}
		if a := actual[0]; a.Signal != 3*joint+2 || math.Abs(a.Offset+0.3) > 0.03 || math.Abs(3*a.From-float64(third)) > 0.3 || math.Abs(3*a.To-float64(third+1)) > 0.3 {
			t.Errorf("expected joint %d with offset -0.3 in third %d, actual %+v", joint, third, a)
		}
	}
}

// countMatches counts the expected segments that have an actual one of the same label with an intersection over union of at least 0.5.
func countMatches(expected, actual []motion.Segment) (n int) {
	for _, s := range expected {
		n += boolToInt(slices.ContainsFunc(actual, func(f motion.Segment) bool {
			return f.Label == s.Label && 2*(min(f.To, s.To)-max(f.From, s.From)) >= max(f.To, s.To)-min(f.From, s.From)
		}))
	}
	return n
}

func TestSegmentStream(t *testing.T) {
	if testing.Short() {
		t.Skip("trains several models")
	}
	actors := newSyntheticActors(8, 4, 6)
	var clips []Recording
	for i := range 32 {
		clips = append(clips, actors.record(i, i%4))
	}
	stream := actors.record(0, -1, 2, -1, 2, -1, -1, 0, 1, -1, 3, -1, 2, -1)
	for name, m := range map[string]*Model{"streams": getSharedModel(t), "single clips": mustTrain(t, actors.makeBody(), clips)} {
		if actual := m.Segment(stream.Frames); len(actual) != len(stream.Segments) || countMatches(stream.Segments, actual) != len(actual) {
			t.Errorf("trained on %s: actual %v, expected %v", name, actual, stream.Segments)
		}
	}
}

func TestSegmenterFinalizesOnline(t *testing.T) {
	stream, s := newSyntheticActors(8, 4, 7).record(0, -1, 1, -1, -1, -1, -1, -1, -1), getSharedModel(t).NewSegmenter()
	expected, wasPredicted := stream.Segments[0], false
	for frame, time := range stream.Times {
		finalized := s.Push(time, stream.Row(frame))
		if label, _, isActive := s.GetCurrentSegment(); isActive {
			wasPredicted = label == expected.Label
		}
		if finalized != nil {
			if countMatches(stream.Segments, finalized) != 1 || !wasPredicted || frame > expected.To+150 {
				t.Errorf("frame %d, predicted earlier %v: actual %v, expected %v", frame, wasPredicted, finalized, expected)
			}
			return
		}
	}
	t.Error("expected a final segment before the end of the stream")
}

func TestSegmentLongPause(t *testing.T) {
	stream := newSyntheticActors(8, 4, 8).record(0, -1, 1, -1, -1, 3, -1)
	for frame := stream.Segments[1].From - 20; frame < stream.Len(); frame++ {
		stream.Times[frame] += 1e18
	}
	if actual := getSharedModel(t).Segment(stream.Frames); len(actual) != 2 || countMatches(stream.Segments, actual) != 2 {
		t.Errorf("actual %v, expected %v", actual, stream.Segments)
	}
}

func TestDegenerateInputGivesFiniteResults(t *testing.T) {
	if testing.Short() {
		t.Skip("trains several models")
	}
	corruptions := map[string]func(f motion.Frames){
		"a constant signal": func(f motion.Frames) { fillSignals(f, 2, 3, 7) },
		"a missing joint":   func(f motion.Frames) { fillSignals(f, 3, 6, math.NaN()) },
		"all constant":      func(f motion.Frames) { fillSignals(f, 0, f.Width, 1) },
		"all missing":       func(f motion.Frames) { fillSignals(f, 0, f.Width, math.NaN()) },
		"extreme values":    func(f motion.Frames) { f.Values[0], f.Values[len(f.Values)-1] = 1e308, -1e308 },
		"equal timestamps":  func(f motion.Frames) { clear(f.Times) },
	}
	for name, corrupt := range corruptions {
		actors := newSyntheticActors(3, 2, 9)
		recordings := []Recording{actors.record(0, 0), actors.record(1, 0), actors.record(2, 1), actors.record(3, 1)} // two examples of each
		for _, r := range recordings {
			corrupt(r.Frames)
		}
		m, clip := mustTrain(t, actors.makeBody(), recordings), recordings[0].Frames
		if _, err := m.Save().Open(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		for _, frames := range []motion.Frames{clip, clip.Slice(0, 1), actors.record(0, 1).Frames} {
			v, e := m.Classify(frames, frames.Len() == 1), m.ComputeEvidence(frames, false, 0, 1)
			if _, err := json.Marshal([]any{m.Save(), v, e, m.FindAnomalies(frames, 0), m.Segment(frames)}); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func fillSignals(f motion.Frames, from, to int, v float64) {
	for frame := range f.Len() {
		for signal := from; signal < to; signal++ {
			f.Row(frame)[signal] = v
		}
	}
}

func TestClassifyMissingJoint(t *testing.T) {
	m, actors := getSharedModel(t), newSyntheticActors(8, 4, 10)
	for class := range 4 {
		clip := actors.record(0, class).Frames
		fillSignals(clip, 18, 21, math.NaN())
		if v := m.Classify(clip, false); v.Class != class || slices.ContainsFunc(m.FindAnomalies(clip, class), func(a Anomaly) bool { return a.Object == 6 }) {
			t.Errorf("joint 6 missing: expected class %d and no anomaly of that joint, actual %+v and %+v", class, v, m.FindAnomalies(clip, class))
		}
	}
}

func TestTrainSingletonLabel(t *testing.T) {
	actors := newSyntheticActors(3, 3, 11)
	if m := mustTrain(t, actors.makeBody(), []Recording{actors.record(0, 0, 1, 2, 0, 1)}); len(m.Classes()) != 2 || !slices.Equal(m.SingletonLabels(), []string{formatLabel(2)}) {
		t.Errorf("expected 2 classes and 1 singleton label, actual %v and %v", m.Classes(), m.SingletonLabels())
	}
	if _, err := Train(t.Context(), actors.makeBody(), []Recording{actors.record(0, 0, 1, 0)}, Options{}); err == nil || !strings.Contains(err.Error(), "only one example of move01") {
		t.Error(err)
	}
}

func TestTrainIndependentOfCoreCount(t *testing.T) {
	var saved [][]byte
	for _, coreCount := range []int{1, 5} {
		previousCount, actors := runtime.GOMAXPROCS(coreCount), newSyntheticActors(3, 3, 12)
		text, _ := json.Marshal(mustTrain(t, actors.makeBody(), actors.recordGroups(4)).Save())
		saved = append(saved, text)
		runtime.GOMAXPROCS(previousCount)
	}
	if !slices.Equal(saved[0], saved[1]) {
		t.Error("expected identical models on 1 and 5 cores")
	}
}

func TestTrainCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	actors := newSyntheticActors(3, 3, 13)
	if _, err := Train(ctx, actors.makeBody(), actors.recordGroups(4), Options{Progress: func(int, int) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	cancel()
}

func TestSavedModelRoundTripAndCorruption(t *testing.T) {
	if testing.Short() {
		t.Skip("opens and runs 150 models")
	}
	actors := newSyntheticActors(3, 2, 14)
	m, stream := mustTrain(t, actors.makeBody(), actors.recordGroups(3)), actors.recordShuffled(0).Frames
	text, _ := json.Marshal(m.Save())
	reopen := func(text []byte) (*Model, error) {
		var s Saved
		if err := json.Unmarshal(text, &s); err != nil {
			return nil, err
		}
		return s.Open()
	}
	reopened, err := reopen(text)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]any{m.Classify(stream, false), m.Segment(stream)}, []any{reopened.Classify(stream, false), reopened.Segment(stream)}); diff != "" {
		t.Error(diff)
	}
	values, rejectedCount := regexp.MustCompile(`[:\[,](-?[0-9.e+-]+|"[^"]*")[,}\]]`).FindAllSubmatchIndex(text, -1), 0
	for _, match := range numeric.Subsample(values, 150) {
		replacement := []string{"-1", "0", "99", "1e300", "null"}[actors.IntN(5)]
		if text[match[2]] == '"' {
			replacement = []string{`""`, `"AAAA"`, `"pair"`}[actors.IntN(3)]
		}
		if corrupted, err := reopen(slices.Concat(text[:match[2]], []byte(replacement), text[match[3]:])); err != nil {
			rejectedCount++
		} else {
			corrupted.ComputeEvidence(stream, true, 0, 1)
			corrupted.FindAnomalies(stream, corrupted.Classify(stream, false).Class)
			corrupted.Segment(stream)
		}
	}
	if rejectedCount < 30 {
		t.Errorf("actual %d corrupted models rejected, expected at least 30", rejectedCount)
	}
}

func TestOpenNamesInvalidField(t *testing.T) {
	text, _ := json.Marshal(getSharedModel(t).Save())
	for expected, corrupt := range map[string]func(s *Saved){
		"at least one is missing":              func(s *Saved) { s.Segmentation.Network = nil },
		"templates has length 3, expected 4":   func(s *Saved) { s.Templates = s.Templates[1:] },
		"layout.scale or still is 0, expected": func(s *Saved) { s.Layout.Scale[2] = 0 },
		"layout.placed is 8, expected 0 to 7":  func(s *Saved) { s.Layout.Positioned[0] = 8 },
		"a part's rate is -1":                  func(s *Saved) { s.Layout.Parts[0].VelocityPart = -1 },
		"partial.floors has length 0":          func(s *Saved) { s.Prefix.MinLikelihoods = nil },
		"a cell's part is -1":                  func(s *Saved) { s.FullClip.Cells[0].Part = -1 },
		"a cell's window.to is 25":             func(s *Saved) { s.FullClip.Cells[0].Window.To = 25 },
		"timeline.bias is NaN":                 func(s *Saved) { s.Segmentation.Bias[0] = float32(math.NaN()) },
	} {
		var s Saved
		if err := json.Unmarshal(text, &s); err != nil {
			t.Fatal(err)
		}
		corrupt(&s)
		if _, actual := s.Open(); actual == nil || !strings.Contains(actual.Error(), expected) {
			t.Errorf("actual error %v, expected %q", actual, expected)
		}
	}
}

func TestEvaluateKeepsGroupsDisjoint(t *testing.T) {
	if testing.Short() {
		t.Skip("trains several models")
	}
	// Each run has a distinct pose and an arbitrary label, so only leakage between folds could exceed the accuracy of guessing.
	actors := newSyntheticActors(3, 2, 15)
	var recordings []Recording
	for group := range 14 {
		r := actors.record(group, group%9, -1, group%9, -1, group%9)
		for i := range r.Segments {
			r.Segments[i].Label = formatLabel(group/9%2 ^ group%9%2)
		}
		recordings = append(recordings, r)
	}
	e, err := Evaluate(t.Context(), actors.makeBody(), recordings, false, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if correctCount := e.Confusion[0][0] + e.Confusion[1][1]; e.ClipCount != 42 || e.IsSplitByClip || correctCount != e.CorrectCounts[3] || correctCount > 27 {
		t.Errorf("expected 42 clips in intact groups with at most 27 correct, actual %+v", e)
	}
}
