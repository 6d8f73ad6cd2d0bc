package ulog_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/debrief-workbench/debrief/runlog"
)

// generateCounterLog writes n samples with the values 0 to n-1, and returns the offset of each.
func generateCounterLog(n int) (w *logWriter, id uint16, offsets []int) {
	w = newLogWriter(bootStamp)
	id = w.addTopic("a", sampleFormat)
	for i := range n {
		offsets = append(offsets, len(w.bytes))
		w.writeSample(id, bootStamp+uint64(i)*ms, float32(i))
	}
	return w, id, offsets
}

func TestReadTruncatedFile(t *testing.T) {
	w, _, offsets := generateCounterLog(10)
	for row := 1; row < len(offsets)-1; row++ {
		for end := offsets[row] + 1; end < offsets[row+1]; end++ {
			r := mustRead(t, w.bytes[:end], runlog.ReadOptions{})
			assertEqual(t, "messages", countMessages(r), row)
			assertSingleWarning(t, r, "cut off", fmt.Sprint("byte ", offsets[row]))
		}
	}
	assertSingleWarning(t, mustRead(t, w.bytes[:30], runlog.ReadOptions{}), "cut off")
}

func TestReadResumesAfterCorruption(t *testing.T) {
	w, _, offsets := generateCounterLog(200)
	rapid.Check(t, func(t *rapid.T) {
		start, length := rapid.IntRange(offsets[5], offsets[100]).Draw(t, "from"), rapid.IntRange(40, 400).Draw(t, "length")
		file := slices.Clone(w.bytes)
		copy(file[start:], bytes.Repeat([]byte{rapid.SampledFrom([]byte{0, 0xff, 0x5c}).Draw(t, "filler")}, length))
		r := mustRead(t, file, runlog.ReadOptions{})
		assertSingleWarning(t, r, "damaged")
		s := r.Streams[0]
		if lostCount := len(offsets) - len(s.Times); lostCount > length/(offsets[1]-offsets[0])+3 {
			t.Fatalf("lost %d messages to %d bytes", lostCount, length)
		}
		for row, x := range s.FindColumn("x").Storage {
			assertEqual(t, "time", s.Times[row], int64(bootStamp)*1000+int64(x)*1e6)
		}
	})
}

func TestReadCorruptionLongerThanBuffer(t *testing.T) {
	w, _, offsets := generateCounterLog(10)
	r := mustRead(t, slices.Insert(w.bytes, offsets[5], make([]byte, 3<<20)...), runlog.ReadOptions{})
	assertEqual(t, "values", r.Streams[0].FindColumn("x").Storage, []float64{0, 1, 2, 3, 5, 6, 7, 8, 9})
}

func TestReadCorruptLengthLosesOneMessage(t *testing.T) {
	for _, length := range []uint16{0, 5, 31, 65535} {
		w, _, offsets := generateCounterLog(10)
		le.PutUint16(w.bytes[offsets[4]:], length)
		r := w.readBytes(t)
		assertEqual(t, "values", r.Streams[0].FindColumn("x").Storage, []float64{0, 1, 2, 3, 5, 6, 7, 8, 9})
		assertSingleWarning(t, r, "17 damaged bytes", fmt.Sprint("byte ", offsets[4]))
	}
}

func generateAppendedLog() *logWriter {
	w, id, offsets := generateCounterLog(3)
	w.bytes = w.bytes[:offsets[2]+7]
	w.startAppending()
	w.writeSample(id, bootStamp+9*ms, 9)
	w.writeMessage('M', []byte{0, 23}, []byte("char[4] hardfault_plain"), []byte("dump"))
	return w
}

func TestReadAppendedData(t *testing.T) {
	r := generateAppendedLog().readBytes(t)
	assertEqual(t, "values", r.Streams[0].FindColumn("x").Storage, []float64{0, 1, 9})
	assertEqual(t, "warnings", r.Warnings, nil)
	assertEqual(t, "crash", r.Events[0].Level, "fatal")
}

func TestReadWarnsOfUnusableMessages(t *testing.T) {
	for substring, write := range map[string]func(*logWriter){
		"lost 70 ms of data in 2 dropouts": func(w *logWriter) { w.writeMessage('O', pack[uint16](30)); w.writeMessage('O', pack[uint16](40)) },
		"2 messages of an unknown kind":    func(w *logWriter) { w.writeMessage('Z', []byte("new")); w.writeSample(99, bootStamp, 0) },
		"could not decode lost":            func(w *logWriter) { w.writeSample(w.subscribe("lost", 0), bootStamp, 0) },
		"could not decode outer":           func(w *logWriter) { w.writeSample(w.addTopic("outer", "uint64_t timestamp;inner x;"), bootStamp, 0) },
	} {
		w, id, _ := generateCounterLog(2)
		write(w)
		w.writeSample(id, bootStamp+second, 2)
		r := w.readBytes(t)
		assertEqual(t, substring, r.Streams[0].FindColumn("x").Storage, []float64{0, 1, 2})
		assertSingleWarning(t, r, substring)
	}
}

func TestReadRejectsInvalidFiles(t *testing.T) {
	for substring, write := range map[string]func(*logWriter){
		"not a ULog":        func(w *logWriter) { w.bytes = []byte("t,x\n") },
		"within its header": func(w *logWriter) { w.bytes = w.bytes[:10] },
		"incompat_flags":    func(w *logWriter) { w.bytes[incompatibleFlagsOffset] = 2 },
		"contains itself":   func(w *logWriter) { w.writeFormat("b", "a x;"); w.addTopic("a", "b[2] x;") },
		"invalid field":     func(w *logWriter) { w.addTopic("a", "float[4000000000] x;") },
		"exceeds 65535":     func(w *logWriter) { w.writeFormat("b", "double[8000] x;"); w.addTopic("a", "b[60000] x;") },
		"nested more": func(w *logWriter) {
			for i := range 100 {
				w.writeFormat(fmt.Sprint("t", i), fmt.Sprintf("t%d x;", i+1))
			}
			w.subscribe("t0", 0)
		},
	} {
		w := newLogWriter(bootStamp)
		write(w)
		_, err := readBytes(w.bytes, runlog.ReadOptions{})
		if e, ok := errors.AsType[*runlog.ReadError](err); !ok || e.Path != "flight.ulg" || e.Hint == "" || !strings.Contains(e.Problem, substring) {
			t.Errorf("expected an error containing %q, actual %v", substring, err)
		}
	}
}

// checkInvariants checks the properties that callers of Read rely on.
func checkInvariants(t testingT, r *runlog.Recording) {
	for _, s := range r.Streams {
		if !slices.IsSorted(s.Times) || len(s.Times) > 0 && s.Times[0] < 0 {
			t.Fatalf("%s: expected sorted, nonnegative times, actual %v", s.Name, s.Times)
		}
		for _, c := range s.Columns {
			if c.Extent == nil && len(c.Storage) != len(s.Times) {
				t.Fatalf("%s has %d values for %d times", c.Field, len(c.Storage), len(s.Times))
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	stamps := generateStamps(bootStamp, 2*second, 5)
	f.Add(generateFlight(5).bytes)
	f.Add(generateAppendedLog().bytes)
	f.Add(generateTwoClockLog(bootStamp, stamps, func(i int) uint64 { return epochStamp * uint64(i%2) }).bytes)
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, depth := range []runlog.Depth{runlog.DepthValues, runlog.DepthExtents} {
			if r, err := readBytes(file, runlog.ReadOptions{Depth: depth}); err == nil {
				checkInvariants(t, r)
			}
		}
	})
}
