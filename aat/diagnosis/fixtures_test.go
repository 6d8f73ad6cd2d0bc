package diagnosis_test

import (
	"bytes"
	"context"
	"math/rand/v2"
	"strconv"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/load"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func loadScope(table []byte) *expr.Scope {
	log := must(load.Read(context.Background(), []string{load.StdinPath}, load.Options{Stdin: bytes.NewReader(table)}))
	return &expr.Scope{Steps: runlog.NewSteps(log, log.Streams[0])}
}

// recordRuns seeds one generator per run, so that a run does not depend on the others.
func recordRuns(seed uint64, runCount int, writeRun func(log *runlog.Writer, random *rand.Rand, run int)) *expr.Scope {
	var table bytes.Buffer
	log := runlog.NewWriter(&table)
	for i := range runCount {
		writeRun(log.SetRun(strconv.Itoa(i)), rand.New(rand.NewPCG(seed, uint64(i))), i)
	}
	log.Flush()
	return loadScope(table.Bytes())
}

func newDataset(scope *expr.Scope, task aat.Task, checkers ...aat.Checker) aat.Dataset {
	return aat.Dataset{Scope: scope, Task: task, Checkers: checkers, Outcomes: must(aat.ClassifyRuns(scope, task, nil))}
}
