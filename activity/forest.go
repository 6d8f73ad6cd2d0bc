package activity

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/sjwhitworth/golearn/base"
	"github.com/sjwhitworth/golearn/trees"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
)

// golearn's CART takes time quadratic in the row count, so the forest has many small trees.
const (
	treeCount        = 400
	treeRowsPerLabel = 12 // positive or negative
	treeColumns      = 10
	treeDepth        = 2
	maxSelectedCells = 96
)

// computeImportances trains a one-versus-rest random forest on the likelihood vectors (Hayes and Shah, 2017). A cell's importance is
// the impurity decrease of its splits on out-of-bag examples.
func computeImportances(ctx context.Context, heldOut []cellLikelihoods, classOf []int, classCount int, seed uint64) []float64 {
	cellCount := len(heldOut[0])
	// A cell's evidence for a class is its log-likelihood less the mean over all classes.
	getEvidence := func(example, cell, class int) float64 {
		scores, mean := heldOut[example][cell], float32(0)
		for _, score := range scores {
			mean += score / float32(len(scores))
		}
		return float64(scores[class] - mean)
	}
	gains := parallel.Map(numeric.MakeIndexes(treeCount), func(tree int) []float64 {
		gain := make([]float64, cellCount)
		if ctx.Err() != nil {
			return gain
		}
		random, class := rand.New(rand.NewPCG(seed, uint64(tree))), tree%classCount
		var byLabel [2][]int
		for example, c := range classOf {
			byLabel[boolToInt(c == class)] = append(byLabel[boolToInt(c == class)], example)
		}
		columns, isInBag := random.Perm(cellCount)[:min(cellCount, treeColumns)], map[int]bool{}
		table := mat.NewDense(2*treeRowsPerLabel, len(columns)+1, nil)
		for row := range 2 * treeRowsPerLabel {
			example := byLabel[row%2][random.IntN(len(byLabel[row%2]))]
			for i, cell := range columns {
				table.Set(row, i, getEvidence(example, cell, class))
			}
			table.Set(row, len(columns), float64(row%2))
			isInBag[example] = true
		}
		instances := base.InstancesFromMat64(2*treeRowsPerLabel, len(columns)+1, table)
		cart := trees.NewDecisionTreeClassifier(trees.GINI, treeDepth, []int64{0, 1})
		if instances.AddClassAttribute(instances.AllAttributes()[len(columns)]) != nil || cart.Fit(instances) != nil {
			return gain
		}
		var labelWeights [2]float64 // per example, so that both labels have equal total weight
		for label := range byLabel {
			byLabel[label] = slices.DeleteFunc(byLabel[label], func(example int) bool { return isInBag[example] })
			labelWeights[label] = 1 / float64(max(1, len(byLabel[label])))
		}
		computeImpurity := func(examples [2][]int) float64 {
			a, b := labelWeights[0]*float64(len(examples[0])), labelWeights[1]*float64(len(examples[1]))
			return a * b / (a + b + 1e-12)
		}
		// golearn does not export the node type, so the queue infers its element type from the root.
		for nodes, nodeExamples := makeSlice(cart.RootNode), makeSlice(byLabel); len(nodes) > 0; nodes, nodeExamples = nodes[1:], nodeExamples[1:] {
			if node := nodes[0]; node != nil {
				var branches [2][2][]int
				for label, examples := range nodeExamples[0] {
					for _, example := range examples {
						branch := boolToInt(getEvidence(example, columns[node.Feature], class) >= node.Threshold)
						branches[branch][label] = append(branches[branch][label], example)
					}
				}
				gain[columns[node.Feature]] += computeImpurity(nodeExamples[0]) - computeImpurity(branches[0]) - computeImpurity(branches[1])
				nodes, nodeExamples = append(nodes, node.Left, node.Right), append(nodeExamples, branches[0], branches[1])
			}
		}
		return gain
	})
	for _, gain := range gains[1:] {
		floats.Add(gains[0], gain)
	}
	return gains[0]
}

func makeSlice[T any](item T) []T { return []T{item} }

func boolToInt(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// selectTopCells returns the indexes of the most important cells, in ascending order, and their weights. The forest is small, so the
// importances are shrunk halfway to their mean.
func selectTopCells(importances []float64) (selected []int, weights []float64) {
	selected = numeric.MakeIndexes(len(importances))
	slices.SortStableFunc(selected, func(a, b int) int { return cmp.Compare(importances[b], importances[a]) })
	selected = selected[:min(len(selected), maxSelectedCells)]
	slices.Sort(selected)
	weights = selectIndexes(importances, selected)
	mean := 1e-9
	for _, weight := range weights {
		mean += weight / float64(len(weights))
	}
	floats.AddConst(mean, weights)
	floats.Scale(1/floats.Sum(weights), weights)
	return selected, weights
}
