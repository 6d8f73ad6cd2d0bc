package answer

import "github.com/debrief-workbench/debrief/runlog"

// Skills is the result of segmenting unlabeled runs into skills.
type Skills struct {
	Blocks          `json:"-"`
	Signals         []string `json:"signals"`            // those that discriminate the skills
	ExcludedSignals []string `json:"left_out,omitempty"` // varying signals that are unrelated to the skills
	// Effector is the object whose endpoints the anchors cluster.
	Effector string             `json:"effector,omitempty"`
	Skills   []Skill            `json:"skills"`
	Runs     []ActivityTimeline `json:"runs"`
}

// A Skill summarizes the occurrences of one discovered skill.
type Skill struct {
	Label               string   `json:"label"`
	OccurrenceCount     int      `json:"occasions"`
	RunCount            int      `json:"runs"`
	StepCount           int      `json:"steps"`
	MedianSeconds       float64  `json:"lasts"`
	DistinctiveFeatures []string `json:"traits,omitempty"`
	Anchors             []Anchor `json:"anchors,omitempty"`
}

// An Anchor is a cluster of a skill's endpoints, in the frame of an object or of the world.
type Anchor struct {
	Frame         string    `json:"frame"`
	IsRotating    bool      `json:"turns,omitempty"` // the frame rotates with the object
	Offset        []float64 `json:"offset"`
	EndpointCount int       `json:"ends"`
	StdDev        float64   `json:"spread"`
}

// Movements are skills learned from demonstrations.
type Movements struct {
	Blocks `json:"-"`
	Skills []Movement `json:"skills"`
}

// A Movement is one learned skill. Its distances are in the logs' units.
type Movement struct {
	Label              string   `json:"label"`
	Signals            []string `json:"signals"`
	DemonstrationCount int      `json:"demonstrations"`
	Frame              string   `json:"frame"`
	Anchors            []Anchor `json:"anchors,omitempty"`
	DurationSeconds    float64  `json:"lasts"`
	Length             float64  `json:"length"`
	// PrimitiveError and KeyframeError are the RMS distances of the primitive and the spline from the aligned demonstrations.
	PrimitiveError       float64    `json:"error"`
	KeyframeError        float64    `json:"keyframe_error"`
	RotationErrorDegrees float64    `json:"degrees,omitempty"` // the primitive's RMS
	Keyframes            []Keyframe `json:"keyframes"`
}

// A Keyframe is the mean pose at one phase of a movement, in its frame. StdDev is that of the demonstrations' positions.
type Keyframe struct {
	At     float64   `json:"t"`
	Pose   []float64 `json:"pose"`
	StdDev float64   `json:"spread"`
}

// A Replay is the trajectory of a played skill, or the reason why it was not played.
type Replay struct {
	Blocks  `json:"-"`
	Skill   string   `json:"skill"`
	Signals []string `json:"signals"`
	// MissingObject is the reference object that the scene lacks, and Substitutes are the objects that it has.
	MissingObject  string          `json:"missing,omitempty"`
	Substitutes    []string        `json:"substitutes,omitempty"`
	Extrapolations []Extrapolation `json:"outside,omitempty"`
	Times          []float64       `json:"times,omitempty"`
	Poses          [][]float64     `json:"poses,omitempty"`
	// Table is the trajectory as a log. It is nil if the skill was not played.
	Table *runlog.Table `json:"-"`
}

// An Extrapolation is a start or goal whose Distance from the nearest demonstrated one exceeds MaxDistance.
type Extrapolation struct {
	Endpoint    string  `json:"end"`              // "start" or "goal"
	IsRotation  bool    `json:"turned,omitempty"` // the distances are angles in degrees
	Distance    float64 `json:"nearest"`
	MaxDistance float64 `json:"limit"`
}
