package answer

import "time"

// A RunSummary is one line of the list of runs.
type RunSummary struct {
	Outcome
	HasFailed bool `json:"failed"` // Result is any kind of failure
	StepCount int  `json:"steps"`
}

// A Timeline is the actions, violations and events of one run. Its times are display times, which --at accepts.
type Timeline struct {
	RunSummary
	// The range is from the run's first record to its last.
	TimeRange
	Unit      string    `json:"unit"`           // of its times: "s", "ms" and so on, or "step"
	StartDate time.Time `json:"began,omitzero"` // the date and time of From, if the log has dates
	Times     []float64 `json:"-"`              // of its steps
	// Actions lists the labels of all runs, so that their indexes are the same in every run. It is nil if the log has no action.
	Actions []string `json:"actions"`
	// ActionSpans are in time order, and omit steps with no action.
	ActionSpans []ActionSpan `json:"bands"`
	// Assumptions has one entry for each declared assumption, even if this run never violated it.
	Assumptions []ViolationSpans `json:"assumptions"`
	Events      []Event          `json:"events"`
}

// A TimeRange is a part of a run. A range of steps ends at the start of the next step, or at the run's last step.
type TimeRange struct {
	From float64 `json:"from"`
	To   float64 `json:"to"`
}

// An ActionSpan is one occurrence of an action. ActionIndex indexes the timeline's Actions.
type ActionSpan struct {
	TimeRange
	ActionIndex int `json:"action"`
}

// ViolationSpans are the ranges in which an assumption was false.
type ViolationSpans struct {
	Name  string      `json:"name"`
	Text  string      `json:"say"` // describes the violation: "my camera image is noisy"
	Spans []TimeRange `json:"broken"`
}

// A Series is a quantity over one run, at its recorded rate. A value is NaN where it is missing or its topic is stale.
type Series struct {
	Name, Unit    string
	Times, Values []float64
	// FormatValue formats a value as a table cell, so a category gives its label.
	FormatValue func(float64) string
}

// A PlottedSignal is a quantity to plot, with the thresholds that rules compare it with.
type PlottedSignal struct {
	Source     string // a signal's name, or an expression
	Thresholds []float64
}

// A ConceptValue is the value of a concept at one step.
type ConceptValue struct {
	Name    string // the declared name, or else the expression
	Text    string // the value in English; the positive phrase if it is not known
	IsKnown bool
	IsTrue  bool
}

// The marks of a task network's nodes at one time of a run.
const (
	MarkDone    = "✓"
	MarkCurrent = "▶"
	MarkNext    = "→"
	MarkSkipped = "✗"
	MarkPending = "·"
)
