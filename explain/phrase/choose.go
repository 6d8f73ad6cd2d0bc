package phrase

// Choose returns ifTrue or ifFalse. It selects a word or a number inside a sentence; both arguments are evaluated.
func Choose[T any](condition bool, ifTrue, ifFalse T) T {
	if condition {
		return ifTrue
	}
	return ifFalse
}
