package db3_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/db3"
	"github.com/debrief-workbench/debrief/runlog/internal/rostest"
)

// Reading only the extremes of one topic takes little time and memory.
func Example() {
	data := rostest.SQLite{}.Write(rostest.NewRobotRecording("cdr", 100, 360))
	opts := runlog.ReadOptions{Depth: runlog.DepthExtents, ShouldDecode: func(topic string) bool { return topic == "/cmd_vel" }}

	bag, err := db3.Read(context.Background(), runlog.File{Path: "run_0.db3", Data: bytes.NewReader(data), SizeBytes: int64(len(data))}, opts)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", bag.Streams[0].FindColumn("linear.x").ComputeExtent())
	// Output: {Count:100 Min:0 Max:99}
}
