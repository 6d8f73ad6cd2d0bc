package forest

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"
)

const featureCount, runCount, rowsPerRun = 3, 12, 40

// computeTarget has a step in feature 0 and a slope in feature 1. Feature 2 is irrelevant.
func computeTarget(vector []float32) float32 {
	return 4*float32(math.Round(float64(vector[0]))) + vector[1]
}

func generateRows(seed uint64) (vectors, targets []float32, rowRuns []int32) {
	random := rand.New(rand.NewPCG(seed, 0))
	for row := range runCount * rowsPerRun {
		vector := []float32{random.Float32(), random.Float32(), random.Float32()}
		vectors = append(vectors, vector...)
		targets = append(targets, computeTarget(vector))
		rowRuns = append(rowRuns, int32(row/rowsPerRun))
	}
	return vectors, targets, rowRuns
}

func TestPredictRecoversFunction(t *testing.T) {
	vectors, targets, rowRuns := generateRows(1)
	f := Train(vectors, targets, rowRuns, 1)
	heldOut, expected, _ := generateRows(2)
	meanError := 0.0
	for row, target := range expected {
		meanError += math.Abs(f.Predict(heldOut[row*featureCount:], -1)-float64(target)) / float64(len(expected))
	}
	// The step alone gives a mean error of 0.25, and a constant one of 2.
	if meanError > 0.2 {
		t.Errorf("mean absolute error: expected at most 0.2, actual %.3f", meanError)
	}
}

func TestPredictIgnoresExcludedRun(t *testing.T) {
	const corruptedRun = 5
	vectors, targets, rowRuns := generateRows(1)
	original := Train(vectors, targets, rowRuns, 1)
	for row := range rowsPerRun {
		targets[corruptedRun*rowsPerRun+row] = 1000
	}
	corrupted := Train(vectors, targets, rowRuns, 1)
	for vector := range slices.Chunk(vectors, featureCount) {
		if expected, actual := original.Predict(vector, corruptedRun), corrupted.Predict(vector, corruptedRun); actual != expected {
			t.Fatalf("out-of-bag prediction at %v: expected %v, actual %v", vector, expected, actual)
		}
	}
	if actual := corrupted.Predict(vectors[corruptedRun*rowsPerRun*featureCount:], -1); actual < 50 {
		t.Errorf("prediction by all trees: expected above 50, actual %v", actual)
	}
}

func TestIsInBagExcludesOneThird(t *testing.T) {
	for run := range int32(200) {
		actual := 0
		for tree := range treeCount {
			if !isInBag(tree, run) {
				actual++
			}
		}
		if expected := treeCount / 3; actual != expected {
			t.Fatalf("trees without run %d: expected %d, actual %d", run, expected, actual)
		}
	}
}

func TestTrainConstantTarget(t *testing.T) {
	vectors, targets, rowRuns := generateRows(1)
	f := Train(vectors, slices.Repeat([]float32{2.5}, len(targets)), rowRuns, 1)
	if actual := f.Predict(vectors, -1); actual != 2.5 || len(f[0].Feature) != 1 {
		t.Errorf("expected 2.5 from a single leaf, actual %v from %d nodes", actual, len(f[0].Feature))
	}
}

func TestTrainDependsOnlyOnSeed(t *testing.T) {
	vectors, targets, rowRuns := generateRows(1)
	expected := Train(vectors, targets, rowRuns, 7)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if !reflect.DeepEqual(Train(vectors, targets, rowRuns, 7), expected) {
		t.Error("expected the same forest with GOMAXPROCS=1")
	}
	if reflect.DeepEqual(Train(vectors, targets, rowRuns, 8), expected) {
		t.Error("expected a different forest from a different seed")
	}
}

func TestValidateLoadedForest(t *testing.T) {
	vectors, targets, rowRuns := generateRows(1)
	saved, err := json.Marshal(Train(vectors, targets, rowRuns, 1))
	if err != nil {
		t.Fatal(err)
	}
	for name, corrupt := range map[string]func(*Tree){
		"intact":               func(*Tree) {},
		"empty tree":           func(tree *Tree) { *tree = Tree{} },
		"truncated values":     func(tree *Tree) { tree.Value = tree.Value[1:] },
		"feature out of range": func(tree *Tree) { tree.Feature[0] = featureCount },
		"negative feature":     func(tree *Tree) { tree.Feature[0] = -2 },
		"cycle":                func(tree *Tree) { tree.Right[0] = 0 },
		"child out of range":   func(tree *Tree) { tree.Right[0] = int32(len(tree.Right)) },
	} {
		var loaded Forest
		if err := json.Unmarshal(saved, &loaded); err != nil {
			t.Fatal(err)
		}
		corrupt(&loaded[3])
		if err := loaded.Validate(featureCount); (err == nil) != (name == "intact") {
			t.Errorf("%s: actual error %v", name, err)
		}
	}
}
