package sim

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/debrief-workbench/debrief/runlog"
)

const (
	factoryStepInterval = 500 * time.Millisecond
	factoryStepCount    = 1200
	assemblyDuration    = 6 * time.Second
	partsPerAssembly    = 3
	nominalImageNoise   = 0.04
)

type factoryReadings struct {
	battery, partX, personDistance   float64
	isFeedOn, isPartSeen, isCarrying bool
	trayCount                        int
}

// factoryController is stateful: it continues a charge or an assembly until that is complete.
type factoryController struct {
	action      string
	actionStart time.Duration
}

func (c *factoryController) chooseAction(now time.Duration, r factoryReadings) string {
	next := "wait"
	switch {
	case c.action == "charge" && r.battery < 80, c.action == "assemble" && now-c.actionStart < assemblyDuration:
		next = c.action
	case r.personDistance < 1:
		next = "halt"
	case r.isCarrying:
		next = "deliver"
	case r.trayCount >= partsPerAssembly:
		next = "assemble"
	case r.battery < 20:
		next = "charge"
	case r.isFeedOn && r.isPartSeen && 8 <= r.partX && r.partX <= 10:
		next = "inspect"
	}
	if next != c.action {
		c.action, c.actionStart = next, now
	}
	return next
}

// factory is the ground-truth state of the work cell.
type factory struct {
	random                               *rand.Rand
	battery, motorCurrent                float64
	partX                                float64 // along the belt; negative until the next part arrives
	isPartVisible                        bool
	inspectionCount, trayCount           int
	isFeedOn, isCarrying                 bool
	assemblySeconds, deliveryDistance    float64
	personDistance, personTargetDistance float64
	isOffStation                         bool // not at the conveyor, so the camera sees no parts
	deliveryCount                        int

	faultRandom                     *rand.Rand // separate from random, so that a fault does not change earlier steps
	imageNoise, traction, skidRatio float64
	isDetectionMissed               bool // a false negative of the camera
}

func (f *factory) readSensors() factoryReadings {
	r := factoryReadings{battery: quantize(f.battery, 1), partX: runlog.Missing(), personDistance: quantize(f.personDistance, 2), isFeedOn: f.isFeedOn,
		isPartSeen: f.isPartVisible && f.partX >= 0 && !f.isOffStation && !f.isDetectionMissed, isCarrying: f.isCarrying, trayCount: f.trayCount}
	if f.partX >= 0 {
		r.partX = quantize(f.partX, 2) // from the belt's encoder
	}
	return r
}

func (f *factory) applyAction(action string) {
	random := f.random
	currentDraw := map[string]float64{"charge": -12, "deliver": 4 * max(f.traction, 0.3), "assemble": 3, "inspect": 2, "wait": 1, "halt": 0.8}[action]
	f.motorCurrent = currentDraw + random.NormFloat64()*0.1
	f.battery -= currentDraw * 0.08 * sampleUniform(random, 0.7, 1.3)
	f.isOffStation = action == "charge" || action == "assemble" || f.isCarrying

	switch action {
	case "inspect":
		f.inspectionCount++
	case "assemble":
		f.assemblySeconds += factoryStepInterval.Seconds()
		if f.assemblySeconds >= assemblyDuration.Seconds() {
			f.trayCount, f.assemblySeconds, f.isCarrying, f.deliveryDistance = 0, 0, true, sampleUniform(random, 4, 9)
		}
	case "deliver":
		f.deliveryDistance -= 0.5 * f.traction
		f.isCarrying = f.deliveryDistance > 0
		if !f.isCarrying {
			f.deliveryCount++
		}
	}
	f.skidRatio = 0
	if action == "deliver" {
		f.skidRatio = 1 - f.traction*sampleUniform(f.faultRandom, 0.93, 0.99)
	}
	f.isDetectionMissed = f.imageNoise > 0.1 && f.faultRandom.Float64() < 3.5*f.imageNoise

	// The belt keeps moving when the feed is off; isFeedOn only indicates whether parts may be taken.
	f.partX += sampleUniform(random, 0.4, 0.6)
	if f.partX > 12 {
		if f.inspectionCount >= 2 {
			f.trayCount++
		}
		f.partX, f.inspectionCount, f.isPartVisible = -sampleUniform(random, 0, 3), 0, random.Float64() < 0.85
	}
	if f.isFeedOn && random.Float64() < 0.01 || !f.isFeedOn && random.Float64() < 0.04 {
		f.isFeedOn = !f.isFeedOn
	}

	// The dock and the assembly bench are fenced, so the person's target distance is at least 2 m there.
	if random.Float64() < 0.08 {
		f.personTargetDistance = sampleUniform(random, 0, 6)
	}
	if action == "charge" || action == "assemble" {
		f.personTargetDistance = max(f.personTargetDistance, 2)
	}
	f.personDistance = max(0.2, f.personDistance+0.35*(f.personTargetDistance-f.personDistance)+random.NormFloat64()*0.03)
}

// simulateFactory injects a permanent fault into every fourth run, alternating between two kinds.
func simulateFactory(log *runlog.Writer, random *rand.Rand, run int) {
	f := factory{random: random, battery: sampleUniform(random, 30, 90), motorCurrent: 1, isFeedOn: true, isPartVisible: true, personDistance: 4, personTargetDistance: 4,
		faultRandom: rand.New(rand.NewPCG(uint64(run), 0)), imageNoise: nominalImageNoise, traction: 1}
	faultStep := 160 + f.faultRandom.IntN(100)
	var controller factoryController
	coworker := newWorker(rand.New(rand.NewPCG(math.Float64bits(f.battery), 1))) // a separate generator, like faultRandom
	for step := range factoryStepCount {
		if step == faultStep && run%8 == 4 {
			f.imageNoise = sampleUniform(f.faultRandom, 0.22, 0.28) // dust on the lens
		} else if step == faultStep && run%8 == 0 {
			f.traction = sampleUniform(f.faultRandom, 0.06, 0.12) // oil on the floor
		}
		now, r := time.Duration(step)*factoryStepInterval, f.readSensors()
		action := controller.chooseAction(now, r)
		log.Number("battery", r.battery).Bool("feed_on", r.isFeedOn).Bool("part_seen", r.isPartSeen).Number("part_x", r.partX).
			Number("parts_in_tray", float64(r.trayCount)).Bool("carrying", r.isCarrying).Number("person_distance_m", r.personDistance).
			Number("motor_current", quantize(f.motorCurrent, 2)).Number("wifi_dbm", quantize(sampleUniform(random, -75, -45), 0)).
			Number("image_noise", quantize(f.imageNoise+f.faultRandom.NormFloat64()*0.008, 3)).Number("wheel_slip", quantize(f.skidRatio, 2)).
			Number("delivered", float64(f.deliveryCount))
		coworker.logPose(log, run <= labeledRunCount)
		log.Step(now, action)
		f.applyAction(action)
	}
}
