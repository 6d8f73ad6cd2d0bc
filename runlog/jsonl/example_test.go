package jsonl_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/jsonl"
)

func Example() {
	const lines = `{"pose": {"x": 1.5}, "ranges": [0.4, Infinity]}
{"pose": {"x": 1.75}, "bumped": true}
`
	table, err := jsonl.Read(context.Background(), strings.NewReader(lines), "run.jsonl", 0, runlog.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range table.Columns {
		fmt.Println(c.Field, c.Kind, c.Storage)
	}
	// Output:
	// pose.x number [1.5 1.75]
	// ranges[0] number [0.4 NaN]
	// ranges[1] number [+Inf NaN]
	// bumped boolean [NaN 1]
}
