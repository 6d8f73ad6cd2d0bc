package main

import (
	"context"
	"encoding/xml"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
)

// A commandCase is one invocation of a command. Tests substitute LOG, MODEL, OUT and NAME in args.
type commandCase struct {
	command, args string
	model, output string // the default values of MODEL and OUT
	savesModel    bool   // later cases read OUT as their model
}

var commandCases = []commandCase{
	{command: "policy learn", args: "LOG -o OUT", output: "policy.json", savesModel: true},
	{command: "aat train", args: "LOG -o OUT", output: "aat.json", savesModel: true},
	{command: "htn learn", args: "LOG -o OUT", output: "htn.json", savesModel: true},
	{command: "activity train", args: "LOG -o OUT", output: "activity.json", savesModel: true},
	{command: "skill discover", args: "LOG -o OUT", output: "skills.json", savesModel: true},
	{command: "skill learn", args: "LOG -o OUT", output: "moves.json", savesModel: true},
	{command: "attribution train", args: "survey.csv LOG --map map.txt --members 1 --components 1 -o OUT", output: "looks.json", savesModel: true},

	{command: "aat assess", args: "LOG -m MODEL --last", model: "aat.json"},
	{command: "aat eval", args: "LOG -m MODEL", model: "aat.json"},
	{command: "activity classify", args: "LOG -m MODEL", model: "activity.json"},
	{command: "activity eval", args: "LOG"},
	{command: "activity segment", args: "LOG -m MODEL", model: "activity.json"},
	{command: "ask", args: "'what is your policy?' LOG"},
	{command: "attribution factors", args: "survey.csv -o OUT", output: "out.csv"},
	{command: "attribution features", args: "LOG --map map.txt -o OUT", output: "out.csv"},
	{command: "attribution generate", args: "LOG -m MODEL --map map.txt --look NAMEcalm --steps 10 --svg OUT", model: "looks.json", output: "out.svg"},
	{command: "attribution predict", args: "LOG -m MODEL --map map.txt", model: "looks.json"},
	{command: "concepts list", args: "LOG -m MODEL", model: "policy.json"},
	{command: "concepts minimize", args: "and.pla"},
	{command: "concepts teach", args: "low LOG --yes NAME1@0 --ask"},
	{command: "convert", args: "LOG -o OUT", output: "out.csv"},
	{command: "diagnose", args: "LOG"},
	{command: "htn check", args: "LOG -m MODEL", model: "htn.json"},
	{command: "htn next", args: "LOG -m MODEL", model: "htn.json"},
	{command: "htn show", args: "LOG --format bt"},
	{command: "info", args: "LOG --signals"},
	{command: "init", args: "LOG -o OUT", output: "out.yaml"},
	{command: "policy diff", args: "LOG LOG"},
	{command: "policy merge", args: "MODEL -o OUT", model: "policy.json", output: "out.json"},
	{command: "policy show", args: "LOG --dot"},
	{command: "report", args: "LOG -o OUT", output: "out.html"},
	{command: "skill play", args: "-m MODEL --skill NAMEgo -o OUT", model: "moves.json", output: "out.csv"},
	{command: "skill rename", args: "MODEL skill_2=rest", model: "skills.json"},
	{command: "steps", args: "LOG"},
}

func TestCommandCasesCoverEveryCommand(t *testing.T) {
	// These need a terminal or read no file. Scripts in testdata cover them.
	covered := map[string]bool{"debrief tui": true, "debrief demo": true, "debrief sim": true}
	for _, c := range commandCases {
		covered["debrief "+c.command] = true
	}
	var walk func(*cobra.Command)
	walk = func(cmd *cobra.Command) {
		if !cmd.HasSubCommands() && !covered[cmd.CommandPath()] {
			t.Errorf("add %s to commandCases", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			walk(sub)
		}
	}
	walk(newRootCommand(newApp()))
}

func TestCommandsHandleErrors(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: runs every command several times")
	}
	original := newFixtureWithModels(t, "")
	for name, test := range map[string]func(*testing.T, fixture, commandCase){
		"degenerate logs": testDegenerateLogs, "invalid models": testInvalidModels, "full disk": testFullDisk, "unrelated output files": testUnrelatedOutputFiles,
		"closed pipe": testClosedPipe,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := original.clone(t)
			for _, c := range commandCases {
				test(t, f, c)
			}
		})
	}
}

func testDegenerateLogs(t *testing.T, f fixture, c commandCase) {
	if !strings.Contains(c.args, "LOG") {
		return
	}
	if c.savesModel {
		c.output = "out.json"
	}
	for _, log := range []string{"empty.csv", "header.csv", "one-row.csv", "one-action.csv", "all-missing.csv"} {
		f.logName = log
		r := f.run(t, f.formatCommand(c))
		if log == "empty.csv" && c.command != "attribution generate" { // it needs no log, because the map has a start
			r.assertError(t, "the file is empty; ")
		}
		f.readAndRemoveFile(c.output)
	}
}

func testInvalidModels(t *testing.T, f fixture, c commandCase) {
	if c.model == "" {
		return
	}
	model := f.readFile(c.model)
	c.model = "bad.json"
	for _, invalid := range []struct{ content, expected string }{
		{model[:len(model)/2], "cut off; "},
		{strings.Replace(model, `"version":`, `"version":99`, 1), "upgrade debrief"},
		{`{"debrief":"recipe","version":1,"content":{}}`, `of kind "recipe"`},
		{model[:strings.Index(model, `"content":`)] + `"content":{}}`, "is damaged"},
	} {
		f.writeFile(t, c.model, invalid.content)
		f.run(t, f.formatCommand(c)).assertError(t, invalid.expected)
	}
}

func testFullDisk(t *testing.T, f fixture, c commandCase) {
	if c.output != "" {
		defer f.captureFiles(t, c)()
		f.run(t, "ulimit -f 0; "+f.formatCommand(c)).assertError(t, "check the space")
	}
}

func testUnrelatedOutputFiles(t *testing.T, f fixture, c commandCase) {
	if c.output == "" {
		return
	}
	notes := "notes" + c.output[strings.Index(c.output, "."):]
	f.writeFile(t, notes, "my notes\n")
	defer f.captureFiles(t, c)()
	for _, c.output = range []string{f.logName, notes} {
		f.run(t, f.formatCommand(c)).assertError(t, "")
	}
}

func testClosedPipe(t *testing.T, f fixture, c commandCase) {
	if c.output != "" {
		return
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer writer.Close()
	var stderr strings.Builder
	cmd := f.newShellCommand(t.Context(), f.formatCommand(c))
	cmd.Stdout, cmd.Stderr = writer, &stderr
	cmd.Run()
	if strings.Contains(stderr.String(), "pipe") || invalidOutputPattern.MatchString(stderr.String()) {
		t.Errorf("%s: %s", f.formatCommand(c), &stderr)
	}
}

func TestCommandsEscapeLogText(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: trains every kind of model")
	}
	t.Parallel()
	f := newFixtureWithModels(t, "=cmd|'\"$(touch hit)`touch hit`<script>&\x1b[31m")
	formula, check := regexp.MustCompile(`(?m)(^|,)"?=cmd`), regexp.MustCompile(`(?m)^\s*Check: (.*)`)
	for _, c := range commandCases {
		r, file := f.trainResults[c.command], ""
		if !c.savesModel {
			r, file = f.run(t, f.formatCommand(c)), f.readAndRemoveFile(c.output)
		}
		if r.status != 0 {
			t.Errorf("%s: status %d: %s", r.commandLine, r.status, r.stderr)
		}
		if strings.HasPrefix(r.stdout, "run,") || strings.HasPrefix(r.stdout, "<") {
			file = r.stdout
		}
		if strings.HasPrefix(file, "<") && strings.Contains(file, "<script>&") || strings.Contains(file, "\x1b") {
			t.Errorf("%s wrote a log's text as markup or as an escape code", r.commandLine)
		}
		if (c.output == "out.csv" || strings.HasPrefix(file, "run,")) && formula.MatchString(file) {
			t.Errorf("%s wrote a formula", r.commandLine)
		}
		if c.output == "out.svg" || c.command == "htn show" {
			if err := xml.Unmarshal([]byte(file), new(struct{})); err != nil {
				t.Errorf("%s: %v", r.commandLine, err)
			}
		}
		if match := check.FindStringSubmatch(r.stdout); match != nil && c.command != "policy merge" { // its check has a placeholder for the logs
			if checked := f.run(t, match[1]); checked.status != 0 {
				t.Errorf("the check of %s does not run: %s\n%s", c.command, match[1], checked.stderr)
			}
		}
	}
	if _, exists := f.readAllFiles()["hit"]; exists {
		t.Error("a check ran a log's text as a command")
	}
}

func TestCommandsRejectOversizedInput(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	for name, content := range map[string]string{
		"deep.jsonl": `{"t":0,"a":` + strings.Repeat("[", 100_000) + "\n",
		"deep.json":  strings.Repeat("[", 100_000),
		"deep.yaml":  "ignore: " + strings.Repeat("[", 100_000),
		"wide.csv":   strings.Repeat("c,", 100_001) + "t\n",
		"vast.txt":   strings.Repeat("g", 100_000) + strings.Repeat("\n.", 100_000),
		"vast.pla":   ".i 2000000000\n.o 1\n",
	} {
		f.writeFile(t, name, content)
	}
	for args, expected := range map[string]string{
		"info deep.jsonl":                                        "nested more than 64",
		"info wide.csv":                                          "more than 100000 cells",
		"info log.csv -p deep.yaml":                              "nest more than",
		"policy show -m deep.json":                               "not a debrief model",
		"concepts minimize vast.pla":                             "over the limit",
		"attribution features log.csv --map vast.txt":            "the limit is",
		"steps log.csv --where " + strings.Repeat("x", 70_000):   "expected at most",
		"steps log.csv --where 1" + strings.Repeat("+x", 20_000): "--where",
	} {
		f.run(t, "debrief "+args).assertError(t, expected)
	}
}

func TestInterruptPreservesOutputFile(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: generates a large trajectory")
	}
	t.Parallel()
	f := newFixture(t, "")
	f.run(t, "debrief skill learn log.csv -o moves.json")
	f.writeFile(t, "out.csv", "old")
	defer f.captureFiles(t, commandCase{command: "skill play"})()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	cmd := f.newShellCommand(ctx, "exec debrief skill play -m moves.json --skill go --rate 100000 -o out.csv --force")
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	before, _ := os.ReadDir(f.directory)
	go func() { // interrupts once the temporary file exists
		for entries := before; len(entries) == len(before) && ctx.Err() == nil; time.Sleep(time.Millisecond) {
			entries, _ = os.ReadDir(f.directory)
		}
		interrupt()
	}()
	cmd.Run()
	if cmd.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("exit status: expected %d, actual %d", exitInterrupted, cmd.ProcessState.ExitCode())
	}
}
