package activity

import (
	"math"

	"github.com/viterin/vek/vek32"

	"github.com/debrief-workbench/debrief/activity/internal/changepoint"
	"github.com/debrief-workbench/debrief/activity/motion"
)

// Adjacent ticks share their context, so their scores overstate the evidence. The penalty and weights scale the priors to match.
const (
	segmentPenalty        = 9
	durationPriorWeight   = 3
	transitionPriorWeight = 4
	maxDelayTicks         = 2 * typicalActivityTicks
)

func (s *segmentationModel) computePriors() []changepoint.Prior {
	priors := make([]changepoint.Prior, len(s.LogDurations))
	for class, logNormal := range s.LogDurations {
		prior := &priors[class]
		prior.MinTicks = max(1, int(min(maxActivityTicks, math.Exp(logNormal[0]-4*logNormal[1]))))
		for ticks := prior.MinTicks; ticks == prior.MinTicks || ticks <= maxActivityTicks && float64(ticks) <= math.Exp(logNormal[0]+4*logNormal[1]); ticks++ {
			z := (math.Log(float64(ticks)) - logNormal[0]) / logNormal[1]
			prior.DurationLogProbs = append(prior.DurationLogProbs, -segmentPenalty*min(1, math.Exp(logNormal[0])/(typicalActivityTicks/3))-durationPriorWeight*z*z/2)
		}
		for previous := range len(priors) + 1 {
			maxCount := 0
			for _, counts := range s.TransitionCounts {
				maxCount = max(maxCount, counts[previous])
			}
			// The cost of an unobserved transition is bounded, so that strong evidence outweighs it.
			prior.TransitionLogProbs = append(prior.TransitionLogProbs, transitionPriorWeight*max(-3, math.Log(float64(s.TransitionCounts[class][previous]+1)/float64(maxCount+1))))
		}
	}
	return priors
}

// A Segmenter segments one stream online, frame by frame.
type Segmenter struct {
	model     *Model
	resampler *resampler
	filter    *changepoint.Filter
	// tickFrames[i] is the first frame of tick droppedTicks+i.
	tickFrames   []int
	droppedTicks int
	// pending is the last segment, which is withheld because the next may extend it.
	pending   changepoint.Segment
	finalized []motion.Segment
}

func (m *Model) NewSegmenter() *Segmenter {
	segmentation := m.params.Segmentation
	s := &Segmenter{model: m, filter: changepoint.NewFilter(m.getPriors(), maxDelayTicks)}
	scores, scratch := make([]float32, len(segmentation.Bias)), make([]float32, len(segmentation.Mean))
	s.resampler = m.params.Layout.newResampler(segmentation.PeriodNanos, func(features []float32, frame int, isMissing bool) {
		segmentation.normalize(features, scratch)
		segmentation.Network.Predict(scores, features)
		vek32.Add_Inplace(scores, segmentation.Bias)
		if isMissing { // a tick with mostly missing signals is background
			vek32.Repeat_Into(scores[:len(scores)-1], scores[len(scores)-1]-segmentPenalty, len(scores)-1)
		}
		s.tickFrames = append(s.tickFrames, frame)
		s.mergeSegments(s.filter.Push(scores))
	})
	return s
}

func (s *Segmenter) mergeSegments(segments []changepoint.Segment) {
	for _, next := range segments {
		if s.pending.To > s.pending.From && next.Class == s.pending.Class && next.From == s.pending.To {
			s.pending.To = next.To
			continue
		}
		s.flush()
		s.pending = next
	}
}

func (s *Segmenter) flush() {
	if s.pending.To == s.pending.From {
		return
	}
	from, to := s.tickFrames[s.pending.From-s.droppedTicks], s.resampler.frameCount
	if s.pending.To-s.droppedTicks < len(s.tickFrames) {
		to = s.tickFrames[s.pending.To-s.droppedTicks]
	}
	if to > from {
		s.finalized = append(s.finalized, motion.Segment{Label: s.model.params.Classes[s.pending.Class].Label, From: from, To: to})
	}
	s.tickFrames, s.droppedTicks, s.pending = s.tickFrames[s.pending.To-s.droppedTicks:], s.pending.To, changepoint.Segment{}
}

// Push adds the next frame, in which a missing signal is NaN, and returns the segments that became final.
func (s *Segmenter) Push(time int64, frame []float64) (finalized []motion.Segment) {
	s.resampler.push(time, frame)
	if !s.filter.MayContinue(s.pending) {
		s.flush()
	}
	finalized, s.finalized = s.finalized, nil
	return finalized
}

// GetCurrentSegment returns the label and first frame of the most likely ongoing activity. Later frames can change the result.
func (s *Segmenter) GetCurrentSegment() (label string, from int, isActive bool) {
	current, isActive := s.filter.GetCurrentSegment()
	if !isActive {
		return "", 0, false
	}
	return s.model.params.Classes[current.Class].Label, s.tickFrames[current.From-s.droppedTicks], true
}

func (s *Segmenter) Close() []motion.Segment {
	s.resampler.close()
	s.mergeSegments(s.filter.Close())
	s.flush()
	return s.finalized
}

// Segment returns the activities in a complete stream. Frames outside the segments are background.
func (m *Model) Segment(stream motion.Frames) (segments []motion.Segment) {
	s := m.NewSegmenter()
	for frame, time := range stream.Times {
		segments = append(segments, s.Push(time, stream.Row(frame))...)
	}
	return append(segments, s.Close()...)
}
