package rosbag_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/rostest"
	"github.com/debrief-workbench/debrief/runlog/rosbag"
)

// A bag whose recorder crashed has no index, but is still readable.
func Example() {
	data := rostest.Bag{IsActive: true}.Write(rostest.NewRobotRecording("ros1", 3, 360))
	active := runlog.File{Path: "run.bag.active", Data: bytes.NewReader(data), SizeBytes: int64(len(data))}
	counted, err := rosbag.Read(context.Background(), active, runlog.ReadOptions{Depth: runlog.DepthCounts})
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range counted.Streams {
		fmt.Println(s.Name, s.Type, len(s.Times))
	}
	// Output:
	// /cmd_vel geometry_msgs/Twist 3
	// /scan sensor_msgs/LaserScan 3
	// /map_name std_msgs/String 1
	// /cloud demo/Cloud 0
}
