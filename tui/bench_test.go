package tui

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/debrief-workbench/debrief/explain"
)

// writeMillionSteps writes the worst case for drawing: one run whose action changes at about every third step, with an assumption that
// is violated intermittently.
func writeMillionSteps(b *testing.B) Config {
	var log strings.Builder
	log.WriteString("t,front,left,speed,battery,action\n")
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 1_000_000 {
		front, left, action := random.Float64()*2, 1+math.Sin(float64(i)/500)+random.Float64()/5, "forward"
		if front < 0.4 {
			action = "stop"
		} else if left < 0.6 {
			action = "turn"
		}
		fmt.Fprintf(&log, "%.2f,%.3f,%.3f,%.3f,%.2f,%s\n", float64(i)/100, front, left, random.NormFloat64(), 100-float64(i%90_000)/1000, action)
	}
	projectPath := writeFile(b, "debrief.yaml", `assumptions: {steady: {holds: "speed < 1.5"}, charged: {holds: "battery > 20"}}`)
	return Config{Options: explain.Options{Logs: []string{writeFile(b, "long.csv", log.String())}, Project: projectPath}}
}

// BenchmarkKeyToRedraw measures the time from queuing a key to the end of the redraw, at 160x50 with four plots. The target is 16 ms.
func BenchmarkKeyToRedraw(b *testing.B) {
	h := startHarness(b, 160, 50, writeMillionSteps(b)).waitUntilIdle().expect(`front \d`, `left \d`, `speed -?\d`, `battery \d`, `step \d+ of 1,000,000`)
	for _, c := range []struct{ name, setupKey, keys string }{
		{"move", "0", "lh"}, {"next-change", "0", "n"}, {"zoom", "0", "+-"}, {"pan", "+", "LLLLLLLLLLLLLLLLLLLLHHHHHHHHHHHHHHHHHHHH"}, {"screens", "0", "42"},
	} {
		b.Run(c.name, func(b *testing.B) { measureRedraws(b, h.pressKeys(c.setupKey), strings.Split(c.keys, "")...) })
	}
}

// BenchmarkListRedraw moves the selection through 1,000 runs, and through the 2,000 signals of the signal picker.
func BenchmarkListRedraw(b *testing.B) {
	runs := "run,t,x,action\n"
	for i := range 4000 {
		runs += fmt.Sprintf("trial-%d,%d,%d,%s\n", i/4, i%4, i%7, []string{"go", "stop"}[i%7/4])
	}
	b.Run("runs", func(b *testing.B) {
		measureRedraws(b, openLogs(b, 160, 50, writeFile(b, "runs.csv", runs)), "Down", "Up")
	})
	signals := "t"
	for i := range 2000 {
		signals += fmt.Sprintf(",robot.arm.joint_%d.position", i)
	}
	signals += "\n0" + strings.Repeat(",1", 2000) + "\n"
	b.Run("signals", func(b *testing.B) {
		measureRedraws(b, openLogs(b, 160, 50, writeFile(b, "signals.csv", signals)).pressKeys("s"), "Down", "Up")
	})
}

// measureRedraws presses keys cyclically, and waits for a redraw after each.
func measureRedraws(b *testing.B, h *harness, keys ...string) {
	h.ui.app.QueueUpdate(func() { h.skipsCells = true })
	var durations []time.Duration
	for b.Loop() {
		select {
		case <-h.frameDrawn:
		default:
		}
		key, startTime := parseKeys(keys[len(durations)%len(keys)])[0], time.Now()
		h.post(key)
		<-h.frameDrawn
		durations = append(durations, time.Since(startTime))
	}
	slices.Sort(durations)
	b.ReportMetric(durations[len(durations)*95/100].Seconds()*1e3, "p95-ms")
}
