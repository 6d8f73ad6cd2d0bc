package rostest

import (
	"bytes"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/debrief-workbench/debrief/internal/jsonio"
	"github.com/debrief-workbench/debrief/runlog"
)

// FindRealFiles returns the paths that match pattern under $DEBRIEF_DATA/recordings. It skips the test if the variable is unset.
func FindRealFiles(t testing.TB, pattern string) []string {
	dataDirectory := os.Getenv("DEBRIEF_DATA")
	if dataDirectory == "" {
		t.Skip("DEBRIEF_DATA is not set")
	}
	paths := must(filepath.Glob(filepath.Join(dataDirectory, "recordings", pattern)))
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s under %s", pattern, dataDirectory)
	}
	return paths
}

// A referenceResult is the output of an independent reader, as stored in expected.json.
type referenceResult struct {
	Error  string
	Topics map[string]struct{ Count int }
	Fields []struct {
		Topic, Field string
		Min, Max     *float64
	}
}

// TestRealFiles compares each recording with the given extension (mcap, bag or db3) with the expected.json in its directory.
func (read ReadFunc) TestRealFiles(t *testing.T, extension string) {
	for _, path := range FindRealFiles(t, extension+"/*/expected.json") {
		dir := filepath.Dir(path)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			var expected referenceResult
			must(0, jsonio.Unmarshal(must(os.ReadFile(path)), &expected))
			for _, depth := range []runlog.Depth{runlog.DepthValues, runlog.DepthExtents} {
				streams, err := read.readDirectory(t, dir, extension, depth)
				if (err != nil) != (expected.Error != "") {
					t.Fatalf("actual error %v, expected %q", err, expected.Error)
				}
				expected.check(t, streams)
			}
		})
	}
}

// readDirectory reads the files of a split recording, and returns the streams by topic.
func (read ReadFunc) readDirectory(t *testing.T, dir, extension string, depth runlog.Depth) (map[string][]*runlog.Stream, error) {
	streams := map[string][]*runlog.Stream{}
	for _, path := range must(filepath.Glob(filepath.Join(dir, "*."+extension+"*"))) {
		data := must(os.ReadFile(path))
		if strings.HasSuffix(path, ".zstd") {
			data = must(io.ReadAll(must(zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1)))))
		}
		r, err := read(t.Context(), NewFile(data), runlog.ReadOptions{Depth: depth, DefinitionDirectories: []string{dir}})
		if err != nil {
			return nil, err
		}
		CheckInvariants(t, r)
		for _, s := range r.Streams {
			streams[s.Name] = append(streams[s.Name], s)
		}
	}
	return streams, nil
}

func (expected referenceResult) check(t *testing.T, streams map[string][]*runlog.Stream) {
	for name, topic := range expected.Topics {
		count := 0
		for _, s := range streams[name] {
			count += len(s.Times)
		}
		if count != topic.Count {
			t.Errorf("%s: actual %d messages, expected %d", name, count, topic.Count)
		}
	}
	isClose := func(a, b float64) bool { return math.Abs(a-b) <= 1e-6*math.Abs(b)+1e-12 }
	for _, f := range expected.Fields {
		if f.Min == nil || strings.HasPrefix(f.Field, "data[") {
			continue
		}
		actual := runlog.NewExtent()
		for _, s := range streams[f.Topic] {
			if c := s.FindColumn(f.Field); c != nil {
				actual.Merge(c.ComputeExtent())
			}
		}
		if !isClose(actual.Min, *f.Min) || !isClose(actual.Max, *f.Max) {
			t.Errorf("%s %s: actual range %v to %v, expected %v to %v", f.Topic, f.Field, actual.Min, actual.Max, *f.Min, *f.Max)
		}
	}
}
