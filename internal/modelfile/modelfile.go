// Package modelfile reads and writes saved models: JSON objects with a kind and a format version, followed by the content.
package modelfile

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/debrief-workbench/debrief/internal/english"
	"github.com/debrief-workbench/debrief/internal/jsonio"
	"github.com/debrief-workbench/debrief/internal/output"
)

const (
	maxFileBytes = 1 << 30
	maxPipeBytes = 64 << 20
)

// A Format is one kind of model, whose content is a T.
type Format[T any] struct {
	Kind        string
	Version     int
	SaveCommand string // the command that writes this kind, named in error messages
}

type envelope[T any] struct {
	Kind    string `json:"debrief"`
	Version int    `json:"version"`
	Content T      `json:"content"`
}

// Write saves content atomically. It replaces an existing file only if [Format.CheckTarget] accepts path.
func (f Format[T]) Write(ctx context.Context, path string, content *T) error {
	if err := f.CheckTarget(path); err != nil {
		return err
	}
	return output.Write(ctx, path, func(w io.Writer) error { return jsonio.Write(w, envelope[*T]{f.Kind, f.Version, content}, "") })
}

// CheckTarget returns an error if path is a non-empty file other than a model of this kind and a supported version.
func (f Format[T]) CheckTarget(path string) error {
	if !output.IsNonEmptyFile(path) {
		return nil // Write reports any other problem with path
	}
	if _, err := f.readContent(path); err != nil {
		return fmt.Errorf("%s exists and is not %s that this debrief can replace; give -o another name, or delete it first", path, english.AddArticle(f.Kind))
	}
	return nil
}

func (f Format[T]) Read(path string) (*T, error) {
	raw, err := f.readContent(path)
	if err != nil {
		return nil, err
	}
	content := new(T)
	if err := jsonio.Unmarshal(raw, content); err != nil {
		return nil, f.WrapContentError(path, err)
	}
	return content, nil
}

// MatchesFile reports whether the file at path declares this kind. It does not validate the version or the content.
func (f Format[T]) MatchesFile(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	decoder := jsontext.NewDecoder(io.LimitReader(file, maxFileBytes), jsontext.AllowInvalidUTF8(true))
	decoder.ReadToken() // the opening brace; a syntax error recurs on the next read
	for {
		key, err := decoder.ReadToken()
		if err != nil {
			return false
		} else if key.String() == "debrief" {
			value, _ := decoder.ReadValue()
			return string(value) == strconv.Quote(f.Kind)
		}
		decoder.SkipValue()
	}
}

func (f Format[T]) readContent(path string) (jsontext.Value, error) {
	maxBytes := maxFileBytes
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileBytes {
		maxBytes = 0
	} else if err == nil && !info.Mode().IsRegular() {
		maxBytes = maxPipeBytes
	}
	data, err := output.ReadLimited(path, maxBytes)
	if errors.Is(err, output.ErrTooLarge) {
		return nil, fmt.Errorf("%s is larger than the limit for a model, which is 1 GiB, or 64 MiB through a pipe; if it is a log, give it without -m", path)
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the model %s: %w; `%s` writes one", path, errors.Unwrap(err), f.SaveCommand)
	}
	var file envelope[jsontext.Value]
	switch err := jsonio.Unmarshal(data, &file); {
	case err != nil || file.Kind == "":
		return nil, fmt.Errorf("%s is not a debrief model, or is cut off; `%s` writes one", path, f.SaveCommand)
	case file.Kind != f.Kind:
		return nil, fmt.Errorf("%s is a model of kind %q, and %s is needed; `%s` writes one", path, file.Kind, english.AddArticle(f.Kind), f.SaveCommand)
	case file.Version > f.Version:
		return nil, fmt.Errorf("%s has format version %d, and this debrief reads up to %d; upgrade debrief", path, file.Version, f.Version)
	}
	return file.Content, nil
}

// WrapContentError returns the error for the model at path whose content failed decoding or validation with err.
func (f Format[T]) WrapContentError(path string, err error) error {
	return fmt.Errorf("%s is damaged: %w; write it again with `%s`", path, err, f.SaveCommand)
}

// Packed is an array encoded as little-endian bytes in base64: half the size of JSON numbers, and many times faster to decode.
type Packed[T float32 | int32] []T

func (p Packed[T]) MarshalText() ([]byte, error) {
	raw, err := binary.Append(nil, binary.LittleEndian, []T(p))
	return base64.StdEncoding.AppendEncode(nil, raw), err
}

func (p *Packed[T]) UnmarshalText(text []byte) error {
	raw, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	*p = make([]T, len(raw)/4)
	_, err = binary.Decode(raw, binary.LittleEndian, []T(*p))
	return err
}
