package ulog_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/rostest"
)

func findRecordedFlights(t testing.TB, directoryPattern string) []string {
	return rostest.FindRealFiles(t, filepath.Join("ulog", directoryPattern, "*.ulg"))
}

func mustReadFile(t testing.TB, path string) []byte {
	b, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func findStream(t *testing.T, r *runlog.Recording, name string) *runlog.Stream {
	i := slices.IndexFunc(r.Streams, func(s *runlog.Stream) bool { return s.Name == name })
	if i < 0 {
		t.Fatalf("no stream %s", name)
	}
	return r.Streams[i]
}

func TestReadRecordedFlightsMatchPyulog(t *testing.T) {
	for _, path := range findRecordedFlights(t, "*") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var expected struct {
				Topics map[string]struct{ Count int }
				Fields []struct {
					Topic, Field          string
					Min, Max, First, Last float64
				}
				Notes struct{ Info struct{ Parameters int } }
			}
			if err := json.Unmarshal(mustReadFile(t, filepath.Join(filepath.Dir(path), "expected.json")), &expected); err != nil {
				t.Fatal(err)
			}
			r := mustRead(t, mustReadFile(t, path), runlog.ReadOptions{})
			extremes := mustRead(t, mustReadFile(t, path), runlog.ReadOptions{Depth: runlog.DepthExtents})
			checkInvariants(t, r)
			assertEqual(t, "parameters", len(r.Params), expected.Notes.Info.Parameters)
			var times []int64
			for name, topic := range expected.Topics {
				s := findStream(t, r, name)
				assertEqual(t, name, len(s.Times), topic.Count)
				times = append(times, s.Times...)
			}
			assertEqual(t, "messages", countMessages(r), len(times))
			if durationNanos := slices.Max(times) - slices.Min(times); durationNanos > 90e9 {
				t.Errorf("expected a duration of at most 90 s, actual %d ns", durationNanos)
			}
			for _, f := range expected.Fields {
				values := findStream(t, r, f.Topic).FindColumn(f.Field).Storage
				extent := findStream(t, extremes, f.Topic).FindColumn(f.Field).ComputeExtent()
				assertEqual(t, f.Field, []float64{extent.Min, extent.Max, values[0], values[len(values)-1]}, []float64{f.Min, f.Max, f.First, f.Last})
			}
		})
	}
}

func TestReadRecordedCommandPrecedesModeChange(t *testing.T) {
	r := mustRead(t, mustReadFile(t, findRecordedFlights(t, "motor_failure")[0]), runlog.ReadOptions{})
	status := findStream(t, r, "vehicle_status")
	mode := status.FindColumn("nav_state")
	returnCode, _ := mode.LookupCode("return")
	commandIndex := slices.IndexFunc(r.Events, func(e runlog.Event) bool {
		return e.Kind == runlog.Command && strings.HasPrefix(e.Text, "return to launch")
	})
	assertEqual(t, "delay", status.Times[slices.Index(mode.Storage, returnCode)]-r.Events[commandIndex].Time, 47_809_000)
}

func BenchmarkRecordedFlights(b *testing.B) {
	for _, path := range findRecordedFlights(b, "*") {
		b.Run(filepath.Base(filepath.Dir(path)), func(b *testing.B) { benchmarkRead(b, mustReadFile(b, path), runlog.DepthValues) })
	}
}
