package baseline

import (
	"fmt"
	"math"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/internal/words"
	"github.com/debrief-workbench/debrief/runlog"
)

// A Suggestion is an invariant of the healthy runs, as a condition for a project file.
type Suggestion struct {
	Kind       Kind
	Subject    string // a signal, or a topic for a Gap
	Command    string // set for a TrackingError
	Condition  string
	Range      Interval // for a LevelShift or a Trend; for other kinds High is the limit
	IsCentered bool     // Range is relative to the run's first value
}

// SuggestAssumptions returns the invariants that are simple enough to edit. formatName formats a signal name for an expression.
func (m *Model) SuggestAssumptions(formatName func(signal string) string) (suggestions []Suggestion) {
	signalByStream := map[string]string{}
	for _, mon := range m.monitors {
		expression := formatName(mon.subject)
		if mon.sourceKind == arraySource {
			expression = "min(" + expression + ")"
		}
		for _, d := range mon.detectors {
			suggestion := Suggestion{Subject: mon.subject}
			switch d := d.(type) {
			case *shiftDetector:
				signalByStream[mon.stream] = expression
				if d.side == above {
					d.fillSuggestion(&suggestion, expression, formatName)
				}
			case *stuckDetector:
				if limit := words.RoundDigits(max(3*d.maxSeconds, 1), 2); d.kind == Stuck {
					suggestion.Kind, suggestion.Range.High, suggestion.Condition = Stuck, limit, fmt.Sprintf("held(delta(%s) == 0) < %s", expression, runlog.FormatNumber(limit))
				}
			case *gapDetector:
				if !mon.isTable && signalByStream[mon.stream] != "" {
					suggestion.Kind, suggestion.Range.High, suggestion.Condition = Gap, d.periodSeconds, "known("+signalByStream[mon.stream]+")"
				}
			}
			if suggestion.Condition != "" {
				suggestions = append(suggestions, suggestion)
			}
		}
	}
	return suggestions
}

func (f *feature) fillSuggestion(suggestion *Suggestion, expression string, formatName func(string) string) {
	padExtent := func(b *band) Interval { return PadRange(b.extent.Low, b.extent.High) }
	suggestion.Kind, suggestion.Range, suggestion.IsCentered = f.kind, padExtent(f.bands[0]), f.hasRunOffsets()
	switch model := f.regression; f.kind {
	case LevelShift:
		if suggestion.IsCentered {
			expression = fmt.Sprintf("%s - first(%[1]s)", expression)
			// A single first value is noisier than the median on which the band is centered.
			width := suggestion.Range.High - suggestion.Range.Low
			suggestion.Range = PadRange(min(f.bands[0].extent.Low, -width/1.25), max(f.bands[0].extent.High, width/1.25))
		}
		for code, b := range f.bands {
			if code > 0 && b != nil && !suggestion.IsCentered {
				action := expr.FormatName(f.action.Name)
				if f.actionLag > 0 {
					action = "prev(" + action + ")"
				}
				suggestion.Condition += fmt.Sprintf("%s == %s ? %s : ", action, expr.Quote(f.action.Labels[code-1]), padExtent(b).FormatCondition(expression))
			}
		}
		suggestion.Condition += suggestion.Range.FormatCondition(expression)
	case Noise:
		suggestion.Condition = fmt.Sprintf("abs(delta(%s)) <= %s", expression, runlog.FormatNumber(suggestion.Range.High))
	case Trend:
		suggestion.Range = PadRange(f.rateRange.Low, f.rateRange.High)
		suggestion.Condition = suggestion.Range.FormatCondition(fmt.Sprintf("rate(%s)", expression))
	case TrackingError:
		command := formatName(model.inputs[0])
		if model.delay > 0 {
			command = "prev(" + command + ")"
		}
		if model.window > 1 {
			command = fmt.Sprintf("mean_over(%s, %s)", command, words.FormatRounded((float64(model.window)-0.5)*model.periodSeconds, 3))
		}
		center, weight := words.RoundDigits(model.intercept, 2), words.RoundDigits(model.weights[0], 3)
		suggestion.Command, suggestion.Range = model.inputs[0], PadRange(0, 1.2*max(math.Abs(suggestion.Range.Low), math.Abs(suggestion.Range.High)))
		bounds := Interval{words.RoundDigits(center-suggestion.Range.High, 3), words.RoundDigits(center+suggestion.Range.High, 3)}
		suggestion.Condition = bounds.FormatCondition(concepts.FormatSum([]float64{1, -weight}, []string{expression, command}, " * "))
	}
}
