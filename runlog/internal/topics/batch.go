// Package topics collects the messages of a recording into streams, for any container format and message encoding.
//
// The reader of a format divides its file into blocks. [Collect] reads the blocks in parallel, assigns their messages to topics in
// file order, and decodes them in parallel. The partition of the work depends only on the file, so the result is the same on any
// machine.
package topics

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/debrief-workbench/debrief/runlog/internal/region"
)

// A Schema is a message type as declared in a recording.
type Schema struct {
	ID         int64
	Name       string
	Encoding   string // of Definition, by its MCAP name: ros1msg, ros2msg, protobuf
	Definition string
}

// A Channel is one source of a topic's messages.
type Channel struct {
	ID, SchemaID int64
	Topic        string
	Encoding     string // of its messages, by its MCAP name: ros1, cdr, json, protobuf
	IsLatched    bool
}

// A Message is one record of a channel.
type Message struct {
	ChannelID, TimeNanos int64
	Payload              region.Payload
}

// A Defect is a problem in a file, which reading either skips or stops at.
type Defect struct {
	Offset  int64
	Problem string
	Effect  string // the consequence for the result, unless Problem states it
	Hint    string // what the user can do
}

// CopyAgainHint is the hint for most kinds of corruption.
const CopyAgainHint = "copy the file again from where it was recorded"

// A Batch is the content of one block. Among schemas or channels with the same ID, the first is used.
type Batch struct {
	Schemas  []Schema
	Channels []Channel
	Messages []Message
	Defects  []Defect

	// Arena and Decompressor own the messages' bytes until they are decoded.
	Arena        region.Arena
	Decompressor region.Decompressor
}

// A BlockReader reads one block of a file into a batch. Several run concurrently.
type BlockReader func(*Batch)

// TargetBlockBytes is the approximate size of the file range that a block should cover.
const TargetBlockBytes = 1 << 20

func (b *Batch) AddMessage(channelID, timeNanos int64, payload region.Payload) {
	b.Messages = append(b.Messages, Message{channelID, timeNanos, payload})
}

// NewRegion returns the region of file before end, which reads into b.Arena.
func (b *Batch) NewRegion(file io.ReaderAt, end int64) *region.Region {
	return region.NewFromFile(file, end, &b.Arena)
}

// ReportCorruption records that the named part of the file, at offset, could not be read.
func (b *Batch) ReportCorruption(offset int64, part string, cause error) {
	b.Defects = append(b.Defects, Defect{
		Offset:  offset,
		Problem: fmt.Sprintf("%s is damaged (%v)", part, cause),
		Effect:  "messages may be missing",
		Hint:    CopyAgainHint,
	})
}

// ReportTruncation records that no complete record follows offset.
func (b *Batch) ReportTruncation(offset int64) {
	b.Defects = append(b.Defects, Defect{
		Offset:  offset,
		Problem: "the recording is cut off here",
		Effect:  "only what is intact was read",
		Hint:    "unless its recorder died or is still running, " + CopyAgainHint,
	})
}

// ReportScanError records why a sequential scan of a file of fileSize bytes stopped at offset. A finalized file, which has its footer
// or index, is not truncated.
func (b *Batch) ReportScanError(offset, fileSize int64, isFinalized bool, err error) {
	switch {
	case !isFinalized && errors.Is(err, region.ErrZeroFill):
		b.ReportTruncation(offset)
	case !isFinalized && errors.Is(err, region.ErrPastEnd):
		b.ReportTruncation(fileSize)
	default:
		b.ReportCorruption(offset, "the record where reading stopped", err)
	}
}

func (b *Batch) reset() {
	b.Schemas, b.Channels, b.Messages, b.Defects = b.Schemas[:0], b.Channels[:0], b.Messages[:0], b.Defects[:0]
	b.Arena.Reset()
}

// IsLatchedByQoS reports whether every publisher in rosbag2's list of offered QoS profiles is transient local. Older bags store the
// durability policy as a number.
func IsLatchedByQoS(profiles string) bool {
	entries := strings.Split(profiles, "durability:")[1:]
	for _, entry := range entries {
		policy := strings.TrimSpace(entry)
		if !strings.HasPrefix(policy, "1") && !strings.HasPrefix(policy, "transient_local") {
			return false
		}
	}
	return len(entries) > 0
}
