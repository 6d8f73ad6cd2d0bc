package concepts

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/debrief-workbench/debrief/concepts/dnf"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/runlog"
)

// A Target assigns each step a class, or Skip.
type Target struct {
	Class      []int32
	ClassCount int
}

// Skip is the class of a step that is excluded from training.
const Skip = -1

// An Occurrence is a maximal span of one class within a run.
type Occurrence struct {
	From, To int32 // the steps [From, To)
	Class    int32
	// At a run boundary no transition is observed.
	IsAtRunStart, IsAtRunEnd bool
}

// IterateOccurrences yields the occurrences of every class except Skip.
func (t Target) IterateOccurrences(steps *runlog.Steps) func(yield func(Occurrence) bool) {
	return func(yield func(Occurrence) bool) {
		for run := range steps.Log.Runs {
			first, end := steps.Source.GetRowRange(run)
			for from, to := first, first; from < end; from = to {
				for to < end && t.Class[to] == t.Class[from] {
					to++
				}
				if t.Class[from] != Skip && !yield(Occurrence{int32(from), int32(to), t.Class[from], from == first, to == end}) {
					return
				}
			}
		}
	}
}

// A sample is the bounded, stratified set of steps on which a search runs. Rare classes and class transitions are oversampled, with
// weights that compensate.
type sample struct {
	*Vocabulary
	dnf.Examples
	steps       []int32
	classSizes  []float64 // the number of steps in each class, before sampling
	signalCache sync.Map  // name → []float64
}

func computeSampleSize(stepCount, termCount int) int {
	const maxCells, minSize, maxSize, maxUnsampledSteps = 6_000_000, 3000, 20_000, 50_000
	if stepCount <= maxUnsampledSteps && stepCount*termCount <= maxCells {
		return stepCount
	}
	return max(minSize, min(maxSize, maxCells/max(1, termCount)))
}

func (v *Vocabulary) drawSample(t Target, size int) *sample {
	s := &sample{Vocabulary: v, classSizes: make([]float64, t.ClassCount)}
	s.ClassCount = t.ClassCount
	// Stratum 2c has the first and last steps of the occurrences of class c, and 2c+1 their interior steps.
	sizes := make([]int, 2*t.ClassCount)
	for o := range t.IterateOccurrences(v.Scope.Steps) {
		length := int(o.To - o.From)
		sizes[2*o.Class] += min(length, 2)
		sizes[2*o.Class+1] += max(0, length-2)
		s.classSizes[o.Class] += float64(length)
	}
	random := rand.New(rand.NewPCG(v.seed, 1))
	strata := make([]stratum, len(sizes))
	for i, quota := range allocateQuota(size, sizes) {
		strata[i] = stratum{stride: float64(sizes[i]) / float64(max(1, quota)), random: random}
		strata[i].nextIndex = int(strata[i].stride * random.Float64())
	}
	for o := range t.IterateOccurrences(v.Scope.Steps) {
		boundary, interior := &strata[2*o.Class], &strata[2*o.Class+1]
		s.sampleRange(boundary, o.Class, o.From, o.From+1, 1)
		if o.To-o.From > 1 {
			// The interior of an occurrence counts as two independent observations, regardless of its length.
			s.sampleRange(interior, o.Class, o.From+1, o.To-1, 2)
			s.sampleRange(boundary, o.Class, o.To-1, o.To, 1)
		}
	}
	return s
}

// allocateQuota divides quota among groups: half evenly, and half in proportion to sizes.
func allocateQuota(quota int, sizes []int) []int {
	total, groupCount := 0, 0
	for _, size := range sizes {
		total, groupCount = total+size, groupCount+min(size, 1)
	}
	if total <= quota {
		return sizes
	}
	quotas := make([]int, len(sizes))
	for i, size := range sizes {
		quotas[i] = min(size, 1+quota/2/groupCount+int(float64(quota/2)*float64(size)/float64(total)))
	}
	return quotas
}

// A stratum selects one random step from each stride of the steps that it visits.
type stratum struct {
	stride                  float64
	random                  *rand.Rand
	visitedCount, nextIndex int
	selectedCount           int
}

func (s *sample) sampleRange(from *stratum, class, start, end int32, evidence float32) {
	count := int(end - start)
	previousCount := len(s.steps)
	for from.nextIndex < from.visitedCount+count {
		s.steps = append(s.steps, start+int32(from.nextIndex-from.visitedCount))
		from.selectedCount++
		from.nextIndex = max(from.nextIndex+1, int(from.stride*(float64(from.selectedCount)+from.random.Float64())))
	}
	from.visitedCount += count
	for range len(s.steps) - previousCount {
		s.Class, s.Weight = append(s.Class, class), append(s.Weight, float32(from.stride))
		s.Evidence = append(s.Evidence, min(1, evidence/float32(len(s.steps)-previousCount)))
	}
}

// getSignalValues returns the values of a signal at s.steps, from a cache.
func (s *sample) getSignalValues(name string) []float64 {
	values, isCached := s.signalCache.Load(name)
	if !isCached {
		signal, _ := s.Scope.Steps.LookupSignal(name)
		values, _ = s.signalCache.LoadOrStore(name, s.Scope.Steps.SampleSignal(signal, s.steps))
	}
	return values.([]float64)
}

// accumulateByForm folds one more sensor, or one more lag, into the values of a term.
var accumulateByForm = map[Form]func(accumulator, values []float64){
	ArcMin: expr.UpdateMin, ArcMax: expr.UpdateMax, WindowMin: expr.UpdateMin, WindowMax: expr.UpdateMax,
	Delayed: func(accumulator, values []float64) { copy(accumulator, values) },
}

func (s *sample) evaluate(t *Term) ([]float64, error) {
	if t.Form == Flag || t.Form == Categorical || t.Form == Numeric {
		return s.getSignalValues(t.Names[0]), nil
	}
	out := make([]float64, len(s.steps))
	switch t.Form {
	case Declared:
		truth, err := NewConjunction(Literal{Term: t, Op: dnf.Equal}).Evaluate(s.Scope)
		for i := 0; i < len(out) && err == nil; i++ {
			out[i] = truth.At(int(s.steps[i]))
		}
		return out, err
	case Delayed, WindowMin, WindowMax:
		s.visitLags(t.Names[0], t.Form, s.steps, t.LagSteps, func(lagSteps int, values []float64) {
			if lagSteps == t.LagSteps {
				copy(out, values)
			}
		})
	case Presence:
		for i, x := range s.getSignalValues(t.Names[0]) {
			if !runlog.IsMissing(x) {
				out[i] = 1
			}
		}
	case Magnitude:
		for i, x := range s.getSignalValues(t.Names[0]) {
			out[i] = math.Abs(x)
		}
	case Sum:
		for k, name := range t.Names {
			for i, x := range s.getSignalValues(name) {
				out[i] += float64(t.Weights[k] * x) // the conversion prevents a fused multiply-add, which rounds differently
			}
		}
	default:
		names := s.listTermSignals(t)
		copy(out, s.getSignalValues(names[0]))
		for _, name := range names[1:] {
			accumulateByForm[t.Form](out, s.getSignalValues(name))
		}
	}
	return out, nil
}

// listTermSignals returns the signals that t reads, with an arc expanded to its elements.
func (v *Vocabulary) listTermSignals(t *Term) []string {
	if t.Arc == nil {
		return t.Names
	}
	elements := v.Scope.Steps.ListArrayElements(t.Names[0])
	return slices.Concat(elements, elements)[t.Arc.From:][:t.Arc.Width]
}
