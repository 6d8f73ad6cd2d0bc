package dnf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"

	"github.com/debrief-workbench/debrief/concepts/dnf/internal/cube"
	"github.com/debrief-workbench/debrief/concepts/dnf/internal/pla"
)

// A PLA is a Boolean function of one or more outputs, read from a file in the Berkeley espresso format.
type PLA struct {
	Name                    string
	InputCount, OutputCount int
	// InputNames and OutputNames are nil if the file has no .ilb or .ob line.
	InputNames, OutputNames []string

	file *pla.File
}

// A PLAError locates PLA text that is invalid or unsuitable for an operation, with a hint on how to correct it.
type PLAError struct {
	File          string
	Line          int // 0 if the error applies to the entire file
	Problem, Hint string
}

func (e *PLAError) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %s: %s", e.File, e.Problem, e.Hint)
	}
	return fmt.Sprintf("%s:%d: %s: %s", e.File, e.Line, e.Problem, e.Hint)
}

// ReadPLA reads a two-valued PLA of type f, fd (the default), fr or fdr. Invalid text gives a *PLAError with File set to name.
func ReadPLA(r io.Reader, name string) (*PLA, error) {
	file, err := pla.Read(r)
	if syntaxErr, ok := errors.AsType[*pla.SyntaxError](err); ok {
		return nil, &PLAError{File: name, Line: syntaxErr.Line, Problem: syntaxErr.Problem, Hint: syntaxErr.Hint}
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	return &PLA{
		Name: name, InputCount: file.InputCount, OutputCount: file.OutputCount,
		InputNames: file.InputNames, OutputNames: file.OutputNames, file: file,
	}, nil
}

// getOutputName returns the .ob name of output, or else its one-based index.
func (p *PLA) getOutputName(output int) string {
	if p.OutputNames != nil {
		return p.OutputNames[output]
	}
	return strconv.Itoa(output + 1)
}

// Minimize returns the result of the function [Minimize] for each output. It does not seek cubes common to outputs.
func (p *PLA) Minimize(ctx context.Context) ([]Cover, error) {
	covers := make([]Cover, p.OutputCount)
	for output := range covers {
		cover, err := minimizeProblem(ctx, p.file.BuildProblem(output))
		if conflict, ok := errors.AsType[*ConflictError](err); ok {
			p.locateConflict(conflict, output)
		}
		if err != nil {
			return nil, err
		}
		covers[output] = cover
	}
	return covers, nil
}

func (p *PLA) locateConflict(conflict *ConflictError, output int) {
	state := cube.New(p.InputCount)
	packState(state, conflict.State)
	conflict.File, conflict.Output = p.Name, p.getOutputName(output)
	conflict.OnLine = p.file.FindFirstLine(state, output, pla.On)
	conflict.OffLine = p.file.FindFirstLine(state, output, pla.Off)
}

// IterateRows yields the ON and OFF rows of output as (state, isOn), in file order, including duplicates and contradictions. The
// caller may retain the states.
//
// It returns a *PLAError unless the file has type fr or fdr and those rows have no - input.
func (p *PLA) IterateRows(output int) (iter.Seq2[[]bool, bool], error) {
	if !p.file.HasOffRows {
		return nil, &PLAError{File: p.Name, Problem: "the file lists no OFF states", Hint: "add .type fr, so that a 0 output marks one"}
	}
	var observedRows []int
	for row, line := range p.file.Lines {
		if kind := p.file.GetSetKind(row, output); kind != pla.On && kind != pla.Off {
			continue
		}
		if p.file.Rows.At(row).Size() != p.InputCount {
			return nil, &PLAError{File: p.Name, Line: int(line), Problem: "the row has a - input, so it is not one observation", Hint: "give every input as 0 or 1"}
		}
		observedRows = append(observedRows, row)
	}
	return func(yield func([]bool, bool) bool) {
		for _, row := range observedRows {
			if !yield(p.file.Rows.At(row).UnpackState(p.InputCount), p.file.GetSetKind(row, output) == pla.On) {
				return
			}
		}
	}, nil
}

// Summarize applies the function [Summarize] to each output of a table of observations with label noise. A maxLiterals of 0 means 200.
// notes has one line per output with the number of misclassified rows.
func (p *PLA) Summarize(ctx context.Context, maxLiterals int) (covers []Cover, notes []string, err error) {
	const penaltyRows = 2.5
	opts := Options{MaxLiterals: cmp.Or(maxLiterals, 200), Penalties: []float64{penaltyRows, penaltyRows}, IsFormula: true}
	for output := range p.OutputCount {
		rows, err := p.IterateRows(output)
		if err != nil {
			return nil, nil, err
		}
		examples := Examples{ClassCount: 2, Vars: slices.Repeat([]Variable{{IsNominal: true, Size: 1, PenaltyFactor: 1}}, p.InputCount)}
		for state, isOn := range rows {
			examples.Class = append(examples.Class, int32(convertBoolToInt(isOn)))
			for i, bit := range state {
				examples.Vars[i].Values = append(examples.Vars[i].Values, float64(convertBoolToInt(bit)))
			}
		}
		summary, err := Summarize(ctx, examples, opts)
		if err != nil {
			return nil, nil, err
		}
		var cover Cover
		for _, r := range summary.Rules {
			var cube Cube
			for _, t := range r.Tests {
				cube = append(cube, Literal{t.Var, !t.Op.Holds(1, t.Value)})
			}
			slices.SortFunc(cube, func(a, b Literal) int { return a.Var - b.Var })
			cover.Cubes = append(cover.Cubes, cube)
		}
		covers = append(covers, cover)
		notes = append(notes, fmt.Sprintf("output %s: %.0f of %d rows disagree with this summary", p.getOutputName(output), summary.ErrorWeight, len(examples.Class)))
	}
	return covers, notes, nil
}
