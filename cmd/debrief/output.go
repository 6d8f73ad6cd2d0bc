package main

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/debrief-workbench/debrief/internal/jsonio"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// An app holds the process's terminal state: the progress bar and the warnings printed so far.
type app struct {
	progress progress
	mu       sync.Mutex
	warnings map[string]bool
}

func newApp() *app {
	return &app{progress: progress{isTerminal: isTerminal(os.Stderr)}, warnings: map[string]bool{}}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (a *app) warn(warning string) {
	const maxWarningCount = 20
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.warnings[warning] {
		return
	}
	a.warnings[warning] = true
	if len(a.warnings) <= maxWarningCount {
		a.printNote("warning: " + warning)
	} else if len(a.warnings) == maxWarningCount+1 {
		a.printNote("warning: there are more; `debrief info --json` lists them all")
	}
}

func (a *app) printNote(text string) {
	a.progress.clear()
	fmt.Fprintln(os.Stderr, words.EscapeControlChars(text))
}

// noteWritten notes that path was written, unless path is empty or err is not nil. It returns err.
func (a *app) noteWritten(path string, err error) error {
	if err == nil && path != "" {
		a.printNote("wrote " + path)
	}
	return err
}

func (a *app) prepareStdout() io.Writer {
	a.progress.clear()
	return os.Stdout
}

// progress displays a progress bar on standard error, if that is a terminal.
type progress struct {
	isTerminal bool
	startOnce  sync.Once

	mu          sync.Mutex
	stage       string // empty while the bar is hidden
	done, total int64
	bar         *progressbar.ProgressBar
}

func (p *progress) update(stage string, done, total int64) {
	if !p.isTerminal {
		return
	}
	p.startOnce.Do(func() { go p.runRedrawLoop() })
	p.mu.Lock()
	defer p.mu.Unlock()
	if stage != p.stage || total != p.total {
		p.removeBar()
	}
	p.stage, p.done, p.total = stage, done, total
}

func (p *progress) runRedrawLoop() {
	time.Sleep(400 * time.Millisecond) // fast commands display no bar
	for range time.Tick(100 * time.Millisecond) {
		p.mu.Lock()
		if p.stage != "" && p.bar == nil {
			total := cmp.Or(p.total, -1) // -1 selects a spinner
			p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(p.stage),
				progressbar.OptionSetWidth(24), progressbar.OptionSpinnerType(9), progressbar.OptionSetSpinnerChangeInterval(0))
		}
		if p.bar != nil && p.total == 0 {
			p.bar.Add(1)
		} else if p.bar != nil {
			p.bar.Set64(min(p.done, p.total-1))
		}
		p.mu.Unlock()
	}
}

// clear erases the bar, so that other output starts on an empty line.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.removeBar()
	p.stage = ""
}

func (p *progress) removeBar() {
	if p.bar != nil {
		p.bar.Clear()
		p.bar = nil
	}
}

// A printable is printed with its Text method or, with --json, as JSON.
type printable interface{ Text() string }

// print writes r to standard output. It takes a handler's return values, and returns err without printing if that is not nil.
func (o *commonOptions) print(r printable, err error) error {
	if err != nil {
		return err
	} else if o.json {
		return o.printJSON(r)
	}
	return o.printText(r.Text(), nil)
}

// printSaved is print for a result that was also saved to the path of -o, if that is set.
func (o *commonOptions) printSaved(r printable, err error) error {
	return o.noteWritten(o.output, o.print(r, err))
}

// printText is print for text that --json does not affect.
func (o *commonOptions) printText(text string, err error) error {
	if err == nil {
		_, err = io.WriteString(o.prepareStdout(), text)
	}
	return err
}

func (o *commonOptions) printJSON(v any) error { return jsonio.Write(o.prepareStdout(), v, "  ") }

// newStreamPrinter returns a function that prints and flushes a batch of records, as CSV or, with --json, as JSON Lines.
func (o *commonOptions) newStreamPrinter[T any](header []string, formatRow func(T) []string) func([]T) error {
	out := bufio.NewWriterSize(os.Stdout, 1<<16)
	csvWriter := csv.NewWriter(out)
	// out retains any write error, and Flush returns it.
	return func(batch []T) error {
		o.progress.clear()
		if header != nil && !o.json {
			csvWriter.Write(header)
			header = nil
		}
		for _, record := range batch {
			if !o.json {
				csvWriter.Write(formatRow(record))
			} else if err := jsonio.Write(out, record, ""); err != nil {
				return err
			}
		}
		csvWriter.Flush()
		return out.Flush()
	}
}

func formatOptionalNumber(v *float64) string {
	if v == nil {
		return ""
	}
	return runlog.FormatNumber(*v)
}
