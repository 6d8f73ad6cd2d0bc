package columns

import (
	"bytes"
	"slices"
	"testing"
)

func TestEncodeExistingLabelDoesNotAllocate(t *testing.T) {
	var codes LabelCodes
	var labels []string
	label := bytes.Repeat([]byte("a"), 100) // too long for a conversion on the stack
	codes.Encode(&labels, "first")
	if actual := testing.AllocsPerRun(10, func() { codes.Encode(&labels, label) }); actual > 0 {
		t.Errorf("actual allocations per call %v, expected 0", actual)
	}
	if expected := []string{"first", string(label)}; !slices.Equal(labels, expected) {
		t.Errorf("actual labels %q, expected %q", labels, expected)
	}
}
