package question_test

import (
	"fmt"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/explain/question"
	"github.com/debrief-workbench/debrief/runlog"
)

func ExampleRead() {
	stream := &runlog.Stream{RunBounds: []int{0}, Columns: []*runlog.Column{{Name: "battery"}}}
	vocabulary := question.Vocabulary{
		Actions: []question.Action{{Label: "pick(gear)"}, {Label: "pick(bolt)"}, {Label: "Slight-Left-Turn"}},
		Scope:   &expr.Scope{Steps: runlog.NewSteps(&runlog.Log{Streams: []*runlog.Stream{stream}}, stream)},
	}
	fmt.Println(question.Read("When do you pick?", vocabulary).Action.Labels)
	fmt.Println(question.Read("Why aren't you turning left?", vocabulary).Action.Labels)
	fmt.Println(question.Read("What if the battery drops below 10?", vocabulary).Condition)
	fmt.Println(question.Read("When do you pick the nut?", vocabulary).Error.Phrase)
	// Output:
	// [pick(gear) pick(bolt)]
	// [Slight-Left-Turn]
	// battery < 10
	// pick the nut
}
