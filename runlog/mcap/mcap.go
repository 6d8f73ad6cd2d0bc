// Package mcap reads MCAP recordings, as written by rosbag2, Foxglove and others.
//
// Messages may be ROS 2 (CDR), ROS 1, JSON or protobuf, and chunks zstd, lz4 or uncompressed. The file is read sequentially and needs
// no index, so a truncated file yields its intact records and a warning.
//
// The format is specified at https://mcap.dev/spec.
package mcap

import (
	"bytes"
	"context"
	"fmt"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/region"
	"github.com/debrief-workbench/debrief/runlog/internal/topics"
)

// The magic ends in CR LF so that line-ending conversion is detectable.
const (
	magicPrefix = "\x89MCAP"
	magic       = magicPrefix + "0\r\n"
)

// Sniff reports whether a file that starts with head is an MCAP file, possibly a corrupt one.
func Sniff(head []byte) bool { return bytes.HasPrefix(head, []byte(magicPrefix)) }

// Read returns a stream for each topic of f.
func Read(ctx context.Context, f runlog.File, opts runlog.ReadOptions) (*runlog.Recording, error) {
	head, err := region.NewFromFile(f.Data, f.SizeBytes, nil).ReadBytes(0, int64(len(magic)))
	readErr := &runlog.ReadError{Path: f.Path, Hint: topics.CopyAgainHint}
	switch actualMagic := string(head); {
	case actualMagic == magic:
		return topics.Collect(ctx, f.Path, opts, splitIntoBlocks(f))
	case err != nil:
		readErr.Problem = "cannot read the start of an MCAP file: " + err.Error()
	case !Sniff(head):
		readErr.Problem, readErr.Hint = "not an MCAP file", "check that this is the recording"
	case actualMagic[len(magicPrefix)] != '0':
		readErr.Problem, readErr.Hint = fmt.Sprintf("unknown version %q of MCAP, expected '0'", head[len(magicPrefix)]), "convert it to version 0"
	default:
		readErr.Problem = "this MCAP file is damaged throughout, because its line endings were converted as if it were text"
		readErr.Hint = "copy it again in binary mode (in Git, put `*.mcap binary` in .gitattributes)"
	}
	return nil, readErr
}
