package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/explain/question"
)

// runDebrief runs the command in a subprocess and waits for it.
func runDebrief(b *testing.B, args ...string) *os.ProcessState {
	var stderr bytes.Buffer
	command := exec.CommandContext(b.Context(), "debrief", args...)
	command.Stderr = &stderr
	// A negative result is a valid answer of diff and check. For ask, it means that the question was not understood.
	allowsNegativeResult := slices.Contains(args, "diff") || slices.Contains(args, "check")
	if err := command.Run(); err != nil && !(allowsNegativeResult && command.ProcessState.ExitCode() == exitNegativeResult) {
		b.Fatal(args, err, &stderr)
	}
	return command.ProcessState
}

// measureCommand reports a command's wall time, CPU time and peak memory.
func measureCommand(b *testing.B, name string, args ...string) {
	b.Run(name, func(b *testing.B) {
		// A child inherits its parent's peak memory, so reset that.
		debug.FreeOSMemory()
		os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
		var cpuSeconds, peakBytes float64
		for b.Loop() {
			if flagIndex := slices.Index(args, "-o"); flagIndex >= 0 {
				os.Remove(args[flagIndex+1]) // some commands refuse to overwrite
			}
			state := runDebrief(b, args...)
			cpuSeconds += (state.UserTime() + state.SystemTime()).Seconds()
			peakBytes = max(peakBytes, 1024*float64(state.SysUsage().(*syscall.Rusage).Maxrss))
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "wall-s")
		b.ReportMetric(cpuSeconds/float64(b.N), "cpu-s")
		b.ReportMetric(peakBytes/1e6, "peak-MB")
	})
}

// measureCommands runs commands on logs in a new directory, where later commands read the models of earlier ones.
func measureCommands(b *testing.B, logs string, commands ...string) {
	b.Chdir(b.TempDir())
	for _, command := range commands {
		name, _, _ := strings.Cut(command, " LOG")
		name, _, _ = strings.Cut(name, " -")
		args := strings.Fields(command)
		for i, arg := range args {
			args[i] = strings.Replace(arg, "LOG", logs, 1)
		}
		measureCommand(b, name, args...)
	}
}

func BenchmarkStart(b *testing.B) {
	b.Setenv("XDG_CACHE_HOME", b.TempDir())
	measureCommand(b, "version", "--version")
	b.Run("first answer", func(b *testing.B) {
		for b.Loop() {
			b.Setenv("XDG_CACHE_HOME", b.TempDir())
			demo := exec.Command("debrief", "demo")
			out, err := demo.StdoutPipe()
			if err != nil || demo.Start() != nil {
				b.Fatal("the demo does not start", err)
			}
			for lines := bufio.NewScanner(out); !strings.Contains(lines.Text(), "Check:"); {
				if !lines.Scan() {
					b.Fatal("the demo gave no answer")
				}
			}
			demo.Process.Kill()
			demo.Wait()
		}
	})
	measureCommand(b, "demo", "demo")
}

// BenchmarkScale uses runs of up to 1,000 steps, three of which are marked as failed.
func BenchmarkScale(b *testing.B) {
	const failed = " --failed=0-0,0-1,0-2"
	for _, s := range []logSize{{1, 10_000, 14, 5}, {1, 1e6, 14, 5}, {1, 1e7, 14, 5}, {10_000, 1e6, 14, 5}, {1, 20_000, 2000, 5}, {1, 300_000, 14, 200}} {
		b.Run(s.String(), func(b *testing.B) {
			logs, failed := s.generateLogs(b), failed
			if s.fileCount > 1 {
				failed = " --failed=0-0,1-0,2-0"
			}
			measureCommand(b, "ask", "ask", "when do you move_2", logs)
			measureCommands(b, logs, "info LOG", "policy show LOG", "policy diff LOG LOG", "diagnose LOG"+failed, "report LOG -o report.html"+failed,
				"aat train LOG -o forecast.json"+failed, "aat assess LOG -m forecast.json", "concepts teach low LOG --yes 0-0@1 --no 0-0@5")
		})
	}
}

// benchmarkQuestions has one question of each kind, with a world that can answer it.
var benchmarkQuestions = []struct {
	kind            query.Kind
	world, question string
}{
	{query.KindWhen, "factory", "When do you charge?"},
	{query.KindWhy, "factory", "Why did you halt?"},
	{query.KindWhyNot, "factory", "Why didn't you inspect the part?"},
	{query.KindWhatIf, "factory", "What do you do when the battery is below 10?"},
	{query.KindAbilities, "factory", "What can you do?"},
	{query.KindPolicy, "factory", "How do you decide what to do?"},
	{query.KindHistory, "factory", "What did you do in run 3?"},
	{query.KindFailure, "factory", "Why did you fail?"},
	{query.KindAnomalies, "factory", "Did anything unusual happen?"},
	{query.KindInTime, "factory", "Will you finish in time in run 3 at 20 s?"},
	{query.KindConfidence, "factory", "How confident are you in run 3 at 20 s?"},
	{query.KindRisks, "factory", "What could go wrong in run 3 at 20 s?"},
	{query.KindAssumptions, "factory", "What do you assume?"},
	{query.KindActivity, "factory", "What was the worker doing in run 3 at 12 s?"},
	{query.KindWhyActivity, "factory", "Why do you think so in run 3 at 12 s?"},
	{query.KindWhyNotActivity, "factory", "Why wasn't that a carry in run 3 at 12 s?"},
	{query.KindHow, "chair", "How do you attach the front frame?"},
	{query.KindWhyOrder, "chair", "Why did you place the left peg before getting the frame?"},
	{query.KindReorder, "chair", "Could you have got the right peg first?"},
	{query.KindNext, "chair", "What comes next?"},
	{query.KindRemaining, "chair", "What is left?"},
	{query.KindSkipped, "chair", "Did you skip anything?"},
	{query.KindRating, "vacuum", "How did run 6 look to people?"},
}

func BenchmarkQuestions(b *testing.B) {
	if len(benchmarkQuestions) != len(question.Forms) {
		b.Fatalf("benchmarkQuestions: expected %d (one per kind), actual %d", len(question.Forms), len(benchmarkQuestions))
	}
	for _, runCount := range []int{100, 1000} {
		b.Run(fmt.Sprint("runs=", runCount), func(b *testing.B) {
			logs := map[string]string{}
			for _, q := range benchmarkQuestions {
				if logs[q.world] == "" {
					logs[q.world] = simulateWorld(b, q.world, runCount)
				}
				measureCommand(b, q.question, "ask", q.question, logs[q.world])
			}
		})
	}
}

func BenchmarkCommands(b *testing.B) {
	for _, world := range []struct {
		name     string
		commands []string
	}{
		{"factory", []string{
			"info LOG", "init LOG -o new.yaml", "steps LOG --where battery<20", "convert LOG -o all.parquet", "concepts list LOG",
			"concepts teach low LOG --yes 1@10 --no 1@50", "policy show LOG", "policy learn LOG -o policy.json", "policy merge -o merged.json policy.json",
			"policy diff LOG LOG", "diagnose LOG", "report LOG -o report.html", "aat train LOG -o forecast.json", "aat assess LOG -m forecast.json", "aat eval LOG",
			"activity train LOG -o activities.json", "activity classify LOG -m activities.json", "activity segment LOG -m activities.json", "activity eval LOG",
			"skill discover LOG -o skills.json", "skill learn LOG --skill inspect -o moves.json", "skill play -m moves.json"}},
		{"chair", []string{"htn learn LOG -o task.json", "htn show LOG", "htn check LOG -m task.json", "htn next LOG -m task.json"}},
		{"vacuum", []string{
			"attribution features LOG", "attribution factors LOG/simulated-ratings.txt", "attribution train LOG/simulated-ratings.txt LOG -o looks.json",
			"attribution predict LOG -m looks.json", "attribution generate LOG -m looks.json --look curious"}},
	} {
		for _, runCount := range []int{100, 1000} {
			b.Run(fmt.Sprint(world.name, ",runs=", runCount), func(b *testing.B) { measureCommands(b, simulateWorld(b, world.name, runCount), world.commands...) })
		}
	}
}

func BenchmarkTaskNetwork(b *testing.B) {
	measureCommands(b, generateDemonstrations(b, 10_000), "htn learn LOG -o task.json", "htn check LOG -m task.json")
}

func BenchmarkImages(b *testing.B) {
	for _, megabytes := range []int{200, 2000} {
		b.Run(fmt.Sprint("MB=", megabytes), func(b *testing.B) {
			recording := generateImageRecording(b, megabytes)
			measureCommand(b, "ask", "ask", "when do you stop", recording)
			measureCommands(b, recording, "info LOG --signals", "diagnose LOG", "report LOG -o report.html", "convert LOG -o steps.parquet")
		})
	}
}

func BenchmarkSkeletons(b *testing.B) {
	skeletons := filepath.Join(os.Getenv("DEBRIEF_DATA"), "motion", "utkinect.csv")
	if _, err := os.Stat(skeletons); err != nil {
		b.Skip("set DEBRIEF_DATA to the directory of real data")
	}
	measureCommands(b, skeletons, "activity train LOG -o activities.json", "activity classify LOG -m activities.json", "activity segment LOG -m activities.json")
}
