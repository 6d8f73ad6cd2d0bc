package check

import (
	"cmp"
	"fmt"
	"math"
	"testing"
)

func TestErrorMessages(t *testing.T) {
	for expected, actual := range map[string]error{
		"<nil>":                              cmp.Or(Length("a", 1, []int{5}), Range("a", 0, 1, 0, 1), Positive("a", 0.1), That(true, "a")),
		"a has length 0, expected 1":         Length("a", 1, []int{5}, nil),
		"a is 2, expected 0 to 1":            Range("a", 0, 1, 1, 2),
		"a is NaN, expected 0 to 1":          Range("a", 0, 1, math.NaN()),
		"a is 2, expected 3":                 Range("a", 3, 3, 2),
		"a is 0, expected a positive number": Positive("a", 1, 0),
		"a is 1":                             That(false, "a is %d", 1),
	} {
		if fmt.Sprint(actual) != expected {
			t.Errorf("actual error %v, expected %q", actual, expected)
		}
	}
}
