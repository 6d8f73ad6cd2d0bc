package tui

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gdamore/tcell/v2"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/internal/sim"
)

// A frame is the screen after one redraw.
type frame struct {
	cells      []tcell.SimCell
	width      int
	batchCount int  // input batches handled before it
	isIdle     bool // no job was running
}

func (f frame) formatRows() (rows []string) {
	for cells := range slices.Chunk(f.cells, max(1, f.width)) {
		var row strings.Builder
		for _, c := range cells {
			row.WriteString(string(c.Runes))
		}
		rows = append(rows, strings.TrimRight(row.String(), " "))
	}
	return rows
}

// A harness drives the real event loop on a simulated terminal.
type harness struct {
	tcell.SimulationScreen
	t             testing.TB
	ui            *ui
	width, height int
	exitErrors    chan error
	cancel        context.CancelFunc
	frameDrawn    chan struct{}
	skipsCells    bool // frames are recorded without cells

	mu                      sync.Mutex
	frame                   frame
	sentCount, handledCount int
	isRestored              bool
}

func (h *harness) Init() error {
	err := h.SimulationScreen.Init()
	h.SetSize(h.width, h.height)
	return err
}

func (h *harness) Fini() {
	h.mu.Lock()
	h.isRestored = true
	h.mu.Unlock()
	h.SimulationScreen.Fini()
}

func (h *harness) Show() {
	h.SimulationScreen.Show()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.frame.batchCount, h.frame.isIdle = h.handledCount, len(h.ui.jobs.jobs) == 0 || h.ui.prompt.promptRequest != nil && h.ui.prompt.heading != ""
	if cells, width, _ := h.GetContents(); !h.skipsCells {
		h.frame.cells, h.frame.width = slices.Clone(cells), width
		for i := range cells {
			h.frame.cells[i].Runes = slices.Clone(cells[i].Runes)
		}
	}
	select {
	case h.frameDrawn <- struct{}{}:
	default:
	}
}

func startHarness(t testing.TB, width, height int, config Config) *harness {
	h := &harness{SimulationScreen: tcell.NewSimulationScreen("UTF-8"), t: t, width: width, height: height, exitErrors: make(chan error, 1), frameDrawn: make(chan struct{}, 1)}
	config.Screen = h
	h.ui = newUI(config)
	capture := h.ui.app.GetInputCapture()
	h.ui.app.SetInputCapture(func(key *tcell.EventKey) *tcell.EventKey {
		if key.Key() == batchEndKey {
			h.handledCount++
			return nil
		}
		return capture(key)
	})
	var ctx context.Context
	ctx, h.cancel = context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		h.exitErrors <- h.ui.run(ctx)
		close(done)
	}()
	t.Cleanup(func() {
		h.cancel()
		<-done
	})
	return h
}

func openLogs(t testing.TB, width, height int, logs ...string) *harness {
	return startHarness(t, width, height, Config{Options: explain.Options{Logs: logs}}).waitUntilIdle()
}

// waitForFrame returns the first frame that follows all input sent so far and satisfies isMatch.
func (h *harness) waitForFrame(description string, isMatch func(frame) bool) frame {
	h.t.Helper()
	for deadline := time.After(5 * time.Minute); ; {
		h.mu.Lock()
		f, sentCount := h.frame, h.sentCount
		h.mu.Unlock()
		if f.batchCount == sentCount && isMatch(f) {
			return f
		}
		select {
		case <-h.frameDrawn:
		case err := <-h.exitErrors:
			h.t.Fatalf("expected %s, actual: the program exited with %v", description, err)
		case <-deadline:
			h.t.Fatalf("timeout: expected %s, actual screen:\n%s", description, strings.Join(f.formatRows(), "\n"))
		}
	}
}

func (h *harness) waitUntilIdle() *harness {
	h.t.Helper()
	h.waitForFrame("an idle frame", func(f frame) bool { return f.isIdle })
	return h
}

// post blocks while the terminal's event queue is full.
func (h *harness) post(e tcell.Event) {
	for h.PostEvent(e) != nil {
		time.Sleep(time.Millisecond)
	}
}

// batchEndKey ends each batch of input, so that frames can be matched to batches.
const batchEndKey = tcell.KeyF63

func (h *harness) send(events ...tcell.Event) *harness {
	h.mu.Lock()
	h.sentCount++
	h.mu.Unlock()
	for _, e := range append(events, tcell.NewEventKey(batchEndKey, 0, 0)) {
		h.post(e)
	}
	return h
}

// pressKeys sends key names or literal text, and waits for all jobs after each.
func (h *harness) pressKeys(keys ...string) *harness {
	h.t.Helper()
	for _, name := range keys {
		h.send(parseKeys(name)...).waitUntilIdle()
	}
	return h
}

func parseKeys(name string) (events []tcell.Event) {
	for key, keyName := range tcell.KeyNames {
		if keyName == name {
			return []tcell.Event{tcell.NewEventKey(key, 0, 0)}
		}
	}
	for _, r := range name {
		events = append(events, tcell.NewEventKey(tcell.KeyRune, r, 0))
	}
	return events
}

func (h *harness) sendMouse(x, y int, buttons ...tcell.ButtonMask) *harness {
	var events []tcell.Event
	for _, b := range append(buttons, tcell.ButtonNone) {
		events = append(events, tcell.NewEventMouse(x, y, b, 0))
	}
	return h.send(events...).waitUntilIdle()
}

func (h *harness) captureText() string {
	return strings.Join(h.waitForFrame("frame", func(frame) bool { return true }).formatRows(), "\n")
}

// expect matches the screen against regular expressions. One that starts with ! must not match.
func (h *harness) expect(patterns ...string) *harness {
	h.t.Helper()
	actual := h.captureText()
	for _, pattern := range patterns {
		if source, isNegated := strings.CutPrefix(pattern, "!"); regexp.MustCompile("(?m)"+source).MatchString(actual) == isNegated {
			h.t.Fatalf("expected %s, actual screen:\n%s", pattern, actual)
		}
	}
	return h
}

func simulateWorld(t testing.TB, name string, runCount int) string {
	directory, w := t.TempDir(), sim.Worlds[slices.Index(sim.ListNames(), name)]
	if err := w.WriteFiles(context.Background(), directory, runCount, 1, false); err != nil {
		t.Fatal(err)
	}
	return directory
}

func writeFile(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}
