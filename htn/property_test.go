package htn_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/debrief-workbench/debrief/htn"
)

// drawRuns returns runs of a planted task in which steps are randomly deleted, moved and repeated.
func drawRuns(t *rapid.T) (runs [][]string, random *rand.Rand) {
	random = rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	task := generateTask(random, makeStepNames(rapid.IntRange(1, 9).Draw(t, "steps")))
	noise := rapid.SampledFrom([]float64{0, 0.02, 0.3, 0.7}).Draw(t, "noise")
	for range rapid.SampledFrom([]int{1, 2, 3, 5, 10, 30, 120}).Draw(t, "runs") {
		run := task.sampleRun(random)
		for random.Float64() < noise {
			i := random.IntN(len(run))
			segment := slices.Clone(run[i:min(len(run), i+1+random.IntN(3))])
			switch random.IntN(4) {
			case 0:
				run = slices.Insert(run, i, segment...)
			case 1:
				run = slices.Insert(run, random.IntN(len(run)+1), segment[0])
			case 2:
				run = slices.Insert(slices.Delete(run, i, i+1), random.IntN(len(run)), segment[0])
			case 3:
				run = slices.Delete(run, i, i+min(1, len(run)-1))
			}
		}
		runs = append(runs, run)
	}
	return runs, random
}

func TestCheckRejectsOnlyFaultyRuns(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		runs, _ := drawRuns(rt)
		net, c := learnNetwork(rt, runs), buildCorpus(runs)
		if len(net.FaultyRuns) > len(runs)/10 {
			rt.Fatalf("expected at most 10%% faulty runs, actual %d of %d: %v in %s", len(net.FaultyRuns), len(runs), runs, formatTree(net.Root))
		}
		for _, run := range c.Runs {
			isFaulty := slices.ContainsFunc(net.FaultyRuns, func(f htn.FaultyRun) bool { return f.Run == run.ID })
			if violations := net.Check(c.DecodeSteps(run)); isFaulty != (violations != nil) {
				rt.Fatalf("%v: expected rejection %v, actual violations %v of %s", c.DecodeSteps(run), isFaulty, violations, formatTree(net.Root))
			}
		}
	})
}

func TestLearnZeroToleranceAcceptsAllRuns(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		runs, _ := drawRuns(rt)
		if net, err := htn.Learn(t.Context(), buildCorpus(runs), htn.Options{}); err != nil || net.FaultyRuns != nil {
			rt.Fatalf("%v: expected no error and no faulty runs, actual %v and %+v in %s", runs, err, net.FaultyRuns, formatTree(net.Root))
		}
	})
}

func TestSampleAcceptedAfterJSONRoundTrip(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		runs, random := drawRuns(rt)
		net, saved := learnNetwork(rt, runs), new(htn.Network)
		if text, err := json.Marshal(net); err != nil || json.Unmarshal(text, saved) != nil || saved.Validate() != nil {
			rt.Fatal("expected a valid JSON round trip, actual errors:", err, saved.Validate())
		}
		for range 10 {
			if run := net.Sample(random); saved.Check(run) != nil {
				rt.Fatalf("%v: expected no violations, actual %+v of %s, learned from %v", run, saved.Check(run), formatTree(net.Root), runs)
			}
		}
	})
}

func TestLearnIgnoresRunOrder(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		runs, random := drawRuns(rt)
		expected := learnNetwork(rt, runs)
		random.Shuffle(len(runs), func(i, j int) { runs[i], runs[j] = runs[j], runs[i] })
		actual := learnNetwork(rt, runs)
		if diff := cmp.Diff(expected.Root, actual.Root) + cmp.Diff(expected.Steps, actual.Steps) + cmp.Diff(expected.Subgoals, actual.Subgoals); diff != "" {
			rt.Fatal(diff)
		}
	})
}
