// Package runlog defines the types that every log format is decoded into.
//
// A [Log] is a list of runs. Their records are stored in streams, one for each topic or table, each at its own rate. A [Stream]
// concatenates the rows of all runs, so that a signal is one column for any number of runs. [Steps] is a view of a log at the
// controller's decision times: the rows of one stream, with every other signal at its latest value at or before each row.
//
// Timestamps are int64 nanoseconds. A missing value is NaN in every kind of [Column].
//
// Package load reads paths into a Log. A controller written in Go records its steps with a [Writer].
package runlog
