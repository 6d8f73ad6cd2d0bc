// Package rosbag reads ROS 1 bags of format 2.0: uncompressed, bz2 or lz4.
//
// A bag is read sequentially and needs no index, so a .bag.active or truncated file yields its intact records and a warning.
//
// The format is specified at https://wiki.ros.org/Bags/Format/2.0.
package rosbag

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/region"
	"github.com/debrief-workbench/debrief/runlog/internal/topics"
)

const magic = "#ROSBAG V2.0\n"

// Sniff reports whether a file that starts with head is a ROS 1 bag, of any version.
func Sniff(head []byte) bool {
	return bytes.HasPrefix(head, []byte("#ROSBAG V")) || bytes.HasPrefix(head, []byte("#ROSRECORD V"))
}

// Read returns a stream for each topic of f.
func Read(ctx context.Context, f runlog.File, opts runlog.ReadOptions) (*runlog.Recording, error) {
	data := region.NewFromFile(f.Data, f.SizeBytes, nil)
	reject := func(problem, hint string) (*runlog.Recording, error) {
		return nil, &runlog.ReadError{Path: f.Path, Problem: problem, Hint: hint}
	}
	switch head, _ := data.ReadBytes(0, int64(len(magic))); {
	case !Sniff(head):
		return reject("not a ROS 1 bag", "check that this is the recording")
	case string(head) == "#ROSBAG V2.0\r":
		return reject("this bag is damaged throughout, because its line endings were converted as if it were text", "copy it again in binary mode")
	case string(head) != magic:
		return reject(fmt.Sprintf("this bag starts with %q, expected %q (format 2.0)", head, magic), "convert it with `rosbag fix`")
	}
	firstRecord, err := readRecord(data, int64(len(magic)))
	switch encryptor := firstRecord.header.findField("encryptor"); {
	case err != nil || firstRecord.op != opBagHeader:
		return reject("the bag's header is cut off or damaged", topics.CopyAgainHint)
	case len(encryptor) > 0 && !bytes.HasSuffix(encryptor, []byte("NoEncryptor")):
		return reject("this bag is encrypted", "decrypt it with `rosbag decrypt`")
	}
	return topics.Collect(ctx, f.Path, opts, splitIntoBlocks(f, firstRecord.getEnd(), firstRecord.header.findInt("index_pos")))
}

// splitIntoBlocks yields one block for each chunk after the offset start. indexOffset is 0 until the recorder closes the bag.
func splitIntoBlocks(f runlog.File, start, indexOffset int64) iter.Seq[topics.BlockReader] {
	return func(yield func(topics.BlockReader) bool) {
		end := f.SizeBytes
		hasIndex := indexOffset >= start && indexOffset <= f.SizeBytes
		if hasIndex {
			end = indexOffset
			// The index repeats the connections, so a corrupt chunk does not lose those declared in it.
			if !yield(func(b *topics.Batch) { readIndex(b, f, indexOffset) }) {
				return
			}
		}
		data := region.NewFromFile(f.Data, f.SizeBytes, nil)
		offset := start
		var err error
		for offset < end && err == nil {
			var r record
			r, err = readRecord(data, offset)
			if r.op == opChunk {
				c := chunk{r, offset, string(r.header.findField("compression")), r.header.findInt("size")}
				if isUnfinished := !hasIndex && r.dataSize == 0; isUnfinished || err != nil {
					// A chunk's sizes stay zero while it is being written.
					c.dataSize, c.uncompressedSize = f.SizeBytes-r.dataOffset, region.UnknownSize
					err = region.ErrPastEnd
				}
				if !yield(func(b *topics.Batch) { c.read(b, f) }) {
					return
				}
			}
			if err == nil {
				offset = r.getEnd()
			}
		}
		if err != nil || !hasIndex {
			yield(func(b *topics.Batch) {
				b.ReportScanError(offset, f.SizeBytes, hasIndex, cmp.Or(err, region.ErrPastEnd))
			})
		}
	}
}

func readIndex(b *topics.Batch, f runlog.File, indexOffset int64) {
	offset, err := readRecords(b, b.NewRegion(f.Data, f.SizeBytes), indexOffset)
	b.Messages = b.Messages[:0] // The index has no messages, unless indexOffset is corrupt.
	if errors.Is(err, region.ErrPastEnd) {
		b.ReportTruncation(f.SizeBytes)
	} else if err != nil {
		b.ReportCorruption(offset, "the index", err)
	}
}

// A chunk locates a group of records that are compressed together.
type chunk struct {
	record
	start            int64
	compression      string
	uncompressedSize int64 // region.UnknownSize if the chunk is truncated
}

// read adds the chunk's records to b. A truncated chunk yields its intact prefix.
func (c chunk) read(b *topics.Batch, f runlog.File) {
	records, offset := b.NewRegion(f.Data, c.getEnd()), c.dataOffset
	isTruncated := c.uncompressedSize == region.UnknownSize
	if c.compression != "none" {
		decompressed, err := b.Decompressor.Decompress(c.compression, io.NewSectionReader(f.Data, c.dataOffset, c.dataSize), c.uncompressedSize)
		if err != nil && !isTruncated {
			b.ReportCorruption(c.start, "a chunk", err)
			return
		}
		records, offset = region.NewFromBytes(decompressed), 0
	}
	if _, err := readRecords(b, records, offset); err != nil && !isTruncated {
		b.ReportCorruption(c.start, "a chunk", err)
	}
}
