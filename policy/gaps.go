package policy

import (
	"slices"
	"strings"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/runlog"
)

// Gaps lists the topics that may hold a cause which is missing from the log.
type Gaps struct {
	Empty     []*runlog.Stream
	Undecoded []*runlog.Stream
	Stale     []StaleInterval // one per topic, by descending ActionStepCount
}

// A StaleInterval is a span of steps in which a topic was stale and a decision was made.
type StaleInterval struct {
	runlog.StaleInterval
	ActionStepCount int // steps of the span that took the action
}

// findGaps returns the gaps at step or, if step is negative, at any start of g.
func (p *Policy) findGaps(g Group, step int) (gaps Gaps) {
	steps := p.Scope.Steps
	for _, s := range steps.Log.Streams {
		if concepts.IsMiddlewareTopic(s.Name) {
			continue
		} else if len(s.Times) > 0 && s.UndecodedReason != "" {
			gaps.Undecoded = append(gaps.Undecoded, s)
		}
		// A flight controller declares every topic that it can log, so its empty topics are uninformative.
		if len(s.Times) == 0 && (strings.HasPrefix(s.Name, "/") || len(steps.Log.Streams) <= 20) {
			gaps.Empty = append(gaps.Empty, s)
		}
	}
	isUsable := map[*runlog.Stream]bool{}
	for _, term := range p.Vocabulary.ListSignalTerms() {
		signal, _ := steps.LookupSignal(term.Names[0])
		isUsable[signal.Stream] = true
	}
	actionSteps := p.collectSteps(g)
	for _, silence := range steps.FindStaleIntervals() {
		coversDecision := silence.From <= step && step < silence.To
		for i := silence.From; i < silence.To && step < 0 && !coversDecision; i++ {
			coversDecision = actionSteps.Test(uint(i)) && (i == 0 || !actionSteps.Test(uint(i-1)))
		}
		if coversDecision && isUsable[silence.Stream] {
			gaps.Stale = append(gaps.Stale, StaleInterval{silence, int(actionSteps.OnesBetween(uint(silence.From), uint(silence.To)))})
		}
	}
	slices.SortStableFunc(gaps.Stale, func(a, b StaleInterval) int { return b.ActionStepCount - a.ActionStepCount })
	gaps.Stale = removeDuplicates(gaps.Stale, func(s StaleInterval) *runlog.Stream { return s.Stream })
	return gaps
}
