package baseline_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/debrief-workbench/debrief/aat/baseline"
	"github.com/debrief-workbench/debrief/runlog"
)

// A simulated run has rowCount rows. Its fault, if any, starts at faultRow.
const (
	rowCount, faultRow = 300, 150
	rowInterval        = int64(100 * time.Millisecond)
)

var monitorAll = baseline.Options{IsMonitored: func(runlog.Signal) bool { return true }}

func newStream(name string, fields ...string) *runlog.Stream {
	stream := &runlog.Stream{Name: name, RunBounds: []int{0}}
	for _, field := range fields {
		stream.Columns = append(stream.Columns, &runlog.Column{Name: field})
	}
	return stream
}

func appendRow(stream *runlog.Stream, row int, values ...float64) {
	stream.Times = append(stream.Times, int64(row)*rowInterval)
	for i, value := range values {
		stream.Columns[i].Append(value)
	}
}

// simulateRobots returns one run per fault, where "" is a healthy run. The action is the gear, which sets the current.
func simulateRobots(seed uint64, faults ...string) *runlog.Steps {
	drive := newStream("drive", "gear", "current", "cmd_speed", "speed", "gyro", "battery", "pressure", "mode")
	wheels, gps := newStream("wheels", "left", "right"), newStream("gps", "accuracy")
	drive.Columns[0].Kind, drive.Columns[0].Labels = runlog.Category, []string{"low", "high"}
	drive.Columns[7].Kind, drive.Columns[7].Labels = runlog.Category, []string{"auto", "manual"}
	log := &runlog.Log{Streams: []*runlog.Stream{drive, wheels, gps}}
	for run, fault := range faults {
		random := rand.New(rand.NewPCG(seed, uint64(run)))
		command, battery, pressure := 0.0, 60+40*random.Float64(), 100+4*random.Float64()
		if fault == "offset" {
			pressure += 40
		}
		for row := range rowCount {
			inject := func(name string, size float64) float64 {
				if fault == name && row >= faultRow {
					return size
				}
				return 0
			}
			gear, speed := float64(row/20%2), command*(1-inject("tracking", 0.4))+0.01*random.NormFloat64()
			if row%10 == 0 {
				command = 0.3 + random.Float64()
			}
			gyro := (0.02+inject("noise", 0.2))*random.NormFloat64() + inject("level", 0.5) + inject("missing", math.NaN())
			if fault == "spike" && row == faultRow {
				gyro = 3
			} else if inject("stuck", 1) > 0 {
				gyro = 0.01
			}
			battery -= 0.01 + inject("trend", 0.05) + 0.001*random.NormFloat64()
			current := 2 + 6*max(gear, inject("per action", 1)) + 0.1*random.NormFloat64()
			appendRow(drive, row, gear, current, command, speed, gyro, battery, pressure+0.1*random.NormFloat64(), inject("state", 1))
			left := random.NormFloat64()
			appendRow(wheels, row, left, left*(1-inject("relation", 2))+0.02*random.NormFloat64())
			if !(inject("gap", 1) > 0 && row <= faultRow+40 && row > faultRow) && !(inject("rate", 1) > 0 && row%2 == 1) {
				appendRow(gps, row, 1+0.1*random.NormFloat64())
			}
		}
		for _, stream := range log.Streams {
			stream.RunBounds = append(stream.RunBounds, len(stream.Times))
		}
		log.Runs = append(log.Runs, runlog.Run{ID: strconv.Itoa(run), End: (rowCount - 1) * rowInterval})
	}
	steps := runlog.NewSteps(log, drive)
	steps.Action = drive.Columns[0]
	return steps
}

func makeSpans(steps *runlog.Steps) (spans []baseline.Span) {
	for run := range steps.Log.Runs {
		spans = append(spans, baseline.NewRunSpan(steps, run))
	}
	return spans
}

func learnModel(t *testing.T, steps *runlog.Steps, options baseline.Options) *baseline.Model {
	t.Helper()
	model, err := baseline.Learn(t.Context(), makeSpans(steps), options)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func findSignificant(model *baseline.Model, span baseline.Span) (anomalies []baseline.Anomaly) {
	for _, anomaly := range model.Compare(span) {
		if anomaly.Strength >= 1 {
			anomalies = append(anomalies, anomaly)
		}
	}
	return anomalies
}
