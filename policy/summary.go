package policy

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"
	"gonum.org/v1/gonum/mathext"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/expr"
)

// A Summary is a policy as a decision list: the first rule that holds decides the action.
type Summary struct {
	// Rules ends with the default rule, whose condition always holds.
	Rules   []OrderedRule `json:"lines"`
	HeldOut HeldOutScore  `json:"held_out"`
	// Notes explain the actions that Rules predict badly: those with memory, and those with insufficient data.
	Notes []*Explanation `json:"remarks,omitempty"`
}

type OrderedRule struct {
	Action string `json:"action"`
	Rule
	ActionStepCount     int `json:"total"`   // steps that took the action
	DecidedCount        int `json:"decided"` // steps where this is the first rule to hold
	DecidedCorrectCount int `json:"right"`   // decided steps that took the action
}

// A HeldOutScore is the accuracy on held-out steps of the rules that were trained without them.
type HeldOutScore struct {
	RunCount     int `json:"runs"` // 0 if the last quarter of each run was held out instead
	StepCount    int `json:"steps"`
	CorrectCount int `json:"right"`
}

// CountSteps returns the number of steps, and the number that the rules predict correctly.
func (s *Summary) CountSteps() (stepCount, correctCount int) {
	for _, rule := range s.Rules {
		stepCount += rule.DecidedCount
		correctCount += rule.DecidedCorrectCount
	}
	return stepCount, correctCount
}

func (s *Summary) CountLiterals() (literalCount int) {
	for _, rule := range s.Rules {
		literalCount += rule.When.Size()
	}
	return literalCount
}

// FormatExpression returns an expression whose value at each step is the predicted action.
func (s *Summary) FormatExpression() string {
	var b strings.Builder
	for _, rule := range s.Rules {
		if !rule.When.IsAlwaysTrue() {
			b.WriteString(rule.When.String() + " ? " + expr.Quote(rule.Action) + " : ")
		} else {
			b.WriteString(expr.Quote(rule.Action))
		}
	}
	return b.String()
}

// Summarize trains a decision list on three quarters of the log, scores it on the rest, and refines it on all steps.
func (p *Policy) Summarize(ctx context.Context) (*Summary, error) {
	if p.appliedSummary != nil {
		return p.appliedSummary, nil
	}
	search := newSummarySearch(p)
	if err := search.run(ctx); err != nil {
		return nil, err
	}
	for _, r := range append(search.refined.Rules, concepts.Rule{Class: search.refined.Default}) {
		search.summary.Rules = append(search.summary.Rules, OrderedRule{Action: p.Actions[r.Class].Action, When: r.When})
	}
	return search.summary, p.countOrderedRules(search.summary.Rules)
}

// countOrderedRules fills in the counts of rules. They are additive over runs.
func (p *Policy) countOrderedRules(rules []OrderedRule) error {
	undecided := bitset.New(uint(len(p.target.Class))).SetAll()
	for i := range rules {
		rule := &rules[i]
		truth, err := rule.When.Evaluate(p.Scope)
		if err != nil {
			return err
		}
		actionSteps := p.collectSteps(NewSingletonGroup(rule.Action))
		decided := truth.True.Intersection(undecided)
		rule.Rule = p.countRule(rule.When, truth.True, actionSteps)
		rule.ActionStepCount, rule.DecidedCount, rule.DecidedCorrectCount = int(actionSteps.Count()), int(decided.Count()), int(decided.IntersectionCardinality(actionSteps))
		undecided.InPlaceDifference(decided)
	}
	return nil
}

type summarySearch struct {
	policy   *Policy
	options  concepts.DecisionListOptions
	training concepts.Target // skips the heldOut steps
	heldOut  *bitset.BitSet
	trained  concepts.DecisionList // on training
	refined  concepts.DecisionList // on all steps
	summary  *Summary              // receives HeldOut and Notes
}

// newSummarySearch holds out a quarter of the runs or, below minRunCount runs, the last quarter of each.
func newSummarySearch(p *Policy) *summarySearch {
	const minRunCount = 4
	runCount, stepCount := len(p.Scope.Steps.Log.Runs), len(p.target.Class)
	s := &summarySearch{policy: p, summary: &Summary{}, heldOut: bitset.New(uint(stepCount)),
		training: concepts.Target{Class: slices.Clone(p.target.Class), ClassCount: p.target.ClassCount},
		options:  concepts.DecisionListOptions{MaxLiterals: cmp.Or(p.options.MaxLiterals, min(200, max(24, 3*len(p.Actions)))), Timing: p.getTiming()}}
	score := &s.summary.HeldOut
	for _, run := range rand.New(rand.NewPCG(p.options.Seed, 3)).Perm(runCount) {
		from, to := p.Scope.Steps.Source.GetRowRange(run)
		if runCount < minRunCount {
			from = to - (to-from)/4
		} else if score.RunCount < runCount/4 && from < to && 2*(score.StepCount+to-from) <= stepCount {
			score.RunCount++
		} else {
			continue
		}
		score.StepCount += to - from
		s.heldOut.FlipRange(uint(from), uint(to))
		for step := from; step < to; step++ {
			s.training.Class[step] = concepts.Skip
		}
	}
	return s
}

func (s *summarySearch) run(ctx context.Context) (err error) {
	p := s.policy
	if s.trained, err = p.Vocabulary.LearnDecisionList(ctx, s.training, s.options); err != nil {
		return err
	}
	s.options.Initial = &s.trained
	if s.refined, err = p.Vocabulary.LearnDecisionList(ctx, p.target, s.options); err != nil {
		return err
	}
	unsupported, err := s.reviewRules(ctx)
	if err == nil && unsupported != nil {
		err = s.removeRules(ctx, unsupported)
	}
	if err != nil {
		return err
	}
	if len(s.refined.Rules) == 0 {
		s.refined.Default = p.findActionIndex(p.findDominantAction())
	}
	predicted, err := s.predictActions(s.trained)
	for i, steps := range predicted {
		s.summary.HeldOut.CorrectCount += int(steps.Intersection(s.heldOut).IntersectionCardinality(p.actionSteps[i]))
	}
	return err
}

func (s *summarySearch) removeRules(ctx context.Context, unsupported []int) error {
	p := s.policy
	e, err := p.ExplainWhen(ctx, NewSingletonGroup(p.Actions[s.refined.Default].Action))
	if err != nil {
		return err
	}
	// If the default action has a significant rule, an unsupported action becomes the default instead.
	shouldReplaceDefault := e.Kind == KindRule && !slices.Contains(unsupported, s.refined.Default)
	// The freed literal budget must not go to actions whose rules were not reviewed.
	for i := range p.Actions {
		if slices.Contains(unsupported, i) || !s.hasRule(i) && !(shouldReplaceDefault && i == s.refined.Default) {
			s.options.ExcludedClasses = append(s.options.ExcludedClasses, i)
		}
	}
	s.trained.Rules = slices.DeleteFunc(s.trained.Rules, func(r concepts.Rule) bool { return slices.Contains(unsupported, r.Class) })
	if shouldReplaceDefault {
		s.refined.Default, s.trained.Default = unsupported[0], unsupported[0]
		if s.trained, err = p.Vocabulary.LearnDecisionList(ctx, s.training, s.options); err != nil {
			return err
		}
	}
	s.options.Initial = &s.refined
	s.refined, err = p.Vocabulary.LearnDecisionList(ctx, p.target, s.options)
	return err
}

// predictActions returns, for each action index, the steps at which ordering predicts it.
func (s *summarySearch) predictActions(ordering concepts.DecisionList) ([]*bitset.BitSet, error) {
	predicted, undecided := make([]*bitset.BitSet, len(s.policy.Actions)), bitset.New(s.heldOut.Len()).SetAll()
	for i := range predicted {
		predicted[i] = bitset.New(undecided.Len())
	}
	for _, r := range append(slices.Clone(ordering.Rules), concepts.Rule{Class: ordering.Default}) {
		truth, err := r.When.Evaluate(s.policy.Scope)
		if err != nil {
			return nil, err
		}
		predicted[r.Class].InPlaceUnion(truth.True.Intersection(undecided))
		undecided.InPlaceDifference(truth.True)
	}
	return predicted, nil
}

func (s *summarySearch) hasRule(action int) bool {
	return slices.ContainsFunc(s.refined.Rules, func(r concepts.Rule) bool { return r.Class == action })
}

// reviewRules adds a note for each action that s.refined predicts badly or from little evidence. It returns the
// indexes of the actions whose rules are not significant.
func (s *summarySearch) reviewRules(ctx context.Context) (unsupported []int, err error) {
	const maxPrecheckCount, smallSampleSize = 12, 3
	predicted, refinedErr := s.predictActions(s.refined)
	trainedPredicted, trainedErr := s.predictActions(s.trained)
	if err := cmp.Or(refinedErr, trainedErr); err != nil {
		return nil, err
	}
	p, precheckCount := s.policy, 0
	for i, u := range p.Actions {
		isCovered, isDominant := s.hasRule(i), u.Action == p.findDominantAction()
		if u.OccurrenceCount >= largeSampleOccurrences && u.StepCount < 3*u.OccurrenceCount || !isCovered && (precheckCount >= maxPrecheckCount || isDominant) {
			continue
		}
		mask := p.buildMask(NewSingletonGroup(u.Action))
		evidence, confusion := mask.countEvidence(predicted[i]), computeConfusion(mask.classes, predicted[i])
		isSupported := evidence.isConclusive() || mask.isValidated(trainedPredicted[i], s.heldOut)
		if isSupported && (2*confusion.errorCount < evidence.startCount || confusion.f1 > 0.98) {
			continue
		}
		// No rule is in question here, so only a memory would be reported.
		if (isSupported || !isCovered) && u.OccurrenceCount > smallSampleSize && confusion.f1 < minF1 {
			precheckCount++
			search := newMemorySearch(NewSingletonGroup(u.Action), mask)
			if evidence.startCount < smallSampleSize || search == nil {
				continue
			} else if mayHaveMemory, err := search.mayHaveMemory(ctx); err != nil {
				return nil, err
			} else if !mayHaveMemory {
				continue
			}
		}
		e, err := p.ExplainWhen(ctx, NewSingletonGroup(u.Action))
		if err != nil {
			return nil, err
		}
		isUnexplained := !isSupported && (e.Kind == KindInsufficientData || e.Kind == KindNoRule)
		if isCovered && (isUnexplained || e.Kind == KindSchedule || !isSupported && e.Kind == KindMemory && e.Start == nil) {
			unsupported = append(unsupported, i)
		}
		usesHistory := e.Kind == KindMemory || e.Kind == KindSchedule || e.Rule != nil && e.Rule.When.IsLagged()
		// With two actions, the memory of one is the inverse of the other's.
		if isUnexplained || usesHistory && (len(p.Actions) > 2 || !isDominant) {
			s.summary.Notes = append(s.summary.Notes, e)
		}
	}
	return unsupported, nil
}

// isValidated reports whether predicted covers more held-out occurrences than its base rate explains (binomial test, p < 0.01).
func (m stepMask) isValidated(predicted, heldOut *bitset.BitSet) bool {
	var occurrenceCount, hitCount float64
	for o := range m.iterateOccurrences() {
		if heldOut.Test(uint(o.From)) {
			occurrenceCount++
			if predicted.Test(uint(o.From+o.To) / 2) {
				hitCount++
			}
		}
	}
	baseRate := computeFraction(int(predicted.IntersectionCardinality(heldOut)), int(heldOut.Count()))
	// The regularized incomplete beta function is the upper tail of the binomial distribution.
	return hitCount >= 2 && mathext.RegIncBeta(hitCount, occurrenceCount-hitCount+1, baseRate) < 0.01
}
