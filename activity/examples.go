package activity

import (
	"math"
	"slices"
	"sort"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
)

const innerFoldCount = 5

type clip struct {
	motion.Frames
	class int
	group int // see Recording.Group
}

type fold struct{ train, test []int }

// An exampleSet holds cropped clips as tracks. A subclass is one class at one prefix length.
type exampleSet struct {
	tracks                    []trackSet
	seconds                   []float64
	classOf, subclassOf       []int
	classCount, subclassCount int
	prefixFractions           []float64
	folds                     []fold
}

// A crop is an interval of a clip, in fractions of its frames.
type crop struct {
	from, to    float64
	prefixIndex int
}

var (
	fullCrops = []crop{{0, 1, 0}}
	// Labeled boundaries are imprecise, so each clip is also used with either end trimmed.
	trimmedCrops = []crop{{0, 1, 0}, {0.12, 1, 0}, {0, 0.88, 0}}
	prefixCrops  = []crop{{0, 0.25, 0}, {0, 0.5, 1}, {0, 0.75, 2}, {0, 1, 3}}
)

// apply returns the cropped frames, at least two if f has them.
func (c crop) apply(f motion.Frames) motion.Frames {
	to := min(f.Len(), max(2, int(math.Ceil(c.to*float64(f.Len())))))
	return f.Slice(max(0, min(to-2, int(math.Round(c.from*float64(f.Len()))))), to)
}

func (l *layout) buildExamples(clips []clip, classCount int, crops []crop) *exampleSet {
	n := len(clips) * len(crops)
	set := &exampleSet{tracks: make([]trackSet, n), seconds: make([]float64, n), classOf: make([]int, n), subclassOf: make([]int, n), classCount: classCount}
	for _, c := range crops {
		if c.prefixIndex == len(set.prefixFractions) {
			set.prefixFractions, set.subclassCount = append(set.prefixFractions, c.to), set.subclassCount+classCount
		}
	}
	parallel.For(n, func(i int) {
		c, crop := clips[i/len(crops)], crops[i%len(crops)]
		s := l.normalizeClip(crop.apply(c.Frames))
		set.tracks[i] = l.newTrackSet()
		l.computeTracks(set.tracks[i], s)
		set.seconds[i], set.classOf[i], set.subclassOf[i] = s.seconds, c.class, c.class*len(set.prefixFractions)+crop.prefixIndex
	})
	set.folds = makeFolds(clips, len(crops))
	return set
}

func makeFolds(clips []clip, examplesPerClip int) (folds []fold) {
	foldOf := assignFolds(clips, innerFoldCount)
	for k := range innerFoldCount {
		var f fold
		for i := range len(clips) * examplesPerClip {
			if foldOf[i/examplesPerClip] == k {
				f.test = append(f.test, i)
			} else {
				f.train = append(f.train, i)
			}
		}
		if f.test != nil && f.train != nil {
			folds = append(folds, f)
		}
	}
	return folds
}

// assignFolds returns each clip's fold, from 0 to k-1. A fold has consecutive groups instead of random ones, because consecutive runs
// tend to be of one person on one day. Groups are split only if some class would otherwise be in a single fold.
func assignFolds(clips []clip, k int) []int {
	byGroup, isEveryClassSplit := assignFoldsByGroup(clips, k, func(i int) int { return clips[i].group })
	if isEveryClassSplit {
		return byGroup
	}
	byClip, _ := assignFoldsByGroup(clips, k, func(i int) int { return i })
	return byClip
}

func assignFoldsByGroup(clips []clip, k int, getGroup func(clip int) int) (foldOf []int, isEveryClassSplit bool) {
	var strata [][]int // groups, by the class of their first clip
	groupFolds := map[int]int{}
	for i, c := range clips {
		for len(strata) <= c.class {
			strata = append(strata, nil)
		}
		if _, seen := groupFolds[getGroup(i)]; !seen {
			groupFolds[getGroup(i)], strata[c.class] = 0, append(strata[c.class], getGroup(i))
		}
	}
	start := 0
	for _, groups := range strata {
		for i, group := range groups {
			groupFolds[group] = i * k / len(groups)
			if len(groups) < k { // small strata are assigned round-robin, so that no fold is empty
				groupFolds[group] = (start + i) % k
			}
		}
		start += len(groups)
	}
	firstFolds, isSplit := slices.Repeat([]int{-1}, len(strata)), make([]bool, len(strata))
	for i, c := range clips {
		foldOf = append(foldOf, groupFolds[getGroup(i)])
		if firstFolds[c.class] < 0 {
			firstFolds[c.class] = foldOf[i]
		}
		isSplit[c.class] = isSplit[c.class] || foldOf[i] != firstFolds[c.class]
	}
	return foldOf, !slices.Contains(isSplit, false)
}

// subsampleBalanced returns about maxCount clips at most, subsampling the most frequent classes first.
func subsampleBalanced(clips []clip, classCount, maxCount int) []clip {
	byClass := make([][]int, classCount)
	for i, c := range clips {
		byClass[c.class] = append(byClass[c.class], i)
	}
	maxPerClass := max(4, maxCount/classCount)
	maxPerClass += sort.Search(len(clips), func(extra int) bool {
		total := 0
		for _, members := range byClass {
			total += min(maxPerClass+extra+1, len(members))
		}
		return total > maxCount
	})
	var selected []int
	for _, members := range byClass {
		selected = append(selected, numeric.Subsample(members, maxPerClass)...)
	}
	slices.Sort(selected)
	return selectIndexes(clips, selected)
}

func selectIndexes[T any](items []T, indexes []int) []T {
	selected := make([]T, len(indexes))
	for i, index := range indexes {
		selected[i] = items[index]
	}
	return selected
}
