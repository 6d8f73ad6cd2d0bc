package skill

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/debrief-workbench/debrief/internal/numeric"
)

// A Keyframe is the distribution of poses at one phase of a skill, with the spline's derivatives at its mean. All values are in local
// coordinates, and derivatives are with respect to phase.
type Keyframe struct {
	Phase        float64   `json:"phase"`
	Mean         []float64 `json:"mean"`
	StdDev       []float64 `json:"deviation"`
	Velocity     []float64 `json:"velocity"`
	Acceleration []float64 `json:"acceleration"`
}

// newKeyframe returns the distribution of the aligned demonstrations' poses at index, with zero derivatives.
func newKeyframe(demos []path, index int, phase float64) Keyframe {
	width := len(demos[0][0])
	k := Keyframe{phase, make([]float64, width), make([]float64, width), make([]float64, width), make([]float64, width)}
	values := make([]float64, len(demos))
	for d := range width {
		for i, p := range demos {
			values[i] = p[index][d]
		}
		k.Mean[d], k.StdDev[d] = computeMeanStdDev(values)
	}
	return k
}

// extractKeyframes finds via-points as in Wada and Kawato (1995): it adds the pose that is farthest from the current spline, until
// every pose is within tolerance.
func (m metric) extractKeyframes(demos []path) []Keyframe {
	const maxKeyframes, relativeTolerance = 32, 0.025 // a fraction of the movement's size
	mean := averagePaths(demos)
	n := len(mean)
	var jitter []float64 // each pose's squared distance from the cubic through its neighbors
	for i := 2; i+2 < n; i++ {
		expected := make([]float64, len(m))
		for offset, weight := range []float64{-1, 4, 0, 4, -1} {
			floats.AddScaled(expected, weight/6, mean[i-2+offset])
		}
		jitter = append(jitter, m.computeSquaredDistance(mean[i], expected))
	}
	tolerance := relativeTolerance * relativeTolerance
	if jitter != nil {
		tolerance = max(tolerance, 6*numeric.ComputeMedian(jitter))
	}
	keyframes := []Keyframe{newKeyframe(demos, 0, 0), newKeyframe(demos, n-1, 1)}
	for len(keyframes) < maxKeyframes {
		squaredErrors := make([]float64, n)
		for i, pose := range sampleSpline(keyframes, n) {
			squaredErrors[i] = m.computeSquaredDistance(pose, mean[i])
		}
		worst := floats.MaxIdx(squaredErrors)
		if !(squaredErrors[worst] > tolerance) {
			break
		}
		keyframes = slices.Insert(keyframes, findNextKeyframe(keyframes, computePhase(worst, n)), newKeyframe(demos, worst, computePhase(worst, n)))
		minimizeJerk(keyframes)
	}
	return keyframes
}

func findNextKeyframe(keyframes []Keyframe, phase float64) int {
	return 1 + slices.IndexFunc(keyframes[1:], func(k Keyframe) bool { return k.Phase >= phase })
}

// jerkForm is the integral of the squared jerk of a quintic over unit time, as a quadratic form in the position, velocity and
// acceleration at its two ends.
var jerkForm = [6][6]float64{
	{720, 360, 60, -720, 360, -60},
	{360, 192, 36, -360, 168, -24},
	{60, 36, 9, -60, 24, -3},
	{-720, -360, -60, 720, -360, 60},
	{360, 168, 24, -360, 192, -36},
	{-60, -24, -3, 60, -36, 9},
}

func minimizeJerk(keyframes []Keyframe) {
	innerCount := len(keyframes) - 2
	system, rightSide := mat.NewSymDense(2*innerCount, nil), mat.NewDense(2*innerCount, len(keyframes[0].Mean), nil)
	for piece := range len(keyframes) - 1 {
		length := keyframes[piece+1].Phase - keyframes[piece].Phase
		findUnknown := func(term int) (int, bool) {
			keyframe := piece + term/3
			return 2*(keyframe-1) + term%3 - 1, term%3 > 0 && keyframe > 0 && keyframe <= innerCount
		}
		for a := range jerkForm {
			row, isFree := findUnknown(a)
			for b := 0; isFree && b < len(jerkForm); b++ {
				weight := jerkForm[a][b] * math.Pow(length, float64(a%3+b%3-5))
				if column, isFree := findUnknown(b); isFree && column >= row {
					system.SetSym(row, column, system.At(row, column)+weight)
				} else if b%3 == 0 {
					floats.AddScaled(rightSide.RawRowView(row), -weight, keyframes[piece+b/3].Mean)
				}
			}
		}
	}
	// The matrix is positive definite. It is poorly scaled, but Cholesky factorization is insensitive to scaling.
	if factor, ok := lapack64.Potrf(system.RawSymmetric()); ok {
		lapack64.Potrs(factor, rightSide.RawMatrix())
		for i := range innerCount {
			keyframes[i+1].Velocity, keyframes[i+1].Acceleration = rightSide.RawRowView(2*i), rightSide.RawRowView(2*i+1)
		}
	}
}

func sampleSpline(keyframes []Keyframe, n int) path {
	p := newPath(n, len(keyframes[0].Mean))
	for i, pose := range p {
		next := findNextKeyframe(keyframes, computePhase(i, n))
		length := keyframes[next].Phase - keyframes[next-1].Phase
		// The Hermite basis is symmetric between the two ends, except for the sign of the velocity.
		add := func(k Keyframe, sign float64) {
			s := sign * (computePhase(i, n) - k.Phase) / length
			fade := (1 - s) * (1 - s) * (1 - s)
			floats.AddScaled(pose, 1-computeEasing(s), k.Mean)
			floats.AddScaled(pose, sign*length*fade*s*(1+3*s), k.Velocity)
			floats.AddScaled(pose, length*length*fade*s*s/2, k.Acceleration)
		}
		add(keyframes[next-1], 1)
		add(keyframes[next], -1)
	}
	return p
}
