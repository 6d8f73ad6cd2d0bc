package load

import (
	"regexp"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/runlog"
)

// The time columns that identify two exporters of ROS topics.
const (
	rostopicTimeField    = "%time"
	plotJugglerTimeField = "__time"
)

// splitExport restores the topics of a table that was exported by rostopic or PlotJuggler.
func splitExport(p *part, timeColumn *runlog.Column) {
	table := p.Streams[0]
	switch {
	case timeColumn == nil || len(p.Runs) > 1:
	case timeColumn.Field == rostopicTimeField:
		table.Name, table.IsTable = p.input.getStem(), false
		restoreRostopicFields(table.Columns)
	case timeColumn.Field == plotJugglerTimeField:
		p.Streams = nil
		splitTopics(p, table, "", slices.DeleteFunc(table.Columns, func(c *runlog.Column) bool { return c == timeColumn }))
	}
}

var numberedFieldPattern = regexp.MustCompile(`^(.*\D)(\d+)$`)

// restoreRostopicFields renames field.ranges7, as `rostopic echo -p` writes it, to ranges[7].
func restoreRostopicFields(columns []*runlog.Column) {
	arrays := map[string]bool{} // paths that have an element 0
	for _, c := range columns {
		path := ""
		for segment := range strings.SplitSeq(strings.TrimPrefix(c.Field, "field."), ".") {
			if match := numberedFieldPattern.FindStringSubmatch(segment); match != nil && (match[2] == "0" || arrays[path+match[1]]) {
				arrays[path+match[1]] = true
				segment = match[1] + "[" + match[2] + "]"
			}
			path += segment + "."
		}
		c.Field = strings.TrimSuffix(path, ".")
	}
}

// splitTopics finds the topics among PlotJuggler's columns under path. The column names do not mark where the topic name ends, but the
// fields of one topic have values in the same rows.
func splitTopics(p *part, table *runlog.Stream, path string, columns []*runlog.Column) {
	var names []string
	children := map[string][]*runlog.Column{}
	for _, c := range columns {
		rest := strings.TrimPrefix(c.Field, path)
		name := rest[:strings.IndexByte(rest[min(1, len(rest)):]+"/", '/')+min(1, len(rest))]
		if children[name] == nil {
			names = append(names, name)
		}
		children[name] = append(children[name], c)
	}
	rows, isTopic := findNonEmptyRows(columns), len(names) > 1
	for _, name := range names {
		isTopic = isTopic && len(findNonEmptyRows(children[name])) == len(rows)
	}
	hasDirectField := slices.ContainsFunc(columns, func(c *runlog.Column) bool {
		return !strings.Contains(strings.TrimPrefix(c.Field[len(path):], "/"), "/")
	})
	if !hasDirectField && (!isTopic || path == "") {
		for _, name := range names {
			splitTopics(p, table, path+name, children[name])
		}
		return
	}
	topic := &runlog.Stream{Name: path, IsTable: path == "", Times: table.Times, RunBounds: []int{0, len(rows)}, Columns: columns}
	for _, c := range columns {
		c.Field = strings.ReplaceAll(strings.TrimPrefix(c.Field[len(path):], "/"), "/", ".")
	}
	selectRows(topic, rows)
	p.Streams = append(p.Streams, topic)
}

func findNonEmptyRows(columns []*runlog.Column) (rows []int32) {
	for row := 0; len(columns) > 0 && row < len(columns[0].Storage); row++ {
		if slices.ContainsFunc(columns, func(c *runlog.Column) bool { return !runlog.IsMissing(c.Storage[row]) }) {
			rows = append(rows, int32(row))
		}
	}
	return rows
}
