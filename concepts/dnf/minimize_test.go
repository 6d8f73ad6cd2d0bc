package dnf_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/debrief-workbench/debrief/concepts/dnf"
)

// The property tests are seeded; -rapid.seed on the command line overrides this.
func init() { flag.Set("rapid.seed", "1") }

func ExampleMinimize() {
	// The inputs are feed_on, part_seen and in_reach; the robot inspects or it does not.
	inspects := dnf.NewFunction(3)
	inspects.Add([]bool{true, true, true}, true)
	inspects.Add([]bool{false, true, true}, false)
	inspects.Add([]bool{true, true, false}, false)
	inspects.Add([]bool{true, false, false}, false)

	cover, err := dnf.Minimize(context.Background(), inspects)
	fmt.Printf("%+v %v\n", cover, err)
	// Output: {Cubes:[[{Var:0 IsNegated:false} {Var:2 IsNegated:false}]] IsMinimal:true} <nil>
}

func drawStates(random *rand.Rand, inputCount, count int) [][]bool {
	states := make([][]bool, count)
	for i := range states {
		states[i] = make([]bool, inputCount)
		for v := range inputCount {
			states[i][v] = random.IntN(2) == 0
		}
	}
	return states
}

func drawCover(random *rand.Rand, inputCount int, sizes ...int) (cover dnf.Cover) {
	for _, size := range sizes {
		var term dnf.Cube
		for _, v := range slices.Sorted(slices.Values(random.Perm(inputCount)[:min(size, inputCount)])) {
			term = append(term, dnf.Literal{Var: v, IsNegated: random.IntN(2) == 0})
		}
		cover.Cubes = append(cover.Cubes, term)
	}
	return cover
}

func sampleFunction(states [][]bool, planted dnf.Cover) *dnf.Function {
	f := dnf.NewFunction(len(states[0]))
	for _, state := range states {
		f.Add(state, planted.Holds(state))
	}
	return f
}

func TestMinimizeIsCorrectForAnyStateOrder(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		inputCount := rapid.SampledFrom([]int{0, 1, 5, 7, 10, 17, 32, 33, 64, 200}).Draw(rt, "inputs")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0))
		planted := drawCover(random, inputCount, 2, 3, 3, 4)
		states := drawStates(random, inputCount, 1+random.IntN(150))
		cover, err := dnf.Minimize(t.Context(), sampleFunction(states, planted))
		if err != nil {
			rt.Fatal(err)
		}
		for _, state := range states {
			if cover.Holds(state) != planted.Holds(state) {
				rt.Fatalf("%v at %v: actual %v, expected %v", cover, state, cover.Holds(state), planted.Holds(state))
			}
		}
		if cover.IsMinimal && len(cover.Cubes) > len(planted.Cubes) {
			rt.Fatalf("%v is reported as minimal, but %v is smaller", cover, planted)
		}

		states = append(states, states[:len(states)/2]...)
		slices.Reverse(states)
		reordered, _ := dnf.Minimize(t.Context(), sampleFunction(states, planted))
		if diff := cmp.Diff(cover, reordered); diff != "" {
			rt.Fatalf("reordered and repeated states changed the cover:\n%s", diff)
		}
	})
}

func TestMinimizeRecoversPlantedCoverFromSparseSample(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: minimizes 12 functions of 10,000 states")
	}
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		inputCount := 32 << (seed % 4)
		planted := drawCover(random, inputCount, 3, 4, 4, 4, 5, 5, 5, 6)
		cover, err := dnf.Minimize(t.Context(), sampleFunction(drawStates(random, inputCount, 10_000), planted))
		if err != nil || len(cover.Cubes) > len(planted.Cubes) || cover.CountLiterals() > planted.CountLiterals() {
			t.Errorf("seed %d: actual %v, %v; expected at most the size of %v", seed, cover, err, planted)
		}
	}
}

func TestMinimizeConstantFunctions(t *testing.T) {
	for _, inputCount := range []int{0, 3, 100} {
		always, never := dnf.NewFunction(inputCount), dnf.NewFunction(inputCount)
		always.Add(make([]bool, inputCount), true)
		never.Add(make([]bool, inputCount), false)
		for f, expected := range map[*dnf.Function][]dnf.Cube{always: {{}}, never: nil, dnf.NewFunction(inputCount): nil} {
			actual, err := dnf.Minimize(t.Context(), f)
			if diff := cmp.Diff(dnf.Cover{Cubes: expected, IsMinimal: true}, actual); err != nil || diff != "" {
				t.Errorf("%d inputs: %v\n%s", inputCount, err, diff)
			}
		}
	}
}

func TestMinimizeReportsConflictingState(t *testing.T) {
	for _, inputCount := range []int{0, 3, 12, 100} {
		random := rand.New(rand.NewPCG(1, 0))
		states, planted := drawStates(random, inputCount, 50), drawCover(random, inputCount, 1)
		f := sampleFunction(states, planted)
		f.Add(states[7], !planted.Holds(states[7]))
		_, err := dnf.Minimize(t.Context(), f)
		if conflict, ok := errors.AsType[*dnf.ConflictError](err); !ok || !slices.Equal(conflict.State, states[7]) {
			t.Errorf("%d inputs: actual %v, expected a conflict at %v", inputCount, err, states[7])
		}
	}
}

// countdownContext is canceled after remainingPolls calls of Err, so that a test can interrupt each stage deterministically.
type countdownContext struct {
	context.Context
	remainingPolls int
}

func (c *countdownContext) Err() error {
	c.remainingPolls--
	if c.remainingPolls < 0 {
		return context.Canceled
	}
	return nil
}

func TestMinimizeCanceledContext(t *testing.T) {
	for _, inputCount := range []int{10, 40} {
		random := rand.New(rand.NewPCG(1, 0))
		f := sampleFunction(drawStates(random, inputCount, 400), drawCover(random, inputCount, slices.Repeat([]int{7}, 80)...))
		for pollCount := 0; ; pollCount += 1 + pollCount/4 {
			ctx := &countdownContext{t.Context(), pollCount}
			_, err := dnf.Minimize(ctx, f)
			if ctx.remainingPolls >= 0 {
				break
			}
			if !errors.Is(err, context.Canceled) {
				t.Fatalf("%d inputs, canceled at poll %d: actual %v, expected context.Canceled", inputCount, pollCount, err)
			}
		}
	}
}

func BenchmarkMinimizeSparse(b *testing.B) {
	for _, size := range []struct{ inputCount, states int }{{32, 10_000}, {128, 50_000}, {512, 50_000}} {
		b.Run(fmt.Sprintf("%dx%d", size.inputCount, size.states), func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 0))
			f := sampleFunction(drawStates(random, size.inputCount, size.states), drawCover(random, size.inputCount, 3, 4, 4, 4, 5, 5, 5, 6))
			for b.Loop() {
				if _, err := dnf.Minimize(b.Context(), f); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
