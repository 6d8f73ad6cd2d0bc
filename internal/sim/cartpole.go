package sim

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/debrief-workbench/debrief/runlog"
)

// The cart and pole of Barto, Sutton and Anderson (1983), without friction.
const (
	gravity, cartMass, poleMass = 9.8, 1.0, 0.1
	poleHalfLength, pushForce   = 0.5, 10.0
	cartStepInterval            = 20 * time.Millisecond
)

func chooseCartPoleAction(velocity, angle, omega float64) string {
	if angle+0.3*omega+0.1*velocity > 0 {
		return "push_right"
	}
	return "push_left"
}

func simulateCartPole(log *runlog.Writer, random *rand.Rand, _ int) {
	x, velocity, angle, omega := sampleUniform(random, -0.5, 0.5), sampleUniform(random, -0.5, 0.5), sampleUniform(random, -0.1, 0.1), sampleUniform(random, -0.3, 0.3)
	for step := range 500 {
		action := chooseCartPoleAction(quantize(velocity, 4), quantize(angle, 4), quantize(omega, 4))
		log.Number("x", quantize(x, 4)).Number("velocity", quantize(velocity, 4)).Number("angle", quantize(angle, 4)).Number("spin", quantize(omega, 4)).
			Step(time.Duration(step)*cartStepInterval, action)
		force, dt := pushForce, cartStepInterval.Seconds()
		if action == "push_left" {
			force = -force
		}
		sin, cos := math.Sincos(angle)
		forcePerMass := (force + poleMass*poleHalfLength*omega*omega*sin) / (cartMass + poleMass)
		angularAccel := (gravity*sin - cos*forcePerMass) / (poleHalfLength * (4.0/3 - poleMass*cos*cos/(cartMass+poleMass)))
		linearAccel := forcePerMass - poleMass*poleHalfLength*angularAccel*cos/(cartMass+poleMass)
		x, velocity, angle, omega = x+dt*velocity, velocity+dt*linearAccel, angle+dt*omega, omega+dt*angularAccel
		if random.Float64() < 0.05 {
			omega += sampleUniform(random, -0.5, 0.5) // a random disturbance
		}
	}
}
