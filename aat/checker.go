package aat

import (
	"fmt"
	"slices"
	"time"

	"github.com/bits-and-blooms/bitset"

	"github.com/debrief-workbench/debrief/aat/baseline"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/runlog"
)

// A Checker evaluates task progress, or an assumption as a condition or an alignment score from 0 to 1 (the paper's "veracity").
type Checker struct {
	Name       string  `json:"name"`
	Group      string  `json:"group,omitempty"`
	IsProgress bool    `json:"progress,omitempty"`
	Weight     float64 `json:"weight"`           // in the published distance; 0 excludes the checker from all forecasts
	IsLearned  bool    `json:"learnt,omitempty"` // derived from the logs, not declared

	Value *expr.Expr `json:"value,omitempty"`
	// Func replaces Value. It is not serialized, so set it again after loading a model.
	Func func(Step) float64 `json:"-"`
}

func validateCheckers(checkers []Checker) error {
	if i := slices.IndexFunc(checkers, func(c Checker) bool { return c.Value == nil && c.Func == nil }); i >= 0 {
		return fmt.Errorf("checker %s has neither an expression nor a function", checkers[i].Name)
	}
	return nil
}

// A Step is the argument of [Checker.Func].
type Step struct {
	steps *runlog.Steps
	index int
}

// Number returns a signal's value, or NaN if it is missing. True is 1.
func (s Step) Number(signal string) float64 {
	if c := s.steps.GetColumn(signal); c != nil {
		return c.At(s.index)
	}
	return runlog.Missing()
}

// Word returns a signal's value formatted as a table cell.
func (s Step) Word(signal string) string {
	if c := s.steps.GetColumn(signal); c != nil {
		return c.Format(c.At(s.index))
	}
	return ""
}

// Time returns the step's timestamp on its run's clock.
func (s Step) Time() time.Duration { return time.Duration(s.steps.Source.Times[s.index]) }

// Evaluate returns the checker's value at every step of scope.
func (c Checker) Evaluate(scope *expr.Scope) ([]float64, error) {
	if c.Func == nil {
		return evaluateNumbers(scope, c.Value)
	}
	values := make([]float64, scope.Steps.Len())
	for step := range values {
		values[step] = c.Func(Step{scope.Steps, step})
	}
	return values, nil
}

const minAlignmentScore = 0.5

// IsViolated reports whether an alignment score counts as a violation. NaN does not.
func IsViolated(score float64) bool { return score < minAlignmentScore }

func evaluateNumbers(scope *expr.Scope, e *expr.Expr) ([]float64, error) {
	column, err := scope.EvaluateColumn(e)
	if err != nil {
		return nil, err
	} else if column.Kind.HasLabels() && len(column.Labels) > 0 {
		return nil, &expr.Error{Source: e.String(), Problem: fmt.Sprintf("%s is a word, not a number or a condition; compare it with ==", expr.Quote(column.Labels[0]))}
	}
	return column.ReadAll(), nil
}

// A Task defines success. Every field is optional.
type Task struct {
	Success      *expr.Expr `json:"success,omitempty"`   // true at the last step of a finished run
	Purported    *expr.Expr `json:"purported,omitempty"` // the planned remaining seconds
	LimitSeconds float64    `json:"limit,omitempty"`     // measured from the first step
}

// A Violation is an assumption that is violated from StartStep through Step.
type Violation struct {
	Checker
	StartStep, Step int
	scores          []float64
}

// FindViolations returns the assumptions that are violated at step.
func (d Dataset) FindViolations(step int) (violations []Violation, err error) {
	source := d.Scope.Steps.Source
	first, _ := source.GetRowRange(source.FindRunByRow(step))
	for _, c := range d.Checkers {
		if c.IsProgress {
			continue
		}
		scores, err := c.Evaluate(d.Scope)
		if err != nil {
			return nil, err
		} else if start := baseline.FindViolationStart(scores[first : step+1]); start >= 0 {
			violations = append(violations, Violation{c, first + start, step, scores})
		}
	}
	return violations, nil
}

// An Association counts the marked steps among those that violate an assumption, and among those that satisfy it.
type Association struct {
	Violated, Satisfied numeric.Proportion
	OccurrenceCount     int // of the violation
}

// TestAssociation reports whether the marked steps are associated with violations: in several occurrences, by a large rate difference,
// and more than with any of 99 circular shifts of the violations (p = 0.01).
func (v Violation) TestAssociation(source *runlog.Stream, marked *bitset.BitSet) (a Association, isSignificant bool) {
	const minOccurrenceCount, minRateDifference, maxGapSteps, shiftCount = 3, 0.2, 10, 99
	var intervals [][2]int
	lastViolated, run := -maxGapSteps-1, 0
	for step, score := range v.scores {
		for ; step >= source.RunBounds[run+1]; run++ {
			lastViolated = -maxGapSteps - 1
		}
		if runlog.IsMissing(score) {
			continue
		} else if !IsViolated(score) {
			a.Satisfied.Add(marked.Test(uint(step)))
			continue
		}
		a.Violated.Add(marked.Test(uint(step)))
		if step > lastViolated+maxGapSteps {
			a.OccurrenceCount++
		}
		if step > lastViolated+1 {
			intervals = append(intervals, [2]int{step, step})
		}
		intervals[len(intervals)-1][1], lastViolated = step+1, step
	}
	if a.OccurrenceCount < minOccurrenceCount || a.Violated.ComputeRatio() < a.Satisfied.ComputeRatio()+minRateDifference {
		return a, false
	}
	stepCount := len(v.scores)
	prefixCounts := make([]int32, 2*stepCount+1) // marked steps before each index, over two cycles
	for step := range 2 * stepCount {
		prefixCounts[step+1] = prefixCounts[step] + int32(convertToIndicator(marked.Test(uint(step%stepCount))))
	}
	for i := range shiftCount {
		// The shifts are irregular, so that none is a multiple of a common run length.
		shift, hitCount := int(float64(stepCount)*(0.03+0.94*float64(i*61803%100_000)/100_000)), 0
		for _, interval := range intervals {
			hitCount += int(prefixCounts[interval[1]+shift] - prefixCounts[interval[0]+shift])
		}
		if hitCount >= a.Violated.Count {
			return a, false
		}
	}
	return a, true
}
