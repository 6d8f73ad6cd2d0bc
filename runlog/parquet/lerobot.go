package parquet

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/internal/jsonio"
	"github.com/debrief-workbench/debrief/runlog"
)

const downloadAgainHint = "download or record the dataset again"

// A LeRobot is a dataset in LeRobot's layout, version 2 or 3.
type LeRobot struct {
	// Files are the sorted paths of the data files. In version 2 each contains one episode; in version 3, several.
	Files []string
	// Warnings describe the metadata that could not be read.
	Warnings []string

	elementNames map[string][]string // by vector name
	tasks        map[string]string   // by formatted task_index, because that column may be read verbatim
}

const infoPath = "meta/info.json"

// IsLeRobot reports whether directory is the root of a LeRobot dataset.
func IsLeRobot(directory string) bool {
	info, err := os.ReadFile(filepath.Join(directory, infoPath))
	return err == nil && bytes.Contains(info, []byte(`"codebase_version"`))
}

// OpenLeRobot reads a dataset's metadata and lists its data files.
func OpenLeRobot(directory string) (*LeRobot, error) {
	d := &LeRobot{tasks: map[string]string{}}
	info, err := os.ReadFile(filepath.Join(directory, infoPath))
	if err == nil {
		d.elementNames, err = parseElementNames(info)
	}
	if err != nil {
		return nil, newUnreadableError(filepath.Join(directory, infoPath), err, downloadAgainHint)
	}
	dataDirectory := filepath.Join(directory, "data")
	// DirFS follows dataDirectory if it is a symbolic link, as it is when episodes are stored on another disk.
	err = fs.WalkDir(os.DirFS(dataDirectory), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(path, ".parquet") && !strings.HasPrefix(entry.Name(), ".") {
			d.Files = append(d.Files, filepath.Join(dataDirectory, filepath.FromSlash(path)))
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, newUnreadableError(dataDirectory, err, "check its permissions")
	}
	if len(d.Files) == 0 {
		return nil, &runlog.ReadError{Path: directory, Problem: "the LeRobot dataset has no Parquet files under data", Hint: downloadAgainHint}
	}
	d.readTasks(filepath.Join(directory, "meta"))
	return d, nil
}

func newUnreadableError(path string, err error, hint string) error {
	problem := "cannot be read: " + err.Error()
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		problem = "cannot be read: " + pathError.Err.Error()
	} else if readError, ok := errors.AsType[*runlog.ReadError](err); ok {
		problem = readError.Problem
	}
	return &runlog.ReadError{Path: path, Problem: problem, Hint: hint}
}

func parseElementNames(infoJSON []byte) (map[string][]string, error) {
	var info struct {
		Features map[string]struct {
			Shape []int
			Names jsontext.Value
		}
	}
	if err := jsonio.Unmarshal(infoJSON, &info); err != nil {
		return nil, err
	}
	elementNames := map[string][]string{}
	for vector, feature := range info.Features {
		names := collectArrayStrings(feature.Names)
		areDistinct := len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names)
		// For an image, and in some converted datasets, the names are those of the axes.
		if slices.Equal(feature.Shape, []int{len(names)}) && areDistinct && !slices.Contains(names, "") {
			elementNames[vector] = names
		}
	}
	return elementNames, nil
}

// collectArrayStrings returns the names from any of the forms that datasets use: ["a", "b"], [["a", "b"]] and {"motors": ["a", "b"]}.
func collectArrayStrings(text jsontext.Value) (names []string) {
	decoder, arrayDepth := jsontext.NewDecoder(bytes.NewReader(text)), 0
	for {
		token, err := decoder.ReadToken()
		switch {
		case err != nil:
			return names
		case token.Kind() == jsontext.KindString && arrayDepth > 0:
			names = append(names, token.String())
		case token.Kind() == jsontext.KindBeginArray:
			arrayDepth++
		case token.Kind() == jsontext.KindEndArray:
			arrayDepth--
		}
	}
}

func (d *LeRobot) readTasks(metaDirectory string) {
	for _, source := range []struct {
		name string
		add  func(text []byte) error
	}{{"tasks.parquet", d.addTaskTable}, {"tasks.jsonl", d.addTaskLines}} {
		path := filepath.Join(metaDirectory, source.name)
		text, err := os.ReadFile(path)
		if err == nil {
			err = source.add(text)
		}
		if err == nil {
			return
		}
		if !errors.Is(err, fs.ErrNotExist) {
			d.Warnings = append(d.Warnings, newUnreadableError(path, err, "use task_index for the task, or "+downloadAgainHint).Error())
		}
	}
}

func (d *LeRobot) addTaskLines(text []byte) error {
	for decoder := jsontext.NewDecoder(bytes.NewReader(text), jsontext.AllowInvalidUTF8(true)); ; {
		var line struct {
			Index float64 `json:"task_index"`
			Task  string  `json:"task"`
		}
		value, err := decoder.ReadValue()
		if err == io.EOF {
			return nil
		}
		if err := cmp.Or(err, jsonio.Unmarshal(value, &line)); err != nil {
			return err
		}
		d.tasks[runlog.FormatNumber(line.Index)] = line.Task
	}
}

func (d *LeRobot) addTaskTable(file []byte) error {
	t, err := Read(context.Background(), runlog.File{Data: bytes.NewReader(file), SizeBytes: int64(len(file))}, runlog.ReadOptions{})
	if err != nil {
		return err
	}
	// pandas stores the text as the table's index, which may have no name.
	indexes, texts := findColumn(t, "task_index"), findColumn(t, "task", "__index_level_0__")
	if indexes == nil || texts == nil {
		return errors.New("it lacks the column task_index or task")
	}
	for row, index := range indexes.Storage {
		d.tasks[indexes.Format(index)] = texts.Format(texts.Storage[row])
	}
	return nil
}

func findColumn(t *runlog.Table, fields ...string) *runlog.Column {
	for _, c := range t.Columns {
		if slices.Contains(fields, c.Field) {
			return c
		}
	}
	return nil
}

// Annotate renames the elements of vectors where the dataset names them, so
// that action[0] becomes action.shoulder_pan.pos, and adds a derived column,
// task, with the text for each row's task_index. It is safe for concurrent use.
func (d *LeRobot) Annotate(t *runlog.Table) {
	for _, c := range t.Columns {
		vector, i, ok := runlog.SplitIndex(c.Field)
		if names := d.elementNames[vector]; ok && i < len(names) && findColumn(t, vector+"."+names[i]) == nil {
			c.Field = vector + "." + names[i]
		}
	}
	indexes := findColumn(t, "task_index")
	if indexes == nil || len(d.tasks) == 0 || findColumn(t, "task") != nil {
		return
	}
	task := &runlog.Column{Field: "task", Kind: runlog.Category, IsDerived: true, Storage: make([]float64, t.RowCount)}
	var labels labelSet
	for row, index := range indexes.Storage {
		if row > 0 && index == indexes.Storage[row-1] {
			task.Storage[row] = task.Storage[row-1]
		} else {
			task.Storage[row] = labels.encode([]byte(d.tasks[indexes.Format(index)]))
		}
	}
	task.Labels = labels.texts
	t.Columns = append(t.Columns, task)
}
