package htn_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/debrief-workbench/debrief/htn"
)

// A plantedTask is a task with known constraints. It checks entire runs recursively, independently of the replay.
type plantedTask struct {
	kind  htn.Kind
	steps []string
	parts []plantedTask
}

func generateTask(random *rand.Rand, steps []string) plantedTask {
	if len(steps) == 1 {
		return plantedTask{htn.Step, steps, nil}
	}
	kinds := []htn.Kind{htn.Sequence, htn.Sequence, htn.Sequence, htn.Sequence, htn.AnyOrder, htn.Interleaved, htn.Choice}
	if len(steps) > 6 {
		kinds = kinds[:5]
	}
	cut := 1 + random.IntN(len(steps)-1)
	return plantedTask{kinds[random.IntN(len(kinds))], steps, []plantedTask{generateTask(random, steps[:cut]), generateTask(random, steps[cut:])}}
}

func (p plantedTask) sampleRun(random *rand.Rand) (run []string) {
	if p.kind == htn.Step {
		return slices.Clone(p.steps)
	}
	a, b := p.parts[0].sampleRun(random), p.parts[1].sampleRun(random)
	if p.kind != htn.Sequence && random.IntN(2) == 0 {
		a, b = b, a
	}
	if p.kind == htn.Choice {
		return a
	}
	for p.kind == htn.Interleaved && len(a) > 0 && len(b) > 0 {
		if random.IntN(len(a)+len(b)) >= len(a) {
			a, b = b, a
		}
		run, a = append(run, a[0]), a[1:]
	}
	return slices.Concat(run, a, b)
}

func (p plantedTask) accepts(run []string) bool {
	if p.kind == htn.Step {
		return slices.Equal(run, p.steps)
	}
	var sides [2][]string
	for _, step := range run {
		side := 0
		if slices.Contains(p.parts[1].steps, step) {
			side = 1
		}
		sides[side] = append(sides[side], step)
	}
	a, b := p.parts[0].accepts(sides[0]), p.parts[1].accepts(sides[1])
	isForward, isBackward := slices.Equal(run, slices.Concat(sides[0], sides[1])), slices.Equal(run, slices.Concat(sides[1], sides[0]))
	return map[htn.Kind]bool{htn.Choice: a && sides[1] == nil || b && sides[0] == nil, htn.Sequence: a && b && isForward,
		htn.AnyOrder: a && b && (isForward || isBackward), htn.Interleaved: a && b}[p.kind]
}

func makeStepNames(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint("s", i))
	}
	return names
}

func buildCorpus(runs [][]string) *htn.Corpus {
	byID := map[string][]string{}
	for i, run := range runs {
		byID[fmt.Sprintf("r%05d", i)] = run
	}
	return htn.NewCorpus(byID)
}

type fatalReporter interface{ Fatal(...any) }

func learnNetwork(t fatalReporter, runs [][]string) *htn.Network {
	net, err := htn.Learn(context.Background(), buildCorpus(runs), htn.Options{Tolerance: htn.DefaultTolerance})
	if err != nil {
		t.Fatal(err)
	}
	return net
}

// parseRuns parses runs such as "a b c, a c b".
func parseRuns(text string) (runs [][]string) {
	for run := range strings.SplitSeq(text, ",") {
		runs = append(runs, strings.Fields(run))
	}
	return runs
}

// formatTree serializes a tree with its unordered parts sorted.
func formatTree(n *htn.Node) string {
	text := n.Name
	if n.RepeatCount > 0 {
		text += "+"
	}
	if n.Kind != htn.Step {
		var parts []string
		for _, part := range n.Parts {
			parts = append(parts, formatTree(part))
		}
		if n.Kind != htn.Sequence {
			slices.Sort(parts)
		}
		text = string(n.Kind) + "(" + strings.Join(parts, " ") + ")"
	}
	if n.IsOptional {
		text += "?"
	}
	return text
}

func TestLearnRecoversPlantedTasks(t *testing.T) {
	if testing.Short() {
		t.Skip("learns 40 tasks from 300 runs each")
	}
	agreedCount, totalCount := 0, 0
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		task := generateTask(random, makeStepNames(20))
		var runs [][]string
		for range 300 {
			runs = append(runs, task.sampleRun(random))
		}
		net := learnNetwork(t, runs)
		for range 100 {
			run := task.sampleRun(random)
			i := random.IntN(len(run))
			step := run[i]
			run = slices.Delete(run, i, i+1)
			if random.IntN(4) > 0 {
				run = slices.Insert(run, min(len(run), max(0, i-3+random.IntN(7))), step)
			}
			totalCount++
			if (net.Check(run) == nil) == task.accepts(run) {
				agreedCount++
			}
		}
	}
	if 100*agreedCount < 99*totalCount {
		t.Errorf("runs classified as by the oracle: expected 99%%, actual %d of %d", agreedCount, totalCount)
	}
}

func BenchmarkLearn(b *testing.B) {
	b.Run("sequence", func(b *testing.B) {
		runs := slices.Repeat([][]string{makeStepNames(htn.MaxSteps)}, 20)
		for b.Loop() {
			learnNetwork(b, runs)
		}
	})
	for _, size := range []struct {
		name        string
		runs, steps int
		isShuffled  bool
	}{{"planted", 10_000, 200, false}, {"unordered", 10_000, 200, true}, {"few-unordered", 5, 200, true}, {"widest", 20, htn.MaxSteps, false}} {
		b.Run(size.name, func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 1))
			task := generateTask(random, makeStepNames(size.steps))
			var runs [][]string
			for range size.runs {
				run := task.sampleRun(random)
				runs = append(runs, run)
				if size.isShuffled {
					random.Shuffle(len(run), func(i, j int) { run[i], run[j] = run[j], run[i] })
				}
			}
			c := buildCorpus(runs)
			for b.Loop() {
				if _, err := htn.Learn(b.Context(), c, htn.Options{Tolerance: htn.DefaultTolerance}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func assertEqual[T any](t *testing.T, subject string, expected, actual T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("%s (-expected +actual):\n%s", subject, diff)
	}
}
