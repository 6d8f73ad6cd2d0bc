// Package plot draws series and shapes as SVG and in braille.
//
// [Downsample] reduces a series to one bucket per pixel, preserving extremes and gaps. A [Canvas] draws the buckets in a terminal.
package plot

import (
	"math"
	"sort"
)

// A Bucket summarizes the samples of one interval. A line through First, Min, Max and Last looks the same as one through all of them.
type Bucket struct {
	Count                 int     // of finite samples
	First, Min, Max, Last float64 // NaN if Count is 0
	HasGap                bool    // a sample is not finite, so no line may cross the bucket; false if there are no samples
}

// Downsample divides the interval [from, to] into bucketCount equal buckets. times must be sorted.
func Downsample(times, values []float64, from, to float64, bucketCount int) []Bucket {
	return Downsampler{times: times, values: values}.Downsample(from, to, bucketCount)
}

// A Downsampler caches block summaries of one series, so that repeated downsampling does not read every sample.
type Downsampler struct {
	times, values []float64
	blocks        []Bucket // one per blockSize samples
}

const blockSize = 64

// NewDownsampler retains times and values, which must not be modified afterward.
func NewDownsampler(times, values []float64) Downsampler {
	d := Downsampler{times, values, make([]Bucket, len(values)/blockSize)}
	for i := range d.blocks {
		d.blocks[i] = summarizeValues(values[i*blockSize:][:blockSize])
	}
	return d
}

// Downsample returns the same result as the function [Downsample].
func (d Downsampler) Downsample(from, to float64, bucketCount int) []Bucket {
	buckets := make([]Bucket, max(0, bucketCount))
	first := sort.SearchFloat64s(d.times, from)
	for i := range buckets {
		end := first + sort.Search(len(d.times)-first, func(k int) bool {
			return d.times[first+k] > to || FindBucket(d.times[first+k], from, to, bucketCount) > i
		})
		buckets[i], first = d.summarizeRange(first, end), end
	}
	return buckets
}

func (d Downsampler) summarizeRange(first, end int) Bucket {
	firstBlock, endBlock := (first+blockSize-1)/blockSize, end/blockSize
	if firstBlock >= min(endBlock, len(d.blocks)) {
		return summarizeValues(d.values[first:end])
	}
	b := summarizeValues(d.values[first : firstBlock*blockSize])
	for _, block := range d.blocks[firstBlock:endBlock] {
		b.extend(block)
	}
	b.extend(summarizeValues(d.values[endBlock*blockSize : end]))
	return b
}

// extend merges next, which summarizes the samples that follow those of b, into b.
func (b *Bucket) extend(next Bucket) {
	next.HasGap = next.HasGap || b.HasGap
	switch {
	case b.Count == 0:
		*b = next
	case next.Count == 0:
		b.HasGap = next.HasGap
	default:
		*b = Bucket{b.Count + next.Count, b.First, min(b.Min, next.Min), max(b.Max, next.Max), next.Last, next.HasGap}
	}
}

// FindBucket returns the index of the bucket that contains x when [from, to] is divided into bucketCount buckets. It returns -1 for
// NaN or x < from, and bucketCount for x > to.
func FindBucket(x, from, to float64, bucketCount int) int {
	switch {
	case !(x >= from):
		return -1
	case x > to:
		return bucketCount
	case from == to:
		return 0
	}
	// Halving prevents overflow in to - from.
	return min(bucketCount-1, int((x/2-from/2)/(to/2-from/2)*float64(bucketCount)))
}

func summarizeValues(values []float64) Bucket {
	b := Bucket{First: math.NaN(), Min: math.NaN(), Max: math.NaN(), Last: math.NaN()}
	low, high, nonFiniteCount := math.Inf(1), math.Inf(-1), 0
	for _, v := range values {
		switch {
		case v >= low && v <= high:
		case v-v != 0: // NaN or infinite
			nonFiniteCount++
		case low > high:
			b.First, low, high = v, v, v
		case v < low:
			low = v
		default:
			high = v
		}
	}
	b.Count, b.HasGap = len(values)-nonFiniteCount, nonFiniteCount > 0
	if b.Count == 0 {
		return b
	}
	for i := len(values) - 1; b.Last-b.Last != 0; i-- {
		b.Last = values[i]
	}
	b.Min, b.Max = low, high
	return b
}

// FindValueRange returns the minimum and maximum of buckets. ok is false if they have no finite sample.
func FindValueRange(buckets []Bucket) (low, high float64, ok bool) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, b := range buckets {
		if b.Count > 0 {
			low, high = min(low, b.Min), max(high, b.Max)
		}
	}
	return low, high, low <= high
}
