package forecast_test

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/explain"
	"github.com/debrief-workbench/debrief/explain/answer"
	"github.com/debrief-workbench/debrief/internal/handler/forecast"
	"github.com/debrief-workbench/debrief/internal/handler/handlertest"
	"github.com/debrief-workbench/debrief/internal/handler/logs"
)

// In the paper, alignment checkers separate success from failure earlier than progress checkers.
func TestEvaluateAlignmentPredictsEarlierThanProgress(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for _, world := range []string{"maze", "navigation"} {
		e := handlertest.Must(handlertest.OpenLogs(t, handlertest.Simulate(t, world, 1)).Forecast.Evaluate(t.Context(), forecast.TrainOptions{Published: new(aat.NewPublishedOptions())}))(t)
		if earlyScore := e.Times[2]; *earlyScore.AlignmentAUC < *earlyScore.ProgressAUC+0.05 || *earlyScore.AlignmentAUC < 0.75 {
			t.Errorf("%s: expected an alignment AUC of at least 0.75 and 0.05 above that of progress, actual\n%s", world, e.Text())
		}
	}
}

func collectAssessments(t *testing.T, options explain.Options, onBatch func()) (all []answer.Assessment) {
	handlertest.Must(0, handlertest.Open(t, options).Forecast.Assess(t.Context(), forecast.AssessOptions{}, func(batch []answer.Assessment) error {
		all = append(all, batch...)
		onBatch()
		return nil
	}))(t)
	return all
}

// The file was written by `debrief aat train` on eight runs of the maze. Never regenerate it.
const version1Path = "testdata/forecast-v1.json"

func TestAssessStreamEqualsBatch(t *testing.T) {
	directory := handlertest.Simulate(t, "maze", 3)
	paths := []string{filepath.Join(directory, "maze-01.csv"), filepath.Join(directory, "maze-02.csv")}
	expected := collectAssessments(t, explain.Options{Logs: paths, Model: version1Path}, func() {})
	table := handlertest.Must(handlertest.OpenLogs(t, paths...).Logs.ListSteps(t.Context(), logs.Selection{}))(t)
	in, out := io.Pipe()
	emitted := make(chan bool, 1)
	go func() {
		defer out.Close()
		for row := range table.RowCount {
			line := bufio.NewWriter(out)
			for i, c := range table.Columns {
				value := c.Format(c.At(row))
				if c.Kind.HasLabels() {
					value = strconv.Quote(value)
				}
				fmt.Fprintf(line, "%c%q: %s", "{,"[min(i, 1)], c.Field, value)
			}
			line.WriteString("}\n")
			line.Flush()
			<-emitted // proves that Assess does not wait for the next line
		}
	}()
	actual := collectAssessments(t, explain.Options{Logs: []string{"-"}, Stdin: in, Model: version1Path}, func() { emitted <- true })
	if diff := cmp.Diff(expected, actual); diff != "" || len(expected) != table.RowCount {
		t.Errorf("%d assessments of %d rows (-expected +actual):\n%s", len(expected), table.RowCount, diff)
	}
}

func TestAssessCorruptModelDoesNotPanic(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	original := handlertest.Must(os.ReadFile(version1Path))(t)
	log, path := filepath.Join(handlertest.Simulate(t, "maze", 1), "maze-01.csv"), filepath.Join(t.TempDir(), "damaged.json")
	rejectedCount, countByKey := 0, map[string]int{}
	for _, key := range regexp.MustCompile(`"\w+":`).FindAllIndex(original, -1) {
		countByKey[string(original[key[0]:key[1]])]++
		if countByKey[string(original[key[0]:key[1]])] > 2 {
			continue
		}
		// A misspelled key is equivalent to a missing field.
		handlertest.Must(0, os.WriteFile(path, slices.Concat(original[:key[0]+1], []byte("x"), original[key[0]+1:]), 0o666))(t)
		w, err := explain.Open(explain.Options{Logs: []string{log}, Model: path})
		if err == nil {
			err = w.Forecast.Assess(t.Context(), forecast.AssessOptions{IsLastOnly: true}, func(batch []answer.Assessment) error { return json.NewEncoder(io.Discard).Encode(batch) })
		}
		if err != nil {
			rejectedCount++
		}
	}
	if rejectedCount < 20 {
		t.Errorf("expected at least 20 rejected files, actual %d", rejectedCount)
	}
}

// BenchmarkEngines forecasts the remaining cycles of the test engines of C-MAPSS FD001 (Saxena et al. 2008).
func BenchmarkEngines(b *testing.B) {
	if os.Getenv("DEBRIEF_DATA") == "" {
		b.Skip("set DEBRIEF_DATA to the directory of real data")
	}
	prefix := filepath.Join(os.Getenv("DEBRIEF_DATA"), "failures", "cmapss_")
	train, test := prefix+"train.csv", prefix+"test.csv"
	expected := handlertest.Must(csv.NewReader(bytes.NewReader(handlertest.Must(os.ReadFile(prefix + "remaining.csv"))(b))).ReadAll())(b)
	model := filepath.Join(b.TempDir(), "model.json")
	var assessments []answer.Assessment
	for b.Loop() {
		assessments = nil
		handlertest.Must(handlertest.Open(b, explain.Options{Logs: []string{train}}).Forecast.Train(b.Context(), forecast.TrainOptions{}, model))(b)
		handlertest.Must(0, handlertest.Open(b, explain.Options{Logs: []string{test}, Model: model}).Forecast.Assess(b.Context(), forecast.AssessOptions{IsLastOnly: true}, func(batch []answer.Assessment) error {
			assessments = append(assessments, batch...)
			return nil
		}))(b)
	}
	squaredErrorSum, coveredCount := 0.0, 0.0
	for i, s := range assessments {
		remainingCycles := handlertest.Must(strconv.ParseFloat(expected[i+1][1], 64))(b)
		squaredErrorSum += math.Pow(min(125, s.RemainingSeconds.Median)-min(125, remainingCycles), 2)
		if s.RemainingSeconds.Low <= remainingCycles && remainingCycles <= s.RemainingSeconds.High {
			coveredCount++
		}
	}
	b.ReportMetric(math.Sqrt(squaredErrorSum/float64(len(assessments))), "RMSE")
	b.ReportMetric(100*coveredCount/float64(len(assessments)), "%covered")
}
