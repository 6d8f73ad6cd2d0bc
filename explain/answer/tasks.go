package answer

// Networks describes task networks. If there is only one, its fields also appear at the top level.
type Networks struct {
	Blocks `json:"-"`
	*Network
	Tasks []Network `json:"tasks"`
}

// A Network is the task network of one task.
type Network struct {
	Task               string `json:"task"`
	DemonstrationCount int    `json:"demonstrations"`
	// Order is the transitive reduction of the ordering of steps, and Support has a count for each of its pairs.
	Order             [][2]string      `json:"order"`
	Support           []Proportion     `json:"support"`
	Tree              Subtask          `json:"tree"`
	Subgoals          [][]string       `json:"subgoals,omitempty"` // for each subgoal, the steps since the previous one
	NonconformingRuns []RunConformance `json:"faulty"`
}

// A Subtask is a node of a task network: a step, or Parts that are ordered according to Kind.
type Subtask struct {
	Name               string    `json:"name"`
	Kind               string    `json:"kind"`
	RunCount           int       `json:"runs"`
	IsOptional         bool      `json:"optional,omitempty"`
	IsRepeated         bool      `json:"repeats,omitempty"`
	HasContiguousParts bool      `json:"blocks,omitempty"`
	Order              [][2]int  `json:"order,omitempty"`    // pairs of indexes into Parts, for a partial order
	Preconditions      []string  `json:"requires,omitempty"` // as expressions
	Effects            []string  `json:"effects,omitempty"`
	Parts              []Subtask `json:"parts,omitempty"`
}

// Conformance lists which runs conform to their task's network.
type Conformance struct {
	Blocks `json:"-"`
	Runs   []RunConformance `json:"runs"`
}

// A RunConformance describes the first constraint that a run violated, if any.
type RunConformance struct {
	Run          string      `json:"run"`
	Task         string      `json:"task,omitempty"`
	IsConforming bool        `json:"ok"`
	Reason       string      `json:"reason"`
	Kind         string      `json:"kind,omitempty"`
	At           *float64    `json:"at,omitempty"`
	Step         string      `json:"step,omitempty"`
	Support      *Proportion `json:"support,omitempty"`
}

// TaskResult holds the fields of an [Answer] about a task's steps.
type TaskResult struct {
	Tree *Subtask `json:"tree,omitempty"`
	// IsRequired reports whether an order is a constraint, and IsAllowed whether the queried order is valid.
	IsRequired *bool       `json:"required,omitempty"`
	IsAllowed  *bool       `json:"possible,omitempty"`
	Support    *Proportion `json:"support,omitempty"`
	// Skipped lists the required steps that a run omitted. Here and in RemainingSteps, an entry is a step or its alternatives.
	Skipped            [][]string `json:"skipped,omitzero"`
	Next               []NextStep `json:"next,omitzero"`
	RemainingSteps     [][]string `json:"left,omitzero"`
	EndProbability     *float64   `json:"p_end,omitempty"`
	RemainingStepCount *float64   `json:"steps_left,omitempty"`
	RemainingSeconds   *float64   `json:"seconds_left,omitempty"`
	OrderViolations    []string   `json:"breaches,omitempty"`
}

// A NextStep is a step whose prerequisites are met.
type NextStep struct {
	Step        string  `json:"step"`
	Probability float64 `json:"likelihood"`
	Seconds     float64 `json:"seconds,omitempty"`
}
