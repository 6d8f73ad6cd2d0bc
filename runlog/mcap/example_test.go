package mcap_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/rostest"
	"github.com/debrief-workbench/debrief/runlog/mcap"
)

func Example() {
	data := rostest.MCAP{MessagesPerChunk: 100, Compression: "zstd"}.Write(rostest.NewRobotRecording("cdr", 3, 360))
	file := runlog.File{Path: "run.mcap", Data: bytes.NewReader(data), SizeBytes: int64(len(data))}

	recording, err := mcap.Read(context.Background(), file, runlog.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	commands := recording.Streams[0]
	fmt.Println(commands.Name, commands.FindColumn("linear.x").Storage)
	// Output: /cmd_vel [0 1 2]
}
