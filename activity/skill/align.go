package skill

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/interp"

	"github.com/debrief-workbench/debrief/internal/parallel"
)

// A path is a series of poses in a primitive's local coordinates, in which they can be added and scaled.
type path [][]float64

func newPath(poseCount, width int) path {
	return slices.Collect(slices.Chunk(make([]float64, poseCount*width), width))
}

func (p path) getLast() []float64 { return p[len(p)-1] }

func (p path) interpolate(index float64) []float64 {
	i := max(0, min(int(index), len(p)-2))
	pose := floats.ScaleTo(make([]float64, len(p[i])), float64(i+1)-index, p[i])
	floats.AddScaled(pose, index-float64(i), p[i+1])
	return pose
}

func averagePaths(paths []path) path {
	mean := newPath(len(paths[0]), len(paths[0][0]))
	for _, p := range paths {
		for i, pose := range p {
			floats.AddScaled(mean[i], 1/float64(len(paths)), pose)
		}
	}
	return mean
}

func computePhase(i, n int) float64 { return float64(i) / float64(n-1) }

// computeEasing is the minimum-jerk polynomial from 0 to 1.
func computeEasing(phase float64) float64 { return phase * phase * phase * (10 + phase*(6*phase-15)) }

// retarget returns p with its ends moved to start and goal, and the offsets eased in between.
func (p path) retarget(start, goal []float64) path {
	shifted := newPath(len(p), len(start))
	for i, pose := range p {
		copy(shifted[i], pose)
		shiftPose(shifted[i], computeEasing(computePhase(i, len(p))), p[0], start, p.getLast(), goal)
	}
	return shifted
}

func shiftPose(pose []float64, goalWeight float64, oldStart, start, oldGoal, goal []float64) {
	for d := range pose {
		pose[d] += (1-goalWeight)*(start[d]-oldStart[d]) + goalWeight*(goal[d]-oldGoal[d])
	}
}

// A metric holds a weight per coordinate, which makes meters, radians and a gripper's opening comparable.
type metric []float64

func (m metric) computeSquaredDistance(a, b []float64) (sum float64) {
	for d, weight := range m {
		difference := weight * (a[d] - b[d])
		sum += difference * difference
	}
	return sum
}

// warp is dynamic time warping. For each pose of reference, it returns the mean index of the matching poses of p.
func (m metric) warp(reference, p path) []float64 {
	const stallPenalty = 1e-4 // for advancing in only one path, so that a pause is distributed
	rows, columns := len(reference), len(p)
	costs := make([]float64, rows*columns)
	getCost := func(i, j int) float64 {
		if i < 0 || j < 0 {
			return math.Inf(1)
		}
		return costs[i*columns+j]
	}
	for i := range rows {
		for j := range columns {
			costs[i*columns+j] = m.computeSquaredDistance(reference[i], p[j])
			if i+j > 0 {
				costs[i*columns+j] += min(getCost(i-1, j-1), getCost(i-1, j)+stallPenalty, getCost(i, j-1)+stallPenalty)
			}
		}
	}
	indexes, matchCounts := make([]float64, rows), make([]float64, rows)
	for i, j := rows-1, columns-1; i >= 0 && j >= 0; {
		indexes[i], matchCounts[i] = indexes[i]+float64(j), matchCounts[i]+1
		if up, left := getCost(i-1, j), getCost(i, j-1); getCost(i-1, j-1) <= min(up, left)+stallPenalty {
			i, j = i-1, j-1
		} else if up < left {
			i--
		} else {
			j--
		}
	}
	floats.Div(indexes, matchCounts)
	indexes[0], indexes[rows-1] = 0, float64(columns-1)
	return indexes
}

// align warps evenly sampled demos of equal length, so that corresponding poses are at the mean of their original indexes.
func (m metric) align(demos []path) []path {
	const iterationCount = 2
	n, mean := len(demos[0]), averagePaths(demos)
	// Only the shapes are compared, so the end points are made equal first.
	shapes := parallel.Map(demos, func(p path) path { return p.retarget(mean[0], mean.getLast()) })
	reference := shapes[floats.MinIdx(parallel.Map(shapes, func(p path) float64 { return m.computeRMSDistance(p, mean) }))]
	var warps [][]float64
	for range iterationCount {
		warps = normalizeWarps(parallel.Map(shapes, func(p path) []float64 { return smoothWarp(m.warp(reference, p), 1+n/40) }))
		reference = averagePaths(applyWarps(shapes, warps))
	}
	return applyWarps(demos, warps)
}

func applyWarps(paths []path, warps [][]float64) []path {
	out := make([]path, len(paths))
	for i, p := range paths {
		for _, index := range warps[i] {
			out[i] = append(out[i], p.interpolate(index))
		}
	}
	return out
}

// smoothWarp applies a moving average and makes warp strictly increasing. Its end points are unchanged.
func smoothWarp(warp []float64, radius int) []float64 {
	const slope = 0.01
	out := make([]float64, len(warp))
	for i := range warp {
		r := min(radius, i, len(warp)-1-i)
		out[i] = (1-slope)*floats.Sum(warp[i-r:i+r+1])/float64(2*r+1) + slope*float64(i)
	}
	return out
}

// normalizeWarps resamples warps in place, so that their mean is the identity.
func normalizeWarps(warps [][]float64) [][]float64 {
	mean := make([]float64, len(warps[0]))
	for _, warp := range warps {
		floats.AddScaled(mean, 1/float64(len(warps)), warp)
	}
	for i := 1; i < len(mean); i++ {
		mean[i] = max(mean[i], mean[i-1]+1e-9)
	}
	for _, warp := range warps {
		var line interp.PiecewiseLinear
		line.Fit(mean, slices.Clone(warp))
		for i := range warp {
			warp[i] = line.Predict(float64(i))
		}
	}
	return warps
}

// matchKeyframes aligns demos with the one of median length, and returns their corresponding keyframes and mean phases.
func (m metric) matchKeyframes(demos []path, phases [][]float64) (matched []path, meanPhases []float64) {
	medianCount := len(slices.SortedFunc(slices.Values(demos), func(a, b path) int { return len(a) - len(b) })[len(demos)/2])
	reference := demos[slices.IndexFunc(demos, func(p path) bool { return len(p) == medianCount })]
	matched, meanPhases = make([]path, len(demos)), make([]float64, medianCount)
	for d, p := range demos {
		for i, index := range m.warp(reference, p.retarget(reference[0], reference.getLast())) {
			nearest := int(math.Round(index))
			matched[d], meanPhases[i] = append(matched[d], p[nearest]), meanPhases[i]+phases[d][nearest]/float64(len(demos))
		}
	}
	for i := range meanPhases {
		meanPhases[i] = 0.99*meanPhases[i] + 0.01*computePhase(i, medianCount) // makes the phases strictly increasing
	}
	meanPhases[0], meanPhases[medianCount-1] = 0, 1
	return matched, meanPhases
}
