package concepts_test

import (
	"context"
	"fmt"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/runlog"
)

func ExampleVocabulary_Describe() {
	const stepCount = 400
	x := &runlog.Column{Name: "part_x"}
	grabbed := make([]int32, stepCount)
	for step := range stepCount {
		x.Append(float64(step*37%151) / 10)
		if x.At(step) >= 8 && x.At(step) <= 10 {
			grabbed[step] = 1
		}
	}
	stream := &runlog.Stream{Times: make([]int64, stepCount), RunBounds: []int{0, stepCount}, Columns: []*runlog.Column{x}}
	view := runlog.NewSteps(&runlog.Log{Runs: make([]runlog.Run, 1), Streams: []*runlog.Stream{stream}}, stream)

	vocabulary := concepts.NewVocabulary(&expr.Scope{Steps: view}, concepts.Settings{})
	description, _ := vocabulary.Describe(context.Background(), concepts.Query{Class: grabbed, MaxLiterals: 10})
	fmt.Println(description)
	// Output: 8 <= part_x <= 10
}
