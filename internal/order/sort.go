package order

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// minRadixSortLength is the length below which a comparison sort is faster.
const minRadixSortLength = 96

// Sort is [slices.Sort] for numbers, in linear time.
func Sort(values []float64) {
	if len(values) < minRadixSortLength {
		slices.Sort(values)
	} else {
		SortBy(values, func(v float64) float64 { return v })
	}
}

// SortBy is a stable radix sort by key, with NaN first. len(items) must not exceed 2³².
func SortBy[T any](items []T, key func(T) float64) {
	if len(items) < minRadixSortLength {
		slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
		return
	}
	codes, isSorted := make([]uint64, len(items)), true
	low, high := uint64(math.MaxUint64), uint64(0)
	for i, item := range items {
		code := encodeSortKey(key(item))
		codes[i], isSorted, low, high = code, isSorted && code >= high, min(low, code), max(high, code)
	}
	if isSorted {
		return
	}
	// Pack the leading 32 bits in which the keys differ into the upper half of each code, and the item's index into the lower half.
	droppedBits := max(0, bits.Len64(high-low)-32)
	for i, code := range codes {
		codes[i] = (code-low)>>droppedBits<<32 | uint64(i)
	}
	codes = sortByUpperHalf(codes)
	unsorted := slices.Clone(items)
	for i, code := range codes {
		items[i] = unsorted[uint32(code)]
	}
	for from, to := 0, 0; from < len(codes) && droppedBits > 0; from = to {
		for to++; to < len(codes) && codes[to]>>32 == codes[from]>>32; {
			to++
		}
		if to-from > 1 {
			SortBy(items[from:to], key)
		}
	}
}

// encodeSortKey maps v to an integer with the same order, with NaN first.
func encodeSortKey(v float64) uint64 {
	if v != v {
		return 0
	}
	raw := math.Float64bits(v + 0) // −0 becomes 0
	return raw ^ (uint64(int64(raw)>>63) | 1<<63)
}

func sortByUpperHalf(codes []uint64) []uint64 {
	var counts [4][256]uint32
	for _, code := range codes {
		counts[0][uint8(code>>32)]++
		counts[1][uint8(code>>40)]++
		counts[2][uint8(code>>48)]++
		counts[3][code>>56]++
	}
	scratch := make([]uint64, len(codes))
	for digit := range counts {
		offsets, shift, start := &counts[digit], (32+8*digit)&63, uint32(0)
		if int(offsets[uint8(codes[0]>>shift)]) == len(codes) {
			continue
		}
		for i, count := range offsets {
			offsets[i], start = start, start+count
		}
		for _, code := range codes {
			offset := &offsets[uint8(code>>shift)]
			scratch[*offset] = code
			*offset++
		}
		codes, scratch = scratch, codes
	}
	return codes
}
