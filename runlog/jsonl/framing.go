package jsonl

import (
	"bytes"
	"io"

	"github.com/debrief-workbench/debrief/runlog/internal/blocks"
)

// Sniff reports whether a file that starts with head, its first 4 KB, is JSON.
func Sniff(head []byte) bool {
	text, _ := io.ReadAll(blocks.DecodeBOM(bytes.NewReader(head)))
	text = skipComments(text)
	rest := bytes.TrimLeft(text, "["+whitespace)
	isInArray := len(rest) < len(text)
	switch {
	case len(rest) == 0:
		return isInArray
	case rest[0] == '{':
		rest = bytes.TrimLeft(rest[1:], whitespace)
		// Accept Python's single quotes, so that the error message is about JSON.
		return len(rest) == 0 || rest[0] == '"' || rest[0] == '}' || rest[0] == '\''
	case !isInArray:
		return false
	}
	// An array of scalars differs from a CSV header such as [s],[m] or [0],[1] in its content and in the text after it.
	first, after, isClosed := bytes.Cut(rest, []byte("]"))
	after, _, _ = bytes.Cut(after, []byte("\n"))
	isNested := bytes.Count(text[:len(text)-len(rest)], []byte("[")) > 1
	containsValues := len(first) == 0 || first[0] == '"' || len(bytes.Trim(first, "0123456789+-.eE,"+whitespace)) == 0 || isNested
	return containsValues && (!isClosed || isNested || len(bytes.TrimSpace(after)) == 0)
}

const whitespace = " \t\r\n"

// skipComments skips whitespace and lines that start with #, // or a Markdown code fence.
func skipComments(text []byte) []byte {
	for {
		text = bytes.TrimLeft(text, whitespace+"\x1e\ufeff")
		if !bytes.HasPrefix(text, []byte("#")) && !bytes.HasPrefix(text, []byte("//")) && !bytes.HasPrefix(text, []byte("```")) {
			return text
		}
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
}

// A framing is the way that a file delimits its objects.
type framing uint8

const (
	onePerLine framing = iota
	multiline          // each object spans several lines
	arrayElements
)

func detectFraming(source *blocks.Source) (framing, error) {
	for {
		head, _ := source.GetHead()
		text := skipComments(head)
		if bytes.HasPrefix(text, []byte("[")) && Sniff(text[:min(len(text), 4<<10)]) {
			return arrayElements, nil
		}
		first, rest, hasLineFeed := bytes.Cut(text, []byte("\n"))
		if hasLineFeed && len(rest) > 0 {
			// A malformed first line is followed by another object, not by members.
			if first[0] == '{' && measureObjects(first) == 0 && rest[0] != '{' {
				return multiline, nil
			}
			return onePerLine, nil
		}
		if hasGrown, err := source.GrowHead(); !hasGrown {
			return onePerLine, err
		}
	}
}

// measureObjects returns the length of text up to the end of its last complete top-level object.
func measureObjects(text []byte) (completeBytes int) {
	depth := 0
	for offset := 0; offset < len(text); offset++ {
		switch text[offset] {
		case '"':
			for offset++; offset < len(text) && text[offset] != '"' && text[offset] != '\n'; offset++ {
				if text[offset] == '\\' {
					offset++
				}
			}
		case '#', '/', '`':
			for offset < len(text) && text[offset] != '\n' {
				offset++
			}
		case '{':
			depth++
		case '}':
			depth = max(depth-1, 0)
			if depth == 0 {
				completeBytes = offset + 1
			}
		}
	}
	return completeBytes
}
