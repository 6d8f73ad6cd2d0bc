package runlog

import (
	"math"
	"time"
)

// ClockKind identifies the origin of a run's timestamps.
type ClockKind uint8

const (
	RawTime   ClockKind = iota // the numbers in a table's time column, displayed as written
	RowNumber                  // no time was logged; row n of the run is at n seconds
	Uptime                     // since boot or the start of a simulation, displayed relative to the run's start
	Epoch                      // since 1970 UTC, displayed relative to the run's start
)

// A Clock maps a run's timestamps, in nanoseconds, to the times that users read and type.
type Clock struct {
	Kind ClockKind
	Unit time.Duration // of RawTime values; zero means one second
}

func (r *Run) getTimeScale() (origin int64, unitNanoseconds float64) {
	if r.Clock.Kind == Uptime || r.Clock.Kind == Epoch {
		return r.Start, 1e9
	}
	if r.Clock.Unit == 0 {
		return 0, 1e9
	}
	return 0, float64(r.Clock.Unit)
}

// ToDisplayTime converts the timestamp t to the number that users read and type.
func (r *Run) ToDisplayTime(t int64) float64 {
	origin, unitNanoseconds := r.getTimeScale()
	return float64(t-origin) / unitNanoseconds
}

// FromDisplayTime is the inverse of [Run.ToDisplayTime].
func (r *Run) FromDisplayTime(displayTime float64) int64 {
	origin, unitNanoseconds := r.getTimeScale()
	return origin + int64(math.Round(displayTime*unitNanoseconds))
}

func ToSeconds(nanoseconds int64) float64 { return float64(nanoseconds) / 1e9 }
