package diagnosis

import (
	"errors"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/runlog"
)

// A ForecastDrop is the interval in which the success probability fell below 0.5 for the rest of the run.
type ForecastDrop struct {
	StartTime, EndTime int64
	From, To           float64 // From is NaN if the probability was below 0.5 from the start
}

func (a *analysis) addForecastDrops(diagnoses []Diagnosis) (err error) {
	const minRunsPerClass = 3
	failureCount := len(a.SelectRuns(func(o aat.Outcome) bool { return o.Result.IsFailure() }))
	model, trainingIndexes := a.Model, map[string]int{}
	if !a.FindsForecastDrops || !slices.ContainsFunc(diagnoses, func(d Diagnosis) bool { return d.Outcome.Result.IsFailure() }) {
		return nil
	} else if model == nil && min(failureCount, len(selectRunsByResult(&a.Dataset, aat.Succeeded))) < minRunsPerClass {
		return nil
	} else if model == nil {
		model, err = aat.Train(a.ctx, a.Dataset, aat.Options{Seed: a.Seed})
		if _, isInsufficient := errors.AsType[*aat.InsufficientRunsError](err); isInsufficient {
			return nil
		} else if err != nil {
			return err
		}
		for i, o := range model.Runs {
			trainingIndexes[o.Run] = i
		}
	}
	o, err := model.Observe(a.Scope)
	if err != nil {
		return err
	}
	parallel.For(len(diagnoses), func(i int) {
		tracker, d := model.NewTracker(), &diagnoses[i]
		if index, isTrainingRun := trainingIndexes[d.Outcome.Run]; isTrainingRun {
			tracker = model.NewHeldOutTracker(index)
		}
		if d.Outcome.Result.IsFailure() && a.ctx.Err() == nil {
			d.ForecastDrop = findForecastDrop(tracker, o, a.Scope.Steps.Source, d.Run)
		}
	})
	return a.ctx.Err()
}

func findForecastDrop(tracker *aat.Tracker, o *aat.Observations, source *runlog.Stream, run int) *ForecastDrop {
	const sampleCount, lowProbability, maxSamplesPerSide = 150, 0.2, 15
	from, to := source.GetRowRange(run)
	var times []int64
	var probabilities []float64
	next := from
	for _, offset := range numeric.SubsampleIndexes(to-from, sampleCount) {
		for ; next <= from+offset; next++ {
			tracker.Advance(o, next)
		}
		forecast := tracker.Forecast()
		if tracker.Task.LimitSeconds > 0 && forecast.Elapsed >= tracker.Task.LimitSeconds {
			break // past the limit the outcome is known
		}
		times, probabilities = append(times, source.Times[from+offset]), append(probabilities, forecast.Success)
	}
	dropIndex := len(probabilities)
	for dropIndex > 0 && probabilities[dropIndex-1] < 0.5 {
		dropIndex--
	}
	if dropIndex == len(probabilities) {
		return nil
	} else if dropIndex == 0 {
		return &ForecastDrop{times[0], times[0], math.NaN(), probabilities[0]}
	}
	start, end := dropIndex-1, dropIndex
	for start > max(0, dropIndex-maxSamplesPerSide) && probabilities[start] < 1-lowProbability && probabilities[start-1] >= 0.5 {
		start--
	}
	for end < min(len(probabilities)-1, dropIndex+maxSamplesPerSide) && probabilities[end] > lowProbability {
		end++
	}
	return &ForecastDrop{times[start], times[end], probabilities[start], probabilities[end]}
}
