// Package check reports invalid fields of stored models. Each error names the field's JSON key, and its actual and expected value.
package check

import "fmt"

// Length requires each of lists to have the expected length.
func Length[S ~[]E, E any](key string, expected int, lists ...S) error {
	for _, list := range lists {
		if len(list) != expected {
			return fmt.Errorf("%s has length %d, expected %d", key, len(list), expected)
		}
	}
	return nil
}

// Range requires each of values to be in [low, high], and so not NaN.
func Range[T int | int32 | float32 | float64](key string, low, high T, values ...T) error {
	for _, v := range values {
		if low == high && v != low {
			return fmt.Errorf("%s is %v, expected %v", key, v, low)
		} else if !(low <= v && v <= high) {
			return fmt.Errorf("%s is %v, expected %v to %v", key, v, low, high)
		}
	}
	return nil
}

// Positive requires each of values to be greater than 0.
func Positive[T int | float32 | float64](key string, values ...T) error {
	for _, v := range values {
		if !(v > 0) {
			return fmt.Errorf("%s is %v, expected a positive number", key, v)
		}
	}
	return nil
}

// That returns the formatted error unless isValid.
func That(isValid bool, format string, args ...any) error {
	if isValid {
		return nil
	}
	return fmt.Errorf(format, args...)
}
