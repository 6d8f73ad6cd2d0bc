package recognition

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"

	"github.com/debrief-workbench/debrief/activity"
	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/internal/session"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/load"
)

// Segment finds the activities in each run. JSON Lines on standard input are processed as they arrive:
// onUpdate then receives each segment, and the result is nil.
func (h *Handler) Segment(ctx context.Context, run string, onUpdate func([]answer.LiveSegment) error) (*answer.ActivityTimelines, error) {
	if slices.Equal(h.session.LogPaths, []string{load.StdinPath}) && run == "" {
		return h.segmentStdin(ctx, onUpdate)
	}
	r, m, err := h.readModelMotion(ctx)
	if err != nil {
		return nil, err
	}
	log := m.Log
	if run != "" {
		runIndex, err := session.FindRun(log, run)
		if err != nil {
			return nil, err
		}
		log = log.SelectRuns([]int{runIndex})
	}
	h.session.ReportStage("segmenting")
	return r.buildTimelines(ctx, log)
}

func (r *recognizer) buildTimelines(ctx context.Context, log *runlog.Log) (*answer.ActivityTimelines, error) {
	m, err := r.readMotion(log)
	if err != nil {
		return nil, err
	}
	runs := make([]answer.ActivityTimeline, len(log.Runs))
	parallel.For(len(runs), func(run int) { runs[run] = ConvertTimeline(m.Steps, run, r.segmentRun(ctx, m, run)) })
	return &answer.ActivityTimelines{Runs: phrase.Choose(len(runs) > 0, runs, nil)}, ctx.Err()
}

// A liveStream is one run that is being segmented.
type liveStream struct {
	*activity.Segmenter
	run              runlog.Run
	times            []int64 // of the frames from index firstFrame on
	firstFrame       int
	provisionalLabel string
}

func (s *liveStream) finalizeSegments(completed []motion.Segment) (updates []answer.LiveSegment) {
	for _, segment := range completed {
		end := s.run.ToDisplayTime(s.times[segment.To-1-s.firstFrame])
		updates = append(updates, answer.LiveSegment{Run: s.run.ID, Label: segment.Label, Start: s.run.ToDisplayTime(s.times[segment.From-s.firstFrame]), End: &end})
		s.times, s.firstFrame = s.times[segment.To-s.firstFrame:], segment.To
	}
	return updates
}

func (h *Handler) segmentStdin(ctx context.Context, onUpdate func([]answer.LiveSegment) error) (result *answer.ActivityTimelines, err error) {
	r, err := h.findSavedRecognizer()
	if err != nil {
		return nil, err
	}
	loadOptions, streamByID, hasStarted := h.session.BuildLoadOptions(), map[string]*liveStream{}, false
	var streams []*liveStream
	loadOptions.Stdin, loadOptions.ReportProgress = cmp.Or[io.Reader](loadOptions.Stdin, os.Stdin), nil
	err = load.Follow(ctx, loadOptions, func(log *runlog.Log, isComplete bool) (err error) {
		for _, warning := range log.Warnings {
			h.session.Warn(warning)
		}
		if isComplete {
			result, err = r.buildTimelines(ctx, log)
			return err
		} else if len(log.Runs) == 0 {
			return nil
		}
		m, absentErr := r.readMotion(log) // a line may lack any field
		if !hasStarted && absentErr != nil {
			h.session.Warn("until they come, these are taken as missing: " + absentErr.Error())
		}
		hasStarted = true
		var updates []answer.LiveSegment
		for run, record := range log.Runs {
			s := streamByID[record.ID]
			if s == nil {
				s = &liveStream{Segmenter: r.NewSegmenter(), run: record}
				streamByID[record.ID], streams = s, append(streams, s)
			}
			frames := m.Reader.ReadRaw(m.Source.GetRowRange(run))
			for i, time := range frames.Times {
				if m.Reader.HasSampleInterval() { // frame times restart at 0 in each batch of lines
					time = int64(s.firstFrame+len(s.times)) * r.frameRate.PeriodNanos
				}
				s.times = append(s.times, m.Source.Times[m.Source.RunBounds[run]+i])
				updates = append(updates, s.finalizeSegments(s.Push(time, frames.Row(i)))...)
				if label, from, isInProgress := s.GetCurrentSegment(); isInProgress && label != s.provisionalLabel {
					s.provisionalLabel = label
					updates = append(updates, answer.LiveSegment{Run: s.run.ID, Label: label, Start: s.run.ToDisplayTime(s.times[max(0, from-s.firstFrame)])})
				} else if len(updates) > 0 && updates[len(updates)-1].End != nil && updates[len(updates)-1].Label == s.provisionalLabel && !isInProgress {
					s.provisionalLabel = ""
				}
			}
		}
		return onUpdate(updates)
	})
	for _, s := range streams {
		if err == nil {
			err = onUpdate(s.finalizeSegments(s.Close()))
		}
	}
	return result, err
}

// segmentRun reads a run in chunks, so that memory use does not grow with its length.
func (r *recognizer) segmentRun(ctx context.Context, m *session.Motion, run int) (segments []motion.Segment) {
	const chunkFrameCount = 1024
	segmenter := r.NewSegmenter()
	for from, end := m.Source.GetRowRange(run); from < end && ctx.Err() == nil; from += chunkFrameCount {
		frames := m.Reader.ReadRaw(from, min(from+chunkFrameCount, end))
		for i, time := range frames.Times {
			segments = append(segments, segmenter.Push(time, frames.Row(i))...)
		}
	}
	return append(segments, segmenter.Close()...)
}

// ConvertTimeline replaces the frame indexes of a run's segments with the display times of their first and last frames.
func ConvertTimeline(steps *runlog.Steps, run int, segments []motion.Segment) answer.ActivityTimeline {
	r, times := &steps.Log.Runs[run], steps.Source.Times[steps.Source.RunBounds[run]:]
	timeline := answer.ActivityTimeline{Run: r.ID, Segments: []answer.Segment{}}
	for _, s := range segments {
		timeline.Segments = append(timeline.Segments, answer.Segment{Label: s.Label, Start: r.ToDisplayTime(times[s.From]), End: r.ToDisplayTime(times[s.To-1])})
	}
	return timeline
}
