package htn

import (
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"
)

// A trace is a demonstration, or one iteration of a loop, as step indexes.
type trace = []int32

// traceStats holds the statistics of each step and each pair of steps in some traces. They are the same for any subset of the steps,
// so they are computed once for all levels of the tree.
type traceStats struct {
	names        []string
	traces       []trace
	extents      []extent         // by step
	stepTraces   []*bitset.BitSet // by step, the traces that contain it
	repeatCounts []int            // by step
	// [a][b] counts the traces that start a before b, and the times that b directly follows a.
	precedenceCounts, successorCounts [][]int32
}

// An extent has, for each trace, the first and last position of a set of steps.
type extent []interval

type interval struct{ first, last int32 }

var emptyInterval = interval{math.MaxInt32, -1}

func (i interval) isPresent() bool { return i.last >= 0 }

func (i interval) union(j interval) interval {
	return interval{min(i.first, j.first), max(i.last, j.last)}
}

func (i interval) overlaps(j interval) bool { return i.first < j.last && j.first < i.last }

func countFunc[T any](items []T, isCounted func(T) bool) (count int) {
	for _, item := range items {
		if isCounted(item) {
			count++
		}
	}
	return count
}

func mapSlice[T, U any](items []T, convert func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = convert(item)
	}
	return results
}

func makeSquareMatrix[T any](n int) [][]T {
	rows := make([][]T, n)
	for i := range rows {
		rows[i] = make([]T, n)
	}
	return rows
}

func computeTraceStats(names []string, traces []trace) *traceStats {
	n := len(names)
	e := &traceStats{names: names, traces: traces, repeatCounts: make([]int, n),
		precedenceCounts: makeSquareMatrix[int32](n), successorCounts: makeSquareMatrix[int32](n)}
	for range n {
		e.extents = append(e.extents, e.computeExtent(nil))
		e.stepTraces = append(e.stepTraces, bitset.New(uint(len(traces))))
	}
	// Pair counts are packed as eight bytes per word, and flushed before a byte can overflow.
	wordCount := (n + 7) / 8
	started, packedCounts := make([]uint64, wordCount), make([]uint64, n*wordCount)
	for t, steps := range traces {
		clear(started)
		for position, step := range steps {
			if position > 0 {
				e.successorCounts[steps[position-1]][step]++
			}
			if started[step/8]>>(step%8*8)&1 == 1 {
				e.extents[step][t].last = int32(position)
				e.repeatCounts[step]++
				continue
			}
			e.extents[step][t] = interval{int32(position), int32(position)}
			e.stepTraces[step].Set(uint(t))
			counts := packedCounts[int(step)*wordCount:][:len(started)]
			for i, word := range started {
				counts[i] += word
			}
			started[step/8] |= 1 << (step % 8 * 8)
		}
		if (t+1)%math.MaxUint8 == 0 || t == len(traces)-1 {
			for a := range n {
				for b := range n {
					e.precedenceCounts[a][b] += int32(uint8(packedCounts[b*wordCount+a/8] >> (a % 8 * 8)))
				}
			}
			clear(packedCounts)
		}
	}
	return e
}

func (e *traceStats) countCooccurrences(a, b int) int {
	return int(e.precedenceCounts[a][b] + e.precedenceCounts[b][a])
}

func (e *traceStats) collectTraces(set []int) *bitset.BitSet {
	traces := bitset.New(uint(len(e.traces)))
	for _, step := range set {
		traces.InPlaceUnion(e.stepTraces[step])
	}
	return traces
}

func (e *traceStats) countTraces(set []int) int { return int(e.collectTraces(set).Count()) }

// computeExtent returns the extent of set, which the caller must not modify.
func (e *traceStats) computeExtent(set []int) extent {
	if len(set) == 1 {
		return e.extents[set[0]]
	}
	result := slices.Repeat(extent{emptyInterval}, len(e.traces))
	for _, step := range set {
		for t, i := range e.extents[step] {
			result[t] = result[t].union(i)
		}
	}
	return result
}

func (e *traceStats) countRepeats(set []int) (repeatCount int) {
	for _, step := range set {
		repeatCount += e.repeatCounts[step]
	}
	return repeatCount
}

func exceedsOverlapLimit(a, b extent, limit int) bool {
	for t, i := range a {
		if i.overlaps(b[t]) {
			if limit <= 0 {
				return true
			}
			limit--
		}
	}
	return false
}
