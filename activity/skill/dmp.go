package skill

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A dynamic movement primitive is a critically damped spring driven by a learned force:
//
//	e″ = ω²(f(s) − e) − 2ωe′
//
// Here s is the phase, f is a normalized weighted sum of Gaussians, and e is the offset from an attractor that eases from the start to
// the goal. An attractor fixed at the goal would cause a step in acceleration at the start.
const stiffness = 40 // ω, in radians per movement

func computeBasisResponses(basisCount, n int) path {
	const minStepCount = 2000
	substeps := (minStepCount + n - 2) / (n - 1)
	step := 1 / float64(substeps*(n-1))
	decay := math.Exp(-stiffness * step)
	out, force, velocities := newPath(n, basisCount), make([]float64, basisCount), make([]float64, basisCount)
	for i := 1; i < n; i++ {
		copy(out[i], out[i-1])
		for sub := range substeps {
			computeActivations(force, (float64((i-1)*substeps+sub)+0.5)*step)
			// This is the exact solution for a force that is constant during the step.
			for b, f := range force {
				displacement := out[i][b] - f
				rate := velocities[b] + stiffness*displacement
				out[i][b], velocities[b] = f+(displacement+rate*step)*decay, (velocities[b]-stiffness*rate*step)*decay
			}
		}
	}
	return out
}

func computeActivations(activations []float64, phase float64) {
	const cutoff = 6 // in basis spacings; beyond it a Gaussian is negligible
	for b := range activations {
		activations[b] = 0
		if d := phase*float64(len(activations)-1) - float64(b); math.Abs(d) < cutoff {
			activations[b] = math.Exp(-d * d)
		}
	}
	floats.Scale(1/floats.Sum(activations), activations)
}

// rollOut integrates a primitive from start to goal, and samples it at n evenly spaced phases.
func rollOut(weights [][]float64, start, goal []float64, n int) path {
	const maxExactSamples = 1 << 14 // further samples are interpolated linearly
	responses := computeBasisResponses(len(weights), min(n, maxExactSamples))
	offsets := newPath(len(responses), len(start))
	for i, pose := range offsets {
		for b, response := range responses[i] {
			floats.AddScaled(pose, response, weights[b])
		}
	}
	p := make(path, n)
	for i := range p {
		p[i] = offsets.interpolate(computePhase(i, n) * float64(len(offsets)-1))
		floats.AddScaled(p[i], 1-computeEasing(computePhase(i, n)), start)
		floats.AddScaled(p[i], computeEasing(computePhase(i, n)), goal)
	}
	return p
}

// fitWeights returns the smallest set of weights, by basis function and then coordinate, that reproduces p within tolerance. The
// spring is linear, so they are fitted to the poses directly, which avoids noisy estimates of acceleration.
func (m metric) fitWeights(p path) (weights [][]float64) {
	const tolerance, endWeight, ridge = 0.003, 1e4, 1e-7
	n, width := len(p), len(m)
	offsets := p.retarget(make([]float64, width), make([]float64, width))
	for _, basisCount := range []int{12, 24, 48, 96} {
		if weights != nil && 2*basisCount > n {
			break
		}
		responses := computeBasisResponses(basisCount, n)
		floats.Scale(endWeight, responses.getLast())
		design, target := mat.NewDense(n+basisCount, basisCount, nil), mat.NewDense(n+basisCount, width, nil)
		for i := range n {
			design.SetRow(i, responses[i])
			target.SetRow(i, offsets[i])
		}
		for b := range basisCount {
			design.Set(n+b, b, math.Sqrt(ridge*float64(n)))
		}
		var solved mat.Dense
		solved.Solve(design, target) // the ridge term keeps it well-posed
		weights = weights[:0]
		for b := range basisCount {
			weights = append(weights, solved.RawRowView(b))
		}
		if m.computeRMSDistance(rollOut(weights, p[0], p.getLast(), n), p) < tolerance {
			break
		}
	}
	return weights
}

func (m metric) computeRMSDistance(a, b path) float64 {
	sum := 0.0
	for i := range a {
		sum += m.computeSquaredDistance(a[i], b[i])
	}
	return math.Sqrt(sum / float64(len(a)))
}
