package tui_test

import (
	"context"
	"log"
	"time"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/tui"
)

// Open run 17 at 42 s, and follow the logs as they grow.
func ExampleRun() {
	config := tui.Config{Options: explain.Options{Logs: []string{"runs/"}}, Run: "17", At: "42", FollowInterval: time.Second}
	if err := tui.Run(context.Background(), config); err != nil {
		log.Fatal(err)
	}
}
