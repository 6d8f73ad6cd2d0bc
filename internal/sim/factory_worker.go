package sim

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/debrief-workbench/debrief/runlog"
)

// labeledRunCount is the number of runs that log the worker's activity. The other runs are the input for activity recognition.
const labeledRunCount = 3

// A gesture displaces the head and hands from their rest positions. X is forward, Y is left and Z is up.
type gesture struct {
	name    string
	seconds float64
	// computePose takes the progress in [0, 1] and an amplitude that rises from 0 and returns to 0.
	computePose func(progress, amplitude float64) (head, left, right r3.Vec)
	isWalking   bool
}

var gestures = []gesture{
	{"reach", 5, func(_, h float64) (head, left, right r3.Vec) {
		return r3.Vec{X: 0.1 * h}, left, r3.Vec{X: 0.5 * h, Z: 0.7 * h}
	}, false},
	{"lift", 7, func(progress, h float64) (head, left, right r3.Vec) {
		hands := r3.Vec{X: 0.35 * h, Z: -0.55 * h * math.Cos(math.Pi*progress*progress)}
		return r3.Vec{X: 0.25 * h, Z: min(0, 1.2*hands.Z)}, hands, hands
	}, false},
	{"carry", 9, func(_, h float64) (head, left, right r3.Vec) {
		return head, r3.Vec{X: 0.3 * h, Y: -0.05 * h, Z: 0.3 * h}, r3.Vec{X: 0.3 * h, Y: 0.05 * h, Z: 0.3 * h}
	}, true},
	{"walk", 8, func(progress, h float64) (head, left, right r3.Vec) {
		swing := 0.15 * h * math.Sin(8*math.Pi*progress)
		return head, r3.Vec{X: swing}, r3.Vec{X: -swing}
	}, true},
	{"fasten", 10, func(progress, h float64) (head, left, right r3.Vec) {
		sin, cos := math.Sincos(8 * math.Pi * progress)
		return r3.Vec{X: 0.12 * h, Z: -0.08 * h}, r3.Vec{X: 0.35 * h, Y: -0.15 * h, Z: 0.2 * h}, r3.Vec{X: (0.35 + 0.07*cos) * h, Y: (0.15 + 0.07*sin) * h, Z: 0.25 * h}
	}, false},
	{"wave", 5, func(progress, h float64) (head, left, right r3.Vec) {
		return head, left, r3.Vec{X: 0.1 * h, Y: 0.2 * h * math.Sin(5*math.Pi*progress), Z: 0.95 * h}
	}, false},
}

// A worker is a person at a bench next to the work cell. Each run has a worker with a different bodyScale.
type worker struct {
	random                    *rand.Rand
	bodyScale, amplitudeScale float64
	y, yPerStep               float64 // along the bench
	gesture                   *gesture
	step, stepCount           int
}

func newWorker(random *rand.Rand) *worker {
	return &worker{random: random, bodyScale: sampleUniform(random, 0.92, 1.08), y: sampleUniform(random, 1, 3), stepCount: 6}
}

func (w *worker) startNextGesture() {
	w.step = 0
	if w.gesture != nil {
		w.gesture, w.stepCount = nil, 4+w.random.IntN(14)
		return
	}
	w.gesture, w.amplitudeScale = &gestures[w.random.IntN(len(gestures))], sampleUniform(w.random, 0.8, 1.15)
	w.stepCount = int(w.gesture.seconds * sampleUniform(w.random, 0.75, 1.3) / factoryStepInterval.Seconds())
	w.yPerStep = math.Copysign(sampleUniform(w.random, 1.5, 2.2), 2-w.y) / float64(w.stepCount)
}

// logPose advances one step and logs the head and hand positions, with the noise of a depth camera.
func (w *worker) logPose(log *runlog.Writer, isLabeled bool) {
	w.step++
	if w.step >= w.stepCount {
		w.startNextGesture()
	}
	var offsets [3]r3.Vec
	label := ""
	if w.gesture != nil {
		progress := (float64(w.step) + 0.5) / float64(w.stepCount)
		offsets[0], offsets[1], offsets[2] = w.gesture.computePose(progress, w.amplitudeScale*min(1, 2*math.Sin(math.Pi*progress)))
		label = w.gesture.name
		if w.gesture.isWalking {
			w.y += w.yPerStep
		}
	}
	for i, restPosition := range []r3.Vec{{Z: 1.65}, {Y: 0.25, Z: 0.85}, {Y: -0.25, Z: 0.85}} {
		position, names := r3.Add(r3.Vec{X: 2, Y: w.y}, r3.Scale(w.bodyScale, r3.Add(restPosition, offsets[i]))), workerSignals[i]
		for axis, v := range []float64{position.X, position.Y, position.Z} {
			log.Number(names[axis], quantize(v+0.015*w.random.NormFloat64(), 2))
		}
	}
	if isLabeled {
		log.Label("worker.activity", label)
	}
}

var workerSignals = [3][3]string{
	{"worker.head.x_m", "worker.head.y_m", "worker.head.z_m"},
	{"worker.left_hand.x_m", "worker.left_hand.y_m", "worker.left_hand.z_m"},
	{"worker.right_hand.x_m", "worker.right_hand.y_m", "worker.right_hand.z_m"},
}
