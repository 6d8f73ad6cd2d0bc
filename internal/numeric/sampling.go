package numeric

import (
	"math/rand/v2"
	"slices"
)

// AssignFolds returns a random cross-validation fold for each run, with each stratum, such as an outcome, distributed evenly. A run is
// never split, because its steps are correlated.
func AssignFolds(runCount, foldCount int, getStratum func(run int) int, seed uint64) []int {
	runs := rand.New(rand.NewPCG(seed, uint64(runCount))).Perm(runCount)
	slices.SortStableFunc(runs, func(a, b int) int { return getStratum(a) - getStratum(b) })
	folds := make([]int, runCount)
	for i, run := range runs {
		folds[run] = i % foldCount
	}
	return folds
}

// SubsampleIndexes returns at most maxCount evenly spaced indexes in [0, length), including the first and the last.
func SubsampleIndexes(length, maxCount int) []int {
	indexes := make([]int, min(length, maxCount))
	for i := 1; i < len(indexes); i++ {
		indexes[i] = i * (length - 1) / (len(indexes) - 1)
	}
	return indexes
}

// MakeIndexes returns 0, 1, …, n-1.
func MakeIndexes(n int) []int { return SubsampleIndexes(n, n) }

// Subsample returns at most maxCount evenly spaced items. If len(items) <= maxCount, it returns items without copying.
func Subsample[T any](items []T, maxCount int) []T {
	if len(items) <= maxCount {
		return items
	}
	selected := make([]T, maxCount)
	for i, index := range SubsampleIndexes(len(items), maxCount) {
		selected[i] = items[index]
	}
	return selected
}
