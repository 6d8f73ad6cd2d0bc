package neighbors

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestNearestEqualsBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		rowCount, dims, valueCount := random.IntN(400), random.IntN(6), 2+random.IntN(40)
		draw := func(n, valueCount int) (values []float32) {
			for range n {
				values = append(values, float32(random.IntN(valueCount))/4)
			}
			return values
		}
		vectors, weights := draw(rowCount*dims, valueCount), draw(dims, 6)
		q := Query{Vector: draw(dims, valueCount+3), K: 1 + random.IntN(20), ExcludedRun: 3}
		for i := 0; i < rowCount && valueCount%2 == 0; i++ {
			q.RowRuns = append(q.RowRuns, random.Int32N(25))
		}
		distance := func(row int) (sum float32) {
			for d, w := range weights {
				sum += w * float32(math.Abs(float64(vectors[row*dims+d]-q.Vector[d])))
			}
			return sum
		}
		minDistances := map[int32]float32{}
		for row := range rowCount {
			run := int32(row)
			if q.RowRuns != nil {
				run = q.RowRuns[row]
			}
			if old, seen := minDistances[run]; (!seen || distance(row) < old) && (q.RowRuns == nil || run != q.ExcludedRun) {
				minDistances[run] = distance(row)
			}
		}
		var actual []float32
		for _, hit := range New(vectors, rowCount, weights).FindNearest(q) {
			actual = append(actual, hit.Distance)
			if hit.Distance != distance(int(hit.Row)) {
				t.Fatalf("distance of row %d: expected %v, actual %v", hit.Row, distance(int(hit.Row)), hit.Distance)
			}
		}
		if expected := slices.Sorted(maps.Values(minDistances))[:min(q.K, len(minDistances))]; !slices.Equal(actual, expected) {
			t.Fatalf("distances: expected %v, actual %v", expected, actual)
		}
	})
}

// generateProfiles returns runs of 200 steps of 16 smoothed Boolean checkers. Each is false with probability noise, except that in
// each run one in six is faulty and has a random error rate.
func generateProfiles(rowCount int, noise float64, seed uint64) (vectors []float32) {
	random := rand.New(rand.NewPCG(seed, 0))
	var smoothed, errorRates [16]float64
	for row := range rowCount {
		for d := range smoothed {
			if row%200 == 0 {
				smoothed[d], errorRates[d] = 0, noise
				if random.IntN(6) == 0 {
					errorRates[d] = random.Float64()
				}
			}
			smoothed[d] *= 0.3
			if random.Float64() >= errorRates[d] {
				smoothed[d] += 0.7
			}
			vectors = append(vectors, float32(smoothed[d]))
		}
	}
	return vectors
}

// If VECTORS names a directory, the queries and vectors are also written there as float32, for comparison with other libraries.
func BenchmarkNearest(b *testing.B) {
	const queryCount = 2000
	for _, noise := range []float64{0, 0.02} {
		for _, rowCount := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprintf("noise=%v/rows=%d", noise, rowCount), func(b *testing.B) {
				vectors, queryProfiles := generateProfiles(rowCount, noise, 1), generateProfiles(queryCount*37, noise, 2)
				var queryVectors []float32
				for i := range queryCount {
					queryVectors = append(queryVectors, queryProfiles[i*37*16:][:16]...)
				}
				if directory := os.Getenv("VECTORS"); directory != "" {
					raw, _ := binary.Append(nil, binary.LittleEndian, slices.Concat(queryVectors, vectors))
					os.WriteFile(filepath.Join(directory, fmt.Sprintf("%v-%d.f32", noise, rowCount)), raw, 0o666)
				}
				ix := New(vectors, rowCount, slices.Repeat([]float32{1}, 16))
				for i := 0; b.Loop(); i++ {
					ix.FindNearest(Query{Vector: queryVectors[i%queryCount*16:], K: 15})
				}
			})
		}
	}
}
