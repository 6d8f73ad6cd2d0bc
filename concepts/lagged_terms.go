package concepts

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/debrief-workbench/debrief/concepts/dnf"
	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

const maxLagSteps = 128

// IsLagged reports whether any term of c depends on earlier steps.
func (c Condition) IsLagged() bool {
	return slices.ContainsFunc(c.ListLiterals(), func(l Literal) bool { return l.Term.IsLagged() })
}

// IsLagged reports whether t depends on earlier steps.
func (t *Term) IsLagged() bool {
	return t.LagSteps > 0 || t.Form == Successor || t.Form == PreviousAction
}

// newLaggedTerm returns a Delayed, WindowMin or WindowMax term over the signal of base.
func (v *Vocabulary) newLaggedTerm(base *Term, form Form, lagSteps int) *Term {
	t := &Term{Form: form, Names: base.Names, BearingsDegrees: base.BearingsDegrees, LagSteps: lagSteps, IsBinary: base.Form == Flag || base.IsBinary}
	t.LagSeconds = words.RoundDigits(float64(lagSteps)*v.getPeriodSeconds(), 3)
	name := v.Scope.FormatName(t.Names[0])
	// An extra half period includes the step that is lagSteps earlier, despite timestamp jitter.
	window := runlog.FormatNumber(words.RoundDigits((float64(lagSteps)+0.5)*v.getPeriodSeconds(), 4))
	t.Source = map[Form]string{Delayed: fmt.Sprintf("prev(%s, %d)", name, lagSteps),
		WindowMin: "min_over(" + name + ", " + window + ")", WindowMax: "max_over(" + name + ", " + window + ")"}[form]
	return t
}

func computeMedianPeriod(steps *runlog.Steps) float64 {
	times, intervals := steps.Source.Times, []int64{}
	for step := 1; step < len(times); step += 1 + len(times)/1000 {
		if times[step] > times[step-1] {
			intervals = append(intervals, times[step]-times[step-1])
		}
	}
	slices.Sort(intervals)
	if len(intervals) == 0 {
		return 1
	}
	return runlog.ToSeconds(intervals[len(intervals)/2])
}

// visitLags calls visit with the values of a lagged term at steps, for each lag from 1 to maxLag.
func (v *Vocabulary) visitLags(name string, form Form, steps []int32, maxLag int, visit func(lag int, values []float64)) {
	source, signalValues := v.Scope.Steps.Source, v.Scope.Steps.GetColumn(name).ReadAll()
	values, lagged, runStarts := make([]float64, len(steps)), make([]float64, len(steps)), make([]int32, len(steps))
	for i, step := range steps {
		values[i], runStarts[i] = signalValues[step], int32(source.RunBounds[source.FindRunByRow(int(step))])
	}
	for lag := int32(1); lag <= int32(maxLag); lag++ {
		for i, step := range steps {
			lagged[i] = runlog.Missing()
			if step-lag >= runStarts[i] {
				lagged[i] = signalValues[step-lag]
			}
		}
		accumulateByForm[form](values, lagged)
		visit(int(lag), values)
	}
}

// generateLaggedTerms returns, for each lagged form of base, the term whose lag best separates training.
func (s *search) generateLaggedTerms(training *trainingSet, base *Term) []*Term {
	steps := make([]int32, len(training.rows))
	for i, row := range training.rows {
		steps[i] = s.steps[row]
	}
	return parallel.Map([]Form{Delayed, WindowMin, WindowMax}, func(form Form) *Term {
		bestLag, minError := 1, math.Inf(1)
		tryLags := func(isCandidate func(lag int) bool) {
			s.visitLags(base.Names[0], form, steps, maxLagSteps, func(lag int, values []float64) {
				if !isCandidate(lag) {
					return
				}
				if splitError := dnf.ComputeSplitError(values, training.subset, training.weights); splitError < minError {
					bestLag, minError = lag, splitError
				}
			})
		}
		tryLags(func(lag int) bool { return lag <= 4 || lag%(1<<(bits.Len(uint(lag))-2)) == 0 })
		coarseLag := bestLag
		tryLags(func(lag int) bool { return max(lag-coarseLag, coarseLag-lag) <= 1+coarseLag/3 })
		return s.newLaggedTerm(base, form, bestLag)
	})
}
