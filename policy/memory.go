package policy

import (
	"cmp"
	"context"
	"slices"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/dnf"
)

// Memory explains an action that continues after its trigger has stopped holding.
type Memory struct {
	Start *Rule `json:"start,omitempty"`
	// SourceActions are the actions from which it starts. They are set only if Start does not apply during the others.
	SourceActions   []string `json:"from,omitempty"`
	ExcludedActions []string `json:"except,omitempty"` // the other actions, if SourceActions is set
	Stop            *Rule    `json:"stop,omitempty"`
	// DurationSeconds is its fixed duration, within ToleranceSeconds. CompleteCount occurrences have both their start and their end in
	// the log, and OnTimeCount of those have that duration.
	DurationSeconds  float64 `json:"lasts,omitempty"`
	ToleranceSeconds float64 `json:"leeway,omitempty"`
	CompleteCount    int     `json:"whole,omitempty"`
	OnTimeCount      int     `json:"timed,omitempty"`
	// DebounceSteps is the maximum length of a span that is ignored as a glitch, which removes GlitchCount starts.
	DebounceSteps int32 `json:"flicker,omitempty"`
	GlitchCount   int   `json:"strays,omitempty"`
}

func (m Memory) hasEnd() bool { return m.Stop != nil || m.DurationSeconds > 0 }

func (m Memory) isComplete() bool { return m.Start != nil && m.hasEnd() }

func (m Memory) countLiterals() int { return m.Start.countLiterals() + m.Stop.countLiterals() }

const minF1, transitionBudget = 0.7, 10

// A memorySearch searches for the start rule of one group, and for its stop rule or timer.
type memorySearch struct {
	policy          *Policy
	group           Group
	mask, debounced stepMask
	memory          Memory // the rules found so far
}

// newMemorySearch returns nil if the occurrences in mask, the mask of g, are too short to show memory.
func newMemorySearch(g Group, mask stepMask) *memorySearch {
	medianLength := mask.computeMedianLength()
	if medianLength < 2 {
		return nil
	}
	memory := Memory{DebounceSteps: int32(min(2, medianLength/8))}
	return &memorySearch{mask.policy, g, mask, mask.debounce(memory.DebounceSteps), memory}
}

// findMemory returns an empty Memory unless it halves the errors of memoryless, the best condition on the current step.
func (s *memorySearch) findMemory(ctx context.Context, memoryless searchResult, isEffect termPredicate) (Memory, error) {
	const maxLiteralCount = 7
	baseline := memoryless.evaluate(s.mask.classes, s.debounced.classes)
	baselineErrors := min(baseline.errorCount, baseline.negatives)
	if 2*baselineErrors < s.debounced.countEvidence(nil).startCount {
		return Memory{}, nil
	}
	start, err := s.findStart(ctx, isEffect)
	if err != nil || s.memory.Start == nil && baseline.f1 >= minF1 {
		return Memory{}, err
	}
	if start.hasCondition() {
		// A start condition that also fits every step needs no memory.
		baselineErrors = min(baselineErrors, start.evaluate(s.mask.classes, s.debounced.classes).errorCount)
	}
	stopErrors, err := s.findEnd(ctx)
	isBetter := 2*(start.confusion.errorCount+stopErrors) < baselineErrors && (s.memory.isComplete() || baseline.f1 < minF1)
	// Long start and stop conditions only restate the rules of other actions.
	if !isBetter || s.memory.countLiterals() > maxLiteralCount || s.memory.Start == nil && !s.memory.hasEnd() {
		return Memory{}, err
	}
	return s.memory, err
}

// mayHaveMemory is a fast precheck for findMemory: it reports whether the group has a fixed duration or a start rule.
func (s *memorySearch) mayHaveMemory(ctx context.Context) (bool, error) {
	if timer, _ := s.debounced.measureOccurrences(nil).fitTimer(); timer.DurationSeconds > 0 {
		return true, nil
	}
	_, err := s.findStart(ctx, s.policy.buildEffectPredicate(s.group))
	return s.memory.Start != nil, err
}

func (s *memorySearch) findTransitionCondition(ctx context.Context, classes []int32, isEffect termPredicate) (searchResult, error) {
	budget := min(transitionBudget, cmp.Or(s.policy.options.MaxLiterals, transitionBudget))
	return s.policy.findCondition(ctx, concepts.Query{Class: classes, MaxLiterals: budget, IsEffect: isEffect})
}

// findStart sets s.memory.Start if a trigger fits. Without one, the result counts every start as an error.
func (s *memorySearch) findStart(ctx context.Context, isEffect termPredicate) (searchResult, error) {
	sourceActions := s.debounced.findSourceActions()
	starts, _ := s.debounced.buildTransitionClasses(sourceActions)
	// A trigger signal that the action then changes also counts as an effect, so only mirroring terms are excluded.
	start, err := s.findTransitionCondition(ctx, starts, func(t *concepts.Term) bool { return s.policy.getTiming().IsActionProxy(t) && isEffect(t) })
	if err != nil {
		return searchResult{}, err
	}
	// Under a timer, the action's effects are as periodic as the timer, and so fit its starts too.
	usesEffect := start.hasCondition() && slices.ContainsFunc(start.ListLiterals(), func(l concepts.Literal) bool { return isEffect(l.Term) })
	trigger, confusion, err := s.findPredecessorTrigger()
	if err != nil || confusion.f1 >= 0.9 && (confusion.f1 > start.confusion.f1 || usesEffect && confusion.f1 == 1) {
		s.memory.Start = &Rule{When: trigger}
		return searchResult{confusion: confusion}, err
	}
	if start.confusion.f1 < minF1 {
		return searchResult{confusion: confusionMatrix{errorCount: countClass(starts, 1)}}, nil
	}
	s.memory.Start = &Rule{When: start.Condition}
	unrestricted, _ := s.debounced.buildTransitionClasses(nil)
	if computeConfusion(unrestricted, start.trueSteps).precision < 0.9*start.confusion.precision {
		s.memory.SourceActions = sourceActions
		s.memory.ExcludedActions = slices.DeleteFunc(s.policy.listActions(s.group, false), func(a string) bool { return slices.Contains(sourceActions, a) })
	}
	return start, nil
}

// findPredecessorTrigger tests whether the group starts when its most frequent predecessor times out or ends.
func (s *memorySearch) findPredecessorTrigger() (best concepts.Condition, bestConfusion confusionMatrix, err error) {
	const minStartCount = 5
	p, column := s.policy, s.policy.Scope.Steps.Action.Name
	counts, _ := s.debounced.countStartsBySource()
	predecessor, dominant := p.Actions[findMaxIndex(counts)].Action, p.findDominantAction()
	// The most frequent action follows every other one, and is reported as the default instead.
	if slices.Max(counts) < minStartCount || predecessor == Background || len(p.Actions) > 2 && s.group.Has(dominant) {
		return best, bestConfusion, nil
	}
	var terms []*concepts.Term
	spans := p.buildMask(NewSingletonGroup(predecessor)).measureOccurrences(func(o concepts.Occurrence) bool { return s.debounced.classes[o.To] == 1 })
	if timer, _ := spans.fitTimer(); timer.DurationSeconds > 0 && len(spans) >= minStartCount {
		terms = append(terms, spans.buildTimerTerm(column, predecessor, timer.DurationSeconds))
	}
	// The predecessor's end is uninformative if there is no third action, or if it is the most frequent action.
	if len(p.Actions) > 2 && predecessor != dominant {
		terms = append(terms, &concepts.Term{Form: concepts.Successor, Source: "ends(" + NewSingletonGroup(predecessor).FormatExpression(column) + ")", Names: []string{predecessor}})
	}
	starts, _ := s.debounced.buildTransitionClasses(nil)
	for _, term := range terms {
		condition := concepts.NewConjunction(concepts.Literal{Term: term, Op: dnf.Equal})
		truth, err := condition.Evaluate(p.Scope)
		if err != nil {
			return best, bestConfusion, err
		}
		if confusion := computeConfusion(starts, truth.True); confusion.f1 >= bestConfusion.f1 {
			best, bestConfusion = condition, confusion
		}
	}
	return best, bestConfusion, nil
}

// findEnd sets the stop rule or the duration of s.memory if either fits, and returns the number of mispredicted ends.
func (s *memorySearch) findEnd(ctx context.Context) (errorCount int, err error) {
	m := &s.memory
	_, stops := s.debounced.buildTransitionClasses(nil)
	stop, err := s.findTransitionCondition(ctx, stops, nil) // effects are allowed: charging stops on the battery level
	timer, exactFraction := s.debounced.measureOccurrences(nil).fitSignificantTimer(m.Start != nil)
	// Charging at a constant rate also has a fixed duration; stopping on the signal that started it shows hysteresis.
	isHysteresis := m.Start != nil && stop.hasCondition() && haveCommonTerm(m.Start.When, stop.Condition)
	if f1 := stop.confusion.f1; f1 >= minF1 && (f1 > exactFraction || isHysteresis && f1 > exactFraction-0.1) {
		m.Stop = &Rule{When: stop.Condition}
		return stop.confusion.errorCount, err
	}
	if timer.DurationSeconds > 0 {
		m.DurationSeconds, m.ToleranceSeconds = timer.DurationSeconds, timer.ToleranceSeconds
	}
	return int((1 - exactFraction) * float64(countClass(stops, 1))), err
}

func haveCommonTerm(a, b concepts.Condition) bool {
	return slices.ContainsFunc(a.ListLiterals(), func(l concepts.Literal) bool {
		return slices.ContainsFunc(b.ListLiterals(), func(m concepts.Literal) bool { return l.Term.Source == m.Term.Source })
	})
}

func (e *Explanation) countMemory(mask stepMask) error {
	e.GlitchCount = e.StartCount - mask.debounce(e.DebounceSteps).countEvidence(nil).startCount
	allStarts, stops := mask.buildTransitionClasses(nil)
	eligibleStarts, _ := mask.buildTransitionClasses(e.SourceActions)
	countTransitions := func(r *Rule, all, eligible []int32) error {
		if r == nil {
			return nil
		}
		truth, err := r.When.Evaluate(mask.policy.Scope)
		if err != nil {
			return err
		}
		steps := computeConfusion(mask.classes, truth.True)
		*r = Rule{When: r.When, MatchedCount: steps.matchCount, CorrectCount: steps.truePositives,
			OccurrenceCount: computeConfusion(all, truth.True).truePositives, EligibleCount: computeConfusion(eligible, truth.True).matchCount}
		return nil
	}
	return cmp.Or(countTransitions(e.Start, allStarts, eligibleStarts), countTransitions(e.Stop, stops, stops))
}
