package report

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/internal/jsonio"
	"github.com/debrief-workbench/debrief/internal/output"
)

// A Format is a file format for reports.
type Format uint8

const (
	HTML Format = iota
	Markdown
	JSON
)

// signatures has, by Format, a string near the start of every report. Only a file that contains it is overwritten.
var signatures = []string{`<meta name="generator" content="debrief">`, "<!-- debrief report -->", `"debrief": "report"`}

// ResolveFormat returns the format for path's extension. It fails if path is a non-empty file other than a report.
func ResolveFormat(path string) (Format, error) {
	format, ok := map[string]Format{".html": HTML, ".htm": HTML, ".md": Markdown, ".markdown": Markdown, ".json": JSON}[strings.ToLower(filepath.Ext(path))]
	if !ok {
		return 0, explain.UsageError(fmt.Sprintf("%s has to end in .html, .md or .json", path))
	}
	if !output.IsNonEmptyFile(path) {
		return format, nil // Save reports any I/O error
	}
	prefix, _ := output.ReadText(path, 256)
	if !bytes.Contains(prefix, []byte(signatures[format])) {
		return 0, fmt.Errorf("%s exists and is not a report; choose another name, or delete it first", path)
	}
	return format, nil
}

// Save writes the report atomically, in the format that [ResolveFormat] returns for path.
func (r *Report) Save(ctx context.Context, path string) error {
	format, err := ResolveFormat(path)
	if err != nil {
		return err
	}
	return output.Write(ctx, path, func(w io.Writer) error { return r.Write(w, format) })
}

// Write writes the report. The output is deterministic.
func (r *Report) Write(w io.Writer, format Format) error {
	switch format {
	case HTML:
		return r.buildPage().writeHTML(w)
	case Markdown:
		return r.buildPage().writeMarkdown(w)
	}
	return jsonio.Write(w, struct {
		Kind    string `json:"debrief"`
		Version int    `json:"version"`
		*Report
	}{"report", 1, r}, " ")
}

// ReadQuestions reads one question per line. It skips empty lines and those that start with #, and strips list markers.
func ReadQuestions(path string) (questions []string, err error) {
	const maxBytes, maxQuestionCount = 1 << 20, 1000
	text, err := output.ReadText(path, maxBytes)
	isTooLarge := errors.Is(err, output.ErrTooLarge)
	if err != nil && !isTooLarge {
		return nil, fmt.Errorf("cannot read the questions in %s: %w; check the path", path, errors.Unwrap(err))
	}
	for line := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		if bullet, rest, _ := strings.Cut(line, " "); slices.Contains([]string{"-", "*", "•"}, bullet) || len(bullet) > 1 && slices.Contains([]string{".", ")"}, strings.TrimLeft(bullet, "0123456789")) {
			line = strings.TrimSpace(rest)
		}
		if line != "" && line[0] != '#' {
			questions = append(questions, line)
		}
	}
	if isTooLarge || len(questions) > maxQuestionCount || bytes.IndexByte(text, 0) >= 0 {
		return nil, fmt.Errorf("%s is not a list of up to 1,000 questions in 1 MiB; give a text file with one on each line", path)
	} else if questions == nil {
		return nil, fmt.Errorf("%s has no questions; write one on each line", path)
	}
	return questions, nil
}
