package sim

import (
	_ "embed"
	"image"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/debrief-workbench/debrief/runlog"
)

// HouseMap is the vacuum cleaner's map: g is the bedroom floor, v an ornament and s the dock.
//
//go:embed vacuum.txt
var HouseMap string

var houseRows = strings.Fields(HouseMap)

func getCellType(p image.Point) byte { return houseRows[p.Y][p.X] }

func findCells(cellType byte) (cells []image.Point) {
	for y, row := range houseRows {
		for x := range row {
			if row[x] == cellType {
				cells = append(cells, image.Pt(x, y))
			}
		}
	}
	return cells
}

type vacuumStep struct {
	position                       image.Point
	isJammed, isLost, isDistracted bool
	action                         string
}

func chooseVacuumAction(s vacuumStep) string {
	switch {
	case s.isJammed:
		return "wait"
	case s.isLost:
		return "wander"
	case s.isDistracted:
		return "inspect"
	}
	return "clean"
}

// generateVacuumSteps simulates cleaning the bedroom. Each run has its own fault and distraction rates, which may all be 0.
func generateVacuumSteps(random *rand.Rand) (steps []vacuumStep) {
	sampleRate := func(maxRate float64) float64 { return maxRate * max(0, sampleUniform(random, -1, 1)) }
	jamRate, lostRate, distractionRate, maxStepCount := sampleRate(0.25), sampleRate(0.12), sampleRate(0.06), 260
	if random.IntN(4) == 0 {
		maxStepCount = 15 + random.IntN(50)
	}
	headings := []image.Point{{1, 0}, {-1, 0}, {0, 1}, {0, -1}}
	random.Shuffle(len(headings), func(i, j int) { headings[i], headings[j] = headings[j], headings[i] })
	s, dirtyCells, ornaments := vacuumStep{position: findCells('s')[0]}, findCells('g'), findCells('v')
	var targetOrnament image.Point
	for len(steps) < maxStepCount {
		dirtyCells = slices.DeleteFunc(dirtyCells, s.position.Eq)
		s.isJammed = random.Float64() < jamRate || s.isJammed && random.IntN(2) == 0
		s.isLost = random.Float64() < lostRate || s.isLost && random.IntN(6) > 0
		s.isDistracted = s.isDistracted && s.position != targetOrnament
		if !s.isDistracted && random.Float64() < distractionRate {
			s.isDistracted, targetOrnament = true, ornaments[random.IntN(len(ornaments))]
		}
		s.action = chooseVacuumAction(s)
		steps = append(steps, s)
		if len(dirtyCells) == 0 {
			break
		}
		switch s.action {
		case "wander":
			if next := s.position.Add(headings[random.IntN(len(headings))]); getCellType(next) != '#' {
				s.position = next
			}
		case "inspect":
			s.position = findNextCell(s.position, []image.Point{targetOrnament}, headings)
		case "clean":
			s.position = findNextCell(s.position, dirtyCells, headings)
		}
	}
	return steps
}

// findNextCell returns the first cell of a shortest path to the nearest of targets, avoiding other ornaments (breadth-first search).
func findNextCell(from image.Point, targets, headings []image.Point) image.Point {
	queue, firstStep := []image.Point{from}, map[image.Point]image.Point{from: from}
	for i := 0; !slices.Contains(targets, queue[i]); i++ {
		for _, heading := range headings {
			next := queue[i].Add(heading)
			if _, seen := firstStep[next]; seen || getCellType(next) == '#' || getCellType(next) == 'v' && !slices.Contains(targets, next) {
				continue
			}
			queue = append(queue, next)
			firstStep[next] = firstStep[queue[i]]
			if i == 0 {
				firstStep[next] = next
			}
			if slices.Contains(targets, next) {
				return firstStep[next]
			}
		}
	}
	return from
}

func simulateVacuum(log *runlog.Writer, random *rand.Rand, _ int) {
	for t, s := range generateVacuumSteps(random) {
		log.Number("x", float64(s.position.X)).Number("y", float64(s.position.Y)).
			Bool("wheel_jammed", s.isJammed).Bool("localised", !s.isLost).Bool("sees_something_new", s.isDistracted).
			Step(time.Duration(t)*time.Second, s.action)
	}
}
