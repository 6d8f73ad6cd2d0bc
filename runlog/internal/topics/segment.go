package topics

import (
	"cmp"
	"slices"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/columns"
	"github.com/debrief-workbench/debrief/runlog/internal/fields"
)

// A segment contains at most maxSegmentBytes. Every row counts as the size of the segment's largest message, clamped to minRowBytes
// and maxRowBytes. That size approximates the number of columns, which all rows share.
const (
	maxSegmentBytes          = 4 << 20
	minRowBytes, maxRowBytes = 64, 16 << 10
)

// A segment is a sequence of consecutive messages of a topic that are decoded into one set of columns. A high-rate topic has several
// in progress on different cores; a low-rate topic uses one segment for many blocks.
type segment struct {
	// These fields are owned by the goroutine in catalog.addBatch.
	rowCount, rowBytes int64
	currentTask        *decodeTask // in the batch being added
	lastTaskDone       chan struct{}

	// These fields are owned by the running decodeTask.
	decodeResult
	depth           runlog.Depth
	out             *fields.Set
	decoders        map[*format]decodeFunc
	maxMessageBytes int64 // among the messages in out
}

// A decodeTask decodes the messages of one batch that belong to one segment.
type decodeTask struct {
	segment               *segment
	firstIndex, lastIndex int
	previousDone, done    chan struct{}
}

// decodeFailures counts the messages that could not be decoded.
type decodeFailures struct {
	count    int
	firstErr error
	isROS    bool
}

func (f *decodeFailures) merge(other decodeFailures) {
	f.count += other.count
	f.firstErr = cmp.Or(f.firstErr, other.firstErr)
	f.isROS = f.isROS || other.isROS
}

type decodeResult struct {
	parts        []columns.Part
	failures     decodeFailures
	omittedNames []string
	byteCount    int64
}

func (r *decodeResult) merge(other decodeResult) {
	r.parts = append(r.parts, other.parts...)
	r.failures.merge(other.failures)
	r.byteCount += other.byteCount
	r.omittedNames = slices.Compact(slices.Sorted(slices.Values(append(r.omittedNames, other.omittedNames...))))
}

// assignSegment returns the segment for a message of size bytes, and counts the message in it.
func (t *topic) assignSegment(size int64, depth runlog.Depth) *segment {
	clampedSize := min(max(size, minRowBytes), maxRowBytes)
	var expectedRows int64
	if n := len(t.segments); n > 0 {
		s := t.segments[n-1]
		if rowBytes := max(s.rowBytes, clampedSize); (s.rowCount+1)*rowBytes <= maxSegmentBytes {
			s.rowCount, s.rowBytes = s.rowCount+1, rowBytes
			return s
		}
		expectedRows = min(s.rowCount, maxSegmentBytes/clampedSize)
	}
	t.mergeFinishedSegments(depth)
	s := &segment{rowCount: 1, rowBytes: clampedSize, depth: depth}
	s.startPart(int(expectedRows))
	t.segments = append(t.segments, s)
	return s
}

// mergeFinishedSegments moves the leading decoded segments into t.result. No existing segment may receive further messages.
func (t *topic) mergeFinishedSegments(depth runlog.Depth) {
	for len(t.segments) > 0 && isClosed(t.segments[0].lastTaskDone) {
		s := t.segments[0]
		t.segments = slices.Delete(t.segments, 0, 1)
		s.endPart()
		t.result.merge(s.decodeResult)
		if depth == runlog.DepthExtents {
			merged, _ := columns.Join(t.result.parts)
			t.result.parts = []columns.Part{{Columns: merged}}
		}
	}
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (t *decodeTask) run(messages []Message, links []messageLink, loader *payloadLoader) {
	if t.previousDone != nil {
		<-t.previousDone
	}
	defer close(t.done)
	s := t.segment
	var currentFormat *format
	var decode decodeFunc
	for i := t.firstIndex; ; i = links[i].next {
		if links[i].format != currentFormat {
			currentFormat = links[i].format
			decode = s.getDecoder(currentFormat)
		}
		size, err := messages[i].Payload.Size(), currentFormat.err
		if err == nil {
			size, err = loader.loadAndDecode(decode, messages[i].Payload)
		}
		if err != nil {
			s.failures.merge(decodeFailures{1, err, currentFormat.isROS})
		}
		s.out.Builder.EndRow()
		s.byteCount += size
		s.maxMessageBytes = max(s.maxMessageBytes, size)
		if s.isSparse() {
			s.endPart()
			s.startPart(0)
			currentFormat = nil
		}
		if i == t.lastIndex {
			return
		}
	}
}

func (s *segment) startPart(expectedRows int) {
	s.out, s.decoders, s.maxMessageBytes = fields.NewSet(s.depth, expectedRows), map[*format]decodeFunc{}, 0
}

func (s *segment) endPart() {
	part := s.out.Finish()
	s.merge(decodeResult{parts: []columns.Part{part}, omittedNames: s.out.ListOmissions()})
}

// isSparse reports whether there are more columns than any one message could fill, as when JSON objects are keyed by ID. Starting a
// new part then avoids filling those columns with missing values.
func (s *segment) isSparse() bool {
	const minSparseWidth = 256
	return int64(s.out.Builder.CountFields()) > max(minSparseWidth, s.maxMessageBytes)
}

func (s *segment) getDecoder(f *format) decodeFunc {
	if s.decoders[f] == nil && f.newDecoder != nil {
		s.out.HasIndependentElements = s.out.HasIndependentElements || f.isListType
		s.decoders[f] = f.newDecoder(s.out)
	}
	return s.decoders[f]
}
