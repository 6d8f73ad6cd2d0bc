package load_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/internal/rostest"
	"github.com/debrief-workbench/debrief/runlog/load"
)

func ExampleRead() {
	table := "episode,t,battery,action\n1,0,80,patrol\n1,0.5,79,patrol\n2,0,15,charge\n"
	log, _ := load.Read(context.Background(), []string{load.StdinPath}, load.Options{Stdin: strings.NewReader(table)})
	fmt.Println(len(log.Runs), "runs; battery:", log.Streams[0].FindColumn("battery").Storage)
	// Output: 2 runs; battery: [80 79 15]
}

// setUpDirectory changes to a temporary directory and creates files in it, given as pairs of a name and its content.
func setUpDirectory(t *testing.T, files ...string) {
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		os.MkdirAll(filepath.Dir(files[i]), 0o777)
		if err := os.WriteFile(files[i], []byte(files[i+1]), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// formatLog returns one entry for each run and signal, with its values as time=value.
func formatLog(log *runlog.Log) string {
	var lines []string
	for i, run := range log.Runs {
		for _, s := range log.Streams {
			for _, c := range s.Columns {
				line := ""
				for row, to := s.GetRowRange(i); row < to && c.Role == runlog.SignalRole; row++ {
					line += fmt.Sprintf(" %v=%s", run.ToDisplayTime(s.Times[row]), c.Format(c.Storage[row]))
				}
				if line != "" {
					lines = append(lines, run.ID+" "+c.Name+line)
				}
			}
		}
	}
	return strings.Join(lines, "; ")
}

func compressGzip(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	w.Write([]byte(text))
	w.Close()
	return b.String()
}

func TestReadGroupsFilesIntoRuns(t *testing.T) {
	for name, c := range map[string]struct {
		files             []string
		expected, warning string
	}{
		"one for each file, in natural order": {[]string{"r10.csv", "x\n3\n", "r2.jsonl", `{"X": 1}` + "\n" + `{"X": 2}`, "notes.txt", "hello", ".hidden.csv", "x\n9\n"}, "r2 X 0=1 1=2; r10 X 0=3", ""},
		"format detected from content":        {[]string{"a.csv.gz", compressGzip("t,x\n1,5\n"), "b.csv", string(rostest.Compress("zstd", []byte(`{"t":2,"x":6}`)))}, "a x 1=5; b x 2=6", ""},
		"verbatim run IDs":                    {[]string{"a.csv", "Episode,x\n007,1\n7,2\n007,3\n,4\n"}, "007 x 0=1 1=3 2=4; 7 x 0=2", ""},
		"duplicate run IDs":                   {[]string{"a.csv", "run,x\n1,5\n1,5\n", "b.csv", "run,x\n1,6\n1,6\n"}, "a/1 x 0=5 1=5; b/1 x 0=6 1=6", ""},
		"duplicate file names":                {[]string{"mon/log.csv", "x\n1\n", "tue/log.csv", "x\n2\n"}, "mon/log x 0=1; tue/log x 0=2", ""},
		"ISO times":                           {[]string{"a.csv", "when,x\n2026-06-17T14:05:00Z,1\n2026-06-17T14:05:00.25Z,2\n"}, "a x 0=1 0.25=2", ""},
		"epoch seconds":                       {[]string{"a.csv", "stamp,x\n1700000000.1,1\n1700000000.35,2\n"}, "a x 0=1 0.25=2", ""},
		"epoch nanoseconds":                   {[]string{"a.csv", "timestamp,x\n1700000000100000000,1\n1700000000350000000,2\n"}, "a x 0=1 0.25=2", ""},
		"a time in two parts":                 {[]string{"a.jsonl", `{"stamp":{"sec":5,"nanosec":250000000},"x":1}`}, "a x 5.25=1", ""},
		"raw times":                           {[]string{"a.csv", "Time (ms),x\n1500,1\n1520,2\n"}, "a x 1500=1 1520=2", ""},
		"time restarts":                       {[]string{"a.csv", "t,x\n0,1\n1,2\n2,3\n0,4\n1,5\n"}, "1 x 0=1 1=2 2=3; 2 x 0=4 1=5", "read as 2 runs"},
		"newest first":                        {[]string{"a.csv", "t,x\n2,3\n1,2\n0,1\n"}, "a x 0=1 1=2 2=3", "were sorted"},
		"labels in two cases":                 {[]string{"a.csv", "action\nTurn\nturn\nturn\nI\ni\n"}, "a action 0=turn 1=turn 2=turn 3=I 4=i", ""},
		"files of one run": {[]string{"r1_cmd.csv", "t,action\n1,go\n3,stop\n", "r1_laser.csv", "t,range\n0,5\n2,1\n", "r2_cmd.csv", "t,action\n1,go\n", "r2_laser.csv", "t,range\n1,7\n"},
			"r1 action 1=go 3=stop; r1 range 0=5 2=1; r2 action 1=go; r2 range 1=7", ""},
		"unset stamp":          {[]string{"a.csv", "stamp,x\n0,1\n1700000000,2\n0,3\n1700000001,4\n"}, "a x 0=1 0=2 0=3 1=4", "2 rows with no time"},
		"action column alias":  {[]string{"a.csv", "t,action\n1,go\n", "b.csv", "time,command\n2,'-stop\n"}, "a action 1=go; b action 2=-stop", ""},
		"compressed copy":      {[]string{"a.csv", "x\n1\n", "a.csv.gz", compressGzip("x\n1\n")}, "a x 0=1", ""},
		"results are not runs": {[]string{"a.csv", "x\n1\n2\n", "results.csv", "run,result\na,failed\n"}, "a x 0=1 1=2", ""},
		"rostopic":             {[]string{"scan.csv", "%time,field.ranges0,field.ranges1,field.k1\n1700000000000000000,1,2,3\n"}, "scan scan.ranges[0] 0=1; scan scan.ranges[1] 0=2; scan scan.k1 0=3", ""},
		"PlotJuggler":          {[]string{"a.csv", "__time,/cmd/v/x,/cmd/w/z,/bump/data\n1,1,2,\n2,,,1\n3,3,4,\n"}, "a cmd.v.x 1=1 3=3; a cmd.w.z 1=2 3=4; a bump.data 2=1", ""},
		"one corrupt file":     {[]string{"a.csv", "x\n1\n", "b.parquet", "PAR1\x15\x00\x15\x10 and no footer"}, "a x 0=1", "left out b.parquet"},
		"truncated gzip":       {[]string{"a.csv.gz", strings.TrimSuffix(compressGzip("x\n1\n2\n"), "\x00\x00\x00")}, "a x 0=1 1=2", "cut off"},
	} {
		t.Run(name, func(t *testing.T) {
			setUpDirectory(t, c.files...)
			log, err := load.Read(t.Context(), []string{"."}, load.Options{})
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(c.expected, formatLog(log)); diff != "" {
				t.Error(diff)
			}
			if warnings := strings.Join(log.Warnings, "\n"); !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
				t.Errorf("actual warnings %q, expected %q", warnings, c.warning)
			}
		})
	}
}

func TestReadErrorsIncludeHint(t *testing.T) {
	setUpDirectory(t, "a.csv", "Stamp,mode\n1,go\n", "empty/readme.md", "")
	for expected, c := range map[string]struct {
		path string
		opts load.Options
	}{
		"check the path":                              {path: "b.csv"},
		"no file matches *.mcap":                      {path: "*.mcap"},
		"no logs in empty":                            {path: "empty"},
		"did you mean Stamp?":                         {"a.csv", load.Options{TimeColumn: "stanp"}},
		`"mode" has kind category and no time values`: {"a.csv", load.Options{TimeColumn: "mode"}},
		`no run column "episode"`:                     {"a.csv", load.Options{RunColumn: "episode"}},
	} {
		if _, err := load.Read(t.Context(), []string{c.path}, c.opts); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: actual error %v, expected %q", c.path, err, expected)
		}
	}
}

func TestReadSpansFromStartAndEndColumns(t *testing.T) {
	setUpDirectory(t, "a.csv", "run,start,end,action\n1,5,9,cut\n1,0,4,peel\n")
	log, err := load.Read(t.Context(), []string{"a.csv"}, load.Options{})
	if err != nil {
		t.Fatal(err)
	}
	expected := []runlog.Span{{Label: "peel", End: 4e9, To: 1}, {Label: "cut", Start: 5e9, End: 9e9, From: 1, To: 2}}
	if diff := cmp.Diff(expected, log.Runs[0].Spans); diff != "" {
		t.Error(diff)
	}
}

func TestReadSplitBagAsOneRun(t *testing.T) {
	recording := rostest.NewRobotRecording("cdr", 40, 8)
	encodeMessages := func(from, to int) string {
		return string(rostest.MCAP{}.Write(rostest.Recording{Topics: recording.Topics, Messages: recording.Messages[from:to]}))
	}
	messageCount, half := len(recording.Messages), len(recording.Messages)/2
	setUpDirectory(t, "one/bag.mcap", encodeMessages(0, messageCount), "bare/bag_0.mcap", encodeMessages(0, half), "bare/bag_1.mcap", encodeMessages(half, messageCount),
		"bag/metadata.yaml", "stale", "bag/x_0.mcap.zstd", string(rostest.Compress("zstd", []byte(encodeMessages(0, half)))), "bag/x_1.mcap", encodeMessages(half, messageCount),
		"separate/run_0.mcap", encodeMessages(0, messageCount), "separate/run_1.mcap", encodeMessages(0, messageCount))
	readLog := func(path string) *runlog.Log {
		log, err := load.Read(t.Context(), []string{path}, load.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return log
	}
	for _, path := range []string{"bare", "bag", "bag/metadata.yaml"} {
		if diff := cmp.Diff(formatLog(readLog("one")), formatLog(readLog(path))); diff != "" {
			t.Errorf("%s:\n%s", path, diff)
		}
	}
	os.Rename("bag/x_1.mcap", "bag/x_2.mcap")
	if warnings := readLog("bag").Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "a piece of the recording is missing") {
		t.Errorf("actual warnings %q, expected one about the missing file", warnings)
	}
	if runs := readLog("separate").Runs; len(runs) != 2 {
		t.Errorf("simultaneous recordings: actual run count %d, expected 2", len(runs))
	}
}

func TestBatchesKeepRunFilesTogether(t *testing.T) {
	var inputs []load.Input
	for path := range strings.FieldsSeq("a/run1.csv a/run2.csv b/cmd.csv b/laser.csv c/bag_0.mcap c/bag_1.mcap") {
		inputs = append(inputs, load.Input{Path: filepath.FromSlash(path), SizeBytes: 10})
	}
	var sizes []int
	for _, batch := range load.SplitIntoBatches(inputs, 1) {
		sizes = append(sizes, len(batch))
	}
	if diff := cmp.Diff([]int{1, 1, 2, 2}, sizes); diff != "" {
		t.Error(diff)
	}
}
