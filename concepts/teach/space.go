package teach

import (
	"cmp"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
)

// A Mark is the user's label for one step.
type Mark struct {
	Step       int
	IsPositive bool
}

// A Prediction is the unanimous label, if any, that the conjunctions in a Space give to a step.
type Prediction uint8

const (
	Undecided Prediction = iota // the conjunctions disagree
	Positive
	Negative
)

// A Conflict is a minimal set of inconsistent marks: each conjunction that holds at its positive steps holds at NegativeStep.
type Conflict struct {
	NegativeStep, PositiveStep int
	OtherPositiveSteps         []int
}

// A Space is the set of conjunctions consistent with some marks. It is immutable, and so safe for concurrent use.
type Space struct {
	// Conflict is set if the space is empty. Then, and until there is a positive mark, every step is Undecided.
	Conflict    *Conflict
	Predictions []Prediction // by step

	slots []slot
	// The two boundaries of the version space: no test exceeds maxLevels, and for each negative example some test exceeds that
	// example's level in failedTests.
	maxLevels   []int32
	failedTests [][]test
	sample      [][]test
}

// A test is a level of a slot.
type test struct {
	slot  int
	level int32
}

// Fit returns the version space of marks, which must be on distinct steps.
func (l *Language) Fit(marks []Mark) *Space {
	s := &Space{Predictions: make([]Prediction, l.stepCount)}
	var positiveSteps, negativeSteps []int
	for _, m := range marks {
		if m.IsPositive {
			positiveSteps = append(positiveSteps, m.Step)
		} else {
			negativeSteps = append(negativeSteps, m.Step)
		}
	}
	if positiveSteps == nil {
		return s
	}
	s.slots, s.maxLevels = l.findSpecificBoundary(positiveSteps)
	for _, step := range slices.Backward(negativeSteps) {
		failed := s.listFailedTests(step)
		s.failedTests = append(s.failedTests, failed)
		if failed == nil {
			return &Space{Conflict: l.findConflict(positiveSteps, step), Predictions: s.Predictions}
		}
	}
	const batchSize = 1 << 14
	parallel.For((l.stepCount+batchSize-1)/batchSize, func(b int) {
		for step := b * batchSize; step < min(l.stepCount, (b+1)*batchSize); step++ {
			s.Predictions[step] = s.predict(step)
		}
	})
	s.sample = s.sampleConjunctions(l.seed)
	return s
}

// findSpecificBoundary returns the most specific conjunction that holds at all positiveSteps.
func (l *Language) findSpecificBoundary(positiveSteps []int) (slots []slot, maxLevels []int32) {
	for _, slot := range l.listSlots(positiveSteps[0]) {
		level := int32(math.MaxInt32)
		for _, step := range positiveSteps {
			level = min(level, slot.getLevel(step))
		}
		if level > 0 {
			slots, maxLevels = append(slots, slot), append(maxLevels, level)
		}
	}
	return slots, maxLevels
}

// listFailedTests returns the level of step in each slot where it is below maxLevels.
func (s *Space) listFailedTests(step int) (failed []test) {
	for i, slot := range s.slots {
		if level := slot.getLevel(step); level < s.maxLevels[i] {
			failed = append(failed, test{i, level})
		}
	}
	return failed
}

// predict returns Negative if the most specific conjunction that admits step also admits a negative example.
func (s *Space) predict(step int) Prediction {
	for _, failed := range s.failedTests {
		if !slices.ContainsFunc(failed, func(t test) bool { return s.slots[t.slot].getLevel(step) > t.level }) {
			return Negative
		}
	}
	for i, slot := range s.slots {
		if slot.getLevel(step) < s.maxLevels[i] {
			return Undecided
		}
	}
	return Positive
}

func (l *Language) findConflict(positiveSteps []int, negativeStep int) *Conflict {
	isImpliedBy := func(positiveSteps []int) bool {
		var s Space
		s.slots, s.maxLevels = l.findSpecificBoundary(positiveSteps)
		return s.listFailedTests(negativeStep) == nil
	}
	for _, step := range slices.Backward(positiveSteps) {
		if isImpliedBy([]int{step}) {
			return &Conflict{NegativeStep: negativeStep, PositiveStep: step}
		}
	}
	for i := 0; i < len(positiveSteps); i++ {
		if remaining := slices.Delete(slices.Clone(positiveSteps), i, i+1); isImpliedBy(remaining) {
			positiveSteps, i = remaining, i-1
		}
	}
	last := len(positiveSteps) - 1
	return &Conflict{NegativeStep: negativeStep, PositiveStep: positiveSteps[last], OtherPositiveSteps: positiveSteps[:last]}
}

func (s *Space) Count(prediction Prediction) (stepCount int) {
	for _, v := range s.Predictions {
		if v == prediction {
			stepCount++
		}
	}
	return stepCount
}

// HasConverged reports whether all conjunctions in s agree on every logged step.
func (s *Space) HasConverged() bool {
	return s.sample != nil && !slices.Contains(s.Predictions, Undecided)
}

// EstimateProbability returns the fraction of the sampled conjunctions that hold at step. The prior favors short ones.
func (s *Space) EstimateProbability(step int) float64 {
	matchCount := 0
	for _, tests := range s.sample {
		if !slices.ContainsFunc(tests, func(t test) bool { return s.slots[t.slot].getLevel(step) < t.level }) {
			matchCount++
		}
	}
	return float64(matchCount) / float64(max(1, len(s.sample)))
}

// SelectQueryStep returns the undecided step, not in skipped, whose probability is nearest to 0.5.
func (s *Space) SelectQueryStep(skipped []int) (step int, ok bool) {
	const maxCandidates = 8192
	var undecided []int
	for step, v := range s.Predictions {
		if v == Undecided && s.sample != nil && !slices.Contains(skipped, step) {
			undecided = append(undecided, step)
		}
	}
	if undecided == nil {
		return 0, false
	}
	type candidate struct {
		step                  int
		imbalance, tieBreaker float64
	}
	candidates := parallel.Map(numeric.Subsample(undecided, maxCandidates), func(step int) candidate {
		// The likely label is more informative for a positive that fails many tests, or a negative that fails few.
		bias := s.EstimateProbability(step) - 0.5
		return candidate{step, math.Abs(bias), math.Copysign(float64(len(s.listFailedTests(step))), bias)}
	})
	return slices.MinFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.imbalance, b.imbalance), cmp.Compare(b.tieBreaker, a.tieBreaker))
	}).step, true
}

// BuildSpecificBoundary returns the most specific conjunction in s, which holds exactly at the Positive steps.
func (s *Space) BuildSpecificBoundary() concepts.Condition {
	literals := make([]concepts.Literal, len(s.slots))
	for i, slot := range s.slots {
		literals[i], _ = slot.buildLiteral(s.maxLevels[i], s.maxLevels[i])
	}
	return concepts.NewConjunction(literals...)
}
