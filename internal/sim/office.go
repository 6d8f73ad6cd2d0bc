package sim

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/debrief-workbench/debrief/runlog"
)

// officeLocations are the dock, kitchen, lab, lobby and F3201, as in office.yaml. One corridor along y = 0 connects them.
var officeLocations = []point{{0, -3}, {8, 4}, {20, -5}, {34, 4}, {27, 5}}

// A courier is an office robot like the CoBots of Perera and Veloso (2018). Each run is a 5-day week, from Monday, June 1, 2026 on.
type courier struct {
	log *runlog.Writer
	now time.Duration // since the Unix epoch
	point
	battery float64
}

func (c *courier) logStep(action string, seconds float64) {
	c.log.Number("x", quantize(c.x, 2)).Number("y", quantize(c.y, 2)).Number("battery", quantize(c.battery, 1)).Step(c.now, action)
	c.now += time.Duration(seconds) * time.Second
}

func (c *courier) driveTo(action string, target point, speed float64) {
	const stepSeconds = 5
	for _, waypoint := range []point{{c.x, 0}, {target.x, 0}, target} {
		for remaining := math.Hypot(waypoint.x-c.x, waypoint.y-c.y); remaining > 1e-9; remaining -= speed * stepSeconds {
			c.logStep(action, stepSeconds)
			c.point = c.interpolate(waypoint, min(1, speed*stepSeconds/remaining))
			c.battery -= 0.4
		}
	}
}

func simulateOffice(log *runlog.Writer, random *rand.Rand, run int) {
	for day := 1; day <= 5; day++ {
		startTime := time.Date(2026, 6, 7*(run-1)+day, 8, 0, 0, 0, time.UTC)
		c := &courier{log: log, now: time.Duration(startTime.UnixNano()), point: officeLocations[0], battery: 100}
		c.simulateDay(random)
		c.logStep("", 0) // powered off overnight
	}
}

func (c *courier) simulateDay(random *rand.Rand) {
	for current, endTime := 0, c.now+8*time.Hour; c.now < endTime || current != 0; {
		next := (current + 1 + random.IntN(len(officeLocations)-1)) % len(officeLocations)
		switch {
		case c.battery < 30 && current == 0:
			for ; c.battery < 95; c.battery += 5 {
				c.logStep("charge", 120)
			}
			continue
		case c.battery < 30 || next == 0 || c.now >= endTime:
			next = 0
			c.driveTo("return", officeLocations[next], 0.7)
		case random.IntN(3) == 0:
			c.driveTo("escort", officeLocations[next], sampleUniform(random, 0.3, 0.5))
		default:
			c.driveTo("deliver", officeLocations[next], sampleUniform(random, 0.5, 0.8))
		}
		current = next
		for range 1 + random.IntN(6) {
			c.logStep("wait", 300)
			c.battery -= 0.5
		}
	}
}
