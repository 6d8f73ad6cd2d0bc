package aat_test

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/runlog"
)

func Example() {
	training := simulateHaulers(1, 40, nil)
	training.Checkers = []aat.Checker{{Name: "grip", Weight: 1, Func: func(s aat.Step) float64 { return 1 - 2*s.Number("slip") }}}
	model, err := aat.Train(context.Background(), training, aat.Options{})
	if err != nil {
		panic(err)
	}

	current := recordRuns(2, 1, func(log *runlog.Writer, random *rand.Rand, _ int) { simulateHauler(log, random, 0.5, nil) })
	observed, _ := model.Observe(current)
	tracker := model.NewTracker()
	for step := range 10 {
		tracker.Advance(observed, step)
	}
	forecast := tracker.Forecast()
	fmt.Println(forecast.Success < 0.1, forecast.Violated)
	// Output: true [grip]
}
