package load

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json/jsontext"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/jsonl"
)

const (
	stdinName    = "standard input"
	maxLineBytes = 16 << 20
)

// Follow reads standard input. JSON Lines are passed to handle as they arrive, each time as a log of the new steps in which a run
// keeps its ID and start time. Any other format is read to EOF and passed once, with isComplete set. An invalid line produces a
// warning, so that it does not stop the monitoring of a robot.
func Follow(ctx context.Context, opts Options, handle func(log *runlog.Log, isComplete bool) error) error {
	in := bufio.NewReaderSize(opts.Stdin, maxLineBytes)
	lines, readErr := readAvailableLines(in)
	if !startsWithJSONLine(lines) {
		opts.Stdin = io.MultiReader(bytes.NewReader(lines), in)
		log, err := Read(ctx, []string{StdinPath}, opts)
		if err != nil {
			return err
		}
		return handle(log, true)
	}
	f := &follower{reader: &reader{Options: opts, ctx: ctx}, runs: map[string]*followedRun{}, handle: handle}
	for line := 1; ; lines, readErr = readAvailableLines(in) {
		if errors.Is(readErr, bufio.ErrBufferFull) {
			return &runlog.ReadError{Path: stdinName, Line: line, Problem: "the line is longer than 16 MiB", Hint: "write one object on each line"}
		}
		if err := f.processLines(lines, line); err != nil || readErr == io.EOF {
			return err
		}
		if readErr != nil {
			return readErr
		}
		line += bytes.Count(lines, []byte("\n"))
	}
}

func startsWithJSONLine(text []byte) bool {
	line, _, _ := bytes.Cut(bytes.TrimLeft(text, "\ufeff \t\r\n"), []byte("\n"))
	// Python writes NaN and Infinity, which are not valid JSON.
	line = bytes.ReplaceAll(bytes.ReplaceAll(line, []byte("NaN"), []byte("0")), []byte("Infinity"), []byte("0"))
	return bytes.HasPrefix(line, []byte("{")) && jsontext.Value(line).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// readAvailableLines blocks until a non-blank line arrives, and returns it with up to 1 MiB of the complete lines already buffered.
func readAvailableLines(in *bufio.Reader) (lines []byte, err error) {
	for len(bytes.TrimSpace(lines)) == 0 && err == nil {
		var line []byte
		line, err = in.ReadSlice('\n')
		lines = append(lines, line...)
	}
	buffered, _ := in.Peek(min(in.Buffered(), 1<<20))
	completeBytes := bytes.LastIndexByte(buffered, '\n') + 1
	lines = append(lines, buffered[:completeBytes]...)
	in.Discard(completeBytes) // cannot fail: the bytes are buffered
	return lines, err
}

type follower struct {
	*reader
	handle func(log *runlog.Log, isComplete bool) error
	runs   map[string]*followedRun
	// Without a run column: the last row's time as written, and the number of times that it has restarted.
	lastTime     float64
	restartCount int
	hasLastTime  bool
}

type followedRun struct {
	runlog.Run
	rowCount int64
}

// processLines parses lines, which start at line number firstLine, and calls handle. It bisects them to isolate invalid lines.
func (f *follower) processLines(lines []byte, firstLine int) error {
	if len(bytes.TrimSpace(lines)) == 0 {
		return nil
	}
	table, err := jsonl.Read(f.ctx, bytes.NewReader(lines), stdinName, int64(len(lines)), runlog.ReadOptions{Zone: f.Zone, IsVerbatim: f.canBeRunColumn})
	if readErr, ok := errors.AsType[*runlog.ReadError](err); ok || err == nil && (table.Warnings != nil || slices.ContainsFunc(table.Columns, f.hasMixedLabels)) {
		if splitLines := slices.Collect(bytes.Lines(lines)); len(splitLines) > 1 {
			if err := f.processLines(slices.Concat(splitLines[:len(splitLines)/2]...), firstLine); err != nil {
				return err
			}
			return f.processLines(slices.Concat(splitLines[len(splitLines)/2:]...), firstLine+len(splitLines)/2)
		} else if readErr != nil {
			readErr.Line = firstLine
			return f.handle(&runlog.Log{Warnings: []string{"left out " + readErr.Error()}}, false)
		}
	}
	if err == nil {
		err = f.addRunColumn(table)
	}
	if err != nil {
		return err
	}
	p, err := f.buildTablePart(Input{Path: StdinPath}, stdinName, table)
	if err != nil {
		return err
	}
	log := concatenateParts([]*part{p})
	f.continueRuns(log)
	nameSignals(log, f.ShouldIgnore)
	return f.handle(log, false)
}

// hasMixedLabels reports whether a non-numeric cell has turned a numeric column into a category.
func (f *follower) hasMixedLabels(c *runlog.Column) bool {
	return !f.canBeRunColumn(c.Field) && slices.ContainsFunc(c.Labels, isNumber) && slices.ContainsFunc(c.Labels, func(l string) bool { return !isNumber(l) })
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil
}

// addRunColumn adds a run column if t has none. A new run starts whenever the time drops below half of its previous value.
func (f *follower) addRunColumn(t *runlog.Table) error {
	roles, err := f.findRoles(stdinName, t)
	if err != nil || roles.run != nil || roles.time == nil {
		return err
	}
	ids := &runlog.Column{Field: "run_id", Kind: runlog.Category, Labels: []string{strconv.Itoa(f.restartCount + 1)}}
	for _, rowTime := range roles.time.Storage {
		if f.hasLastTime && rowTime < f.lastTime/2 {
			f.restartCount++
			ids.Labels = append(ids.Labels, strconv.Itoa(f.restartCount+1))
		}
		ids.Storage = append(ids.Storage, float64(len(ids.Labels)-1))
		if !runlog.IsMissing(rowTime) {
			f.hasLastTime, f.lastTime = true, rowTime
		}
	}
	t.Columns = append(t.Columns, ids)
	return nil
}

// continueRuns makes each run continue from its previous batch. A row that is out of order or has no time gets the time of the
// previous row.
func (f *follower) continueRuns(log *runlog.Log) {
	for i := range log.Runs {
		run, state := &log.Runs[i], f.runs[log.Runs[i].ID]
		if state == nil {
			state = &followedRun{Run: *run}
			state.End, f.runs[run.ID] = run.Start, state
		}
		s := log.Streams[0]
		for row, to := s.GetRowRange(i); row < to; row, state.rowCount = row+1, state.rowCount+1 {
			if state.Clock.Kind == runlog.RowNumber {
				s.Times[row] = state.rowCount * 1e9
			} else if run.Clock.Kind == runlog.RowNumber || s.Times[row] < state.End {
				s.Times[row] = state.End
			}
			state.End = s.Times[row]
		}
		*run = state.Run
	}
}
