package history

import "github.com/debrief-workbench/debrief/runlog"

// Position finds the robot's own x and y by their usual names. Latitude and longitude do not count.
func Position(steps *runlog.Steps) (x, y runlog.Signal, found bool) {
	t := findTrack(steps, nil)
	if t == nil || t.global {
		return x, y, false
	}
	return runlog.Signal{Column: t.x, Stream: t.stream}, runlog.Signal{Column: t.y, Stream: t.stream}, true
}
