package rostest

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/debrief-workbench/debrief/runlog"
)

// A ReadFunc is a format's Read function.
type ReadFunc func(context.Context, runlog.File, runlog.ReadOptions) (*runlog.Recording, error)

// Load reads data at depth Values and checks the result's invariants.
func (read ReadFunc) Load(t testing.TB, data []byte) *runlog.Recording {
	t.Helper()
	r, err := read(t.Context(), NewFile(data), runlog.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	CheckInvariants(t, r)
	return r
}

// TryRead reads arbitrary data and checks the invariants of the result or the error. It returns nil if data is rejected.
func (read ReadFunc) TryRead(t testing.TB, data []byte, depth runlog.Depth) *runlog.Recording {
	t.Helper()
	r, err := read(t.Context(), NewFile(data), runlog.ReadOptions{Depth: depth})
	if err == nil {
		CheckInvariants(t, r)
	} else if readErr, ok := errors.AsType[*runlog.ReadError](err); !ok || readErr.Path == "" || readErr.Hint == "" {
		t.Fatalf("expected a ReadError with Path and Next, actual: %v", err)
	}
	return r
}

func (read ReadFunc) RunFuzz(f *testing.F, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		read.TryRead(t, data, runlog.DepthValues)
		read.TryRead(t, data, runlog.DepthExtents)
	})
}

// RunBenchmark reads data at each depth.
func (read ReadFunc) RunBenchmark(b *testing.B, data []byte) {
	for depth, name := range []string{runlog.DepthValues: "values", runlog.DepthExtents: "extremes", runlog.DepthCounts: "counts"} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				must(read(b.Context(), NewFile(data), runlog.ReadOptions{Depth: runlog.Depth(depth)}))
			}
		})
	}
}

// A Container is the reader and writer of one file format and configuration.
type Container struct {
	Read     ReadFunc
	Write    func(Recording) []byte
	Encoding string // ros1 or cdr
}

// RunTests runs the tests that every container must pass.
func (c Container) RunTests(t *testing.T) {
	t.Run("round trip", c.testRoundTrip)
	t.Run("cancellation", c.testCancellation)
	if !testing.Short() { // These read 60 and 150 variants of a file.
		t.Run("truncation returns an intact prefix", c.testTruncation)
		t.Run("corrupt lengths have bounded allocation", c.testCorruptLengths)
	}
}

func (c Container) testRoundTrip(t *testing.T) {
	noMessages := Recording{Topics: NewRobotRecording(c.Encoding, 0, 0).Topics}
	for _, r := range []Recording{NewRobotRecording(c.Encoding, 60, 8), NewRobotRecording(c.Encoding, 3, 1500).AddPointClouds(100_000), noMessages} {
		AssertEqual(t, c.Read.Load(t, c.Write(r)), r.Load(t))
	}
}

func (c Container) testTruncation(t *testing.T) {
	const stepCount = 400
	data := c.Write(NewRobotRecording(c.Encoding, stepCount, 8))
	commandCount := 0
	for size := 0; size < len(data); size += 1 + len(data)/60 {
		r := c.Read.TryRead(t, data[:size], runlog.DepthValues)
		if r == nil && commandCount == 0 {
			continue
		}
		if r == nil || !slices.ContainsFunc(r.Warnings, func(w string) bool { return strings.Contains(w, "cut off") }) {
			t.Fatalf("truncated to %d of %d bytes: expected a recording with a truncation warning", size, len(data))
		}
		commands := r.Streams[CommandTopic]
		if len(commands.Times) < commandCount {
			t.Fatalf("truncated to %d bytes: actual %d commands, expected at least %d", size, len(commands.Times), commandCount)
		}
		commandCount = len(commands.Times)
		for i := range commandCount {
			if x := commands.FindColumn("linear.x").Storage[i]; x != float64(i) {
				t.Fatalf("truncated to %d bytes: expected linear.x %d, actual %v", size, i, x)
			}
		}
	}
	if commandCount < stepCount*9/10 {
		t.Errorf("longest prefix: actual %d commands, expected at least 90%% of %d", commandCount, stepCount)
	}
}

func (c Container) testCorruptLengths(t *testing.T) {
	const maxAllocatedBytes = 64 << 20
	data, random := c.Write(NewRobotRecording(c.Encoding, 4, 4)), rand.New(rand.NewPCG(3, 4))
	corruptLengths := []string{"\xff\xff\xff\xff", "\xff\xff\xff\x7f", "\x00\x00\x00\x10", "\x10\x00\x00\x00"}
	var before, after runtime.MemStats
	for range 150 {
		corrupted, offset := slices.Clone(data), random.IntN(len(data))
		copy(corrupted[offset:], corruptLengths[random.IntN(len(corruptLengths))])
		runtime.ReadMemStats(&before)
		c.Read.TryRead(t, corrupted, runlog.DepthValues)
		runtime.ReadMemStats(&after)
		if after.TotalAlloc-before.TotalAlloc > maxAllocatedBytes {
			t.Fatalf("corruption at byte %d allocated %d bytes", offset, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func (c Container) testCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := c.Read(ctx, NewFile(c.Write(NewRobotRecording(c.Encoding, 30, 4))), runlog.ReadOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("expected context.Canceled, actual %v", err)
	}
}

type countingReader struct {
	io.ReaderAt
	byteCount atomic.Int64
}

func (c *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	c.byteCount.Add(int64(len(p)))
	return c.ReaderAt.ReadAt(p, offset)
}

// TestBulkIsNotRead checks that large arrays are skipped. It applies only to containers that store messages uncompressed.
func (c Container) TestBulkIsNotRead(t *testing.T) {
	file := NewFile(c.Write(NewRobotRecording(c.Encoding, 5, 4).AddPointClouds(1 << 20)))
	counter := &countingReader{ReaderAt: file.Data}
	file.Data = counter
	r := must(c.Read(t.Context(), file, runlog.ReadOptions{}))
	AssertFields(t, r.Streams[CameraTopic], "width: 640 640 640 640 640", "data[0]: absent", "is_dense: true true true true true")
	AssertWarnings(t, r, "/cloud (data)")
	if bytesRead := counter.byteCount.Load(); bytesRead > file.SizeBytes/10 {
		t.Errorf("read %d of %d bytes", bytesRead, file.SizeBytes)
	}
}
