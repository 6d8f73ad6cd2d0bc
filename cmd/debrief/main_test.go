package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"debrief": main}) }

// slowScripts train models on simulated runs, which takes too long under the race detector.
var slowScripts = []string{"activity", "ask", "attribution", "diff", "failures", "skill", "tui"}

func TestScripts(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the scripts need a POSIX shell")
	}
	scripts, _ := filepath.Glob("testdata/*.txtar")
	if testing.Short() {
		scripts = slices.DeleteFunc(scripts, func(path string) bool {
			return slices.Contains(slowScripts, strings.TrimSuffix(filepath.Base(path), ".txtar"))
		})
	}
	testscript.Run(t, testscript.Params{
		Files: scripts,
		Setup: func(env *testscript.Env) error {
			env.Setenv("TZ", "UTC")
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("GORACE", "atexit_sleep_ms=0") // by default, each process built with -race sleeps for 1 s at exit
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": assertExitStatus, "check": runCheck},
	})
}

// assertExitStatus implements `status N ARG...`: debrief ARG... must exit with status N.
func assertExitStatus(ts *testscript.TestScript, _ bool, args []string) {
	actual := "0"
	if exit, failed := ts.Exec("debrief", args[1:]...).(*exec.ExitError); failed {
		actual = fmt.Sprint(exit.ExitCode())
	}
	if actual != args[0] {
		ts.Fatalf("exit status: expected %s, actual %s", args[0], actual)
	}
}

// runCheck implements `check N`: the first check command in the last output, run verbatim by a shell, must list N steps.
func runCheck(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(`Check: (.*)`).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no check was printed")
	}
	ts.Check(ts.Exec("sh", "-c", match[1]))
	if stepCount := fmt.Sprint(strings.Count(ts.ReadFile("stdout"), "\n") - 1); stepCount != args[0] {
		ts.Fatalf("steps listed by the check: expected %s, actual %s", args[0], stepCount)
	}
}
