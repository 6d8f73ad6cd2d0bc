package sim

import (
	"math"
	"math/rand/v2"
	"slices"
)

type point struct{ x, y float64 }

func (p point) measureDistance(to point) float64 {
	return math.Sqrt((p.x-to.x)*(p.x-to.x) + (p.y-to.y)*(p.y-to.y))
}

func (p point) interpolate(to point, fraction float64) point {
	return point{p.x + fraction*(to.x-p.x), p.y + fraction*(to.y-p.y)}
}

const floorSizeMeters, cellsPerMeter = 10, 4

type occupancyGrid [floorSizeMeters * cellsPerMeter][floorSizeMeters * cellsPerMeter]bool

func (g *occupancyGrid) isOccupied(p point) bool {
	return p.x < 0 || p.y < 0 || p.x >= floorSizeMeters || p.y >= floorSizeMeters || g[int(p.x*cellsPerMeter)][int(p.y*cellsPerMeter)]
}

// isSegmentClear ignores the first 0.3 m, so that a robot can leave a cell that is falsely marked as occupied.
func (g *occupancyGrid) isSegmentClear(from, to point) bool {
	sampleCount := math.Ceil(from.measureDistance(to) * cellsPerMeter * 2)
	for i := 1.0; i <= sampleCount; i++ {
		if p := from.interpolate(to, i/sampleCount); g.isOccupied(p) && p.measureDistance(from) > 0.3 {
			return false
		}
	}
	return true
}

// planPath implements RRT* (Karaman and Frazzoli 2010). It returns the waypoints after start, or nil if it finds no path.
func (g *occupancyGrid) planPath(start, goal point, random *rand.Rand) []point {
	const maxIterations, minIterations, maxEdgeLength, rewireRadius = 1500, 250, 1.2, 1.8
	type node struct {
		point
		parent     int
		edgeLength float64
	}
	tree, goalIndex := []node{{start, -1, 0}}, -1
	computeCost := func(i int) (sum float64) {
		for ; i >= 0; i = tree[i].parent {
			sum += tree[i].edgeLength
		}
		return sum
	}
	for i := 0; i < maxIterations && (goalIndex < 0 || i < minIterations); i++ {
		target := point{sampleUniform(random, 0, floorSizeMeters), sampleUniform(random, 0, floorSizeMeters)}
		if random.IntN(10) == 0 {
			target = goal
		}
		nearest := 0
		for j, n := range tree {
			if n.measureDistance(target) < tree[nearest].measureDistance(target) {
				nearest = j
			}
		}
		newNode := node{point: tree[nearest].interpolate(target, min(1, maxEdgeLength/tree[nearest].measureDistance(target))), parent: nearest}
		newNode.edgeLength = newNode.measureDistance(tree[nearest].point)
		if !(newNode.edgeLength > 0.05) || !g.isSegmentClear(tree[nearest].point, newNode.point) {
			continue
		}
		var neighbors []int
		for j, n := range tree {
			if d := n.measureDistance(newNode.point); d < rewireRadius && g.isSegmentClear(n.point, newNode.point) {
				neighbors = append(neighbors, j)
				if computeCost(j)+d < computeCost(newNode.parent)+newNode.edgeLength {
					newNode.parent, newNode.edgeLength = j, d
				}
			}
		}
		tree = append(tree, newNode)
		for _, j := range neighbors {
			if d := tree[j].measureDistance(newNode.point); computeCost(len(tree)-1)+d < computeCost(j) {
				tree[j].parent, tree[j].edgeLength = len(tree)-1, d
			}
		}
		if newNode.measureDistance(goal) < 0.05 {
			goalIndex = len(tree) - 1
		}
	}
	var path []point
	for i := goalIndex; i > 0; i = tree[i].parent {
		path = slices.Insert(path, 0, tree[i].point)
	}
	// Remove each waypoint that a straight segment can bypass.
	for i, from := 0, start; i+1 < len(path); {
		if g.isSegmentClear(from, path[i+1]) {
			path = slices.Delete(path, i, i+1)
		} else {
			from, i = path[i], i+1
		}
	}
	return path
}
