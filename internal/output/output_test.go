package output

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/debrief-workbench/debrief/runlog"
)

func TestWriteFailurePreservesFile(t *testing.T) {
	errWrite := errors.New("write failed")
	for name, expected := range map[string]error{"failure": errWrite, "interruption": context.Canceled} {
		path := filepath.Join(t.TempDir(), "model.json")
		os.WriteFile(path, []byte("old"), 0o666)
		ctx, cancel := context.WithCancel(t.Context())
		err := Write(ctx, path, func(w io.Writer) error {
			w.Write(make([]byte, 1<<20))
			if expected == errWrite {
				return errWrite
			}
			cancel()
			return nil
		})
		cancel()
		content, _ := os.ReadFile(path)
		files, _ := os.ReadDir(filepath.Dir(path))
		if !errors.Is(err, expected) || string(content) != "old" || len(files) != 1 {
			t.Errorf("%s: expected error %v and only the old file; actual error %v, %d bytes, %d files", name, expected, err, len(content), len(files))
		}
	}
}

func TestWriteCSVEscapesCells(t *testing.T) {
	labels := []string{"=1+1", "-x", "-1.5", "a,\"b\"", "\x1b[31mred", "+"}
	var out strings.Builder
	column := runlog.Column{Field: "@name", Kind: runlog.Category, Labels: labels}.WithValues([]float64{0, 1, 2, 3, 4, 5, runlog.Missing()})
	if err := WriteCSV(t.Context(), &out, &runlog.Table{RowCount: 7, Columns: []*runlog.Column{column}}); err != nil {
		t.Fatal(err)
	}
	if expected := "'@name\n'=1+1\n'-x\n-1.5\n\"a,\"\"b\"\"\"\n\\x1b[31mred\n+\nNA\n"; out.String() != expected {
		t.Errorf("expected %q, actual %q", expected, out.String())
	}
}
