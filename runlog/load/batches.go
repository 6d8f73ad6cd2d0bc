package load

import (
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"
)

// SplitIntoBatches divides inputs into groups of about targetBytes, for work that need not hold all logs in memory. Files that may
// form one run stay together: the files of a split recording, and those of a directory with several name patterns.
func SplitIntoBatches(inputs []Input, targetBytes int64) (batches [][]Input) {
	// Names have the same pattern if they differ only in their digits.
	getNamePattern := func(in Input) string {
		_, extension := splitExtension(in.Path)
		return strings.Join(strings.FieldsFunc(in.getStem(), unicode.IsDigit), "") + extension
	}
	patterns, hasMixedPatterns := map[string]string{}, map[string]bool{}
	for _, in := range inputs {
		if first, seen := patterns[in.getDirectory()]; seen && first != getNamePattern(in) {
			hasMixedPatterns[in.getDirectory()] = true
		}
		patterns[in.getDirectory()] = getNamePattern(in)
	}
	var batchBytes int64
	for i, in := range inputs {
		_, extension := splitExtension(in.Path)
		isSplitFile := splitFilePattern.MatchString(in.getStem()) && slices.Contains([]string{".mcap", ".db3", ".bag"}, extension)
		isAttached := i > 0 && in.getDirectory() == inputs[i-1].getDirectory() && (hasMixedPatterns[in.getDirectory()] || isSplitFile)
		if i == 0 || !isAttached && batchBytes+in.SizeBytes > targetBytes {
			batches, batchBytes = append(batches, nil), 0
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], in)
		batchBytes += in.SizeBytes
	}
	return batches
}

// SampleBatches selects random batches until their total size reaches budgetBytes, and returns their files in the original order.
func SampleBatches(batches [][]Input, budgetBytes int64, seed uint64) (sample []Input) {
	isSelected := make([]bool, len(batches))
	for _, i := range rand.New(rand.NewPCG(seed, 4)).Perm(len(batches)) {
		isSelected[i] = budgetBytes > 0
		for _, in := range batches[i] {
			budgetBytes -= in.SizeBytes
		}
	}
	for i, batch := range batches {
		if isSelected[i] {
			sample = append(sample, batch...)
		}
	}
	return sample
}
