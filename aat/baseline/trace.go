package baseline

import (
	"slices"
	"sort"
	"sync"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/runlog"
)

// A view is a span with its cached action codes.
type view struct {
	Span
	modelCodes     []uint8  // the model's code for each action of the log; 0 for an unknown action
	rowActionCache sync.Map // *runlog.Stream → []uint8
}

func (m *Model) newView(s Span) *view {
	v := &view{Span: s}
	if action := s.Steps.Action; action != nil && len(action.Labels) > 0 {
		v.modelCodes = mapSlice(action.Labels, func(label string) uint8 { return m.actionCodes[label] })
	}
	return v
}

// A trace is one signal's rows in a view.
type trace struct {
	*view
	stream   *runlog.Stream
	column   *runlog.Column
	times    []int64
	values   []float64
	*scratch // set during a comparison
}

// scratch holds the cached series and the buffers that the detectors of one trace share.
type scratch struct {
	cachedFeature         *feature
	cachedSeries          *featureSeries
	rawValues, surprisals []float64
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

func (v *view) findRows(stream *runlog.Stream) (from, to int) {
	first, end := stream.GetRowRange(v.Run)
	times := stream.Times[first:end]
	return first + sort.Search(len(times), func(i int) bool { return times[i] >= v.From }), first + sort.Search(len(times), func(i int) bool { return times[i] > v.To })
}

func (v *view) readColumn(stream *runlog.Stream, column *runlog.Column) trace {
	from, to := v.findRows(stream)
	t := trace{view: v, stream: stream, column: column, times: stream.Times[from:to], values: column.ReadRange(from, to)}
	if column.MinValid != nil {
		t.values = slices.Clone(t.values)
		for i, x := range t.values {
			if numeric.IsFinite(x) && x < column.MinValid.At(from+i) {
				t.values[i] = runlog.Missing()
			}
		}
	}
	return t
}

func (v *view) readSignal(name string) trace {
	if s, ok := v.Steps.LookupSignalIgnoreCase(name); ok {
		return v.readColumn(s.Stream, s.Column)
	}
	return trace{view: v} // the log lacks the signal
}

// readArrayMin returns the row minimum of an array that is too wide to monitor by element, such as a laser scan.
func (v *view) readArrayMin(array string) trace {
	t := trace{view: v}
	for i, name := range v.Steps.ListArrayElements(array) {
		if element := v.readSignal(name); i == 0 {
			t, t.values = element, slices.Clone(element.values)
		} else if element.stream == t.stream {
			expr.UpdateMin(t.values, element.values)
		}
	}
	return t
}

// readGaps returns, at the span's start and at each record of a stream, the seconds until the next record or the span's end.
func (v *view) readGaps(name string, isTable bool) trace {
	t := trace{view: v, times: []int64{v.From}}
	for _, stream := range v.Steps.Log.Streams {
		if stream.Name == name || isTable && stream.IsTable && len(v.Steps.Log.Streams) == 1 {
			from, to := v.findRows(stream)
			t.stream, t.times = stream, append(t.times, stream.Times[from:to]...)
		}
	}
	t.values = make([]float64, len(t.times))
	for i, end := range append(t.times, v.To)[1:] {
		t.values[i] = runlog.ToSeconds(end - t.times[i])
	}
	return t
}

// cropMiddle returns at most maxRowCount rows from the middle of t.
func (t trace) cropMiddle(maxRowCount int) trace {
	from := max(0, len(t.values)-maxRowCount) / 2
	to := min(from+maxRowCount, len(t.values))
	t.times, t.values = t.times[from:to], t.values[from:to]
	return t
}

func (t trace) countStartupRows() int {
	const startupFraction = 0.12
	if t.From > t.Steps.Log.Runs[t.Run].Start {
		return 0
	}
	return int(startupFraction * float64(len(t.values)))
}

// readActionCodes returns the code of the current action at each row.
func (t trace) readActionCodes() []uint8 {
	if cached, ok := t.rowActionCache.Load(t.stream); ok {
		return cached.([]uint8)
	}
	codes := make([]uint8, len(t.times))
	if t.modelCodes != nil {
		for i, action := range t.readColumn(t.Steps.Source, t.Steps.Action).resampleAt(t) {
			if !runlog.IsMissing(action) {
				codes[i] = t.modelCodes[int(action)]
			}
		}
	}
	t.rowActionCache.Store(t.stream, codes)
	return codes
}

// resampleAt returns the latest value of t at each row of other.
func (t trace) resampleAt(other trace) []float64 {
	if t.stream == other.stream && len(t.values) == len(other.times) {
		return t.values
	}
	values, next := make([]float64, len(other.times)), 0
	for i, now := range other.times {
		for next < len(t.times) && t.times[next] <= now {
			next++
		}
		values[i] = runlog.Missing()
		if next > 0 {
			values[i] = t.values[next-1]
		}
	}
	return values
}

func mapSlice[In, Out any](items []In, convert func(In) Out) []Out {
	results := make([]Out, len(items))
	for i, item := range items {
		results[i] = convert(item)
	}
	return results
}
