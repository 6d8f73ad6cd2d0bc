package answer

// Info summarizes a log.
type Info struct {
	Blocks    `json:"-"`
	RunCount  int      `json:"runs"`
	StepCount int      `json:"steps"`
	Warnings  []string `json:"warnings"`
	Streams   []Stream `json:"streams"`
	// Action is the signal that actions come from, if one was found.
	Action     string      `json:"action,omitempty"`
	Events     []Event     `json:"events,omitzero"`
	Parameters []Parameter `json:"parameters,omitzero"`
}

// An Event is a log line or a command.
type Event struct {
	Moment
	Level  string `json:"level"` // "command" for a command
	Source string `json:"source"`
	Text   string `json:"text"`
}

// A Parameter is a setting at the start of a run, or from ChangeTime on.
type Parameter struct {
	Run        string   `json:"run"`
	Name       string   `json:"name"`
	Value      string   `json:"value"`
	ChangeTime *float64 `json:"changed,omitempty"`
}

// A Stream is a topic or a table.
type Stream struct {
	Name            string   `json:"name"`
	Type            string   `json:"type,omitempty"`
	MessageCount    int      `json:"messages"`
	UndecodedReason string   `json:"undecoded,omitempty"`
	Signals         []Signal `json:"signals,omitzero"`
}

// A Signal is a recorded field. Min and Max are over its finite values.
type Signal struct {
	Name  string   `json:"name"`
	Field string   `json:"field"`
	Kind  string   `json:"kind"`
	Count int      `json:"count"`
	Min   *float64 `json:"min"`
	Max   *float64 `json:"max"`
}
