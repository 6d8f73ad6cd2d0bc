package report

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/debrief-workbench/debrief/explain"
)

// BenchmarkThousandRuns measures reading the logs and saving a report. The targets are 10 s and 5 MB.
func BenchmarkThousandRuns(b *testing.B) {
	var failedIDs []string
	for run := range 900 {
		failedIDs = append(failedIDs, strconv.Itoa(run+1))
	}
	for _, c := range []struct {
		name, world string
		failed      []string
	}{{"factory", "factory", nil}, {"navigation", "navigation", nil}, {"maze", "maze", nil}, {"nearly-all-failed", "factory", failedIDs}} {
		b.Run(c.name, func(b *testing.B) {
			logs, path := simulateWorld(b, c.world, 1000, 1), filepath.Join(b.TempDir(), "report.html")
			for b.Loop() {
				if err := buildReport(b, explain.Options{Logs: []string{logs}, Failed: c.failed}, Options{}).Save(b.Context(), path); err != nil {
					b.Fatal(err)
				}
			}
			info, err := os.Stat(path)
			if err != nil || info.Size() > 5e6 {
				b.Fatal("expected a report of at most 5 MB; stat error: ", err)
			}
			b.ReportMetric(float64(info.Size())/1e6, "MB")
		})
	}
}
