package policy

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/debrief-workbench/debrief/concepts"
	"github.com/debrief-workbench/debrief/concepts/dnf"
)

// classifyCandidates adds candidates to d by descending score. Each must be significant on the steps that no earlier one covers.
func (c *comparison) classifyCandidates(ctx context.Context, d *Diff, candidates []*candidate) error {
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(b.contrast.computeScore(), a.contrast.computeScore()) })
	reportedSteps := bitset.New(c.allSteps.Len())
	for _, k := range candidates {
		unreportedSteps := k.steps.Difference(reportedSteps)
		if k.contrast.evidence < minEvidence || k.isUninformative() || !c.computeContrast(k.mask.classes, unreportedSteps).isSignificant(minEvidence) {
			continue
		}
		residual, err := k.adjustForConfounders(ctx, unreportedSteps)
		if err != nil {
			return err
		} else if !residual.isSignificant(minAdjustedEvidence) {
			continue
		}
		if isConfirmed, err := k.crossValidate(ctx); err != nil {
			return err
		} else if !isConfirmed {
			continue
		}
		reportedSteps.InPlaceUnion(k.steps)
		difference, err := k.buildDifference()
		if err != nil {
			return err
		}
		isContradiction := k.contrast.isDecisive() && residual.isDecisive()
		difference.IsConfounded = isContradiction && c.isConfounded(d, difference)
		if isContradiction && !difference.IsConfounded {
			d.Changes = append(d.Changes, difference)
		} else {
			d.Inconclusive = append(d.Inconclusive, difference)
		}
	}
	// Other differences in a changed action are usually consequences of the change.
	isConsequence := func(other Difference) bool { return containsAction(d.Changes, other.Action) }
	d.Inconclusive, d.Unmatched = slices.DeleteFunc(d.Inconclusive, isConsequence), slices.DeleteFunc(d.Unmatched, isConsequence)
	return nil
}

// isUninformative reports whether k is not decisive and either has no condition, which only restates the action frequencies, or has a
// small rate difference under a long condition.
func (k *candidate) isUninformative() bool {
	const minRateDifference, maxLiteralCount = 0.5, 4
	return !k.contrast.isDecisive() && (k.when.IsAlwaysTrue() || math.Abs(k.contrast.computeRateDifference()) < minRateDifference && k.when.Size() > maxLiteralCount)
}

func containsAction(differences []Difference, action string) bool {
	return slices.ContainsFunc(differences, func(d Difference) bool { return d.Action == action })
}

// findUnmatched returns the candidates with a literal that holds in only one version, which then mostly takes the action.
func (c *comparison) findUnmatched(candidates []*candidate) (differences []Difference, err error) {
	const minActionFraction = 0.6
	reportedSteps := bitset.New(c.allSteps.Len())
	for _, k := range candidates {
		first, _ := k.steps.NextSet(0)
		version := c.getVersion(int(first))
		if k.phase == PhaseEnd || !c.isExclusiveTo(version, k.steps) || k.steps.IntersectionCardinality(reportedSteps) > 0 {
			continue
		}
		for _, l := range k.when.ListLiterals() {
			if steps, err := c.evaluateCondition(concepts.NewConjunction(l)); err != nil {
				return nil, err
			} else if !c.isExclusiveTo(version, steps) {
				continue
			}
			d, err := k.buildDifference()
			if counts := d.Counts[version]; err != nil {
				return nil, err
			} else if counts.OccurrenceCount >= 2*minOccurrenceCount && computeFraction(counts.ActionStepCount, counts.StepCount) >= minActionFraction && !containsAction(differences, k.action) {
				differences = append(differences, d)
				reportedSteps.InPlaceUnion(k.steps)
			}
			break
		}
	}
	return differences, nil
}

func (c *comparison) isExclusiveTo(version int, steps *bitset.BitSet) bool {
	step, found := steps.NextSet(uint(c.bounds[1-version]))
	return !found || c.getVersion(int(step)) == version
}

// isConfounded reports whether difference involves an action that one version never took, while a varying signal has disjoint ranges.
// A threshold on that signal would never be crossed, and so could not be found.
func (c *comparison) isConfounded(d *Diff, difference Difference) bool {
	return c.hasVaryingDisjointSignal && slices.ContainsFunc([]int{0, 1}, func(version int) bool {
		return findActionStats(d.Actions[1-version], difference.Counts[version].Actions[0].Action).StepCount == 0
	})
}

func (k *candidate) buildPhaseCondition() concepts.Condition {
	if k.phase == PhaseAny {
		return k.when
	}
	return k.when.Conjoin(buildPreviousActionCondition(k.Scope.Steps.Action.Name, k.action, map[Phase]dnf.Op{PhaseStart: dnf.NotEqual, PhaseEnd: dnf.Equal}[k.phase]))
}

// buildDifference counts each version's actions at k.steps, and omits the redundant literals of k.when.
func (k *candidate) buildDifference() (Difference, error) {
	simplified := *k
	for i := len(simplified.when.All) - 1; i >= 0 && len(simplified.when.All) > 1 && k.durationSeconds[0] == 0; i-- {
		trial := simplified
		trial.when = concepts.Condition{All: slices.Delete(slices.Clone(simplified.when.All), i, i+1)}
		if steps, err := k.evaluateCondition(trial.buildPhaseCondition()); err != nil {
			return Difference{}, err
		} else if steps.Count() == k.steps.Count() {
			simplified = trial
		}
	}
	return Difference{Action: k.action, When: simplified.when, Phase: k.phase, Where: simplified.buildPhaseCondition(),
		DurationSeconds: k.durationSeconds, Counts: k.countActions(k.steps, k.action)}, nil
}

// crossValidate tests k again, selecting each half's steps by the best overlapping candidate from the other half.
func (k *candidate) crossValidate(ctx context.Context) (isConfirmed bool, err error) {
	heldOutSteps := bitset.New(k.allSteps.Len())
	for half, halfSteps := range k.halves {
		if k.halfProposals[half] == nil {
			if k.halfProposals[half], err = k.proposeCandidates(ctx, halfSteps); err != nil {
				return false, err
			}
		}
		candidateSteps, bestSteps, bestScore := k.steps.Intersection(halfSteps), bitset.New(k.allSteps.Len()), 0.0
		for _, other := range k.halfProposals[half].candidates {
			otherSteps := other.steps.Intersection(halfSteps)
			if 2*candidateSteps.IntersectionCardinality(otherSteps) <= min(candidateSteps.Count(), otherSteps.Count()) {
				continue
			}
			if otherContrast := k.computeContrast(k.mask.classes, otherSteps); otherContrast.computeScore() > bestScore && otherContrast.hasSameSign(k.contrast) {
				bestSteps, bestScore = other.steps, otherContrast.computeScore()
			}
		}
		heldOutSteps.InPlaceUnion(bestSteps.Difference(halfSteps))
	}
	heldOutContrast := k.computeContrast(k.mask.classes, heldOutSteps)
	return heldOutContrast.isSignificant(minEvidence) && heldOutContrast.hasSameSign(k.contrast), nil
}

// adjustForConfounders searches steps for a condition that determines the action in both versions, first on the current step and then
// on the last few. It returns the contrast after stratifying by those conditions.
func (k *candidate) adjustForConfounders(ctx context.Context, steps *bitset.BitSet) (contrast, error) {
	splits := []*bitset.BitSet{k.lateSteps}
	residual := k.computeContrast(k.mask.classes, steps, splits...)
	for _, usesHistory := range []bool{false, true} {
		if !residual.isSignificant(minAdjustedEvidence) {
			break
		}
		classes := k.buildClasses(steps, func(step uint) int32 {
			if k.getStratum(step, splits) != residual.leadingStratum {
				return concepts.Skip
			}
			return k.mask.classes[step]
		})
		confounder, err := k.findRule(ctx, concepts.Query{Class: classes, MaxLiterals: confounderBudget, UsesLaggedTerms: usesHistory}, k.proxySignals)
		if err != nil {
			return residual, err
		} else if confounder.trueSteps != nil && usesHistory == confounder.IsLagged() {
			splits = append(splits, confounder.trueSteps)
			residual = k.computeContrast(k.mask.classes, steps, splits...)
		}
	}
	return residual, nil
}
