package session

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A Motion is a log sampled at the records of a body's signals.
type Motion struct {
	*runlog.Steps
	Body   motion.Body
	Reader *motion.Reader
}

// FindMotion builds a body from the signals that match patterns or, if patterns is nil, from all that are not ignored.
// It omits the action's signals and those in excluded.
func (s *Session) FindMotion(log *runlog.Log, patterns []string, excluded ...string) (*Motion, error) {
	isRequested, isIgnored := project.NewMatcher(patterns), project.NewMatcher(s.Project.IgnorePatterns)
	isActionSignal := func(runlog.Signal) bool { return false }
	if spec, scope, err := s.LabelSteps(log, false); err == nil && !spec.IsInferred {
		isActionSignal = func(signal runlog.Signal) bool { return signal.Name == spec.Signal }
		if patterns == nil {
			isActionSignal = spec.MatchActionSignals(scope)
		}
	}
	steps := runlog.NewSteps(log, log.FindLargestStream())
	body := motion.InferBody(steps, s.Project.Objects, func(signal runlog.Signal) bool {
		return !isActionSignal(signal) && !slices.Contains(excluded, signal.Name) && (isRequested(signal.Name) || patterns == nil && !isIgnored(signal.Name))
	})
	if isMoving := body.HasMotion(steps); !isMoving && patterns != nil {
		return nil, fmt.Errorf("no varying numeric signal matches %s; `debrief info --signals` lists the names", words.FormatList(patterns, "or"))
	} else if !isMoving {
		return nil, errors.New("no numeric signal varies within a run, so there is no motion; check the logs with `debrief info --signals`")
	}
	return ReadMotion(log, body)
}

// ReadMotion reads body from log, at the rows of the stream that has the most values of its signals.
// It also returns a Motion if the error is a [motion.MissingSignalsError].
func ReadMotion(log *runlog.Log, body motion.Body) (*Motion, error) {
	steps, signalCounts := runlog.NewSteps(log, log.FindLargestStream()), map[*runlog.Stream]int{}
	for _, name := range body.Signals {
		if signal, ok := steps.LookupSignalIgnoreCase(name); ok {
			signalCounts[signal.Stream]++
		}
	}
	if len(signalCounts) > 0 {
		steps = runlog.NewSteps(log, slices.MaxFunc(log.Streams, func(a, b *runlog.Stream) int {
			return signalCounts[a]*len(a.Times) - signalCounts[b]*len(b.Times)
		}))
	}
	reader, err := body.NewReader(steps)
	return &Motion{steps, body, reader}, err
}

// ReadFrames returns all frames of run.
func (m *Motion) ReadFrames(run int) motion.Frames {
	return m.Reader.ReadFrames(m.Source.GetRowRange(run))
}

// ListLabeledSegments converts the labeled spans of run to frame ranges. labels may be on another stream than m.
func (m *Motion) ListLabeledSegments(labels *runlog.Steps, run int) (segments []motion.Segment) {
	firstRow, endRow := m.Source.GetRowRange(run)
	from, to := labels.Source.GetRowRange(run)
	findFrame := func(t int64) int {
		return sort.Search(endRow-firstRow, func(i int) bool { return m.Source.Times[firstRow+i] >= t })
	}
	if spans := m.Log.Runs[run].Spans; labels.Source != m.Source && len(spans) == to-from {
		for i, s := range spans {
			segments = append(segments, motion.Segment{Label: labels.Action.Format(labels.Action.At(from + i)), From: findFrame(s.Start), To: findFrame(s.End + 1)})
		}
	} else {
		for _, s := range labels.FindActionSpans(run) {
			switch {
			case labels.Source == m.Source:
				segments = append(segments, motion.Segment{Label: s.Label, From: s.From - firstRow, To: s.To - firstRow})
			case s.To == to: // a topic's last label lasts until the end of the run
				segments = append(segments, motion.Segment{Label: s.Label, From: findFrame(s.Start), To: endRow - firstRow})
			default:
				segments = append(segments, motion.Segment{Label: s.Label, From: findFrame(s.Start), To: findFrame(s.End)})
			}
		}
	}
	return slices.DeleteFunc(segments, func(s motion.Segment) bool { return s.To <= s.From || IsBackgroundLabel(s.Label) })
}

// IsBackgroundLabel reports whether label is a conventional name for the absence of an activity.
func IsBackgroundLabel(label string) bool {
	return slices.Contains([]string{"", "none", "background", "unlabelled", "unlabeled", "noactivity"}, words.Normalize(label)) && strings.Trim(label, "+<>^") == label
}
