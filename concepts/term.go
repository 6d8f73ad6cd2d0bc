package concepts

import (
	"fmt"
	"math"
	"strings"

	"github.com/debrief-workbench/debrief/concepts/dnf"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/runlog"
)

// Form is the way in which a term is computed from signals.
type Form string

const (
	Declared       Form = "concept"   // a named condition from the project file
	Flag           Form = "flag"      // a Boolean signal
	Presence       Form = "presence"  // whether a signal has a value
	Categorical    Form = "choice"    // a signal with a small set of unordered values
	Numeric        Form = "quantity"  // a numeric signal
	Magnitude      Form = "magnitude" // the absolute value of a signal
	ArcMin         Form = "least"     // over adjacent sensors
	ArcMax         Form = "greatest"
	Sum            Form = "sum"
	Delayed        Form = "delayed" // a signal's value LagSteps steps earlier
	WindowMin      Form = "lowest"  // of a signal over the last LagSteps steps
	WindowMax      Form = "highest"
	PreviousAction Form = "previous" // whether an action was taken at the previous step
	Successor      Form = "sequel"   // whether an action has just ended, or has lasted LagSeconds
)

// A Term is a value at each step, for a literal to test.
type Term struct {
	Form   Form   `json:"form"`
	Source string `json:"source"` // as an expression
	// Names lists the concept, signals or array that Source references.
	Names   []string  `json:"names"`
	Weights []float64 `json:"weights,omitempty"` // of a sum
	Arc     *Arc      `json:"arc,omitempty"`
	// A lagged term reads LagSteps earlier steps, which span LagSeconds. IsBinary is true if its signal is a flag.
	LagSteps   int     `json:"steps,omitempty"`
	LagSeconds float64 `json:"seconds,omitempty"`
	IsBinary   bool    `json:"binary,omitempty"`
	// BearingsDegrees are the directions of the laser rays in Names, or of an arc's two ends, counterclockwise from forward.
	BearingsDegrees []float64 `json:"bearings,omitempty"`
}

// An Arc is Width consecutive elements of an array of Length elements, starting at From and wrapping at the end.
type Arc struct {
	From   int `json:"from"`
	Width  int `json:"width"`
	Length int `json:"length"`
}

// formatSlices formats a as one slice of array, or two if it wraps.
func (a Arc) formatSlices(array string) []string {
	switch end := a.From + a.Width; {
	case a.Width == a.Length:
		return []string{array}
	case end > a.Length:
		return []string{fmt.Sprintf("%s[%d:%d]", array, a.From, a.Length), fmt.Sprintf("%s[0:%d]", array, end-a.Length)}
	default:
		return []string{fmt.Sprintf("%s[%d:%d]", array, a.From, end)}
	}
}

// Size returns the number of references to a signal or concept in t.Source.
func (t *Term) Size() int {
	if t.Arc != nil {
		return len(t.Arc.formatSlices(""))
	}
	return len(t.Names)
}

// IsValid reports whether a deserialized term has the fields that its Form requires.
func (t *Term) IsValid() bool {
	return t != nil && t.Source != "" && len(t.Names) > 0 && (t.Form != Sum || len(t.Weights) == len(t.Names)) &&
		(t.BearingsDegrees == nil || t.Arc == nil && len(t.BearingsDegrees) == len(t.Names) || t.Arc != nil && len(t.BearingsDegrees) == 2)
}

func (t *Term) isEqual(other *Term) bool { return t.Source == other.Source && t.Form == other.Form }

func (t *Term) isNominal() bool {
	return t.Form == Declared || t.Form == Flag || t.Form == Presence || t.Form == Categorical || t.Form == Successor || t.Form == PreviousAction || t.IsBinary
}

// getPenaltyFactor returns the penalty of a test of t, relative to that of a test of a raw signal.
func (t *Term) getPenaltyFactor() float64 {
	switch t.Form {
	case Declared:
		return 0.5
	case Magnitude, Presence:
		return 1.3
	case ArcMin, ArcMax, Delayed, WindowMin, WindowMax:
		return 1.5 + 0.1*float64(t.Size())
	case Sum:
		return 1.5 * float64(t.Size())
	}
	return 1
}

// FormatSum formats a weighted sum of operands, with multiplySign between each weight and its operand.
func FormatSum(weights []float64, operands []string, multiplySign string) string {
	var b strings.Builder
	for i, w := range weights {
		switch {
		case w < 0 && i == 0:
			b.WriteString("-")
		case w < 0:
			b.WriteString(" - ")
		case i > 0:
			b.WriteString(" + ")
		}
		if math.Abs(w) != 1 {
			b.WriteString(runlog.FormatNumber(math.Abs(w)) + multiplySign)
		}
		b.WriteString(operands[i])
	}
	return b.String()
}

// A Literal is one test of a term. For a Boolean term, dnf.Equal means true and dnf.NotEqual means false.
type Literal struct {
	Term  *Term   `json:"term"`
	Op    dnf.Op  `json:"op"`
	Value float64 `json:"value,omitempty"`
	Label string  `json:"label,omitempty"` // replaces Value for a named category
	// ThresholdRange is the interval of thresholds that fit the logs equally well. It is zero if the interval is narrow.
	ThresholdRange [2]float64 `json:"leeway,omitzero"`
}

// Negate returns the opposite test. Where the term is missing, neither holds.
func (l Literal) Negate() Literal {
	l.Op = l.Op.Negate()
	return l
}

// IsBoolean reports whether the term is itself a condition.
func (l Literal) IsBoolean() bool { return l.Term.isNominal() && l.Term.Form != Categorical }

func (l Literal) String() string {
	switch {
	case l.IsBoolean() && l.Op == dnf.Equal:
		return l.Term.Source
	case l.IsBoolean():
		return "!" + l.Term.Source
	case l.Label != "":
		return fmt.Sprintf("%s %s %s", l.Term.Source, l.Op, expr.Quote(l.Label))
	}
	return fmt.Sprintf("%s %s %s", l.Term.Source, l.Op, runlog.FormatNumber(l.Value))
}
