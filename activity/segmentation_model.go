package activity

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/debrief-workbench/debrief/activity/internal/changepoint"
	"github.com/debrief-workbench/debrief/activity/internal/mlp"
	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
)

const (
	typicalActivityTicks = 24
	maxActivityTicks     = 2000       // a longer activity is detected as several segments, which are merged
	maxTickFeatureValues = 16_000_000 // stored for training
)

// A segmentationModel scores a tick for each phase of each class and for the background, and holds duration and transition priors.
type segmentationModel struct {
	PeriodNanos float64 `json:"period"`
	normalizer
	Network *mlp.Network `json:"network"`
	// Bias is added to the network's log-probabilities. It partly cancels the state frequencies, and excludes unobserved states.
	Bias packedFloats `json:"bias"`
	// LogDurations holds, by class, the mean and standard deviation of the log duration in ticks.
	LogDurations [][2]float64 `json:"lengths"`
	// TransitionCounts is indexed by class and then previous class. The last column counts the first segments of runs.
	TransitionCounts [][]int `json:"follows"`
}

func (m *parameters) fitSegmentation(ctx context.Context, recordings []Recording, clips []clip, seed uint64) *segmentationModel {
	s := &segmentationModel{PeriodNanos: m.selectPeriodNanos(clips)}
	s.fitDurations(clips, len(m.Classes))
	classOf := map[string]int{}
	for class, c := range m.Classes {
		classOf[c.Label] = class
		s.TransitionCounts = append(s.TransitionCounts, make([]int, len(m.Classes)+1))
	}
	for _, r := range recordings {
		previous := len(m.Classes)
		for _, segment := range r.Segments {
			if class, ok := classOf[segment.Label]; ok && len(r.Segments) > 1 {
				s.TransitionCounts[class][previous]++
				previous = class
			}
		}
	}
	if areAllSingleClips(recordings) {
		recordings = m.synthesizeStreams(subsampleBalanced(clips, len(m.Classes), maxTrainingClips), s.PeriodNanos, seed)
	}
	states := m.sampleTicksByState(recordings, classOf, s.PeriodNanos)
	var allRows [][]float32
	weights := make([]float64, len(states))
	for state, ticks := range states {
		// Rare states are oversampled.
		allRows, weights[state] = append(allRows, ticks.sampled...), math.Pow(float64(ticks.count), 0.75)
	}
	s.normalizer = newNormalizer(numeric.Subsample(allRows, 2000), 1)
	scratch := make([]float32, len(allRows[0]))
	for _, row := range allRows {
		s.normalize(row, scratch)
	}
	for _, weight := range weights {
		s.Bias = append(s.Bias, float32(-0.33*math.Log(weight/floats.Sum(weights))))
		if weight == 0 {
			s.Bias[len(s.Bias)-1] = -20
		}
	}
	floats.CumSum(weights, weights)
	s.Network = mlp.Train(ctx, len(scratch), len(states), func(random *rand.Rand) ([]float32, int) {
		state := sort.SearchFloat64s(weights, (1-random.Float64())*weights[len(weights)-1])
		return states[state].sampled[random.IntN(len(states[state].sampled))], state
	}, seed)
	return s
}

// selectPeriodNanos returns a tick period that resolves the shortest activity and is at least the log's frame interval.
func (m *parameters) selectPeriodNanos(clips []clip) float64 {
	var seconds, frameIntervals []float64
	for _, c := range clips {
		seconds = append(seconds, c.DurationSeconds())
		if c.DurationSeconds() > 0 {
			frameIntervals = append(frameIntervals, c.DurationSeconds()/float64(c.Len()-1))
		}
	}
	period, maxSeconds := numeric.ComputeMedian(seconds)/typicalActivityTicks, 0.0
	for _, c := range m.Classes {
		period, maxSeconds = min(period, c.MedianSeconds/(2*changepoint.PhaseCount)), max(maxSeconds, c.MedianSeconds)
	}
	if frameIntervals == nil {
		return 1e9
	}
	return math.Ceil(1e9 * max(period, numeric.ComputeMedian(frameIntervals), 4*maxSeconds/maxActivityTicks))
}

func (s *segmentationModel) fitDurations(clips []clip, classCount int) {
	logs := make([][]float64, classCount)
	for _, c := range clips {
		logs[c.class] = append(logs[c.class], math.Log(1+c.DurationSeconds()*1e9/s.PeriodNanos))
	}
	for _, classLogs := range logs {
		// A small sample underestimates the variance.
		mean, variance := stat.PopMeanVariance(classLogs, nil)
		s.LogDurations = append(s.LogDurations, [2]float64{mean, math.Sqrt(variance+0.3/float64(len(classLogs))) + 0.03})
	}
}

type stateTicks struct {
	count   int
	sampled [][]float32
}

// sampleTicksByState returns the ticks of each phase of each class, then of the background. Long logs are sampled uniformly.
func (m *parameters) sampleTicksByState(recordings []Recording, classOf map[string]int, periodNanos float64) []stateTicks {
	background := changepoint.PhaseCount * len(m.Classes)
	getState := func(r *Recording, frame int) int {
		i := sort.Search(len(r.Segments), func(i int) bool { return r.Segments[i].To > frame })
		if i == len(r.Segments) || r.Segments[i].From > frame {
			return background
		}
		s := r.Segments[i]
		if class, ok := classOf[s.Label]; ok {
			return changepoint.PhaseCount*class + changepoint.PhaseCount*(frame-s.From)/(s.To-s.From)
		}
		return -1
	}
	expectedCounts := make([]float64, background+1)
	for i := range recordings {
		r := &recordings[i]
		for frame := 1; frame < r.Len(); frame++ {
			if state := getState(r, frame); state >= 0 {
				expectedCounts[state] += min(maxGapTicks, float64(r.Times[frame]-r.Times[frame-1])/periodNanos)
			}
		}
	}
	maxRowCount := float64(maxTickFeatureValues / m.Layout.countTickFeatures())
	perRecording := parallel.Map(numeric.MakeIndexes(len(recordings)), func(i int) []stateTicks {
		r, states, random := &recordings[i], make([]stateTicks, background+1), rand.New(rand.NewPCG(uint64(i), 2))
		sampler := m.Layout.newResampler(periodNanos, func(features []float32, frame int, _ bool) {
			state := getState(r, frame)
			if state < 0 {
				return
			}
			quota := maxRowCount / 2
			if state != background {
				quota /= float64(background)
			}
			states[state].count++
			if random.Float64()*expectedCounts[state] < max(20, quota) {
				states[state].sampled = append(states[state].sampled, slices.Clone(features))
			}
		})
		for frame, time := range r.Times {
			sampler.push(time, r.Row(frame))
		}
		sampler.close()
		return states
	})
	states := make([]stateTicks, background+1)
	for _, recordingStates := range perRecording {
		for state, ticks := range recordingStates {
			states[state].count, states[state].sampled = states[state].count+ticks.count, append(states[state].sampled, ticks.sampled...)
		}
	}
	for state := range states {
		states[state].count *= boolToInt(states[state].sampled != nil)
	}
	return states
}

func areAllSingleClips(recordings []Recording) bool {
	return !slices.ContainsFunc(recordings, func(r Recording) bool {
		return slices.ContainsFunc(r.Segments, func(s motion.Segment) bool { return s.To-s.From < r.Len() })
	})
}

// synthesizeStreams concatenates separately recorded clips in random order, so that the model does not learn a clip's ends as the ends
// of a log. Idle frames between most clips serve as background.
func (m *parameters) synthesizeStreams(clips []clip, periodNanos float64, seed uint64) (streams []Recording) {
	const clipsPerStream = 8
	random := rand.New(rand.NewPCG(seed, 1))
	resampled := parallel.Map(clips, func(c clip) motion.Frames {
		return c.Resample(min(c.Len(), 2+int(c.DurationSeconds()*1e9/periodNanos)))
	})
	noise := estimateSensorNoise(resampled)
	for group := range slices.Chunk(append(random.Perm(len(clips)), random.Perm(len(clips))...), clipsPerStream) {
		r := Recording{Width: len(noise)}
		now := int64(0)
		for _, i := range group {
			c := resampled[i]
			if r.Len() > 0 {
				c = m.Layout.translateClip(c, r.Row(r.Len()-1))
				// The idle frames blend from one pose to the next around a random midpoint.
				idleTicks, lastFrame := max(0, random.IntN(3*typicalActivityTicks)-typicalActivityTicks/2), slices.Clone(r.Row(r.Len()-1))
				midpoint := random.Float64() * float64(idleTicks)
				for tick := range idleTicks {
					now += int64(periodNanos)
					r.Times = append(r.Times, now)
					fraction := 1 / (1 + math.Exp((midpoint-float64(tick))/2))
					for signal, v := range c.Row(0) {
						r.Values = append(r.Values, lastFrame[signal]+fraction*(v-lastFrame[signal])+noise[signal]*random.NormFloat64())
					}
				}
			}
			r.Segments = append(r.Segments, motion.Segment{Label: m.Classes[clips[i].class].Label, From: r.Len(), To: r.Len() + c.Len()})
			for _, time := range c.Times {
				r.Times = append(r.Times, now+int64(periodNanos)+time-c.Times[0])
			}
			now, r.Values = r.Times[r.Len()-1], append(r.Values, c.Values...)
		}
		streams = append(streams, r)
	}
	return streams
}

// estimateSensorNoise returns each signal's noise standard deviation from its second differences, which suppress smooth motion.
func estimateSensorNoise(clips []motion.Frames) []float64 {
	noise := make([]float64, clips[0].Width)
	for signal := range noise {
		var secondDifferences []float64
		for _, c := range numeric.Subsample(clips, 50) {
			for i := 2; i < c.Len(); i++ {
				secondDifferences = append(secondDifferences, c.Row(i)[signal]-2*c.Row(i - 1)[signal]+c.Row(i - 2)[signal])
			}
		}
		if stdDev := numeric.EstimateStdDev(secondDifferences); numeric.IsFinite(stdDev) {
			noise[signal] = stdDev / math.Sqrt(6)
		}
	}
	return noise
}

// translateClip moves clip so that it starts at the body's position in the frame target, unless the layout uses world positions.
func (l *layout) translateClip(clip motion.Frames, target []float64) motion.Frames {
	if len(l.Positioned) == 0 || slices.ContainsFunc(l.Parts, func(p part) bool { return p.View == worldView }) {
		return clip
	}
	clip.Values = slices.Clone(clip.Values)
	for axis := range l.getPosition(l.Positioned[0]) {
		var offsets []float64
		for _, object := range l.Positioned {
			signal := l.getPosition(object)[axis]
			offsets = append(offsets, target[signal]-clip.Row(0)[signal])
		}
		for offset, frame := numeric.ComputeMedian(offsets), 0; numeric.IsFinite(offset) && frame < clip.Len(); frame++ {
			for _, object := range l.Positioned {
				clip.Row(frame)[l.getPosition(object)[axis]] += offset
			}
		}
	}
	return clip
}
