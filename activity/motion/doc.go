// Package motion converts a log's signals into the input of every motion model: a [Body], which groups the signals into objects and
// identifies their poses, and [Frames], which hold their values with missing ones interpolated.
package motion
