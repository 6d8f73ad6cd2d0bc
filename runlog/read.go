package runlog

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// Depth selects how much of a recording is decoded.
type Depth uint8

const (
	DepthValues  Depth = iota // every value
	DepthExtents              // each numeric field's Extent, and no values
	DepthCounts               // streams and their times, and no columns
)

// ReadOptions configure the reader of any format.
type ReadOptions struct {
	Depth Depth
	// ShouldDecode reports whether a stream's fields are needed; nil means all. Other streams are read at DepthCounts.
	ShouldDecode func(stream string) bool
	// IsVerbatim reports whether a table's column contains identifiers, which stay labels even if they look like numbers ("007"); nil
	// means none.
	IsVerbatim func(column string) bool
	// Zone applies to dates written without a time zone; nil means UTC.
	Zone *time.Location
	// DefinitionDirectories contain .msg files, for types that a recording does not define.
	DefinitionDirectories []string
}

// A File is the read-only content of a recording.
type File struct {
	Path      string // for error messages
	Data      io.ReaderAt
	SizeBytes int64
}

// A Table is the content of a tabular file before roles are assigned. Its columns have a Field, and no Name yet.
type Table struct {
	RowCount int
	Columns  []*Column
	Warnings []string
}

// A Recording is the content of one file of timestamped messages. Its streams have no RunBounds yet, and their rows are in file order,
// which may differ from time order.
type Recording struct {
	Clock      ClockKind
	Streams    []*Stream
	Events     []Event
	Params     []Param
	Attributes []Attribute
	Warnings   []string
}

// A ReadError describes a defect in a file, its location and how to fix it.
type ReadError struct {
	Path    string
	Line    int   // 1-based, in a text file
	Offset  int64 // in bytes, in a binary file; 0 if unknown
	Problem string
	Hint    string // the user's next step
}

func (e *ReadError) Error() string {
	var b strings.Builder
	b.WriteString(e.Path)
	if e.Line > 0 {
		fmt.Fprintf(&b, ", line %d", e.Line)
	} else if e.Offset > 0 {
		fmt.Fprintf(&b, ", byte %d", e.Offset)
	}
	b.WriteString(": " + e.Problem)
	if e.Hint != "" {
		b.WriteString("; " + e.Hint)
	}
	return b.String()
}
