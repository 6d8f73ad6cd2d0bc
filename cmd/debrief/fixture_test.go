package main

import (
	"context"
	"encoding/csv"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// A fixture is a directory with one small log that every command accepts, and degenerate variants of it.
type fixture struct {
	directory, logName string
	prefix             string                   // of the log's labels, run ids and some column names
	trainResults       map[string]commandResult // by command
}

// newFixtureWithModels is newFixture with a saved model of every kind.
func newFixtureWithModels(t *testing.T, prefix string) fixture {
	f := newFixture(t, prefix)
	for _, c := range commandCases {
		if c.savesModel {
			f.trainResults[c.command] = f.run(t, f.formatCommand(c))
			if f.trainResults[c.command].status != 0 {
				t.Fatal(f.trainResults[c.command])
			}
		}
	}
	return f
}

func newFixture(t *testing.T, prefix string) fixture {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the commands need a POSIX shell")
	}
	// A check command cannot name a file or a run that contains a control character.
	printablePrefix, _, _ := strings.Cut(prefix, "\x1b")
	f := fixture{directory: t.TempDir(), logName: printablePrefix + "log.csv", prefix: prefix, trainResults: map[string]commandResult{}}
	random := rand.New(rand.NewPCG(1, 2))
	log := [][]string{{"run", "t", "subject", "x", "y", prefix + "battery", "outcome", "action"}}
	survey := [][]string{{"run", "rater", prefix + "calm", prefix + "safe", prefix + "kind"}}
	for run := 1; run <= 8; run++ {
		id, x, y := fmt.Sprint(printablePrefix, run), 1.0, 1.0
		for step := range 24 {
			battery, outcome := 90-step-random.IntN(3), "success"
			if run == 8 {
				battery, outcome = battery-step/16*50, "failure"
			}
			x, y = x+0.4*float64(1-step/12)+random.Float64()/50, y+0.2*float64(step/12)+random.Float64()/50
			log = append(log, []string{id, fmt.Sprint(step), []string{"ann", "bo"}[run%2], fmt.Sprintf("%.3f", x), fmt.Sprintf("%.3f", y),
				fmt.Sprint(battery), outcome, prefix + []string{"go", "lift"}[step/12]})
		}
		for rater := range 4 {
			drawRating := func() string { return fmt.Sprint(1 + (run+rater)%4 + random.IntN(2)) }
			survey = append(survey, []string{id, fmt.Sprint("p", run, rater), drawRating(), drawRating(), drawRating()})
		}
	}
	oneAction, allMissing := slices.Clone(log), slices.Clone(log)
	for i := 1; i < len(log); i++ {
		oneAction[i], allMissing[i] = slices.Concat(log[i][:7], []string{"go"}), slices.Concat(log[i][:2], make([]string, 6))
	}
	for name, rows := range map[string][][]string{f.logName: log, "survey.csv": survey,
		"empty.csv": nil, "header.csv": log[:1], "one-row.csv": log[:2], "one-action.csv": oneAction, "all-missing.csv": allMissing} {
		var table strings.Builder
		csv.NewWriter(&table).WriteAll(rows)
		f.writeFile(t, name, table.String())
	}
	f.writeFile(t, "map.txt", "#########\n#s..gggg#\n#...gggg#\n#..vgggg#\n#...gggg#\n#########\n")
	f.writeFile(t, "and.pla", ".i 2\n.o 1\n11 1\n.e\n")
	return f
}

func (f fixture) clone(t *testing.T) fixture {
	files := os.DirFS(f.directory)
	f.directory = t.TempDir()
	if err := os.CopyFS(f.directory, files); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f fixture) writeFile(t *testing.T, name, content string) {
	if err := os.WriteFile(filepath.Join(f.directory, name), []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
}

func (f fixture) readFile(name string) string {
	content, _ := os.ReadFile(filepath.Join(f.directory, name))
	return string(content)
}

// readAndRemoveFile returns "" if there is no such file.
func (f fixture) readAndRemoveFile(name string) string {
	if name != "" {
		defer os.Remove(filepath.Join(f.directory, name))
	}
	return f.readFile(name)
}

func (f fixture) readAllFiles() map[string]string {
	files := map[string]string{}
	entries, _ := os.ReadDir(f.directory)
	for _, entry := range entries {
		files[entry.Name()] = f.readFile(entry.Name())
	}
	return files
}

// captureFiles returns a function that fails the test if a file has since been added, removed or changed.
func (f fixture) captureFiles(t *testing.T, c commandCase) func() {
	before := f.readAllFiles()
	return func() {
		if after := f.readAllFiles(); !maps.Equal(before, after) {
			t.Errorf("%s: expected no file to change, actual files %q", c.command, slices.Sorted(maps.Keys(after)))
		}
	}
}

func (f fixture) formatCommand(c commandCase) string {
	quote := func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
	printablePrefix, _, _ := strings.Cut(f.prefix, "\x1b")
	return "debrief " + c.command + " " + strings.NewReplacer("LOG", quote(f.logName), "MODEL", c.model, "OUT", c.output,
		"NAME1", quote(printablePrefix+"1"), "NAME", quote(f.prefix)).Replace(c.args)
}

func (f fixture) newShellCommand(ctx context.Context, commandLine string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-c", commandLine)
	cmd.Dir, cmd.Env, cmd.WaitDelay = f.directory, append(os.Environ(), "HOME="+f.directory, "TZ=UTC"), 10*time.Second
	return cmd
}

type commandResult struct {
	commandLine, stdout, stderr string
	status                      int
}

var invalidOutputPattern = regexp.MustCompile(`goroutine \d|\bNaN\b|[+-]Inf\b|%!|<nil>|\x1b`)

// run fails the test on behavior that is wrong for any input: a hang, a panic, NaN, an escape sequence, or a failure without a short
// message.
func (f fixture) run(t *testing.T, commandLine string) commandResult {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := f.newShellCommand(ctx, commandLine)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.Run() // ProcessState has the exit status
	r := commandResult{commandLine, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	_, message, _ := strings.Cut(r.stderr, "debrief: ")
	hasErrorMessage := (r.status == exitFailed || r.status == exitUsage) && message != "" && len(message) < 600
	if invalidOutputPattern.MatchString(r.stdout+r.stderr) || r.status != 0 && r.status != exitNegativeResult && !hasErrorMessage {
		t.Errorf("%.200s: status %d\n%.2000s%.2000s", commandLine, r.status, r.stdout, r.stderr)
	}
	return r
}

func (r commandResult) assertError(t *testing.T, expected string) {
	t.Helper()
	if r.status != exitFailed && r.status != exitUsage || !strings.Contains(r.stderr, expected) {
		t.Errorf("%.200s: expected an error that contains %q, actual status %d and %q", r.commandLine, expected, r.status, r.stderr)
	}
}
