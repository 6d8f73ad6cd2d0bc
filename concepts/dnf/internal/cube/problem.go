package cube

import "slices"

// A Problem is a Boolean function to be covered with cubes.
type Problem struct {
	InputCount int
	// A cover must hold throughout On, except within DontCare, and nowhere in Off.
	On, Off, DontCare []Cube
	// If IsOffImplicit, Off is empty and every state outside On and DontCare is OFF. Otherwise the states in no cube are don't-cares.
	IsOffImplicit bool
}

func (p Problem) HasOnlyOnStates() bool {
	return len(p.DontCare) == 0 && AreStates(p.On, p.InputCount)
}

// AreStates reports whether every cube has a literal of every input.
func AreStates(cubes []Cube, inputCount int) bool {
	return !slices.ContainsFunc(cubes, func(c Cube) bool { return c.Size() != inputCount })
}

// A Chart is a covering table. A cover consists of the Essential cubes and at least one candidate of each row.
type Chart struct {
	Essential, Candidates []Cube
	// Each row lists indexes into Candidates, in increasing order.
	Rows [][]int32
}
