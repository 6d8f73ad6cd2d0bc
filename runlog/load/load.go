// Package load reads paths into a [runlog.Log].
//
// It accepts files, directories, globs and "-" for standard input; detects each format from its content, also inside gzip or zstd;
// finds a table's time and run columns by their conventional names; and joins the files that belong to one run. It never modifies a
// log. docs/formats.md has the rules.
package load

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/runlog"
)

// Options override what is otherwise detected. The zero value reads everything.
type Options struct {
	TimeColumn, RunColumn, StartColumn, EndColumn string

	Depth runlog.Depth
	// ShouldDecode reports whether a topic's signals are needed; nil means all. prefix is the start of their names: cmd_vel for
	// /cmd_vel.
	ShouldDecode func(prefix string) bool
	// ShouldIgnore reports whether to omit a signal; nil means none. It is called from one goroutine.
	ShouldIgnore          func(signal string) bool
	DefinitionDirectories []string       // contain .msg files
	Zone                  *time.Location // for dates written without a time zone; nil means UTC
	Stdin                 io.Reader
	// ReportProgress is called concurrently with the number of bytes read so far.
	ReportProgress func(doneBytes, totalBytes int64)
}

// Read loads the logs at the given paths. If only some files are unreadable, it reads the others and adds warnings to the log.
func Read(ctx context.Context, paths []string, opts Options) (*runlog.Log, error) {
	inputs, err := ExpandPaths(paths)
	if err != nil {
		return nil, err
	}
	return ReadInputs(ctx, inputs, opts)
}

// ReadInputs is Read for the result of [ExpandPaths].
func ReadInputs(ctx context.Context, inputs []Input, opts Options) (*runlog.Log, error) {
	r := &reader{Options: opts, ctx: ctx}
	for _, in := range inputs {
		r.totalBytes += in.SizeBytes
	}
	parts, errs := make([]*part, len(inputs)), make([]error, len(inputs))
	parallel.For(len(inputs), func(i int) {
		errs[i] = ctx.Err()
		if errs[i] == nil {
			parts[i], errs[i] = r.readInput(inputs[i])
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	parts = slices.DeleteFunc(parts, func(p *part) bool { return p == nil })
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	if len(parts) == 0 {
		return nil, errors.Join(errs[:min(3, len(errs))]...)
	}
	var warnings []string
	for _, err := range errs {
		warnings = append(warnings, "left out "+err.Error())
	}
	log := concatenateParts(overlayParts(joinSplitRecordings(attachResults(parts))))
	log.Warnings = append(warnings, log.Warnings...)
	log.FileErrors = errs
	nameSignals(log, opts.ShouldIgnore)
	return log, log.Validate()
}

// A part is the log of one file, or of several that have been joined.
type part struct {
	*runlog.Log
	input Input
	// hasRunIDs is set if the run IDs come from the rows, not from the file name.
	hasRunIDs bool
}

type reader struct {
	Options
	ctx        context.Context
	doneBytes  atomic.Int64
	totalBytes int64
}

func (r *reader) advanceProgress(byteCount int) {
	if r.ReportProgress != nil {
		r.ReportProgress(min(r.totalBytes, r.doneBytes.Add(int64(byteCount))), r.totalBytes)
	}
}
