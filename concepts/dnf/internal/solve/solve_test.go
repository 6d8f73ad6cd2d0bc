package solve

import (
	"context"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/debrief-workbench/debrief/concepts/dnf/internal/algebra"
	"github.com/debrief-workbench/debrief/concepts/dnf/internal/budget"
	"github.com/debrief-workbench/debrief/concepts/dnf/internal/cube"
	"github.com/debrief-workbench/debrief/concepts/dnf/internal/espresso"
)

// The property tests are seeded; -rapid.seed on the command line overrides this.
func init() { flag.Set("rapid.seed", "1") }

// drawProblem draws a problem without conflicts, of states or of cubes. Its rows come from a seeded generator, because rapid's
// generators are biased toward trivial functions.
func drawProblem(t *rapid.T, minInputs, maxInputs int) cube.Problem {
	p := cube.Problem{InputCount: rapid.IntRange(minInputs, maxInputs).Draw(t, "inputs"), IsOffImplicit: rapid.Bool().Draw(t, "restOff")}
	dashProbability := rapid.SampledFrom([]float64{0, 0.15, 0.4}).Draw(t, "dashes")
	hasDontCare := rapid.Bool().Draw(t, "withDontCare")
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	for range random.IntN(2 << p.InputCount) {
		c := cube.New(p.InputCount)
		for v := range p.InputCount {
			if random.Float64() >= dashProbability {
				c.Add(cube.NewLiteral(v, random.IntN(2) == 0))
			}
		}
		switch kind := random.IntN(10); {
		case kind == 0 && hasDontCare:
			p.DontCare = append(p.DontCare, c)
		case kind < 5 && !slices.ContainsFunc(p.Off, c.Intersects):
			p.On = append(p.On, c)
		case !p.IsOffImplicit && !slices.ContainsFunc(p.On, c.Intersects):
			p.Off = append(p.Off, c)
		}
	}
	return p
}

// An oracle validates covers by enumerating every state.
type oracle struct{ required, forbidden []cube.Cube }

func newOracle(p cube.Problem) (o oracle) {
	for number := range 1 << p.InputCount {
		state := cube.New(p.InputCount)
		for v := range p.InputCount {
			state.Add(cube.NewLiteral(v, number>>v&1 == 1))
		}
		isIn := func(cubes []cube.Cube) bool { return slices.ContainsFunc(cubes, state.Intersects) }
		if isIn(p.On) && !isIn(p.DontCare) {
			o.required = append(o.required, state)
		} else if isIn(p.Off) || p.IsOffImplicit && !isIn(p.On) && !isIn(p.DontCare) {
			o.forbidden = append(o.forbidden, state)
		}
	}
	return o
}

func (o oracle) isImplicant(c cube.Cube) bool { return !slices.ContainsFunc(o.forbidden, c.Intersects) }

func (o oracle) findFirstUncovered(cover []cube.Cube) int {
	return slices.IndexFunc(o.required, func(state cube.Cube) bool { return !slices.ContainsFunc(cover, state.Intersects) })
}

// checkCover fails unless cover is correct, irredundant and consists of primes.
func (o oracle) checkCover(t *rapid.T, method string, cover []cube.Cube) {
	if i := o.findFirstUncovered(cover); i >= 0 {
		t.Fatalf("%s: state %x is not covered", method, o.required[i])
	}
	for i, c := range cover {
		if !o.isImplicant(c) {
			t.Fatalf("%s: %x holds at an OFF state", method, c)
		}
		if o.findFirstUncovered(slices.Concat(cover[:i], cover[i+1:])) < 0 {
			t.Fatalf("%s: %x is redundant", method, c)
		}
		for l := range c.IterateLiterals() {
			expanded := c.Clone()
			expanded.Remove(l)
			if o.isImplicant(expanded) {
				t.Fatalf("%s: %x is not prime", method, c)
			}
		}
	}
}

// canImprove reports whether some completion of partial by implicants, prime or not, is cheaper than incumbent.
func (o oracle) canImprove(inputCount int, partial, incumbent []cube.Cube) bool {
	if !cube.IsCheaper(partial, incumbent) {
		return false
	}
	first := o.findFirstUncovered(partial)
	if first < 0 {
		return true
	}
	for literalMask := range 1 << inputCount {
		c := cube.New(inputCount)
		for l := range o.required[first].IterateLiterals() {
			if literalMask>>l.Var()&1 == 1 {
				c.Add(l)
			}
		}
		if o.isImplicant(c) && o.canImprove(inputCount, append(partial, c), incumbent) {
			return true
		}
	}
	return false
}

var exactMethods = []struct {
	name     string
	minimize func(context.Context, cube.Problem) Result
}{{"table", Minimize}, {"cubes", minimizeCubes}}

func cloneProblem(p cube.Problem) cube.Problem {
	p.On, p.Off, p.DontCare = slices.Clone(p.On), slices.Clone(p.Off), slices.Clone(p.DontCare)
	return p
}

func TestMinimalEqualsBruteForce(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		p := drawProblem(rt, 0, 4)
		o := newOracle(p)
		for _, method := range exactMethods {
			result := method.minimize(t.Context(), cloneProblem(p))
			o.checkCover(rt, method.name, result.Cover)
			if !result.IsMinimal || o.canImprove(p.InputCount, nil, result.Cover) {
				rt.Fatalf("%s: %+v is not proven, or not minimal", method.name, result)
			}
		}
	})
}

func TestProvenCoverIsMinimalAcrossMethods(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		p := drawProblem(rt, 5, 8)
		off := p.Off
		if p.IsOffImplicit {
			off, _ = algebra.Complement(p.InputCount, slices.Concat(p.On, p.DontCare), budget.New(t.Context(), complementSteps))
		}
		results := map[string]Result{
			"heuristic": {Cover: minimizeHeuristically(t.Context(), p, cube.NewIndex(p.InputCount, p.On), cube.NewIndex(p.InputCount, off))},
		}
		if p.IsOffImplicit {
			results["heuristic without OFF"] = Result{Cover: minimizeWithoutOff(t.Context(), p)}
		}
		for _, method := range exactMethods {
			results[method.name] = method.minimize(t.Context(), cloneProblem(p))
		}
		o := newOracle(p)
		for name, result := range results {
			o.checkCover(rt, name, result.Cover)
			for otherName, other := range results {
				if result.IsMinimal && cube.IsCheaper(other.Cover, result.Cover) {
					rt.Fatalf("%s found a cheaper cover than the proven cover of %s", otherName, name)
				}
			}
		}
	})
}

func TestHeuristicCoverIsValidForAnyBudget(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		o := newOracle(drawProblem(rt, 8, 8))
		stepBudget := budget.New(t.Context(), rapid.Int64Range(0, 20_000).Draw(rt, "steps"))
		cover, _ := espresso.Minimize(t.Context(), 8, cube.NewIndex(8, o.required), cube.NewIndex(8, o.forbidden), stepBudget)
		o.checkCover(rt, "heuristic", cover)
	})
}

func TestConflictIsBothOnAndOff(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		p := drawProblem(rt, 1, 8)
		if p.IsOffImplicit || len(p.On) == 0 {
			return
		}
		p.Off = append(p.Off, p.On[len(p.On)/2])
		for _, method := range exactMethods {
			conflict := method.minimize(t.Context(), cloneProblem(p)).Conflict
			contains := func(c cube.Cube) bool { return c.Contains(conflict) }
			if conflict == nil || !slices.ContainsFunc(p.On, contains) || !slices.ContainsFunc(p.Off, contains) {
				rt.Fatalf("%s: actual conflict %x, expected a cube that is both ON and OFF", method.name, conflict)
			}
		}
	})
}
