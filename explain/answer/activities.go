package answer

// Recognitions is the result of classifying clips.
type Recognitions struct {
	Blocks `json:"-"`
	Runs   []Recognition `json:"runs"`
}

// A Recognition is the classification of one clip.
type Recognition struct {
	Run   string  `json:"run"`
	Start float64 `json:"start"`
	End   float64 `json:"end"`
	// Label is empty if the clip has too few frames or values to classify.
	Label         string             `json:"label"`
	Confidence    float64            `json:"confidence"`
	Probabilities map[string]float64 `json:"probabilities,omitempty"`
	// IsNovel is set if the clip may belong to none of the trained classes.
	IsNovel     bool    `json:"novel"`
	Progress    float64 `json:"progress,omitempty"` // completed fraction of a partial clip
	LoggedLabel string  `json:"logged,omitempty"`
	// Anomalies are the clip's significant deviations from the examples of ReferenceLabel.
	ReferenceLabel string          `json:"as,omitempty"`
	Anomalies      []MotionAnomaly `json:"anomalies"`
	// Evidence decomposes the log-odds of Label over AlternativeLabel by object, in descending order.
	AlternativeLabel string           `json:"against,omitempty"`
	Evidence         []ObjectEvidence `json:"evidence,omitempty"`
}

// A MotionAnomaly is one object's deviation from its mean trajectory.
type MotionAnomaly struct {
	Object string  `json:"object"`
	From   float64 `json:"from"` // fraction of the clip
	To     float64 `json:"to"`
	Score  float64 `json:"score"` // in standard deviations
	Signal string  `json:"signal,omitempty"`
	Offset float64 `json:"offset,omitempty"` // in the signal's unit
	Factor float64 `json:"factor,omitempty"` // distance moved, as a multiple of the mean
	Text   string  `json:"text"`
}

// ObjectEvidence is one row of an object by time heat map.
type ObjectEvidence struct {
	Object   string    `json:"object"`
	Total    float64   `json:"total"`
	TimeBins []float64 `json:"times"` // one for each twelfth of the clip
}

// ActivityTimelines is the result of segmenting runs.
type ActivityTimelines struct {
	Runs []ActivityTimeline `json:"runs"`
}

// An ActivityTimeline is one run's segments. The gaps between them are background.
type ActivityTimeline struct {
	Run      string    `json:"run"`
	Segments []Segment `json:"segments"`
}

// A Segment has the times of its first and last steps.
type Segment struct {
	Label string  `json:"label"`
	Start float64 `json:"start"`
	End   float64 `json:"end"`
}

// A LiveSegment is an update from a live stream. End is nil for the provisional label of a segment in progress.
type LiveSegment struct {
	Run   string   `json:"run"`
	Label string   `json:"label"`
	Start float64  `json:"start"`
	End   *float64 `json:"end,omitempty"`
}

// ActivityResult holds the fields of an [Answer] about an actor's activities.
type ActivityResult struct {
	Recognition *Recognition `json:"recognition,omitempty"`
	// Segments covers the whole run.
	Segments []Segment `json:"segments,omitzero"`
}

// A Recognizer describes a trained activity model.
type Recognizer struct {
	Blocks         `json:"-"`
	Activities     []ActivityClass `json:"activities"`
	Objects        []string        `json:"objects"`
	TopObjects     []string        `json:"telling"` // those with the largest weights in the forest
	Accuracy       float64         `json:"accuracy"`
	ExcludedLabels []string        `json:"left_out,omitempty"`
}

// An ActivityClass is one trained class with the median duration of its examples.
type ActivityClass struct {
	Label         string  `json:"label"`
	ExampleCount  int     `json:"examples"`
	MedianSeconds float64 `json:"seconds"`
}

// ActivityScores are the result of cross-validation.
type ActivityScores struct {
	Blocks          `json:"-"`
	GroupColumn     string             `json:"by"`
	FoldCount       int                `json:"folds"`
	ClipCount       int                `json:"clips"`
	Accuracy        float64            `json:"accuracy"`
	PartialAccuracy map[string]float64 `json:"partial"` // by the percentage of the clip that was observed
	Confidence      float64            `json:"confidence"`
	NovelCount      int                `json:"novel"`
	SegmentF1       *float64           `json:"segmental_f1,omitempty"`
	Labels          []string           `json:"labels"`
	Confusion       [][]int            `json:"confusion"` // a row for each true label
	Precision       []float64          `json:"precision"`
	Recall          []float64          `json:"recall"`
}
