package activity

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/debrief-workbench/debrief/activity/motion"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/words"
)

const (
	maxPartWidth         = 4 // in signals; a wider object is split to limit the number of covariances
	minCenteredPositions = 3 // from which positions are also expressed relative to their center
	minSkeletonPositions = 8 // from which a body has limbs and a size
	maxExtremityCount    = 7 // positions whose pairwise differences are all used
	maxCovarianceSignals = 8 // up to which every pair of signals has a covariance
	maxNormalizedValue   = 1e4
)

// A view is a transformation of signals into tracks.
type view string

const (
	rawView          view = "level"    // signals other than positions, as logged
	worldView        view = "room"     // a position, as logged
	displacementView view = "shift"    // a position relative to its initial value
	centeredView     view = "place"    // a position relative to the body's center
	pairView         view = "pair"     // one position relative to another
	limbView         view = "limb"     // the unit vector between two adjacent positions
	distanceView     view = "distance" // between two positions
	magnitudeView    view = "size"     // the norm of a vector
	covarianceView   view = "together" // all signals, for their covariances
	velocityView     view = "velocity" // the derivative of signals
	pairVelocityView view = "parting"  // the derivative of pairView
)

// A part is a group of signals in one view. It produces at most maxCovarianceSignals tracks.
type part struct {
	View             view  `json:"view"`
	Objects          []int `json:"objects"`
	Signals          []int `json:"signals"`
	ReferenceSignals []int `json:"from,omitempty"` // the second position of a pair
	// VelocityPart is the index of this part's derivative if mixtures are fitted to the two, and otherwise 0.
	VelocityPart int `json:"rate,omitempty"`
}

func (p part) countTracks() int {
	if p.View == distanceView || p.View == magnitudeView {
		return 1
	}
	return len(p.Signals)
}

// A layout defines how a body's frames are converted to tracks.
type layout struct {
	Body motion.Body `json:"body"`
	// Signals are normalized as (value − Origin) / Scale. Positions share both, which preserves their geometry.
	Origin     []float64 `json:"origin"`
	Scale      []float64 `json:"scale"`
	Default    []float64 `json:"usual"`  // imputed for a signal that is missing throughout
	Positioned []int     `json:"placed"` // the objects whose positions share one coordinate system
	// IsRelativeAxis marks the axes on which positions are relative to the body's center instead of the world.
	IsRelativeAxis [3]bool `json:"roams"`
	// NoiseTravel is, by object, the distance that sensor noise alone accumulates in a third of a clip.
	NoiseTravel []float64 `json:"still"`
	Parts       []part    `json:"parts"`
}

func newLayout(body motion.Body, sample motion.Frames) *layout {
	l := &layout{Body: body}
	for _, dimensions := range []int{3, 2} {
		for i, o := range body.Objects {
			if len(o.Position) == dimensions && (l.Positioned == nil || len(body.Objects[l.Positioned[0]].Position) == dimensions) {
				l.Positioned = append(l.Positioned, i)
			}
		}
	}
	l.fitScales(sample)
	for i, o := range body.Objects {
		others := slices.Clone(o.Signals)
		if slices.Contains(l.Positioned, i) {
			others = slices.DeleteFunc(others, func(s int) bool { return slices.Contains(o.Position, s) })
			l.addPosition(i)
		}
		chunkCount := (len(others) + maxPartWidth - 1) / maxPartWidth
		for chunk := range chunkCount {
			signals := others[chunk*len(others)/chunkCount : (chunk+1)*len(others)/chunkCount]
			l.addWithVelocity(part{Objects: []int{i}, Signals: signals}, velocityView, rawView)
			if len(signals) > 1 && o.Rotation == nil {
				l.Parts = append(l.Parts, part{View: magnitudeView, Objects: []int{i}, Signals: signals})
			}
		}
	}
	l.addPairs(sample)
	l.findRelativeAxes(sample)
	if len(body.Signals) <= maxCovarianceSignals && len(body.Objects) > 1 && len(l.Positioned) < 2 {
		l.Parts = append(l.Parts, part{View: covarianceView, Objects: numeric.SubsampleIndexes(len(body.Objects), maxCovarianceSignals), Signals: numeric.SubsampleIndexes(len(body.Signals), maxCovarianceSignals)})
	}
	return l
}

func (l *layout) getPosition(object int) []int { return l.Body.Objects[object].Position }

func (l *layout) addWithVelocity(p part, derivative view, views ...view) {
	velocityIndex := len(l.Parts) + len(views)
	for _, p.View = range append(views, derivative) {
		p.VelocityPart = velocityIndex
		if p.View == derivative || p.View == displacementView {
			p.VelocityPart = 0
		}
		l.Parts = append(l.Parts, p)
	}
}

func (l *layout) addPosition(object int) {
	relative := centeredView
	if len(l.Positioned) < minCenteredPositions {
		relative = displacementView
	}
	l.addWithVelocity(part{Objects: []int{object}, Signals: l.getPosition(object)}, velocityView, worldView, relative)
}

// addPairs adds parts for all pairs of extremities, found by farthest-point sampling, and for the limbs of a skeleton.
func (l *layout) addPairs(sample motion.Frames) {
	n := len(l.Positioned)
	if n < 2 {
		return
	}
	distances, totalDistances := slices.Collect(slices.Chunk(make([]float64, n*n), n)), make([]float64, n)
	row := make([]float64, sample.Width)
	for _, frame := range numeric.SubsampleIndexes(sample.Len(), 200) {
		l.normalizeFrame(row, sample.Row(frame))
		for a := range n {
			for b := range n {
				d := computeDistance(row, l.getPosition(l.Positioned[a]), l.getPosition(l.Positioned[b]))
				distances[a][b], totalDistances[a] = distances[a][b]+d, totalDistances[a]+d
			}
		}
	}
	newPairPart := func(v view, a, b int) part {
		return part{View: v, Objects: []int{l.Positioned[a], l.Positioned[b]}, Signals: l.getPosition(l.Positioned[a]), ReferenceSignals: l.getPosition(l.Positioned[b])}
	}
	extremities := []int{floats.MaxIdx(totalDistances)}
	for nearest := slices.Clone(distances[extremities[0]]); len(extremities) < min(n, maxExtremityCount) && floats.Max(nearest) > 0; {
		next := floats.MaxIdx(nearest)
		for _, extremity := range extremities {
			l.addWithVelocity(newPairPart(pairView, next, extremity), pairVelocityView, pairView)
			l.Parts = append(l.Parts, newPairPart(distanceView, next, extremity))
		}
		extremities = append(extremities, next)
		for i := range nearest {
			nearest[i] = min(nearest[i], distances[next][i])
		}
	}
	// The limbs are the edges of the minimum spanning tree (Prim's algorithm).
	nearest, parents := slices.Clone(distances[0]), make([]int, n)
	nearest[0] = math.Inf(1)
	for treeSize := 1; n >= minSkeletonPositions && treeSize < n; treeSize++ {
		next := floats.MinIdx(nearest)
		l.Parts = append(l.Parts, newPairPart(limbView, next, parents[next]))
		nearest[next] = math.Inf(1)
		for i, d := range distances[next] {
			if d < nearest[i] && !math.IsInf(nearest[i], 1) {
				nearest[i], parents[i] = d, next
			}
		}
	}
}

func computeDistance(row []float64, a, b []int) float64 {
	sum := 0.0
	for axis := range a {
		d := row[a[axis]] - row[b[axis]]
		sum += d * d
	}
	return math.Sqrt(sum)
}

// fitScales sets Origin, Scale and Default from quantiles of sample, which are robust to outliers.
func (l *layout) fitScales(sample motion.Frames) {
	width := sample.Width
	l.Origin, l.Scale, l.Default = make([]float64, width), make([]float64, width), make([]float64, width)
	column := make([]float64, sample.Len())
	for signal := range width {
		for i := range column {
			column[i] = sample.Row(i)[signal]
		}
		if sorted := numeric.SortFinite(column); len(sorted) > 0 {
			l.Origin[signal], l.Default[signal] = numeric.ComputeQuantile(sorted, 0.5), numeric.ComputeQuantile(sorted, 0.5)
			l.Scale[signal] = numeric.ComputeQuantile(sorted, 0.98) - numeric.ComputeQuantile(sorted, 0.02)
			if l.Scale[signal] == 0 {
				l.Scale[signal] = sorted[len(sorted)-1] - sorted[0]
			}
		}
	}
	if len(l.Positioned) > 0 {
		first, maxScale := l.getPosition(l.Positioned[0]), 0.0
		for _, object := range l.Positioned {
			for axis, signal := range l.getPosition(object) {
				maxScale = max(maxScale, l.Scale[signal], math.Abs(l.Origin[signal]-l.Origin[first[axis]]))
			}
		}
		for _, object := range l.Positioned {
			for axis, signal := range l.getPosition(object) {
				l.Origin[signal], l.Scale[signal] = l.Origin[first[axis]], maxScale
			}
		}
	}
	for _, o := range l.Body.Objects {
		for _, signal := range o.Rotation {
			// A logged quaternion is the reference that distinguishes q from −q.
			l.Origin[signal], l.Scale[signal] = 0, 1
			if v := sample.Row(sample.Len() / 2)[signal]; numeric.IsFinite(v) {
				l.Default[signal] = v
			}
		}
	}
	for signal, scale := range l.Scale {
		if !(scale > 0) || !numeric.IsFinite(scale) {
			l.Scale[signal] = 1
		}
	}
}

// findRelativeAxes marks every axis if the body has minMedianPositions positions. With fewer, their median cannot identify the one
// that moved, so world coordinates are used on any axis where the body's center varies little, such as height.
func (l *layout) findRelativeAxes(sample motion.Frames) {
	if len(l.Positioned) < minCenteredPositions {
		return
	}
	var centers [3][]float64
	var widths []float64
	row := make([]float64, sample.Width)
	for frame := range sample.Len() {
		l.normalizeFrame(row, sample.Row(frame))
		center, _ := l.measureBody(row)
		for axis, v := range center {
			centers[axis] = append(centers[axis], v)
		}
		for _, object := range l.Positioned[1:] {
			widths = append(widths, computeDistance(row, l.getPosition(object), l.getPosition(l.Positioned[0])))
		}
	}
	for axis := range l.IsRelativeAxis {
		l.IsRelativeAxis[axis] = len(l.Positioned) >= minMedianPositions || numeric.EstimateStdDev(centers[axis]) > 0.25*numeric.ComputeMedian(widths)
	}
}

func (l *layout) estimateNoiseTravel(clips []motion.Frames) {
	const minTravel, noiseFactor = 0.02, 9 // a fraction of the signal's range; twice the travel of white noise in one bin
	noise := estimateSensorNoise(clips)
	floats.Div(noise, l.Scale)
	for _, o := range l.Body.Objects {
		l.NoiseTravel = append(l.NoiseTravel, min(maxNormalizedValue, minTravel+noiseFactor*floats.Norm(selectIndexes(noise, o.Signals), 2)))
	}
}

// normalizeFrame scales frame into out. It imputes missing values, clamps extreme ones and aligns the signs of quaternions.
func (l *layout) normalizeFrame(out, frame []float64) {
	hasMissing := false
	for signal, v := range frame {
		if v != v {
			v, hasMissing = l.Default[signal], true
		}
		v = (v - l.Origin[signal]) / l.Scale[signal]
		if !(math.Abs(v) <= maxNormalizedValue) {
			v = math.Copysign(maxNormalizedValue, v)
		}
		out[signal] = v
	}
	if hasMissing && len(l.Positioned) >= minCenteredPositions {
		l.imputePositions(out, frame)
	}
	for i := range l.Body.Objects {
		rotation, dotProduct := l.Body.Objects[i].Rotation, 0.0
		for _, signal := range rotation {
			dotProduct += out[signal] * l.Default[signal]
		}
		for i := 0; dotProduct < 0 && i < len(rotation); i++ {
			out[rotation[i]] *= -1
		}
	}
}

// imputePositions offsets each missing position from its default by the mean offset of the observed positions.
func (l *layout) imputePositions(normalized, frame []float64) {
	for axis := range l.getPosition(l.Positioned[0]) {
		offsetSum, observedCount := 0.0, 0.0
		for _, object := range l.Positioned {
			if signal := l.getPosition(object)[axis]; !math.IsNaN(frame[signal]) {
				offsetSum, observedCount = offsetSum+normalized[signal]-(l.Default[signal]-l.Origin[signal])/l.Scale[signal], observedCount+1
			}
		}
		for _, object := range l.Positioned {
			if signal := l.getPosition(object)[axis]; math.IsNaN(frame[signal]) {
				normalized[signal] += offsetSum / max(1, observedCount)
			}
		}
	}
}

// measureBody returns the centroid of the positions in a normalized frame and, for a skeleton, their RMS radius; otherwise size is 1.
func (l *layout) measureBody(row []float64) (center [3]float64, size float64) {
	meanSquare, weight := 0.0, 1/float64(max(1, len(l.Positioned)))
	for _, object := range l.Positioned {
		for axis, signal := range l.getPosition(object) {
			center[axis] += row[signal] * weight
			meanSquare += row[signal] * row[signal] * weight
		}
	}
	if len(l.Positioned) < minSkeletonPositions {
		return center, 1
	}
	return center, math.Sqrt(max(meanSquare-floats.Dot(center[:], center[:]), 1e-6))
}

// A VerticalAxis is the orientation and unit of a body's coordinates, as far as its objects' names determine them.
type VerticalAxis struct {
	// UpSigns is, by signal, 1 if it increases upward, −1 if downward, and otherwise 0.
	UpSigns []float64
	// MetersPerUnit is 0 if it is unknown.
	MetersPerUnit float64
}

// InferVerticalAxis assumes that up is from the body's center to its head, and that head to foot measures 0.7 to 2.5 m.
func (m *Model) InferVerticalAxis() VerticalAxis {
	l := m.params.Layout
	vertical := VerticalAxis{UpSigns: make([]float64, len(l.Body.Signals))}
	findByName := func(names ...string) int {
		return slices.IndexFunc(l.Positioned, func(object int) bool {
			return slices.ContainsFunc(words.SplitLower(l.Body.Objects[object].Name), func(w string) bool { return slices.Contains(names, w) })
		})
	}
	head, foot := findByName("head", "nose"), findByName("foot", "ankle")
	if head < 0 || len(l.Positioned) < minCenteredPositions {
		return vertical
	}
	headSignals := l.getPosition(l.Positioned[head])
	headOffset := make([]float64, len(headSignals))
	for _, object := range l.Positioned {
		for axis, signal := range l.getPosition(object) {
			headOffset[axis] += l.Default[headSignals[axis]] - l.Default[signal]
		}
	}
	for axis, v := range headOffset {
		for i := 0; math.Abs(v) > 0.8*floats.Norm(headOffset, 2) && i < len(l.Positioned); i++ {
			vertical.UpSigns[l.getPosition(l.Positioned[i])[axis]] = math.Copysign(1, v)
		}
	}
	for _, unit := range []float64{1, 0.01, 0.001} {
		if height := unit * computeDistance(l.Default, headSignals, l.getPosition(l.Positioned[max(0, foot)])); foot >= 0 && height > 0.7 && height < 2.5 {
			vertical.MetersPerUnit = unit
		}
	}
	return vertical
}
