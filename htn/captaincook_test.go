package htn_test

import (
	"encoding/csv"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/debrief-workbench/debrief/htn"
)

// readTaskTable reads a CSV file in DEBRIEF_DATA/tasks, without its header.
func readTaskTable(b *testing.B, name string) [][]string {
	file, err := os.Open(filepath.Join(os.Getenv("DEBRIEF_DATA"), "tasks", name))
	if err != nil {
		b.Skip("set DEBRIEF_DATA to a directory with tasks/" + name)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		b.Fatal(err)
	}
	return rows[1:]
}

// BenchmarkCaptainCook scores networks against the published task graphs, and by leave-one-out cross-validation.
func BenchmarkCaptainCook(b *testing.B) {
	tasks, graphs := map[string]map[string][]string{}, map[string][][2]string{}
	for _, row := range readTaskTable(b, "captaincook4d.csv") {
		if tasks[row[0]] == nil {
			tasks[row[0]] = map[string][]string{}
		}
		if run := tasks[row[0]][row[1]]; !slices.Contains(run, row[2]) {
			tasks[row[0]][row[1]] = append(run, row[2])
		}
	}
	for _, row := range readTaskTable(b, "captaincook4d_edges.csv") {
		graphs[row[0]] = append(graphs[row[0]], [2]string{row[1], row[2]})
	}
	var f1, runCount, acceptedCount, swapCount, rejectedCount float64
	for b.Loop() {
		for task, byID := range tasks {
			runs, truth := slices.Collect(maps.Values(byID)), graphs[task]
			f1 += computeEdgeF1(learnNetwork(b, runs), truth) / float64(len(tasks))
			for i, run := range runs {
				net := learnNetwork(b, slices.Delete(slices.Clone(runs), i, i+1))
				runCount++
				if net.Check(run) != nil {
					continue
				}
				acceptedCount++
				for _, edge := range truth {
					if swapped, x, y := slices.Clone(run), slices.Index(run, edge[0]), slices.Index(run, edge[1]); x >= 0 && y > x {
						swapped[x], swapped[y] = run[y], run[x]
						swapCount++
						if net.Check(swapped) != nil {
							rejectedCount++
						}
					}
				}
			}
		}
	}
	b.ReportMetric(100*f1/float64(b.N), "edge-F1")
	b.ReportMetric(100*acceptedCount/runCount, "%accepted")
	b.ReportMetric(100*rejectedCount/swapCount, "%swaps-rejected")
}

// computeEdgeF1 includes the edges from START and to END, as the published graphs do.
func computeEdgeF1(net *htn.Network, truth [][2]string) float64 {
	var edges [][2]string
	order := net.ListOrderings()
	for _, o := range order {
		edges = append(edges, [2]string{o.Before, o.After})
	}
	for _, step := range net.Root.ListSteps() {
		if !slices.ContainsFunc(order, func(o htn.Ordering) bool { return o.After == step }) {
			edges = append(edges, [2]string{"START", step})
		}
		if !slices.ContainsFunc(order, func(o htn.Ordering) bool { return o.Before == step }) {
			edges = append(edges, [2]string{step, "END"})
		}
	}
	total := len(edges) + len(truth)
	return 2 * float64(len(slices.DeleteFunc(edges, func(edge [2]string) bool { return !slices.Contains(truth, edge) }))) / float64(total)
}
