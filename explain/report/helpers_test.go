package report

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/internal/sim"
)

func simulateWorld(t testing.TB, world string, runCount int, seed uint64) string {
	directory := filepath.Join(t.TempDir(), world)
	if err := sim.Worlds[slices.Index(sim.ListNames(), world)].WriteFiles(t.Context(), directory, runCount, seed, false); err != nil {
		t.Fatal(err)
	}
	return directory
}

func writeTempFile(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func buildReport(t testing.TB, logs explain.Options, options Options) *Report {
	t.Helper()
	w, err := explain.Open(logs)
	if err != nil {
		t.Fatal(err)
	}
	r, err := Build(t.Context(), w, options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func renderReport(t testing.TB, r *Report, format Format) string {
	var out strings.Builder
	if err := r.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}
