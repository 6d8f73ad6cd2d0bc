package answer

import "github.com/debrief-workbench/debrief/internal/numeric"

// DiagnosticResult holds the fields of an [Answer] about failures, forecasts and assumptions.
type DiagnosticResult struct {
	// Violations names the assumptions violated at the queried step. For KindWhy and KindWhyNot, only the related ones.
	Violations       []string     `json:"violations,omitzero"`
	ViolationDetails []Violation  `json:"broken,omitempty"` // one for each of Violations
	Diagnoses        []Diagnosis  `json:"runs,omitzero"`
	Forecast         *Assessment  `json:"forecast,omitempty"`
	NearestRuns      []Outcome    `json:"nearest,omitempty"`
	Assumptions      []Assumption `json:"assumptions,omitzero"`
}

// A Violation is an assumption that has been false from time Since.
type Violation struct {
	Name  string  `json:"name"`
	Since float64 `json:"since"`
	// Condition is the related condition of the answer, and Link is "affects" or "coincided".
	Condition string `json:"condition,omitempty"`
	Link      string `json:"link,omitempty"`
}

// An Assumption is a declared or learned condition that the robot relies on.
type Assumption struct {
	Name      string `json:"name"`
	Condition string `json:"holds"`
	Text      string `json:"say"`
	IsLearned bool   `json:"learnt"`
	// ViolatedSteps is nil for a learned assumption.
	ViolatedSteps *Proportion `json:"broken,omitempty"`
}

// A Proportion is a count of positive cases with the total count.
type Proportion = numeric.Proportion

// An Outcome is how a run ended.
type Outcome struct {
	Run     string  `json:"run"`
	Result  string  `json:"result"`
	Seconds float64 `json:"seconds"`
}

// Diagnoses has one diagnosis for each selected run.
type Diagnoses struct {
	Blocks `json:"-"`
	Runs   []Diagnosis `json:"runs"`
}

// A Diagnosis lists the anomalies of one run.
type Diagnosis struct {
	Outcome
	Basis               string    `json:"basis"` // which runs form the baseline
	BaselineRunCount    int       `json:"against"`
	Findings            []Finding `json:"findings"`
	ForecastDropTime    *float64  `json:"forecast_fell,omitempty"`
	PolicyDeviationTime *float64  `json:"left_policy,omitempty"`
	SimilarRuns         []Outcome `json:"similar,omitempty"`
	Text                string    `json:"text"`
	CheckCommand        string    `json:"check"`
}

// A Finding is a group of related anomalies.
type Finding struct {
	Onset        float64    `json:"onset"`
	End          float64    `json:"end"`
	Signals      []string   `json:"signals"`
	Text         string     `json:"text"`
	Kind         string     `json:"kind"`
	Assumption   string     `json:"assumption,omitempty"`
	IsPersistent bool       `json:"lasting"`
	IsSeparate   bool       `json:"separate,omitempty"`
	IsWeak       bool       `json:"faint,omitempty"`
	Failures     Proportion `json:"failures"`
	Successes    Proportion `json:"successes"`
	Events       []string   `json:"events,omitempty"`
	Parameters   []string   `json:"parameters,omitempty"`
}

// An Assessment is the forecast at one step.
type Assessment struct {
	Run                string   `json:"run"`
	Time               float64  `json:"t"`
	SuccessProbability *float64 `json:"p_success"` // nil if no run has a known outcome
	RemainingSeconds   Interval `json:"remaining"`
	IsNovel            bool     `json:"novel"`
	Violated           []string `json:"violated"`
}

// An Interval is a 90% prediction interval with its median.
type Interval struct {
	Low    float64 `json:"low"`
	Median float64 `json:"median"`
	High   float64 `json:"high"`
}

// A Forecaster describes a trained model.
type Forecaster struct {
	Blocks           `json:"-"`
	RunCount         int            `json:"runs"`
	RunCountByResult map[string]int `json:"results"`
	Checkers         []string       `json:"checkers"`
	Method           string         `json:"method"`
	NeighborCount    int            `json:"neighbours,omitempty"`
}

// An Evaluation scores forecasts. A metric that is undefined for the runs is nil.
type Evaluation struct {
	Blocks      `json:"-"`
	RunCount    int           `json:"runs"`
	Times       []TimeScore   `json:"times"`
	Brier       *float64      `json:"brier"`
	Coverage    *float64      `json:"covered"`
	Calibration []Calibration `json:"calibration"`
	Groups      []GroupScore  `json:"groups"`
}

// A TimeScore scores the runs that are still in progress at TimeFraction of the mission's time.
type TimeScore struct {
	TimeFraction float64  `json:"share"`
	RunCount     int      `json:"runs"`
	AUC          *float64 `json:"auc"`
	AlignmentAUC *float64 `json:"auc_alignment"`
	ProgressAUC  *float64 `json:"auc_progress"`
	Brier        *float64 `json:"brier"`
	Coverage     *float64 `json:"covered"`
	ErrorSeconds *float64 `json:"error"` // of the median forecast
}

// A Calibration compares one bin of predicted success probabilities with the observed success rate.
type Calibration struct {
	ForecastCount int     `json:"forecasts"`
	PredictedRate float64 `json:"said"`
	ObservedRate  float64 `json:"succeeded"`
}

// A GroupScore is the contribution of a group of checkers to the AUC early in a run.
type GroupScore struct {
	Name          string   `json:"name"`
	CheckerCount  int      `json:"checkers"`
	AUCAlone      *float64 `json:"auc_alone"`
	AUCWithout    *float64 `json:"auc_without"`
	IsRecommended bool     `json:"keep"`
}

// A Review groups the diagnoses of many runs.
type Review struct {
	// Blocks describe the outcomes and the baseline.
	Blocks `json:"-"`
	// Causes group the examined runs by their first finding, in descending order of run count.
	Causes []Cause `json:"causes"`
	// WithoutFindings are the examined runs that have no significant anomaly.
	WithoutFindings []RunDiagnosis `json:"quiet"`
}

// A Cause is the first finding of some runs, without the numbers that differ among them.
type Cause struct {
	Text string         `json:"text"`
	Runs []RunDiagnosis `json:"runs"`
}

// A RunDiagnosis is one run's entry in a Review.
type RunDiagnosis struct {
	Diagnosis
	Blocks   Blocks `json:"-"`
	RunIndex int    `json:"-"`
	// Onset is the start time of the cause.
	Onset     *float64 `json:"onset,omitempty"`
	OnsetText string   `json:"-"`
}
