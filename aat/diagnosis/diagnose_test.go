package diagnosis_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/aat/baseline"
	"github.com/debrief-workbench/debrief/aat/diagnosis"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/runlog"
)

const faultStep = 250 // of 500 steps at 10 Hz

// simulateRover tracks speed commands under a load that differs between runs.
func simulateRover(log *runlog.Writer, random *rand.Rand, fault string) {
	var command, speed, gap float64
	load, heat, battery := 0.8+0.5*random.Float64(), 25+15*random.Float64(), 60+40*random.Float64()
	noise := func(size float64) float64 { return size * random.NormFloat64() }
	for step := range 500 {
		getFaultSize := func(name string, size float64) float64 {
			if fault == name && step >= faultStep {
				return size
			}
			return 0
		}
		if step%25 == 0 {
			command = 0.3 * float64(1+random.IntN(3))
		}
		if getFaultSize("frozen", 1) == 0 {
			gap = 2 + noise(0.3)
		}
		mode := "auto"
		if getFaultSize("state", 1) > 0 {
			mode = "fault"
		}
		// The "bias" fault is a small gyro bias that causes a large mast offset two steps later.
		vibration := 0.0
		if step >= faultStep+2 {
			vibration = getFaultSize("bias", 3)
		}
		log.Number("cmd_speed", command).Number("speed", speed+noise(0.01)).Number("heat", heat+noise(0.1)+getFaultSize("hot", 12)).Number("battery", battery).
			Number("gyro", noise(0.02+getFaultSize("noisy", 0.2))+getFaultSize("bias", 0.1)).Number("mast", noise(0.1)+vibration).Number("gap", gap).
			Number("fix", 1+noise(0.1)+getFaultSize("lost", math.NaN())).Label("mode", mode)
		if getFaultSize("pause", 1) == 0 || step > faultStep+30 {
			log.Step(time.Duration(step)*100*time.Millisecond, "")
		}
		speed, battery = speed+0.5*(command*(1-getFaultSize("power loss", 0.5))-speed), battery-0.01*load-getFaultSize("leak", 0.05)
	}
}

func simulateRovers(seed uint64, faults ...string) *expr.Scope {
	return recordRuns(seed, len(faults), func(log *runlog.Writer, random *rand.Rand, run int) { simulateRover(log, random, faults[run]) })
}

var roverFaults = []struct {
	name, signal    string
	kind            baseline.Kind
	needsNoBaseline bool
}{
	{"hot", "heat", baseline.LevelShift, true}, {"noisy", "gyro", baseline.Noise, true}, {"frozen", "gap", baseline.Stuck, true}, {"lost", "fix", baseline.Missing, true},
	{"state", "mode", baseline.State, true}, {"pause", "stdin", baseline.Gap, true}, {"power loss", "speed", "", false},
	{"leak", "battery", baseline.Trend, false}, {"bias", "gyro", baseline.LevelShift, false},
}

func diagnoseAll(t *testing.T, d diagnosis.Analyzer) []diagnosis.Diagnosis {
	var runs []int
	for run := range d.Outcomes {
		runs = append(runs, run)
	}
	return must(d.Diagnose(t.Context(), runs))
}

func TestDiagnoseRanksPlantedFaultFirst(t *testing.T) {
	var faults []string
	for _, f := range roverFaults {
		faults = append(faults, f.name)
	}
	const healthyCount = 8
	for seed := range uint64(2) {
		if seed > 0 && testing.Short() {
			break
		}
		dataset := newDataset(simulateRovers(seed, append(faults, make([]string, healthyCount)...)...), aat.Task{})
		diagnoses := diagnoseAll(t, diagnosis.Analyzer{Dataset: dataset, Baseline: new(newDataset(simulateRovers(10+seed, make([]string, 25)...), aat.Task{}))})
		for i, fault := range roverFaults {
			results := [][]diagnosis.Finding{diagnoses[i].Findings}
			if fault.needsNoBaseline {
				results = append(results, diagnoseAll(t, diagnosis.Analyzer{Dataset: newDataset(simulateRovers(seed, fault.name), aat.Task{})})[0].Findings)
			}
			for _, findings := range results {
				if len(findings) == 0 {
					t.Errorf("%s: expected a finding, actual none", fault.name)
				} else if f := findings[0]; f.Signals[0] != fault.signal || math.Abs(float64(f.Onset)/1e8-faultStep) > 5 ||
					fault.kind != "" && f.Anomalies[0].Kind != fault.kind {
					t.Errorf("%s: expected %s in %s at step %d, actual %+v", fault.name, fault.kind, fault.signal, faultStep, f.Anomalies[0])
				}
			}
		}
		for _, d := range append(diagnoses[len(faults):], diagnoseAll(t, diagnosis.Analyzer{Dataset: newDataset(simulateRovers(seed, "", "", ""), aat.Task{})})...) {
			if d.Findings != nil {
				t.Errorf("healthy run %d against %s: expected no finding, actual %+v", d.Run, d.Basis, d.Findings[0].Anomalies[0])
			}
		}
	}
}

func TestDiagnosePeersWithoutOutcomes(t *testing.T) {
	faults := append(slices.Repeat([]string{"noisy"}, 4), make([]string, 12)...)
	for _, d := range diagnoseAll(t, diagnosis.Analyzer{Dataset: newDataset(simulateRovers(1, faults...), aat.Task{})}) {
		if d.Basis != diagnosis.Peers || (d.Findings != nil) != (faults[d.Run] != "") {
			t.Errorf("run %d: expected peers and findings only for a fault, actual %s and %+v", d.Run, d.Basis, d.Findings)
		}
	}
}

// simulateFlight logs an accelerometer at 100 Hz and motors at 20 Hz. In a crash the motors stop at 30 s, and the impact is at 31.5 s.
func simulateFlight(log *runlog.Log, random *rand.Rand, hasCrash bool) {
	const seconds, ms = 40, int64(time.Millisecond)
	if log.Streams == nil {
		log.Streams = []*runlog.Stream{
			{Name: "imu", RunBounds: []int{0}, Columns: []*runlog.Column{{Name: "imu.accel.x"}, {Name: "imu.accel.y"}, {Name: "imu.accel.z"}}},
			{Name: "motors", RunBounds: []int{0}, Columns: []*runlog.Column{{Name: "motors.rpm"}}},
			{Name: "gps", RunBounds: []int{0}, Columns: []*runlog.Column{{Name: "gps.accuracy"}}}}
	}
	run := runlog.Run{ID: string(rune('a' + len(log.Runs))), Clock: runlog.Clock{Kind: runlog.Uptime}, End: seconds * 1000 * ms, Params: []runlog.Param{{Name: "IDLE", Value: "900"}},
		Events: []runlog.Event{{Time: 29_900 * ms, Level: "warning", Text: "link at 80%"}}}
	add := func(s *runlog.Stream, t int64, values ...float64) {
		s.Times = append(s.Times, t*ms)
		for i, v := range values {
			s.Columns[i].Append(v)
		}
	}
	for t := int64(0); t <= seconds*1000; t += 10 {
		down, rpm := -9.8+random.NormFloat64(), 5000+100*random.NormFloat64()
		if hasCrash && t >= 30_000 {
			rpm = 300 + 10*random.NormFloat64()
		}
		if hasCrash && t == 31_500 {
			down = -300
		}
		add(log.Streams[0], t, random.NormFloat64(), random.NormFloat64(), down)
		if t%50 == 0 {
			add(log.Streams[1], t, rpm)
		}
		if t%200 == 0 && (!hasCrash || t <= 33_000) {
			add(log.Streams[2], t, 1+0.1*random.NormFloat64())
		}
	}
	if hasCrash {
		run.Params = []runlog.Param{{Name: "IDLE", Value: "300"}, {Name: "LAND_SPEED", Value: "9", IsChanged: true, Time: 25_000 * ms}}
		run.Events = append(run.Events, runlog.Event{Time: 30_010 * ms, Level: "info", Text: "landed"}, runlog.Event{Time: 39_000 * ms, Level: "error", Text: "no card"})
	}
	for _, s := range log.Streams {
		s.RunBounds = append(s.RunBounds, len(s.Times))
	}
	log.Runs = append(log.Runs, run)
}

func TestDiagnoseCrashOrderAndContext(t *testing.T) {
	for _, healthyCount := range []int{0, 1, 6} {
		log, random := &runlog.Log{}, rand.New(rand.NewPCG(1, 1))
		for run := range 1 + healthyCount {
			simulateFlight(log, random, run == 0)
		}
		scope := &expr.Scope{Steps: runlog.NewSteps(log, log.Streams[2])}
		analyzer := diagnosis.Analyzer{Scope: scope, Outcomes: must(aat.ClassifyRuns(scope, aat.Task{}, []int{0}))}
		d := must(analyzer.Diagnose(t.Context(), []int{0}))[0]
		var actual []string
		for _, f := range d.Findings {
			actual = append(actual, time.Duration(f.Onset).String()+" "+f.Signals[0]+" "+string(f.Anomalies[0].Kind))
		}
		if expected := []string{"30s motors.rpm level", "31.5s imu.accel.z impact", "33s gps silence"}; !slices.Equal(actual, expected) {
			t.Fatalf("with %d healthy runs: expected %q, actual %q", healthyCount, expected, actual)
		}
		first := d.Findings[0]
		if last := first.Events[len(first.Events)-1]; last.Text != "landed" || healthyCount > 0 && len(first.Events) > 1 || len(first.ParamChanges) != 1 || len(d.Alarms) != 1 ||
			healthyCount > 0 && !slices.Equal(d.ParamDifferences, []diagnosis.ParamDifference{{Name: "IDLE", Value: "300", BaselineValue: "900"}}) || math.Round(d.Findings[1].FindImpact().Value) != 31 {
			t.Errorf("with %d healthy runs: expected the planted events and parameters and a 31 g impact, actual %+v", healthyCount, d)
		}
	}
}
