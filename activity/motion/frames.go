package motion

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// Frames hold a body's signals at a series of timestamps.
type Frames struct {
	Times  []int64
	Width  int       // signals per frame
	Values []float64 // row-major
}

func (f Frames) Len() int { return len(f.Times) }

func (f Frames) Row(i int) []float64 { return f.Values[i*f.Width : (i+1)*f.Width] }

// Slice returns the frames [from, to), which share memory with f.
func (f Frames) Slice(from, to int) Frames {
	return Frames{f.Times[from:to], f.Width, f.Values[from*f.Width : to*f.Width]}
}

// DurationSeconds returns the time from the first frame to the last.
func (f Frames) DurationSeconds() float64 {
	if f.Len() == 0 {
		return 0
	}
	return runlog.ToSeconds(f.Times[f.Len()-1] - f.Times[0])
}

func IsMostlyMissing(frame []float64) bool {
	return 2*floats.Count(math.IsNaN, frame) > len(frame)
}

type Reader struct {
	times             []int64
	hasSampleInterval bool
	columns           [][]float64 // nil for a signal that the log lacks
}

type MissingSignalsError struct{ Signals []string }

func (e *MissingSignalsError) Error() string {
	return fmt.Sprintf("the logs have no numbers for %s; `debrief info --signals` lists what they have", words.FormatTruncatedList(e.Signals, 4))
}

// NewReader looks up the signals in any letter case. After a [MissingSignalsError] the reader is valid, and reads those as NaN.
func (b Body) NewReader(steps *runlog.Steps) (*Reader, error) {
	r := &Reader{times: steps.Source.Times, columns: make([][]float64, len(b.Signals))}
	var missing []string
	for i, name := range b.Signals {
		if s, ok := steps.LookupSignalIgnoreCase(name); ok && !s.Kind.HasLabels() {
			r.columns[i] = steps.GetColumn(s.Name).ReadAll()
		} else {
			missing = append(missing, name)
		}
	}
	if missing != nil {
		return r, &MissingSignalsError{missing}
	}
	return r, nil
}

// SetSampleInterval replaces the log's timestamps with multiples of intervalNanos.
func (r *Reader) SetSampleInterval(intervalNanos int64) {
	r.times, r.hasSampleInterval = make([]int64, len(r.times)), true
	for i := range r.times {
		r.times[i] = int64(i) * intervalNanos
	}
}

func (r *Reader) HasSampleInterval() bool { return r.hasSampleInterval }

// ReadRaw returns the steps [from, to), with NaN for missing and infinite values.
func (r *Reader) ReadRaw(from, to int) Frames {
	const maxMagnitude = 1e100 // larger values count as infinite, since their products would overflow
	const blockSize = 64       // frames per pass, so that the writes stay in the cache
	f := Frames{r.times[from:to], len(r.columns), make([]float64, (to-from)*len(r.columns))}
	for first := from; first < to; first += blockSize {
		for signal, column := range r.columns {
			for step := first; step < min(first+blockSize, to); step++ {
				v := math.NaN()
				if column != nil && math.Abs(column[step]) < maxMagnitude {
					v = column[step]
				}
				f.Values[(step-from)*f.Width+signal] = v
			}
		}
	}
	return f
}

// ReadFrames is ReadRaw with gaps interpolated linearly, and held constant at the ends. A signal with no value stays NaN.
func (r *Reader) ReadFrames(from, to int) Frames {
	f := r.ReadRaw(from, to)
	if !slices.ContainsFunc(f.Values, math.IsNaN) {
		return f
	}
	for signal := range f.Width {
		last := -1
		for i := 0; i <= f.Len(); i++ {
			if i < f.Len() && math.IsNaN(f.Row(i)[signal]) {
				continue
			}
			for gap := last + 1; gap < i; gap++ {
				switch {
				case last >= 0 && i < f.Len():
					before := f.Row(last)[signal]
					f.Row(gap)[signal] = before + (f.Row(i)[signal]-before)*f.computeFraction(last, i, float64(f.Times[gap]-f.Times[last]))
				case last >= 0:
					f.Row(gap)[signal] = f.Row(last)[signal]
				case i < f.Len():
					f.Row(gap)[signal] = f.Row(i)[signal]
				}
			}
			last = i
		}
	}
	return f
}

func (f Frames) computeFraction(from, to int, elapsedNanos float64) float64 {
	if span := f.Times[to] - f.Times[from]; span > 0 {
		return elapsedNanos / float64(span)
	}
	return 0
}

// Resample returns n evenly spaced frames from the first timestamp to the last. When downsampling, each output frame is the mean of
// the input frames in its interval. Frames with identical first and last timestamps count as evenly spaced.
func (f Frames) Resample(n int) Frames {
	out := Frames{make([]int64, n), f.Width, make([]float64, n*f.Width)}
	last := f.Len() - 1
	if f.Times[last] == f.Times[0] {
		start := f.Times[0]
		f.Times = make([]int64, f.Len())
		for i := range f.Times {
			f.Times[i] = start + int64(i)
		}
	}
	step := float64(f.Times[last]-f.Times[0]) / float64(max(1, n-1))
	getElapsed := func(i int) float64 { return float64(f.Times[i] - f.Times[0]) }
	for i, previous, first := 0, 0, 0; i < n; i++ {
		now, row := step*float64(i), out.Row(i)
		out.Times[i] = f.Times[0] + int64(math.Round(now))
		for previous+1 < last && getElapsed(previous+1) <= now {
			previous++
		}
		for first < last && getElapsed(first) < now-step/2 {
			first++
		}
		end := first
		for end <= last && getElapsed(end) <= now+step/2 {
			end++
		}
		if end-first > 2 && i > 0 && i < n-1 {
			for frame := first; frame < end; frame++ {
				for signal, v := range f.Row(frame) {
					row[signal] += v / float64(end-first)
				}
			}
			continue
		}
		next := min(previous+1, last)
		fraction, after := min(1, f.computeFraction(previous, next, now-getElapsed(previous))), f.Row(next)
		for signal, before := range f.Row(previous) {
			row[signal] = before + (after[signal]-before)*fraction
		}
	}
	return out
}

// A Segment is the labeled frame range [From, To).
type Segment struct {
	Label    string
	From, To int
}
