package skills_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/internal/handler/logs"
	"github.com/debrief-workbench/debrief/internal/handler/skills"
	"github.com/debrief-workbench/debrief/internal/handler/tasks"
	"github.com/debrief-workbench/debrief/internal/output"
	"github.com/debrief-workbench/debrief/internal/sim"
	"github.com/debrief-workbench/debrief/runlog"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openWorkbench(t *testing.T, logPath, modelPath string) *explain.Workbench {
	t.Helper()
	w, err := explain.Open(explain.Options{Logs: []string{logPath}, Model: modelPath})
	requireNoError(t, err)
	return w
}

// writeUnlabeledFactoryLog writes a simulated log without its action column, and returns that column.
func writeUnlabeledFactoryLog(t *testing.T, path string) *runlog.Column {
	world, directory := sim.Worlds[slices.Index(sim.ListNames(), "factory")], t.TempDir()
	requireNoError(t, world.WriteFiles(t.Context(), directory, world.DefaultRunCount, 3, false))
	table, err := openWorkbench(t, directory, "").Logs.ListSteps(t.Context(), logs.Selection{})
	requireNoError(t, err)
	index := slices.IndexFunc(table.Columns, func(c *runlog.Column) bool { return c.Name == "action" })
	actions := table.Columns[index]
	table.Columns = slices.Delete(table.Columns, index, index+1)
	var text bytes.Buffer
	requireNoError(t, output.WriteCSV(t.Context(), &text, table))
	requireNoError(t, os.WriteFile(path, text.Bytes(), 0o644))
	return actions
}

func TestDiscoverRecoversTaskOrderWithoutActions(t *testing.T) {
	if testing.Short() {
		t.Skip("discovers skills in a full simulated log")
	}
	ctx, directory := t.Context(), t.TempDir()
	logPath, modelPath := filepath.Join(directory, "raw.csv"), filepath.Join(directory, "skills.json")
	actions := writeUnlabeledFactoryLog(t, logPath)
	discovered, err := openWorkbench(t, logPath, "").Skills.Discover(ctx, skills.DiscoverOptions{Output: modelPath})
	requireNoError(t, err)

	// Rename each skill to its most frequent true action, as a user would.
	labeled, err := openWorkbench(t, logPath, modelPath).Logs.ListSteps(ctx, logs.Selection{Select: []string{"skill"}})
	requireNoError(t, err)
	skillColumn, accuracy := labeled.Columns[len(labeled.Columns)-1], 0.0
	var changes []string
	for code, label := range skillColumn.Labels {
		counts := make([]float64, len(actions.Labels))
		for step, v := range skillColumn.ReadAll() {
			if v == float64(code) {
				counts[int(actions.At(step))]++
			}
		}
		changes = append(changes, label+"="+actions.Labels[floats.MaxIdx(counts)])
		accuracy += floats.Max(counts) / float64(actions.Len())
	}
	if len(discovered.Skills) > 8 || accuracy < 0.95 {
		t.Fatalf("expected at most 8 skills with accuracy 0.95, actual %v with accuracy %.3f", changes, accuracy)
	}
	t.Logf("%v have accuracy %.3f", changes, accuracy)
	_, err = skills.Rename(ctx, modelPath, changes)
	requireNoError(t, err)

	networks, err := openWorkbench(t, logPath, modelPath).Tasks.Learn(ctx, tasks.Options{}, filepath.Join(directory, "task.json"))
	requireNoError(t, err)
	for _, expected := range [][2]string{{"wait", "inspect"}, {"assemble", "deliver"}} {
		if !slices.Contains(networks.Order, expected) {
			t.Errorf("expected the order to contain %v, actual %v", expected, networks.Order)
		}
	}
}
