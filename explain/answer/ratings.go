package answer

// PathFeatures lists the features of runs on a map.
type PathFeatures struct {
	Blocks `json:"-"`
	Runs   []MeasuredPath `json:"runs"`
}

// A MeasuredPath is a run rasterized on a map.
type MeasuredPath struct {
	Run       string             `json:"run"`
	StepCount int                `json:"steps"`
	Cost      int                `json:"cost"`
	Features  map[string]float64 `json:"features"`
}

// Factors is the factor analysis of a survey.
type Factors struct {
	Blocks            `json:"-"`
	IsSimulated       bool         `json:"simulated"` // the ratings come from a simulation, not from people
	RatingCount       int          `json:"ratings"`
	ExplainedVariance float64      `json:"variance_explained"`
	Factors           []Factor     `json:"factors"`
	Items             []SurveyItem `json:"items"`
	// Eigenvalues are those of the items' common variance. NullEigenvalues are their 95th percentiles for random answers.
	Eigenvalues     []float64     `json:"eigenvalues"`
	NullEigenvalues []float64     `json:"chance"`
	Scores          []FactorScore `json:"scores"`
}

// A Factor has its correlations with all the factors, in their order.
type Factor struct {
	Name              string    `json:"name"`
	ExplainedVariance float64   `json:"variance_explained"`
	Correlations      []float64 `json:"correlations"`
}

// A SurveyItem is one question of a survey, with its loadings in the order of the factors.
type SurveyItem struct {
	Name         string    `json:"name"`
	Loadings     []float64 `json:"loadings"`
	Communality  float64   `json:"communality"`
	MissingCount int       `json:"dont_know"`
}

// A FactorScore is one row of a survey. Scores is nil if it has too few answers.
type FactorScore struct {
	Run    string    `json:"run,omitempty"`
	Rater  string    `json:"rater,omitempty"`
	Scores []float64 `json:"scores"`
}

// A RatingModel describes a trained model of ratings and its cross-validation scores.
type RatingModel struct {
	Blocks        `json:"-"`
	IsSimulated   bool     `json:"simulated"`
	PathCount     int      `json:"paths"`
	RatingCount   int      `json:"ratings"`
	ExcludedCount int      `json:"left_out"`
	Features      []string `json:"features"`
	// NLL is each model's mean negative log likelihood on held-out paths.
	NLL map[string]float64 `json:"nll"`
	Gain
	Scales []ScaleGain `json:"scales"`
}

// A Gain is the reduction in negative log likelihood that the features give.
type Gain struct {
	Nats          float64 `json:"gain"`
	StandardError float64 `json:"error"`
	IsPredictive  bool    `json:"predictive"`
}

// A ScaleGain is the Gain on one scale.
type ScaleGain struct {
	Name string `json:"name"`
	Gain
}

// RatingPredictions are the predicted ratings of runs.
type RatingPredictions struct {
	Blocks       `json:"-"`
	IsSimulated  bool               `json:"simulated"`
	Runs         []RatingPrediction `json:"runs"`
	CheckCommand string             `json:"check,omitempty"`
}

// A RatingPrediction is the predicted ratings of one path.
type RatingPrediction struct {
	Run      string              `json:"run,omitempty"`
	Features map[string]*float64 `json:"features"`
	// NovelFeatures are the features outside the range of the rated paths.
	NovelFeatures []string `json:"novel"`
	Ratings       []Rating `json:"ratings"`
}

// A Rating is a distribution on one scale. Low and High are its 0.1 and 0.9 quantiles.
type Rating struct {
	Name string `json:"name"`
	// IsPredictive is false if the features gave no significant gain on this scale.
	IsPredictive bool               `json:"predictive"`
	Mean         float64            `json:"mean"`
	StdDev       float64            `json:"sd"`
	Low          float64            `json:"low"`
	Median       float64            `json:"median"`
	High         float64            `json:"high"`
	Modes        []RatingMode       `json:"camps"`
	Effects      []FeatureEffect    `json:"drivers"` // in descending order of magnitude
	Mixture      []MixtureComponent `json:"mixture"`
}

// A RatingMode is the fraction of raters around one peak of the density.
type RatingMode struct {
	Peak     float64 `json:"peak"`
	Fraction float64 `json:"share"`
}

// A FeatureEffect is a feature's shift of the mean rating, relative to a path with average features.
type FeatureEffect struct {
	Feature string  `json:"feature"`
	Effect  float64 `json:"effect"`
}

// A MixtureComponent is one Gaussian of a mixture.
type MixtureComponent struct {
	Weight float64 `json:"weight"`
	Mean   float64 `json:"mean"`
	StdDev float64 `json:"sd"`
}

// A GeneratedPath is the result of a search for a path with a target rating.
type GeneratedPath struct {
	Blocks      `json:"-"`
	IsSimulated bool    `json:"simulated"`
	Scale       string  `json:"look"`
	Target      float64 `json:"target"`
	Tolerance   float64 `json:"tolerance"`
	MaxCost     int     `json:"bound"`
	PlannedPath
	// MinCostPath is the search's initial path. IsMinCostProven is set if its cost equals the lower bound.
	MinCostPath     PlannedPath `json:"cheapest"`
	IsMinCostProven bool        `json:"optimal"`
}

// A PlannedPath has its positions in the logs' units, and its divergence from the target.
type PlannedPath struct {
	Cost       int          `json:"cost"`
	Divergence float64      `json:"divergence"`
	Path       [][2]float64 `json:"path"`
	RatingPrediction
}
