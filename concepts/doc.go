// Package concepts finds short conditions that describe sets of steps.
//
// A [Vocabulary] has the terms that conditions on a log may test: the concepts that its project declares, which are preferred, and
// terms discovered in its signals. These give thresholds, ranges, category values, magnitudes, the minimum or maximum over an arc of
// sensors, and short weighted sums. Clocks, counters, IDs, the action's own message and signals that lag the action are excluded.
//
// [Vocabulary.Describe] finds the [Condition] that separates two classes, [Vocabulary.LearnDecisionList] finds ordered rules for many
// classes, and [Vocabulary.IsSignificant] repeats the search on time-shifted actions as a permutation test. Every condition prints as
// an expression of package expr.
package concepts
