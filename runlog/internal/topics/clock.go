package topics

import (
	"slices"

	"github.com/debrief-workbench/debrief/runlog"
)

// minEpochNanos is the start of the year 2000. Earlier times are relative to boot or to the start of a simulation.
const minEpochNanos = 946684800e9

// A clockDetector infers the clock kind from message times in file order.
type clockDetector struct {
	epochCount, uptimeCount int // number of times in each range
	latestNanos             int64
	unset                   []unsetTime
}

// An unsetTime identifies a message that was recorded before the recorder's clock was set.
type unsetTime struct {
	stream        *runlog.Stream
	row           int
	neighborNanos int64 // the preceding epoch time or, if there is none, the following one
}

func (c *clockDetector) appendTime(s *runlog.Stream, timeNanos int64) {
	switch {
	case timeNanos >= minEpochNanos:
		if c.epochCount == 0 {
			for i := range c.unset {
				c.unset[i].neighborNanos = timeNanos
			}
		}
		c.epochCount++
		c.latestNanos = timeNanos
	case timeNanos == 0 || timeNanos == 1: // ROS 1 writes its minimum time, 1 ns, for an unset time.
		c.unset = append(c.unset, unsetTime{s, len(s.Times), c.latestNanos})
	default:
		c.uptimeCount++
	}
	if len(s.Times) == cap(s.Times) {
		s.Times = slices.Grow(s.Times, len(s.Times)) // Doubling copies less than append's growth policy.
	}
	s.Times = append(s.Times, timeNanos)
}

// resolve returns the clock kind. On an epoch clock a time of zero would make the run last decades, so resolve replaces each unset
// time with its neighbor's.
func (c *clockDetector) resolve() (kind runlog.ClockKind, repairedCount int) {
	if c.epochCount <= c.uptimeCount {
		return runlog.Uptime, 0
	}
	for _, u := range c.unset {
		u.stream.Times[u.row] = u.neighborNanos
	}
	return runlog.Epoch, len(c.unset)
}
