package skill

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/debrief-workbench/debrief/activity/motion"
)

func makeFrames(rows [][]float64, hertz float64) motion.Frames {
	f := motion.Frames{Width: len(rows[0]), Values: slices.Concat(rows...)}
	for i := range rows {
		f.Times = append(f.Times, int64(float64(i)*1e9/hertz))
	}
	return f
}

var syntheticSignals = []Signal{{Name: "arm.a", Object: "arm"}, {Name: "arm.b", Object: "arm"}, {Name: "passer_by", Object: "passer_by"}, {Name: "lamp", Object: "lamp", Values: []string{"off", "on"}}}

// generateRuns returns runs that each use three of four skills, which rotate at different rates. The regimes of the pedestrian and the
// lamp are independent of the skills.
func generateRuns(seed uint64, n int) (runs []motion.Frames, truth [][]int) {
	random := rand.New(rand.NewPCG(seed, 0))
	for run := range n {
		var rows [][]float64
		var labels []int
		var a, b, pedestrian, lamp float64
		for segment := range 6 {
			skill := (run + segment%3) % 4
			sin, cos := math.Sincos([]float64{0.3, -0.3, 0.9, -1.2}[skill])
			for range 40 + random.IntN(30) {
				rows, labels = append(rows, []float64{a, b, pedestrian, lamp}), append(labels, skill)
				a, b = 0.97*(a*cos-b*sin)+0.2*random.NormFloat64(), 0.97*(a*sin+b*cos)+0.2*random.NormFloat64()
				pedestrian += random.NormFloat64() * []float64{0.01, 1}[len(rows)/37%2]
				lamp = float64(len(rows) / 83 % 2)
			}
		}
		runs, truth = append(runs, makeFrames(rows, 10)), append(truth, labels)
	}
	return runs, truth
}

// computeAgreement returns the fraction of correct frames after greedily pairing actual with expected labels, most frequent first.
func computeAgreement[T comparable](actual [][]motion.Segment, expected [][]T) float64 {
	type pair struct {
		actual   string
		expected T
	}
	counts, correctCount, totalCount := map[pair]int{}, 0, 0
	var pairs []pair
	for run, segments := range actual {
		for _, s := range segments {
			for _, label := range expected[run][s.From:s.To] {
				counts[pair{s.Label, label}]++
				if counts[pair{s.Label, label}] == 1 {
					pairs = append(pairs, pair{s.Label, label})
				}
				totalCount++
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return counts[b] - counts[a] })
	for len(pairs) > 0 {
		best := pairs[0]
		correctCount, pairs = correctCount+counts[best], slices.DeleteFunc(pairs, func(p pair) bool { return p.actual == best.actual || p.expected == best.expected })
	}
	return float64(correctCount) / float64(totalCount)
}

func TestDiscoverSyntheticSkills(t *testing.T) {
	for seed := range uint64(3) {
		runs, _ := generateRuns(seed, 5)
		lib, excluded, err := Discover(t.Context(), syntheticSignals, runs, Options{Seed: seed})
		if err != nil || lib.Validate() != nil {
			t.Fatal(err, lib.Validate())
		}
		heldOut, truth := generateRuns(100+seed, 4)
		var segments [][]motion.Segment
		for _, f := range heldOut {
			segments = append(segments, lib.Segment(selectColumns(f, []int{0, 1})))
		}
		if agreement := computeAgreement(segments, truth); len(lib.Names) != 4 || agreement < 0.93 || !slices.Equal(excluded, []string{"passer_by", "lamp"}) {
			t.Errorf("seed %d: expected 4 skills, agreement of at least 0.93 and 2 excluded signals; actual %d, %.2f and %v", seed, len(lib.Names), agreement, excluded)
		}
	}
}

func TestFindDistinctiveFeatures(t *testing.T) {
	rising, falling := newPath(50, 2), newPath(50, 2)
	for i := range rising {
		rising[i][0], rising[i][1], falling[i][0] = float64(i*i), 1, -float64(i)
	}
	lib := &Library{Signals: []Signal{{Name: "height"}, syntheticSignals[3]}}
	actual := lib.FindDistinctiveFeatures([][]motion.Frames{{makeFrames(rising, 10)}, {makeFrames(falling, 10)}, nil})
	hasLabel := func(skill int, label string) bool {
		return slices.ContainsFunc(actual[skill], func(f DistinctiveFeature) bool { return f.Signal == "lamp" && f.Label == label })
	}
	if !hasLabel(0, "on") || !hasLabel(1, "off") || len(actual[2]) != 0 {
		t.Errorf("expected lamp on, lamp off and no features, actual %+v", actual)
	}
	if actual := lib.FindDistinctiveFeatures([][]motion.Frames{nil}); len(actual[0]) != 0 {
		t.Errorf("no occurrences: expected no features, actual %+v", actual)
	}
}

func TestDiscoverNoiseAsOneSkill(t *testing.T) {
	random, rows := rand.New(rand.NewPCG(1, 0)), newPath(1500, 2)
	for _, row := range rows {
		row[0], row[1] = random.NormFloat64(), random.Float64()
	}
	if lib, _, err := Discover(t.Context(), syntheticSignals[:2], []motion.Frames{makeFrames(rows, 10)}, Options{}); err != nil || len(lib.Names) != 1 {
		t.Error(lib.Names, err)
	}
}

func TestDiscoverDeterminismLimitAndCancellation(t *testing.T) {
	runs, _ := generateRuns(1, 3)
	first, _, _ := Discover(t.Context(), syntheticSignals, runs, Options{MaxSkills: 2})
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if second, _, _ := Discover(t.Context(), syntheticSignals, runs, Options{MaxSkills: 2}); !reflect.DeepEqual(first, second) || len(first.Names) != 2 {
		t.Errorf("expected identical libraries of 2 skills, actual %v and %v", first.Names, second.Names)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := Discover(ctx, syntheticSignals, runs, Options{}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

// The oracle is the chain rule: each move's predictive density is a multivariate Student's t.
func TestEvidenceMatchesChainRule(t *testing.T) {
	const stepCount, dims = 15, 2
	random, e := rand.New(rand.NewPCG(4, 0)), emissionModel{dims: dims, stepWeight: 1}
	s := &sequence{stepCount: stepCount}
	for range stepCount {
		s.continuous = append(s.continuous, 1, random.NormFloat64(), random.NormFloat64(), random.NormFloat64(), random.NormFloat64())
	}
	precision := mat.DenseCopyOf(mat.NewDiagDense(3, []float64{priorPrecision, priorPrecision, priorPrecision}))
	scatter, weights, expected := mat.NewSymDense(dims, []float64{priorScatter + minScatterPerStep*stepCount, 0, 0, priorScatter + minScatterPerStep*stepCount}), mat.NewDense(dims, 3, nil), 0.0
	for step := range stepCount {
		x, y := mat.NewVecDense(3, s.continuous[5*step:][:3]), mat.NewVecDense(dims, s.continuous[5*step+3:][:dims])
		var gain, predicted, residual mat.VecDense
		var shape mat.SymDense
		gain.SolveVec(precision, x)
		predicted.MulVec(weights, x)
		residual.SubVec(y, &predicted)
		leverage, freedom := 1+mat.Dot(x, &gain), float64(3+step)
		shape.ScaleSym(leverage/freedom, scatter)
		student, _ := distmv.NewStudentsT(predicted.RawVector().Data, &shape, freedom, nil)
		expected += student.LogProb(y.RawVector().Data)
		scatter.SymRankOne(scatter, 1/leverage, &residual)
		weights.RankOne(weights, 1/leverage, &residual, &gain)
		precision.RankOne(precision, 1, x, x)
	}
	expected -= dims * (dims + 2) / 2.0 * math.Log(1+minScatterPerStep*stepCount/priorScatter) // minScatterPerStep is not part of the prior's normalizer
	statistics := e.newStatistics()
	e.accumulate(statistics, s, 0, stepCount)
	if math.Abs(e.computeEvidence(statistics)-expected) > 1e-6 {
		t.Errorf("evidence: actual %v, expected %v", e.computeEvidence(statistics), expected)
	}
}

func TestViterbiMatchesExhaustiveSearch(t *testing.T) {
	const skillCount, stepCount = 3, 7
	random := rand.New(rand.NewPCG(5, 0))
	for range 50 {
		v := viterbi{newPath(skillCount, stepCount), 2 * random.Float64()}
		for _, row := range v.likelihoods {
			for step := range row {
				row[step] = 2 * random.NormFloat64()
			}
		}
		expected := math.Inf(-1)
		for code := range int(math.Pow(skillCount, stepCount)) {
			sum := 0.0
			for step, last := 0, code%skillCount; step < stepCount; step, last, code = step+1, code%skillCount, code/skillCount {
				sum += v.likelihoods[code%skillCount][step]
				if code%skillCount != last {
					sum -= v.changeCost
				}
			}
			expected = max(expected, sum)
		}
		path, score := v.findBestPath([]int{0, 1, 2})
		pathScore := v.changeCost
		for _, s := range path {
			pathScore += floats.Sum(v.likelihoods[s.skill][s.from:s.to]) - v.changeCost
		}
		if math.Abs(score-expected) > 1e-9 || math.Abs(pathScore-expected) > 1e-9 {
			t.Fatalf("path score: actual %v (returned as %v), expected %v", pathScore, score, expected)
		}
	}
}
