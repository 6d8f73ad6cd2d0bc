package parquet_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/parquet"
)

type frame struct {
	Action []float32 `parquet:"action,list"`
	State  []float32 `parquet:"observation.state,list"`
	Task   int64     `parquet:"task_index"`
}

const taskLines = `{"task_index": 0, "task": "Pick it up."}` + "\n" + `{"task_index": 1, "task": "Put it down."}` + "\n"

func makeInfoJSON(names string) []byte {
	return []byte(`{"codebase_version": "v2.1", "features": {"action": {"shape": [2], "names": ` + names + `},
		"observation.state": {"shape": [1], "names": null}}}`)
}

func createDataset(t *testing.T, info []byte, tasksName string, tasks []byte) string {
	directory, episode := t.TempDir(), writeRows(t, []frame{{[]float32{1, 2}, []float32{3}, 1}, {[]float32{4, 5}, []float32{6}, 9}})
	err := os.CopyFS(directory, fstest.MapFS{
		"meta/info.json":                  {Data: info},
		"meta/" + tasksName:               {Data: tasks},
		"data/chunk-001/file-000.parquet": {Data: episode},
		"data/chunk-000/file-000.parquet": {Data: episode},
		"data/chunk-000/._file.parquet":   {},
	})
	if err != nil {
		t.Fatal(err)
	}
	return directory
}

func readFirstEpisode(t *testing.T, directory string) (*parquet.LeRobot, *runlog.Table) {
	t.Helper()
	d, err := parquet.OpenLeRobot(directory)
	if err != nil || !parquet.IsLeRobot(directory) {
		t.Fatalf("cannot open the dataset: %v", err)
	}
	table := mustReadTable(t, mustReadFile(t, d.Files[0]), runlog.ReadOptions{})
	d.Annotate(table)
	return d, table
}

func TestLeRobotNamesElementsAndTasks(t *testing.T) {
	type task struct {
		Index int64  `parquet:"task_index"`
		Text  string `parquet:"__index_level_0__"`
	}
	for tasksName, tasks := range map[string][]byte{"tasks.jsonl": []byte(taskLines), "tasks.parquet": writeRows(t, []task{{1, "Put it down."}})} {
		for _, names := range []string{`["pan.pos", "grip"]`, `[["pan.pos", "grip"]]`, `{"motors": ["pan.pos", "grip"]}`} {
			d, table := readFirstEpisode(t, createDataset(t, makeInfoJSON(names), tasksName, tasks))
			assertColumns(t, table, "action.pan.pos number: 1,4", "action.grip number: 2,5", "observation.state[0] number: 3,6",
				"task_index number: 1,9", "task category: Put it down.,")
			if len(d.Files) != 2 || !slices.IsSorted(d.Files) || len(d.Warnings) > 0 || !table.Columns[4].IsDerived {
				t.Errorf("actual files %q and warnings %q, expected 2 sorted files, no warnings and a derived task", d.Files, d.Warnings)
			}
		}
	}
}

func TestLeRobotIgnoresInvalidMetadata(t *testing.T) {
	for _, names := range []string{`["axis"]`, `["same", "same"]`} {
		d, table := readFirstEpisode(t, createDataset(t, makeInfoJSON(names), "tasks.parquet", []byte("PAR1")))
		assertColumns(t, table, "action[0] number: 1,4", "action[1] number: 2,5", "observation.state[0] number: 3,6", "task_index number: 1,9")
		if len(d.Warnings) != 1 || !strings.Contains(d.Warnings[0], "tasks.parquet: the Parquet file has no footer") {
			t.Errorf("actual warnings %q, expected one about tasks.parquet", d.Warnings)
		}
	}
}

func TestLeRobotRejectsInvalidDirectories(t *testing.T) {
	if parquet.IsLeRobot(t.TempDir()) || parquet.IsLeRobot(createDataset(t, []byte(`{"name": "other"}`), "x", nil)) {
		t.Error("IsLeRobot returned true for another directory, expected false")
	}
	_, err := parquet.OpenLeRobot(createDataset(t, []byte(`{"codebase_version": `), "x", nil))
	assertReadError(t, err, "cannot be read")
	directory := createDataset(t, makeInfoJSON("null"), "x", nil)
	if err := os.RemoveAll(filepath.Join(directory, "data")); err != nil {
		t.Fatal(err)
	}
	_, err = parquet.OpenLeRobot(directory)
	assertReadError(t, err, "no Parquet files")
}

func TestRecordedDatasetsMatchPyarrow(t *testing.T) {
	data := os.Getenv("DEBRIEF_DATA")
	if data == "" {
		t.Skip("DEBRIEF_DATA is not set")
	}
	for _, name := range []string{"lerobot_v2_g1", "lerobot_v3_record_test"} {
		directory := filepath.Join(data, "recordings", "parquet", name)
		var expected struct {
			Fields []struct {
				Topic, Field          string
				Count                 float64
				Min, Max, First, Last float64
			}
		}
		if err := json.Unmarshal(mustReadFile(t, filepath.Join(directory, "expected.json")), &expected); err != nil {
			t.Fatal(err)
		}
		d, annotated := readFirstEpisode(t, directory)
		for _, c := range annotated.Columns {
			if strings.Contains(c.Field, "[") {
				t.Errorf("%s: %s has no name", name, c.Field)
			}
		}
		if task := annotated.Columns[len(annotated.Columns)-1]; task.Field != "task" || task.ComputeExtent().Count != annotated.RowCount {
			t.Errorf("%s has no task", name)
		}
		for _, f := range expected.Fields {
			path := d.Files[slices.IndexFunc(d.Files, func(path string) bool { return filepath.Base(path) == f.Topic+".parquet" })]
			table := mustReadTable(t, mustReadFile(t, path), runlog.ReadOptions{})
			c := table.Columns[slices.IndexFunc(table.Columns, func(c *runlog.Column) bool { return c.Field == f.Field })]
			extent := c.ComputeExtent()
			if actual := []float64{float64(extent.Count), extent.Min, extent.Max, c.Storage[0], c.Storage[table.RowCount-1]}; !slices.Equal(actual, []float64{f.Count, f.Min, f.Max, f.First, f.Last}) {
				t.Errorf("%s: actual %v, expected %+v", name, actual, f)
			}
		}
	}
}
