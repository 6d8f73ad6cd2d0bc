package diagnosis

import (
	"cmp"
	"math"
	"slices"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/aat/baseline"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/internal/parallel"
)

// A symptom is a subject and the direction of its anomaly.
type symptom struct {
	subject      string
	isAboveRange bool
}

func getSymptom(e baseline.Anomaly) symptom { return symptom{e.Subject, e.IsAboveRange} }

func collectSymptoms(findings []Finding) map[symptom]bool {
	symptoms := map[symptom]bool{}
	for _, f := range findings {
		for _, e := range f.Anomalies {
			symptoms[getSymptom(e)] = true
		}
	}
	return symptoms
}

// addSimilarRuns counts each finding's occurrences in failed and successful runs, and lists the most similar runs.
func (a *analysis) addSimilarRuns(group []*Diagnosis, model *baseline.Model) {
	const maxRunsPerClass, maxSimilarCount = 150, 3
	symptomsByRun := map[int]map[symptom]bool{}
	for _, d := range group {
		symptomsByRun[d.Run] = collectSymptoms(d.Findings)
	}
	if !slices.ContainsFunc(group, func(d *Diagnosis) bool { return d.Findings != nil }) {
		return
	}
	failed := a.SelectRuns(func(o aat.Outcome) bool { return o.Result.IsFailure() })
	others := a.SelectRuns(func(o aat.Outcome) bool { return !o.Result.IsFailure() })
	runs := slices.Concat(numeric.Subsample(failed, maxRunsPerClass), numeric.Subsample(others, maxRunsPerClass))
	runSymptoms := parallel.Map(runs, func(run int) map[symptom]bool {
		if symptoms, isComputed := symptomsByRun[run]; isComputed || a.ctx.Err() != nil {
			return symptoms
		}
		findings, _ := a.computeFindings(baseline.NewRunSpan(a.Scope.Steps, run), model) // it fails only if the context is canceled
		return collectSymptoms(findings)
	})
	parallel.For(len(group), func(i int) {
		d, symptoms := group[i], symptomsByRun[group[i].Run]
		similarity := map[int]float64{}
		var similar []int
		for k, run := range runs {
			if run == d.Run {
				continue
			}
			for j := range d.Findings {
				f := &d.Findings[j]
				hasSymptom := runSymptoms[k][getSymptom(f.Anomalies[0])]
				f.countRun(a.Outcomes[run].Result, hasSymptom)
				if hasSymptom && j == 0 {
					similarity[run], similar = computeJaccardIndex(symptoms, runSymptoms[k]), append(similar, run)
				}
			}
		}
		measureDurationGap := func(run int) float64 { return math.Abs(a.Outcomes[run].Seconds - d.Outcome.Seconds) }
		slices.SortStableFunc(similar, func(first, second int) int {
			return cmp.Or(cmp.Compare(similarity[second], similarity[first]), cmp.Compare(measureDurationGap(first), measureDurationGap(second)))
		})
		for _, run := range similar[:min(maxSimilarCount, len(similar))] {
			d.SimilarRuns = append(d.SimilarRuns, a.Outcomes[run])
		}
	})
}

func (f *Finding) countRun(result aat.Result, hasSymptom bool) {
	if result.IsFailure() {
		f.Failures.Add(hasSymptom)
	} else if result == aat.Succeeded {
		f.Successes.Add(hasSymptom)
	}
}

func computeJaccardIndex(a, b map[symptom]bool) float64 {
	sharedCount := 0
	for s := range a {
		if b[s] {
			sharedCount++
		}
	}
	return float64(sharedCount) / float64(len(a)+len(b)-sharedCount)
}
