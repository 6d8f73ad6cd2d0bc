package rules_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/explain/phrase"
	"github.com/debrief-workbench/debrief/internal/handler/handlertest"
	"github.com/debrief-workbench/debrief/runlog"
)

// A hauler is a controller with thresholds, memory and a timer. Its environment can be varied independently.
type hauler struct {
	// Controller parameters.
	haltGapMeters, chargeStartLevel, chargeStopLevel float64
	liftStepCount                                    int
	ignoresGapWhenLoaded                             bool
	canBeep                                          bool
	// Environment parameters.
	crowding, drain, heat, ambient, charger, pallets float64
	// noise is the fraction of steps that are logged with a random action.
	noise float64
}

var defaultHauler = hauler{haltGapMeters: 1, chargeStartLevel: 20, chargeStopLevel: 80, liftStepCount: 10, crowding: 1, drain: 1, heat: 40, ambient: 20, charger: 1, pallets: 1}

func (h hauler) build(random *rand.Rand) controller {
	battery, gap, targetGap, motor, ambient := sampleUniform(random, 30, 90), 4.0, 4.0, h.heat, h.ambient+random.NormFloat64()
	action, elapsedSteps, loaded, pallet := "drive", 0, false, false
	return func(log *runlog.Writer) string {
		consumption := map[string]float64{"charge": -1.2 * h.charger, "drive": 0.2 * h.drain, "lift": 0.3 * h.drain}[action] * sampleUniform(random, 0.7, 1.3)
		if random.Float64() < 0.08 {
			targetGap = sampleUniform(random, 0, 6) / h.crowding
		}
		battery, gap = math.Round((battery-consumption)*10)/10, math.Round(max(0.1, gap+0.3*(targetGap-gap)+0.03*random.NormFloat64())*100)/100
		motor = math.Round((motor+0.05*(h.heat-motor)+random.NormFloat64())*10) / 10
		pallet, loaded = action != "lift" && (pallet || random.Float64() < 0.03*h.pallets), (loaded || action == "lift") && random.Float64() > 0.03
		log.Number("battery", battery).Number("gap_m", gap).Bool("pallet", pallet).Bool("loaded", loaded).Number("motor_temp", motor).
			Number("ambient", ambient+sampleUniform(random, -0.5, 0.5)).Number("wifi", float64(-random.IntN(80))).Number("current", consumption+sampleUniform(random, 0, 0.05))
		next := "drive"
		elapsedSteps++
		switch {
		case action == "charge" && battery < h.chargeStopLevel, action == "lift" && elapsedSteps < h.liftStepCount:
			next = action
		case gap < h.haltGapMeters && !(loaded && h.ignoresGapWhenLoaded):
			next = "halt"
		case motor > 60:
			next = "cool"
		case battery < h.chargeStartLevel:
			next = "charge"
		case pallet && !loaded:
			next = "lift"
		case h.canBeep && loaded && gap < 2:
			next = "beep"
		}
		if next != action {
			action, elapsedSteps = next, 0
		}
		if random.Float64() < h.noise {
			return []string{"drive", "halt", "charge", "lift"}[random.IntN(4)]
		}
		return action
	}
}

// A balancer's decision boundary is a weighted sum. angleBias shifts its states to one side of that boundary.
type balancer struct{ weight, angleBias, spinStdDev float64 }

func (b balancer) build(random *rand.Rand) controller {
	var angle, spin float64
	return func(log *runlog.Writer) string {
		angle, spin = 0.9*angle+0.1*b.angleBias+0.3*random.NormFloat64(), 0.8*spin+b.spinStdDev*random.NormFloat64()
		log.Number("angle", angle).Number("spin", spin).Number("x", sampleUniform(random, -1, 1))
		if angle+b.weight*spin > 0 {
			return "right"
		}
		return "left"
	}
}

// A rover turns toward a goal that is not logged and is constant within a run.
type rover struct{ leftProbability float64 }

func (r rover) build(random *rand.Rand) controller {
	turn, ahead, load := phrase.Choose(random.Float64() < r.leftProbability, "left", "right"), 3.0, sampleUniform(random, 0, 10)
	return func(log *runlog.Writer) string {
		ahead -= sampleUniform(random, 0, 0.3)
		if ahead < 0 {
			ahead = sampleUniform(random, 1, 5)
		}
		log.Number("ahead", ahead).Number("load", load)
		if ahead < 0.6 {
			return turn
		}
		return "forward"
	}
}

// A diffScenario is two controllers, each recorded for runCount runs of 1,200 steps.
type diffScenario struct {
	name                         string
	oldController, newController func(*rand.Rand) controller
	runCount                     int
}

func newHaulerScenario(name string, runCount int, changeBoth, changeNew func(*hauler)) diffScenario {
	oldHauler := defaultHauler
	if changeBoth != nil {
		changeBoth(&oldHauler)
	}
	newHauler := oldHauler
	if changeNew != nil {
		changeNew(&newHauler)
	}
	return diffScenario{name, oldHauler.build, newHauler.build, runCount}
}

func (s diffScenario) writeLogs(t testing.TB, seed uint64) (oldPath, newPath string) {
	return writeRuns(t, "old.csv", 2*seed, s.runCount, 1200, s.oldController), writeRuns(t, "new.csv", 2*seed+1, s.runCount, 1200, s.newController)
}

func diffLogs(t testing.TB, oldPath, newPath string) *answer.Diff {
	return handlertest.Must(handlertest.OpenLogs(t, newPath).Rules.Diff(t.Context(), []string{oldPath}, true))(t)
}

func addNoise(h *hauler) { h.noise = 0.03 }
