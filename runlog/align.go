package runlog

import (
	"math"
	"slices"
	"time"
)

const (
	maxMissedPeriods    = 5                      // after this many periods without a record, a periodic signal is missing
	minStaleTimeout     = 250 * time.Millisecond // keeps jitter in a fast stream from counting as a dropout
	minPeriodicRowCount = 10                     // rows needed to estimate a rate
)

// ComputeStaleTimeout returns how long a record of s stays valid in the given run. The timeout is unlimited for topics that are
// latched, irregular or sent on change.
func (s *Stream) ComputeStaleTimeout(run int) time.Duration {
	const noTimeout = time.Duration(math.MaxInt64)
	from, to := s.GetRowRange(run)
	if s.IsLatched || to-from < minPeriodicRowCount || s.isSentOnChange(from, to) {
		return noTimeout
	}
	stride := 1 + (to-from)/2000
	var gaps []time.Duration
	for row := from + 1; row < to; row += stride {
		gaps = append(gaps, time.Duration(s.Times[row]-s.Times[row-1]))
	}
	slices.Sort(gaps)
	medianGap, longGap := gaps[len(gaps)/2], gaps[len(gaps)*9/10]
	isPeriodic := longGap > 0 && longGap <= medianGap*2
	isHighRate := len(gaps) >= 100 && longGap < minStaleTimeout // several publishers, or bursts
	if !isPeriodic && !isHighRate {
		return noTimeout
	}
	return max(maxMissedPeriods*longGap, minStaleTimeout)
}

// isSentOnChange reports whether every row in (from, to) changes the value of a discrete column.
func (s *Stream) isSentOnChange(from, to int) bool {
	var stateColumns []*Column
	for _, c := range s.Columns {
		if c.Extent == nil && (c.Kind == Bool || c.Kind == Category || c.Constants != nil) {
			stateColumns = append(stateColumns, c)
		}
	}
	for row := from + 1; row < to; row++ {
		hasChanged := func(c *Column) bool { return c.Storage[row] != c.Storage[row-1] && !IsMissing(c.Storage[row]) }
		if !slices.ContainsFunc(stateColumns, hasChanged) {
			return false
		}
	}
	return true
}

// alignRows returns, for each step, the latest row of stream at or before it, or -1 if that is absent or stale.
func (s *Steps) alignRows(stream *Stream) []int32 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if rows := s.alignedRows[stream]; rows != nil {
		return rows
	}
	rows := make([]int32, s.Len())
	for run := range s.Log.Runs {
		firstRow, endRow := stream.GetRowRange(run)
		nextRow, timeout := firstRow, int64(stream.ComputeStaleTimeout(run))
		for step, to := s.Source.GetRowRange(run); step < to; step++ {
			if stream == s.Source {
				rows[step] = int32(step)
				continue
			}
			stepTime := s.Source.Times[step]
			for nextRow < endRow && stream.Times[nextRow] <= stepTime {
				nextRow++
			}
			rows[step] = int32(nextRow - 1)
			if nextRow == firstRow || stepTime-stream.Times[nextRow-1] > timeout {
				rows[step] = -1
			}
		}
	}
	s.alignedRows[stream] = rows
	return rows
}

// A StaleInterval is a range of steps at which a periodic stream had timed out.
type StaleInterval struct {
	Stream         *Stream
	Run            int
	LastRecordTime int64
	From, To       int // step indexes; To is exclusive
	HasResumed     bool
}

// FindStaleIntervals returns the intervals in which a stream stopped or paused while the steps continued.
func (s *Steps) FindStaleIntervals() []StaleInterval {
	var intervals []StaleInterval
	for _, stream := range s.Log.Streams {
		if stream == s.Source || len(stream.Columns) == 0 {
			continue
		}
		rows := s.alignRows(stream)
		for run := range s.Log.Runs {
			_, end := stream.GetRowRange(run)
			for step, to := s.Source.GetRowRange(run); step < to; step++ {
				if rows[step] >= 0 {
					continue
				}
				lastRow := stream.FindRowAt(run, s.Source.Times[step])
				if lastRow < 0 {
					continue // the stream has not started yet
				}
				interval := StaleInterval{stream, run, stream.Times[lastRow], step, to, lastRow < end-1}
				if interval.HasResumed {
					interval.To = s.FindStepAt(run, stream.Times[lastRow+1]-1) + 1
				}
				intervals = append(intervals, interval)
				step = interval.To - 1
			}
		}
	}
	return intervals
}
