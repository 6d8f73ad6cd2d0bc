package tui

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gdamore/tcell/v2"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/internal/handler/recognition"
)

// generateHeaterLog returns CSV rows of a robot that heats below 18 degrees, with one exception at t = 207.
func generateHeaterLog(from, to int) string {
	var log strings.Builder
	if from == 0 {
		log.WriteString("t,temperature,humidity,action\n")
	}
	for t := from; t < to; t++ {
		temperature, action := 10+(t*7+t/13*5)%17, "rest"
		if temperature < 18 != (t == 207) {
			action = "heat"
		}
		fmt.Fprintf(&log, "%d,%d,%d,%s\n", t, temperature, 40+t*t%11, action)
	}
	return log.String()
}

func TestNavigationFromFailedRunToCause(t *testing.T) {
	if testing.Short() {
		t.Skip("diagnoses and forecasts 8 simulated runs")
	}
	t.Parallel()
	h := openLogs(t, 80, 24, simulateWorld(t, "factory", 8))
	h.expect(`Runs: 8, of which 2 failed`, `^▶ 4 +✗ unfinished +600 s +1,200 +my camera image was noisy`)
	h.pressKeys("Enter").expect(`Run 4  ✗ unfinished +85.5 s`, `camera_clean ─+│▇+`, `success +\d+%`, `image_noise 0.2\d+ +┄ 0.1`, `^ ! my camera image is noisy`, `Why did you fail\?`)
	h.pressKeys("Home").expect(`   0 s`, `!^ ! my camera`).pressKeys("a", "Tab", "Enter").expect(`> Why did you fail\?`, `At t = 85.5, my camera image was noisy`, `   85.5 s`)
	h.pressKeys("3").expect(`▌ At t = 85.5, my camera image was noisy`, `Compared with 6 runs`)
	h.pressKeys("1", "Down", "3", "Down").expect(`Run 8 .* 114.5 s`, `▌ +- at t = 114.5, motor current fell`, `motor_current 1\.`)
	h.pressKeys("Enter").expect(`motor_current 1\.`, `Conversation`)
	h.pressKeys("Esc", "/", "slipping", "Enter").expect(`1 of 8 match "slipping"`, `^▶ 8 `, `!^  4 `)
	h.pressKeys("/", "Esc", "o").expect(`as logged`, `^  1 +✓ succeeded(.*\n)  2 `)
}

func TestCursorMovementAndZoom(t *testing.T) {
	t.Parallel()
	h := openLogs(t, 80, 24, writeFile(t, "a.csv", "t,x,action\n0,1,go\n1,2,go\n2,3,\n3,4,stop\n"+generateStopRows(4, 400)))
	h.pressKeys(".").expect(`   1 s +go`).pressKeys("n").expect(`   2 s  +step 3 `).pressKeys("n").expect(`   3 s +stop`).pressKeys("N", "N").expect(`   0 s +go`)
	h.pressKeys("N").expect(`no earlier change of action`).pressKeys("End").expect(`399 s +stop .*step 400 of 400`)
	h.pressKeys("g", "200", "Enter", "++").expect(`200 s .*zoom ×4`, `┴160`, `!┴100`).pressKeys("Right").expect(`20[12] s`)
	h.pressKeys("++++++++++++", "Left").expect(`zoom ×64`, `20[01] s`).pressKeys("0").expect(`!zoom ×`)
	h.pressKeys("g", "900", "Enter").expect(`has no step at 900; give a time from 0 to 399`)
	h.sendMouse(14+16, 3, tcell.ButtonPrimary).expect(`   101 s`).sendMouse(30, 3, tcell.WheelUp).expect(`101 s .*zoom ×2`)
	h.sendMouse(33, 0, tcell.ButtonPrimary).expect(`─ (Diagnosis|Policy)`)
}

func generateStopRows(from, to int) (rows string) {
	for t := from; t < to; t++ {
		rows += fmt.Sprintf("%d,%d,stop\n", t, t%5)
	}
	return rows
}

func TestConversationAtCursor(t *testing.T) {
	t.Parallel()
	log := writeFile(t, "heater.csv", generateHeaterLog(0, 400))
	h := openLogs(t, 100, 40, log)
	h.pressKeys("g", "5", "Enter", "w").expect(`> Why did you heat\?`, `temperature was 11`, `Read as: Why did you heat at t = 5\?`, `temperature 11 +┄ 1[78]`)
	h.pressKeys("e").expect(`   8 s +heat`, `Occasion \d+ of \d+ among the evidence`).pressKeys("x").expect(`   207 s`, `Occasion 1 of 1 among the exceptions`)
	h.pressKeys("a", "why did you rest at 2?", "Enter").expect(`   2 s +rest`, `Read as: Why did you rest at t = 2`)
	h.pressKeys("a", "when do you h", "Tab").expect(`Ask: When do you heat\?`).pressKeys("Enter").expect(`I always heat when temperature is below 18`, `!--run and --at`)
	h.pressKeys("a", "what was your highest hum", "Tab").expect(`Ask: what was your highest humidity$`)
	h.pressKeys("Up", "Esc", "a", "Up", "Up").expect(`Ask: why did you rest at 2\?`).pressKeys("Down").expect(`Ask: When do you heat\?`).pressKeys("Esc")
	h.pressKeys("C").expect(`Sent the check`)
	if actual := string(h.GetClipboardData()); !strings.HasPrefix(actual, "debrief steps "+log+" --where") {
		t.Errorf("clipboard: expected a steps command, actual %q", actual)
	}
	h.pressKeys("a", "when do you toast?", "Enter").expect(`What does "toast" mean\?`).pressKeys("zzz", "Enter").expect(`That does not help`)
	h.pressKeys("heat", "Enter").expect(`"toast" for "heat"`).pressKeys("c").expect(`> Why did you rest|> why did you rest`, `!┴`)
	h.pressKeys("4").expect(`▌ +(1\. If|Otherwise).* rest`).pressKeys("n").expect(`▌ +(1\. If|Otherwise).* heat`).pressKeys("x").expect(`   207 s`)
}

func TestSignalPickerTogglesPlots(t *testing.T) {
	t.Parallel()
	h := openLogs(t, 80, 24, writeFile(t, "heater.csv", generateHeaterLog(0, 400)))
	h.pressKeys("s", "hum").expect(`Signals: 1`).pressKeys("Enter").expect(`^ +humidity 40`, `[⠁-⣿]{20}`)
	h.pressKeys("s", "temperature * 2", "Enter").expect(`temperature \* 2 20`).pressKeys("s").expect(`temperature \* 2 +✓ plotted`).pressKeys("Enter").expect(`!\* 2`)
	h.pressKeys("s", "temperatur + 1", "Enter").expect(`temperatur \+ 1`, `(?i)did you mean|no signal`)
}

func TestTaskScreenProgress(t *testing.T) {
	t.Parallel()
	h := openLogs(t, 100, 40, simulateWorld(t, "chair", 12)).pressKeys("5")
	h.expect(`▌.*▶ get_(left|right)_peg`, `→ place_(left|right)_peg`, `· get_frame`, `!✓ get`)
	h.pressKeys("nnn").expect(`✓ get_left_peg`, `✓ get_right_peg`, `▶ place_(left|right)_peg`, `→ get_frame`, `· place_frame`)
	skippedStepLog := "run,t,action\n"
	for run := range 8 {
		for t, action := range []string{"open", "fill", "weigh", "close"} {
			if run > 0 || action != "weigh" {
				skippedStepLog += fmt.Sprintf("%d,%d,%s\n", run, t, action)
			}
		}
	}
	openLogs(t, 100, 40, writeFile(t, "jars.csv", skippedStepLog)).pressKeys("5", "End").expect(`✓ fill`, `✗ weigh`, `▶ close`)
}

func TestEmptyScreensNameMissingInput(t *testing.T) {
	t.Parallel()
	h := openLogs(t, 80, 24, writeFile(t, "bare.csv", "t,x\n0,1\n1,3\n2,2\n3,9\n"))
	h.expect(`^ +x 1`, `Did anything unusual happen\?`)
	h.pressKeys("3").expect(`--failed`).pressKeys("4").expect(`--action-column`).pressKeys("5").expect(`--action-column`).pressKeys("7").expect(`/rosout`)
	h.pressKeys("6").expect(`activity\s+train`).pressKeys("2", "w").expect(`> Did anything unusual happen\?`)
}

func TestTeachingSavesConcept(t *testing.T) {
	t.Parallel()
	log := writeFile(t, "heater.csv", generateHeaterLog(0, 200))
	h := startHarness(t, 100, 40, Config{Options: explain.Options{Logs: []string{log}}, FollowInterval: 5 * time.Millisecond}).waitUntilIdle()
	h.pressKeys("t", "humidity", "Enter").expect(`is the name of a signal`).pressKeys("t", "chilly", "Enter").expect(`Teaching chilly`, `Show me a step`)
	h.pressKeys("y").expect(`examples y`).pressKeys(".", "y", "u", " ")
	for range 40 {
		var temperature int
		text := h.captureText()
		if strings.Contains(text, "I am sure") {
			break
		}
		fmt.Sscanf(text[strings.Index(text, "temperature = "):], "temperature = %d", &temperature)
		key := "n"
		if temperature <= 14 {
			key = "y"
		}
		h.expect(`Is that an example of chilly\?`).pressKeys(key)
	}
	h.expect(`I am sure`, `nothing more to ask`).pressKeys("Enter", "it is chilly", "Enter").expect(`I added chilly to`)
	saved, err := os.ReadFile(filepath.Join(filepath.Dir(log), "debrief.yaml"))
	if !strings.Contains(string(saved), "temperature <") || !strings.Contains(string(saved), "it is chilly") {
		t.Fatalf("project file: expected the concept and its phrase, actual %q (error %v)", saved, err)
	}
	h.pressKeys("Home").waitForFrame("the new concept", func(f frame) bool { return strings.Contains(strings.Join(f.formatRows(), "\n"), "● chilly") })
}

func TestFollowGrowingLog(t *testing.T) {
	t.Parallel()
	for name, rows := range map[string][]string{
		"a.csv":   {"t,x,action\n0,1,go\n1,2,go\n", "2,3,stop\n3,4,st", "op\n4,1,go\n"},
		"a.jsonl": {`{"t":0,"x":1,"action":"go"}` + "\n" + `{"t":1,"x":2,"action":"go"}` + "\n", `{"t":2,"x":3,"action":"stop"}` + "\n" + `{"t":3,"x":4,"act`, `ion":"stop"}` + "\n" + `{"t":4,"x":1,"action":"go"}` + "\n"},
	} {
		log := writeFile(t, name, rows[0])
		h := startHarness(t, 80, 24, Config{Options: explain.Options{Logs: []string{log}}, FollowInterval: 5 * time.Millisecond}).waitUntilIdle().pressKeys("End")
		for i, expected := range []string{"step 3 of 3", "step 5 of 5"} {
			if err := os.WriteFile(log+".new", []byte(strings.Join(rows[:i+2], "")), 0o644); err != nil || os.Rename(log+".new", log) != nil {
				t.Fatal(err)
			}
			h.waitForFrame(expected, func(f frame) bool { return f.isIdle && strings.Contains(f.formatRows()[1], expected) })
		}
		h.expect(`live`, `   4 s +go`).pressKeys("F").expect(`paused`)
	}
}

// markupText has a color tag, an escape sequence, a link tag, a region tag and a bidirectional override.
const markupText = "[red]a\x1b[2J[:::http://x]b[\"r\"]\u202e"

func (h *harness) expectLiteralMarkup() {
	h.t.Helper()
	h.expect(`\[red\]a`, `\[:::http://x\]b`)
	for _, c := range h.waitForFrame("a frame", func(frame) bool { return true }).cells {
		if foreground, _, _ := c.Style.Decompose(); strings.ContainsAny(string(c.Runes), "\x1b\u202e") || foreground == tcell.ColorRed || c.Style != c.Style.Url("") {
			h.t.Fatalf("expected no control character or injected style, actual %q in style %v on:\n%s", c.Runes, c.Style, h.captureText())
		}
	}
}

func TestMarkupInNamesIsLiteral(t *testing.T) {
	t.Parallel()
	cell := `"` + strings.ReplaceAll(markupText, `"`, `""`) + `"`
	log := "run,t," + cell + ",action\n"
	for i := range 60 {
		log += fmt.Sprintf("%s,%d,%d,%s\n", []string{cell, "b"}[i/30], i%30, i%7, []string{cell, "go"}[i%7/4])
	}
	h := openLogs(t, 200, 50, writeFile(t, "a.csv", log))
	for _, keys := range [][]string{{"1"}, {"2", "w"}, {"a", "Tab"}, {"Enter", "3"}, {"4"}, {"5"}, {"2", "s"}, {"Enter"}} {
		h.pressKeys(keys...).expectLiteralMarkup()
	}
}

// writeULog writes a PX4 log with one sample and one warning per second, starting at 1 s.
func writeULog(t *testing.T, warnings ...string) string {
	log := []byte("ULog\x01\x12\x35\x01" + strings.Repeat("\x00", 8))
	addMessage := func(kind byte, payload string) {
		log = binary.LittleEndian.AppendUint16(log, uint16(len(payload)))
		log = append(append(log, kind), payload...)
	}
	addMessage('F', "sensor:uint64_t timestamp;uint8_t value;")
	addMessage('A', "\x00\x00\x00sensor")
	for i, warning := range warnings {
		timestamp := string(binary.LittleEndian.AppendUint64(nil, uint64(i+1)*1e6))
		addMessage('D', "\x00\x00"+timestamp+string(rune(i%7)))
		addMessage('L', "4"+timestamp+warning)
	}
	return writeFile(t, "flight.ulg", string(log))
}

func TestMarkupInLogLinesIsLiteral(t *testing.T) {
	t.Parallel()
	h := openLogs(t, 160, 40, writeULog(t, "first", "line "+markupText, "last"))
	for _, keys := range [][]string{{"7"}, {"Down"}, {"Enter"}} { // the list, the selected line, the state at the cursor
		h.pressKeys(keys...).expectLiteralMarkup()
	}
}

func TestLogScreenSelectionAndFilter(t *testing.T) {
	t.Parallel()
	var warnings []string
	for i := range 100 {
		warnings = append(warnings, fmt.Sprint("message ", i))
	}
	h := openLogs(t, 80, 24, writeULog(t, warnings...)).pressKeys("7")
	h.pressKeys("End").expect(`Log lines: 100`, `^▶ .* message 99$`, `!message 0$`)
	h.pressKeys("Home", "PgDn", "Down").expect(`^▶ .* message 1\d$`, `!message 0$`)
	h.pressKeys("/", "message 5", "Enter", "Home").expect(`19 of 100 match`, `^▶ .* message 5$`)
	row := slices.IndexFunc(strings.Split(h.captureText(), "\n"), func(line string) bool { return strings.HasSuffix(line, "message 25") })
	h.sendMouse(30, row, tcell.WheelDown).expect(`^▶ .* message 15$`)
	h.sendMouse(30, row, tcell.ButtonPrimary).expect(`^▶ .* message 25$`)
	h.sendMouse(30, row, tcell.ButtonPrimary).expect(`Ask me`, `^ ! message 25`)
}

func TestPromptPasteAndChoices(t *testing.T) {
	t.Parallel()
	h := openLogs(t, 80, 24, writeFile(t, "heater.csv", generateHeaterLog(0, 40)))
	paste := func(text string) *harness {
		return h.send(slices.Concat([]tcell.Event{tcell.NewEventPaste(true)}, parseKeys(text), []tcell.Event{tcell.NewEventPaste(false)})...).waitUntilIdle()
	}
	paste("q?").expect(`Ask me`) // not interpreted as keys
	h.pressKeys("s").expect(`Plot: part of a signal's name`)
	paste("hum").expect(`Plot: hum$`, `Signals: 1`)
	h.pressKeys("Esc", "a", "Tab").expect(`Ask: Wh.*\?$`)
	h.pressKeys("Backtab").expect(`Ask: in your own words`) // the previous prompt's text is not restored
}

func TestThemeWithNoColor(t *testing.T) {
	t.Setenv("NO_COLOR", "1")
	h := openLogs(t, 80, 24, writeFile(t, "heater.csv", generateHeaterLog(0, 400)))
	for _, keys := range []string{"2", "w", "1", "4", "a"} {
		for _, c := range h.pressKeys(keys).waitForFrame("frame", func(frame) bool { return true }).cells {
			if foreground, background, _ := c.Style.Decompose(); foreground != tcell.ColorDefault || background != tcell.ColorDefault {
				t.Fatalf("after %s: expected default colors for %q, actual %v on %v", keys, c.Runes, foreground, background)
			}
		}
	}
}

func TestHelpListsEveryKey(t *testing.T) {
	t.Parallel()
	h := openLogs(t, 100, 50, writeFile(t, "heater.csv", generateHeaterLog(0, 20))).expect(`a ask .* \? help  q quit`)
	h.pressKeys("?").expect(`^  V v +to the last broken assumption`, `^  S +save`, `Esc back`).pressKeys("Esc").expect(`!Everywhere`)
}

func TestExitRestoresTerminal(t *testing.T) {
	t.Parallel()
	validLog, config := writeFile(t, "a.csv", generateHeaterLog(0, 20)), func(log string) Config { return Config{Options: explain.Options{Logs: []string{log}}} }
	expectExit := func(h *harness, expected string) {
		t.Helper()
		if err := <-h.exitErrors; !strings.Contains(fmt.Sprint(err), expected) || !h.isRestored {
			t.Errorf("expected error %q and a restored terminal, actual %v and isRestored = %v", expected, err, h.isRestored)
		}
	}
	quit := func(h *harness, keys string) *harness {
		h.post(parseKeys(keys)[0])
		return h
	}
	expectExit(quit(openLogs(t, 80, 24, validLog), "q"), "<nil>")
	expectExit(quit(openLogs(t, 80, 24, validLog).pressKeys("a"), "Ctrl-C"), "<nil>")
	expectExit(startHarness(t, 80, 24, config(filepath.Join(t.TempDir(), "absent.csv"))), "cannot read")
	expectExit(startHarness(t, 80, 24, config(writeFile(t, "empty.csv", "t,x\n"))), "")
	canceled := openLogs(t, 80, 24, validLog)
	canceled.cancel()
	expectExit(canceled, "canceled")

	reader, writer := io.Pipe()
	defer writer.Close()
	reading := startHarness(t, 80, 24, Config{Options: explain.Options{Logs: []string{"-"}, Stdin: reader}})
	reading.waitForFrame("progress", func(f frame) bool { return strings.Contains(strings.Join(f.formatRows(), ""), "reading (Esc stops)") })
	expectExit(quit(reading, "Esc"), "<nil>")
}

// A stubScreen draws with a function and has no keys.
type stubScreen func(area)

func (h stubScreen) draw(a area) { h(a) }

func (stubScreen) listBindings() []binding { return nil }

func TestJobCancelAndRetry(t *testing.T) {
	t.Parallel()
	h := openLogs(t, 80, 24, writeFile(t, "a.csv", generateHeaterLog(0, 20)))
	var slow asyncValue[string]
	attemptCount := 0
	h.ui.app.QueueUpdateDraw(func() {
		h.ui.screen = stubScreen(func(a area) {
			text, err := slow.load(h.ui.models, cacheKey{}, "pondering", func(ctx context.Context, _ *source) (string, error) {
				if attemptCount++; attemptCount == 1 {
					<-ctx.Done()
					return "", ctx.Err()
				}
				panic("out of range")
			})
			a.drawText(0, 0, text+formatError(errors.Join(err))[0].Text, plainStyle)
		})
	})
	h.waitForFrame("progress", func(f frame) bool { return strings.Contains(strings.Join(f.formatRows(), ""), "pondering (Esc stops)") })
	h.pressKeys("Esc").expect(`Stopped. Press r`).pressKeys("r").expect(`a background job panicked \(out of range\)`)
}

func TestConversationSave(t *testing.T) {
	t.Parallel()
	log := writeFile(t, "heater.json", `{"t":0,"x":1,"action":"go"}`+"\n"+`{"t":1,"x":2,"action":"stop"}`+"\n")
	h, saved := openLogs(t, 120, 24, log), filepath.Join(t.TempDir(), "talk.md")
	h.pressKeys("S").expect(`nothing to save yet`).pressKeys("w", "S").expect(`Save as: conversation.html`)
	h.pressKeys("Ctrl-U", log, "Enter").expect(`is\s+not\s+a\s+report`).pressKeys("S", "Ctrl-U", saved, "Enter").expect(`Saved 1 question`)
	if text, err := os.ReadFile(saved); !strings.Contains(string(text), "Why did you go?") || !strings.Contains(string(text), "debrief steps") {
		t.Errorf("report: expected the question and its check, actual %q (error %v)", text, err)
	}
}

func TestActivitiesScreenEvidenceByObject(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	log.WriteString("run,t,label,hand.x,hand.y,foot.x,foot.y\n")
	random := rand.New(rand.NewPCG(1, 1))
	for run := range 6 {
		for frame := range 150 {
			label, values := []string{"", "wave", "", "kick", ""}[frame/30], [4]float64{}
			if i := slices.Index([]string{"wave", "", "kick"}, label); label != "" {
				values[i] = math.Sin(float64(frame%30) / 30 * math.Pi)
			}
			fmt.Fprintf(&log, "%d,%d,%s", run, frame, label)
			for _, v := range values {
				fmt.Fprintf(&log, ",%.3f", v+random.NormFloat64()/50)
			}
			log.WriteString("\n")
		}
	}
	options := explain.Options{Logs: []string{writeFile(t, "moves.csv", log.String())}}
	model := filepath.Join(t.TempDir(), "model.json")
	if w, err := explain.Open(options); err != nil {
		t.Fatal(err)
	} else if _, err := w.Recognition.Train(context.Background(), recognition.TrainOptions{}, model); err != nil {
		t.Fatal(err)
	}
	options.Model = model
	h := startHarness(t, 80, 24, Config{Options: options}).waitUntilIdle().pressKeys("6")
	h.expect(`seen .* wave .* kick`, `░▒▓█ for wave   -=≡ for kick`, `^ +hand .*[░▒▓█]`, `^ +foot `, `was waving`)
	h.pressKeys("nn").expect(`░▒▓█ for kick`, `^ +foot .*[░▒▓█]`, `was kicking`).pressKeys("n").expect(`no later activity`)
}
