// Package policy explains a robot's choice of action from its logged steps, after Hayes and Shah (2017).
//
// A [Policy] reports when an action is taken ([Policy.ExplainWhen]), why it was or was not taken at a step ([Policy.ExplainWhy],
// [Policy.ExplainWhyNot]), which actions are taken under a condition ([Policy.EvaluateWhatIf]), and an ordered rule list for all
// actions ([Policy.Summarize]). A [Model] is the part that can be saved without the logs: the rules with their counts, and the
// behavioral [MDP] over their concepts. Models with the same concepts can be merged, so logs can be counted one file at a time.
// Results are data; callers format them as English.
package policy
