package concepts_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/runlog"
)

// newScope returns runCount runs of equal length, with steps 0.1 s apart.
func newScope(runCount int, columns ...*runlog.Column) *expr.Scope {
	runLength := columns[0].Len() / runCount
	stream := &runlog.Stream{IsTable: true, Columns: columns, RunBounds: []int{0}}
	for run := range runCount {
		for step := range runLength {
			stream.Times = append(stream.Times, int64(step)*1e8)
		}
		stream.RunBounds = append(stream.RunBounds, (run+1)*runLength)
	}
	log := &runlog.Log{Runs: make([]runlog.Run, runCount), Streams: []*runlog.Stream{stream}}
	return &expr.Scope{Steps: runlog.NewSteps(log, stream)}
}

func newColumn(name string, stepCount int, getValue func(step int) float64) *runlog.Column {
	column := &runlog.Column{Name: name, Field: name}
	for step := range stepCount {
		column.Append(getValue(step))
	}
	return column
}

// drawUniform draws multiples of 0.01 in [low, high).
func drawUniform(random *rand.Rand, name string, stepCount, low, high int) *runlog.Column {
	return newColumn(name, stepCount, func(int) float64 { return float64(100*low+random.IntN(100*(high-low))) / 100 })
}

func drawCategory(random *rand.Rand, name string, stepCount int, labels ...string) *runlog.Column {
	column := newColumn(name, stepCount, func(int) float64 { return float64(random.IntN(len(labels))) })
	column.Kind, column.Labels = runlog.Category, labels
	return column
}

func drawFlag(random *rand.Rand, name string, stepCount int) *runlog.Column {
	return newColumn(name, stepCount, func(int) float64 { return float64(random.IntN(2)) })
}

// drawSensors draws sensorCount uniform signals, named by applying nameFormat to their index.
func drawSensors(random *rand.Rand, nameFormat string, sensorCount, stepCount int) (columns []*runlog.Column) {
	for i := range sensorCount {
		columns = append(columns, drawUniform(random, fmt.Sprintf(nameFormat, i), stepCount, 0, 5))
	}
	return columns
}

func parseExpression(t *testing.T, source string) *expr.Expr {
	t.Helper()
	parsed, err := expr.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// labelSteps returns class 1 at the steps where source holds, and class 0 elsewhere.
func labelSteps(t *testing.T, scope *expr.Scope, source string) []int32 {
	t.Helper()
	truth, err := scope.EvaluateCondition(parseExpression(t, source))
	if err != nil {
		t.Fatal(err)
	}
	classes := make([]int32, scope.Steps.Len())
	for step := range truth.True.EachSet() {
		classes[step] = 1
	}
	return classes
}

func countMismatches(expected, actual []int32) (mismatchCount int) {
	for step := range expected {
		if expected[step] != actual[step] {
			mismatchCount++
		}
	}
	return mismatchCount
}

// describeSteps fails the test unless Describe finds a condition for query.
func describeSteps(t *testing.T, vocabulary *concepts.Vocabulary, query concepts.Query) *concepts.Description {
	t.Helper()
	description, err := vocabulary.Describe(t.Context(), query)
	if err != nil || description == nil {
		t.Fatalf("actual %v, %v; expected a description", description, err)
	}
	return description
}
