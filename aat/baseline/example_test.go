package baseline_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/debrief-workbench/debrief/aat/baseline"
	"github.com/debrief-workbench/debrief/runlog"
)

func Example() {
	// Ten runs of 100 s. In the last, the voltage sags from 60 s on.
	random, voltage := rand.New(rand.NewPCG(1, 1)), &runlog.Column{Name: "voltage"}
	log := &runlog.Log{Streams: []*runlog.Stream{{Name: "power", IsTable: true, RunBounds: []int{0}, Columns: []*runlog.Column{voltage}}}}
	power := log.Streams[0]
	for run := range 10 {
		for t := range int64(100) {
			power.Times = append(power.Times, t*1e9)
			voltage.Append(24 + random.NormFloat64()/10)
			if run == 9 && t >= 60 {
				voltage.Set(voltage.Len()-1, voltage.At(voltage.Len()-1)-2)
			}
		}
		power.RunBounds, log.Runs = append(power.RunBounds, len(power.Times)), append(log.Runs, runlog.Run{End: 99e9})
	}
	steps := runlog.NewSteps(log, power)

	var healthy []baseline.Span
	for run := range 9 {
		healthy = append(healthy, baseline.NewRunSpan(steps, run))
	}
	model, _ := baseline.Learn(context.Background(), healthy, baseline.Options{IsMonitored: func(runlog.Signal) bool { return true }})
	first := model.Compare(baseline.NewRunSpan(steps, 9))[0]
	fmt.Printf("%s %s %.0f from %v\n", first.Subject, first.Kind, first.Value, time.Duration(first.Onset))
	// Output: voltage level 22 from 1m0s
}
