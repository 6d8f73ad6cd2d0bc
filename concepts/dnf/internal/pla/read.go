package pla

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/debrief-workbench/debrief/concepts/dnf/internal/cube"
)

// Limits on a file, which bound the memory that Read uses.
const (
	MaxInputs    = 4096
	MaxOutputs   = 4096
	MaxRows      = 1 << 22
	MaxSymbols   = 1 << 29
	maxLineBytes = 1 << 20
)

// A SyntaxError describes invalid PLA text, with a hint on how to correct it.
type SyntaxError struct {
	Line          int // 0 if the error applies to the entire file
	Problem, Hint string
}

func (e *SyntaxError) Error() string { return e.Problem + ": " + e.Hint }

type reader struct {
	File
	line             int
	hasDontCareRows  bool
	declaredRowCount int
	hasEnded         bool
	seenKeywords     map[string]bool

	// The current row, which may continue over several lines.
	row         cube.Cube
	rowLine     int
	symbolCount int
}

// Read parses a PLA. It returns a *SyntaxError for invalid text.
func Read(source io.Reader) (*File, error) {
	r := reader{hasDontCareRows: true, seenKeywords: map[string]bool{}}
	lines := bufio.NewScanner(source)
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	for !r.hasEnded && lines.Scan() {
		r.line++
		if err := r.readLine(lines.Bytes()); err != nil {
			// A read error truncates the last line, so it takes precedence over the syntax error.
			return nil, cmp.Or(lines.Err(), err)
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, &SyntaxError{r.line + 1, "the line is longer than 1 MiB", "check that this is a PLA file, with one row on each line"}
	} else if err != nil {
		return nil, err
	}
	if err := r.checkComplete(); err != nil {
		return nil, err
	}
	return &r.File, nil
}

func (r *reader) newSyntaxError(hint, format string, args ...any) error {
	return &SyntaxError{Line: r.line, Problem: fmt.Sprintf(format, args...), Hint: hint}
}

func (r *reader) readLine(text []byte) error {
	if r.line == 1 {
		text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	}
	text = bytes.TrimSpace(text)
	switch {
	case len(text) == 0 || text[0] == '#':
		return nil
	case text[0] != '.':
		return r.readSymbols(text)
	case r.symbolCount > 0:
		return r.newWidthError(r.symbolCount)
	}
	fields := strings.Fields(string(text))
	if i := slices.IndexFunc(fields, func(field string) bool { return field[0] == '#' }); i >= 0 {
		fields = fields[:i]
	}
	return r.readKeyword(fields[0], fields[1:])
}

func (r *reader) readKeyword(keyword string, args []string) (err error) {
	if r.seenKeywords[keyword] {
		return r.newSyntaxError("keep one of them", "%s is given twice", keyword)
	}
	r.seenKeywords[keyword] = true
	switch keyword {
	case ".i":
		r.InputCount, err = r.readCount(keyword, args, 1, MaxInputs)
		r.row = cube.New(r.InputCount)
	case ".o":
		r.OutputCount, err = r.readCount(keyword, args, 1, MaxOutputs)
	case ".p":
		r.declaredRowCount, err = r.readCount(keyword, args, 0, MaxRows)
	case ".ilb":
		r.InputNames, err = args, r.checkNames(keyword, args, ".i", r.InputCount)
	case ".ob":
		r.OutputNames, err = args, r.checkNames(keyword, args, ".o", r.OutputCount)
	case ".type":
		err = r.readType(strings.Join(args, " "))
	case ".e", ".end":
		r.hasEnded = true
	case ".mv", ".label", ".symbolic", ".symbolic-output", ".kiss", ".pair":
		err = r.newSyntaxError("encode the function with two-valued inputs, using .i and .o", "%s, for multiple-valued functions, is not supported", keyword)
	case ".phase":
		err = r.newSyntaxError("remove the line to cover the ON set of every output", ".phase is not supported")
	default:
		err = r.newSyntaxError("use .i, .o, .ilb, .ob, .type, .p or .e, or make the line a # comment", "unknown keyword %.40q", keyword)
	}
	return err
}

func (r *reader) readCount(keyword string, args []string, minCount, maxCount int) (int, error) {
	text := strings.Join(args, " ")
	count, err := strconv.Atoi(text)
	if count > maxCount {
		return 0, r.newSyntaxError("split the function into smaller ones", "%s %.40s is over the limit of %d", keyword, text, maxCount)
	}
	if err != nil || count < minCount {
		return 0, r.newSyntaxError(fmt.Sprintf("give an integer of at least %d, as in %s 4", minCount, keyword), "%s is followed by %.40q", keyword, text)
	}
	return count, nil
}

func (r *reader) checkNames(keyword string, names []string, countKeyword string, count int) error {
	if count == 0 {
		return r.newSyntaxError("move it below "+countKeyword, "%s comes before %s", keyword, countKeyword)
	}
	if len(names) != count {
		return r.newSyntaxError("give one name for each, on one line", "%s has %d names but %s is %d", keyword, len(names), countKeyword, count)
	}
	return nil
}

func (r *reader) readType(name string) error {
	if r.Rows.Len() > 0 {
		return r.newSyntaxError("move it above the first row", ".type comes after rows")
	}
	switch name {
	case "f", "fd", "fr", "fdr":
		r.HasOffRows, r.hasDontCareRows = strings.Contains(name, "r"), strings.Contains(name, "d")
		return nil
	}
	return r.newSyntaxError("use f, fd, fr or fdr", ".type %.40q is not supported", name)
}

func (r *reader) checkComplete() error {
	switch {
	case r.symbolCount > 0:
		return r.newWidthError(r.symbolCount)
	case r.InputCount == 0 || r.OutputCount == 0:
		return &SyntaxError{Problem: "the numbers of inputs and outputs are not given", Hint: headerHint}
	case !r.hasEnded && r.Rows.Len() < r.declaredRowCount:
		// Espresso ignores .p, and its value is often incorrect, so it is checked only when .e is missing too.
		return r.newSyntaxError("check whether the file is truncated; if it is complete, end it with .e",
			"the file ends after %d of the %d rows that .p declares", r.Rows.Len(), r.declaredRowCount)
	}
	return nil
}

const headerHint = "start the file with lines such as .i 4 and .o 1"
