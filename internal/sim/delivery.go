package sim

import (
	"image"
	"math/rand/v2"
	"time"

	"github.com/debrief-workbench/debrief/runlog"
)

// The delivery grid of Hayes and Shah (2017). Gears are handed over from a human-only zone in the southeast.
const (
	gridHeight           = 8
	handoverX, handoverY = 7, 1
	deliveryX, deliveryY = 1, 7
)

var deliveryMoves = map[string]image.Point{"move_north": {0, 1}, "move_south": {0, -1}, "move_east": {1, 0}, "move_west": {-1, 0}}

func chooseDeliveryAction(x, y int, hasGear bool) string {
	switch {
	case hasGear && y < deliveryY:
		return "move_north"
	case hasGear && x > deliveryX:
		return "move_west"
	case hasGear:
		return "deliver"
	case x < handoverX:
		return "move_east"
	case y > handoverY:
		return "move_south"
	}
	return "get_gear"
}

func simulateDelivery(log *runlog.Writer, random *rand.Rand, _ int) {
	x, y, hasGear := random.IntN(handoverX+1), handoverY+random.IntN(gridHeight-handoverY), false
	for step := range 60 + random.IntN(30) {
		action := chooseDeliveryAction(x, y, hasGear)
		log.Number("x", float64(x)).Number("y", float64(y)).Bool("has_gear", hasGear).Step(time.Duration(step)*time.Second, action)
		if random.Float64() < 0.1 {
			continue // the action fails: wheel slip or a missed grasp
		}
		if offset, isMove := deliveryMoves[action]; isMove {
			x, y = x+offset.X, y+offset.Y
		} else {
			hasGear = !hasGear
		}
	}
}
