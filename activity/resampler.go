package activity

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// contextRadii are the numbers of ticks, before and after a tick, over which its context features are computed.
var contextRadii = [...]int{2, 6, 18}

const (
	lookaheadTicks = 18 // the maximum of contextRadii
	maxHoldTicks   = 4  // for which a missing signal still counts as observed
	maxGapTicks    = 24 // produced by one frame, so that a pause in the log costs no time
	ringSize       = 64 // more than twice lookaheadTicks
)

// A resampler converts frames, online, into ticks at a constant period, and computes each tick's features.
type resampler struct {
	layout      *layout
	periodNanos float64
	// emit receives a tick's features in a reused buffer, the frame nearest to its start, and whether most signals are missing.
	emit func(features []float32, frame int, isMissing bool)

	frameCount                        int
	startTime                         int64
	lastFrameTime, nextTickTime       float64 // nanoseconds since startTime
	lastValues                        []float64
	lastSampleTimes                   []float64
	normalized                        []float64
	latestPose, previousPose, poseSum []float64
	summedCount                       int

	// Ring buffers by tick. poseSums and changeSums are prefix sums of the poses and of their absolute changes.
	tickCount, emittedCount int
	tickFrames              [ringSize]int
	isMissing               [ringSize]bool
	poseSums, changeSums    [ringSize][]float64
	tickPose                []float64
	features                []float32
}

// appendPose appends the pose features of a normalized frame, followed by the body's center and size.
func (l *layout) appendPose(out, row []float64) []float64 {
	center, bodySize := l.measureBody(row)
	for i := range l.Parts {
		switch p := &l.Parts[i]; p.View {
		case rawView, displacementView:
			for _, signal := range p.Signals {
				out = append(out, row[signal])
			}
		case centeredView:
			for axis, signal := range p.Signals {
				out = append(out, (row[signal]-center[axis])/bodySize)
			}
		case distanceView:
			out = append(out, computeDistance(row, p.Signals, p.ReferenceSignals)/bodySize)
		}
	}
	if len(l.Positioned) >= minCenteredPositions {
		out = append(out, center[0], center[1], center[2], bodySize)
	}
	return out
}

func (l *layout) countTickFeatures() int {
	return len(l.appendPose(nil, make([]float64, len(l.Body.Signals)))) * (1 + 3*len(contextRadii))
}

func (l *layout) newResampler(periodNanos float64, emit func([]float32, int, bool)) *resampler {
	signalCount, poseWidth := len(l.Body.Signals), l.countTickFeatures()/(1+3*len(contextRadii))
	r := &resampler{layout: l, periodNanos: periodNanos, emit: emit, normalized: make([]float64, signalCount),
		lastValues: slices.Repeat([]float64{math.NaN()}, signalCount), lastSampleTimes: slices.Repeat([]float64{math.Inf(-1)}, signalCount),
		poseSum: make([]float64, poseWidth), tickPose: make([]float64, poseWidth)}
	buffer := make([]float64, 2*ringSize*poseWidth)
	for i := range ringSize {
		r.poseSums[i], r.changeSums[i] = buffer[2*i*poseWidth:][:poseWidth], buffer[(2*i+1)*poseWidth:][:poseWidth]
	}
	return r
}

// push adds a frame. A missing signal keeps its last value.
func (r *resampler) push(time int64, frame []float64) {
	if r.frameCount == 0 {
		r.startTime = time
	}
	now, missingCount := max(r.lastFrameTime, float64(time-r.startTime)), 0
	for signal, v := range frame {
		if v == v {
			r.lastValues[signal], r.lastSampleTimes[signal] = v, now
		} else if now-r.lastSampleTimes[signal] > maxHoldTicks*r.periodNanos {
			missingCount++
		}
	}
	r.layout.normalizeFrame(r.normalized, r.lastValues)
	r.previousPose, r.latestPose = r.latestPose, r.layout.appendPose(r.previousPose[:0], r.normalized)
	if r.frameCount == 0 {
		r.previousPose = slices.Clone(r.latestPose)
	}
	r.frameCount, r.summedCount = r.frameCount+1, r.summedCount+1
	floats.Add(r.poseSum, r.latestPose)
	if now-r.nextTickTime > maxGapTicks*r.periodNanos {
		r.nextTickTime = now - maxGapTicks*r.periodNanos
		r.lastFrameTime = r.nextTickTime
	}
	for ; r.nextTickTime <= now; r.nextTickTime += r.periodNanos {
		fraction := 1.0
		if now > r.lastFrameTime {
			fraction = (r.nextTickTime - r.lastFrameTime) / (now - r.lastFrameTime)
		}
		firstFrame := r.frameCount - r.summedCount // of those in poseSum
		if r.summedCount > 2 {
			floats.Scale(1/float64(r.summedCount), r.poseSum)
		} else {
			firstFrame = r.frameCount - 1 - boolToInt(fraction < 0.5)
			floats.AddScaled(floats.ScaleTo(r.poseSum, fraction, r.latestPose), 1-fraction, r.previousPose)
		}
		r.isMissing[r.tickCount%ringSize] = 2*missingCount > len(frame)
		r.addTick(r.poseSum, firstFrame)
		clear(r.poseSum)
		r.summedCount = 0
	}
	r.lastFrameTime = now
}

func (r *resampler) addTick(pose []float64, frame int) {
	if r.tickCount == 0 {
		copy(r.tickPose, pose)
	}
	previous, current := r.tickCount%ringSize, (r.tickCount+1)%ringSize
	for i, v := range pose {
		r.poseSums[current][i] = r.poseSums[previous][i] + v
		r.changeSums[current][i] = r.changeSums[previous][i] + math.Abs(v-r.tickPose[i])
		r.tickPose[i] = v
	}
	r.tickFrames[previous] = frame
	r.tickCount++
	if r.tickCount-r.emittedCount > lookaheadTicks {
		r.emitTick()
	}
}

// close emits the remaining ticks, whose context is truncated.
func (r *resampler) close() {
	for r.emittedCount < r.tickCount {
		r.emitTick()
	}
}

// emitTick emits the oldest pending tick: its pose and, for each radius, the mean offsets after and before it and the mean change.
func (r *resampler) emitTick() {
	getRange := func(sums *[ringSize][]float64, first, last int) (from, to []float64, inverseCount float64) {
		first, last = max(0, min(r.emittedCount+first, r.tickCount-1)), max(0, min(r.emittedCount+last, r.tickCount-1))
		return sums[first%ringSize], sums[(last+1)%ringSize], 1 / float64(last+1-first)
	}
	out := r.features[:0]
	from, to, inverseCount := getRange(&r.poseSums, -1, 1)
	for i := range from {
		out = append(out, float32((to[i]-from[i])*inverseCount))
	}
	before, after, _ := getRange(&r.poseSums, 0, 0)
	for _, radius := range contextRadii {
		for _, offsets := range [...][2]int{{1, radius}, {-radius, -1}} {
			from, to, inverseCount = getRange(&r.poseSums, offsets[0], offsets[1])
			for i := range from {
				out = append(out, float32((to[i]-from[i])*inverseCount-(after[i]-before[i])))
			}
		}
		from, to, inverseCount = getRange(&r.changeSums, 1-radius, radius)
		for i := range from {
			out = append(out, float32(math.Sqrt(max(0, to[i]-from[i])*inverseCount)))
		}
	}
	r.features = out
	r.emit(out, r.tickFrames[r.emittedCount%ringSize], r.isMissing[r.emittedCount%ringSize])
	r.emittedCount++
}
