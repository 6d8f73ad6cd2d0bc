package history_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/debrief-workbench/debrief/explain/history"
	"github.com/debrief-workbench/debrief/explain/query"
	"github.com/debrief-workbench/debrief/runlog/load"
)

func Example() {
	tasks := "task,start,end\ndeliver,0,40\npatrol,50,350\ndeliver,400,480\n"
	log, _ := load.Read(context.Background(), []string{load.StdinPath}, load.Options{Stdin: strings.NewReader(tasks)})
	h, _ := history.New(log, history.Settings{})
	duration, _ := h.Schema.Quantity(query.Duration)
	result, _ := h.Answer(query.HistoryQuery{Operation: query.Mean, Quantity: duration, Where: `task == "deliver"`})
	fmt.Println(result.Value, "s over", result.Rows, "tasks, from", result.Least, "to", result.Greatest)
	// Output: 60 s over 2 tasks, from 40 to 80
}
