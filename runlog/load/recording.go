package load

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/debrief-workbench/debrief/runlog"
)

const bagMetadataName = "metadata.yaml"

func newRecordingPart(in Input, r *runlog.Recording) *part {
	run := runlog.Run{ID: in.getStem(), Files: []string{in.Path}, Clock: runlog.Clock{Kind: r.Clock}, Events: r.Events, Params: r.Params, Attributes: r.Attributes}
	p := &part{Log: &runlog.Log{Runs: []runlog.Run{run}, Streams: r.Streams, Warnings: r.Warnings}, input: in}
	if in.isInBag() {
		p.Runs[0].ID = in.getDirectoryName()
	}
	p.sortRun()
	return p
}

// sortRun sorts the records and events of a single-run part by time.
func (p *part) sortRun() {
	for _, s := range p.Streams {
		s.RunBounds = []int{0, len(s.Times)}
		sortByTime(s)
	}
	slices.SortStableFunc(p.Runs[0].Events, func(a, b runlog.Event) int { return cmp.Compare(a.Time, b.Time) })
	setRunTimeRanges(p.Log)
}

// isInBag reports whether the file is in a rosbag2 directory. The metadata file is not parsed: it is often stale, and the data files
// have the same information.
func (in Input) isInBag() bool {
	_, extension := splitExtension(in.Path)
	if extension != ".mcap" && extension != ".db3" {
		return false
	}
	_, err := os.Stat(filepath.Join(in.getDirectory(), bagMetadataName))
	return err == nil
}

var splitFilePattern = regexp.MustCompile(`^(.*)_(\d+)$`)

// isContinuationOf reports whether p is the file after previous in a split recording.
func (p *part) isContinuationOf(previous *part) bool {
	const maxGap = time.Second
	if p.isTable() || previous.isTable() || p.input.getDirectory() != previous.input.getDirectory() {
		return false
	}
	previousMatch, match := splitFilePattern.FindStringSubmatch(previous.input.getStem()), splitFilePattern.FindStringSubmatch(p.input.getStem())
	if previousMatch == nil || match == nil {
		return false
	}
	if previousMatch[1] == match[1] && p.input.isInBag() {
		return true
	}
	previousNumber, _ := strconv.Atoi(previousMatch[2])
	gap := time.Duration(p.Runs[0].Start - previous.Runs[0].End)
	return match[2] == strconv.Itoa(previousNumber+1) && gap.Abs() <= maxGap && p.Runs[0].Start > previous.Runs[0].Start
}

func joinSplitRecordings(parts []*part) []*part {
	var result []*part
	for len(parts) > 0 {
		n := 1
		for n < len(parts) && parts[n].isContinuationOf(parts[n-1]) {
			n++
		}
		joined := parts[0]
		if n > 1 {
			joined = &part{Log: joinStreams(parts[:n]), input: parts[0].input}
			joined.Runs = []runlog.Run{mergeRuns(joined.Runs)}
			if !joined.input.isInBag() {
				joined.Runs[0].ID = splitFilePattern.FindStringSubmatch(joined.input.getStem())[1]
			}
			joined.sortRun()
			joined.Warnings = append(joined.Warnings, describeMissingFiles(parts[:n])...)
		}
		result, parts = append(result, joined), parts[n:]
	}
	return result
}

func describeMissingFiles(parts []*part) (warnings []string) {
	getSequenceNumber := func(p *part) int {
		n, _ := strconv.Atoi(splitFilePattern.FindStringSubmatch(p.input.getStem())[2])
		return n
	}
	for i, p := range parts[1:] {
		if getSequenceNumber(p) > getSequenceNumber(parts[i])+1 {
			warnings = append(warnings, fmt.Sprintf("%s: a piece of the recording is missing between this file and %s; the run has a gap there",
				parts[i].input.Path, filepath.Base(p.input.Path)))
		}
	}
	return warnings
}

// mergeRuns merges pieces that have the same clock into one run with the ID of the first.
func mergeRuns(pieces []runlog.Run) runlog.Run {
	run := pieces[0]
	for _, piece := range pieces[1:] {
		run.Files = slices.Concat(run.Files, piece.Files)
		run.Events = append(run.Events, piece.Events...)
		if run.Spans == nil { // span rows refer to one table, so only the first list is used
			run.Spans = piece.Spans
		}
		run.Params = append(run.Params, piece.Params...)
		run.Start, run.End = min(run.Start, piece.Start), max(run.End, piece.End)
		for _, a := range piece.Attributes {
			if !slices.Contains(run.Attributes, a) {
				run.Attributes = append(run.Attributes, a)
			}
		}
	}
	slices.SortStableFunc(run.Events, func(a, b runlog.Event) int { return cmp.Compare(a.Time, b.Time) })
	return run
}
