package sim

import (
	"math/rand/v2"
	"time"

	"github.com/debrief-workbench/debrief/runlog"
)

// simulateChair attaches a chair's front frame, the example of Hayes and Scassellati (2016). The robot has one gripper, and the frame
// requires two pegs, which can be inserted in either order.
func simulateChair(log *runlog.Writer, random *rand.Rand, run int) {
	parts := []string{"left_peg", "right_peg", "frame"}
	if run == 2 || run > 2 && random.IntN(2) == 0 { // runs 1 and 2 cover both orders
		parts[0], parts[1] = parts[1], parts[0]
	}
	heldPart, isAttached, now := "nothing", map[string]bool{}, time.Duration(0)
	logAction := func(action string, seconds float64) {
		log.Label("task", "attach front frame").Label("holding", heldPart).
			Bool("left_peg_placed", isAttached["left_peg"]).Bool("right_peg_placed", isAttached["right_peg"]).Bool("frame_placed", isAttached["frame"]).Step(now, action)
		now += time.Duration(seconds*sampleUniform(random, 8, 12)) * 100 * time.Millisecond
	}
	for _, part := range parts {
		durationScale := 1.0
		if part == "frame" {
			durationScale = 2
		}
		logAction("get_"+part, 4*durationScale)
		heldPart = part
		logAction("place_"+part, 7*durationScale)
		heldPart, isAttached[part] = "nothing", true
	}
	logAction("", 0) // logs the final state
}
