package explain_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/debrief-workbench/debrief/explain"
)

func Example() {
	log := "gap_m,action\n"
	for step := range 200 {
		if gap := float64(step*7%30) / 10; gap < 0.5 {
			log += fmt.Sprintln(gap, ",stop")
		} else {
			log += fmt.Sprintln(gap, ",drive")
		}
	}
	w, _ := explain.Open(explain.Options{Logs: []string{"-"}, Stdin: strings.NewReader(log)})
	a, _ := w.Ask(context.Background(), explain.Question{Text: "When do you stop?"})
	fmt.Println(a.Blocks[0].Text)
	fmt.Println(a.Rules[0].When)
	// Output:
	// I always stop when gap is below 0.5 m.
	// gap_m < 0.5
}
