package expr_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/runlog"
)

func TestHistoryBatchesMatchCompleteRun(t *testing.T) {
	const stepCount = 200
	random := rand.New(rand.NewPCG(1, 2))
	x, mode := &runlog.Column{Name: "x"}, &runlog.Column{Name: "mode", Kind: runlog.Category, Labels: []string{"auto", "manual", "off"}}
	for step := range stepCount {
		x.Append(float64(random.IntN(10)))
		mode.Append(float64(random.IntN(3)))
		if step < 3 || random.IntN(12) == 0 {
			x.Set(step, nan)
		}
	}
	fullScope := newScope(stepCount, x, mode)
	for _, source := range []string{"first(x)", "prev(x, 4)", "prev(mode)", `first(mode) == mode`, "rate(delta(x))", "held(x > 1)", "lasted(x > 1)",
		"starts(x > 4) || ends(x > 7)", "max_over(x, 2.2) - min_over(prev(x), 1)", "1 < held(max_over(x, 1) > 4) < 3"} {
		e, _ := expr.Parse(source)
		expected, _ := fullScope.EvaluateColumn(e)
		var history expr.History
		for from := 0; from < stepCount; {
			to := min(stepCount, from+1+random.IntN(2)*random.IntN(6))
			// Each batch has its own label codes, as it does when a file is read incrementally.
			batchMode := &runlog.Column{Name: "mode", Kind: runlog.Category}
			for _, v := range mode.ReadRange(from, to) {
				if !slices.Contains(batchMode.Labels, mode.Format(v)) {
					batchMode.Labels = append(batchMode.Labels, mode.Format(v))
				}
				batchMode.Append(float64(slices.Index(batchMode.Labels, mode.Format(v))))
			}
			batch := newScope(to-from, runlog.Column{Name: "x"}.WithValues(x.ReadRange(from, to)), batchMode)
			batch.Steps.Source.Times, batch.History = fullScope.Steps.Source.Times[from:to], &history
			actual, err := batch.EvaluateColumn(e)
			history.Advance()
			if err != nil {
				t.Fatal(err)
			}
			for i, v := range actual.ReadAll() {
				if actual.Format(v) != expected.Format(expected.At(from+i)) {
					t.Fatalf("%s at step %d: actual %q, expected %q", source, from+i, actual.Format(v), expected.Format(expected.At(from+i)))
				}
			}
			from = to
		}
	}
}

func TestListMeasures(t *testing.T) {
	near, _ := expr.Parse("gap < 1")
	battery, _ := expr.Parse("battery > 20")
	definitions := expr.Definitions{"near": near, "battery": battery}
	for source, expected := range map[string]string{
		`abs(v - cmd.x) < 0.1`:          `[abs(v - cmd.x)]`,
		`8 <= x <= 10 && mode == "on"`:  `[x]`,
		`a < b + 1 || !near`:            `[a - (b + 1) gap]`,
		`battery && min(r[2:5]) > 1e-7`: `[signal("battery") min(r[2:5])]`,
		`docked`:                        `[]`,
	} {
		e, _ := expr.Parse(source)
		if actual := fmt.Sprint(definitions.ListMeasures(e)); actual != expected {
			t.Errorf("%s: actual %s, expected %s", source, actual, expected)
		}
	}
}
