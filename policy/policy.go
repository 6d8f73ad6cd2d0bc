package policy

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/bits-and-blooms/bitset"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/expr"
	"github.com/debrief-workbench/debrief/runlog"
)

// Background is the action name of steps whose action is missing.
const Background = ""

type Options struct {
	MaxLiterals int // 0 selects a default
	Seed        uint64
}

// A Policy explains the actions of a log on demand. It is safe for concurrent use.
type Policy struct {
	Scope *expr.Scope
	// Vocabulary is nil in a policy that is only used for CountModel.
	Vocabulary *concepts.Vocabulary
	// Actions are sorted by name, so that results do not depend on the order of the log.
	Actions []ActionStats

	options          Options
	target           concepts.Target         // each step's index in Actions
	actionSteps      []*bitset.BitSet        // by action index
	getTiming        func() *concepts.Timing // of target
	appliedSummary   *Summary                // set by ApplyModel
	explanationCache sync.Map                // group key → *Explanation
}

type ActionStats struct {
	Action          string `json:"action"`
	StepCount       int    `json:"steps"`
	OccurrenceCount int    `json:"occasions"`
}

func compareByFrequency(a, b ActionStats) int { return b.StepCount - a.StepCount }

// New returns the policy of scope.Steps, whose Action column must be set.
func New(scope *expr.Scope, vocabulary *concepts.Vocabulary, options Options) *Policy {
	p := &Policy{Scope: scope, Vocabulary: vocabulary, options: options}
	column := scope.Steps.Action
	labels := append(slices.Clone(column.Labels), Background)
	classes, stepCounts := make([]int32, column.Len()), make([]int, len(labels))
	for step, v := range column.ReadAll() {
		if runlog.IsMissing(v) {
			v = float64(len(labels) - 1)
		}
		classes[step] = int32(v)
		stepCounts[classes[step]]++
	}
	for i, label := range labels {
		if stepCounts[i] > 0 {
			p.Actions = append(p.Actions, ActionStats{Action: label, StepCount: stepCounts[i]})
			p.actionSteps = append(p.actionSteps, bitset.New(uint(len(classes))))
		}
	}
	slices.SortFunc(p.Actions, func(a, b ActionStats) int { return strings.Compare(a.Action, b.Action) })
	actionIndexes := make([]int32, len(labels))
	for i, label := range labels {
		actionIndexes[i] = int32(p.findActionIndex(label))
	}
	for step, class := range classes {
		classes[step] = actionIndexes[class]
		p.actionSteps[actionIndexes[class]].Words()[step>>6] |= 1 << (step & 63)
	}
	p.target = concepts.Target{Class: classes, ClassCount: len(p.Actions)}
	p.getTiming = sync.OnceValue(func() *concepts.Timing { return vocabulary.AnalyzeTiming(p.target) })
	for o := range p.target.IterateOccurrences(scope.Steps) {
		p.Actions[o.Class].OccurrenceCount++
	}
	return p
}

func (p *Policy) findActionIndex(action string) int {
	i, _ := slices.BinarySearchFunc(p.Actions, action, func(u ActionStats, a string) int { return cmp.Compare(u.Action, a) })
	return i
}

// ListExclusions lists the signals and concepts that are excluded from the rules of all or some actions.
func (p *Policy) ListExclusions() []concepts.Exclusion {
	names := make([]string, len(p.Actions))
	for i, u := range p.Actions {
		names[i] = cmp.Or(u.Action, "a pause")
	}
	return p.getTiming().ListExclusions(names)
}

func (p *Policy) GetAction(step int) string {
	return p.Actions[p.target.Class[step]].Action
}

// A Group is one action, or several that are queried under one name.
type Group struct {
	Name    string   `json:"name"`
	Actions []string `json:"actions"`
}

func NewSingletonGroup(action string) Group { return Group{action, []string{action}} }

func (g Group) buildCacheKey() string { return g.Name + "\x00" + strings.Join(g.Actions, "\x00") }

func (g Group) Has(action string) bool { return slices.Contains(g.Actions, action) }

// FormatExpression returns an expression that holds where column has one of the group's actions.
func (g Group) FormatExpression(column string) string {
	column = expr.FormatName(column)
	if len(g.Actions) == 1 && g.Actions[0] == Background {
		return "!known(" + column + ")"
	} else if len(g.Actions) == 1 {
		return column + " == " + expr.Quote(g.Actions[0])
	}
	quoted := make([]string, len(g.Actions))
	for i, a := range g.Actions {
		quoted[i] = expr.Quote(a)
	}
	return column + " in [" + strings.Join(quoted, ", ") + "]"
}

func (p *Policy) collectSteps(g Group) *bitset.BitSet {
	steps := bitset.New(uint(len(p.target.Class)))
	for i, u := range p.Actions {
		if g.Has(u.Action) {
			steps.InPlaceUnion(p.actionSteps[i])
		}
	}
	return steps
}

type termPredicate = func(*concepts.Term) bool

// buildEffectPredicate returns a predicate for the terms that are effects of g's actions, and so cannot explain them.
func (p *Policy) buildEffectPredicate(g Group) termPredicate {
	timing := p.Vocabulary.AnalyzeTiming(concepts.Target{Class: p.buildMask(g).classes, ClassCount: 2})
	return func(t *concepts.Term) bool {
		return timing.IsLagging(t, 1) || p.getTiming().IsActionProxy(t) && !timing.IsTrigger(t, 1)
	}
}

func computeFraction(count, total int) float64 { return float64(count) / float64(max(1, total)) }

func findMaxIndex(counts []int) int { return slices.Index(counts, slices.Max(counts)) }

// removeDuplicates retains the first of items with each key. It overwrites items.
func removeDuplicates[T any, K comparable](items []T, getKey func(T) K) []T {
	seen := map[K]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		key := getKey(item)
		isDuplicate := seen[key]
		seen[key] = true
		return isDuplicate
	})
}
