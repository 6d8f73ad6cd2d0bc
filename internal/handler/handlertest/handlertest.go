// Package handlertest has the fixtures that the tests of explain and of the handlers share.
package handlertest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/handler/logs"
	"github.com/debrief-workbench/debrief/internal/sim"
)

// Must returns a function that fails the test if err is not nil, and otherwise returns value: Must(f())(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// WriteFile writes content to the named file in directory, and returns its path.
func WriteFile(t testing.TB, directory, name, content string) string {
	path := filepath.Join(directory, name)
	return Must(path, os.WriteFile(path, []byte(content), 0o666))(t)
}

// Simulate writes the named world's default number of runs and its project file to a new directory, and returns that.
func Simulate(t testing.TB, name string, seed uint64) string {
	world, directory := sim.Worlds[slices.Index(sim.ListNames(), name)], t.TempDir()
	return Must(directory, world.WriteFiles(t.Context(), directory, world.DefaultRunCount, seed, false))(t)
}

func Open(t testing.TB, options explain.Options) *explain.Workbench {
	return Must(explain.Open(options))(t)
}

func OpenLogs(t testing.TB, paths ...string) *explain.Workbench {
	return Open(t, explain.Options{Logs: paths})
}

func Ask(t testing.TB, w *explain.Workbench, text string) *answer.Answer {
	t.Helper()
	return Must(w.Ask(t.Context(), explain.Question{Text: text}))(t)
}

// CountSteps returns the number of steps at which the formatted expression holds.
func CountSteps(t testing.TB, w *explain.Workbench, format string, args ...any) int {
	t.Helper()
	return Must(w.Logs.ListSteps(t.Context(), logs.Selection{Where: fmt.Sprintf(format, args...), Select: []string{"t"}}))(t).RowCount
}
