package rules_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/debrief-workbench/debrief/runlog"
)

// A controller logs its signals for one step, and returns its action.
type controller func(log *runlog.Writer) string

// writeRuns records runs at 10 Hz to path, and returns the file's path. A relative path is in a new temporary directory.
func writeRuns(t testing.TB, path string, seed uint64, runCount, stepCount int, build func(*rand.Rand) controller) string {
	var out bytes.Buffer
	log := runlog.NewWriter(&out)
	for run := range runCount {
		control := build(rand.New(rand.NewPCG(seed, uint64(run))))
		log.SetRun(fmt.Sprintf("%d-%d", seed, run))
		for step := range stepCount {
			log.Step(time.Duration(step)*100*time.Millisecond, control(log))
		}
	}
	if err := log.Flush(); err != nil {
		t.Fatal(err)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(t.TempDir(), path)
	}
	if err := os.WriteFile(path, out.Bytes(), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func sampleUniform(random *rand.Rand, low, high float64) float64 {
	return math.Round((low+(high-low)*random.Float64())*1000) / 1000
}

// newSorter returns a memoryless controller that takes a random action with probability noise.
func newSorter(noise float64) func(*rand.Rand) controller {
	return func(random *rand.Rand) controller {
		return func(log *runlog.Writer) string {
			estop, full, gap, x := random.IntN(20) == 0, random.IntN(3) == 0, sampleUniform(random, 0, 5), sampleUniform(random, 0, 12)
			battery, shift := sampleUniform(random, 0, 100), []string{"day", "day", "night", "weekend"}[random.IntN(4)]
			log.Bool("estop", estop).Number("gap_m", gap).Number("battery", battery).Bool("bin_full", full).Number("part_x", x).Label("shift", shift).
				Number("temperature", sampleUniform(random, 20, 60)).Number("wifi", float64(-random.IntN(80)))
			switch {
			case random.Float64() < noise:
				return []string{"halt", "charge", "sort", "wait"}[random.IntN(4)]
			case estop || gap < 0.5:
				return "halt"
			case battery < 15 && !full:
				return "charge"
			case 4 <= x && x <= 9 && shift == "day":
				return "sort"
			}
			return "wait"
		}
	}
}

var sorterRules = map[string]string{
	"halt":   `estop || gap_m < 0.5`,
	"charge": `!estop && gap_m >= 0.5 && battery < 15 && !bin_full`,
	"sort":   `!estop && gap_m >= 0.5 && (battery >= 15 || bin_full) && 4 <= part_x <= 9 && shift == "day"`,
}

// newMower returns a controller that cools down from 80 to 45 degrees, and backs up for 2 s after a bump.
// Its fan and wheel signals are effects of the action, and its loop counter is monotonic.
func newMower(noise float64) func(*rand.Rand) controller {
	return func(random *rand.Rand) controller {
		action, elapsedSteps, loop := "mow", 0, random.IntN(1000)
		heat, fan, wheels := sampleUniform(random, 50, 70), 500.0, 0.5
		return func(log *runlog.Writer) string {
			target := map[string][3]float64{"mow": {0.1, 500, 0.5}, "cool_down": {-0.2, 3000, 0}, "back_up": {0, 500, -0.3}}[action]
			heat += target[0] * sampleUniform(random, 0.3, 1.7)
			fan, wheels = fan+0.2*(target[1]-fan), wheels+0.6*(target[2]-wheels)
			bump := action == "mow" && random.IntN(150) == 0
			loop, elapsedSteps = loop+1, elapsedSteps+1
			log.Number("motor_temp", math.Round(heat*100)/100).Bool("bump", bump).Number("fan_rpm", math.Round(fan+sampleUniform(random, -30, 30))).
				Number("wheels", wheels+sampleUniform(random, -0.02, 0.02)).Number("loops", float64(loop))
			switch previous := action; {
			case previous == "mow" && bump:
				action, elapsedSteps = "back_up", 0
			case previous == "mow" && heat > 80:
				action = "cool_down"
			case previous == "cool_down" && heat < 45, previous == "back_up" && elapsedSteps >= 20:
				action = "mow"
			}
			if random.Float64() < noise {
				return []string{"mow", "cool_down", "back_up"}[random.IntN(3)]
			}
			return action
		}
	}
}

// generateEdgeCaseLog returns a small CSV log with runs of any length, repeated times, missing and infinite values,
// and signals that may determine the action.
func generateEdgeCaseLog(random *rand.Rand) string {
	pools := [][]string{{"0", "1"}, {"true", "false", ""}, {"inf", "-inf", "0.5", ""}, {"red", "blue", ""}, {"1e300", "-1e300", "1e-300"}, {""}, {"3"}, {"1", "2", "3", "4.5", "-7"}}
	names := []string{"a", "r[0]", "r[1]", "r[2]", "r[3]", "part_id"}
	actions := [][]string{{"go", "stop", "turn left", "turn right", ""}, {"0", "1", "-0.5"}, {"true", "false"}}[random.IntN(3)]
	actions = actions[:1+random.IntN(len(actions))]
	poolByColumn, valueIndexes := make([][]string, len(names)), make([]int, len(names)+1)
	for i := range poolByColumn {
		poolByColumn[i] = pools[random.IntN(len(pools))]
	}
	text, run, meanHoldSteps, causeColumn := "run,t,"+strings.Join(names, ",")+",action\n", 0, 1+random.IntN(12), random.IntN(len(valueIndexes))
	for step := range []int{1, 2, 5, 40, 300}[random.IntN(5)] {
		if random.IntN(60) == 0 {
			run++
		}
		text += fmt.Sprint(run, ",", step-random.IntN(2))
		for i := range valueIndexes {
			if random.IntN(meanHoldSteps) == 0 {
				valueIndexes[i] = random.IntN(60)
			}
		}
		for i, pool := range poolByColumn {
			text += "," + pool[valueIndexes[i]%len(pool)]
		}
		text += "," + actions[valueIndexes[causeColumn]%len(actions)] + "\n"
	}
	return text
}
