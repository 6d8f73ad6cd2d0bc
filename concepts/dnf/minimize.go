package dnf

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/debrief-workbench/debrief/concepts/dnf/internal/cube"
	"github.com/debrief-workbench/debrief/concepts/dnf/internal/solve"
)

// Minimize returns a small cover that holds at every ON state of f and at no OFF state, shortest cube first. It is exact if its step
// budgets suffice, and then sets Cover.IsMinimal. It uses no timeout, so the result is deterministic.
//
// It returns a *ConflictError if a state is both ON and OFF, and ctx.Err() if ctx is done first.
func Minimize(ctx context.Context, f *Function) (Cover, error) {
	return minimizeProblem(ctx, cube.Problem{InputCount: f.InputCount, On: f.on.ListCubes(), Off: f.off.ListCubes()})
}

func minimizeProblem(ctx context.Context, original cube.Problem) (Cover, error) {
	problem, variables := solve.RemoveUnusedInputs(original)
	result := solve.Minimize(ctx, problem)
	if err := ctx.Err(); err != nil {
		return Cover{}, err
	}
	if result.Conflict != nil {
		state := make([]bool, original.InputCount)
		for v, value := range result.Conflict.UnpackState(problem.InputCount) {
			state[variables[v]] = value
		}
		return Cover{}, &ConflictError{State: state}
	}
	return Cover{Cubes: unpackCubes(result.Cover, variables), IsMinimal: result.IsMinimal}, nil
}

// A ConflictError reports a state that is both ON and OFF, so that no cover exists.
type ConflictError struct {
	State []bool
	// For a PLA: its name, the output's name, and the line numbers of the conflicting rows.
	File, Output    string
	OnLine, OffLine int
}

func (e *ConflictError) Error() string {
	state := make([]byte, len(e.State))
	for v, value := range e.State {
		state[v] = formatInput(value)
	}
	if e.OnLine == 0 {
		return fmt.Sprintf("state %s is both ON and OFF: remove one of the two, or add an input that distinguishes them", state)
	}
	return fmt.Sprintf("%s:%d: output %s is 1 at state %s, but line %d makes it 0: correct or remove one of the two rows",
		e.File, e.OnLine, e.Output, state, e.OffLine)
}

// A Function is a partially specified Boolean function. A state that is neither ON nor OFF is a don't-care.
type Function struct {
	InputCount int
	on, off    cube.List
	scratch    cube.Cube
}

func NewFunction(inputCount int) *Function { return &Function{InputCount: inputCount} }

// Add records the value of f at state, which it copies. Neither the order of calls nor duplicates affect the cover. It panics if
// len(state) != f.InputCount.
func (f *Function) Add(state []bool, isOn bool) {
	if len(state) != f.InputCount {
		panic(fmt.Sprintf("dnf: state has %d values, expected %d (one per input)", len(state), f.InputCount))
	}
	if f.scratch == nil {
		f.scratch = cube.New(f.InputCount)
	}
	packState(f.scratch, state)
	if isOn {
		f.on.Append(f.scratch)
	} else {
		f.off.Append(f.scratch)
	}
}

func packState(packed cube.Cube, state []bool) {
	clear(packed)
	for v, value := range state {
		packed.Add(cube.NewLiteral(v, value))
	}
}

// A Literal is an input, by zero-based index, or its negation.
type Literal struct {
	Var       int
	IsNegated bool
}

// A Cube is a conjunction of literals, sorted by Var. The empty cube always holds.
type Cube []Literal

func (c Cube) Holds(state []bool) bool {
	return !slices.ContainsFunc(c, func(l Literal) bool { return state[l.Var] == l.IsNegated })
}

// A Cover is a disjunction of cubes. With no cubes it never holds.
type Cover struct {
	Cubes []Cube
	// IsMinimal is true if it is proven that no cover of the function has fewer cubes, or equally many cubes and fewer literals. A
	// cover without this proof may still be minimal.
	IsMinimal bool
}

func (c Cover) Holds(state []bool) bool {
	return slices.ContainsFunc(c.Cubes, func(term Cube) bool { return term.Holds(state) })
}

func (c Cover) CountLiterals() int {
	count := 0
	for _, term := range c.Cubes {
		count += len(term)
	}
	return count
}

// unpackCubes returns the cubes shortest first, renaming variable i to variables[i].
func unpackCubes(packed []cube.Cube, variables []int) []Cube {
	var cubes []Cube
	for _, p := range packed {
		term := make(Cube, 0, p.Size())
		for l := range p.IterateLiterals() {
			term = append(term, Literal{Var: variables[l.Var()], IsNegated: l.IsNegated()})
		}
		cubes = append(cubes, term)
	}
	slices.SortFunc(cubes, func(a, b Cube) int {
		return cmp.Or(cmp.Compare(len(a), len(b)), slices.CompareFunc(a, b, func(x, y Literal) int {
			return cmp.Compare(cube.NewLiteral(x.Var, !x.IsNegated), cube.NewLiteral(y.Var, !y.IsNegated))
		}))
	})
	return cubes
}
