package load

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/csv"
	"github.com/debrief-workbench/debrief/runlog/db3"
	"github.com/debrief-workbench/debrief/runlog/jsonl"
	"github.com/debrief-workbench/debrief/runlog/mcap"
	"github.com/debrief-workbench/debrief/runlog/parquet"
	"github.com/debrief-workbench/debrief/runlog/rosbag"
	"github.com/debrief-workbench/debrief/runlog/ulog"
)

// A format has exactly one of the three read functions.
type format struct {
	sniff         func(head []byte) bool
	readRecording func(context.Context, runlog.File, runlog.ReadOptions) (*runlog.Recording, error)
	readTable     func(context.Context, runlog.File, runlog.ReadOptions) (*runlog.Table, error)
	readText      func(ctx context.Context, r io.Reader, path string, size int64, opts runlog.ReadOptions) (*runlog.Table, error)
}

var formats = []format{
	{sniff: mcap.Sniff, readRecording: mcap.Read},
	{sniff: rosbag.Sniff, readRecording: rosbag.Read},
	{sniff: db3.Sniff, readRecording: db3.Read},
	{sniff: ulog.Sniff, readRecording: ulog.Read},
	{sniff: parquet.Sniff, readTable: parquet.Read},
	{sniff: jsonl.Sniff, readText: jsonl.Read},
	{sniff: func([]byte) bool { return true }, readText: csv.Read},
}

const sniffBytes = 4096

// A source is the decompressed content of an input.
type source struct {
	*bufio.Reader
	path        string
	sizeBytes   int64    // 0 if unknown
	file        *os.File // nil unless it provides random access to the content
	isTruncated bool     // the compressed stream ended early
	closers     []func()
}

func (s *source) close() {
	for _, release := range slices.Backward(s.closers) {
		release()
	}
}

func (s *source) peekHead() []byte {
	head, _ := s.Peek(sniffBytes) // an error recurs when the content is read
	return head
}

func (r *reader) openInput(in Input) (*source, error) {
	s, raw := &source{path: in.Path, sizeBytes: in.SizeBytes}, r.Stdin
	if in.Path == StdinPath {
		s.path = stdinName
		if raw == nil {
			raw = os.Stdin
		}
	} else {
		file, err := os.Open(in.Path)
		if err != nil {
			return s, &runlog.ReadError{Path: in.Path, Problem: errors.Unwrap(err).Error(), Hint: "check the path and its permissions"}
		}
		raw, s.closers = file, []func(){func() { file.Close() }}
		if in.SizeBytes > 0 {
			s.file = file
		}
	}
	s.Reader = bufio.NewReaderSize(readerFunc(func(p []byte) (int, error) {
		if err := r.ctx.Err(); err != nil {
			return 0, err
		}
		n, err := raw.Read(p)
		r.advanceProgress(n)
		return n, err
	}), sniffBytes)
	return s, s.decompress()
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (s *source) decompress() error {
	var content io.Reader
	switch head := s.peekHead(); {
	case bytes.HasPrefix(head, []byte{0x1f, 0x8b}):
		decompressor, err := gzip.NewReader(s.Reader)
		if err != nil {
			return s.newDecompressionError(err)
		}
		content = decompressor
	case bytes.HasPrefix(head, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		decompressor, err := zstd.NewReader(s.Reader)
		if err != nil {
			return s.newDecompressionError(err)
		}
		content = decompressor
		s.closers = append(s.closers, decompressor.Close)
	default:
		return nil
	}
	s.file, s.sizeBytes = nil, 0
	s.Reader = bufio.NewReaderSize(readerFunc(func(p []byte) (int, error) {
		n, err := content.Read(p)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			s.isTruncated, err = true, io.EOF
		}
		return n, err
	}), sniffBytes)
	return nil
}

func (s *source) newDecompressionError(err error) error {
	return &runlog.ReadError{Path: s.path, Problem: "cannot decompress the file: " + err.Error(), Hint: "copy it from its source again"}
}

// makeSeekable returns the content with random access, copying it to a temporary file if necessary.
func (s *source) makeSeekable() (runlog.File, error) {
	if s.file != nil {
		return runlog.File{Path: s.path, Data: s.file, SizeBytes: s.sizeBytes}, nil
	}
	tempFile, err := os.CreateTemp("", "debrief-*")
	var size int64
	if err == nil {
		// Unlink the open file where the OS allows it, so that a killed process does not leak it.
		os.Remove(tempFile.Name())
		s.closers = append(s.closers, func() { tempFile.Close(); os.Remove(tempFile.Name()) })
		size, err = io.Copy(tempFile, s.Reader)
	}
	if _, ok := errors.AsType[*os.PathError](err); ok {
		err = &runlog.ReadError{Path: s.path, Problem: "cannot write a temporary copy: " + err.Error(), Hint: "set TMPDIR to a directory with free space"}
	} else if err != nil {
		err = s.newDecompressionError(err)
	}
	return runlog.File{Path: s.path, Data: tempFile, SizeBytes: size}, err
}

func (r *reader) readInput(in Input) (*part, error) {
	s, err := r.openInput(in)
	defer s.close()
	if err != nil {
		return nil, err
	}
	p, err := r.decodeInput(in, s)
	if err != nil && s.isTruncated && r.ctx.Err() == nil {
		err = s.newDecompressionError(errors.New("the compressed data is truncated, and the part before that is not a readable log"))
	} else if s.isTruncated && err == nil {
		p.Warnings = append(p.Warnings, fmt.Sprintf("%s: its compressed data is cut off; what came before was read", s.path))
	}
	if s.file != nil {
		offset, _ := s.file.Seek(0, io.SeekCurrent)
		r.advanceProgress(int(s.sizeBytes - offset))
	}
	return p, err
}

func (r *reader) decodeInput(in Input, s *source) (*part, error) {
	opts := runlog.ReadOptions{Depth: r.Depth, Zone: r.Zone, IsVerbatim: r.canBeRunColumn, DefinitionDirectories: r.DefinitionDirectories}
	if r.ShouldDecode != nil {
		opts.ShouldDecode = func(stream string) bool { return r.ShouldDecode(FormatSignalPrefix(stream)) }
	}
	head := s.peekHead()
	f := formats[slices.IndexFunc(formats, func(f format) bool { return f.sniff(head) })]
	var table *runlog.Table
	var err error
	if f.readText != nil {
		table, err = f.readText(r.ctx, s.Reader, s.path, s.sizeBytes, opts)
	} else if file, seekErr := s.makeSeekable(); seekErr != nil {
		return nil, seekErr
	} else if f.readTable != nil {
		table, err = f.readTable(r.ctx, file, opts)
	} else {
		opts.DefinitionDirectories = slices.Concat(r.DefinitionDirectories, findMsgDirectories(in))
		recording, err := f.readRecording(r.ctx, file, opts)
		if err != nil {
			return nil, err
		}
		return newRecordingPart(in, recording), nil
	}
	if err != nil {
		return nil, err
	}
	if in.dataset != nil {
		in.dataset.Annotate(table)
		if in.Path == in.dataset.Files[0] {
			table.Warnings = append(table.Warnings, in.dataset.Warnings...)
		}
	}
	return r.buildTablePart(in, s.path, table)
}

func findMsgDirectories(in Input) (directories []string) {
	for _, name := range []string{"msg", "msgs"} {
		if info, err := os.Stat(filepath.Join(in.getDirectory(), name)); err == nil && info.IsDir() && in.Path != StdinPath {
			directories = append(directories, filepath.Join(in.getDirectory(), name))
		}
	}
	return directories
}
