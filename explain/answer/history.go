package answer

import "github.com/debrief-workbench/debrief/internal/jsonio"

// QueryResult holds the fields of an [Answer] to a history query.
type QueryResult struct {
	// Value is nil for the mean or extreme of no rows, and for a query without a scalar result.
	Value *Value `json:"value,omitempty"`
	Unit  string `json:"unit,omitempty"`
	// MatchCount is the number of rows that the check lists.
	MatchCount int `json:"matched"`
	// Label is the selected group of a query such as "which destination".
	Label  string  `json:"label,omitempty"`
	Groups []Group `json:"groups,omitempty"`
	Tasks  []Task  `json:"tasks,omitempty"`
}

// A Value is Number or, if IsBool is set, Bool.
type Value struct {
	Number       float64
	Bool, IsBool bool
}

func (v Value) MarshalJSON() ([]byte, error) {
	if v.IsBool {
		return jsonio.Marshal(v.Bool)
	}
	return jsonio.Marshal(v.Number)
}

// A Group is the tasks that share a label, such as a day or a destination.
type Group struct {
	Label      string   `json:"label"`
	MatchCount int      `json:"matched"`
	Value      *float64 `json:"value,omitempty"`
}

// A Task is one row of a result. At is its start in display time; Start is the same as a date, if the log has dates.
type Task struct {
	Moment
	Start       string     `json:"start,omitempty"`
	Task        string     `json:"task,omitempty"`
	Source      string     `json:"source,omitempty"`
	Destination string     `json:"destination,omitempty"`
	Object      string     `json:"object,omitempty"`
	Person      string     `json:"person,omitempty"`
	Status      string     `json:"status,omitempty"`
	Duration    *float64   `json:"duration,omitempty"`
	Distance    *float64   `json:"distance,omitempty"`
	Route       []Waypoint `json:"route,omitempty"`
}

// A Waypoint is the start, a turning point or the end of a route.
type Waypoint struct {
	At       float64 `json:"at"`
	X        float64 `json:"x"`
	Y        float64 `json:"y"`
	Location string  `json:"place,omitempty"` // the nearest named one
}

// An UnknownPhrase is a phrase that the parser could not resolve.
type UnknownPhrase struct {
	Phrase         string   `json:"phrase"`
	NearestPhrases []string `json:"nearest,omitempty"`
	// RejectionReason explains, in a dialogue, why the previous replacement was rejected.
	RejectionReason string `json:"-"`
}
