// Package forest is a regression forest of extremely randomized trees (Geurts, Ernst and Wehenkel 2006). Each tree is trained on a
// subset of the runs, so every run has an out-of-bag prediction.
package forest

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/debrief-workbench/debrief/internal/modelfile"
	"github.com/debrief-workbench/debrief/internal/parallel"
)

const (
	treeCount    = 72
	minLeafRows  = 4
	maxTreeRows  = 2500 // a run's steps are strongly correlated
	maxSplitRows = 96   // rows evaluated to choose one split
	leaf         = -1
)

// A Forest is safe for concurrent use.
type Forest []Tree

// A Tree lists its nodes depth first, so that a left child follows its parent.
type Tree struct {
	Feature modelfile.Packed[int32]   `json:"feature"` // -1 at a leaf
	Value   modelfile.Packed[float32] `json:"value"`   // the threshold, or a leaf's mean
	Right   modelfile.Packed[int32]   `json:"right"`
}

// Train fits targets to the row-major vectors. rowRuns gives each row's run.
func Train(vectors, targets []float32, rowRuns []int32, seed uint64) Forest {
	columns := make([][]float32, len(vectors)/len(targets))
	for d := range columns {
		columns[d] = make([]float32, len(targets))
		for row := range targets {
			columns[d][row] = vectors[row*len(columns)+d]
		}
	}
	f := make(Forest, treeCount)
	parallel.For(treeCount, func(i int) {
		b := treeBuilder{Tree: &f[i], columns: columns, targets: targets, random: rand.New(rand.NewPCG(seed, uint64(i)))}
		var rows []int32
		for row, run := range rowRuns {
			if isInBag(i, run) {
				rows = append(rows, int32(row))
			}
		}
		b.random.Shuffle(len(rows), func(j, k int) { rows[j], rows[k] = rows[k], rows[j] })
		b.buildSubtree(rows[:min(len(rows), maxTreeRows)])
	})
	return f
}

// isInBag excludes each run from exactly one tree in every three.
func isInBag(tree int, run int32) bool {
	var random rand.PCG
	random.Seed(uint64(tree/3), uint64(run))
	random.Uint64()
	return random.Uint64()%3 != uint64(tree%3)
}

type treeBuilder struct {
	*Tree
	columns     [][]float32
	targets     []float32
	random      *rand.Rand
	rightRows   []int32
	nodeTargets []float32
}

func (b *treeBuilder) buildSubtree(rows []int32) {
	node := len(b.Feature)
	splitRows := rows[:min(len(rows), maxSplitRows)]
	var total float32
	b.nodeTargets = b.nodeTargets[:0]
	for _, row := range splitRows {
		b.nodeTargets, total = append(b.nodeTargets, b.targets[row]), total+b.targets[row]
	}
	mean := total / float32(max(1, len(splitRows)))
	b.Feature, b.Value, b.Right = append(b.Feature, leaf), append(b.Value, mean), append(b.Right, 0)
	if len(rows) < 2*minLeafRows || len(b.columns) == 0 || slices.Min(b.nodeTargets) == slices.Max(b.nodeTargets) {
		return
	}
	var maxGain float32
	for range 4 + len(b.columns)/2 {
		d := b.random.IntN(len(b.columns))
		column := b.columns[d]
		threshold := (column[rows[b.random.IntN(len(rows))]] + column[rows[b.random.IntN(len(rows))]]) / 2
		var leftCount, leftResidual float32
		for i, row := range splitRows {
			var isLeft int32 // 0 or 1, so that the loop needs no branch
			if column[row] <= threshold {
				isLeft = 1
			}
			leftCount, leftResidual = leftCount+float32(isLeft), leftResidual+float32(isLeft)*(b.nodeTargets[i]-mean)
		}
		rightCount := float32(len(splitRows)) - leftCount
		if gain := leftResidual * leftResidual / (leftCount * rightCount); min(leftCount, rightCount) >= minLeafRows && gain > maxGain {
			maxGain, b.Feature[node], b.Value[node] = gain, int32(d), threshold
		}
	}
	if b.Feature[node] == leaf {
		return
	}
	// The partition is stable, so that each side's first rows remain a random sample.
	middle, rightRows := 0, b.rightRows[:0]
	for _, row := range rows {
		if b.columns[b.Feature[node]][row] <= b.Value[node] {
			rows[middle], middle = row, middle+1
		} else {
			rightRows = append(rightRows, row)
		}
	}
	copy(rows[middle:], rightRows)
	b.rightRows = rightRows
	b.buildSubtree(rows[:middle])
	b.Right[node] = int32(len(b.Feature))
	b.buildSubtree(rows[middle:])
}

// Predict averages the trees not trained on excludedRun, or all trees if excludedRun is negative.
func (f Forest) Predict(vector []float32, excludedRun int32) float64 {
	sum, voteCount := 0.0, 0.0
	for i := range f {
		if t := &f[i]; excludedRun < 0 || !isInBag(i, excludedRun) {
			node := int32(0)
			for t.Feature[node] != leaf {
				if vector[t.Feature[node]] <= t.Value[node] {
					node++
				} else {
					node = t.Right[node]
				}
			}
			sum, voteCount = sum+float64(t.Value[node]), voteCount+1
		}
	}
	return sum / voteCount
}

// Validate checks a forest that was read from a file.
func (f Forest) Validate(featureCount int) error {
	for i, t := range f {
		isValid := len(t.Feature) > 0 && len(t.Value) == len(t.Feature) && len(t.Right) == len(t.Feature)
		for node := 0; isValid && node < len(t.Feature); node++ {
			d, right := int(t.Feature[node]), int(t.Right[node])
			isValid = d == leaf || d >= 0 && d < featureCount && right > node && right < len(t.Feature)
		}
		if !isValid {
			return fmt.Errorf("tree %d is invalid: expected non-empty arrays of equal length, features below %d, and each right child after its parent", i, featureCount)
		}
	}
	return nil
}
