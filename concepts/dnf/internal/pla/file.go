// Package pla reads the two-valued subset of the Berkeley PLA format, defined by the espresso(5) manual page.
package pla

import "github.com/debrief-workbench/debrief/concepts/dnf/internal/cube"

// A SetKind is the set to which an output symbol assigns the states of its row. It depends on the file's .type.
type SetKind byte

const (
	Unspecified SetKind = iota
	On
	Off
	DontCare
)

type File struct {
	InputCount, OutputCount int
	InputNames, OutputNames []string
	// HasOffRows is true for the types fr and fdr, where a 0 marks an OFF row.
	HasOffRows bool
	// Rows has the input part of each row, and Lines the line number where it starts.
	Rows     cube.List
	Lines    []int32
	setKinds []SetKind
}

func (f *File) GetSetKind(row, output int) SetKind { return f.setKinds[row*f.OutputCount+output] }

func (f *File) BuildProblem(output int) cube.Problem {
	var counts [DontCare + 1]int
	for row := range f.Lines {
		counts[f.GetSetKind(row, output)]++
	}
	var sets [DontCare + 1][]cube.Cube
	for kind := On; kind <= DontCare; kind++ {
		sets[kind] = make([]cube.Cube, 0, counts[kind])
	}
	for row := range f.Lines {
		if kind := f.GetSetKind(row, output); kind != Unspecified {
			sets[kind] = append(sets[kind], f.Rows.At(row))
		}
	}
	return cube.Problem{InputCount: f.InputCount, On: sets[On], Off: sets[Off], DontCare: sets[DontCare], IsOffImplicit: !f.HasOffRows}
}

// FindFirstLine returns the line number of the first row that assigns state to kind for output, or 0.
func (f *File) FindFirstLine(state cube.Cube, output int, kind SetKind) int {
	for row, line := range f.Lines {
		if f.GetSetKind(row, output) == kind && f.Rows.At(row).Contains(state) {
			return int(line)
		}
	}
	return 0
}
