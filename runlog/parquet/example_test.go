package parquet_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/debrief-workbench/debrief/runlog"
	"github.com/debrief-workbench/debrief/runlog/parquet"
)

func Example() {
	var buffer bytes.Buffer
	err := parquet.Write(&buffer, &runlog.Table{RowCount: 2, Columns: []*runlog.Column{
		{Field: "battery", Storage: []float64{0.8, runlog.Missing()}},
		{Field: "action", Kind: runlog.Category, Storage: []float64{0, 1}, Labels: []string{"patrol", "charge"}},
	}})
	if err != nil {
		log.Fatal(err)
	}

	file := runlog.File{Path: "steps.parquet", Data: bytes.NewReader(buffer.Bytes()), SizeBytes: int64(buffer.Len())}
	table, err := parquet.Read(context.Background(), file, runlog.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range table.Columns {
		fmt.Printf("%s (%s): %q, %q\n", c.Field, c.Kind, c.Format(c.Storage[0]), c.Format(c.Storage[1]))
	}
	// Output:
	// battery (number): "0.8", ""
	// action (category): "patrol", "charge"
}
