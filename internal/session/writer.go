package session

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/debrief-workbench/debrief/internal/output"
	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/load"
	"github.com/debrief-workbench/debrief/runlog/parquet"
)

// NewLogWriter returns a function that writes a table to path as CSV or Parquet. It fails if path is one of inputs,
// or if path exists and canReplace is false.
func NewLogWriter(ctx context.Context, path string, canReplace bool, inputs []load.Input) (func(*runlog.Table) error, error) {
	write := func(out io.Writer, t *runlog.Table) error { return output.WriteCSV(ctx, out, t) }
	if extension := strings.ToLower(filepath.Ext(path)); extension == ".parquet" {
		write = parquet.Write
	} else if extension != ".csv" {
		return nil, UsageError(fmt.Sprintf("-o has the extension %q, expected .csv or .parquet", extension))
	}
	for _, input := range inputs {
		if err := output.CheckNotInput(path, input.Path); err != nil {
			return nil, err
		}
	}
	if _, err := os.Lstat(path); err == nil && !canReplace {
		return nil, fmt.Errorf("%s exists; give -o another name, or add --force to replace it", path)
	}
	return func(t *runlog.Table) error {
		return output.Write(ctx, path, func(out io.Writer) error { return write(out, t) })
	}, nil
}
