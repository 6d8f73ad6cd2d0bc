package action

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/project"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// countDistinctValues returns the number of distinct non-missing values of c, or maxCount+1 if there are more than maxCount.
func countDistinctValues(c *runlog.Column, maxCount int) int {
	var distinctValues []float64
	for row := 0; row < c.Len() && len(distinctValues) <= maxCount; row++ {
		if v := c.At(row); !runlog.IsMissing(v) && !slices.Contains(distinctValues, v) {
			distinctValues = append(distinctValues, v)
		}
	}
	return len(distinctValues)
}

func chooseMapping(signal runlog.Signal, isInferred bool) Spec {
	spec := Spec{Signal: signal.Name, Mapping: Labels, IsInferred: isInferred}
	name, extent := expr.FormatName(signal.Name), signal.ComputeExtent()
	isInteger := !slices.ContainsFunc(signal.ReadAll(), func(v float64) bool { return v != math.Floor(v) && !runlog.IsMissing(v) })
	switch {
	case strings.HasSuffix(signal.Name, ".nav_state"):
		spec.Mapping = FlightMode
	case signal.Kind.HasLabels() || signal.Constants != nil:
	case signal.Kind == runlog.Bool:
		spec.Mapping = Boolean
	case countDistinctValues(signal.Column, maxLevelCount) <= maxLevelCount, isInteger && extent.Min >= 0 && extent.Max < 64:
		spec.Mapping = Levels
	case extent.Min < 0 && extent.Max > 0:
		spec.Mapping, spec.Cases = Sign, []Case{newCase("positive", name+" > 0"), newCase("negative", name+" < 0"), newCase("zero", name+" == 0")}
	default:
		median := roundForRange(computeLowerQuantile(signal.ReadAll(), 0.5), extent.Max-extent.Min)
		highOperator, lowOperator := " > ", " <= "
		if median >= extent.Max {
			highOperator, lowOperator = " >= ", " < "
		}
		threshold := runlog.FormatNumber(median)
		spec.Mapping, spec.Cases = MedianSplit, []Case{newCase("high", name+highOperator+threshold), newCase("low", name+lowOperator+threshold)}
	}
	return spec
}

func newCase(name, source string) Case {
	parsed, err := expr.Parse(source)
	if err != nil {
		panic(err) // source is built from expr.Name and numbers, so it always parses
	}
	return Case{name, project.Expression{Expr: parsed}}
}

func computeLowerQuantile(values []float64, q float64) float64 {
	finite := numeric.SortFinite(values)
	if len(finite) == 0 {
		return 0
	}
	return finite[int(q*float64(len(finite)-1))]
}

// roundForRange rounds x to the digits that are significant within a range of rangeWidth.
func roundForRange(x, rangeWidth float64) float64 {
	return words.RoundDigits(x, 2+int(math.Log10(max(1, math.Abs(x)/rangeWidth))))
}

func isVelocityCommand(name string) bool {
	parts := words.SplitLower(name)
	return (slices.Contains(parts, "cmd") || slices.Contains(parts, "command") || slices.Contains(parts, "commands")) &&
		(slices.Contains(parts, "linear") || slices.Contains(parts, "angular"))
}

func findVelocitySpec(log *runlog.Log) (Spec, bool) {
	var angularZ, linearX runlog.Signal
	for _, s := range listSignals(log) {
		if !isVelocityCommand(s.Name) || !strings.HasSuffix(words.Normalize(s.Name), "angularz") || s.ComputeExtent().Count == 0 {
			continue
		}
		linearName := strings.Replace(s.Name[:len(s.Name)-1], "angular", "linear", 1) + "x"
		// Prefer the shortest name: it is the final command to the wheels.
		if linear, ok := findSignal(log, linearName); ok && (angularZ.Column == nil || cmp.Or(len(s.Name)-len(angularZ.Name), strings.Compare(s.Name, angularZ.Name)) < 0) {
			angularZ, linearX = s, linear
		}
	}
	if angularZ.Column == nil {
		return Spec{}, false
	}
	z, x := expr.FormatName(angularZ.Name), expr.FormatName(linearX.Name)
	deadBand := computeDeadBand(angularZ.ReadAll())
	return Spec{Signal: angularZ.Name, Mapping: Velocity, IsInferred: true, Cases: []Case{
		newCase("turn left", z+" > "+runlog.FormatNumber(deadBand)), newCase("turn right", z+" < "+runlog.FormatNumber(-deadBand)),
		newCase("forward", x+" > 0"), newCase("reverse", x+" < 0"), newCase("stop", x+" == 0"),
	}}, true
}

// computeDeadBand returns the turn rate below which a command counts as straight. It is 0 unless about 40% or more of the nonzero
// turnRates are small corrections, below a tenth of their 0.95 quantile.
func computeDeadBand(turnRates []float64) float64 {
	magnitudes := slices.DeleteFunc(slices.Clone(turnRates), func(rate float64) bool { return rate == 0 })
	for i, rate := range magnitudes {
		magnitudes[i] = math.Abs(rate)
	}
	threshold := computeLowerQuantile(magnitudes, 0.95) / 10
	if computeLowerQuantile(magnitudes, 0.4) >= threshold {
		return 0
	}
	return words.RoundDigits(threshold, 1)
}
