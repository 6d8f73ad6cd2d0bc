package ulog_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/ulog"
)

func Example() {
	data := generateFlight(10).bytes // the bytes of a .ulg file
	file := runlog.File{Path: "flight.ulg", Data: bytes.NewReader(data), SizeBytes: int64(len(data))}

	recording, err := ulog.Read(context.Background(), file, runlog.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, event := range recording.Events {
		fmt.Printf("%.3f s %s: %s\n", float64(event.Time)/1e9, event.Source, event.Text)
	}
	// Output:
	// 100.015 s commander: Takeoff detected
	// 100.015 s vehicle_command: return to launch (sent by the autopilot)
}
