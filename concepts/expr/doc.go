// Package expr evaluates expressions over a log's steps, a column at a time.
//
//	min(scan.ranges[160:200]) < 0.4 && mode in ["auto", "service"]
//
// [Parse] validates an expression without a log; a [Scope] binds its names to signals and to named definitions. A condition evaluates
// to a three-valued [Truth]: where a signal is missing, neither a condition on it nor that condition's negation holds.
// docs/expressions.md describes the language.
package expr
