package concepts

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/order"
	"github.com/debrief-workbench/debrief/internal/parallel"
)

// Timing distinguishes the terms that lead the classes of a target from those that lag them. It is safe for concurrent use.
type Timing struct {
	*sample
	probes          [][]probe // by class
	frequentClasses []int     // in decreasing order of size
	traceCache      sync.Map  // traceKey → eventAlignedTrace
}

type traceKey struct {
	source    string
	isNominal bool
	class     int
}

// An eventAlignedTrace summarizes a term's values around the occurrences of a class.
type eventAlignedTrace struct {
	// lagContrast is 0 unless the term lags the class, and 1 if it also separates the class perfectly.
	lagContrast float64
	// isTrigger is true if the term often enters the class's region just as the class starts.
	isTrigger bool
}

// AnalyzeTiming samples t, in which every step must have a class.
func (v *Vocabulary) AnalyzeTiming(t Target) *Timing {
	const sampleSize, maxClasses = 4000, 12
	timing := &Timing{sample: v.drawSample(t, sampleSize)}
	selector := newProbeSelector(timing.classSizes)
	for o := range t.IterateOccurrences(v.Scope.Steps) {
		selector.addOccurrence(o)
	}
	timing.addProbes(selector.finish())
	classes := numeric.MakeIndexes(t.ClassCount)
	slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(timing.classSizes[b], timing.classSizes[a]) })
	timing.frequentClasses = classes[:min(maxClasses, t.ClassCount)]
	return timing
}

// IsLagging reports whether term changes only after class starts.
func (t *Timing) IsLagging(term *Term, class int) bool {
	return t.getTrace(term, class).lagContrast > 0
}

// IsTrigger reports whether term often changes just as class starts.
func (t *Timing) IsTrigger(term *Term, class int) bool {
	return t.getTrace(term, class).isTrigger
}

// IsActionProxy reports whether term is mainly a delayed indicator of some class.
func (t *Timing) IsActionProxy(term *Term) bool {
	const minContrast = 0.7
	return slices.ContainsFunc(t.frequentClasses, func(class int) bool { return t.getTrace(term, class).lagContrast >= minContrast })
}

// IsEffect reports whether term is excluded from the rules for class: it lags class, or is a proxy for another class and so only
// indicates that class's absence.
func (t *Timing) IsEffect(term *Term, class int) bool {
	return t.IsLagging(term, class) || t.IsActionProxy(term) && !t.IsTrigger(term, class)
}

func (t *Timing) getTrace(term *Term, class int) eventAlignedTrace {
	key := traceKey{term.Source, term.isNominal(), class}
	trace, isCached := t.traceCache.Load(key)
	if !isCached {
		values, _ := t.evaluate(term) // the search reports the error of a concept that cannot be evaluated
		trace = t.measureLag(values, key.isNominal, class)
		t.traceCache.Store(key, trace)
	}
	return trace.(eventAlignedTrace)
}

// ListExclusions returns the excluded signals and concepts that are not constant, and the signals that lag some class.
func (t *Timing) ListExclusions(classNames []string) []Exclusion {
	effects := parallel.Map(t.ListSignalTerms(), func(term *Term) Exclusion {
		laggedClass := slices.MaxFunc(t.frequentClasses, func(a, b int) int {
			return cmp.Compare(t.getTrace(term, a).lagContrast, t.getTrace(term, b).lagContrast)
		})
		if !t.IsLagging(term, laggedClass) {
			return Exclusion{}
		}
		return Exclusion{term.Names[0], "it only follows " + classNames[laggedClass] + ", and is no reason for that"}
	})
	return slices.Concat(t.exclusions, slices.DeleteFunc(effects, func(b Exclusion) bool { return b.Name == "" }))
}

// measureLag tests whether values lag class, relative to the region of values associated with it. A cause is in the region when the
// action starts; an effect enters it later, and is still in it at the step after the action ends.
func (t *Timing) measureLag(values []float64, isNominal bool, class int) eventAlignedTrace {
	const minContrast, minLagFraction, minApproachFraction, minArrivalFraction = 0.2, 0.4, 0.9, 0.25
	distance, contrast := t.findClassRegion(values, isNominal, class)
	if contrast < minContrast {
		return eventAlignedTrace{}
	}
	var probeCount, lag, approachCount, arrivalCount float64
	starts := map[int32]bool{}
	for _, p := range t.probes[class] {
		before, start, after := values[p.before], values[p.start], values[p.after]
		if start != start || after != after {
			continue
		}
		probeCount, starts[t.steps[p.start]] = probeCount+1, true
		lag += math.Copysign(0.5, -distance(after)) - math.Copysign(0.5, -distance(start))
		if distance(start) < distance(before) {
			approachCount++
		}
		if distance(start) < 0 && distance(before) > 0 {
			arrivalCount++
		}
	}
	// A term that consistently approaches the region as the action starts leads it, even if it enters only later.
	isLeading := len(starts) >= 5 && approachCount >= minApproachFraction*probeCount
	// The required fraction of lagging probes increases as the number of occurrences decreases.
	if probeCount == 0 || isLeading || lag < max(minLagFraction, min(0.9, 1.5/math.Sqrt(float64(len(starts)))))*probeCount {
		return eventAlignedTrace{isTrigger: arrivalCount > minArrivalFraction*probeCount}
	}
	return eventAlignedTrace{lagContrast: contrast}
}

// findClassRegion finds the interval or set of values that maximizes contrast: the fraction of class inside it minus the fraction of
// the other steps. distance is a value's distance from the region, and negative inside it.
func (s *sample) findClassRegion(values []float64, isNominal bool, class int) (distance func(float64) float64, contrast float64) {
	type weightedValue struct{ value, weight float64 }
	points := make([]weightedValue, 0, len(values))
	var classWeight, otherWeight float64
	for i := range values {
		if x, w := values[i], float64(s.Weight[i]); x == x && int(s.Class[i]) == class {
			points, classWeight = append(points, weightedValue{x, w}), classWeight+w
		} else if x == x && w > 0 {
			points, otherWeight = append(points, weightedValue{x, -w}), otherWeight+w
		}
	}
	order.SortBy(points, func(l weightedValue) float64 { return l.value })
	merged := points[:0]
	for _, l := range points {
		if l.weight > 0 {
			l.weight /= classWeight
		} else {
			l.weight /= otherWeight
		}
		if n := len(merged); n > 0 && merged[n-1].value == l.value {
			merged[n-1].weight += l.weight
		} else {
			merged = append(merged, l)
		}
	}
	if isNominal {
		merged = slices.DeleteFunc(merged, func(l weightedValue) bool { return l.weight <= 0 })
		for _, l := range merged {
			contrast += l.weight
		}
		return func(x float64) float64 {
			if slices.ContainsFunc(merged, func(l weightedValue) bool { return l.value == x }) {
				return -1
			}
			return 1
		}, contrast
	}
	low, high, sum, from := 0.0, 0.0, 0.0, 0
	for i, l := range merged {
		if sum <= 0 {
			sum, from = 0, i
		}
		sum += l.weight
		if sum > contrast {
			// The interval extends halfway to the adjacent values, since the sample may omit values in between.
			contrast, low, high = sum, math.Inf(-1), math.Inf(1)
			if from > 0 {
				low = min(merged[from].value, math.Nextafter(merged[from-1].value/2+merged[from].value/2, math.Inf(1)))
			}
			if i+1 < len(merged) {
				high = max(l.value, math.Nextafter(merged[i+1].value/2+l.value/2, math.Inf(-1)))
			}
		}
	}
	return func(x float64) float64 {
		if low <= x && x <= high {
			return -1
		}
		return max(low-x, x-high)
	}, contrast
}

// A probe has the sample rows before, at the start of, and after one occurrence of a class. They have weight 0, and serve only to
// distinguish the terms that lead an action from those that lag it.
type probe struct {
	before, start, after int
}

// A probeSelector samples occurrences in proportion to their length, so that label glitches have little influence.
type probeSelector struct {
	strides, stepsToNext []float64
	selected             []Occurrence
	// pending is extended across interruptions of at most maxGlitchSteps before it is sampled.
	pending   Occurrence
	glitches  []Occurrence
	endCounts []int // by class: the occurrences that end before their run does
}

func newProbeSelector(classSizes []float64) *probeSelector {
	p := &probeSelector{pending: Occurrence{IsAtRunEnd: true}, endCounts: make([]int, len(classSizes))}
	probesPerClass := float64(max(8, min(64, 600/len(classSizes))))
	for _, total := range classSizes {
		p.strides, p.stepsToNext = append(p.strides, total/probesPerClass), append(p.stepsToNext, total/probesPerClass/2)
	}
	return p
}

func (p *probeSelector) addOccurrence(o Occurrence) {
	const maxGlitchSteps, minLengthRatio = 3, 6
	if !o.IsAtRunEnd {
		p.endCounts[o.Class]++
	}
	gapSteps := o.From - p.pending.To
	switch isSameRun := !p.pending.IsAtRunEnd && !o.IsAtRunStart; {
	case isSameRun && o.Class == p.pending.Class && gapSteps <= maxGlitchSteps && o.To-p.pending.From >= minLengthRatio*(1+gapSteps):
		p.pending.To, p.pending.IsAtRunEnd = o.To, o.IsAtRunEnd
		p.sampleOccurrences(p.glitches...)
	case isSameRun && o.To-p.pending.To <= maxGlitchSteps && !o.IsAtRunEnd:
		p.glitches = append(p.glitches, o)
		return
	default:
		p.sampleOccurrences(p.pending)
		p.sampleOccurrences(p.glitches...)
		p.pending = o
	}
	p.glitches = p.glitches[:0]
}

func (p *probeSelector) sampleOccurrences(occurrences ...Occurrence) {
	for _, o := range occurrences {
		for p.stepsToNext[o.Class] -= float64(o.To - o.From); p.stepsToNext[o.Class] < 0; p.stepsToNext[o.Class] += p.strides[o.Class] {
			if !o.IsAtRunStart {
				p.selected = append(p.selected, o)
			}
		}
	}
}

func (p *probeSelector) finish() []Occurrence {
	p.sampleOccurrences(p.pending)
	// Retain occurrences that end with their run only if the class rarely ends earlier. Their last step serves as probe.after.
	return slices.DeleteFunc(p.selected, func(o Occurrence) bool { return o.IsAtRunEnd && p.endCounts[o.Class] >= 3 })
}

func (t *Timing) addProbes(occurrences []Occurrence) {
	const lookbackSteps = 3
	addRow := func(step int32) int {
		t.steps, t.Class = append(t.steps, step), append(t.Class, Skip)
		t.Weight, t.Evidence = append(t.Weight, 0), append(t.Evidence, 0)
		return len(t.steps) - 1
	}
	source := t.Scope.Steps.Source
	t.probes = make([][]probe, t.ClassCount)
	for _, o := range occurrences {
		first, end := source.GetRowRange(source.FindRunByRow(int(o.From)))
		t.probes[o.Class] = append(t.probes[o.Class], probe{addRow(max(int32(first), o.From-lookbackSteps)), addRow(o.From), addRow(min(int32(end-1), o.To))})
	}
}
