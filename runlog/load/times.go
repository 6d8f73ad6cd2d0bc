package load

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/debrief-workbench/debrief/runlog"
)

// Numbers that fall between the years 2000 and 2100 in some unit are read as Unix times.
const minEpochSeconds, maxEpochSeconds = 946_684_800, 4_102_444_800

// inferClock returns the clock of the time column c, and the unit of its values.
func inferClock(c *runlog.Column) (runlog.Clock, time.Duration) {
	if c.Kind == runlog.Date {
		return runlog.Clock{Kind: runlog.Epoch}, time.Second
	}
	_, declaredUnit := splitUnit(c.Field + " " + c.Unit)
	if c.Field == rostopicTimeField {
		declaredUnit = time.Nanosecond
	}
	extent := runlog.NewExtent()
	for _, v := range c.Storage {
		if v != 0 { // among Unix times, 0 is an unset stamp
			extent.Add(v)
		}
	}
	units := []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}
	for _, unit := range units {
		maxSeconds := extent.Max * unit.Seconds()
		// Microseconds since boot reach the same magnitudes, but increase by thousands per row.
		hasSmallIncrements := (extent.Max-extent.Min)*unit.Seconds() < 1000*float64(extent.Count) || extent.Count < 100 && extent.Min > 0.9*extent.Max
		if (declaredUnit == unit || declaredUnit == 0 && hasSmallIncrements) && maxSeconds >= minEpochSeconds && maxSeconds <= maxEpochSeconds {
			return runlog.Clock{Kind: runlog.Epoch}, unit
		}
	}
	if c.Field == rostopicTimeField {
		return runlog.Clock{Kind: runlog.Uptime}, declaredUnit
	}
	// Raw times are displayed as written, so a unit that would overflow int64 nanoseconds can be reduced.
	unit := cmp.Or(declaredUnit, time.Second)
	for unit > 1 && max(extent.Max, -extent.Min)*float64(unit) > math.MaxInt64/2 {
		unit = max(1, unit/1000)
	}
	return runlog.Clock{Kind: runlog.RawTime, Unit: unit}, unit
}

// convertSerialDates converts start and end from spreadsheet serial dates (days since 30 December 1899), and reports whether it did.
// It requires every start to be in this century and every duration to be below 1, which would be implausible in seconds.
func convertSerialDates(start, end *runlog.Column, zone *time.Location) bool {
	const year2000, year2100 = 36_526, 73_051
	if _, unit := splitUnit(start.Field + " " + start.Unit); unit != 0 || start.Kind != runlog.Number || end.Kind != runlog.Number || len(start.Storage) == 0 {
		return false
	}
	for row, v := range start.Storage {
		if v < year2000 || v > year2100 || end.Storage[row]-v >= 1 {
			return false
		}
	}
	for _, c := range []*runlog.Column{start, end} {
		for row, v := range c.Storage {
			if day, fraction := math.Modf(v); v-v == 0 {
				c.Storage[row] = float64(time.Date(1899, 12, 30+int(day), 0, 0, int(math.Round(fraction*86_400)), 0, cmp.Or(zone, time.UTC)).Unix())
			}
		}
		c.Kind = runlog.Date
	}
	return true
}

// fillMissingTimes gives each row without a time that of the previous row, and returns the number of such rows.
func fillMissingTimes(values []float64, clock runlog.Clock) (filledCount int) {
	isTime := func(v float64) bool { return v-v == 0 && (v != 0 || clock.Kind != runlog.Epoch) }
	for i, previous := 0, slices.IndexFunc(values, isTime); i < len(values) && previous >= 0; i++ {
		if isTime(values[i]) {
			previous = i
		} else {
			values[i] = values[previous]
			filledCount++
		}
	}
	return filledCount
}

func convertToNanoseconds(values []float64, clock runlog.Clock, unit time.Duration) []int64 {
	times := make([]int64, len(values))
	for i, v := range values {
		if clock.Kind == runlog.Epoch {
			// A float64 resolves a Unix time to a quarter of a microsecond, so round to microseconds.
			times[i] = int64(math.Round(v*(float64(unit)/1e3))) * 1e3
		} else {
			times[i] = int64(math.Round(max(math.MinInt64/2, min(v*float64(unit), math.MaxInt64/2))))
		}
	}
	return times
}

// findTimeRestarts returns the rows at which a raw time restarts, as it does when episodes are concatenated without a run column.
func findTimeRestarts(times []int64) (rows []int) {
	const minRunRowCount = 3
	start := 0
	for i := 1; i < len(times); i++ {
		if times[i] >= times[i-1] {
			continue
		}
		if elapsed := times[i-1] - times[start]; i-start < minRunRowCount || times[i]-times[start] > elapsed/4 {
			return nil // the rows are merely out of order
		}
		rows, start = append(rows, i), i
	}
	return rows
}

// sortByTime stably sorts each run's rows by time, and reports whether their order changed.
func sortByTime(s *runlog.Stream) (isReordered bool) {
	var order []int32
	for run := range len(s.RunBounds) - 1 {
		from, to := s.GetRowRange(run)
		if slices.IsSorted(s.Times[from:to]) {
			continue
		}
		if order == nil {
			order = make([]int32, len(s.Times))
			for row := range order {
				order[row] = int32(row)
			}
		}
		slices.SortStableFunc(order[from:to], func(a, b int32) int { return cmp.Compare(s.Times[a], s.Times[b]) })
	}
	if order != nil {
		selectRows(s, order)
	}
	return order != nil
}

// selectRows replaces the rows of s with the given ones, in that order. It does not update RunBounds.
func selectRows(s *runlog.Stream, rows []int32) {
	times := make([]int64, len(rows))
	for i, row := range rows {
		times[i] = s.Times[row]
	}
	s.Times = times
	for _, c := range s.Columns {
		c.Storage = c.Gather(rows).Storage
	}
}

func setRunTimeRanges(log *runlog.Log) {
	for i := range log.Runs {
		start, end := int64(math.MaxInt64), int64(math.MinInt64)
		for _, s := range log.Streams {
			if from, to := s.GetRowRange(i); from < to {
				start, end = min(start, s.Times[from]), max(end, s.Times[to-1])
			}
		}
		if start <= end {
			log.Runs[i].Start, log.Runs[i].End = start, end
		}
	}
}
