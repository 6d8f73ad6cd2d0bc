package mcap_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/rostest"
	"github.com/debrief-workbench/debrief/runlog/mcap"
)

var reader = rostest.ReadFunc(mcap.Read)

var layouts = []rostest.MCAP{
	{},
	{HasCRCs: true, HasSummary: true},
	{MessagesPerChunk: 25},
	{MessagesPerChunk: 25, HasCRCs: true, HasSummary: true},
	{MessagesPerChunk: 25, Compression: "zstd", HasCRCs: true},
	{MessagesPerChunk: 25, Compression: "lz4", HasSummary: true},
}

func newContainer(layout rostest.MCAP) rostest.Container {
	return rostest.Container{Read: reader, Write: layout.Write, Encoding: "cdr"}
}

func TestReadLayouts(t *testing.T) {
	for _, layout := range layouts {
		t.Run(fmt.Sprint(layout), newContainer(layout).RunTests)
	}
}

func TestReadSkipsBulkData(t *testing.T) {
	t.Run("unchunked", newContainer(rostest.MCAP{}).TestBulkIsNotRead)
	t.Run("chunked", newContainer(rostest.MCAP{MessagesPerChunk: 5}).TestBulkIsNotRead)
}

func TestReadUnchunkedFileOfManyBlocks(t *testing.T) {
	r := rostest.NewRobotRecording("ros1", 2000, 360)
	rostest.AssertEqual(t, reader.Load(t, rostest.MCAP{}.Write(r)), r.Load(t))
}

func TestReadTruncatedChunk(t *testing.T) {
	if testing.Short() {
		t.Skip("compresses 2,000 scans with each method")
	}
	for _, compression := range []string{"", "zstd", "lz4"} {
		data := rostest.MCAP{MessagesPerChunk: 1e6, Compression: compression, HasCRCs: true}.Write(rostest.NewRobotRecording("cdr", 2000, 100))
		r := reader.Load(t, data[:len(data)/2])
		if n := len(r.Streams[rostest.CommandTopic].Times); n < 700 || n > 1100 {
			t.Errorf("%q: expected 700 to 1100 commands from half of the chunk, actual %d", compression, n)
		}
		rostest.AssertWarnings(t, r, fmt.Sprintf("byte %d: the recording is cut off", len(data)/2))
	}
}

func TestReadZeroFilledTail(t *testing.T) {
	data := rostest.MCAP{}.Write(rostest.NewRobotRecording("cdr", 3, 4))
	const closingRecordsSize = 13 + 29 + 8
	end := len(data) - closingRecordsSize
	r := reader.Load(t, append(data[:end], make([]byte, 4096)...))
	rostest.AssertFields(t, r.Streams[rostest.CommandTopic], "linear.x: 0 1 2")
	rostest.AssertWarnings(t, r, fmt.Sprintf("byte %d: the recording is cut off", end))
}

func TestReadChecksumMismatch(t *testing.T) {
	loadCorrupted := func(layout rostest.MCAP) *runlog.Recording {
		return reader.Load(t, bytes.Replace(layout.Write(rostest.NewRobotRecording("cdr", 4, 4)), []byte("lab"), []byte("lob"), 1))
	}
	r := loadCorrupted(rostest.MCAP{MessagesPerChunk: 5, HasCRCs: true, HasSummary: true})
	rostest.AssertFields(t, r.Streams[rostest.CommandTopic], "linear.x: 2 3")
	rostest.AssertWarnings(t, r, "a chunk is damaged (its checksum is wrong), so messages may be missing")

	rostest.AssertWarnings(t, loadCorrupted(rostest.MCAP{HasCRCs: true}), "some values may be false")
}

func TestReadRejectsInvalidFiles(t *testing.T) {
	data := rostest.MCAP{}.Write(rostest.NewRobotRecording("cdr", 1, 1))
	for expected, corrupted := range map[string][]byte{
		"line endings":    bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")),
		"binary mode":     bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")),
		"unknown version": bytes.Replace(data, []byte("MCAP0"), []byte("MCAP1"), 1),
		"cut off":         data[:20],
	} {
		_, err := mcap.Read(t.Context(), rostest.NewFile(corrupted), runlog.ReadOptions{})
		if !mcap.Sniff(corrupted) || err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("actual %v, expected an error containing %q", err, expected)
		}
	}
}

func TestReadRealFiles(t *testing.T) { reader.TestRealFiles(t, "mcap") }

func TestReadConformanceSuite(t *testing.T) {
	for _, path := range rostest.FindRealFiles(t, "mcap/conformance/*.mcap") {
		var expected struct{ Records []struct{ Type string } }
		listing, _ := os.ReadFile(strings.TrimSuffix(path, ".mcap") + ".json")
		data, _ := os.ReadFile(path)
		if err := json.Unmarshal(listing, &expected); err != nil {
			t.Fatal(err)
		}
		r, err := mcap.Read(t.Context(), rostest.NewFile(data), runlog.ReadOptions{Depth: runlog.DepthCounts})
		if err != nil {
			t.Fatal(path, err)
		}
		unreadCount := 0
		for _, record := range expected.Records {
			if record.Type == "Message" {
				unreadCount++
			}
		}
		for _, s := range r.Streams {
			unreadCount -= len(s.Times)
		}
		if unreadCount != 0 || r.Warnings != nil {
			t.Errorf("%s: %d messages unread, warnings %q", path, unreadCount, r.Warnings)
		}
	}
}

func FuzzRead(f *testing.F) {
	var seeds [][]byte
	for _, layout := range layouts {
		seeds = append(seeds, layout.Write(rostest.NewRobotRecording("cdr", 2, 3)))
	}
	reader.RunFuzz(f, seeds...)
}

func BenchmarkSmallMessages(b *testing.B) {
	reader.RunBenchmark(b, rostest.MCAP{MessagesPerChunk: 5000}.Write(rostest.NewRobotRecording("cdr", 100_000, 8)))
}

func BenchmarkLaserInZstd(b *testing.B) {
	reader.RunBenchmark(b, rostest.MCAP{MessagesPerChunk: 500, Compression: "zstd", HasCRCs: true}.Write(rostest.NewRobotRecording("cdr", 10_000, 720)))
}
