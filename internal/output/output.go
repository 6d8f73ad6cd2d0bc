// Package output writes files atomically, protects input logs from being overwritten, and reads files with a size limit.
package output

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Write atomically replaces the file at path with the output of write. If write fails or ctx is canceled, the file is unchanged.
func Write(ctx context.Context, path string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is not a regular file; give -o the name of a file", path)
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("cannot write %s: %w; create its directory first", path, errors.Unwrap(err))
	}
	reader, writer := io.Pipe()
	defer context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })()
	writeResult := make(chan error, 1)
	go func() {
		buffered := bufio.NewWriterSize(writer, 64<<10)
		err := write(buffered)
		if err == nil {
			err = errors.Join(buffered.Flush(), ctx.Err())
		}
		writer.CloseWithError(err)
		writeResult <- err
	}()
	storeErr := atomic.WriteFile(path, reader)
	reader.Close()
	if err := <-writeResult; ctx.Err() != nil && storeErr != nil {
		return ctx.Err()
	} else if err != nil && !errors.Is(err, io.ErrClosedPipe) {
		return err
	} else if storeErr != nil {
		return fmt.Errorf("cannot write %s: %w; check the space and permissions there", path, storeErr)
	}
	return nil
}

// WriteBytes is [Write] for content that is already in memory.
func WriteBytes(ctx context.Context, path string, content []byte) error {
	return Write(ctx, path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// CheckNotInput returns an error if path is the same file as logPath, which is "-" for standard input.
func CheckNotInput(path, logPath string) error {
	target, _ := os.Stat(path)
	input, _ := os.Stat(logPath)
	if logPath == "-" {
		input, _ = os.Stdin.Stat()
	}
	if os.SameFile(input, target) {
		return fmt.Errorf("%s is one of the logs, which are never changed; give -o another name", path)
	}
	return nil
}

// IsNonEmptyFile reports whether path is a regular file of at least one byte.
func IsNonEmptyFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

// ErrTooLarge is returned by [ReadLimited] for input longer than maxBytes.
var ErrTooLarge = errors.New("the file exceeds the size limit")

// ReadLimited reads a file, pipe or device. If it is longer than maxBytes, it returns the first maxBytes bytes and ErrTooLarge.
func ReadLimited(path string, maxBytes int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var content bytes.Buffer
	if info, err := file.Stat(); err == nil {
		content.Grow(min(maxBytes, int(info.Size())) + bytes.MinRead)
	}
	_, err = content.ReadFrom(io.LimitReader(file, int64(maxBytes)+1))
	if content.Len() > maxBytes {
		err = ErrTooLarge
	}
	return content.Bytes()[:min(maxBytes, content.Len())], err
}

// ReadText is [ReadLimited] for a text file. It removes a byte-order mark and converts UTF-16 to UTF-8.
func ReadText(path string, maxBytes int) ([]byte, error) {
	data, err := ReadLimited(path, maxBytes)
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}
