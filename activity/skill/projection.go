package skill

import (
	"math"
	"slices"

	"github.com/viterin/vek"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/internal/numeric"
)

type Signal struct {
	Name string `json:"name"`
	// Object is shared by signals that are selected or excluded together.
	Object string `json:"object"`
	// Values are the labels of a discrete signal, whose frames hold indexes into it. It is nil for a continuous signal.
	Values []string `json:"values,omitempty"`
}

func (s Signal) isDiscrete() bool { return s.Values != nil }

// A Projection converts frames into the observations of the hidden Markov model.
type Projection struct {
	PeriodSeconds float64 `json:"period"`   // frames at a higher rate are averaged
	Continuous    []int   `json:"numbers"`  // indexes into a frame
	Discrete      []int   `json:"switches"` // indexes into a frame
	// Each axis is a weighted sum of the continuous signals, less Center.
	Center []float64   `json:"centre"`
	Axes   [][]float64 `json:"axes"`
	// The first LevelAxisCount axes are piecewise constant, and are modeled without their previous value.
	LevelAxisCount int `json:"held"`
	// IsMarkov conditions a discrete signal on its previous value, so that a flag that merely stays on does not form a skill. It is
	// false without continuous signals, because then nothing else could distinguish skills.
	IsMarkov bool `json:"chained"`
}

func estimatePeriodSeconds(f motion.Frames) float64 {
	var intervals []float64
	for _, i := range numeric.SubsampleIndexes(max(0, f.Len()-1), 255) {
		intervals = append(intervals, float64(f.Times[i+1]-f.Times[i])/1e9)
	}
	return numeric.ComputeMedian(intervals)
}

// downsample averages frames to about periodSeconds. The result's Times are indexes into f.
func downsample(f motion.Frames, signals []Signal, periodSeconds float64) motion.Frames {
	stride := 1.0
	if inputPeriod := estimatePeriodSeconds(f); inputPeriod > 0 {
		stride = max(1, math.Round(periodSeconds/inputPeriod))
	}
	f.Times = make([]int64, f.Len())
	for i := range f.Times {
		f.Times[i] = int64(i)
	}
	if stride == 1 || f.Len() < 3 {
		return f
	}
	downsampled := f.Resample(max(2, 1+int(math.Round(float64(f.Len()-1)/stride))))
	for i, s := range signals {
		for frame := 0; s.isDiscrete() && frame < downsampled.Len(); frame++ {
			downsampled.Row(frame)[i] = f.Row(int(downsampled.Times[frame]))[i]
		}
	}
	return downsampled
}

func countSteps(runs []motion.Frames) (stepCount int) {
	for _, f := range runs {
		stepCount += f.Len() - 1
	}
	return stepCount
}

// sampleSteps returns a signal's value before, and its change in, at most maxCount evenly spaced steps. Missing values give NaN.
func sampleSteps(runs []motion.Frames, signal, maxCount int) (values, changes []float64) {
	run, firstStep := 0, 0
	for _, step := range numeric.SubsampleIndexes(countSteps(runs), maxCount) {
		for ; step-firstStep >= runs[run].Len()-1; run++ {
			firstStep += runs[run].Len() - 1
		}
		before := runs[run].Row(step - firstStep)[signal]
		values, changes = append(values, before), append(changes, runs[run].Row(step - firstStep + 1)[signal]-before)
	}
	return values, changes
}

func computeMeanStdDev(values []float64) (mean, stdDev float64) {
	finite := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !numeric.IsFinite(v) })
	if len(finite) == 0 {
		return 0, 0
	}
	mean = floats.Sum(finite) / float64(len(finite))
	floats.AddConst(-mean, finite)
	return mean, floats.Norm(finite, 2) / math.Sqrt(float64(len(finite)))
}

// newProjection scales the selected continuous signals by their RMS change, and reduces many of them to principal components.
func newProjection(runs []motion.Frames, signals []Signal, selected []int, periodSeconds float64) Projection {
	const maxSampleSteps = 1 << 15 // more than are searched, so that the sampled steps are consecutive
	// A skill has about 1.5 parameters per pair of axes, so the step count limits the axis count.
	maxAxes := max(4, min(12, int(math.Sqrt(float64(countSteps(runs)))/3.5)))
	p := Projection{PeriodSeconds: periodSeconds}
	var stdDevs []float64
	var changes [][]float64
	var levelSignals, dynamicSignals []int // indexes into p.Continuous
	for _, i := range selected {
		if signals[i].isDiscrete() {
			p.Discrete = append(p.Discrete, i)
			continue
		}
		values, change := sampleSteps(runs, i, maxSampleSteps)
		mean, stdDev := computeMeanStdDev(values)
		if !(stdDev > 0 && numeric.IsFinite(stdDev)) {
			continue
		}
		for step := range change {
			change[step] /= stdDev
			if !numeric.IsFinite(change[step]) {
				change[step] = 0
			}
		}
		if isPiecewiseConstant(change) {
			levelSignals = append(levelSignals, len(p.Continuous))
		} else {
			dynamicSignals = append(dynamicSignals, len(p.Continuous))
		}
		p.Continuous, p.Center = append(p.Continuous, i), append(p.Center, mean)
		stdDevs, changes = append(stdDevs, stdDev), append(changes, change)
	}
	addAxes := func(members []int, maxCount int) {
		var columns [][]float64
		for _, m := range members {
			columns = append(columns, changes[m])
		}
		for _, weights := range findPrincipalAxes(columns, maxCount) {
			change := make([]float64, len(columns[0]))
			for i, weight := range weights {
				floats.AddScaled(change, weight, columns[i])
			}
			if rmsChange := floats.Norm(change, 2) / math.Sqrt(float64(len(change))); rmsChange > 0 {
				axis := make([]float64, len(p.Continuous))
				for i, m := range members {
					axis[m] = weights[i] / stdDevs[m] / rmsChange
				}
				p.Axes = append(p.Axes, axis)
			}
		}
	}
	addAxes(levelSignals, max(maxAxes/4, maxAxes-len(dynamicSignals)))
	p.LevelAxisCount = len(p.Axes)
	addAxes(dynamicSignals, maxAxes-p.LevelAxisCount)
	p.IsMarkov = p.Axes != nil
	return p
}

// isPiecewiseConstant reports whether a signal is constant, apart from noise, between jumps in both directions. An autoregression
// predicts every such level equally well from the previous value, and so cannot distinguish their skills.
func isPiecewiseConstant(changes []float64) bool {
	var totalEnergy, jumpEnergy, signedJumpEnergy, autocovariance, noiseAutocovariance float64
	rmsChange := floats.Norm(changes, 2) / math.Sqrt(float64(len(changes)))
	for step, change := range changes {
		next := changes[min(step+1, len(changes)-1)]
		totalEnergy, autocovariance = totalEnergy+change*change, autocovariance+change*next
		if math.Abs(change) > 3*rmsChange {
			jumpEnergy, signedJumpEnergy = jumpEnergy+change*change, signedJumpEnergy+change*math.Abs(change)
		} else if math.Abs(next) <= 3*rmsChange && step+1 < len(changes) {
			noiseAutocovariance += change * next
		}
	}
	return jumpEnergy > 0.6*totalEnergy && math.Abs(signedJumpEnergy) < 0.8*jumpEnergy && autocovariance < 0.4*totalEnergy && noiseAutocovariance <= 0
}

// findPrincipalAxes returns at most maxCount directions of greatest variance, omitting those with almost none, as when a column
// duplicates another. If no reduction is needed, it returns the unit vectors.
func findPrincipalAxes(columns [][]float64, maxCount int) (axes [][]float64) {
	const minVariance = 0.01 // as a fraction of the mean variance
	if len(columns) == 0 {
		return nil
	}
	scaled := mat.NewDense(len(columns), len(columns[0]), nil)
	columnLengths := make([]float64, len(columns))
	for i, column := range columns {
		columnLengths[i] = max(floats.Norm(column, 2), 1e-9)
		floats.ScaleTo(scaled.RawRowView(i), 1/columnLengths[i], column)
	}
	var products mat.SymDense
	var eigen mat.EigenSym
	products.SymOuterK(1, scaled)
	if eigen.Factorize(&products, true) && (len(columns) > maxCount || eigen.RawValues()[0] < minVariance) {
		var vectors mat.Dense
		eigen.VectorsTo(&vectors)
		for i := len(columns) - 1; i >= 0 && len(axes) < maxCount && eigen.RawValues()[i] >= minVariance; i-- {
			axes = append(axes, floats.DivTo(make([]float64, len(columns)), mat.Col(nil, i, &vectors), columnLengths))
		}
		return axes
	}
	for i := range min(maxCount, len(columns)) {
		axes = append(axes, make([]float64, len(columns)))
		axes[i][i] = 1
	}
	return axes
}

func (p Projection) newEmissionModel(signals []Signal) emissionModel {
	e := emissionModel{dims: len(p.Axes), levelDims: p.LevelAxisCount, stepWeight: 1}
	for _, i := range p.Discrete {
		t := outcomeTable{offset: e.outcomeCount, contextCount: 1, valueCount: len(signals[i].Values) + 1} // the last is for unknown and missing values
		if p.IsMarkov {
			t.contextCount = t.valueCount
		}
		e.tables, e.outcomeCount = append(e.tables, t), e.outcomeCount+t.contextCount*t.valueCount
	}
	return e
}

// newSequence returns the observations of the steps between frames. f must have at least one frame.
func (p Projection) newSequence(f motion.Frames, e emissionModel) *sequence {
	const maxMagnitude = 1e6
	s := &sequence{stepCount: f.Len() - 1}
	s.continuous, s.outcomeIndexes = make([]float64, 0, s.stepCount*e.countColumns()), make([]int32, 0, s.stepCount*len(e.tables))
	centered, before, after := make([]float64, len(p.Continuous)), make([]float64, e.dims), make([]float64, e.dims)
	for frame := range f.Len() {
		for i, signal := range p.Continuous {
			centered[i] = f.Row(frame)[signal] - p.Center[i]
			if !numeric.IsFinite(centered[i]) {
				centered[i] = 0
			}
		}
		before, after = after, before
		for i, axis := range p.Axes {
			after[i] = floats.Dot(axis, centered)
			if !(math.Abs(after[i]) < maxMagnitude) {
				after[i] = math.Copysign(maxMagnitude, after[i])
			}
		}
		if frame == 0 {
			continue
		}
		clear(before[:p.LevelAxisCount])
		s.continuous = append(append(s.continuous, 1), before...)
		for i := range after {
			s.continuous = append(s.continuous, after[i]-before[i])
		}
		for i, t := range e.tables {
			getCode := func(frame int) int {
				if value := f.Row(frame)[p.Discrete[i]]; value >= 0 && value < float64(t.valueCount) {
					return int(value)
				}
				return t.valueCount - 1
			}
			index := getCode(frame - 1)
			if p.IsMarkov {
				index = index*t.valueCount + getCode(frame)
			}
			s.outcomeIndexes = append(s.outcomeIndexes, int32(t.offset+index))
		}
	}
	return s
}

// selectCorrelatedSignals returns the largest group of correlated signals, or all of varying if there is none. An unrelated signal,
// such as the distance to a pedestrian, has its own regimes, which would split every skill.
func selectCorrelatedSignals(runs []motion.Frames, signals []Signal, varying []int) []int {
	const maxSampleSteps, seriesPerSignal, minCorrelation = 2048, 3, 0.3
	var ranked []float64
	for _, i := range varying {
		values, changes := sampleSteps(runs, i, maxSampleSteps)
		ranked = slices.Concat(ranked, computeUnitRanks(values), computeUnitRanks(changes), computeUnitRanks(vek.Abs(changes)))
	}
	var correlations mat.SymDense
	correlations.SymOuterK(1, mat.NewDense(seriesPerSignal*len(varying), len(ranked)/seriesPerSignal/len(varying), ranked))
	areRelated := func(a, b int) bool {
		// Two slowly varying values correlate spuriously, so one series of a pair must be a change.
		for pair := 1; pair < seriesPerSignal*seriesPerSignal; pair++ {
			if math.Abs(correlations.At(seriesPerSignal*a+pair/seriesPerSignal, seriesPerSignal*b+pair%seriesPerSignal)) >= minCorrelation {
				return true
			}
		}
		return signals[varying[a]].Object == signals[varying[b]].Object
	}
	var best []int
	countContinuous := func(group []int) (n int) {
		for _, i := range group {
			if !signals[i].isDiscrete() {
				n++
			}
		}
		return n
	}
	seen := make([]bool, len(varying))
	for first := range varying {
		var group []int
		for i, signal := range varying {
			seen[i] = seen[i] && !signals[signal].isDiscrete() // a discrete signal may join several groups
		}
		for queue := []int{first}; len(queue) > 0; queue = queue[1:] {
			if a := queue[0]; !seen[a] {
				seen[a], group = true, append(group, varying[a])
				for b := range varying {
					// A discrete signal changes too rarely to link further signals reliably.
					if !seen[b] && !signals[varying[a]].isDiscrete() && areRelated(a, b) {
						queue = append(queue, b)
					}
				}
			}
		}
		if len(group) > 1 && countContinuous(group) > countContinuous(best) {
			best = group
		}
	}
	if best == nil {
		return varying
	}
	slices.Sort(best)
	return best
}

// computeUnitRanks returns centered ranks of norm 1, so that the dot product of two results is Spearman's correlation.
func computeUnitRanks(values []float64) []float64 {
	sorted, ranks := numeric.SortFinite(values), make([]float64, len(values))
	for i, v := range values {
		ranks[i] = 0.5
		if numeric.IsFinite(v) && len(sorted) > 1 {
			ranks[i] = numeric.InvertQuantile(sorted, v)
		}
	}
	floats.AddConst(-floats.Sum(ranks)/float64(len(ranks)), ranks)
	if norm := floats.Norm(ranks, 2); norm > 1e-9 {
		floats.Scale(1/norm, ranks)
	}
	return ranks
}

// dependsOnSkill reports whether the skill predicts a signal's next value, as for a gripper that closes only while the arm waits.
func dependsOnSkill(runs []motion.Frames, signals []Signal, signal int, l *labeling) bool {
	const minNatsPerStep, minSurprisalFraction = 0.25, 0.3
	p := newProjection(runs, signals, []int{signal}, 0)
	p.IsMarkov = true
	e := p.newEmissionModel(signals)
	total, bySkill := e.newStatistics(), make([]*sufficientStatistics, len(l.skills))
	for skill := range bySkill {
		bySkill[skill] = e.newStatistics()
	}
	for run, f := range runs {
		observations := p.newSequence(f, e)
		for _, s := range l.paths[run] {
			e.accumulate(bySkill[s.skill], observations, s.from, s.to)
		}
	}
	separate := 0.0
	for _, stats := range bySkill {
		total, separate = total.addScaled(1, stats), separate+e.computeEvidence(stats)
	}
	pooled := e.computeEvidence(total)
	if signals[signal].isDiscrete() {
		return separate-pooled > minSurprisalFraction*-pooled
	}
	return separate-pooled > minNatsPerStep*total.stepCount
}
