package expr_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/runlog"
)

var nan = math.NaN()

// newScope returns steps 0.5 s apart, in runs of runLength steps.
func newScope(runLength int, columns ...*runlog.Column) *expr.Scope {
	stream, log := &runlog.Stream{Columns: columns, RunBounds: []int{0}}, &runlog.Log{}
	for step := range columns[0].ReadAll() {
		stream.Times = append(stream.Times, int64(step%runLength)*5e8)
		if (step+1)%runLength == 0 {
			stream.RunBounds, log.Runs = append(stream.RunBounds, step+1), append(log.Runs, runlog.Run{ID: fmt.Sprint(len(log.Runs) + 1)})
		}
	}
	log.Streams = []*runlog.Stream{stream}
	return &expr.Scope{Steps: runlog.NewSteps(log, stream)}
}

func evaluate(scope *expr.Scope, source string) (*runlog.Column, error) {
	e, err := expr.Parse(source)
	if err != nil {
		return nil, err
	}
	return scope.EvaluateColumn(e)
}

func Example() {
	scope := newScope(4, runlog.Column{Name: "battery"}.WithValues([]float64{50, 15, runlog.Missing(), 10}))
	low, _ := expr.Parse("battery < 20")
	truth, _ := scope.EvaluateCondition(low)
	fmt.Println("true at", truth.True, "false at", truth.False)
	// Output: true at {1,3} false at {0}
}

func newTestScope() *expr.Scope {
	scope := newScope(3,
		runlog.Column{Name: "x"}.WithValues([]float64{1, 2, 4, nan, 3, 3}),
		runlog.Column{Name: "motor temp"}.WithValues([]float64{7, 7, 7, 8, 8, 8}),
		runlog.Column{Name: "on", Kind: runlog.Bool}.WithValues([]float64{1, 1, 0, 0, 1, nan}),
		runlog.Column{Name: "mode", Kind: runlog.Category, Labels: []string{"auto", "manual"}}.WithValues([]float64{0, 1, 1, nan, 0, 0}),
		runlog.Column{Name: "goal", Kind: runlog.Category, Labels: []string{"idle", "auto"}}.WithValues([]float64{1, 1, 0, 0, 1, 0}),
		runlog.Column{Name: "status", Constants: []runlog.Constant{{Value: 6, Name: "aborted"}}}.WithValues([]float64{6, 2, 6, 2, 2, 2}),
		runlog.Column{Name: "s.r[0]"}.WithValues([]float64{1, nan, nan, 5, 5, 5}),
		runlog.Column{Name: "s.r[1]"}.WithValues([]float64{2, 4, nan, 5, 1, 5}),
		runlog.Column{Name: "s.r[2]"}.WithValues([]float64{3, math.Inf(1), nan, 5, 5, 2}))
	big, _ := expr.Parse("x > 1.5")
	shadow, _ := expr.Parse("!on && big")
	scope.Definitions = expr.Definitions{"big": big, "on": shadow}
	return scope
}

func TestEvaluateColumnValues(t *testing.T) {
	scope := newTestScope()
	for source, expected := range map[string]string{
		`-x * 2 + 1`:                           "-1,-3,-7,,-5,-5",
		`x ** 0`:                               "1,1,1,,1,1",
		`1 < x <= 3`:                           "false,true,false,,true,true",
		`2 > X`:                                "true,false,false,,false,false",
		`x > 0 || signal("on")`:                "true,true,true,,true,true",
		`x > 0 && signal("on")`:                "true,true,false,false,true,",
		`on`:                                   "false,false,true,,false,",
		`signal("motor temp") == 7`:            "true,true,true,false,false,false",
		`mode != "auto"`:                       "false,true,true,,false,false",
		`mode not in ["auto", "never"]`:        "false,true,true,,false,false",
		`mode == "AUTO"`:                       "true,false,false,,true,true",
		`mode == goal`:                         "true,false,false,,true,false",
		`status == "aborted" && status==6`:     "true,false,true,false,false,false",
		`run == 2 && t >= 0.5`:                 "false,false,false,false,true,true",
		`min(s.r)`:                             "1,4,,5,1,2",
		`max(s.r[1:]) == inf`:                  "false,true,,false,false,false",
		`min(s.r[-1:], s.r[:1])`:               "1,inf,,5,5,2",
		`mean(s.r[0:2])`:                       "1.5,4,,5,3,5",
		`hypot(x, 4) > abs(-4.9)`:              "false,false,true,,true,true",
		`known(x) && !holds(big)`:              "true,false,false,false,false,false",
		`big ? "a" : x > 0 ? "b" : mode`:       "b,a,a,,a,a",
		`prev(mode)`:                           ",auto,manual,,,auto",
		`prev(x, 2)`:                           ",,1,,,",
		`first(x)`:                             "1,1,1,,3,3",
		`delta(x) + rate(x)`:                   ",3,6,,,0",
		`min_over(x, 1) + 10*max_over(x, 1.5)`: "11,21,42,,33,33",
		`lasted(x == 2)`:                       ",,0.5,,,",
		`held(big)`:                            "0,0,0.5,,0,0.5",
		`starts(big) + 2*ends(x < 3)`:          "0,1,2,0,1,0",
	} {
		c, err := evaluate(scope, source)
		if err != nil {
			t.Errorf("%s: %v", source, err)
			continue
		}
		var actual []string
		for _, v := range c.ReadAll() {
			actual = append(actual, c.Format(v))
		}
		if strings.Join(actual, ",") != expected {
			t.Errorf("%s: actual %s, expected %s", source, strings.Join(actual, ","), expected)
		}
	}
}

func TestEvaluateErrorMessages(t *testing.T) {
	for source, expected := range map[string]string{
		`stats > 1`:                     "no signal or concept stats; did you mean status?",
		`motor temp > 1`:                `signal("motor temp")`,
		`x = 1`:                         "column 3: write == to compare",
		`not x < 2`:                     "as in !(x < 1)",
		`x >`:                           "unexpected end of expression",
		`mode > "a"`:                    "words have no order",
		`mode && big`:                   `as in mode == "auto"`,
		`x == "1"`:                      "leave out the quotes",
		`s.r < 1`:                       "an array is not one value",
		`min(s.r[2:1])`:                 "an arc that wraps is two slices",
		`abs(x, 1)`:                     "invalid argument count 2 for abs; write abs(x)",
		`mean_over(x, x)`:               "must be a number above zero",
		`big ? "a" : 1`:                 "kinds category and number",
		`x in 1..3`:                     "in takes a list",
		`{a: 1}`:                        "unsupported syntax",
		strings.Repeat("-", 2000) + "x": "levels",
		strings.Repeat("x+", 1e5):       "has 200000 bytes, expected at most 65536",
	} {
		if _, err := evaluate(newTestScope(), source); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.30s: actual %v, expected %q", source, err, expected)
		}
	}
}

// A formula is an expression with a row-by-row oracle, in which NaN is unknown.
type formula struct {
	source   string
	evaluate func(row int) float64
}

func drawNumber(random *rand.Rand, columns []*runlog.Column, depth int) formula {
	switch c, k := columns[random.IntN(len(columns))], float64(random.IntN(3)); {
	case depth > 0 && random.IntN(2) == 0:
		a, b := drawNumber(random, columns, depth-1), drawNumber(random, columns, depth-1)
		op := random.IntN(3)
		return formula{"(" + a.source + " " + "-*/"[op:op+1] + " " + b.source + ")", func(row int) float64 {
			x, y := a.evaluate(row), b.evaluate(row)
			return [...]float64{x - y, x * y, x / y}[op]
		}}
	case random.IntN(3) == 0:
		return formula{fmt.Sprint(k), func(int) float64 { return k }}
	default:
		return formula{c.Name, func(row int) float64 { return c.At(row) }}
	}
}

// drawCondition implements Kleene logic as the minimum, maximum and complement over 0, ½ and 1.
func drawCondition(random *rand.Rand, columns []*runlog.Column, depth int) formula {
	if depth == 0 {
		a, b, op := drawNumber(random, columns, 2), drawNumber(random, columns, 1), random.IntN(6)
		return formula{"(" + a.source + " " + []string{"<", "<=", "==", "!=", ">=", ">"}[op] + " " + b.source + ")", func(row int) float64 {
			if x, y := a.evaluate(row), b.evaluate(row); math.IsNaN(x) || math.IsNaN(y) {
				return 0.5
			} else if [...]bool{x < y, x <= y, x == y, x != y, x >= y, x > y}[op] {
				return 1
			}
			return 0
		}}
	}
	a, b := drawCondition(random, columns, depth-1), drawCondition(random, columns, random.IntN(depth))
	return []formula{
		{"!" + a.source, func(row int) float64 { return 1 - a.evaluate(row) }},
		{"(" + a.source + " && " + b.source + ")", func(row int) float64 { return min(a.evaluate(row), b.evaluate(row)) }},
		{"(" + a.source + " || " + b.source + ")", func(row int) float64 { return max(a.evaluate(row), b.evaluate(row)) }},
	}[random.IntN(3)]
}

func drawColumn(random *rand.Rand, name string, rowCount int, choices ...float64) *runlog.Column {
	c := &runlog.Column{Name: name}
	for range rowCount {
		c.Append(choices[random.IntN(len(choices))])
	}
	return c
}

func TestEvaluateMatchesRowOracle(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, rowCount := range []int{1, 2, 70} {
		columns := []*runlog.Column{drawColumn(random, "a", rowCount, 0, 1, 2, nan), drawColumn(random, "b", rowCount, -1, 1, 2.5, math.Inf(1), nan)}
		scope := newScope(rowCount, columns...)
		for range 500 {
			f := drawCondition(random, columns, random.IntN(4))
			c, err := evaluate(scope, f.source)
			if err != nil {
				t.Fatal(err)
			}
			for row, actual := range c.ReadAll() {
				if expected := f.evaluate(row); actual != expected && (expected != 0.5 || !math.IsNaN(actual)) {
					t.Fatalf("%s with a=%v, b=%v: actual %v, expected %v", f.source, columns[0].At(row), columns[1].At(row), actual, expected)
				}
			}
		}
	}
}

func TestSlidingWindowsMatchGonum(t *testing.T) {
	const runLength, windowSteps = 40, 5 // 2.5 s
	x := drawColumn(rand.New(rand.NewPCG(1, 1)), "x", 3*runLength, 1, 2, 3.5, 1e15, nan, nan)
	mean, _ := evaluate(newScope(runLength, x), "mean_over(x, 2.5)")
	stdDev, _ := evaluate(newScope(runLength, x), "spread_over(x, 2.5)")
	for step := range x.ReadAll() {
		windowValues := slices.DeleteFunc(slices.Clone(x.ReadRange(max(step-windowSteps+1, step-step%runLength), step+1)), math.IsNaN)
		expectedMean, expectedStdDev := stat.PopMeanStdDev(windowValues, nil)
		for _, pair := range [][2]float64{{mean.At(step), expectedMean}, {stdDev.At(step), expectedStdDev}} {
			if math.Abs(pair[0]-pair[1]) > 1e-9*expectedMean || math.IsNaN(pair[0]) != (len(windowValues) == 0) {
				t.Fatalf("step %d, over %v: actual %v, expected %v", step, windowValues, pair[0], pair[1])
			}
		}
	}
}

func TestFormatNameAndQuoteRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	fragments := []string{"a", "in", "not", "true", "inf", "nil", "let", "min", ".", "[0]", "[07]", " ", "\"", "\\", "'", "é", "°", "\x1b", "\n", "1", "-", "$", "\u202e"}
	for range 3000 {
		name := ""
		for range 1 + random.IntN(4) {
			name += fragments[random.IntN(len(fragments))]
		}
		scope := newScope(2, runlog.Column{Name: name, Kind: runlog.Category, Labels: []string{name, name + "?"}}.WithValues([]float64{0, 1}))
		source := expr.FormatName(name) + " == " + expr.Quote(name)
		if c, err := evaluate(scope, source); err != nil || !slices.Equal(c.ReadAll(), []float64{1, 0}) {
			t.Fatalf("%s: actual %v, %v; expected [1 0]", source, c, err)
		}
	}
}

func TestArithmeticPreservesSignalsAndDefinitions(t *testing.T) {
	scope := newScope(3, runlog.Column{Name: "x"}.WithValues([]float64{1, 2, 3}))
	double, err := expr.Parse("2 * x")
	if err != nil {
		t.Fatal(err)
	}
	scope.Definitions = expr.Definitions{"double": double}
	for range 2 {
		actual, err := evaluate(scope, "(1 + 1) * (double + 1) - -double + abs(x - 2) + x")
		if expected := []float64{10, 16, 24}; err != nil || !slices.Equal(actual.ReadAll(), expected) {
			t.Fatalf("actual %v, %v; expected %v", actual, err, expected)
		}
	}
}
