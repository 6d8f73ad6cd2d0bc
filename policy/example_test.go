package policy_test

import (
	"context"
	"fmt"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/policy"
	"github.com/debrief-workbench/debrief/runlog"
)

func ExamplePolicy_ExplainWhen() {
	battery := &runlog.Column{Name: "battery"}
	action := &runlog.Column{Name: "action", Kind: runlog.Category, Labels: []string{"patrol", "charge"}}
	stream := &runlog.Stream{Columns: []*runlog.Column{battery}, RunBounds: []int{0, 5000}}
	level, isCharging := 50.0, 0.0
	for step := range 5000 {
		if level < 20 {
			isCharging = 1
		} else if level > 80 {
			isCharging = 0
		}
		stream.Times = append(stream.Times, int64(step)*1e9)
		battery.Append(level)
		action.Append(isCharging)
		level += (isCharging - 0.5) * (1 + float64(step*step%17)/7)
	}
	steps := runlog.NewSteps(&runlog.Log{Runs: make([]runlog.Run, 1), Streams: []*runlog.Stream{stream}}, stream)
	steps.Action = action
	scope := &expr.Scope{Steps: steps}

	p := policy.New(scope, concepts.NewVocabulary(scope, concepts.Settings{}), policy.Options{})
	e, _ := p.ExplainWhen(context.Background(), policy.NewSingletonGroup("charge"))
	fmt.Println(e.Kind, "from", e.Start.When, "until", e.Stop.When)
	// Output: memory from battery < 20 until battery > 80
}
