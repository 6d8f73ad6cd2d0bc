package csv_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/csv"
)

func Example() {
	const text = `Morning run

t;battery;docked
0;80,5;no
1;ERR;no
2;79,5;yes
`
	table, err := csv.Read(context.Background(), strings.NewReader(text), "run.csv", 0, runlog.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range table.Columns {
		fmt.Println(c.Field, c.Kind, c.Storage)
	}
	fmt.Println(table.Warnings[0])
	// Output:
	// t number [0 1 2]
	// battery number [80.5 NaN 79.5]
	// docked boolean [0 0 1]
	// run.csv, line 5: "ERR" in column "battery" is not a number, and was read as missing; correct or empty the cell
}
