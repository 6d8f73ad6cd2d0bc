package diagnosis

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/aat"
	"github.com/debrief-workbench/debrief/aat/baseline"
	"github.com/debrief-workbench/debrief/internal/numeric"
	"github.com/debrief-workbench/debrief/runlog"
)

// A Finding is a group of anomalies that are attributed to one fault.
type Finding struct {
	Onset, End                   int64
	IsOngoing                    bool
	Anomalies                    []baseline.Anomaly // the most informative first
	Signals                      []string           // of Anomalies, the primary one first
	IsSeparate, IsBelowThreshold bool               // disjoint in time from the first finding; Strength below 1
	Events                       []runlog.Event     // near Onset
	ParamChanges                 []runlog.Param     // shortly before Onset
	Failures, Successes          numeric.Proportion // the other runs that have the same primary symptom
}

// FindImpact returns the finding's impact anomaly, or nil.
func (f *Finding) FindImpact() *baseline.Anomaly {
	if i := slices.IndexFunc(f.Anomalies, isImpact); i >= 0 {
		return &f.Anomalies[i]
	}
	return nil
}

func isImpact(e baseline.Anomaly) bool { return e.Kind == Impact }

// kindPriority orders the kinds from the most to the least specific.
var kindPriority = []baseline.Kind{baseline.Violation, baseline.Gap, baseline.Missing, baseline.Stuck, baseline.LevelShift, baseline.Offset, baseline.TrackingError, baseline.Rate,
	baseline.Trend, baseline.Noise, baseline.Spike, baseline.State, baseline.Relation}

// rankFindings groups anomalies that overlap in time into incidents, which it orders by score, not by time. Within an incident the
// earliest finding is first. A failed run keeps its strongest anomaly even below the threshold; a successful run drops weak ones.
func (a *analysis) rankFindings(run baseline.Span, anomalies []baseline.Anomaly, result aat.Result) (findings []Finding) {
	const maxFindingCount = 12
	resolution := estimateTimeResolution(run)
	selected := slices.DeleteFunc(slices.Clone(anomalies), func(e baseline.Anomaly) bool { return e.Strength < 1 || result == aat.Succeeded && isWeak(e) })
	isBelowThreshold := len(selected) == 0 && len(anomalies) > 0 && result.IsFailure()
	if isBelowThreshold {
		selected = append(selected, slices.MaxFunc(anomalies, func(first, second baseline.Anomaly) int { return cmp.Compare(first.Strength, second.Strength) }))
	}
	selected = removeSecondaryAnomalies(selected, resolution)
	adjustGradualOnsets(selected)
	slices.SortStableFunc(selected, func(first, second baseline.Anomaly) int { return cmp.Compare(first.Onset, second.Onset) })
	for i, incident := range groupIncidents(selected, max(10*resolution, (run.To-run.From)/50)) {
		if i > 0 && !slices.ContainsFunc(incident, func(e baseline.Anomaly) bool { return !isWeak(e) && (e.Strength >= 2 || e.IsOngoing || isImpact(e)) }) {
			continue // a secondary incident needs strong evidence
		}
		for _, f := range a.groupAnomalies(incident, resolution) {
			f.IsSeparate, f.IsBelowThreshold = i > 0, isBelowThreshold
			findings = append(findings, f)
		}
	}
	for i := maxFindingCount; i < len(findings); i++ {
		if findings[i].FindImpact() != nil {
			findings[maxFindingCount-1] = findings[i]
		}
	}
	return findings[:min(maxFindingCount, len(findings))]
}

// removeSecondaryAnomalies drops a Relation anomaly if one of its regression inputs was already anomalous.
func removeSecondaryAnomalies(anomalies []baseline.Anomaly, resolution int64) []baseline.Anomaly {
	direct := map[string][]baseline.Anomaly{}
	for _, e := range anomalies {
		if e.Kind != baseline.Relation && !isWeak(e) {
			direct[e.Subject] = append(direct[e.Subject], e)
		}
	}
	return slices.DeleteFunc(anomalies, func(e baseline.Anomaly) bool {
		return e.Kind == baseline.Relation && slices.ContainsFunc(e.RelatedSignals, func(other string) bool {
			return slices.ContainsFunc(direct[other], func(d baseline.Anomaly) bool { return d.Onset <= e.Onset+resolution && d.End >= e.Onset })
		})
	})
}

// adjustGradualOnsets moves a gradual anomaly's onset to its detection time if an abrupt anomaly began in between.
func adjustGradualOnsets(anomalies []baseline.Anomaly) {
	var abruptOnsets []int64
	for _, e := range anomalies {
		if e.DetectionTime <= e.Onset && e.End > e.Onset {
			abruptOnsets = append(abruptOnsets, e.Onset)
		}
	}
	slices.Sort(abruptOnsets)
	for i, e := range anomalies {
		if next, _ := slices.BinarySearch(abruptOnsets, e.Onset); next < len(abruptOnsets) && abruptOnsets[next] < e.DetectionTime {
			anomalies[i].Onset = e.DetectionTime
		}
	}
}

// estimateTimeResolution returns the nanoseconds within which the order of onsets is uncertain.
func estimateTimeResolution(run baseline.Span) int64 {
	from, to := run.Steps.Source.GetRowRange(run.Run)
	stepInterval := (run.To - run.From) / int64(max(1, to-from))
	if len(run.Steps.Log.Streams) > 1 {
		return min(stepInterval, 2e8)
	}
	return stepInterval
}

// isWeak reports whether e may be spurious. An autocorrelated signal has long, large excursions without any fault.
func isWeak(e baseline.Anomaly) bool {
	isAutocorrelated := !e.IsNoiseLike && (e.Kind == baseline.LevelShift || e.Kind == baseline.Relation)
	return isAutocorrelated && e.Strength < 4 || e.DetectionTime > e.Onset && e.Strength < 2
}

func groupIncidents(anomalies []baseline.Anomaly, maxGap int64) (groups [][]baseline.Anomaly) {
	end := int64(math.MinInt64 / 2)
	for _, e := range anomalies {
		if e.Onset > end+maxGap {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], e)
		if e.Kind == baseline.Offset || isWeak(e) {
			end = max(end, e.Onset, min(e.DetectionTime, e.End)) // its duration does not link it to much later anomalies
		} else if e.IsOngoing {
			end = math.MaxInt64 / 2
		} else {
			end = max(end, e.Onset, e.End)
		}
	}
	computeScore := func(incident []baseline.Anomaly) (sum float64) {
		for _, e := range incident {
			sum += math.Log(min(e.Strength, 100))
			if e.IsOngoing {
				sum += math.Log(min(e.Strength, 100))
			}
		}
		return sum
	}
	slices.SortStableFunc(groups, func(a, b []baseline.Anomaly) int { return cmp.Compare(computeScore(b), computeScore(a)) })
	return groups
}

// listSignals returns the subject of e or, for a violation, the signals in the assumption's condition.
func (a *analysis) listSignals(e baseline.Anomaly) []string {
	for _, c := range a.Checkers {
		if e.Kind == baseline.Violation && c.Name == e.Subject && c.Value != nil && len(c.Value.Names()) > 0 {
			names := a.Scope.Definitions.ListSignals(c.Value)
			for i, name := range names {
				if signal, found := a.Scope.Steps.LookupSignalIgnoreCase(name); found {
					names[i] = signal.Name
				}
			}
			if action := a.Scope.Steps.Action; action != nil && len(names) > 1 && names[0] == action.Name {
				names = append(names[1:], names[0]) // the action only selects the bounds
			}
			return names
		}
	}
	return []string{e.Subject}
}

// groupAnomalies merges anomalies that share a signal, or an onset and a topic. Above maxSubjectCount subjects, the onset suffices.
func (a *analysis) groupAnomalies(incident []baseline.Anomaly, resolution int64) (findings []Finding) {
	const maxSubjectCount = 8
	subjects := map[string]bool{}
	for _, e := range incident {
		subjects[e.Subject] = true
	}
	findingBySignal := map[string]int{}
	for _, e := range incident {
		signals, index := a.listSignals(e), -1
		for _, name := range signals {
			if i, seen := findingBySignal[name]; seen && (!isImpact(e) || e.Onset <= findings[i].Onset+resolution/2) {
				index = i
			}
		}
		if last := len(findings) - 1; index < 0 && last >= 0 && (!isImpact(e) || e.Onset <= findings[last].Onset+resolution/2) {
			leading := findings[last].Anomalies[0]
			isSameTopic := leading.Stream == e.Stream && len(a.Scope.Steps.Log.Streams) > 1
			if e.Onset <= leading.Onset+3*resolution && (len(subjects) > maxSubjectCount || isSameTopic) || e.Onset == leading.Onset && e.Kind == baseline.Relation {
				index = last
			}
		}
		if index < 0 {
			index, findings = len(findings), append(findings, Finding{Onset: e.Onset})
		}
		f := &findings[index]
		f.Anomalies, f.End, f.IsOngoing = append(f.Anomalies, e), max(f.End, e.End), f.IsOngoing || e.IsOngoing
		if isImpact(e) {
			f.Onset = e.Onset
		}
		for _, name := range signals {
			findingBySignal[name] = index
		}
	}
	for i := range findings {
		a.finalizeFinding(&findings[i], resolution)
	}
	// Of two findings with equal onsets, the more abrupt one is the likelier cause.
	slices.SortStableFunc(findings, func(first, second Finding) int {
		return cmp.Or(cmp.Compare(first.Onset, second.Onset), cmp.Compare(a.scorePrecedence(second), a.scorePrecedence(first)))
	})
	return findings
}

// scorePrecedence returns the abruptness of f, plus 1 for a violation. Controller outputs do not count: they respond to other signals.
func (a *analysis) scorePrecedence(f Finding) float64 {
	var abruptness, violationBonus float64
	for _, e := range f.Anomalies {
		switch {
		case a.isControllerOutput(e) && e.Kind == baseline.Violation:
			return 0
		case a.isControllerOutput(e) || e.Kind == baseline.Relation:
		case e.Kind == baseline.Violation:
			violationBonus = 1
		case e.Onset == f.Onset:
			abruptness = max(abruptness, e.Abruptness)
		}
	}
	return abruptness + violationBonus
}

func (a *analysis) isControllerOutput(e baseline.Anomaly) bool {
	action := a.Scope.Steps.Action
	if e.Kind == baseline.Violation {
		// Cao et al. (2023) found that assumptions about a generator's output are violated as symptoms of those about its input.
		return slices.ContainsFunc(a.Checkers, func(c aat.Checker) bool { return c.Name == e.Subject && strings.EqualFold(c.Group, "output") })
	}
	return action != nil && action.Name == e.Subject || e.Kind != baseline.Gap && baseline.IsCommand(e.Subject)
}

// Among signals that change together, actuators rank first and estimator internals last.
var (
	actuatorPattern  = regexp.MustCompile(`(?i)^(actuator|motor|esc_|wheel|thrust)[^.]*\.`)
	estimatorPattern = regexp.MustCompile(`(?i)estimat|innov|variance|^ekf`)
)

// finalizeFinding sorts f.Anomalies and sets f.Signals.
func (a *analysis) finalizeFinding(f *Finding, resolution int64) {
	firstSubject := f.Anomalies[0].Subject
	rank := func(e baseline.Anomaly) (priority int) {
		isEarly := e.Onset <= f.Onset+3*resolution || e.Kind == baseline.Violation || e.Subject == firstSubject && e.Kind == baseline.LevelShift
		for _, criterion := range []bool{isImpact(e), isEarly, !a.isControllerOutput(e), !estimatorPattern.MatchString(e.Subject), actuatorPattern.MatchString(e.Subject)} {
			priority *= 2
			if criterion {
				priority++
			}
		}
		return slices.Index(kindPriority, e.Kind) - priority*len(kindPriority)
	}
	slices.SortStableFunc(f.Anomalies, func(x, y baseline.Anomaly) int { return cmp.Or(rank(x)-rank(y), cmp.Compare(y.Strength, x.Strength)) })
	// An assumption's signals follow those that are anomalous themselves.
	seen := map[string]bool{}
	for _, isViolation := range []bool{false, true} {
		for _, e := range f.Anomalies {
			for _, name := range a.listSignals(e) {
				if !seen[name] && (e.Kind == baseline.Violation) == isViolation {
					seen[name], f.Signals = true, append(f.Signals, name)
				}
			}
		}
	}
}
