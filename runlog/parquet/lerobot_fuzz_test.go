package parquet

import (
	"testing"

	"github.com/debrief-workbench/debrief/runlog"
)

func FuzzLeRobotMetadata(f *testing.F) {
	f.Add([]byte(`{"features": {"action": {"shape": [2], "names": {"motors": ["a", "b"]}}}}`), []byte(`{"task_index": 0, "task": "Wave."}`))
	f.Fuzz(func(t *testing.T, info, tasks []byte) {
		d := LeRobot{tasks: map[string]string{}}
		d.elementNames, _ = parseElementNames(info)
		_ = d.addTaskLines(tasks) // the lines before an error are still used
		table := &runlog.Table{RowCount: 1}
		for _, field := range []string{"action[0]", "action[1]", "action.a", "task_index"} {
			table.Columns = append(table.Columns, &runlog.Column{Field: field, Storage: []float64{0}})
		}
		d.Annotate(table)
		for _, c := range table.Columns {
			if findColumn(table, c.Field) != c {
				t.Errorf("two columns are named %s", c.Field)
			}
		}
	})
}
