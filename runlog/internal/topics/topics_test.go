package topics_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/rostest"
)

func mustCollect(t *testing.T, r rostest.Recording, opts runlog.ReadOptions) *runlog.Recording {
	actual, err := r.Collect(opts)
	if err != nil {
		t.Fatal(err)
	}
	return actual
}

func TestCollectDeterministicOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	stepCount := 1000
	if testing.Short() {
		stepCount = 400 // The scans still fill two segments, which the race detector needs to see.
	}
	r := rostest.NewRobotRecording("cdr", stepCount, 3000)
	for _, depth := range []runlog.Depth{runlog.DepthValues, runlog.DepthExtents} {
		runtime.GOMAXPROCS(1)
		expected := mustCollect(t, r, runlog.ReadOptions{Depth: depth})
		runtime.GOMAXPROCS(7)
		rostest.AssertEqual(t, mustCollect(t, r, runlog.ReadOptions{Depth: depth}), expected)
	}
}

func TestCollectAtEachDepth(t *testing.T) {
	if testing.Short() {
		t.Skip("decodes 3 million values at each depth")
	}
	r := rostest.NewRobotRecording("ros1", 1000, 3000)
	extremes := mustCollect(t, r, runlog.ReadOptions{Depth: runlog.DepthExtents})
	counts := mustCollect(t, r, runlog.ReadOptions{Depth: runlog.DepthCounts})
	onlyMap := mustCollect(t, r, runlog.ReadOptions{ShouldDecode: func(name string) bool { return name == "/map_name" }})
	for i, s := range r.Load(t).Streams {
		if !slices.Equal(counts.Streams[i].Times, s.Times) || len(counts.Streams[i].Columns) > 0 {
			t.Errorf("%s: expected the same times and no columns at depth Counts", s.Name)
		}
		if isMap := i == rostest.MapTopic; isMap != (len(onlyMap.Streams[i].Columns) > 0) || isMap != s.IsLatched {
			t.Errorf("%s: expected only the map to be decoded and latched", s.Name)
		}
		for j, c := range s.Columns {
			extentColumn := extremes.Streams[i].Columns[j]
			if extentColumn.Storage != nil || !c.Kind.HasLabels() && extentColumn.ComputeExtent() != c.ComputeExtent() {
				t.Fatalf("%s %s: actual extent %v, expected %v", s.Name, c.Field, extentColumn.ComputeExtent(), c.ComputeExtent())
			}
		}
	}
}

var int8Topic = rostest.Topic{Name: "/n", Type: "std_msgs/msg/Int8", Encoding: "cdr"}

func TestCollectDetectsClockKind(t *testing.T) {
	const epochNanos = rostest.StartNanos
	for _, c := range []struct {
		times, expected []int64
		clock           runlog.ClockKind
		warnings        []string
	}{
		{[]int64{0, 5e9, 4e9}, []int64{0, 5e9, 4e9}, runlog.Uptime, nil},
		{[]int64{0, epochNanos, epochNanos + 5, 1, epochNanos + 9},
			[]int64{epochNanos, epochNanos, epochNanos + 5, epochNanos + 5, epochNanos + 9}, runlog.Epoch, []string{"placed 2 messages"}},
	} {
		r := rostest.NewRecording(int8Topic)
		for _, time := range c.times {
			r.Messages = append(r.Messages, rostest.Message{TimeNanos: time, Data: rostest.NewCDREncoder().PutInt(1, 0).Data})
		}
		actual := r.Load(t)
		if actual.Clock != c.clock || !slices.Equal(actual.Streams[0].Times, c.expected) {
			t.Errorf("expected clock %v and times %v, actual %v and %v", c.clock, c.expected, actual.Clock, actual.Streams[0].Times)
		}
		rostest.AssertWarnings(t, actual, c.warnings...)
	}
}

func TestCollectReportsUndecodedTopicsInOneWarning(t *testing.T) {
	r := rostest.Recording{Topics: []rostest.Topic{
		{Name: "/bump", Type: "neato/msg/Bump", Encoding: "cdr"}, {Name: "/flat", Encoding: "flatbuffer"},
		{Name: "/silent", Type: "neato/msg/Bump", Encoding: "cdr"}, int8Topic,
	}}
	for _, topic := range []int{0, 1, 3, 99} {
		r.Messages = append(r.Messages, rostest.Message{Topic: topic, TimeNanos: 5, Data: rostest.NewCDREncoder().PutInt(1, 4).Data})
	}
	actual := r.Load(t)
	rostest.AssertWarnings(t, actual, "left out 1 message whose topic",
		`/bump (no definition of neato/msg/Bump) and /flat (unknown encoding "flatbuffer"); name a directory of .msg files with --msgs DIR`)
	rostest.AssertFields(t, actual.Streams[3], "data: 4")
	if bump := actual.Streams[0]; bump.UndecodedReason == "" || len(bump.Times) != 1 {
		t.Errorf("expected an undecoded stream with 1 message, actual %+v", bump)
	}
}

func TestCollectMergesChannelsOfOneTopic(t *testing.T) {
	r := rostest.NewRecording(int8Topic, rostest.NewCDREncoder().PutInt(1, 4).Data, rostest.NewCDREncoder().PutString("hi").Data,
		[]byte(`{"data": 6, "x": [true]}`))
	r.Topics = append(r.Topics, rostest.Topic{Name: "/n", Type: "std_msgs/msg/String", Encoding: "cdr"}, rostest.Topic{Name: "/n", Encoding: "json"})
	r.Messages[1].Topic, r.Messages[2].Topic = 1, 2
	actual := r.Load(t)
	rostest.AssertFields(t, actual.Streams[0], "data: 4 - 6", "x[0]: - - true")
	rostest.AssertWarnings(t, actual, "/n (data)")
}

func TestCollectPerMessageCompression(t *testing.T) {
	uncompressed, compressed := rostest.NewRobotRecording("cdr", 5, 50), rostest.NewRobotRecording("cdr", 5, 50)
	for i, m := range compressed.Messages {
		compressed.Messages[i].Data = rostest.Compress("zstd", m.Data)
	}
	rostest.AssertEqual(t, compressed.Load(t), uncompressed.Load(t))
}

func TestCollectOmitsLargeJSONString(t *testing.T) {
	actual := rostest.NewRecording(rostest.Topic{Name: "/j", Encoding: "json"}, fmt.Appendf(nil, `{"n": 1, "png": %q}`, strings.Repeat("A", 1<<16))).Load(t)
	rostest.AssertFields(t, actual.Streams[0], "n: 1", "png: absent")
	rostest.AssertWarnings(t, actual, "/j (png)")
}

func TestCollectLimitsColumnsOfOneWideMessage(t *testing.T) {
	if testing.Short() {
		t.Skip("decodes 300,000 messages")
	}
	const wideColumnCount, rowCount = 8000, 300_000
	messages := slices.Repeat([][]byte{rostest.NewROS1Encoder().PutLen(1).PutInt(1, 1).Data}, rowCount)
	messages[rowCount/2] = rostest.NewROS1Encoder().PutString(strings.Repeat("\x01", wideColumnCount)).Data
	actual := rostest.NewRecording(rostest.Topic{Name: "/w", Type: "a/A", Encoding: "ros1", Definition: "bool[] on"}, messages...).Load(t)
	if s := actual.Streams[0]; len(s.Columns) > 200 || s.FindColumn("on[0]").ComputeExtent().Count != rowCount {
		t.Errorf("expected at most 200 columns and a complete on[0], actual %d columns", len(s.Columns))
	}
	rostest.AssertWarnings(t, actual, "rare fields such as on[")
}

func TestCollectLimitsColumnsOfObjectsKeyedByID(t *testing.T) {
	if testing.Short() {
		t.Skip("builds 12,000 columns")
	}
	const rowCount = 12_000
	var messages [][]byte
	for i := range rowCount {
		messages = append(messages, fmt.Appendf(nil, `{"seen": {"id%d": 1}, "speed": %[1]d}`, i))
	}
	actual := rostest.NewRecording(rostest.Topic{Name: "/j", Encoding: "json"}, messages...).Load(t)
	if s := actual.Streams[0]; len(s.Columns) > rowCount/4 || s.FindColumn("speed").ComputeExtent() != (runlog.Extent{Count: rowCount, Max: rowCount - 1}) {
		t.Errorf("expected at most %d columns and every speed, actual %d columns and extent %v", rowCount/4, len(s.Columns), s.FindColumn("speed").ComputeExtent())
	}
	rostest.AssertWarnings(t, actual, "rare fields such as seen.id")
}
