package sim

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/debrief-workbench/debrief/runlog"
)

// The maze study of Cao et al. (2023), with other layouts. The robot plans by value iteration in an assumed maze, not the actual one.

const (
	mazeWidth, mazeHeight = 12, 9
	mazeMaxStepCount      = 90
	maxCollisionCount     = 10
	sensorErrorRate       = 0.01
)

var (
	openLayout = []string{
		"...........G",
		"..##........",
		"..#....##...",
		".......#....",
		"....#.......",
		"....#....#..",
		".#.......#..",
		".#....##....",
		"S...........",
	}
	// walledLayout is openLayout with more walls between the start and the goal.
	walledLayout = []string{
		"...........G",
		"..##........",
		"..#....##...",
		"##.....#....",
		"..###.......",
		"....#....#..",
		".#..##...#..",
		".#....##....",
		"S..#........",
	}
	moveNames   = []string{"move_up", "move_right", "move_down", "move_left"}
	moveOffsets = []image.Point{{0, -1}, {1, 0}, {0, 1}, {-1, 0}}
	mazeStart   = image.Pt(0, mazeHeight-1)
)

func computeManhattanDistance(a, b image.Point) float64 {
	return math.Abs(float64(a.X-b.X)) + math.Abs(float64(a.Y-b.Y))
}

// A maze is a Markov decision process.
type maze struct {
	layout          []string
	goal            image.Point
	actions         []int
	moveSuccessRate float64 // the probability that a move goes in the commanded direction
	collisionReward float64 // the goal's reward is 2
}

func (m maze) isOpen(c image.Point) bool {
	return c.X >= 0 && c.X < mazeWidth && c.Y >= 0 && c.Y < mazeHeight && m.layout[c.Y][c.X] != '#'
}

// computeExpectation returns the expected result of computeValue over the outcomes of move.
func (m maze) computeExpectation(from image.Point, move int, computeValue func(to image.Point, hasCollided bool) float64) (sum float64) {
	for direction := range moveOffsets {
		probability, to := (1-m.moveSuccessRate)/3, from.Add(moveOffsets[direction])
		if direction == move {
			probability = m.moveSuccessRate
		}
		if !m.isOpen(to) {
			to = from
		}
		sum += probability * computeValue(to, to == from)
	}
	return sum
}

// A mazePolicy has the best move from each cell and the expected number of steps to the goal.
type mazePolicy struct {
	moves         [mazeWidth][mazeHeight]int
	expectedSteps [mazeWidth][mazeHeight]float64
}

func (m maze) solve() (p mazePolicy) {
	const sweepCount, discount = 120, 0.95
	var value [mazeWidth][mazeHeight]float64
	computeReturn := func(to image.Point, hasCollided bool) float64 {
		return m.computeReward(to, hasCollided)/10 + discount*value[to.X][to.Y]
	}
	for range sweepCount {
		for x := range mazeWidth {
			for y := range mazeHeight {
				position := image.Pt(x, y)
				if !m.isOpen(position) || position == m.goal {
					continue
				}
				best := math.Inf(-1)
				for _, move := range m.actions {
					if q := m.computeExpectation(position, move, computeReturn); q > best {
						best, p.moves[x][y] = q, move
					}
				}
				value[x][y] = best
				p.expectedSteps[x][y] = 1 + m.computeExpectation(position, p.moves[x][y], func(to image.Point, _ bool) float64 { return p.expectedSteps[to.X][to.Y] })
			}
		}
		value[m.goal.X][m.goal.Y] = 2
	}
	return p
}

func (m maze) computeReward(to image.Point, hasCollided bool) float64 {
	if hasCollided {
		return m.collisionReward
	} else if to == m.goal {
		return 2
	}
	return 0
}

// perturb returns m with one random property changed.
func (m maze) perturb(random *rand.Rand) maze {
	switch random.IntN(5) {
	case 0, 1:
		m.moveSuccessRate = sampleUniform(random, 0.4, 0.7)
	case 2:
		m.layout = walledLayout
	case 3:
		m.actions = [][]int{{0, 2, 3}, {1, 2, 3}, {0, 1}}[random.IntN(3)]
	default:
		m.collisionReward = -3
	}
	return m
}

func simulateMaze(log *runlog.Writer, random *rand.Rand, _ int) {
	assumed := maze{openLayout, image.Pt(mazeWidth-1, 0), []int{0, 1, 2, 3}, 0.85, -1}
	actual, policy := assumed, assumed.solve()
	for range random.IntN(3) {
		actual = actual.perturb(random)
	}
	changeStep := -1
	if random.IntN(8) == 0 {
		changeStep = 5 + random.IntN(12)
	}
	sampleSensorError := func() bool { return random.Float64() < sensorErrorRate }
	position, deadReckoned, collisionCount := mazeStart, mazeStart, 0
	// Sensor readings for the previous move.
	hasMovedAsAimed, isMoveExecuted, isCollisionSensed, isWallExpected, rewardError := true, true, false, false, 0.0
	for step := 0; ; step++ {
		if changed := actual.perturb(random); step == changeStep && changed.isOpen(position) {
			actual = changed
		}
		gps := position
		if neighbor := position.Add(moveOffsets[random.IntN(4)]); sampleSensorError() && assumed.isOpen(neighbor) {
			gps = neighbor
		}
		unmappedCount := 0
		for direction := range moveOffsets {
			if actual.isOpen(position.Add(moveOffsets[direction])) != sampleSensorError() != assumed.isOpen(gps.Add(moveOffsets[direction])) {
				unmappedCount++
			}
		}
		move, hasArrived := policy.moves[gps.X][gps.Y], position == actual.goal
		log.Number("x", float64(gps.X)).Number("y", float64(gps.Y)).Number("reckoning_error", computeManhattanDistance(gps, deadReckoned)).Number("unmapped_walls", float64(unmappedCount)).
			Bool("move_executed", isMoveExecuted).Bool("moved_as_aimed", hasMovedAsAimed).Bool("collided", isCollisionSensed).Bool("wall_expected", isWallExpected).Number("reward_error", rewardError).
			Bool("goal_sensed", hasArrived != sampleSensorError()).Bool("goal_expected", gps == assumed.goal).Number("steps_expected", quantize(policy.expectedSteps[gps.X][gps.Y], 1)).
			Number("from_start", computeManhattanDistance(gps, mazeStart)).Number("collisions", float64(collisionCount)).Bool("arrived", hasArrived).Step(time.Duration(step)*time.Second, moveNames[move])
		if hasArrived || step == mazeMaxStepCount || collisionCount >= maxCollisionCount {
			return
		}

		direction := move
		if !slices.Contains(actual.actions, move) {
			direction = actual.actions[random.IntN(len(actual.actions))]
		}
		isMoveExecuted = direction == move && !sampleSensorError()
		if random.Float64() > actual.moveSuccessRate {
			direction = (direction + 1 + random.IntN(3)) % 4
		}
		hasCollided, sensedDirection := !actual.isOpen(position.Add(moveOffsets[direction])), direction
		if hasCollided {
			collisionCount++
		} else {
			position = position.Add(moveOffsets[direction])
		}
		if sampleSensorError() {
			sensedDirection = (direction + 1 + random.IntN(3)) % 4
		}
		hasMovedAsAimed, isCollisionSensed, isWallExpected = sensedDirection == move, hasCollided != sampleSensorError(), !assumed.isOpen(gps.Add(moveOffsets[sensedDirection]))
		deadReckoned = gps
		if !isCollisionSensed {
			deadReckoned = gps.Add(moveOffsets[sensedDirection])
		}
		rewardError = actual.computeReward(position, hasCollided) - assumed.computeReward(position, hasCollided)
		if sampleSensorError() {
			rewardError += float64(2*random.IntN(2) - 1)
		}
	}
}
