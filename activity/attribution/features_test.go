package attribution

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/debrief-workbench/debrief/internal/sim"
)

// computeReferenceFeatures implements the definitions in docs/attribution.md literally.
func computeReferenceFeatures(m *Map, p Path) (features []float64, cost int) {
	visits, moves := map[Cell]int{p[0]: 1}, ""
	for i := 1; i < len(p); i++ {
		x0, y0 := m.GetColumnRow(p[i-1])
		x1, y1 := m.GetColumnRow(p[i])
		moves += map[[2]int]string{{1, 0}: "R", {-1, 0}: "L", {0, 1}: "D", {0, -1}: "U", {}: "_"}[[2]int{x1 - x0, y1 - y0}]
		visits[p[i]]++
		if m.Is(p[i], Breakable) {
			cost += 5
		} else if visits[p[i]] > 1 || !m.Is(p[i], Goal) {
			cost++
		}
	}
	var covered, redundant, straight, hooks, stops int
	for _, c := range m.goals {
		covered, redundant = covered+min(1, visits[c]), redundant+min(1, visits[c]/2)
	}
	for i := range moves {
		if i > 0 && moves[i] == moves[i-1] {
			straight++
		}
		if i > 1 && strings.Contains("RDL LUR DRU ULD RUU LDD DLL URR", moves[i-2:i+1]) {
			hooks++
		}
		if moves[i] != '_' && (moves + "_")[i+1] == '_' {
			stops++
		}
	}
	var inside []int
	for i, c := range p {
		if m.Is(c, Goal) {
			inside = append(inside, i)
		}
	}
	if inside == nil {
		inside = []int{0}
	}
	divide := func(a, b int) float64 { return float64(a) / float64(max(1, b)) }
	n, goal := len(p), len(m.goals)
	return []float64{divide(covered, goal), divide(redundant, goal), 1 - divide(len(visits), n), min(1, divide(n, 3*goal)), divide(straight, n-2), min(1, divide(2*hooks, n+1)),
		divide(2*max(0, stops-1), n-1), divide(strings.Count(moves, "_"), n-1), divide(len(visits), m.reachableCount), min(1, divide(m.CountSteps(p, Breakable), goal)),
		1 - divide(slices.Max(inside)-inside[0], n)}, cost + 3*(goal-covered)
}

func TestComputeFeaturesMatchesReference(t *testing.T) {
	for run := range 30 {
		path := convertToPath(sim.SimulateVacuumPath(run, 1))
		expected, cost := computeReferenceFeatures(house, path)
		if diff := cmp.Diff(expected, house.ComputeFeatures(path)); diff != "" || cost != house.ComputeCost(path) {
			t.Errorf("run %d: expected cost %d, actual %d\n%s", run, cost, house.ComputeCost(path), diff)
		}
	}
}

// Each simulated path is driven at constant speed on a map in meters, and logged at 10 Hz with noise.
func TestRasterizeContinuousLog(t *testing.T) {
	grid := must(ParseDrawing("cell: 0.25\norigin: -3, 1.5\n" + sim.HouseMap))
	for run := range 30 {
		expected, random := convertToPath(sim.SimulateVacuumPath(run, 1)), newRandom(uint64(run))
		var times []int64
		var xs, ys []float64
		for tenth := range 20*(len(expected)-1) + 1 {
			x0, y0 := grid.GetCenter(expected[tenth/20])
			x1, y1 := grid.GetCenter(expected[(tenth+19)/20])
			fraction := float64(tenth%20) / 20
			times = append(times, 1e18+int64(tenth)*1e8)
			xs, ys = append(xs, x0+fraction*(x1-x0)+0.003*random.NormFloat64()), append(ys, y0+fraction*(y1-y0)+0.003*random.NormFloat64())
		}
		if actual, offMapCount, err := grid.Rasterize(times, xs, ys); err != nil || offMapCount > 0 || !slices.Equal(actual, expected) {
			t.Errorf("run %d: error %v, %d positions off the map (-expected +actual):\n%s", run, err, offMapCount, cmp.Diff(expected, actual))
		}
	}
}

func TestRasterizeEdgeCases(t *testing.T) {
	m, nan := must(ParseDrawing("g#..\n....\n....")), math.NaN()
	for name, c := range map[string]struct {
		xs, ys   []float64
		expected [][2]int
	}{
		"corner beside a wall": {[]float64{0, 1}, []float64{0, 1}, [][2]int{{0, 0}, {0, 1}, {1, 1}}},
		"gap between points":   {[]float64{0, 3, 3}, []float64{2, 2, 2}, [][2]int{{0, 2}, {1, 2}, {2, 2}, {3, 2}, {3, 2}}},
		"jitter on a border":   {[]float64{0.45, 0.55, 0.45}, []float64{1, 1, 1}, [][2]int{{0, 1}, {0, 1}, {0, 1}}},
		"invalid points":       {[]float64{2, nan, 1e300, 3}, []float64{0, 0, 0, 0}, [][2]int{{2, 0}, {3, 0}}},
		"single point":         {[]float64{2.2}, []float64{0}, [][2]int{{2, 0}}},
		"off the map":          {[]float64{9, 9, 0}, []float64{0, 0, 0}, nil},
	} {
		path, _, err := m.Rasterize([]int64{0, 1e9, 2e9, 3e9}, c.xs, c.ys)
		var actual [][2]int
		for _, cell := range path {
			x, y := m.GetColumnRow(cell)
			actual = append(actual, [2]int{x, y})
		}
		if !slices.Equal(actual, c.expected) || (err != nil) != (c.expected == nil) {
			t.Errorf("%s: actual %v with error %v, expected %v", name, actual, err, c.expected)
		}
	}
}

func readMapText(t *testing.T, text string) (*Map, error) {
	path := filepath.Join(t.TempDir(), "map")
	os.WriteFile(path, []byte(text), 0o666)
	m, _, err := ReadMap(t.Context(), path)
	return m, err
}

func TestReadMapEquivalentFormats(t *testing.T) {
	expected := must(ParseDrawing("cell: 0.5\norigin: 1 2\nsg\n#v"))
	for _, text := range []string{
		"\ufeffCell: 0.5\r\norigin: 1, 2\r\n\r\nsG  \r\n#v\r\n",
		"cell: 0.5\norigin: 1 2\ny: up\n#v\nsg\n",
		"x,y,wall,goal,breakable,start\n1,2,0,0,0,1\n1.5,2,0,1,0,0\n1,2.5,1,0,0,0\n1.5,2.5,0,0,1,0\n",
		"####\nY;X;Goal;Breakable;Start\n2,5;1,5;no;yes;no\n2;1;no;no;yes\n2;1,5;yes;no;no\n",
	} {
		actual, err := readMapText(t, text)
		if err != nil {
			t.Fatal(text, err)
		}
		actual.IsYUp = false
		if !cmp.Equal(expected, actual, cmp.AllowUnexported(Map{})) {
			t.Errorf("%q: actual %+v, expected %+v", text, actual, expected)
		}
	}
}

func TestReadMapInvalidInput(t *testing.T) {
	for text, expected := range map[string]string{
		"..\n##":                            "no goal region",
		"gg\ng?":                            "line 2, column 2",
		"cell: 0\ngg":                       "line 1",
		"sg\nsg":                            "second start",
		"a,b\n1,2\n":                        "headed x, y",
		"x,y,goal\n0,0,1\n0,0,1\n":          "row 2 repeats",
		"x,y,goal\n0,0,1\n,1,1\n":           "row 2 has no x",
		"x,y,goal\n0,0,1\n1,1e12,1\n":       "the limit is",
		"x,y,goal\n":                        "map",
		"x,y,goal\n-1e308,0,1\n1e308,0,1\n": "map",
		"":                                  "empty",
	} {
		if _, err := readMapText(t, text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: actual error %v, expected %q", text, err, expected)
		}
	}
}
