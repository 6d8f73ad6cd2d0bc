package baseline

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A regressionModel predicts a signal from its command, or by ridge regression from other signals of its stream.
type regressionModel struct {
	kind          Kind
	inputs        []string // by descending correlation
	weights       []float64
	intercept     float64
	delay, window int // a command acts after delay rows, through its mean over window rows
	crossingCount int // of the command's mean, in the training rows
	periodSeconds float64
}

func (r *regressionModel) computeResiduals(t trace, residuals []float64) []float64 {
	for row, x := range t.values {
		residuals[row] = x - r.intercept
	}
	for i, name := range r.inputs {
		input := t.readSignal(name).resampleAt(t)
		if r.kind == TrackingError {
			input = computeLaggedMeans(input, r.delay, r.window)
		}
		for row, x := range input {
			residuals[row] -= r.weights[i] * x
		}
	}
	return residuals
}

func computeLaggedMeans(values []float64, delay, window int) []float64 {
	means := make([]float64, len(values))
	for row := range means {
		if row < delay+window-1 {
			means[row] = math.NaN()
			continue
		}
		for _, x := range values[row-delay-window+1 : row-delay+1] {
			means[row] += x / float64(window)
		}
	}
	return means
}

var commandWords = strings.Fields("cmd command commanded setpoint sp target ref reference desired des demand requested req action rc joy stick")

// IsCommand reports whether name contains a word that marks a setpoint rather than a measurement.
func IsCommand(name string) bool { return slices.ContainsFunc(words.SplitLower(name), isCommandWord) }

func isCommandWord(word string) bool { return slices.Contains(commandWords, word) }

// fitRelations sets each monitor's regression. A small sample gets only command models, since other correlations may be spurious.
func fitRelations(m *Model, views []*view) {
	const maxGroupSize = 96
	var commands, measured []*monitor
	byStream := map[string][]*monitor{}
	for _, mon := range m.monitors {
		if mon.sourceKind != signalSource || mon.isCategorical {
			continue
		} else if IsCommand(mon.subject) {
			commands = append(commands, mon)
		} else {
			measured = append(measured, mon)
		}
		byStream[mon.stream] = append(byStream[mon.stream], mon)
	}
	var groups [][]*monitor
	for _, monitors := range byStream {
		groups = slices.AppendSeq(groups, slices.Chunk(monitors, maxGroupSize))
	}
	if !m.IsSmallSample {
		parallel.For(len(groups), func(i int) { fitRegressions(groups[i], views) })
	}
	parallel.For(len(measured), func(i int) {
		measured[i].regression = cmp.Or(findCommand(measured[i], commands, views), measured[i].regression)
	})
}

// findCommand returns the best-fitting command model that has a gain near 1 or a similar name, or nil if no fit is close.
func findCommand(mon *monitor, commands []*monitor, views []*view) (best *regressionModel) {
	const maxSegmentCount, maxRowCount, maxUnambiguousCount, minCrossingCount = 6, 400, 4, 16
	traces := mapSlice(numeric.Subsample(views, maxSegmentCount), func(v *view) trace { return v.readSignal(mon.subject).cropMiddle(maxRowCount) })
	if len(commands) == 0 || countDistinctValues(traces, 10) < 10 {
		return nil
	}
	const minInitialRSquared = 0.35
	bestRSquared := 0.75 // the minimum for a close fit
	for _, command := range commands {
		commandValues := mapSlice(traces, func(t trace) []float64 {
			commandTrace := t.readSignal(command.subject)
			if commandTrace.stream == t.stream {
				return commandTrace.cropMiddle(maxRowCount).values
			}
			return commandTrace.resampleAt(t)
		})
		for _, lag := range [][2]int{{0, 1}, {1, 1}, {1, 2}, {1, 4}, {1, 8}, {1, 16}} {
			model, rSquared := fitCommand(traces, commandValues, lag[0], lag[1])
			if lag[0] == 0 && !(rSquared > minInitialRSquared) {
				break
			}
			if rSquared > bestRSquared && (hasSimilarName(mon.subject, command.subject) || math.Abs(math.Log(model.weights[0])) < 0.3 && (len(commands) <= maxUnambiguousCount || model.crossingCount >= minCrossingCount)) {
				best, bestRSquared, model.inputs = model, rSquared, []string{command.subject}
			}
		}
	}
	return best
}

func fitCommand(traces []trace, commandValues [][]float64, delay, window int) (*regressionModel, float64) {
	const minRowCount, minCrossingCount = 40, 4
	var xs, ys, periods []float64
	for i, t := range traces {
		for row, x := range computeLaggedMeans(commandValues[i], delay, window) {
			if numeric.IsFinite(x) && numeric.IsFinite(t.values[row]) {
				xs, ys = append(xs, x), append(ys, t.values[row])
			}
		}
		if rowCount := len(t.times); rowCount > 1 {
			periods = append(periods, runlog.ToSeconds(t.times[rowCount-1]-t.times[0])/float64(rowCount-1))
		}
	}
	// Any two monotonic signals correlate, so the command must cross its mean repeatedly.
	mean, crossingCount := stat.Mean(xs, nil), 0
	for i := 1; i < len(xs); i++ {
		if xs[i-1] < mean != (xs[i] < mean) {
			crossingCount++
		}
	}
	if len(xs) < minRowCount || crossingCount < minCrossingCount {
		return nil, 0
	}
	intercept, slope := stat.LinearRegression(xs, ys, nil, false)
	return &regressionModel{kind: TrackingError, weights: []float64{slope}, intercept: intercept, crossingCount: crossingCount, delay: delay, window: window, periodSeconds: numeric.ComputeMedian(periods)},
		stat.RSquared(xs, ys, nil, intercept, slope)
}

// hasSimilarName reports whether signal contains the last word of command, or the last two of a long name, ignoring commandWords.
func hasSimilarName(signal, command string) bool {
	parts := slices.DeleteFunc(words.SplitLower(command), isCommandWord)
	suffix := parts[max(0, len(parts)-1-min(1, len(parts)/3)):]
	return len(suffix) > 0 && !slices.ContainsFunc(suffix, func(word string) bool { return !slices.Contains(words.SplitLower(signal), word) })
}

// fitRegressions regresses each signal of group on the 12 that correlate most with it. Autocorrelated signals correlate spuriously, so
// a fit on half of the runs must also hold on the other half.
func fitRegressions(group []*monitor, views []*view) {
	const sampleCount, minSampleCount, minRSquared = 1000, 60, 0.3
	var halves [2][][]float64 // by half, signal and row
	for half := range halves {
		halves[half] = make([][]float64, len(group))
		for j, mon := range group {
			for segment := half; segment < len(views); segment += 2 {
				t := views[segment].readSignal(mon.subject)
				halves[half][j] = append(halves[half][j], numeric.Subsample(t.values[t.countStartupRows():], max(16, 2*sampleCount/len(views)))...)
			}
		}
		if len(group) < 2 || len(halves[half][0]) < minSampleCount {
			return
		}
	}
	means, deviations := make([]float64, len(group)), make([]float64, len(group))
	for j := range group {
		values := slices.DeleteFunc(slices.Concat(halves[0][j], halves[1][j]), func(x float64) bool { return !numeric.IsFinite(x) })
		if 20*len(values) >= 19*(len(halves[0][j])+len(halves[1][j])) && slices.Min(values) < slices.Max(values) {
			means[j], deviations[j] = stat.PopMeanStdDev(values, nil)
		}
	}
	first, second := computeCorrelations(halves[0], means, deviations), computeCorrelations(halves[1], means, deviations)
	var pooled mat.SymDense
	pooled.AddSym(first, second)
	pooled.ScaleSym(0.5, &pooled)
	for j, mon := range group {
		if inputs, weights := fitRidge(first, j); IsCommand(mon.subject) || !(computeRSquared(second, j, inputs, weights) >= minRSquared) {
			continue
		}
		inputs, weights := fitRidge(&pooled, j)
		mon.regression = &regressionModel{kind: Relation, intercept: means[j], weights: weights}
		for i := range weights {
			k := inputs[i]
			weights[i] *= deviations[j] / deviations[k]
			mon.regression.inputs = append(mon.regression.inputs, group[k].subject)
			mon.regression.intercept -= weights[i] * means[k]
		}
	}
}

// computeCorrelations imputes the mean for missing values.
func computeCorrelations(columns [][]float64, means, deviations []float64) *mat.SymDense {
	standardized := mat.NewDense(len(columns), len(columns[0]), nil)
	for j, column := range columns {
		for row, x := range column {
			if z := (x - means[j]) / deviations[j]; numeric.IsFinite(z) {
				standardized.Set(j, row, z)
			}
		}
	}
	correlations := new(mat.SymDense)
	correlations.SymOuterK(1/float64(len(columns[0])), standardized)
	return correlations
}

func fitRidge(correlations *mat.SymDense, j int) (inputs []int, weights []float64) {
	const maxInputCount, minCorrelation, penalty = 12, 0.03, 0.03
	for k := range correlations.SymmetricDim() {
		if k != j && math.Abs(correlations.At(j, k)) > minCorrelation {
			inputs = append(inputs, k)
		}
	}
	getStrength := func(k int) float64 { return math.Abs(correlations.At(j, k)) }
	slices.SortStableFunc(inputs, func(a, b int) int { return cmp.Compare(getStrength(b), getStrength(a)) })
	inputs = inputs[:min(maxInputCount, len(inputs))]
	return inputs, numeric.SolveRidge(correlations, j, inputs, penalty)
}

// computeRSquared returns the fraction of the variance of signal j that the weighted inputs explain.
func computeRSquared(correlations *mat.SymDense, j int, inputs []int, weights []float64) (explainedVariance float64) {
	for a, weight := range weights {
		explainedVariance += 2 * weight * correlations.At(j, inputs[a])
		for b := range weights {
			explainedVariance -= weight * weights[b] * correlations.At(inputs[a], inputs[b])
		}
	}
	return explainedVariance / correlations.At(j, j)
}
