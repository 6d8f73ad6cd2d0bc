package report

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/debrief-workbench/debrief/explain"
)

var screenshotPath = flag.String("screenshot", "", "write the README's screenshot to this `FILE`")

// TestWriteScreenshot captures a report on the factory world for `go generate ./explain/report`. It needs Chromium.
func TestWriteScreenshot(t *testing.T) {
	if *screenshotPath == "" {
		t.Skip("-screenshot is not set; run go generate")
	}
	imagePath, _ := filepath.Abs(*screenshotPath)
	logs := simulateWorld(t, "factory", 40, 1)
	t.Chdir(filepath.Dir(logs))
	reportPath, _ := filepath.Abs("report.html")
	if err := buildReport(t, explain.Options{Logs: []string{"factory"}}, Options{Title: "Report on factory"}).Save(t.Context(), reportPath); err != nil {
		t.Fatal(err)
	}
	// Two frames show the top of the page beside its first timeline.
	const frames = `<body style="margin:0;display:flex;gap:2px;background:#ccc">` +
		`<iframe src="report.html" width=920 height=845 style="border:0;background:#fff"></iframe><iframe src="report.html#runs" width=920 height=845 style="border:0;background:#fff"></iframe>`
	args := []string{"--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--user-data-dir=" + t.TempDir(), "--hide-scrollbars", "--window-size=1842,845", "--screenshot=" + imagePath}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root without it
	}
	if err := os.WriteFile("frames.html", []byte(frames), 0o666); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.CommandContext(t.Context(), "chromium", append(args, "file://"+filepath.Join(filepath.Dir(reportPath), "frames.html"))...).CombinedOutput(); err != nil {
		t.Fatalf("chromium: %v\n%s", err, out)
	}
}
