package runlog_test

import (
	"errors"
	"io"
	"log"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/debrief-workbench/debrief/runlog"
)

func ExampleWriter() {
	w := runlog.NewWriter(os.Stdout).SetRun("monday")
	w.Number("battery", 20.5).Bool("docked", false).Label("room", "lab")
	w.Step(0, "patrol")
	w.Number("battery", 19.75).Bool("docked", false)
	w.Step(100*time.Millisecond, "go home")
	if err := w.Flush(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// run,t,battery,docked,room,action
	// monday,0,20.5,false,lab,patrol
	// monday,0.1,19.75,false,,go home
}

func TestWriterRejectsMisuse(t *testing.T) {
	for expected, misuse := range map[string]func(*runlog.Writer){
		"set it in the first step":          func(w *runlog.Writer) { w.Step(0, "go"); w.Number("late", 1) },
		"call SetRun before":                func(w *runlog.Writer) { w.Step(0, "go"); w.SetRun("late") },
		"has kind boolean, expected number": func(w *runlog.Writer) { w.Number("x", 1).Bool("x", true) },
		"is reserved":                       func(w *runlog.Writer) { w.Label("action", "go") },
		"is empty":                          func(w *runlog.Writer) { w.Number("", 1) },
	} {
		w := runlog.NewWriter(io.Discard)
		misuse(w)
		if err := w.Step(time.Second, "go"); err == nil || !strings.Contains(err.Error(), expected) || w.Flush() != err {
			t.Errorf("actual errors %v from Step and %v from Flush, expected %q", err, w.Flush(), expected)
		}
	}
}

func TestWriterReportsWriteError(t *testing.T) {
	r, closedPipe := io.Pipe()
	r.Close()
	w := runlog.NewWriter(closedPipe)
	w.Step(0, "go")
	if err := w.Flush(); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("actual error %v, expected %v", err, io.ErrClosedPipe)
	}
}
