// Package dnf finds short formulas in disjunctive normal form.
//
// [Minimize] covers a partially specified Boolean [Function], in which unspecified states are don't-cares. It is exact within its step
// budgets, and reports whether the result is proven minimal. [ReadPLA] reads such functions from files.
//
// [Summarize] accepts weighted examples with label noise. It returns a formula, or an ordered [List] of rules, with a low weighted
// error within a budget of literals. It tests numeric variables against thresholds, which [RefineThresholds] refits and rounds.
package dnf
