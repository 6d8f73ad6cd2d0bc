package aat_test

import (
	"bytes"
	"context"
	"math/rand/v2"
	"strconv"
	"time"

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

func parse(source string) *expr.Expr { return must(expr.Parse(source)) }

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

// simulateHauler drives 50 to 70 m at 1 - tractionLoss m/s. It ends early once shouldStop returns true.
func simulateHauler(log *runlog.Writer, random *rand.Rand, tractionLoss float64, shouldStop func(t int, heat float64) bool) {
	remainingMeters, heat, heatRate := 50+20*random.Float64(), 30.0, 0.8*random.Float64()
	for t := 0; t <= 150; t++ {
		log.Number("to_go", max(0, remainingMeters)).Number("slip", tractionLoss+0.03*random.NormFloat64()).Number("heat", heat+random.NormFloat64()).Step(time.Duration(t)*time.Second, "")
		if remainingMeters <= 0 || shouldStop != nil && shouldStop(t, heat) {
			return
		}
		remainingMeters, heat = remainingMeters-(1-tractionLoss)*(1+0.2*random.NormFloat64()), heat+heatRate
	}
}

var haulingTask = aat.Task{Success: parse("to_go <= 0"), Purported: parse("to_go"), LimitSeconds: 90}

func newDataset(scope *expr.Scope, task aat.Task, checkers ...aat.Checker) aat.Dataset {
	return aat.Dataset{Scope: scope, Task: task, Checkers: checkers, Outcomes: must(aat.ClassifyRuns(scope, task, nil))}
}

// simulateHaulers draws traction losses from 0 to 0.6, so that about half of the runs exceed the limit.
func simulateHaulers(seed uint64, runCount int, newStopRule func(run int) func(int, float64) bool) aat.Dataset {
	scope := recordRuns(seed, runCount, func(log *runlog.Writer, random *rand.Rand, run int) {
		if tractionLoss := 0.6 * random.Float64(); newStopRule == nil {
			simulateHauler(log, random, tractionLoss, nil)
		} else {
			simulateHauler(log, random, tractionLoss, newStopRule(run))
		}
	})
	return newDataset(scope, haulingTask, aat.Checker{Name: "grip", Weight: 1, Value: parse("slip < 0.1")}, aat.Checker{Name: "cool", Weight: 1, Value: parse("heat < 60")})
}

// forecastAt tracks run through lastStep.
func forecastAt(m *aat.Model, scope *expr.Scope, run, lastStep int) aat.Forecast {
	observed, tracker := must(m.Observe(scope)), m.NewTracker()
	for step := range lastStep + 1 {
		tracker.Advance(observed, scope.Steps.Source.RunBounds[run]+step)
	}
	return tracker.Forecast()
}
