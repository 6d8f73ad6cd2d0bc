package ratings_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/internal/sim"
)

func TestAnswerPredictsRatingOrNamesMissingInputs(t *testing.T) {
	directory := t.TempDir()
	if err := sim.Worlds[slices.Index(sim.ListNames(), "vacuum")].WriteFiles(t.Context(), directory, 30, 1, false); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name, project, run string
		expected           []string
		isSlow             bool
	}{
		{"complete", "attribution: {map: house.txt, ratings: simulated-ratings.txt}", "3",
			[]string{`rate run 3 high for "competent"`, "no person's opinion", "Check: debrief attribution predict " + directory + " --run 3"}, true},
		{"no ratings", "version: 1", "", []string{"I cannot tell", "{ratings: FILE}", "{map: FILE}"}, false},
		{"no map", "attribution: {ratings: simulated-ratings.txt}", "3", []string{"I have no map", "{map: FILE}"}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.isSlow && testing.Short() {
				t.Skip("trains a rating model")
			}
			if err := os.WriteFile(filepath.Join(directory, "debrief.yaml"), []byte(c.project), 0o666); err != nil {
				t.Fatal(err)
			}
			w, err := explain.Open(explain.Options{Logs: []string{directory}})
			if err != nil {
				t.Fatal(err)
			}
			actual, err := w.Ratings.Answer(t.Context(), query.Query{Run: c.run})
			if err != nil {
				t.Fatal(err)
			}
			for _, expected := range c.expected {
				if !strings.Contains(actual.Text(), expected) {
					t.Errorf("expected %q in the actual answer:\n%s", expected, actual.Text())
				}
			}
		})
	}
}
