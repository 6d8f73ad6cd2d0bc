package activity

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/debrief-workbench/debrief/activity/internal/changepoint"
	"github.com/debrief-workbench/debrief/activity/internal/check"
	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/internal/modelfile"
	"github.com/debrief-workbench/debrief/internal/numeric"
)

type (
	packedFloats  = modelfile.Packed[float32]
	packedIndexes = modelfile.Packed[int32]
)

// A Model recognizes activities. It is safe for concurrent use.
type Model struct {
	params     parameters
	workspaces sync.Pool
	getPriors  func() []changepoint.Prior
}

func newModel(params parameters) *Model {
	m := &Model{params: params, workspaces: sync.Pool{New: params.Layout.newWorkspace}}
	m.getPriors = sync.OnceValue(func() []changepoint.Prior { return m.params.Segmentation.computePriors() })
	return m
}

type parameters struct {
	Classes         []Class            `json:"classes"`
	SingletonLabels []string           `json:"lone,omitempty"`
	Layout          *layout            `json:"layout"`
	FullClip        *ensemble          `json:"whole"`
	Prefix          *ensemble          `json:"partial"`
	Templates       []template         `json:"templates"`
	Segmentation    *segmentationModel `json:"timeline"`
}

type Class struct {
	Label         string  `json:"label"`
	ExampleCount  int     `json:"examples"`
	MinSeconds    float64 `json:"shortest"`
	MedianSeconds float64 `json:"seconds"`
	MaxSeconds    float64 `json:"longest"`
}

func (m *Model) Classes() []Class { return m.params.Classes }

// FindClass returns the index of the class with label, or -1.
func (m *Model) FindClass(label string) int {
	return slices.IndexFunc(m.params.Classes, func(c Class) bool { return c.Label == label })
}

func (m *Model) Body() motion.Body { return m.params.Layout.Body }

// SingletonLabels returns the labels that were excluded from training because they have one example.
func (m *Model) SingletonLabels() []string { return m.params.SingletonLabels }

// Accuracy returns the cross-validated accuracy on the training clips. The hyperparameters were selected on the same folds, so it is
// slightly optimistic; [Evaluate] has no such bias.
func (m *Model) Accuracy() float64 { return m.params.FullClip.Accuracy }

// ComputeObjectWeights returns each object's fraction of the weight that the forest assigned to the mixtures.
func (m *Model) ComputeObjectWeights() []float64 {
	weights := make([]float64, len(m.Body().Objects))
	for _, c := range m.params.FullClip.Cells {
		objects := m.params.Layout.Parts[c.Part].Objects
		for _, object := range objects {
			weights[object] += c.Weight / float64(len(objects))
		}
	}
	return weights
}

// Saved is the JSON form of a model.
type Saved struct{ parameters }

func (m *Model) Save() Saved { return Saved{m.params} }

// Open validates s and returns its model. No file content that passes can cause a later panic.
func (s Saved) Open() (*Model, error) {
	l, classCount := s.Layout, len(s.Classes)
	if l == nil || s.FullClip == nil || s.Prefix == nil || s.Segmentation == nil || s.Segmentation.Network == nil {
		return nil, errors.New("expected the keys layout, whole, partial, timeline and timeline.network, and at least one is missing")
	}
	err := cmp.Or(check.That(classCount >= 2, "classes has length %d, expected at least 2", classCount),
		check.Length("templates", classCount, s.Templates), l.validate())
	if err != nil {
		return nil, err
	}
	err = cmp.Or(s.FullClip.validate("whole", l, classCount), s.Prefix.validate("partial", l, classCount), s.Segmentation.validate(l, classCount))
	for _, t := range s.Templates {
		err = cmp.Or(err, checkVectors("a template's mean or spread", trackLength*len(l.Body.Signals), t.Mean, t.StdDev),
			checkVectors("a template's travel or travel_spread", travelBinCount*len(l.Body.Objects), t.Travel, t.TravelStdDev),
			check.Positive("a template's spread or travel_spread", slices.Concat(t.StdDev, t.TravelStdDev)...))
	}
	if err != nil {
		return nil, err
	}
	return newModel(s.parameters), nil
}

// checkVectors requires each vector to have the given length, and values small enough that their sums cannot overflow.
func checkVectors(key string, length int, vectors ...packedFloats) error {
	err := check.Length(key, length, vectors...)
	for _, vector := range vectors {
		err = cmp.Or(err, check.Range("a value of "+key, -1e20, 1e20, vector...))
	}
	return err
}

func (l *layout) validate() error {
	signalCount, objectCount := len(l.Body.Signals), len(l.Body.Objects)
	err := cmp.Or(l.Body.Validate(), check.Length("layout.origin, scale or usual", signalCount, l.Origin, l.Scale, l.Default),
		check.Length("layout.still", objectCount, l.NoiseTravel), check.Positive("layout.scale or still", slices.Concat(l.Scale, l.NoiseTravel)...),
		check.Range("an index in layout.placed", 0, objectCount-1, l.Positioned...), check.Positive("the length of layout.parts", len(l.Parts)))
	for i := 0; err == nil && i < len(l.Positioned); i++ {
		err = check.Length("the position of an object in layout.placed", len(l.getPosition(l.Positioned[0])), l.getPosition(l.Positioned[i]))
	}
	for _, p := range l.Parts {
		n, isPair := len(p.Signals), p.View == pairView || p.View == limbView || p.View == distanceView || p.View == pairVelocityView
		err = cmp.Or(err, check.Range("a part's signal count", 1, maxCovarianceSignals, n), check.Positive("a part's object count", len(p.Objects)),
			check.Range("an index in a part's objects", 0, objectCount-1, p.Objects...), check.Range("a part's rate", 0, len(l.Parts)-1, p.VelocityPart),
			check.Range("an index in a part's signals or from", 0, signalCount-1, slices.Concat(p.Signals, p.ReferenceSignals)...),
			check.That(!isPair || len(p.ReferenceSignals) == n, "a part's from has length %d, expected %d", len(p.ReferenceSignals), n),
			check.That(p.View != centeredView || n <= 3, "a part with the view %s has %d signals, expected at most 3", p.View, n))
		if err == nil && p.VelocityPart != 0 {
			err = cmp.Or(check.Range("the signal count of a part with a rate", 1, maxPartWidth, n),
				check.Range("the track count of a part's rate", p.countTracks(), p.countTracks(), l.Parts[p.VelocityPart].countTracks()))
		}
	}
	return err
}

func (e *ensemble) validate(key string, l *layout, classCount int) error {
	err := cmp.Or(check.Range(key+".trust", 0, 1e9, e.Weights.Linear, e.Weights.Mixtures),
		check.Positive("the length of "+key+".stages", len(e.PrefixFractions)), check.Length(key+".floors", classCount, e.MinLikelihoods),
		check.Length(key+".linear.weights", classCount, e.Linear.Weights), checkVectors(key+".linear.bias", classCount, e.Linear.Bias),
		checkVectors(key+".linear.mean or gain", l.countStatistics(), e.Linear.Mean, e.Linear.Gain),
		checkVectors("a row of "+key+".linear.weights", l.countStatistics(), e.Linear.Weights...))
	for _, c := range e.Cells {
		if c.Part < 0 || c.Part >= len(l.Parts) || l.Parts[c.Part].VelocityPart == 0 {
			return fmt.Errorf("a cell's part is %d, expected the index of a part that has a rate", c.Part)
		}
		err = cmp.Or(err, check.Range("a cell's weight", 0, 1e9, c.Weight), check.Range("a cell's window.from", 0, trackLength-1, c.Window.From),
			check.Range("a cell's window.to", c.Window.From+1, trackLength, c.Window.To), check.Positive("a cell's component count", len(c.Subclasses)),
			check.Range("an index in a cell's kinds", 0, int32(classCount*len(e.PrefixFractions)-1), c.Subclasses...),
			checkVectors("a cell's centre", 2*l.Parts[c.Part].countTracks(), c.Center), checkVectors("a cell's heights", len(c.Subclasses), c.LogPeaks),
			checkVectors("a cell's terms", len(c.Subclasses)*c.countCoefficients(), c.Coefficients))
	}
	return err
}

func (s *segmentationModel) validate(l *layout, classCount int) error {
	inputCount, stateCount := l.countTickFeatures(), changepoint.PhaseCount*classCount+1
	err := cmp.Or(check.That(s.PeriodNanos >= 1, "timeline.period is %v, expected at least 1", s.PeriodNanos),
		check.Positive("timeline.network.inputs", s.Network.InputCount), check.Range("timeline.network.inputs", inputCount, inputCount, s.Network.InputCount),
		check.Range("the output count of timeline.network", stateCount, stateCount, s.Network.CountClasses()),
		checkVectors("timeline.mean or gain", inputCount, s.Mean, s.Gain), checkVectors("timeline.bias", stateCount, s.Bias),
		check.Length("timeline.lengths", classCount, s.LogDurations), check.Length("timeline.follows", classCount, s.TransitionCounts),
		check.Length("a row of timeline.follows", classCount+1, s.TransitionCounts...),
		check.Range("a count in timeline.follows", 0, math.MaxInt32-1, slices.Concat(s.TransitionCounts...)...))
	for _, d := range s.LogDurations {
		err = cmp.Or(err, check.That(numeric.IsFinite(d[0]) && d[1] > 0, "timeline.lengths has %v, expected a finite mean and a positive deviation", d))
	}
	return err
}
