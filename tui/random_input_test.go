package tui

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"
)

// Random keys, clicks and resizes must not end the program, cause a panic in a job, or display NaN.
func TestRandomInputOnEdgeCaseLogs(t *testing.T) {
	if testing.Short() {
		t.Skip("draws about 2,000 frames")
	}
	keys := strings.Fields(`1 2 3 4 5 6 7 2 2 Tab Enter Esc Esc Esc Up Down Left Right Home End PgUp PgDn n N v V e x E X w a s g o / [ ] + + - 0 , . c m r H L t y u`)
	for name, log := range map[string]string{
		"one row":        "t,x,action\n5,1,go\n",
		"all missing":    "t,x,action\n0,,\n1,,\n2,,\n",
		"one instant":    "t,x,action\n1,1,go\n1,2,stop\n1,3,go\n",
		"extremes":       "t,x,y,action\n-9e8,1e308,inf,go\n0,-1e308,-inf,stop\n1e-9,1e-308,,go\n9e8,0,inf,行け\n",
		"no time":        "x,y\n1,a\n2,b\n",
		"uneven runs":    "run,t,x,action,success\na,0,1,go,0\nb,0,1,go,1\nb,7,2,stop,1\nc,3,,,0\n",
		"table of tasks": "task,start,end\nfetch,2026-06-01 09:00,2026-06-01 09:10\ncarry,2026-06-02 10:00,2026-06-02 10:30\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, random := openLogs(t, 80, 24, writeFile(t, "log.csv", log)), rand.New(rand.NewPCG(1, uint64(len(log))))
			for range 150 {
				switch random.IntN(12) {
				case 0:
					s.ui.app.QueueUpdate(func() { s.SetSize(30+random.IntN(110), 8+random.IntN(30)) })
					s.send()
				case 1:
					s.sendMouse(random.IntN(80), random.IntN(24), []tcell.ButtonMask{tcell.ButtonPrimary, tcell.WheelUp, tcell.WheelDown}[random.IntN(3)])
				default:
					s.pressKeys(keys[random.IntN(len(keys))])
				}
				if text := s.captureText(); strings.Contains(text, "NaN") || strings.Contains(text, "job panicked") {
					t.Fatalf("expected no NaN or internal error, actual screen:\n%s", text)
				}
			}
		})
	}
}
