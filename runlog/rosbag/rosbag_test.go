package rosbag_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/rostest"
	"github.com/debrief-workbench/debrief/runlog/rosbag"
)

var (
	reader       = rostest.ReadFunc(rosbag.Read)
	compressions = []string{"", "bz2", "lz4"}
)

func newContainer(compression string) rostest.Container {
	return rostest.Container{Read: reader, Write: rostest.Bag{MessagesPerChunk: 25, Compression: compression}.Write, Encoding: "ros1"}
}

func TestReadCompressions(t *testing.T) {
	for _, compression := range compressions {
		t.Run(fmt.Sprintf("%q", compression), newContainer(compression).RunTests)
	}
}

func TestReadSkipsBulkData(t *testing.T) { newContainer("").TestBulkIsNotRead(t) }

func TestReadActiveBag(t *testing.T) {
	for _, compression := range compressions {
		r := reader.Load(t, rostest.Bag{MessagesPerChunk: 5, Compression: compression, IsActive: true}.Write(rostest.NewRobotRecording("ros1", 4, 4)))
		rostest.AssertFields(t, r.Streams[rostest.CommandTopic], "linear.x: 0 1 2 3")
		rostest.AssertWarnings(t, r, "cut off")
	}
}

func TestReadSkipsOnlyCorruptChunk(t *testing.T) {
	data := rostest.Bag{MessagesPerChunk: 5, Compression: "bz2"}.Write(rostest.NewRobotRecording("ros1", 4, 4))
	data[bytes.Index(data, []byte("BZh"))+200]++
	r := reader.Load(t, data)
	rostest.AssertFields(t, r.Streams[rostest.CommandTopic], "linear.x: 2 3")
	rostest.AssertWarnings(t, r, "a chunk is damaged")
}

func TestReadRejectsInvalidFiles(t *testing.T) {
	header := rostest.NewROS1Encoder().PutString("op=\x03", "encryptor=rosbag/AesCbcEncryptor")
	for expected, data := range map[string]string{
		"rosbag fix":     "#ROSRECORD V1.2\n",
		"line endings":   "#ROSBAG V2.0\r\n",
		"cut off":        "#ROSBAG V2.0\n\x45",
		"rosbag decrypt": "#ROSBAG V2.0\n" + string(rostest.NewROS1Encoder().PutString(string(header.Data), "").Data),
	} {
		_, err := rosbag.Read(t.Context(), rostest.NewFile([]byte(data)), runlog.ReadOptions{})
		if !rosbag.Sniff([]byte(data)) || err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: actual %v, expected an error containing %q", data, err, expected)
		}
	}
}

func TestReadRealFiles(t *testing.T) { reader.TestRealFiles(t, "bag") }

func FuzzRead(f *testing.F) {
	var seeds [][]byte
	for _, compression := range compressions {
		for _, isActive := range []bool{false, true} {
			seeds = append(seeds, rostest.Bag{MessagesPerChunk: 3, Compression: compression, IsActive: isActive}.Write(rostest.NewRobotRecording("ros1", 2, 3)))
		}
	}
	reader.RunFuzz(f, seeds...)
}

func BenchmarkLaser(b *testing.B) {
	reader.RunBenchmark(b, rostest.Bag{MessagesPerChunk: 500}.Write(rostest.NewRobotRecording("ros1", 10_000, 720)))
}
