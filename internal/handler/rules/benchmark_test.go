package rules_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/handler/handlertest"
)

// BenchmarkFidelity finds rules on the first 70% of a real log, and scores them on the rest.
func BenchmarkFidelity(b *testing.B) {

	for _, c := range []struct {
		name         string
		literalCount int
	}{{"wall4", 5}, {"wall24", 16}, {"cartpole", 8}, {"lunarlander", 100}} {
		b.Run(c.name, func(b *testing.B) {
			header, rows := readPolicyData(b, c.name+".csv")
			openRows := func(rows []string) *explain.Workbench {
				return handlertest.Open(b, explain.Options{Logs: []string{"-"}, Stdin: strings.NewReader(header + strings.Join(rows, "")), MaxLiterals: c.literalCount})
			}
			trainingRows, testRows := rows[:len(rows)*7/10], rows[len(rows)*7/10:]
			var expression string
			var literalCount int
			for b.Loop() {
				listing := handlertest.Must(openRows(trainingRows).Rules.Show(b.Context()))(b)
				expression, literalCount = listing.Expression, listing.LiteralCount
			}
			b.ReportMetric(100*float64(handlertest.CountSteps(b, openRows(testRows), "action == (%s)", expression))/float64(len(testRows)), "%right")
			b.ReportMetric(float64(literalCount), "literals")
		})
	}
}

// benchmarkDiffResults compares one pair of logs per iteration, and reports how many are classified as changed or uncertain.
// Set the number of pairs with -benchtime 20x.
func benchmarkDiffResults(b *testing.B, name string, writeLogs func(b *testing.B, seed uint64) (oldPath, newPath string)) {
	b.Run(name, func(b *testing.B) {
		var seed uint64
		var changedCount, uncertainCount, changeCount float64
		var last *answer.Diff
		for b.Loop() {
			b.StopTimer()
			seed++
			oldPath, newPath := writeLogs(b, seed)
			b.StartTimer()
			if d := diffLogs(b, oldPath, newPath); d.HasChanged {
				changedCount, changeCount, last = changedCount+1, changeCount+float64(len(d.Changes)), d
			} else if len(d.Confounded) > 0 {
				uncertainCount, last = uncertainCount+1, d
			}
		}
		if last != nil && testing.Verbose() {
			fmt.Print(last.Text())
		}
		b.ReportMetric(changedCount, "changed")
		b.ReportMetric(uncertainCount, "doubted")
		b.ReportMetric(changeCount, "changes")
	})
}

func benchmarkScenarios(b *testing.B, scenarios ...diffScenario) {
	for _, scenario := range scenarios {
		benchmarkDiffResults(b, scenario.name, func(b *testing.B, seed uint64) (string, string) { return scenario.writeLogs(b, seed) })
	}
}

// BenchmarkDiffSeeds compares two seeds of one controller, so every reported change is a false positive.
func BenchmarkDiffSeeds(b *testing.B) {
	for _, name := range []string{"factory", "delivery", "cartpole", "maze", "navigation", "chair", "office"} {
		benchmarkDiffResults(b, name, func(b *testing.B, seed uint64) (string, string) {
			return handlertest.Simulate(b, name, 2*seed), handlertest.Simulate(b, name, 2*seed+1)
		})
	}
	benchmarkScenarios(b, newHaulerScenario("hauler", 12, nil, nil), newHaulerScenario("hauler-once", 1, nil, nil), newHaulerScenario("hauler-noisy", 12, addNoise, nil),
		diffScenario{"hidden-goal", rover{0.5}.build, rover{0.5}.build, 12})
}

// BenchmarkDiffSituations compares one controller in different environments, so every reported change is a false positive.
func BenchmarkDiffSituations(b *testing.B) {
	changeEnvironment := func(h *hauler) { h.crowding, h.drain, h.heat, h.ambient, h.charger, h.pallets = 2, 2, 57, 30, 0.5, 3 }
	benchmarkScenarios(b,
		newHaulerScenario("crowded", 12, nil, func(h *hauler) { h.crowding = 3 }),
		newHaulerScenario("never-flat", 12, nil, func(h *hauler) { h.drain = 0.02 }),
		newHaulerScenario("weak-charger", 12, nil, func(h *hauler) { h.charger = 0.4 }),
		newHaulerScenario("overheats", 12, nil, func(h *hauler) { h.heat = 58 }),
		newHaulerScenario("always-hot", 12, nil, func(h *hauler) { h.heat = 80 }),
		newHaulerScenario("no-pallets", 12, nil, func(h *hauler) { h.pallets = 0 }),
		newHaulerScenario("everything", 12, nil, changeEnvironment),
		newHaulerScenario("everything-noisy", 12, addNoise, changeEnvironment),
		newHaulerScenario("everything-twice", 2, nil, changeEnvironment),
		diffScenario{"leaning", balancer{0.3, 0, 0.3}.build, balancer{0.3, 1, 1}.build, 12},
		diffScenario{"hidden-goal", rover{0.3}.build, rover{0.7}.build, 12})
}

// BenchmarkDiffChanges compares different controllers, so every pair should be classified as changed.
func BenchmarkDiffChanges(b *testing.B) {
	for _, gap := range []float64{1.01, 1.02, 1.05, 1.3} {
		benchmarkScenarios(b, newHaulerScenario(fmt.Sprint("halt-at-", gap), 12, nil, func(h *hauler) { h.haltGapMeters = gap }))
	}
	for _, level := range []float64{20.1, 20.2, 21, 25} {
		benchmarkScenarios(b, newHaulerScenario(fmt.Sprint("charge-at-", level), 12, nil, func(h *hauler) { h.chargeStartLevel = level }))
	}
	for _, weight := range []float64{0.31, 0.33, 0.4} {
		benchmarkScenarios(b, diffScenario{fmt.Sprint("weight-", weight), balancer{0.3, 0, 0.5}.build, balancer{weight, 0, 0.5}.build, 12})
	}
	benchmarkScenarios(b,
		newHaulerScenario("charge-to-79", 12, nil, func(h *hauler) { h.chargeStopLevel = 79 }),
		newHaulerScenario("lift-a-step-longer", 12, nil, func(h *hauler) { h.liftStepCount = 11 }),
		newHaulerScenario("new-exception", 12, nil, func(h *hauler) { h.ignoresGapWhenLoaded = true }),
		newHaulerScenario("new-action", 12, nil, func(h *hauler) { h.canBeep = true }),
		newHaulerScenario("halt-at-1.3-once", 1, nil, func(h *hauler) { h.haltGapMeters = 1.3 }),
		newHaulerScenario("charge-at-25-thrice", 3, nil, func(h *hauler) { h.chargeStartLevel = 25 }),
		newHaulerScenario("halt-at-1.1-noisy", 12, addNoise, func(h *hauler) { h.haltGapMeters = 1.1 }),
		newHaulerScenario("charge-at-25-noisy", 12, addNoise, func(h *hauler) { h.chargeStartLevel = 25 }),
		newHaulerScenario("halt-at-1.1-elsewhere", 12, nil, func(h *hauler) { h.haltGapMeters, h.crowding, h.ambient, h.heat = 1.1, 2, 30, 56 }),
		newHaulerScenario("charge-at-25-elsewhere", 12, nil, func(h *hauler) { h.chargeStartLevel, h.crowding, h.ambient, h.heat = 25, 2, 21.5, 45 }))
}

func readPolicyData(b *testing.B, name string) (header string, rows []string) {
	if os.Getenv("DEBRIEF_DATA") == "" {
		b.Skip("set DEBRIEF_DATA to the directory of real data")
	}
	lines := slices.Collect(strings.Lines(string(handlertest.Must(os.ReadFile(filepath.Join(os.Getenv("DEBRIEF_DATA"), "policy", name)))(b))))
	return lines[0], lines[1:]
}

func parseField(b *testing.B, row string, column int) float64 {
	return handlertest.Must(strconv.ParseFloat(strings.Split(row, ",")[column], 64))(b)
}

func writeHalves(b *testing.B, header string, runs [][]string) (oldPath, newPath string) {
	directory := b.TempDir()
	return handlertest.WriteFile(b, directory, "old.csv", header+strings.Join(slices.Concat(runs[:len(runs)/2]...), "")), handlertest.WriteFile(b, directory, "new.csv", header+strings.Join(slices.Concat(runs[len(runs)/2:]...), ""))
}

// BenchmarkDiffAgents splits the episodes of one trained network, whose policy has no short rules: at random, and by
// the mean of each signal in turn, so that the halves have different distributions. Every reported change is a false positive.
func BenchmarkDiffAgents(b *testing.B) {
	for _, name := range []string{"cartpole", "lunarlander"} {
		header, rows := readPolicyData(b, name+".csv")
		var runs [][]string
		for i, row := range rows {
			if i == 0 || parseField(b, row, 0) != parseField(b, rows[i-1], 0) {
				runs = append(runs, nil)
			}
			runs[len(runs)-1] = append(runs[len(runs)-1], row)
		}
		benchmarkDiffResults(b, name+"-random", func(b *testing.B, seed uint64) (string, string) {
			rand.New(rand.NewPCG(seed, 0)).Shuffle(len(runs), reflect.Swapper(runs))
			return writeHalves(b, header, runs)
		})
		benchmarkDiffResults(b, name+"-sorted", func(b *testing.B, seed uint64) (string, string) {
			means := map[string]float64{}
			for _, run := range runs {
				for _, row := range run {
					means[run[0]] += parseField(b, row, 1+int(seed-1)%(strings.Count(header, ",")-1)) / float64(len(run))
				}
			}
			slices.SortFunc(runs, func(a, b []string) int { return cmp.Compare(means[a[0]], means[b[0]]) })
			return writeHalves(b, header, runs)
		})
	}
}

// BenchmarkDiffWall assigns segments of a real wall follower's log to two halves. It relabels the second half to raise
// the sharp-turn distance from 0.9 m to threshold. At threshold 0.9, a reported change is a false positive.
func BenchmarkDiffWall(b *testing.B) {
	header, rows := readPolicyData(b, "wall24.csv")
	for _, threshold := range []float64{0.9, 0.91, 0.92, 0.95} {
		benchmarkDiffResults(b, fmt.Sprint("turn-at-", threshold), func(b *testing.B, seed uint64) (string, string) {
			runs := slices.Collect(slices.Chunk(slices.Clone(rows), len(rows)/24+1))
			rand.New(rand.NewPCG(seed, 0)).Shuffle(len(runs), reflect.Swapper(runs))
			for k, run := range runs {
				for i, row := range run {
					if front := min(parseField(b, row, 11), parseField(b, row, 12), parseField(b, row, 13), parseField(b, row, 14)); k >= len(runs)/2 && front > 0.9 && front <= threshold {
						row = row[:strings.LastIndexByte(row, ',')] + ",Sharp-Right-Turn\n"
					}
					run[i] = fmt.Sprint(k, ",", row)
				}
			}
			return writeHalves(b, "run,"+header, runs)
		})
	}
}
