package ulog_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/debrief-workbench/debrief/runlog"
)

// generateTwoClockLog writes two topics with the given stamps, and a third with the stamps from getOutlierStamp.
func generateTwoClockLog(headerStamp uint64, stamps []uint64, getOutlierStamp func(i int) uint64) *logWriter {
	w := newLogWriter(headerStamp)
	a, b, c := w.addTopic("a", sampleFormat), w.addTopic("b", sampleFormat), w.addTopic("outlier", sampleFormat)
	for i, stamp := range stamps {
		w.writeSample(a, stamp, 0)
		w.writeSample(b, stamp, 0)
		w.writeSample(c, getOutlierStamp(i), 0)
	}
	return w
}

func generateStamps(start, step uint64, n int) (stamps []uint64) {
	for i := range uint64(n) {
		stamps = append(stamps, start+i*step)
	}
	return stamps
}

func TestTimelineCorrectsInvalidStamps(t *testing.T) {
	for _, start := range []uint64{bootStamp, epochStamp} {
		stamps := generateStamps(start, 100*ms, 100)
		replaceStamp := func(row int, stamp uint64) func(int) uint64 {
			return func(i int) uint64 { return slices.Replace(slices.Clone(stamps), row, row+1, stamp)[i] }
		}
		for name, getOutlierStamp := range map[string]func(int) uint64{
			"zero":           func(int) uint64 { return 0 },
			"stuck":          func(int) uint64 { return start - 50*second },
			"another clock":  func(i int) uint64 { return stamps[i] - start + bootStamp + epochStamp - start },
			"ahead":          func(i int) uint64 { return stamps[i] + 1000*second },
			"one step back":  replaceStamp(50, stamps[40]),
			"first ahead":    replaceStamp(0, start+1000*second),
			"last far ahead": replaceStamp(99, start+epochStamp),
			"beyond int64":   replaceStamp(7, 1<<63),
		} {
			r := generateTwoClockLog(start, stamps, getOutlierStamp).readBytes(t)
			assertEqual(t, name, r.Streams[2].Times, convertToNanos(stamps...))
			assertEqual(t, name+": valid topic", r.Streams[0].Times, convertToNanos(stamps...))
			assertEqual(t, name+": recorded", r.Streams[2].FindColumn("timestamp").Storage[50], float64(getOutlierStamp(50)))
			assertEqual(t, name+": epoch", r.Clock == runlog.Epoch, start == epochStamp)
			assertSingleWarning(t, r, "(outlier)")
		}
	}
}

func TestTimelineClampsStaleFirstSample(t *testing.T) {
	stamps := generateStamps(bootStamp, 100*ms, 20)
	r := generateTwoClockLog(bootStamp, stamps, func(i int) uint64 { return append([]uint64{2 * second}, stamps[1:]...)[i] }).readBytes(t)
	assertEqual(t, "times", r.Streams[2].Times, convertToNanos(stamps...))
	assertEqual(t, "warnings", r.Warnings, nil)
}

func TestTimelineCompensatesClockAdjustment(t *testing.T) {
	for _, adjustedStamp := range []uint64{epochStamp, 10 * second} {
		stamps := append(generateStamps(bootStamp, 100*ms, 50), generateStamps(adjustedStamp, 100*ms, 50)...)
		r := generateTwoClockLog(bootStamp, stamps, func(i int) uint64 { return stamps[i] }).readBytes(t)
		expected := append(generateStamps(bootStamp, 100*ms, 50), generateStamps(bootStamp+4900*ms, 100*ms, 50)...)
		assertEqual(t, "times", r.Streams[0].Times, convertToNanos(expected...))
		assertSingleWarning(t, r, "150 messages")
	}
}

func TestTimelinePreservesValidStamps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		now := rapid.SampledFrom([]uint64{ms, bootStamp, epochStamp}).Draw(t, "start")
		w := newLogWriter(rapid.SampledFrom([]uint64{now, 0}).Draw(t, "opened"))
		ids := []uint16{w.addTopic("a", sampleFormat), w.addTopic("b", sampleFormat), w.addTopic("c", sampleFormat)}
		expected := make([][]uint64, len(ids))
		// Pauses of any length up to a minute, and topics at any rates.
		for _, step := range rapid.SliceOf(rapid.SampledFrom([]uint64{1, ms, 300 * ms, 2 * second, 50 * second})).Draw(t, "steps") {
			i := rapid.IntRange(0, 2).Draw(t, "topic")
			w.writeSample(ids[i], now, 0)
			expected[i] = append(expected[i], now)
			now += step
		}
		r := w.readBytes(t)
		for i, s := range r.Streams {
			assertEqual(t, s.Name, s.Times, convertToNanos(expected[i]...))
		}
		assertEqual(t, "warnings", r.Warnings, nil)
	})
}

func TestTimelineSortedForArbitraryStamps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stamp := rapid.OneOf(rapid.Uint64(), rapid.Uint64Range(bootStamp-9*second, bootStamp+9*second), rapid.Uint64Range(epochStamp, epochStamp+9*second))
		w := newLogWriter(stamp.Draw(t, "opened"))
		ids := rapid.SampledFrom([]uint16{w.addTopic("a", sampleFormat), w.addTopic("b", sampleFormat), w.addTopic("c", sampleFormat)})
		for _, s := range rapid.SliceOfN(stamp, 5, 60).Draw(t, "stamps") {
			w.writeSample(ids.Draw(t, "topic"), s, 0)
		}
		checkInvariants(t, w.readBytes(t))
	})
}
