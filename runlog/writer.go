package runlog

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// A Writer records a controller's steps as CSV. Set each signal, then call
// [Writer.Step]; call [Writer.Flush] at the end.
//
// The first step fixes the columns: run (if [Writer.SetRun] was called), t in
// seconds, the signals in the order they were set, and action. A signal that is
// not set in a later step is missing there. After an error nothing more is
// written, and Step and Flush return that error.
//
// A Writer is not safe for concurrent use.
type Writer struct {
	csvWriter    *csv.Writer
	names        []string // of the signals, in column order
	kinds        []Kind
	cells        []string // of the current step
	indexByName  map[string]int
	runID        string
	hasRunColumn bool
	hasHeader    bool
	record       []string
	err          error
}

// NewWriter returns a Writer that writes to w, through a buffer.
func NewWriter(w io.Writer) *Writer {
	return &Writer{csvWriter: csv.NewWriter(w), indexByName: map[string]int{}}
}

// SetRun sets the run ID of the following steps. A log with runs needs a call before its first step.
func (w *Writer) SetRun(id string) *Writer {
	if w.hasHeader && !w.hasRunColumn {
		return w.recordError(errors.New("the log has no run column: call SetRun before the first Step"))
	}
	w.runID, w.hasRunColumn = id, true
	return w
}

// Number sets a numeric signal for this step. It reads back as the same
// float64; NaN is missing.
func (w *Writer) Number(name string, v float64) *Writer {
	if IsMissing(v) {
		return w.setCell(name, Number, "")
	}
	return w.setCell(name, Number, FormatNumber(v))
}

// Bool sets a Boolean signal for this step.
func (w *Writer) Bool(name string, v bool) *Writer {
	return w.setCell(name, Bool, strconv.FormatBool(v))
}

// Label sets a categorical signal, such as a mode. An empty label is missing. CSV has no types, so the labels "3", "true" and "NA"
// read back as a number, a Boolean and a missing value.
func (w *Writer) Label(name, v string) *Writer { return w.setCell(name, Category, v) }

func (w *Writer) setCell(name string, kind Kind, cell string) *Writer {
	i, isDeclared := w.indexByName[name]
	switch {
	case isDeclared && w.kinds[i] != kind:
		return w.recordError(fmt.Errorf("signal %q has kind %s, expected %s as before: use a separate name for each kind", name, kind, w.kinds[i]))
	case isDeclared:
		w.cells[i] = cell
	case w.hasHeader:
		return w.recordError(fmt.Errorf("signal %q is not in the header: set it in the first step too, to runlog.Missing() or an empty label if it has no value yet", name))
	case name == "run" || name == "t" || name == "action":
		return w.recordError(fmt.Errorf("signal name %q is reserved for the log's run, t or action column: give the signal another name", name))
	case name == "" || name != strings.TrimSpace(name):
		return w.recordError(fmt.Errorf("signal name %q is empty or has spaces around it: give the signal another name", name))
	default:
		w.indexByName[name] = len(w.names)
		w.names = append(w.names, name)
		w.kinds = append(w.kinds, kind)
		w.cells = append(w.cells, cell)
	}
	return w
}

// Step writes one row: the signals set since the last step, and the action
// that was chosen at time t.
func (w *Writer) Step(t time.Duration, action string) error {
	if !w.hasHeader {
		w.hasHeader = true
		w.writeRecord("run", "t", w.names, "action")
	}
	// One division gives the float nearest to the exact decimal; Duration.Seconds rounds twice.
	seconds := FormatNumber(float64(t) / float64(time.Second))
	w.writeRecord(w.runID, seconds, w.cells, action)
	clear(w.cells)
	return w.err
}

func (w *Writer) writeRecord(run, t string, cells []string, action string) {
	if w.err != nil {
		return
	}
	record := w.record[:0]
	if w.hasRunColumn {
		record = append(record, run)
	}
	record = append(record, t)
	record = append(record, cells...)
	w.record = append(record, action)
	w.err = w.csvWriter.Write(w.record)
}

// Flush writes the buffered steps to the underlying writer.
func (w *Writer) Flush() error {
	w.csvWriter.Flush()
	return w.recordError(w.csvWriter.Error()).err
}

func (w *Writer) recordError(err error) *Writer {
	if w.err == nil {
		w.err = err
	}
	return w
}
