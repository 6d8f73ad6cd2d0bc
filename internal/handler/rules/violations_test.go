package rules_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/internal/handler/handlertest"
	"github.com/debrief-workbench/debrief/internal/handler/logs"
	"github.com/debrief-workbench/debrief/internal/sim"
	"github.com/debrief-workbench/debrief/runlog"
)

func TestWhyNotReportsOnlyRelatedViolations(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	directory := handlertest.Simulate(t, "factory", 1)
	at := runlog.FormatNumber(findFirstTime(t, handlertest.OpenLogs(t, directory), "4", "t > 200 && action == \"wait\" && feed_on && in_reach && !part_seen"))
	unrelatedAssumptions := "assumptions:\n  radio: {holds: \"wifi_dbm > -46\"}\n  early: {holds: \"t < 100\", affects: [battery]}\n"
	for _, c := range []struct {
		w        *explain.Workbench
		expected string
	}{
		{openWithEditedProject(t, directory, "assumptions:\n", unrelatedAssumptions), "My camera image had been noisy since t = 85.5, and that affects whether I see a part."},
		{openWithEditedProject(t, directory, `affects: \[part_seen\],`, "affects: [feed_on],"), ""},
		// Two runs are too few to infer an association.
		{openWithEditedProject(t, directory, `affects: \[part_seen\],`, ""), ""},
	} {
		a := handlertest.Must(c.w.Ask(t.Context(), explain.Question{Text: "why didn't you inspect the part?", Run: "4", At: at}))(t)
		if isReported := strings.Contains(a.Text(), "camera"); isReported != (c.expected != "") || isReported != slices.Equal(a.Violations, []string{"camera_clean"}) ||
			!isReported && len(a.Violations) > 0 || !strings.Contains(a.Text(), c.expected) {
			t.Errorf("expected %q, actual %v in\n%s", c.expected, a.Violations, a.Text())
		}
	}
}

func TestWhyNotInfersRelatedViolation(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	directory := t.TempDir()
	handlertest.Must(0, sim.Worlds[slices.Index(sim.ListNames(), "factory")].WriteFiles(t.Context(), directory, 28, 1, false))(t)
	w := openWithEditedProject(t, directory, `(?s)affects: \[part_seen\],(.*)progress:`, "${1}  radio: {holds: \"wifi_dbm > -46\"}\nprogress:")
	at := runlog.FormatNumber(findFirstTime(t, w, "4", "t > 200 && action == \"wait\" && feed_on && in_reach && !part_seen && wifi_dbm < -60"))
	a := handlertest.Must(w.Ask(t.Context(), explain.Question{Text: "why didn't you inspect the part?", Run: "4", At: at}))(t)
	noisyCount, missedCount := handlertest.CountSteps(t, w, "image_noise >= 0.1"), handlertest.CountSteps(t, w, "image_noise >= 0.1 && !part_seen")
	if expected := fmt.Sprintf("coincided with this: I saw no part at %.0f%% of such steps (4 occasions)", 100*float64(missedCount)/float64(noisyCount)); !strings.Contains(a.Text(), expected) || len(a.Violations) != 1 {
		t.Errorf("expected %q, actual %v in\n%s", expected, a.Violations, a.Text())
	}
}

// openWithEditedProject opens directory with a copy of its project file in which replacement replaces each match of pattern.
func openWithEditedProject(t *testing.T, directory, pattern, replacement string) *explain.Workbench {
	original := handlertest.Must(os.ReadFile(filepath.Join(directory, "debrief.yaml")))(t)
	path := handlertest.WriteFile(t, t.TempDir(), "debrief.yaml", regexp.MustCompile(pattern).ReplaceAllString(string(original), replacement))
	return handlertest.Open(t, explain.Options{Logs: []string{directory}, Project: path})
}

func findFirstTime(t *testing.T, w *explain.Workbench, run, where string) float64 {
	return handlertest.Must(w.Logs.ListSteps(t.Context(), logs.Selection{Run: run, Where: where, Select: []string{"t"}}))(t).Columns[1].At(0)
}
