// Package teach learns a concept from steps that a user labels as positive or negative examples.
//
// The concept is a conjunction of flags, equality tests and numeric bounds. A [Space] is the version space (Mitchell 1982) of the
// conjunctions consistent with the labels. It reports the steps on which they all agree, the step whose label best bisects them, and
// the conflicting labels if it is empty.
package teach
