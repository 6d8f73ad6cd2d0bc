package aat

import (
	"cmp"
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/debrief-workbench/debrief/aat/baseline"
	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/order"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/runlog"
)

// chooseInputs sets m.Checkers and m.Inputs. A condition hides the size and novelty of a violation, so its measures are inputs too.
func (m *Model) chooseInputs(d Dataset, runs []int, isUsed func(Checker) bool) error {
	checkers := slices.Clone(d.Checkers)
	if !slices.ContainsFunc(checkers, func(c Checker) bool { return !c.IsProgress }) {
		checkers = append(checkers, m.learnCheckers(d, runs)...)
	}
	if m.Task.Purported != nil && m.Published == nil {
		progressRate, err := expr.Parse("-rate(" + m.Task.Purported.String() + ")")
		if err != nil {
			return err
		}
		checkers = append(checkers, Checker{Name: "pace", IsProgress: true, Weight: 1, IsLearned: true, Value: progressRate})
	}
	isTracked := map[string]bool{}
	for _, c := range checkers {
		if isUsed != nil && !isUsed(c) {
			continue
		}
		m.Checkers = append(m.Checkers, c)
		if c.Weight == 0 {
			continue
		}
		var measures []*expr.Expr
		if c.Value != nil && !c.IsProgress && m.Published == nil {
			measures = d.Scope.Definitions.ListMeasures(c.Value)
		}
		if !c.IsLearned || measures == nil {
			m.Inputs = append(m.Inputs, Input{Checker: len(m.Checkers) - 1})
		}
		for _, measure := range measures {
			if !isTracked[measure.String()] {
				isTracked[measure.String()], m.Inputs = true, append(m.Inputs, Input{len(m.Checkers) - 1, measure})
			}
		}
	}
	m.OmitsTime = m.Task.Purported != nil && isUsed != nil && !slices.ContainsFunc(m.Checkers, func(c Checker) bool { return c.IsProgress })
	return validateCheckers(d.Checkers)
}

// IsMonitored reports whether s is a measurement that is neither ignored nor a statement of the outcome.
func (d Dataset) IsMonitored(s runlog.Signal) bool {
	return (d.IsIgnored == nil || !d.IsIgnored(s.Name)) && !isResultSignal(s) && concepts.IsMeasurement(d.Scope.Steps, s)
}

// learnCheckers assumes that the signals that best predict a run's end stay within their range in the runs that did not fail.
func (m *Model) learnCheckers(d Dataset, runs []int) (checkers []Checker) {
	const maxCheckerCount, maxLabelCount, sampleCount = 24, 6, 4000
	steps := d.Scope.Steps
	var sampledSteps []int32
	var logRemaining, failureLabels []float64
	for i, run := range runs {
		from, to := steps.Source.GetRowRange(run)
		for _, step := range numeric.SubsampleIndexes(to-from, max(4, sampleCount/len(runs))) {
			sampledSteps = append(sampledSteps, int32(from+step))
			logRemaining = append(logRemaining, math.Log(m.computeTimeOffset()+runlog.ToSeconds(steps.Source.Times[to-1]-steps.Source.Times[from+step])))
			failureLabels = append(failureLabels, convertToIndicator(m.Runs[i].Result.IsFailure()))
		}
	}
	type candidate struct {
		name, condition string
		score           float64
		isState         bool
	}
	ranked := slices.Concat(parallel.Map(steps.Signals(), func(s runlog.Signal) (candidates []candidate) {
		if !d.IsMonitored(s) || len(s.Labels) > maxLabelCount {
			return nil
		}
		values, name := steps.SampleSignal(s, sampledSteps), d.Scope.FormatName(s.Name)
		computeScore := func(transform func(v float64) float64) float64 {
			var x, y, z []float64
			for i, v := range values {
				if numeric.IsFinite(v) {
					x, y, z = append(x, transform(v)), append(y, logRemaining[i]), append(z, failureLabels[i])
				}
			}
			return max(computeExplainedVariance(x, y), computeExplainedVariance(x, z)) * float64(len(x)) / float64(len(values))
		}
		if !s.Kind.HasLabels() {
			var healthyValues []float64
			for i, v := range values {
				if failureLabels[i] == 0 && numeric.IsFinite(v) {
					healthyValues = append(healthyValues, v)
				}
			}
			if healthyValues == nil {
				return nil
			}
			return []candidate{{s.Name, baseline.PadRange(slices.Min(healthyValues), slices.Max(healthyValues)).FormatCondition(name), computeScore(func(v float64) float64 { return v }), false}}
		}
		// A label is a state, like progress, and not an assumption.
		for code, label := range s.Labels {
			candidates = append(candidates, candidate{s.Name + " " + label, name + " == " + expr.Quote(label),
				computeScore(func(v float64) float64 { return 1 - min(1, math.Abs(v-float64(code))) }), true})
		}
		return candidates
	})...)
	slices.SortStableFunc(ranked, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	for _, c := range ranked[:min(maxCheckerCount, len(ranked))] {
		if condition, err := expr.Parse(c.condition); err == nil {
			checkers = append(checkers, Checker{Name: c.name, IsProgress: c.isState, Weight: 1, IsLearned: true, Value: condition})
		}
	}
	return checkers
}

// An Input is a series that the model tracks: a checker's value, or a Measure inside its condition.
type Input struct {
	Checker int        `json:"checker"`
	Measure *expr.Expr `json:"measure,omitempty"`
}

// Each input has these features. The elapsed and purported times follow those of the last input.
const (
	shortTermFeature = iota // moving average over shortTermWindow
	longTermFeature         // moving average over longTermWindow
	trendFeature            // the short-term minus the long-term average
	driftFeature            // the short-term average minus the mean over initialWindow
	featuresPerInput
)

// Averaging windows, as fractions of the median run duration.
const shortTermWindow, longTermWindow, initialWindow = 1.0 / 25, 1.0 / 6, 1.0 / 8

func (m *Model) countFeatures() int {
	if m.Published != nil {
		return len(m.Inputs)
	}
	return featuresPerInput*len(m.Inputs) + 2
}

// Observations are a model's input values at every step of a scope.
type Observations struct {
	source    *runlog.Stream
	violated  []*bitset.BitSet
	inputs    [][]float64
	purported []float64
}

func (m *Model) Observe(scope *expr.Scope) (_ *Observations, err error) {
	o := &Observations{source: scope.Steps.Source, violated: make([]*bitset.BitSet, len(m.Checkers)), inputs: make([][]float64, len(m.Inputs))}
	checkerValues := make([][]float64, len(m.Checkers))
	for i, c := range m.Checkers {
		if c.IsLearned && c.Value != nil && !slices.Contains(m.Inputs, Input{Checker: i}) {
			// There may be one learned condition per signal, and only its bit set is needed.
			truth, err := scope.EvaluateCondition(c.Value)
			if err != nil {
				return nil, err
			}
			o.violated[i] = truth.False
		} else if checkerValues[i], err = c.Evaluate(scope); err != nil {
			return nil, err
		} else {
			o.violated[i] = order.SelectRows(checkerValues[i], order.Less, minAlignmentScore)
		}
	}
	for i, input := range m.Inputs {
		if input.Measure == nil {
			o.inputs[i] = checkerValues[input.Checker]
		} else if o.inputs[i], err = evaluateNumbers(scope, input.Measure); err != nil {
			return nil, err
		}
	}
	if m.Task.Purported != nil {
		o.purported, err = evaluateNumbers(scope, m.Task.Purported)
	}
	return o, err
}

// A movingAverage is exponentially weighted. It tracks its total weight, so it has no initial bias toward zero.
type movingAverage struct{ value, weight float64 }

func (m *movingAverage) add(v, decay float64) {
	m.weight = m.weight*decay + 1
	m.value += (v - m.value) / m.weight
}

type inputState struct {
	shortTerm, longTerm, initial movingAverage
	lastSampleSeconds            float64 // elapsed time at the latest value
	hadDropout                   bool    // the input has been stale at some step
}

// isStale reports whether an input has had no value for two short-term windows.
func (p *profile) isStale(state *inputState) bool {
	return p.elapsed-state.lastSampleSeconds > 2*shortTermWindow*p.MedianSeconds
}

// A profile is the running state of a run's alignment profile, Eq. 3 of Cao et al. (2023).
type profile struct {
	*Model
	hasStarted            bool
	startTime, latestTime int64
	elapsed, purported    float64
	inputStates           []inputState
	violatedNames         []string

	gap                           int64 // the step interval for which the decays are cached
	shortTermDecay, longTermDecay float64
}

func (m *Model) newProfile() profile {
	p := profile{Model: m, inputStates: make([]inputState, len(m.Inputs)), purported: m.MedianSeconds, gap: -1}
	if m.Task.Purported == nil && m.Published != nil {
		p.purported = 1
	}
	return p
}

// Advance consumes the run's next step. Missing and infinite values are ignored.
func (p *profile) Advance(o *Observations, step int) {
	now := o.source.Times[step]
	if !p.hasStarted {
		p.hasStarted, p.startTime, p.latestTime = true, now, now
	}
	if gap := now - p.latestTime; gap != p.gap {
		p.gap, p.shortTermDecay = gap, math.Exp(-runlog.ToSeconds(gap)/(shortTermWindow*p.MedianSeconds))
		p.longTermDecay = math.Exp(-runlog.ToSeconds(gap) / (longTermWindow * p.MedianSeconds))
	}
	p.latestTime, p.elapsed = now, runlog.ToSeconds(now-p.startTime)
	if o.purported != nil && numeric.IsFinite(o.purported[step]) {
		p.purported = max(0, o.purported[step])
	}
	for i, values := range o.inputs {
		state, v, isProgress := &p.inputStates[i], values[step], p.Checkers[p.Inputs[i].Checker].IsProgress
		switch {
		case !(math.Abs(v) < 1e30): // features are float32
			state.hadDropout = state.hadDropout || p.isStale(state)
		case p.Published != nil && isProgress:
			state.shortTerm.value = v
		case p.Published != nil:
			state.shortTerm.value = p.Published.Smoothing*state.shortTerm.value + (1-p.Published.Smoothing)*v // Eq. 2
		default:
			state.lastSampleSeconds = p.elapsed
			state.shortTerm.add(v, p.shortTermDecay)
			state.longTerm.add(v, p.longTermDecay)
			if p.elapsed <= initialWindow*p.MedianSeconds || state.initial.weight == 0 {
				state.initial.add(v, 1)
			}
		}
	}
	p.violatedNames = p.violatedNames[:0]
	for i := range p.Checkers {
		if c := &p.Checkers[i]; !c.IsProgress && o.violated[i].Test(uint(step)) {
			p.violatedNames = append(p.violatedNames, c.Name)
		}
	}
}

// appendFeatures appends the current feature vector. An input that has had no value yet gives NaN.
func (p *profile) appendFeatures(vector []float32) []float32 {
	for _, state := range p.inputStates {
		switch nan, recent := float32(math.NaN()), state.shortTerm.value; {
		case p.Published != nil:
			vector = append(vector, float32(recent))
		case state.shortTerm.weight == 0:
			vector = append(vector, nan, nan, nan, nan)
		default:
			vector = append(vector, float32(recent), float32(state.longTerm.value), float32(recent-state.longTerm.value), float32(recent-state.initial.value))
		}
	}
	if p.Published != nil {
		return vector
	}
	if p.OmitsTime {
		return append(vector, 0, 0)
	}
	return append(vector, float32(p.elapsed), float32(min(p.purported, 1e30)))
}
