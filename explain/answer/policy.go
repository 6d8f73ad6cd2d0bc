package answer

import "github.com/debrief-workbench/debrief/concepts/expr"

// A PolicyListing is the complete policy as ordered rules.
type PolicyListing struct {
	Blocks    `json:"-"`
	Rules     []OrderedRule `json:"rules"`
	Default   string        `json:"default"` // "" if the default is no action
	StepCount int           `json:"steps"`
	// Fidelity is the fraction of all steps whose action the rules predict.
	Fidelity     float64  `json:"fidelity"`
	HeldOut      *HeldOut `json:"held_out,omitempty"`
	LiteralCount int      `json:"literals"`
	// Expression evaluates to the predicted action.
	Expression string         `json:"expression"`
	Memory     []ActionMemory `json:"memory,omitempty"`
	// UnexplainedActions have no significant rule.
	UnexplainedActions []string `json:"unexplained,omitempty"`
	CheckCommand       string   `json:"check"`
}

// An OrderedRule also counts the steps where it is the first matching rule.
type OrderedRule struct {
	Rule
	DecidedCount int `json:"decided"`
	CorrectCount int `json:"right"`
}

// HeldOut is the fidelity on held-out steps of rules that were learned without them.
type HeldOut struct {
	RunCount  int     `json:"runs"` // 0 if the last quarter of each run was held out
	StepCount int     `json:"steps"`
	Fidelity  float64 `json:"fidelity"`
}

// ActionMemory is the Memory of one action in a PolicyListing.
type ActionMemory struct {
	Action string `json:"action"`
	Rule   *Rule  `json:"rule,omitempty"` // a rule with terms on earlier steps
	Memory
}

// Concepts lists the conditions that answers are built from.
type Concepts struct {
	Blocks          `json:"-"`
	StepCount       int              `json:"steps"`
	Concepts        []Concept        `json:"concepts"`
	ExcludedSignals []ExcludedSignal `json:"barred"`
}

// A Concept is a condition with its step counts.
type Concept struct {
	Name         string `json:"name,omitempty"` // empty if it was discovered
	When         string `json:"when"`
	Text         string `json:"say"`
	TrueCount    int    `json:"holds"`
	UnknownCount int    `json:"unknown"`
}

// An ExcludedSignal is never used in a condition.
type ExcludedSignal struct {
	Name string `json:"name"`
	Why  string `json:"why"`
}

// A Diff describes where a new version of a robot's software acts differently from an old one.
type Diff struct {
	Blocks     `json:"-"`
	HasChanged bool    `json:"changed"`
	Old        Version `json:"old"`
	New        Version `json:"new"`
	// Changes are conditions that occur in both versions' logs with different actions.
	Changes []Difference `json:"changes"`
	// Confounded are differences that the situation may explain. Unmatched are conditions that occur in only one version.
	Confounded []Difference `json:"doubts"`
	Unmatched  []Difference `json:"unmatched"`
	// UntestedActions could not be compared.
	UntestedActions []string `json:"untested"`
	// DisjointSignals have values that hardly overlap between the versions.
	DisjointSignals []string `json:"apart"`
}

// A Version is one side of a Diff.
type Version struct {
	RunCount int `json:"runs"`
	ActionCounts
	// ExclusiveSignals were not logged by the other version.
	ExclusiveSignals []string `json:"unshared,omitempty"`
	// UnreadFiles has one error message for each skipped file.
	UnreadFiles []string `json:"unread,omitempty"`
}

// A Difference is a condition with each version's actions under it. When is an expression that `debrief steps --where` accepts.
type Difference struct {
	Action string       `json:"action"`
	When   string       `json:"when"`
	Text   string       `json:"text"`
	Old    ActionCounts `json:"old"`
	New    ActionCounts `json:"new"`
}

// ActionCounts counts one version's actions at a set of steps.
type ActionCounts struct {
	StepCount         int            `json:"steps"`
	OccurrenceCount   int            `json:"occasions,omitempty"` // maximal spans of those steps
	StepCountByAction map[string]int `json:"actions"`
	CheckCommand      string         `json:"check,omitempty"`
}

// A Teaching is the state of an interactive session that learns a concept.
type Teaching struct {
	Name   string `json:"name"`
	Blocks `json:"-"`
	// LabeledSteps are the teacher's answers, oldest first.
	LabeledSteps []LabeledStep `json:"marks"`
	// PositiveCount and NegativeCount count the steps on which all consistent conditions agree, and UndecidedCount the rest.
	PositiveCount  int  `json:"yes"`
	NegativeCount  int  `json:"no"`
	UndecidedCount int  `json:"open"`
	IsConverged    bool `json:"sure"`
	// When is the simplest consistent condition, true at MatchCount steps. It is empty until there is an example of each class.
	When       string     `json:"when,omitempty"`
	Expr       *expr.Expr `json:"-"` // When, parsed
	MatchCount int        `json:"matched,omitempty"`
	// Alternatives are other short consistent conditions, and Narrowest is the most specific one.
	Alternatives []string `json:"rivals,omitempty"`
	Narrowest    string   `json:"narrowest,omitempty"`
	// Conflict is set if no condition is consistent: a negative example, the positive one that contradicts it, and any others
	// involved.
	Conflict []LabeledStep `json:"conflict,omitempty"`
	// SavedPath is the project file that the concept was added to.
	SavedPath string `json:"saved,omitempty"`
}

// A LabeledStep is a positive or negative example.
type LabeledStep struct {
	Moment
	Step       int  `json:"-"`
	IsPositive bool `json:"example"`
}
