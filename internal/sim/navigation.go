package sim

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/debrief-workbench/debrief/runlog"
)

// The navigation study of Cao et al. (2023), with different floor plans. The pipeline is a ceiling camera, a mapper, a planner, and a
// controller that either spins or drives.

const (
	navigationStepInterval = 500 * time.Millisecond
	navigationMaxStepCount = 300
	plannedSpeed           = 0.4 // m/s
	spinRate               = 0.6 // rad/s
)

type box struct{ from, to point }

var floorPlans = [][]box{
	{{point{3, 0}, point{3.3, 6}}, {point{6.5, 4}, point{6.8, 10}}},
	{{point{0, 3}, point{6, 3.3}}, {point{4, 6.5}, point{10, 6.8}}},
	{{point{2, 2.5}, point{5, 5}}, {point{5, 6.5}, point{8, 7}}, {point{7, 1}, point{7.4, 5}}},
	{{point{4.8, 2}, point{5.2, 8}}, {point{2, 4.8}, point{8, 5.2}}},
}

// rasterizeWalls returns the occupancy grid of walls, inflated by margin. undistort maps an image point to a floor point.
func rasterizeWalls(walls []box, margin float64, undistort func(point) point) (g occupancyGrid) {
	for x := range g {
		for y := range g[x] {
			p := undistort(point{(float64(x) + 0.5) / cellsPerMeter, (float64(y) + 0.5) / cellsPerMeter})
			for _, w := range walls {
				g[x][y] = g[x][y] || p.x > w.from.x-margin && p.x < w.to.x+margin && p.y > w.from.y-margin && p.y < w.to.y+margin
			}
		}
	}
	return g
}

// disturbances are the camera and wheel faults that the paper's foil introduces.
type disturbances struct {
	noise, distortion       float64
	speedRatio, headingBias float64 // actual / commanded speed; rad/s to the left
}

var noDisturbances = disturbances{noise: 0.01, speedRatio: 1}

// sampleDisturbances returns one camera fault and one wheel fault, with severities skewed toward 0.
func sampleDisturbances(random *rand.Rand) disturbances {
	d, sampleSeverity := noDisturbances, func() float64 { return math.Pow(random.Float64(), 2) }
	if sign := float64(2*random.IntN(2) - 1); random.IntN(2) == 0 {
		d.noise += 0.3 * sampleSeverity()
	} else {
		d.distortion = sign * 2 * sampleSeverity()
	}
	if sign := float64(2*random.IntN(2) - 1); random.IntN(2) == 0 {
		d.speedRatio -= 0.6 * sampleSeverity()
	} else {
		d.headingBias = sign * 0.6 * sampleSeverity()
	}
	return d
}

// applyDistortion applies radial lens distortion to p if sign is 1, and its approximate inverse if sign is -1.
func (d disturbances) applyDistortion(p point, sign float64) point {
	center := point{floorSizeMeters / 2, floorSizeMeters / 2}
	return center.interpolate(p, 1+sign*d.distortion*0.008*center.measureDistance(p))
}

type rover struct {
	point
	heading float64
}

// An observation is the mapper's output for one image.
type observation struct {
	rover
	charger        point
	isRobotFound   bool
	grid           occupancyGrid
	falseOccupancy float64 // the fraction of cells that noise marks as occupied
}

func (d disturbances) observeScene(r rover, charger point, noiselessGrid *occupancyGrid, random *rand.Rand) observation {
	addNoise := func(p point) point {
		p = d.applyDistortion(p, 1)
		return point{p.x + random.NormFloat64()*d.noise*0.5, p.y + random.NormFloat64()*d.noise*0.5}
	}
	// Distortion also rotates the robot's outline.
	headingError := 0.12 * d.distortion * math.Sin(2*(r.heading-math.Atan2(r.y-floorSizeMeters/2, r.x-floorSizeMeters/2))+1)
	o := observation{rover: rover{addNoise(r.point), r.heading + headingError + random.NormFloat64()*d.noise}, charger: d.applyDistortion(charger, 1),
		isRobotFound: random.Float64() > 1.2*d.noise, grid: *noiselessGrid}
	const cellsPerSide = floorSizeMeters * cellsPerMeter
	for range int(d.noise*d.noise*150 + random.Float64()) {
		o.grid[random.IntN(cellsPerSide)][random.IntN(cellsPerSide)] = true
		o.falseOccupancy += 1.0 / cellsPerSide / cellsPerSide
	}
	return o
}

// chooseSteeringAction spins until the robot faces the next waypoint of path, and then drives.
func chooseSteeringAction(r rover, path []point) string {
	switch headingError := math.Remainder(math.Atan2(path[0].y-r.y, path[0].x-r.x)-r.heading, 2*math.Pi); {
	case headingError > 0.25:
		return "spin_left"
	case headingError < -0.25:
		return "spin_right"
	}
	return "drive_forward"
}

func simulateNavigation(log *runlog.Writer, random *rand.Rand, _ int) {
	walls, charger := floorPlans[random.IntN(len(floorPlans))], point{sampleUniform(random, 8.5, 9.3), sampleUniform(random, 8.5, 9.3)}
	actualGrid := rasterizeWalls(walls, 0.05, func(p point) point { return p })
	r := rover{point{sampleUniform(random, 0.7, 1.5), sampleUniform(random, 0.7, 1.5)}, sampleUniform(random, -math.Pi, math.Pi)}
	d, changeStep := sampleDisturbances(random), -1
	if kind := random.IntN(16); kind < 4 {
		d = noDisturbances
		if kind == 0 {
			changeStep = 20 + random.IntN(40)
		}
	}
	var mappedGrid occupancyGrid
	var path []point
	var estimate observation
	speed, drift, traveled := runlog.Missing(), runlog.Missing(), 0.0
	for step := 0; ; step++ {
		if step == changeStep {
			d = [3]disturbances{{noise: 0.27, speedRatio: 1}, {noise: 0.01, speedRatio: 1, headingBias: -0.9}, {noise: 0.01, speedRatio: 0.35}}[random.IntN(3)]
		}
		if step == 0 || step == changeStep {
			mappedGrid = rasterizeWalls(walls, 0.45, func(p point) point { return d.applyDistortion(p, -1) })
		}
		previousPose := estimate.rover
		estimate = d.observeScene(r, charger, &mappedGrid, random)
		if !estimate.isRobotFound && step > 0 {
			estimate.rover = previousPose
		}
		for len(path) > 1 && (estimate.measureDistance(path[0]) < 0.25 || estimate.grid.isSegmentClear(estimate.point, path[1])) {
			path = path[1:]
		}
		if path == nil || estimate.isRobotFound && !estimate.grid.isSegmentClear(estimate.point, path[0]) {
			if newPath := estimate.grid.planPath(estimate.point, estimate.charger, random); newPath != nil {
				path = newPath
			}
		}
		pathLength, from, action := 0.0, estimate.point, "wait"
		for _, waypoint := range path {
			pathLength, from = pathLength+from.measureDistance(waypoint), waypoint
		}
		if path == nil {
			pathLength = runlog.Missing()
		} else if estimate.isRobotFound {
			action = chooseSteeringAction(estimate.rover, path)
		}
		isDocked := r.measureDistance(charger) < 0.35
		log.Number("image_noise", quantize(math.Abs(d.noise+random.NormFloat64()*0.004), 3)).Number("border_bend", quantize(d.distortion+random.NormFloat64()*0.05, 2)).
			Bool("robot_found", estimate.isRobotFound).Number("map_speckle", quantize(estimate.falseOccupancy, 4)).Number("x_m", quantize(estimate.x, 2)).Number("y_m", quantize(estimate.y, 2)).
			Number("path_m", quantize(pathLength, 2)).Number("segments", float64(len(path))).Number("speed_mps", quantize(speed, 3)).Number("heading_drift", quantize(drift, 3)).
			Number("travelled_m", quantize(traveled, 2)).Bool("on_charger", isDocked).Step(time.Duration(step)*navigationStepInterval, action)
		if isDocked || step == navigationMaxStepCount {
			return
		}

		// The wheel encoders report the speed and drift of the last drive_forward step.
		dt := navigationStepInterval.Seconds()
		switch action {
		case "spin_left":
			r.heading += spinRate * d.speedRatio * dt
		case "spin_right":
			r.heading -= spinRate * d.speedRatio * dt
		case "drive_forward":
			speed, drift = plannedSpeed*d.speedRatio+random.NormFloat64()*0.01, d.headingBias+random.NormFloat64()*0.02
			r.heading += drift * dt
			if next := (point{r.x + speed*dt*math.Cos(r.heading), r.y + speed*dt*math.Sin(r.heading)}); !actualGrid.isOccupied(next) {
				r.point, traveled = next, traveled+speed*dt
			}
		}
	}
}
