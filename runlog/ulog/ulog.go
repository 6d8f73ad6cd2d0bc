// Package ulog reads PX4 flight logs.
//
// [Read] returns a stream for each instance of each topic, with nested types and arrays flattened into columns, and the log's text
// lines, commands, parameters and hardware. Flight modes, arming states and commands remain numeric, and are named by their columns'
// constants.
//
// A stream's times are the times at which its messages were recorded. They equal the messages' timestamps, except where a timestamp is
// zero, decreases or comes from another clock; the timestamp column always contains the stored value.
//
// A truncated or corrupt file yields its intact messages and a warning.
//
// The format is described in "ULog File Format" in the PX4 user guide.
package ulog

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"

	"github.com/debrief-workbench/debrief/internal/parallel"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

const (
	magic          = "ULog\x01\x12\x35"
	fileHeaderSize = 16
	maxListedCount = 6
	copyAgainHint  = "copy the log from the vehicle again"
)

var le = binary.LittleEndian

// Sniff reports whether a file that begins with head is a ULog.
func Sniff(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }

// Read reads a ULog file. The streams are in subscription order, and each is sorted by time. Events, parameters and attributes are
// read at every depth.
func Read(ctx context.Context, f runlog.File, opts runlog.ReadOptions) (*runlog.Recording, error) {
	p := &parser{file: f, opts: opts, formats: formatMap{}, topicsByName: map[string]*topic{}}
	p.eventTrack = p.timeline.addTrack("log lines")
	p.paramChangeTrack = p.timeline.addTrack("parameters")
	if err := p.readFile(ctx); err != nil {
		return nil, err
	}
	p.timeline.resolveTimes()
	enums := newVersionEnums(p.formats, p.version)
	p.out.Streams = parallel.Map(p.topics, func(t *topic) *runlog.Stream { return t.buildStream(enums) })
	p.buildEvents(enums)
	p.out.Clock = p.timeline.getClockKind()
	p.reportDefects()
	return &p.out, nil
}

// A parser contains the state of reading one file.
type parser struct {
	file runlog.File
	opts runlog.ReadOptions
	out  runlog.Recording

	formats      formatMap
	topics       []*topic
	topicsByName map[string]*topic
	topicsByID   []*topic
	version      releaseVersion

	timeline         timeline
	eventTrack       *track // one entry for each of out.Events
	paramChangeTrack *track // one entry for each changed parameter
	hasCrashDump     bool

	defects defects
}

// defects summarizes the recoverable errors in a file.
type defects struct {
	truncationOffset    int64
	firstCorruptOffset  int64
	corruptByteCount    int64
	unknownMessageCount int // messages of an unknown kind or topic
	dropoutCount        int
	droppedMillis       int
}

func (p *parser) newReadError(offset int64, problem, hint string) error {
	return &runlog.ReadError{Path: p.file.Path, Offset: offset, Problem: problem, Hint: hint}
}

func (p *parser) addWarning(offset int64, problem, hint string) {
	p.out.Warnings = append(p.out.Warnings, p.newReadError(offset, problem, hint).Error())
}

func (p *parser) reportDefects() {
	d := p.defects
	if d.truncationOffset > 0 {
		p.addWarning(d.truncationOffset,
			fmt.Sprintf("the log is cut off %.1f s after its start, and was read up to there", p.timeline.getDurationSeconds()),
			"if the vehicle did not lose power, "+copyAgainHint)
	}
	if d.corruptByteCount > 0 {
		p.addWarning(d.firstCorruptOffset, "skipped "+words.FormatCount(int(d.corruptByteCount), "damaged byte")+", starting here",
			"check the SD card, or "+copyAgainHint)
	}
	if d.unknownMessageCount > 0 {
		p.addWarning(0, "skipped "+words.FormatCount(d.unknownMessageCount, "message")+" of an unknown kind or topic",
			"if signals are missing, "+copyAgainHint)
	}
	if d.dropoutCount > 0 {
		p.addWarning(0, fmt.Sprintf("the logger lost %d ms of data in %s", d.droppedMillis, words.FormatCount(d.dropoutCount, "dropout")),
			"to avoid gaps, use a faster SD card or log fewer topics")
	}
	if names, messageCount := p.timeline.listCorrectedTracks(); messageCount > 0 {
		p.addWarning(0, fmt.Sprintf("placed %s by position in the file, for being stamped zero, backwards or by another clock (%s)",
			words.FormatCount(messageCount, "message"), words.FormatTruncatedList(names, maxListedCount)), "see each topic's timestamp signal for the stamps as recorded")
	}
	var undefined []string
	for _, t := range p.topics {
		if t.format == nil && len(t.track.times) > 0 {
			undefined = append(undefined, t.name)
		}
	}
	if len(undefined) > 0 {
		p.addWarning(0, "counted but could not decode "+words.FormatTruncatedList(undefined, maxListedCount)+": "+noDefinitionText, copyAgainHint)
	}
}
