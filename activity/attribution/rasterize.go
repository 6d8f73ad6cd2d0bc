package attribution

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

const (
	maxPathSteps = 20_000_000
	// The robot leaves a cell only at this distance from its center, in cells, so that jitter on a border causes no moves.
	exitDistance = 0.65
)

var ErrOffMap = errors.New("most of its positions are off the map")

// A gridPoint is a position in cells at a time in seconds.
type gridPoint struct{ u, v, t float64 }

type visit struct {
	cell  Cell
	entry gridPoint
}

// Rasterize converts positions, with times in nanoseconds, to a path, and counts those that are off the map. If all positions are cell
// centers, each is one step. Otherwise each cell entered is one move, and each further tick spent in it an idle step.
func (m *Map) Rasterize(times []int64, xs, ys []float64) (p Path, offMapCount int, err error) {
	points, isStepwise := make([]gridPoint, 0, len(xs)), m.TickSeconds == 0
	for i := range xs {
		if !numeric.IsFinite(xs[i]) || !numeric.IsFinite(ys[i]) {
			continue
		} else if m.FindCell(xs[i], ys[i]) == NoCell {
			offMapCount++
			continue
		}
		point := gridPoint{t: runlog.ToSeconds(times[i] - times[0])}
		point.u, point.v = m.convertToGrid(xs[i], ys[i])
		isStepwise = isStepwise && math.Abs(point.u-math.Round(point.u))+math.Abs(point.v-math.Round(point.v)) < 1e-4
		points = append(points, point)
	}
	if offMapCount > len(points) {
		return nil, offMapCount, ErrOffMap
	} else if len(points) == 0 {
		return nil, 0, errors.New("it has no positions")
	}
	visits := m.traceVisits(points, isStepwise)
	tickSeconds := m.TickSeconds
	if tickSeconds == 0 && !isStepwise {
		tickSeconds = estimateTickSeconds(visits, points)
	}
	for i, v := range visits {
		steps := 1.0
		if tickSeconds > 0 {
			steps = max(1, math.Round(computeDwellSeconds(visits, i, points[len(points)-1].t, tickSeconds)/tickSeconds))
		}
		if float64(len(p))+steps > maxPathSteps || len(visits) > maxPathSteps {
			return nil, offMapCount, fmt.Errorf("it takes more than %s steps on the grid; use larger cells or a longer tick", words.FormatInt(maxPathSteps))
		}
		for range int(steps) {
			p = append(p, v.cell)
		}
	}
	return p, offMapCount, nil
}

// computeDwellSeconds returns the duration of visit i. The first visit starts, and the last ends, halfway through its cell.
func computeDwellSeconds(visits []visit, i int, end, tickSeconds float64) float64 {
	seconds := -visits[i].entry.t
	if i == 0 {
		seconds += tickSeconds * (1 - exitDistance)
	}
	if i == len(visits)-1 {
		return seconds + end + tickSeconds*exitDistance
	}
	return seconds + visits[i+1].entry.t
}

// traceVisits follows the line segments between points, cell by cell. If isStepwise, a point in the same cell is also a visit.
func (m *Map) traceVisits(points []gridPoint, isStepwise bool) []visit {
	current := [2]float64{math.Floor(points[0].u + 0.5), math.Floor(points[0].v + 0.5)}
	getCell := func(current [2]float64) Cell { return m.GetCell(int(current[0]), int(current[1])) }
	visits := []visit{{getCell(current), points[0]}}
	for i := 1; i < len(points) && len(visits) <= maxPathSteps; i++ {
		a, b, previousCount := points[i-1], points[i], len(visits)
		from, to := [2]float64{a.u, a.v}, [2]float64{b.u, b.v}
		for progress := 0.0; ; {
			fraction, next := math.Inf(1), current
			for axis := range 2 {
				if math.Abs(to[axis]-current[axis]) <= exitDistance {
					continue
				}
				neighbor, sign := current, math.Copysign(1, to[axis]-current[axis])
				neighbor[axis] += sign
				crossing := max(progress, (current[axis]+sign*exitDistance-from[axis])/(to[axis]-from[axis]))
				// Of the two ways around a corner, prefer the one without a wall.
				if isWall, isOtherWall := m.Is(getCell(neighbor), Wall), m.Is(getCell(next), Wall); next == current || isOtherWall && !isWall || isWall == isOtherWall && crossing < fraction {
					fraction, next = crossing, neighbor
				}
			}
			if next == current {
				break
			}
			current, progress = next, fraction
			visits = append(visits, visit{getCell(current), gridPoint{a.u + progress*(b.u-a.u), a.v + progress*(b.v-a.v), a.t + progress*(b.t-a.t)}})
		}
		if isStepwise && len(visits) == previousCount {
			visits = append(visits, visit{getCell(current), b})
		}
	}
	return visits
}

// estimateTickSeconds returns the time to cross a cell without turning or stopping.
func estimateTickSeconds(visits []visit, points []gridPoint) float64 {
	var secondsPerCell []float64
	for i := 2; i < len(visits); i++ {
		a, b := visits[i-1].entry, visits[i].entry
		if distance := math.Hypot(b.u-a.u, b.v-a.v); distance > 0.5 && b.t > a.t {
			secondsPerCell = append(secondsPerCell, (b.t-a.t)/distance)
		}
	}
	if secondsPerCell == nil { // almost no motion, so each point is one step
		return (points[len(points)-1].t - points[0].t) / float64(max(1, len(points)-1))
	}
	slices.Sort(secondsPerCell)
	lowerQuartile := numeric.ComputeQuantile(secondsPerCell, 0.25)
	return numeric.ComputeMedian(slices.DeleteFunc(secondsPerCell, func(p float64) bool { return p > 1.25*lowerQuartile }))
}
