package ulog

import (
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/runlog"
)

// Timestamps (stamps) and times are in microseconds until resolveTimes converts them to nanoseconds.
const (
	microsPerSecond = int64(1e6)
	microsPerMinute = 60 * microsPerSecond
	microsPerHour   = 60 * microsPerMinute

	// maxLagMicros is the maximum age of a sample when it is written; the logger polls slow topics.
	maxLagMicros = 5 * microsPerSecond
	// maxLeadMicros is how far one message may advance the clock without a vote of other topics.
	maxLeadMicros = microsPerSecond
	// maxPauseMicros is the longest jump that is treated as a pause in logging rather than a clock adjustment.
	maxPauseMicros = 24 * microsPerHour
	// preambleMicros is how long before the file was opened a sample still belongs to the flight.
	preambleMicros = microsPerSecond / 2
	// voteWindowSize is the number of following messages that vote on a clock jump.
	voteWindowSize = 64

	minEpochStamp = 946_684_800 * microsPerSecond // the year 2000; no vehicle has an uptime of 30 years
	maxStamp      = math.MaxInt64 / 1000

	noStamp   = int64(-1)
	beforeLog = int64(-2)
)

func sanitizeStamp(stamp uint64) int64 {
	if stamp > maxStamp {
		return 0
	}
	return int64(stamp)
}

// A timeline converts stamps to record times. ULog stores only the publisher's stamp, not the time at which a message was written.
// Messages are written in order, however, so an invalid stamp can be detected from its neighbors.
type timeline struct {
	headerStamp  int64
	tracks       []*track
	trackIndexes []int32 // the track of each message, in file order

	start, now  int64
	earliest    int64
	clockOffset int64 // added to stamps after the logger's clock is adjusted
}

// A track contains the times of one topic's messages.
type track struct {
	name  string
	index int32
	times []int64 // resolved times before nextIndex, raw stamps from it on

	nextIndex           int
	lastStamp, lastTime int64
	lastVotePosition    int // 1-based position of the last message that it voted on
	correctedCount      int
}

func (tl *timeline) addTrack(name string) *track {
	t := &track{name: name, index: int32(len(tl.tracks)), lastStamp: noStamp, lastTime: beforeLog}
	tl.tracks = append(tl.tracks, t)
	return t
}

func (tl *timeline) addStamp(t *track, stamp int64) {
	t.times = append(t.times, stamp)
	tl.trackIndexes = append(tl.trackIndexes, t.index)
}

// resolveTimes replaces every stamp with a time in nanoseconds. Each track's times are nondecreasing afterward.
func (tl *timeline) resolveTimes() {
	tl.start = tl.findStartStamp()
	tl.now, tl.earliest = tl.start, math.MaxInt64
	for position, index := range tl.trackIndexes {
		t := tl.tracks[index]
		stamp := t.times[t.nextIndex]
		t.nextIndex++
		time := tl.resolveTime(t, stamp, position)
		if time != beforeLog {
			tl.earliest = min(tl.earliest, time)
			if time != stamp && stamp != noStamp {
				t.correctedCount++
			}
		}
		t.times[t.nextIndex-1], t.lastStamp, t.lastTime = time, stamp, time
	}
	tl.earliest = min(tl.earliest, tl.now)
	for _, t := range tl.tracks {
		for i, time := range t.times {
			t.times[i] = min(max(time, tl.earliest), maxStamp) * 1000
		}
	}
}

// findStartStamp returns headerStamp, unless the messages use another clock.
func (tl *timeline) findStartStamp() int64 {
	var stamps []int64
	for _, t := range tl.tracks {
		for _, stamp := range t.times[:min(len(t.times), 3)] {
			if stamp > 0 {
				stamps = append(stamps, stamp)
			}
		}
	}
	if len(stamps) == 0 || slices.ContainsFunc(stamps, func(s int64) bool { return computeDistance(s, tl.headerStamp) < maxLagMicros }) {
		return tl.headerStamp
	}
	slices.Sort(stamps)
	median := stamps[len(stamps)/2]
	if tl.headerStamp > 0 && computeDistance(median, tl.headerStamp) < microsPerMinute {
		return tl.headerStamp
	}
	first, _ := slices.BinarySearch(stamps, median-microsPerHour)
	return stamps[first]
}

// resolveTime returns the time of the message at position, and advances tl.now.
func (tl *timeline) resolveTime(t *track, stamp int64, position int) int64 {
	if stamp <= 0 {
		return tl.now
	}
	time, isFirst := stamp+tl.clockOffset, t.lastStamp == noStamp
	switch lag := tl.now - time; {
	case lag < -maxLeadMicros || lag > maxLagMicros && stamp < t.lastStamp:
		tl.handleClockJump(time, position)
		return tl.now
	case time < tl.start-preambleMicros:
		// The logger begins with each topic's latest samples, however old they are.
		isQueued := t.lastTime == beforeLog && stamp > t.lastStamp && tl.now-tl.start < maxLagMicros
		if (isFirst || isQueued) && isEpoch(time) == isEpoch(tl.start) {
			return beforeLog
		}
		return tl.now
	case time < t.lastTime, lag > maxLagMicros && !isFirst, lag > maxLeadMicros && stamp == t.lastStamp:
		return tl.now
	}
	tl.now = max(tl.now, time)
	return time
}

// handleClockJump advances tl.now to time if a majority of topics also jump there. If the jump is backward or exceeds maxPauseMicros,
// which could add years to the flight, it adjusts clockOffset instead.
func (tl *timeline) handleClockJump(time int64, position int) {
	agreeCount, disagreeCount := 0, 0
	for _, index := range tl.trackIndexes[position+1 : min(position+1+voteWindowSize, len(tl.trackIndexes))] {
		t := tl.tracks[index]
		if t.lastVotePosition == position+1 {
			continue
		}
		t.lastVotePosition = position + 1
		stamp := t.times[t.nextIndex]
		switch voterTime := stamp + tl.clockOffset; {
		case stamp <= 0 || stamp == t.lastStamp || voterTime < min(time, tl.now)-maxLagMicros:
			// A repeated or stale stamp is no evidence about the clock.
		case computeDistance(voterTime, time) < computeDistance(voterTime, tl.now):
			agreeCount++
		default:
			disagreeCount++
		}
	}
	jump := time - tl.now
	switch {
	case agreeCount+disagreeCount == 0 && jump > 0 && jump <= max(microsPerMinute, tl.now-tl.start):
		tl.now = time
	case agreeCount <= disagreeCount:
	case jump > 0 && jump <= maxPauseMicros:
		tl.now = time
	default:
		tl.clockOffset -= jump
	}
}

func computeDistance(a, b int64) int64 { return max(a-b, b-a) }

func isEpoch(stamp int64) bool { return stamp >= minEpochStamp }

func (tl *timeline) getClockKind() runlog.ClockKind {
	if isEpoch(tl.start) {
		return runlog.Epoch
	}
	return runlog.Uptime
}

// getDurationSeconds returns the length of the timeline. It is valid after resolveTimes.
func (tl *timeline) getDurationSeconds() float64 {
	return float64(tl.now-tl.earliest) / float64(microsPerSecond)
}

// listCorrectedTracks returns the names of the tracks that have corrected stamps, and the total number of corrections.
func (tl *timeline) listCorrectedTracks() (names []string, messageCount int) {
	for _, t := range tl.tracks {
		if t.correctedCount > 0 {
			names = append(names, t.name)
			messageCount += t.correctedCount
		}
	}
	return names, messageCount
}
